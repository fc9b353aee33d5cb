// Package names finds the objects that a statement names, and checks the right to use them.
package names

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/system"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// A Resolver sees one catalog as one role does. It implements planner.Catalog.
type Resolver struct {
	Catalog *catalog.Catalog
	// Newer, unless nil, is the newest catalog. It decides on privileges, so that a REVOKE reaches a transaction that reads an older one.
	Newer  *catalog.Catalog
	System *system.Registry
	Role   string
	// Path is search_path as written.
	Path []string
	// Temp names the session's temporary schema, which may not exist yet. It is empty where nothing may be temporary.
	Temp string
	// Database is the name by which the client asked for the database.
	Database string
}

// In returns the resolver for another version of the catalog.
func (r Resolver) In(c *catalog.Catalog) Resolver {
	r.Catalog, r.Newer = c, nil
	return r
}

// Schemas returns those of the search path that exist and that the role may use.
func (r Resolver) Schemas() []string {
	var schemas []string
	for _, name := range r.Path {
		if s := r.usable(name); s != nil && !slices.Contains(schemas, s.Name) {
			schemas = append(schemas, s.Name)
		}
	}
	return schemas
}

// usable returns the schema that an entry of the search path names, or nil if the role may use none of that name.
func (r Resolver) usable(name string) *catalog.Schema {
	if name == "$user" {
		name = r.Role
	}
	if s := r.Catalog.Schemas[r.Actual(name)]; s != nil && r.allowsSchema(s, catalog.Usage) {
		return s
	}
	return nil
}

// Relation finds an object. It returns nil and no error if there is none.
func (r Resolver) Relation(name parser.Name) (*catalog.Object, error) {
	if err := r.CheckDatabase(name); err != nil {
		return nil, err
	}
	if name.Schema != "" {
		name.Schema = r.Actual(name.Schema)
		if s := r.Catalog.Schemas[name.Schema]; s != nil {
			if err := r.CheckSchema(s, catalog.Usage); err != nil {
				return nil, err
			}
		}
		return r.find(name.Schema, name.Name), nil
	}
	schemas := r.Schemas()
	if !slices.Contains(schemas, catalog.PostgresSchema) {
		schemas = slices.Insert(schemas, 0, catalog.PostgresSchema)
	}
	if o := r.Catalog.Find(r.Temp, name.Name); o != nil && r.Temp != "" && !slices.Contains(schemas, r.Temp) {
		return o, nil
	}
	for _, schema := range schemas {
		if o := r.find(schema, name.Name); o != nil {
			return o, nil
		}
	}
	return nil, nil
}

// CheckDatabase refuses a name of three parts whose first is another database's.
func (r Resolver) CheckDatabase(name parser.Name) error {
	if name.Database == "" || name.Database == catalog.Database || name.Database == r.Database {
		return nil
	}
	return sql.Errorf(sql.FeatureNotSupported, `cross-database references are not implemented: "%s.%s"`, name.Database, name).At(name.Pos)
}

func (r Resolver) find(schema, name string) *catalog.Object {
	return cmp.Or(r.Catalog.Find(schema, name), r.System.Find(schema, name))
}

// Existing is Relation for an object that must be there.
func (r Resolver) Existing(name parser.Name) (*catalog.Object, error) {
	o, err := r.Relation(name)
	if o == nil && err == nil {
		return nil, name.Missing()
	}
	return o, err
}

// Get returns the object with the given id, or nil.
func (r Resolver) Get(id catalog.ID) *catalog.Object {
	return cmp.Or(r.Catalog.Get(id), r.System.Get(id))
}

// Indexes returns the indexes on a relation.
func (r Resolver) Indexes(on catalog.ID) []*catalog.Object { return r.Catalog.Indexes(on) }

// Schema finds a schema that must be there.
func (r Resolver) Schema(name string) (*catalog.Schema, error) {
	if s := r.Catalog.Schemas[r.Actual(name)]; s != nil {
		return s, nil
	}
	return nil, sql.Errorf(sql.InvalidSchemaName, "schema %q does not exist", name)
}

// Home returns the schema in which the role would make an object of the given name. The temporary one may not exist yet.
func (r Resolver) Home(name parser.Name) (string, error) {
	if err := r.CheckDatabase(name); err != nil {
		return "", err
	}
	if name.Schema == "" {
		name.Schema = r.defaultHome()
	}
	switch schema := r.Actual(name.Schema); {
	case schema == "":
		return "", sql.Errorf(sql.InvalidSchemaName, "no schema has been selected to create in").At(name.Pos)
	case schema == r.Temp:
		return schema, nil
	case schema == catalog.TempAlias:
		return "", sql.Unsupported("a temporary object among files of definitions").At(name.Pos)
	case catalog.IsTempSchema(schema):
		return "", sql.Errorf(sql.InvalidTableDefinition, "cannot create relations in temporary schemas of other sessions").At(name.Pos)
	}
	s, err := r.Schema(name.Schema)
	if err != nil {
		return "", err
	}
	if catalog.IsSystemSchema(s.Name) {
		return "", sql.Errorf(sql.InsufficientPrivilege, "permission denied to create %q", name).
			WithDetail("The schema holds system relations only.")
	}
	return s.Name, r.CheckSchema(s, catalog.Create)
}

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
