// Package group holds the aggregate, and DISTINCT and the set operations that
// are made of it.
//
// Rows are first summed per worker, so that a hot key crosses the exchange
// once per step. Each shard then adds the sums to its stored groups, and emits
// the rows that changed.
//
// Read it in this order:
//
//	spec.go      what is computed, and by which stages
//	pending.go   one step's sums per group
//	partial.go   the stage before the exchange; bypass.go skips it where groups are too many
//	final.go     the stage after it
//	record.go    a group's stored form
//	adhoc.go     the one stage of an ad-hoc query; condenser.go is its helpers' share, and partitions.go its overflow
//	ordered.go   functions that keep their arguments
//	ranked.go    percentiles, which read few of them
//	distinct.go  calls with DISTINCT
//	first.go     DISTINCT where no row leaves
//	panes.go     overlapping windows
//	session.go   sessions; sessionedit.go lets them lose rows
//	recite.go    the output, from the state
package group

import (
	"slices"

	"github.com/weirdb/weir/incremental/internal/extreme"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/sorted"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
)

// A spec describes a grouping: its rows are the group's columns, then one per call.
type spec struct {
	plan.Timing
	groupTypes []sql.Type
	feeds      []feed
	calls      []call
	// clock returns the clock of the column that TimeKey names.
	clock func(*flow.Instance) *flow.Clock
	// relay makes the output the group's columns and its totals, for another grouping to sum.
	relay bool
	// appendOnly says that no group ever loses a row.
	appendOnly bool
}

// A feed is a source of rows for some of the calls.
type feed struct {
	from  *flow.Stage
	group []int
	// counted says that the feed's rows are what makes a group exist.
	counted bool
}

// A call is one function of a group's rows. It has an accumulator, or else a shelf.
type call struct {
	feed        int
	args        []int
	filter      *int
	result      sql.Type
	accumulator func() aggregate.Accumulator
	shelf       *shelf
}

func (s *spec) types() []sql.Type {
	types := slices.Clone(s.groupTypes)
	if s.relay {
		return append(types, sql.Bytea.Type())
	}
	for _, c := range s.calls {
		types = append(types, c.result)
	}
	return types
}

// build adds the spec's stages.
func (s *spec) build(site *flow.Site) *flow.Stage {
	shelved := slices.ContainsFunc(s.calls, func(c call) bool { return c.shelf != nil })
	if site.Workers == 1 || shelved {
		edges := make([]flow.Edge, len(s.feeds))
		for i, f := range s.feeds {
			edges[i] = flow.Edge{From: f.from, Key: plan.KeyOrder(f.group, s.TimeKey)}
		}
		return site.Sharded(func(in *flow.Instance) (flow.Operator, error) {
			if in.AdHoc && !shelved && !s.relay {
				return newAdHoc(s, in), nil
			}
			return newFinal(s, in, len(edges)), nil
		}, edges...)
	}
	sums := site.Local(func(in *flow.Instance) (flow.Operator, error) { return &bypass{partial: newPartial(s, in)}, nil }, s.feedStages()...)
	var unsummed []flow.Edge
	for i, key := range s.keyOrders() {
		unsummed = append(unsummed, flow.Edge{From: sums, Key: key, Port: feedPort(i)})
	}
	return s.finish(site, sums, unsummed...)
}

func (s *spec) feedStages() []*flow.Stage {
	from := make([]*flow.Stage, len(s.feeds))
	for i, f := range s.feeds {
		from[i] = f.from
	}
	return from
}

// sum adds the stage that turns rows into sums: a group's columns, then its totals.
func (s *spec) sum(site *flow.Site) *flow.Stage {
	return site.Local(func(in *flow.Instance) (flow.Operator, error) { return newPartial(s, in), nil }, s.feedStages()...)
}

// finish adds the stage that takes sums, and perhaps each feed's own rows too.
func (s *spec) finish(site *flow.Site, sums *flow.Stage, feeds ...flow.Edge) *flow.Stage {
	edges := append(feeds, flow.Edge{From: sums, Key: plan.KeyOrder(leading(len(s.groupTypes)), s.TimeKey)})
	return site.Sharded(func(in *flow.Instance) (flow.Operator, error) { return newFinal(s, in, len(feeds)), nil }, edges...)
}

// leading returns the first n positions.
func leading(n int) []int {
	positions := make([]int, n)
	for i := range positions {
		positions[i] = i
	}
	return positions
}

// newSpec returns a grouping of the node's input that has no calls yet. Its
// first columns are the node's own.
func newSpec(site *flow.Site, group []int, types []sql.Type, timing plan.Timing) *spec {
	return &spec{
		Timing:     timing,
		groupTypes: types,
		feeds:      []feed{{from: site.From[0], group: group, counted: true}},
		clock:      func(in *flow.Instance) *flow.Clock { return in.Clock(flow.Own, *timing.TimeKey) },
		appendOnly: site.AppendOnly(0),
	}
}

// Aggregate adds the stages of a GROUP BY.
func Aggregate(site *flow.Site, op *plan.Aggregate) *flow.Stage {
	s := newSpec(site, op.Group, site.Node.Types[:len(op.Group)], op.Timing)
	if len(op.Calls) == 0 && len(op.Group) > 0 && !site.AdHoc && s.appendOnly && plan.Exact(s.groupTypes...) && !op.OnClose && op.Windows == nil && op.Sessions == nil {
		return buildFirsts(site, op.Group, op.TimeKey, nil)
	}
	var distinct []*distinctArgs
	for _, c := range op.Calls {
		signature := aggregate.Lookup(c.Func)
		if signature == nil || signature.Class == aggregate.Window {
			return nil
		}
		next := call{args: c.Args, filter: c.Filter, result: c.Type}
		switch {
		case signature.Class == aggregate.Accumulated:
			next.accumulator = signature.NewAccumulator
			if c.Distinct {
				distinct = readDistinct(distinct, &next, len(op.Group))
			}
		case signature.Class != aggregate.Collected && s.appendOnly:
			next.accumulator = func() aggregate.Accumulator { return extreme.New(c.Type, signature.Class) }
		default:
			next.shelf = &shelf{
				signature: signature, argTypes: plan.Pick(site.InputTypes(0), c.Args),
				order: sorted.Order(c.OrderBy), distinct: c.Distinct,
			}
		}
		s.calls = append(s.calls, next)
	}
	for _, d := range distinct {
		s.feeds = append(s.feeds, feed{from: d.build(site, op), group: leading(len(op.Group))})
	}
	switch {
	case op.Windows != nil:
		return s.overPanes(site, op)
	case op.Sessions != nil:
		return s.overSessions(site, op)
	}
	return s.build(site)
}
