package commit

import (
	"cmp"
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/engine/internal/machine"
)

// An Edit changes the next version of the catalog. It runs on the loop, so it must be quick.
// It may be run several times, and only the last run counts.
//
// It may add tables, sources and objects that do not run; drop anything, with
// its dependants; and replace an object by one whose stored rows and plan are
// the same. A table may gain columns at its end, in which its rows read NULL,
// and a column may take a wider type of the same layout; the table's indexes
// must then change alike. Views, sinks and indexes are added by package build.
type Edit func(next *catalog.Catalog) error

// Define applies an edit in an epoch of its own, and returns when that is
// durable and visible. If the edit fails, nothing changes.
func (c *Committer) Define(ctx context.Context, edit Edit) error {
	return c.loop.Change(ctx, func() (bool, error) {
		e := c.loop.NewEntry()
		e.Catalog = c.loop.Machine.NextCatalog()
		if err := edit(e.Catalog); err != nil || c.reshapesLagging(e.Catalog) {
			return false, err
		}
		return true, c.loop.Submit(e)
	})
}

// reshapesLagging reports whether a catalog changes the columns of a table that has yet to store a change with the present ones.
func (c *Committer) reshapesLagging(next *catalog.Catalog) bool {
	return slices.ContainsFunc(c.loop.Machine.Graph.Lagging, func(n *graph.Node) bool {
		obj := next.Get(n.ID())
		return obj != nil && obj.Kind == catalog.Table && !graph.SameColumns(obj.Columns, n.Object.Columns)
	})
}

// Lock keeps all other input from a table until Unlock. It returns, once that is published, the last epoch that changed its rows.
func (c *Committer) Lock(ctx context.Context, h *loop.Holder, table catalog.ID) (changed changelog.Epoch, _ error) {
	if err := c.loop.Lock(ctx, h, table); err != nil {
		return 0, err
	}
	err := c.loop.Inspect(func() {
		if n := c.loop.Machine.Graph.Node(table); n != nil {
			changed = n.History.Changed
		}
	})
	return changed, err
}

// Unlock gives up all but a holder's first locks.
func (c *Committer) Unlock(h *loop.Holder, kept int) { c.loop.Unlock(h, kept) }

// Prepared holds writes that are to land in an entry which also defines things.
type Prepared struct{ transaction *large }

// Prepare locks the tables of some writes, and sorts and checks those that do not fit in memory.
// definitions is the catalog that they were made for. The caller releases the result, also after an error.
func (c *Committer) Prepare(ctx context.Context, h *loop.Holder, writes []Write, definitions *catalog.Catalog) (Prepared, error) {
	t := &large{Committer: c, holder: h, writes: writes}
	for _, w := range writes {
		if err := c.loop.Lock(ctx, h, w.Table.ID); err != nil {
			return Prepared{t}, err
		}
	}
	if !isLarge(writes) {
		return Prepared{t}, nil
	}
	return Prepared{t}, t.prepare(ctx, definitions)
}

// Ready is for the loop. It reports whether the writes and a catalog can land now.
func (p Prepared) Ready(next *catalog.Catalog) bool {
	t := p.transaction
	return (t.reserved != nil || !t.anyBusyFor(t.holder, t.writes)) && !t.reshapesLagging(next)
}

// Admit is for the loop. It adds the writes to an entry, which must then be submitted, or returns why not.
// definitions stands in for the entry's catalog if that is nil.
func (p Prepared) Admit(e *machine.Entry, definitions *catalog.Catalog) error {
	if len(p.transaction.writes) == 0 {
		return nil
	}
	return p.transaction.admit(e, cmp.Or(e.Catalog, definitions))
}

// Release frees what the writes were sorted into. Their tables stay locked.
func (p Prepared) Release() { p.transaction.release() }
