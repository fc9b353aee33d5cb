package bind

import (
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// A Place says where an expression stands that has no query around it.
// planner.Scalar documents the fields.
type Place struct {
	Clause    string
	Table     string
	Columns   []catalog.Column
	Type      sql.Type
	Immutable bool
	Stored    bool
	Momentary bool
	Calls     expr.Calls
}

// Scalar binds an expression whose columns are positions in the place's. It also returns the functions that a role must be able to call.
func Scalar(ctx Context, e *parser.Expr, place Place) (bound *expr.Expr, called []catalog.ID, err error) {
	defer sql.Catch(&err)
	if place.Calls != nil {
		ctx.Earlier = callBinding(e.Node, place.Calls)
	}
	b := newBinder(ctx, e.Tree)
	bound = b.scalar(e.Node, place)
	return bound, b.depends(), nil
}

func (b *binder) scalar(n *pg.Node, place Place) *expr.Expr {
	b.momentary = place.Momentary
	s := newScope(nil)
	s.level.enter(clause{name: place.Clause})
	table := &catalog.Object{Columns: place.Columns}
	var cols []logical.Column
	if len(place.Columns) > 0 {
		cols = b.scan(table).Cols
		s.items = []*item{{name: place.Table, fields: objectFields(table, fieldsOf(cols))}}
		b.addItem(s.items[0], s.level)
	}
	e := b.expr(n, s)
	mutable := b.followsTypes(e, n, place)
	if place.Type.Kind == 0 {
		e = b.typed(e)
	} else {
		e = retyped(b.argument(e, place.Type, place.Clause, location(n)), place.Type)
	}
	if mutable || place.Immutable && expr.Volatility(e) > function.Zoned {
		panic(b.errorAt(location(n), sql.InvalidObjectDefinition, "functions in %s must be immutable", place.Clause))
	}
	if !place.Momentary {
		e = settleTimes(e, b.Env.Location())
	}
	return expr.Marked(byPosition(e, cols), b.callsIn(n))
}

// followsTypes reports whether e, which n has been bound to, depends on the definition of a type in a way that its place refuses.
func (b *binder) followsTypes(e *expr.Expr, n *pg.Node, place Place) bool {
	if (place.Immutable || place.Stored) && expr.Contains(e, (*expr.Expr).InspectsType) {
		return true
	}
	if !place.Stored || !expr.Contains(e, (*expr.Expr).ConvertsLabel) {
		return false
	}
	// PostgreSQL's users wrap such a cast in an IMMUTABLE function. That is safe, since RENAME VALUE stores the values anew.
	for _, id := range b.callsIn(n) {
		if f := b.Catalog.Get(catalog.ID(id)); f != nil && f.Routine.Volatility == "immutable" {
			return false
		}
	}
	return true
}

// Watermark checks a WATERMARK clause over a relation's columns.
func Watermark(ctx Context, w *parser.Watermark, columns []catalog.Column) (result *catalog.Watermark, err error) {
	defer sql.Catch(&err)
	position := (&catalog.Object{Columns: columns}).Column(w.Column.Name)
	if position < 0 {
		return nil, sql.Errorf(sql.UndefinedColumn, `column "%s" named in WATERMARK does not exist`, w.Column.Name).At(w.Column.Pos)
	}
	if t := columns[position].Type; !t.Is(sql.Timestamp) && !t.Is(sql.Timestamptz) {
		return nil, sql.Errorf(sql.DatatypeMismatch, `WATERMARK needs a timestamp column, but "%s" is of type %s`, w.Column.Name, t).At(w.Column.Pos).
			WithHint("Add a computed column, such as at timestamptz AS to_timestamp(ms / 1000.0), and use that.")
	}
	result = &catalog.Watermark{Columns: []int{position}, Delay: newBinder(ctx, w.Expr.Tree).delay(w.Expr.Node, w.Column.Name)}
	if w.Lateness != nil {
		result.Lateness = newBinder(ctx, w.Lateness.Tree).nonNegativeDuration(w.Lateness.Node, "ALLOWED LATENESS")
	}
	return result, nil
}

// delay reads a watermark's expression, which is its column less an optional interval.
func (b *binder) delay(n *pg.Node, column string) int64 {
	if bareName(n) == column {
		return 0
	}
	if op := n.GetAExpr(); op.GetKind() == pg.A_Expr_Kind_AEXPR_OP && lastName(op.Name) == "-" && bareName(op.Lexpr) == column {
		return b.nonNegativeDuration(op.Rexpr, "the delay of a watermark")
	}
	panic(b.unsupported(location(n), "this expression for a watermark").WithHint("Write %s, or %[1]s - INTERVAL '5 seconds'.", column))
}

func (b *binder) nonNegativeDuration(n *pg.Node, what string) int64 {
	micros := b.duration(n, what)
	if micros < 0 {
		panic(b.errorAt(location(n), sql.InvalidParameterValue, "%s must not be negative", what))
	}
	return micros
}

// Type resolves the name of a type.
func Type(c Catalog, name *parser.TypeName) (t sql.Type, err error) {
	defer sql.Catch(&err)
	return (&binder{Context: Context{Catalog: c}, source: &source{offset: name.Offset}}).typeOf(name.Node), nil
}

func (b *binder) typeOf(n *pg.TypeName) sql.Type {
	if n.Setof || n.PctType {
		panic(b.unsupported(n.Location, "SETOF or %%TYPE"))
	}
	t := b.elementType(n)
	if len(n.Typmods) > 0 && !parser.IsStruct(n) {
		var err error
		t, err = t.WithModifiers(b.modifiers(n)...)
		b.check(err, n.Location)
	}
	switch {
	case len(n.ArrayBounds) == 0:
		return t
	case t.Array && t.IsDomain():
		panic(b.unsupported(n.Location, "an array of a domain over an array"))
	case !t.Kind.HasArray() || t.Array:
		panic(b.errorAt(n.Location, sql.UndefinedObject, `type "%s[]" does not exist`, lastName(n.Names)))
	default:
		return t.ArrayOf()
	}
}

func (b *binder) modifiers(n *pg.TypeName) []int32 {
	list := make([]int32, len(n.Typmods))
	for i, node := range n.Typmods {
		if number := node.GetAConst().GetIval(); number != nil {
			list[i] = number.Ival
		} else if quoted, err := strconv.ParseInt(node.GetAConst().GetSval().GetSval(), 10, 32); err == nil {
			list[i] = int32(quoted)
		} else {
			panic(b.errorAt(n.Location, sql.SyntaxError, "type modifiers must be simple constants or identifiers"))
		}
	}
	return list
}
