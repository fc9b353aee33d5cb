package ddl

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

// maxColumns is PostgreSQL's limit. It counts dropped columns.
const maxColumns = 1600

func appendColumn(t *catalog.Object, c catalog.Column) error {
	switch {
	case t.Column(c.Name) >= 0:
		return sql.Errorf(sql.DuplicateColumn, "column %q specified more than once", c.Name)
	case len(t.Columns) >= maxColumns:
		return sql.Errorf(sql.TooManyColumns, "tables can have at most %d columns", maxColumns)
	case c.Type.Kind == sql.Record || c.Type.Kind == sql.Void || c.Type.Kind == sql.Unknown:
		return sql.Errorf(sql.InvalidTableDefinition, "column %q has pseudo-type %s", c.Name, c.Type)
	}
	t.Columns = append(t.Columns, c)
	return nil
}

// declareColumn adds a column's name and type. Its expression waits for defineColumn, when all are declared.
func (e *editor) declareColumn(t *catalog.Object, c parser.Column) (err error) {
	column := catalog.Column{Name: c.Name, NotNull: c.NotNull, ProcessingTime: c.ProcessingTime}
	if c.Type != nil {
		if column.Type, err = planner.Type(c.Type); err != nil {
			return err
		}
		column.Nanoseconds = hasNanoseconds(column.Type, c.Type)
	}
	if c.ProcessingTime {
		if column.Type = cmp.Or(column.Type, sql.Timestamptz.Type()); column.Type != sql.Timestamptz.Type() {
			return sql.Errorf(sql.DatatypeMismatch, "column %q holds proctime(), so its type must be timestamptz", c.Name).At(c.Pos)
		}
	}
	if c.Computed != nil {
		// The text marks the column as computed until its expression is bound.
		column.DefaultText = c.Computed.Text
	}
	return appendColumn(t, column)
}

// hasNanoseconds reports whether the name of a type t of time asks for more digits than t keeps.
func hasNanoseconds(t sql.Type, name *parser.TypeName) bool {
	modifiers := name.Node.GetTypmods()
	isTime := t.Kind == sql.Time || t.Kind == sql.Timestamp || t.Kind == sql.Timestamptz
	return isTime && len(modifiers) == 1 && modifiers[0].GetAConst().GetIval().GetIval() > sql.MaxTimePrecision
}

// defineColumn gives column i its default, its sequence or the expression that computes it.
func (e *editor) defineColumn(t *catalog.Object, i int, c parser.Column) error {
	switch {
	case c.Computed != nil:
		return e.compute(t, i, c.Computed)
	case c.Identity != "":
		return e.number(t, i, c)
	case c.Default != nil:
		return e.setDefault(t, i, c.Default)
	}
	return nil
}

func (e *editor) setDefault(t *catalog.Object, i int, value *parser.Expr) (err error) {
	column := &t.Columns[i]
	// A replay of the same messages must give the same rows.
	place := planner.Scalar{Clause: "DEFAULT expressions", Type: column.Type, Immutable: t.Connector != nil}
	bound, err := e.planner().Expr(value, place)
	if err != nil {
		return err
	}
	// A relation's name, as in nextval('s'), stands for the relation that has it now.
	column.Default, column.DefaultText = expr.Rewrite(bound, func(x *expr.Expr) *expr.Expr {
		if x.Op != expr.OpCall || !x.Type.Is(sql.RegClass) || len(x.Args) != 1 || x.Args[0].Op != expr.OpConst || err != nil {
			return x
		}
		var id sql.Value
		id, err = expr.Evaluate(x, e.env)
		return expr.Const(id, x.Type)
	}), value.Text
	return err
}

// compute binds a computed column. It may read the computed ones before it, whose expressions it takes in.
func (e *editor) compute(t *catalog.Object, i int, value *parser.Expr) error {
	readable := slices.Clone(t.Columns)
	for j, c := range readable {
		unbound := c.DefaultText != "" && c.Computed == nil && c.Default == nil
		readable[j].Hidden = c.Hidden || c.ProcessingTime || unbound
	}
	bound, err := e.planner().Expr(value, planner.Scalar{
		Clause: "column generation expressions", Table: t.Name, Columns: readable, Type: t.Columns[i].Type, Immutable: true,
	})
	if err != nil {
		return err
	}
	column := &t.Columns[i]
	column.Type = cmp.Or(column.Type, bound.Type)
	column.Computed = expr.Rewrite(bound, func(x *expr.Expr) *expr.Expr {
		if x.Op == expr.OpColumn {
			return cmp.Or(t.Columns[x.Index].Computed, x)
		}
		return x
	})
	return nil
}

// includeTypes gives the type of each part of a message, unless the statement names one.
var includeTypes = map[string]sql.Kind{
	"partition": sql.Int4, "offset": sql.Int8, "key": sql.Bytea, "timestamp": sql.Timestamptz, "header": sql.JSONB,
}

func includeColumn(t *catalog.Object, include parser.Include) (err error) {
	column := catalog.Column{
		Name: cmp.Or(include.Column.Name, include.Header, include.Part), Type: includeTypes[include.Part].Type(), Include: include.Part,
	}
	if include.Header != "" {
		column.Type, column.Include = sql.Bytea.Type(), "header:"+include.Header
	}
	if include.Type != nil {
		if column.Type, err = planner.Type(include.Type); err != nil {
			return err
		}
	}
	return appendColumn(t, column)
}

func findColumn(o *catalog.Object, name string) (int, error) {
	i := o.Column(name)
	if i < 0 {
		return 0, sql.Errorf(sql.UndefinedColumn, "column %q of relation %q does not exist", name, o.Name)
	}
	return i, nil
}
