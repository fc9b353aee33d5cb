package jsonpath

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/json"
	"github.com/weirdb/weir/sql/numeric"
	"github.com/weirdb/weir/sql/template"
)

// steps reads the accessors, filters and methods that follow e.
func (p *parser) steps(e *Expr) *Expr {
	for {
		var s Step
		switch {
		case p.accept("."):
			s = p.dotted()
		case p.accept("["):
			s = p.elements()
			p.expect("]")
		case p.accept("?"):
			p.filters++
			s = Step{Kind: Filter, Predicate: p.parenthesized(p.predicate)}
			p.filters--
		default:
			return e
		}
		e.Steps = append(e.Steps, s)
	}
}

func (p *parser) elements() Step {
	if p.accept("*") {
		return Step{Kind: AnyElement}
	}
	s := Step{Kind: Elements}
	p.subscripts++
	for more := true; more; more = p.accept(",") {
		subscript := Subscript{From: p.value()}
		if p.accept("to") {
			subscript.To = p.value()
		}
		s.Subscripts = append(s.Subscripts, subscript)
	}
	p.subscripts--
	return s
}

// dotted reads what follows a dot. A method's name with no parenthesis after it is a key.
func (p *parser) dotted() Step {
	switch {
	case p.accept("*"):
		return Step{Kind: AnyMember}
	case p.accept("**"):
		return p.descendants()
	}
	p.require(p.kind == wordToken || p.kind == stringToken)
	name := p.advance()
	for kind := Type; p.is("(") && kind <= TimestampTZ; kind++ {
		if name.is(kind.String()) {
			return p.method(kind)
		}
	}
	return Step{Kind: Member, Key: []byte(name.text)}
}

func (p *parser) descendants() Step {
	s := Step{Kind: Descendants, To: LastLevel}
	if !p.accept("{") {
		return s
	}
	s.From = p.level()
	s.To = s.From
	if p.accept("to") {
		s.To = p.level()
	}
	p.expect("}")
	return s
}

func (p *parser) level() int {
	if p.accept("last") {
		return LastLevel
	}
	text := p.expectKind(integerToken)
	level, err := numeric.Int(parseNumber(text).Scalar(), sql.Int4)
	if err != nil {
		panic(sql.Errorf(sql.NumericValueOutOfRange, `value "%s" is out of range for type integer`, text))
	}
	return int(level)
}

func (p *parser) method(kind StepKind) Step {
	s := Step{Kind: kind}
	p.expect("(")
	switch {
	case p.is(")"):
	case kind == Datetime:
		text := p.expectKind(stringToken)
		s.Args, s.Template = append(s.Args, json.AppendString(nil, []byte(text))), template.CompileStandard(text)
	case kind >= Time:
		s.Args = append(s.Args, parseNumber(p.expectKind(integerToken)))
	case kind == Decimal:
		for more := true; more; more = p.accept(",") {
			s.Args = append(s.Args, p.signedInteger())
		}
	}
	p.expect(")")
	if len(s.Args) > 2 {
		panic(errInput.WithDetail(".decimal() can only have an optional precision[,scale]."))
	}
	return s
}

func (p *parser) signedInteger() json.Binary {
	if p.accept("-") {
		return negated(parseNumber(p.expectKind(integerToken)))
	}
	p.accept("+")
	return parseNumber(p.expectKind(integerToken))
}
