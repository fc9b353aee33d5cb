package core

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/storage"
)

// never is the due time of a timer that is not set.
const never = incremental.Never

// catchUpSlice is the most time that one step always covers.
const catchUpSlice = 10 * time.Minute

// The sequencer makes the epochs. Its fields belong to its goroutine.
type sequencer struct {
	*Core
	graph
	disk  durability
	meter meter

	catalog *catalog.Catalog
	epoch   changelog.Epoch
	now     int64 // of the last step, in microseconds; never decreases
	// batch says that no watermark moves until Finish, so that no row is late.
	batch bool
	// flushing says that the current step makes EMIT EVERY let go of what it holds.
	flushing bool
	// state is the stored rows after the last step, taken when first needed.
	state *storage.Snapshot
	// shown is what snapshots hold beside rows.
	shown shown

	// spools hold the present step's overflow.
	spools []*storage.Spool
	pace   pace
	// diskFull, unless nil, refuses writes and holds back sources and backfills.
	diskFull error

	waiting  []*commit // taken from the queue, for the next step
	rewrites rewrites
	flushes  []*flush
	// nextExpiry is when rejected messages are next checked for age.
	nextExpiry int64
	// closing counts the connectors that are being closed in the background.
	closing sync.WaitGroup
}

func newSequencer(c *Core) *sequencer {
	return &sequencer{Core: c, pace: c.options.newPace(), graph: graph{nodes: map[catalog.ID]*node{}, rejecting: map[*node]struct{}{}}}
}

// run makes steps until the database stops.
func (s *sequencer) run() error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for s.stopping.Err() == nil {
		busy, err := s.turn()
		if err != nil {
			s.stop(err)
			break
		}
		if busy {
			s.wake()
		}
		timer.Reset(s.patience())
		s.receive(timer.C)
	}
	err := context.Cause(s.stopping)
	if errors.Is(err, errClosed) {
		err = s.finalCheckpoint()
	} else {
		s.options.Logger.Error("the database has stopped", "cause", err)
	}
	return errors.Join(err, s.shutDown())
}

// receive waits for something to do, and runs it if it is a request.
//
// A commit that comes during a sync of the journal must wait for the next one
// anyway. So it starts no step until then, and shares it with all that follow.
func (s *sequencer) receive(alarm <-chan time.Time) {
	for commits, synced := s.commits, (<-chan struct{})(nil); ; commits = nil {
		select {
		case r := <-s.requests:
			r(s)
		case c := <-commits:
			s.waiting = append(s.waiting, c)
			if synced = s.syncUnderWay(); synced != nil {
				continue
			}
		case err := <-s.disk.committed:
			if err := s.endCheckpoint(err); err != nil {
				s.stop(err)
			}
		case <-synced:
		case <-s.wakeups:
		case <-alarm:
		case <-s.stopping.Done():
		}
		return
	}
}

// syncUnderWay returns a channel that is closed when the journal has ended a sync, or nil if no epoch waits for one.
func (s *sequencer) syncUnderWay() <-chan struct{} {
	if s.epoch == 0 || s.disk.skipped > s.disk.checkpointed {
		return nil
	}
	published, advanced := s.published.after(s.epoch - 1)
	if published != nil {
		published.Release()
	}
	return advanced
}

// check stops the database on a fault, and returns what to tell a client about it.
func (s *sequencer) check(fault error) error {
	if fault == nil {
		return nil
	}
	s.stop(fault)
	return s.stopCause()
}

// turn makes a step of whatever input has arrived, gives each backfill its
// share, and starts a checkpoint if one is due. It reports whether another turn may find work.
func (s *sequencer) turn() (busy bool, err error) {
	s.diskFull = s.store.Room()
	congested := s.diskFull != nil || s.store.DirtyBytes() > 2*s.options.DirtyBytes
	s.meter.noteCongestion(congested)
	if busy, err = s.liveStep(congested); err != nil {
		return false, err
	}
	if !congested {
		built, err := s.advanceBackfills()
		if err != nil {
			return false, err
		}
		busy = busy || built
	}
	s.latest() // the store evicts when it takes a snapshot
	if err := s.settleFlushes(); err != nil {
		return false, err
	}
	s.trimHistories()
	if s.checkpointDue() {
		err = s.startCheckpoint()
	}
	return busy, err
}

// liveStep makes one step of the waiting commits, the sources' messages and
// the timers that are due. Congestion holds back the sources alone. It reports
// whether more may be ready at once; a further commit would announce itself.
func (s *sequencer) liveStep(congested bool) (more bool, err error) {
	r := s.newRecord()
	commits, err := s.takeCommits(r)
	if err != nil {
		return false, err
	}
	var taken intake
	if !congested {
		if taken, err = s.takeMessages(r); err != nil {
			return false, err
		}
	}
	defer taken.release()
	if err := errors.Join(s.tickClocks(r, congested), s.trimLogs(r)); err != nil {
		return false, err
	}
	stepped := len(r.Inputs)+len(r.Raises) > 0 || s.timed.next() <= r.Now
	if stepped {
		if len(commits) > 0 || taken.urgent {
			s.disk.lastUrgent = time.Now()
		}
		start := time.Now()
		if err := s.step(r, s.worthJournalling()); err != nil {
			return false, err
		}
		if taken.full {
			s.pace.note(time.Since(start))
		}
	}
	for _, c := range commits {
		s.replyWhenPublished(c.done, c.verdict)
	}
	return stepped && (len(commits) == 0 || len(taken.chunks) > 0), nil
}

// newRecord starts the next step's record.
func (s *sequencer) newRecord() *record {
	now := max(s.now, s.options.Now().UnixMicro())
	if due := s.timed.next(); due < now {
		// After downtime the step's time catches up in slices, so that no step has all the timers that were missed.
		due = max(due, s.now)
		now = min(now, due+max(catchUpSlice.Microseconds(), (now-due)/16))
	}
	return &record{Epoch: s.epoch + 1, Now: now}
}

// step runs a record, and has its epoch published once it is durable.
func (s *sequencer) step(r *record, journalled bool) error {
	start := time.Now()
	r.LastRowID = s.lastRowID.Load()
	if journalled {
		s.journal(r)
	} else {
		s.skipJournal(r.Epoch)
	}
	if err := s.apply(r); err != nil {
		return err
	}
	s.disk.work += time.Since(start)
	s.noteStep(start)
	if s.disk.covered() {
		s.offer()
	}
	return nil
}

// patience returns how long the sequencer may sleep if nothing arrives. The
// cap lets it notice a clock that has jumped and partitions that have gone idle.
func (s *sequencer) patience() time.Duration {
	const longest = 250 * time.Millisecond
	due := s.timed.next()
	if now := s.options.Now().UnixMicro(); due < now+longest.Microseconds() {
		return time.Duration(max(due, now)-now) * time.Microsecond
	}
	return longest
}

// latest returns the stored rows as of the last step, published or not.
func (s *sequencer) latest() *storage.Snapshot {
	if s.state == nil {
		s.state = s.store.Snapshot()
	}
	return s.state
}

// outdate notes that stored rows have changed.
func (s *sequencer) outdate() {
	if s.state != nil {
		s.state.Release()
		s.state = nil
	}
}

// shutDown stops all that runs in the background, and lets go of the store's snapshots.
func (s *sequencer) shutDown() error {
	for _, n := range s.nodes {
		s.stopConnectors(n)
		n.history.cutOff(s.stopCause())
	}
	s.closing.Wait()
	err := s.disk.close()
	s.outdate()
	s.published.close()
	return err
}

// release undoes an Open that failed.
func (s *sequencer) release() error { return errors.Join(s.shutDown(), s.store.Close()) }
