package lower

import (
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

var joinKinds = map[logical.JoinKind]plan.JoinKind{
	logical.Inner: plan.InnerJoin, logical.Left: plan.LeftJoin, logical.Full: plan.FullJoin,
	logical.Semi: plan.SemiJoin, logical.Anti: plan.AntiJoin, logical.Mark: plan.MarkJoin, logical.Single: plan.SingleJoin,
}

// A joinSide is one input of a join while its layout is put together.
type joinSide struct {
	provides logical.Set
	stream   stream
	layout
}

// A joining is the lowering of one join.
type joining struct {
	left, right joinSide
	// pairs holds the equated values, and residual the other conditions.
	pairs    []keyPair
	residual []*expr.Expr
}

type keyPair struct {
	left, right *expr.Expr
	nullsEqual  bool
}

// join lowers n, and with it the conditions of a lenient filter on an inner join's rows, whose columns are in need.
func (l *lowerer) join(n *logical.Join, need logical.Set, sieve []*expr.Expr) stream {
	on, timed := l.splitTimed(n.On)
	if len(timed) > 0 && n.Kind != logical.Inner {
		l.refuse(errMisplacedNow)
	}
	used := logical.Used(n)
	j := &joining{left: joinSide{provides: logical.ProvidesOf(n.Left, used)}, right: joinSide{provides: logical.ProvidesOf(n.Right, used)}}
	j.splitKeys(on)
	read := need.Union(used)
	l.lowerSides(n, j, read)
	if n.Time == logical.AsOf || n.Time == logical.Versioned {
		return l.filter(l.asOf(n, j, need.Union(logical.Reads(timed...))), timed)
	}
	stored := need.Union(logical.Reads(slices.Concat(j.residual, timed)...))
	retracts := n.Time == logical.Lookup && l.Maintained && !l.builder.Node(j.left.stream.id).AppendOnly
	if retracts {
		stored.Add(n.Identity...)
	}
	keys := l.layOut(j, stored)
	left, right, both := l.inputs(j)
	var op plan.Operator = &plan.Join{Kind: joinKinds[n.Kind], JoinKeys: keys, Condition: both.condition(j.residual), Sieve: both.condition(sieve)}
	if n.Time == logical.Lookup {
		op = &plan.Lookup{JoinKeys: keys, Condition: both.condition(j.residual), Outer: n.Kind == logical.Left, Retracts: retracts}
	}
	out := stream{l.add(op, left.id, right.id), both.cols}
	if !n.Kind.YieldsRight() {
		out.cols = slices.Concat(left.cols, idsOf(logical.Defined(n)))
	}
	return l.filter(out, timed)
}

// inputs projects both sides to their layouts. The third result has the columns of both.
func (l *lowerer) inputs(j *joining) (left, right, both stream) {
	left, right = l.project(j.left.stream, j.left.defs), l.project(j.right.stream, j.right.defs)
	return left, right, stream{cols: slices.Concat(left.cols, right.cols)}
}

func (s stream) condition(conds []*expr.Expr) *expr.Expr {
	if len(conds) == 0 {
		return nil
	}
	return s.bind(expr.And(conds...))
}

// splitKeys parts conds into keys and the rest. A key is computed for every row
// of its side, so one that can fail is taken only for want of another.
func (j *joining) splitKeys(conds []*expr.Expr) {
	for _, c := range conds {
		if pair, ok := j.pairOf(c); ok && !scalar.CanFail(c) {
			j.pairs = append(j.pairs, pair)
		} else {
			j.residual = append(j.residual, c)
		}
	}
	if len(j.pairs) > 0 {
		return
	}
	for i, c := range conds {
		if pair, ok := j.pairOf(c); ok {
			pair.left, pair.right = j.left.guarded(pair.left, conds[:i]), j.right.guarded(pair.right, conds[:i])
			j.pairs, j.residual = []keyPair{pair}, slices.Delete(j.residual, i, i+1)
			return
		}
	}
}

// guarded returns key, to be computed only where the earlier conditions on this side hold.
func (s *joinSide) guarded(key *expr.Expr, earlier []*expr.Expr) *expr.Expr {
	if !scalar.CanFail(key) {
		return key
	}
	guards := slices.DeleteFunc(slices.Clone(earlier), func(c *expr.Expr) bool { return !logical.Reads(c).Within(s.provides) })
	return scalar.When(expr.And(guards...), key)
}

func (s *joinSide) computes(e *expr.Expr) bool {
	reads := logical.Reads(e)
	return len(reads) > 0 && reads.Within(s.provides)
}

// pairOf returns the two values, one of each side, that c equates.
func (j *joining) pairOf(c *expr.Expr) (keyPair, bool) {
	for a, b := range scalar.Equated(c) {
		if j.left.computes(a) && j.right.computes(b) {
			a, b = alike(a, b)
			return keyPair{a, b, scalar.IsSame(c)}, true
		}
	}
	return keyPair{}, false
}

// alike gives the operands of a comparison one key encoding. Only floats of two widths lack it.
func alike(a, b *expr.Expr) (x, y *expr.Expr) {
	if !scalar.SameKey(a.Type, b.Type) {
		x, errX := expr.Cast(a, sql.Float8.Type(), function.Implicit)
		y, errY := expr.Cast(b, sql.Float8.Type(), function.Implicit)
		if errX == nil && errY == nil {
			return x, y
		}
	}
	return a, b
}

// layOut gives each side's layout its stored columns and its keys.
func (l *lowerer) layOut(j *joining, stored logical.Set) plan.JoinKeys {
	for _, p := range j.pairs {
		for _, e := range []*expr.Expr{p.left, p.right} {
			if e.Op == expr.OpColumn {
				stored[e.Index] = true
			}
		}
	}
	j.left.defs, j.right.defs = l.passing(j.left.stream, stored), l.passing(j.right.stream, stored)
	var keys plan.JoinKeys
	for _, p := range j.pairs {
		keys.LeftKey, keys.RightKey = append(keys.LeftKey, j.left.place(p.left)), append(keys.RightKey, j.right.place(p.right))
		keys.NullsEqual = append(keys.NullsEqual, p.nullsEqual)
	}
	if !slices.Contains(keys.NullsEqual, true) {
		keys.NullsEqual = nil
	}
	return keys
}
