// Package match runs MATCH_RECOGNIZE.
//
// An attempt looks for the preferred match that starts at one row. A scan makes attempts, each where the last
// one says. It works on a span of a partition's rows in memory, after which more may follow: an attempt that
// needs those is undecided. The operators differ in which spans they scan, and in what they keep.
//
// Read it in this order:
//
//	match.go      the choice of an operator, and the one for ad-hoc queries
//	frame.go      rows in memory, and what is evaluated over all of them at once
//	scan.go       from attempt to attempt, and the rows that each gives
//	search.go     one attempt, by backtracking
//	condition.go  whether a variable takes a row
//	path.go       the rows taken so far, and the terms that read them; aggregate.go has the aggregates
//	outlook.go    the table that keeps backtracking linear; memo.go does what it can where that cannot
//	stream.go     the operator over a watermark; record.go has its state, and watch.go its long attempts
//	revise.go     the operator over rows that change
package match

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/sorted"
	"github.com/weirdb/weir/planner/plan"
)

// Build adds the stage of MATCH_RECOGNIZE.
func Build(site *flow.Site, op *plan.Match) *flow.Stage {
	return site.Sharded(func(in *flow.Instance) (flow.Operator, error) {
		s, err := newScanner(in, op)
		if err != nil {
			return nil, err
		}
		g := gatherer{scanner: s, order: sorted.Order(op.OrderBy), changes: sorted.NewChanges(in, 0)}
		switch {
		case in.AdHoc:
			g.changes.Whole = true
			return &oneShot{gatherer: g}, nil
		case op.Final:
			return newStream(g), nil
		default:
			return &reviser{gatherer: g, table: in.Ordered(1)}, nil
		}
	}, flow.Edge{From: site.From[0], Key: op.Partition})
}

// A gatherer is what the operators have in common: a scanner, and the rows that a step brings it.
// Rows that sort alike are in the order of their bytes, so a view and a query agree.
type gatherer struct {
	*scanner
	order   []changelog.Order
	changes *sorted.Changes
}

func (g *gatherer) Push(_ int, b *changelog.Batch, _ *flow.Output) error {
	return g.changes.Add(b, g.Partition, g.order)
}

// addEntries adds sorted rows to the frame.
func (g *gatherer) addEntries(entries []sorted.Entry) error {
	for _, e := range entries {
		if err := g.add(e.Row(), e.Count); err != nil {
			return err
		}
	}
	return nil
}

// oneShot scans each partition whole, and keeps nothing.
type oneShot struct {
	gatherer
	spans []span
}

func (o *oneShot) Seal(out *flow.Output) error {
	err := o.changes.Take(func(_ []byte, entries []sorted.Entry) error {
		from := o.rows.Len()
		if err := o.addEntries(entries); err != nil {
			return err
		}
		o.spans = append(o.spans, span{from: from, to: o.rows.Len(), closed: true})
		if o.isFull() {
			return o.scanSpans(out)
		}
		return nil
	})
	if err == nil {
		err = o.scanSpans(out)
	}
	if err != nil {
		return err
	}
	return o.buffer.Flush(out)
}

func (o *oneShot) scanSpans(out *flow.Output) error {
	if err := o.evaluate(out.Env(), o.spans...); err != nil {
		return err
	}
	for _, s := range o.spans {
		if _, err := o.scan(s, cursor{start: s.from}, s.to, 1, out); err != nil {
			return err
		}
	}
	o.spans = o.spans[:0]
	o.clear()
	return nil
}
