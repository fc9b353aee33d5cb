package bind

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// A call that returns one value is replaced by the function's body, in one of two ways:
//
//	SELECT $1 * 2                     f(a + 1)  becomes  (a + 1) * 2
//	SELECT name FROM t WHERE x > $1   g(a + 1)  becomes  (SELECT name FROM t WHERE x > c LIMIT 1), with a column c = a + 1
//
// PostgreSQL puts the arguments into an expression too, if that repeats no costly or volatile one. An argument is then
// evaluated only where the expression reaches it. Otherwise it evaluates each argument once, before the call. So does Weir.

// smallTerms is the size up to which an expression is written out at each of its uses.
const smallTerms = 20

// definedCall binds a call of a user's function in an expression.
func (b *binder) definedCall(call *invocation, s *scope) *expr.Expr {
	if call.function.Routine.Set {
		return b.definedSet(call, s)
	}
	bound := b.bindBody(call, s)
	value := b.resultOf(bound, call)
	var e *expr.Expr
	if flat := flatten(bound.node, value, b.mayDefer(s)); flat != nil && !b.staysCall(call, flat, s) {
		e = b.inlineExpression(call, bound.placeholders, flat, s)
	} else {
		b.keepFirstRow(bound.relation)
		e = b.inlineSubquery(call, bound, b.define(&bound.node, call.function.Name, value), s)
	}
	b.countInlined(e, 0)
	b.noteRowOf(e, call.result.RowOf)
	return b.shaped(e, b.shapeOf(value))
}

// staysCall reports whether a call whose body is an expression must be a subquery all the same, since it may be the key of
// a grouping set. A set makes NULL of the calls that it lacks, and not of whatever equals their bodies.
func (b *binder) staysCall(call *invocation, flat *expr.Expr, s *scope) bool {
	overGroups := s.level.allows(aggregates) || s.level.allows(sets)
	return s.level.keepsCalls && overGroups && b.mayDefer(s) && !scalar.IsVolatile(flat) && !slices.ContainsFunc(call.args, scalar.IsVolatile)
}

// countInlined holds the expression that a call has become to the limits.
func (b *binder) countInlined(e *expr.Expr, depth int) {
	b.inlinedTerms++
	switch {
	case b.inlinedTerms > maxInlinedTerms:
		panic(tooManyCalls("Inlining the statement's functions would take over %d terms.", maxInlinedTerms))
	case depth > parser.MaxDepth:
		panic(tooManyCalls("Inlining the statement's functions would nest an expression over %d deep.", parser.MaxDepth))
	}
	for _, arg := range e.Args {
		b.countInlined(arg, depth+1)
	}
}

func isSmall(e *expr.Expr) bool {
	terms := 0
	return !expr.Contains(e, func(*expr.Expr) bool {
		terms++
		return terms > smallTerms
	})
}

// countUses adds how often e reads each column.
func countUses(uses map[int]int, e *expr.Expr) {
	expr.Walk(e, func(n *expr.Expr) bool {
		if n.Op == expr.OpColumn {
			uses[n.Index]++
		}
		return true
	})
}

// flatten returns value without the columns of node, if node only computes one row from no input. It returns nil if node
// does more, or if that would repeat something volatile. If there is a choice, it also does not repeat anything large.
func flatten(node logical.Node, value *expr.Expr, choice bool) *expr.Expr {
	var defs []logical.Def
	for m, isMap := node.(*logical.Map); isMap; m, isMap = node.(*logical.Map) {
		node, defs = m.Input, slices.Concat(m.Defs, defs)
	}
	if row, isValues := node.(*logical.Values); !isValues || len(row.Rows) != 1 || len(row.Cols) > 0 {
		return nil
	}
	uses := map[int]int{}
	countUses(uses, value)
	for _, d := range defs {
		countUses(uses, d.Expr)
	}
	written := map[int]*expr.Expr{}
	writeOut := func(e *expr.Expr) *expr.Expr {
		return logical.Substitute(e, func(id int) *expr.Expr { return written[id] })
	}
	for _, d := range defs {
		e := writeOut(d.Expr)
		if uses[d.Col.ID] > 1 && (choice && !isSmall(e) || scalar.IsVolatile(e)) {
			return nil
		}
		written[d.Col.ID] = e
	}
	return writeOut(value)
}

// matters reports whether evaluating an argument can do more than give its value.
func (b *binder) matters(arg *expr.Expr) bool {
	return expr.CanFail(arg) || scalar.IsVolatile(arg) || b.holds(subqueries|sets, arg)
}

// inlineExpression puts a call's arguments in place of the placeholders in a body that is an expression.
func (b *binder) inlineExpression(call *invocation, placeholders []logical.Column, flat *expr.Expr, s *scope) *expr.Expr {
	uses := map[int]int{}
	countUses(uses, flat)
	lazy := !call.function.Routine.Strict || passesNulls(flat, call.args, placeholders, uses)
	for i, arg := range call.args {
		cheap := isSmall(arg) && !scalar.IsVolatile(arg) && !b.holds(subqueries, arg)
		lazy = lazy && (uses[placeholders[i].ID] < 2 || cheap) && !b.holds(sets, arg)
	}
	args, first := slices.Clone(call.args), make([]bool, len(call.args))
	for i, arg := range call.args {
		if lazy {
			break
		}
		first[i] = b.matters(arg)
		args[i] = b.repeatable(call, arg, uses[placeholders[i].ID] > 0, s)
	}
	e := logical.Substitute(flat, func(id int) *expr.Expr {
		if i := slices.IndexFunc(placeholders, func(c logical.Column) bool { return c.ID == id }); i >= 0 {
			return args[i]
		}
		return nil
	})
	if lazy {
		return e
	}
	return b.when(b.entryCondition(call, args, first), e)
}

// passesNulls reports whether an expression is NULL by itself whenever an argument is, so that STRICT adds nothing.
func passesNulls(flat *expr.Expr, args []*expr.Expr, placeholders []logical.Column, uses map[int]int) bool {
	for i, arg := range args {
		if arg.IsNull() || arg.Op != expr.OpConst && uses[placeholders[i].ID] == 0 {
			return false
		}
	}
	return !expr.Contains(flat, func(e *expr.Expr) bool { return len(e.Args) > 0 && !e.IsStrict() })
}

// repeatable returns an argument in a form that can be evaluated before the body, and again wherever the body uses it.
func (b *binder) repeatable(call *invocation, arg *expr.Expr, used bool, s *scope) *expr.Expr {
	switch volatile := scalar.IsVolatile(arg); {
	case !used:
		return arg
	case volatile && !s.level.allows(subqueries):
		panic(b.unsupported(call.written.Location, "a volatile argument that the function %s uses several times, in %s,", call.function.Name, s.level.clause.name))
	case volatile, !isSmall(arg) && b.mayDefer(s):
		return b.once(arg, s)
	default:
		return arg
	}
}

// once returns a column that holds the value of e for each of a level's rows.
func (b *binder) once(e *expr.Expr, s *scope) *expr.Expr {
	d := &deferred{feature: subqueries, value: e, canFail: b.matters(e)}
	d.inputs = []**expr.Expr{&d.value}
	b.postpone(d, s.level, b.newColumn("", e))
	b.noteValue(d.column, e)
	return d.column.Ref()
}

// entryCondition returns the condition under which a call runs its body, or nil for none. It evaluates the arguments that first marks.
func (b *binder) entryCondition(call *invocation, args []*expr.Expr, first []bool) *expr.Expr {
	var evaluated, present []*expr.Expr
	for i, arg := range args {
		if first[i] {
			evaluated = append(evaluated, arg)
		} else if call.function.Routine.Strict && (arg.Op != expr.OpConst || arg.IsNull()) {
			present = append(present, expr.IsNotNull(arg))
		}
	}
	switch {
	case !call.function.Routine.Strict:
		return b.evaluates(evaluated)
	case evaluated != nil:
		present = slices.Insert(present, 0, b.call(-1, "=", b.call(-1, "num_nulls", evaluated...), integer(0)))
	case present == nil:
		return nil
	}
	return expr.And(present...)
}

// evaluates returns a condition that evaluates some expressions and is true. It is nil if there are none.
func (b *binder) evaluates(exprs []*expr.Expr) *expr.Expr {
	if len(exprs) == 0 {
		return nil
	}
	return b.call(-1, ">=", b.call(-1, "num_nulls", exprs...), integer(0))
}

// when returns e where a condition, which may be nil, holds, and otherwise NULL.
func (b *binder) when(condition, e *expr.Expr) *expr.Expr {
	return b.shaped(scalar.When(condition, e), b.shapeOf(e))
}

// keepFirstRow drops all of a relation's rows but the first.
func (b *binder) keepFirstRow(r *relation) {
	if !atMostOneRow(r.node) && !looksUpKey(r.node) {
		r.node = &logical.Limit{Input: r.node, Order: slices.Clone(r.order.keys), Count: expr.Int8(1)}
	}
}

// looksUpKey reports whether n finds a table's row by its primary key.
func looksUpKey(n logical.Node) bool {
	if m, isMap := n.(*logical.Map); isMap {
		return looksUpKey(m.Input)
	}
	filter, isFilter := n.(*logical.Filter)
	if !isFilter {
		return false
	}
	scan, isScan := filter.Input.(*logical.Scan)
	if !isScan || scan.Changes || scan.Object.Kind != catalog.Table || scan.Object.PrimaryKey == "" || !scan.Object.Unique {
		return false
	}
	fixed, own := logical.Set{}, logical.SetOf(scan.Cols...)
	for _, condition := range filter.Conds {
		for a, other := range scalar.Equated(condition) {
			if id, isColumn := scalar.KeyColumn(a); isColumn && scalar.SameKey(a.Type, other.Type) && !logical.Reads(other).Meets(own) {
				fixed[id] = true
			}
		}
	}
	return !slices.ContainsFunc(scan.Object.Key, func(position int) bool { return !fixed[scan.Cols[position].ID] })
}

// inlineSubquery makes a subquery of a body that yields at most one row, and returns its result.
func (b *binder) inlineSubquery(call *invocation, bound *body, result logical.Column, s *scope) *expr.Expr {
	if !s.level.allows(subqueries) {
		panic(b.unsupported(call.written.Location, "the function %s, whose body is more than an expression, in %s", call.function.Name, s.level.clause.name))
	}
	b.countRelation()
	d := &deferred{feature: subqueries, location: call.written.Location, join: &logical.Join{Kind: logical.Single, Right: bound.node}}
	args, first := slices.Clone(call.args), make([]bool, len(call.args))
	read, renaming := outerReads(bound.node), logical.Renaming{}
	for i, placeholder := range bound.placeholders {
		first[i] = b.matters(args[i]) && (!read[placeholder.ID] || call.function.Routine.Strict)
		if !read[placeholder.ID] {
			continue
		}
		if !b.isPlainColumn(args[i]) {
			args[i] = b.once(args[i], s)
			d.inputs = append(d.inputs, new(args[i]))
		}
		renaming[placeholder.ID] = b.columns.Get(args[i].Index)
	}
	renameReads(&d.join.Right, renaming)
	volatile := b.separateCalls(d, s)
	d.canFail = volatile || canFail(bound.node)
	b.postpone(d, s.level, result)
	if !volatile {
		b.noteValue(result, &expr.Expr{Op: expr.OpCall, Type: result.Type, Index: int(call.function.ID), Args: call.args})
	}
	return b.when(b.entryCondition(call, args, first), result.Ref())
}

// isPlainColumn reports whether e is a column of an item in FROM, or a placeholder.
func (b *binder) isPlainColumn(e *expr.Expr) bool {
	return e.Op == expr.OpColumn && b.deferred[e.Index] == nil && b.columns.Get(e.Index).Type == e.Type
}

func renameReads(root *logical.Node, renaming logical.Renaming) {
	for _, tree := range logical.Roots(root) {
		renaming.Tree(*tree)
	}
}

// separateCalls reports whether a body is volatile, and then has it evaluated anew for each of the caller's rows.
// A subquery runs once for each value of the outer columns that it reads, so its volatile parts are made to read one that is unique.
func (b *binder) separateCalls(d *deferred, s *scope) (volatile bool) {
	if b.Use == Maintained { // which refuses the volatile parts by their own names
		return false
	}
	trees := []*logical.Node{&d.join.Right}
	for _, inner := range logical.Shareds(d.join.Right) {
		if !b.isView(inner) {
			trees = append(trees, &inner.Node)
		}
	}
	var unique *expr.Expr
	separate := func(e *expr.Expr) *expr.Expr {
		if signature := e.Signature(); signature == nil || signature.Volatility != function.Volatile {
			return e
		}
		if unique == nil {
			unique = b.once(b.call(-1, "gen_random_uuid"), s)
			d.inputs = append(d.inputs, new(unique))
		}
		return scalar.When(expr.IsNotNull(unique), e)
	}
	for _, tree := range trees {
		logical.Walk(*tree, func(n logical.Node) {
			logical.Visit(n, logical.Visitor{Expr: func(place **expr.Expr) { *place = expr.Rewrite(*place, separate) }})
		})
	}
	return unique != nil
}

// isView reports whether a plan is a plain view's, which other parts of the statement may read too.
func (b *binder) isView(plan *logical.Shared) bool {
	for _, view := range b.views {
		if view != nil && view.body == plan {
			return true
		}
	}
	return false
}

// noteValue records what a deferred column stands for, so that GROUP BY can tell it from an equal one.
func (b *binder) noteValue(column logical.Column, value *expr.Expr) {
	if scalar.IsVolatile(value) {
		return
	}
	value = b.firstEqual.Expr(value)
	if i := slices.IndexFunc(b.equals, func(d logical.Def) bool { return expr.Equal(d.Expr, value) }); i >= 0 {
		b.firstEqual[column.ID] = b.equals[i].Col
	} else {
		b.equals = append(b.equals, logical.Def{Col: column, Expr: value})
	}
}

// sameValue reports whether two expressions are equal, though the calls in them may have been inlined apart.
func (b *binder) sameValue(x, y *expr.Expr) bool {
	return expr.Equal(x, y) || len(b.firstEqual) > 0 && expr.Equal(b.firstEqual.Expr(x), b.firstEqual.Expr(y))
}

// isRow reports whether a value of type t stands for several columns in FROM.
func isRow(t sql.Type) bool { return t.Is(sql.Record) }
