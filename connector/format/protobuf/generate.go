package protobuf

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/registry"
	"github.com/weirdb/weir/sql"
)

// ownPackage is that of the schemas that Weir makes.
const ownPackage = "weir"

// A fieldType is the name of a type, and the file to import for it, if any.
type fieldType struct{ name, file string }

// label returns what lets a field of the type be left out. A message can be as it is.
func (t fieldType) label() string {
	if t.file != "" {
		return ""
	}
	return "optional "
}

// textType is that of the kinds that are written as their text.
var textType = fieldType{name: "string"}

// fieldTypes has the kinds that are not written as their text.
var fieldTypes = map[sql.Kind]fieldType{
	sql.Bool: {name: "bool"}, sql.Int2: {name: "int32"}, sql.Int4: {name: "int32"}, sql.Int8: {name: "int64"},
	sql.Float4: {name: "float"}, sql.Float8: {name: "double"}, sql.Bytea: {name: "bytes"},
	sql.Numeric:     {"confluent.type.Decimal", "confluent/type/decimal.proto"},
	sql.Date:        {"google.type.Date", "google/type/date.proto"},
	sql.Time:        {"google.type.TimeOfDay", "google/type/timeofday.proto"},
	sql.Timestamp:   {"google.protobuf.Timestamp", "google/protobuf/timestamp.proto"},
	sql.Timestamptz: {"google.protobuf.Timestamp", "google/protobuf/timestamp.proto"},
}

// register makes a schema for columns, and adds it to a part's subject, whose newest schema begins with the earlier message, if any.
func (o *origin) register(ctx context.Context, p part, name string, columns []encode.Column, earlier *message, how registry.Registration) (m *message, id int, err error) {
	for _, c := range columns {
		if !protoreflect.Name(c.Name).IsValid() {
			return nil, 0, sql.Errorf(sql.InvalidName, "%q cannot be the name of a Protobuf field", c.Name).WithHint("Rename the column with AS.")
		}
	}
	if earlier != nil && earlier.name() != ownPackage+"."+name {
		return nil, 0, sql.Errorf(sql.InvalidObjectDefinition, "the subject %q has a schema that Weir did not make", o.topic+p.suffix).
			WithHint("To write its messages, add the option %s = '%s'.", p.option, earlier.name())
	}
	text := schemaText(name, columns, earlier)
	s, err := parseRegistered(registry.Schema{Text: text})
	if err != nil {
		return nil, 0, sql.Errorf(sql.InvalidName, "the columns make no schema: %v", err).WithHint("Rename them with AS.")
	}
	id, err = o.registry.Register(ctx, o.topic+p.suffix, text, how)
	return s.messages[protoreflect.FullName(ownPackage+"."+name)], id, err
}

// schemaText returns a schema with a field for each column.
//
// A consumer knows a field by its number alone. So a column keeps the number that it has in the earlier
// message, and no number that has ever been used goes to another column or another type.
func schemaText(name string, columns []encode.Column, earlier *message) string {
	var fields strings.Builder
	imports, used := map[string]bool{}, map[protowire.Number]bool{}
	last, arrays := highestNumber(earlier), earlierArrays(earlier)
	for _, c := range columns {
		t := cmp.Or(fieldTypes[c.Type.Kind], textType)
		number := earlierNumber(earlier, c, t)
		if number == 0 {
			last++
			number = last
		}
		used[number] = true
		imports[t.file] = true
		declared := t.label() + t.name
		if c.Type.Array {
			declared = arrayName(t)
			arrays[declared] = t
		}
		fmt.Fprintf(&fields, "  %s %s = %d;\n", declared, c.Name, number)
	}
	for number := protowire.Number(1); number <= last; number++ {
		if !used[number] {
			fmt.Fprintf(&fields, "  reserved %d;\n", number)
		}
	}
	for _, array := range slices.Sorted(maps.Keys(arrays)) {
		imports[arrays[array].file] = true
		fields.WriteString(arrayText(arrays[array]))
	}
	delete(imports, "")
	var text strings.Builder
	fmt.Fprintf(&text, "syntax = \"proto3\";\npackage %s;\n\n", ownPackage)
	for _, file := range slices.Sorted(maps.Keys(imports)) {
		fmt.Fprintf(&text, "import %q;\n", file)
	}
	fmt.Fprintf(&text, "\nmessage %s {\n%s}\n", name, &fields)
	return text.String()
}

// earlierArrays returns the types of the arrays that a message declares, by the arrays' names. m may be nil.
// They stay declared, since Confluent's registry refuses a schema that drops a message.
func earlierArrays(m *message) map[string]fieldType {
	arrays := map[string]fieldType{}
	for _, t := range append(slices.Collect(maps.Values(fieldTypes)), textType) {
		if m != nil && m.descriptor.Messages().ByName(protoreflect.Name(arrayName(t))) != nil {
			arrays[arrayName(t)] = t
		}
	}
	return arrays
}

// highestNumber returns the highest that a message has used or reserved, below those that Protobuf keeps for itself. m may be nil.
func highestNumber(m *message) (highest protowire.Number) {
	if m == nil {
		return 0
	}
	numbers := slices.Collect(maps.Keys(m.byNumber))
	for i := range m.descriptor.ReservedRanges().Len() {
		numbers = append(numbers, m.descriptor.ReservedRanges().Get(i)[1]-1)
	}
	for _, number := range numbers {
		if number < protowire.FirstReservedNumber {
			highest = max(highest, number)
		}
	}
	return highest
}

// earlierNumber returns the number of the field that a message has for a column of a type, or zero. m may be nil.
func earlierNumber(m *message, c encode.Column, t fieldType) protowire.Number {
	if m == nil {
		return 0
	}
	f := m.fieldNamed(c.Name)
	if f == nil || f.repeated {
		return 0
	}
	element := f.ownElement()
	if cmp.Or(element, f).typeName() != t.name || (element != nil) != c.Type.Array {
		return 0
	}
	return f.number
}

// typeName returns the type of a field's values, as a schema names it.
func (f *field) typeName() string {
	switch {
	case f.message != nil:
		return f.message.name()
	case f.enum != nil:
		return string(f.enum.FullName())
	default:
		return f.kind.String()
	}
}
