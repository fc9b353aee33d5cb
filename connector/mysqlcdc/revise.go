package mysqlcdc

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/weirdb/weir/connector/mysqlcdc/internal/binlog"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/ddl"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/gtid"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/schema"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/session"
	"github.com/weirdb/weir/connector/upstream"
)

// No history of definitions is kept. When a table may have changed, it is described as it is now, which may be many
// statements later. The log up to there is searched for those, and they are judged together. Rows that were logged in
// between are read by the names in their table maps, unless the judgement is that only a new snapshot can be trusted.

// A review is one such look at some tables.
type review struct {
	tables  []replica
	folding schema.Folding
	// read has the transactions whose DDL is accounted for, or is among the changes.
	read    gtid.Set
	changes []schema.Change
	// doubt is the least that each revision has.
	doubt upstream.Doubt
}

// revise returns the transactions whose DDL it has accounted for.
// It fails with an *Altered unless that has left each table just as it was.
func (db *database) revise(ctx context.Context, r review) (at gtid.Set, _ error) {
	var now []schema.Description
	err := db.pool.With(ctx, func(conn *session.Conn) (err error) {
		if err := conn.AwaitExecuted(ctx, r.read); err != nil {
			return err
		}
		now, at, err = schema.Describe(ctx, conn, namesOf(r.tables))
		return err
	})
	if err != nil {
		return at, err
	}
	same := slices.EqualFunc(r.tables, now, isAsDescribed)
	// A table that is copied again in the same shape needs no account of how it got there.
	if r.doubt != upstream.AllValues || !same {
		later, err := db.changesBetween(ctx, r.read, at, r.folding)
		if upstream.IsLost(err) {
			r.doubt = upstream.AllValues
		} else if err != nil {
			return at, err
		}
		r.changes = append(r.changes, later...)
	}
	altered := &upstream.Altered{}
	for i, table := range r.tables {
		revision := table.Judge(&now[i], at, r.changes, r.doubt)
		revision.Table = table.index
		if revision.Refusal != nil || revision.Doubt != upstream.NoValues || !isAsDescribed(table, now[i]) {
			altered.Revisions = append(altered.Revisions, revision)
		}
	}
	if len(altered.Revisions) > 0 {
		return at, altered
	}
	return at, nil
}

func isAsDescribed(table replica, now schema.Description) bool {
	return now.Fault == nil && table.Equal(&now.Definition)
}

// changesBetween reads the log for the DDL of the transactions that are in one set and not in another.
func (db *database) changesBetween(ctx context.Context, from, to gtid.Set, folding schema.Folding) (changes []schema.Change, _ error) {
	if from.Covers(to) {
		return nil, nil
	}
	conn, err := db.pool.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if _, err := requireLog(ctx, conn, from); err != nil {
		return nil, err
	}
	log, err := binlog.Open(ctx, conn, db.state.ServerID, gtid.Position{Executed: from}, db.tempDir)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	defer context.AfterFunc(ctx, log.Interrupt)()
	for {
		event, err := log.Next(ctx)
		if err != nil {
			return nil, err
		}
		if event.Kind == binlog.Commit && log.Position().Executed.Covers(to) {
			return changes, nil
		}
		if event.Kind != binlog.Definition || !to.Has(log.Transaction()) {
			continue
		}
		more, err := db.changesOf(ctx, event.Statement, log.Transaction(), folding)
		if err != nil {
			return nil, err
		}
		changes = append(changes, more...)
	}
}

// changesOf returns what a statement did.
func (db *database) changesOf(ctx context.Context, s *binlog.Statement, id gtid.ID, folding schema.Folding) (changes []schema.Change, _ error) {
	charset, err := db.charsets.OfCollation(ctx, s.Collation)
	if err != nil {
		return nil, err
	}
	// Bytes that are no character can only be in a string or a comment.
	text, _ := charset.AppendUTF8(nil, s.Text)
	for _, effect := range ddl.Effects(string(text), s.Database, s.SQLMode) {
		effect.Table = folding.Fold(effect.Table)
		if s.Temporary && effect.Action == ddl.Truncate {
			effect.Action = ddl.Rewrite
		}
		changes = append(changes, schema.Change{Effect: effect, Transaction: id})
	}
	return changes, nil
}

// A progress says how far a stream has looked for the DDL of its tables. It may be read beside the stream.
type progress struct {
	tables  []upstream.Table
	folding schema.Folding
	reached atomic.Pointer[upstream.Position]
	// noticed, unless nil, has the transactions that there were when Revise first found a table changed.
	noticed atomic.Pointer[gtid.Set]
}

// read returns the transactions that the stream has given, which are none if there has been no stream.
func (p *progress) read() gtid.Set {
	if p == nil {
		return gtid.Set{}
	}
	// The stream has written the position, or has been opened at it.
	read, _ := gtid.Before(*p.reached.Load())
	return read
}

// follows reports whether the stream has a table, in the same shape.
func (p *progress) follows(table replica) bool {
	return p != nil && slices.ContainsFunc(p.tables, func(t upstream.Table) bool {
		return t.Name == table.Name && slices.Equal(t.Shape.State, table.Table.Shape.State)
	})
}

// Revise finds the DDL that a session has kept out of the log. It leaves all other DDL to the stream,
// so it says nothing of a difference until the stream has passed the place where that was first seen.
func (db *database) Revise(ctx context.Context, tables []upstream.Table) error {
	p := db.progress.Load()
	if p == nil || len(tables) == 0 {
		return nil
	}
	replicas, err := replicasOf(tables, p.folding)
	if err != nil {
		return err
	}
	changed, at, err := db.changed(ctx, slices.DeleteFunc(replicas, func(r replica) bool { return !p.follows(r) }))
	if err != nil {
		return err
	}
	if len(changed) == 0 {
		p.noticed.Store(nil)
		return nil
	}
	p.noticed.CompareAndSwap(nil, &at)
	if noticed := p.noticed.Load(); noticed == nil || !p.read().Covers(*noticed) {
		return nil
	}
	return db.reviseChanged(ctx, changed, p.folding)
}

// changed returns those of some tables that seem to differ from their shapes, and the transactions that there were after that was seen.
func (db *database) changed(ctx context.Context, tables []replica) (changed []replica, at gtid.Set, _ error) {
	err := db.pool.With(ctx, func(conn *session.Conn) error {
		now, err := schema.Glance(ctx, conn, namesOf(tables))
		if err != nil {
			return err
		}
		for i, table := range tables {
			if !isAsDescribed(table, now[i]) {
				changed = append(changed, table)
			}
		}
		at, err = conn.Executed(ctx)
		return err
	})
	return changed, at, err
}

// reviseChanged revises tables that were found changed outside a stream.
func (db *database) reviseChanged(ctx context.Context, tables []replica, folding schema.Folding) error {
	p := db.progress.Load()
	r := review{tables: tables, folding: folding}
	for i, table := range tables {
		accounted := table.Revised
		if p.follows(table) {
			accounted = accounted.Union(p.read())
		}
		if i == 0 {
			r.read = accounted
		}
		// What is left is accounted for in every table.
		r.read = r.read.Without(r.read.Without(accounted))
	}
	_, err := db.revise(ctx, r)
	return err
}
