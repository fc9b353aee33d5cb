package parser

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/pattern"
)

// maxVariables bounds the variables of a row pattern, since each row is tested for each.
const maxVariables = 250

// A patternParser parses the inside of PATTERN (...).
type patternParser struct {
	*parser
	variables []string
}

// parsePattern parses all the remaining tokens as a row pattern. It also returns the names of its variables.
func parsePattern(p *parser) (*pattern.Node, []string) {
	pos := p.pos()
	r := &patternParser{parser: &parser{source: p.source, tokens: p.patternTokens(), stop: p.stop}}
	root := r.alternation()
	r.expectEnd()
	if _, err := pattern.Compile(root); err != nil {
		panic(pattern.ErrTooLarge.At(pos))
	}
	return root, r.variables
}

// patternTokens returns the remaining tokens with a token for each mark. The scanner takes +? for one operator, and a$ for a name.
func (p *parser) patternTokens() []token {
	var tokens []token
	for _, t := range p.tokens {
		marks := t.start
		if t.isWord() || t.isString() || t.kind == pg.Token_ICONST || t.kind == pg.Token_FCONST {
			marks = t.end
			for t.isWord() && p.text[marks-1] == '$' {
				marks--
			}
			tokens = append(tokens, token{kind: t.kind, keyword: t.keyword, start: t.start, end: marks})
		}
		for i := marks; i < t.end; i++ {
			tokens = append(tokens, token{kind: pg.Token_Op, start: i, end: i + 1})
		}
	}
	return tokens
}

func (r *patternParser) alternation() *pattern.Node {
	items := []*pattern.Node{r.sequence()}
	for r.accept("|") {
		items = append(items, r.sequence())
	}
	return combine(pattern.Alternation, items)
}

func (r *patternParser) sequence() *pattern.Node {
	items := []*pattern.Node{r.quantified()}
	for !r.done() && !r.at("|") && !r.at(")") && !r.at(",") && !r.at("-") {
		items = append(items, r.quantified())
	}
	return combine(pattern.Sequence, items)
}

func combine(kind pattern.Kind, items []*pattern.Node) *pattern.Node {
	if len(items) == 1 {
		return items[0]
	}
	return &pattern.Node{Kind: kind, Items: items}
}

func (r *patternParser) quantified() *pattern.Node {
	item := r.primary()
	n := &pattern.Node{Kind: pattern.Repetition, Items: []*pattern.Node{item}, Max: pattern.Unbounded}
	switch {
	case r.accept("*"):
	case r.accept("+"):
		n.Min = 1
	case r.accept("?"):
		n.Max = 1
	case r.at("{") && !r.at("{", "-"):
		r.bounds(n)
	default:
		return item
	}
	n.Reluctant = r.accept("?")
	return n
}

// bounds takes {n}, {n,}, {,m} or {n,m}.
func (r *patternParser) bounds(n *pattern.Node) {
	pos := r.next().start
	if !r.at(",") {
		n.Min = r.count()
	}
	if !r.accept(",") {
		n.Max = n.Min
	} else if !r.at("}") {
		n.Max = r.count()
	}
	r.expect("}")
	switch {
	case n.Max == 0:
		panic(sql.Errorf(sql.SyntaxError, "the upper bound of a quantifier must be greater than zero").At(pos))
	case n.Max != pattern.Unbounded && n.Max < n.Min:
		panic(sql.Errorf(sql.SyntaxError, "the lower bound of a quantifier must not be greater than its upper bound").At(pos))
	}
}

func (r *patternParser) count() int {
	if r.done() || r.peek(0).kind != pg.Token_ICONST {
		r.fail()
	}
	t := r.next()
	count, err := strconv.Atoi(r.textOf(t))
	switch {
	case err != nil:
		panic(r.syntaxError(t))
	case count > pattern.MaxStates:
		panic(pattern.ErrTooLarge.At(t.start))
	}
	return count
}

func (r *patternParser) primary() *pattern.Node {
	switch {
	case r.accept("^"):
		return &pattern.Node{Kind: pattern.Start}
	case r.accept("$"):
		return &pattern.Node{Kind: pattern.End}
	case r.accept("(", ")"):
		return &pattern.Node{Kind: pattern.Sequence}
	case r.accept("("):
		n := r.alternation()
		r.expect(")")
		return n
	case r.accept("{", "-"):
		n := &pattern.Node{Kind: pattern.Exclusion, Items: []*pattern.Node{r.alternation()}}
		r.expect("-", "}")
		return n
	case r.accept("permute", "("):
		n := &pattern.Node{Kind: pattern.Permutation}
		for more := true; more; more = r.accept(",") {
			n.Items = append(n.Items, r.alternation())
		}
		r.expect(")")
		return n
	default:
		return &pattern.Node{Kind: pattern.Variable, Variable: r.variable(r.ident())}
	}
}

// variable returns the number of a variable, which it adds if it is new.
func (r *patternParser) variable(name Ident) int {
	if i := slices.Index(r.variables, name.Name); i >= 0 {
		return i
	}
	if len(r.variables) == maxVariables {
		panic(sql.Errorf(sql.StatementTooComplex, "a row pattern can have at most %d variables", maxVariables).At(name.Pos))
	}
	r.variables = append(r.variables, name.Name)
	return len(r.variables) - 1
}
