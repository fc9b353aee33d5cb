package joinorder

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/property"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// A tree is some of a region's leaves, joined.
type tree struct {
	node logical.Node
	rows float64
	// first is the position of its first leaf, which breaks ties.
	first int
}

// A leaf is one input of a region.
type leaf struct {
	tree *tree
	keys property.Keys
	// base is its number of rows before filters.
	base float64
}

// A condition is one that has no place yet.
type condition struct {
	expr   *expr.Expr
	leaves []*leaf
	// sides holds the leaves that each operand of an equality reads.
	sides [2][]*leaf
	// late marks one that can fail or is volatile. It waits for the last join,
	// unless it is the only key between two trees.
	late bool
}

// A step is a possible join of two trees.
type step struct {
	left, right *tree
	conds       []*condition
	rows        float64
	link        link
}

// A link says how well conditions connect two trees. Lower is better.
type link int

const (
	byKey link = iota
	byLateKey
	byCondition
	unconnected
)

type search struct {
	maintained, sized bool
	owner             map[int]*leaf
	leaves            []*leaf
	trees             []*tree
	pending           []*condition
}

func (o *orderer) order(nodes []logical.Node, conds []*expr.Expr) logical.Node {
	s := &search{maintained: o.maintained, sized: o.stored != nil, owner: map[int]*leaf{}}
	for i, n := range nodes {
		l := &leaf{tree: &tree{node: n, rows: o.estimate(n), first: i}, keys: o.keys.Keys(n), base: o.estimate(unfiltered(n))}
		s.leaves, s.trees = append(s.leaves, l), append(s.trees, l.tree)
		for _, c := range logical.Schema(n) {
			s.owner[c.ID] = l
		}
	}
	for _, e := range conds {
		c := &condition{expr: e, leaves: s.leavesOf(e), late: isLate(e)}
		for a, b := range scalar.Equated(e) {
			c.sides = [2][]*leaf{s.leavesOf(a), s.leavesOf(b)}
		}
		s.pending = append(s.pending, c)
	}
	for _, t := range s.trees {
		t.node = logical.Where(t.node, s.take(t, 0)...)
	}
	for len(s.trees) > 1 {
		s.join(s.best())
	}
	o.rows[s.trees[0].node] = s.trees[0].rows
	return s.trees[0].node
}

// isLate excepts a comparison of shifted times, which fails only at the end of
// the calendar, and which bounds the state of the join that has it.
func isLate(e *expr.Expr) bool {
	if _, ok := e.Comparison(); ok && isShiftedTime(e.Args[0]) && isShiftedTime(e.Args[1]) {
		return false
	}
	return scalar.CanFail(e) || scalar.IsVolatile(e)
}

func isShiftedTime(e *expr.Expr) bool {
	if name := e.Name(); (name == "+" || name == "-") && len(e.Args) == 2 && e.Args[1].Op == expr.OpConst {
		return isShiftedTime(e.Args[0])
	}
	return e.Op == expr.OpColumn && (e.Type.Is(sql.Timestamp) || e.Type.Is(sql.Timestamptz))
}

func (s *search) leavesOf(e *expr.Expr) []*leaf {
	var leaves []*leaf
	for _, id := range expr.Columns(e) {
		if l := s.owner[id]; !slices.Contains(leaves, l) {
			leaves = append(leaves, l)
		}
	}
	return leaves
}

func treesOf(leaves []*leaf) []*tree {
	var trees []*tree
	for _, l := range leaves {
		if !slices.Contains(trees, l.tree) {
			trees = append(trees, l.tree)
		}
	}
	return trees
}

// isKey reports whether c, which spans two trees, equates a value of each.
func (c *condition) isKey() bool {
	return len(treesOf(c.sides[0])) == 1 && len(treesOf(c.sides[1])) == 1
}

// best returns the cheapest next join.
func (s *search) best() *step {
	var steps []*step
	between := map[[2]*tree]*step{}
	for _, c := range s.pending {
		trees := treesOf(c.leaves)
		if len(trees) != 2 {
			continue
		}
		slices.SortFunc(trees, func(a, b *tree) int { return a.first - b.first })
		pair := [2]*tree(trees)
		if between[pair] == nil {
			between[pair] = &step{left: pair[0], right: pair[1]}
			steps = append(steps, between[pair])
		}
		between[pair].conds = append(between[pair].conds, c)
	}
	if len(steps) == 0 {
		smallest := slices.SortedStableFunc(slices.Values(s.trees), func(a, b *tree) int { return cmp.Compare(a.rows, b.rows) })
		steps = append(steps, &step{left: smallest[0], right: smallest[1]})
	}
	for _, st := range steps {
		s.assess(st)
	}
	return slices.MinFunc(steps, func(a, b *step) int {
		return cmp.Or(cmp.Compare(a.link, b.link), cmp.Compare(a.rows, b.rows), a.right.first-b.right.first)
	})
}

func (s *search) join(st *step) {
	left, right := st.left, st.right
	if left.first > right.first {
		left, right = right, left
	}
	merged := &tree{rows: st.rows, first: left.first}
	if !s.maintained && left.rows < right.rows {
		left, right = right, left
	}
	through := 0
	if st.link == byLateKey {
		key := slices.IndexFunc(st.conds, (*condition).isKey)
		through = slices.Index(s.pending, st.conds[key]) + 1
	}
	for _, l := range s.leaves {
		if l.tree == left || l.tree == right {
			l.tree = merged
		}
	}
	s.trees = append(slices.DeleteFunc(s.trees, func(t *tree) bool { return t == left || t == right }), merged)
	if len(s.trees) == 1 {
		through = len(s.pending)
	}
	join := &logical.Join{Kind: logical.Inner, Left: left.node, Right: right.node, On: s.take(merged, through)}
	if s.sized {
		join.LeftRows, join.RightRows = left.rows, right.rows
	}
	merged.node = join
}

// take removes and returns the pending conditions that t can evaluate: the
// late ones only from among the first few, since those may guard a late key.
func (s *search) take(t *tree, few int) []*expr.Expr {
	var taken []*expr.Expr
	var rest []*condition
	for i, c := range s.pending {
		if (!c.late || i < few) && !slices.ContainsFunc(c.leaves, func(l *leaf) bool { return l.tree != t }) {
			taken = append(taken, c.expr)
		} else {
			rest = append(rest, c)
		}
	}
	s.pending = rest
	return taken
}
