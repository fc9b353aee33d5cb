package flink

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/kafka"
)

// CheckInputs compares a job's topics with their landmarks. It returns the starts with newer landmarks, or else describes a loss.
//
// A job knows a topic only by its name, and its checkpoints hold no leader epochs. So it reads on from its old offsets in
// a log that has been replaced, if that has grown past them. It begins a new partition at the first message that is left.
func CheckInputs(ctx context.Context, starts []catalog.JobStart) (newer []catalog.JobStart, loss string, err error) {
	newer = slices.Clone(starts)
	for i, start := range starts {
		var landmark kafka.Position
		if err := json.Unmarshal(start.Landmark, &landmark); err != nil {
			return nil, "", err
		}
		err := onTopic(start.Topic, func(t *kafka.Topic) (err error) {
			// The new landmark is taken first, so that no loss falls between the two.
			if newer[i].Landmark, err = landmarkOf(ctx, t); err != nil {
				return err
			}
			loss, err = t.LossSince(ctx, landmark)
			return err
		})
		if err != nil || loss != "" {
			return nil, loss, err
		}
	}
	return newer, "", nil
}

func landmarkOf(ctx context.Context, t *kafka.Topic) (json.RawMessage, error) {
	landmark, err := t.Landmark(ctx)
	if err != nil {
		return nil, err
	}
	return json.Marshal(landmark)
}
