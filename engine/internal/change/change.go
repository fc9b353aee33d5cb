// Package change describes what one step does to one relation, whether or not that fits in memory.
//
//	change.go     the description, and its way into a dataflow
//	collector.go  gathering one from the workers
//	updates.go    which columns its updates change
//	batches.go    small operations on batches
package change

import (
	"context"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/eventtime"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/storage"
)

// Frontiers gives the frontiers of a relation's time columns. A map is replaced, never changed.
type Frontiers = map[int]changelog.Frontier

// A Change is what one step does to a relation's rows.
type Change struct {
	// Rows came in time, and Behind came behind the watermark.
	Rows   []*changelog.Batch
	Behind []incremental.Behind
	// Differences, unless nil, tells what the updates among Rows change. A backlog does not keep it.
	Differences [][]uint64
	// Tardy is where a journal of format 1 has the rows that came behind the watermark.
	Tardy []*changelog.Batch
	// Spool, unless nil, holds further rows.
	Spool *storage.Spool
	// Truncates says that every row which the relation had before is retracted too.
	// Only a table's own input has it, and the table spells it out for its readers.
	Truncates bool
	// Silent marks a table's change that only fills new columns. None but its indexes hear of it.
	Silent bool
	// History, unless nil, has a table's changes in the order that they were made, with those that cancel.
	History []Segment
}

// A Segment is a part of a relation's history in one step.
type Segment struct {
	Rows  []*changelog.Batch
	Spool *storage.Spool
	// Ordered says that the changes happened one after another. Otherwise they happened at once.
	Ordered bool
	// ThenTruncates says that a truncation follows them. Only a table's own input has it.
	ThenTruncates bool
}

// Empty reports whether there is nothing in the change.
func (c Change) Empty() bool {
	return len(c.Rows)+len(c.Behind)+len(c.Tardy) == 0 && c.Spool == nil && c.History == nil && !c.Truncates
}

// InMemory returns all rows but those of the spool.
func (c Change) InMemory() []*changelog.Batch {
	rows := append(slices.Clip(c.Rows), c.Tardy...)
	for _, b := range c.Behind {
		rows = append(rows, b.Rows)
	}
	return rows
}

// Each yields all of the rows, some at a time.
func (c Change) Each(yield func([]*changelog.Batch) error) error {
	if err := yield(c.InMemory()); err != nil || c.Spool == nil {
		return err
	}
	return Slices(c.Spool.Read)(yield)
}

// EachBatch is Each for one batch at a time, which stops when ctx ends.
func (c Change) EachBatch(ctx context.Context, yield func(*changelog.Batch) error) error {
	return c.Each(func(batches []*changelog.Batch) error {
		for _, b := range batches {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if err := yield(b); err != nil {
				return err
			}
		}
		return nil
	})
}

// Retracts reports whether the change may retract a row.
func (c Change) Retracts() bool {
	return c.Spool != nil && c.Spool.Retracts || slices.ContainsFunc(c.InMemory(), (*changelog.Batch).Retracts)
}

// WithBehind adds the rows of a view's result that are behind its watermark.
func (c Change) WithBehind(b incremental.Behind) Change {
	if b.Rows != nil && b.Rows.Len() > 0 {
		c.Behind = append(c.Behind, b)
	}
	return c
}

// AddTo makes the change a part of a dataflow's input.
func (c Change) AddTo(in *incremental.Input) {
	if len(in.Batches) == 0 {
		in.Differences = c.Differences
	}
	in.Batches = append(append(in.Batches, c.Rows...), c.Tardy...)
	in.Behind = append(in.Behind, c.Behind...)
	if c.Spool != nil {
		in.More = Chain(in.More, Slices(c.Spool.Read))
	}
	for _, s := range c.History {
		in.History = append(in.History, incremental.Segment{Changes: s.Change().Each, Ordered: s.Ordered})
	}
}

// Change returns the segment's rows.
func (s Segment) Change() Change { return Change{Rows: s.Rows, Spool: s.Spool} }

// AsSegment returns all of a change's rows as happening at once.
func (c Change) AsSegment() Segment { return Segment{Rows: c.InMemory(), Spool: c.Spool} }

// sliceBytes is how much of a large change a dataflow is given at a time.
const sliceBytes = 4 << 20

// Slices gathers the batches that read yields, and that may be kept, into lots that are worth all workers' time.
func Slices(read func(yield func(*changelog.Batch) error) error) incremental.Slices {
	return func(yield func([]*changelog.Batch) error) error {
		var slice []*changelog.Batch
		size := 0
		err := read(func(b *changelog.Batch) error {
			slice, size = append(slice, b), size+b.Size()
			if size < sliceBytes {
				return nil
			}
			full := slice
			slice, size = nil, 0
			return yield(full)
		})
		if err != nil || slice == nil {
			return err
		}
		return yield(slice)
	}
}

// Chain returns what yields the batches of first, which may be nil, and then those of second.
func Chain(first, second incremental.Slices) incremental.Slices {
	if first == nil {
		return second
	}
	return func(yield func([]*changelog.Batch) error) error {
		if err := first(yield); err != nil {
			return err
		}
		return second(yield)
	}
}

// Mapped returns what yields the result of f for each lot of batches. It is nil if all is.
func Mapped(all incremental.Slices, f func([]*changelog.Batch) []*changelog.Batch) incremental.Slices {
	if all == nil {
		return nil
	}
	return func(yield func([]*changelog.Batch) error) error {
		return all(func(batches []*changelog.Batch) error { return yield(f(batches)) })
	}
}

// OfInput returns all of a dataflow's input as slices.
func OfInput(in incremental.Input) incremental.Slices {
	inMemory := Change{Rows: in.Batches, Behind: in.Behind}.Each
	if in.More == nil {
		return inMemory
	}
	return Chain(inMemory, in.More)
}

// Later returns, for each column, the later of two frontiers.
func Later(a, b Frontiers) Frontiers {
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

// ClosedBy reports whether any time of a row is behind its column's watermark.
func ClosedBy(at Frontiers, b *changelog.Batch, row int) bool {
	for column, f := range at {
		if times := b.Columns[column]; !times.IsNull(row) && times.Words[row] < f.Close {
			return true
		}
	}
	return false
}

// Closed returns the rows of a batch that ClosedBy is true of, each with the given frontiers.
func Closed(at Frontiers, b *changelog.Batch) incremental.Behind {
	closed := incremental.Behind{Rows: SelectWhere(b, func(row int) bool { return ClosedBy(at, b, row) })}
	closed.Frontiers = map[int][]changelog.Frontier{}
	for column, f := range at {
		closed.Frontiers[column] = slices.Repeat([]changelog.Frontier{f}, closed.Rows.Len())
	}
	return closed
}

// Separate divides the rows of a source or table by a verdict on them.
func Separate(obj *catalog.Object, rows *changelog.Batch, v eventtime.Verdict) (punctual *changelog.Batch, behind incremental.Behind) {
	own := make([]changelog.Frontier, len(v.Watermarks))
	for i, watermark := range v.Watermarks {
		own[i] = eventtime.Frontier(watermark, obj.Watermark.Lateness)
	}
	punctual = SelectWhere(rows, func(row int) bool {
		_, listed := slices.BinarySearch(v.Behind, int32(row))
		return !listed
	})
	return punctual, incremental.Behind{Rows: rows.Select(v.Behind), Frontiers: map[int][]changelog.Frontier{eventtime.Column(obj): own}}
}
