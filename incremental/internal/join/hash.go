package join

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
)

const (
	// maxHashBytes keeps the offsets and row numbers of a hash table within 32 bits.
	maxHashBytes = 3 << 30
	// maxUnsearched is the most rows of one key that are all tested, where the plan has a way to search them.
	maxUnsearched = 128
)

// hashJoin is the join of an ad-hoc query while its right input fits in memory. It gives
// what oneShot does, but keeps the rows in columns, and helpers can probe them at once.
// If memory runs short, it hands all that it has to a oneShot, whose tables spill.
// It does the same if a key has so many rows that they are better searched.
type hashJoin struct {
	*spec
	instance *flow.Instance
	// stored has the right rows that can match, and early the left ones that came before those were complete.
	stored     *changelog.Batch
	early      []*changelog.Batch
	earlyBytes int
	matchable  []int32

	// prober is set once the right input is complete, unless overflow has taken over.
	prober   *prober
	overflow *oneShot
}

// newAdHoc returns the operator of an ad-hoc query's join.
func (s *spec) newAdHoc(in *flow.Instance) (flow.Operator, error) {
	if len(s.keys[right]) == 0 || s.verdicts[right] != noVerdict {
		return s.openOneShot(in)
	}
	return &hashJoin{spec: s, instance: in, stored: changelog.NewBatch(in.InputTypes(right), 0)}, nil
}

// Satisfied reports that an empty right input leaves nothing to output.
func (j *hashJoin) Satisfied() bool {
	if j.overflow != nil {
		return j.overflow.Satisfied()
	}
	return j.prober != nil && j.stored.Len() == 0 && (j.verdicts[left] == noVerdict || j.verdicts[left] == keepMatched)
}

func (j *hashJoin) Push(input int, b *changelog.Batch, out *flow.Output) error {
	switch {
	case j.overflow != nil:
		return j.overflow.Push(input, b, out)
	case input == right:
		j.store(b)
	case j.prober != nil:
		return j.prober.Push(input, b, out)
	default:
		j.hold(b)
	}
	if bytes := hashTableBytes(j.stored) + j.earlyBytes; bytes > maxHashBytes || !j.instance.Roomy(bytes) {
		return j.spill(out)
	}
	return nil
}

func (j *hashJoin) store(b *changelog.Batch) {
	hasNulls := false
	for _, column := range j.strict[right] {
		hasNulls = hasNulls || b.Columns[column].HasNulls()
	}
	if !hasNulls {
		j.stored.AppendRange(b, 0, b.Len())
		return
	}
	j.matchable = j.matchable[:0]
	for row := range b.Len() {
		if !j.matchless(right, b, row) {
			j.matchable = append(j.matchable, int32(row))
		}
	}
	j.stored.AppendRows(b, j.matchable)
}

func (j *hashJoin) hold(b *changelog.Batch) {
	const vectorBytes = 128
	j.early = append(j.early, b.Clone())
	j.earlyBytes += b.Size() + vectorBytes*len(b.Columns)
}

// spill hands the rows so far to a oneShot.
func (j *hashJoin) spill(out *flow.Output) (err error) {
	j.overflow, err = j.openOneShot(j.instance)
	if err != nil {
		return err
	}
	for part := range j.stored.Parts(j.instance.BatchRows) {
		if err := out.Interrupted(); err != nil {
			return err
		}
		if err := j.overflow.Push(right, part, out); err != nil {
			return err
		}
	}
	j.stored = nil
	defer j.instance.Vacate()
	return j.release(j.overflow, out)
}

// release pushes the left rows that were held.
func (j *hashJoin) release(to flow.Operator, out *flow.Output) error {
	early := j.early
	j.early = nil
	for i, b := range early {
		if err := out.Interrupted(); err != nil {
			return err
		}
		if err := to.Push(left, b, out); err != nil {
			return err
		}
		early[i] = nil
	}
	return nil
}

func (j *hashJoin) Finish(input int, out *flow.Output) error {
	if j.overflow != nil {
		return j.overflow.Finish(input, out)
	}
	if input != right {
		return nil
	}
	table, err := j.newHashTable(j.instance, j.stored)
	if err != nil {
		return err
	}
	if j.Search != nil && table.mostRows() > maxUnsearched {
		if err := j.spill(out); err != nil {
			return err
		}
		return j.overflow.Finish(input, out)
	}
	j.prober, err = j.newProber(j.instance, table)
	if err != nil {
		return err
	}
	return j.release(j.prober, out)
}

// Fork implements flow.Forker.
func (j *hashJoin) Fork(input int) (flow.Operator, error) {
	if input != left || j.prober == nil || !flow.Concurrent(j.Condition, j.Sieve) {
		return nil, nil
	}
	return j.newProber(j.instance, j.prober.table)
}

func (j *hashJoin) Seal(out *flow.Output) error {
	if j.overflow != nil {
		return j.overflow.Seal(out)
	}
	j.stored, j.prober = nil, nil
	j.instance.Vacate()
	return nil
}
