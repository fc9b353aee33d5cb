package query

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/names"
	"github.com/weirdb/weir/engine/internal/publish"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql/parser"
)

// Sizes lists the numbers of rows that a plan was chosen for.
type Sizes []size

type size struct {
	relation *catalog.Object
	rows     int64
}

// Hold reports whether the relations are still of about those sizes.
func (s Sizes) Hold(snapshot *publish.Snapshot) bool {
	const factor, negligible = 4, 1000
	for _, then := range s {
		now := snapshot.Count(then.relation)
		if max(now, then.rows) > factor*max(min(now, then.rows), negligible) {
			return false
		}
	}
	return true
}

// A sizedCatalog is a planner's catalog that knows sizes, and notes in its scope those that it has told.
type sizedCatalog struct {
	names.Resolver
	scope *Scope
}

// Rows returns the number of rows in a stored relation.
func (c sizedCatalog) Rows(relation *catalog.Object) int64 {
	rows := c.scope.Snapshot.Count(relation)
	c.scope.Sizes = append(c.scope.Sizes, size{relation, rows})
	return rows
}

// ViewPlanner returns the planner for the query of a view or sink. It goes by the
// object's PlannedRows unless those are nil, and otherwise notes there the present sizes.
func (s *Scope) ViewPlanner(view *catalog.Object) planner.Planner {
	c := viewCatalog{Resolver: s.Names, scope: s, view: view}
	if view.PlannedRows == nil {
		c.present, view.PlannedRows = s.Snapshot, map[catalog.ID]int64{}
	}
	return planner.Planner{Catalog: c, Env: &s.Env}
}

type viewCatalog struct {
	names.Resolver
	scope *Scope
	view  *catalog.Object
	// present is nil if the view has its sizes already.
	present *publish.Snapshot
}

// Rows returns the number of rows in a stored relation.
func (c viewCatalog) Rows(relation *catalog.Object) int64 {
	if c.present != nil {
		if rows := c.present.Count(relation); rows > 0 {
			c.view.PlannedRows[relation.ID] = rows
		}
	}
	return c.view.PlannedRows[relation.ID]
}

// Relation, Get and Indexes leave out the constraints that a view cannot rely on while it is filled.
func (c viewCatalog) Relation(name parser.Name) (*catalog.Object, error) {
	o, err := c.Resolver.Relation(name)
	return c.scope.beforeAndAfter(o), err
}

func (c viewCatalog) Get(id catalog.ID) *catalog.Object {
	return c.scope.beforeAndAfter(c.Resolver.Get(id))
}

func (c viewCatalog) Indexes(on catalog.ID) []*catalog.Object {
	indexes := c.Resolver.Indexes(on)
	for i, index := range indexes {
		indexes[i] = c.scope.beforeAndAfter(index)
	}
	return indexes
}
