package names

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// OfKind finds an object of a kind that has its own names. It returns nil and no error if there is none, but for a function.
func (r Resolver) OfKind(kind catalog.Kind, name parser.Name) (*catalog.Object, error) {
	if kind == catalog.Function {
		return r.Function(name)
	}
	if err := r.CheckDatabase(name); err != nil {
		return nil, err
	}
	name.Schema = r.Actual(name.Schema)
	schemas := []string{name.Schema}
	if name.Schema == "" {
		schemas = r.SchemasWithTemp()
	} else if s := r.Catalog.Schemas[name.Schema]; s != nil {
		if err := r.CheckSchema(s, catalog.Usage); err != nil {
			return nil, err
		}
	}
	for _, schema := range schemas {
		if o := r.Catalog.FindOfKind(kind, schema, name.Name); o != nil {
			return o, nil
		}
	}
	return nil, nil
}

// ExistingOfKind is OfKind for one that must be there.
func (r Resolver) ExistingOfKind(kind catalog.Kind, name parser.Name) (*catalog.Object, error) {
	o, err := r.OfKind(kind, name)
	if o == nil && err == nil {
		return nil, sql.Errorf(sql.UndefinedObject, "%s %q does not exist", kind, name).At(name.Pos)
	}
	return o, err
}
