package regex

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// A Flavor is one of the three syntaxes of a pattern.
type Flavor uint8

// The flavors. The last two are POSIX's.
const (
	Advanced Flavor = iota
	Extended
	Basic
)

// A translator writes one of POSIX's patterns as the advanced one that means the same.
type translator struct {
	*parser
	out strings.Builder
	// last is the operator that was written last, or empty after anything else. A pattern starts as a group does.
	last string
	// open counts the groups that are not yet closed.
	open int
}

// translate replaces the rest of the pattern by its advanced form.
func (p *parser) translate() {
	t := &translator{parser: p, last: "("}
	for p.skipExpanded(); p.rest != ""; p.skipExpanded() {
		p.meter.Work(nodeBytes)
		p.meter.Expect(t.out.Len())
		switch {
		case p.take("["):
			t.copyBracket()
		case p.Flavor == Basic:
			t.basic()
		default:
			t.extended()
		}
	}
	if p.err == nil {
		p.rest = t.out.String()
	}
}

func (t *translator) operator(text string) {
	t.out.WriteString(text)
	t.last = text
}

// literal writes the next character so that it stands for itself, whatever is before it.
func (t *translator) literal() {
	t.last = ""
	if t.rest == "" {
		t.fail(badEscape)
		return
	}
	if r := t.next(); r < utf8.RuneSelf {
		fmt.Fprintf(&t.out, `\u%04x`, r)
	} else {
		t.out.WriteRune(r)
	}
}

func (t *translator) extended() {
	switch c := t.rest[0]; {
	case t.take(`\`):
		t.literal()
	case c == '?' && t.last != "" && strings.Contains("(*+?}", t.last):
		t.fail("quantifier operand invalid")
	case t.atBound():
		t.copyBound("{", "}")
	case t.take("("):
		t.open++
		t.operator("(")
	case t.open > 0 && t.take(")"):
		t.open--
		t.operator(")")
	case strings.IndexByte(".^$|*+?", c) >= 0:
		t.operator(string(t.next()))
	default:
		t.literal()
	}
}

// basicOperators holds the operators of the basic flavor that mean the same everywhere in a pattern.
var basicOperators = [][2]string{{".", "."}, {`\(`, "("}, {`\)`, ")"}, {`\<`, `\m`}, {`\>`, `\M`}}

func (t *translator) basic() {
	for _, op := range basicOperators {
		if t.take(op[0]) {
			t.operator(op[1])
			return
		}
	}
	switch c := t.rest[0]; {
	case c == '^' && t.last == "(", c == '*' && t.last != "(" && t.last != "^", c == '$' && t.endsGroup():
		t.operator(string(t.next()))
	case strings.HasPrefix(t.rest, `\{`):
		t.copyBound(`\{`, `\}`)
	case t.take(`\`) && t.leading("123456789", 1) != "":
		t.operator(`\` + string(t.next()))
	default:
		t.literal()
	}
}

// endsGroup reports whether the next character is the last of its group or of the pattern.
func (t *translator) endsGroup() bool {
	after := *t.parser
	after.next()
	after.skipExpanded()
	return after.rest == "" || after.take(`\)`)
}

func (t *translator) copyBound(opening, closing string) {
	t.take(opening)
	counts, rest, closed := strings.Cut(t.rest, closing)
	t.rest = rest
	switch {
	case !closed:
		t.fail("braces {} not balanced")
	case strings.Trim(counts, "0123456789,") != "":
		t.fail("invalid repetition count(s)")
	}
	t.out.WriteString("{0" + counts) // The basic flavor may leave the first count out.
	t.operator("}")
}

// copyBracket copies what follows [. A backslash there is no escape.
func (t *translator) copyBracket() {
	whole := t.rest
	t.take("^")
	for t.take("]"); !t.take("]"); {
		switch {
		case t.rest == "":
			t.fail(badBrackets)
			return
		case t.take("[:"):
			t.through(":]")
		case t.take("[."):
			t.through(".]")
		case t.take("[="):
			t.through("=]")
		default:
			t.next()
		}
	}
	t.out.WriteString("[" + escapeBackslashes.Replace(whole[:len(whole)-len(t.rest)]))
	t.last = ""
}

var escapeBackslashes = strings.NewReplacer(`[.\.]`, `[.\.]`, `[=\=]`, `[=\=]`, `\`, `\\`)
