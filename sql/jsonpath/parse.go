package jsonpath

import (
	"strings"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/internal/regex"
	"github.com/weirdb/weir/sql/json"
	"github.com/weirdb/weir/sql/meter"
	"github.com/weirdb/weir/sql/numeric"
)

const (
	// maxDepth bounds the nesting of a path, and its chains of operators.
	maxDepth = 1000
	// maxBytes bounds the text of a path, whose tree is some hundred times as large.
	maxBytes = 1 << 20
	// tokenWork is what a meter counts for a token.
	tokenWork = 64
)

var (
	errDepth    = sql.Errorf(sql.StatementTooComplex, "jsonpath is nested more than %d levels deep", maxDepth)
	errTooLarge = sql.Errorf(sql.ProgramLimitExceeded, "a jsonpath may have at most %d MiB", maxBytes>>20)
)

// A parser reads a path by the precedence of its operators. It panics with an *sql.Error.
type parser struct {
	scanner
	// token is the first that has not been used.
	token
	meter *meter.Meter
	// These count the expressions, filters and subscripts that are open.
	depth, filters, subscripts int
	// misplaced is the error of the first @ or last that stands where it has no meaning. A syntax error comes before it.
	misplaced *sql.Error
}

func parse(text []byte, m *meter.Meter) (_ *Path, err error) {
	defer sql.Catch(&err)
	p := parser{scanner: scanner{string(text)}, meter: m}
	p.advance()
	if p.kind == endToken {
		return nil, sql.Errorf(sql.InvalidTextRepresentation, `invalid input syntax for type jsonpath: "%s"`, string(text))
	}
	path := &Path{Strict: p.accept("strict")}
	if !path.Strict {
		p.accept("lax")
	}
	path.Expr = p.expression(0)
	p.require(p.kind == endToken)
	if p.misplaced != nil {
		return nil, p.misplaced
	}
	return path, nil
}

// advance returns the current token, and moves to the next.
func (p *parser) advance() token {
	p.meter.Work(tokenWork)
	used := p.token
	p.token = p.next()
	return used
}

// is reports whether the token is a symbol, or a keyword in any case.
func (t token) is(text string) bool {
	isWord := text[0] >= 'a' && text[0] <= 'z'
	if isWord {
		return t.kind == wordToken && len(t.text) == len(text) && strings.EqualFold(t.text, text)
	}
	return t.kind == symbolToken && t.text == text
}

func (p *parser) accept(text string) bool {
	found := p.is(text)
	if found {
		p.advance()
	}
	return found
}

func (p *parser) require(ok bool) {
	if !ok {
		panic(syntaxError("syntax error", p.near))
	}
}

func (p *parser) expect(text string) { p.require(p.accept(text)) }

func (p *parser) expectKind(kind tokenKind) string {
	p.require(p.kind == kind)
	return p.advance().text
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// isPredicate reports whether e can be an operand of &&. With steps after it, a predicate is a value like any other.
func (e *Expr) isPredicate() bool { return e.Op.IsPredicate() && len(e.Steps) == 0 }

func (p *parser) predicate() *Expr {
	e := p.expression(0)
	p.require(e.isPredicate())
	return e
}

// value reads an expression that is no predicate.
func (p *parser) value() *Expr {
	e := p.expression(additive)
	p.require(!e.isPredicate())
	return e
}

// The precedences, from the loosest.
const (
	disjunctive = iota
	conjunctive
	comparative
	additive
	multiplicative
	signed
	primary
)

func (op Op) precedence() int {
	switch op {
	case Or:
		return disjunctive
	case And:
		return conjunctive
	case Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, StartsWith:
		return comparative
	case Add, Subtract:
		return additive
	case Multiply, Divide, Modulo:
		return multiplicative
	case Plus, Minus:
		return signed
	default:
		return primary
	}
}

var infixes = map[string]Op{
	"||": Or, "&&": And, "==": Equal, "!=": NotEqual, "<>": NotEqual, "<": Less, "<=": LessOrEqual, ">": Greater, ">=": GreaterOrEqual,
	"+": Add, "-": Subtract, "*": Multiply, "/": Divide, "%": Modulo,
}

// infix returns the operator that the current token starts, if there is one.
func (p *parser) infix() (op Op, precedence int, ok bool) {
	switch {
	case p.is("starts"):
		return StartsWith, comparative, true
	case p.is("like_regex"):
		return LikeRegex, comparative, true
	}
	op, ok = infixes[p.text]
	return op, op.precedence(), ok && p.kind == symbolToken
}

func operation(op Op, left, right *Expr) *Expr {
	e := &Expr{Op: op, Left: left, Right: right, height: left.height + 1}
	if right != nil {
		e.height = max(e.height, right.height+1)
	}
	if e.height > maxDepth {
		panic(errDepth)
	}
	return e
}

// expression reads operands, and the operators between them that bind at least as tightly as loosest.
func (p *parser) expression(loosest int) *Expr {
	// The canonical text may have a sign or an operator and a parenthesis for each level, and must be read again.
	if p.depth++; p.depth > 4*maxDepth {
		panic(errDepth)
	}
	defer func() { p.depth-- }()
	left := p.operand()
	for {
		op, precedence, ok := p.infix()
		if !ok || precedence < loosest {
			return left
		}
		joinsPredicates := precedence < comparative
		p.require(left.isPredicate() == joinsPredicates)
		p.advance()
		switch op {
		case StartsWith:
			left = operation(op, left, p.prefix())
		case LikeRegex:
			left = p.likeRegex(left)
		default:
			left = operation(op, left, p.expression(precedence+1))
			p.require(left.Right.isPredicate() == joinsPredicates)
		}
	}
}

// prefix reads what follows "starts".
func (p *parser) prefix() *Expr {
	p.expect("with")
	p.require(p.kind == stringToken || p.kind == variableToken)
	return p.leaf()
}

func (p *parser) likeRegex(subject *Expr) *Expr {
	e := operation(LikeRegex, subject, nil)
	e.Text = []byte(p.expectKind(stringToken))
	var flags string
	if p.accept("flag") {
		flags = p.expectKind(stringToken)
	}
	const known = "ismxq"
	if others := strings.TrimLeft(flags, known); others != "" {
		panic(errInput.WithDetail(`Unrecognized flag character "%c" in LIKE_REGEX predicate.`, []rune(others)[0]))
	}
	for _, letter := range known {
		if strings.ContainsRune(flags, letter) {
			e.Flags += string(letter)
		}
	}
	has := func(letter string) bool { return strings.Contains(e.Flags, letter) }
	if has("x") && !has("q") {
		panic(sql.Errorf(sql.FeatureNotSupported, `XQuery "x" flag (expanded regular expressions) is not implemented`))
	}
	var err error
	options := regex.Options{IgnoreCase: has("i"), DotStops: !has("s"), LineAnchors: has("m"), Literal: has("q")}
	e.Regex, err = regex.Compile(e.Text, options, p.meter)
	check(err)
	return e
}

var errInput = sql.Errorf(sql.SyntaxError, "invalid input syntax for type jsonpath")

func (p *parser) operand() *Expr {
	switch {
	case p.accept("+"):
		return p.signed(Plus)
	case p.accept("-"):
		return p.signed(Minus)
	case p.accept("!"):
		if p.is("exists") {
			return operation(Not, p.exists(), nil)
		}
		return operation(Not, p.parenthesized(p.predicate), nil)
	case p.is("exists"):
		return p.exists()
	case !p.is("("):
		return p.steps(p.leaf())
	}
	e := p.parenthesized(func() *Expr { return p.expression(0) })
	if e.isPredicate() && p.accept("is") {
		p.expect("unknown")
		return operation(IsUnknown, e, nil)
	}
	return p.steps(e)
}

func (p *parser) parenthesized(inner func() *Expr) *Expr {
	p.expect("(")
	e := inner()
	p.expect(")")
	return e
}

func (p *parser) exists() *Expr {
	p.advance()
	return operation(Exists, p.parenthesized(p.value), nil)
}

// signed reads the operand of a sign. A sign before a number becomes part of it.
func (p *parser) signed(op Op) *Expr {
	e := p.expression(signed)
	p.require(!e.isPredicate())
	if e.Op != Literal || e.Value.Kind() != json.Number || len(e.Steps) > 0 {
		return operation(op, e, nil)
	}
	if op == Minus {
		e.Value = negated(e.Value)
	}
	return e
}

func negated(number json.Binary) json.Binary {
	return numeric.Neg([]byte{byte(json.Number)}, number.Scalar())
}

func parseNumber(text string) json.Binary {
	number, err := numeric.Parse([]byte{byte(json.Number)}, []byte(text))
	check(err)
	return number
}

// constants are the only keywords that must be in lower case.
var constants = map[string]json.Binary{"null": json.NullValue, "true": json.True, "false": json.False}

func (p *parser) leaf() *Expr {
	e := &Expr{Op: Literal}
	switch {
	case p.kind == stringToken:
		e.Value = json.AppendString(nil, []byte(p.text))
	case p.kind == integerToken, p.kind == decimalToken:
		e.Value = parseNumber(p.text)
	case p.kind == wordToken && constants[p.text] != nil:
		e.Value = constants[p.text]
	case p.kind == variableToken:
		e.Op, e.Text = Variable, []byte(p.text)
	case p.is("$"):
		e.Op = Root
	case p.is("@"):
		e.Op = Current
		p.allow(p.filters > 0, "@ is not allowed in root expressions")
	default:
		p.require(p.is("last"))
		e.Op = Last
		p.allow(p.subscripts > 0, "LAST is allowed only in array subscripts")
	}
	p.advance()
	return e
}

func (p *parser) allow(ok bool, message string) {
	if !ok && p.misplaced == nil {
		p.misplaced = sql.Errorf(sql.SyntaxError, "%s", message)
	}
}
