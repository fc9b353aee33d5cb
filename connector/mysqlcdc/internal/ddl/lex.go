package ddl

import "strings"

// These are the bits of sql_mode that change how a statement is read.
const (
	modeANSIQuotes         = 1 << 2
	modeNoBackslashEscapes = 1 << 20
)

type token struct {
	kind tokenKind
	// text is without its quotes.
	text string
}

type tokenKind int

const (
	// A word is a keyword, a number, or a name with no quotes.
	word tokenKind = iota
	quotedName
	literal
	symbol
)

// lex divides a statement into tokens, and drops its comments.
func lex(text string, sqlMode uint64) (all tokens) {
	// conditional is set within /*! … */, whose text is part of the statement. MySQL logs one that it has skipped as a plain comment.
	conditional := false
	for text != "" {
		c := text[0]
		switch {
		case c <= ' ':
			text = text[1:]
		case c == '#', strings.HasPrefix(text, "--") && (len(text) == 2 || text[2] <= ' '):
			_, text, _ = strings.Cut(text, "\n")
		case strings.HasPrefix(text, "/*!"):
			text, conditional = strings.TrimLeft(text[3:], "0123456789"), true
		case strings.HasPrefix(text, "/*"):
			_, text, _ = strings.Cut(text[2:], "*/")
		case conditional && strings.HasPrefix(text, "*/"):
			text, conditional = text[2:], false
		case c == '`', c == '"' && sqlMode&modeANSIQuotes != 0:
			var name string
			name, text = cutQuoted(text, false)
			all = append(all, token{quotedName, name})
		case c == '\'', c == '"':
			var value string
			value, text = cutQuoted(text, sqlMode&modeNoBackslashEscapes == 0)
			all = append(all, token{literal, value})
		case inWord(rune(c)):
			rest := strings.TrimLeftFunc(text, inWord)
			all = append(all, token{word, text[:len(text)-len(rest)]})
			text = rest
		default:
			all = append(all, token{symbol, text[:1]})
			text = text[1:]
		}
	}
	return all
}

func inWord(r rune) bool {
	return r >= 0x80 || r == '_' || r == '$' || (r >= '0' && r <= '9') || (r|0x20 >= 'a' && r|0x20 <= 'z')
}

// cutQuoted divides text after the quoted part that begins it. A quote within that is doubled.
func cutQuoted(text string, backslashEscapes bool) (inside, rest string) {
	quote := text[0]
	var unquoted strings.Builder
	for i := 1; i < len(text); i++ {
		last := i+1 == len(text)
		switch {
		case text[i] == quote && (last || text[i+1] != quote):
			return unquoted.String(), text[i+1:]
		case text[i] == quote, text[i] == '\\' && backslashEscapes && !last:
			i++
		}
		unquoted.WriteByte(text[i])
	}
	return unquoted.String(), ""
}

// tokens is what is left of a statement or a clause.
type tokens []token

// startsWith reports whether some keywords or symbols come next.
func (t tokens) startsWith(sequence ...string) bool {
	if len(t) < len(sequence) {
		return false
	}
	for i, text := range sequence {
		if (t[i].kind != word && t[i].kind != symbol) || !strings.EqualFold(t[i].text, text) {
			return false
		}
	}
	return true
}

// take passes some keywords or symbols if they come next.
func (t *tokens) take(sequence ...string) bool {
	if !t.startsWith(sequence...) {
		return false
	}
	*t = (*t)[len(sequence):]
	return true
}

// takeAny passes one of some keywords if it comes next.
func (t *tokens) takeAny(choices ...string) bool {
	for _, choice := range choices {
		if t.take(choice) {
			return true
		}
	}
	return false
}

// takeName passes a name and returns it. It is empty if none comes next.
func (t *tokens) takeName() string {
	if len(*t) == 0 || ((*t)[0].kind != word && (*t)[0].kind != quotedName) {
		return ""
	}
	name := (*t)[0].text
	*t = (*t)[1:]
	return name
}

// after returns what follows the first run of some keywords.
func (t tokens) after(sequence ...string) (rest tokens, found bool) {
	for rest = t; len(rest) > 0; rest = rest[1:] {
		if rest.take(sequence...) {
			return rest, true
		}
	}
	return nil, false
}

// has reports whether some keywords come in a run anywhere.
func (t tokens) has(sequence ...string) bool {
	_, found := t.after(sequence...)
	return found
}

// list divides the tokens at the commas that are outside parentheses. It ends at a parenthesis that it did not open.
func (t tokens) list() (items []tokens) {
	depth, start := 0, 0
	for i := range t {
		switch rest := t[i:]; {
		case rest.startsWith("("):
			depth++
		case rest.startsWith(")") && depth == 0:
			return append(items, t[start:i])
		case rest.startsWith(")"):
			depth--
		case rest.startsWith(",") && depth == 0:
			items = append(items, t[start:i])
			start = i + 1
		}
	}
	return append(items, t[start:])
}
