package txn

import (
	"context"

	"github.com/weirdb/weir/changelog"
)

// EachReversed is Each from the last row to the first.
func (l *RowList) EachReversed(ctx context.Context, yield func(*changelog.Batch) error) error {
	for number := len(l.blocks) - 1; number >= 0 && ctx.Err() == nil; number-- {
		rows, err := l.read(number)
		if err != nil {
			return err
		}
		if err := yield(rows.Reversed()); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
