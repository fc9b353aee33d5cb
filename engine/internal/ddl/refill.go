package ddl

import (
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/refill"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

// refillTable runs RESYNC on a table that reads messages.
func refillTable(ctx context.Context, r *Runner, t *catalog.Object) error {
	switch {
	case t.AppendOnly:
		return sql.Unsupported("RESYNC of %s, which has no primary key to find its rows by,", edit.Describe(t))
	case !refill.Possible(t):
		return sql.Unsupported("RESYNC of %s, whose messages cannot be read again,", edit.Describe(t))
	}
	warnings, err := r.Core.Refills.Run(ctx, t)
	r.warn(warnings)
	return err
}

// adviseRefill tells how the rows that a table has can get the values of its new column i.
func adviseRefill(e *edit.Editor, t *catalog.Object, i int) {
	if !refill.Possible(t) || !t.Columns[i].IsField() {
		return
	}
	notice := sql.Errorf(sql.SuccessfulCompletion, "column %q is NULL in the rows that table %q already has, until RESYNC", t.Columns[i].Name, t.Name).
		WithHint("To fill it from their messages, run ALTER TABLE %s.%s RESYNC.", function.QuoteIdentifier(t.Schema), function.QuoteIdentifier(t.Name))
	e.Notices = append(e.Notices, notice)
}
