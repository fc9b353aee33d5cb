package loop

import (
	"context"
	"errors"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/machine"
)

// CatchUpSlice is the most time that one step always covers.
const CatchUpSlice = 10 * time.Minute

// NewEntry starts the entry of the next epoch.
func (l *Loop) NewEntry() *machine.Entry {
	m := l.Machine
	now := max(m.Now(), l.Options.Now().UnixMicro())
	if due := m.Graph.Timers.Next(); due < now {
		// After downtime the step's time catches up in slices, so that no step has all the timers that were missed.
		due = max(due, m.Now())
		now = min(now, due+max(CatchUpSlice.Microseconds(), (now-due)/16))
	}
	return &machine.Entry{Epoch: m.Epoch() + 1, Now: now}
}

// Act submits an action in an epoch of its own, with a catalog unless that is nil.
func (l *Loop) Act(action machine.Action, next *catalog.Catalog) error {
	e := l.NewEntry()
	e.Action, e.Catalog = action, next
	return l.Submit(e)
}

// ActUnseen submits an action that changes nothing which can be seen, and so needs no epoch.
func (l *Loop) ActUnseen(action machine.Action) error {
	return l.Submit(&machine.Entry{Epoch: l.Machine.Epoch(), Now: l.Machine.Now(), Action: action})
}

// Submit applies an entry, and has its epoch published once it is durable. An error says that the database has stopped.
func (l *Loop) Submit(e *machine.Entry) error {
	_, err := l.Step(e, true)
	return err
}

// Step is Submit for an entry that need not be journalled. It reports whether some node has overrun.
func (l *Loop) Step(e *machine.Entry, journalled bool) (overran bool, _ error) {
	if l.stopping.Err() != nil && !errors.Is(context.Cause(l.stopping), ErrClosed) {
		return false, l.StopCause()
	}
	start, advances := time.Now(), e.Epoch > l.Machine.Epoch()
	if e.Catalog != nil {
		l.BeforeCatalog(e.Catalog)
	}
	effects, err := l.apply(e, journalled)
	overran = effects.Lagged != nil
	if err == nil && overran {
		l.noteLags(effects.Lagged)
		_, err = l.apply(&machine.Entry{Epoch: e.Epoch + 1, Now: e.Now, Lagged: effects.Lagged}, journalled)
	}
	if err != nil {
		return false, l.Check(err)
	}
	if advances {
		l.Log.Worked(time.Since(start))
		l.Meter.noteStep(start, l.Publisher.Epoch(), l.Machine.Epoch())
		l.Offer()
	}
	if effects.Relinked {
		return overran, l.relinked()
	}
	return overran, nil
}

func (l *Loop) apply(e *machine.Entry, journalled bool) (machine.Effects, error) {
	e.LastRowID, e.Limit = l.Machine.LastRowID(), &l.limit
	switch {
	case e.Epoch == l.Machine.Epoch():
	case e.Action != nil:
		l.Log.Skip(e.Epoch)
		l.Log.Want()
	case journalled:
		e.Abridge(l.Machine.Graph)
		l.Log.Append(e)
	default:
		l.Log.Skip(e.Epoch)
	}
	l.limit.beginStep()
	effects, err := l.Machine.Apply(e)
	if err == nil {
		l.Publisher.Resolve(l.Machine)
	}
	return effects, err
}

func (l *Loop) noteLags(lagged []catalog.ID) {
	for _, id := range lagged {
		n := l.Machine.Graph.Node(id)
		l.Options.Logger.Info("going on without a node that has overrun", "kind", n.Object.Kind, "name", n.Object.Name)
		l.limit.noteOverrun(id)
	}
}

func (l *Loop) relinked() error {
	l.Gate.relink(l.Machine.Graph)
	return l.AfterRelink()
}

// Offer publishes the present state once it is durable, unless that needs a checkpoint which has not been begun.
func (l *Loop) Offer() {
	if l.Log.Covered() {
		l.Publisher.Offer(l.Machine)
	}
}

// ReplyWhenPublished sends a result once the present epoch is durable and visible.
func (l *Loop) ReplyWhenPublished(done Outcome, result error) {
	if !l.Log.Covered() {
		l.Log.Want()
	}
	l.Publisher.Reply(l.Machine.Epoch(), done, result)
}

// Congested reports whether sources must wait, for room on the disk or for a checkpoint.
func (l *Loop) Congested() bool {
	return l.Gate.DiskFull != nil || l.Store.DirtyBytes() > 2*l.Options.DirtyBytes
}

// NoteUrgent says that the next step has input whose freshness matters.
func (l *Loop) NoteUrgent() { l.limit.urgentAt = time.Now() }

// Calm reports whether there has been no such input for a while.
func (l *Loop) Calm() bool { return l.limit.calm() }

// BeginCheckpoint cuts at the present epoch, and commits in the background.
func (l *Loop) BeginCheckpoint() error {
	if !l.Log.Covered() {
		l.Publisher.Offer(l.Machine)
	}
	return l.Log.Begin()
}

func (l *Loop) endCheckpoint(result error) error {
	took, err := l.Log.End(result)
	if err != nil {
		return err
	}
	l.Meter.Checkpoints++
	l.Meter.Checkpointing += took
	l.Offer() // A fresh snapshot lets go of the memory that the checkpoint has written.
	return nil
}

// FinalCheckpoint leaves nothing for the next start to replay.
func (l *Loop) FinalCheckpoint() error {
	if underWay := l.Log.Committed(); underWay != nil {
		if err := l.endCheckpoint(<-underWay); err != nil {
			return err
		}
	}
	if err := l.BeginCheckpoint(); err != nil {
		return err
	}
	return l.endCheckpoint(<-l.Log.Committed())
}
