package avro

import (
	"slices"

	"github.com/weirdb/weir/sql/json"
)

// A Type is a node of a schema with its references resolved. A recursive type is a cycle.
type Type struct {
	// Kind is a primitive's name, or record, enum, array, map, union or fixed.
	Kind string
	// Logical is the logical type, or else the name that Kafka Connect gives the type's meaning.
	Logical          string
	Precision, Scale int
	// Parameters holds Kafka Connect's parameters of the type.
	Parameters map[string]string
	// HasDefault says that Kafka Connect has a default for the value.
	HasDefault bool
	Fields     []Field
	// Element is the type of an array's items or a map's values.
	Element  *Type
	Branches []*Type

	symbols [][]byte
	size    int
}

// A Field is one field of a record.
type Field struct {
	Name    string
	Aliases []string
	Type    *Type
	key     []byte // the name as JSON, with its colon
}

func memberKey(name string) []byte { return append(json.AppendQuoted(nil, []byte(name)), ':') }

// Alternatives returns the branches of a union, or else t alone.
func (t *Type) Alternatives() []*Type {
	if t.Kind == "union" {
		return t.Branches
	}
	return []*Type{t}
}

// NamesOf returns the name and the aliases of each field that has the given alias, in a record or a union of records. t may be nil.
func (t *Type) NamesOf(alias string) (names []string) {
	if t == nil {
		return nil
	}
	for _, record := range t.Alternatives() {
		for _, f := range record.Fields {
			if slices.Contains(f.Aliases, alias) {
				names = append(append(names, f.Name), f.Aliases...)
			}
		}
	}
	return names
}

// Required returns the one type that a union has beside null, or else t itself.
func (t *Type) Required() *Type {
	if len(t.Branches) == 1 || len(t.Branches) == 2 && t.Branches[1].Kind == "null" {
		return t.Branches[0]
	}
	if len(t.Branches) == 2 && t.Branches[0].Kind == "null" {
		return t.Branches[1]
	}
	return t
}

// Field returns the required type of a record's field, or nil.
func (t *Type) Field(name string) *Type {
	for _, f := range t.Required().Fields {
		if f.Name == name {
			return f.Type.Required()
		}
	}
	return nil
}
