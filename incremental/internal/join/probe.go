package join

import (
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/sql"
)

// A prober joins left rows to a hashTable, and remembers nothing of them.
type prober struct {
	flow.Stateless
	*spec
	table  *hashTable
	pairer *pairer
	judge  judge

	// Scratch for one batch. partners has the table's row for each of the pairer's candidates.
	encoded                     changelog.Keys
	numbers, partners, admitted []int32
}

func (s *spec) newProber(in *flow.Instance, table *hashTable) (*prober, error) {
	pairer, err := s.newAdHocPairer(in)
	return &prober{spec: s, table: table, pairer: pairer, judge: s.newJudge(in)}, err
}

func (p *prober) Push(_ int, b *changelog.Batch, out *flow.Output) error {
	p.numbers = slices.Grow(p.numbers[:0], b.Len())[:b.Len()]
	p.table.find(b, p.keys[left], &p.encoded, p.numbers)
	p.pairer.env = out.Env()
	p.pairer.start(left, b)
	if !p.comparesRows() {
		p.count()
	} else if err := p.pair(out); err != nil {
		return err
	}
	switch p.verdicts[left] {
	case noVerdict:
		return nil
	case padUnmatched:
		return p.pairer.padder.finish(out)
	default:
		return p.emitVerdicts(b, out)
	}
}

// count finds each row's matches, as far as its verdict depends on them.
func (p *prober) count() {
	for row, number := range p.numbers {
		if number < 0 {
			continue
		}
		partners := p.table.rowsOf(number)
		p.pairer.matches[row] = max(int64(len(partners)), p.table.rows.Weights[partners[0]])
	}
}

// pair gives the pairer each row's candidates.
func (p *prober) pair(out *flow.Output) error {
	pairer := p.pairer
	limit := min(pairer.limit, 1+changelog.BatchBytes/(1+pairer.rowBytes+p.table.rowBytes))
	for row, number := range p.numbers {
		if number < 0 {
			continue
		}
		for _, partner := range p.table.rowsOf(number) {
			pairer.rows, p.partners = append(pairer.rows, int32(row)), append(p.partners, partner)
			if len(p.partners) < limit {
				continue
			}
			if err := p.flush(out); err != nil {
				return err
			}
			// Where the first matches decide the verdict, the others need not be found.
			if !p.pairs && p.verdicts[left].holds(pairer.matches[row]) {
				break
			}
		}
	}
	return p.flush(out)
}

// flush completes the candidates from the table, and has the pairer deal with them.
func (p *prober) flush(out *flow.Output) error {
	stored := p.table.rows
	for i, column := range p.pairer.halves[right] {
		if column != nil {
			column.AppendRows(stored.Columns[i], p.partners)
		}
	}
	for _, partner := range p.partners {
		p.pairer.storedWeights = append(p.pairer.storedWeights, stored.Weights[partner])
	}
	p.partners = p.partners[:0]
	return p.pairer.flush(out)
}

// emitVerdicts is judge.row for a whole batch, a column at a time.
func (p *prober) emitVerdicts(b *changelog.Batch, out *flow.Output) error {
	matches, buffer := p.pairer.matches, &p.judge.buffer
	p.admitted = p.admitted[:0]
	for row, weight := range b.Weights {
		admitted, err := p.judge.admits(left, matches[row], weight, out)
		if err != nil {
			return err
		}
		if admitted {
			p.admitted, buffer.Weights = append(p.admitted, int32(row)), append(buffer.Weights, weight)
		}
	}
	for i, column := range p.judge.own[left] {
		if column != nil {
			column.AppendRows(b.Columns[i], p.admitted)
		}
	}
	// Only a mark join has a column besides the left's.
	for _, column := range p.judge.others[left] {
		if column == nil {
			continue
		}
		for _, row := range p.admitted {
			column.Append(sql.BoolValue(matches[row] != 0))
		}
	}
	return buffer.Flush(out)
}
