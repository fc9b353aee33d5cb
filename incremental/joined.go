package incremental

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/deltajoin"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/storage"
)

// Joined is the change of a join that several views share, and how one view's join follows from it.
type Joined struct {
	Batches []*changelog.Batch
	Sharing *plan.Sharing
}

// A joinLeaf is a delta join in its place in a plan.
type joinLeaf struct {
	*deltajoin.Join
	node plan.NodeID
	// scans says what is read of each table.
	scans []*plan.Scan
	// arrangements has the name of each probe's arrangement, if it has one.
	arrangements [][]string
}

func (p *program) deltaJoin(site *flow.Site, op *plan.DeltaJoin) *flow.Stage {
	join, last := deltajoin.Build(site, op)
	l := &joinLeaf{Join: join, node: plan.NodeID(site.Number)}
	for _, t := range op.Tables {
		l.scans = append(l.scans, &plan.Scan{Relation: t.Relation})
	}
	for _, c := range op.Columns {
		l.scans[c.Table].Columns = append(l.scans[c.Table].Columns, c.Column)
	}
	for _, path := range op.Paths {
		names := make([]string, len(path))
		for i, probe := range path {
			if probe.Arrangement != nil {
				names[i] = probe.Arrangement.Name()
			}
		}
		l.arrangements = append(l.arrangements, names)
	}
	p.joins = append(p.joins, l)
	return last
}

// A joinStep readies a plan's delta joins for one step.
type joinStep struct {
	ctx  context.Context
	step *Step
	// probed is the plan's Probed.
	probed map[changelog.RelationID][]int
	// before has the finder of each relation's rows from before the step, once it has been needed.
	before  map[changelog.RelationID]*storage.Finder
	rewinds []*storage.Rewind
	// leaves lists the plan's, and then the ports that are to be fed a table's changes.
	leaves []leaf
	// feeds has the rows that come from shared joins.
	feeds []flow.Feed
}

func (s *joinStep) prepare(l *joinLeaf) error {
	if shared, ok := s.step.Joined[l.node]; ok {
		l.Sharing = shared.Sharing
		for _, b := range shared.Batches {
			s.feeds = append(s.feeds, flow.Feed{To: l.Shared, Batch: b})
		}
		return nil
	}
	// The table with the most changes goes first, since nothing then needs its rows from before them.
	order := make([]int, len(l.Tables))
	for i := range order {
		order[i] = i
	}
	size := func(table int) int { return s.step.Inputs[l.Tables[table].Relation].size() }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(size(b), size(a)) })
	for rank, table := range order {
		if size(table) == 0 {
			break
		}
		if err := s.preparePath(l, table, order[:rank]); err != nil {
			return err
		}
	}
	return nil
}

// size returns the number of an input's changes, or the greatest number if some are not in memory.
func (in Input) size() (rows int) {
	if in.More != nil {
		return math.MaxInt
	}
	for _, b := range in.Batches {
		rows += b.Len()
	}
	return rows
}

// preparePath has a table's changes fed to its path, unless they can match nothing. The earlier tables are read as after the step.
func (s *joinStep) preparePath(l *joinLeaf, start int, earlier []int) (err error) {
	path := l.Paths[start]
	for _, probe := range path[1:] {
		relation := l.Tables[probe.Table].Relation
		if in := s.step.Inputs[relation]; !probe.Pads && in.size() == 0 && in.Stored.Empty() {
			return nil
		}
	}
	finders := make([]deltajoin.Finders, len(path))
	for i := 1; i < len(path); i++ {
		after := slices.Contains(earlier, path[i].Table)
		finders[i].Table, err = s.finder(l.Tables[path[i].Table].Relation, after)
		if err == nil && path[i].Arrangement != nil {
			finders[i].Arrangement, err = s.finder(s.step.Arrangements[l.arrangements[start][i]], after)
		}
		if err != nil {
			return err
		}
	}
	l.Finders[start] = finders
	s.leaves = append(s.leaves, leaf{l.scans[start], l.Ports[start]})
	return nil
}

// finder returns that of a relation's rows after the step, or else before it.
func (s *joinStep) finder(relation changelog.RelationID, after bool) (*storage.Finder, error) {
	in := s.step.Inputs[relation]
	if after || in.size() == 0 {
		return in.Stored, nil
	}
	if f := s.before[relation]; f != nil {
		return f, nil
	}
	rewind := in.Stored.NewRewind()
	s.rewinds = append(s.rewinds, rewind)
	add := func(batches []*changelog.Batch) error {
		return rewind.Add(s.ctx, OnlyColumns(batches, s.probed[relation]))
	}
	err := add(in.Batches)
	if err == nil && in.More != nil {
		err = in.More(add)
	}
	if s.before == nil {
		s.before = map[changelog.RelationID]*storage.Finder{}
	}
	s.before[relation] = in.Stored.Before(rewind)
	return s.before[relation], err
}

// end lets go of the rows that the step has read.
func (s *joinStep) end(joins []*joinLeaf) {
	for _, l := range joins {
		clear(l.Finders)
	}
	for _, rewind := range s.rewinds {
		rewind.Close()
	}
}
