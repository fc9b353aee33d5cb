package lower

import (
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/property"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/expr"
)

// A lagFilter reads conditions on lag(at) OVER (... ORDER BY at), such as
//
//	previous IS NULL OR at > previous + INTERVAL '1 hour'
//
// That is a deduplication within an hour. It treats a row that is further back like no row, so such a row need not be kept.
type lagFilter struct {
	at, previous logical.Column
	// timeless says that a row with no time may matter. It sorts last, so its lag can be any distance back.
	timeless bool
}

// horizon returns plan.Over's Horizon for a window whose results are read by conds, and by nothing else unless they are in need.
func (l *lowerer) horizon(w *logical.Window, conds []*expr.Expr, need logical.Set) *int64 {
	if !l.Maintained || len(w.Calls) != 1 || len(w.Order) == 0 {
		return nil
	}
	call := w.Calls[0]
	f := lagFilter{at: w.Order[0].Col, previous: call.Col}
	if scalar.BaseName(call.Func) != "lag" || len(call.Args) > 2 || !isColumn(call.Args[0], f.at) || need[call.Col.ID] {
		return nil
	}
	if back := distance(call); back == nil || *back != 1 {
		return nil
	}
	// EMIT ON WINDOW CLOSE never emits a row that has no time.
	f.timeless = !l.builder.OnClose && !property.NotNull(w.Input)[f.at.ID] && !scalar.RejectsNull(conds...)[f.at.ID]
	var horizon int64
	for _, c := range conds {
		if !logical.Reads(c)[call.Col.ID] {
			continue
		}
		gap, ok := f.gap(c)
		if !ok {
			return nil
		}
		horizon = max(horizon, gap)
	}
	return &horizon
}

func isColumn(e *expr.Expr, c logical.Column) bool { return e.Op == expr.OpColumn && e.Index == c.ID }

// gap returns the microseconds past which a condition has one value, whether the previous row is that far back or there is none.
func (f lagFilter) gap(c *expr.Expr) (int64, bool) {
	c, _ = scalar.StripNot(c)
	switch {
	case c.Op == expr.OpCoalesce && len(c.Args) == 2 && c.Args[1].IsTrue(), c.Func == expr.FuncIsFalse:
		return f.comparedGap(c.Args[0], ">")
	case c.Op == expr.OpCoalesce && len(c.Args) == 2 && c.Args[1].IsFalse(), c.Func == expr.FuncIsTrue:
		return f.comparedGap(c.Args[0], "<")
	case c.Op != expr.OpOr:
		return 0, false
	}
	admitsNull := func(column logical.Column) bool {
		return slices.ContainsFunc(c.Args, func(e *expr.Expr) bool { return e.Func == expr.FuncIsNull && isColumn(e.Args[0], column) })
	}
	if !admitsNull(f.previous) || f.timeless && !admitsNull(f.at) {
		return 0, false
	}
	for _, arm := range c.Args {
		if gap, ok := f.comparedGap(arm, ">"); ok {
			return gap, true
		}
	}
	return 0, false
}

// comparedGap reads c as at - previous > gap, or with the operator "<" as at - previous < gap, strictly or not.
func (f lagFilter) comparedGap(c *expr.Expr, op string) (int64, bool) {
	for cmp := range scalar.Comparisons(c) {
		if cmp.Op != op && cmp.Op != op+"=" {
			continue
		}
		var span *expr.Expr
		switch left, right := cmp.Left, cmp.Right; {
		case left.Name() == "-" && len(left.Args) == 2 && isColumn(left.Args[0], f.at) && isColumn(left.Args[1], f.previous):
			span = right
		case left.Name() == "-" && len(left.Args) == 2 && isColumn(left.Args[0], f.at) && isColumn(right, f.previous):
			span = left.Args[1]
		case isColumn(left, f.at) && right.Name() == "+" && len(right.Args) == 2 && isColumn(right.Args[0], f.previous):
			span = right.Args[1]
		default:
			continue
		}
		if span.Op == expr.OpConst && !span.Value.Null && span.Type.Is(sql.Interval) {
			_, most, ok := plan.Extent(datetime.DecodeInterval(span.Value.Bytes), f.at.Type)
			return max(most, 0), ok
		}
	}
	return 0, false
}
