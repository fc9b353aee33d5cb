package delay

import (
	"cmp"
	"math"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// NowFilter adds the stage that keeps each row while the time is within its bounds.
func NowFilter(site *flow.Site, op *plan.NowFilter) *flow.Stage {
	if op.Comparison != nil {
		return compareWithNow(site, op.Comparison)
	}
	open := func(time int64) *plan.Bound {
		return &plan.Bound{Value: expr.Const(sql.WordValue(time), sql.Timestamptz.Type())}
	}
	from, until := cmp.Or(op.From, open(math.MinInt64)), cmp.Or(op.Until, open(math.MaxInt64))
	return site.Sharded(func(in *flow.Instance) (flow.Operator, error) {
		f := &nowFilter{enterDelay: sql.BoolValue(!from.Inclusive).Word, leaveDelay: sql.BoolValue(until.Inclusive).Word}
		var err error
		if f.bounds, err = expr.Compile(from.Value, until.Value); err != nil {
			return nil, err
		}
		f.calendar, err = openCalendar(in)
		return f, err
	}, flow.Edge{From: site.From[0]})
}

// A nowFilter turns a change into two: itself when the row enters, and its
// opposite when the row leaves.
type nowFilter struct {
	*calendar
	bounds                 *expr.Program
	enterDelay, leaveDelay int64
}

func (f *nowFilter) Due() int64 { return f.first }

func (f *nowFilter) Push(_ int, b *changelog.Batch, out *flow.Output) error {
	return out.Evaluate(f.bounds, b, nil, func(r expr.Result) error { return f.addRows(b, r, out) })
}

// addRows adds the rows whose bounds are in r.
func (f *nowFilter) addRows(b *changelog.Batch, r expr.Result, out *flow.Output) error {
	due := out.Step.Now + 1
	for _, row := range r.Rows {
		from, until := r.Columns[0].Value(int(row)), r.Columns[1].Value(int(row))
		enters, leaves := flow.Shift(from.Word, f.enterDelay), flow.Shift(until.Word, f.leaveDelay)
		if from.Null || until.Null || enters >= leaves || leaves < due {
			continue
		}
		err := f.add(b, int(row), b.Weights[row], enters, due, out)
		if err == nil && leaves != flow.Never {
			err = f.add(b, int(row), -b.Weights[row], leaves, due, out)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *nowFilter) Seal(out *flow.Output) error { return f.release(out.Step.Now+1, out) }
