package decode

import (
	"slices"
	"time"

	"github.com/weirdb/weir/connector/internal/avro"
)

// maxAvroSchemas bounds the schemas of a registry that a decoder remembers.
const maxAvroSchemas = 1024

// An avroUse is a schema's id, and the suffix of the subject that it is read for: -key or -value.
type avroUse struct {
	id     int
	suffix string
}

// An avroSchema is a writer's schema, fitted to the relation.
type avroSchema struct {
	writer *avro.Type
	// schemas holds the meanings for each type that a whole datum can have.
	schemas map[*avro.Type]*schema
}

// openAvro reads a framed datum into datum, and returns its JSON and its schema.
func (d *Decoder) openAvro(b []byte, datum *avro.Datum, suffix string) ([]byte, *schema, error) {
	id, encoded, err := avro.Unframe(b)
	if err != nil {
		return nil, nil, err
	}
	known, err := d.avroSchema(avroUse{id, suffix})
	if err != nil {
		return nil, nil, err
	}
	if err := known.writer.Read(datum, encoded); err != nil {
		return nil, nil, err
	}
	whole := known.writer.Required()
	for _, branch := range datum.Branches {
		d.branches[&datum.JSON[branch.At]] = branch.Type
		if branch.At == 0 {
			whole = branch.Type
		}
	}
	return orNil(datum.JSON), known.schemas[whole], nil
}

func (d *Decoder) avroSchema(use avroUse) (*avroSchema, error) {
	if known := d.avroSchemas[use]; known != nil {
		return known, nil
	}
	// A block's messages were all written before the registry was asked, so one answer does for them.
	if err := d.unknownSchemas[use.id]; err != nil {
		return nil, err
	}
	writer, err := d.spec.Registry.Schema(d.ctx, use.id)
	if err != nil {
		d.unknownSchemas[use.id] = err
		return nil, err
	}
	known := &avroSchema{writer: &avro.Type{Kind: "union"}, schemas: map[*avro.Type]*schema{}}
	for _, t := range writer.Alternatives() {
		if t, err = d.followAliases(t, use.suffix); err != nil {
			return nil, err
		}
		known.writer.Branches, known.schemas[t] = append(known.writer.Branches, t), d.fromAvro(t)
	}
	if writer.Kind != "union" {
		known.writer = known.writer.Branches[0]
	}
	if len(d.avroSchemas) == maxAvroSchemas {
		clear(d.avroSchemas)
	}
	d.avroSchemas[use] = known
	return known, nil
}

// followAliases renames the fields of a record that are columns under an earlier or a later name.
// The earlier names are the field's own aliases, and the later ones are in the subject's newest schema.
func (d *Decoder) followAliases(record *avro.Type, suffix string) (*avro.Type, error) {
	wanted := d.fields
	if suffix == "-key" {
		wanted = d.keys
	}
	unfilled := map[*field]bool{}
	for _, f := range wanted {
		unfilled[f] = true
	}
	var strangers []avro.Field
	for _, f := range record.Fields {
		column, _ := d.find([]byte(f.Name))
		delete(unfilled, column)
		if column == nil {
			strangers = append(strangers, f)
		}
	}
	if len(unfilled) == 0 || len(strangers) == 0 || d.rowOf(record) != record {
		return record, nil
	}
	newest, err := d.spec.Registry.AwaitLatest(d.ctx, d.spec.topic+suffix)
	if err != nil {
		return nil, err
	}
	for _, f := range strangers {
		for _, name := range slices.Concat(f.Aliases, newest.NamesOf(f.Name)) {
			if column, _ := d.find([]byte(name)); unfilled[column] {
				delete(unfilled, column)
				record = record.Renamed(f.Name, name)
				break
			}
		}
	}
	return record, nil
}

// rowOf returns the record inside a change event that holds the row, or else the record itself.
func (d *Decoder) rowOf(record *avro.Type) *avro.Type {
	if after := record.Field("after"); after != nil && d.isEnvelope(record.Field("op") != nil) {
		return after
	}
	return record
}

func (d *Decoder) fromAvro(record *avro.Type) *schema {
	record = d.rowOf(record)
	s := d.newSchema()
	for _, f := range record.Fields {
		required := f.Type.Required()
		d.define(s, f.Name, avroMeaning(f.Type), required != f.Type && required.HasDefault)
	}
	if len(record.Fields) == 0 && len(d.keys) == 1 {
		s.meanings[d.keys[0].index] = avroMeaning(record)
	}
	return s
}

func avroMeaning(t *avro.Type) meaning {
	t = t.Required()
	for t.Kind == "array" {
		t = t.Element.Required()
	}
	if t.Kind == "union" {
		return meaning{sense: byBranch}
	}
	return meaningOf(t.Kind, t.Logical, t.Parameters)
}

// meaningAt returns the meaning of one value of a field or an array whose meaning is m.
func (d *Decoder) meaningAt(value []byte, m meaning) meaning {
	if m.sense != byBranch {
		return m
	}
	if t := d.branches[&value[0]]; t != nil {
		return avroMeaning(t)
	}
	return m // an array of unions
}

// TimeUnit returns what the numbers of an Avro type count from 1970, or zero if they are not instants.
func TimeUnit(t *avro.Type) time.Duration {
	if m := avroMeaning(t); m.sense == instant {
		return m.unit
	}
	return 0
}
