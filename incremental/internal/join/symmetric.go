package join

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
)

// symmetric is the join of a view.
//
// Law:   each batch is joined to the other side as stored, and is then stored.
// That sums to the change of the whole join, in whatever order batches come.
// State: per side, key -> rows. For verdicts, the other side's weight per key;
// or with a condition, the matches per row. A row goes when it is retracted or
// when the frontier says that it can match nothing more. One whose key is NULL
// is stored only if it is output, for Recite.
// Cost:  per changed row, the other side's rows of its key, or those that a search
// finds. Where only counts are needed, one lookup, unless the verdict on the key's rows changes.
type symmetric struct {
	*spec
	sides  [2]side
	pairer *pairer
	judge  judge

	keys                changelog.Keys
	row, rowKey, probed []byte
	// recount is recountMatch, bound once.
	recount func(int, []byte, int64, *flow.Output) error
}

// A side is the state kept of one input. A table that is not needed is nil.
type side struct {
	rows *rowStore
	// perKey holds the side's weight per key, and perRow each row's tally.
	perKey, perRow *tallies
	// keyClock is the other input's frontier on the key's first column, and
	// bothClock the lesser of the two: the weight per key serves changes of either side.
	keyClock, bothClock *flow.Clock
	// At most one of these frees an interval join's rows.
	band    *band
	sweeper *sweeper
}

// The numbers of the left side's tables. The right's follow.
const (
	rowTable = iota
	tallyTable
	sweepTable
	indexTable    = 7
	tablesPerSide = 8
)

func (s *spec) newSymmetric(in *flow.Instance) (flow.Operator, error) {
	pairer, err := s.newPairer(in)
	if err != nil {
		return nil, err
	}
	j := &symmetric{spec: s, pairer: pairer, judge: s.newJudge(in)}
	j.recount = j.recountMatch
	for i := range j.sides {
		own, first := &j.sides[i], i*tablesPerSide
		judged, otherJudged := s.verdicts[i] != noVerdict, s.verdicts[1-i] != noVerdict
		switch {
		case s.Condition != nil && judged:
			own.perRow = &tallies{Map: in.Map(first + tallyTable)}
		case s.Condition == nil && otherJudged:
			own.perKey = &tallies{Map: in.Map(first + tallyTable)}
		}
		if s.comparesRows() || judged {
			own.rows, err = s.newRowStore(in, i, first+rowTable, first+indexTable, in.AppendOnly(i) && own.perRow == nil)
			if err != nil {
				return nil, err
			}
			pairer.placers[i] = own.rows.placer
		}
		if s.TimeKey != nil {
			own.keyClock, own.bothClock = in.Clock(1-i, s.keys[1-i][0]), in.Clock(flow.Own, s.keys[left][0])
		}
		if isBand(s.Expiry) {
			own.band = newBand(in, i, s.Expiry)
		} else if expiry := s.Expiry[i]; expiry != nil {
			own.sweeper = newSweeper(in, i, expiry, own, first+sweepTable)
		}
	}
	return j, nil
}

func (j *symmetric) Push(input int, b *changelog.Batch, out *flow.Output) error {
	j.keys.Encode(b, j.spec.keys[input])
	j.pairer.start(input, b)
	if j.comparesRows() {
		if err := j.pair(input, b, out); err != nil {
			return err
		}
	}
	if own := &j.sides[input]; own.rows != nil {
		own.rows.bag.Warm(b.Len(), func(row int) []byte { return own.band.keyAt(b, row, j.keys.At(row)) })
	}
	for row, weight := range b.Weights {
		var err error
		if !j.matchless(input, b, row) {
			err = j.absorb(input, b, row, out)
		} else if j.verdicts[input].showsUnmatched() && !j.Timed() {
			j.row = changelog.AppendRow(j.row[:0], b.Columns, row)
			err = j.sides[input].rows.add(j.keys.At(row), j.row, row, weight)
		}
		if err != nil {
			return err
		}
		if j.verdicts[input] != noVerdict {
			if err := j.judge.row(input, b.Columns, row, j.pairer.matches[row], weight, out); err != nil {
				return err
			}
		}
	}
	return nil
}

// pair joins a batch to the other side's rows.
func (j *symmetric) pair(input int, b *changelog.Batch, out *flow.Output) error {
	if j.pairer.onMatch = nil; j.sides[1-input].perRow != nil {
		j.pairer.onMatch = j.recount
	}
	return j.pairBy(j.pairer.probe, input, b, out)
}

// A finder finds the candidates for a row of a batch among the stored rows of a key.
type finder func(row int, key []byte, stored *rowStore, out *flow.Output) error

// pairBy joins a batch to the rows that probe finds.
func (j *symmetric) pairBy(probe finder, input int, b *changelog.Batch, out *flow.Output) error {
	other := &j.sides[1-input]
	if other.band == nil {
		if err := other.rows.bag.Prefetch(b.Len(), j.keys.At); err != nil {
			return err
		}
	}
	for row := range b.Len() {
		if j.matchless(input, b, row) {
			continue
		}
		for bucket, last := j.sides[input].band.reach(b, row); bucket <= last; bucket++ {
			key := j.keys.At(row)
			if other.band != nil {
				// The band builds other keys in the same memory while matches are counted.
				j.probed = append(j.probed[:0], other.band.keyIn(bucket, key)...)
				key = j.probed
			}
			if err := probe(row, key, other.rows, out); err != nil {
				return err
			}
		}
	}
	return j.pairer.flush(out)
}

// recountMatch adds a row of the batch to the matches of a stored row.
func (j *symmetric) recountMatch(row int, stored []byte, _ int64, out *flow.Output) error {
	side := 1 - j.pairer.side
	j.rowKey = append(append(j.rowKey[:0], j.sides[side].band.keyOf(stored, j.keys.At(row))...), stored...)
	before, err := j.sides[side].perRow.get(j.rowKey)
	if err != nil {
		return err
	}
	after := tally{before.weight, before.matches + j.pairer.batch.Weights[row]}
	if err := j.sides[side].perRow.set(j.rowKey, after); err != nil {
		return err
	}
	return j.judge.revise(side, stored, before.matches, after.matches, before.weight, out)
}

// absorb adds a row to its side's state, and sees that its matches are counted.
func (j *symmetric) absorb(input int, b *changelog.Batch, row int, out *flow.Output) error {
	own, key, weight := &j.sides[input], j.keys.At(row), b.Weights[row]
	if counts := j.sides[1-input].perKey; counts != nil && !j.pairs {
		other, err := counts.get(key)
		if err != nil {
			return err
		}
		j.pairer.matches[row] = other.weight
	}
	if own.perKey != nil {
		if err := j.countKey(input, key, weight, out); err != nil {
			return err
		}
	}
	if own.rows == nil {
		return nil
	}
	if own.sweeper != nil {
		if keep, err := own.sweeper.admit(key, b, row); !keep {
			return err
		}
	}
	j.row = changelog.AppendRow(j.row[:0], b.Columns, row)
	key = own.band.keyOf(j.row, key)
	if err := own.rows.add(key, j.row, row, weight); err != nil || own.perRow == nil {
		return err
	}
	j.rowKey = append(append(j.rowKey[:0], key...), j.row...)
	before, err := own.perRow.get(j.rowKey)
	if err != nil {
		return err
	}
	return own.perRow.set(j.rowKey, tally{before.weight + weight, j.pairer.matches[row]})
}

// countKey adds to a key's weight, and revises the verdicts on the other side's rows.
func (j *symmetric) countKey(input int, key []byte, weight int64, out *flow.Output) error {
	before, err := j.sides[input].perKey.add(key, weight)
	if v := j.verdicts[1-input]; err != nil || v.holds(before) == v.holds(before+weight) {
		return err
	}
	return j.sides[1-input].rows.each(key, func(row []byte, rowWeight int64) error {
		return j.judge.revise(1-input, row, before, before+weight, rowWeight, out)
	})
}

func (j *symmetric) Seal(out *flow.Output) error {
	for i := range j.sides {
		if err := j.sides[i].expire(); err != nil {
			return err
		}
	}
	return j.judge.buffer.Flush(out)
}
