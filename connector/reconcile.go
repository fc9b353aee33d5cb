package connector

import (
	"context"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/progress"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A Need is what a Writer must be given before it can write epochs.
type Need int

// The needs.
const (
	NeedsNothing Need = iota
	// NeedsReconciling asks for Reconcile, and then Settle.
	NeedsReconciling
	// NeedsSnapshot asks for a backlog that starts with a snapshot, and another Writer whose State says so.
	NeedsSnapshot
)

// Needs says what stands before the first Write.
//
// Epochs mean nothing between two servers. So where the other end has output that the sink cannot account for,
// it is read back and compared with the sink's rows. An append-only sink compares what came after its receipt
// with its backlog. A keyed sink may have to set right a key that is not in its backlog, and so needs all its rows.
func (w *Writer) Needs() Need {
	s := &w.state
	behind := !w.record.Uncounted && w.record.Commit < s.Receipt.Commit
	// Nothing in a topic says which of format 1's records came after a receipt.
	unplaced := w.compacts() && s.Format1 && (!s.counted() || w.record.Uncounted)
	// A table that has lost its progress may have lost rows from before the receipt too.
	unknown := w.table != nil && w.record.Uncounted
	switch {
	case !w.record.Unsettled:
		return NeedsNothing
	case !s.Snapshot && (!w.spec.Plain || behind && s.counted() || unplaced || unknown || s.Truncated):
		return NeedsSnapshot
	default:
		return NeedsReconciling
	}
}

// A Backlog is what a sink has made, for Reconcile.
type Backlog struct {
	// Changes yields all that come after State's Delivered, through the epoch Through.
	Changes Scan
	Through changelog.Epoch
	// Dropped yields the undelivered changes that a snapshot has taken the place of.
	Dropped Scan
	// Repeatable says that all the sink's input comes from connectors, so that every server gets the same.
	Repeatable bool
	// Shared says that another sink writes to the same topic.
	Shared bool
}

const inexactHint = "ALTER SINK ... RESUME FROM EARLIEST goes on all the same."

// Reconcile sends the difference between a backlog and what the other end holds, and may return something that the
// user should know. It can be cut off at any point and done again, since what it has sent is then read back too.
// Afterwards State must be made durable before Settle is called.
func (w *Writer) Reconcile(ctx context.Context, backlog Backlog) (warning *sql.Error, err error) {
	scratch := w.options.Scratch()
	defer scratch.Close()
	c := &comparison{Writer: w, Backlog: backlog, found: index{values: scratch.Map(0, 0), keys: scratch.Bag(1, 0, true)}}
	w.through = backlog.Through
	switch {
	case w.spec.Plain:
		warning, err = c.reconcileRows(ctx)
	case w.table != nil:
		err = c.replaceTable(ctx)
	default:
		warning, err = c.reconcileKeys(ctx)
	}
	if err == nil {
		err = w.commit(ctx, w.record, backlog.Through)
	}
	if err != nil {
		return nil, err
	}
	w.record.Epoch = backlog.Through
	w.noteDelivered(backlog.Through)
	s := &w.state
	s.Term, s.Recorded = w.record.Term, false
	s.Inexact, s.Truncated, s.Snapshot, s.Replaced = false, false, false, false
	s.Resync, s.ResyncAfter = false, 0
	return warning, nil
}

// Settle records that the other end holds just the epochs that were reconciled.
func (w *Writer) Settle(ctx context.Context) error {
	next := w.record
	next.Unsettled, next.Uncounted = false, false
	return w.commit(ctx, next, w.through)
}

// A comparison is one run of Reconcile.
type comparison struct {
	*Writer
	Backlog
	found   index
	encoded []byte
	// intact says that no output from after the receipt is known or feared to be gone, and complete that none at all is.
	intact, complete bool
	// everyKey says that each key which was ever delivered has been read back.
	everyKey bool
}

// readBack visits the output that the backlog is to be compared with: all of it for a snapshot, and else that after the receipt.
func (c *comparison) readBack(ctx context.Context, visit func(commit uint64, r encode.Record) error) error {
	s := &c.state
	var from progress.Receipt
	if !s.Snapshot {
		from = s.Receipt
	}
	if c.table != nil {
		return c.readTable(ctx, from, visit)
	}
	var all, recent int64
	highest := max(c.record.Commit, s.Receipt.Commit)
	err := c.exact.ReadBack(ctx, from, func(commit uint64, r encode.Record) error {
		switch {
		case commit == 0 && s.Format1 && s.Snapshot:
			return visit(commit, r)
		case commit <= from.Commit:
			return nil
		case commit > s.Receipt.Commit:
			recent++
		}
		all, highest = all+1, max(highest, commit)
		return visit(commit, r)
	})
	if err == nil {
		err = c.assess(ctx, all, recent)
	}
	if c.record.Uncounted || c.record.Commit < s.Receipt.Commit {
		c.record.Records, c.record.Uncounted = s.Receipt.Records+recent, true
	}
	c.record.Commit = highest
	return err
}

// assess works out whether output is gone, from how many records were read back, and how many of them came after the receipt.
func (c *comparison) assess(ctx context.Context, all, recent int64) error {
	s := &c.state
	counted := s.counted() && !c.record.Uncounted
	retained, err := c.exact.Retains(ctx, s.Receipt)
	if err != nil {
		return err
	}
	whole, err := c.exact.Retains(ctx, progress.Receipt{})
	if !counted {
		c.intact, c.complete, c.everyKey = retained, whole, whole
		return err
	}
	// Compaction removes records, but no key's last.
	compacted := c.compacts() && !c.spec.Plain
	c.intact = recent >= c.record.Records-s.Receipt.Records || compacted && retained
	c.complete = whole && s.Format1 || all >= c.record.Records && !s.Format1
	c.everyKey = c.complete || compacted && whole
	return err
}

// An index is a map in scratch tables, whose keys can be listed.
type index struct {
	values *storage.Map
	keys   *storage.Bag
}

var keyList = []byte{0}

func (x index) put(key, value []byte) error {
	_, known, err := x.values.Get(key)
	if err == nil && !known {
		err = x.keys.Add(keyList, key, 1)
	}
	if err != nil {
		return err
	}
	return x.values.Put(key, value)
}

// each visits every entry. The visit must not change the index.
func (x index) each(visit func(key, value []byte) error) error {
	keys := x.keys.Rows(keyList)
	for keys.Next() {
		value, _, err := x.values.Get(keys.Row())
		if err == nil {
			err = visit(keys.Row(), value)
		}
		if err != nil {
			return err
		}
	}
	return keys.Err()
}
