package protobuf

import (
	"context"

	"github.com/weirdb/weir/connector/format/json"
	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
)

// An encoding writes a sink's rows and keys.
type encoding struct {
	value  *rowWriter
	key    keyWriter
	framed bool
}

// A keyWriter is a rowWriter, or the encoding of JSON.
type keyWriter interface {
	AppendKey(dst []byte, r encode.Row) ([]byte, error)
}

// newEncoding finds or registers the schemas of a topic's values and keys, and returns what writes its messages.
func newEncoding(ctx context.Context, s *encode.Spec, options option.Set, topic string) (encode.Encoding, error) {
	o, err := newOrigin(options, s.SchemaFile, topic)
	if err != nil {
		return nil, err
	}
	hasKey := len(s.KeyColumns) > 0 || !s.Plain
	if !hasKey && o.key.message != "" {
		return nil, sql.Errorf(sql.InvalidParameterValue, "option %q needs the option %q", optionKeyMessage, encode.OptionKey)
	}
	e := &encoding{framed: o.registry != nil}
	e.value, err = o.rowWriter(ctx, o.value, "Value", s.Columns, s)
	switch {
	case err != nil || !hasKey:
	case o.file != nil && o.key.message == "":
		// Nothing would tell a consumer the fields of a key in Protobuf.
		e.key, err = json.Format.Messages(ctx, s, nil, topic)
	default:
		e.key, err = o.rowWriter(ctx, o.key, "Key", s.KeyColumns, s)
	}
	return e, err
}

// rowWriter returns what writes columns into the message that a part names, or else into one of Weir's own with the given name.
func (o *origin) rowWriter(ctx context.Context, p part, ownName string, columns []encode.Column, s *encode.Spec) (*rowWriter, error) {
	m, id, err := o.newest(ctx, p)
	switch {
	case p.message == "" && err == nil:
		m, id, err = o.register(ctx, p, ownName, columns, m, s.Registration)
	case err != nil:
	case m == nil:
		err = sql.Errorf(sql.UndefinedObject, "the schema registry has no subject %q", o.topic+p.suffix).
			WithHint("Register the schema first, or leave out the option %s, and Weir registers its own.", p.option)
	case o.registry != nil && m.descriptor.ParentFile() != m.schema.root:
		err = sql.Errorf(sql.InvalidObjectDefinition, "the message %s is only imported by the subject's schema, and so a frame cannot name it", m.name())
	}
	if err != nil {
		return nil, err
	}
	w, err := (&valueWriter{zone: s.Zone}).newRowWriter(m, columns)
	if err == nil && o.registry != nil {
		w.frame = frameOf(m, id)
	}
	return w, err
}

func (e *encoding) AppendKey(dst []byte, r encode.Row) ([]byte, error) {
	if e.key == nil {
		return dst, nil
	}
	return e.key.AppendKey(dst, r)
}

func (e *encoding) AppendRow(dst []byte, r encode.Row) ([]byte, error) {
	return e.value.appendFields(append(dst, e.value.frame...), r)
}

func (e *encoding) AppendEvent(dst []byte, _ encode.Change) ([]byte, error) {
	return dst, sql.Unsupported("writing FORMAT DEBEZIUM ENCODE PROTOBUF")
}

// bareMark comes before a bare row. A row of defaults has no bytes of its own, and would be taken for a deletion.
const bareMark = '+'

func (e *encoding) AppendBare(dst []byte, r encode.Row) ([]byte, error) {
	return e.value.appendFields(append(dst, bareMark), r)
}

func (e *encoding) RowOf(value []byte) (_ []byte, err error) {
	if e.framed {
		_, value, err = cutFrame(value)
	}
	return append([]byte{bareMark}, value...), err
}
