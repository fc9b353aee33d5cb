package rewrite

import (
	"maps"
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/property"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql/expr"
)

// Prune drops the columns that nobody reads, and the operators that only add
// such columns. Scans keep theirs: lowering picks among them.
//
// With keepVolatile, a column that calls a volatile function stays, as in PostgreSQL: nextval and pg_sleep are called for what they do.
func Prune(q *logical.Query, keepVolatile bool) {
	p := pruner{live: logical.SetOf(q.Output...), refs: map[*logical.Shared][]*logical.Ref{}, keepVolatile: keepVolatile}
	for _, o := range q.Order {
		p.live.Add(o.Col)
	}
	shareds := logical.Shareds(q.Root)
	q.Root = p.prune(q.Root)
	for _, s := range shareds {
		if refs := p.refs[s]; len(refs) > 0 {
			p.pruneShared(s, refs)
		}
	}
}

// A pruner meets every reader of a column before the column's definition.
type pruner struct {
	live logical.Set
	refs map[*logical.Shared][]*logical.Ref
	keys property.Deriver
	// keepVolatile is Prune's.
	keepVolatile bool
}

func (p *pruner) pruneShared(s *logical.Shared, refs []*logical.Ref) {
	keep := make([]bool, len(s.Cols))
	for _, r := range refs {
		for i, c := range r.Cols {
			keep[i] = keep[i] || p.live[c.ID]
		}
	}
	for _, r := range refs {
		r.Cols = masked(r.Cols, keep)
	}
	s.Cols = masked(s.Cols, keep)
	p.live.Add(s.Cols...)
	s.Node = p.prune(s.Node)
}

func (p *pruner) prune(n logical.Node) logical.Node {
	if p.trim(n) {
		return p.prune(*n.Inputs()[0])
	}
	maps.Copy(p.live, logical.Used(n))
	// A join's right input may read columns of its left.
	for _, in := range slices.Backward(n.Inputs()) {
		*in = p.prune(*in)
	}
	return n
}

// trim drops n's dead columns, and reports whether its first input can stand for it.
func (p *pruner) trim(n logical.Node) (idle bool) {
	if p.keepVolatile {
		p.keepCalls(n)
	}
	switch n := n.(type) {
	case *logical.Ref:
		p.refs[n.Shared] = append(p.refs[n.Shared], n)
	case *logical.Values:
		keep := p.mask(n.Cols)
		n.Cols = masked(n.Cols, keep)
		for i, row := range n.Rows {
			n.Rows[i] = masked[*expr.Expr](row, keep)
		}
	case *logical.Map:
		for _, d := range slices.Backward(n.Defs) {
			if p.live[d.Col.ID] {
				p.live.AddReads(d.Expr)
			}
		}
		n.Defs = masked(n.Defs, p.mask(columnsOf(n.Defs)))
		return len(n.Defs) == 0
	case *logical.Aggregate:
		n.Calls = slices.DeleteFunc(n.Calls, func(c logical.AggregateCall) bool { return !p.live[c.Col.ID] })
	case *logical.Window:
		n.Calls = slices.DeleteFunc(n.Calls, func(c logical.WindowCall) bool { return !p.live[c.Col.ID] })
		return len(n.Calls) == 0
	case *logical.Limit:
		p.trimOptional(&n.Rank)
	case *logical.Unnest:
		p.trimOptional(&n.Ordinality)
	case *logical.Join:
		return p.isIdle(n) && !p.callsVolatile(n)
	case *logical.SetOp:
		p.trimUnion(n)
	}
	return false
}

// keepCalls marks as live the columns of n that call volatile functions.
func (p *pruner) keepCalls(n logical.Node) {
	if m, ok := n.(*logical.Map); ok {
		for _, d := range m.Defs {
			if scalar.IsVolatile(d.Expr) {
				p.live.Add(d.Col)
			}
		}
	} else if isVolatile(n) {
		p.live.Add(logical.Defined(n)...)
	}
}

func (p *pruner) trimOptional(c *logical.Column) {
	if !p.live[c.ID] {
		*c = logical.Column{}
	}
}

func (p *pruner) isIdle(j *logical.Join) bool {
	switch j.Kind {
	case logical.Mark:
		return !p.live[j.Mark.ID]
	case logical.Single, logical.Left:
		return !logical.Provides(j.Right).Meets(p.live) && (j.Kind == logical.Single || p.keys.AtMostOneMatch(j))
	case logical.Inner:
		return len(j.On) == 0 && property.ExactlyOneRow(j.Right) && !logical.Provides(j.Right).Meets(p.live)
	default:
		return false
	}
}

// callsVolatile reports whether a join must run for its right input's calls. One with
// a guard need not: it is the subquery of a branch that has been found unreachable.
func (p *pruner) callsVolatile(j *logical.Join) bool {
	return p.keepVolatile && j.Guard == nil && logical.Any(j.Right, isVolatile)
}

func (p *pruner) trimUnion(n *logical.SetOp) {
	if n.Kind != logical.Union {
		return
	}
	keep := p.mask(n.Cols)
	n.Cols = masked(n.Cols, keep)
	for i := range n.Branches {
		n.Branches[i].Cols = masked(n.Branches[i].Cols, keep)
	}
}

func (p *pruner) mask(cols []logical.Column) []bool {
	keep := make([]bool, len(cols))
	for i, c := range cols {
		keep[i] = p.live[c.ID]
	}
	return keep
}

func masked[T any](all []T, keep []bool) []T {
	if !slices.Contains(keep, false) {
		return all
	}
	var kept []T
	for i, x := range all {
		if keep[i] {
			kept = append(kept, x)
		}
	}
	return kept
}
