package simdb

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
)

// Driver is the connector simdb, which a test registers.
var Driver = &connector.Driver{Name: "simdb", Replication: &connector.Replication{Options: []string{"number"}, Open: open}}

// A client is the driver's side of a Database. A position is the number of transactions before it.
type client struct{ *Database }

func open(_ connector.Env, options option.Set, _ json.RawMessage) (upstream.Database, error) {
	number, err := options.Count("number", 0)
	databasesMu.Lock()
	defer databasesMu.Unlock()
	return client{databases[number]}, err
}

func positionOf(transactions int) upstream.Position {
	return upstream.Position(strconv.Itoa(transactions))
}

func countOf(p upstream.Position) int {
	count, _ := strconv.Atoi(string(p))
	return count
}

func (c client) Check(context.Context) (json.RawMessage, []*sql.Error, error) { return nil, nil, nil }
func (c client) Leave(context.Context) error                                  { return nil }
func (c client) Publish(context.Context, []upstream.Name) error               { return nil }
func (c client) Withdraw(_ context.Context, _, _ []catalog.Shape) error       { return nil }
func (c client) Revise(context.Context, []upstream.Table) error               { return nil }
func (c client) Resolve(text string) (upstream.Name, error)                   { return upstream.Name{Table: text}, nil }
func (c client) Covers(a, b upstream.Position) bool                           { return countOf(a) >= countOf(b) }
func (c client) Close()                                                       {}

func (c client) Begin(ctx context.Context) (json.RawMessage, upstream.Position, error) {
	end, err := c.End(ctx)
	return nil, end, err
}

func (c client) End(context.Context) (upstream.Position, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return positionOf(len(c.log)), nil
}

func (c client) Backlog(ctx context.Context, applied upstream.Position) (upstream.Backlog, error) {
	end, err := c.End(ctx)
	return upstream.Backlog{Lag: int64(countOf(end) - countOf(applied)), RetainedBytes: -1}, err
}

func (c client) List(context.Context, string) ([]upstream.Name, error) {
	return []upstream.Name{{Table: Bag}, {Table: Keyed}}, nil
}

func (c client) Describe(_ context.Context, name upstream.Name) (shape catalog.Shape, _ []*sql.Error, _ error) {
	shape.Columns = []catalog.ShapeColumn{{Name: "id", Type: sql.Int8.Type()}, {Name: "n", Type: sql.Int8.Type()}, {Name: "body", Type: sql.Text.Type()}}
	if name.Table == Keyed {
		shape.Key = []string{"id"}
	}
	return shape, nil, nil
}

// mishap fails once in so many calls.
func mishap(calls int) error {
	if rand.IntN(calls) > 0 {
		return nil
	}
	return sql.Errorf(sql.ConnectionFailure, "the connection has failed")
}

func dawdle() { time.Sleep(time.Duration(rand.IntN(8)) * time.Millisecond) }

type snapshot struct {
	position upstream.Position
	tables   []*changelog.Batch
}

func (c client) Snapshot(_ context.Context, tables []upstream.Table) (upstream.Snapshot, error) {
	dawdle()
	c.mu.Lock()
	defer c.mu.Unlock()
	// A server that is behind gives a snapshot that must not be used.
	if c.confirmed > 0 && mishap(10) != nil {
		return &snapshot{position: positionOf(0), tables: make([]*changelog.Batch, len(tables))}, nil
	}
	s := &snapshot{position: positionOf(len(c.log))}
	for _, t := range tables {
		rows := changelog.NewBatch(t.Types(), 0)
		for _, r := range c.tables[t.Table] {
			rows.AppendValues(1, sql.WordValue(r.id), sql.WordValue(r.n), sql.TextValue(r.body))
		}
		s.tables = append(s.tables, rows)
	}
	return s, nil
}

func (s *snapshot) Position() upstream.Position { return s.position }
func (s *snapshot) Close()                      {}

func (s *snapshot) Copy(_ context.Context, table int, yield func(*changelog.Batch) error) error {
	dawdle()
	if err := yield(s.tables[table]); err != nil {
		return err
	}
	return mishap(5)
}

type stream struct {
	*Database
	builder *upstream.Builder
	tables  []upstream.Table
	// The next change is in the transaction with the number at, after so many others.
	at, done int
}

func (c client) Stream(_ context.Context, from upstream.Position, tables []upstream.Table) (upstream.Stream, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if countOf(from) < c.confirmed {
		return nil, upstream.Lost("the source has confirmed %d transactions, and asks for those after %s", c.confirmed, from)
	}
	return &stream{Database: c.Database, builder: upstream.NewBuilder(tables), tables: tables, at: countOf(from)}, nil
}

func (s *stream) Next(ctx context.Context) (*upstream.Chunk, error) {
	s.mu.Lock()
	log, grown := s.log, s.grown
	s.mu.Unlock()
	if s.at == len(log) {
		select {
		case <-grown:
			return s.Next(ctx)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	for left := 1 + rand.IntN(40); left > 0 && s.at < len(log); left-- {
		if s.done == 0 {
			s.builder.Begin(func() upstream.Position { return positionOf(s.at) })
		}
		s.add(log[s.at][s.done])
		s.done = (s.done + 1) % len(log[s.at])
		if s.done == 0 {
			s.at++
			left -= rand.IntN(40)
		}
	}
	position := positionOf(s.at)
	if s.done > 0 {
		position = ""
	}
	chunk := s.builder.Take(position)
	if rand.IntN(8) == 0 {
		chunk.Size = 1 << 30
	}
	return chunk, mishap(60)
}

func (s *stream) add(c change) {
	table := slices.IndexFunc(s.tables, func(t upstream.Table) bool { return t.Table == c.table })
	switch {
	case table < 0:
		return
	case c.old == nil && c.new == nil:
		s.builder.Truncate(table)
	case c.old != nil && (c.table == Bag || c.new == nil || c.new.id != c.old.id):
		s.addRow(table, -1, c.old, false)
	}
	if c.new != nil {
		s.addRow(table, +1, c.new, c.table == Keyed && c.old != nil && c.old.body == c.new.body)
	}
}

func (s *stream) addRow(table int, weight int64, r *row, sameBody bool) {
	part := s.builder.Row(table, weight, len(r.body))
	columns := part.Rows.Columns
	columns[0].AppendWord(r.id)
	columns[1].AppendWord(r.n)
	if !sameBody {
		columns[2].AppendBytes([]byte(r.body))
		return
	}
	columns[2].AppendNull()
	part.Unchanged = append(part.Unchanged, upstream.Cell{Row: int32(part.Rows.Len() - 1), Column: 2})
}

func (s *stream) Confirm(p upstream.Position) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.deaf {
		s.confirmed = max(s.confirmed, countOf(p))
	}
}

func (s *stream) Close() {}
