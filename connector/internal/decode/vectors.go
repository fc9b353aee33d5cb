package decode

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
)

// A format that is stored by column gives each message of a block one row, and fills the fields a vector at a time.
// It calls BeginRows, and then for each field either FillMissing, or Vector and EndVector.

// A FieldColumn is the column of a Field.
type FieldColumn struct {
	catalog.Column
	// Kept says that the column is in the output.
	Kept bool
}

// FieldColumns returns the columns of a decoder's Fields.
func (s *Spec) FieldColumns() (columns []FieldColumn) {
	for i, c := range s.columns {
		if c.IsField() {
			columns = append(columns, FieldColumn{c, s.kept[i]})
		}
	}
	return columns
}

// BeginRows starts a row for each message of the block, and returns their count.
func (d *Decoder) BeginRows() int {
	n := len(d.Block.Messages)
	origins := slices.Grow(d.origins[:0], n)[:n]
	for message := range origins {
		origins[message] = int32(message)
	}
	d.origins = origins
	return n
}

// Vector returns the empty vector that takes the field's value for each row. It is nil if the column is not kept.
func (f *Field) Vector() *sql.Vector {
	if !f.kept {
		return nil
	}
	return f.out
}

// FailValue makes a dead letter of a row whose value does not fit a field. The field's vector has NULL for it.
func (d *Decoder) FailValue(f *Field, row int, err error) { d.failRow(row, f.column, err) }

// EndVector applies a field's NOT NULL to its vector.
func (d *Decoder) EndVector(f *Field) {
	if f.notNull && f.out.HasNulls() {
		d.refuseNulls(f, f.out)
	}
}

// FailNull is FailValue for a NULL in a field that is NOT NULL.
func (d *Decoder) FailNull(f *Field, row int) { d.failRow(row, f.column, errNull) }

// FillMissing gives a field its default, or NULL, in every row.
func (d *Decoder) FillMissing(f *Field) {
	for row := range d.origins {
		if f.kept {
			f.out.Append(f.missing)
		}
		if f.notNull && f.missing.Null {
			d.FailNull(f, row)
		}
	}
}

// A Speller reads values that are given as text, as a decoder does those of a message, into any vector.
type Speller struct {
	decoder *Decoder
	field   Field
}

// NewSpeller returns a speller that follows the decoder's options, and is for the same goroutine.
func (d *Decoder) NewSpeller() *Speller { return &Speller{decoder: d} }

// Text appends the value that a string spells.
func (s *Speller) Text(v *sql.Vector, text []byte) error {
	s.field.out, s.field.kept = v, true
	if v.Type.Array && (s.field.element == nil || s.field.element.Type != v.Type.Elem()) {
		s.field.element = sql.NewVector(v.Type.Elem(), 1)
	}
	return s.decoder.SetText(&s.field, text)
}

// Number appends the value that a decimal number stands for. For a time or an interval, that is a count of the unit that an option gives.
func (s *Speller) Number(v *sql.Vector, number []byte) error {
	return s.decoder.number(v, number, Meaning{})
}
