package pgcatalog

import (
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/system"
)

// A class is a row of pg_class.
type class struct {
	*catalog.Object
	// table is what an index is on.
	table   *catalog.Object
	indexes []*class
	// primaryKey is nil unless the relation has one.
	primaryKey *constraint
	// rule is the OID of a view's row in pg_rewrite.
	rule catalog.ID
}

// A constraint is a row of pg_constraint.
type constraint struct {
	oid   catalog.ID
	name  string
	table *catalog.Object
	index *class         // of a primary key or unique constraint
	check *catalog.Check // of any other
}

// A model lists the objects as PostgreSQL would have them. That adds some with
// no entry in the catalog, such as the index of a primary key.
type model struct {
	classes     []*class
	constraints []*constraint
	// types has the user-defined types and domains.
	types             []*catalog.Object
	domainConstraints []domainConstraint
	// portable says that the objects have been translated for PostgreSQL.
	portable bool

	classByOID      map[catalog.ID]*class
	constraintByOID map[catalog.ID]*constraint
	oids            oidSource
}

// An oidSource numbers what has no id, by a hash of what it is. So an OID lasts
// as long as its object, unless two collide.
type oidSource struct {
	first catalog.ID
	taken map[catalog.ID]bool
}

// Derived OIDs lie above any object's id, and below 2^31, which some clients cannot read.
const (
	derivedSpan       = 1 << 29
	firstFunctionOID  = 2 * derivedSpan
	firstDependentOID = 3 * derivedSpan
)

func newOIDSource(first catalog.ID) oidSource { return oidSource{first, map[catalog.ID]bool{}} }

func (s oidSource) oid(identity ...any) catalog.ID {
	h := fnv.New32a()
	fmt.Fprintln(h, identity...)
	for n := catalog.ID(h.Sum32()); ; n++ {
		if oid := s.first + n%derivedSpan; !s.taken[oid] {
			s.taken[oid] = true
			return oid
		}
	}
}

// sessionModel returns the model that a session has asked for.
func sessionModel(c *system.Context) *model {
	if !isPortable(c.Env.Session) {
		return storedModel(c)
	}
	m := newModel(append(portableObjects(c.Catalog, c.Registry), portableTypes(c.Catalog)...), c.Registry)
	m.portable = true
	return m
}

// storedModel saves the cost of a translation, for a relation that it would not change.
func storedModel(c *system.Context) *model {
	return newModel(append(c.Catalog.All(), c.Catalog.Types()...), c.Registry)
}

func newModel(objects []*catalog.Object, registry *system.Registry) *model {
	m := &model{classByOID: map[catalog.ID]*class{}, constraintByOID: map[catalog.ID]*constraint{}, oids: newOIDSource(firstDependentOID)}
	var indexes []*catalog.Object
	for _, o := range slices.Concat(registry.All(), objects) {
		switch {
		case o.Kind == catalog.Index:
			indexes = append(indexes, o)
		case o.Kind.IsType():
			m.addType(o)
		case relationKinds[o.Kind] != "":
			m.addClass(o)
			if o.PrimaryKey != "" {
				indexes = append(indexes, m.primaryIndex(o))
			}
			for i, check := range o.Checks {
				m.addConstraint(&constraint{name: check.Name, table: o, check: &o.Checks[i]})
			}
		}
	}
	for _, o := range indexes {
		index, on := m.addClass(o), m.classByOID[o.On]
		index.table, on.indexes = on.Object, append(on.indexes, index)
		if o.Constraint {
			key := &constraint{name: o.Name, table: on.Object, index: index}
			m.addConstraint(key)
			if o.PrimaryKey != "" {
				on.primaryKey = key
			}
		}
	}
	return m
}

// primaryIndex returns the index that a table's own order stands for.
func (m *model) primaryIndex(table *catalog.Object) *catalog.Object {
	return &catalog.Object{
		ID: m.oids.oid("index", table.ID), Kind: catalog.Index, Schema: table.Schema, Name: table.PrimaryKey, Access: catalog.Access{Owner: table.Owner},
		On: table.ID, Columns: table.Columns, Key: table.Key, Unique: true, Constraint: true, PrimaryKey: table.PrimaryKey,
	}
}

func (m *model) addClass(o *catalog.Object) *class {
	c := &class{Object: o}
	if o.Query != "" {
		c.rule = m.oids.oid("rule", o.ID)
	}
	m.classes, m.classByOID[o.ID] = append(m.classes, c), c
	return c
}

func (m *model) addConstraint(c *constraint) {
	c.oid = m.oids.oid("constraint", c.table.ID, c.name)
	m.constraints, m.constraintByOID[c.oid] = append(m.constraints, c), c
}

// relationKinds holds relkind. A source is a foreign table; a sink is no relation.
var relationKinds = map[catalog.Kind]string{
	catalog.Table: "r", catalog.System: "r", catalog.Source: "f", catalog.View: "v",
	catalog.MaterializedView: "m", catalog.Index: "i", catalog.Sequence: "S", catalog.Type: "c",
}

// each yields the classes of the given kinds.
func (m *model) each(kinds ...catalog.Kind) func(yield func(*class) bool) {
	return func(yield func(*class) bool) {
		for _, c := range m.classes {
			if slices.Contains(kinds, c.Kind) && !yield(c) {
				return
			}
		}
	}
}

// attributeNumbers counts column positions from one.
func attributeNumbers(positions []int) []int {
	numbers := make([]int, len(positions))
	for i, p := range positions {
		numbers[i] = p + 1
	}
	return numbers
}

// kind returns contype.
func (c *constraint) kind() string {
	switch {
	case c.check != nil:
		return "c"
	case c.index.PrimaryKey != "":
		return "p"
	default:
		return "u"
	}
}
