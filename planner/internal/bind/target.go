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
	// position is that of column in the table. It is -1 for a column that a view computes.
	position int
	column   catalog.Column
	// name is what the statement's relation calls the column. A view may have several names for one.
	name string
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
	position := w.relation.Column(n.Name)
	if position < 0 {
		err := w.errorAt(n.Location, sql.UndefinedColumn, `column "%s" of relation "%s" does not exist`, n.Name, w.relation.Name)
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
		t.path, t.valueType = append(t.path, next), next.get(withoutDomain(expr.Null(t.valueType))).Type
		steps = steps[max(len(subscripts), 1):]
	}
	return t
}

// wholeColumn returns the target for a column of the statement's relation.
func (w *writer) wholeColumn(position int) target {
	column := w.relation.Columns[position]
	t := target{position: w.positions[position], column: column, name: column.Name, location: -1}
	if t.position >= 0 {
		t.column = w.table.Columns[t.position]
	}
	t.valueType = t.column.Type
	return t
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
	if !t.valueType.IsComposite() {
		panic(b.errorAt(t.location, sql.DatatypeMismatch, `cannot assign to field "%s" of column "%s" because its type %s is not a composite type`,
			name.Sval, t.column.Name, t.valueType.Base()))
	}
	i := t.valueType.FieldIndex(name.Sval)
	if i < 0 {
		panic(b.errorAt(t.location, sql.UndefinedColumn, `cannot assign to field "%s" of column "%s" because there is no such column in data type %s`,
			name.Sval, t.column.Name, t.valueType))
	}
	return selector{
		field: name.Sval,
		get:   func(whole *expr.Expr) *expr.Expr { return expr.Field(whole, i, whole.Type.Fields()[i].Type) },
		set:   func(whole, part *expr.Expr) *expr.Expr { return expr.SetField(whole, i, part) },
	}
}

// overlaps reports whether t names a column of an earlier target again. That is allowed if both name only parts of it.
func (t target) overlaps(earlier []target) bool {
	return slices.ContainsFunc(earlier, func(other target) bool {
		return t.position >= 0 && other.position == t.position && (len(other.path) == 0 || len(t.path) == 0)
	})
}

func errAssignedTwice(column catalog.Column) *sql.Error {
	return sql.Errorf(sql.SyntaxError, `multiple assignments to same column "%s"`, column.Name)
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

// An assignment puts a value at the end of a path.
type assignment struct {
	path  []selector
	value *expr.Expr
}

// byColumn gives the first targets their values, and groups those assignments by the position of their column. A nil value makes none.
func byColumn(targets []target, given []*expr.Expr) map[int][]assignment {
	groups := map[int][]assignment{}
	for i, value := range given {
		if value != nil {
			groups[targets[i].position] = append(groups[targets[i].position], assignment{targets[i].path, value})
		}
	}
	return groups
}

// assignColumn is assign for the value of a column.
func (b *binder) assignColumn(old *expr.Expr, list []assignment) *expr.Expr {
	if len(list[0].path) == 0 {
		return list[0].value
	}
	// The NULLs that fill a gap or a new value may be of a domain.
	return expr.Checked(b.assign(old, list))
}

// assign returns what some assignments, in order, make of a value. If its type is a domain, only the outcome is checked against that.
func (b *binder) assign(old *expr.Expr, list []assignment) *expr.Expr {
	for i, a := range slices.Backward(list) {
		if len(a.path) == 0 {
			old, list = a.value, list[i+1:]
			break
		}
	}
	switch {
	case len(list) == 0:
		return old
	case old.Type.IsComposite():
		return retyped(b.assignFields(withoutDomain(old), list), old.Type)
	}
	whole := withoutDomain(old)
	for _, a := range list {
		if len(a.path) > 1 {
			b.countRepeats(whole, 2)
		}
		whole = a.path[0].set(whole, b.assign(a.path[0].get(whole), []assignment{{a.path[1:], a.value}}))
	}
	return retyped(whole, old.Type)
}

// assignFields is assign for a composite value. It sets each field once, so that the expression does not double with each assignment.
func (b *binder) assignFields(old *expr.Expr, list []assignment) *expr.Expr {
	whole := old
	for _, f := range old.Type.Fields() {
		var (
			first selector
			inner []assignment
		)
		for _, a := range list {
			if a.path[0].field == f.Name {
				first, inner = a.path[0], append(inner, assignment{a.path[1:], a.value})
			}
		}
		if inner != nil {
			whole = first.set(whole, b.assign(first.get(old), inner))
		}
	}
	return whole
}

// withoutDomain gives a value of a domain the type that the domain is over.
func withoutDomain(e *expr.Expr) *expr.Expr {
	if !e.Type.IsDomain() {
		return e
	}
	return retyped(e, e.Type.Underlying())
}
