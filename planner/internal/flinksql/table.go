package flinksql

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
)

// A table is a source as Flink reads it.
//
// Fields are read as strings and converted by the script, since Flink's own
// conversions take other spellings than Weir's, and lose digits.
type table struct {
	*catalog.Object
	name     string
	input    Input
	debezium bool
	// skip makes dead letters of the messages that cannot be decoded. Otherwise they fail the job.
	skip bool
	// scanned says that the script has a scan of the table already.
	scanned bool
	// fields holds the columns that are read from Avro's fields, and extras declares all else.
	fields logical.Set
	extras []string
	// watermark is the declaration of Flink's watermark, if there is one.
	watermark string
	// prefix begins the names of the script's own columns, and no other.
	prefix string
}

func (t *translator) table(obj *catalog.Object) *table {
	if i := slices.IndexFunc(t.tables, func(s *table) bool { return s.ID == obj.ID }); i >= 0 {
		return t.tables[i]
	}
	obj = obj.ByFields() // The script knows columns as the messages do.
	input, err := t.Input(obj)
	if err != nil {
		panic(failure(err))
	}
	if obj.RetractsExpired() {
		panic(refusal("reading %q, which has a ttl,", obj.Name))
	}
	s := &table{
		Object: obj, name: fmt.Sprintf("%s_%d", obj.Name, len(t.tables)+1), input: input, debezium: obj.Connector.Format == "debezium",
		fields: logical.Set{}, prefix: "weir_",
	}
	s.skip = t.Skip || s.option("on_error") == "skip"
	for slices.ContainsFunc(obj.Columns, func(c catalog.Column) bool { return strings.HasPrefix(c.Name, s.prefix) }) {
		s.prefix += "_"
	}
	t.tables = append(t.tables, s)
	return s
}

func failure(err error) *sql.Error {
	if e, ok := err.(*sql.Error); ok { //nolint:errorlint // a wrapper's text is kept below
		return e
	}
	return sql.Errorf(sql.ConnectionFailure, "%v", err)
}

func (s *table) isJSON() bool { return s.Connector.Encode == "json" }

func (s *table) option(name string) string { return strings.ToLower(s.input.Decoding[name]) }

func (s *table) zone() string { return cmp.Or(s.TimeZone, "UTC") }

// declare adds a column of the script's own, and returns its name.
func (s *table) declare(name, definition string) string {
	name = quoteName(s.prefix + name)
	if declaration := name + " " + definition; !slices.Contains(s.extras, declaration) {
		s.extras = append(s.extras, declaration)
	}
	return name
}

// message returns the text of a JSON message, which is NULL for a tombstone.
func (s *table) message() value { return textType.of("%s", s.declare("message", "STRING")) }

// messageKey returns the bytes of a message's key.
func (s *table) messageKey() value {
	options := s.input.Options
	options["key.format"], options["key.fields"], options["value.fields-include"] = "raw", s.prefix+"key", "EXCEPT_KEY"
	return textType.of("%s", s.declare("key", "STRING"))
}

var metadataTypes = map[string]string{"partition": "INT", "offset": "BIGINT", "timestamp": "TIMESTAMP_LTZ(3)"}

// metadata returns the name of a column that has what Kafka knows of a message.
func (s *table) metadata(part string) string {
	if metadataTypes[part] == "" {
		panic(refusal("INCLUDE %s", part))
	}
	return s.declare("kafka_"+part, fmt.Sprintf("%s METADATA FROM %s VIRTUAL", metadataTypes[part], Quote(part)))
}

// arrival returns the name of a column that orders rows as they were read.
func (s *table) arrival() string { return s.declare("arrival", "AS PROCTIME()") }

// field describes the Avro field that a column is read from.
func (s *table) field(column int) Field {
	name := s.Columns[column].Name
	f, known := s.input.Fields[name]
	if known && f.Type == "" {
		panic(refusal("the Avro type of the field %q", f.Name))
	}
	if f.Renamed {
		panic(refusal("the Avro field %q, which has aliases,", f.Name))
	}
	return Field{Name: cmp.Or(f.Name, name), Type: cmp.Or(f.Type, "STRING"), Unit: f.Unit}
}

func (s *table) declarations() []string {
	var fields, keys []string
	for i := range s.Columns {
		if !s.fields[i] {
			continue
		}
		f := s.field(i)
		fields = append(fields, quoteName(f.Name)+" "+f.Type)
		if slices.Contains(s.Key, i) {
			keys = append(keys, quoteName(f.Name)+" "+f.Type)
		}
	}
	switch {
	case s.isJSON():
	case s.debezium:
		fields = []string{"`op` STRING", "`before` ROW<" + list(keys) + ">", "`after` ROW<" + list(fields) + ">"}
	case len(fields) == 0:
		fields = []string{quoteName(s.prefix+"absent") + " STRING"}
	}
	// A watermark is declared after every column.
	columns := slices.Concat(fields, s.extras)
	if s.watermark != "" {
		columns = append(columns, s.watermark)
	}
	return columns
}
