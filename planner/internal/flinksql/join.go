package flinksql

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

var joinKinds = map[logical.JoinKind]string{
	logical.Inner: "JOIN", logical.Left: "LEFT JOIN", logical.Full: "FULL JOIN", logical.Semi: "EXISTS", logical.Anti: "NOT EXISTS",
}

func (t *translator) join(n *logical.Join) *relation {
	switch {
	case n.Time == logical.Lookup, n.At != nil:
		panic(refusal("FOR SYSTEM_TIME AS OF"))
	case n.Time == logical.AsOf:
		panic(refusal("ASOF JOIN"))
	case n.Kind == logical.Mark:
		panic(refusal("NOT IN or ALL of a subquery where either side may be NULL, or EXISTS, IN or ANY that is not a whole condition of WHERE,").
			WithHint("Write x NOT IN (SELECT y FROM t) as NOT EXISTS (SELECT FROM t WHERE y = x), if a NULL is to match nothing. " +
				"Leave the others to a local view on top of this one."))
	case n.Kind == logical.Single:
		panic(refusal("a scalar subquery that may have several rows"))
	}
	left, right := t.operand(n.Left), t.operand(n.Right)
	if n.Kind == logical.Full && len(left.deferred) > 0 || n.Kind != logical.Inner && len(right.deferred) > 0 {
		panic(errDivision)
	}
	bounds := t.intervalBounds(n, left, right)
	if bounds != nil {
		left, right = t.inTime(left, right.clock.source), t.inTime(right, left.clock.source)
		t.countBehind(left, right)
	}
	column := func(id int) value {
		side := right
		if _, ok := left.types[id]; ok {
			side = left
		}
		v := side.value(id)
		return v.of("%s.%s", side.name, v)
	}
	r := left.clone()
	r.clock, r.windowClock, r.window, r.single = nil, nil, nil, true
	var conds []string
	for _, c := range n.On {
		conds = append(conds, t.scalar(c, column).sql)
		for a, b := range scalar.Equated(c) {
			if left.computes(a) && right.computes(b) {
				asKey(t.scalar(a, column))
				r.single = false
			}
		}
	}
	inner := n.Kind == logical.Inner || n.Kind == logical.Semi
	r.appendOnly = inner && left.appendOnly && right.appendOnly
	r.closed = left.closed && right.closed || inner && (left.closed || right.closed)
	on := cmp.Or(strings.Join(append(conds, bounds...), " AND "), "TRUE")
	if !n.Kind.YieldsRight() {
		return t.add(r, "SELECT %s FROM %s WHERE %s (SELECT 1 FROM %s WHERE %s)", selectList(r.names()), left.name, joinKinds[n.Kind], right.name, on)
	}
	maps.Copy(r.types, right.types)
	maps.Copy(r.deferred, right.deferred)
	return t.add(r, "SELECT %s FROM %s %s %s ON %s", selectList(r.names()), left.name, joinKinds[n.Kind], right.name, on)
}

// intervalBounds returns the conditions that make an interval join of a join, or nil if it cannot be one.
func (t *translator) intervalBounds(n *logical.Join, left, right *relation) []string {
	if n.Kind != logical.Inner || left.clock == nil || right.clock == nil || !left.clock.timed {
		return nil
	}
	keyed := false
	for _, c := range n.On {
		for a, b := range scalar.Equated(c) {
			keyed = keyed || left.computes(a) && right.computes(b)
		}
	}
	bounds := timeBounds(n.On, left, right)
	if !keyed || bounds == nil {
		return nil
	}
	t.checkLateness(left.clock)
	t.checkLateness(right.clock)
	return bounds
}

// computes reports whether e reads columns, and only r's.
func (r *relation) computes(e *expr.Expr) bool {
	ids := expr.Columns(e)
	for _, id := range ids {
		if _, ok := r.types[id]; !ok {
			return false
		}
	}
	return len(ids) > 0
}

// shifted reads e as a timestamp column plus a constant number of microseconds.
func shifted(e *expr.Expr) (column int, by int64, ok bool) {
	if name := e.Name(); (name == "+" || name == "-") && len(e.Args) == 2 {
		if by, ok = fixedInterval(e.Args[1]); !ok {
			return 0, 0, false
		}
		if e = e.Args[0]; name == "-" {
			by = -by
		}
	}
	return e.Index, by, e.Op == expr.OpColumn && (e.Type.Is(sql.Timestamp) || e.Type.Is(sql.Timestamptz))
}

// band returns the bounds that conds put on column a less column b, if there are both.
func band(conds []*expr.Expr, a, b int) (low, high int64, ok bool) {
	var hasLow, hasHigh bool
	for _, cond := range conds {
		for c := range scalar.Comparisons(cond) {
			x, xBy, xOK := shifted(c.Left)
			y, yBy, yOK := shifted(c.Right)
			switch {
			case !xOK || !yOK || x != a || y != b || c.Op == "<>":
			case c.Op[0] == '<':
				high, hasHigh = yBy-xBy, true
			case c.Op[0] == '>':
				low, hasLow = yBy-xBy, true
			}
		}
	}
	return low, high, hasLow && hasHigh
}

// isIntervalJoin reports whether a join bounds the distance between two times.
func isIntervalJoin(n *logical.Join) bool {
	for _, cond := range n.On {
		for c := range scalar.Comparisons(cond) {
			a, _, _ := shifted(c.Left)
			b, _, _ := shifted(c.Right)
			if _, _, ok := band(n.On, a, b); ok {
				return true
			}
		}
	}
	return false
}

// timeBounds restates a join's bounds on event time over Flink's time attributes, so that
// the watermarks free its state. Those count milliseconds, so the bounds are a little wider.
func timeBounds(conds []*expr.Expr, left, right *relation) []string {
	low, high, ok := band(conds, left.clock.column, right.clock.column)
	if !ok || low > high || max(-low, high) >= longestInterval-second {
		return nil
	}
	bound := func(op string, millis int64) string {
		sign := "+"
		if millis < 0 {
			sign, millis = "-", -millis
		}
		return fmt.Sprintf("%s %s %s %s %s", left.clock.name(), op, right.clock.name(), sign, interval(millis*millisecond))
	}
	return []string{bound(">=", low/millisecond-2), bound("<=", high/millisecond+2)}
}
