package core

import (
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// An idle input would hold a union's windows open, and a join's rows in state. So the view
// raises that input's frontiers to those of the inputs that go on. It does so for itself
// alone: the input's own watermark, and its other views, stay as they are.

// A raise moves the frontiers by which a view reads one input.
type raise struct {
	View      catalog.ID `json:"view"`
	Input     catalog.ID `json:"input"`
	Frontiers frontiers  `json:"frontiers"`
}

// clocksBehind lists the sources and tables whose watermarks a node's frontiers follow from.
func (g *graph) clocksBehind(n *node) []*node {
	if n.Clock != nil {
		return []*node{n}
	}
	if n.clocks == nil && n.plan != nil {
		n.clocks = []*node{}
		for _, id := range n.plan.TimedRelations() {
			n.clocks = appendAbsent(n.clocks, g.clocksBehind(g.nodes[id])...)
		}
	}
	return n.clocks
}

func appendAbsent[T comparable](list []T, more ...T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// raiseIdleInputs adds to r the raises that are due.
func (s *sequencer) raiseIdleInputs(r *record) {
	now := s.arrival(r)
	for _, n := range s.meeting {
		for id, peers := range n.peers {
			own := s.clocksBehind(s.nodes[id])
			if slices.ContainsFunc(own, func(c *node) bool { return !c.silent(now) }) {
				continue
			}
			var others []*node
			for _, peer := range peers {
				others = appendAbsent(others, s.clocksBehind(s.nodes[peer])...)
			}
			watermark := watermarkWithout(own, others, now)
			if watermark == eventtime.None {
				continue
			}
			current := laterFrontiers(s.nodes[id].Frontiers, n.Raised[id])
			if next := laterFrontiers(current, s.frontiersAt(s.nodes[id], watermark)); !maps.Equal(next, current) {
				r.Raises = append(r.Raises, raise{n.obj.ID, id, next})
			}
		}
	}
}

// silent reports whether a node that keeps time has had no row for its idle_timeout, and is known to have none waiting.
func (n *node) silent(now int64) bool {
	if n.heldBy != nil || n.source != nil && !n.source.listening() || n.obj.Columns[timeColumn(n.obj)].ProcessingTime {
		return false
	}
	return n.Clock.Quiet(0, n.policy.IdleTimeout, now) && n.drained()
}

// watermarkWithout returns the least watermark of those of others that are not idle, if all of own are. Otherwise it returns None.
func watermarkWithout(own, others []*node, now int64) int64 {
	idle := func(n *node) bool {
		outlasts := func(other *node) bool { return other.Clock.Outlasts(n.Clock.Heard, n.policy.IdleTimeout, now) }
		return n.silent(now) && slices.ContainsFunc(others, outlasts)
	}
	active := slices.DeleteFunc(slices.Clone(others), idle)
	if len(active) == 0 || slices.ContainsFunc(own, func(n *node) bool { return !idle(n) }) {
		return eventtime.None
	}
	least := int64(eventtime.Final)
	for _, n := range active {
		least = min(least, n.Clock.Watermark)
	}
	return least
}

// frontiersAt returns the frontiers that a node would have if every clock behind it showed the given watermark.
func (s *sequencer) frontiersAt(n *node, watermark int64) frontiers {
	if n.Clock != nil {
		return frontiers{timeColumn(n.obj): eventtime.Frontier(watermark, n.obj.Watermark.Lateness)}
	}
	return n.flow.FrontiersGiven(func(id catalog.ID) frontiers { return s.frontiersAt(s.nodes[id], watermark) })
}

// laterFrontiers returns, for each column, the later of two frontiers.
func laterFrontiers(a, b frontiers) frontiers {
	if len(b) == 0 {
		return a
	}
	later := maps.Clone(b)
	for column, f := range a {
		if other, ok := b[column]; ok {
			f = incremental.Later(f, other)
		}
		later[column] = f
	}
	return later
}

// applyRaise carries out a raise, unless it is of a view that was being built and that a crash has removed.
func (s *sequencer) applyRaise(r raise) {
	n := s.nodes[r.View]
	if n == nil {
		return
	}
	if n.Raised == nil {
		n.Raised = map[catalog.ID]frontiers{}
	}
	n.Raised[r.Input] = r.Frontiers
	s.enqueue(n)
}

// raisesAmong returns a copy of a view's raises, less those of inputs that have no peers in the plan that replaces it.
func raisesAmong(raised map[catalog.ID]frontiers, peers map[catalog.ID][]catalog.ID) map[catalog.ID]frontiers {
	kept := maps.Clone(raised)
	maps.DeleteFunc(kept, func(id catalog.ID, _ frontiers) bool { return peers[id] == nil })
	return kept
}

// raisedAbove reports whether a node has raised a source or table above any of the given rows.
func (n *node) raisedAbove(input *node, rows *changelog.Batch) bool {
	column := timeColumn(input.obj)
	f, raised := n.Raised[input.obj.ID][column]
	return raised && slices.Min(rows.Columns[column].Words) < f.Close
}

// A partitionOf names a partition of a source.
type partitionOf struct {
	source    catalog.ID
	partition int32
}

// noteRaises records, before a chunk is judged, which views have raised its partition. A rebuild then decides as they did.
func (s *sequencer) noteRaises(r *record, n *node, chunk *connector.Chunk) {
	key := partitionOf{n.obj.ID, chunk.Partition}
	for _, reader := range n.readers {
		f, raised := reader.Raised[n.obj.ID][timeColumn(n.obj)]
		if !raised || reader.backfill != nil || f.Close <= n.Clock.Partition(chunk.Partition).Watermark || reader.raisesNoted[key] == f.Close {
			continue
		}
		if reader.raisesNoted == nil {
			reader.raisesNoted = map[partitionOf]int64{}
		}
		reader.raisesNoted[key] = f.Close
		b := changelog.NewBatch(raiseDecisions.Types(), 1)
		b.AppendValues(1, sql.WordValue(int64(reader.obj.ID)), sql.WordValue(int64(n.obj.ID)), sql.WordValue(s.NextRowIDs(1)),
			sql.WordValue(int64(chunk.Partition)), sql.WordValue(chunk.Offsets[0]), sql.WordValue(f.Close))
		r.add(raiseDecisions.ID, b)
	}
}

// forgetRaises adds to r the retraction of all that noteRaises has recorded of a source.
func (s *sequencer) forgetRaises(r *record, n *node) error {
	for _, reader := range n.readers {
		reader.raisesNoted = nil
		err := s.retractWhile(raiseDecisions.ID, ownedFor(reader.obj.ID, n.obj.ID), func(b *changelog.Batch) { r.add(raiseDecisions.ID, b) }, everyRow)
		if err != nil {
			return err
		}
	}
	return nil
}

// pastRaises returns what noteRaises has recorded of a view and a source.
func pastRaises(view, source catalog.ID, rows *storage.Snapshot) (past []eventtime.Decision, err error) {
	_, err = rows.Scan(raiseDecisions.ID, storage.Scan{Range: ownedFor(view, source)}, func(b *changelog.Batch) error {
		for i := range b.Len() {
			row := b.Row(i)
			past = append(past, eventtime.Decision{Partition: int32(row[3].Word), From: row[4].Word, To: row[4].Word, Time: row[5].Word})
		}
		return nil
	})
	return past, err
}
