package status

import (
	"context"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
)

// Server describes the work of the whole database. Its counters start with the process.
type Server struct {
	// Epoch is the last that has been published.
	Epoch              changelog.Epoch
	Steps, Checkpoints int64
	// Stepping and Checkpointing are the time that those took, and Congested the time for which all sources were held back.
	Stepping, Checkpointing, Congested time.Duration
	// Unpublished is the age of the oldest step that readers cannot see yet.
	Unpublished            time.Duration
	StateBytes, DirtyBytes int64
}

// Server returns the work done so far.
func (r *Reporter) Server() (s Server, err error) {
	err = r.loop.Inspect(func() {
		m, store := r.loop.Meter, r.loop.Store
		s = Server{
			Epoch: r.loop.Publisher.Epoch(), Steps: m.Steps, Checkpoints: m.Checkpoints,
			Stepping: m.Stepping, Checkpointing: m.Checkpointing, Congested: m.Congested,
			Unpublished: r.unpublished(), StateBytes: store.StateBytes(), DirtyBytes: store.DirtyBytes(),
		}
	})
	return s, err
}

func (r *Reporter) unpublished() time.Duration {
	return r.loop.Meter.Unpublished(r.loop.Publisher.Epoch(), r.loop.Machine.Epoch())
}

// Omissions describes, in order, the input that has been left out since the database
// was opened, and that which its sources cannot read now.
func (r *Reporter) Omissions(ctx context.Context) ([]string, error) {
	readers := map[*catalog.Object]*connector.Reader{}
	var lines []string
	err := r.loop.Inspect(func() {
		for _, n := range r.loop.Machine.Graph.Sources {
			readers[n.Object] = r.sources.Of(n).Reader()
			if _, fault, _ := r.sourceState(n); fault != "" {
				lines = append(lines, n.Object.Name+": "+fault)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	for obj, reader := range readers {
		for _, problem := range connector.Unread(ctx, obj, reader, r.loop.Options.Env()) {
			lines = append(lines, obj.Name+": "+problem)
		}
	}
	lines = append(lines, r.loop.Machine.Omissions.Describe()...)
	slices.Sort(lines)
	return slices.Compact(lines), context.Cause(ctx)
}
