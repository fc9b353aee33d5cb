package kafka

import (
	"context"
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/weirdb/weir/sql"
)

// OptionGroup names the consumer group that a source reports its offsets to.
const OptionGroup = "properties.group.id"

// reportEvery is how often offsets that have moved are committed.
const reportEvery = time.Second

// Report commits offsets to a consumer group until ctx ends, so that lag
// monitors see the source. They are never read back, and a refusal is only a warning.
func (f *Feed) Report(ctx context.Context, group string, offsets func() map[int32]int64) {
	var reported map[int32]int64
	for warned := false; sleep(ctx, reportEvery); {
		now := offsets()
		if maps.Equal(now, reported) {
			continue
		}
		var commit kadm.Offsets
		for partition, offset := range now {
			commit.AddOffset(f.topic.name, partition, offset, -1)
		}
		err := kadm.NewClient(f.topic.client).CommitAllOffsets(ctx, group, commit)
		if err == nil {
			reported = now
		} else if refusal(err) && !warned {
			warned = true
			f.monitor.warn(sql.Errorf(sql.Warning, "offsets cannot be committed to the consumer group %q: %v", group, err).
				WithHint("Only lag monitors are affected. The option %s names another group, or with '' none.", OptionGroup))
		}
	}
}
