package compute

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
)

func TestTheSharedJoinsOfAStepHaveOneLimitOfMemory(t *testing.T) {
	// A scan stands in for the join, so that the change is the step's input.
	types := []sql.Type{sql.Text.Type()}
	var b plan.Builder
	p, err := b.Finish(b.Add(&plan.Scan{Relation: catalog.FirstID, Columns: []int{0}, Types: types}))
	if err != nil {
		t.Fatal(err)
	}
	kept := new(atomic.Int64)
	first := &SharedJoin{Plan: p, Object: new(catalog.Object), Kept: kept}
	second := &SharedJoin{Plan: p, Object: new(catalog.Object), Kept: kept}
	env := &Env{Workers: 1, BatchRows: changelog.BatchRows, OutputBytes: 200_000}
	shares := func(j *SharedJoin) bool {
		rows := changelog.NewBatch(types, 1)
		rows.AppendValues(1, sql.TextValue(strings.Repeat("x", 60_000)))
		step := incremental.Step{Inputs: map[catalog.ID]incremental.Input{catalog.FirstID: {Batches: []*changelog.Batch{rows}}}}
		_, whole := j.changes(t.Context(), env, step)
		return whole
	}
	for _, order := range [][2]*SharedJoin{{first, second}, {second, first}} {
		if !shares(order[0]) {
			t.Error("a change that fits was not kept")
		}
		if shares(order[1]) {
			t.Error("two changes were kept that do not fit together")
		}
		first.EndStep()
		second.EndStep()
		if bytes := kept.Load(); bytes != 0 {
			t.Errorf("%d bytes are still counted after the step", bytes)
		}
	}
}
