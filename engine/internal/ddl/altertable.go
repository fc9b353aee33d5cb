package ddl

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/reshape"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// applyToTable makes a change that only a table or source can take.
func (a *alteration) applyToTable(change parser.Change) error {
	switch c := change.(type) {
	case parser.AddColumn:
		return a.addColumn(c)
	case parser.DropColumn:
		if a.new.Column(c.Column) < 0 && c.IfExists {
			a.Notice(sql.SuccessfulCompletion, "column %q of relation %q does not exist, skipping", c.Column, a.new.Name)
			return nil
		}
		return a.onColumn(c.Column, func(i int) error { return a.dropColumn(i, c.Cascade) })
	case parser.SetType:
		return a.onColumn(c.Column, func(i int) error { return a.setType(i, c) })
	case parser.SetDefault:
		return a.onColumn(c.Column, func(i int) error { return a.changeDefault(i, c.Default) })
	case parser.SetNotNull:
		return a.onColumn(c.Column, func(i int) error { return a.setNotNull(i, c.NotNull) })
	case parser.SetWatermark:
		return a.setWatermark(c.Watermark)
	case parser.AddIdentity:
		return a.onColumn(c.Column, func(i int) error { return a.addIdentity(i, c) })
	case parser.SetIdentity:
		return a.onColumn(c.Column, func(i int) error { return a.alterIdentity(i, c) })
	case parser.DropIdentity:
		return a.onColumn(c.Column, func(i int) error { return a.dropIdentity(i, c.IfExists) })
	case parser.RenameConstraint:
		return a.renameConstraint(c)
	case parser.AddConstraint:
		return a.addConstraint(c.Constraint)
	case parser.ValidateConstraint:
		return a.validateConstraint(c.Name)
	case parser.DropConstraint:
		return a.dropConstraint(c)
	}
	return sql.Errorf(sql.WrongObjectType, "this change cannot be made to %s", edit.Describe(a.new))
}

// definition returns what adds columns and constraints to the altered table.
func (a *alteration) definition() tableDefinition {
	return tableDefinition{editor: a.Editor, table: a.new}
}

func (a *alteration) onColumn(name string, f func(column int) error) error {
	i, err := findColumn(a.new, name)
	if err != nil {
		return err
	}
	return f(i)
}

// ownRows refuses a change that would have to read or rewrite the rows of a connector.
func (a *alteration) ownRows(change string) error {
	if a.new.Connector != nil {
		return sql.Unsupported("%s on a relation with a connector", change)
	}
	return nil
}

func (a *alteration) addColumn(c parser.AddColumn) error {
	t, i := a.new, len(a.new.Columns)
	if t.Column(c.Column.Name) >= 0 {
		if !c.IfNotExists {
			return duplicateColumn(t, c.Column.Name)
		}
		a.Notice(sql.DuplicateColumn, "%s, skipping", duplicateColumn(t, c.Column.Name))
		return nil
	}
	if c.Column.ProcessingTime {
		return sql.Unsupported("adding a proctime() column")
	}
	if err := a.definition().declareColumn(c.Column); err != nil {
		return err
	}
	if err := a.definition().defineColumn(i, c.Column); err != nil {
		return err
	}
	adviseRefill(a.Editor, t, i)
	switch column := t.Columns[i]; {
	case c.Column.Identity != "":
		a.fills = append(a.fills, fill{column: i, counter: sequenceOf(a.Editor, t, i).Counter})
	case column.Computed != nil:
		a.fills = append(a.fills, fill{column: i, value: expr.Unstyled(column.Computed)})
	case !expr.Fold(column.ImpliedValue(), a.Env, function.Zoned).IsNull():
		a.fills = append(a.fills, fill{column: i, value: column.ImpliedValue()})
	}
	a.validate = a.validate || c.Column.NotNull
	for _, constraint := range c.Constraints {
		if err := a.addConstraint(constraint); err != nil {
			return err
		}
	}
	return nil
}

// setWatermark gives the relation another watermark, or none.
func (a *alteration) setWatermark(w *parser.Watermark) error {
	a.new.Watermark = nil
	if err := a.definition().watermark(w); err != nil {
		return err
	}
	return option.CheckWatermark(a.new)
}

// checkUntimed refuses to change the column that a watermark or a time to live follows.
func (a *alteration) checkUntimed(column int) error {
	t := a.new
	if t.Watermark != nil && slices.Contains(t.Watermark.Columns, column) || t.Columns[column].Expires {
		return sql.Unsupported("dropping or retyping the time column %q", t.Columns[column].Name)
	}
	return nil
}

// dropColumn hides a column. Stored rows keep its values, where nothing can read them.
func (a *alteration) dropColumn(i int, cascade bool) error {
	if err := a.checkUntimed(i); err != nil {
		return err
	}
	t := a.new
	what := "column " + t.Columns[i].Name + " of " + edit.Describe(t)
	users, err := reshape.Readers(a.Catalog, t.ID, i)
	if err != nil {
		return err
	}
	var dependants []dependant
	for _, o := range users {
		if cascade || !a.Deferring {
			dependants = append(dependants, dependant{o, what})
		}
	}
	for j, c := range t.Columns {
		if !reads(c.Computed, i) {
			continue
		}
		if err := allowLosses(a.Editor, what, []loss{{"column " + c.Name + " of " + edit.Describe(t), what}}, cascade); err != nil {
			return err
		}
		if err := a.dropColumn(j, cascade); err != nil {
			return err
		}
	}
	if slices.Contains(t.Key, i) {
		if err := a.dropPrimaryKey(); err != nil {
			return err
		}
	}
	t.Columns[i] = catalog.Column{Name: t.Columns[i].Name, Type: t.Columns[i].Type, Hidden: true}
	t.Checks = slices.DeleteFunc(t.Checks, func(c catalog.Check) bool { return reads(c.Condition, i) })
	parts := slices.DeleteFunc(a.Parts(t.ID), func(o *catalog.Object) bool {
		return !slices.Contains(o.IndexedColumns(), i) && (o.Counter == nil || o.Counter.Column != i)
	})
	a.Catalog.Put(t)
	if err := remove(a.Editor, what, parts, dependants, cascade); err != nil {
		return err
	}
	// The table's other defaults and its checks may have drawn on the column's sequence.
	if left := a.Catalog.Get(t.ID); left != nil && left != t {
		copy(t.Columns, left.Columns)
		t.Checks = left.Checks
		a.Catalog.Put(t)
	}
	return nil
}

func (a *alteration) changeDefault(i int, value *parser.Expr) error {
	column := &a.new.Columns[i]
	if column.Identity != "" || column.Computed != nil || column.ProcessingTime || column.Include != "" {
		return sql.Errorf(sql.SyntaxError, "column %q of relation %q is an identity or generated column", column.Name, a.new.Name)
	}
	if err := a.ownRows("changing a default"); err != nil {
		return err
	}
	if value == nil {
		column.Default, column.DefaultText = nil, ""
		return nil
	}
	return a.definition().setDefault(i, value)
}

func (a *alteration) setNotNull(i int, notNull bool) error {
	t := a.new
	if notNull {
		t.Columns[i].NotNull, a.validate = true, true
		return a.ownRows("SET NOT NULL")
	}
	inKey := func(o *catalog.Object) bool { return o.PrimaryKey != "" && slices.Contains(o.Key, i) }
	switch {
	case inKey(t) || slices.ContainsFunc(a.Indexes(t.ID), inKey):
		return sql.Errorf(sql.InvalidTableDefinition, "column %q is in a primary key", t.Columns[i].Name)
	case t.Columns[i].Identity != "":
		return sql.Errorf(sql.SyntaxError, "column %q of relation %q is an identity column", t.Columns[i].Name, t.Name)
	}
	t.Columns[i].NotNull = false
	return nil
}

func (a *alteration) addConstraint(c parser.Constraint) error {
	if err := a.ownRows("adding a constraint"); err != nil {
		return err
	}
	if c.Kind == parser.Check {
		a.validate = a.validate || !c.NotValid
		return a.definition().addCheck(c)
	}
	if c.Index != "" {
		var err error
		if c, err = a.definition().replaceIndex(c); err != nil {
			return err
		}
	}
	index, err := a.definition().constraintIndex(c)
	if err != nil {
		return err
	}
	for _, earlier := range a.indexes {
		if earlier.Name == index.Name || earlier.PrimaryKey != "" && index.PrimaryKey != "" {
			return duplicateConstraint(a.new, index.Name)
		}
	}
	if a.indexes = append(a.indexes, index); c.Kind == parser.PrimaryKey {
		for _, i := range index.Key {
			a.new.Columns[i].NotNull, a.validate = true, true
		}
	}
	return nil
}

func (a *alteration) validateConstraint(name string) error {
	t := a.new
	i := slices.IndexFunc(t.Checks, func(check catalog.Check) bool { return check.Name == name })
	switch {
	case !hasConstraint(a.Editor, t, name):
		return missingConstraint(t, name)
	case i < 0:
		return sql.Errorf(sql.WrongObjectType, "constraint %q of relation %q is not a check constraint", name, t.Name)
	case t.Checks[i].NotValid:
		t.Checks[i].NotValid, a.validate = false, true
	}
	return nil
}

func missingConstraint(t *catalog.Object, name string) *sql.Error {
	return sql.Errorf(sql.UndefinedObject, "constraint %q of relation %q does not exist", name, t.Name)
}

func (a *alteration) dropConstraint(c parser.DropConstraint) error {
	t := a.new
	switch {
	case !hasConstraint(a.Editor, t, c.Name):
		missing := missingConstraint(t, c.Name)
		if !c.IfExists {
			return missing
		}
		a.Notice(sql.SuccessfulCompletion, "%s, skipping", missing)
	case t.PrimaryKey == c.Name:
		return a.dropPrimaryKey()
	case slices.ContainsFunc(t.Checks, func(check catalog.Check) bool { return check.Name == c.Name }):
		t.Checks = slices.DeleteFunc(t.Checks, func(check catalog.Check) bool { return check.Name == c.Name })
	default:
		return remove(a.Editor, "constraint "+c.Name, []*catalog.Object{a.Catalog.Find(t.Schema, c.Name)}, nil, c.Cascade)
	}
	return nil
}

func (a *alteration) dropPrimaryKey() error {
	a.new.PrimaryKey, a.relayout = "", "dropping the primary key"
	keyByRowID(a.new)
	a.fills = append(a.fills, fill{column: a.new.Key[0], rowID: true})
	return a.ownRows(a.relayout)
}

// movable reports whether the table can be stored anew. Its dependants would then be built again, which they could not be alike from a table that forgets.
func (a *alteration) movable() bool {
	return a.Committed(a.old) == nil || a.old.Watermark == nil && (!graph.FreesRows(a.old) || len(a.Catalog.Dependants(a.old.ID)) == 0)
}

// relocate gives the table and its indexes new ids, so that their rows are stored anew.
func (a *alteration) relocate() {
	t, parts := a.new, a.Parts(a.new.ID)
	a.Catalog.Remove(t.ID)
	t.ID = a.Catalog.NewID()
	a.Succeed(a.old.ID, t.ID)
	for _, part := range slices.Concat(parts, a.indexes) {
		a.Catalog.Remove(part.ID)
		part = part.Clone()
		part.On = t.ID
		if part.PrimaryKey != "" {
			t.Key, t.PrimaryKey = part.Key, part.PrimaryKey
			continue
		}
		if part.Kind == catalog.Index {
			part.ID = a.Catalog.NewID()
		}
		a.Catalog.Put(part)
	}
	for i := range t.Columns {
		t.Columns[i].RowID = t.Columns[i].RowID && t.Key[0] == i
	}
	a.Put(t)
}

// rebindIndexes makes anew each partial or expression index that names a column whose type has changed.
// It comes before the indexes are given the relation's new columns.
func (a *alteration) rebindIndexes() error {
	retyped := func(i int) bool { return i < len(a.old.Columns) && a.old.Columns[i].Type != a.new.Columns[i].Type }
	for _, index := range a.Indexes(a.new.ID) {
		if !index.IsComputed() || !slices.ContainsFunc(index.IndexedColumns(), retyped) {
			continue
		}
		// The same statement may have renamed a column too.
		index = index.Clone()
		for i := range index.RelationColumns() {
			index.RelationColumns()[i].Name = a.new.Columns[i].Name
		}
		next, err := rebound(a.Editor, index, a.new)
		if err != nil {
			return err
		}
		a.Catalog.Remove(index.ID)
		if a.new.IsWritten() {
			a.indexes = append(a.indexes, next)
			continue
		}
		next.ID = a.Catalog.NewID()
		a.Catalog.Put(next)
	}
	return nil
}
