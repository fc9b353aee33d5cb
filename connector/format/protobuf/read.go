package protobuf

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/jsonscan"
	"github.com/weirdb/weir/connector/internal/registry"
	"github.com/weirdb/weir/sql"
)

func fit(spec *decode.Spec) (decode.Syntax, error) {
	o, err := newOrigin(spec.Options, spec.SchemaFile, spec.Stream)
	if err != nil {
		return decode.Syntax{}, err
	}
	syntax := decode.Syntax{
		NewParser: func(d *decode.Decoder) decode.Parser {
			return &parser{Decoder: d, origin: o, value: newPartReader(o.value), key: newPartReader(o.key), unknownSchemas: map[int]error{}}
		},
		Check: func(ctx context.Context) error { return checkSource(ctx, o, spec) },
	}
	if o.registry != nil {
		syntax.Trouble = o.registry.Trouble
	}
	return syntax, nil
}

// checkSource tries out the registry, and refuses the name of a message that the schema lacks or that fills no column.
func checkSource(ctx context.Context, o *origin, spec *decode.Spec) error {
	if o.key.message != "" {
		if _, _, err := o.newest(ctx, o.key); err != nil {
			return err
		}
	}
	m, _, err := o.newest(ctx, o.value)
	columns := spec.FieldNames()
	if m == nil || o.value.message == "" || len(columns) == 0 || spec.IncludesPayload() || eventRow(m) != nil {
		return err
	}
	var names []string
	for _, f := range m.fields {
		if slices.ContainsFunc(columns, func(column string) bool { return decode.Closeness(column, f.name) > 0 }) {
			return nil
		}
		names = append(names, f.name)
	}
	return sql.Errorf(sql.UndefinedColumn, "no field of the message %s matches a column", m.name()).
		WithHint("Its fields are: %.500s.", strings.Join(names, ", "))
}

// eventRow returns the message of the row in one of Debezium's events, or nil if m is not such an event.
func eventRow(m *message) *message {
	if after := m.fieldNamed("after"); after != nil && m.fieldNamed("op") != nil {
		return after.message
	}
	return nil
}

// A parser reads messages as cells or as JSON, each by its writer's schema.
type parser struct {
	*decode.Decoder
	origin     *origin
	value, key *partReader
	// scanner is that of the last run of cells.
	scanner *scanner
	// ctx and unknownSchemas last for one block. The latter holds why the registry gave no schema for an id.
	ctx            context.Context
	unknownSchemas map[int]error
}

// maxFitted bounds the types of message that a decoder remembers.
const maxFitted = 1024

// A partReader reads the values, or the keys, of a topic's messages.
type partReader struct {
	part
	printer
	// byFrame has the type of the messages with each frame, which is empty without a registry.
	byFrame map[string]*fittedMessage
}

func newPartReader(p part) *partReader {
	return &partReader{part: p, byFrame: map[string]*fittedMessage{}}
}

// A fittedMessage is a writer's type of message, fitted to the relation.
type fittedMessage struct {
	*message
	meanings *decode.Schema
	// scanner is nil unless the messages can be read straight into columns.
	scanner *scanner
}

// BeginBlock implements decode.Parser.
func (d *parser) BeginBlock(ctx context.Context) {
	d.ctx = ctx
	clear(d.unknownSchemas)
}

// AddRow implements decode.Parser.
func (d *parser) AddRow(message int32) error {
	record, s, err := d.Open(d.Block.Messages[message].Value)
	if record == nil {
		return err
	}
	return d.AddRecord(message, s, record)
}

// OpenValue implements decode.RecordParser.
func (d *parser) OpenValue(value []byte) ([]byte, *decode.Schema, error) {
	return d.open(d.value, value)
}

// OwnsKey implements decode.RecordParser.
func (d *parser) OwnsKey(key []byte) bool {
	if d.key.message != "" {
		return true
	}
	client := d.origin.registry
	return client != nil && registry.Framed(key) && (!d.IsBinaryInteger(key) || client.FramesKey(d.ctx, d.origin.topic, key))
}

// OpenKey implements decode.RecordParser.
func (d *parser) OpenKey(key []byte) ([]byte, *decode.Schema, error) { return d.open(d.key, key) }

// BranchMeaning implements decode.RecordParser. Each field of a oneof has its own meaning, so it is never asked.
func (*parser) BranchMeaning([]byte) decode.Meaning { return decode.Meaning{} }

func (d *parser) open(r *partReader, b []byte) ([]byte, *decode.Schema, error) {
	m, body, err := d.typeOf(r, b)
	if err != nil {
		return nil, nil, err
	}
	record, err := r.record(m.message, body)
	if err == nil && d.origin.file != nil && len(body) > 0 && !r.matched {
		err = fmt.Errorf("the message has no field of %s, and seems to be of another type", m.name())
	}
	r.reset(nil)
	switch {
	case err == nil:
		return record, m.meanings, nil
	case jsonscan.IsObject(body) && jsonscan.Value(body, 0) != jsonscan.Invalid:
		return nil, nil, errors.New("the message is JSON, which takes ENCODE JSON")
	default:
		return nil, nil, err
	}
}

// typeOf returns the type of a message, and its bytes after any frame.
func (d *parser) typeOf(r *partReader, b []byte) (_ *fittedMessage, body []byte, err error) {
	var frame []byte
	switch {
	case d.origin.registry != nil:
		frame, body, err = cutFrame(b)
	case registry.Framed(b):
		// No field has the number 0, so a bare message cannot begin like this.
		err = fmt.Errorf("the message begins with the id of a schema, and needs the option %s in place of %s", registry.OptionURLs, optionLocation)
	default:
		body = b
	}
	if err != nil {
		return nil, nil, err
	}
	if known := r.byFrame[string(frame)]; known != nil {
		return known, body, nil
	}
	m, err := d.writerOf(r.part, frame)
	if err != nil {
		return nil, nil, err
	}
	if len(r.byFrame) == maxFitted {
		clear(r.byFrame)
	}
	fitted := d.fitMessage(m, r == d.value)
	r.byFrame[string(frame)] = fitted
	return fitted, body, nil
}

// writerOf returns the type of message that a frame names, or with no registry the part's own.
func (d *parser) writerOf(p part, frame []byte) (*message, error) {
	if d.origin.file != nil {
		m, _, err := d.origin.newest(d.ctx, p)
		return m, err
	}
	id, _, _ := registry.Unframe(frame)
	// A block's messages were all written before the registry was asked, so one answer does for them.
	if err := d.unknownSchemas[id]; err != nil {
		return nil, err
	}
	s, err := d.origin.registry.Schema(d.ctx, id)
	if err != nil {
		d.unknownSchemas[id] = err
		return nil, err
	}
	m, err := s.messageAt(frame)
	if err == nil && p.message != "" && p.message != m.name() {
		return nil, fmt.Errorf("the message is a %s, and the option %s names %s", m.name(), p.option, p.message)
	}
	return m, err
}
