package kafka

import (
	"context"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/connector/internal/feed"
)

// A lot is some records that a producer waits for together.
type lot struct {
	records slabs
	// bytes is about their size.
	bytes int
	// unanswered counts those that the client still has. answered is signalled whenever that falls to zero.
	unanswered atomic.Int64
	answered   chan struct{}
	// failed says that a record has failed, and so may still be in a request that the client is writing.
	failed  atomic.Bool
	promise func(*kgo.Record, error)
}

// newLot returns an empty lot, which tells acknowledged of the client's answer to each record.
func newLot(acknowledged func(*kgo.Record, error)) *lot {
	l := &lot{answered: make(chan struct{}, 1)}
	l.promise = func(r *kgo.Record, err error) {
		acknowledged(r, err)
		if err != nil {
			l.failed.Store(true)
		}
		if l.unanswered.Add(-1) == 0 {
			feed.Signal(l.answered)
		}
	}
	return l
}

func (l *lot) produce(client *kgo.Client, r *kgo.Record) {
	l.unanswered.Add(1)
	client.Produce(context.Background(), r, l.promise)
}

// await empties the lot, once the client has answered for each of its records.
func (l *lot) await(ctx context.Context) error {
	for l.unanswered.Load() > 0 {
		select {
		case <-l.answered:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if !l.failed.Load() {
		l.records.release()
	}
	l.bytes = 0
	return nil
}
