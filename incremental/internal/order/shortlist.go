package order

import (
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
)

// maxShortlisted is the most rows up to a span's end for which helpers pick candidates.
const maxShortlisted = 1024

// Condenser implements flow.Combiner.
func (s *sorter) Condenser(_ int, pass func(input int, b *changelog.Batch) error) flow.Operator {
	if s.wanted() > maxShortlisted {
		return nil
	}
	return &shortlist{
		candidates: sorter{span: s.span, instance: s.instance, order: s.order, withTies: s.withTies},
		pass:       pass, rows: changelog.NewBatch(s.instance.Node.Types, 0),
	}
}

// A shortlist passes on those of one helper's rows that may be within a sorter's
// span. It keeps its cutoff from part to part, and ties in their order of arrival.
type shortlist struct {
	candidates sorter
	pass       func(input int, b *changelog.Batch) error
	rows       *changelog.Batch
}

func (l *shortlist) Push(_ int, b *changelog.Batch, out *flow.Output) error {
	if err := l.candidates.add(b); err != nil {
		return err
	}
	if len(l.candidates.data) < changelog.BatchBytes {
		return nil
	}
	return l.Seal(out)
}

func (l *shortlist) Seal(*flow.Output) error {
	s := &l.candidates
	for i, it := range s.items {
		l.rows.AppendEncoded(s.data[it.split:it.end], it.count)
		if !l.rows.Full(s.instance.BatchRows) && i+1 < len(s.items) {
			continue
		}
		if err := l.pass(0, l.rows); err != nil {
			return err
		}
		l.rows.Reset()
	}
	s.data, s.items, s.kept = s.data[:0], s.items[:0], 0
	return nil
}
