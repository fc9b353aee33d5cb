// Package system holds the relations that describe the server. The planner
// sees them as it does tables; their rows are computed when they are scanned.
package system

import (
	"context"
	"fmt"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/core"
	"github.com/weirdb/weir/engine/internal/definition"
	"github.com/weirdb/weir/engine/internal/publish"
	"github.com/weirdb/weir/engine/internal/settings"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

// A Relation defines one system relation.
type Relation struct {
	// ID is below catalog.FirstID and, since plain views store it, never changes.
	ID           catalog.ID
	Schema, Name string
	// Columns grows only at its end, since plain views store positions too.
	Columns []catalog.Column
	// Rows passes each row to add. Every role may scan the relation, so Rows leaves out what Context.Role must not see.
	Rows func(ctx context.Context, c *Context, add Add) error
}

// Add takes one row, with a value for each column. It copies the values.
type Add func(row ...sql.Value)

// A Context is what a statement's scans of system relations draw on.
type Context struct {
	Catalog  *catalog.Catalog
	Registry *Registry
	// Role is the statement's current role.
	Role     string
	Env      *function.Env
	Snapshot *publish.Snapshot
	Core     *core.Core
	// Settings returns the session's settings.
	Settings func() []settings.Entry
	// Backends describes every session; Prepared and Cursors describe what this one holds.
	Backends func() []Backend
	Prepared func() []Prepared
	Cursors  func() []Cursor
}

// A Registry holds the system relations. They never change.
type Registry struct {
	objects []*catalog.Object
	// names holds the same objects, to find them by name and id.
	names     *catalog.Catalog
	relations map[catalog.ID]Relation
	// definitions keeps the users' definitions that the relations have shown.
	definitions definition.Cache
}

// NewRegistry returns a registry of the given relations.
func NewRegistry(groups ...[]Relation) *Registry {
	r := &Registry{names: catalog.New(), relations: map[catalog.ID]Relation{}}
	everyone := catalog.Access{Owner: catalog.Superuser, Grants: []catalog.Grant{{Role: catalog.Everyone, Privilege: catalog.Select}}}
	for _, group := range groups {
		for _, rel := range group {
			if r.Get(rel.ID) != nil || rel.ID == 0 || rel.ID >= catalog.FirstID {
				panic(fmt.Sprintf("system relation %s cannot have id %d", rel.Name, rel.ID))
			}
			r.relations[rel.ID] = rel
			r.names.Put(&catalog.Object{
				ID: rel.ID, Kind: catalog.System, Schema: rel.Schema, Name: rel.Name, Access: everyone, Columns: rel.Columns,
				AppendOnly: slices.ContainsFunc(systable.PublicLogs, func(l *systable.PublicLog) bool { return l.ID == rel.ID }),
			})
		}
	}
	r.objects = r.names.All()
	return r
}

// Find returns the relation with the given name, or nil.
func (r *Registry) Find(schema, name string) *catalog.Object { return r.names.Find(schema, name) }

// Get returns the relation with the given id, or nil.
func (r *Registry) Get(id catalog.ID) *catalog.Object { return r.names.Get(id) }

// Catalog returns the relations as a catalog of their own.
func (r *Registry) Catalog() *catalog.Catalog { return r.names }

// All returns the relations in order of id.
func (r *Registry) All() []*catalog.Object { return r.objects }

// Scan passes a relation's rows to yield, and returns the first error of yield.
func (c *Context) Scan(ctx context.Context, o *catalog.Object, yield func(*changelog.Batch) error) error {
	b := changelog.NewBatch(o.Types(), 0)
	var failed error
	flush := func() {
		if failed == nil && b.Len() > 0 {
			failed = yield(b)
		}
		b.Reset()
	}
	err := c.Registry.relations[o.ID].Rows(ctx, c, func(row ...sql.Value) {
		b.AppendValues(1, row...)
		if b.Full(changelog.BatchRows) {
			flush()
		}
	})
	if err != nil {
		return err
	}
	flush()
	return failed
}
