package delay

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/sorted"
	"github.com/weirdb/weir/planner/plan"
)

// Changes adds the stage that turns each step's changes into rows. They come from
// the given stage, and order names the column, after the input's, that has their
// positions. Changes of one position are summed, and ordered by their rows' bytes.
func Changes(site *flow.Site, op *plan.Changes, from *flow.Stage, order []changelog.Order) *flow.Stage {
	count := new(ordinals)
	return site.Sharded(func(in *flow.Instance) (flow.Operator, error) {
		r := &recorder{order: order, width: len(in.InputTypes(0)), changes: sorted.NewChanges(in, 0), buffer: in.NewBuffer(in.Node.Types)}
		if op.Ordinal {
			r.ordinals = count
		}
		return r, nil
	}, flow.Edge{From: from})
}

// ordinals numbers each epoch's changes from one. Only a backfill makes several
// steps in one epoch, and it does not outlive the process, so this is not stored.
type ordinals struct {
	epoch changelog.Epoch
	last  int64
}

func (o *ordinals) next(epoch changelog.Epoch) int64 {
	if epoch != o.epoch {
		o.epoch, o.last = epoch, 0
	}
	o.last++
	return o.last
}

type recorder struct {
	order    []changelog.Order
	width    int       // of the input
	ordinals *ordinals // nil if the output has none
	changes  *sorted.Changes
	buffer   flow.Buffer
}

func (r *recorder) Push(_ int, b *changelog.Batch, _ *flow.Output) error {
	return r.changes.Add(b, nil, r.order)
}

func (r *recorder) Seal(out *flow.Output) error {
	return r.changes.Take(func(_ []byte, changes []sorted.Entry) error {
		for _, e := range changes {
			r.buffer.Columns[0].AppendWord(int64(out.Step.Epoch))
			r.buffer.Columns[1].AppendWord(e.Count)
			changelog.DecodeRow(r.buffer.Columns[2:2+r.width], e.Row())
			if r.ordinals != nil {
				r.buffer.Columns[2+r.width].AppendWord(r.ordinals.next(out.Step.Epoch))
			}
			if err := r.buffer.EndRow(1, out); err != nil {
				return err
			}
		}
		return r.buffer.Flush(out)
	})
}
