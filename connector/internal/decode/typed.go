package decode

import (
	"errors"
	"fmt"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/sql"
)

// TypedEnvelope returns the envelope of a relation whose driver delivers typed rows.
func TypedEnvelope(obj *catalog.Object) *Envelope {
	return &Envelope{Name: "typed", Changes: replacesRows(obj)}
}

var errNoKey = errors.New("a delete or a truncate needs a table that has a primary key and is not APPEND ONLY")

// takeTyped fills the fields from a block's typed rows. Their values need no parsing, but are checked as any others.
func (d *Decoder) takeTyped() {
	n, rows := len(d.Block.Messages), d.Block.Rows
	if n == 0 {
		return
	}
	for message := range int32(n) {
		d.origins = append(d.origins, message)
		command := feed.Upsert
		if len(rows.Commands) > 0 {
			command = rows.Commands[message]
		}
		if d.spec.changing {
			d.Out.Commands = append(d.Out.Commands, command)
		} else if command != feed.Upsert {
			d.failures[message] = errNoKey
		}
	}
	for _, cell := range rows.Unchanged {
		if d.spec.changing {
			d.Out.Unchanged = append(d.Out.Unchanged, cell)
		} else {
			d.failRow(int(cell.Row), int(cell.Column), errors.New("the value was left out as unchanged, which needs a primary key"))
		}
	}
	for _, f := range d.fields {
		v := rows.Batch.Columns[f.column]
		if v.Type != f.out.Type || v.Len() != n {
			panic(fmt.Sprintf("column %q takes %d values of type %s, and was given %d of type %s", f.columnName, n, f.out.Type, v.Len(), v.Type))
		}
		if f.kept {
			f.out.AppendRange(v, 0, n)
		}
		if f.notNull && v.HasNulls() {
			d.refuseNulls(f, v)
		}
	}
}

// refuseNulls fails the rows that have NULL for a field, unless that stands for an unchanged value.
func (d *Decoder) refuseNulls(f *Field, v *sql.Vector) {
	unchanged := map[int32]bool{}
	for _, cell := range d.Out.Unchanged {
		if int(cell.Column) == f.column && cell.Kind == feed.Kept {
			unchanged[cell.Row] = true
		}
	}
	for row := range v.Len() {
		if v.IsNull(row) && !unchanged[int32(row)] {
			d.failRow(row, f.column, errNull)
		}
	}
}
