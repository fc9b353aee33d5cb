package lower

import (
	"fmt"
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql/expr"
)

// position returns where a column is in s.
func (s stream) position(id int) int {
	p := slices.Index(s.cols, id)
	if p < 0 {
		panic(fmt.Sprintf("lower: column %d is not among %v", id, s.cols))
	}
	return p
}

func (s stream) positions(cols []logical.Column) []int {
	var positions []int
	for _, c := range cols {
		positions = append(positions, s.position(c.ID))
	}
	return positions
}

// bind returns e with positions in s for column ids.
func (s stream) bind(e *expr.Expr) *expr.Expr {
	return expr.Rewrite(e, func(n *expr.Expr) *expr.Expr {
		if n.Op == expr.OpColumn {
			return expr.Column(s.position(n.Index), n.Type)
		}
		return n
	})
}

func (s stream) bindAll(exprs []*expr.Expr) []*expr.Expr {
	bound := make([]*expr.Expr, len(exprs))
	for i, e := range exprs {
		bound[i] = s.bind(e)
	}
	return bound
}

// project returns a stream of just the columns of defs, which read only in's columns.
func (l *lowerer) project(in stream, defs []logical.Def) stream {
	out := stream{cols: make([]int, len(defs))}
	exprs := make([]*expr.Expr, len(defs))
	for i, d := range defs {
		out.cols[i], exprs[i] = d.Col.ID, in.bind(d.Expr)
	}
	below := l.builder.Node(in.id)
	if first, ok := below.Op.(*plan.Project); ok && !l.opaque[in.id] && composes(first.Exprs, exprs) {
		for i, e := range exprs {
			exprs[i] = compose(first.Exprs, e)
		}
		in.id = below.Inputs[0]
	}
	if out.id = in.id; !isIdentity(exprs, l.builder.Node(in.id)) {
		out.id = l.add(&plan.Project{Exprs: exprs}, in.id)
	}
	return out
}

// composes reports whether two projections can be one without computing
// anything twice, moving it under a CASE, or losing a volatile call.
func composes(first, second []*expr.Expr) bool {
	computed := func(e *expr.Expr) bool { return e.Op == expr.OpColumn && first[e.Index].Op != expr.OpColumn }
	seen := map[int]bool{}
	for _, e := range second {
		switch {
		case !computed(e) && expr.Contains(e, computed), computed(e) && (seen[e.Index] || e.Type != first[e.Index].Type):
			return false
		case computed(e):
			seen[e.Index] = true
		}
	}
	for i, e := range first {
		if !seen[i] && scalar.IsVolatile(e) {
			return false
		}
	}
	return true
}

func compose(first []*expr.Expr, e *expr.Expr) *expr.Expr {
	return expr.Rewrite(e, func(n *expr.Expr) *expr.Expr {
		switch {
		case n.Op != expr.OpColumn:
			return n
		case first[n.Index].Op == expr.OpColumn:
			return expr.Column(first[n.Index].Index, n.Type)
		default:
			return first[n.Index]
		}
	})
}

func isIdentity(exprs []*expr.Expr, in *plan.Node) bool {
	for i, e := range exprs {
		if e.Op != expr.OpColumn || e.Index != i || e.Type != in.Types[i] {
			return false
		}
	}
	return len(exprs) == len(in.Types)
}

// passing returns definitions that pass on those of s's columns that are in need.
func (l *lowerer) passing(s stream, need logical.Set) []logical.Def {
	var defs []logical.Def
	types, seen := l.builder.Node(s.id).Types, logical.Set{}
	for i, id := range s.cols {
		if need[id] && !seen[id] {
			seen[id] = true
			defs = append(defs, logical.Def{Col: logical.Column{ID: id}, Expr: expr.Column(id, types[i])})
		}
	}
	return defs
}

// narrow drops the columns of s that are not in need.
func (l *lowerer) narrow(s stream, need logical.Set) stream { return l.project(s, l.passing(s, need)) }

// A layout collects the values that an operator takes as input columns.
type layout struct{ defs []logical.Def }

// place returns the position of a column that holds e.
func (t *layout) place(e *expr.Expr) int {
	p := slices.IndexFunc(t.defs, func(d logical.Def) bool { return expr.Equal(d.Expr, e) })
	if p < 0 || scalar.IsVolatile(e) {
		p, t.defs = len(t.defs), append(t.defs, logical.Def{Expr: e})
	}
	return p
}

func (l *lowerer) lowerMap(n *logical.Map, need logical.Set) stream {
	// A definition that reads an earlier one starts a new projection.
	fresh, cut := logical.Set{}, 0
	for i, d := range n.Defs {
		if logical.Reads(d.Expr).Meets(fresh) {
			fresh, cut = logical.Set{}, i
		}
		fresh.Add(d.Col)
	}
	below, last := logical.Extend(n.Input, n.Defs[:cut]...), &logical.Map{Defs: n.Defs[cut:]}
	in := l.lower(below, need.Union(logical.Used(last)))
	return l.project(in, append(l.passing(in, need), last.Defs...))
}

func (l *lowerer) lowerFilter(n *logical.Filter, need logical.Set) stream {
	if w, ok := n.Input.(*logical.Window); ok && !n.Lenient && l.step == nil {
		return l.filter(l.window(w, need.Union(logical.Used(n)), l.horizon(w, n.Conds, need)), n.Conds)
	}
	need = need.Union(logical.Used(n))
	if j, ok := n.Input.(*logical.Join); ok && n.Lenient && j.Kind == logical.Inner && j.Time == logical.Current {
		return l.join(j, need, n.Conds)
	}
	if n.Lenient {
		in := l.lower(n.Input, need)
		return stream{l.add(&plan.Filter{Condition: in.condition(n.Conds), Lenient: true}, in.id), in.cols}
	}
	if scan, ok := n.Input.(*logical.Scan); ok {
		return l.filter(l.scan(scan, need, n.Conds), n.Conds)
	}
	return l.filter(l.lower(n.Input, need), n.Conds)
}

func (l *lowerer) filter(in stream, conds []*expr.Expr) stream {
	plain, timed := l.splitTimed(conds)
	if len(plain) > 0 {
		in.id = l.add(&plan.Filter{Condition: in.bind(expr.And(plain...))}, in.id)
	}
	return l.nowFilter(in, timed)
}
