package parser

import (
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
)

const (
	openParen    = pg.Token_ASCII_40
	closeParen   = pg.Token_ASCII_41
	comma        = pg.Token_ASCII_44
	dot          = pg.Token_ASCII_46
	semicolon    = pg.Token_ASCII_59
	openBracket  = pg.Token_ASCII_91
	closeBracket = pg.Token_ASCII_93
)

// maxNameBytes is the length to which PostgreSQL cuts a name.
const maxNameBytes = 63

// A token is the text from start up to end. The end of the input has kind zero.
type token struct {
	kind       pg.Token
	keyword    pg.KeywordKind
	start, end int
}

func (t token) isWord() bool {
	return t.kind == pg.Token_IDENT || t.kind == pg.Token_UIDENT || t.keyword != pg.KeywordKind_NO_KEYWORD
}

// isName reports whether t can name a table or column with no quotes added.
func (t token) isName() bool { return t.isWord() && t.keyword <= pg.KeywordKind_COL_NAME_KEYWORD }

func (t token) isString() bool { return t.kind == pg.Token_SCONST || t.kind == pg.Token_USCONST }

// nesting returns how t changes the number of open brackets.
func (t token) nesting() int {
	switch t.kind {
	case openParen, openBracket:
		return 1
	case closeParen, closeBracket:
		return -1
	default:
		return 0
	}
}

// A source is the text being parsed.
type source struct {
	text string
	// edited is what the grammar sees: text, with streaming syntax overwritten
	// in place so that no position moves.
	edited []byte
	// structs holds the fields of each STRUCT<...>, by its position.
	structs map[int][]*pg.Node
}

// overwrite replaces the text of tokens by a word, padded with spaces.
func (s *source) overwrite(tokens []token, word string) {
	span := s.edited[tokens[0].start:tokens[len(tokens)-1].end]
	for i := copy(span, word); i < len(span); i++ {
		span[i] = ' '
	}
}

// A parser is a cursor over a run of tokens. Its methods panic with an *sql.Error.
type parser struct {
	*source
	tokens []token
	// stop is the token that follows the run, for errors at its end.
	stop token
}

func (p *parser) done() bool { return len(p.tokens) == 0 }

// peek returns the token i places ahead, or stop.
func (p *parser) peek(i int) token {
	if i < len(p.tokens) {
		return p.tokens[i]
	}
	return p.stop
}

func (p *parser) pos() int { return p.peek(0).start }

func (p *parser) textOf(t token) string { return p.text[t.start:max(t.start, t.end)] }

func (p *parser) remainingText() string {
	return p.text[p.tokens[0].start:p.tokens[len(p.tokens)-1].end]
}

func (p *parser) next() token {
	if p.done() {
		p.fail()
	}
	t := p.tokens[0]
	p.tokens = p.tokens[1:]
	return t
}

// atIndex reports whether the tokens from i on are the given words or punctuation.
func (p *parser) atIndex(i int, words ...string) bool {
	if i+len(words) > len(p.tokens) {
		return false
	}
	for j, word := range words {
		if t := p.tokens[i+j]; t.end-t.start != len(word) || !strings.EqualFold(p.textOf(t), word) {
			return false
		}
	}
	return true
}

func (p *parser) at(words ...string) bool { return p.atIndex(0, words...) }

func (p *parser) accept(words ...string) bool {
	if !p.at(words...) {
		return false
	}
	p.tokens = p.tokens[len(words):]
	return true
}

// acceptLast takes words off the end of the run, if they are there.
func (p *parser) acceptLast(words ...string) bool {
	i := len(p.tokens) - len(words)
	if i < 0 || !p.atIndex(i, words...) {
		return false
	}
	p.tokens, p.stop = p.tokens[:i], p.tokens[i]
	return true
}

func (p *parser) expect(words ...string) {
	for _, word := range words {
		if !p.accept(word) {
			p.fail()
		}
	}
}

func (p *parser) expectEnd() {
	if !p.done() {
		p.fail()
	}
}

// fail reports a syntax error at the next token.
func (p *parser) fail() { panic(p.syntaxError(p.peek(0))) }

func (p *parser) syntaxError(t token) *sql.Error {
	if t.kind == 0 {
		return sql.Errorf(sql.SyntaxError, "syntax error at end of input").At(t.start)
	}
	return sql.Errorf(sql.SyntaxError, `syntax error at or near "%s"`, p.textOf(t)).At(t.start)
}

// refuse reports a feature as unsupported if the next tokens are the given words.
func (p *parser) refuse(feature string, words ...string) {
	if p.at(words...) {
		panic(sql.Unsupported("%s", feature).At(p.pos()))
	}
}

// search returns the index of the first token outside brackets that matches,
// or the number of tokens.
func (p *parser) search(match func(i int) bool) int {
	depth := 0
	for i, t := range p.tokens {
		if depth == 0 && match(i) {
			return i
		}
		depth += t.nesting()
	}
	return len(p.tokens)
}

// find returns the index at which words first come outside brackets, or the number of tokens.
func (p *parser) find(words ...string) int {
	return p.search(func(i int) bool { return p.atIndex(i, words...) })
}

// take removes the next n tokens, and returns a parser of them.
func (p *parser) take(n int) *parser {
	run := &parser{source: p.source, tokens: p.tokens[:n], stop: p.peek(n)}
	p.tokens = p.tokens[n:]
	return run
}

// parenthesized takes a pair of parentheses, and returns a parser of their contents.
func (p *parser) parenthesized() *parser {
	p.expect("(")
	inside := p.take(p.find(")"))
	p.expect(")")
	return inside
}

// list parses a parenthesized list, which may be empty, calling item with a parser of each entry.
func (p *parser) list(item func(*parser)) {
	inside := p.parenthesized()
	for more := !inside.done(); more; more = inside.accept(",") {
		entry := inside.take(inside.find(","))
		item(entry)
		entry.expectEnd()
	}
}

// label takes any word, reserved or not.
func (p *parser) label() Ident {
	if p.done() || !p.peek(0).isWord() {
		p.fail()
	}
	t := p.next()
	name := p.textOf(t)
	switch {
	case t.kind == pg.Token_UIDENT:
		panic(sql.Unsupported("a name with Unicode escapes in this statement").At(t.start))
	case name[0] == '"':
		name = strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
	default:
		name = strings.Map(lowerASCII, name)
	}
	for len(name) > maxNameBytes {
		_, size := utf8.DecodeLastRuneInString(name)
		name = name[:len(name)-size]
	}
	return Ident{Name: name, Pos: t.start}
}

func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

func (p *parser) ident() Ident {
	if !p.peek(0).isName() {
		p.fail()
	}
	return p.label()
}

// identList takes a parenthesized list of names, if one comes next.
func (p *parser) identList() []Ident {
	var idents []Ident
	if p.at("(") {
		p.list(func(entry *parser) { idents = append(idents, entry.ident()) })
	}
	return idents
}

func (p *parser) name() Name {
	first := p.ident()
	name := Name{Name: first.Name, Pos: first.Pos}
	for dots := 0; dots < 2 && p.accept("."); dots++ {
		name.Database, name.Schema, name.Name = name.Schema, name.Name, p.label().Name
	}
	return name
}

func (p *parser) stringConstant() string {
	if p.done() || !p.peek(0).isString() {
		p.fail()
	}
	return p.take(1).expr().Node.GetAConst().GetSval().GetSval()
}
