package regex

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

const badEscape = `invalid escape \ sequence`

var (
	escapedAssertions = map[byte]assertion{'A': textStart, 'Z': textEnd, 'm': wordStart, 'M': wordEnd, 'y': wordEdge, 'Y': notWordEdge}
	escapedClasses    = map[byte]string{'d': "digit", 's': "space", 'w': "word"}
	escapedCharacters = map[rune]rune{'a': 7, 'b': 8, 'B': '\\', 'e': 27, 'f': 12, 'n': 10, 'r': 13, 't': 9, 'v': 11}
)

// escape reads what follows a backslash outside brackets.
func (p *parser) escape() *node {
	if p.rest == "" {
		return p.fail(badEscape)
	}
	if a, ok := escapedAssertions[p.rest[0]]; ok {
		p.next()
		return asserting(a)
	}
	if c := new(class); p.escapedClass(c) {
		return p.classNode(c)
	}
	digits := p.leading("0123456789", len(p.rest))
	if index, _ := strconv.Atoi(digits); digits != "" && digits[0] != '0' && (len(digits) == 1 || index <= p.groups) {
		if p.rest = p.rest[len(digits):]; p.looks > 0 || p.closed[index] == nil {
			return p.fail("invalid backreference number")
		}
		return &node{kind: referenceNode, index: index, group: p.closed[index], ignoreCase: p.IgnoreCase}
	}
	return p.character(p.escapedCharacter())
}

// escapedClass adds \d, \W or the like to c, if one is next.
func (p *parser) escapedClass(c *class) bool {
	if p.rest == "" || !named["alpha"].has(rune(p.rest[0])) || escapedClasses[p.rest[0]|0x20] == "" {
		return false
	}
	ascii := named[escapedClasses[p.rest[0]|0x20]].ascii
	if p.next() < 'a' {
		ascii = [2]uint64{^ascii[0], ^ascii[1]}
		c.add(utf8.RuneSelf, utf8.MaxRune)
	}
	c.union(ascii)
	return true
}

// leading returns the run of up to limit bytes from set that comes next.
func (p *parser) leading(set string, limit int) string {
	return p.rest[:min(len(p.rest)-len(strings.TrimLeft(p.rest, set)), limit)]
}

func (p *parser) escapedCharacter() rune {
	if octal := p.leading("01234567", 3); len(octal) > 1 || octal == "0" {
		if len(octal) == 3 && octal[0] > '3' {
			octal = octal[:2]
		}
		return p.number(octal, 8, 1)
	}
	const hex = "0123456789abcdefABCDEF"
	atEnd := p.rest == ""
	r := p.next()
	switch c, known := escapedCharacters[r]; {
	case known:
		return c
	case r == 'c' && p.rest != "":
		return p.next() & 31
	case r == 'u':
		return p.number(p.leading(hex, 4), 16, 4)
	case r == 'U':
		return p.number(p.leading(hex, 8), 16, 8)
	case r == 'x':
		return p.number(p.leading(hex, maxCount), 16, 1)
	case atEnd || named["alnum"].has(r):
		p.fail(badEscape)
	}
	return r
}

func (p *parser) number(digits string, base, least int) rune {
	p.rest = p.rest[len(digits):]
	code, err := strconv.ParseInt(digits, base, 32)
	if err != nil || len(digits) < least {
		p.fail(badEscape)
	}
	return rune(code)
}
