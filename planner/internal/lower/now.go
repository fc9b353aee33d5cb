package lower

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

var errMisplacedNow = sql.Errorf(sql.FeatureNotSupported, "a maintained query can use the current time only as the bound of a comparison").
	WithHint("Write a condition such as at > now() - INTERVAL '1 hour' in WHERE or HAVING, joined to the others by AND, or by OR if those do not read now(). " +
		"To go back by months, add them to the other side: at + INTERVAL '1 month' > now().")

// isNow reports whether e is a call that gives the step's time as a timestamp of either kind.
func isNow(e *expr.Expr) bool {
	switch e.Name() {
	case "now", "current_timestamp", "transaction_timestamp", "statement_timestamp", "localtimestamp":
		return len(e.Args) == 0
	default:
		return false
	}
}

// splitTimed takes out the conditions that a maintained query must evaluate as time passes.
func (l *lowerer) splitTimed(conds []*expr.Expr) (plain, timed []*expr.Expr) {
	if !l.Maintained {
		return conds, nil
	}
	for _, c := range conds {
		if expr.Contains(c, isNow) {
			timed = append(timed, c)
		} else {
			plain = append(plain, c)
		}
	}
	return plain, timed
}

// nowFilter applies conditions on the current time, one lower and one upper bound to a node.
func (l *lowerer) nowFilter(in stream, conds []*expr.Expr) stream {
	var from, until []*plan.Bound
	for _, c := range conds {
		c = withoutAlternatives(c)
		limits := solveForNow(c)
		if limits == nil {
			l.refuse(errMisplacedNow)
			continue
		}
		if comparison := l.calendarComparison(c, in); comparison != nil {
			in.id = l.add(&plan.NowFilter{Comparison: comparison}, in.id)
			continue
		}
		for _, limit := range limits {
			bound := &plan.Bound{Value: in.bind(limit.value), Inclusive: limit.inclusive}
			if limit.upper {
				until = append(until, bound)
			} else {
				from = append(from, bound)
			}
		}
	}
	for i := range max(len(from), len(until)) {
		op := &plan.NowFilter{}
		if i < len(from) {
			op.From = from[i]
		}
		if i < len(until) {
			op.Until = until[i]
		}
		in.id = l.add(op, in.id)
	}
	return in
}

// withoutAlternatives turns an OR of one bound on the current time and other conditions into a single
// comparison, whose bound is infinite where those hold. It returns any other condition as it is.
func withoutAlternatives(c *expr.Expr) *expr.Expr {
	readsNow := func(e *expr.Expr) bool { return expr.Contains(e, isNow) }
	others := slices.DeleteFunc(slices.Clone(c.Args), readsNow)
	if c.Op != expr.OpOr || len(others) != len(c.Args)-1 {
		return c
	}
	for side := range scalar.Comparisons(c.Args[slices.IndexFunc(c.Args, readsNow)]) {
		t := side.Right.Type
		if readsNow(side.Right) || side.Op == "=" || side.Op == "<>" || !t.Is(sql.Timestamp) && !t.Is(sql.Timestamptz) && !t.Is(sql.Date) {
			continue
		}
		unbounded := "infinity"
		if side.Op[0] == '>' {
			unbounded = "-infinity"
		}
		bound, err := expr.Case(expr.Or(others...), scalar.Fold(castTo(expr.Literal(unbounded), t.Kind), nil), side.Right)
		if err == nil {
			return scalar.Call(side.Op, side.Left, bound)
		}
	}
	return c
}

// CheckMaintainable refuses a query with an expression whose value for a row
// could change before the row is retracted. A condition may compare with the
// current time.
func CheckMaintainable(q *logical.Query) error {
	var err error
	q.Walk(func(n logical.Node) {
		_, isFilter := n.(*logical.Filter)
		_, isJoin := n.(*logical.Join)
		for _, e := range logical.Exprs(n) {
			err = cmp.Or(err, checkSteady(e, isFilter || isJoin))
		}
		err = cmp.Or(err, checkNoNames(n))
	})
	return err
}

func checkSteady(e *expr.Expr, isCondition bool) error {
	var err error
	expr.Walk(e, func(n *expr.Expr) bool {
		s := n.Signature()
		switch {
		case n.Op == expr.OpParam:
			err = sql.Errorf(sql.FeatureNotSupported, "materialized views may not be defined using bound parameters")
		case isNow(n) && isCondition, s == nil, s.Volatility <= function.Zoned:
		case isNow(n):
			err = errMisplacedNow
		default:
			err = sql.Errorf(sql.FeatureNotSupported, "%s() cannot be used in a maintained query, because its result can change", s.Name).
				WithHint("Store its result in a table's column, for example as a default, and read that.")
		}
		return err == nil
	})
	return err
}
