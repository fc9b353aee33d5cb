package bind

import (
	"slices"

	"cmp"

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
	if len(n.Coldeflist) > 0 || callsRecordFunction(n) {
		return b.jsonRecords(n, s)
	}
	calls := b.rangeCalls(n)
	unnest := &logical.Unnest{Input: logical.OneRow(), Ordinality: b.columns.New("ordinality", sql.Int8.Type())}
	var single []logical.Def // the functions that return one value
	it := &item{}
	for _, call := range calls {
		e := b.typed(b.rangeCall(call, s))
		unnest.Input = b.attach(unnest.Input, e)
		name := b.outputName(call)
		if it.name = cmp.Or(it.name, name); len(calls) == 1 && n.Alias != nil {
			name = n.Alias.Aliasname
		}
		if e.IsSet() {
			set := b.setCall(e, name)
			unnest.Calls, it.fields = append(unnest.Calls, set), append(it.fields, fieldsOf(set.Cols)...)
		} else {
			col := b.newColumn(name, e)
			single, it.fields = append(single, logical.Def{Col: col, Expr: e}), append(it.fields, field{name: name, value: col.Ref()})
		}
	}
	if n.Ordinality {
		it.fields = append(it.fields, field{name: "ordinality", value: unnest.Ordinality.Ref()})
	}
	it.scalar = len(it.fields) == 1
	f := b.single(b.spreadComposites(b.functionRows(unnest, single), it), it, n.Alias, s)
	f.order = yielded(unnest)
	return f
}

// yielded returns the order in which functions yield their rows.
func yielded(unnest *logical.Unnest) ordering {
	return ordering{keys: []logical.Order{{Col: unnest.Ordinality}}, incidental: true}
}

// functionRows returns the rows of set-returning functions beside single values.
func (b *binder) functionRows(unnest *logical.Unnest, single []logical.Def) logical.Node {
	switch {
	case len(single) == 0:
		return unnest
	case len(unnest.Calls) > 0:
		panic(sql.Unsupported("ROWS FROM with functions that return sets beside others that do not"))
	default:
		return logical.Extend(unnest.Input, append(single, logical.Def{Col: unnest.Ordinality, Expr: expr.Int8(1)})...)
	}
}

// rangeCalls lists the calls of n. unnest of several arrays is one call for each.
func (b *binder) rangeCalls(n *pg.RangeFunction) []*pg.Node {
	var calls []*pg.Node
	for _, function := range n.Functions {
		pair := function.GetList().Items
		if pair[1].GetList() != nil {
			panic(b.unsupported(location(pair[0]), "a column definition list in ROWS FROM"))
		}
		call := pair[0].GetFuncCall()
		if lastName(call.GetFuncname()) != "unnest" || len(call.Args) < 2 || isDecorated(call) {
			calls = append(calls, pair[0])
			continue
		}
		for _, array := range call.Args {
			calls = append(calls, pg.MakeFuncCallNode(call.Funcname, []*pg.Node{array}, call.Location))
		}
	}
	return calls
}

// rangeCall binds a call that may return a set, and leaves it in place.
func (b *binder) rangeCall(n *pg.Node, s *scope) *expr.Expr {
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
