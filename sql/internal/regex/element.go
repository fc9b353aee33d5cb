package regex

import (
	"strings"
	"unicode/utf8"
)

// characterNames holds POSIX's names for characters, in runs that start at the key. Slashes part a character's synonyms.
var characterNames = map[rune]string{
	0: `NUL SOH STX ETX EOT ENQ ACK BEL/alert BS/backspace HT/tab LF/newline VT/vertical-tab FF/form-feed CR/carriage-return
		SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC IS4/FS IS3/GS IS2/RS IS1/US`,
	' ': `space exclamation-mark quotation-mark number-sign dollar-sign percent-sign ampersand apostrophe
		left-parenthesis right-parenthesis asterisk plus-sign comma hyphen/hyphen-minus period/full-stop slash/solidus`,
	'0': `zero one two three four five six seven eight nine
		colon semicolon less-than-sign equals-sign greater-than-sign question-mark commercial-at`,
	'[': `left-square-bracket backslash/reverse-solidus right-square-bracket circumflex/circumflex-accent underscore/low-line grave-accent`,
	'{': `left-brace/left-curly-bracket vertical-line right-brace/right-curly-bracket tilde DEL`,
}

var charactersByName = func() map[string]rune {
	byName := map[string]rune{}
	for first, run := range characterNames {
		for i, synonyms := range strings.Fields(run) {
			for name := range strings.SplitSeq(synonyms, "/") {
				byName[name] = first + rune(i)
			}
		}
	}
	return byName
}()

// element reads a collating element, which is a character or its name, through the given end.
func (p *parser) element(end string) rune {
	text := p.through(end)
	if r, ok := charactersByName[text]; ok {
		return r
	}
	r, size := utf8.DecodeRuneInString(text)
	if size == 0 || size != len(text) {
		p.fail("invalid collating element")
	}
	return r
}
