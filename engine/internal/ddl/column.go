package ddl

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/reshape"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

func appendColumn(t *catalog.Object, c catalog.Column) error {
	switch {
	case t.Column(c.Name) >= 0:
		return sql.Errorf(sql.DuplicateColumn, "column %q specified more than once", c.Name)
	case len(t.Columns) >= reshape.MaxColumns:
		return sql.Errorf(sql.TooManyColumns, "tables can have at most %d columns", reshape.MaxColumns)
	}
	if err := checkColumnType(t, c.Name, c.Type); err != nil {
		return err
	}
	if t.Order != nil {
		t.Order = append(slices.Clip(t.Order), len(t.Columns))
	}
	t.Columns = append(t.Columns, c)
	return nil
}

// checkColumnType refuses a type that a relation's column cannot have.
func checkColumnType(t *catalog.Object, column string, to sql.Type) error {
	switch {
	case to.IsPseudo():
		return sql.Errorf(sql.InvalidTableDefinition, "column %q has pseudo-type %s", column, to)
	case to.HoldsNamed(uint32(t.ID)):
		return sql.Errorf(sql.InvalidTableDefinition, "composite type %s cannot be made a member of itself", t.Name)
	case to.Definition() != nil && t.Upstream != nil:
		return sql.Unsupported("a user-defined type in a replicated table").WithHint("Declare the column text, and cast it in a view.")
	default:
		return nil
	}
}

// declareColumn adds a column's name and type. Its expression waits for defineColumn, when all are declared.
func (d tableDefinition) declareColumn(c parser.Column) (err error) {
	column := catalog.Column{Name: c.Name, NotNull: c.NotNull, ProcessingTime: c.ProcessingTime}
	if c.Type != nil {
		if column.Type, err = d.editor.Planner().Type(c.Type); err != nil {
			return err
		}
		column.Nanoseconds = hasNanoseconds(column.Type, c.Type)
	} else {
		d.copyType(&column)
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
	if err := declareField(d.table, &column, c); err != nil {
		return err
	}
	return appendColumn(d.table, column)
}

// hasNanoseconds reports whether the name of a type t of time asks for more digits than t keeps.
func hasNanoseconds(t sql.Type, name *parser.TypeName) bool {
	modifiers := name.Node.GetTypmods()
	isTime := t.Kind == sql.Time || t.Kind == sql.Timetz || t.Kind == sql.Timestamp || t.Kind == sql.Timestamptz
	return isTime && len(modifiers) == 1 && modifiers[0].GetAConst().GetIval().GetIval() > sql.MaxTimePrecision
}

// defineColumn gives column i its default, its sequence or the expression that computes it.
func (d tableDefinition) defineColumn(i int, c parser.Column) error {
	switch {
	case c.Computed != nil:
		return d.compute(i, c.Computed)
	case c.Identity != "":
		return d.number(i, c)
	case c.Default != nil:
		return d.setDefault(i, c.Default)
	}
	return nil
}

func (d tableDefinition) setDefault(i int, value *parser.Expr) (err error) {
	column := &d.table.Columns[i]
	// A replay of the same messages must give the same rows.
	place := planner.Scalar{Clause: "DEFAULT expressions", Type: column.Type, Immutable: d.table.Connector != nil}
	bound, err := d.editor.Planner().Expr(value, place)
	if err != nil {
		return err
	}
	column.Default, err = withRelationIDs(d.editor, bound)
	column.DefaultText = value.Text
	return err
}

// withRelationIDs makes each relation's name in an expression, as in nextval('s'), stand for the relation that has it now.
func withRelationIDs(e *edit.Editor, bound *expr.Expr) (*expr.Expr, error) {
	return withIDsOf(e, bound, func(*catalog.Object) bool { return true })
}

// withSequenceIDs is withRelationIDs for sequences alone. Unlike a table, one keeps its id for life.
func withSequenceIDs(e *edit.Editor, bound *expr.Expr) (*expr.Expr, error) {
	return withIDsOf(e, bound, func(o *catalog.Object) bool { return o != nil && o.Kind == catalog.Sequence })
}

func withIDsOf(e *edit.Editor, bound *expr.Expr, wanted func(*catalog.Object) bool) (_ *expr.Expr, err error) {
	bound = expr.Rewrite(bound, func(x *expr.Expr) *expr.Expr {
		if x.Op != expr.OpCall || !x.Type.Is(sql.RegClass) || len(x.Args) != 1 || x.Args[0].Op != expr.OpConst || err != nil {
			return x
		}
		var id sql.Value
		env := *e.Env
		env.Catalog = e.Describe(e.Resolver)
		id, err = expr.Evaluate(x, &env)
		if !wanted(e.Catalog.Get(catalog.ID(id.Word))) {
			return x
		}
		return expr.Const(id, x.Type)
	})
	return bound, err
}

// compute binds a computed column. It may read the computed ones before it, whose expressions it takes in.
func (d tableDefinition) compute(i int, value *parser.Expr) error {
	t := d.table
	readable := slices.Clone(t.Columns)
	for j, c := range readable {
		unbound := c.DefaultText != "" && c.Computed == nil && c.Default == nil
		readable[j].Hidden = c.Hidden || c.ProcessingTime || unbound
	}
	bound, err := d.editor.Planner().Expr(value, planner.Scalar{
		Clause: "column generation expressions", Table: t.Name, Columns: readable, Type: t.Columns[i].Type,
		Immutable: true, Stored: t.Connector == nil,
	})
	if err != nil {
		return err
	}
	column := &t.Columns[i]
	column.Type = cmp.Or(column.Type, bound.Type)
	column.Computed = expr.Rewrite(bound, func(x *expr.Expr) *expr.Expr {
		if x.Op == expr.OpColumn {
			return cmp.Or(expr.Unmarked(t.Columns[x.Index].Computed), x)
		}
		return x
	})
	return nil
}

// number makes column i a serial or identity column, with a sequence of its own.
func (d tableDefinition) number(i int, c parser.Column) error {
	t := d.table
	if t.Connector != nil {
		return sql.Unsupported("a serial or identity column in a relation with a connector").At(c.Pos)
	}
	column := &t.Columns[i]
	o := &catalog.Object{Kind: catalog.Sequence, Schema: t.Schema, Name: makeName(d.editor, t, []int{i}, "seq"), On: t.ID}
	o.Access = d.editor.Catalog.NewAccess(t.Owner, t.Schema, catalog.OnSequences)
	if err := addSequence(d.editor, o, column.Type, c.Sequence); err != nil {
		return err
	}
	o.Counter.Column = i
	next, err := expr.Call("nextval", expr.Const(sql.WordValue(int64(o.ID)), sql.RegClass.Type()))
	if err != nil {
		return err
	}
	column.NotNull = true
	if c.Identity == parser.Serial {
		column.DefaultText = "nextval(" + function.QuoteLiteral(qualified(o)) + "::regclass)"
	} else {
		column.Identity = string(c.Identity)
	}
	column.Default, err = expr.Cast(next, column.Type, function.Assignment)
	return err
}

// qualified returns an object's name as SQL, with its schema unless that is public.
func qualified(o *catalog.Object) string {
	if o.Schema == catalog.PublicSchema {
		return function.QuoteIdentifier(o.Name)
	}
	return function.QuoteIdentifier(o.Schema) + "." + function.QuoteIdentifier(o.Name)
}

// includeTypes gives the type of each part of a message, unless the statement names one.
var includeTypes = map[string]sql.Kind{
	"partition": sql.Int4, "offset": sql.Int8, "key": sql.Bytea, "timestamp": sql.Timestamptz, "header": sql.JSONB, "file": sql.Text,
}

// payloadType returns the type of a whole message, unless the statement names one.
func payloadType(c *catalog.Connector) sql.Type {
	switch c.Encode {
	case "bytes":
		return sql.Bytea.Type()
	case "csv":
		return sql.Text.Type()
	default:
		return sql.JSONB.Type()
	}
}

func (d tableDefinition) includeColumn(include parser.Include) (err error) {
	t := d.table
	column := catalog.Column{
		Name: cmp.Or(include.Column.Name, include.Header, include.Part), Type: includeTypes[include.Part].Type(), Include: include.Part,
	}
	if include.Part == "payload" {
		column.Type = payloadType(t.Connector)
	}
	if include.Header != "" {
		column.Type, column.Include = sql.Bytea.Type(), "header:"+include.Header
	}
	if include.Type != nil {
		if column.Type, err = d.editor.Planner().Type(include.Type); err != nil {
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
