package machine

import (
	"errors"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/backlog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/storage"
)

// A landing stores the result of one node's step, and passes it on. The step ended at stop,
// which is an earlier epoch than the machine's if the node lags.
type landing struct {
	m    *Machine
	node *graph.Node
	stop graph.Stop
	// deaf lists readers that have had the change already.
	deaf []*graph.Node
}

func (l landing) land(out *compute.Output) error {
	m, n := l.m, l.node
	if out.Advanced {
		n.Started, n.Due = true, out.Due
	}
	n.ExpiryDue = out.ExpiryDue
	n.Delivery.Emitted += out.Emitted
	m.Graph.SetTimer(n)
	for _, f := range out.Failures {
		if err := m.nodes.countFailure(n, f); err != nil {
			return err
		}
	}
	if err := errors.Join(l.store(out), store(m.Graph.Node(systable.RowMarks.ID).Rows, out.Marks)); err != nil {
		return err
	}
	l.copyOut(out)
	moved := !maps.Equal(n.Frontiers, out.Frontiers)
	n.Frontiers = out.Frontiers
	if moved || !out.Stored.Empty() || !out.Passed.Empty() {
		logged, err := m.step.withDifference(n, out.Passed)
		if err != nil {
			return err
		}
		n.History.Append(l.stop.Epoch, logged, n.Unit.Flow != nil) // A table's step may hold many commits.
		l.tell(out.Stored, out.Passed)
	}
	return m.lateRows.log(n, out)
}

func (l landing) store(out *compute.Output) error {
	n, b := l.node, l.node.Build
	switch {
	case n.Rows == nil || b != nil && (b.Discard || b.DiscardAfter != 0 && l.stop.Epoch > b.DiscardAfter):
		return nil
	case out.Sorted != nil:
		return errors.Join(n.Rows.Adopt(out.Sorted), store(n.Rows, change.Change{Spool: out.Stored.Spool}))
	default:
		return store(n.Rows, out.Stored)
	}
}

func store(rows *storage.Relation, c change.Change) error {
	if c.Spool != nil {
		if err := rows.Adopt(c.Spool); err != nil {
			return err
		}
	}
	return rows.Apply(c.InMemory()...)
}

// copyOut gives the node's taps and followers their copies.
func (l landing) copyOut(out *compute.Output) {
	for id, c := range out.Taps {
		if log := l.node.Taps[id]; log != nil {
			appendTo(log, l.stop.Epoch, c)
		}
	}
	for _, f := range l.node.Followers {
		f.Last++
		appendTo(f.Log, f.Last, out.Stored)
	}
}

func appendTo(log *storage.Log, epoch changelog.Epoch, c change.Change) {
	if c.Spool != nil {
		log.AppendSpool(epoch, c.Spool)
	}
	for _, b := range c.InMemory() {
		log.Append(epoch, b)
	}
}

// tell passes the change of the node's stored rows to its indexes, and another to its other readers.
func (l landing) tell(stored, passed change.Change) {
	id := l.node.ID()
	if l.node.Feeding() {
		l.node.Build.Told++
	}
	for _, reader := range l.node.Readers {
		if slices.Contains(l.deaf, reader) {
			continue
		}
		c := passed
		if reader.Object.Kind == catalog.Index {
			c = stored
		}
		c = seenBy(reader, id, c)
		record := backlog.Record{Epoch: l.stop.Epoch, Now: l.stop.Now, Change: c, Frontiers: l.node.Frontiers}
		switch {
		case reader.Lane == nil:
			l.m.step.deliver(reader, id, c)
		case l.node.Feeding():
			record.Epoch = l.node.Build.Told
			backlog.Append(l.m.lanes.backlogOf(reader.Lane, id), record)
		default:
			l.m.lanes.record(reader, id, record)
		}
	}
}

// seenBy returns a change of an input with no more than a reader has a use for.
//
// A watermark filters nothing. Every row goes to every reader, and one that came behind its
// partition's watermark goes with that watermark. Each view then decides whether it is too late.
func seenBy(reader *graph.Node, input catalog.ID, c change.Change) change.Change {
	switch {
	case !reader.Unit.ReadsHistoryOf(input):
		c.History = nil
	case c.History == nil:
		c.History = []change.Segment{c.AsSegment()}
	}
	if reader.Policy.NoLateness {
		c.Tardy = nil
	}
	if len(c.Tardy) > 0 || len(c.Behind) > 0 && !reader.Unit.UsesFrontiersOf(input) {
		c.Rows, c.Behind, c.Tardy = c.InMemory(), nil, nil
	}
	return c
}
