package decode

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/weirdb/weir/connector/internal/jsonscan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

var (
	errNull    = errors.New("the value is missing or null, but the column is NOT NULL")
	errNullKey = fmt.Errorf("%w; in a changing format, a key column that is declared NULL takes it", errNull)
)

// A Field is a column that is filled from a message's value.
type Field struct {
	// out is the output's vector if the column is kept, and else a scratch one.
	out  *sql.Vector
	kept bool
	// anyText says that the type is text of any length, and verbatim that a
	// plain string is therefore a value as it stands.
	anyText, verbatim bool
	// direct says that a plain string needs nothing but fromText.
	direct bool
	// isInstant says that the type is a date or a timestamp.
	isInstant bool
	// timestampZone is the zone in which a timestamp is read. It is nil for other types.
	timestampZone *time.Location
	second        knownSecond
	// namedAsWrapper says that a member of Kafka Connect's wrapper would fit the field.
	namedAsWrapper bool
	// These say that Debezium may send a placeholder, and MySQL a date of zeros, which is NULL.
	mayBeUnchanged, mayBeZeroDate bool
	// lacksPlaceholder says that Debezium may send null for an unchanged value.
	lacksPlaceholder bool
	// naturalBound is above the Naturals that fit an integer column. It is zero for other types.
	naturalBound int64
	// filled is the serial of the last row to be given a value, and match says how well that member's name fitted.
	filled uint64
	match  match
	// lastNull is the serial of the last row whose message had null for the field.
	lastNull uint64
	// written is the last value of a key column, as its message had it.
	written []byte

	// meaning is that of the message being read, and declared that of a message with no schema.
	meaning, declared Meaning
	name              string
	// columnName is for errors. Messages know the field by its name.
	columnName string
	// column is the field's place in the relation, and index that among the fields.
	column, index int
	notNull, key  bool
	// missing is the value of a row whose message leaves the field out.
	missing     sql.Value
	bytesPerRow int
	// element takes each element of an array column in turn, and elements has those of the array so far.
	element  *sql.Vector
	elements arrayBuilder
}

// fieldOfType returns a field that keeps its values in a vector of its own.
func fieldOfType(name string, t sql.Type) *Field {
	plain := t.Underlying()
	f := &Field{
		out: sql.NewVector(t, 1), kept: true, name: name, missing: sql.Null,
		anyText: plain == sql.Text.Type() || plain == sql.Varchar.Type(), isInstant: isInstant(t),
	}
	if t.Array {
		f.element = sql.NewVector(t.Elem(), 1)
	} else {
		f.naturalBound = map[sql.Kind]int64{sql.Int2: math.MaxInt16 + 1, sql.Int4: math.MaxInt32 + 1, sql.Int8: math.MaxInt64}[t.Kind]
	}
	return f
}

func (s *Spec) newField(column int) (*Field, error) {
	c := s.columns[column]
	f := fieldOfType(c.FieldName(), c.Type)
	f.kept, f.key, f.columnName, f.column, f.notNull = s.kept[column], s.keyed[column], c.Name, column, c.NotNull
	f.timestampZone = s.zoneOf(c.Type)
	f.namedAsWrapper = Closeness(f.name, "schema") > 0 || Closeness(f.name, "payload") > 0
	f.mayBeZeroDate = s.binlog && f.isInstant
	f.declared.nanoseconds = c.Nanoseconds
	f.setMeaning(f.declared)
	f.mayBeUnchanged, f.lacksPlaceholder = s.placeholder != nil && !c.Type.IsWord(), lacksPlaceholder(c.Type)
	if c.Default != nil {
		value := expr.Fold(c.Default, &function.Env{Zone: s.zone}, function.Zoned)
		if value.Op != expr.OpConst {
			return nil, sql.Unsupported("a default that is not constant, on column %q of a relation with a connector,", c.Name)
		}
		f.missing = value.Value
	}
	return f, nil
}

func (f *Field) setMeaning(m Meaning) {
	f.meaning = m
	f.verbatim = f.anyText && m.sense < decimal
	f.direct = !isJSON(f.out.Type) && !f.mayBeZeroDate && m.sense != byBranch
}

// vector returns the vector that the field's next value goes to.
func (f *Field) vector() *sql.Vector {
	if !f.kept {
		f.out.Reset()
	}
	return f.out
}

func (f *Field) put(v sql.Value) error {
	if v.Null && f.notNull {
		if f.key {
			return errNullKey
		}
		return errNull
	}
	if f.kept {
		f.out.Append(v)
	}
	return nil
}

// IsKey reports whether the field is part of the key of a changing format, or an input of one.
func (f *Field) IsKey() bool { return f.key }

// Blame puts the name of the field's column into an error.
func (f *Field) Blame(err error) error { return fmt.Errorf("column %q: %w", f.columnName, err) }

// Fields returns the fields, in the order of their columns.
func (d *Decoder) Fields() []*Field { return d.fields }

// KeyFields returns the fields of which IsKey holds.
func (d *Decoder) KeyFields() []*Field { return d.keys }

// SetNull gives NULL to a field of the row that has been begun.
func (d *Decoder) SetNull(f *Field) error {
	f.filled = d.serial
	return f.put(sql.Null)
}

// SetText gives a field of the row that has been begun a value that is spelled as text. Blank text is NULL for every type but a string.
func (d *Decoder) SetText(f *Field, text []byte) error {
	if f.takePlain(text) {
		f.filled = d.serial
		return nil
	}
	t := f.out.Type
	if len(bytes.TrimSpace(text)) == 0 && !mayBeBlank(t) {
		return d.SetNull(f)
	}
	f.filled = d.serial
	if err := checkText(text); err != nil {
		return err
	}
	if t.Array && t.Kind != sql.Record && text[0] == '[' && jsonscan.Value(text, 0) == len(text) {
		return d.array(f, text, Meaning{})
	}
	return d.fromText(f.vector(), text, Meaning{})
}

// takePlain gives the field a text that needs no check, or digits that fit, as most values are. It reports whether the text is one.
func (f *Field) takePlain(text []byte) bool {
	const safeDigits = 18 // that any bigint holds
	switch {
	case f.anyText && jsonscan.IsPlain(text):
		f.vector().AppendBytes(text)
		return true
	case f.naturalBound == 0 || len(text) > safeDigits:
		return false
	}
	n, digits := leadingDigits(text)
	if digits == 0 || digits < len(text) || n >= f.naturalBound {
		return false
	}
	f.vector().AppendWord(n)
	return true
}
