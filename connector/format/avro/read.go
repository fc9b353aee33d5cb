package avro

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/jsonscan"
	"github.com/weirdb/weir/connector/internal/registry"
)

// maxFitted bounds the schemas of a registry that a decoder remembers.
const maxFitted = 1024

// A use is a schema's id, and the suffix of the subject that it is read for: -key or -value.
type use struct {
	id     int
	suffix string
}

// A fittedSchema is a writer's schema, fitted to the relation.
type fittedSchema struct {
	writer *Type
	// schemas holds the meanings for each type that a whole datum can have.
	schemas map[*Type]*decode.Schema
	// scanner is nil unless the datums are records that can be read straight into columns.
	scanner *scanner
}

// A parser reads datums as cells or as JSON, whose values get their meanings from the writer's schema.
type parser struct {
	*decode.Decoder
	registry *Registry
	schemas  map[use]*fittedSchema
	// ctx and unknownSchemas last for one block. The latter holds why the registry gave no schema for an id.
	ctx            context.Context
	unknownSchemas map[int]error
	// branches holds the type of each value of a union in the message being read, by the first byte of its JSON.
	branches   map[*byte]*Type
	value, key Datum
	// scanner is that of the last run of cells.
	scanner *scanner
}

func fit(spec *decode.Spec) (decode.Syntax, error) {
	client, err := NewRegistry(spec.Options)
	if err != nil {
		return decode.Syntax{}, err
	}
	newParser := func(d *decode.Decoder) decode.Parser {
		return &parser{Decoder: d, registry: client, schemas: map[use]*fittedSchema{}, unknownSchemas: map[int]error{}, branches: map[*byte]*Type{}}
	}
	check := func(ctx context.Context) error { return client.Check(ctx, spec.Stream+"-value") }
	return decode.Syntax{NewParser: newParser, Check: check, Trouble: client.Trouble}, nil
}

// BeginBlock implements decode.Parser.
func (d *parser) BeginBlock(ctx context.Context) {
	d.ctx = ctx
	clear(d.unknownSchemas)
}

// AddRow implements decode.Parser.
func (d *parser) AddRow(message int32) error {
	record, s, err := d.Open(d.Block.Messages[message].Value)
	if err != nil || record == nil {
		return err
	}
	return d.AddRecord(message, s, record)
}

// OpenValue implements decode.RecordParser.
func (d *parser) OpenValue(value []byte) ([]byte, *decode.Schema, error) {
	clear(d.branches)
	return d.open(value, &d.value, "-value")
}

// OwnsKey implements decode.RecordParser.
func (d *parser) OwnsKey(key []byte) bool {
	return registry.Framed(key) && (!d.IsBinaryInteger(key) || d.registry.FramesKey(d.ctx, d.Spec().Stream, key))
}

// OpenKey implements decode.RecordParser.
func (d *parser) OpenKey(key []byte) ([]byte, *decode.Schema, error) {
	return d.open(key, &d.key, "-key")
}

// open reads a framed datum into datum, and returns its JSON and its schema.
func (d *parser) open(b []byte, datum *Datum, suffix string) ([]byte, *decode.Schema, error) {
	id, encoded, err := registry.Unframe(b)
	if err != nil {
		return nil, nil, err
	}
	known, err := d.fitted(use{id, suffix})
	if err != nil {
		return nil, nil, err
	}
	if known.writer.Kind == "bytes" {
		// Confluent's serializers leave out the length of bytes that are a whole key or value.
		encoded = append(binary.AppendVarint(nil, int64(len(encoded))), encoded...)
	}
	if err := known.writer.Read(datum, encoded); err != nil {
		return nil, nil, err
	}
	whole := known.writer.Required()
	d.noteBranches(datum)
	for _, branch := range datum.Branches {
		if branch.At == 0 {
			whole = branch.Type
		}
	}
	return jsonscan.OrNil(datum.JSON), known.schemas[whole], nil
}

func (d *parser) noteBranches(datum *Datum) {
	for _, branch := range datum.Branches {
		d.branches[&datum.JSON[branch.At]] = branch.Type
	}
}

func (d *parser) fitted(u use) (*fittedSchema, error) {
	if known := d.schemas[u]; known != nil {
		return known, nil
	}
	// A block's messages were all written before the registry was asked, so one answer does for them.
	if err := d.unknownSchemas[u.id]; err != nil {
		return nil, err
	}
	writer, err := d.registry.Schema(d.ctx, u.id)
	if err != nil {
		d.unknownSchemas[u.id] = err
		return nil, err
	}
	known := &fittedSchema{writer: &Type{Kind: "union"}, schemas: map[*Type]*decode.Schema{}}
	for _, t := range writer.Alternatives() {
		if t, err = d.followAliases(t, u.suffix); err != nil {
			return nil, err
		}
		known.writer.Branches, known.schemas[t] = append(known.writer.Branches, t), d.schemaOf(t)
	}
	if writer.Kind != "union" {
		known.writer = known.writer.Branches[0]
		known.scanner = newScanner(d.Decoder, known.writer, known.schemas[known.writer])
	}
	if len(d.schemas) == maxFitted {
		clear(d.schemas)
	}
	d.schemas[u] = known
	return known, nil
}

// rowOf returns the record inside a change event that holds the row, or else the record itself.
func (d *parser) rowOf(record *Type) *Type {
	if after := record.Field("after"); after != nil && d.IsEnvelope(record.Field("op") != nil) {
		return after
	}
	return record
}

func (d *parser) schemaOf(record *Type) *decode.Schema {
	record = d.rowOf(record)
	s := d.NewSchema()
	for _, f := range record.Fields {
		required := f.Type.Required()
		d.Define(s, f.Name, meaningOf(f.Type), required != f.Type && required.HasDefault)
	}
	if len(record.Fields) == 0 && len(d.KeyFields()) == 1 {
		s.Set(d.KeyFields()[0], meaningOf(record))
	}
	return s
}

func meaningOf(t *Type) decode.Meaning {
	t = t.Required()
	for t.Kind == "array" {
		t = t.Element.Required()
	}
	if t.Kind == "union" {
		return decode.ByBranch
	}
	m := decode.MeaningOf(t.Kind, t.Logical, t.Parameters)
	switch t.Kind {
	case "record":
		return m.WithMembers(func() (members []decode.Member) {
			for _, f := range t.Fields {
				members = append(members, decode.Member{Name: f.Name, Meaning: meaningOf(f.Type)})
			}
			return members
		})
	case "map":
		return m.WithValues(func() decode.Meaning { return meaningOf(t.Element) })
	default:
		return m
	}
}

// BranchMeaning implements decode.RecordParser.
func (d *parser) BranchMeaning(value []byte) decode.Meaning {
	if t := d.branches[&value[0]]; t != nil {
		return meaningOf(t)
	}
	return decode.ByBranch // The value is an array of unions.
}

// TimeUnit returns what the numbers of the type count from 1970, or zero if they are not instants.
func (t *Type) TimeUnit() time.Duration { return meaningOf(t).InstantUnit() }
