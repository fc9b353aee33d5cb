// Package formats lists the formats and the envelopes, and finds those that a statement names.
package formats

import (
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/envelope/binlog"
	"github.com/weirdb/weir/connector/envelope/debezium"
	"github.com/weirdb/weir/connector/envelope/flinklog"
	"github.com/weirdb/weir/connector/envelope/plain"
	"github.com/weirdb/weir/connector/envelope/upsert"
	"github.com/weirdb/weir/connector/format"
	"github.com/weirdb/weir/connector/format/avro"
	"github.com/weirdb/weir/connector/format/bytes"
	"github.com/weirdb/weir/connector/format/csv"
	"github.com/weirdb/weir/connector/format/json"
	"github.com/weirdb/weir/connector/format/parquet"
	"github.com/weirdb/weir/connector/format/protobuf"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
)

var formats = []*format.Format{
	json.Format,
	csv.Format,
	bytes.Format,
	avro.Format,
	protobuf.Format,
	parquet.Format,
}

var envelopes = []*decode.Envelope{
	plain.Envelope,
	upsert.Envelope,
	debezium.Envelope,
	binlog.Canal,
	binlog.Maxwell,
}

// Format returns the format that a connector names after ENCODE. If there is none, it returns one that can do nothing.
func Format(c *catalog.Connector) *format.Format {
	for _, f := range formats {
		if f.Name == c.Encode {
			return f
		}
	}
	return &format.Format{}
}

// Envelope returns the envelope that a connector names after FORMAT. If there is none, it returns one that has no Name.
func Envelope(c *catalog.Connector) *decode.Envelope {
	for _, e := range envelopes {
		if e.Name == c.Format {
			return e
		}
	}
	return &decode.Envelope{}
}

// IsSecret reports whether any format keeps a secret in an option of this name.
func IsSecret(option string) bool {
	return slices.ContainsFunc(formats, func(f *format.Format) bool { return slices.Contains(f.Secret, option) })
}

// SecretOptions lists the options of which IsSecret holds, some of them more than once.
func SecretOptions() (names []string) {
	for _, f := range formats {
		names = append(names, f.Secret...)
	}
	return names
}

// Options returns a connector's options together with those after ENCODE, which ALTER can override.
func Options(c *catalog.Connector) option.Set {
	options := option.Set{}
	maps.Copy(options, c.EncodeOptions)
	maps.Copy(options, c.Options)
	return options
}

// LayoutOf returns the layout of a relation's messages. It refuses a format that is missing or that cannot be read.
func LayoutOf(obj *catalog.Object) (decode.Layout, error) {
	c := obj.Connector
	if c.Format == "" || c.Encode == "" {
		return decode.Layout{}, sql.Errorf(sql.InvalidObjectDefinition, "%s %q needs a format", obj.Kind, obj.Name).
			WithHint("Add one after the options, such as FORMAT PLAIN ENCODE JSON.")
	}
	l := decode.Layout{Format: Format(c).Read, Envelope: Envelope(c), Options: Options(c), SchemaFile: c.SchemaFile}
	if obj.Job != "" {
		l.Envelope = flinklog.Envelope
	}
	if l.Format == nil || l.Envelope.Name == "" || !l.Envelope.Accepts(c.Encode, l.Format) {
		return l, sql.Unsupported("FORMAT %s ENCODE %s", strings.ToUpper(c.Format), strings.ToUpper(c.Encode))
	}
	return l, nil
}
