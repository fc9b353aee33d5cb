package build

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/sql"
)

// An effect is what matters of a change to a view's dependants.
type effect struct {
	retracts bool
	// earliest gives the least value of each time column in its rows.
	earliest map[int]int64
}

func effectOf(ctx context.Context, c change.Change, times []int) (effect, error) {
	e := effect{earliest: map[int]int64{}}
	err := c.EachBatch(ctx, func(b *changelog.Batch) error {
		e.retracts = e.retracts || b.Retracts()
		for _, column := range times {
			for row, t := range b.Columns[column].Words {
				if least, some := e.earliest[column]; !b.Columns[column].IsNull(row) && (!some || t < least) {
					e.earliest[column] = t
				}
			}
		}
		return nil
	})
	return e, err
}

// reopens reports whether the change touches a row that some frontiers have closed.
func (e effect) reopens(at change.Frontiers) bool {
	for column, least := range e.earliest {
		if f, timed := at[column]; timed && least < f.Close {
			return true
		}
	}
	return false
}

// checkDependants refuses a definition that breaks what the plans of a view's dependants rely on.
func checkDependants(view *graph.Node, next *catalog.Object, changes effect) error {
	for _, reader := range view.Readers {
		if reader.Unit.Plan == nil {
			continue
		}
		if why := brokenPromise(view, reader, next, changes); why != "" {
			return sql.Errorf(sql.DependentObjectsStillExist, "cannot replace %q: the %s %q relies on %s", view.Object.Name, reader.Object.Kind, reader.Object.Name, why).
				WithHint("Drop it first and create it again afterwards, or give the new view another name.")
		}
	}
	return nil
}

func brokenPromise(view, reader *graph.Node, next *catalog.Object, changes effect) string {
	old := view.Object
	outside := func(columns []int) func(int) bool { return func(c int) bool { return !slices.Contains(columns, c) } }
	if old.Unique && (!next.Unique || slices.ContainsFunc(next.Key, outside(old.Key))) {
		return "its unique key"
	}
	if graph.FreesRows(old) {
		return "rows that it has freed without retracting them"
	}
	for _, scan := range reader.Unit.Plan.Scans() {
		switch {
		case scan.Relation != old.ID:
		case scan.AppendOnly && (!next.AppendOnly || next.RetractsExpired() || changes.retracts):
			return "its never retracting a row"
		case len(scan.TimeColumns) == 0:
		case next.Watermark == nil || next.RetractsExpired() || next.Watermark.Lateness > old.Watermark.Lateness ||
			slices.ContainsFunc(scan.TimeColumns, outside(next.Watermark.Columns)):
			return "its watermark"
		case changes.reopens(view.Frontiers) && !reader.PassesThrough():
			return "its closed windows staying as they are"
		}
	}
	return ""
}
