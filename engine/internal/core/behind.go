package core

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/incremental"
)

// A watermark filters nothing. Every row goes to every reader, and one that came behind its
// partition's watermark goes with that watermark. Each view then decides whether it is too late.

// A behindRows names the rows of one of an input's batches that came behind the watermark.
type behindRows struct {
	Batch      int     `json:"batch"`
	Rows       []int32 `json:"rows"`
	Watermarks []int64 `json:"watermarks"`
}

// addJudged gives a relation more rows, with the verdict on them.
func (r *record) addJudged(id catalog.ID, b *changelog.Batch, v eventtime.Verdict) {
	if len(v.Behind) > 0 {
		in := r.input(id)
		in.Behind = append(in.Behind, behindRows{in.Batches, v.Behind, v.Watermarks})
	}
	r.add(id, b)
}

// change returns what an input does to its relation, truncations aside.
func (in *input) change(obj *catalog.Object) change {
	c := changeOf(in.all())
	if len(in.Behind) == 0 {
		c.punctual, c.tardy = in.batches, in.tardy
		return c
	}
	c.punctual = slices.Clone(c.all)
	for _, b := range in.Behind {
		punctual, behind := separate(obj, c.all[b.Batch], eventtime.Verdict{Behind: b.Rows, Watermarks: b.Watermarks})
		c.punctual[b.Batch], c.behind = punctual, append(c.behind, behind)
	}
	return c
}

// separate divides the rows of a source or table by a verdict on them.
func separate(obj *catalog.Object, rows *changelog.Batch, v eventtime.Verdict) (punctual *changelog.Batch, behind incremental.Behind) {
	own := make([]changelog.Frontier, len(v.Watermarks))
	for i, watermark := range v.Watermarks {
		own[i] = eventtime.Frontier(watermark, obj.Watermark.Lateness)
	}
	return without(rows, v.Behind), incremental.Behind{Rows: rows.Select(v.Behind), Frontiers: map[int][]changelog.Frontier{timeColumn(obj): own}}
}

// without returns a batch less some of its rows, which are in order.
func without(b *changelog.Batch, rows []int32) *changelog.Batch {
	return selectWhere(b, func(row int) bool {
		_, listed := slices.BinarySearch(rows, int32(row))
		return !listed
	})
}

// closedBy reports whether any time of a row is behind its column's watermark.
func closedBy(at frontiers, b *changelog.Batch, row int) bool {
	for column, f := range at {
		if times := b.Columns[column]; !times.IsNull(row) && times.Words[row] < f.Close {
			return true
		}
	}
	return false
}

func selectWhere(b *changelog.Batch, keep func(row int) bool) *changelog.Batch {
	var kept []int32
	for row := range b.Len() {
		if keep(row) {
			kept = append(kept, int32(row))
		}
	}
	return b.Select(kept)
}

// withBehind adds to a view's change the rows of its result that are behind its watermark.
func (c change) withBehind(b incremental.Behind) change {
	if b.Rows != nil && b.Rows.Len() > 0 {
		c.all, c.behind = append(slices.Clip(c.all), b.Rows), append(c.behind, b)
	}
	return c
}

// pass gives a reader a change of an input, with the frontiers of the rows that are behind if it has a use for them.
func (s *sequencer) pass(reader, input *node, c change) {
	id := input.obj.ID
	batches, behind := c.all, []incremental.Behind(nil)
	switch {
	case len(c.tardy) > 0 && reader.policy.NoLateness:
		batches = c.punctual
	case len(c.behind) > 0 && reader.usesFrontiersOf(input):
		batches, behind = c.punctual, c.behind
	}
	if b := reader.backfill; b != nil {
		batches, behind = b.admit(input, batches), b.admitBehind(input, behind)
	}
	if c.more != nil {
		reader.overflow[id] = c.overflowFor(reader, input)
	}
	s.deliver(reader, id, batches, behind...)
}

// usesFrontiersOf reports whether it matters to a node which of an input's rows are behind the watermark.
func (n *node) usesFrontiersOf(input *node) bool {
	return n.flow != nil && n.flow.UsesFrontiersOfRows(input.obj.ID)
}

// mayLeaveOut reports whether any of a node's readers could find a row that came with a verdict too late.
func (n *node) mayLeaveOut(rows *changelog.Batch, v eventtime.Verdict) bool {
	late := false
	for i, row := range v.Behind {
		late = late || rows.Columns[timeColumn(n.obj)].Words[row] < eventtime.Earlier(v.Watermarks[i], n.obj.Watermark.Lateness)
	}
	return slices.ContainsFunc(n.readers, func(reader *node) bool {
		behind := late || len(v.Behind) > 0 && reader.policy.NoLateness || reader.raisedAbove(n, rows)
		return behind && reader.flow != nil && reader.flow.MayLeaveOut(n.obj.ID)
	})
}
