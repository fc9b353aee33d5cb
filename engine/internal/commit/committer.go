// Package commit checks clients' writes and changes of the catalog, and puts those that pass in entries.
// All that can refuse a write does so before its entry is journalled: a step never rolls back.
//
//	committer.go  the queue of commits, and TRUNCATE
//	checker.go    conflicts and unique keys
//	unchanged.go  rows that are written back as they were
//	large.go      writes that do not fit in memory; spooled.go sorts and checks one, and keycheck.go its keys
//	define.go     changes of the catalog, and the writes that land with them
//	keys.go       the errors about keys
package commit

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/ingest"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/sql"
)

// maxStepCommits bounds the commits that share a step.
const maxStepCommits = 4096

// ErrConflict is the error of a write or definition that another has come before.
var ErrConflict = sql.Errorf(sql.SerializationFailure, "could not serialize access due to concurrent update")

// errBusy is the verdict on a commit that must come again, once its tables are not busy.
var errBusy = errors.New("a table is busy")

// A Write is a transaction's changes to one table.
type Write struct {
	// Table is the definition that the rows were made and checked for.
	Table *catalog.Object
	// Rows has every column. It retracts each row that is deleted or updated,
	// exactly as it was read, and inserts each new one.
	// The changes of one key are in the order in which they were made.
	Rows []*changelog.Batch
	// More, unless nil, yields the changes that follow Rows, in order, which need not fit in memory together.
	// It may be called several times, from any one goroutine, until Commit or Define returns. Its batches may be kept.
	More incremental.Slices
	// Read is the earliest epoch in which a row that it retracts may have been read.
	Read changelog.Epoch
	// IgnoresRewrites says that a retracted row which another has written back as it was is no conflict.
	IgnoresRewrites bool
	// Verified lists the unique indexes that the table's rows are known to satisfy afterwards, whatever they did before.
	Verified []catalog.ID
	// Silent says that the write only fills new columns, so that no view, sink or subscriber need hear of it.
	Silent bool
}

// A Condition refuses a commit by the catalog that has been committed just before it. It runs on the loop. A nil one refuses nothing.
type Condition func(committed *catalog.Catalog) error

// Check returns why the commit is refused, or nil.
func (c Condition) Check(committed *catalog.Catalog) error {
	if c == nil {
		return nil
	}
	return c(committed)
}

// A Pending is a commit that waits for a step.
type Pending struct {
	// writes are consolidated.
	writes    []Write
	unchanged []unchangedRow
	condition Condition
	verdict   error
	done      loop.Outcome
}

func newPending(writes []Write) *Pending {
	p := &Pending{writes: make([]Write, len(writes)), done: loop.NewOutcome()}
	for i, w := range writes {
		w.Rows = changelog.Consolidate(w.Rows)
		p.writes[i] = w
	}
	p.unchanged = unchangedRows(writes, p.writes)
	return p
}

// A Committer takes the writes of all sessions. The methods that take a context may be called concurrently, and the others are the loop's.
type Committer struct {
	loop   *loop.Loop
	clocks *ingest.Clocks
	queue  chan *Pending
	// waiting holds the commits that have been taken from the queue, for the next step.
	waiting  []*Pending
	rewrites rewrites
}

// New returns the committer of a loop.
func New(l *loop.Loop, clocks *ingest.Clocks) *Committer {
	return &Committer{loop: l, clocks: clocks, queue: make(chan *Pending, maxStepCommits)}
}

// Commit applies writes, at most one to a table, in one epoch. It returns when
// that is durable and visible in every view. It fails with 40001 if a retracted
// row or a table's definition has changed since it was read, and with 23505 if
// a unique key is taken; the epoch that conflicts is then visible too.
//
// Once the writes are in a step, ctx has no effect.
func (c *Committer) Commit(ctx context.Context, writes []Write) error {
	return c.CommitIf(ctx, writes, nil)
}

// CommitIf is Commit under a condition.
func (c *Committer) CommitIf(ctx context.Context, writes []Write, condition Condition) error {
	if isLarge(writes) {
		return c.commitLarge(ctx, writes, condition)
	}
	p := newPending(writes)
	p.condition = condition
	for {
		if err := c.enqueue(ctx, p); err != errBusy {
			return err
		}
		if err := c.loop.Until(ctx, func() (bool, error) { return !c.anyBusy(writes), nil }); err != nil {
			return err
		}
	}
}

func (c *Committer) enqueue(ctx context.Context, p *Pending) error {
	if ctx.Err() != nil { // The queue nearly always has room, and select would then choose at random.
		return context.Cause(ctx)
	}
	select {
	case c.queue <- p:
		return c.loop.Await(p.done)
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.loop.Stopping().Done():
		return c.loop.StopCause()
	}
}

func (c *Committer) anyBusy(writes []Write) bool { return c.anyBusyFor(nil, writes) }

func (c *Committer) anyBusyFor(h *loop.Holder, writes []Write) bool {
	return slices.ContainsFunc(writes, func(w Write) bool {
		n := c.loop.Machine.Graph.Node(w.Table.ID)
		return n != nil && c.loop.Gate.BusyFor(h, n)
	})
}

// Queue returns the channel on which commits arrive. One that is received goes to Accept.
func (c *Committer) Queue() <-chan *Pending { return c.queue }

// Accept keeps a commit for the next step.
func (c *Committer) Accept(p *Pending) { c.waiting = append(c.waiting, p) }

// Take checks the commits that wait, and adds those that pass to an entry. The caller submits that, and then calls Answer.
func (c *Committer) Take(e *machine.Entry) ([]*Pending, error) {
	commits := c.waiting
	c.waiting = nil
	for len(c.queue) > 0 && len(commits) < maxStepCommits {
		commits = append(commits, <-c.queue)
	}
	if len(commits) == 0 {
		return nil, nil
	}
	check := c.newChecker(c.loop.Machine.Catalog())
	for _, p := range commits {
		switch {
		case c.loop.Gate.DiskFull != nil:
			p.verdict = c.loop.Gate.DiskFull
		case c.anyBusy(p.writes):
			p.verdict = errBusy
		default:
			p.verdict = check.admit(p, e)
		}
		if check.fault != nil {
			return nil, check.fault
		}
	}
	for _, in := range e.Inputs {
		if in.Behind == nil { // It names rows by their batches.
			in.Rows = gathered(in.Rows, c.loop.Options.BatchRows)
		}
	}
	return commits, nil
}

// Answer has each commit told its verdict, once the present epoch is published.
func (c *Committer) Answer(commits []*Pending) {
	for _, p := range commits {
		c.loop.ReplyWhenPublished(p.done, p.verdict)
	}
}

// Truncate deletes every row of the given tables in one epoch, however many
// they are. It returns, and fails, as Commit does.
func (c *Committer) Truncate(ctx context.Context, tables []*catalog.Object) error {
	var writes []Write
	for _, table := range tables {
		writes = append(writes, Write{Table: table})
	}
	return c.loop.Change(ctx, func() (bool, error) {
		if c.anyBusy(writes) {
			return false, nil
		}
		e := c.loop.NewEntry()
		if err := cmp.Or(c.loop.Store.Room(), c.newChecker(c.loop.Machine.Catalog()).checkTables(writes)); err != nil {
			return true, err
		}
		for _, table := range tables {
			e.Input(table.ID).Truncate = true
		}
		return true, c.loop.Submit(e)
	})
}

// gathered joins neighbouring small batches, up to a number of rows. The
// journal, the relation and each operator have a cost per batch that is many times that per row.
func gathered(batches []*changelog.Batch, most int) []*changelog.Batch {
	const smallBytes = 1 << 20
	joined := batches[:0]
	for len(batches) > 0 {
		n, rows, size := 1, batches[0].Len(), batches[0].Size()
		for ; n < len(batches) && rows+batches[n].Len() <= most && size+batches[n].Size() <= smallBytes; n++ {
			rows, size = rows+batches[n].Len(), size+batches[n].Size()
		}
		b := batches[0]
		if n > 1 {
			b = b.Empty(rows)
			for _, part := range batches[:n] {
				b.AppendRange(part, 0, part.Len())
			}
		}
		joined, batches = append(joined, b), batches[n:]
	}
	return joined
}
