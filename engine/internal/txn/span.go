package txn

import (
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
)

// A Span is the latest changes of a Log.
type Span struct {
	Table *catalog.Object
	log   *Log
	from  int
}

// Removals returns the changes since a mark, for each table from which those may have removed a row. A nil mark stands for the start.
func (b *Buffer) Removals(since Mark) (spans []Span) {
	for i, l := range b.logs {
		from := 0
		if i < len(since) {
			from = since[i]
		}
		if l.removes && l.Len() > from && b.isCurrent(i) {
			spans = append(spans, Span{Table: l.Table, log: l, from: from})
		}
	}
	return spans
}

// Len returns the number of changes.
func (s Span) Len() int { return s.log.Len() - s.from }

// IgnoreRewrites lets the table's changes commit even if another transaction has written one of their rows back as it was.
func (s Span) IgnoreRewrites() { s.log.ignoresRewrites = true }

// Columns returns a copy of the changes that has only the given columns. It returns nil if that would take more than maxBytes.
func (s Span) Columns(ctx context.Context, columns []int, maxBytes int) (*changelog.Batch, error) {
	var copied *changelog.Batch
	for from := s.from; from < s.log.Len(); {
		rows, first, err := s.log.rows.BlockAt(ctx, from)
		if err != nil {
			return nil, err
		}
		rows = rows.Project(columns)
		if copied == nil {
			copied = rows.Empty(s.Len())
		}
		copied.AppendRange(rows, from-first, rows.Len())
		if copied.Size() > maxBytes {
			return nil, nil
		}
		from = first + rows.Len()
	}
	return copied, nil
}

// EachRow visits the changes in order.
func (s Span) EachRow(ctx context.Context, visit func(b *changelog.Batch, row int)) error {
	return s.log.rows.eachRow(ctx, s.from, s.log.Len(), func(b *changelog.Batch, row, _ int) error {
		visit(b, row)
		return nil
	})
}
