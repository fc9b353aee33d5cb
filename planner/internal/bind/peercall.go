package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// Other streaming databases have some calls that no function could make, since their arguments are not just values.
// They are looked for only once a call has turned out to mean no user's function.

// peerCall binds such a call. It returns nil for any other.
func (b *binder) peerCall(n *pg.FuncCall, s *scope) *expr.Expr {
	switch name := b.builtinName(n.Funcname, "function", n.Location); {
	case name == "if" && len(n.Args) == 3 && !isDecorated(n):
		return b.ifCall(n, s)
	case name == "timestampadd":
		return b.timestampAdd(n, s)
	case name == "timestampdiff":
		return b.timestampDiff(n, s)
	case argExtremes[name] != "":
		return b.argExtreme(n, s)
	}
	if e := b.groupWindowBound(n, s); e != nil {
		return e
	}
	return b.firstOrLast(n, s)
}

// ifCall binds IF(condition, a, b), which is a CASE.
func (b *binder) ifCall(n *pg.FuncCall, s *scope) *expr.Expr {
	b.checkPositional(n)
	args, _ := b.arguments(n, s)
	args[0] = b.built(location(n.Args[0]), args[0])(expr.Condition("IF", args[0]))
	b.commonType("IF", args[1:], location(n.Args[2]))
	return b.conditional("IF", b.built(n.Location, args...)(expr.Case(args...)))
}

func (b *binder) checkPositional(n *pg.FuncCall) {
	for _, arg := range n.Args {
		if named := arg.GetNamedArgExpr(); named != nil {
			panic(b.errorAt(named.Location, sql.UndefinedFunction, `%s has no argument "%s"`, lastName(n.Funcname), named.Name))
		}
	}
}
