package join

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
)

// Recite implements flow.Reciter, for a join that no watermark frees.
func (j *symmetric) Recite(out *flow.Output) error {
	if j.pairs {
		if err := j.recitePairs(out); err != nil {
			return err
		}
	}
	for side, v := range j.verdicts {
		if v == noVerdict {
			continue
		}
		read := 0
		err := j.sides[side].rows.stored(func(key, row []byte, weight int64) error {
			matches, err := j.matchesOf(side, key, row)
			if read++; err == nil && read%j.pairer.limit == 0 {
				err = out.Pause()
			}
			if err != nil {
				return err
			}
			return j.judge.encoded(side, row, matches, weight, out)
		})
		if err != nil {
			return err
		}
	}
	return j.judge.buffer.Flush(out)
}

// recitePairs emits the pairs. It may not write, so it uses whichever indexes there are: left rows
// that are in the bag look for their partners, and those in the index are looked for.
func (j *symmetric) recitePairs(out *flow.Output) error {
	lefts := j.sides[left].rows
	anyIndexed := false
	inBag := func(visit func(key, row []byte, weight int64) error) error {
		return lefts.bag.Stored(func(key, row []byte, weight int64) error {
			if isMarker(row) {
				anyIndexed = true
				return nil
			}
			return visit(key, row, weight)
		})
	}
	if err := j.reciteProbes(left, inBag, j.pairer.probeInPlace, out); err != nil || !anyIndexed {
		return err
	}
	return j.reciteProbes(right, j.sides[right].rows.stored, j.pairer.probeIndex, out)
}

// reciteProbes emits the pairs that probe finds for stored rows of a side.
func (j *symmetric) reciteProbes(side int, rows rowSource, probe finder, out *flow.Output) error {
	return j.eachBatch(side, rows, func(b *changelog.Batch) error {
		j.keys.Encode(b, j.spec.keys[side])
		j.pairer.start(side, b)
		if err := j.pairBy(probe, side, b, out); err != nil {
			return err
		}
		return out.Pause()
	})
}

// ReciteInput implements flow.InputReciter.
func (j *symmetric) ReciteInput(input int, out *flow.Output) error {
	return j.eachBatch(input, j.sides[input].rows.stored, out.Emit)
}

// A rowSource visits some stored rows.
type rowSource func(visit func(key, row []byte, weight int64) error) error

// eachBatch visits stored rows of a side.
func (j *symmetric) eachBatch(side int, rows rowSource, visit func(*changelog.Batch) error) error {
	b := changelog.NewBatch(j.inputs[side].Types, 0)
	err := rows(func(_, row []byte, weight int64) error {
		b.AppendEncoded(row, weight)
		if !b.Full(j.pairer.limit) {
			return nil
		}
		defer b.Reset()
		return visit(b)
	})
	if err != nil || b.Len() == 0 {
		return err
	}
	return visit(b)
}

// matchesOf returns the matches of a stored row. One whose key is NULL has no tally, and so none.
func (j *symmetric) matchesOf(side int, key, row []byte) (int64, error) {
	if perRow := j.sides[side].perRow; perRow != nil {
		j.rowKey = append(append(j.rowKey[:0], key...), row...)
		t, err := perRow.get(j.rowKey)
		return t.matches, err
	}
	t, err := j.sides[1-side].perKey.get(key)
	return t.weight, err
}
