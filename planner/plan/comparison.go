package plan

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
)

// A comparison is "left op right", of a value of each input of a join.
type comparison struct {
	operands [2]*expr.Expr
	// op is "=", notDistinct, "<", "<=", ">" or ">=".
	op string
	// term is the position, in the join's condition, of the term that implies it.
	term int
}

const notDistinct = "is not distinct from"

// mirrored gives the operator for the operands in the other order. It has those that a search can use.
var mirrored = map[string]string{"=": "=", notDistinct: notDistinct, "<": ">", "<=": ">=", ">": "<", ">=": "<="}

func (c comparison) equal(other comparison) bool {
	return c.op == other.op && slices.EqualFunc(c.operands[:], other.operands[:], expr.Equal)
}

// comparisons returns those that are true whenever e is.
func (width joinColumns) comparisons(e *expr.Expr) []comparison {
	var found []comparison
	switch e.Op {
	case expr.OpAnd:
		for _, term := range e.Args {
			found = append(found, width.comparisons(term)...)
		}
	case expr.OpOr:
		found = width.comparisons(e.Args[0])
		for _, arm := range e.Args[1:] {
			inArm := width.comparisons(arm)
			found = slices.DeleteFunc(found, func(c comparison) bool { return !slices.ContainsFunc(inArm, c.equal) })
		}
	default:
		if c, ok := width.comparison(e); ok {
			found = append(found, c)
		}
	}
	return found
}

// comparison reads e as one, if it is.
func (width joinColumns) comparison(e *expr.Expr) (comparison, bool) {
	op, _ := e.Comparison()
	if e.Func == expr.FuncNotDistinct {
		op = notDistinct
	}
	if _, oneSided := width.sideOf(e); oneSided || mirrored[op] == "" {
		return comparison{}, false
	}
	a, b := e.Args[0], e.Args[1]
	if !width.within(0, a) {
		a, b, op = b, a, mirrored[op]
	}
	return comparison{operands: [2]*expr.Expr{a, b}, op: op}, width.within(0, a) && width.within(1, b)
}

// maxInequalities bounds those of which bestSpan tries every two.
const maxInequalities = 16

// bestSpan picks the inequalities to search by: the two that most look like the ends of one range, or else the first.
func bestSpan(inequalities []comparison) []comparison {
	inequalities = inequalities[:min(len(inequalities), maxInequalities)]
	best, bestScore := inequalities[:min(len(inequalities), 1)], 0
	for i, a := range inequalities {
		for _, b := range inequalities[i+1:] {
			if score := spanScore(a, b); score > bestScore {
				best, bestScore = []comparison{a, b}, score
			}
		}
	}
	return best
}

// spanScore is zero unless two inequalities can be the ends of a range. It rises for each side whose two operands read the same columns.
func spanScore(a, b comparison) int {
	if a.op[0] == b.op[0] || a.operands[0].Type.Category() != b.operands[0].Type.Category() {
		return 0
	}
	score := 1
	for side := range a.operands {
		if slices.Equal(expr.Columns(a.operands[side]), expr.Columns(b.operands[side])) {
			score++
		}
	}
	return score
}
