package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/connector/internal/progress"
)

// extent returns how long the topic will be, at the least, once the open transaction is committed.
func (p *Producer) extent() progress.Extent {
	marked := make(map[int32]int64, len(p.written))
	for partition, offset := range p.written {
		// The records count for nothing without the marker that follows them.
		marked[partition] = offset + 1
	}
	return progress.Extent{TopicID: p.topicID, Ends: furthest(p.ends, marked)}
}

// Truncated reports whether the topic has been made anew, or has a partition that ends earlier than it once did.
func (p *Producer) Truncated(ctx context.Context, was progress.Extent) (bool, error) {
	now, err := p.topic.positionAt(ctx, lastWritten)
	if err != nil {
		return false, err
	}
	for partition, end := range now.Offsets {
		if end < was.Ends[partition] {
			return true, nil
		}
	}
	return differ(was.TopicID, now.TopicID), nil
}

// AbortUnmarked ends any transaction of the sink whose marker a partition has lost. It comes before Fence.
//
// The coordinator takes such a transaction for finished, so it would hold consumers back for ever.
// The next marker of the same producer ends it, and only a record brings a marker to a partition.
func (p *Producer) AbortUnmarked(ctx context.Context) error {
	stable, err := p.topic.End(ctx)
	if err != nil {
		return err
	}
	written, err := p.topic.positionAt(ctx, lastWritten)
	if err != nil {
		return err
	}
	var fillers []*kgo.Record
	for partition, offset := range stable.Offsets {
		if offset < written.Offsets[partition] {
			fillers = append(fillers, &kgo.Record{Topic: p.topic.name, Partition: partition, Key: p.tag})
		}
	}
	if len(fillers) == 0 {
		return nil
	}
	t, err := dialAsSink(p.options, p.files, p.identity, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	if err != nil {
		return err
	}
	defer t.Close()
	return p.within(ctx, func(ctx context.Context) error {
		if err := t.client.BeginTransaction(); err != nil {
			return err
		}
		if err := t.client.ProduceSync(ctx, fillers...).FirstErr(); err != nil {
			return err
		}
		return t.client.EndTransaction(ctx, kgo.TryAbort)
	})
}
