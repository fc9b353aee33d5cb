package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// A target is what a statement assigns to: a column, or a part of one such as a[1].
type target struct {
	position int
	column   catalog.Column
	// path leads from the column to the part. It is empty for the whole column.
	path []selector
	// valueType is the type of what is assigned.
	valueType sql.Type
	location  int32
}

// A selector picks a part of a value.
type selector struct {
	// field is empty for a run of subscripts.
	field string
	get   func(whole *expr.Expr) *expr.Expr
	// set returns the whole with another value for the part.
	set func(whole, part *expr.Expr) *expr.Expr
}

// target binds an entry of SET's or INSERT's list of columns. Its subscripts read s.
func (w *writer) target(n *pg.ResTarget, s *scope) target {
	position := w.table.Column(n.Name)
	if position < 0 {
		err := w.errorAt(n.Location, sql.UndefinedColumn, `column "%s" of relation "%s" does not exist`, n.Name, w.table.Name)
		if len(n.Indirection) > 0 && (n.Name == w.name.Relname || n.Name == w.name.Alias.GetAliasname()) {
			err = err.WithHint("SET target columns cannot be qualified with the relation name.")
		}
		panic(err)
	}
	t := w.wholeColumn(position)
	t.location = n.Location
	for steps := n.Indirection; len(steps) > 0; {
		var next selector
		subscripts := leadingSubscripts(steps)
		if len(subscripts) > 0 {
			next = w.subscriptSelector(subscripts, n.Location, s)
		} else {
			next = w.fieldSelector(t, steps[0].GetString_())
		}
		t.path, t.valueType = append(t.path, next), next.get(expr.Null(t.valueType)).Type
		steps = steps[max(len(subscripts), 1):]
	}
	return t
}

func (w *writer) wholeColumn(position int) target {
	column := w.table.Columns[position]
	return target{position: position, column: column, valueType: column.Type, location: -1}
}

func leadingSubscripts(steps []*pg.Node) (subscripts []*pg.A_Indices) {
	for _, step := range steps {
		if step.GetAIndices() == nil {
			break
		}
		subscripts = append(subscripts, step.GetAIndices())
	}
	return subscripts
}

func (b *binder) subscriptSelector(list []*pg.A_Indices, at int32, s *scope) selector {
	indexes, sliced := b.indexes(list, at, s)
	get, set := expr.Subscript, expr.SetSubscript
	if sliced {
		get, set = expr.Slice, expr.SetSlice
	}
	return selector{
		get: func(whole *expr.Expr) *expr.Expr { return b.built(at)(get(whole, indexes...)) },
		set: func(whole, part *expr.Expr) *expr.Expr { return b.built(at)(set(whole, part, indexes...)) },
	}
}

// fieldSelector picks a field of what t leads to so far. A nil name stands for *.
func (b *binder) fieldSelector(t target, name *pg.String) selector {
	if name == nil {
		panic(b.errorAt(t.location, sql.FeatureNotSupported, `row expansion via "*" is not supported here`))
	}
	panic(b.errorAt(t.location, sql.DatatypeMismatch, `cannot assign to field "%s" of column "%s" because its type %s is not a composite type`,
		name.Sval, t.column.Name, t.valueType.Base()))
}

// overlaps reports whether t names a column of an earlier target again. That is allowed if both name only parts of it.
func (t target) overlaps(earlier []target) bool {
	return slices.ContainsFunc(earlier, func(other target) bool {
		return other.position == t.position && (len(other.path) == 0 || len(t.path) == 0)
	})
}

// convert converts e for assigning to t. A nil e stands for DEFAULT.
func (b *binder) convert(e *expr.Expr, t target, at int32) *expr.Expr {
	if len(t.path) == 0 {
		return b.assigned(e, t.column, at)
	}
	const hint = "You will need to rewrite or cast the expression."
	field := t.path[len(t.path)-1].field
	switch {
	case e == nil && t.path[0].field != "":
		panic(b.errorAt(t.location, sql.FeatureNotSupported, "cannot set a subfield to DEFAULT"))
	case e == nil:
		panic(b.errorAt(t.location, sql.FeatureNotSupported, "cannot set an array element to DEFAULT"))
	case e.Type == t.valueType || function.CanCoerce(e.Type, t.valueType, function.Assignment):
		return retyped(b.cast(e, t.valueType, function.Assignment, at), t.valueType)
	case field != "":
		panic(b.errorAt(t.location, sql.DatatypeMismatch, `subfield "%s" is of type %s but expression is of type %s`,
			field, t.valueType.Base(), e.Type.Base()).WithHint(hint))
	default:
		panic(b.errorAt(t.location, sql.DatatypeMismatch, `subscripted assignment to "%s" requires type %s but expression is of type %s`,
			t.column.Name, t.valueType.Base(), e.Type.Base()).WithHint(hint))
	}
}

// assign returns what becomes of whole when a value is put at the end of a path.
func assign(whole *expr.Expr, path []selector, value *expr.Expr) *expr.Expr {
	if len(path) == 0 {
		return value
	}
	return retyped(path[0].set(whole, assign(path[0].get(whole), path[1:], value)), whole.Type)
}
