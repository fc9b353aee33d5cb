package protobuf

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/json"
)

// A schema is a file with all that it imports. It is immutable.
type schema struct {
	// root is the file whose messages a frame's indexes count.
	root     protoreflect.FileDescriptor
	messages map[protoreflect.FullName]*message
	// countsEntries says that the registry's text has a message for the entries of each map, which indexes then count.
	countsEntries bool
}

// A message is a type of message, with what its descriptor says worked out once. A recursive type is a cycle.
type message struct {
	descriptor protoreflect.MessageDescriptor
	schema     *schema
	fields     []field
	// byNumber holds the index of each field.
	byNumber map[protowire.Number]int
	oneofs   int
	known    wellKnown

	// fills has the fields of the composite that a map has been fitted to, if this is its entry. fillers has its value as each of them takes it.
	fills   []sql.Field
	fillers []field
}

// A field is one field of a message.
type field struct {
	name   string
	key    []byte // the name as JSON, with its colon
	number protowire.Number
	kind   protoreflect.Kind
	wire   protowire.Type
	// message and enum are nil for the other kinds.
	message *message
	enum    protoreflect.EnumDescriptor

	repeated, isMap, packed, required bool
	// hasPresence says that a field which is left out differs from one that has its type's zero.
	hasPresence bool
	// oneof is the index of the field's oneof, or negative.
	oneof int
	// fallback is the value of a field that is left out, or nil if that is null.
	fallback *value

	// These are set in a message that has been fitted to a relation.
	// unused says that no column takes the field, and numbered that its column takes an enum's numbers and not its names.
	unused, numbered bool
	// emptyIsNull says that the field is a string, and its column is of JSON, which cannot be empty.
	emptyIsNull bool
}

// newSchema returns the schema of a set's last file.
func newSchema(set *descriptorpb.FileDescriptorSet) (*schema, error) {
	files, err := protodesc.NewFiles(set)
	if err != nil {
		return nil, fmt.Errorf("the Protobuf schema is not valid: %w", err)
	}
	s := &schema{messages: map[protoreflect.FullName]*message{}}
	for file := range files.RangeFiles {
		s.declare(file.Messages())
	}
	for _, m := range s.messages {
		m.define()
	}
	s.root, err = files.FindFileByPath(set.File[len(set.File)-1].GetName())
	if err != nil {
		return nil, err
	}
	// A schema that only passes on one file stands for that file, as it does for Confluent's Java client.
	if imports := s.root.Imports(); s.root.Messages().Len() == 0 && imports.Len() == 1 && imports.Get(0).IsPublic {
		s.root = imports.Get(0).FileDescriptor
	}
	return s, nil
}

func (s *schema) declare(list protoreflect.MessageDescriptors) {
	for i := range list.Len() {
		d := list.Get(i)
		s.messages[d.FullName()] = &message{descriptor: d, schema: s, byNumber: map[protowire.Number]int{}, oneofs: d.Oneofs().Len(), known: wellKnownOf(d)}
		s.declare(d.Messages())
	}
}

func (m *message) define() {
	for i := range m.descriptor.Fields().Len() {
		d := m.descriptor.Fields().Get(i)
		f := field{
			name: string(d.Name()), key: append(json.AppendQuoted(nil, []byte(d.Name())), ':'), number: d.Number(),
			kind: d.Kind(), wire: wireTypes[d.Kind()], enum: d.Enum(),
			repeated: d.Cardinality() == protoreflect.Repeated, required: d.Cardinality() == protoreflect.Required,
			isMap: d.IsMap(), packed: d.IsPacked(), hasPresence: d.HasPresence(), oneof: -1,
		}
		if d.Message() != nil {
			f.message = m.schema.messages[d.Message().FullName()]
		}
		oneof := d.ContainingOneof()
		if oneof != nil && !oneof.IsSynthetic() {
			f.oneof = oneof.Index()
		}
		if m.descriptor.IsMapEntry() || !f.hasPresence || (d.HasDefault() && oneof == nil) {
			f.fallback = defaultOf(d)
		}
		m.byNumber[f.number] = i
		m.fields = append(m.fields, f)
	}
}

func (m *message) name() string { return string(m.descriptor.FullName()) }

// fieldNamed returns the field with a name, or nil.
func (m *message) fieldNamed(name string) *field {
	for i := range m.fields {
		if m.fields[i].name == name {
			return &m.fields[i]
		}
	}
	return nil
}

// wireTypes has the kinds that are not varints.
var wireTypes = map[protoreflect.Kind]protowire.Type{
	protoreflect.Fixed32Kind: protowire.Fixed32Type, protoreflect.Sfixed32Kind: protowire.Fixed32Type, protoreflect.FloatKind: protowire.Fixed32Type,
	protoreflect.Fixed64Kind: protowire.Fixed64Type, protoreflect.Sfixed64Kind: protowire.Fixed64Type, protoreflect.DoubleKind: protowire.Fixed64Type,
	protoreflect.StringKind: protowire.BytesType, protoreflect.BytesKind: protowire.BytesType, protoreflect.MessageKind: protowire.BytesType,
	protoreflect.GroupKind: protowire.StartGroupType,
}

// defaultOf returns a field's default as it would be read from a message.
func defaultOf(d protoreflect.FieldDescriptor) *value {
	if d.Cardinality() == protoreflect.Repeated || d.Message() != nil {
		return &value{}
	}
	switch v := d.Default(); v.Interface().(type) {
	case bool:
		return &value{bits: protowire.EncodeBool(v.Bool())}
	case int32, int64:
		return &value{bits: bitsOf(d.Kind(), v.Int())}
	case uint32, uint64:
		return &value{bits: v.Uint()}
	case float32:
		return &value{bits: uint64(math.Float32bits(float32(v.Float())))}
	case float64:
		return &value{bits: math.Float64bits(v.Float())}
	case string:
		return &value{bytes: []byte(v.String())}
	case []byte:
		return &value{bytes: v.Bytes()}
	default:
		return &value{bits: uint64(v.Enum())}
	}
}

// find returns the message that a part names, or else the schema's first. An error names the schema by where.
func (s *schema) find(p part, where string) (*message, error) {
	name := protoreflect.FullName(p.message)
	if name == "" && s.root.Messages().Len() > 0 {
		name = s.root.Messages().Get(0).FullName()
	}
	if m := s.messages[name]; m != nil {
		return m, nil
	}
	var names []string
	for _, other := range slices.Sorted(maps.Keys(s.messages)) {
		d := s.messages[other].descriptor
		if !d.IsMapEntry() && (d.ParentFile() == s.root || other.Name() == name.Name()) {
			names = append(names, string(other))
		}
	}
	return nil, sql.Errorf(sql.UndefinedObject, "%s has no message %q", where, name).
		WithHint("The option %s takes a full name, such as: %.500s.", p.option, strings.Join(names, ", "))
}
