package lower

import (
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql/expr"
)

const (
	// reduceRatio is how many times larger than the other a join's input must be, to be reduced to that one's keys.
	reduceRatio = 4
	// seekRatio is the same for seeking those keys, where nothing else says that the other input is small.
	seekRatio = 16
)

// lowerSides lowers a join's inputs. Where one is small, an ad-hoc query seeks its keys in the
// other. It also drops the other's rows that lack them, before they are grouped or stored.
func (l *lowerer) lowerSides(n *logical.Join, j *joining, read logical.Set) {
	seeks := !l.Maintained && l.step == nil && n.Kind != logical.Full
	fewLeft, fewRight := outweighs(n.RightRows, n.LeftRows, reduceRatio), outweighs(n.LeftRows, n.RightRows, reduceRatio)
	leftOfPair := func(p keyPair) (_, _ *expr.Expr) { return p.left, p.right }
	rightOfPair := func(p keyPair) (_, _ *expr.Expr) { return p.right, p.left }
	if seeks && (n.Kind == logical.Inner || n.Kind == logical.Semi) && !fewLeft && (isSmall(n.Right) || outweighs(n.LeftRows, n.RightRows, seekRatio)) {
		j.right.stream = l.lower(n.Right, read)
		l.askForKeys(n.Left, j.right.stream, j.pairs, leftOfPair)
		if fewRight {
			l.reduceGroups(n.Left, newReduction(j.right.stream, j.pairs, leftOfPair))
		}
		j.left.stream = l.lower(n.Left, read)
		return
	}
	j.left.stream = l.lower(n.Left, read)
	if seeks && (isSmall(n.Left) || outweighs(n.RightRows, n.LeftRows, seekRatio)) {
		l.askForKeys(n.Right, j.left.stream, j.pairs, rightOfPair)
	}
	if !seeks || !fewLeft {
		j.right.stream = l.lower(n.Right, read)
		return
	}
	r := newReduction(j.left.stream, j.pairs, rightOfPair)
	early := l.reduceGroups(n.Right, r)
	j.right.stream = l.lower(n.Right, read)
	if !early {
		j.right.stream = l.reduce(j.right.stream, r)
	}
}

// outweighs reports whether two estimates are known, and the first is the given multiple of the second.
func outweighs(many, few, ratio float64) bool { return few > 0 && many >= few*ratio }

// A reduction says that only those rows matter whose columns equal the values of some row of from.
type reduction struct {
	from stream
	// In each pair, left is a column of the rows and right is one of from.
	pairs []keyPair
}

// newReduction returns the reduction by a join's keys that are plain columns. sides is as in askForKeys.
func newReduction(from stream, pairs []keyPair, sides func(keyPair) (own, other *expr.Expr)) reduction {
	r := reduction{from: from}
	for _, p := range pairs {
		own, other := sides(p)
		_, ownIsColumn := scalar.KeyColumn(own)
		if _, otherIsColumn := scalar.KeyColumn(other); ownIsColumn && otherIsColumn {
			r.pairs = append(r.pairs, keyPair{own, other, p.nullsEqual})
		}
	}
	return r
}

// reduceGroups has a reduction applied to the input of an aggregate, if n is one but for
// row-wise operators, and is grouped by some of the columns. It reports whether that is so.
func (l *lowerer) reduceGroups(n logical.Node, r reduction) bool {
	switch n := n.(type) {
	case *logical.Map, *logical.Filter:
		return l.reduceGroups(*n.Inputs()[0], r)
	case *logical.Aggregate:
		below := reduction{from: r.from}
		for _, p := range r.pairs {
			id, _ := scalar.KeyColumn(p.left)
			at := slices.IndexFunc(n.Groups, func(g logical.Def) bool { return g.Col.ID == id && g.Expr.Op == expr.OpColumn })
			if at >= 0 {
				below.pairs = append(below.pairs, keyPair{n.Groups[at].Expr, p.right, p.nullsEqual})
			}
		}
		l.reductions[n] = below
		return len(below.pairs) > 0
	default:
		return false
	}
}

// reduce returns the rows of in that matter, by a semi join.
func (l *lowerer) reduce(in stream, r reduction) stream {
	if len(r.pairs) == 0 {
		return in
	}
	var wanted layout
	op := &plan.Join{Kind: plan.SemiJoin}
	for _, p := range r.pairs {
		id, _ := scalar.KeyColumn(p.left)
		op.LeftKey, op.RightKey = append(op.LeftKey, in.position(id)), append(op.RightKey, wanted.place(p.right))
		op.NullsEqual = append(op.NullsEqual, p.nullsEqual)
	}
	l.opaque[r.from.id] = true
	return stream{l.add(op, in.id, l.project(r.from, wanted.defs).id), in.cols}
}
