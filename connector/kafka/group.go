package kafka

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/weirdb/weir/connector/routine"
	"github.com/weirdb/weir/sql"
)

// OptionGroup names the consumer group that a source reports its offsets to.
const optionGroup = "properties.group.id"

// reportEvery is how often offsets that have moved are committed.
const reportEvery = time.Second

// A groupReporter holds the offsets that are to be committed to a consumer group.
type groupReporter struct {
	mu      sync.Mutex
	offsets map[int32]int64
	// ended is closed when the reporting has stopped.
	ended chan struct{}
}

func (g *groupReporter) set(offsets map[int32]int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	clear(g.offsets)
	maps.Copy(g.offsets, offsets)
}

func (g *groupReporter) get() map[int32]int64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	return maps.Clone(g.offsets)
}

// reportTo has the feed commit its durable offsets to a consumer group until it is closed, so that
// lag monitors see the source. They are never read back, and a refusal is only a warning.
func (f *Feed) reportTo(group string) {
	f.group = &groupReporter{offsets: map[int32]int64{}, ended: make(chan struct{})}
	go func() {
		defer close(f.group.ended)
		f.report(f.open, group)
	}()
}

func (f *Feed) report(ctx context.Context, group string) {
	var reported map[int32]int64
	for warned := false; routine.Sleep(ctx, reportEvery); {
		now := f.group.get()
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
				WithHint("Only lag monitors are affected. The option %s names another group, or with '' none.", optionGroup))
		}
	}
}
