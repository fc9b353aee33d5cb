package generate

import "fmt"

// userTypes are the definitions that userTyped needs. The labels are the text literals, in another order than that of text.
var userTypes = []string{
	"CREATE TYPE grade AS ENUM ('y', '', 'xy', 'Z', 'x')",
	"CREATE DOMAIN bounded AS int CHECK (VALUE > -1000000)",
	"CREATE TYPE tagged AS (n bounded, g grade)",
}

// userTyped returns an expression of a kind that is worked out through an enum, a domain or a composite type.
func (g *Generator) userTyped(s scope, k kind) string {
	grade := func() string {
		return fmt.Sprintf("(CASE WHEN %s IN ('x', 'y', 'xy', '', 'Z') THEN %[1]s END)::grade", g.column(s, text))
	}
	tagged := func() string { return fmt.Sprintf("ROW(%s, %s)::tagged", g.column(s, integer), grade()) }
	switch k {
	case integer:
		return pick(g, "("+g.column(s, k)+"::bounded + 0)", "((greatest("+tagged()+", "+tagged()+")).n + 0)")
	case text:
		return pick(g, "least("+grade()+", 'xy')::text", "(("+tagged()+").g)::text", "("+tagged()+")::text")
	case boolean:
		byImage := "(" + tagged() + pick(g, " *= ", " *<> ") + tagged() + ")"
		return pick(g, "("+grade()+" "+g.operator()+" "+grade()+")", "("+tagged()+" "+g.operator()+" "+tagged()+")", byImage)
	default:
		return g.column(s, k)
	}
}
