package connector

import (
	"context"
	"os"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/progress"
	"github.com/weirdb/weir/storage"
)

// A Scan yields batches, which need be neither consolidated nor valid after their yield. It may be called several times.
type Scan = encode.Scan

// WriteOptions says with what means a Writer writes.
type WriteOptions struct {
	// Files is the folder that a file sink stays beneath.
	Files *os.Root
	// TempDir is as in Env.
	TempDir string
	// State is the last that the sink's writers gave. Session is among its sessions, durably.
	State   SinkState
	Session string
	// Scratch returns tables for reconciling, and for an epoch whose retractions need more than MaxBytes of memory.
	Scratch  func() *storage.State
	MaxBytes int
	// FixOrder returns once every scan of an epoch, also after a crash, gives its changes in the same order.
	FixOrder func(context.Context, changelog.Epoch) error
}

// A Writer delivers a sink's changes, for one goroutine. It does so exactly once to an ExactDestination.
//
// The other end records how far it has got. After any error the Writer is to be
// closed, and another opened from its State. An epoch must be durable before it is written.
// Before the first Write, Needs says what else must be done.
type Writer struct {
	options WriteOptions
	spec    *encode.Spec
	linger  time.Duration
	// exact, log, timed and table are the same as to if that has their methods, and else nil.
	to    Destination
	exact ExactDestination
	log   LogDestination
	timed TimedDestination
	table TableDestination

	state SinkState
	// record is what the other end has, and added counts the records that the next commit adds.
	record progress.Record
	added  int64
	// advanced says that a commit of this writer has had records.
	advanced bool
	// through is the last epoch written, and part what has been of the next.
	through changelog.Epoch
	part    progress.Part
	surplus surplus
	// unclocked counts the changes since the age of the transaction was last looked at.
	unclocked int
}

// OpenWriter connects a sink, stops any other writer of it, and learns what has been
// delivered. It fails with a StopError if the other end is not as the sink left it.
func OpenWriter(ctx context.Context, obj *catalog.Object, o WriteOptions) (*Writer, error) {
	out, err := newOutput(obj, Env{Files: o.Files, TempDir: o.TempDir})
	if err != nil {
		return nil, err
	}
	to, err := out.sink.Open(ctx, out.Output, o.State.Identity)
	if err != nil {
		return nil, err
	}
	w := &Writer{options: o, spec: out.Spec, linger: out.linger, to: to, state: o.State, surplus: decodeSurplus(o.State.Surplus)}
	w.exact, _ = to.(ExactDestination)
	w.log, _ = to.(LogDestination)
	w.timed, _ = to.(TimedDestination)
	w.table, _ = to.(TableDestination)
	if _, timeout := w.transaction(); timeout > 0 {
		w.linger = min(w.linger, timeout/4)
	}
	if err := w.claim(ctx); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// transaction returns how long the open transaction has been, and how long one may be. Both are zero if there is no limit.
func (w *Writer) transaction() (age, timeout time.Duration) {
	if w.timed == nil {
		return 0, 0
	}
	return w.timed.Transaction()
}

// compacts reports whether the other end may drop all but the last record of a key.
func (w *Writer) compacts() bool { return w.log != nil }

// State returns what the sink is to keep, as of the last commit. Writing goes on after its Delivered.
// What it is after the sink's first claim or a takeover must be durable before anything is written.
func (w *Writer) State() SinkState { return w.state }

// Advanced reports whether the writer has committed any changes, even if they are only part of an epoch.
func (w *Writer) Advanced() bool { return w.advanced }

// Linger is how long after the first uncommitted Write a Commit is due, unless a FLUSH is waiting.
func (w *Writer) Linger() time.Duration { return w.linger }

// Write adds one epoch, less what was written or delivered before. If that takes
// too long for one transaction, it commits on the way.
func (w *Writer) Write(ctx context.Context, epoch changelog.Epoch, scan Scan) error {
	delivered := epoch <= w.record.Epoch
	if epoch <= w.through || delivered && w.surplus.empty() {
		w.through = max(w.through, epoch)
		return nil
	}
	var before progress.Part
	if w.record.Part.Epoch == epoch {
		before = w.record.Part
	}
	w.part = progress.Part{Epoch: epoch, Shares: before.Shares}
	err := w.eachChange(ctx, epoch, scan, &w.part.Shares, func(c encode.Change) error {
		w.part.Changes++
		there, err := w.inSurplus(c)
		if err != nil || there || delivered || w.part.Changes <= before.Changes {
			return err
		}
		return w.add(ctx, c)
	})
	if err == nil {
		w.through, w.part = epoch, progress.Part{}
	}
	return err
}

// inSurplus reports whether another server has delivered a row already, and uses that delivery up.
func (w *Writer) inSurplus(c encode.Change) (bool, error) {
	if w.surplus.empty() {
		return false, nil
	}
	r, err := w.exact.Render(c.After)
	return err == nil && w.surplus.take(fingerprintOf(r)), err
}

func (w *Writer) add(ctx context.Context, c encode.Change) error {
	records, err := w.to.Add(ctx, w.record.Commit+1, c)
	if err != nil {
		return stopIfTruncated(err)
	}
	w.added += records
	return w.tick(ctx)
}

// tick is commitIfOld for a loop over changes, which does not read the clock for each.
func (w *Writer) tick(ctx context.Context) error {
	const changesPerLook = 64
	w.unclocked++
	if w.unclocked < changesPerLook {
		return nil
	}
	w.unclocked = 0
	return w.commitIfOld(ctx)
}

// mindingTimeout keeps a transaction from timing out during a scan that adds nothing to it.
func (w *Writer) mindingTimeout(ctx context.Context, scan Scan) Scan {
	return func(yield func(*changelog.Batch) error) error {
		return scan(func(b *changelog.Batch) error {
			if err := w.commitIfOld(ctx); err != nil {
				return err
			}
			return yield(b)
		})
	}
}

// commitIfOld commits in the middle of an epoch if the transaction is half way to its timeout.
func (w *Writer) commitIfOld(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if age, timeout := w.transaction(); w.added == 0 || age <= timeout/2 {
		return nil
	}
	next := w.record
	if !next.Unsettled {
		next.Epoch, next.Part = max(next.Epoch, w.through), progress.Part{}
	}
	if w.part.Changes > 0 {
		if err := w.options.FixOrder(ctx, w.part.Epoch); err != nil {
			return err
		}
		next.Part = w.part
	}
	return w.commit(ctx, next, w.through)
}

// Commit delivers what has been written. The epochs since, through the given one, have no changes.
func (w *Writer) Commit(ctx context.Context, through changelog.Epoch) error {
	// An epoch may have been finished by its last part.
	finishes := w.record.Part.Epoch > 0 && w.record.Part.Epoch <= through
	if w.added > 0 || finishes {
		next := w.record
		next.Epoch, next.Part = through, progress.Part{}
		if err := w.commit(ctx, next, through); err != nil {
			return err
		}
	}
	w.noteDelivered(through)
	return nil
}

// commit commits what has been added, under a number that is no lower than an epoch, by which files are named.
func (w *Writer) commit(ctx context.Context, next progress.Record, epoch changelog.Epoch) error {
	// A sink's log is emptied only after its context has ended, so what was read from it is whole unless that has.
	if err := ctx.Err(); err != nil {
		return err
	}
	if w.added > 0 {
		next.Commit, next.Records = max(next.Commit+1, uint64(epoch)), next.Records+w.added
	}
	if err := w.to.Commit(ctx, next); err != nil {
		return stopIfTruncated(err)
	}
	w.advanced = w.advanced || w.added > 0
	w.record, w.added = next, 0
	return nil
}

// noteDelivered moves the state to an epoch, if the other end holds just the epochs through that one.
func (w *Writer) noteDelivered(epoch changelog.Epoch) {
	if epoch < w.record.Epoch || w.record.Part.Epoch > 0 {
		return
	}
	w.state.Delivered, w.state.Surplus = epoch, w.surplus.encode()
	w.state.Receipt = progress.Receipt{Commit: w.record.Commit, Records: w.record.Records}
	if w.log != nil {
		w.state.Receipt.Offsets = w.log.Offsets()
	}
	if w.table != nil {
		w.state.Receipt.Transaction = w.table.LastTransaction()
	}
}

// Close abandons what is not committed.
func (w *Writer) Close() { w.to.Close() }
