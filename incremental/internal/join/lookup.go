package join

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
)

// Lookup adds the stage of a processing-time join.
func Lookup(site *flow.Site, op *plan.Lookup) *flow.Stage {
	s := newSpec(site, &plan.Join{JoinKeys: op.JoinKeys, Condition: op.Condition, Search: op.Search})
	if s.pairs = true; op.Outer {
		s.verdicts[left] = padUnmatched
	}
	if site.AdHoc {
		return s.build(site, site.From[left])
	}
	return site.Sharded(func(in *flow.Instance) (flow.Operator, error) {
		j, err := s.openOneShot(in)
		switch {
		case err != nil:
			return nil, err
		case op.Retracts:
			return j.recalling(op.Time), nil
		default:
			return lookup{j}, nil
		}
	}, s.edges(site.From[left], site.From[right])...)
}

// lookup is a one-shot join in each step, whose right side stays.
//
// Law:   a left row meets the right rows as they are at the end of its step.
// State: key -> right rows.
// Cost:  per left row, the right rows of its key, or those that a search finds.
type lookup struct{ oneShot *oneShot }

func (j lookup) Push(input int, b *changelog.Batch, _ *flow.Output) error {
	if input == right {
		return j.oneShot.store(b)
	}
	return j.oneShot.hold(b)
}

func (j lookup) Seal(out *flow.Output) error { return j.oneShot.release(out) }
