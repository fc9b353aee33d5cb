package core

import (
	"context"
	"errors"
	"time"

	"github.com/weirdb/weir/engine/internal/ingest"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/engine/internal/publish"
)

// run makes turns until the database stops.
func (c *Core) run() error {
	l := c.loop
	timer := time.NewTimer(0)
	defer timer.Stop()
	for l.Stopping().Err() == nil {
		if err := c.turn(); err != nil {
			l.Stop(err)
			break
		}
		timer.Reset(c.longestSleep())
		c.receive(timer.C)
	}
	c.lanes.Cancel()
	err := context.Cause(l.Stopping())
	if errors.Is(err, loop.ErrClosed) {
		c.Sinks.Trim()
		err = l.FinalCheckpoint()
	} else {
		l.Options.Logger.Error("the database has stopped", "cause", err)
	}
	return errors.Join(err, c.shutDown())
}

// shutDown stops all that runs in the background.
func (c *Core) shutDown() error {
	c.Sources.Close()
	c.Replication.Close()
	c.Sinks.Close()
	c.lanes.Close()
	return c.loop.Shut()
}

// receive waits for something to do.
//
// A commit that comes during a sync of the journal must wait for the next one
// anyway. So it starts no step until then, and shares it with all that follow.
func (c *Core) receive(alarm <-chan time.Time) {
	pending, received := loop.Receive(c.loop, alarm, c.Commits.Queue(), nil)
	if !received {
		return
	}
	c.Commits.Accept(pending)
	if synced := c.syncUnderWay(); synced != nil {
		loop.Receive[struct{}](c.loop, alarm, nil, synced)
	}
}

// syncUnderWay returns a channel that is closed when the journal has ended a sync, or nil if no epoch waits for one.
func (c *Core) syncUnderWay() <-chan struct{} {
	if !c.loop.Log.Syncing() {
		return nil
	}
	epoch := c.loop.Machine.Epoch()
	published, advanced := c.loop.Publisher.When(func(s *publish.Snapshot) bool { return s.Epoch >= epoch })
	if published != nil {
		published.Release()
	}
	return advanced
}

// turn makes a step of whatever input has arrived, attends to the lanes and to all who wait, and starts a checkpoint if one is due.
func (c *Core) turn() error {
	l := c.loop
	l.Gate.DiskFull = l.Store.Room()
	congested := l.Congested()
	l.Meter.NoteCongestion(congested)
	if err := c.step(congested); err != nil {
		return err
	}
	// A node that makes one run after another is at rest only between these two.
	if err := c.lanes.Land(); err != nil {
		return err
	}
	l.RunWaiters()
	c.Sinks.Trim()
	c.Sources.Confirm()
	c.Replication.Confirm()
	c.cutOffOldSnapshots()
	l.Store.Latest() // The store evicts when it takes a snapshot.
	if l.Log.Due(c.Sources.CatchingUp) {
		if err := l.BeginCheckpoint(); err != nil {
			return err
		}
	}
	return c.lanes.Start(congested)
}

// step makes one step of the waiting commits, the sources' messages and the timers that are due.
// Congestion holds back the sources alone.
func (c *Core) step(congested bool) error {
	l := c.loop
	e := l.NewEntry()
	commits, err := c.Commits.Take(e)
	if err != nil {
		return err
	}
	var intake *ingest.Intake
	if !congested {
		if intake, err = c.Sources.Take(e); err != nil {
			return err
		}
	}
	if err := errors.Join(c.Sources.Clocks.Tick(e, congested), c.Sources.TrimLogs(e)); err != nil {
		return err
	}
	start, overran := time.Now(), false
	if len(e.Inputs)+len(e.Raises) > 0 || l.Machine.NextDue() <= e.Now {
		if len(commits) > 0 || intake != nil && intake.Urgent {
			l.NoteUrgent()
		}
		if overran, err = l.Step(e, c.worthJournalling()); err != nil {
			return err
		}
		if len(commits) == 0 || !intake.Empty() { // More may be ready at once. A further commit would announce itself.
			l.Wake()
		}
	}
	intake.End(time.Since(start), overran)
	c.Commits.Answer(commits)
	return nil
}

// worthJournalling is false while the only input is backlog, whose freshness is lost already. A commit that
// came then would wait for the next checkpoint, so it is true while a large change makes that a long wait.
func (c *Core) worthJournalling() bool {
	return !c.loop.Calm() || !c.Sources.CatchingUp() || c.loop.Burdened()
}

// cutOffOldSnapshots keeps the memory that they hold within its limit, in a small share of the loop's time.
func (c *Core) cutOffOldSnapshots() {
	const alwaysInUse, pausePerCheck = 2, 50
	l := c.loop
	if l.Publisher.InUse() <= alwaysInUse {
		return
	}
	start := time.Now()
	if start.Before(c.nextPinCheck) {
		return
	}
	l.Publisher.CutOffOld(l.Store.Latest(), l.Options.SnapshotBytes)
	c.nextPinCheck = start.Add(max(pausePerCheck*time.Since(start), 10*time.Millisecond))
}

// longestSleep returns how long the loop may sleep if nothing arrives. The
// cap lets it notice a clock that has jumped and partitions that have gone idle.
func (c *Core) longestSleep() time.Duration {
	longest := 250 * time.Millisecond
	if c.Sources.Lingering() {
		longest = ingest.LingerPause
	}
	due := c.loop.Machine.NextDue()
	if now := c.loop.Options.Now().UnixMicro(); due < now+longest.Microseconds() {
		return time.Duration(max(due, now)-now) * time.Microsecond
	}
	return longest
}
