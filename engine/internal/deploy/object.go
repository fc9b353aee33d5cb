package deploy

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/definition"
	"github.com/weirdb/weir/sql/parser"
)

// A key is what an object of the files and one of the server have in common if they are the same.
type key struct {
	// space is empty for a relation, and otherwise the kind.
	space        catalog.Kind
	schema, name string
}

func keyOf(o *catalog.Object) key {
	if o.Kind.HasOwnNames() {
		return key{o.Kind, o.Schema, o.UniqueName()}
	}
	return key{"", o.Schema, o.Name}
}

// in returns the object that has the key in a catalog, or nil.
func (k key) in(c *catalog.Catalog) *catalog.Object {
	if k.space != "" {
		return c.FindOfKind(k.space, k.schema, k.name)
	}
	return c.Find(k.schema, k.name)
}

// A version is an object as one catalog has it. The ids in it mean nothing in another.
type version struct {
	*catalog.Object
	catalog *catalog.Catalog
}

// counterpartIn returns the same object in another catalog, or nil. The
// sequence of a column is known by that, since its name was made up.
func (v version) counterpartIn(c *catalog.Catalog) *catalog.Object {
	if v.Kind != catalog.Sequence || !definition.IsPart(v.catalog, v.Object) {
		return keyOf(v.Object).in(c)
	}
	own := v.catalog.Get(v.On)
	table := keyOf(own).in(c)
	if table == nil {
		return nil
	}
	return version{table, c}.sequenceOf(table.Column(own.Columns[v.Counter.Column].Name))
}

// sequenceOf returns the sequence of a serial or identity column. It is nil for any other.
func (v version) sequenceOf(column int) *catalog.Object {
	if column < 0 {
		return nil
	}
	return definition.OwnSequence(v.catalog, v.Object, column)
}

// needs returns the objects that an object cannot be without.
func needs(o *catalog.Object) []catalog.ID {
	ids := slices.Concat(o.Depends, o.Uses(), o.Mentions(), o.Calls())
	if o.On != 0 {
		ids = append(ids, o.On)
	}
	return ids
}

// withNeeds returns some objects and all that they need, directly or not. Each comes after what it needs.
func withNeeds(c *catalog.Catalog, objects []*catalog.Object) (ordered []*catalog.Object) {
	visited := map[catalog.ID]bool{}
	var visit func(*catalog.Object)
	visit = func(o *catalog.Object) {
		if o == nil || visited[o.ID] {
			return
		}
		visited[o.ID] = true
		for _, id := range needs(o) {
			visit(c.Get(id))
		}
		ordered = append(ordered, o)
	}
	for _, o := range objects {
		visit(o)
	}
	return ordered
}

func idSet(objects []*catalog.Object) map[catalog.ID]bool {
	set := make(map[catalog.ID]bool, len(objects))
	for _, o := range objects {
		set[o.ID] = true
	}
	return set
}

// nameOf returns an object's name for a statement that no file has.
func nameOf(o *catalog.Object) parser.Name {
	name := parser.Name{Schema: o.Schema, Name: o.Name, Pos: -1}
	if o.Kind == catalog.Function {
		name.Signature = &parser.Signature{Known: o.Routine.InputTypes()}
	}
	return name
}

func alter(o *catalog.Object, changes ...parser.Change) *parser.Alter {
	return &parser.Alter{Kind: parser.Kind(o.Kind), Name: nameOf(o), Changes: changes}
}

func drop(o *catalog.Object) *parser.Drop {
	return &parser.Drop{Kind: parser.Kind(o.Kind), Names: []parser.Name{nameOf(o)}}
}
