package graft

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/expr"
)

// A pairing relates the inputs of a new node to those of an old one. Its columns
// are those of all inputs, end to end, as a join's condition numbers them.
type pairing struct {
	old, new *plan.Node
	// widths holds the number of columns in each of the old inputs.
	widths []int
	// columns gives, for each new column, the first old one with the same values; canonical does so for each old column.
	columns, canonical renumbering
	// sides has both for each input by itself.
	sides [][2]renumbering
	// conditions holds, by input, those that the new node's rows have passed and the old one's have not.
	conditions [][]*expr.Expr
	types      []sql.Type
	identical  bool
}

// pair returns nil unless each input of the new node is a part of the old one's.
func (m *matcher) pair(oldNode, newNode *plan.Node) *pairing {
	if oldNode.Op.Name() != newNode.Op.Name() || len(oldNode.Inputs) != len(newNode.Inputs) || oldNode.AppendOnly != newNode.AppendOnly {
		return nil
	}
	p := &pairing{old: oldNode, new: newNode, identical: true}
	for i, in := range oldNode.Inputs {
		have, want := m.oldForms[in], m.newForms[newNode.Inputs[i]]
		conditions, ok := have.narrowing(want)
		if !ok || !have.failsLike(want) || slices.ContainsFunc(conditions, expr.CanFail) {
			return nil
		}
		oldIn, newIn := m.old.Nodes[in], m.new.Nodes[newNode.Inputs[i]]
		var columns, canonical renumbering
		for c, e := range want.columns {
			at := have.position(e)
			if at < 0 || oldIn.Types[at] != newIn.Types[c] {
				return nil
			}
			columns = append(columns, at)
		}
		for _, e := range have.columns {
			canonical = append(canonical, have.position(e))
		}
		offset := len(p.types)
		shift := func(c int) int { return c + offset }
		p.columns, p.canonical = append(p.columns, mapped(columns, shift)...), append(p.canonical, mapped(canonical, shift)...)
		p.conditions = append(p.conditions, mapped(conditions, func(e *expr.Expr) *expr.Expr { return plan.Renumber(e, shift) }))
		p.sides, p.widths, p.types = append(p.sides, [2]renumbering{columns, canonical}), append(p.widths, len(canonical)), append(p.types, oldIn.Types...)
		p.identical = p.identical && len(conditions) == 0 && slices.Equal(columns, canonical)
	}
	return p
}

// hasSurplus reports whether the old node takes rows or columns that the new one does not.
func (p *pairing) hasSurplus() bool {
	return len(slices.Concat(p.conditions...)) > 0 || slices.ContainsFunc(p.canonical, func(c int) bool { return !slices.Contains(p.columns, c) })
}

// derive returns the conditions and the columns of the old node's output that give the new node's.
func (p *pairing) derive() (conditions []*expr.Expr, columns []int, ok bool) {
	if p.identical && same(p.old.Op, p.new.Op) {
		return nil, span(0, len(p.old.Types)), slices.Equal(p.old.Types, p.new.Types)
	}
	switch op := p.new.Op.(type) {
	case *plan.Aggregate:
		return p.deriveAggregate(p.old.Op.(*plan.Aggregate), op)
	case *plan.Join:
		return p.deriveJoin(p.old.Op.(*plan.Join), op)
	case *plan.Changes:
		return nil, span(0, len(p.new.Types)), p.identical && !op.Ordinal
	}
	// An operator that cannot be renumbered may break ties by all of a row's columns, or by the rows around it.
	oldOp, newOp := p.old.Renumbered(p.canonical.of), p.new.Renumbered(p.columns.of)
	if newOp == nil || !same(oldOp, newOp) {
		return nil, nil, false
	}
	return p.conditions[0], slices.Concat(p.columns, span(len(p.types), len(p.old.Types))), true
}

func (p *pairing) deriveJoin(oldOp, newOp *plan.Join) (conditions []*expr.Expr, columns []int, ok bool) {
	renumbered := func(op plan.Join, both, left, right renumbering) plan.Join {
		op.LeftKey, op.RightKey, op.Condition = mapped(op.LeftKey, left.of), mapped(op.RightKey, right.of), plan.Renumber(op.Condition, both.of)
		// A search does not change the join's rows, so the old one's serves as well.
		op.Sieve, op.Search = plan.Renumber(op.Sieve, both.of), nil
		sides := [2]renumbering{left, right}
		for side, e := range op.Expiry {
			if e != nil {
				op.Expiry[side] = &plan.Expiry{Column: sides[side][e.Column], Against: sides[1-side][e.Against], Shift: e.Shift}
			}
		}
		return op
	}
	if oldOp.Threshold != nil || !same(renumbered(*oldOp, p.canonical, p.sides[0][1], p.sides[1][1]), renumbered(*newOp, p.columns, p.sides[0][0], p.sides[1][0])) {
		return nil, nil, false
	}
	// Rows may be left out afterwards only if no other row's fate turned on them, and they cannot have failed.
	conditions = slices.Concat(p.conditions...)
	switch kind := oldOp.Kind; {
	case len(conditions) == 0:
	case kind == plan.FullJoin || kind == plan.SingleJoin || kind != plan.InnerJoin && len(p.conditions[1]) > 0,
		oldOp.Condition != nil && expr.CanFail(oldOp.Condition):
		return nil, nil, false
	}
	switch left := p.sides[0][0]; oldOp.Kind {
	case plan.SemiJoin, plan.AntiJoin, plan.MarkJoin:
		return conditions, slices.Concat(left, span(p.widths[0], len(p.old.Types))), true
	default:
		return conditions, p.columns, true
	}
}

func (p *pairing) deriveAggregate(oldOp, newOp *plan.Aggregate) (conditions []*expr.Expr, columns []int, ok bool) {
	bounds := span(len(p.types), len(p.types)+2)
	have, want := renumberAggregate(*oldOp, slices.Concat(p.canonical, bounds)), renumberAggregate(*newOp, slices.Concat(p.columns, bounds))
	if !sameGrouping(have, want) {
		return nil, nil, false
	}
	columns = mapped(want.Group, func(c int) int { return slices.Index(have.Group, c) })
	for _, call := range want.Calls {
		at := slices.IndexFunc(have.Calls, func(c plan.AggregateCall) bool { return same(c, call) })
		if at < 0 {
			return nil, nil, false
		}
		columns = append(columns, len(have.Group)+at)
	}
	// A call that fails takes its group with it, so it must be wanted, and for every group.
	for i, call := range have.Calls {
		if mayFail(call) && (len(p.conditions[0]) > 0 || !slices.Contains(columns, len(have.Group)+i)) {
			return nil, nil, false
		}
	}
	for _, c := range p.conditions[0] {
		read := expr.Columns(c)
		if len(read) == 0 || slices.ContainsFunc(read, func(c int) bool { return !slices.Contains(have.Group, c) || !plan.Exact(p.types[c]) }) {
			return nil, nil, false
		}
		conditions = append(conditions, plan.Renumber(c, func(c int) int { return slices.Index(have.Group, c) }))
	}
	return conditions, columns, true
}

func renumberAggregate(op plan.Aggregate, r renumbering) *plan.Aggregate {
	op.Group, op.Windows = mapped(op.Group, r.of), r.window(op.Windows)
	if s := op.Sessions; s != nil {
		op.Sessions = &plan.Session{Time: r[s.Time], Gap: s.Gap, Partition: mapped(s.Partition, r.of), Grace: s.Grace}
	}
	op.Calls = mapped(op.Calls, func(c plan.AggregateCall) plan.AggregateCall {
		c.Args = mapped(c.Args, r.of)
		c.OrderBy = mapped(c.OrderBy, func(k plan.SortKey) plan.SortKey {
			k.Column = r[k.Column]
			return k
		})
		if c.Filter != nil {
			c.Filter = new(r[*c.Filter])
		}
		return c
	})
	return &op
}

// sameGrouping reports whether two aggregates over the same columns make the same groups, and close them alike.
func sameGrouping(a, b *plan.Aggregate) bool {
	set := func(columns []int) []int { return slices.Compact(slices.Sorted(slices.Values(columns))) }
	if !slices.Equal(set(a.Group), set(b.Group)) || !same(a.Windows, b.Windows) || !same(a.Sessions, b.Sessions) || a.OnClose != b.OnClose {
		return false
	}
	if a.TimeKey == nil || b.TimeKey == nil {
		return a.TimeKey == b.TimeKey
	}
	return a.Group[*a.TimeKey] == b.Group[*b.TimeKey]
}

// mayFail leaves aside the sums of integers and decimals, whose results are far wider than their arguments.
func mayFail(call plan.AggregateCall) bool {
	class := aggregate.Lookup(call.Func).Class
	return class == aggregate.Collected || class == aggregate.Accumulated && slices.Contains([]sql.Kind{sql.Float4, sql.Float8, sql.Interval}, call.Type.Kind)
}

// same compares settings as they would be stored.
func same(a, b any) bool {
	x, errX := json.Marshal(a)
	y, errY := json.Marshal(b)
	return errX == nil && errY == nil && bytes.Equal(x, y)
}

// A renumbering gives each column another position.
type renumbering []int

func (r renumbering) of(column int) int { return r[column] }

func (r renumbering) window(w *plan.Window) *plan.Window {
	if w != nil {
		w = new(*w)
		w.Time = r[w.Time]
	}
	return w
}

func mapped[T, U any](all []T, f func(T) U) (results []U) {
	for _, x := range all {
		results = append(results, f(x))
	}
	return results
}

// span returns the positions from lo up to, but not including, hi.
func span(lo, hi int) (positions []int) {
	for ; lo < hi; lo++ {
		positions = append(positions, lo)
	}
	return positions
}
