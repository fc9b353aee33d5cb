package join

import (
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/sql"
)

// A padder puts the unmatched left rows of an ad-hoc outer join among the pairs, in the order of the left input.
// The output then does not depend on where batches end, so a query's pages by LIMIT and OFFSET do not overlap.
//
// Matches are noted in the order of their left rows, so a row that they pass over has none.
type padder struct {
	pairer *pairer
	// next is the first row of the left batch that is neither matched nor padded.
	next int32
	// For each row to emit: its left row, and its candidate in the pairer or else noCandidate.
	rows, candidates []int32
	// padded says that some of those have no candidate.
	padded bool
	result *changelog.Batch
}

const noCandidate = -1

// newAdHocPairer returns a pairer that also pads the unmatched left rows, if the join shows them.
func (s *spec) newAdHocPairer(in *flow.Instance) (*pairer, error) {
	p, err := s.newPairer(in)
	if err == nil && s.verdicts[left] == padUnmatched {
		p.padder = &padder{pairer: p, result: p.shown.Empty(0)}
	}
	return p, err
}

// noteMatch takes a candidate that has matched a row.
func (p *padder) noteMatch(row, candidate int32) {
	p.padUpTo(row)
	p.next = row + 1
	p.rows, p.candidates = append(p.rows, row), append(p.candidates, candidate)
}

func (p *padder) padUpTo(end int32) {
	for ; p.next < end; p.next++ {
		p.rows, p.candidates = append(p.rows, p.next), append(p.candidates, noCandidate)
		p.padded = true
	}
}

// finish emits the left batch's rows after its last match. The pairer has been flushed.
func (p *padder) finish(out *flow.Output) error {
	p.padUpTo(int32(p.pairer.batch.Len()))
	p.next = 0
	return p.emit(out)
}

// emit outputs the rows that have been noted.
func (p *padder) emit(out *flow.Output) error {
	defer p.forget()
	for from := 0; from < len(p.rows); from += p.pairer.limit {
		to := min(from+p.pairer.limit, len(p.rows))
		p.gather(p.rows[from:to], p.candidates[from:to])
		if err := out.Emit(p.result); err != nil {
			return err
		}
	}
	return nil
}

func (p *padder) forget() {
	p.rows, p.candidates, p.padded = p.rows[:0], p.candidates[:0], false
}

// gather fills result.
func (p *padder) gather(rows, candidates []int32) {
	batch, pairs := p.pairer.batch, &p.pairer.shown
	p.result.Reset()
	for i, column := range p.result.Columns {
		switch {
		case column == nil:
		case i < len(p.pairer.halves[left]):
			column.AppendRows(batch.Columns[i], rows)
		default:
			appendPadded(column, pairs.Columns[i], candidates)
		}
	}
	for i, candidate := range candidates {
		if candidate == noCandidate {
			p.result.Weights = append(p.result.Weights, batch.Weights[rows[i]])
		} else {
			p.result.Weights = append(p.result.Weights, pairs.Weights[candidate])
		}
	}
}

// appendPadded appends the values of some candidates, and a NULL for each noCandidate.
func appendPadded(to, from *sql.Vector, candidates []int32) {
	for {
		gap := slices.Index(candidates, noCandidate)
		if gap < 0 {
			to.AppendRows(from, candidates)
			return
		}
		if gap > 0 {
			to.AppendRows(from, candidates[:gap])
		}
		to.AppendNull()
		candidates = candidates[gap+1:]
	}
}
