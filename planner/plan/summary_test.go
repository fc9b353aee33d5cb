package plan_test

import (
	"reflect"
	"testing"

	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql/expr"
)

// onStreams returns the plan of an operator whose inputs are streams.
func onStreams(op plan.Operator, inputs int) *plan.Plan {
	var b plan.Builder
	var in []plan.NodeID
	for range inputs {
		in = append(in, stream(&b, 1))
	}
	return valid(b.Finish(b.Add(op, in...)))
}

// recursion returns a recursion whose step applies an operator to the working table.
func recursion(op plan.Operator) *plan.Recursive {
	var b plan.Builder
	return &plan.Recursive{Step: valid(b.Finish(b.Add(op, b.Add(&plan.Argument{Types: types}))))}
}

func TestPlansSumUpTheirOperators(t *testing.T) {
	type summary struct{ stateless, reusable, dependsOnSteps, dependsOnTiming, unrepeatable bool }
	positive := call(">", col(0), expr.Int8(0))
	for _, c := range []struct {
		op     plan.Operator
		inputs int
		want   summary
	}{
		{&plan.Filter{Condition: positive}, 1, summary{stateless: true, reusable: true}},
		{&plan.Union{}, 2, summary{reusable: true}},
		{&plan.Sort{Limit: expr.Int8(1)}, 1, summary{reusable: true}},
		{&plan.Sort{OrderBy: []plan.SortKey{{Column: 0}}}, 1, summary{}},
		{&plan.Scan{Relation: 2, Columns: []int{0, 1}, Types: types}, 1, summary{stateless: true}},
		{counted(0), 1, summary{}},
		{&plan.TopN{Partition: []int{0}, Ranking: plan.RowNumber, Limit: 1}, 1, summary{}},
		{&plan.NowFilter{}, 1, summary{}},
		{&plan.Throttle{Interval: second}, 1, summary{dependsOnTiming: true}},
		{&plan.Punctual{Column: 1}, 1, summary{dependsOnSteps: true}},
		{recursion(&plan.Filter{Condition: positive}), 1, summary{dependsOnSteps: true}},
		{recursion(&plan.Throttle{Interval: second}), 1, summary{dependsOnSteps: true, dependsOnTiming: true}},
		{&plan.Lookup{}, 2, summary{dependsOnSteps: true, dependsOnTiming: true, unrepeatable: true}},
		{&plan.VersionJoin{}, 2, summary{dependsOnSteps: true, dependsOnTiming: true, unrepeatable: true}},
		{&plan.Changes{}, 1, summary{stateless: true, dependsOnSteps: true, dependsOnTiming: true, unrepeatable: true}},
	} {
		p := onStreams(c.op, c.inputs)
		got := summary{p.Stateless(), p.Reusable(), p.DependsOnSteps(), p.Root().DependsOnTiming(), p.Root().Unrepeatable() != ""}
		if got != c.want {
			t.Errorf("%s %+v: got %+v, want %+v", c.op.Name(), c.op, got, c.want)
		}
	}
}

func TestAScanUsesAWatermarkOnlyIfItReadsATimeColumn(t *testing.T) {
	var b plan.Builder
	untimed := b.Add(&plan.Scan{Relation: 2, Columns: []int{0}, Types: types[:1], TimeColumns: []int{1}})
	p := valid(b.Finish(b.Add(&plan.Join{Kind: plan.InnerJoin}, untimed, stream(&b, 1))))
	want := []plan.ScanUse{{Relation: 2}, {Relation: 1, AppendOnly: true, TimeColumns: []int{1}}}
	if got := p.Scans(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
