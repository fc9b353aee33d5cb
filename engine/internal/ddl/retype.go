package ddl

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/reshape"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// setType changes a column's type. A wider one leaves the rows as they are; any other converts them.
func (a *alteration) setType(i int, name *parser.TypeName) error {
	t := a.new
	to, err := planner.Type(name)
	if err != nil {
		return err
	}
	t.Columns[i].Nanoseconds = hasNanoseconds(to, name)
	if to == t.Columns[i].Type {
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
	if err != nil && t.Kind == catalog.Table {
		return sql.Errorf(sql.DatatypeMismatch, "column %q cannot be cast automatically to type %s", column.Name, to)
	}
	if !reshape.Widens(column.Type, to) && t.Kind == catalog.Table {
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
		if limit := greatest[column.Type]; column.Identity != "" && limit > own.Counter.Max && own.Counter.Max == greatest[own.Counter.Type] {
			own = own.Clone()
			own.Counter = new(*own.Counter)
			own.Counter.Type, own.Counter.Max = column.Type, limit
			a.Catalog.Put(own)
		}
	}
	if column.Default, err = expr.Cast(value, column.Type, function.Assignment); err != nil {
		return sql.Errorf(sql.DatatypeMismatch, "default for column %q cannot be cast automatically to type %s", column.Name, column.Type)
	}
	return nil
}

// rebindChecks binds the checks that read a column again, for its new type.
func (a *alteration) rebindChecks(column int) error {
	for _, check := range slices.Clone(a.new.Checks) {
		if !reads(check.Condition, column) {
			continue
		}
		statements, err := parser.Parse("ALTER TABLE t ADD CHECK (" + check.Text + ")")
		if err != nil {
			return err
		}
		constraint := statements[0].(*parser.Alter).Changes[0].(parser.AddConstraint).Constraint
		constraint.Name = check.Name
		a.new.Checks = slices.DeleteFunc(a.new.Checks, func(c catalog.Check) bool { return c.Name == check.Name })
		if err := a.definition().addCheck(constraint); err != nil {
			return err
		}
	}
	return nil
}
