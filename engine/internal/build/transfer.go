package build

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner/graft"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A rework says that a deployment must start again, and build some views and sinks afresh.
type rework struct{ afresh []catalog.ID }

func (rework) Error() string { return "some operators cannot be kept" }

func (t *transfer) cannotKeep() error { return rework{[]catalog.ID{t.job.spec.Replaces}} }

// lagPatience is how long a transfer waits for an old view that lags.
const lagPatience = time.Second

// A transfer fills a replacement's new operators from the ones that it keeps,
// which go on running in the old view meanwhile. Its methods do nothing if it is nil.
//
// Each kept node that a new one reads is tapped, and its changes go to a log.
// What it had given before is read back from a checkpoint of its state, or from
// a snapshot of the view, a slice at a time. The log then follows. Its
// frontiers are held back until the switch, since a row of the log could be late by them.
//
// The old view's state is only read, so a crash or a failure leaves it as it was.
type transfer struct {
	*graft.Graft
	job *Job
	// old is the view that is replaced, and home is where it was stored when the graft was planned.
	old      *graph.Node
	home     catalog.ID
	channels []*channel
	// tapped says that the channels get every change.
	tapped bool
	// checkpointed, unless nil, tells whether a checkpoint has been committed since then, and since the view last lagged.
	checkpointed func() bool
	// lagsSince is when the old view was first seen to lag, if it does.
	lagsSince time.Time
	// opened says that the seeds have been, and exhausted that they have been read to their ends.
	opened, exhausted bool
	// finishing makes the next slice pass on the frontiers.
	finishing bool

	// mu is held while the seeds are read. release, unless nil, lets go of what they read.
	mu      sync.Mutex
	release func()
}

// A channel carries one kept node's rows.
type channel struct {
	*plan.Kept
	log *storage.Log
	// seed yields the rows up to the epoch read, or a nil batch for a pause. It is nil when it has ended, and read then moves through the log.
	seed      func() (*changelog.Batch, error, bool)
	stopSeed  func()
	read      changelog.Epoch
	frontiers change.Frontiers // the last that were passed on
}

func (t *transfer) start() error {
	m := t.job.loop.Machine
	t.old = m.Graph.Node(t.job.spec.Replaces)
	if t.old.Taps != nil {
		return sql.Errorf(sql.ObjectInUse, "%s %q is being replaced by another statement", t.old.Object.Kind, t.old.Object.Name)
	}
	t.old.Taps = map[plan.NodeID]*storage.Log{}
	for _, leaf := range t.Leaves() {
		t.channels = append(t.channels, &channel{Kept: leaf, log: t.job.newLog()})
	}
	t.job.cleanups = append(t.job.cleanups, func() error {
		if m.Graph.Node(t.old.ID()) != t.old || t.old.Object.StoredAt() != t.home {
			return nil
		}
		return m.Tap(t.old, nil)
	})
	return nil
}

// seeded reports whether the new operators have all that came before the logs.
func (t *transfer) seeded() bool { return t == nil || t.exhausted }

// next returns the node's next share of the kept rows, or nil. It notes a reason to give the replacement up.
func (t *transfer) next(f *feed) *part {
	if t == nil {
		return nil
	}
	f.failure = cmp.Or(f.failure, t.watchOld())
	if f.failure == nil && !t.opened {
		f.failure = t.openSeeds()
	}
	switch {
	case f.failure != nil || !t.opened:
		return nil
	case !t.exhausted:
		return t.seedSlice(&f.rowsRead)
	default:
		return t.logSlice()
	}
}

// watchOld returns why the old view's operators cannot be kept after all, if there is a reason.
func (t *transfer) watchOld() error {
	switch {
	case t.old.Broken != nil:
		return t.cannotKeep()
	case t.old.Lane == nil:
		t.lagsSince = time.Time{}
	case t.lagsSince.IsZero():
		t.lagsSince = time.Now()
	case time.Since(t.lagsSince) > lagPatience || t.old.Paused():
		return t.cannotKeep()
	}
	return nil
}

// openSeeds taps the old view, and once a checkpoint has its state as of then or later, starts reading what came before.
func (t *transfer) openSeeds() error {
	l := t.job.loop
	if t.old.Lane != nil {
		t.checkpointed = nil // A checkpoint would have it as of an earlier epoch than its own.
		return nil
	}
	if !t.tapped {
		logs := map[plan.NodeID]*storage.Log{}
		for _, c := range t.channels {
			logs[c.Node] = c.log
		}
		t.tapped = true
		if err := l.Machine.Tap(t.old, logs); err != nil {
			return err
		}
	}
	if t.checkpointed == nil {
		t.checkpointed = l.Log.Want()
		l.Wake()
	}
	if !t.checkpointed() || l.Log.Committed() != nil {
		return nil
	}
	config, err := l.Machine.Env().Config(t.old.Object)
	if err != nil {
		return err
	}
	frozen, rows, oldPlan := l.Store.Frozen(), l.Store.Latest(), t.old.Unit.Plan
	rows.Retain()
	t.opened, t.release = true, func() {
		frozen.Close()
		rows.Release()
	}
	config.Places = compute.Places(t.old.Object, oldPlan, frozen.State)
	for _, c := range t.channels {
		c.read = l.Log.Checkpointed()
		read := func(yield func(*changelog.Batch) error) error {
			emit, pause := func(_ int, b *changelog.Batch) error { return yield(b.Clone()) }, func() error { return yield(nil) }
			return incremental.Recite(context.Background(), oldPlan, c.Kept, config, emit, pause)
		}
		if c.FromRows {
			c.read, read = l.Machine.Epoch(), func(yield func(*changelog.Batch) error) error {
				_, err := rows.Scan(t.home, storage.Scan{}, yield)
				return err
			}
		}
		c.seed, c.stopSeed = iter.Pull2(batchesOf(read))
	}
	return nil
}

func (t *transfer) seedSlice(rowsRead *atomic.Int64) *part {
	share, exhausted := t.job.loop.Options.StepBytes()/len(t.channels), true
	add := func(ctx context.Context, s *compute.Step) error {
		t.mu.Lock()
		defer t.mu.Unlock()
		s.Kept = map[plan.NodeID]incremental.Input{}
		for _, c := range t.channels {
			batches, err := c.pull(ctx, share)
			if err != nil {
				return err
			}
			rowsRead.Add(int64(change.CountRows(batches)))
			s.Kept[c.Node], exhausted = incremental.Input{Batches: batches}, exhausted && c.seed == nil
		}
		return nil
	}
	return &part{add: add, done: func() {
		t.exhausted = exhausted
		if exhausted {
			t.close()
		}
	}}
}

// pull returns the seed's next batches, up to about a size.
func (c *channel) pull(ctx context.Context, bytes int) (batches []*changelog.Batch, _ error) {
	for turn := 0; c.seed != nil && turn < sliceBatches && bytes > 0 && ctx.Err() == nil; turn++ {
		b, err, ok := c.seed()
		switch {
		case err != nil:
			return nil, err
		case !ok:
			c.seed = nil
		case b != nil:
			batches, bytes = append(batches, b), bytes-b.Size()
		}
	}
	return batches, context.Cause(ctx)
}

// logSlice returns all that the logs have, or nil if there is nothing.
func (t *transfer) logSlice() *part {
	through, finishing := t.old.AppliedThrough(t.job.loop.Machine.Epoch()), t.finishing
	inputs := map[plan.NodeID]incremental.Input{}
	for _, c := range t.channels {
		c.log.Trim(c.read)
		if c.log.Bytes() == 0 && !finishing {
			continue
		}
		in := incremental.Input{More: c.changes(through)}
		if finishing {
			c.frontiers = t.old.Unit.Flow.Frontiers(c.Node)
			in.Frontiers = c.frontiers
		}
		inputs[c.Node], c.read = in, through
	}
	t.finishing = false
	if len(inputs) == 0 {
		return nil
	}
	return &part{done: func() {}, add: func(_ context.Context, s *compute.Step) error {
		s.Kept, s.Flush = inputs, s.Flush || finishing
		return nil
	}}
}

// changes yields what the log has after the epoch that has been read, through another.
func (c *channel) changes(through changelog.Epoch) incremental.Slices {
	after, passed := c.read, c.frontiers
	return change.Slices(func(yield func(*changelog.Batch) error) error {
		return c.log.Read(after, through, func(_ changelog.Epoch, b *changelog.Batch) error {
			// Frontiers have been passed on for a switch that did not happen in time.
			if len(passed) > 0 && change.Closed(passed, b).Rows.Len() > 0 {
				return commit.ErrConflict.WithDetail("Rows came behind the watermark while the view was being switched.")
			}
			return yield(b)
		})
	})
}

// places returns where the nodes of the whole plan are, given the object that has grown the new ones.
func (t *transfer) places(built *catalog.Object) (all []catalog.Place) {
	for _, origin := range t.Origins {
		from := built
		if origin.Kept {
			from = t.old.Object
		}
		all = append(all, from.Place(int(origin.Node)))
	}
	return all
}

// close ends the seeds. Any goroutine may call it.
func (t *transfer) close() {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.release == nil {
		return
	}
	for _, c := range t.channels {
		c.stopSeed()
		c.seed = nil
	}
	t.release()
	t.release = nil
}

var errEnoughRead = errors.New("no more is to be read")

// batchesOf yields what read passes on, and then its error if it has one.
func batchesOf(read func(func(*changelog.Batch) error) error) iter.Seq2[*changelog.Batch, error] {
	return func(yield func(*changelog.Batch, error) bool) {
		err := read(func(b *changelog.Batch) error {
			if !yield(b, nil) {
				return errEnoughRead
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnoughRead) {
			yield(nil, err)
		}
	}
}
