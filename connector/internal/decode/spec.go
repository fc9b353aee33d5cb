// Package decode turns messages into columns.
//
// A Spec is a relation's columns and format, checked once. A Decoder follows it
// on one goroutine: it fills the fields from each message, then the included and
// computed columns for the whole block. Whether a message is a dead letter never
// depends on which columns are in use.
//
// The packages beneath connector/format and connector/envelope drive a Decoder through its exported methods.
//
// Read it in this order:
//
//	layout.go                   what a format and an envelope are
//	spec.go, decoder.go         a relation's columns, and a block into rows
//	encoding.go, batch.go       text in another encoding, and messages that hold several events
//	record.go, names.go         which field each member of an object is for
//	field.go, json.go           a record into fields; explain.go says why a message is none
//	array.go, composite.go      arrays, and objects within a record; literal.go has PostgreSQL's spelling of both
//	include.go, payload.go      the columns that INCLUDE adds
//	domain.go                   the constraints of domains
//	columns.go                  many records at once, a column at a time; second.go is for their timestamps
//	cell.go, cellrun.go, celltake.go   the same for binary formats
//	wrapper.go, meaning.go      Kafka Connect's wrapper, and what a schema says of values; members.go, of those within an object
//	change.go, key.go           the commands that changing envelopes add, and a message's key
//	typed.go                    rows that come with their types
//	unsent.go, link.go          what a change leaves to the stored rows
//	writer.go, advice.go        what a message shows of its writer
//	convert.go, encoded.go, time.go, count.go, unit.go, calendar.go, jackson.go   one value into a column's type
package decode

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/internal/spelling"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/expr"
)

const (
	optionTimestampUnit = "timestamp.unit"
	optionTimeUnit      = "time.unit"
	optionBinary        = "binary.handling.mode"
)

// OptionOnError says whether a message that cannot be decoded stops the source.
const OptionOnError = "on_error"

// The options that a decoder acts on, and that only some envelopes take.
const (
	OptionDecimals    = "decimal.handling.mode"
	OptionPlaceholder = "unavailable.value.placeholder"
	OptionDatabase    = "database.name"
	OptionTable       = "table.name"
)

// ValueOptions lists the options that every format takes, which say how values are spelled.
var ValueOptions = append([]string{optionTimestampUnit, optionTimeUnit, optionBinary}, spelling.Options...)

// A Spec says how messages become a relation's rows. It is immutable.
type Spec struct {
	// Strict says that a message which cannot be decoded stops the source.
	Strict bool
	Layout
	Syntax

	columns []catalog.Column
	// kept says which columns are in the output, and keyed which make the key of a changing format.
	kept, keyed []bool
	domains     []domainColumn
	zone        *time.Location
	// encoding is that of a text format, or nil for UTF-8.
	encoding encoding.Encoding

	// These repeat what the envelope says, for the code that runs for each value.
	changing, debezium, binlog bool
	keyedMessages              bool
	// writer is what the format and the options say of every message.
	writer Writer
	advice *advice
	// timestampUnit and timeUnit are those of numbers, or zero if none was given.
	timestampUnit, timeUnit time.Duration
	// These are the values of options, or empty.
	binary, decimals, database, table string
	style                             spelling.Style
	// placeholder is nil unless Debezium may have written the messages, and there are stored rows to take a value from.
	placeholder *placeholder
}

// NewSpec checks a layout against obj's columns. Of those, used are wanted; nil means all.
func NewSpec(obj *catalog.Object, used []bool, l Layout) (s *Spec, err error) {
	e := l.Envelope
	s = &Spec{
		Layout: l, columns: obj.Columns, zone: time.UTC, advice: &advice{},
		changing: e.Changes, debezium: e.Debezium, binlog: e.Binlog, keyedMessages: e.KeyedMessages,
		database: l.Options[OptionDatabase], table: l.Options[OptionTable],
	}
	if err := s.chooseColumns(obj, used); err != nil {
		return nil, err
	}
	if err := s.takeDomains(); err != nil {
		return nil, err
	}
	if err := s.readOptions(l.Options); err != nil {
		return nil, err
	}
	if obj.TimeZone != "" {
		if s.zone, err = datetime.LoadZone(obj.TimeZone); err != nil {
			return nil, err
		}
	}
	if l.Format == nil {
		return s, nil
	}
	s.writer.Debezium = s.debezium || s.decimals != "" || l.Options[OptionPlaceholder] != ""
	s.writer.TextJSON = s.writer.Debezium || e.TextJSON || l.Format.TextJSON
	if !e.Multiset && !s.binlog && (s.changing || replacesRows(obj)) {
		s.placeholder = newPlaceholder(l.Options)
	}
	return s, s.fit()
}

// fit fits the format to the relation.
func (s *Spec) fit() (err error) {
	s.encoding, err = encodingOf(s.Options)
	if err != nil {
		return err
	}
	s.Syntax, err = s.Format.Fit(s)
	if err != nil || s.Framing == nil {
		return err
	}
	s.Framing.Encoding = s.encoding
	if s.Framing.OpenTable != nil && s.IncludesPayload() {
		return sql.Unsupported("INCLUDE payload in a format that is stored by column")
	}
	return nil
}

// replacesRows reports whether obj is a table in which a row takes the place of any with its key.
func replacesRows(obj *catalog.Object) bool {
	return obj.Kind == catalog.Table && len(obj.Key) > 0 && !obj.Columns[obj.Key[0]].RowID && !obj.AppendOnly
}

// FieldNames returns the names by which messages know a decoder's Fields.
func (s *Spec) FieldNames() (names []string) {
	for _, c := range s.columns {
		if c.IsField() {
			names = append(names, c.FieldName())
		}
	}
	return names
}

// FieldTypes returns the types of a decoder's Fields.
func (s *Spec) FieldTypes() (types []sql.Type) {
	for _, c := range s.columns {
		if c.IsField() {
			types = append(types, c.Type)
		}
	}
	return types
}

func (s *Spec) readOptions(options option.Set) error {
	var failure error
	choice := func(name, fallback string, choices ...string) string {
		value, err := options.Choice(name, fallback, choices...)
		failure = cmp.Or(failure, err)
		return value
	}
	onError := choice(OptionOnError, "", "skip", "fail")
	s.Strict = onError == "fail" || (onError == "" && s.changing)
	s.timestampUnit, s.timeUnit = units[choice(optionTimestampUnit, "", unitNames...)], units[choice(optionTimeUnit, "", unitNames...)]
	s.decimals = choice(OptionDecimals, "", "precise", "string", "double")
	s.binary = choice(optionBinary, s.Envelope.Binary, "bytes", "base64", "base64-url-safe", "hex", "latin1")
	style, err := spelling.NewStyle(options)
	s.style = style
	return cmp.Or(failure, err)
}

// chooseColumns adds to the columns in use those that decoding itself needs.
func (s *Spec) chooseColumns(obj *catalog.Object, used []bool) (err error) {
	s.kept, s.keyed = make([]bool, len(obj.Columns)), make([]bool, len(obj.Columns))
	for i, c := range obj.Columns {
		if err = errors.Join(err, checkInclude(c)); c.ProcessingTime || c.RowID {
			continue
		}
		if used == nil || (i < len(used) && used[i]) || c.Computed != nil || c.Include != "" || s.changing {
			s.kept[i] = true
		}
		for _, input := range expr.Columns(c.Computed) {
			s.kept[input] = true
		}
	}
	if err != nil || !s.changing {
		return err
	}
	if len(obj.Key) == 0 || obj.Columns[obj.Key[0]].RowID || obj.AppendOnly {
		return sql.Errorf(sql.InvalidObjectDefinition, "FORMAT %s needs a primary key, and cannot be APPEND ONLY", strings.ToUpper(s.Envelope.Name)).
			WithHint("Declare the upstream table's key as PRIMARY KEY.")
	}
	for pending := slices.Clone(obj.Key); len(pending) > 0; pending = pending[1:] {
		if i := pending[0]; !s.keyed[i] {
			s.keyed[i], pending = true, append(pending, expr.Columns(obj.Columns[i].Computed)...)
		}
	}
	return nil
}

// Whole returns s with every column in use.
func (s *Spec) Whole() *Spec {
	whole := *s
	whole.kept = make([]bool, len(s.columns))
	for i, c := range s.columns {
		whole.kept[i] = !c.ProcessingTime && !c.RowID
	}
	return &whole
}
