package order

import (
	"bytes"
	"math"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/sorted"
	"github.com/weirdb/weir/planner/plan"
)

// A ranker numbers a partition's entries as they are shown to it in order.
type ranker struct {
	*plan.TopN
	end int64 // the last number that is kept

	rows, number int64
	peers        []byte // the last sort key
}

func newRanker(op *plan.TopN) ranker {
	if op.Limit == plan.NoLimit {
		return ranker{TopN: op, end: math.MaxInt64}
	}
	if op.Unique != "" {
		return ranker{TopN: op, end: 2} // A second row shows that the key is not unique.
	}
	return ranker{TopN: op, end: op.Offset + op.Limit}
}

func (r *ranker) restart() { r.rows, r.number = 0, 0 }

// A placed is the copies of a row that are kept, and the number of the first.
type placed struct {
	sorted.Entry
	number int64
}

// next returns what is kept of the next entry, which may be no copies. It
// reports false for the first entry that is past the end.
func (r *ranker) next(e sorted.Entry) (placed, bool) {
	before := r.rows
	r.rows += e.Count
	if r.Ranking == plan.RowNumber {
		first := max(before, r.Offset)
		e.Count = max(min(r.rows, r.end)-first, 0)
		return placed{e, first + 1}, before < r.end
	}
	if before == 0 || !bytes.Equal(e.SortKey(), r.peers) {
		r.peers = append(r.peers[:0], e.SortKey()...)
		if r.number++; r.Ranking == plan.Rank {
			r.number = before + 1
		}
	}
	if r.Ranking == plan.Rank {
		e.Count = max(r.rows-max(before, r.Offset), 0)
	} else if r.number <= r.Offset {
		e.Count = 0
	}
	return placed{e, r.number}, r.number <= r.end && r.Limit != 0
}

// place appends what is kept of a partition's entries, and returns how many come before the end.
func (r *ranker) place(dst []placed, entries []sorted.Entry) ([]placed, int) {
	r.restart()
	for i, e := range entries {
		p, within := r.next(e)
		if !within {
			return dst, i
		}
		if p.Count > 0 {
			dst = append(dst, p)
		}
	}
	return dst, len(entries)
}

// compareHeads compares the first keys of two lists, of which an empty one is last.
func compareHeads[T interface{ Bytes() []byte }](a, b []T) int {
	if len(a) == 0 || len(b) == 0 {
		return len(b) - len(a)
	}
	return bytes.Compare(a[0].Bytes(), b[0].Bytes())
}

// A differ emits the difference between two tops of a partition.
type differ struct {
	*plan.TopN
	buffer flow.Buffer
	// sign is -1 where the rows of the top are to be taken out of the input.
	sign int64
}

func (d *differ) diff(before, after []placed, out *flow.Output) error {
	if d.Unique != "" {
		return d.diffUnique(before, after, out)
	}
	return d.diffRows(before, after, out)
}

func (d *differ) diffRows(before, after []placed, out *flow.Output) error {
	for len(before)+len(after) > 0 {
		var err error
		switch order := compareHeads(before, after); {
		case order == 0 && (!d.Numbered || before[0].number == after[0].number):
			// Only the last copies differ.
			p := after[0]
			if d.Ranking == plan.RowNumber {
				p.number += min(before[0].Count, p.Count)
			}
			p.Count -= before[0].Count
			err, before, after = d.emit(p, out), before[1:], after[1:]
		case order <= 0:
			p := before[0]
			p.Count = -p.Count
			err, before = d.emit(p, out), before[1:]
		default:
			err, after = d.emit(after[0], out), after[1:]
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// emit inserts a row's copies, or retracts them if their count is negative.
func (d *differ) emit(p placed, out *flow.Output) error {
	switch {
	case p.Count == 0:
		return nil
	case !d.Numbered:
		return d.buffer.AddEncoded(p.Row(), d.sign*p.Count, out)
	case d.Ranking != plan.RowNumber:
		return d.emitNumbered(p.Row(), p.number, p.Count, out)
	}
	copies := max(p.Count, -p.Count)
	for i := range copies {
		if err := d.emitNumbered(p.Row(), p.number+i, p.Count/copies, out); err != nil {
			return err
		}
	}
	return nil
}

func (d *differ) emitNumbered(row []byte, number, weight int64, out *flow.Output) error {
	last := len(d.buffer.Columns) - 1
	changelog.DecodeRow(d.buffer.Columns[:last], row)
	d.buffer.Columns[last].AppendWord(number)
	return d.buffer.EndRow(weight, out)
}
