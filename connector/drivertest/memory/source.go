package memory

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/sql"
)

func checkSource(_ context.Context, in connector.Input) ([]*sql.Error, error) {
	_, err := findLog(in.Options)
	return nil, err
}

func sourceEnd(ctx context.Context, in connector.Input) (feed.Position, error) {
	f, err := openSource(in, feed.Range{})
	if err != nil {
		return feed.Position{}, err
	}
	return f.End(ctx)
}

// A logFeed reads a log as one partition.
type logFeed struct {
	connector.Input
	log         *Log
	maxMessages int
	held        atomic.Bool

	// These belong to Next.
	next  int64
	begun bool
}

func openSource(in connector.Input, want feed.Range) (feed.Feed, error) {
	l, err := findLog(in.Options)
	if err != nil {
		return nil, err
	}
	f := &logFeed{Input: in, log: l, maxMessages: want.Messages, next: want.From.Offset(0)}
	if want.SkipLost || !want.From.Begun() {
		f.next = max(f.next, l.Acknowledged())
	}
	return f, nil
}

// Next implements feed.Feed.
func (f *logFeed) Next(ctx context.Context, b *feed.Block) error {
	for f.begun {
		entries, changed, err := f.log.from(f.next)
		if err != nil {
			return err
		}
		if len(entries) > 0 && !f.held.Load() {
			f.fill(b, entries)
			break
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	f.begun = true
	b.Mark = feed.Mark{Log: f.log.Name, Offset: f.next}
	return nil
}

// fill gives a block as many of the first entries as it has room for.
func (f *logFeed) fill(b *feed.Block, entries []Entry) {
	b.Rows.Batch = changelog.NewBatch(f.Object.Types(), 0)
	for _, e := range entries {
		addEntry(b, e, f.next)
		f.next++
		if len(b.Messages) == f.maxMessages || b.Rows.Batch.Size() >= feed.BlockBytes {
			return
		}
	}
}

func addEntry(b *feed.Block, e Entry, offset int64) {
	rows := &b.Rows
	for _, column := range e.Unchanged {
		rows.Unchanged = append(rows.Unchanged, feed.Cell{Row: int32(len(b.Messages)), Column: int32(column), Kind: feed.Kept})
	}
	missing := slices.Repeat([]sql.Value{sql.Null}, len(rows.Batch.Columns)-len(e.Values))
	rows.Batch.AppendValues(1, slices.Concat(e.Values, missing)...)
	rows.Commands = append(rows.Commands, e.Command)
	b.Messages = append(b.Messages, feed.Message{Offset: offset})
}

// End implements feed.Feed.
func (f *logFeed) End(context.Context) (feed.Position, error) {
	return feed.Position{Log: f.log.Name, Offsets: map[int32]int64{0: f.log.end()}}, nil
}

// Durable implements feed.Feed.
func (f *logFeed) Durable(p feed.Position) { f.log.acknowledge(p.Offset(0)) }

// Hold implements feed.Feed.
func (f *logFeed) Hold(partitions []int32) {
	f.held.Store(len(partitions) > 0)
	f.log.Append() // This wakes Next.
}

// State implements feed.Feed.
func (f *logFeed) State() feed.State { return feed.State{Ends: map[int32]int64{0: f.log.end()}} }

// Close implements feed.Feed.
func (*logFeed) Close() {}
