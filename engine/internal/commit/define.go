package commit

import (
	"cmp"
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/graph"
)

// An Edit changes the next version of the catalog, and may return writes that land in the same epoch.
// It runs on the loop, so it must be quick. It may be run several times, and only the last run counts.
//
// It may add tables, sources and objects that do not run; drop anything, with
// its dependants; and replace an object by one whose stored rows and plan are
// the same. A table may gain columns at its end, in which its rows read NULL,
// and a column may take a wider type of the same layout; the table's indexes
// must then change alike. Views, sinks and indexes are added by package build.
type Edit func(next *catalog.Catalog) ([]Write, error)

// Define applies an edit in an epoch of its own, and returns when that is
// durable and visible. If the edit or its writes fail, nothing changes.
func (c *Committer) Define(ctx context.Context, edit Edit) error {
	var (
		t           *large
		definitions *catalog.Catalog
	)
	err := c.loop.Change(ctx, func() (bool, error) {
		e := c.loop.NewEntry()
		e.Catalog = c.loop.Machine.NextCatalog()
		firstNew := e.Catalog.NextID
		writes, err := edit(e.Catalog)
		switch {
		case err != nil:
			return true, err
		case isLarge(writes):
			t, definitions = &large{Committer: c, writes: writes}, e.Catalog
			t.newFrom = firstNew
			return true, nil
		case c.anyBusy(writes) || c.reshapesLagging(e.Catalog):
			return false, nil
		}
		check := c.newChecker(e.Catalog)
		if verdict := check.admit(newPending(writes), e); verdict != nil || check.fault != nil {
			return true, cmp.Or(c.loop.Check(check.fault), verdict)
		}
		return true, c.loop.Submit(e)
	})
	if t == nil || err != nil {
		return err
	}
	defer t.release()
	if err := t.prepare(ctx, definitions); err != nil {
		return err
	}
	return c.loop.Change(ctx, func() (bool, error) {
		e := c.loop.NewEntry()
		e.Catalog = c.loop.Machine.NextCatalog()
		writes, err := edit(e.Catalog)
		if err != nil {
			return true, err
		}
		return true, t.land(e, writes)
	})
}

// reshapesLagging reports whether a catalog changes the columns of a table that has yet to store a change with the present ones.
func (c *Committer) reshapesLagging(next *catalog.Catalog) bool {
	return slices.ContainsFunc(c.loop.Machine.Graph.Lagging, func(n *graph.Node) bool {
		obj := next.Get(n.ID())
		return obj != nil && obj.Kind == catalog.Table && !graph.SameColumns(obj.Columns, n.Object.Columns)
	})
}
