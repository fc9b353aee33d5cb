package restate

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// A text is a query's text with its tokens, and the edits that are to be made to it.
type text struct {
	source string
	tokens []*pg.ScanToken
	edits  []edit
}

// An edit replaces the bytes from start up to end. Edits do not overlap.
type edit struct {
	start, end int32
	with       string
}

func scan(source string) (*text, error) {
	scanned, err := pg.Scan(source)
	if err != nil {
		return nil, err
	}
	isComment := func(t *pg.ScanToken) bool { return t.Token == pg.Token_SQL_COMMENT || t.Token == pg.Token_C_COMMENT }
	return &text{source: source, tokens: slices.DeleteFunc(scanned.Tokens, isComment)}, nil
}

// index returns the position of the token that starts at a location.
func (t *text) index(location int32) int {
	i, _ := slices.BinarySearchFunc(t.tokens, location, func(token *pg.ScanToken, at int32) int { return cmp.Compare(token.Start, at) })
	return i
}

// is reports whether there is a token i, and it is one of the given words or marks.
func (t *text) is(i int, words ...string) bool {
	return i >= 0 && i < len(t.tokens) && slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(t.between(i, i), word) })
}

// between returns the text from token first to token last.
func (t *text) between(first, last int) string {
	return t.source[t.tokens[first].Start:t.tokens[last].End]
}

// endOfName returns the last token of the dotted name that starts at token i.
func (t *text) endOfName(i int) int {
	for t.is(i+1, ".") {
		i += 2
	}
	return i
}

// closing returns the parenthesis that closes the one at token i.
func (t *text) closing(i int) int {
	for depth := 0; i < len(t.tokens)-1; i++ {
		if t.is(i, "(") {
			depth++
		} else if t.is(i, ")") {
			depth--
		}
		if depth == 0 {
			break
		}
	}
	return i
}

// endOfTarget returns the last token of the entry of a select list that starts at token i.
func (t *text) endOfTarget(i int) int {
	for depth := 0; i < len(t.tokens); i++ {
		switch {
		case t.is(i-1, ".", "as"): // Any word may be a name here.
		case t.is(i, "(", "[", "case"):
			depth++
		case depth > 0 && t.is(i, ")", "]", "end"):
			depth--
		case depth == 0 && t.endsTarget(i):
			return i - 1
		}
	}
	return i - 1
}

func (t *text) endsTarget(i int) bool {
	switch {
	case t.is(i, "from"):
		return !t.is(i-1, "distinct")
	case t.is(i, "group"):
		return !t.is(i-1, "within")
	case t.is(i, "emit"):
		return t.is(i+1, "on", "every")
	default:
		return t.is(i, ",", ")", "where", "having", "window", "order", "limit", "offset", "fetch", "union", "intersect", "except")
	}
}

// replace puts other text in place of the tokens from first to last.
func (t *text) replace(first, last int, with string) {
	start, end := t.tokens[first].Start, t.tokens[last].End
	// A star or a quoted name needs no space to set it off from a keyword, but what replaces it may.
	if start > 0 && isWordByte(t.source[start-1]) && with != "" && isWordByte(with[0]) {
		with = " " + with
	}
	if int(end) < len(t.source) && isWordByte(t.source[end]) {
		with += " "
	}
	t.edits = append(t.edits, edit{start, end, with})
}

// prepend adds text before token i, and after any that has been added there already.
func (t *text) prepend(i int, more string) {
	start := t.tokens[i].Start
	if start > 0 && isWordByte(t.source[start-1]) {
		more = " " + more
	}
	t.edits = append(t.edits, edit{start, start, more})
}

// append adds text after token i.
func (t *text) append(i int, more string) {
	end := t.tokens[i].End
	if int(end) < len(t.source) && isWordByte(t.source[end]) {
		more += " "
	}
	t.edits = append(t.edits, edit{end, end, more})
}

// remove takes out the tokens from first to last, with the space before them.
func (t *text) remove(first, last int) {
	t.edits = append(t.edits, edit{t.tokens[first-1].End, t.tokens[last].End, ""})
}

func isWordByte(b byte) bool {
	return b == '_' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}

// apply returns the text with its edits.
func (t *text) apply() string {
	slices.SortStableFunc(t.edits, func(a, b edit) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end)) })
	var out strings.Builder
	var done int32
	for _, e := range t.edits {
		out.WriteString(t.source[done:max(done, e.start)])
		out.WriteString(e.with)
		done = max(done, e.end)
	}
	out.WriteString(t.source[done:])
	return out.String()
}

func (t *text) isString(i int) bool {
	return i < len(t.tokens) && (t.tokens[i].Token == pg.Token_SCONST || t.tokens[i].Token == pg.Token_USCONST)
}
