// Package decode turns messages into columns.
//
// A Spec is a relation's columns and format, checked once. A Decoder follows it
// on one goroutine: it fills the fields from each message, then the included and
// computed columns for the whole block. Whether a message is a dead letter never
// depends on which columns are in use.
//
//	json.go, csv.go, names.go   a record into fields
//	wrapper.go, avro.go         Kafka Connect's wrapper and Avro, both down to JSON and meanings
//	change.go, key.go           what the changing formats share, and a message's key
//	upsert.go, debezium.go, mongodb.go, binlog.go   the changing formats
//	unsent.go, keychange.go, link.go                what a change leaves to the stored rows
//	writer.go, advice.go        what a message shows of its writer
//	convert.go, encoded.go, time.go, unit.go, calendar.go   one value into a column's type
package decode

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/avro"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/expr"
)

const (
	optionTimestampUnit = "timestamp.unit"
	optionTimeUnit      = "time.unit"
	optionDateOrder     = "date.order"
	optionDecimalMark   = "decimal.separator"
	optionBinary        = "binary.handling.mode"
	optionDecimals      = "decimal.handling.mode"
	optionPlaceholder   = "unavailable.value.placeholder"
	optionDatabase      = "database.name"
	optionTable         = "table.name"
	optionCollection    = "transaction.collection"
)

// Options that the reader acts on too.
const (
	OptionOnError      = "on_error"
	OptionTransactions = "transaction.topic"
	OptionHoldBack     = "transaction.max_buffer_bytes"
)

// A format is an envelope: how a message's fields say what happens to a row.
type format struct {
	decode    func(d *Decoder, message int32) error
	encodings []string
	options   []string
}

var formats = map[string]format{
	"plain":  {(*Decoder).plain, []string{"json", "csv", "avro"}, nil},
	"upsert": {(*Decoder).upsert, []string{"json", "avro"}, []string{optionDecimals, optionPlaceholder}},
	"debezium": {(*Decoder).debezium, []string{"json", "avro"},
		[]string{optionDecimals, optionPlaceholder, optionDatabase, optionTable, OptionTransactions, OptionHoldBack, optionCollection}},
	"canal":   {(*Decoder).canal, []string{"json"}, []string{optionDatabase, optionTable}},
	"maxwell": {(*Decoder).maxwell, []string{"json"}, []string{optionDatabase, optionTable}},
}

// Options lists the options of a connector's format. They may be given in WITH or after ENCODE.
func Options(c *catalog.Connector) []string {
	return slices.Concat([]string{OptionOnError, optionTimestampUnit, optionTimeUnit, optionDateOrder, optionDecimalMark, optionBinary},
		formats[c.Format].options, map[string][]string{"csv": csvOptions, "avro": avro.Options}[c.Encode])
}

// Merged returns a connector's options together with those after ENCODE, which ALTER can override.
func Merged(c *catalog.Connector) option.Set {
	options := option.Set{}
	maps.Copy(options, c.EncodeOptions)
	maps.Copy(options, c.Options)
	return options
}

// A Spec says how messages become a relation's rows. It is immutable.
type Spec struct {
	// Strict says that a message which cannot be decoded stops the source.
	Strict bool
	// Registry is nil unless the encoding is Avro.
	Registry *avro.Registry

	columns []catalog.Column
	// kept says which columns are in the output, and keyed which make the key of a changing format.
	kept, keyed []bool
	zone        *time.Location

	format                     string
	decode                     func(d *Decoder, message int32) error
	changing, debezium, binlog bool
	// keyedMessages says that a message's key stands for its row, so that a tombstone deletes.
	keyedMessages bool
	// writer is what the format and the options say of every message.
	writer writer
	advice *advice
	// timestampUnit and timeUnit are those of numbers, or zero if none was given.
	timestampUnit, timeUnit time.Duration
	// These are the values of options, or empty.
	dateOrder, binary, decimals, database, table string
	decimalComma                                 bool
	// placeholder is nil unless Debezium may have written the messages, and there are stored rows to take a value from.
	placeholder *placeholder
	topic       string
	// collection, if transactions are followed, is the upstream table's name or a name that ends with it.
	collection string
	csv        *csvSpec
}

// CheckFormat refuses a format that is missing or that cannot be read.
func CheckFormat(obj *catalog.Object) error {
	c := obj.Connector
	if obj.Job != "" {
		return nil
	}
	if c.Format == "" || c.Encode == "" {
		return sql.Errorf(sql.InvalidObjectDefinition, "%s %q needs a format", obj.Kind, obj.Name).
			WithHint("Add one after the options, such as FORMAT PLAIN ENCODE JSON.")
	}
	if !slices.Contains(formats[c.Format].encodings, c.Encode) {
		return sql.Unsupported("FORMAT %s ENCODE %s", strings.ToUpper(c.Format), strings.ToUpper(c.Encode))
	}
	return nil
}

// NewSpec checks obj's format against its columns. Of those, used are wanted; nil means all.
func NewSpec(obj *catalog.Object, used []bool) (s *Spec, err error) {
	if err := CheckFormat(obj); err != nil {
		return nil, err
	}
	c, options := obj.Connector, Merged(obj.Connector)
	s = &Spec{
		columns: obj.Columns, zone: time.UTC, decode: formats[c.Format].decode,
		changing: c.Format != "plain", debezium: c.Format == "debezium", binlog: c.Format == "canal" || c.Format == "maxwell",
		format: c.Format, keyedMessages: c.Format == "debezium" || c.Format == "upsert", topic: options["topic"], advice: &advice{},
		database: options[optionDatabase], table: options[optionTable],
	}
	if err := s.chooseColumns(obj, used); err != nil {
		return nil, err
	}
	if err := s.readOptions(c.Format, options); err != nil {
		return nil, err
	}
	s.writer.debezium = s.debezium || s.decimals != "" || options[optionPlaceholder] != ""
	s.writer.textJSON = s.writer.debezium || c.Format == "canal" || c.Encode == "csv"
	replacesRows := obj.Kind == catalog.Table && len(obj.Key) > 0 && !obj.Columns[obj.Key[0]].RowID && !obj.AppendOnly
	if obj.Job == "" && !s.binlog && (s.changing || replacesRows) {
		s.placeholder = newPlaceholder(options)
	}
	if obj.TimeZone != "" {
		if s.zone, err = datetime.LoadZone(obj.TimeZone); err != nil {
			return nil, err
		}
	}
	if obj.Job != "" {
		s.decode = (*Decoder).changelog
	}
	switch c.Encode {
	case "csv":
		s.csv, err = newCSVSpec(obj, options)
		s.decode = (*Decoder).csvRecord
	case "avro":
		s.Registry, err = avro.NewRegistry(options)
	}
	return s, err
}

func (s *Spec) readOptions(format string, options option.Set) error {
	var failure error
	choice := func(name, fallback string, choices ...string) string {
		value, err := options.Choice(name, fallback, choices...)
		failure = cmp.Or(failure, err)
		return value
	}
	onError := choice(OptionOnError, "", "skip", "fail")
	s.Strict = onError == "fail" || (onError == "" && s.changing)
	s.timestampUnit, s.timeUnit = units[choice(optionTimestampUnit, "", unitNames...)], units[choice(optionTimeUnit, "", unitNames...)]
	s.dateOrder = choice(optionDateOrder, "", "DMY", "MDY")
	s.decimalComma = choice(optionDecimalMark, ".", ".", ",") == ","
	s.decimals = choice(optionDecimals, "", "precise", "string", "double")
	s.binary = choice(optionBinary, map[string]string{"debezium": "bytes", "maxwell": "base64", "canal": "latin1"}[format],
		"bytes", "base64", "base64-url-safe", "hex", "latin1")
	if options[OptionTransactions] != "" {
		s.collection = cmp.Or(options[optionCollection], options["topic"])
	}
	return failure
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
		return sql.Errorf(sql.InvalidObjectDefinition, "FORMAT %s needs a primary key, and cannot be APPEND ONLY", strings.ToUpper(obj.Connector.Format)).
			WithHint("Declare the upstream table's key as PRIMARY KEY.")
	}
	for pending := slices.Clone(obj.Key); len(pending) > 0; pending = pending[1:] {
		if i := pending[0]; !s.keyed[i] {
			s.keyed[i], pending = true, append(pending, expr.Columns(obj.Columns[i].Computed)...)
		}
	}
	return nil
}

// isField reports whether a column is filled from a message's value.
func isField(c catalog.Column) bool {
	return c.Computed == nil && c.Include == "" && !c.ProcessingTime && !c.RowID && !c.Hidden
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
