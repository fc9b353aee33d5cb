package lower

import (
	"math"
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

var (
	frameModes = map[logical.FrameUnit]plan.FrameMode{logical.Range: plan.Range, logical.Rows: plan.Rows, logical.Groups: plan.Groups}
	boundKinds = map[logical.BoundKind]plan.BoundKind{
		logical.UnboundedPreceding: plan.UnboundedPreceding, logical.Preceding: plan.Preceding, logical.CurrentRow: plan.CurrentRow,
		logical.Following: plan.Following, logical.UnboundedFollowing: plan.UnboundedFollowing,
	}
	exclusions = map[logical.Exclusion]plan.Exclusion{
		logical.ExcludeCurrentRow: plan.ExcludeCurrentRow, logical.ExcludeGroup: plan.ExcludeGroup, logical.ExcludeTies: plan.ExcludeTies,
	}
)

func (s stream) sortKeys(order []logical.Order) []plan.SortKey {
	var keys []plan.SortKey
	for _, o := range order {
		keys = append(keys, plan.SortKey{Column: s.position(o.Col.ID), Desc: o.Desc, NullsFirst: o.NullsFirst})
	}
	return keys
}

// window lowers n. horizon is as in plan.Over.
func (l *lowerer) window(n *logical.Window, need logical.Set, horizon *int64) stream {
	in := l.lower(n.Input, need.Union(logical.Used(n)))
	t := layout{defs: l.passing(in, need.Union(logical.Used(&logical.Window{Partition: n.Partition, Order: n.Order})))}
	op := &plan.Over{}
	for _, c := range n.Calls {
		placed := t.call(c.AggregateCall)
		op.Calls = append(op.Calls, plan.WindowCall{
			Func: windowFunction(c.Func), Args: placed.Args, Type: placed.Type, Filter: placed.Filter,
			Offset: distance(c), Frame: t.frame(c.Frame),
		})
	}
	in = l.project(in, t.defs)
	op.Partition, op.OrderBy = in.positions(n.Partition), in.sortKeys(n.Order)
	if plan.OrderTime(l.builder.Node(in.id), op.OrderBy) != nil {
		op.Horizon = horizon
	}
	return l.extend(in, op, n)
}

// distance returns how far a lag or lead looks, if that is a constant.
func distance(c logical.WindowCall) *int64 {
	if name := scalar.BaseName(c.Func); name != "lag" && name != "lead" {
		return nil
	}
	if len(c.Args) == 1 {
		return new(int64(1))
	}
	if n, ok := scalar.IntValue(c.Args[1]); ok {
		return &n
	}
	return nil
}

func (t *layout) frame(f logical.Frame) plan.Frame {
	return plan.Frame{Mode: frameModes[f.Unit], Exclude: exclusions[f.Exclude], Start: t.bound(f.Start), End: t.bound(f.End)}
}

func (t *layout) bound(b logical.Bound) plan.FrameBound {
	if len(logical.Reads(b.Offset)) > 0 {
		return plan.FrameBound{Kind: boundKinds[b.Kind], Column: new(t.place(b.Offset))}
	}
	return plan.FrameBound{Kind: boundKinds[b.Kind], Offset: b.Offset}
}

// isSort reports whether an ad-hoc query can run n as a Sort.
func isSort(n *logical.Limit) bool {
	return len(n.Partition) == 0 && n.Rank.ID == 0 && !n.Dense && len(logical.Reads(n.Count, n.Offset)) == 0
}

// isSorted reports whether an ad-hoc n yields its rows in the given order.
func isSorted(n logical.Node, order []logical.Order) bool {
	switch n := n.(type) {
	case *logical.Map, *logical.Unnest:
		return isSorted(*n.Inputs()[0], order)
	case *logical.Limit:
		return isSort(n) && slices.Equal(n.Order, order)
	default:
		return false
	}
}

func (l *lowerer) sort(n *logical.Limit, need logical.Set) stream {
	h := l.askForOrder(n)
	in := l.input(n, need)
	op := &plan.Sort{Offset: n.Offset, Limit: n.Count, WithTies: n.WithTies}
	if !h.sorted {
		op.OrderBy = in.sortKeys(n.Order)
	}
	if op.OrderBy != nil || op.Offset != nil || op.Limit != nil {
		in.id = l.add(op, in.id)
	}
	return in
}

func (l *lowerer) limit(n *logical.Limit, need logical.Set) stream {
	if !l.Maintained && l.step == nil && isSort(n) {
		return l.sort(n, need)
	}
	count, fixedCount := l.rowCount(n.Count, plan.NoLimit, sql.InvalidRowCountInLimit, "LIMIT")
	offset, fixedOffset := l.rowCount(n.Offset, 0, sql.InvalidRowCountInOffset, "OFFSET")
	switch {
	case !fixedCount || !fixedOffset:
		return l.lower(l.limitByNumbering(n), need)
	case count == plan.NoLimit && offset == 0:
		return l.lower(n.Input, need)
	case count > math.MaxInt64-offset:
		count = plan.NoLimit
	}
	in := l.input(n, need)
	op := &plan.TopN{
		Partition: in.positions(n.Partition), OrderBy: in.sortKeys(n.Order),
		Ranking: plan.RowNumber, Offset: offset, Limit: count, Numbered: n.Rank.ID != 0,
	}
	if n.Dense {
		op.Ranking = plan.DenseRank
	} else if n.WithTies {
		op.Ranking = plan.Rank
	}
	return l.extend(in, op, n)
}

// rowCount returns the value of a LIMIT or OFFSET, if it is a constant.
func (l *lowerer) rowCount(e *expr.Expr, absent int64, code sql.Code, clause string) (n int64, fixed bool) {
	if e == nil || e.IsNull() {
		return absent, true
	}
	if n, fixed = scalar.IntValue(e); n < 0 {
		l.refuse(sql.Errorf(code, "%s must not be negative", clause))
	}
	return max(n, 0), fixed
}

// limitByNumbering expresses a limit that is not a constant as a filter on row numbers.
func (l *lowerer) limitByNumbering(n *logical.Limit) logical.Node {
	w := &logical.Window{Input: n.Input, Partition: n.Partition, Order: n.Order}
	numbering := func(name string) *expr.Expr {
		col := l.columns.New(name, sql.Int8.Type())
		w.Calls = append(w.Calls, logical.WindowCall{
			AggregateCall: logical.AggregateCall{Col: col, Func: name + "()"},
			Frame:         logical.Frame{End: logical.Bound{Kind: logical.CurrentRow}},
		})
		return col.Ref()
	}
	number, offset := numbering("row_number"), expr.Int8(0)
	var conds []*expr.Expr
	if n.Offset != nil {
		offset = scalar.Coalesce(scalar.Checked(function.CheckedOffset, n.Offset), offset)
		conds = append(conds, scalar.Call(">", number, offset))
	}
	if n.WithTies {
		number = numbering("rank")
	}
	if n.Count != nil {
		// The count comes first, so that it is checked even if the offset leaves no row.
		count := scalar.Checked(function.CheckedLimit, n.Count)
		conds = slices.Insert(conds, 0, expr.Or(expr.IsNull(n.Count), scalar.Call("<=", scalar.Call("-", number, offset), count)))
	}
	return logical.Where(w, conds...)
}

// windowFunction returns what plans call a function: an aggregate has its stable name.
func windowFunction(id string) string {
	if s := aggregate.Lookup(id); s != nil && s.Class != aggregate.Window {
		return id
	}
	return scalar.BaseName(id)
}
