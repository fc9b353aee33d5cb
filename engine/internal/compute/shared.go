package compute

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/storage"
)

// A SharedJoin works out one step's change of a delta join that several views have, once for all of them.
// It only saves work: it has no state, and a view that lags, or finds the change too large to be kept, computes its own.
type SharedJoin struct {
	Plan *plan.Plan
	// Object is one of the views. All have its time zone.
	Object *catalog.Object
	// Kept is the size of the changes that all of the database's shared joins keep.
	Kept *atomic.Int64

	mu sync.Mutex
	// flow is nil until it is needed.
	flow *incremental.Dataflow
	// tried says that some view has asked in this step, and whole that batches then has all of the change.
	tried, whole bool
	batches      []*changelog.Batch
	// bytes is the size of the batches. It counts in Kept.
	bytes int64
}

// A Share is one view's part in a shared join.
type Share struct {
	Join    *SharedJoin
	Sharing *plan.Sharing
}

// maxSharedBytes bounds the change that one join keeps. All together keep no more than half of a step's OutputBytes.
const maxSharedBytes = 64 << 20

var errTooLargeToShare = errors.New("the change of a shared join is too large")

// changes returns the join's change in a step, and whether that is to be had. The first view to ask computes it, and the others wait.
func (j *SharedJoin) changes(ctx context.Context, env *Env, step incremental.Step) ([]*changelog.Batch, bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.tried {
		j.tried = true
		// Each view will meet any fault again, and is the one to report it.
		j.whole = j.compute(ctx, env, step) == nil
		if !j.whole {
			j.flow = nil
			j.dropBatches()
		}
	}
	return j.batches, j.whole
}

func (j *SharedJoin) compute(ctx context.Context, env *Env, step incremental.Step) error {
	if j.flow == nil {
		config, err := env.Config(j.Object)
		if err != nil {
			return err
		}
		config.State = storage.Scratch()
		j.flow, err = incremental.New(j.Plan, config)
		if err != nil {
			return err
		}
	}
	var mu sync.Mutex
	_, err := j.flow.Advance(ctx, incremental.Step{Now: step.Now, Inputs: step.Inputs, Arrangements: step.Arrangements}, func(_ int, b *changelog.Batch) error {
		b = b.Clone()
		mu.Lock()
		defer mu.Unlock()
		size := int64(b.Size())
		j.batches, j.bytes = append(j.batches, b), j.bytes+size
		kept := j.Kept.Add(size)
		if j.bytes > maxSharedBytes || kept > int64(env.OutputBytes/2) {
			return errTooLargeToShare
		}
		return nil
	})
	return err
}

// EndStep forgets the step's change.
func (j *SharedJoin) EndStep() {
	j.tried, j.whole = false, false
	j.dropBatches()
}

func (j *SharedJoin) dropBatches() {
	j.Kept.Add(-j.bytes)
	j.batches, j.bytes = nil, 0
}

// addJoined gives a dataflow's step the changes of those of its joins that are shared.
func addJoined(ctx context.Context, u *Unit, s *Step, step *incremental.Step) {
	for id, share := range s.Shares {
		batches, ok := share.Join.changes(ctx, u.env, *step)
		if !ok {
			continue
		}
		if step.Joined == nil {
			step.Joined = map[plan.NodeID]incremental.Joined{}
		}
		step.Joined[id] = incremental.Joined{Batches: batches, Sharing: share.Sharing}
	}
}
