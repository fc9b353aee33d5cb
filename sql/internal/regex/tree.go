package regex

import (
	"math"
	"slices"
	"unicode/utf8"
)

type nodeKind uint8

const (
	literalNode nodeKind = iota
	classNode
	sequenceNode
	choiceNode
	repeatNode
	groupNode // captures if its index is not zero
	assertNode
	lookNode
	referenceNode
)

type assertion uint8

const (
	textStart assertion = iota
	textEnd
	lineStart
	lineEnd
	wordStart
	wordEnd
	wordEdge
	notWordEdge
)

// A preference is how much a part of a pattern tries to match.
type preference uint8

const (
	indifferent preference = iota
	most
	fewest
)

// unbounded is a count or width with no limit.
const unbounded = math.MaxInt32

// A node is a part of a pattern.
type node struct {
	kind      nodeKind
	children  []*node
	literal   []byte
	class     *class
	assertion assertion
	index     int   // of the group that it is, or refers to
	group     *node // that it refers to
	min, max  int
	prefers   preference
	// behind and negated describe a look-around; ignoreCase a back reference.
	behind, negated, ignoreCase bool
	// code is where the node is in the program. If it is there several times, this is the last.
	code code
}

// preference is that of the first part that has one. It decides whether the
// whole match is the longest or the shortest.
func (n *node) preference() preference {
	switch {
	case n.cancelled():
		return indifferent
	case n.prefers != indifferent || n.kind == lookNode:
		return n.prefers
	}
	for _, c := range n.children {
		if p := c.preference(); p != indifferent {
			return p
		}
	}
	return indifferent
}

// maxWidth returns the most bytes that n can match.
func (n *node) maxWidth() int {
	width := 0
	switch n.kind {
	case literalNode:
		return len(n.literal)
	case classNode:
		if n.class.negated || len(n.class.wide) > 0 {
			return utf8.UTFMax
		}
		return 1
	case referenceNode:
		return unbounded
	case repeatNode:
		width = n.max * n.children[0].maxWidth()
	case choiceNode:
		for _, c := range n.children {
			width = max(width, c.maxWidth())
		}
	case sequenceNode, groupNode:
		for _, c := range n.children {
			width += c.maxWidth()
		}
	case assertNode, lookNode:
	}
	return min(width, unbounded)
}

// varies is the width of a node whose matches may differ in their number of bytes.
const varies = -1

// fixedWidth returns the bytes of every match.
func (n *node) fixedWidth() int {
	switch n.kind {
	case literalNode, assertNode, lookNode:
		return n.maxWidth()
	case classNode:
		if n.maxWidth() == 1 {
			return 1
		}
	case sequenceNode, groupNode:
		width := 0
		for _, c := range n.children {
			width = addWidths(width, c.fixedWidth())
		}
		return width
	case referenceNode, repeatNode, choiceNode:
	}
	return varies
}

func addWidths(a, b int) int {
	if a == varies || b == varies {
		return varies
	}
	return a + b
}

// flatten returns the parts that every match goes through, in order.
func (n *node) flatten() []*node {
	if n.kind != sequenceNode && n.kind != groupNode {
		return []*node{n}
	}
	var parts []*node
	for _, c := range n.children {
		parts = append(parts, c.flatten()...)
	}
	return parts
}

// firstClass returns the class that every match begins with, if that is plain to see.
func (n *node) firstClass() *class {
	parts := n.flatten()
	switch {
	case len(parts) == 0:
		return nil
	case parts[0].kind == repeatNode && parts[0].min > 0:
		return parts[0].children[0].firstClass()
	default:
		return parts[0].class
	}
}

// cancelled reports whether n is repeated zero times, and so counts for nothing.
func (n *node) cancelled() bool { return n.kind == repeatNode && n.max == 0 }

// holds reports whether n or a node within it passes a test.
func (n *node) holds(test func(*node) bool) bool {
	return !n.cancelled() && (test(n) || slices.ContainsFunc(n.children, func(c *node) bool { return c.holds(test) }))
}

func (n *node) captures() bool { return n.kind == groupNode && n.index > 0 }

func (n *node) refers() bool { return n.kind == referenceNode }

// lastRoundAlone reports whether n is a repeat of which only the last round has to be looked into.
func (n *node) lastRoundAlone() bool {
	return n.kind == repeatNode && n.min > 0 && n.holds((*node).captures) && !n.holds((*node).refers)
}
