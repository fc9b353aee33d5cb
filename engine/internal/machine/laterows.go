package machine

import (
	"errors"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/rejects"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// lateRows writes the log of late rows, and keeps the accounts of both logs of rejected messages.
type lateRows struct {
	m *Machine
	// owners holds the nodes that have rows in either log.
	owners map[*graph.Node]struct{}
}

// account charges changes of a log to their owners.
func (l *lateRows) account(log catalog.ID, b *changelog.Batch) {
	for row := range b.Len() {
		if owner := l.m.Graph.Node(catalog.ID(b.Columns[0].Words[row])); owner != nil {
			l.owners[owner] = struct{}{}
			l.m.savedNodes.touch(owner)
			owner.Rejects.Charge(log, b, row)
		}
	}
}

// log counts and logs the rows that a node's step has left out. A replay of the journal does so again, alike.
func (l *lateRows) log(n *graph.Node, out *compute.Output) error {
	if n.Build == nil || n.Build.Replaces == 0 { // merge counts those of a replacement that are new.
		for id, rows := range out.Late {
			l.count(l.m.Graph.Node(id), rows)
		}
	}
	return l.append(n, out.LateRows)
}

func (l *lateRows) count(source *graph.Node, rows int64) {
	if source == nil {
		return // Its watermark is one that a transaction has yet to commit.
	}
	source.Rejects.Late += rows
	l.m.savedNodes.touch(source)
	l.m.Omissions.AddLate(source.Object, rows, source.Clock != nil && source.Clock.Watermark == eventtime.Final)
}

// append stores a node's new rows of the log.
//
// Those of a node that is being built are in no journal, so they are trimmed here. But if
// the log has readers, a new view keeps them all until it enters the catalog and announces them.
func (l *lateRows) append(n *graph.Node, rows []rejects.LateRow) error {
	if len(rows) == 0 {
		return nil
	}
	b := n.Rejects.Number(n.ID(), l.m.now, rows)
	if err := l.store(b); err != nil {
		return err
	}
	if n.Build == nil {
		l.announce(change.Change{Rows: []*changelog.Batch{b}})
		return nil
	}
	if n.Rejects.Logged[systable.LateRows.ID] <= rejects.MaxLogBytes || len(l.node().Readers) > 0 && !n.Build.Eager {
		return nil
	}
	var trimmed []*changelog.Batch
	err := n.Rejects.Trim(l.m.system.Rows(), systable.LateRows.ID, n.ID(), l.m.now, func(b *changelog.Batch) { trimmed = append(trimmed, b) })
	if err != nil {
		return err
	}
	return l.store(trimmed...)
}

func (l *lateRows) node() *graph.Node { return l.m.Graph.Node(systable.LateRows.ID) }

func (l *lateRows) store(batches ...*changelog.Batch) error {
	for _, b := range batches {
		l.account(systable.LateRows.ID, b)
	}
	return l.m.system.Apply(systable.LateRows, batches...)
}

// announce tells the log's readers of rows that it has stored.
func (l *lateRows) announce(c change.Change) {
	if !c.Empty() {
		landing{m: l.m, node: l.node(), stop: graph.Stop{Epoch: l.m.epoch, Now: l.m.now}}.tell(c, c)
	}
}

// announceBuilt tells the log's readers what a node left out while it was being built, less the rows that they have heard of.
func (l *lateRows) announceBuilt(n *graph.Node, known rejects.LateSet) error {
	if n.Rejects.LeftOut == 0 || len(l.node().Readers) == 0 {
		return nil
	}
	fresh := &change.Collector{Store: l.m.Store, Layout: systable.Layout(systable.LateRows), MemoryBytes: l.m.options.OutputBytes}
	l.m.step.cleanups = append(l.m.step.cleanups, fresh.Release)
	_, err := l.m.system.Rows().Scan(systable.LateRows.ID, storage.Scan{Range: systable.OwnedBy(n.ID())}, func(b *changelog.Batch) error {
		return fresh.Add(change.SelectWhere(b, func(row int) bool { return !known.Take(rejects.ParseLateRow(b.Row(row))) }))
	})
	if err != nil {
		return err
	}
	c, err := fresh.Seal()
	if err == nil {
		l.announce(c)
	}
	return err
}

// merge is for the epoch in which a view takes over from the node that was built under another id.
// The view's log becomes that node's, and the log's readers hear only of the rows that are new.
// If operators were kept, then so are the rows that they left out.
func (l *lateRows) merge(n *graph.Node, built catalog.ID, keptOperators bool) error {
	fresh, err := rejects.LateRowsOf(l.m.system.Rows(), built)
	if err != nil {
		return err
	}
	unmatched, stale := rejects.NewLateSet(fresh), changelog.NewBatch(systable.LateRows.Types(), 0)
	err = systable.Each(l.m.system.Rows(), systable.LateRows, systable.OwnedBy(n.ID()), func(row []sql.Value) {
		if !unmatched.Take(rejects.ParseLateRow(row)) && !keptOperators {
			stale.AppendValues(-1, row...)
		}
	})
	if err != nil {
		return err
	}
	fresh = slices.DeleteFunc(fresh, func(r rejects.LateRow) bool { return !unmatched.Take(r) })
	for _, r := range fresh {
		if input := l.m.Graph.Node(r.Input); input != nil && len(input.Clocks) > 0 {
			l.count(input.Clocks[0], 1)
		}
	}
	if err := errors.Join(l.m.system.Forget(systable.LateRows, systable.OwnedBy(built)), l.store(stale)); err != nil {
		return err
	}
	return l.append(n, fresh)
}
