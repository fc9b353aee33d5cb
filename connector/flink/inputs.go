package flink

import (
	"context"
	"fmt"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/kafka"
)

// InputEnds holds the greatest end that each partition of a job's inputs has been seen to have.
//
// A job knows a topic only by its name, and its checkpoints hold no leader epochs. So it
// reads on from its old offsets in a log that has been replaced, if that has grown past them.
type InputEnds map[inputPartition]int64

type inputPartition struct {
	input     int
	partition int32
}

// Loss describes an input that has been made anew or truncated, or is empty if there is none.
func (seen InputEnds) Loss(ctx context.Context, job *catalog.Job) (loss string, err error) {
	for i, start := range job.Starts {
		err := onTopic(start.Topic, func(t *kafka.Topic) error {
			end, err := t.End(ctx)
			if err != nil {
				return err
			}
			name := start.Topic["topic"]
			for partition, offset := range end.Offsets {
				key := inputPartition{i, partition}
				if offset < seen[key] {
					loss = fmt.Sprintf("topic %q has lost offsets %d to %d of partition %d", name, offset, seen[key]-1, partition)
				}
				seen[key] = max(seen[key], offset)
			}
			if start.TopicID != "" && end.TopicID != "" && start.TopicID != end.TopicID {
				loss = fmt.Sprintf("topic %q has been deleted and made anew", name)
			}
			return nil
		})
		if err != nil || loss != "" {
			return loss, err
		}
	}
	return "", nil
}
