// Package catalog holds the definitions of a database's objects.
package catalog

import (
	"cmp"
	"maps"
	"slices"

	"github.com/weirdb/weir/sql"
)

// FirstID is the lowest id of an object that a user makes. Lower ones are the system's.
const FirstID ID = sql.FirstUserOID

// A Catalog is the set of objects at one epoch. One that has been handed out
// is never changed: a change is made to a Clone.
type Catalog struct {
	stored
	// ids, unless nil, gives new objects their ids.
	ids   *IDs
	names persistentMap[name, *Object]
	// parts lists the objects that are On each, and dependants those that have each among their Depends.
	parts, dependants objectLists
	// mentions has the ids under which mentioners lists each object, since one may be changed after it is put.
	mentions   persistentMap[ID, []ID]
	mentioners objectLists
	// overloads lists the functions of each name.
	overloads persistentMap[name, []*Object]
	lastEdit  *edit
}

// stored is the part of a Catalog that is written to disk.
type stored struct {
	// Version grows with every change, so that cached plans can be checked.
	Version uint64 `json:"version"`
	NextID  ID     `json:"nextID"`
	// Objects is changed only by Put and Remove.
	Objects map[ID]*Object `json:"objects"`
	// Schemas and Roles are by name. Their entries are immutable, like objects.
	Schemas map[string]*Schema `json:"schemas"`
	Roles   map[string]*Role   `json:"roles"`
	// Database says who may make schemas.
	Database Access `json:"database"`
	// Jobs is by name. It is replaced, never changed: see PutJob.
	Jobs map[string]*Job `json:"jobs,omitempty"`
	// Leftovers is replaced, never changed in place.
	Leftovers []*Leftover `json:"leftovers,omitempty"`
}

// New returns the catalog of an empty database.
func New() *Catalog {
	c := &Catalog{names: newPersistentMap[name, *Object](), parts: newObjectLists(), dependants: newObjectLists(), lastEdit: new(edit)}
	c.overloads = newPersistentMap[name, []*Object]()
	c.mentions, c.mentioners = newPersistentMap[ID, []ID](), newObjectLists()
	c.stored = stored{NextID: FirstID, Objects: map[ID]*Object{}, Schemas: initialSchemas(), Roles: initialRoles()}
	return c
}

// Clone returns the next version of c, to be changed. It shares c's objects.
func (c *Catalog) Clone() *Catalog {
	next := &Catalog{stored: c.stored, names: c.names, parts: c.parts, dependants: c.dependants, overloads: c.overloads, lastEdit: c.lastEdit}
	next.mentions, next.mentioners = c.mentions, c.mentioners
	next.Version++
	next.Objects, next.Schemas, next.Roles = maps.Clone(c.Objects), maps.Clone(c.Schemas), maps.Clone(c.Roles)
	if next.lastEdit.count >= maxEdits {
		next.lastEdit = new(edit)
	}
	return next
}

// Get returns the object with the given id, or nil.
func (c *Catalog) Get(id ID) *Object { return c.Objects[id] }

// Find returns the relation with the given name, or nil.
func (c *Catalog) Find(schema, object string) *Object { return c.named(name{"", schema, object}) }

// All returns the relations that users have made, in order of id.
func (c *Catalog) All() []*Object {
	return c.where(func(o *Object) bool { return o.Kind != Arrangement && !o.Kind.HasOwnNames() })
}

// Arrangements returns those, in order of id.
func (c *Catalog) Arrangements() []*Object {
	return c.where(func(o *Object) bool { return o.Kind == Arrangement })
}

// Indexes returns the indexes on a relation, in order of id.
func (c *Catalog) Indexes(on ID) []*Object {
	return c.parts.where(on, func(o *Object) bool { return o.Kind == Index })
}

// PrimaryKey returns the name and columns of a table's primary key, which is an index's if it was added later.
// The name is empty if the table has none.
func (c *Catalog) PrimaryKey(table *Object) (name string, columns []int) {
	for _, o := range append(c.Indexes(table.ID), table) {
		if o.PrimaryKey != "" {
			return o.PrimaryKey, o.Key
		}
	}
	return "", nil
}

// Parts returns the indexes and sequences that belong to a relation, in order of id.
func (c *Catalog) Parts(on ID) []*Object {
	return c.parts.where(on, func(o *Object) bool { return o.Kind != Arrangement })
}

// Dependants returns the objects whose definitions name id, in order of id.
func (c *Catalog) Dependants(id ID) []*Object {
	return c.dependants.where(id, func(*Object) bool { return true })
}

// Downstream returns o and all that depends on it, directly or not.
func (c *Catalog) Downstream(o *Object) []*Object {
	found := []*Object{o}
	for i := 0; i < len(found); i++ {
		for _, next := range c.Dependants(found[i].ID) {
			if !slices.Contains(found, next) {
				found = append(found, next)
			}
		}
	}
	return found
}

// Users returns the dependants of a relation or function, or the objects whose options name a secret or connection, in order of id.
func (c *Catalog) Users(used *Object) []*Object {
	if !used.Kind.HoldsCredentials() {
		return c.Dependants(used.ID)
	}
	return c.where(func(o *Object) bool { return slices.Contains(o.Uses(), used.ID) })
}

// DependsOn reports whether o's definition names id, or anything that does.
func (c *Catalog) DependsOn(o *Object, id ID) bool {
	seen := map[ID]bool{}
	for queue := slices.Clone(o.Depends); len(queue) > 0; queue = queue[1:] {
		if next := c.Get(queue[0]); next != nil && !seen[next.ID] {
			seen[next.ID], queue = true, append(queue, next.Depends...)
		}
	}
	return seen[id]
}

func (c *Catalog) where(keep func(*Object) bool) []*Object {
	var found []*Object
	for _, o := range c.Objects {
		if keep(o) {
			found = append(found, o)
		}
	}
	slices.SortFunc(found, byID)
	return found
}

func byID(a, b *Object) int { return cmp.Compare(a.ID, b.ID) }

// Put adds o, or replaces the object with its id. The caller has checked that the name is free.
// The object is found by its name, its On and its Depends as they are now, so those must be final.
func (c *Catalog) Put(o *Object) {
	c.Remove(o.ID)
	c.Objects[o.ID] = o
	c.noteEdit(o.ID)
	c.names = c.names.With(nameOf(o), o)
	c.listOverload(o, true)
	c.listMentions(o)
	if o.On != 0 {
		c.parts = c.parts.with(o.On, o)
	}
	for _, used := range o.Depends {
		c.dependants = c.dependants.with(used, o)
	}
}

// Remove drops the object with the given id, if there is one.
func (c *Catalog) Remove(id ID) {
	o := c.Objects[id]
	if o == nil {
		return
	}
	delete(c.Objects, id)
	c.noteEdit(id)
	if n := nameOf(o); c.named(n) == o {
		c.names = c.names.Without(n)
	}
	c.listOverload(o, false)
	c.unlistMentions(o)
	c.parts = c.parts.without(o.On, o)
	for _, used := range o.Depends {
		c.dependants = c.dependants.without(used, o)
	}
}
