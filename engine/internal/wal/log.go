// Package wal makes the machine's entries durable.
//
// An epoch becomes durable in one of two ways. Usually its entry is synced to the journal. One that has an
// Action, or that only works off a source's backlog, skips the journal and waits for a checkpoint. The entries
// that follow it are useless without that checkpoint, so they are held back until it commits, and the journal never has a gap.
//
// log.go has the journal's side and the policy for checkpoints, and replay.go reads the journal back.
package wal

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/storage/journal"
)

// JournalDir is the entry of the data folder that holds the journal.
const JournalDir = "journal"

const (
	// maxJournalBytes is how much journal starts a checkpoint. A catalog takes longer to replay than rows, and counts for more.
	maxJournalBytes = 256 << 20
	catalogWeight   = 16
	// maxUnpublished is how long steps that skip the journal go without a checkpoint.
	maxUnpublished = 3 * time.Second
	// idleIntervals is how many checkpoint intervals a change waits on a quiet
	// server. Only a checkpoint gives back the space of what it has deleted.
	idleIntervals = 20
)

// Options configures Open.
type Options struct {
	// Interval is how much step time passes between checkpoints. It bounds recovery.
	Interval time.Duration
	// DirtyBytes is how much changed state starts a checkpoint.
	DirtyBytes int64
	// LastEntry limits the replay of the journal's last entry, which the crash may have cut short.
	LastEntry machine.Limit
	// Durable is told, on any goroutine, of each epoch that would survive a crash. Failed is told of a sync that has failed.
	Durable func(changelog.Epoch)
	Failed  func(error)
	Logger  *slog.Logger
}

// A Log tracks what would survive a crash. It belongs to the engine's loop.
type Log struct {
	options Options
	machine *machine.Machine
	journal *journal.Journal
	// skipped is the last epoch that skipped the journal.
	skipped changelog.Epoch
	// cut is the epoch of the last checkpoint begun, and checkpointed of the last committed.
	cut, checkpointed changelog.Epoch
	// cuts and commits count those.
	cuts, commits int64
	// committed receives the result of the checkpoint under way. It is nil if there is none.
	committed chan error
	held      []heldEntry

	// These count from the last cut.
	work             time.Duration
	journalBytes     int
	wanted           bool // Something waits for the next checkpoint.
	cutAt, firstSkip time.Time
}

type heldEntry struct {
	epoch changelog.Epoch
	data  []byte
}

// Covered reports whether the last entry will become durable with no further checkpoint begun.
func (l *Log) Covered() bool { return l.skipped <= l.cut }

// Syncing reports whether the last entry needs no more than a sync of the journal to be durable.
func (l *Log) Syncing() bool { return l.skipped <= l.checkpointed }

// Append has an entry written that is about to be applied, if the checkpoint that it would follow has been begun.
func (l *Log) Append(e *machine.Entry) {
	switch {
	case !l.Covered():
		l.wanted = true
		l.Skip(e.Epoch)
	case l.skipped > l.checkpointed:
		l.held = append(l.held, heldEntry{e.Epoch, e.AppendTo(nil, l.machine.Catalog(), l.machine.Keys())})
	default:
		l.journal.Append(e.Epoch, func(dst []byte) []byte {
			frame := e.AppendTo(dst, l.machine.Catalog(), l.machine.Keys())
			size := len(frame) - len(dst)
			if e.Catalog != nil {
				size *= catalogWeight
			}
			l.journalBytes += size
			return frame
		})
	}
}

// Skip leaves an epoch to the next checkpoint.
func (l *Log) Skip(epoch changelog.Epoch) {
	if l.Covered() {
		l.firstSkip = time.Now()
	}
	l.skipped = epoch
}

// Worked counts the time of a step, which its replay would take again.
func (l *Log) Worked(took time.Duration) { l.work += took }

// Want asks for a checkpoint as soon as may be, and returns what tells whether it has been committed.
func (l *Log) Want() (committed func() bool) {
	l.wanted = true
	next := l.cuts + 1
	return func() bool { return l.commits >= next }
}

// Due reports whether a checkpoint should be begun now. catchingUp reports whether more steps will skip the journal.
func (l *Log) Due(catchingUp func() bool) bool {
	store := l.machine.Store
	switch {
	case l.committed != nil:
		return false
	case l.wanted || store.DirtyBytes() > l.options.DirtyBytes || l.machine.AwaitsCheckpoint() || store.HasGarbage():
		return true
	case !l.Covered():
		return time.Since(l.firstSkip) > maxUnpublished || !catchingUp()
	default:
		return l.work > l.options.Interval || l.journalBytes > maxJournalBytes ||
			l.work > 0 && time.Since(l.cutAt) > idleIntervals*l.options.Interval
	}
}

// Begin cuts a checkpoint at the present epoch, and commits it in the background.
func (l *Log) Begin() error {
	checkpoint, err := l.machine.Cut()
	if err != nil {
		return fmt.Errorf("checkpoint: %w", err)
	}
	committed := make(chan error, 1)
	l.cut, l.committed, l.cuts = l.machine.Epoch(), committed, l.cuts+1
	l.work, l.journalBytes, l.wanted, l.cutAt = 0, 0, false, time.Now()
	go func() { committed <- checkpoint.Commit() }()
	return nil
}

// Committed returns the channel that gives the result for End. It is nil unless a checkpoint is under way.
func (l *Log) Committed() <-chan error { return l.committed }

// End acts on the result of a checkpoint's commit, and returns how long it took.
func (l *Log) End(result error) (time.Duration, error) {
	l.committed = nil
	if result != nil {
		return 0, fmt.Errorf("checkpoint: %w", result)
	}
	l.checkpointed, l.commits = l.cut, l.cuts
	l.machine.Checkpointed()
	l.options.Durable(l.cut)
	for _, e := range l.held {
		l.journal.Append(e.epoch, func(dst []byte) []byte { return append(dst, e.data...) })
	}
	l.held = nil
	return time.Since(l.cutAt), l.journal.Trim(l.cut)
}

// Checkpointed returns the epoch of the last checkpoint that has been committed.
func (l *Log) Checkpointed() changelog.Epoch { return l.checkpointed }

// Close waits for the checkpoint under way, and closes the journal.
func (l *Log) Close() (err error) {
	if l.committed != nil {
		err = <-l.committed
	}
	return errors.Join(err, l.journal.Close())
}
