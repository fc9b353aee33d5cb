package flink

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/kafka"
)

func onTopic(options map[string]string, f func(*kafka.Topic) error) error {
	if err := connector.CheckOptionsUnlocked(options); err != nil {
		return err
	}
	topic, err := kafka.Dial(options, nil)
	if err != nil {
		return err
	}
	defer topic.Close()
	return f(topic)
}

// CreateTopic makes the topic of a job's changelog.
func CreateTopic(ctx context.Context, job *catalog.Job) error {
	return onTopic(job.Topic, func(t *kafka.Topic) error { return t.Create(ctx) })
}

// DeleteTopic deletes the topic of a job's changelog, if it exists.
func DeleteTopic(ctx context.Context, job *catalog.Job) error {
	return onTopic(job.Topic, func(t *kafka.Topic) error { return t.Delete(ctx) })
}

// Written returns the end of a job's changelog, committed or not, and whether every transaction in it has ended.
func Written(ctx context.Context, job *catalog.Job) (end int64, settled bool, err error) {
	err = onTopic(job.Topic, func(t *kafka.Topic) (err error) {
		end, settled, err = t.Written(ctx)
		return err
	})
	return end, settled, err
}

// ResolveStarts moves each of a new job's starts past the messages that its topic has already lost, and gives it a landmark.
func ResolveStarts(ctx context.Context, job *catalog.Job) error {
	for i, start := range job.Starts {
		err := onTopic(start.Topic, func(t *kafka.Topic) (err error) {
			if job.Starts[i].Offsets, err = t.Available(ctx, start.Offsets); err != nil {
				return err
			}
			job.Starts[i].Landmark, err = landmarkOf(ctx, t)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// CommitStarts tells a job where to begin, through its consumer groups. In each of its
// other ways of starting, Flink's source passes over messages that have been deleted.
// The job commits nothing itself, so this may be repeated at any time.
func CommitStarts(ctx context.Context, job *catalog.Job) error {
	for _, start := range job.Starts {
		if err := onTopic(start.Topic, func(t *kafka.Topic) error { return t.CommitStart(ctx, start.Group, start.Offsets) }); err != nil {
			return err
		}
	}
	return nil
}

// LostTransaction returns the id of a transaction that Kafka has aborted although the job will not
// write its changes again, or else the empty string. Flink only logs that such a commit has failed.
// The job must have completed the given checkpoint before the call.
//
// Each checkpoint has transactional ids of its own. A job that recovers initializes those of all later
// checkpoints again, which Kafka then no longer lists as aborted. So an id is lost if it is still
// aborted once its checkpoint, or a later one, is complete.
func LostTransaction(ctx context.Context, job *catalog.Job, completed int64) (id string, err error) {
	err = onTopic(job.Topic, func(t *kafka.Topic) error {
		aborted, err := t.Transactions(ctx, job.Name, kafka.Aborted)
		if err != nil || len(aborted) == 0 {
			return err
		}
		committed, err := t.Transactions(ctx, job.Name, kafka.Committed)
		if err != nil {
			return err
		}
		for _, other := range committed {
			completed = max(completed, checkpointOf(other))
		}
		// The job may have recovered since the first listing.
		aborted, err = t.Transactions(ctx, job.Name, kafka.Aborted)
		if i := slices.IndexFunc(aborted, func(id string) bool { return checkpointOf(id) <= completed }); i >= 0 {
			id = aborted[i]
		}
		return err
	})
	return id, err
}

// checkpointOf reads a transactional id of Flink's, which is PREFIX-SUBTASK-CHECKPOINT.
func checkpointOf(id string) int64 {
	number, _ := strconv.ParseInt(id[strings.LastIndex(id, "-")+1:], 10, 64) // No other producer has the job's prefix.
	return number
}
