package dml

import (
	"context"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

var errMergedTwice = sql.Errorf(sql.CardinalityViolation, "MERGE command cannot affect row a second time").
	WithHint("Ensure that not more than one source row matches any one target row.")

// merge carries out the actions of a batch of a MERGE's rows. The new rows are set aside, as those of an UPDATE are.
func (e *execution) merge(ctx context.Context, b *changelog.Batch) error {
	actions := b.Columns[e.Merge.Column]
	for _, action := range e.Merge.Actions {
		var rows []int32
		for row := range b.Len() {
			if string(actions.Value(row).Bytes) == string(action) {
				rows = append(rows, int32(row))
			}
		}
		if len(rows) == 0 {
			continue
		}
		if err := e.mergeRows(ctx, action, Part(b, rows)); err != nil {
			return err
		}
	}
	return nil
}

// mergeRows carries out one action.
func (e *execution) mergeRows(ctx context.Context, action parser.Action, b *changelog.Batch) error {
	if action != parser.Insert {
		return e.change(ctx, action, b)
	}
	inserted := e.rowAt(b, e.New)
	e.stamp(inserted)
	e.movedKeys = e.keysToCheck()
	if err := e.setAside(ctx, inserted); err != nil {
		return err
	}
	return e.done(ctx, b)
}
