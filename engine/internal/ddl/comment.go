package ddl

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// comment runs COMMENT ON.
func comment(e *edit.Editor, s *parser.Comment) error {
	switch s.Kind {
	case parser.Database, parser.Role:
		return sql.Unsupported("COMMENT ON a %s", s.Kind)
	case parser.Schema:
		schema, err := e.OwnedSchema(s.Name.Name, false)
		if err == nil {
			schema.Comment, e.Catalog.Schemas[schema.Name] = s.Comment, schema
		}
		return err
	default:
	}
	if t, _ := e.OfKind(catalog.Type, s.Name); t != nil && s.Column != "" && t.Type.IsComposite() {
		return sql.Unsupported("a comment on an attribute of a type")
	}
	o, err := e.Owned(s.Kind, s.Name, false)
	if err != nil {
		return err
	}
	o = o.Clone()
	if s.Column == "" {
		o.Comment = s.Comment
	} else {
		i, err := findColumn(o, s.Column)
		if err != nil {
			return err
		}
		o.Columns[i].Comment = s.Comment
	}
	e.Put(o)
	return nil
}
