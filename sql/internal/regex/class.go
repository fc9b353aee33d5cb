package regex

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A class is a set of characters.
type class struct {
	ascii   [2]uint64
	wide    [][2]rune // ranges above ASCII
	negated bool
}

func (c *class) has(r rune) bool {
	if r < utf8.RuneSelf {
		return (c.ascii[r>>6]>>(r&63)&1 != 0) != c.negated
	}
	return slices.ContainsFunc(c.wide, func(span [2]rune) bool { return span[0] <= r && r <= span[1] }) != c.negated
}

func (c *class) add(low, high rune) {
	for r := low; r <= min(high, utf8.RuneSelf-1); r++ {
		c.ascii[r>>6] |= 1 << (r & 63)
	}
	if high >= utf8.RuneSelf {
		c.wide = append(c.wide, [2]rune{low, high})
	}
}

func (c *class) union(ascii [2]uint64) {
	c.ascii = [2]uint64{c.ascii[0] | ascii[0], c.ascii[1] | ascii[1]}
}

// ranges returns the class of the given pairs of bounds.
func ranges(pairs string) *class {
	c := &class{}
	for ; pairs != ""; pairs = pairs[2:] {
		c.add(rune(pairs[0]), rune(pairs[1]))
	}
	return c
}

var named = map[string]*class{
	"alnum": ranges("09AZaz"), "alpha": ranges("AZaz"), "ascii": ranges("\x00\x7f"), "blank": ranges("\t\t  "),
	"cntrl": ranges("\x00\x1f\x7f\x7f"), "digit": ranges("09"), "graph": ranges("!~"), "lower": ranges("az"),
	"print": ranges(" ~"), "punct": ranges("!/:@[`{~"), "space": ranges("\t\r  "), "upper": ranges("AZ"),
	"word": ranges("09AZaz__"), "xdigit": ranges("09AFaf"),
}

// classNode applies the options to c.
func (p *parser) classNode(c *class) *node {
	if p.IgnoreCase {
		capitals := named["upper"].ascii[1]
		letters := (c.ascii[1] | c.ascii[1]>>32) & capitals
		c.ascii[1] |= letters | letters<<32
	}
	if c.negated && p.DotStops {
		c.add('\n', '\n')
	}
	return &node{kind: classNode, class: c}
}

const (
	badBrackets = "brackets [] not balanced"
	badRange    = "invalid character range"
)

func (p *parser) bracket() *node {
	c := &class{negated: p.take("^")}
	for first := true; first || !p.take("]"); first = false {
		if p.rest == "" {
			return p.fail(badBrackets)
		}
		if !first && p.atRange() {
			return p.fail(badRange)
		}
		low, single := p.member(c)
		if !single {
			continue
		}
		high := low
		if p.atRange() {
			p.next()
			if high, single = p.member(c); !single || high < low {
				return p.fail(badRange)
			}
		}
		c.add(low, high)
	}
	return p.classNode(c)
}

func (p *parser) atRange() bool { return len(p.rest) > 1 && p.rest[0] == '-' && p.rest[1] != ']' }

// member reads one character, or adds a whole class to c.
func (p *parser) member(c *class) (r rune, single bool) {
	switch {
	case p.take("[:"):
		if members := named[p.through(":]")]; members != nil {
			c.union(members.ascii)
		} else {
			p.fail("invalid character class")
		}
		return 0, false
	case p.take("[."):
		return p.element(".]"), true
	case p.take("[="):
		return p.element("=]"), true
	case !p.take(`\`):
		return p.next(), true
	case p.escapedClass(c):
		return 0, false
	default:
		return p.escapedCharacter(), true
	}
}

func (p *parser) through(end string) string {
	text, rest, closed := strings.Cut(p.rest, end)
	if p.rest = rest; !closed {
		p.fail(badBrackets)
	}
	return text
}
