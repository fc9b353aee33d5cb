// Package parser turns SQL text into statements.
//
// PostgreSQL's own grammar, through pg_query_go, parses what PostgreSQL has.
// The streaming statements are parsed by hand over its scanner's tokens, and
// the queries and expressions inside them go back to the grammar.
//
// Read it in this order:
//
//	statement.go, definition.go, session.go, locking.go  the statements
//	parser.go     splitting, and the choice between the two parsers
//	depth.go      the guard that keeps deep nesting from the C grammar
//	inlist.go     the guard that keeps huge IN lists from it
//	token.go      the hand parser's cursor
//	grammar.go    handing a run of tokens to the grammar
//	query.go      EMIT, ASOF and FOR SYSTEM_TIME
//	systemtime.go the time of the last; tablefunction.go has TABLE(TUMBLE(TABLE t, ...))
//	match.go      MATCH_RECOGNIZE; rowpattern.go has its PATTERN
//	dialect.go    the syntax of other streaming databases; qualify.go has QUALIFY
//	create.go, table.go, alter.go, command.go, upstream.go, secret.go, apply.go  statements parsed by hand
//	struct.go     STRUCT<...>; usertype.go has the statements about types
//	function.go   CREATE FUNCTION, and the names of functions; calls.go finds the calls in a tree
//	selection.go  where the names after dots are written
//	script.go     psql's variables, and the lines and words of a script
//	expression.go  parsing and rewording a stored expression
//	hide.go       keeping secrets out of a statement's text and its errors
//	convert*.go   the grammar's statements, as plain structs
package parser

import (
	"regexp"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
)

// Parse returns the statements of text, leaving out empty ones. Its errors are
// *sql.Error. Every position is a byte offset in text.
func Parse(text string) ([]Statement, error) {
	placed, err := ParseScript(text)
	var statements []Statement
	for _, p := range placed {
		statements = append(statements, p.Statement)
	}
	return statements, err
}

// ParseScript is Parse that also says where each statement starts.
func ParseScript(text string) (statements []Placed, err error) {
	// current is the part of the text that an error would be about.
	current := text
	defer func() { err = withoutExcerpt(err, current) }()
	defer sql.Catch(&err)
	src := &source{text: text, edited: []byte(text)}
	for _, tokens := range split(src.liftStructs(scan(text))) {
		current = text[tokens[0].start:max(tokens[0].start, tokens[len(tokens)-1].end)]
		checkDepth(tokens)
		checkInLists(tokens)
		p := &parser{source: src, tokens: tokens, stop: token{start: len(text)}}
		statements = append(statements, Placed{p.wholeStatement(), tokens[0].start})
	}
	return statements, nil
}

// scan returns the tokens of text, without its comments.
func scan(text string) []token {
	if !utf8.ValidString(text) || strings.IndexByte(text, 0) >= 0 {
		panic(sql.Errorf(sql.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8"`))
	}
	result, err := pg.Scan(text)
	if err != nil {
		panic(grammarError(err, text, 0))
	}
	tokens := make([]token, 0, len(result.Tokens))
	for _, t := range result.Tokens {
		if t.Token == pg.Token_PARAM {
			checkParameterEnd(text, int(t.Start), int(t.End))
		}
		if t.Token != pg.Token_SQL_COMMENT && t.Token != pg.Token_C_COMMENT {
			tokens = append(tokens, token{kind: t.Token, keyword: t.KeywordKind, start: int(t.Start), end: int(t.End)})
		}
	}
	return tokens
}

// checkParameterEnd refuses a name that is joined to a parameter, as in $1x. PostgreSQL does, but not pg_query's copy of its scanner.
func checkParameterEnd(text string, start, end int) {
	if junk := nameStart.FindString(text[end:]); junk != "" {
		panic(sql.Errorf(sql.SyntaxError, `trailing junk after parameter at or near "%s%s"`, text[start:end], junk).At(start))
	}
}

var nameStart = regexp.MustCompile(`^[A-Za-z_[:^ascii:]][\w$[:^ascii:]]*`)

// split cuts tokens at the semicolons that are outside parentheses and the bodies of functions.
func split(tokens []token) [][]token {
	var statements [][]token
	start, depth, inBody := 0, 0, false
	for i, t := range tokens {
		depth += t.nesting()
		if inBody {
			inBody = !closesBody(tokens[start:], i-start)
		} else {
			inBody = depth == 0 && opensBody(tokens[start:], i-start)
		}
		if t.kind == semicolon && depth <= 0 && !inBody {
			if i > start {
				statements = append(statements, tokens[start:i])
			}
			start, depth = i+1, 0
		}
	}
	if start < len(tokens) {
		statements = append(statements, tokens[start:])
	}
	return statements
}

// wholeStatement is statement for one that is no part of another.
func (p *parser) wholeStatement() Statement {
	defer (*p).nameOtherSyntax()
	return p.statement()
}

// statement parses all the remaining tokens as one statement.
func (p *parser) statement() Statement {
	if p.done() {
		p.fail()
	}
	text := p.remainingText()
	fields := p.liftAddedFields()
	whole := *p
	s := p.byHand()
	if s == nil {
		*p = whole
		s = p.byGrammar()
	}
	p.expectEnd()
	applyAddedFields(s, fields)
	s.setText(text)
	return s
}

// byHand parses a statement that has, or may hold, syntax that PostgreSQL
// lacks. It returns nil for any other.
func (p *parser) byHand() Statement {
	switch {
	case p.accept("create"):
		return p.create()
	case p.accept("alter", "type"):
		return p.alterEnum()
	case p.accept("alter"):
		return p.alter()
	case p.accept("drop"):
		return p.drop()
	case p.accept("comment", "on"):
		return p.comment()
	case p.at("grant"), p.at("revoke"):
		p.blankGrantedKind()
		return nil
	case p.accept("apply"):
		return p.apply(false)
	case p.accept("explain", "apply"):
		return p.apply(true)
	case p.accept("explain"):
		return p.explain()
	case p.accept("import"):
		return p.importSchema()
	case p.accept("flush"):
		return &Flush{}
	case p.accept("backup"):
		p.expect("to")
		return &Backup{Folder: p.stringConstant()}
	case p.accept("subscribe"):
		return p.subscribe()
	case p.at("copy", "("):
		return p.copyQuery()
	case p.accept("prepare"):
		return p.prepare()
	case p.accept("declare"):
		return p.declare()
	case p.at("fetch"):
		return p.fetch()
	case p.accept("show"):
		return p.show()
	}
	return nil
}
