package replicate

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/routine"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/reshape"
)

const (
	// idleInterval is how often a position lands that comes with no change. The database keeps its log until it has.
	idleInterval = time.Second
	// heldPatience is how long a stream stays open while a full backlog holds it up.
	heldPatience = 5 * time.Second
)

// A session is one stream of a source's log, for tables whose definitions stay the same.
type session struct {
	*follower
	tables []*catalog.Object
	copies *copies
	// chunks is closed once readErr is set.
	chunks  chan *upstream.Chunk
	readErr error

	pending *pending
	// position is that after the last chunk, and so is empty within a transaction. landed is that of the last epoch.
	position, landed upstream.Position
	landedAt         time.Time
	// behind says that more of the log was waiting than one epoch takes.
	behind bool
}

// runSession follows the log until something fails. What it has not landed by then is dropped.
func runSession(ctx context.Context, f *follower, tables []*catalog.Object, from upstream.Position, copies *copies) error {
	stream, err := f.db.Stream(ctx, from, requests(tables))
	if err != nil {
		return err
	}
	defer stream.Close()
	f.health.recover(f.source.ID)
	f.streaming.Store(true)
	defer f.streaming.Store(false)
	err = f.onLoop(ctx, func() (bool, error) {
		f.stream = stream
		f.notePosition()
		return true, nil
	})
	if err != nil {
		return err
	}
	s := &session{follower: f, tables: tables, copies: copies, position: from, landed: from}
	s.chunks = make(chan *upstream.Chunk, max(f.loop.Options.StepBytes()/upstream.ChunkBytes/2, 1))
	s.pending = newPending(s)
	defer s.pending.clear()
	defer copies.forgetUnlanded()

	reading, stopReading := context.WithCancel(ctx)
	var reader sync.WaitGroup
	defer reader.Wait()
	defer stopReading()
	reader.Go(func() {
		defer close(s.chunks)
		s.readErr = routine.Guard(func() error { return s.read(reading, stream) })
	})
	return s.run(ctx)
}

func (s *session) read(ctx context.Context, stream upstream.Stream) error {
	for {
		chunk, err := stream.Next(ctx)
		if err != nil {
			return err
		}
		select {
		case s.chunks <- chunk:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *session) run(ctx context.Context) error {
	idle := time.NewTicker(idleInterval)
	defer idle.Stop()
	for {
		if err := s.landIfDue(ctx); err != nil {
			return err
		}
		select {
		case chunk, open := <-s.chunks:
			if !open {
				return s.readErr
			}
			if err := s.gather(ctx, chunk); err != nil {
				return err
			}
		case <-s.nudges:
			if !sameTables(s.tables, *s.follower.tables.Load()) || s.health.halted() != nil {
				return errRestart
			}
		case <-idle.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// gather takes a chunk, and those that wait behind it, until they are enough for an epoch.
func (s *session) gather(ctx context.Context, chunk *upstream.Chunk) error {
	for {
		// The transaction that begins here may be a long one, and those before it are not to wait for it.
		if chunk.Position == "" {
			if err := s.landIfDue(ctx); err != nil {
				return err
			}
		}
		if err := s.take(ctx, chunk); err != nil {
			return err
		}
		s.behind = s.pending.size >= s.loop.Options.StepBytes()/2
		if s.behind || len(s.chunks) == 0 {
			return nil
		}
		chunk = <-s.chunks
	}
}

func (s *session) take(ctx context.Context, chunk *upstream.Chunk) error {
	for _, part := range chunk.Parts {
		table := s.tables[part.Table]
		if table.Upstream.Copy != catalog.NoCopy {
			if err := s.copies.hold(table.ID, part); err != nil {
				return err
			}
		}
		if reshape.FollowsLog(table) {
			s.pending.add(part)
		}
	}
	s.position = chunk.Position
	return s.pending.grow(ctx, chunk.Size)
}

// landIfDue lands what has been taken, if that is whole transactions and worth an epoch.
func (s *session) landIfDue(ctx context.Context) error {
	if s.position == "" {
		return nil
	}
	copied, mayLand := s.copies.ready(s.tables, s.position)
	moved := s.position != s.landed && (s.waiting.Load() > 0 || time.Since(s.landedAt) >= idleInterval/2)
	if !mayLand || s.pending.empty() && len(copied) == 0 && !moved {
		return nil
	}
	defer s.pending.clear()
	if err := s.pending.finish(ctx, copied); err != nil {
		return err
	}
	if err := s.whenOpen(ctx, func() error { return s.submit(copied) }); err != nil {
		return err
	}
	s.landed, s.landedAt = s.position, time.Now()
	s.copies.noteLanded()
	if len(copied) > 0 {
		return errRestart
	}
	return nil
}

// submit is for the loop.
func (s *session) submit(copied []*tableCopy) error {
	l := s.loop
	e := l.NewEntry()
	s.pending.addTo(e)
	e.Input(s.source.ID).Marks = []connector.Mark{connector.LogMark(s.position)}
	if len(copied) > 0 {
		e.Catalog = l.Machine.NextCatalog()
	}
	for _, c := range copied {
		reshape.Copied(e.Catalog, e.Catalog.Get(c.table.ID))
	}
	if !s.pending.empty() && !s.behind {
		l.NoteUrgent()
	}
	if err := l.Submit(e); err != nil {
		return err
	}
	s.notePosition()
	return nil
}

// whenOpen runs a function on the loop, once the tables with pending changes can take those.
// It fails if one of the session's tables has been redefined. One that has been added does no harm.
func (s *session) whenOpen(ctx context.Context, do func() error) error {
	l, began := s.loop, time.Now()
	closed := func(t *tableChanges) bool { return l.Gate.Closed(s.node(t.table)) }
	redefined := func(t *catalog.Object) bool { return !sameTable(t, l.Machine.Catalog().Get(t.ID)) }
	return s.onLoop(ctx, func() (bool, error) {
		switch {
		case slices.ContainsFunc(s.tables, redefined):
			return true, errRestart
		case !l.Congested() && !slices.ContainsFunc(s.pending.touched, closed):
			return true, do()
		case time.Since(began) > heldPatience && s.heldBy(s.tables) != nil:
			return true, errRestart
		default:
			return false, nil
		}
	})
}

// node is for the loop.
func (s *session) node(table *catalog.Object) *graph.Node { return s.loop.Machine.Graph.Node(table.ID) }
