package deploy

import (
	"cmp"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/definition"
	"github.com/weirdb/weir/engine/internal/reshape"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

func fieldNames(o *catalog.Object, columns []int) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = o.Columns[c].FieldName()
	}
	return names
}

// oldColumn returns the position in the old table of a column of the new one, or -1 if the column is new.
// One that is computed otherwise than before counts as new.
func (c *comparison) oldColumn(position int) int {
	next := c.new.Columns[position]
	// The same field fills the same column, whatever its name.
	if i := columnOfField(c.old.Object, next); i >= 0 {
		return i
	}
	i := c.old.Column(next.Name)
	if i < 0 || columnOfField(c.new.Object, c.old.Columns[i]) >= 0 {
		return -1
	}
	old := c.old.Columns[i]
	if old.ProcessingTime != next.ProcessingTime || old.Include != next.Include || (old.Computed == nil) != (next.Computed == nil) {
		return -1
	}
	if old.Computed != nil && !sameExpression(valueOf(c.old, old), valueOf(c.new, next)) {
		return -1
	}
	return i
}

// columnOfField returns the position of a table's column that has the same field as another table's, or -1.
func columnOfField(t *catalog.Object, other catalog.Column) int {
	return slices.IndexFunc(t.Columns, func(c catalog.Column) bool {
		return c.IsField() && other.IsField() && c.FieldName() == other.FieldName()
	})
}

// columnOrder compares the order of the columns that stay. A statement cannot say where those of INCLUDE are among the others.
func (c *comparison) columnOrder() {
	shown := c.old.Visible()
	ranks := map[bool][]int{}
	for _, i := range c.new.Visible() {
		if rank := slices.Index(shown, c.oldColumn(i)); rank >= 0 {
			included := c.new.Columns[i].Include != ""
			ranks[included] = append(ranks[included], rank)
		}
	}
	if !slices.IsSorted(ranks[true]) || !slices.IsSorted(ranks[false]) {
		c.note("Its columns get another order.")
	}
}

// orderOnServer returns the order that a table's columns have once the server's table has been altered: new
// ones come last, wherever the files put them. It is nil if that is the files' order, or if old.Object is.
func orderOnServer(old, next version, declared parser.Statement) []int {
	if old.Object == nil || old.Kind != next.Kind || old.Kind != catalog.Table && old.Kind != catalog.Source {
		return nil
	}
	if feedOf(next) == fedByConnector && !compare(old, next, declared).empty() {
		return nil // CREATE OR REPLACE gives it the files' order.
	}
	c := comparison{old: old, new: next}
	shown := old.Visible()
	rank := make([]int, len(next.Columns))
	for _, i := range next.Visible() {
		if rank[i] = slices.Index(shown, c.oldColumn(i)); rank[i] < 0 {
			rank[i] = len(shown)
		}
	}
	order := next.Visible()
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rank[a], rank[b]) })
	if slices.Equal(order, next.Visible()) {
		return nil
	}
	for i, column := range next.Columns {
		if column.Hidden {
			order = append(order, i)
		}
	}
	return order
}

// columns compares those of two tables. It returns the changes with which ALTER TABLE would make the old ones into the new.
func (c *comparison) columns() (changes []parser.Change) {
	kept := map[int]bool{}
	for _, i := range c.new.Visible() {
		kept[c.oldColumn(i)] = true
	}
	// A computed column goes before those that it reads.
	for _, computed := range []bool{true, false} {
		for _, i := range slices.Backward(c.old.Visible()) {
			if column := c.old.Columns[i]; !kept[i] && (column.Computed != nil) == computed {
				changes = append(changes, c.dropColumn(column))
			}
		}
	}
	var added []parser.Change
	for _, i := range c.new.Visible() {
		if old := c.oldColumn(i); old >= 0 {
			changes = append(changes, c.changeColumn(old, i)...)
		} else {
			added = append(added, c.addColumn(c.new.Columns[i]))
		}
	}
	return append(changes, added...)
}

func (c *comparison) dropColumn(column catalog.Column) parser.Change {
	c.note("Drops the column %s.", column.Name)
	if c.old.Kind == catalog.Table && column.Computed == nil {
		c.lose("The values of the column %s are lost.", column.Name)
	}
	return parser.DropColumn{Column: column.Name}
}

func (c *comparison) addColumn(column catalog.Column) parser.Change {
	c.note("Adds the column %s %s.", column.Name, column.Type)
	fromMessages := c.new.Connector != nil && (column.IsField() || column.Include != "")
	c.refills = c.refills || fromMessages && c.new.PrimaryKey != ""
	return parser.AddColumn{Column: c.declaredColumn(column.Name)}
}

// declaredColumn returns the zero value for a column that the statement does not list.
func (c *comparison) declaredColumn(name string) parser.Column {
	if table, ok := c.declared.(*parser.CreateTable); ok {
		for _, column := range table.Columns {
			if column.Name == name {
				return column
			}
		}
	}
	return parser.Column{}
}

func (c *comparison) changeColumn(oldPosition, position int) (changes []parser.Change) {
	old, next := c.old.Columns[oldPosition], c.new.Columns[position]
	declared := c.declaredColumn(next.Name)
	if old.Name != next.Name {
		c.note("Renames the column %s to %s.", old.Name, next.Name)
	} else if old.FieldName() != next.FieldName() {
		c.note("The column %s is filled from the field %s.", next.Name, next.FieldName())
	}
	defaultChanges := !c.sameDefault(oldPosition, position)
	if defaultChanges {
		c.note("The default of the column %s changes.", next.Name)
		changes = append(changes, parser.SetDefault{Column: next.Name})
	}
	if !sameType(old.Type, next.Type) || old.Nanoseconds != next.Nanoseconds {
		c.note("The column %s changes from %s to %s.", next.Name, old.Type, next.Type)
		if c.old.Kind == catalog.Table && !reshape.IsWider(next.Type, old.Type) && !next.Type.Is(sql.Text) {
			c.lose("The values of the column %s may be rounded or cut.", next.Name)
		}
		changes = append(changes, parser.SetType{Column: next.Name, Type: declared.Type})
		if own := c.old.sequenceOf(oldPosition); own != nil && declared.Identity == parser.Serial {
			// As in PostgreSQL, the sequence of a serial column does not follow its type.
			c.statements = append(c.statements, alter(own, parser.SetSequence{Options: []parser.Option{asType(next.Type)}}))
		}
		if declared.Type == nil && feedOf(c.old) == written {
			c.refuse("The type of the computed column %s cannot be changed.", next.Name)
		}
	}
	if defaultChanges && declared.Default != nil {
		changes = append(changes, parser.SetDefault{Column: next.Name, Default: declared.Default})
	}
	if old.NotNull != next.NotNull {
		c.note("The column %s %s NULL.", next.Name, either(next.NotNull, "can no longer be", "can now be"))
		changes = append(changes, parser.SetNotNull{Column: next.Name, NotNull: next.NotNull})
	}
	return changes
}

func (c *comparison) sameDefault(oldPosition, position int) bool {
	old, next := c.old.Columns[oldPosition], c.new.Columns[position]
	oldSequence, nextSequence := c.old.sequenceOf(oldPosition), c.new.sequenceOf(position)
	switch {
	case old.Identity != next.Identity || oldSequence == nil && nextSequence != nil:
		c.refuse("The column %s cannot become a serial or identity column, or cease to be an identity column.", next.Name)
		return true
	case nextSequence == nil:
		return sameExpression(valueOf(c.old, old), valueOf(c.new, next))
	case next.Identity != "" && old.Type == next.Type && !sameCounter(oldSequence.Counter, nextSequence.Counter):
		// Only an identity column's definition says anything of its sequence.
		c.refuse("The sequence of the column %s cannot be changed.", next.Name)
	}
	return true
}

func either(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

// An expression is a default, a check or a computed column of a table.
type expression struct {
	table version
	bound *expr.Expr
	// text is as it was written.
	text string
	// columnType is zero for a check.
	columnType sql.Type
}

// valueOf returns a column's default, or what computes it.
func valueOf(table version, column catalog.Column) expression {
	return expression{table, cmp.Or(column.Computed, column.Default), column.DefaultText, column.Type}
}

func conditionOf(table version, check catalog.Check) expression {
	return expression{table: table, bound: check.Condition, text: check.Text}
}

func sameExpression(a, b expression) bool {
	if a.bound == nil || b.bound == nil {
		return a.bound == b.bound
	}
	sameKey := func(x, y *catalog.Object) bool { return keyOf(x) == keyOf(y) }
	if !slices.EqualFunc(a.table.namedIn(a.bound), b.table.namedIn(b.bound), sameKey) || !maps.Equal(a.calls(), b.calls()) {
		return false
	}
	if a.withoutIDs() == b.withoutIDs() {
		return true
	}
	// An ALTER may have put casts into one of them, which its text does not have.
	textA, errA := a.canonical()
	textB, errB := b.canonical()
	return errA == nil && errB == nil && textA == textB && zoneOf(a.table) == zoneOf(b.table)
}

func (e expression) canonical() (string, error) {
	text, err := definition.Expression(e.table.catalog, e.table.Object, e.text, e.bound, e.columnType)
	if err != nil {
		return "", err
	}
	return parser.Canonical(text)
}

// withoutIDs prints the bound expression, with the same id for every relation that it names.
func (e expression) withoutIDs() string {
	plain := expr.Rewrite(e.bound, func(x *expr.Expr) *expr.Expr {
		if x.NamesRelation() {
			return expr.Const(sql.WordValue(0), x.Type)
		}
		return x
	})
	return expr.Format(plain, func(i int) string { return function.QuoteIdentifier(e.table.Columns[i].FieldName()) })
}

// namedIn returns the relations that an expression names, as nextval's argument does.
func (v version) namedIn(x *expr.Expr) (named []*catalog.Object) {
	expr.Walk(x, func(n *expr.Expr) bool {
		if n.NamesRelation() {
			if o := v.catalog.Get(catalog.ID(n.Value.Word)); o != nil {
				named = append(named, o)
			}
		}
		return true
	})
	return named
}
