package upstream

import (
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// A Name is that of a table in its own database.
type Name struct{ Schema, Table string }

func (n Name) String() string { return n.Schema + "." + n.Table }

// A Table is an upstream table, and the form in which its rows are wanted. Two may have one Name.
type Table struct {
	Name
	// Shape is what Describe or a Revision last gave. A stream may be some way behind the time of that.
	Shape catalog.Shape
	// Columns lays out the batches. It includes the Shape's Key.
	Columns []Column
	// Copying says that a snapshot of the table is to be joined to the stream, which must then set each Part's After.
	Copying bool
	// SkipOld says that the changes from before the Shape was described are not wanted. They may be of any other shape.
	SkipOld bool
}

// A Column is one of a Table's.
type Column struct {
	// Name is that of one of the Shape's columns. If it is empty, the column is always NULL.
	Name string
	// Type is that of the Shape's column, or else one that reads its text without rounding.
	Type sql.Type
}

// Types returns the type of each column.
func (t *Table) Types() []sql.Type {
	types := make([]sql.Type, len(t.Columns))
	for i, c := range t.Columns {
		types[i] = c.Type
	}
	return types
}

// AppendText appends a value, given in PostgreSQL's text form, to a column. A time with no zone is in UTC.
func AppendText(column *sql.Vector, text []byte) error {
	// An assignment would drop the spaces that are beyond the length.
	if limit, limited := column.Type.Length(); limited && column.Type.Is(sql.Varchar) && len(text) > limit && utf8.RuneCount(text) > limit {
		return sql.Errorf(sql.StringDataRightTruncation, "value too long for type %s", column.Type)
	}
	return codec.ParseInto(column, text, time.UTC)
}

// An Altered is the error which says that some tables are not as their Shapes have them.
// The engine stores the revisions, and begins again with the new shapes.
type Altered struct{ Revisions []Revision }

func (a *Altered) Error() string {
	return fmt.Sprintf("%d upstream tables have been altered", len(a.Revisions))
}

// A Revision is the new definition of one table. The engine matches its columns with the former ones by name.
//
// The log from the last applied position on is then read with the new Shape. So unless the Doubt is
// AllValues, the driver must be able to give the changes from before the revision in the new form,
// with NULL for a column that was not there yet.
type Revision struct {
	// Table is an index into the tables that the driver was given.
	Table int
	Shape catalog.Shape
	Doubt Doubt
	// Refusal, unless nil, says why the table cannot be followed any further. The Shape is then not read.
	Refusal *sql.Error
}

// A Doubt says which values of a table may differ from those that its snapshot and the log have given.
type Doubt int

// The doubts.
const (
	// NoValues also says that each added column was NULL in all rows that there were.
	NoValues Doubt = iota
	// AddedValues is for added columns that have other values in those rows.
	AddedValues
	// AllValues is for a change that has rewritten, added or removed rows without logging them.
	AllValues
)

// Refuse returns the error that stops the table with an index.
func Refuse(table int, why *sql.Error) *Altered {
	return &Altered{Revisions: []Revision{{Table: table, Refusal: why}}}
}

// RefuseValue is Refuse for a value that a column cannot hold.
func RefuseValue(table int, column Column, cause error) *Altered {
	why := sql.Errorf(sql.DataException, "column %q, of type %s, cannot hold a value that it has upstream: %v", column.Name, column.Type, cause)
	return Refuse(table, why.WithHint("Change the value upstream, or list the table's columns and give this one a type that holds it."))
}
