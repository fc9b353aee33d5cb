package names

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql/parser"
)

// Type finds a user-defined type, or a relation whose rows have one. It returns nil and no error if there is none.
func (r Resolver) Type(name parser.Name) (*catalog.Object, error) {
	if err := r.CheckDatabase(name); err != nil {
		return nil, err
	}
	if name.Schema == "" {
		return r.Catalog.FindType(r.SchemasWithTemp(), name.Name), nil
	}
	schema, err := r.Schema(name.Schema)
	if err != nil {
		return nil, err
	}
	return r.Catalog.FindType([]string{schema.Name}, name.Name), r.CheckSchema(schema, catalog.Usage)
}
