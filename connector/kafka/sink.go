package kafka

import (
	"context"
	"time"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/progress"
)

func openSink(ctx context.Context, out connector.Output, identity string) (connector.Destination, error) {
	messages, err := out.Messages(ctx)
	if err != nil {
		return nil, err
	}
	producer, err := openProducer(ctx, out.Options, out.Files, identity)
	if err != nil {
		return nil, err
	}
	return &topicSink{producer: producer, messages: messages}, nil
}

var (
	_ connector.LogDestination   = (*topicSink)(nil)
	_ connector.TimedDestination = (*topicSink)(nil)
)

// A topicSink writes a sink's changes as the records of a topic.
type topicSink struct {
	producer *Producer
	messages *encode.Messages
	// epoch is that of the last change.
	epoch changelog.Epoch
}

func (s *topicSink) Peek(ctx context.Context) (*progress.Record, error) { return s.producer.Peek(ctx) }

func (s *topicSink) Fence(ctx context.Context) (*progress.Record, error) {
	return s.producer.Fence(ctx)
}

func (s *topicSink) Add(ctx context.Context, commit uint64, c encode.Change) (records int64, err error) {
	if c.Epoch != s.epoch {
		s.epoch = c.Epoch
		s.producer.Paused()
	}
	err = s.messages.Encode(c, func(key, value []byte) error {
		records++
		return s.producer.Send(ctx, commit, key, value)
	})
	return records, err
}

func (s *topicSink) Commit(ctx context.Context, r progress.Record) error {
	return s.producer.Commit(ctx, r)
}

func (s *topicSink) Transaction() (age, timeout time.Duration) {
	return s.producer.Age(), s.producer.Timeout
}

func (s *topicSink) Offsets() map[int32]int64 { return s.producer.Ends() }

func (s *topicSink) Render(r encode.Row) (encode.Record, error) { return s.messages.Render(r) }

func (s *topicSink) ReadBack(ctx context.Context, after progress.Receipt, visit func(uint64, encode.Record) error) error {
	return s.producer.ReadBack(ctx, after.Offsets, func(commit uint64, key, value []byte) error {
		r, err := s.messages.Parse(key, value)
		switch {
		case err == nil:
			return visit(commit, r)
		case commit == 0:
			return nil // Another program wrote it.
		default:
			return err
		}
	})
}

func (s *topicSink) Retains(ctx context.Context, after progress.Receipt) (bool, error) {
	return s.producer.Retains(ctx, after.Offsets)
}

func (s *topicSink) Truncated(ctx context.Context, r *progress.Record) (bool, error) {
	if r.Records == 0 && r.Commit == 0 {
		return false, nil
	}
	return s.producer.Truncated(ctx, r.Extent)
}

func (s *topicSink) Mend(ctx context.Context) error { return s.producer.AbortUnmarked(ctx) }

func (s *topicSink) Close() { s.producer.Close() }
