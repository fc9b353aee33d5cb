package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/aggregate"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/pattern"
)

// In MEASURES and DEFINE, all that an expression reads of a match becomes a term, which is a column to the rest of it.
// A navigation is moved down to the columns: PREV(a.x + a.y) is PREV(a.x) + PREV(a.y), if there is such a row.

// maxNavigation bounds the offsets of PREV, NEXT, FIRST and LAST.
const maxNavigation = 1_000_000

// A matchArgument is the argument of a navigation or an aggregate while it is bound. It reads the columns of one row.
type matchArgument struct {
	function    string
	isAggregate bool
	// variable is what its columns are qualified by, which may be nothing. It is known once named is set.
	variable string
	named    bool
}

// reference resolves a name in an expression, which a variable may qualify.
func (m *matchBinder) reference(n *pg.ColumnRef) *expr.Expr {
	variable := m.qualifier(n)
	var e *expr.Expr
	switch {
	case variable == "":
		e = m.column(n, m.scope).value
	case isStar(n):
		panic(m.errorAt(n.Location, sql.SyntaxError, "%s.* can only be the argument of count", variable))
	default:
		e = m.columnOf(variable, n)
	}
	if !expr.Contains(e, m.isInput) {
		return e
	}
	if m.argument != nil {
		m.readsRowOf(variable, n.Location)
		return e
	}
	return m.ofRow(pattern.Term{Of: m.sets[variable]}, e)
}

// qualifier returns the variable or subset that a name starts with, or "".
func (m *matchBinder) qualifier(n *pg.ColumnRef) string {
	if fields := n.GetFields(); len(fields) == 2 && m.sets[lastName(fields[:1])] != nil {
		return lastName(fields[:1])
	}
	return ""
}

// columnOf resolves a column of the input that a variable qualifies.
func (m *matchBinder) columnOf(variable string, n *pg.ColumnRef) *expr.Expr {
	name := lastName(n.Fields)
	f, ok := m.lookup(m.scope.items, name, false, n.Location)
	if !ok {
		panic(missingColumn(m.errorAt(n.Location, sql.UndefinedColumn, "column %s.%s does not exist", variable, name), name, m.scope))
	}
	m.trace.column(n.Location, &item{name: variable}, f)
	return m.use(f, n.Location).value
}

// readsRowOf notes that the present argument reads a row of a variable, or of any for "".
func (m *matchBinder) readsRowOf(variable string, at int32) {
	a := m.argument
	if a.named && a.variable != variable {
		panic(m.errorAt(at, sql.WindowingError, "all columns inside %s must have the same pattern variable", a.function))
	}
	a.variable, a.named = variable, true
}

// ofRow returns e, which reads a row of the input, for the row that a term finds.
func (m *matchBinder) ofRow(row pattern.Term, e *expr.Expr) *expr.Expr {
	row.Reads = pattern.Value
	isTested := m.defining != measuring && row.IsPositional(m.defining) && row.Shift == 0
	moved := expr.Rewrite(e, func(n *expr.Expr) *expr.Expr {
		t := logical.MatchTerm{Term: row}
		switch {
		case n.Op == expr.OpColumn && n.Index == m.node.Classifier.ID:
			t.Reads = pattern.Classifier
			return m.term(t, m.node.Classifier)
		case m.isInput(n) && !isTested:
			t.Source = m.columns.Get(n.Index)
			return retyped(m.term(t, t.Source), n.Type)
		default:
			return n
		}
	})
	if !isTested && (e.Op != expr.OpColumn || moved == e) {
		row.Reads = pattern.Exists
		moved = scalar.When(m.flag(row), moved)
	}
	if shape := m.shapeOf(e); shape != nil {
		m.records[moved] = shape
	}
	return moved
}

// flag returns the column of a boolean term.
func (m *matchBinder) flag(t pattern.Term) *expr.Expr {
	return m.term(logical.MatchTerm{Term: t}, logical.Column{Name: string(t.Reads), Type: sql.Bool.Type()})
}

// term returns the column of a term, which has the name and the type of another. It adds the term unless there is one like it.
func (m *matchBinder) term(t logical.MatchTerm, like logical.Column) *expr.Expr {
	for _, other := range *m.terms {
		if other.Term.Equal(t.Term) && other.Source.ID == t.Source.ID && sameCall(other.AggregateCall, t.AggregateCall) {
			return other.Col.Ref()
		}
	}
	if len(*m.terms) == maxOutputs {
		panic(sql.Errorf(sql.StatementTooComplex, "MEASURES or a variable's definition can read at most %d values of a match", maxOutputs))
	}
	t.Col = m.newColumn(like.Name, like.Ref())
	*m.terms = append(*m.terms, t)
	return t.Col.Ref()
}

// matchCall binds a call that has a meaning of its own in MEASURES and DEFINE. It returns nil for any other, and if m is nil.
func (m *matchBinder) matchCall(n *pg.FuncCall) *expr.Expr {
	if m == nil {
		return nil
	}
	name := matchFunction(n)
	_, hasSemantics := m.syntax.Final[n.Location]
	isAggregate := name == "" && aggregate.Exists(lastName(n.Funcname)) && m.isAggregate(n)
	switch {
	case hasSemantics && !isAggregate && argExtremes[lastName(n.Funcname)] == "" && name != "FIRST" && name != "LAST":
		panic(m.errorAt(n.Location, sql.SyntaxError, "RUNNING and FINAL can only come before FIRST, LAST or an aggregate"))
	case isAggregate:
		return m.aggregate(n)
	case name == "":
		return nil
	case isDecorated(n):
		panic(m.errorAt(n.Location, sql.WrongObjectType, "%s takes only plain arguments", name))
	}
	switch name {
	case "CLASSIFIER":
		return m.classifier(n)
	case "MATCH_NUMBER":
		m.checkArguments(n, 0, 0)
		if m.argument != nil && m.argument.isAggregate {
			panic(m.unsupported(n.Location, "MATCH_NUMBER inside an aggregate"))
		}
		return m.term(logical.MatchTerm{Term: pattern.Term{Reads: pattern.Number}}, logical.Column{Name: "match_number", Type: sql.Int8.Type()})
	case "MATCH_ROWTIME":
		return m.rowTime(n)
	case "MATCH_PROCTIME":
		panic(m.unsupported(n.Location, "MATCH_PROCTIME").WithHint("Use MATCH_ROWTIME()."))
	default:
		return m.navigation(n)
	}
}

// matchFunction returns the name, in capitals, of a call that only MATCH_RECOGNIZE has, and "" for any other.
func matchFunction(n *pg.FuncCall) string {
	own := []string{"prev", "next", "first", "last", "classifier", "match_number", "match_rowtime", "match_proctime"}
	if len(n.GetFuncname()) == 1 && slices.Contains(own, lastName(n.Funcname)) {
		return strings.ToUpper(lastName(n.Funcname))
	}
	return ""
}

func (m *matchBinder) checkArguments(n *pg.FuncCall, least, most int) {
	if len(n.Args) < least || len(n.Args) > most {
		panic(m.errorAt(n.Location, sql.UndefinedFunction, "wrong number of arguments for %s", matchFunction(n)))
	}
}

// checkNotNested refuses a navigation or an aggregate inside another.
func (m *matchBinder) checkNotNested(name string, at int32) {
	if m.argument != nil {
		panic(m.errorAt(at, sql.WindowingError, "%s cannot be used inside %s", name, m.argument.function).
			WithHint("Only FIRST or LAST can be nested, as the whole first argument of PREV or NEXT."))
	}
}

// isFinal reports whether a call sees the whole match, where that differs from the match up to the current row.
func (m *matchBinder) isFinal(n *pg.FuncCall) bool {
	final := m.syntax.Final[n.Location]
	if final && m.defining != measuring {
		panic(m.errorAt(n.Location, sql.WindowingError, "FINAL is not allowed in DEFINE"))
	}
	return final && m.node.Rule.Output != pattern.OneRow
}

func (m *matchBinder) classifier(n *pg.FuncCall) *expr.Expr {
	m.checkArguments(n, 0, 1)
	variable := ""
	if len(n.Args) == 1 {
		variable = bareName(n.Args[0])
		if variable == "" {
			panic(m.errorAt(location(n.Args[0]), sql.SyntaxError, "the argument of CLASSIFIER must be a pattern variable"))
		}
		m.set(variable, location(n.Args[0]))
	}
	if m.argument == nil {
		return m.ofRow(pattern.Term{Of: m.sets[variable]}, m.node.Classifier.Ref())
	}
	// With no variable of its own, it is of the row that the rest of the argument reads.
	if variable != "" {
		m.readsRowOf(variable, n.Location)
	}
	return m.node.Classifier.Ref()
}

// rowTime binds MATCH_ROWTIME, which is the time of a match's last row.
func (m *matchBinder) rowTime(n *pg.FuncCall) *expr.Expr {
	m.checkArguments(n, 0, 1)
	m.checkNotNested("MATCH_ROWTIME", n.Location)
	time := m.time("MATCH_ROWTIME", n.Location)
	if len(n.Args) == 1 {
		m.argument = &matchArgument{function: "MATCH_ROWTIME"}
		named := m.expr(n.Args[0], m.scope)
		m.argument = nil
		if !expr.Equal(named, time.Ref()) {
			panic(m.errorAt(location(n.Args[0]), sql.InvalidColumnReference, "the argument of MATCH_ROWTIME must be the first column of ORDER BY"))
		}
	}
	last := pattern.Term{Reads: pattern.Value, Final: m.defining == measuring && m.node.Rule.Output != pattern.OneRow}
	return m.term(logical.MatchTerm{Term: last, Source: time}, time)
}

// navigation binds PREV, NEXT, FIRST or LAST.
func (m *matchBinder) navigation(n *pg.FuncCall) *expr.Expr {
	name := matchFunction(n)
	m.checkNotNested(name, n.Location)
	m.checkArguments(n, 1, 2)
	var row pattern.Term
	logicalCall, operand := n, n.Args[0]
	if name == "PREV" || name == "NEXT" {
		row.Shift = m.offsetOf(n, 1)
		if name == "PREV" {
			row.Shift = -row.Shift
		}
		logicalCall = operand.GetFuncCall()
	}
	if inner := matchFunction(logicalCall); (inner == "FIRST" || inner == "LAST") && !isDecorated(logicalCall) {
		m.checkArguments(logicalCall, 1, 2)
		row.First, row.Offset, row.Final = inner == "FIRST", m.offsetOf(logicalCall, 0), m.isFinal(logicalCall)
		operand = logicalCall.Args[0]
	}
	m.argument = &matchArgument{function: name}
	e := m.typed(m.expr(operand, m.scope))
	row.Of, m.argument = m.sets[m.argument.variable], nil
	return m.ofRow(row, e)
}

// offsetOf returns the second argument of a navigation, or otherwise if it has none.
func (m *matchBinder) offsetOf(n *pg.FuncCall, otherwise int) int {
	if len(n.Args) < 2 {
		return otherwise
	}
	what, at := "the offset of "+matchFunction(n), location(n.Args[1])
	m.argument = &matchArgument{function: what}
	e := m.binder.argument(m.expr(n.Args[1], m.scope), sql.Int8.Type(), what, at)
	m.argument = nil
	if e = m.constantFor(e, expr.Int8(1), what, at); len(expr.Columns(e)) > 0 || expr.Volatility(e) > function.Immutable {
		panic(m.errorAt(at, sql.WindowingError, "%s must be a constant", what))
	}
	offset, err := expr.Evaluate(e, m.Env)
	m.check(err, at)
	switch {
	case offset.Null || offset.Word < 0:
		panic(m.errorAt(at, sql.InvalidArgumentForNavigation, "%s must not be negative or null", what))
	case offset.Word > maxNavigation:
		panic(m.errorAt(at, sql.ProgramLimitExceeded, "%s can be at most %d", what, maxNavigation))
	}
	return int(offset.Word)
}

// aggregate binds an aggregate over the rows of one variable or subset, or of the whole match.
func (m *matchBinder) aggregate(n *pg.FuncCall) *expr.Expr {
	name := lastName(n.Funcname)
	if n.Over != nil {
		panic(m.errorAt(n.Location, sql.WindowingError, "window functions are not allowed in %s", m.scope.level.clause.name))
	}
	m.checkNotNested(name, n.Location)
	if n.AggWithinGroup && isRanking(name) {
		panic(m.unsupported(n.Location, "%s WITHIN GROUP in MATCH_RECOGNIZE", name))
	}
	t := logical.MatchTerm{Term: pattern.Term{Reads: pattern.Aggregate, Final: m.isFinal(n)}}
	m.argument = &matchArgument{function: name, isAggregate: true}
	if name == "count" && len(n.Args) == 1 && !n.AggDistinct {
		if ref := n.Args[0].GetColumnRef(); isStar(ref) && m.qualifier(ref) != "" {
			m.readsRowOf(m.qualifier(ref), ref.Location)
			n = &pg.FuncCall{Funcname: n.Funcname, AggStar: true, AggFilter: n.AggFilter, Location: n.Location}
		}
	}
	call := m.callOfRows(n, m.scope)
	t.Of, m.argument = m.sets[m.argument.variable], nil
	if d := m.first(sets, contents(expressions(&call.AggregateCall))...); d != nil {
		panic(m.errorAt(d.location, sql.FeatureNotSupported, "aggregate function calls cannot contain set-returning function calls"))
	}
	readsRow := func(e *expr.Expr) bool { return m.isInput(e) || expr.Equal(e, m.node.Classifier.Ref()) }
	if slices.ContainsFunc(call.direct, func(e *expr.Expr) bool { return expr.Contains(e, readsRow) }) {
		panic(m.errorAt(n.Location, sql.GroupingError, "the arguments of %s before WITHIN GROUP cannot read the rows of a match", name))
	}
	add := func(c aggregateCall) *expr.Expr {
		t.AggregateCall = c.AggregateCall
		return m.term(t, c.Col)
	}
	if call.signature.Class == aggregate.Derived {
		return m.approxPercentile(call, n.Location, add)
	}
	return add(call)
}
