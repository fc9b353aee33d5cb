package catalog

import (
	"hash/maphash"
	"strings"
)

// maxNameBytes is the length to which PostgreSQL cuts a name.
const maxNameBytes = 63

// A name is unique among relations, whose space is empty, or among the objects of a kind that HasOwnNames.
type name struct {
	space          Kind
	schema, object string
}

func nameOf(o *Object) name {
	if o.Kind.HasOwnNames() {
		return name{o.Kind.space(), o.Schema, o.UniqueName()}
	}
	return name{"", o.Schema, o.Name}
}

// space returns the kind among whose names are those of a kind that HasOwnNames.
func (k Kind) space() Kind {
	if k == Domain {
		return Type
	}
	return k
}

// named returns the object with a name, or nil.
func (c *Catalog) named(n name) *Object {
	o, _ := c.names.Get(n)
	return o
}

// PartName returns the name of the form table_column_label that is made up for a constraint, index or sequence of a table.
func (o *Object) PartName(columns []int, label string) string {
	return o.PartNameOf(o.ColumnNames(columns), label)
}

// PartNameOf is PartName for columns that are given by name.
func (o *Object) PartNameOf(columns []string, label string) string {
	stem := strings.Join(append([]string{o.Name}, columns...), "_")
	return strings.ToValidUTF8(stem[:min(len(stem), maxNameBytes-len(label)-1)], "") + "_" + label
}

// A hasher lets package immutable use any comparable type as a key.
type hasher[K comparable] struct{}

var hashSeed = maphash.MakeSeed()

func (hasher[K]) Hash(key K) uint32 { return uint32(maphash.Comparable(hashSeed, key)) }
func (hasher[K]) Equal(a, b K) bool { return a == b }
