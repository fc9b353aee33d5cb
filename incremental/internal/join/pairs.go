package join

import (
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// narrowBytes is the size of a row below which it is not worth measuring.
const narrowBytes = changelog.BatchBytes / changelog.BatchRows

// A pairer gathers candidate pairs of a row of a batch and a stored row, a chunk
// at a time, tests them and emits those that match.
type pairer struct {
	emits     bool
	condition *expr.Program
	sieve     *expr.Program
	env       *function.Env
	limit     int
	// placers has those of the sides whose rows search an index.
	placers [2]*placer
	// decisive, if set, is the verdict that is all that the matches are needed for.
	decisive verdict
	// testsEarly says to look for that verdict before a chunk is full, and offered counts the row's candidates so far.
	testsEarly bool
	offered    uint
	// padder, if set, emits the unmatched rows among the pairs.
	padder *padder
	// joined has the left columns, then the right, but only those that are needed.
	joined *changelog.Batch
	halves [2][]*sql.Vector
	// shown is joined less the columns that only the condition needs.
	shown  changelog.Batch
	passed *changelog.Batch

	// The batch that is being paired, and its side.
	batch *changelog.Batch
	side  int
	// matches sums, for each row of the batch, the weights of its matches.
	matches []int64
	// onMatch, if set, is told of each match and its stored row.
	onMatch func(row int, stored []byte, storedWeight int64, out *flow.Output) error
	// onFailure, which needs onMatch, is told likewise of each candidate for which the condition fails.
	onFailure func(row int, stored []byte, storedWeight int64, out *flow.Output) error

	// For each candidate: its row in the batch, and the stored row's weight and bytes.
	rows          []int32
	storedWeights []int64
	storedEnds    []int
	storedRows    []byte
	bytes         int
	// sifted lists the candidates that have passed the sieve.
	sifted []int32
	// rowBytes bounds what a pair takes from any row of the batch.
	rowBytes int
}

func (s *spec) newPairer(in *flow.Instance) (*pairer, error) {
	types := slices.Concat(in.InputTypes(left), in.InputTypes(right))
	p := &pairer{emits: s.pairs, env: in.Env, limit: in.BatchRows, joined: changelog.NewBatch(types, 0)}
	var err error
	if s.Condition != nil || s.Sieve != nil {
		if p.condition, err = expr.CompileWhere(s.Condition); err != nil {
			return nil, err
		}
	}
	if s.Sieve != nil {
		if p.sieve, err = expr.CompileWhere(s.Sieve); err != nil {
			return nil, err
		}
	}
	tested := expr.Columns(s.Condition, s.Sieve)
	p.shown.Columns = make([]*sql.Vector, len(types))
	for i, column := range p.joined.Columns {
		if s.pairs && (s.read == nil || s.read[i]) {
			p.shown.Columns[i] = column
		} else if !slices.Contains(tested, i) {
			p.joined.Columns[i] = nil
		}
	}
	p.passed = p.shown.Empty(0)
	width := len(in.InputTypes(left))
	p.halves = [2][]*sql.Vector{p.joined.Columns[:width], p.joined.Columns[width:]}
	return p, nil
}

// start begins the pairing of a batch.
func (p *pairer) start(side int, b *changelog.Batch) {
	p.side, p.batch, p.rowBytes = side, b, 0
	p.placers[side].start(b)
	for i, column := range p.halves[side] {
		if column != nil {
			p.rowBytes += b.Columns[i].Widest()
		}
	}
	p.matches = slices.Grow(p.matches[:0], b.Len())[:b.Len()]
	clear(p.matches)
}

// add takes a candidate. The stored row's values start at the given offset.
func (p *pairer) add(row int, stored []byte, offset int, weight int64, out *flow.Output) error {
	changelog.DecodeRow(p.halves[1-p.side], stored[offset:])
	p.rows, p.storedWeights = append(p.rows, int32(row)), append(p.storedWeights, weight)
	if p.onMatch != nil {
		p.storedRows = append(p.storedRows, stored...)
		p.storedEnds = append(p.storedEnds, len(p.storedRows))
	}
	p.bytes += len(stored)
	if p.rowBytes < narrowBytes {
		p.bytes += p.rowBytes
	} else {
		p.bytes += p.batch.BytesIn(row, row+1)
	}
	if len(p.rows) < p.limit && p.bytes < changelog.BatchBytes {
		return nil
	}
	return p.flush(out)
}

// flush deals with the candidates gathered so far.
func (p *pairer) flush(out *flow.Output) error {
	if len(p.rows) == 0 {
		return nil
	}
	for i, column := range p.halves[p.side] {
		if column != nil {
			column.AppendRows(p.batch.Columns[i], p.rows)
		}
	}
	for i, row := range p.rows {
		p.joined.Weights = append(p.joined.Weights, p.batch.Weights[row]*p.storedWeights[i])
	}
	p.shown.Weights = p.joined.Weights
	err := p.test(out)
	p.joined.Reset()
	p.rows, p.storedWeights, p.bytes = p.rows[:0], p.storedWeights[:0], 0
	p.storedEnds, p.storedRows = p.storedEnds[:0], p.storedRows[:0]
	return err
}

func (p *pairer) test(out *flow.Output) error {
	if p.condition == nil {
		for i := range p.rows {
			if err := p.match(i, out); err != nil {
				return err
			}
		}
		return p.emit(nil, out)
	}
	return out.Evaluate(p.condition, p.joined, nil, func(r expr.Result) error {
		if err := p.noteFailures(r.Failures, out); err != nil {
			return err
		}
		return p.pass(r.Rows, out)
	})
}

func (p *pairer) noteFailures(failures []function.Failure, out *flow.Output) error {
	if p.onFailure == nil {
		return nil
	}
	for _, f := range failures {
		if err := p.onFailure(int(p.rows[f.Row]), p.storedRow(int(f.Row)), p.storedWeights[f.Row], out); err != nil {
			return err
		}
	}
	return nil
}

// pass deals with the candidates that meet the condition.
func (p *pairer) pass(candidates []int32, out *flow.Output) error {
	if p.sieve != nil {
		var err error
		p.sifted, err = p.sieve.Sift(p.sifted[:0], p.env, p.joined.Columns, len(p.rows), candidates)
		if err != nil {
			return err
		}
		candidates = p.sifted
	}
	for _, i := range candidates {
		if err := p.match(int(i), out); err != nil {
			return err
		}
	}
	if !p.emits || len(candidates) == 0 {
		return out.Interrupted()
	}
	return p.emit(candidates, out)
}

// emit outputs the candidates that have just matched. Nil stands for all.
func (p *pairer) emit(candidates []int32, out *flow.Output) error {
	if p.padder != nil {
		if p.padder.padded {
			return p.padder.emit(out)
		}
		p.padder.forget()
	}
	if candidates == nil || len(candidates) == len(p.rows) {
		return out.Emit(&p.shown)
	}
	p.passed.Reset()
	p.passed.AppendRows(&p.shown, candidates)
	return out.Emit(p.passed)
}

func (p *pairer) match(candidate int, out *flow.Output) error {
	row, weight := p.rows[candidate], p.storedWeights[candidate]
	p.matches[row] += weight
	if p.padder != nil {
		p.padder.noteMatch(row, int32(candidate))
	}
	if p.onMatch == nil {
		return nil
	}
	return p.onMatch(int(row), p.storedRow(candidate), weight, out)
}

// storedRow returns a candidate's stored row, which is kept only if onMatch is set.
func (p *pairer) storedRow(candidate int) []byte {
	start := 0
	if candidate > 0 {
		start = p.storedEnds[candidate-1]
	}
	return p.storedRows[start:p.storedEnds[candidate]]
}
