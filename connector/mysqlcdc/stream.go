package mysqlcdc

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/weirdb/weir/connector/mysqlcdc/internal/binlog"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/ddl"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/gtid"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/schema"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/session"
	"github.com/weirdb/weir/connector/routine"
	"github.com/weirdb/weir/connector/upstream"
)

const (
	// stretchBytes is how much of the log is read before the position is given, if little of it is wanted.
	stretchBytes = 4 << 20
	// landingPatience is how long a stream leaves the engine to land a snapshot that has just ended.
	landingPatience = 10 * time.Second
)

// A stream reads the log only within Next. In between, the server waits for as long as it takes.
type stream struct {
	db       *database
	log      *binlog.Reader
	builder  *upstream.Builder
	progress *progress

	all []*follower
	// followers and parents are by the folded name of the table whose rows they read.
	followers map[upstream.Name][]*follower
	parents   map[upstream.Name][]*parent
	// eager says that each transaction ends a chunk, so that a snapshot can land before a cascade that it lacks.
	eager bool

	// reading is held within Next.
	reading sync.Mutex
	// moved says that a transaction has ended since the last chunk, and bytesRead is how much of the log has been read since.
	moved     bool
	bytesRead int
	// deferred is the DDL that comes after the last chunk.
	deferred *binlog.Statement
	watch    logWatch
}

func (db *database) Stream(ctx context.Context, from upstream.Position, tables []upstream.Table) (upstream.Stream, error) {
	position, err := gtid.ParsePosition(from)
	if err != nil {
		return nil, err
	}
	// After a failover, the connection that is kept may be to the former server, whose log has another end.
	db.pool.CloseIdle()
	conn, err := db.pool.Connect(ctx)
	if err != nil {
		return nil, err
	}
	s, err := openStream(ctx, db, conn, position, slices.Clone(tables))
	if err != nil {
		conn.Close()
		return nil, err
	}
	s.progress.reached.Store(&from)
	db.progress.Store(s.progress)
	return s, nil
}

func openStream(ctx context.Context, db *database, conn *session.Conn, from gtid.Position, tables []upstream.Table) (*stream, error) {
	server, err := inspect(ctx, conn)
	if gap, ok := errors.AsType[incompleteLog](err); ok {
		// Whatever is changed meanwhile will not be in the log when the setting has been put right.
		return nil, upstream.Lost("%s. %s", gap.fault.Message, gap.fault.Hint)
	}
	if err != nil {
		return nil, err
	}
	from, err = db.resumable(ctx, conn, server, from)
	if err != nil {
		return nil, err
	}
	replicas, err := replicasOf(tables, server.folding)
	if err != nil {
		return nil, err
	}
	s := &stream{
		db:        db,
		watch:     logWatch{pool: db.pool, checkedAt: time.Now()},
		builder:   upstream.NewBuilder(tables),
		progress:  &progress{tables: tables, folding: server.folding},
		followers: map[upstream.Name][]*follower{},
		parents:   map[upstream.Name][]*parent{},
	}
	for _, r := range replicas {
		f := &follower{replica: r, charsets: db.charsets}
		s.all = append(s.all, f)
		s.followers[f.Folded] = append(s.followers[f.Folded], f)
		for _, cascade := range f.Cascades {
			s.parents[cascade.Table] = append(s.parents[cascade.Table], &parent{Cascade: cascade, child: f})
			s.eager = s.eager || f.Copying
		}
	}
	s.log, err = binlog.Open(ctx, conn, db.state.ServerID, from, db.tempDir)
	return s, withGrant(err)
}

// Confirm has nobody to tell, since MySQL does not keep its log for a reader's sake.
func (s *stream) Confirm(upstream.Position) {}

func (s *stream) Close() {
	s.log.Interrupt()
	s.reading.Lock()
	defer s.reading.Unlock()
	s.log.Close()
}

func (s *stream) Next(ctx context.Context) (*upstream.Chunk, error) {
	s.reading.Lock()
	defer s.reading.Unlock()
	defer context.AfterFunc(ctx, s.log.Interrupt)()
	if statement := s.deferred; statement != nil {
		s.deferred = nil
		if err := s.define(ctx, statement); err != nil {
			return nil, err
		}
	}
	for {
		event, err := s.log.Next(ctx)
		if err != nil {
			return nil, err
		}
		if err := s.handle(ctx, event); err != nil {
			return nil, err
		}
		between := event.Kind == binlog.Commit || (event.Kind == binlog.Heartbeat && s.log.Transaction() == gtid.ID{})
		switch {
		case s.deferred != nil, between && s.isDue():
			return s.takeWhole(), nil
		case s.builder.Overfull():
			s.moved = false
			return s.builder.Take(""), nil
		}
	}
}

// isDue reports whether a chunk should end here, between two transactions.
func (s *stream) isDue() bool {
	return s.moved && (s.eager || !s.log.HasMore() || s.builder.Full() || s.bytesRead >= stretchBytes)
}

// takeWhole returns the chunk that ends with the last commit.
func (s *stream) takeWhole() *upstream.Chunk {
	position := s.log.Position().Text()
	s.progress.reached.Store(&position)
	s.moved, s.bytesRead = false, 0
	return s.builder.Take(position)
}

func (s *stream) handle(ctx context.Context, event binlog.Event) error {
	s.bytesRead += event.Size
	switch event.Kind {
	case binlog.Heartbeat:
		return s.watch.whileIdle(ctx, s.log.Position().Executed)
	case binlog.Begin:
		s.builder.Begin(s.log.Transaction().Marker)
	case binlog.Changes:
		return s.change(ctx, event)
	case binlog.Definition:
		// What came before is not to wait for a review, nor to be read again after one.
		if s.moved {
			s.deferred = event.Statement
			return nil
		}
		return s.define(ctx, event.Statement)
	case binlog.Opaque:
		return s.distrust(ctx, s.all)
	case binlog.Undo:
		return s.distrust(ctx, s.those(func(f *follower) bool { return f.touched == s.log.Transaction() }))
	case binlog.Commit:
		s.moved = true
		return s.watch.afterCommit(ctx, s.log.Position())
	}
	return nil
}

func (s *stream) those(chosen func(*follower) bool) []*follower {
	return slices.DeleteFunc(slices.Clone(s.all), func(f *follower) bool { return !chosen(f) })
}

// change takes some rows of any table.
func (s *stream) change(ctx context.Context, event binlog.Event) error {
	name := s.progress.folding.Fold(upstream.Name{Schema: string(event.Rows.Table.Schema), Table: string(event.Rows.Table.Table)})
	var doubted []*follower
	for _, f := range s.followers[name] {
		if f.skips(s.log.Transaction()) {
			continue
		}
		readable, err := f.add(ctx, s.log, event, s.builder)
		if err != nil {
			return err
		}
		if !readable {
			doubted = append(doubted, f)
		}
	}
	for _, p := range s.parents[name] {
		cascades, err := p.mayCascade(event.Rows)
		if err != nil {
			return err
		}
		if cascades && !slices.Contains(doubted, p.child) {
			doubted = append(doubted, p.child)
		}
	}
	return s.distrust(ctx, doubted)
}

// define takes a statement that is a transaction by itself.
func (s *stream) define(ctx context.Context, statement *binlog.Statement) error {
	id := s.log.Transaction()
	changes, err := s.db.changesOf(ctx, statement, id, s.progress.folding)
	if err != nil {
		return err
	}
	var concerned []replica
	for _, f := range s.all {
		truncated := slices.ContainsFunc(changes, func(c schema.Change) bool { return c.Action == ddl.Truncate && c.Hits(f.Folded) })
		if truncated && !f.skips(id) {
			s.builder.Truncate(f.index)
		}
		if slices.ContainsFunc(changes, f.Concerns) {
			concerned = append(concerned, f.replica)
		}
	}
	if len(concerned) == 0 {
		return nil
	}
	r := s.review(concerned, upstream.NoValues)
	r.changes = changes
	at, err := s.db.revise(ctx, r)
	if err != nil {
		return err
	}
	// Nothing has changed, so the engine need not know. Another stream would find the same.
	for _, table := range concerned {
		table.Revised = at
	}
	return nil
}

func (s *stream) review(tables []replica, doubt upstream.Doubt) review {
	read := s.log.Position().Executed.Union(gtid.Of(s.log.Transaction()))
	return review{tables: tables, folding: s.progress.folding, read: read, doubt: doubt}
}

// distrust asks for new snapshots of some tables, which the current transaction may have changed in ways that the log does not show.
func (s *stream) distrust(ctx context.Context, followers []*follower) error {
	var stale []*follower
	for _, f := range followers {
		if !s.snapshotHas(ctx, f) {
			stale = append(stale, f)
		}
	}
	if len(stale) == 0 {
		return nil
	}
	// Snapshots that have yet to land are taken again with these. Two that took turns could spoil each other for ever.
	var tables []replica
	for _, f := range s.all {
		if c := s.db.copies.awaited(f.Table); slices.Contains(stale, f) || (len(f.Cascades) > 0 && c != nil && c.complete()) {
			tables = append(tables, f.replica)
		}
	}
	_, err := s.db.revise(ctx, s.review(tables, upstream.AllValues))
	return err
}

// snapshotHas reports whether a table's snapshot has the current transaction. It waits for one that is being taken.
func (s *stream) snapshotHas(ctx context.Context, f *follower) bool {
	id := s.log.Transaction()
	// A table that follows the log until its snapshot lands must not pass over a change.
	if followsMeanwhile := f.Copying && !f.SkipOld; f.Described.Has(id) && !followsMeanwhile {
		return true
	}
	c := s.db.copies.awaited(f.Table)
	if c == nil || len(f.Cascades) == 0 {
		return false
	}
	wasComplete := c.complete()
	at := c.wait(ctx)
	if at == nil {
		return false
	}
	if !at.Has(id) && !wasComplete {
		// The snapshot is right as of the last chunk. The engine ends this stream when it has landed there.
		routine.Sleep(ctx, landingPatience)
	}
	return at.Has(id)
}
