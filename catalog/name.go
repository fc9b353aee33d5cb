package catalog

import "hash/maphash"

// A name is unique among relations, whose space is empty, or among the objects of a kind that HasOwnNames.
type name struct {
	space          Kind
	schema, object string
}

func nameOf(o *Object) name {
	if o.Kind.HasOwnNames() {
		return name{o.Kind, o.Schema, o.Name}
	}
	return name{"", o.Schema, o.Name}
}

// named returns the object with a name, or nil.
func (c *Catalog) named(n name) *Object {
	o, _ := c.names.Get(n)
	return o
}

// A hasher lets package immutable use any comparable type as a key.
type hasher[K comparable] struct{}

var hashSeed = maphash.MakeSeed()

func (hasher[K]) Hash(key K) uint32 { return uint32(maphash.Comparable(hashSeed, key)) }
func (hasher[K]) Equal(a, b K) bool { return a == b }
