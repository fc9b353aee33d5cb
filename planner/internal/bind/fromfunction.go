package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// rangeFunction binds functions in FROM, which always see the items before them.
func (b *binder) rangeFunction(n *pg.RangeFunction, s *scope) *from {
	defer s.level.enter(clause{"functions in FROM", subqueries})()
	if f := b.streamingFunction(n, s); f != nil {
		return f
	}
	return b.unlockable(b.calledFunctions(n, s), "a function")
}

// calledFunctions is rangeFunction for functions that take values, and no relation.
func (b *binder) calledFunctions(n *pg.RangeFunction, s *scope) *from {
	if f := b.definedFunctions(n, s); f != nil {
		return f
	}
	calls := b.rangeCalls(n, s)
	rows, fields, ordinality := b.functionRows(calls)
	it := &item{name: calls[0].name}
	for _, f := range fields {
		if len(calls) == 1 && n.Alias != nil && calls[0].namesColumn() {
			f.name = n.Alias.Aliasname
		}
		it.fields = append(it.fields, field{name: f.name, value: b.columnFor(&rows, f.name, f.value).Ref()})
	}
	if n.Ordinality {
		it.fields = append(it.fields, field{name: "ordinality", value: ordinality.Ref()})
	}
	it.scalar = len(it.fields) == 1
	f := b.single(b.spreadComposites(rows, it), it, n.Alias, s)
	f.order = yielded(ordinality)
	return f
}

// A rangeCall is a call of a built-in function in FROM.
type rangeCall struct {
	value *expr.Expr
	name  string
	// columns, unless zero, is the STRUCT of a column definition list, to which each result is still to be held.
	columns sql.Type
}

// namesColumn reports whether the call's column has no name of its own.
func (c rangeCall) namesColumn() bool {
	return !c.value.IsSet() || expr.SetColumns(c.value)[0].Name == ""
}

// result returns what a value that the call gives stands for.
func (c rangeCall) result(value *expr.Expr) *expr.Expr {
	if c.columns.Kind == 0 {
		return value
	}
	return expr.RecordAs(value, c.columns)
}

// yielded returns the order in which functions yield their rows.
func yielded(ordinality logical.Column) ordering {
	return ordering{keys: []logical.Order{{Col: ordinality}}, incidental: true}
}

// functionRows returns the rows of calls that run in step, what each call gives in them, and their numbers.
func (b *binder) functionRows(calls []rangeCall) (rows logical.Node, fields []field, ordinality logical.Column) {
	ordinality = b.columns.New("ordinality", sql.Int8.Type())
	if slices.ContainsFunc(calls, func(c rangeCall) bool { return c.value.IsSet() }) {
		unnest := &logical.Unnest{Input: logical.OneRow(), Ordinality: ordinality}
		for _, c := range calls {
			fields = append(fields, b.runInStep(unnest, c)...)
		}
		return unnest, fields, ordinality
	}
	rows = logical.OneRow()
	for _, c := range calls {
		rows = b.attach(rows, c.value)
		fields = append(fields, field{name: c.name, value: b.define(&rows, c.name, c.result(c.value)).Ref()})
	}
	return logical.Extend(rows, logical.Def{Col: ordinality, Expr: expr.Int8(1)}), fields, ordinality
}

// runInStep adds a call to unnest, and returns what it gives. One that returns no set gives one row.
func (b *binder) runInStep(unnest *logical.Unnest, c rangeCall) []field {
	if !c.value.IsSet() {
		g := b.gatherOne(c.result(c.value))
		return []field{{name: c.name, value: b.resultIn(g, b.addSet(unnest, g.unnest, c.name)[0].Ref())}}
	}
	fields := fieldsOf(b.addSet(unnest, c.value, c.name))
	fields[0].value = c.result(fields[0].value)
	return fields
}

// addSet adds a set-returning call to unnest, and returns its columns.
func (b *binder) addSet(unnest *logical.Unnest, e *expr.Expr, name string) []logical.Column {
	set := b.setCall(e, name)
	unnest.Input, unnest.Calls = b.attach(unnest.Input, e), append(unnest.Calls, set)
	return set.Cols
}

// rangeCalls binds the calls of n. unnest of several arrays is one call for each.
func (b *binder) rangeCalls(n *pg.RangeFunction, s *scope) []rangeCall {
	var calls []rangeCall
	for _, function := range n.Functions {
		pair := function.GetList().Items
		nodes, definitions := pair[:1], pair[1].GetList().GetItems()
		call := pair[0].GetFuncCall()
		if lastName(call.GetFuncname()) == "unnest" && len(call.Args) > 1 && !isDecorated(call) && definitions == nil {
			nodes = nil
			for _, array := range call.Args {
				nodes = append(nodes, pg.MakeFuncCallNode(call.Funcname, []*pg.Node{array}, call.Location))
			}
		}
		if len(n.Coldeflist) > 0 {
			b.checkOuterDefinitions(n, len(nodes), definitions)
			definitions = n.Coldeflist
		}
		for _, node := range nodes {
			c := rangeCall{value: b.typed(b.setOrValue(node, s)), name: b.outputName(node)}
			calls = append(calls, b.withColumnDefinitions(c, definitions, location(node)))
		}
	}
	return calls
}

// setOrValue binds a call that may return a set, and leaves it in place.
func (b *binder) setOrValue(n *pg.Node, s *scope) *expr.Expr {
	if call := n.GetFuncCall(); call != nil && !b.isAggregate(call) {
		return b.plainCall(call, s)
	}
	return b.expr(n, s)
}

// setCall gives columns to a set-returning call. One with no name of its own takes the given name.
func (b *binder) setCall(e *expr.Expr, name string) logical.SetCall {
	set := logical.SetCall{Func: e.Func, Args: e.Args}
	for _, c := range expr.SetColumns(e) {
		set.Cols = append(set.Cols, b.columns.New(cmp.Or(c.Name, name), c.Type))
	}
	return set
}

// streamingFunction binds a function whose first argument is a relation. It returns nil for any other.
func (b *binder) streamingFunction(n *pg.RangeFunction, s *scope) *from {
	call := n.Functions[0].GetList().Items[0].GetFuncCall()
	if len(call.GetFuncname()) != 1 {
		return nil
	}
	name := lastName(call.Funcname)
	form, isWindow := timeWindows[name]
	switch {
	case !isWindow && name != "changes", b.isNamesake(call, s):
		return nil
	case len(n.Functions) > 1 || n.Ordinality || len(n.Coldeflist) > 0 || isDecorated(call):
		panic(b.unsupported(call.Location, "this way of calling %s", name))
	case isWindow:
		return b.timeWindow(form, call, n.Alias, s)
	default:
		return b.changes(call, n.Alias, s)
	}
}

// relationArgument reads an argument as a relation's name. It returns nil if it is none.
func relationArgument(n *pg.Node) *pg.RangeVar {
	ref := n.GetColumnRef()
	if ref == nil || isStar(ref) || len(ref.Fields) > 3 {
		return nil
	}
	relation := &pg.RangeVar{Location: ref.Location}
	for _, part := range names(ref.Fields) {
		relation.Catalogname, relation.Schemaname, relation.Relname = relation.Schemaname, relation.Relname, part
	}
	return relation
}

// changes binds changes(v), a relation's changelog as an append-only stream.
func (b *binder) changes(call *pg.FuncCall, alias *pg.Alias, s *scope) *from {
	if len(call.Args) != 1 || relationArgument(call.Args[0]) == nil {
		panic(b.errorAt(call.Location, sql.UndefinedFunction, "changes takes the name of one table or materialized view"))
	}
	if b.Use == AdHoc {
		panic(b.unsupported(call.Location, "changes() outside a materialized view or sink").WithHint("Use SUBSCRIBE to follow a relation's changes."))
	}
	name := relationArgument(call.Args[0])
	object, frozen := b.object(name)
	if object.Kind != catalog.Table && object.Kind != catalog.MaterializedView || findCTE(name, s) != nil {
		panic(b.errorAt(name.Location, sql.WrongObjectType, `"%s" is not a table or materialized view`, name.Relname).
			WithHint("Only a relation that keeps its rows has changes. Make a materialized view of it."))
	}
	scan := b.scan(object)
	marks := []logical.Column{b.columns.New("weir_epoch", sql.Int8.Type()), b.columns.New("weir_diff", sql.Int8.Type())}
	it := &item{name: name.Relname, fields: append(fieldsOf(marks), frozen.fields(fieldsOf(scan.Cols))...)}
	system := []logical.Column{b.columns.New("weir_ordinal", sql.Int8.Type())}
	it.system = fieldsOf(system)
	scan.Changes, scan.Cols = true, slices.Concat(system, marks, scan.Cols)
	b.trace.relation(it, name.Location)
	b.trace.call(Changes, call, alias, it, it)
	return b.single(scan, it, alias, s)
}
