package kafka

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/connector/internal/feed"
)

// sinkHeader is on each record of a sink, with the sink's tag and the number of the
// commit. It tells the sink's records from those of others that share the topic.
const sinkHeader = "weir.sink"

func tagOf(identity string) []byte { return fmt.Appendf(nil, "%.6x-", sha256.Sum256([]byte(identity))) }

func (p *Producer) headersFor(commit uint64) []kgo.RecordHeader {
	return []kgo.RecordHeader{{Key: sinkHeader, Value: strconv.AppendUint(bytes.Clone(p.tag), commit, 10)}}
}

// commitOf returns the number of a record's commit, which is zero if it has no header. It is not ok if the record is another sink's.
func (p *Producer) commitOf(meta feed.Meta) (commit uint64, ok bool) {
	for _, h := range meta.Headers {
		if h.Key == sinkHeader {
			number, own := bytes.CutPrefix(h.Value, p.tag)
			commit, err := strconv.ParseUint(string(number), 10, 64)
			return commit, own && err == nil
		}
	}
	return 0, true
}

// ReadBack visits the sink's committed records from the given offsets, and those that name no
// sink with a commit of zero. It follows Fence. Nil stands for the start of the topic.
func (p *Producer) ReadBack(ctx context.Context, from map[int32]int64, visit func(commit uint64, key, value []byte) error) error {
	end, err := p.topic.positionAt(ctx, lastWritten)
	if err != nil {
		return err
	}
	return p.scan(ctx, p.topic, from, end, func(meta feed.Meta, value []byte) error {
		commit, ok := p.commitOf(meta)
		if !ok {
			return nil
		}
		return visit(commit, meta.Key, value)
	})
}

// Retains reports whether the topic still holds all that was written from the given offsets, but for compaction.
func (p *Producer) Retains(ctx context.Context, from map[int32]int64) (bool, error) {
	start, err := p.topic.positionAt(ctx, earliest)
	if err != nil {
		return false, err
	}
	for partition, offset := range start.Offsets {
		if offset > from[partition] || p.ends[partition] < from[partition] {
			return false, nil
		}
	}
	return true, nil
}

// scan visits the committed records that a topic still holds between two places.
func (p *Producer) scan(ctx context.Context, t *Topic, from map[int32]int64, end Position, visit func(feed.Meta, []byte) error) error {
	if (feed.Position{Offsets: from, Log: end.TopicID}).Reached(end.asEnd()) {
		return nil
	}
	start, err := t.positionAt(ctx, earliest)
	if err != nil {
		return err
	}
	for partition, first := range start.Offsets {
		if from[partition] <= end.Offsets[partition] {
			start.Offsets[partition] = max(first, from[partition])
		}
	}
	f, err := openFeed(Connection(p.options, t.name), p.files, nil, span{From: start, Until: &end, Messages: math.MaxInt})
	if err != nil {
		return err
	}
	defer f.Close()
	for b := new(feed.Block); ; b.Reset() {
		err := p.within(ctx, func(ctx context.Context) error { return f.Next(ctx, b) })
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return unreadable(t, f, err)
		}
		for i, m := range b.Messages {
			if err := visit(b.Meta[i], m.Value); err != nil {
				return err
			}
		}
		b.Buffer = nil // What was visited may have been kept.
	}
}

func unreadable(t *Topic, f *Feed, err error) error {
	if trouble := f.State().Trouble; trouble != nil {
		return fmt.Errorf("read topic %q: %w", t.name, trouble)
	}
	return fmt.Errorf("read topic %q, which another transaction may be holding open: %w", t.name, err)
}
