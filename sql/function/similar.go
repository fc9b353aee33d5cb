package function

import (
	"bytes"

	"github.com/weirdb/weir/sql"
)

func init() {
	register("Pattern matching",
		def("similar_to_escape(text) text", append1(func(dst, pattern []byte) ([]byte, error) { return similarToRegex(dst, pattern, []byte(`\`)) })),
		def("similar_to_escape(text, text) text", append2(similarToRegex)),
		def("similar_escape(text, text) text", values(similarEscape)).lax(),
		def("substring(text, text, text) text", call3(similarSubstring)),
	)
}

var (
	similarSigns = map[byte]string{'%': ".*", '_': ".", '(': "(?:", '\\': `\\`, '.': `\.`, '^': `\^`, '$': `\$`}
	// The escaped quotes of SUBSTRING end a part that takes as little as it
	// can, and then the part that is captured.
	similarSeparators = []string{"){1,1}?(", "){1,1}(?:"}
)

// similarEscape takes a NULL escape for the backslash.
func similarEscape(c *Call, args []sql.Value) ([]byte, error) {
	switch {
	case args[0].Null:
		return nil, errNull
	case args[1].Null:
		return similarToRegex(c.Buffer(), args[0].Bytes, []byte(`\`))
	}
	return similarToRegex(c.Buffer(), args[0].Bytes, args[1].Bytes)
}

// similarToRegex translates a pattern of SIMILAR TO.
func similarToRegex(dst, pattern, escape []byte) ([]byte, error) {
	if err := checkEscape(escape); err != nil {
		return nil, err
	}
	dst = append(dst, "^(?:"...)
	var brackets bracketTracker
	for escaped, separators := false, similarSeparators; len(pattern) > 0; {
		char := firstCharacter(pattern)
		pattern = pattern[len(char):]
		switch {
		case escaped && char[0] == '"' && brackets.depth == 0:
			if len(separators) == 0 {
				return nil, sql.Errorf(sql.InvalidUseOfEscapeCharacter, "SQL regular expression may not contain more than two escape-double-quote separators")
			}
			dst, separators, escaped = append(dst, separators[0]...), separators[1:], false
		case escaped:
			dst, escaped, brackets.members = append(append(dst, '\\'), char...), false, true
		case bytes.Equal(char, escape):
			escaped = true
		case brackets.inside(char[0]) && char[0] != '\\' || similarSigns[char[0]] == "":
			dst = append(dst, char...)
		default:
			dst = append(dst, similarSigns[char[0]]...)
		}
	}
	return append(dst, ")$"...), nil
}

// A bracketTracker follows bracket expressions, in which signs mean themselves.
type bracketTracker struct {
	depth            int
	negated, members bool
}

func (t *bracketTracker) inside(b byte) bool {
	switch {
	case t.depth == 0 && b == '[':
		*t = bracketTracker{depth: 1}
	case t.depth == 0:
		return false
	case b == ']' && t.members:
		t.depth--
	case b == '^' && !t.negated:
		t.negated = true
	case b == '[':
		t.depth, t.members = t.depth+1, true
	default:
		t.members = true
	}
	return true
}

func similarSubstring(c *Call, s, pattern, escape []byte) (sql.Value, error) {
	translated, err := similarToRegex(c.Buffer(), pattern, escape)
	if err != nil {
		return sql.Null, err
	}
	return regexSubstring(c, s, translated)
}
