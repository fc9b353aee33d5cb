package replicate

import (
	"cmp"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/routine"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A copyJob copies some tables, one after another, from one snapshot if nothing fails. They land together.
type copyJob struct {
	*follower
	copies []*tableCopy
	// from is the position from which the copies' changes are held.
	from  upstream.Position
	ended atomic.Bool
	// users counts the copies that have not been dropped, and the job itself until it has ended. The last releases the spools.
	users atomic.Int32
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
		err := routine.Guard(func() error { return j.attempt(left) })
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
	if !j.db.Covers(snapshot.Position(), j.from) {
		return j.refuseOld(left[0])
	}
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

// refuseOld says why a snapshot is of no use that lacks changes which were not held.
func (j *copyJob) refuseOld(c *tableCopy) error {
	// No stream is open while a table holds the source up, and only a stream can tell whether the log is lost.
	if holdsSource(c.table) {
		stream, err := j.db.Stream(c.ctx, j.from, nil)
		if err != nil {
			return err
		}
		stream.Close()
	}
	return sql.Errorf(sql.SerializationFailure, "the database's snapshot is older than the position %s, which has been applied", j.from.Shown())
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
