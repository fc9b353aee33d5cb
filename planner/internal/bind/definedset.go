package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/expr"
)

// A user's function that is alone in an entry of FROM becomes a lateral subquery. In a select list, or beside others
// in ROWS FROM, its rows must come in step with theirs. There they are gathered into an array, which unnest takes apart.

// A gathering is a call of unnest that yields a function's results.
type gathering struct {
	unnest *expr.Expr
	// result has the type and shape of a result. wrapped says that each is the only field of a record, since no array can hold it.
	result  *expr.Expr
	wrapped bool
}

// element returns what an array holds for a result.
func (b *binder) element(result *expr.Expr) (_ *expr.Expr, wrapped bool) {
	if t := result.Type; t.AsArray().Array || !t.Kind.HasArray() || t.IsDomain() {
		return b.record([]field{{name: "result", value: result}}, -1), true
	}
	return result, false
}

// gather returns the results of a call that returns a set.
func (b *binder) gather(call *invocation, s *scope) gathering {
	bound := b.bindBody(call, s)
	result := b.resultOf(bound, call)
	element, wrapped := b.element(result)
	all := b.gatheringCall(element, -1)
	followOrder(&all, aggregate.Lookup(all.Func), bound.order)
	bound.node = &logical.Aggregate{Input: bound.node, Calls: []logical.AggregateCall{all}}
	return gathering{b.call(-1, "unnest", b.inlineSubquery(call, bound, all.Col, s)), result, wrapped}
}

// gatherOne returns a single value as a set.
func (b *binder) gatherOne(result *expr.Expr) gathering {
	element, wrapped := b.element(result)
	return gathering{b.call(-1, "unnest", b.built(-1)(expr.Array(element))), result, wrapped}
}

// resultIn returns the result in the column that a gathering yields.
func (b *binder) resultIn(g gathering, column *expr.Expr) *expr.Expr {
	if g.wrapped {
		column = expr.Field(column, 0, g.result.Type)
	}
	return b.shaped(column, b.shapeOf(g.result))
}

// definedSet binds a call that returns a set in an expression.
func (b *binder) definedSet(call *invocation, s *scope) *expr.Expr {
	if !s.level.allows(sets) {
		panic(b.errorAt(call.written.Location, sql.FeatureNotSupported, "set-returning functions are not allowed in %s", s.level.clause.name))
	}
	g := b.gather(call, s)
	result := b.resultIn(g, b.deferSet(g.unnest, call.written, s))
	b.noteRowOf(result, call.result.RowOf)
	return result
}

// definedFunctions binds an entry of FROM that calls a user's function. It returns nil for any other.
func (b *binder) definedFunctions(n *pg.RangeFunction, s *scope) *from {
	calls := make([]*invocation, len(n.Functions))
	for i, entry := range n.Functions {
		pair := entry.GetList().Items
		if calls[i] = b.invoke(pair[0].GetFuncCall(), s); calls[i] != nil {
			b.defineColumns(calls[i], slices.Concat(n.Coldeflist, pair[1].GetList().GetItems()))
		}
	}
	switch {
	case !slices.ContainsFunc(calls, func(call *invocation) bool { return call != nil }):
		return nil
	case len(n.Coldeflist) > 0 && (len(calls) > 1 || n.Ordinality):
		panic(b.errorAt(location(n.Coldeflist[0]), sql.SyntaxError, "a column definition list cannot be used with WITH ORDINALITY or several functions").
			WithHint("Put the list after its function, inside ROWS FROM()."))
	}
	name := b.outputName(n.Functions[0].GetList().Items[0])
	if len(calls) > 1 {
		return b.derived(b.rowsInStep(n, calls, s), name, n.Alias, s)
	}
	b.trace.inFrom(calls[0], n)
	r := b.callRows(calls[0], cmp.Or(n.Alias.GetAliasname(), name), s)
	if n.Ordinality {
		b.number(r)
	}
	f := b.derived(r, name, n.Alias, s)
	f.items[0].scalar = !isRow(calls[0].result.Type) && !n.Ordinality
	if !n.Ordinality {
		f.items[0].rowOf = calls[0].result.RowOf
	}
	return f
}

// defineColumns gives a call that returns any record the fields of its column definition list.
func (b *binder) defineColumns(call *invocation, list []*pg.Node) {
	declared := call.function.Routine.Result
	switch {
	case len(list) == 0 && isAnyRecord(declared):
		panic(b.errorAt(call.written.Location, sql.SyntaxError, `a column definition list is required for functions returning "record"`))
	case len(list) == 0:
	case !isRow(call.result.Type):
		panic(b.errorAt(location(list[0]), sql.SyntaxError, `a column definition list is only allowed for functions returning "record"`))
	case fieldsIn(call.result) != nil:
		panic(b.errorAt(location(list[0]), sql.SyntaxError, "a column definition list is redundant for a function that names its columns"))
	}
	for _, entry := range list {
		def := entry.GetColumnDef()
		if slices.ContainsFunc(call.result.Fields, func(f sql.Field) bool { return f.Name == def.Colname }) {
			panic(sql.Errorf(sql.DuplicateColumn, `column name "%s" specified more than once`, def.Colname))
		}
		call.result.Fields = append(call.result.Fields, sql.Field{Name: def.Colname, Type: b.typeOf(def.TypeName)})
	}
}

// spread makes columns of a result: one for each field of a record. Any other has the name of the function's only output, if that has one.
func (b *binder) spread(place *logical.Node, call *invocation, result *expr.Expr, name string) []field {
	fields := []field{{name: name, value: result}}
	if isRow(result.Type) {
		fields = b.recordFields(b.define(place, name, result).Ref(), -1)
	} else if call != nil && len(call.function.Routine.Outputs()) == 1 {
		fields[0].name = cmp.Or(call.function.Routine.Outputs()[0].Name, name)
	}
	return b.defineAll(place, fields)
}

func (b *binder) defineAll(place *logical.Node, fields []field) []field {
	cols := make([]logical.Column, len(fields))
	for i, f := range fields {
		cols[i] = b.define(place, f.name, f.value)
	}
	return fieldsOf(cols)
}

// callRows returns the rows of a call that is alone in an entry of FROM.
func (b *binder) callRows(call *invocation, name string, s *scope) *relation {
	if !call.function.Routine.Set {
		result := b.definedCall(call, s)
		r := &relation{node: b.attach(logical.OneRow(), result)}
		r.fields = b.spread(&r.node, call, result, name)
		return r
	}
	bound := b.bindBody(call, s)
	if bound.whole {
		bound.fields = b.spread(&bound.node, call, bound.fields[0].value, name)
	} else {
		bound.fields = b.defineAll(&bound.node, bound.fields)
	}
	b.passToRows(call, bound)
	return bound.relation
}

// passToRows gives the placeholders in the body of a lateral call their values. An argument that can be repeated
// is put in their place, so that the body can be joined as if it had been written out. Any other is computed first.
func (b *binder) passToRows(call *invocation, bound *body) {
	args, first := slices.Clone(call.args), make([]bool, len(call.args))
	read, keys := outerReads(bound.node), directReads(&bound.node)
	renaming, repeated := logical.Renaming{}, map[int]*expr.Expr{}
	var computed []logical.Def
	for i, placeholder := range bound.placeholders {
		arg := args[i]
		first[i] = b.matters(arg) && (!read[placeholder.ID] || call.function.Routine.Strict)
		switch {
		case !read[placeholder.ID]:
		case b.isPlainColumn(arg):
			renaming[placeholder.ID] = b.columns.Get(arg.Index)
		case isSmall(arg) && !scalar.IsVolatile(arg) && !b.holds(everything, arg) && !keys[placeholder.ID]:
			repeated[placeholder.ID] = arg
		default:
			computed, args[i] = append(computed, logical.Def{Col: placeholder, Expr: arg}), placeholder.Ref()
		}
	}
	renameReads(&bound.node, renaming)
	rewriteExprs(&bound.node, func(e *expr.Expr) *expr.Expr {
		return logical.Substitute(e, func(id int) *expr.Expr { return repeated[id] })
	})
	condition := b.entryCondition(call, args, first)
	switch {
	case computed == nil && condition == nil:
	case computed == nil && !slices.Contains(first, true) && !canFail(bound.node):
		bound.node = b.filter(bound.node, condition)
	default:
		var entry logical.Node = logical.OneRow()
		for _, d := range computed {
			entry = logical.Extend(b.attach(entry, d.Expr), d)
		}
		bound.node = &logical.Join{Kind: logical.Inner, Left: b.filter(entry, condition), Right: bound.node}
	}
}

// directReads returns the columns that a plan reads other than in expressions, as the keys of a window are.
func directReads(root *logical.Node) logical.Set {
	read := logical.Set{}
	for _, tree := range logical.Roots(root) {
		logical.Walk(*tree, func(n logical.Node) {
			logical.Visit(n, logical.Visitor{Use: func(c *logical.Column) { read.Add(*c) }})
		})
	}
	return read
}

// number adds the column of WITH ORDINALITY.
func (b *binder) number(r *relation) {
	call, _ := b.resolveAggregate("row_number", nil, -1)
	frame := logical.Frame{End: logical.Bound{Kind: logical.CurrentRow}}
	r.node = &logical.Window{Input: r.node, Order: slices.Clone(r.order.keys), Calls: []logical.WindowCall{{AggregateCall: call, Frame: frame}}}
	r.fields = append(r.fields, field{name: "ordinality", value: call.Col.Ref()})
	r.order.keys, r.order.incidental = []logical.Order{{Col: call.Col}}, r.order.incidental || len(r.order.keys) == 0
}

// rowsInStep binds ROWS FROM. calls has nil for each function that is built in.
func (b *binder) rowsInStep(n *pg.RangeFunction, calls []*invocation, s *scope) *relation {
	unnest := &logical.Unnest{Input: logical.OneRow(), Ordinality: b.columns.New("ordinality", sql.Int8.Type())}
	r := &relation{node: unnest, order: yielded(unnest.Ordinality)}
	add := func(g gathering, call *invocation, name string) {
		r.fields = append(r.fields, b.spread(&r.node, call, b.resultIn(g, b.addSet(unnest, g.unnest, name)[0].Ref()), name)...)
	}
	for i, call := range calls {
		switch {
		case call != nil && call.function.Routine.Set:
			add(b.gather(call, s), call, lastName(call.written.Funcname))
		case call != nil:
			add(b.gatherOne(b.definedCall(call, s)), call, lastName(call.written.Funcname))
		default:
			for _, builtin := range b.rangeCalls(&pg.RangeFunction{Functions: n.Functions[i : i+1]}, s) {
				for _, f := range b.runInStep(unnest, builtin) {
					r.fields = append(r.fields, b.spread(&r.node, nil, f.value, f.name)...)
				}
			}
		}
	}
	if n.Ordinality {
		r.fields = append(r.fields, field{name: "ordinality", value: unnest.Ordinality.Ref()})
	}
	return r
}
