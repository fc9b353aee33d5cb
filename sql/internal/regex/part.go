package regex

import "slices"

type partKind uint8

const (
	capturePart   partKind = iota // sets a group, then divides its one piece
	sequencePart                  // gives each piece in turn as much, or as little, as leaves the others a match
	choicePart                    // takes the first piece that matches
	roundsPart                    // repeats its one piece
	referencePart                 // repeats the text of a group
)

// A part says how the text that a node has matched is divided among the nodes within it.
// A node that holds no group and no back reference needs no division, and its part is nil.
type part struct {
	kind   partKind
	pieces []piece
	// node is the group or the back reference.
	node *node
	// min and max bound the rounds.
	min, max int
	// groups lists those within the part.
	groups []int
}

// A piece is a stretch of a part that is matched as one.
type piece struct {
	code    code
	prefers preference
	part    *part
	// width is the number of bytes that it matches, unless that varies.
	width int
	// ends and failed are the divider's memory.
	ends   []int32
	failed []bool
}

func pieceOf(n *node) piece {
	return piece{code: n.code, prefers: n.preference(), part: partOf(n), width: n.fixedWidth()}
}

// partOf returns the part of a compiled node.
func partOf(n *node) *part {
	if !n.holds((*node).captures) && !n.holds((*node).refers) {
		return nil
	}
	p := &part{node: n, min: 1, max: 1}
	switch n.kind {
	case referenceNode:
		p.kind = referencePart
	case groupNode:
		if !n.captures() {
			return partOf(n.children[0])
		}
		p.kind, p.pieces, p.groups = capturePart, []piece{pieceOf(n.children[0])}, []int{n.index}
	case choiceNode:
		p.kind = choicePart
		for _, branch := range n.children {
			p.pieces = append(p.pieces, pieceOf(branch))
		}
	case sequenceNode:
		p.kind, p.pieces = sequencePart, sequencePieces(n.children)
	default:
		p.describeRepeat(n)
	}
	for _, piece := range p.pieces {
		if piece.part != nil {
			p.groups = append(p.groups, piece.part.groups...)
		}
	}
	return p
}

func (p *part) describeRepeat(n *node) {
	body := n.children[0]
	p.min, p.max = n.min, n.max
	switch {
	case body.refers():
		p.kind, p.node = referencePart, body
	case n.min == 1 && n.max == 1:
		p.kind, p.pieces = sequencePart, []piece{pieceOf(body)}
	case n.lastRoundAlone():
		earlier := piece{code: code{n.code.start, body.code.start}, prefers: n.preference(), width: varies}
		p.kind, p.pieces = sequencePart, []piece{earlier, pieceOf(body)}
	default:
		p.kind, p.pieces = roundsPart, []piece{pieceOf(body)}
	}
}

// sequencePieces makes one piece of each run of nodes that are plain and agree in their preference.
// The node that ends a run is a piece by itself.
func sequencePieces(nodes []*node) []piece {
	var pieces []piece
	inRun := false
	for _, n := range nodes {
		next, last := pieceOf(n), len(pieces)-1
		switch {
		case next.part != nil || n.holds((*node).mixed) || inRun && conflict(pieces[last].prefers, next.prefers):
			pieces, inRun = append(pieces, next), false
		case inRun:
			pieces[last].code.end = n.code.end
			pieces[last].width = addWidths(pieces[last].width, next.width)
			pieces[last].prefers = max(pieces[last].prefers, next.prefers)
		default:
			pieces, inRun = append(pieces, next), true
		}
	}
	return pieces
}

func conflict(a, b preference) bool { return a != indifferent && b != indifferent && a != b }

// mixed reports whether one of n's children has the opposite preference to n's.
func (n *node) mixed() bool {
	prefers := n.preference()
	return slices.ContainsFunc(n.children, func(c *node) bool { return conflict(prefers, c.preference()) })
}
