package join

import (
	"encoding/binary"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/storage"
)

// oneShot is the join of an ad-hoc query. It stores the right input, and then
// streams the left past it, so it never retracts and keeps the left's order.
type oneShot struct {
	*spec
	instance *flow.Instance
	pairer   *pairer
	judge    judge

	// The right input by key: its rows, or only their weights.
	rows   *rowStore
	counts *tallies
	// built says that the right input is complete, and stored how many rows it had.
	built  bool
	stored uint64
	// early holds left rows that came before that, from a subplan that the sides share.
	early    *storage.Bag
	earlyKey []byte
	released *changelog.Batch
	// If right rows get a verdict, each starts with its number, and all are listed.
	listed  *storage.Bag
	matched []uint64 // a bit per number

	keys changelog.Keys
	row  []byte
}

const numberBytes = 8

func (s *spec) openOneShot(in *flow.Instance) (*oneShot, error) {
	j := &oneShot{spec: s, instance: in, judge: s.newJudge(in)}
	var err error
	if j.pairer, err = s.newAdHocPairer(in); err != nil {
		return nil, err
	}
	if s.comparesRows() {
		if err := j.openRows(); err != nil {
			return nil, err
		}
	} else {
		j.counts = &tallies{Map: in.Map(0)}
	}
	if s.verdicts[right] != noVerdict {
		j.listed, j.rows.offset = in.Bag(1, true), numberBytes
		j.pairer.onMatch = func(_ int, stored []byte, _ int64, _ *flow.Output) error {
			number := binary.BigEndian.Uint64(stored)
			j.matched[number/64] |= 1 << (number % 64)
			return nil
		}
	}
	return j, nil
}

// openRows readies the join to store the right rows, and to find a left row's matches among them.
func (j *oneShot) openRows() (err error) {
	if !j.pairs {
		// Where a pair can fail, testing fewer of them would hide errors.
		j.pairer.decisive, j.pairer.testsEarly = j.verdicts[left], !expr.CanFail(j.Condition)
	}
	j.rows, err = j.newRowStore(j.instance, right, 0, 3, j.instance.AppendOnly(right))
	if err != nil || j.Search == nil {
		return err
	}
	j.pairer.placers[left], err = newPlacer(&j.Search[left], j.instance.Env)
	return err
}

// Satisfied reports that an empty right input leaves nothing to output.
func (j *oneShot) Satisfied() bool {
	return j.built && j.stored == 0 && (j.verdicts[left] == noVerdict || j.verdicts[left] == keepMatched)
}

func (j *oneShot) Push(input int, b *changelog.Batch, out *flow.Output) error {
	switch {
	case input == right:
		return j.store(b)
	case j.built:
		return j.probe(b, out)
	default:
		return j.hold(b)
	}
}

// hold keeps left rows until the right input is ready for them.
func (j *oneShot) hold(b *changelog.Batch) error {
	if j.early == nil {
		j.early, j.earlyKey = j.instance.Bag(2, true), changelog.AppendWordKey(nil, int64(j.instance.Shard))
		j.released = changelog.NewBatch(j.instance.InputTypes(left), 0)
	}
	for row, weight := range b.Weights {
		j.row = changelog.AppendRow(j.row[:0], b.Columns, row)
		if err := j.early.Add(j.earlyKey, j.row, weight); err != nil {
			return err
		}
	}
	return nil
}

func (j *oneShot) store(b *changelog.Batch) error {
	j.keys.Encode(b, j.spec.keys[right])
	if j.rows != nil {
		j.rows.placer.start(b)
	}
	for row, weight := range b.Weights {
		j.row = j.row[:0]
		if j.listed != nil {
			j.row = binary.BigEndian.AppendUint64(j.row, j.stored)
		}
		j.stored++
		var err error
		if j.rows != nil {
			j.row = changelog.AppendRow(j.row, b.Columns, row)
		}
		switch {
		case j.matchless(right, b, row):
		case j.rows != nil:
			err = j.rows.add(j.keys.At(row), j.row, row, weight)
		default:
			_, err = j.counts.add(j.keys.At(row), weight)
		}
		if err == nil && j.listed != nil {
			err = j.listed.Add(nil, j.row, weight)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *oneShot) Finish(input int, out *flow.Output) error {
	if input != right {
		return nil
	}
	if j.built = true; j.listed != nil {
		j.matched = make([]uint64, j.stored/64+1)
	}
	return j.release(out)
}

// release joins the left rows that were held.
func (j *oneShot) release(out *flow.Output) error {
	if j.early == nil {
		return nil
	}
	c := j.early.Rows(j.earlyKey)
	for more := c.Next(); more; {
		for j.released.Reset(); more && !j.released.Full(j.instance.BatchRows); more = c.Next() {
			j.released.AppendEncoded(c.Row(), c.Weight())
		}
		if err := out.Interrupted(); err != nil {
			return err
		}
		if err := j.probe(j.released, out); err != nil {
			return err
		}
	}
	if err := c.Err(); err != nil {
		return err
	}
	return j.early.Clear(j.earlyKey)
}

func (j *oneShot) probe(b *changelog.Batch, out *flow.Output) error {
	return j.probeBy(b, j.lookUp, out)
}

// probeBy joins left rows to the candidates that lookUp gives the pairer for each.
func (j *oneShot) probeBy(b *changelog.Batch, lookUp func(row int, out *flow.Output) error, out *flow.Output) error {
	j.keys.Encode(b, j.spec.keys[left])
	j.pairer.start(left, b)
	for row := range b.Len() {
		if !j.matchless(left, b, row) {
			if err := lookUp(row, out); err != nil {
				return err
			}
		}
	}
	if err := j.pairer.flush(out); err != nil || j.verdicts[left] == noVerdict {
		return err
	}
	if j.pairer.padder != nil {
		return j.pairer.padder.finish(out)
	}
	for row, weight := range b.Weights {
		if err := j.judge.row(left, b.Columns, row, j.pairer.matches[row], weight, out); err != nil {
			return err
		}
	}
	return j.judge.buffer.Flush(out)
}

func (j *oneShot) lookUp(row int, out *flow.Output) error {
	if j.rows == nil {
		found, err := j.counts.get(j.keys.At(row))
		j.pairer.matches[row] = found.weight
		return err
	}
	return j.pairer.probe(row, j.keys.At(row), j.rows, out)
}

func (j *oneShot) Seal(out *flow.Output) error {
	if j.listed == nil {
		return nil
	}
	c := j.listed.Rows(nil)
	for c.Next() {
		if err := j.instance.Poll(); err != nil {
			return err
		}
		number := binary.BigEndian.Uint64(c.Row())
		matches := int64(j.matched[number/64] >> (number % 64) & 1)
		if err := j.judge.encoded(right, c.Row()[numberBytes:], matches, c.Weight(), out); err != nil {
			return err
		}
	}
	if err := c.Err(); err != nil {
		return err
	}
	return j.judge.buffer.Flush(out)
}
