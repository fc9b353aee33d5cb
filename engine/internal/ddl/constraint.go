package ddl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

// maxKeyColumns is PostgreSQL's limit.
const maxKeyColumns = 32

var (
	errTooManyKeyColumns = sql.Errorf(sql.TooManyColumns, "cannot use more than %d columns in an index", maxKeyColumns)
	errJSONKey           = sql.Errorf(sql.UndefinedObject, "data type json has no order, so it cannot be in a key").WithHint("Use jsonb.")
	errJSONPathKey       = sql.Errorf(sql.UndefinedObject, "data type jsonpath has no order, so it cannot be in a key")
)

// constrainEmpty adds a constraint to a table that is known to have no rows.
func (d tableDefinition) constrainEmpty(c parser.Constraint) error {
	if c.Kind == parser.Check {
		c.NotValid = false
		return d.addCheck(c)
	}
	index, err := d.constraintIndex(c)
	if err != nil {
		return err
	}
	repeats := func(o *catalog.Object) bool {
		return slices.Equal(o.Key, index.Key) && o.NullsNotDistinct == index.NullsNotDistinct
	}
	if c.Name == "" && (repeats(d.table) || slices.ContainsFunc(d.editor.Indexes(d.table.ID), repeats)) {
		return nil
	}
	index.ID = d.editor.Catalog.NewID()
	d.editor.Catalog.Put(index)
	return nil
}

func (d tableDefinition) addCheck(c parser.Constraint) error {
	t := d.table
	condition, err := d.editor.Planner().Expr(c.Check, planner.Scalar{Clause: "check constraints", Table: t.Name, Columns: t.Columns, Calls: d.calls})
	if err == nil {
		condition, err = expr.Condition("CHECK", condition)
	}
	if err == nil {
		condition, err = withSequenceIDs(d.editor, condition)
	}
	if err != nil {
		return err
	}
	named := expr.Columns(condition)
	if len(named) > 1 {
		named = nil
	}
	return d.keepCheck(catalog.Check{Name: d.constraintName(c, named), Condition: condition, Text: c.Check.Text, NotValid: c.NotValid})
}

// keepCheck adds a check that has been bound.
func (d tableDefinition) keepCheck(check catalog.Check) error {
	t := d.table
	if hasConstraint(d.editor, t, check.Name) {
		return duplicateConstraint(t, check.Name)
	}
	t.Checks = append(t.Checks, check)
	// Checks are tried in order of name, as in PostgreSQL.
	slices.SortFunc(t.Checks, func(a, b catalog.Check) int { return strings.Compare(a.Name, b.Name) })
	return nil
}

// constraintIndex returns the index, with no id yet, that enforces a UNIQUE or added PRIMARY KEY constraint.
func (d tableDefinition) constraintIndex(c parser.Constraint) (*catalog.Object, error) {
	t := d.table
	key, err := keyColumns(t, c.Columns)
	if err != nil {
		return nil, err
	}
	if err := checkIncluded(t, c.Included); err != nil {
		return nil, err
	}
	index := newIndex(t, d.constraintName(c, key), key)
	index.Unique, index.Constraint, index.NullsNotDistinct = true, true, c.NullsNotDistinct
	if c.Kind == parser.PrimaryKey {
		if t.PrimaryKey != "" || slices.ContainsFunc(d.editor.Indexes(t.ID), func(o *catalog.Object) bool { return o.PrimaryKey != "" }) {
			return nil, sql.Errorf(sql.InvalidTableDefinition, "multiple primary keys for table %q are not allowed", t.Name).At(c.Pos)
		}
		index.PrimaryKey = index.Name
	}
	if err := d.editor.CheckNameFree(t.Schema, index.Name); err != nil {
		return nil, err
	}
	if hasConstraint(d.editor, t, index.Name) {
		return nil, duplicateConstraint(t, index.Name)
	}
	return index, nil
}

// replaceIndex removes the index that USING INDEX names, and returns the constraint that takes its place.
func (d tableDefinition) replaceIndex(c parser.Constraint) (parser.Constraint, error) {
	t := d.table
	index := d.editor.Catalog.Find(t.Schema, c.Index)
	switch {
	case c.Index == t.PrimaryKey, index != nil && index.Constraint:
		return c, sql.Errorf(sql.ObjectNotInPrerequisiteState, "index %q is already associated with a constraint", c.Index).At(c.Pos)
	case index == nil:
		return c, sql.Errorf(sql.UndefinedObject, "index %q does not exist", c.Index).At(c.Pos)
	case index.Kind != catalog.Index:
		return c, sql.Errorf(sql.WrongObjectType, "%q is not an index", c.Index).At(c.Pos)
	case index.On != t.ID:
		return c, sql.Errorf(sql.ObjectNotInPrerequisiteState, "index %q does not belong to table %q", c.Index, t.Name).At(c.Pos)
	case !index.Unique || index.IsComputed():
		return c, sql.Errorf(sql.WrongObjectType, "%q is not a unique index on plain columns of all the rows", c.Index).At(c.Pos)
	case index.NullsNotDistinct && c.Kind == parser.PrimaryKey:
		return c, sql.Errorf(sql.InvalidTableDefinition, "primary keys cannot use NULLS NOT DISTINCT indexes")
	}
	c.Name, c.NullsNotDistinct = cmp.Or(c.Name, index.Name), index.NullsNotDistinct
	for _, name := range t.ColumnNames(index.Key) {
		c.Columns = append(c.Columns, parser.Ident{Name: name, Pos: c.Pos})
	}
	return c, remove(d.editor, edit.Describe(index), []*catalog.Object{index}, nil, false)
}

func newIndex(on *catalog.Object, name string, key []int) *catalog.Object {
	return &catalog.Object{
		Kind: catalog.Index, Schema: on.Schema, Name: name, Access: catalog.Access{Owner: on.Owner},
		Columns: on.Columns, Key: key, On: on.ID,
	}
}

func keyColumns(t *catalog.Object, columns []parser.Ident) ([]int, error) {
	if len(columns) > maxKeyColumns {
		return nil, errTooManyKeyColumns
	}
	key := make([]int, len(columns))
	for i, c := range columns {
		switch key[i] = t.Column(c.Name); {
		case key[i] < 0:
			return nil, sql.Errorf(sql.UndefinedColumn, "column %q named in key does not exist", c.Name).At(c.Pos)
		case slices.Contains(key[:i], key[i]):
			return nil, sql.Errorf(sql.DuplicateColumn, "column %q appears twice in the key", c.Name).At(c.Pos)
		case t.Columns[key[i]].Type.HoldsKind(sql.JSON):
			return nil, errJSONKey
		case t.Columns[key[i]].Type.HoldsKind(sql.JSONPath):
			return nil, errJSONPathKey
		}
	}
	return key, nil
}

func hasConstraint(e *edit.Editor, t *catalog.Object, name string) bool {
	index := e.Catalog.Find(t.Schema, name)
	return t.PrimaryKey == name || index != nil && index.On == t.ID && index.Constraint ||
		slices.ContainsFunc(t.Checks, func(c catalog.Check) bool { return c.Name == name })
}

func duplicateConstraint(t *catalog.Object, name string) error {
	return sql.Errorf(sql.DuplicateObject, "constraint %q for relation %q already exists", name, t.Name)
}

// constraintName returns a constraint's own name, or the one that PostgreSQL would make up from its columns.
func (d tableDefinition) constraintName(c parser.Constraint, columns []int) string {
	t := d.table
	switch {
	case c.Name != "":
		return c.Name
	case c.Kind == parser.PrimaryKey:
		return makeName(d.editor, t, nil, "pkey")
	case c.Kind == parser.Unique:
		return makeNameOf(d.editor, t, append(t.ColumnNames(columns), c.Included...), "key")
	}
	return makeName(d.editor, t, columns, "check")
}

// makeName returns a free name of the form table_column_label.
func makeName(e *edit.Editor, t *catalog.Object, columns []int, label string) string {
	return makeNameOf(e, t, t.ColumnNames(columns), label)
}

// makeNameOf is makeName for columns that are given by name.
func makeNameOf(e *edit.Editor, t *catalog.Object, columns []string, label string) string {
	for n, numbered := 1, label; ; n, numbered = n+1, label+strconv.Itoa(n) {
		name := t.PartNameOf(columns, numbered)
		if e.CheckNameFree(t.Schema, name) == nil && !hasConstraint(e, t, name) {
			return name
		}
	}
}
