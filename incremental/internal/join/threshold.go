package join

import (
	"bytes"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/sorted"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/storage"
)

// threshold is a view's join that compares one side's rows with the other's limits.
//
// Law:   a row is output once for each limit of its key that it passes.
// State: key, value, row -> count; and key -> limits. Values sort so that those
// that pass a limit come after it.
// Cost:  per changed row, its key's limits. A limit that moves within a step
// costs the rows between its old and its new place.
type threshold struct {
	*spec
	instance *flow.Instance
	operands [2]*expr.Program // by side
	width    int              // of the left rows
	rows     *sorted.Rows
	limits   *storage.Bag
	moves    *sorted.Changes

	joined, own []*sql.Vector
	usable      []int32
	place, row  []byte
	lo, hi      []byte
	buffer      flow.Buffer
}

func (s *spec) newThreshold(in *flow.Instance) (flow.Operator, error) {
	side := s.Threshold.Side
	j := &threshold{
		spec: s, instance: in, width: len(in.InputTypes(left)), joined: make([]*sql.Vector, len(s.types)),
		rows: sorted.New(in.Ordered(0)), limits: in.Bag(1, false), moves: sorted.NewChanges(in, 2), buffer: in.NewBuffer(nil),
	}
	j.buffer.Batch = s.newOutput()
	j.own = j.half(j.buffer.Columns, side)
	var err error
	if j.operands[side], err = expr.Compile(s.Threshold.Value); err == nil {
		j.operands[1-side], err = expr.Compile(s.Threshold.Limit)
	}
	return j, err
}

func (j *threshold) half(columns []*sql.Vector, side int) []*sql.Vector {
	if side == left {
		return columns[:j.width]
	}
	return columns[j.width:]
}

func (j *threshold) Push(input int, b *changelog.Batch, out *flow.Output) error {
	j.usable = j.usable[:0]
	for row := range b.Len() {
		if !j.matchless(input, b, row) {
			j.usable = append(j.usable, int32(row))
		}
	}
	if len(j.usable) == 0 {
		return nil
	}
	clear(j.joined)
	copy(j.half(j.joined, input), b.Columns)
	joined := &changelog.Batch{Columns: j.joined, Weights: b.Weights}
	return out.Evaluate(j.operands[input], joined, j.usable, func(r expr.Result) error { return j.addAll(input, b, r, out) })
}

// addAll adds the rows or the limits whose values are in r.
func (j *threshold) addAll(input int, b *changelog.Batch, r expr.Result, out *flow.Output) error {
	for _, row := range r.Rows {
		value := r.Columns[0].Value(int(row))
		if value.Null {
			continue
		}
		j.place = changelog.AppendKey(j.place[:0], b, j.keys[input], int(row))
		split := len(j.place)
		j.place = changelog.AppendOrderedValue(j.place, r.Columns[0].Type, value, changelog.Order{Desc: j.Threshold.Below})
		if input != j.Threshold.Side {
			j.moves.AddPlace(j.place, split, b.Weights[row])
		} else if err := j.addRow(b, int(row), split, out); err != nil {
			return err
		}
	}
	return j.moves.Settle()
}

// addRow joins the row that is at place to the limits as they were before this step.
func (j *threshold) addRow(b *changelog.Batch, row, split int, out *flow.Output) error {
	var passed int64
	c := j.limits.Rows(j.place[:split])
	for c.Next() {
		if err := j.instance.Poll(); err != nil {
			return err
		}
		if order := bytes.Compare(j.place[split:], c.Row()); order > 0 || order == 0 && j.Threshold.Inclusive {
			passed += c.Weight()
		}
	}
	if err := c.Err(); err != nil {
		return err
	}
	j.row = changelog.AppendRow(j.row[:0], b.Columns, row)
	if err := j.rows.Add(j.place, j.row, b.Weights[row]); err != nil || passed == 0 {
		return err
	}
	changelog.DecodeRow(j.own, j.row)
	return j.buffer.EndRow(passed*b.Weights[row], out)
}

func (j *threshold) Seal(out *flow.Output) error {
	err := j.moves.Take(func(key []byte, moves []sorted.Entry) error {
		var gained int64
		for i, move := range moves {
			if err := j.instance.Poll(); err != nil {
				return err
			}
			if err := j.limits.Add(key, move.Key[len(key):], move.Count); err != nil {
				return err
			}
			if gained += move.Count; gained == 0 {
				continue
			}
			if j.lo = edge(j.lo, move.Key, !j.Threshold.Inclusive); i+1 < len(moves) {
				j.hi = edge(j.hi, moves[i+1].Key, !j.Threshold.Inclusive)
			} else {
				j.hi = storage.PrefixEnd(j.hi, key)
			}
			if err := j.emitRange(gained, out); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return j.buffer.Flush(out)
}

// emitRange emits the rows from lo up to hi, which pass so many more limits than before.
func (j *threshold) emitRange(gained int64, out *flow.Output) error {
	c := j.rows.Ascend(j.lo, j.hi)
	for c.Next() {
		e := sorted.At(&c)
		changelog.DecodeRow(j.own, e.Row())
		if err := j.buffer.EndRow(gained*e.Count, out); err != nil {
			return err
		}
	}
	return c.Err()
}
