package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirdb/weir/connector/internal/feed"
)

// Bounds on one fetch. A feed holds at most one per broker, one that waits, and the one that is being decoded.
const (
	fetchBytes          = 4 << 20
	fetchPartitionBytes = 2 << 20
	fetchWait           = 500 * time.Millisecond
	// heldWait is the wait while a partition is held, which bounds the delay in resuming it.
	heldWait = 10 * time.Millisecond
)

// fetchFrom fetches the partitions that one broker leads until they are done or something fails.
func (f *Feed) fetchFrom(ctx context.Context, l layout, leader int32, cursors []*cursor) error {
	if leader < 0 && len(cursors) > 0 {
		<-ctx.Done() // The watcher reports it, and ends the session when there is a leader.
		return nil
	}
	for len(cursors) > 0 {
		asked, wait := f.unheld(cursors), fetchWait
		if len(asked) < len(cursors) {
			wait = heldWait
		}
		if len(asked) == 0 {
			if !sleep(ctx, wait) {
				return ctx.Err()
			}
			continue
		}
		response, err := f.request(l, asked, wait).RequestWith(ctx, f.topic.client.Broker(int(leader)))
		if err != nil {
			return unreachableLeader(leader, err)
		}
		if err := kerr.ErrorForCode(response.ErrorCode); err != nil {
			return f.topic.refused(err)
		}
		if err := f.deliver(ctx, response); err != nil {
			return err
		}
		// A broker fills a response in the order asked, so the partitions take turns to be first.
		cursors = slices.DeleteFunc(append(cursors[1:], cursors[0]), (*cursor).done)
	}
	return nil
}

// refetch replaces the pieces of a run, which may have been damaged on their way, and reports whether it could.
func (f *Feed) refetch(ctx context.Context, r *run) bool {
	c := &cursor{partition: r.mark.Partition, next: r.mark.Offset, until: r.pieces[len(r.pieces)-1].end, epoch: -1}
	l, err := f.topic.describe(ctx)
	if err != nil || l.topicID() != r.mark.TopicID {
		return false
	}
	response, err := f.request(l, []*cursor{c}, fetchWait).RequestWith(ctx, f.topic.client.Broker(int(l.leaders[c.partition])))
	if err != nil || len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return false
	}
	p := &response.Topics[0].Partitions[0]
	r.pieces, r.aborted = c.cut(p), p.AbortedTransactions
	return c.done()
}

func (f *Feed) request(l layout, cursors []*cursor, wait time.Duration) *kmsg.FetchRequest {
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes = int32(wait.Milliseconds()), 1, fetchBytes
	request.IsolationLevel = readCommitted
	topic := kmsg.FetchRequestTopic{Topic: f.topic.name, TopicID: l.id}
	for _, c := range cursors {
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.FetchOffset, p.LastFetchedEpoch = c.partition, c.next, c.epoch
		p.PartitionMaxBytes = fetchPartitionBytes
		topic.Partitions = append(topic.Partitions, p)
	}
	request.Topics = []kmsg.FetchRequestTopic{topic}
	return request
}

// deliver hands on the batches of a response, and only then moves the cursors.
func (f *Feed) deliver(ctx context.Context, response *kmsg.FetchResponse) error {
	var runs []run
	var moved []cursor
	var failure, short error
	ends := map[int32]int64{}
	for _, topic := range response.Topics {
		for i := range topic.Partitions {
			p := &topic.Partitions[i]
			if f.cursors[p.Partition] == nil {
				continue
			}
			c := *f.cursors[p.Partition]
			r, err := f.accept(&c, p)
			if err != nil {
				failure = err
			} else {
				ends[p.Partition] = p.LastStableOffset
			}
			if moved = append(moved, c); !r.spent() {
				runs = append(runs, r)
			} else if len(p.RecordBatches) > 0 {
				short = fmt.Errorf("fetch partition %d: the batch at offset %d is cut short", c.partition, c.next)
			}
		}
	}
	if len(runs) == 0 {
		failure = cmp.Or(failure, short) // A broker sends one batch whole, however large it is.
	}
	f.noteEnds(ends)
	if failure == nil {
		f.update(func(s *feed.State) { s.Trouble = nil })
	}
	if err := f.send(ctx, runs); err != nil {
		return err
	}
	for _, c := range moved {
		*f.cursors[c.partition] = c
	}
	return failure
}

// accept returns what is within the range of one partition's response, and moves the cursor past it.
func (f *Feed) accept(c *cursor, p *kmsg.FetchResponseTopicPartition) (run, error) {
	r := run{mark: f.mark(c), aborted: p.AbortedTransactions}
	if end := p.DivergingEpoch.EndOffset; end >= 0 {
		if end < c.next {
			return r, fatal{feed.Lost("Kafka has lost offsets %d to %d of partition %d of topic %q, which had been read",
				end, c.next-1, c.partition, f.topic.name)}
		}
		c.epoch = -1
	}
	err := kerr.ErrorForCode(p.ErrorCode)
	if errors.Is(err, kerr.OffsetOutOfRange) {
		return r, fatal{feed.Lost("offset %d of partition %d of topic %q, which is next to be read, is no longer in the topic",
			c.next, c.partition, f.topic.name)}
	}
	if err != nil {
		return r, fmt.Errorf("fetch partition %d: %w", c.partition, f.topic.refused(err))
	}
	r.pieces = c.cut(p)
	return r, nil
}
