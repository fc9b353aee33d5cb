package txn

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/commit"
)

// AsWrite returns the rows as changes to a table, for the core to commit. The
// list must stay open and unchanged until the core has answered.
func (l *RowList) AsWrite(table *catalog.Object) commit.Write {
	if l.Spilled() {
		return commit.Write{Table: table, More: l.copies}
	}
	rows := make([]*changelog.Batch, len(l.blocks))
	for i, b := range l.blocks {
		rows[i] = b.rows.Clone()
	}
	return commit.Write{Table: table, Rows: rows}
}

// copies yields each block as a batch that may be kept. It changes nothing in the list, so any goroutine may call it.
func (l *RowList) copies(yield func([]*changelog.Batch) error) error {
	for i := range l.blocks {
		rows, err := l.read(i)
		if err != nil {
			return err
		}
		if i >= l.spilled {
			rows = rows.Clone()
		}
		if err := yield([]*changelog.Batch{rows}); err != nil {
			return err
		}
	}
	return nil
}
