package ddl

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// renameConstraint renames a check, or a key together with its index.
func (a *alteration) renameConstraint(c parser.RenameConstraint) error {
	t := a.new
	if !hasConstraint(a.Editor, t, c.Name) {
		return sql.Errorf(sql.UndefinedObject, "constraint %q for table %q does not exist", c.Name, t.Name)
	}
	check := slices.IndexFunc(t.Checks, func(check catalog.Check) bool { return check.Name == c.Name })
	if check < 0 {
		if err := a.CheckNameFree(t.Schema, c.To); err != nil {
			return err
		}
	}
	if hasConstraint(a.Editor, t, c.To) {
		return duplicateConstraint(t, c.To)
	}
	switch {
	case check >= 0:
		t.Checks[check].Name = c.To
		slices.SortFunc(t.Checks, func(a, b catalog.Check) int { return strings.Compare(a.Name, b.Name) })
	case t.PrimaryKey == c.Name:
		t.PrimaryKey = c.To
	default:
		index := a.Catalog.Find(t.Schema, c.Name).Clone()
		index.Name = c.To
		if index.PrimaryKey != "" {
			index.PrimaryKey = c.To
		}
		a.Catalog.Put(index)
	}
	return nil
}

// viaTable turns the renaming of a primary key's index into that of its constraint, since
// the table itself stands for that index. It returns any other statement as it is.
func viaTable(e *edit.Editor, s *parser.Alter) *parser.Alter {
	rename, renames := s.Changes[0].(parser.Rename)
	if !renames || s.Kind != parser.Index && s.Kind != parser.Table {
		return s
	}
	if o, err := e.Relation(s.Name); o != nil || err != nil {
		return s
	}
	schemas := e.SchemasWithTemp()
	if s.Name.Schema != "" {
		schemas = []string{e.Actual(s.Name.Schema)}
	}
	for _, schema := range schemas {
		for _, t := range e.InSchema(schema) {
			if t.Kind == catalog.Table && t.PrimaryKey == s.Name.Name {
				return &parser.Alter{
					Kind: parser.Table, Name: parser.Name{Schema: schema, Name: t.Name, Pos: s.Name.Pos},
					Changes: []parser.Change{parser.RenameConstraint{Name: t.PrimaryKey, To: rename.To}},
				}
			}
		}
	}
	return s
}
