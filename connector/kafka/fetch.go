package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirdb/weir/connector/routine"
)

// Bounds on one fetch. A feed holds at most one per broker, one that waits, and the one that is being decoded.
const (
	fetchBytes          = 4 << 20
	fetchPartitionBytes = 2 << 20
)

// How long a broker may wait for records.
const (
	fetchWait = 500 * time.Millisecond
	// shortWait bounds the delay in resuming a partition that is held, or in learning that one is sound.
	shortWait = 10 * time.Millisecond
	// remoteWait is for records that are known to exist, which come at once unless they are in
	// tiered storage. Kafka 3.6 and 3.7 abandon such a read at the end of the wait (KAFKA-15776).
	remoteWait = 10 * time.Second
)

// fetchRequest returns the request for the records at some cursors, which one broker leads.
func (t *Topic) fetchRequest(l layout, cursors []*cursor, wait time.Duration, partitionBytes int32) *kmsg.FetchRequest {
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes = int32(wait.Milliseconds()), 1, fetchBytes
	request.IsolationLevel = readCommitted
	topic := kmsg.FetchRequestTopic{Topic: t.name, TopicID: l.id}
	for _, c := range cursors {
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.FetchOffset, p.PartitionMaxBytes = c.partition, c.next, partitionBytes
		p.CurrentLeaderEpoch, p.LastFetchedEpoch = c.leader.epoch, min(c.history.Epoch(), c.leader.epoch)
		topic.Partitions = append(topic.Partitions, p)
	}
	request.Topics = []kmsg.FetchRequestTopic{topic}
	return request
}

// A fetchByName is a fetch in the last version that names its topic. Later ones have only the
// topic's id, and a broker offers them also when an old inter-broker protocol gives its topics none.
type fetchByName struct{ *kmsg.FetchRequest }

// MaxVersion implements kmsg.Request.
func (fetchByName) MaxVersion() int16 { return 12 }

// fetch sends a request to a leader, and returns its answers by partition.
func (t *Topic) fetch(ctx context.Context, from leader, request *kmsg.FetchRequest) (map[int32]*kmsg.FetchResponseTopicPartition, error) {
	var sent kmsg.Request = request
	if request.Topics[0].TopicID == [16]byte{} {
		sent = fetchByName{request}
	}
	received, err := t.cluster.broker(from.address).Request(ctx, sent)
	if err != nil {
		return nil, unreachableLeader(from.node, err)
	}
	response := received.(*kmsg.FetchResponse)
	if err := kerr.ErrorForCode(response.ErrorCode); err != nil {
		return nil, t.refused(err)
	}
	answers := map[int32]*kmsg.FetchResponseTopicPartition{}
	for _, topic := range response.Topics {
		for i := range topic.Partitions {
			answers[topic.Partitions[i].Partition] = &topic.Partitions[i]
		}
	}
	return answers, nil
}

// fetchFrom fetches the partitions that one broker leads until they are done. It
// retries the faults of the broker and of each partition, so an error ends the session.
func (f *Feed) fetchFrom(ctx context.Context, l layout, cursors []*cursor) error {
	for len(cursors) > 0 {
		if err := f.revalidate(ctx, l, cursors); err != nil {
			return err
		}
		cursors = slices.DeleteFunc(cursors, (*cursor).done)
		asked, wait := f.monitor.fetchable(cursors)
		if len(asked) == 0 {
			if len(cursors) > 0 && !routine.Sleep(ctx, shortWait) {
				return ctx.Err()
			}
			continue
		}
		answers, err := f.topic.fetch(ctx, asked[0].leader, f.topic.fetchRequest(l, asked, wait, fetchPartitionBytes))
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			for _, c := range asked {
				f.fail(c, err)
			}
			continue
		}
		if err := f.deliver(ctx, asked, answers); err != nil {
			return err
		}
		// A broker fills a response in the order asked, so the partitions take turns to be first.
		cursors = slices.DeleteFunc(append(cursors[1:], cursors[0]), (*cursor).done)
	}
	return nil
}

// fail notes a partition's fault. The partition is validated before it is fetched again, since its log may have changed meanwhile.
func (f *Feed) fail(c *cursor, err error) {
	c.valid, c.retryAt = false, time.Now().Add(c.backoff.next())
	f.monitor.update(c.partition, func(p *partitionState) { p.sound, p.fetchFault = false, err })
	f.lookAgain()
}

// deliver hands on the batches of a response, and only then moves the cursors.
func (f *Feed) deliver(ctx context.Context, asked []*cursor, answers map[int32]*kmsg.FetchResponseTopicPartition) error {
	var runs []run
	moved := make([]cursor, len(asked))
	now := time.Now()
	for i, c := range asked {
		moved[i] = *c
		p := answers[c.partition]
		if p == nil {
			continue
		}
		r, err := f.accept(&moved[i], p)
		if err == nil && len(runs) == 0 && r.spent() && len(p.RecordBatches) > 0 {
			// A broker sends the first batch of a response whole, however large it is.
			err = fmt.Errorf("fetch partition %d: the batch at offset %d is cut short", c.partition, c.next)
		}
		if err != nil {
			f.fail(&moved[i], err)
			*c = moved[i]
			continue
		}
		if f.want.Until != nil && moved[i].compacted && !c.compacted {
			f.monitor.warn(f.topic.compacted(c.partition))
		}
		moved[i].answered, moved[i].backoff = now, 0
		f.monitor.update(c.partition, func(s *partitionState) {
			s.sound, s.finished, s.fetchFault, s.listFault = true, moved[i].done(), nil, nil
			s.end, s.heard = max(s.end, p.LastStableOffset), now
		})
		if !r.spent() {
			runs = append(runs, r)
		}
	}
	if err := f.fetched.putResponse(ctx, runs); err != nil {
		return err
	}
	for i, c := range asked {
		*c = moved[i]
	}
	return nil
}

var errDiverging = errors.New("the leader's log differs from the one that was read")

// accept returns what is within the range of one partition's response, and moves the cursor past it.
// An offset that is out of range is not final here: the validation that follows an error says whether records are lost.
func (f *Feed) accept(c *cursor, p *kmsg.FetchResponseTopicPartition) (run, error) {
	c.history = c.history.Before(c.next)
	r := f.run(c)
	if err := f.topic.partitionError(c.partition, p.ErrorCode); err != nil {
		return r, err
	}
	if at := p.DivergingEpoch; at.EndOffset >= 0 {
		c.divergedBy = new(c.history.Shared(at.Epoch, at.EndOffset))
		return r, errDiverging
	}
	r.pieces = c.cut(p)
	r.history = c.history
	return r, nil
}

// refetch replaces the pieces of a run, which may have been damaged on their way, and reports whether it could.
// It asks the same leader, whose log is the one that was validated.
func (f *Feed) refetch(ctx context.Context, r *run) bool {
	c := &cursor{
		partition: r.mark.Partition, next: r.mark.Offset, until: r.pieces[len(r.pieces)-1].end,
		history: r.history.Before(r.mark.Offset), leader: r.leader,
	}
	l, err := f.topic.describe(ctx)
	if err != nil || differ(l.topicID(), r.mark.Log) {
		return false
	}
	answers, err := f.topic.fetch(ctx, c.leader, f.topic.fetchRequest(l, []*cursor{c}, fetchWait, fetchPartitionBytes))
	p := answers[c.partition]
	if err != nil || p == nil {
		return false
	}
	r.pieces, r.open = c.cut(p), nil
	return c.done()
}
