package sql

import (
	"slices"
	"strings"
)

// A user-defined type is a Type with a Definition, so that it can be understood without a catalog.
//
//	form       how to tell    Kind              what it is made of
//	composite  t.IsComposite  Record            t.Fields
//	enum       t.IsEnum       Enum              t.Labels
//	domain     t.IsDomain     that of its base  t.Underlying, t.Domain
//
// A composite value has the layout of any record, and package record builds and reads it.
// An enum value is bytes, which EnumValue builds and EnumLabel reads. A domain's value is that of its base type.
//
// Code that switches on Kind and Array sees through a domain without knowing of it. Code that compares
// types with == calls Underlying first. Package codec and the decoders of connectors check no domain's
// constraints: the engine does that for the rows that they return.
//
// A test makes such types with Struct, NewComposite, NewEnum and NewDomain.

// A Form says which sort of type a Definition describes. The values are stored.
type Form string

// The forms of user-defined types.
const (
	CompositeForm Form = "composite"
	EnumForm      Form = "enum"
	DomainForm    Form = "domain"
)

// A Definition describes one version of a user-defined type. Those that a Type returns must not be changed.
type Definition struct {
	Form Form `json:"form"`
	// OID is the id of the type's object in the catalog. A STRUCT has no OID, schema or name.
	OID    uint32 `json:"oid,omitempty"`
	Schema string `json:"schema,omitempty"`
	Name   string `json:"name,omitempty"`

	Fields []Field `json:"fields,omitempty"`
	Labels []Label `json:"labels,omitempty"`
	Domain *Domain `json:"domain,omitempty"`
}

// A Field is a field of a composite type.
type Field struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
}

// ArrayOIDOffset is how far the OID of a user-defined type's array type lies above its own.
const ArrayOIDOffset = 1 << 29

// Define returns the type that d describes. Equal definitions give types that are ==.
func Define(d Definition) Type {
	var t Type
	switch d.Form {
	case CompositeForm:
		t.Kind = Record
	case EnumForm:
		t.Kind = Enum
	case DomainForm:
		t = d.Domain.Base
	}
	t.Defined = intern(d)
	return t
}

// Struct returns STRUCT<fields>, a composite type that has no name.
func Struct(fields ...Field) Type { return Define(Definition{Form: CompositeForm, Fields: fields}) }

// NewComposite returns a composite type in the schema public.
func NewComposite(oid uint32, name string, fields ...Field) Type {
	return Define(Definition{Form: CompositeForm, OID: oid, Schema: publicSchema, Name: name, Fields: fields})
}

const publicSchema = "public"

// Definition returns that of a user-defined type or of an array of one. It is nil for a built-in type.
func (t Type) Definition() *Definition {
	if t.Defined.entry == nil {
		return nil
	}
	return &t.Defined.entry.Definition
}

// IsComposite reports whether t is a record whose fields are known: a composite type, a STRUCT, or a domain over one.
func (t Type) IsComposite() bool { return t.Is(Record) && t.Defined.entry != nil }

// IsAnonymousRecord reports whether t is the pseudo-type record, or an array of it.
func (t Type) IsAnonymousRecord() bool { return t.Kind == Record && t.Defined.entry == nil }

// IsStruct reports whether t is a composite type that has no name.
func (t Type) IsStruct() bool { return t.IsComposite() && t.Definition().OID == 0 }

// Fields returns the fields of a type that IsComposite, and nil for any other. They must not be changed.
func (t Type) Fields() []Field {
	if !t.IsComposite() {
		return nil
	}
	return t.Underlying().Definition().Fields
}

// FieldIndex returns the position of the field with the given name, or -1.
func (t Type) FieldIndex(name string) int {
	return slices.IndexFunc(t.Fields(), func(f Field) bool { return f.Name == name })
}

// Holds reports whether test is true of t or of a type within it: its element, its base type or a field's type, at any depth.
func (t Type) Holds(test func(Type) bool) bool {
	switch {
	case test(t):
		return true
	case t.IsDomain():
		return t.Domain().Base.Holds(test)
	case t.Array:
		return t.Elem().Holds(test)
	default:
		return slices.ContainsFunc(t.Fields(), func(f Field) bool { return f.Type.Holds(test) })
	}
}

// HoldsKind reports whether values of t are of kind k, or have such values within them.
func (t Type) HoldsKind(k Kind) bool {
	return t.Holds(func(part Type) bool { return part.Kind == k })
}

// String spells the type as a statement would, with its schema unless that is public.
func (d *Definition) String() string {
	if d.OID == 0 {
		fields := make([]string, len(d.Fields))
		for i, f := range d.Fields {
			fields[i] = QuoteIdentifier(f.Name) + " " + f.Type.String()
		}
		return "struct<" + strings.Join(fields, ", ") + ">"
	}
	if d.Schema == publicSchema {
		return QuoteIdentifier(d.Name)
	}
	return QuoteIdentifier(d.Schema) + "." + QuoteIdentifier(d.Name)
}
