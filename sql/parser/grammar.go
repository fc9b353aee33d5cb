package parser

import (
	"errors"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	pgparser "github.com/pganalyze/pg_query_go/v6/parser"

	"github.com/weirdb/weir/sql"
)

// grammar hands all the remaining tokens to PostgreSQL's grammar, between a
// prefix and a suffix that make one statement of them.
func (p *parser) grammar(prefix, suffix string) Tree[*pg.Node] {
	if p.done() {
		p.fail()
	}
	matches := p.liftMatches()
	lifted := p.lift()
	start, end := p.tokens[0].start, p.tokens[len(p.tokens)-1].end
	text := prefix + string(p.edited[start:end]) + suffix
	offset := start - len(prefix)
	result, err := pg.Parse(text)
	if err != nil && p.liftDialects(&lifted) {
		text = prefix + string(p.edited[start:end]) + suffix
		result, err = pg.Parse(text)
	}
	if err != nil {
		failure := grammarError(err, text, offset)
		if failure.Position > end && strings.HasPrefix(failure.Message, "syntax error") {
			failure = p.syntaxError(p.stop)
		}
		panic(failure)
	}
	if len(result.Stmts) != 1 {
		p.fail()
	}
	tree := Tree[*pg.Node]{Node: result.Stmts[0].Stmt, Offset: offset}
	tree.Marks = lifted.place(p, tree)
	p.placeStructs(tree)
	tree.Marks.Matches = matches.place(tree)
	tree.Marks.Qualify = lifted.placeQualifies(p, tree)
	tree.Marks.Overwritten = string(p.edited[start:end]) != p.text[start:end]
	p.tokens = nil
	return tree
}

// grammarError converts an error about text, which starts at offset. The
// library counts characters, and does not pass the SQLSTATE on.
func grammarError(err error, text string, offset int) *sql.Error {
	var cause *pgparser.Error
	if !errors.As(err, &cause) {
		return sql.Errorf(sql.StatementTooComplex, "statement is too complex: %v", err)
	}
	failure := sql.Errorf(grammarCode(cause.Message), "%s", cause.Message)
	if cause.Cursorpos <= 0 {
		return failure
	}
	characters := 0
	for i := range text {
		if characters++; characters == cause.Cursorpos {
			return failure.At(offset + i)
		}
	}
	return failure.At(offset + len(text))
}

func grammarCode(message string) sql.Code {
	switch {
	case strings.HasPrefix(message, "syntax error"):
		return sql.SyntaxError
	case strings.HasPrefix(message, "frame "):
		return sql.WindowingError
	case strings.HasPrefix(message, "precision for type"):
		return sql.InvalidParameterValue
	case strings.HasPrefix(message, "invalid byte sequence"):
		return sql.CharacterNotInRepertoire
	case strings.HasSuffix(message, " implemented"), strings.HasSuffix(message, " supported"), strings.Contains(message, " constraints cannot be marked "),
		strings.HasPrefix(message, "only string constants"):
		return sql.FeatureNotSupported
	default:
		return sql.SyntaxError
	}
}

// subtree returns a node that lies inside tree.
func subtree[N any](tree Tree[*pg.Node], node N) Tree[N] {
	return Tree[N]{Node: node, Offset: tree.Offset, Marks: tree.Marks}
}

// expr parses all the remaining tokens as one expression.
func (p *parser) expr() *Expr {
	// Nothing may close the prefix's parenthesis, or make a list of its contents.
	if i := min(p.find(")"), p.find(",")); p.done() || i < len(p.tokens) {
		panic(p.syntaxError(p.peek(i)))
	}
	e := &Expr{Text: p.remainingText(), Pos: p.pos()}
	tree := p.grammar("SELECT (", ")")
	e.Tree = subtree(tree, tree.Node.GetSelectStmt().TargetList[0].GetResTarget().Val)
	return e
}

// typeName parses all the remaining tokens as a type.
func (p *parser) typeName() *TypeName {
	if i := p.find(")"); i < len(p.tokens) {
		panic(p.syntaxError(p.peek(i)))
	}
	tree := p.grammar("SELECT CAST(NULL AS ", ")")
	cast := tree.Node.GetSelectStmt().TargetList[0].GetResTarget().Val.GetTypeCast()
	return &TypeName{subtree(tree, cast.TypeName)}
}

// ParseType parses the name of a type, such as "varchar(10)[]".
func ParseType(text string) (name *TypeName, err error) {
	defer sql.Catch(&err)
	return parserOf(text).typeName(), nil
}

// parserOf returns a parser of a text that is less than a statement.
func parserOf(text string) *parser {
	src := &source{text: text, edited: []byte(text)}
	tokens := src.liftStructs(scan(text))
	checkDepth(tokens)
	return &parser{source: src, tokens: tokens, stop: token{start: len(text)}}
}

// deparse writes an expression as SQL.
func deparse(node *pg.Node) string {
	var text string
	node, structs := withoutStructs(node)
	tree, err := pg.Parse("SELECT NULL")
	if err == nil {
		tree.Stmts[0].Stmt.GetSelectStmt().TargetList[0].GetResTarget().Val = node
		text, err = pg.Deparse(tree)
	}
	if err != nil {
		panic(sql.Unsupported("this expression (%v)", err))
	}
	return structs.Replace(strings.TrimPrefix(text, "SELECT "))
}
