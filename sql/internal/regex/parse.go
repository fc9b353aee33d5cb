package regex

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/meter"
)

const (
	maxDepth = 200
	maxCount = 255
	// nodeBytes is about the memory of a node of the tree.
	nodeBytes = 128
)

type parser struct {
	Options
	rest         string
	groups       int
	closed       map[int]*node // the groups that a back reference may name
	depth, looks int
	nodes        int
	err          error
	meter        *meter.Meter
}

// fail keeps the first error and ends the pattern, so callers need not check.
func (p *parser) fail(reason string) *node {
	p.err, p.rest = cmp.Or(p.err, invalid(reason)), ""
	return &node{kind: sequenceNode}
}

func (p *parser) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) next() rune {
	r, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	return r
}

func (p *parser) parse() (*node, error) {
	if !p.Literal {
		p.prefix()
	}
	if p.Literal {
		tree := &node{kind: sequenceNode}
		for p.rest != "" {
			p.add(tree, p.character(p.next()))
		}
		return tree, p.err
	}
	if p.Flavor != Advanced {
		p.translate()
	}
	tree := p.choice()
	if p.rest != "" {
		p.fail("parentheses () not balanced")
	}
	return tree, p.err
}

// prefix reads a director and embedded options.
func (p *parser) prefix() {
	if p.Literal = p.take("***="); p.Literal {
		return
	}
	if p.take("***:") {
		p.Flavor = Advanced
	}
	if p.Flavor != Advanced || len(p.rest) < 3 || p.rest[:2] != "(?" || !named["alpha"].has(rune(p.rest[2])) {
		return
	}
	for p.take("(?"); !p.take(")") && p.err == nil; {
		if !p.Set(p.next()) {
			p.fail("invalid embedded option")
		}
	}
}

// skip passes over comments, and the spaces of an expanded pattern.
func (p *parser) skip() {
	for p.skipExpanded(); p.take("(?#"); p.skipExpanded() {
		_, p.rest, _ = strings.Cut(p.rest, ")")
	}
}

// skipExpanded passes over the spaces and comments that only an expanded pattern has.
func (p *parser) skipExpanded() {
	for p.Expanded && p.rest != "" {
		switch {
		case p.take("#"):
			_, p.rest, _ = strings.Cut(p.rest, "\n")
		case named["space"].has(rune(p.rest[0])):
			p.next()
		default:
			return
		}
	}
}

func (p *parser) choice() *node {
	if p.depth++; p.depth > maxDepth {
		return p.fail("regular expression is too complex")
	}
	defer func() { p.depth-- }()
	branches := []*node{p.sequence()}
	for p.take("|") {
		branches = append(branches, p.sequence())
	}
	if len(branches) == 1 {
		return branches[0]
	}
	return &node{kind: choiceNode, children: branches, prefers: most}
}

func (p *parser) sequence() *node {
	n := &node{kind: sequenceNode}
	for p.skip(); p.rest != "" && p.rest[0] != '|' && p.rest[0] != ')'; p.skip() {
		atom := p.atom()
		if atom.kind != assertNode && atom.kind != lookNode {
			p.skip()
			atom = p.quantify(atom)
		}
		p.add(n, atom)
	}
	p.count()
	return n
}

// add appends a part to a sequence.
func (p *parser) add(sequence, part *node) {
	before := len(sequence.children)
	sequence.add(part)
	p.meter.Work(nodeBytes)
	if len(sequence.children) > before {
		p.count()
	}
}

// count notes a node that the tree keeps.
func (p *parser) count() {
	p.nodes++
	p.meter.Expect(nodeBytes * p.nodes)
}

// add appends a part to a sequence, joining literals.
func (n *node) add(part *node) {
	if last := len(n.children) - 1; last >= 0 && part.kind == literalNode && n.children[last].kind == literalNode {
		n.children[last].literal = append(n.children[last].literal, part.literal...)
		return
	}
	n.children = append(n.children, part)
}

func (p *parser) atBound() bool {
	return len(p.rest) > 1 && p.rest[0] == '{' && named["digit"].has(rune(p.rest[1]))
}

func (p *parser) atom() *node {
	switch {
	case p.atBound() || strings.IndexByte("*+?", p.rest[0]) >= 0:
		return p.fail("quantifier operand invalid")
	case p.take("("):
		return p.group()
	case p.take("[[:<:]]"):
		return asserting(wordStart)
	case p.take("[[:>:]]"):
		return asserting(wordEnd)
	case p.take("["):
		return p.bracket()
	case p.take("."):
		return p.classNode(&class{negated: true})
	case p.take("^"):
		return p.anchor(textStart, lineStart)
	case p.take("$"):
		return p.anchor(textEnd, lineEnd)
	case p.take(`\`):
		return p.escape()
	default:
		return p.character(p.next())
	}
}

func asserting(a assertion) *node { return &node{kind: assertNode, assertion: a} }

func (p *parser) anchor(ofText, ofLine assertion) *node {
	if p.LineAnchors {
		return asserting(ofLine)
	}
	return asserting(ofText)
}

func (p *parser) character(r rune) *node {
	if p.IgnoreCase && named["alpha"].has(r) {
		c := &class{}
		c.add(r, r)
		return p.classNode(c)
	}
	return &node{kind: literalNode, literal: utf8.AppendRune(nil, r)}
}

var lookarounds = map[string]node{
	"?=": {}, "?!": {negated: true}, "?<=": {behind: true}, "?<!": {behind: true, negated: true},
}

func (p *parser) group() *node {
	n := &node{kind: groupNode}
	for opening, look := range lookarounds {
		if n.kind == groupNode && p.take(opening) {
			*n = look
			n.kind = lookNode
			p.looks++
		}
	}
	if n.kind == groupNode && !p.take("?:") && p.looks == 0 {
		p.groups++
		n.index = p.groups
	}
	if n.children = []*node{p.choice()}; !p.take(")") {
		return p.fail("parentheses () not balanced")
	}
	p.closed[n.index] = n
	if n.kind == lookNode {
		p.looks--
	}
	return n
}

func (p *parser) quantify(atom *node) *node {
	n := &node{kind: repeatNode, children: []*node{atom}, max: unbounded, prefers: most}
	switch {
	case p.take("*"):
	case p.take("+"):
		n.min = 1
	case p.take("?"):
		n.max = 1
	case p.atBound():
		p.bound(n)
	default:
		return atom
	}
	if p.take("?") && n.prefers == most {
		n.prefers = fewest
	}
	return n
}

func (p *parser) bound(n *node) {
	text, rest, closed := strings.Cut(p.rest[1:], "}")
	if p.rest = rest; !closed {
		p.fail("braces {} not balanced")
		return
	}
	low, high, ranged := strings.Cut(text, ",")
	if !ranged {
		high, n.prefers = low, indifferent
	}
	count := func(digits string) int {
		value, err := strconv.ParseUint(digits, 10, 32)
		if err != nil || value > maxCount {
			p.fail("invalid repetition count(s)")
		}
		return int(value)
	}
	if n.min = count(low); high != "" {
		n.max = count(high)
	}
	if n.min > n.max {
		p.fail("invalid repetition count(s)")
	}
}
