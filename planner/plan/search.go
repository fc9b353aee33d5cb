package plan

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// A Search lets a join find a row's partners among the many rows of its key
// without testing them all. It has a part for each input.
//
// In "b.seq = a.seq + 1" each side has a value that must equal the other's. In
// "b.x BETWEEN a.x - 5 AND a.x + 5" each side has a span, from a.x - 5 to a.x + 5
// and from b.x to b.x, and the two must overlap.
//
// A search changes neither the join's rows nor its errors. It rules out only pairs
// for which the condition would neither hold nor fail, and the join tests the others
// as ever. So a row for which its part fails is tested against all rows of its key.
type Search [2]SearchSide

// A SearchSide is what a Search computes for each row of one input, from that input's columns.
type SearchSide struct {
	// Where is true of any row that can match. It also evaluates all that could make
	// the row fail before the condition has ruled a pair out.
	Where *expr.Expr `json:"where"`
	// Equal lists values that must be the same as the other side's. Two NULLs are the same.
	Equal []*expr.Expr `json:"equal,omitempty"`
	// Low, if any, must not be above the other side's High. If Strict, it must be below it.
	Low    *expr.Expr `json:"low,omitempty"`
	High   *expr.Expr `json:"high,omitempty"`
	Strict bool       `json:"strict,omitempty"`
}

// Values returns Equal, and then those of Low and High that the side has.
func (s *SearchSide) Values() []*expr.Expr {
	values := slices.Concat(s.Equal, []*expr.Expr{s.Low, s.High})
	return slices.DeleteFunc(values, func(e *expr.Expr) bool { return e == nil })
}

// describe returns the words that a search adds to its join's title. s may be nil.
func (s *Search) describe(in []names) string {
	if s == nil {
		return ""
	}
	var sides []string
	for side := range s {
		var values []string
		for _, e := range s[side].Values() {
			values = append(values, in[side].format(e))
		}
		sides = append(sides, "("+strings.Join(slices.Compact(values), ", ")+")")
	}
	return ", searching by " + strings.Join(sides, " and ")
}

// findSearches gives a Search to each join whose condition allows one.
func (p *Plan) findSearches() {
	for _, n := range p.Nodes {
		switch op := n.Op.(type) {
		case *Join:
			op.Search = newSearch(expr.And(op.Condition, op.Sieve), len(p.Nodes[n.Inputs[0]].Types))
		case *Lookup:
			op.Search = newSearch(op.Condition, len(p.Nodes[n.Inputs[0]].Types))
		}
	}
}

// A joinColumns is the number of a join's columns that come from its left input.
type joinColumns int

// within reports whether e reads no column of the other side.
func (width joinColumns) within(side int, e *expr.Expr) bool {
	return !expr.Contains(e, func(n *expr.Expr) bool { return n.Op == expr.OpColumn && (n.Index >= int(width)) != (side == 1) })
}

// sideOf returns the side whose rows are enough to evaluate e. For a constant that is the left.
func (width joinColumns) sideOf(e *expr.Expr) (side int, ok bool) {
	if width.within(0, e) {
		return 0, true
	}
	return 1, width.within(1, e)
}

// own renumbers an expression of one side to the columns of that input.
func (width joinColumns) own(side int, e *expr.Expr) *expr.Expr {
	return Renumber(e, func(column int) int { return column - side*int(width) })
}

// newSearch returns the search for a condition, or nil if there is none.
func newSearch(condition *expr.Expr, leftColumns int) *Search {
	width := joinColumns(leftColumns)
	terms := expr.Conjuncts(condition)
	if end := slices.IndexFunc(terms, width.endsSearch); end >= 0 {
		terms = terms[:end]
	}
	var equalities, inequalities []comparison
	for i, term := range terms {
		for _, c := range width.comparisons(term) {
			c.term = i
			if c.op[0] == '<' || c.op[0] == '>' {
				inequalities = append(inequalities, c)
			} else {
				equalities = append(equalities, c)
			}
		}
	}
	used := slices.Concat(equalities, bestSpan(inequalities))
	if len(used) == 0 {
		return nil
	}
	s := new(Search)
	for _, c := range used {
		s.add(c.op, width.own(0, c.operands[0]), width.own(1, c.operands[1]))
	}
	for side := range s {
		s[side].Where = width.own(side, width.where(side, terms, used))
	}
	return s
}

// add makes the search look for the pairs in which "left op right" holds.
func (s *Search) add(op string, left, right *expr.Expr) {
	switch op[0] {
	case '<':
		s[0].Low, s[1].High, s[0].Strict = left, right, op == "<"
	case '>':
		s[1].Low, s[0].High, s[1].Strict = right, left, op == ">"
	default:
		s[0].Equal, s[1].Equal = append(s[0].Equal, left), append(s[1].Equal, right)
	}
}

// endsSearch reports whether a term must see every pair that reaches it, so that neither it nor a
// later one may rule pairs out. That is so if no row alone can tell that the term will not fail.
func (width joinColumns) endsSearch(term *expr.Expr) bool {
	failsForPairs := func(e *expr.Expr) bool {
		if !expr.CallCanFail(e) {
			return false
		}
		_, oneSided := width.sideOf(e)
		return !oneSided
	}
	return expr.Volatility(term) == function.Volatile || expr.Contains(term, failsForPairs)
}

// where returns the Where of a side, which follows the terms up to the last that the search uses.
func (width joinColumns) where(side int, terms []*expr.Expr, used []comparison) *expr.Expr {
	last := slices.MaxFunc(used, func(a, b comparison) int { return a.term - b.term }).term
	var checks []*expr.Expr
	for i, term := range terms[:last+1] {
		if width.within(side, term) {
			checks = append(checks, term)
			continue
		}
		for _, part := range width.fallibleParts(side, term) {
			// This is true whatever the part's value, so it only finds out whether the part fails.
			checks = append(checks, expr.IsNotNull(expr.IsNull(part)))
		}
		for _, c := range used {
			if c.term == i && c.op != notDistinct {
				checks = append(checks, expr.IsNotNull(c.operands[side]))
			}
		}
	}
	return expr.And(checks...)
}

// fallibleParts returns the largest parts of a term that belong to one side and can fail.
func (width joinColumns) fallibleParts(side int, term *expr.Expr) (parts []*expr.Expr) {
	expr.Walk(term, func(e *expr.Expr) bool {
		owner, oneSided := width.sideOf(e)
		if oneSided && owner == side && expr.CanFail(e) {
			parts = append(parts, e)
		}
		return !oneSided
	})
	return parts
}
