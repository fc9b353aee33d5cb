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

// FirstUserOID is the least OID that a user-defined type can have.
const FirstUserOID = 16384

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

// IsPseudo reports whether t is a type that nothing can store.
func (t Type) IsPseudo() bool { return t.IsAnonymousRecord() || t.Kind == Void || t.Kind == Unknown }

// The limits on a definition, which every plan and column that has the type holds a copy of.
const (
	maxFields          = 1600
	maxDefinitionDepth = 100
	maxDefinitionBytes = 4 << 20
)

// CheckDefinition refuses a user-defined type that cannot be made.
func (t Type) CheckDefinition() error {
	d := t.Definition()
	switch {
	case len(d.Fields) > maxFields:
		return Errorf(TooManyColumns, "a composite type can have at most %d fields", maxFields)
	case len(t.Defined.Encoded()) > maxDefinitionBytes:
		return Errorf(ProgramLimitExceeded, "the definition of a type, with those of the types in it, can have at most %d MiB", maxDefinitionBytes>>20)
	case t.depth() > maxDefinitionDepth:
		return Errorf(ProgramLimitExceeded, "types can be nested at most %d levels deep", maxDefinitionDepth)
	}
	taken := map[string]bool{}
	for _, f := range d.Fields {
		switch {
		case taken[f.Name]:
			return Errorf(DuplicateColumn, `column "%s" specified more than once`, f.Name)
		case f.Type.IsPseudo():
			return Errorf(InvalidTableDefinition, `column "%s" has pseudo-type %s`, f.Name, f.Type)
		case d.OID != 0 && f.Type.HoldsNamed(d.OID):
			return Errorf(InvalidTableDefinition, "composite type %s cannot be made a member of itself", t)
		}
		taken[f.Name] = true
	}
	return nil
}

func (t Type) depth() int {
	d := t.Definition()
	if d == nil {
		return 0
	}
	deepest := 0
	if d.Domain != nil {
		deepest = d.Domain.Base.depth()
	}
	for _, f := range d.Fields {
		deepest = max(deepest, f.Type.depth())
	}
	return deepest + 1
}

// A Naming says how the name of a user-defined type is written.
type Naming func(schema, name string) string

// BareName is the Naming that leaves out every schema.
func BareName(_, name string) string { return QuoteIdentifier(name) }

// QualifiedName is the Naming that leaves out no schema.
func QualifiedName(schema, name string) string {
	return QuoteIdentifier(schema) + "." + QuoteIdentifier(name)
}

// usualName leaves out the schema public, unless the name would then be that of a built-in type.
func usualName(schema, name string) string {
	if _, builtIn := typesByName[name]; schema == publicSchema && !builtIn {
		return BareName(schema, name)
	}
	return QualifiedName(schema, name)
}

// Spelt returns a type as a statement must write it, with the user-defined types in it named in some way.
func (t Type) Spelt(naming Naming) string {
	d := t.Definition()
	switch {
	case t.Array && !t.IsDomain():
		return t.Elem().Spelt(naming) + "[]"
	case d == nil && t.Kind == Character && t.Mod == 0:
		return "bpchar" // With no length, character means character(1).
	case d == nil && t.Kind == Bit && t.Mod == 0:
		return `"bit"` // So does bit, unless it is quoted.
	case d == nil:
		return t.String()
	case d.OID != 0:
		return naming(d.Schema, d.Name)
	}
	fields := make([]string, len(d.Fields))
	for i, f := range d.Fields {
		fields[i] = QuoteIdentifier(f.Name) + " " + f.Type.Spelt(naming)
	}
	return "struct<" + strings.Join(fields, ", ") + ">"
}

// Declared is Spelt for a session whose search path is public.
func (t Type) Declared() string { return t.Spelt(usualName) }
