// Package pattern holds the row patterns of MATCH_RECOGNIZE, which are regular
// expressions over variables, and compiles them.
//
// Read it in this order:
//
//	pattern.go  a pattern as it is written
//	rule.go     the rest of the clause, as far as it names no column
//	compile.go  a pattern as an automaton
package pattern

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A Kind is the form of a node. The values are stored in plans.
type Kind string

// The forms.
const (
	Variable    Kind = "variable"    // one row, for which the variable's condition holds
	Sequence    Kind = "sequence"    // Items, one after another; there may be none
	Alternation Kind = "alternation" // one of Items, the earlier by preference
	Permutation Kind = "permutation" // all of Items, in any order
	Repetition  Kind = "repetition"  // the only item, from Min to Max times
	Exclusion   Kind = "exclusion"   // the only item, whose rows ALL ROWS PER MATCH leaves out
	Start       Kind = "start"       // the start of the partition
	End         Kind = "end"         // the end of the partition
)

// Unbounded is the Max of a repetition that has none.
const Unbounded = -1

// A Node is a pattern, or a part of one.
type Node struct {
	Kind Kind `json:"kind"`
	// Variable is a position in the Rule's Variables.
	Variable int     `json:"variable,omitempty"`
	Items    []*Node `json:"items,omitempty"`
	Min      int     `json:"min,omitempty"`
	Max      int     `json:"max,omitempty"`
	// Reluctant makes a repetition prefer fewer times to more.
	Reluctant bool `json:"reluctant,omitempty"`
}

// Has reports whether n or a part of it is of the given kind.
func (n *Node) Has(kind Kind) bool {
	return n.Kind == kind || slices.ContainsFunc(n.Items, func(item *Node) bool { return item.Has(kind) })
}

// Depths returns, for each of so many variables, a number of rows that a match has at least before any row of that variable.
func (n *Node) Depths(variables int) []int {
	depths := slices.Repeat([]int{math.MaxInt32}, variables)
	n.shortest(0, depths)
	return depths
}

// shortest returns the fewest rows that n can match. It lowers the depths of its variables, given that so many rows come before it.
func (n *Node) shortest(before int, depths []int) (rows int) {
	switch n.Kind {
	case Variable:
		depths[n.Variable] = min(depths[n.Variable], before)
		return 1
	case Alternation:
		rows = math.MaxInt32
		for _, item := range n.Items {
			rows = min(rows, item.shortest(before, depths))
		}
	case Repetition:
		rows = n.Min * n.Items[0].shortest(before, depths)
	case Permutation:
		for _, item := range n.Items {
			rows += item.shortest(before, depths)
		}
	default:
		for _, item := range n.Items {
			rows += item.shortest(before+rows, depths)
		}
	}
	return min(rows, math.MaxInt32)
}

// Format prints n, given the names of the variables.
func (n *Node) Format(names []string) string {
	items := make([]string, len(n.Items))
	for i, item := range n.Items {
		items[i] = item.Format(names)
		if n.needsParentheses(item) {
			items[i] = "(" + items[i] + ")"
		}
	}
	switch n.Kind {
	case Variable:
		return names[n.Variable]
	case Alternation:
		return strings.Join(items, " | ")
	case Permutation:
		return "PERMUTE(" + strings.Join(items, ", ") + ")"
	case Repetition:
		return items[0] + n.quantifier()
	case Exclusion:
		return "{- " + items[0] + " -}"
	case Start:
		return "^"
	case End:
		return "$"
	default:
		return strings.Join(items, " ")
	}
}

func (n *Node) needsParentheses(item *Node) bool {
	switch item.Kind {
	case Sequence:
		return len(item.Items) == 0 || n.Kind == Repetition
	case Alternation:
		return n.Kind == Sequence || n.Kind == Repetition
	case Repetition:
		return n.Kind == Repetition
	default:
		return false
	}
}

func (n *Node) quantifier() string {
	var text string
	switch {
	case n.Min == 0 && n.Max == Unbounded:
		text = "*"
	case n.Min == 1 && n.Max == Unbounded:
		text = "+"
	case n.Min == 0 && n.Max == 1:
		text = "?"
	case n.Max == Unbounded:
		text = fmt.Sprintf("{%d,}", n.Min)
	case n.Min == n.Max:
		text = fmt.Sprintf("{%d}", n.Min)
	default:
		text = fmt.Sprintf("{%d,%d}", n.Min, n.Max)
	}
	if n.Reluctant {
		text += "?"
	}
	return text
}
