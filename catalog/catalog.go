// Package catalog holds the definitions of a database's objects.
package catalog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// FirstID is the lowest id of an object that a user makes. Lower ones are the system's.
const FirstID ID = 16384

// A Catalog is the set of objects at one epoch. One that has been handed out
// is never changed: a change is made to a Clone.
type Catalog struct {
	stored
	// ids, unless nil, gives new objects their ids.
	ids   *IDs
	names map[name]*Object
	// indexes lists those on each relation, in order of id. Clones share the lists.
	indexes map[ID][]*Object
}

// stored is the part of a Catalog that is written to disk.
type stored struct {
	// Version grows with every change, so that cached plans can be checked.
	Version uint64         `json:"version"`
	NextID  ID             `json:"nextID"`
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

// New returns the catalog of an empty database.
func New() *Catalog {
	c := &Catalog{names: map[name]*Object{}, indexes: map[ID][]*Object{}}
	c.stored = stored{NextID: FirstID, Objects: map[ID]*Object{}, Schemas: initialSchemas(), Roles: initialRoles()}
	return c
}

// Decode returns the catalog that Encode wrote. The secrets that the keyring cannot open are left locked.
func Decode(data []byte, keys *Keyring) (*Catalog, error) {
	c := &Catalog{names: map[name]*Object{}, indexes: map[ID][]*Object{}}
	if err := json.Unmarshal(data, &c.stored); err != nil {
		return nil, fmt.Errorf("decode catalog: %w", err)
	}
	c.stored = keys.opening().catalog(c.stored)
	for _, o := range c.Objects {
		if o.Connector != nil && o.Connector.Options != nil {
			// Format 1 stored the name as it was written.
			o.Connector.Options["connector"] = strings.ToLower(o.Connector.Options["connector"])
		}
		c.list(o)
	}
	return c, nil
}

// Encode returns the catalog's stored form, in which every secret is encrypted.
func (c *Catalog) Encode(keys *Keyring) ([]byte, error) {
	return json.Marshal(keys.sealing().catalog(c.stored))
}

// Clone returns the next version of c, to be changed. It shares c's objects.
func (c *Catalog) Clone() *Catalog {
	next := &Catalog{stored: c.stored, names: maps.Clone(c.names), indexes: maps.Clone(c.indexes)}
	next.Version++
	next.Objects, next.Schemas, next.Roles = maps.Clone(c.Objects), maps.Clone(c.Schemas), maps.Clone(c.Roles)
	return next
}

// Changed returns the ids of the objects that c and since do not share, in order: those added, replaced or removed.
func (c *Catalog) Changed(since *Catalog) []ID {
	var changed []ID
	for id, o := range c.Objects {
		if since.Objects[id] != o {
			changed = append(changed, id)
		}
	}
	for id := range since.Objects {
		if c.Objects[id] == nil {
			changed = append(changed, id)
		}
	}
	slices.Sort(changed)
	return changed
}

// Get returns the object with the given id, or nil.
func (c *Catalog) Get(id ID) *Object { return c.Objects[id] }

// Find returns the relation with the given name, or nil.
func (c *Catalog) Find(schema, object string) *Object { return c.names[name{"", schema, object}] }

// All returns the relations that users have made, in order of id.
func (c *Catalog) All() []*Object {
	return c.where(func(o *Object) bool { return o.Kind != Arrangement && !o.Kind.HasOwnNames() })
}

// Arrangements returns those, in order of id.
func (c *Catalog) Arrangements() []*Object {
	return c.where(func(o *Object) bool { return o.Kind == Arrangement })
}

// Indexes returns the indexes on a relation, in order of id.
func (c *Catalog) Indexes(on ID) []*Object { return slices.Clone(c.indexes[on]) }

// Dependants returns the objects whose definitions name id, in order of id.
func (c *Catalog) Dependants(id ID) []*Object {
	return c.where(func(o *Object) bool { return slices.Contains(o.Depends, id) })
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
func (c *Catalog) Put(o *Object) {
	c.Remove(o.ID)
	c.Objects[o.ID] = o
	c.list(o)
}

// list makes an object found by its name, and an index by its relation.
func (c *Catalog) list(o *Object) {
	if c.names[nameOf(o)] = o; o.Kind == Index {
		c.indexes[o.On] = append(c.Indexes(o.On), o)
		slices.SortFunc(c.indexes[o.On], byID)
	}
}

// Remove drops the object with the given id, if there is one.
func (c *Catalog) Remove(id ID) {
	o := c.Objects[id]
	if o == nil {
		return
	}
	delete(c.Objects, id)
	if n := nameOf(o); c.names[n] == o {
		delete(c.names, n)
	}
	if o.Kind == Index {
		if c.indexes[o.On] = slices.DeleteFunc(c.Indexes(o.On), func(index *Object) bool { return index.ID == id }); len(c.indexes[o.On]) == 0 {
			delete(c.indexes, o.On)
		}
	}
}
