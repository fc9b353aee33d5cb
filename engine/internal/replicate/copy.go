package replicate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/storage"
)

// copies has the snapshots that a follower's tables wait for. It belongs to the goroutine that reads the log, and outlasts each stream.
type copies struct {
	follower *follower
	byTable  map[catalog.ID]*tableCopy
	jobs     sync.WaitGroup
}

// A tableCopy is one table's snapshot, and the changes that have come since it was asked for.
type tableCopy struct {
	table *catalog.Object
	db    upstream.Database
	job   *copyJob
	held  *held
	// ctx ends when the copy is no longer wanted.
	ctx    context.Context
	cancel context.CancelFunc
	// These belong to the job until it has ended. spool is nil unless the table has been copied, as of position.
	spool    *storage.Spool
	position upstream.Position
}

// A copyJob copies some tables, one after another, from one snapshot if nothing fails. They land together.
type copyJob struct {
	*follower
	copies []*tableCopy
	ended  atomic.Bool
	// users counts the copies that have not been dropped, and the job itself until it has ended. The last releases the spools.
	users atomic.Int32
}

func newCopies(f *follower) *copies {
	return &copies{follower: f, byTable: map[catalog.ID]*tableCopy{}}
}

// tune starts the copies that some tables need, and drops all others.
func (cs *copies) tune(ctx context.Context, tables []*catalog.Object) {
	for _, c := range cs.byTable {
		spent := c.job.ended.Load() && c.spool == nil
		if spent || !slices.ContainsFunc(tables, func(t *catalog.Object) bool { return sameTable(t, c.table) }) {
			cs.drop(c)
		}
	}
	// The tables that hold the source up are not to wait for any others.
	urgent, others := &copyJob{follower: cs.follower}, &copyJob{follower: cs.follower}
	for _, t := range tables {
		if t.Upstream.Copy == catalog.NoCopy || cs.byTable[t.ID] != nil {
			continue
		}
		c := &tableCopy{table: t, db: cs.follower.db, job: others, held: newHeld(cs.follower.loop.Store)}
		if holdsSource(t) {
			c.job = urgent
		}
		c.ctx, c.cancel = context.WithCancel(ctx)
		c.job.copies, cs.byTable[t.ID] = append(c.job.copies, c), c
	}
	for _, job := range []*copyJob{urgent, others} {
		if len(job.copies) > 0 {
			job.users.Store(int32(len(job.copies)) + 1)
			cs.jobs.Go(job.run)
		}
	}
}

func holdsSource(t *catalog.Object) bool { return t.Upstream.Copy == catalog.CopyToCatchUp }

func (cs *copies) drop(c *tableCopy) {
	c.cancel()
	c.held.file.Remove()
	c.job.release()
	cs.follower.health.recover(c.table.ID)
	delete(cs.byTable, c.table.ID)
}

func (cs *copies) close() {
	for _, c := range cs.byTable {
		cs.drop(c)
	}
	cs.jobs.Wait()
}

// caughtUp reports whether each table that holds the source up has been copied.
func (cs *copies) caughtUp(tables []*catalog.Object) bool {
	return !slices.ContainsFunc(tables, func(t *catalog.Object) bool { return holdsSource(t) && !cs.byTable[t.ID].complete() })
}

// ready returns the copies that can land at a position, and reports whether anything may.
func (cs *copies) ready(tables []*catalog.Object, at upstream.Position) (ready []*tableCopy, mayLand bool) {
	if len(cs.byTable) == 0 {
		return nil, true
	}
	for _, t := range tables {
		switch c := cs.byTable[t.ID]; {
		case c != nil && c.complete() && c.db.Covers(at, c.position):
			ready = append(ready, c)
		case holdsSource(t):
			return nil, false
		}
	}
	return ready, true
}

func (cs *copies) hold(table catalog.ID, part *upstream.Part) error {
	return cs.byTable[table].held.add(part)
}

// noteLanded says that the source's position is past all the parts that are held.
func (cs *copies) noteLanded() {
	for _, c := range cs.byTable {
		c.held.landed = c.held.count
	}
}

// forgetUnlanded follows the end of a stream.
func (cs *copies) forgetUnlanded() {
	for _, c := range cs.byTable {
		c.held.forgetUnlanded()
	}
}

func (c *tableCopy) complete() bool { return c.job.ended.Load() && c.spool != nil }

// takeSpool hands the snapshot's rows over. If they do not land, the table is copied again.
func (c *tableCopy) takeSpool() *storage.Spool {
	spool := c.spool
	c.spool = nil
	return spool
}

// lacking visits the changes that the snapshot does not have.
func (c *tableCopy) lacking(visit func(*upstream.Part) error) error {
	return c.held.each(func(after upstream.Position) bool { return c.db.Covers(after, c.position) }, visit)
}

func (j *copyJob) release() {
	if j.users.Add(-1) > 0 {
		return
	}
	for _, c := range j.copies {
		if c.spool != nil {
			c.spool.Release()
		}
	}
}

// run goes on until each table has been copied, or is no longer wanted.
func (j *copyJob) run() {
	defer j.nudge()
	defer j.release()
	defer j.ended.Store(true)
	var pause backoff
	for left := j.left(); len(left) > 0; left = j.left() {
		err := guard(func() error { return j.attempt(left) })
		if err == nil || len(j.left()) == 0 {
			continue
		}
		// A copy that is cancelled takes the snapshot's connection with it.
		if !slices.ContainsFunc(left, func(c *tableCopy) bool { return c.ctx.Err() != nil }) && !errors.Is(err, errRestart) {
			for _, c := range j.left() {
				j.health.fail(c.table.ID, err)
			}
			j.nudge()
		}
		pause.wait(left[len(left)-1].ctx)
	}
}

func (j *copyJob) left() []*tableCopy {
	return slices.DeleteFunc(slices.Clone(j.copies), func(c *tableCopy) bool { return c.spool != nil || c.ctx.Err() != nil })
}

func (j *copyJob) attempt(left []*tableCopy) error {
	tables := make([]*catalog.Object, len(left))
	for i, c := range left {
		tables[i] = c.table
	}
	err := j.copyAll(left, tables)
	if altered, ok := errors.AsType[*upstream.Altered](err); ok {
		return errors.Join(j.revise(left[altered.Revisions[0].Table].ctx, tables, altered), errRestart)
	}
	return err
}

func (j *copyJob) copyAll(left []*tableCopy, tables []*catalog.Object) error {
	snapshot, err := j.db.Snapshot(left[0].ctx, requests(tables))
	if err != nil {
		return err
	}
	defer snapshot.Close()
	for _, c := range left {
		j.health.recover(c.table.ID)
	}
	for i, c := range left {
		if c.ctx.Err() != nil {
			continue
		}
		spool, err := j.copyTable(c, snapshot, i)
		if err != nil {
			return err
		}
		c.spool, c.position = spool, snapshot.Position()
	}
	return nil
}

// copyTable writes the rows to the disk a part at a time, while it goes on reading, so that the database never waits.
func (j *copyJob) copyTable(c *tableCopy, snapshot upstream.Snapshot, index int) (*storage.Spool, error) {
	spool := j.loop.Store.NewSpool(compute.LayoutOf(c.table))
	flushed, wait := int64(0), func() error { return nil }
	err := snapshot.Copy(c.ctx, index, func(b *changelog.Batch) error {
		if why := checkNotNull(c.table, b); why != nil {
			return upstream.Refuse(index, why)
		}
		// The parts grow with the table, since reads must merge them until a checkpoint has.
		if spool.Bytes-flushed > max(int64(j.loop.Options.KeyedStepBytes()), flushed/partGrowth) {
			err := wait()
			flushed, wait = spool.Bytes, spool.FlushAside()
			if err != nil {
				return err
			}
		}
		return spool.Add(b)
	})
	if err = cmp.Or(err, wait()); err == nil {
		err = spool.Flush()
	}
	if err != nil {
		spool.Release()
		return nil, err
	}
	return spool, nil
}

// partGrowth is the size of all earlier parts over that of the next.
const partGrowth = 8
