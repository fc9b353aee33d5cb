package decode

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirdb/weir/sql"
)

// A sense is what a message's schema says that a value is.
type sense uint8

const (
	unstated      sense = iota // there is no schema
	literal                    // just what it looks like
	document                   // a string that holds JSON
	instant                    // a count of units from 1970
	span                       // a count of units: a time of day, or a duration
	variableScale              // an object with a decimal's scale and its unscaled integer
	structure                  // any other object
	// A string in any of the senses from here on is not its own text.
	decimal   // base64 of an unscaled integer
	octets    // base64
	bitString // base64, the lowest bit first
	ordinal   // the number of one of the symbols, from 1
	bitmask   // a bit for each of the symbols
	byBranch  // that of the branch of an Avro union which each value has
)

// A Meaning tells how to read a field's values, or those of its elements.
type Meaning struct {
	sense sense
	unit  time.Duration
	// size is a decimal's scale, or the length of a bit string.
	size    int
	symbols []string
	// members is nil unless a schema lists those of an object.
	members *members
	// nanoseconds says that the column was declared with more than six digits after the second.
	nanoseconds bool
}

// A Schema holds the meaning of each field, in the order of the decoder's fields.
type Schema struct {
	meanings []Meaning
	// matches says how closely the name of each field's member fits.
	matches []match
	// defaulted is a field that takes NULL and has another default, if there is one.
	defaulted *Field
}

const day = 24 * time.Hour

// meanings has the logical types of Debezium, Kafka Connect and Avro.
var meanings = map[string]Meaning{
	"io.debezium.time.Date":                   {sense: instant, unit: day},
	"io.debezium.time.Timestamp":              {sense: instant, unit: time.Millisecond},
	"io.debezium.time.MicroTimestamp":         {sense: instant, unit: time.Microsecond},
	"io.debezium.time.NanoTimestamp":          {sense: instant, unit: time.Nanosecond},
	"io.debezium.time.Time":                   {sense: span, unit: time.Millisecond},
	"io.debezium.time.MicroTime":              {sense: span, unit: time.Microsecond},
	"io.debezium.time.NanoTime":               {sense: span, unit: time.Nanosecond},
	"io.debezium.time.MicroDuration":          {sense: span, unit: time.Microsecond},
	"io.debezium.time.NanoDuration":           {sense: span, unit: time.Nanosecond},
	"io.debezium.data.Json":                   {sense: document},
	"io.debezium.data.VariableScaleDecimal":   {sense: variableScale},
	"io.debezium.data.Bits":                   {sense: bitString},
	"org.apache.kafka.connect.data.Date":      {sense: instant, unit: day},
	"org.apache.kafka.connect.data.Timestamp": {sense: instant, unit: time.Millisecond},
	"org.apache.kafka.connect.data.Time":      {sense: span, unit: time.Millisecond},
	"org.apache.kafka.connect.data.Decimal":   {sense: decimal},
	"decimal":                                 {sense: literal},
	"uuid":                                    {sense: literal},
	"date":                                    {sense: instant, unit: day},
	"time-millis":                             {sense: span, unit: time.Millisecond},
	"time-micros":                             {sense: span, unit: time.Microsecond},
	"timestamp-millis":                        {sense: instant, unit: time.Millisecond},
	"timestamp-micros":                        {sense: instant, unit: time.Microsecond},
	"timestamp-nanos":                         {sense: instant, unit: time.Nanosecond},
}

// MeaningOf returns the meaning of a type of Kafka Connect's or Avro's, given its logical type if it has one.
func MeaningOf(kind, logical string, parameters map[string]string) Meaning {
	m, known := meanings[strings.TrimPrefix(logical, "local-")]
	switch {
	case m.sense == decimal:
		m.size, _ = strconv.Atoi(parameters["scale"])
	case m.sense == bitString:
		m.size, _ = strconv.Atoi(parameters["length"])
	case known:
	case kind == "bytes" || kind == "fixed":
		m.sense = octets
	case kind == "struct" || kind == "record":
		m.sense = structure
	default:
		m.sense = literal
	}
	return m
}

// A connectSchema is the schema in Kafka Connect's JSON wrapper.
type connectSchema struct {
	Type, Name, Field string
	Parameters        map[string]string
	Items, Values     *connectSchema
	Fields            []connectSchema
	Optional          bool
	Default           any
}

func (d *Decoder) fromConnect(record connectSchema) *Schema {
	hasOp := slices.ContainsFunc(record.Fields, func(f connectSchema) bool { return f.Field == "op" })
	for _, f := range record.Fields {
		if d.IsEnvelope(hasOp) && f.Field == "after" && f.Type == "struct" {
			record = f
		}
	}
	s := d.NewSchema()
	for _, f := range record.Fields {
		d.Define(s, f.Field, f.meaning(), f.Optional && f.Default != nil)
	}
	return s
}

// meaning returns that of a value, or of an array's elements.
func (s *connectSchema) meaning() Meaning {
	if s.Items != nil {
		return s.Items.meaning()
	}
	m := MeaningOf(s.Type, s.Name, s.Parameters)
	if s.Values != nil {
		return m.WithValues(s.Values.meaning)
	}
	if s.Fields == nil {
		return m
	}
	return m.WithMembers(func() (list []Member) {
		for _, f := range s.Fields {
			list = append(list, Member{f.Field, f.meaning()})
		}
		return list
	})
}

// IsEnvelope reports whether a record's member "after" is taken for the row, given whether it has a member "op".
func (d *Decoder) IsEnvelope(hasOp bool) bool {
	return d.spec.debezium || (d.spec.keyedMessages && hasOp && d.byName["after"] == nil)
}

// NewSchema returns a schema that says nothing of any field yet.
func (d *Decoder) NewSchema() *Schema {
	return &Schema{meanings: make([]Meaning, len(d.fields)), matches: make([]match, len(d.fields))}
}

// Define gives a meaning to the field of a member. With defaulted, the member takes NULL and has another default.
func (d *Decoder) Define(s *Schema, name string, m Meaning, defaulted bool) {
	f, match := d.find([]byte(name))
	if f == nil || match < s.matches[f.index] {
		return
	}
	s.meanings[f.index], s.matches[f.index] = m, match
	if defaulted && s.defaulted == nil {
		s.defaulted = f
	}
}

// use gives the fields the meanings of a schema, or none for nil.
func (d *Decoder) use(s *Schema) {
	if s == d.schema {
		return
	}
	d.schema = s
	for i, f := range d.fields {
		if s == nil {
			f.setMeaning(f.declared)
		} else {
			f.setMeaning(s.meanings[i])
		}
	}
}

// ByBranch is the meaning of a union, whose values each have the meaning that the parser's BranchMeaning gives.
var ByBranch = Meaning{sense: byBranch}

// EnumMeaning returns the meaning of a number that counts symbols from 1.
func EnumMeaning(symbols []string) Meaning { return Meaning{sense: ordinal, symbols: symbols} }

// SetMeaning returns the meaning of a number that has a bit for each of the symbols.
func SetMeaning(symbols []string) Meaning { return Meaning{sense: bitmask, symbols: symbols} }

// InstantUnit returns what the numbers count from 1970, or zero if they are not instants.
func (m Meaning) InstantUnit() time.Duration {
	if m.sense != instant {
		return 0
	}
	return m.unit
}

// TimeKind returns the type of the dates or times that the numbers stand for, if they do.
func (m Meaning) TimeKind() (_ sql.Kind, ok bool) {
	switch {
	case m.unit == day:
		return sql.Date, true
	case m.sense == instant:
		return sql.Timestamp, true
	default:
		return sql.Time, m.sense == span
	}
}

// Set gives a field a meaning.
func (s *Schema) Set(f *Field, m Meaning) { s.meanings[f.index] = m }

// LiteralSchema returns a schema by which every value is just what it looks like.
func (d *Decoder) LiteralSchema() *Schema {
	s := d.NewSchema()
	for i := range s.meanings {
		s.meanings[i].sense = literal
	}
	return s
}

// meaningAt returns the meaning of one value of a field or an array whose meaning is m.
func (d *Decoder) meaningAt(value []byte, m Meaning) Meaning {
	if m.sense != byBranch {
		return m
	}
	return d.records.BranchMeaning(value)
}
