// Package regex matches PostgreSQL's advanced regular expressions.
//
// Go's regexp cannot stand in. It has no back references, look-around or
// shortest match, cannot begin within a string, and allocates for each match.
//
// The matcher backtracks, but tries each branch once at each position, so its
// time is bounded by the pattern's length times the text's. Back references,
// look-around and the rounds of a repeated group have no such bound, and fail past a budget.
// Classes and case follow the C locale.
//
//	parse.go, escape.go, class.go  pattern to tree
//	flavor.go, element.go          POSIX's basic and extended patterns; its names for characters
//	compile.go                     tree to program
//	match.go                       the matcher, which finds where a match ends
//	part.go                        tree to the parts that a match is divided among
//	divide.go                      that division, which sets groups and checks back references
package regex

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/meter"
)

// Options are the flags of a pattern.
type Options struct {
	IgnoreCase bool
	// DotStops keeps . and [^x] from matching a newline.
	DotStops bool
	// LineAnchors lets ^ and $ match at a newline.
	LineAnchors bool
	Expanded    bool
	Literal     bool
	Flavor      Flavor
}

// Set applies a flag's letter, and reports whether it is one.
func (o *Options) Set(letter rune) bool {
	switch letter {
	case 'c', 'i':
		o.IgnoreCase = letter == 'i'
	case 'm', 'n', 'p', 's', 'w':
		o.DotStops, o.LineAnchors = letter != 's' && letter != 'w', letter != 's' && letter != 'p'
	case 't', 'x':
		o.Expanded = letter == 'x'
	case 'q':
		o.Literal = true
	case 'b':
		o.Flavor, o.Literal = Basic, false
	case 'e':
		o.Flavor, o.Literal = Extended, false
	default:
		return false
	}
	return true
}

func invalid(reason string) error {
	return sql.Errorf(sql.InvalidRegularExpression, "invalid regular expression: %s", reason)
}

var errTooComplex = invalid("regular expression is too complex")

// A Regex is a compiled pattern with its scratch memory, for one goroutine.
type Regex struct {
	machine *machine
	divider divider
	// parts is nil if the pattern has no group.
	parts  *part
	groups int
	goal   goal
	// Every match holds literal, at most lead bytes from its start.
	literal  []byte
	lead     int
	anchored bool // a match can begin only where the text does
	first    *class
	// ends is checkAt's memory.
	ends []int32
}

// Compile parses a pattern. The meter counts that work, and that of every search.
func Compile(pattern []byte, options Options, work *meter.Meter) (*Regex, error) {
	p := parser{Options: options, meter: work, rest: string(pattern), closed: map[int]*node{}}
	tree, err := p.parse()
	if err != nil {
		return nil, err
	}
	re := &Regex{groups: p.groups, goal: longest, first: tree.firstClass()}
	if tree.preference() == fewest {
		re.goal = shortest
	}
	re.study(tree)
	if re.machine, err = compile(tree, new(int), work); err != nil {
		return nil, err
	}
	re.parts = partOf(tree)
	re.divider = divider{machine: re.machine, spans: make([]int32, 2*p.groups+2), checks: tree.holds((*node).refers)}
	return re, nil
}

// study finds what lets a search skip ahead.
func (re *Regex) study(tree *node) {
	lead := 0
	for i, n := range tree.flatten() {
		re.anchored = re.anchored || i == 0 && n.kind == assertNode && n.assertion == textStart
		if n.kind == literalNode && len(n.literal) > len(re.literal) {
			re.literal, re.lead = n.literal, lead
		}
		lead = min(lead+n.maxWidth(), unbounded)
	}
}

// Groups returns the number of capturing groups.
func (re *Regex) Groups() int { return re.groups }

// Matches reports whether the pattern occurs in s.
func (re *Regex) Matches(s []byte) (bool, error) {
	spans, err := re.search(s, 0, anyMatch, false)
	return spans != nil, err
}

// Find returns the first match that begins at or after an offset, or nil. Group
// g is s[spans[2g]:spans[2g+1]], both -1 if it took no part, and group 0 is the
// whole. Unless groups is set, only that is valid. The result is valid until the next call.
func (re *Regex) Find(s []byte, from int, groups bool) (spans []int32, err error) {
	return re.search(s, from, re.goal, groups)
}

func (re *Regex) search(s []byte, from int, g goal, groups bool) ([]int32, error) {
	m, literalAt := re.machine, -1
	*m.budget = baseBudget + 2*len(m.program)*(len(s)-from)
	m.forget(from)
	for at := from; at <= len(s) && (at == 0 || !re.anchored); at++ {
		m.meter.Work(1)
		if re.literal != nil && literalAt < at {
			offset := bytes.Index(s[at:], re.literal)
			if offset < 0 {
				break
			}
			if literalAt = at + offset; !re.anchored {
				at = max(at, literalAt-re.lead)
			}
		}
		if at < len(s) && (!utf8.RuneStart(s[at]) || re.first != nil && s[at] < utf8.RuneSelf && !re.first.has(rune(s[at]))) {
			continue
		}
		var found bool
		if re.divider.checks {
			found = re.checkAt(s, at) && (at < len(s) || re.triesEnd(s, from))
		} else {
			found = re.matchAt(s, at, g, groups)
		}
		if *m.budget < 0 {
			return nil, errTooComplex
		}
		if found {
			return re.divider.spans, nil
		}
	}
	return nil, nil
}

// matchAt looks for a match that begins at a position, of a pattern with no back reference.
func (re *Regex) matchAt(s []byte, at int, g goal, groups bool) bool {
	m := re.machine
	m.slide(at)
	end := m.run(s, m.whole(), at, at, len(s), g)
	switch {
	case end < 0:
		return false
	case groups:
		return re.divider.match(s, re.parts, at, end)
	default:
		return re.divider.match(s, nil, at, end)
	}
}

// checkAt is matchAt for a pattern with back references. The machine proposes ends, and dividing the text checks each.
func (re *Regex) checkAt(s []byte, at int) bool {
	m := re.machine
	*m.budget += 8 * len(m.program)
	re.ends = m.allEnds(re.ends, s, m.whole(), at, len(s), re.goal == shortest)
	return slices.ContainsFunc(re.ends, func(end int32) bool { return re.divider.match(s, re.parts, at, int(end)) })
}

// triesEnd reports whether PostgreSQL would find an empty match at the text's end, of a pattern with back references.
// It tries the starts up to the nearest proposed end, goes on after that end, and stops when no character is left.
func (re *Regex) triesEnd(s []byte, from int) bool {
	m := re.machine
	for from < len(s) && !utf8.RuneStart(s[from]) {
		from++
	}
	for *m.budget >= 0 {
		nearest := len(s)
		m.forget(from)
		for at := from; at < nearest; {
			if end := m.run(s, m.whole(), at, at, nearest, shortest); end >= 0 {
				nearest = end
			}
			_, width := utf8.DecodeRune(s[at:])
			at += width
		}
		_, width := utf8.DecodeRune(s[nearest:])
		if from = nearest + width; from == len(s) {
			return width == 0
		}
	}
	return false
}
