package jsonpath

import (
	"strconv"

	"github.com/weirdb/weir/sql/json"
)

// A printer appends the canonical text of a path, which is PostgreSQL's. It stops once that has passed maxBytes.
type printer struct {
	dst []byte
	// start is where the text begins in dst.
	start int
	// ambiguous says that the text may not be read back as the same tree.
	ambiguous bool
}

func (p *printer) isTooLarge() bool { return len(p.dst)-p.start > maxBytes }

func (p *printer) write(parts ...string) {
	for _, part := range parts {
		p.dst = append(p.dst, part...)
	}
}

func (p *printer) writeIf(wanted bool, text string) {
	if wanted {
		p.write(text)
	}
}

func (p *printer) quoted(s []byte) { p.dst = json.AppendQuoted(p.dst, s) }

func (p *printer) literal(value json.Binary) {
	if !p.isTooLarge() {
		p.dst = value.AppendText(p.dst)
	}
}

func (p *printer) path(path *Path) {
	p.writeIf(path.Strict, "strict ")
	p.expr(path.Expr, true)
}

// expr puts parentheses around an operator only if it is asked to.
func (p *printer) expr(e *Expr, parenthesize bool) {
	hasSteps := len(e.Steps) > 0
	p.ambiguous = p.ambiguous || hasSteps && e.Left != nil
	if e.Op == Literal {
		parenthesize = hasSteps && e.Value.Kind() == json.Number
	} else {
		parenthesize = parenthesize && (e.Op.precedence() < primary || e.Op == LikeRegex)
	}
	p.writeIf(parenthesize, "(")
	p.head(e)
	p.writeIf(parenthesize, ")")
	for i := range e.Steps {
		p.step(&e.Steps[i])
	}
}

func (p *printer) operand(e *Expr, of Op) {
	p.expr(e, e.Op.precedence() <= of.precedence())
}

func (p *printer) between(before string, e *Expr, after string) {
	p.write(before)
	p.expr(e, false)
	p.write(after)
}

// head prints an expression without its steps.
func (p *printer) head(e *Expr) {
	switch e.Op {
	case Literal:
		p.literal(e.Value)
	case Variable:
		p.write("$")
		p.quoted(e.Text)
	case Root, Current, Last:
		p.write(e.Op.String())
	case Plus, Minus:
		p.write(e.Op.String())
		p.operand(e.Left, e.Op)
	case Not:
		p.between("!(", e.Left, ")")
	case IsUnknown:
		p.between("(", e.Left, ") is unknown")
	case Exists:
		p.between("exists (", e.Left, ")")
	case LikeRegex:
		p.operand(e.Left, e.Op)
		p.write(" like_regex ")
		p.quoted(e.Text)
		p.writeIf(e.Flags != "", ` flag "`+e.Flags+`"`)
	default:
		p.operand(e.Left, e.Op)
		p.write(" ", e.Op.String(), " ")
		p.operand(e.Right, e.Op)
	}
}

func (p *printer) step(s *Step) {
	switch s.Kind {
	case Member:
		p.write(".")
		p.quoted(s.Key)
	case AnyMember:
		p.write(".*")
	case AnyElement:
		p.write("[*]")
	case Elements:
		separator := "["
		for _, subscript := range s.Subscripts {
			p.between(separator, subscript.From, "")
			if subscript.To != nil {
				p.between(" to ", subscript.To, "")
			}
			separator = ","
		}
		p.write("]")
	case Descendants:
		p.write(".**", levelsText(s.From, s.To))
	case Filter:
		p.between("?(", s.Predicate, ")")
	default:
		p.write(".", s.Kind.String(), "(")
		for i, arg := range s.Args {
			p.writeIf(i > 0, ",")
			p.literal(arg)
		}
		p.write(")")
	}
}

func levelsText(from, to int) string {
	switch {
	case from == 0 && to == LastLevel:
		return ""
	case from == to:
		return "{" + levelText(from) + "}"
	default:
		return "{" + levelText(from) + " to " + levelText(to) + "}"
	}
}

func levelText(level int) string {
	if level == LastLevel {
		return "last"
	}
	return strconv.Itoa(level)
}
