package bind

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// timeUnits has the length of each unit of TIMESTAMPADD and TIMESTAMPDIFF.
var timeUnits = map[string]datetime.Interval{
	"microsecond": {Micros: 1}, "millisecond": {Micros: datetime.Millisecond}, "second": {Micros: datetime.Second},
	"minute": {Micros: datetime.Minute}, "hour": {Micros: datetime.Hour}, "day": {Days: 1}, "week": {Days: 7},
	"month": {Months: 1}, "quarter": {Months: 3}, "year": {Months: 12},
}

// timeUnit checks the syntax of a call of either, and returns the length of its unit.
func (b *binder) timeUnit(n *pg.FuncCall) datetime.Interval {
	name := strings.ToUpper(lastName(n.Funcname))
	if len(n.Args) != 3 || isDecorated(n) {
		panic(b.errorAt(n.Location, sql.UndefinedFunction, "%s takes a unit and two plain arguments", name))
	}
	b.checkPositional(n)
	unit, known := timeUnits[strings.TrimPrefix(lastName(parser.UnitArgument(n).GetFields()), "sql_tsi_")]
	if !known {
		panic(b.unsupported(location(n.Args[0]), "this unit of %s", name).
			WithHint("Write MICROSECOND, MILLISECOND, SECOND, MINUTE, HOUR, DAY, WEEK, MONTH, QUARTER or YEAR, with no quotes."))
	}
	return unit
}

// timeArgument binds an argument of either that is a time. A literal is a timestamp.
func (b *binder) timeArgument(n *pg.FuncCall, i int, s *scope) *expr.Expr {
	e, at := b.expr(n.Args[i], s), location(n.Args[i])
	switch {
	case e.Type == unknownType:
		return b.cast(e, sql.Timestamp.Type(), function.Implicit, at)
	case isTime(e.Type), e.Type.Is(sql.Time):
		return e
	default:
		panic(b.errorAt(at, sql.DatatypeMismatch, "%s needs a timestamp, date or time, not %s", strings.ToUpper(lastName(n.Funcname)), e.Type.Base()))
	}
}

// timestampAdd binds TIMESTAMPADD(unit, count, time). A date stays one if the unit is a day or longer.
func (b *binder) timestampAdd(n *pg.FuncCall, s *scope) *expr.Expr {
	unit, at := b.timeUnit(n), n.Location
	count := b.argument(b.expr(n.Args[1], s), sql.Int8.Type(), "TIMESTAMPADD", location(n.Args[1]))
	time := b.timeArgument(n, 2, s)
	span := b.call(at, "*", expr.Const(sql.Value{Bytes: unit.Append(nil)}, sql.Interval.Type()), count)
	sum := b.call(at, "+", time, span)
	if time.Type.Is(sql.Date) && unit.Micros == 0 {
		return b.cast(sum, sql.Date.Type(), function.Explicit, at)
	}
	return sum
}

// timestampDiff binds TIMESTAMPDIFF(unit, from, to), which counts whole units. Months are those of age.
func (b *binder) timestampDiff(n *pg.FuncCall, s *scope) *expr.Expr {
	unit, at := b.timeUnit(n), n.Location
	from, to := b.timeArgument(n, 1, s), b.timeArgument(n, 2, s)
	t := b.commonType("TIMESTAMPDIFF", []*expr.Expr{from, to}, at).Base()
	if t.Is(sql.Date) {
		t = sql.Timestamp.Type()
	}
	from, to = b.cast(from, t, function.Implicit, at), b.cast(to, t, function.Implicit, at)
	part := func(field string, interval *expr.Expr, factor int64) *expr.Expr {
		return b.call(at, "*", b.call(at, "extract", expr.Literal(field), interval), integer(factor))
	}
	var units *expr.Expr
	if micros, fixed := unit.Duration(); fixed {
		units = b.call(at, "div", part("epoch", b.call(at, "-", to, from), datetime.Second), integer(micros))
	} else {
		age := b.reusable(b.call(at, "age", to, from), 2, s)
		units = b.call(at, "div", b.call(at, "+", part("year", age, 12), part("month", age, 1)), integer(int64(unit.Months)))
	}
	return b.cast(units, sql.Int8.Type(), function.Assignment, at)
}
