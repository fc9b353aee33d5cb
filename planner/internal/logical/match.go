package logical

import (
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/pattern"
)

// Match is MATCH_RECOGNIZE. It yields rows of its input, each with the values of Terms: every
// row of a match, or only its first. The measures are computed from those by a Map.
type Match struct {
	Input     Node
	Partition []Column
	Order     []Order
	Rule      pattern.Rule
	// Definitions has an entry for each variable.
	Definitions []MatchDefinition
	Terms       []MatchTerm
	// Classifier is, in an aggregate's arguments, the name of the row's variable. The node does not yield it.
	Classifier Column
}

// A MatchDefinition says which rows a variable can take.
type MatchDefinition struct {
	// Condition, unless nil, reads the tested row and Terms. The node does not yield those.
	Condition *expr.Expr
	Terms     []MatchTerm
}

// A MatchTerm defines a column by what it reads of a match.
type MatchTerm struct {
	pattern.Term
	// AggregateCall has only its Col, unless the term is an aggregate.
	AggregateCall
	// Source is the input's column whose value the term reads, if it reads one.
	Source Column
}

// Inputs implements Node.
func (n *Match) Inputs() []*Node { return []*Node{&n.Input} }

// Yields returns the columns that n adds to its input's.
func (n *Match) Yields() []Column {
	cols := make([]Column, len(n.Terms))
	for i, t := range n.Terms {
		cols[i] = t.Col
	}
	return cols
}

func (v Visitor) match(n *Match) {
	v.ordering(n.Partition, n.Order)
	v.define(&n.Classifier)
	for i := range n.Definitions {
		v.matchTerms(n.Definitions[i].Terms)
		v.expr(&n.Definitions[i].Condition)
	}
	v.matchTerms(n.Terms)
}

func (v Visitor) matchTerms(terms []MatchTerm) {
	for i := range terms {
		if terms[i].Reads == pattern.Value {
			v.use(&terms[i].Source)
		}
		v.call(&terms[i].AggregateCall)
	}
}

func ownMatch(n *Match) {
	ownTerm := func(t *MatchTerm) { ownCall(&t.AggregateCall) }
	own(&n.Partition)
	own(&n.Order)
	ownEach(&n.Terms, ownTerm)
	ownEach(&n.Definitions, func(d *MatchDefinition) { ownEach(&d.Terms, ownTerm) })
}
