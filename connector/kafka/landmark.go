package kafka

import (
	"context"
	"fmt"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/sql"
)

// Landmark returns the topic's end, with what identifies the records before it. It serves to watch a log that another program reads.
func (t *Topic) Landmark(ctx context.Context) (end Position, err error) {
	if end, err = t.End(ctx); err == nil {
		end.Histories, err = t.identify(ctx, end)
	}
	return end, err
}

// LossSince describes how the topic no longer continues the log of a landmark, or is empty if it does.
// A partition that has been added since must still have its start.
func (t *Topic) LossSince(ctx context.Context, landmark Position) (string, error) {
	l, err := t.describe(ctx)
	if err != nil {
		return "", feed.AsSQL(err, sql.ConnectionFailure)
	}
	if differ(landmark.TopicID, l.topicID()) {
		return fmt.Sprintf("topic %q has been deleted and made anew", t.name), nil
	}
	for c := range t.validateAll(ctx, l, landmark, false) {
		switch _, known := landmark.Offsets[c.partition]; {
		case c.err != nil:
			return "", feed.AsSQL(c.err, sql.ConnectionFailure)
		case c.diverged():
			return fmt.Sprintf("topic %q has lost offsets %d to %d of partition %d", t.name, c.shared, c.offset-1, c.partition), nil
		case !known && c.first > 0:
			return fmt.Sprintf("offsets 0 to %d of the new partition %d are no longer in topic %q", c.first-1, c.partition, t.name), nil
		}
	}
	return "", nil
}
