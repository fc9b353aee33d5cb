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
		err := j.sides[side].rows.Stored(func(key, row []byte, weight int64) error {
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

func (j *symmetric) recitePairs(out *flow.Output) error {
	return j.eachBatch(left, func(b *changelog.Batch) error {
		j.keys.Encode(b, j.spec.keys[left])
		j.pairer.start(left, b)
		if err := j.pairWith(left, b, out); err != nil {
			return err
		}
		return out.Pause()
	})
}

// ReciteInput implements flow.InputReciter.
func (j *symmetric) ReciteInput(input int, out *flow.Output) error {
	return j.eachBatch(input, out.Emit)
}

// eachBatch visits a side's stored rows.
func (j *symmetric) eachBatch(side int, visit func(*changelog.Batch) error) error {
	b := changelog.NewBatch(j.inputs[side].Types, 0)
	err := j.sides[side].rows.Stored(func(_, row []byte, weight int64) error {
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
