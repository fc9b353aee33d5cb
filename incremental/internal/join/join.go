// Package join holds the joins on equal keys and a further condition.
//
// Read it in this order:
//
//	join.go       what each kind of join outputs
//	pairs.go      testing the pairs of rows
//	candidates.go finding the pairs to test
//	store.go      the rows of a side, by key
//	index.go      those of a large key, in the order of a search
//	place.go      where a row belongs in that order
//	span.go       the lengths of the ranges that rows match
//	verdict.go    what a row's number of matches means
//	symmetric.go  the join of a view
//	recite.go     its output, from its state
//	expiry.go     freeing its state as time passes
//	band.go       its state by time, for an interval join
//	threshold.go  the join of a view that compares rows with a changing value
//	oneshot.go    the join of an ad-hoc query
//	hash.go       the same in memory; hashtable.go holds its right rows, and probe.go joins the left ones
//	padder.go     the unmatched rows of both, in their places
//	lookup.go     the join in processing time
//	recall.go     the same when left rows can be retracted
//	asof.go       the join to the nearest time
//	versions.go   the same to the versions of a table that changes
package join

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
)

// The sides of a join, which are also its inputs' numbers.
const (
	left  = 0
	right = 1
)

// A spec says what a join outputs: its pairs, and a verdict on each row of a side.
type spec struct {
	*plan.Join
	inputs   []*plan.Node
	pairs    bool
	verdicts [2]verdict
	keys     [2][]int // in the order of the state
	// strict lists the columns in which a NULL matches nothing.
	strict [2][]int
	// types describes the output, of which only the columns in read matter. Nil means all.
	types []sql.Type
	read  []bool
}

func newSpec(site *flow.Site, op *plan.Join) *spec {
	s := &spec{Join: op, inputs: site.Inputs, types: site.Node.Types, read: site.Read}
	for side, key := range [2][]int{op.LeftKey, op.RightKey} {
		s.keys[side] = plan.KeyOrder(key, op.TimeKey)
		for i, column := range key {
			if op.NullsEqual == nil || !op.NullsEqual[i] {
				s.strict[side] = append(s.strict[side], column)
			}
		}
		if expiry := op.Expiry[side]; expiry != nil {
			s.strict[side] = append(s.strict[side], expiry.Column)
		}
	}
	return s
}

// Build adds the stages of a join.
func Build(site *flow.Site, op *plan.Join) *flow.Stage {
	s := newSpec(site, op)
	from := site.From[left]
	if op.Kind == plan.SingleJoin {
		guard := *s
		guard.verdicts[left], guard.types, guard.read = keepUnambiguous, site.InputTypes(left), nil
		from = guard.build(site, from)
	}
	switch op.Kind {
	case plan.InnerJoin:
		s.pairs = true
	case plan.LeftJoin, plan.SingleJoin:
		s.pairs, s.verdicts[left] = true, padUnmatched
	case plan.FullJoin:
		s.pairs, s.verdicts = true, [2]verdict{padUnmatched, padUnmatched}
	case plan.SemiJoin:
		s.verdicts[left] = keepMatched
	case plan.AntiJoin:
		s.verdicts[left] = keepUnmatched
	case plan.MarkJoin:
		s.verdicts[left] = markMatched
	default:
		return nil
	}
	return s.build(site, from)
}

func (s *spec) build(site *flow.Site, from *flow.Stage) *flow.Stage {
	construct := s.newSymmetric
	if site.AdHoc {
		construct = s.newAdHoc
	} else if s.Threshold != nil {
		construct = s.newThreshold
	}
	return site.Sharded(construct, s.edges(from, site.From[right])...)
}

func (s *spec) edges(l, r *flow.Stage) []flow.Edge {
	return []flow.Edge{{From: l, Key: s.keys[left]}, {From: r, Key: s.keys[right]}}
}

// comparesRows reports whether a row's matches must be looked at, and not just counted.
func (s *spec) comparesRows() bool { return s.pairs || s.Condition != nil }

// matchless reports whether a row's key can match nothing.
func (s *spec) matchless(side int, b *changelog.Batch, row int) bool {
	return changelog.HasNull(b, s.strict[side], row)
}

// newOutput returns an empty batch of the output's columns that are read.
func (s *spec) newOutput() *changelog.Batch {
	b := changelog.NewBatch(s.types, 0)
	for i, read := range s.read {
		if !read {
			b.Columns[i] = nil
		}
	}
	return b
}
