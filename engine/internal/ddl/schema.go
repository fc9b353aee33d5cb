package ddl

import (
	"cmp"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

func createSchema(e *edit.Editor, s *parser.CreateSchema) error {
	owner, err := e.NewOwner(cmp.Or(s.Owner, e.Role))
	if err != nil {
		return err
	}
	name := cmp.Or(s.Name.Name, owner)
	if s.IfNotExists && e.Catalog.Schemas[name] != nil {
		e.Notice(sql.DuplicateSchema, "schema %q already exists, skipping", name)
		return nil
	}
	if err := mayAddSchema(e, name); err != nil {
		return err
	}
	e.Catalog.Schemas[name] = &catalog.Schema{ID: e.Catalog.NewID(), Name: name, Access: e.Catalog.NewAccess(owner, "", catalog.OnSchemas)}
	return nil
}

func mayAddSchema(e *edit.Editor, name string) error {
	switch {
	case !e.Catalog.Allows(e.Role, e.Catalog.Database, catalog.Create):
		return sql.Errorf(sql.InsufficientPrivilege, "permission denied for database %s", catalog.Database)
	case e.Catalog.Schemas[name] != nil:
		return sql.Errorf(sql.DuplicateSchema, "schema %q already exists", name)
	case strings.HasPrefix(name, "pg_"):
		return sql.Errorf(sql.ReservedName, "unacceptable schema name %q", name).WithDetail(`The prefix "pg_" is reserved for system schemas.`)
	}
	return nil
}

func dropSchemas(e *edit.Editor, s *parser.Drop) error {
	var contents []dependant
	for _, name := range s.Names {
		schema, err := e.OwnedSchema(name.Name, s.IfExists)
		if err != nil {
			return err
		}
		if schema == nil {
			continue
		}
		delete(e.Catalog.Schemas, schema.Name)
		for _, o := range e.InSchema(schema.Name) {
			if o.On == 0 {
				contents = append(contents, dependant{o, "schema " + schema.Name})
			}
		}
	}
	if len(s.Names) == 1 {
		return remove(e, "schema "+s.Names[0].Name, nil, contents, s.Cascade)
	}
	return remove(e, "", nil, contents, s.Cascade)
}

func alterSchema(e *edit.Editor, s *parser.Alter) error {
	schema, err := e.OwnedSchema(s.Name.Name, s.IfExists)
	if schema == nil {
		return err
	}
	if catalog.IsTempSchema(schema.Name) {
		return sql.Unsupported("changing a temporary schema")
	}
	switch change := s.Changes[0].(type) {
	case parser.SetOwner:
		schema.Owner, err = e.NewOwner(change.Role)
	case parser.Rename:
		if err = mayAddSchema(e, change.To); err != nil {
			return err
		}
		for _, o := range e.InSchema(schema.Name) {
			o = o.Clone()
			o.Schema = change.To
			e.Catalog.Put(o)
		}
		delete(e.Catalog.Schemas, schema.Name)
		schema.Name = change.To
	default:
		return sql.Unsupported("this change of a schema")
	}
	e.Catalog.Schemas[schema.Name] = schema
	return err
}
