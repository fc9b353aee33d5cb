package sql

import "encoding/json"

// A Domain is a base type with constraints. Its expressions are those of package expr, as JSON.
type Domain struct {
	Base Type `json:"base"`
	// NotNull is the name of the constraint that refuses NULL, if there is one.
	NotNull string `json:"notNull,omitempty"`
	// Checks is in order of name.
	Checks []DomainCheck `json:"checks,omitempty"`
	// Default fills a column of the domain that has no default of its own. DefaultText is that as it was written.
	Default     json.RawMessage `json:"default,omitempty"`
	DefaultText string          `json:"defaultText,omitempty"`
}

// A DomainCheck is a condition that no value of a domain makes false.
type DomainCheck struct {
	Name string `json:"name"`
	// Condition reads the value as column zero. Text is the condition as it was written.
	Condition json.RawMessage `json:"condition"`
	Text      string          `json:"text"`
	// Stable says that Condition depends on more than the value and the time zone.
	Stable bool `json:"stable,omitempty"`
	// NotValid says that the values which were stored before the check was added have not been held to it.
	NotValid bool `json:"notValid,omitempty"`
}

// NewDomain returns a domain in the schema public.
func NewDomain(oid uint32, name string, d Domain) Type {
	return Define(Definition{Form: DomainForm, OID: oid, Schema: publicSchema, Name: name, Domain: &d})
}

// IsDomain reports whether t is a domain. An array of a domain is none, but a domain over an array is one.
func (t Type) IsDomain() bool {
	entry := t.Defined.entry
	return entry != nil && entry.Domain != nil && entry.Domain.Base.Array == t.Array
}

// Domain returns the base type and constraints of a type that IsDomain, and nil for any other.
func (t Type) Domain() *Domain {
	if !t.IsDomain() {
		return nil
	}
	return t.Defined.entry.Domain
}

// Underlying returns the type beneath a domain, with its modifier, or an array of that for an array of a domain.
// It returns any other t as it is. The fields of a composite type keep their domains.
func (t Type) Underlying() Type {
	for t.Defined.entry != nil && t.Defined.entry.Domain != nil {
		t.Defined = t.Defined.entry.Domain.Base.Defined
	}
	return t
}

// Unwrapped is Underlying that leaves the elements of an array their domain.
func (t Type) Unwrapped() Type {
	for t.IsDomain() {
		t = t.Domain().Base
	}
	return t
}
