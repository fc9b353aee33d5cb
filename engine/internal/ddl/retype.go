package ddl

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/definition"
	"github.com/weirdb/weir/engine/internal/reshape"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// setType changes a column's type. A wider one leaves the rows as they are; any other converts them.
func (a *alteration) setType(i int, c parser.SetType) error {
	t := a.new
	to, err := a.Planner().Type(c.Type)
	if err != nil {
		return err
	}
	if err := checkColumnType(t, c.Column, to); err != nil {
		return err
	}
	t.Columns[i].Nanoseconds = hasNanoseconds(to, c.Type)
	using, err := a.bindUsing(i, c.Using, to)
	if err != nil {
		return err
	}
	if to == t.Columns[i].Type && using == nil {
		return nil
	}
	if err := a.checkRetypable(i); err != nil {
		return err
	}
	column := &t.Columns[i]
	if column.Identity != "" && greatest[to] == 0 {
		return sql.Errorf(sql.InvalidParameterValue, "identity column type must be smallint, integer, or bigint")
	}
	convert, err := expr.Cast(expr.Column(i, column.Type), to, function.Assignment)
	if using != nil {
		convert = using
	} else if err != nil && t.Kind == catalog.Table {
		return sql.Errorf(sql.DatatypeMismatch, "column %q cannot be cast automatically to type %s", column.Name, to).
			WithHint("Say how to convert it with USING.")
	}
	if using != nil || !reshape.Widens(column.Type, to) && t.Kind == catalog.Table {
		a.relayout, a.validate = "converting the column "+column.Name, true
		if err := a.ownRows(a.relayout); err != nil {
			return err
		}
		a.fills = append(a.fills, fill{column: i, value: convert})
	}
	if column.Type = to; column.Default != nil {
		if err := a.retypeDefault(i); err != nil {
			return err
		}
	}
	return a.rebindChecks(i)
}

// bindUsing binds the expression that converts column i. It returns nil if there is none, or if it changes no value.
func (a *alteration) bindUsing(i int, using *parser.Expr, to sql.Type) (*expr.Expr, error) {
	if using == nil {
		return nil, nil
	}
	t := a.new
	bound, err := a.Planner().Expr(using, planner.Scalar{Clause: "transform expressions", Table: t.Name, Columns: t.Columns, Type: to})
	if err != nil {
		return nil, err
	}
	// The expression is to see each row as it was before the statement, but fills are made one after another.
	for _, read := range expr.Columns(bound) {
		filled := slices.ContainsFunc(a.fills, func(f fill) bool { return f.column == read })
		if filled || read >= len(a.old.Columns) || t.Columns[read].Type != a.old.Columns[read].Type {
			return nil, sql.Unsupported("USING a column that the same statement has changed").WithHint("Make each change in a statement of its own.")
		}
	}
	from := t.Columns[i].Type
	if from != to && !reshape.Widens(from, to) {
		return bound, nil
	}
	cast, err := expr.Cast(expr.Column(i, from), to, function.Explicit)
	if err == nil && expr.Equal(bound, cast) {
		return nil, nil
	}
	return bound, nil
}

func (a *alteration) checkRetypable(i int) error {
	if err := a.checkUntimed(i); err != nil {
		return err
	}
	t, column := a.new, a.new.Columns[i]
	if column.Computed != nil || column.Include != "" || column.ProcessingTime ||
		slices.ContainsFunc(t.Columns, func(c catalog.Column) bool { return reads(c.Computed, i) }) {
		return sql.Errorf(sql.FeatureNotSupported, "cannot alter type of a generated column, or of one that such a column uses")
	}
	return nil
}

// retypeDefault casts a default to its column's new type, in place of the cast to the old one.
func (a *alteration) retypeDefault(i int) (err error) {
	column := &a.new.Columns[i]
	value := column.Default
	if own := sequenceOf(a.Editor, a.new, i); own != nil && mentions(value, []*catalog.Object{own}) != nil {
		for value.Name() != "nextval" && len(value.Args) == 1 {
			value = value.Args[0]
		}
		if column.Identity != "" {
			own = own.Clone()
			if err := a.alterCounter(own, []parser.Option{{Name: "as", Value: column.Type.Name(), Pos: -1}}); err != nil {
				return err
			}
			a.Catalog.Put(own)
		}
	}
	if column.Default, err = expr.Cast(value, column.Type, function.Assignment); err != nil {
		return sql.Errorf(sql.DatatypeMismatch, "default for column %q cannot be cast automatically to type %s", column.Name, column.Type)
	}
	return nil
}

// presentText returns the text of a check, with the present names of the sequences that it draws on.
func (a *alteration) presentText(check catalog.Check) (string, error) {
	if !expr.Contains(check.Condition, (*expr.Expr).NamesRelation) || !slices.Contains(a.old.Checks, check) {
		return check.Text, nil
	}
	return definition.Expression(a.Catalog, a.old, check.Text, check.Condition, sql.Type{})
}

// rebindChecks binds the checks that read a column again, for its new type.
func (a *alteration) rebindChecks(column int) error {
	for _, check := range slices.Clone(a.new.Checks) {
		if !reads(check.Condition, column) {
			continue
		}
		text, err := a.presentText(check)
		if err != nil {
			return err
		}
		statements, err := parser.Parse("ALTER TABLE t ADD CHECK (" + text + ")")
		if err != nil {
			return err
		}
		constraint := statements[0].(*parser.Alter).Changes[0].(parser.AddConstraint).Constraint
		constraint.Name, constraint.NotValid = check.Name, check.NotValid
		a.new.Checks = slices.DeleteFunc(a.new.Checks, func(c catalog.Check) bool { return c.Name == check.Name })
		d := a.definition()
		d.calls = expr.CallsOf(check.Condition)
		if err := d.addCheck(constraint); err != nil {
			return err
		}
	}
	return nil
}
