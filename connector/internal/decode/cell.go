package decode

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/scaled"
	"github.com/weirdb/weir/sql"
)

// A binary format, such as Avro, reads a run of messages that have one schema straight into columns.
// Its parser finds each message's values, and notes them as a row of cells. The decoder then fills a column at a time.
//
// That way takes only what is sure to give one row a message. At any fault its rows are dropped and
// the messages are opened as records, one by one, so results and errors never depend on it.

// A CellParser is the parser of such a format.
type CellParser interface {
	RecordParser
	// ScanCells appends a row of cells for each of the first messages, while they have one schema and are well formed.
	// It returns their plan, which is nil if the first message's schema has none.
	ScanCells(cells []Cell, messages []feed.Message) ([]Cell, *CellPlan)
	// CellJSON returns the value of a ComplexCell from the last scan, as the message's record has it. It is valid until the next call.
	CellJSON(message []byte, column int, c Cell) ([]byte, error)
}

// A Cell is one value of a message. The zero Cell is null.
type Cell struct {
	// Word is a number, or the length of a value's bytes.
	Word int64
	// At is where a value's bytes begin in its message. In a ComplexCell it is for the parser's own use.
	At    uint32
	State CellState
	// Scale is a decimal's.
	Scale uint8
}

// A CellState says what a cell holds.
type CellState uint8

// The states of a cell.
const (
	NullCell CellState = iota
	// SimpleCell holds its value, as its column's Form says.
	SimpleCell
	// ComplexCell holds nothing, and the parser is asked for the value as JSON.
	ComplexCell
)

// A Form says how the simple cells of a column hold their values.
type Form uint8

// The forms. Each tells what a cell's Word is.
const (
	// NoForm is for a column that has no simple cells.
	NoForm Form = iota
	// IntegerForm is the number itself, and BooleanForm 0 or 1.
	IntegerForm
	BooleanForm
	// FloatForm and DoubleForm are as FloatCell makes them, and DecimalForm as DecimalCell does.
	FloatForm
	DoubleForm
	DecimalForm
	// TextForm and BytesForm are the length of the bytes that begin at At.
	TextForm
	BytesForm
	// SymbolForm is an index into the column's Symbols.
	SymbolForm
	// InstantForm is microseconds from 1970, within the years 1 to 9999.
	InstantForm
)

// FloatCell returns the cell of a floating-point number.
func FloatCell(f float64) Cell {
	if math.IsNaN(f) {
		return Cell{State: ComplexCell} // A column has only one NaN.
	}
	return Cell{Word: sql.FloatWord(f), State: SimpleCell}
}

// AppendFloat appends a number of 32 or 64 bits as a record has it, which is a string unless it is finite.
func AppendFloat(dst []byte, f float64, bits int) []byte {
	switch {
	case math.IsNaN(f):
		return append(dst, `"NaN"`...)
	case math.IsInf(f, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(f, -1):
		return append(dst, `"-Infinity"`...)
	default:
		return strconv.AppendFloat(dst, f, 'g', -1, bits)
	}
}

// DecimalCell returns the cell of a decimal, whose integer is big-endian and in two's complement.
func DecimalCell(integer []byte, scale int) Cell {
	// An integer of fixed size repeats its sign in front.
	for len(integer) > 1 && int8(integer[0]) == int8(integer[1])>>7 {
		integer = integer[1:]
	}
	n, small := scaled.Small(integer, scale)
	if !small {
		return Cell{State: ComplexCell}
	}
	return Cell{Word: n, Scale: uint8(scale), State: SimpleCell}
}

// A CellPlan says which fields the members of one schema's records fill.
type CellPlan struct {
	// Columns has an entry for each cell of a row.
	Columns []CellColumn
	schema  *Schema
	// missing holds the fields that no member fills.
	missing []*Field
}

// A CellColumn is a member of a record that fills a field.
type CellColumn struct {
	// Member is the index of the member.
	Member  int
	Form    Form
	symbols [][]byte
	field   *Field
}

// A CellMember is a member of a record, with the form that its values can have.
type CellMember struct {
	Name    string
	Form    Form
	Symbols [][]byte
}

// PlanCells returns the plan for records with these members, or nil if they are to be read one by one.
// A column has NoForm if its field cannot take the member's form as it is.
func (d *Decoder) PlanCells(s *Schema, members []CellMember) *CellPlan {
	if mayBeEvent(members) {
		return nil
	}
	plan := &CellPlan{schema: s, missing: slices.Clone(d.fields)}
	for i, m := range members {
		f, _ := d.find([]byte(m.Name))
		if f == nil {
			continue
		}
		at := slices.Index(plan.missing, f)
		if at < 0 {
			return nil // Two members compete for the field.
		}
		plan.missing = slices.Delete(plan.missing, at, at+1)
		column := CellColumn{Member: i, symbols: m.Symbols, field: f}
		if f.takes(m.Form, s.meanings[f.index]) {
			column.Form = m.Form
		}
		plan.Columns = append(plan.Columns, column)
	}
	if len(plan.Columns) == 0 || slices.ContainsFunc(plan.missing, (*Field).IsKey) {
		return nil
	}
	return plan
}

// mayBeEvent reports whether an envelope might take a record for a change event, whole or flattened.
func mayBeEvent(members []CellMember) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(members, func(m CellMember) bool { return m.Name == name })
	}
	isMarker := func(m CellMember) bool { return strings.HasPrefix(m.Name, "__") }
	isDebezium := has("op") && (has("after") || has("before") || has("source"))
	isBinlog := has("database") && has("data")
	return isDebezium || isBinlog || slices.ContainsFunc(members, isMarker)
}

// takes reports whether the field can be filled from simple cells of a form.
func (f *Field) takes(form Form, m Meaning) bool {
	if form == IntegerForm || form == TextForm {
		return true // The decoder can spell these as JSON, if it has to.
	}
	if f.key {
		return false // Its JSON is compared with the message's key.
	}
	switch t := f.out.Type; form {
	case BooleanForm:
		return t.Is(sql.Bool)
	case FloatForm:
		return t.Is(sql.Float4)
	case DoubleForm:
		return t.Is(sql.Float8)
	case DecimalForm:
		return t.Is(sql.Numeric)
	case BytesForm:
		return t.Is(sql.Bytea) && m.sense == octets && !f.mayBeUnchanged
	case SymbolForm:
		return f.anyText && m.sense < decimal
	case InstantForm:
		return f.timestampZone != nil
	default:
		return false
	}
}

// Name returns the name by which messages know the field.
func (f *Field) Name() string { return f.name }

// Type returns the type of the field's column.
func (f *Field) Type() sql.Type { return f.out.Type }
