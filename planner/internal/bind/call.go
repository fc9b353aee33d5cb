package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

func (b *binder) funcCall(n *pg.FuncCall, s *scope) *expr.Expr {
	if call := b.invoke(n, s); call != nil {
		return b.definedCall(call, s)
	}
	if e := b.qualifiedTypeCall(n, s); e != nil {
		return e
	}
	if e := b.peerCall(n, s); e != nil {
		return e
	}
	switch {
	case b.isAggregate(n) && n.Over != nil:
		return b.windowCall(n, s)
	case b.isAggregate(n) && n.AggWithinGroup && isRanking(lastName(n.Funcname)):
		return b.hypothetical(n, s)
	case b.isAggregate(n):
		return b.groupCall(n, s)
	}
	e := b.plainCall(n, s)
	if e.IsSet() {
		return b.deferSet(e, n, s)
	}
	return e
}

// groupCall binds a call of an aggregate over the rows of a group.
func (b *binder) groupCall(n *pg.FuncCall, s *scope) *expr.Expr {
	// The arguments are computed before the rows are grouped.
	defer func(was bool) { s.level.keepsCalls = was }(s.level.keepsCalls)
	s.level.keepsCalls = false
	c := b.callOfRows(n, s)
	if c.signature.Class == aggregate.Derived {
		return b.approxPercentile(c, n.Location, func(c aggregateCall) *expr.Expr { return b.addAggregate(c, n.Location, s) })
	}
	return b.addAggregate(c, n.Location, s)
}

// isAggregate reports whether n names an aggregate or window function.
func (b *binder) isAggregate(n *pg.FuncCall) bool {
	return aggregate.Exists(b.builtinName(n.Funcname, "function", n.Location))
}

// decoration returns the first piece of an aggregate's syntax that n has, or "".
func decoration(n *pg.FuncCall) string {
	switch {
	case n.AggStar:
		return lastName(n.Funcname) + "(*)"
	case n.AggDistinct:
		return "DISTINCT"
	case n.AggWithinGroup:
		return "WITHIN GROUP"
	case len(n.AggOrder) > 0:
		return "ORDER BY"
	case n.AggFilter != nil:
		return "FILTER"
	case n.Over != nil:
		return "OVER"
	default:
		return ""
	}
}

func isDecorated(n *pg.FuncCall) bool { return decoration(n) != "" || n.FuncVariadic }

// plainCall binds a call of a function that is no aggregate.
func (b *binder) plainCall(n *pg.FuncCall, s *scope) *expr.Expr {
	name := lastName(n.Funcname)
	args, argNames := b.arguments(n, s)
	e, err := expr.CallNamed(name, args, argNames)
	if n.FuncVariadic {
		e, err = expr.CallSpread(name, args, argNames)
	}
	if err != nil && argNames == nil {
		if special := b.specialCall(name, args, n.Location); special != nil {
			e, err = special, nil
		}
	}
	if err != nil {
		e, err = expr.CallOfPostgres(name, args, argNames, err)
	}
	e = b.inputCheck(b.built(n.Location, args...)(e, err), n.Location)
	if syntax := decoration(n); syntax != "" {
		panic(b.errorAt(n.Location, sql.WrongObjectType, "%s specified, but %s is not an aggregate function", syntax, name))
	}
	return e
}

// arguments binds a call's arguments. Their names are nil if none has one.
func (b *binder) arguments(n *pg.FuncCall, s *scope) (args []*expr.Expr, argNames []string) {
	if bound, done := b.boundArguments[n]; done {
		delete(b.boundArguments, n)
		return bound.args, bound.names
	}
	return b.writtenArguments(n.Args, s)
}

func (b *binder) writtenArguments(nodes []*pg.Node, s *scope) (args []*expr.Expr, argNames []string) {
	for i, node := range nodes {
		if named := node.GetNamedArgExpr(); named != nil {
			if slices.Contains(argNames, named.Name) {
				panic(b.errorAt(named.Location, sql.SyntaxError, `argument name "%s" used more than once`, named.Name))
			}
			argNames = append(append(argNames, make([]string, i-len(argNames))...), named.Name)
			node = named.Arg
		} else if argNames != nil {
			panic(b.errorAt(location(node), sql.SyntaxError, "positional argument cannot follow named argument"))
		}
		arg := b.boundNodes[node]
		if arg == nil {
			arg = b.expr(node, s)
		}
		args = append(args, arg)
	}
	return args, argNames
}

// specialCall binds the calls that the function table cannot express. It returns nil for any other.
func (b *binder) specialCall(name string, args []*expr.Expr, at int32) *expr.Expr {
	switch {
	case name == "proctime":
		panic(b.unsupported(at, "proctime() here").
			WithHint("Declare a column as seen timestamptz AS proctime(), or use now() for the time of the statement."))
	case timeWindows[name].name != "", name == "changes":
		panic(b.errorAt(at, sql.WrongObjectType, "%s can only be used in FROM", strings.ToUpper(name)))
	case name == "mz_now" && len(args) == 0:
		return b.call(at, "now")
	case name == "floor" && len(args) == 2 && isTime(args[0].Type) && !args[0].Type.Is(sql.Date):
		return b.call(at, "date_trunc", args[1], args[0]) // FLOOR(time TO unit)
	case len(args) != 1:
		return nil
	case name == "pg_collation_for":
		return b.collationFor(args[0], at)
	case name == "pg_typeof":
		e := b.typeConstant(args[0].Type, at)
		if b.holds(sets, args[0]) { // the set still makes its rows
			return b.built(at)(expr.Case(expr.IsNull(args[0]), e, e))
		}
		return e
	}
	if isRow(args[0].Type) { // As in PostgreSQL, this is never a cast.
		return b.fieldNamed(args[0], name)
	}
	if t, err := sql.LookupType(name); err == nil && function.CanCoerce(args[0].Type, t, function.Explicit) {
		return b.cast(args[0], t, function.Explicit, at)
	}
	return b.typeCall([]string{name}, args[0], at)
}

// valueFunction binds CURRENT_DATE and its kin.
func (b *binder) valueFunction(n *pg.SQLValueFunction) *expr.Expr {
	var t sql.Type
	switch name := valueFunctionName(n); name {
	case "current_date":
		t = sql.Date.Type()
	case "current_timestamp":
		t = sql.Timestamptz.Type()
	case "localtimestamp":
		t = sql.Timestamp.Type()
	case "localtime":
		t = sql.Time.Type()
	case "current_time":
		t = sql.Timetz.Type()
	case "current_role", "user":
		return b.call(n.Location, "current_user")
	case "current_catalog":
		return b.call(n.Location, "current_database")
	default:
		return b.call(n.Location, name)
	}
	if n.Typmod >= 0 {
		var err error
		t, err = t.WithModifiers(n.Typmod)
		b.check(err, n.Location)
	}
	return b.cast(b.call(n.Location, "now"), t, function.Explicit, n.Location)
}
