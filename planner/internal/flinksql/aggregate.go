package flinksql

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// sumDigits is how many digits a sum may have beyond its terms: enough for 10^12 of the largest.
const sumDigits = 12

// asKey refuses a value that Flink would group or join by its bits.
func asKey(v value) value {
	if isFloat(v.flinkType) {
		panic(refusal("grouping or joining by a floating-point number"))
	}
	return v
}

// spansWindows reports whether n's only times are truncated, so that a group may still grow after a window has closed.
func spansWindows(n *logical.Aggregate) (truncated bool) {
	for _, g := range n.Groups {
		switch {
		case g.Expr.Name() == "date_trunc", g.Expr.Name() == "date_bin", g.Expr.Type.Is(sql.Date):
			truncated = true
		case isTime(g.Expr.Type):
			return false
		}
	}
	return truncated && len(n.Calls) > 0
}

func (t *translator) aggregate(n *logical.Aggregate) *relation {
	in, r := t.operand(n.Input), newRelation()
	r.closed, r.appendOnly = in.closed && !spansWindows(n), in.appendOnly && len(n.Calls) == 0
	grouped := logical.Set{}
	for _, g := range n.Groups {
		if g.Expr.Op == expr.OpColumn {
			grouped[g.Expr.Index] = true
		}
	}
	in = t.withoutClosed(in, grouped)
	var keys, items []string
	bounds := map[int]string{}
	if w := in.window; w != nil && determinesWindow(w, grouped) {
		keys, r.closed, r.appendOnly = []string{windowStart, windowEnd}, true, true
		if w.Kind != logical.Session || aggregatesWholeSessions(n, in) {
			bounds = map[int]string{w.Start.ID: windowStart, w.End.ID: windowEnd}
		} else {
			in = t.bySessionEnd(in)
		}
	}
	varies := false
	for _, g := range n.Groups {
		varies = varies || len(expr.Columns(g.Expr)) > 0
		v := asKey(t.scalar(g.Expr, in.value))
		if bound := bounds[g.Expr.Index]; g.Expr.Op == expr.OpColumn && bound != "" {
			v = fromTimestamp(bound)
		} else if g.Expr.Op != expr.OpConst {
			keys = append(keys, v.sql)
		}
		if v.digits != "" {
			v.digits = "MAX(" + v.digits + ")"
		}
		items = append(items, r.define(g.Col.ID, v))
	}
	from, guard := in.name, ""
	if r.single = !varies; len(n.Groups) == 0 {
		from, guard = t.seeded(in).name, "`real`"
	} else if len(keys) == 0 {
		panic(refusal("grouping by constants alone"))
	} else if slices.ContainsFunc(n.Calls, isExtreme) || in.scalesVary() {
		from = t.retracting(in).name
	}
	for _, call := range n.Calls {
		items = append(items, t.aggregateCall(call, in, r, guard)...)
	}
	if len(keys) == 0 {
		return t.add(r, "SELECT %s FROM %s", cmp.Or(list(items), "COUNT(*) AS `present`"), from)
	}
	return t.add(r, "SELECT %s FROM %s GROUP BY %s", list(items), from, list(keys))
}

// isExtreme reports whether a call becomes a MIN or a MAX.
func isExtreme(call logical.AggregateCall) bool {
	return slices.Contains([]string{"min", "max", "bool_and", "every", "bool_or"}, scalar.BaseName(call.Func))
}

// checkDivisors refuses to divide by the count of all rows unguarded. The seed row makes that zero until the first
// message comes, and the error would stop the view for good.
func checkDivisors(q *logical.Query) {
	zero := logical.Set{}
	q.Walk(func(n logical.Node) {
		if a, ok := n.(*logical.Aggregate); ok && len(a.Groups) == 0 {
			for _, call := range a.Calls {
				zero[call.Col.ID] = scalar.BaseName(call.Func) == "count"
			}
		}
	})
	var vanishes func(*expr.Expr) bool
	vanishes = func(e *expr.Expr) bool {
		if s := e.Signature(); s != nil && (s.IsCast() || s.Name == "*") {
			return slices.ContainsFunc(e.Args, vanishes)
		}
		return e.Op == expr.OpColumn && zero[e.Index]
	}
	check := func(e *expr.Expr) bool {
		if name := e.Name(); (name == "/" || name == "%") && vanishes(e.Args[1]) {
			panic(refusal("dividing by a count that has no GROUP BY").WithHint("It starts at zero. Divide by nullif(count(*), 0)."))
		}
		return e.Op != expr.OpCase
	}
	q.Walk(func(n logical.Node) {
		logical.Visit(n, logical.Visitor{Expr: func(e **expr.Expr) { expr.Walk(*e, check) }})
	})
}

// seeded adds to a relation a row that is not real, since Flink's aggregate of no rows has no row.
func (t *translator) seeded(in *relation) *relation {
	nulls := append([]string{"FALSE AS `real`"}, in.nulls()...)
	return t.add(newRelation(), "SELECT %s UNION ALL SELECT %s FROM %s", list(nulls), list(append([]string{"TRUE"}, in.names()...)), in.name)
}

// aggregateCall defines a call's column in r, and returns its items of the SELECT list.
func (t *translator) aggregateCall(call logical.AggregateCall, in, r *relation, guard string) []string {
	name := scalar.BaseName(call.Func)
	if !slices.Contains([]string{"count", "sum", "avg", "min", "max", "bool_and", "every", "bool_or"}, name) {
		panic(refusal("the aggregate %s", name))
	}
	var conds []string
	if guard != "" {
		conds = append(conds, guard)
	}
	if call.Filter != nil {
		conds = append(conds, t.scalar(call.Filter, in.value).sql)
	}
	arg, filter, distinct := value{sql: "*"}, "", ""
	if len(call.Args) > 0 {
		arg = t.scalar(call.Args[0], in.value)
	}
	if len(conds) > 0 {
		cond := strings.Join(conds, " AND ")
		if filter = " FILTER (WHERE " + cond + ")"; len(call.Args) > 0 && expr.CanFail(call.Args[0]) {
			arg = arg.of("CASE WHEN %s THEN %s END", cond, arg)
		}
	}
	if call.Distinct {
		arg, distinct = asKey(arg), "DISTINCT "
	}
	apply := func(result flinkType, function string, arg value) value {
		return result.of("%s(%s%s)%s", function, distinct, arg, filter)
	}
	extreme := func(function string) []string {
		of := func(v value) value { return apply(arg.flinkType, function, v) }
		return []string{r.define(call.Col.ID, of(arg).showing(extremeDigits(arg, of)))}
	}
	switch name {
	case "count":
		return []string{r.define(call.Col.ID, apply(bigintType, "COUNT", arg))}
	case "min", "bool_and", "every":
		return extreme("MIN")
	case "max", "bool_or":
		return extreme("MAX")
	}
	if arg.whole()+arg.scale == 0 {
		panic(refusal("%s of %s", name, call.Args[0].Type).WithHint("Flink's sums of floats drift. Cast the argument to numeric(p, s)."))
	}
	if name == "sum" && call.Col.Type.Is(sql.Int8) {
		return []string{r.define(call.Col.ID, apply(bigintType, "SUM", arg.widen(bigintType)))}
	}
	wide := decimal(min(arg.whole()+sumDigits, max(arg.whole()+1, maxPrecision-arg.scale)), arg.scale)
	sum := apply(wide, "SUM", arg.widen(wide)).cast(wide)
	if arg.digits != "" {
		sum.digits = fmt.Sprintf("MAX(CASE WHEN %s IS NOT NULL THEN %s END)%s", arg.sql, arg.digits, filter)
	}
	if name == "sum" {
		return []string{r.define(call.Col.ID, sum)}
	}
	total, count := t.query.Columns.New("sum", sql.Numeric.Type()), t.query.Columns.New("count", sql.Int8.Type())
	divisor, err := expr.Cast(count.Ref(), total.Type, function.Implicit)
	if err != nil {
		panic(err)
	}
	r.deferred[call.Col.ID] = scalar.Call("/", total.Ref(), divisor)
	return []string{r.define(total.ID, sum), r.define(count.ID, apply(bigintType, "COUNT", arg))}
}
