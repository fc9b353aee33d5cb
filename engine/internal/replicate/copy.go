package replicate

import (
	"context"
	"slices"
	"sync"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/upstream"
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

func newCopies(f *follower) *copies {
	return &copies{follower: f, byTable: map[catalog.ID]*tableCopy{}}
}

// tune starts the copies that some tables need, for a stream that begins at a position, and drops all others.
func (cs *copies) tune(ctx context.Context, tables []*catalog.Object, from upstream.Position) {
	for _, c := range cs.byTable {
		spent := c.job.ended.Load() && c.spool == nil
		if spent || !slices.ContainsFunc(tables, func(t *catalog.Object) bool { return sameTable(t, c.table) }) {
			cs.drop(c)
		}
	}
	// The tables that hold the source up are not to wait for any others.
	urgent, others := &copyJob{follower: cs.follower, from: from}, &copyJob{follower: cs.follower, from: from}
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
