package definition

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// systemRelations holds the relations that every database has, and that no catalog lists.
var systemRelations atomic.Pointer[catalog.Catalog]

// RegisterSystem makes the system relations known, so that the views which read them can be written.
func RegisterSystem(relations *catalog.Catalog) { systemRelations.Store(relations) }

// Query returns the query of a view, a materialized view or a sink, as it must be written today to mean what it
// meant when it was made. It is for a session whose search path is public. What has not changed keeps its wording.
func Query(c *catalog.Catalog, o *catalog.Object) (string, error) {
	return restate(writer{catalog: c}.resolver(), o)
}

// QueryIn is Query for a session whose search path has the given schemas.
func QueryIn(c *catalog.Catalog, o *catalog.Object, path []string) (string, error) {
	return restate(resolver{catalog: c, path: path}, o)
}

func restate(r resolver, o *catalog.Object) (string, error) {
	query, err := planner.Restate(r, o)
	return query, naming(o, err)
}

// naming says in an error, which may be nil, which object could not be written.
func naming(o *catalog.Object, err error) error {
	if cause, ok := errors.AsType[*sql.Error](err); ok {
		named := *cause
		named.Message, named.Position = fmt.Sprintf("%s %s: %s", o.Kind, o.SQLName(), cause.Message), 0
		return &named
	}
	return err
}

func (w writer) view(o *catalog.Object) (string, error) {
	query, err := Query(w.catalog, o)
	if err != nil {
		return "", err
	}
	text := head(o)
	if options := w.options(o); len(options) > 0 {
		text += " WITH " + block(options)
	}
	return text + " AS\n" + query, nil
}

func (w writer) sink(o *catalog.Object) (string, error) {
	query, err := Query(w.catalog, o)
	if err != nil {
		return "", err
	}
	text := head(o) + " AS\n" + query + "\n"
	for _, id := range o.Depends {
		if name := w.resolver().Get(id).SQLName(); query == "SELECT * FROM "+name {
			text = head(o) + " FROM " + name + " "
		}
	}
	return text + "WITH " + block(w.options(o)) + w.format(o), nil
}

// A resolver is a planner.Catalog that checks no privileges.
type resolver struct {
	catalog *catalog.Catalog
	path    []string
	// asCreated shows each relation's columns in the order that running its statement gives them.
	asCreated bool
}

// resolver returns the resolver of a server that has run the statements.
func (w writer) resolver() resolver {
	return resolver{catalog: w.catalog, path: []string{catalog.PublicSchema}, asCreated: true}
}

// shown returns a relation as the resolver shows it. CREATE puts the columns of INCLUDE
// last, while ADD COLUMN puts one after them. A star over such a relation must be spelt out.
func (r resolver) shown(o *catalog.Object) *catalog.Object {
	if o == nil || !r.asCreated || o.Connector == nil {
		return o
	}
	var declared, included []int
	for _, i := range o.Visible() {
		if o.Columns[i].Include == "" {
			declared = append(declared, i)
		} else {
			included = append(included, i)
		}
	}
	if order := append(declared, included...); !slices.Equal(order, o.Visible()) {
		o = new(*o)
		o.Order = order
	}
	return o
}

func (r resolver) Relation(name parser.Name) (*catalog.Object, error) {
	schemas := r.path
	if name.Schema != "" {
		schemas = []string{name.Schema}
	} else if !slices.Contains(schemas, catalog.PostgresSchema) {
		schemas = slices.Concat([]string{catalog.PostgresSchema}, schemas)
	}
	for _, schema := range schemas {
		if o := r.catalog.Find(schema, name.Name); o != nil {
			return r.shown(o), nil
		}
		if system := systemRelations.Load(); system != nil && system.Find(schema, name.Name) != nil {
			return system.Find(schema, name.Name), nil
		}
	}
	return nil, nil
}

func (r resolver) Get(id catalog.ID) *catalog.Object {
	if system := systemRelations.Load(); system != nil && id < catalog.FirstID {
		return system.Get(id)
	}
	return r.shown(r.catalog.Get(id))
}

func (r resolver) Indexes(on catalog.ID) []*catalog.Object { return r.catalog.Indexes(on) }
