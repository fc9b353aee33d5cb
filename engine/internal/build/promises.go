package build

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/planner/plan"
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

// Fits reports whether a plan that was made for one definition of an input is still right for the next.
// Whether it can take the change of that input's rows is known only once those have been computed.
func Fits(p *plan.Plan, was, next *catalog.Object) bool {
	columns, reads := p.Reads()[was.ID]
	if !reads {
		return true
	}
	// A plan may have been simplified on the strength of NOT NULL, even so that it no longer reads the column.
	for i, c := range was.Columns {
		if c.NotNull && i < len(next.Columns) && !next.Columns[i].NotNull && !next.Columns[i].Hidden {
			return false
		}
	}
	return was.ID == next.ID && hasColumns(next, was, columns) && brokenPromise(p, was, next) == ""
}

// fitsBefore reports whether a plan that was made for a view's replacement can read the old view until the switch.
func fitsBefore(p *plan.Plan, view *Item) bool {
	was, next := view.Old, view.New
	sameLateness := was.Watermark == nil || next.Watermark == nil || was.Watermark.Lateness == next.Watermark.Lateness
	return sameLateness && hasColumns(was, next, p.Reads()[next.ID]) && brokenPromise(p, next, was) == ""
}

// hasColumns reports whether a relation has some of the columns of another version of it, in the same places.
func hasColumns(actual, planned *catalog.Object, columns []int) bool {
	return !slices.ContainsFunc(columns, func(i int) bool {
		return i >= len(actual.Columns) || !actual.MaintainedType(i).SameAs(planned.MaintainedType(i)) || actual.Columns[i].Hidden != planned.Columns[i].Hidden
	})
}

// brokenPromise names what a plan relies on in one version of an input, and another lacks. It is empty if there is nothing.
func brokenPromise(p *plan.Plan, planned, actual *catalog.Object) string {
	outside := func(columns []int) func(int) bool { return func(c int) bool { return !slices.Contains(columns, c) } }
	if planned.Unique && (!actual.Unique || slices.ContainsFunc(actual.Key, outside(planned.Key))) {
		return "its unique key"
	}
	for _, scan := range p.Scans() {
		switch {
		case scan.Relation != planned.ID:
		case scan.AppendOnly && (!actual.AppendOnly || actual.RetractsExpired()):
			return "its never retracting a row"
		case len(scan.TimeColumns) == 0:
		case actual.Watermark == nil || actual.RetractsExpired() || planned.Watermark == nil || actual.Watermark.Lateness > planned.Watermark.Lateness ||
			slices.ContainsFunc(scan.TimeColumns, outside(actual.Watermark.Columns)):
			return "its watermark"
		}
	}
	return ""
}

// A listener is a reader of a view that gets its difference.
type listener struct {
	node *graph.Node
	// plan is the one that it has after the switch.
	plan *plan.Plan
	// fitted says that the reader is in the draft, whose statements have seen to it that its plan suits the new view.
	fitted bool
}

// cannotTake names what a listener relies on, and the replacement of a view or its difference would break. It is empty if there is nothing.
func (l listener) cannotTake(view *graph.Node, next *catalog.Object, changes effect) string {
	old := view.Object
	if why := brokenPromise(l.plan, old, next); why != "" && !l.fitted {
		return why
	}
	if !hasColumns(next, old, l.plan.Reads()[old.ID]) {
		return "its columns"
	}
	if graph.FreesRows(old) && !next.KeptRows {
		return "rows that it has freed without retracting them"
	}
	for _, scan := range l.plan.Scans() {
		switch {
		case scan.Relation != old.ID:
		case scan.AppendOnly && changes.retracts:
			return "its never retracting a row"
		case len(scan.TimeColumns) > 0 && changes.reopens(view.Frontiers) && !(l.plan.Stateless() && l.node.PassesThrough()):
			return "its closed windows staying as they are"
		}
	}
	return ""
}

func errRelies(view, reader *catalog.Object, why string) *sql.Error {
	return sql.Errorf(sql.DependentObjectsStillExist, "cannot replace %q: the %s %q relies on %s", view.Name, reader.Kind, reader.Name, why)
}
