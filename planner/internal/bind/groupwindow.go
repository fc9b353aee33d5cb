package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// A groupWindow is Flink's older way to group by a window, as in
//
//	SELECT TUMBLE_START(at, INTERVAL '1' HOUR), count(*) FROM t GROUP BY TUMBLE(at, INTERVAL '1' HOUR)
type groupWindow struct {
	*logical.TimeWindow
	form windowForm
	call *pg.FuncCall
	args []*expr.Expr
	time *expr.Expr
}

// findGroupWindow gives a SELECT's level the window in its GROUP BY, if there is one.
func (b *binder) findGroupWindow(n *pg.SelectStmt, s *scope) {
	defer s.level.enter(clause{name: "a window of GROUP BY"})()
	for _, entry := range n.GroupClause {
		call := entry.GetFuncCall()
		form, isWindow := timeWindows[lastName(call.GetFuncname())]
		if !isWindow || len(call.Funcname) > 1 || isDecorated(call) || len(call.Args) != 1+len(form.durations) {
			continue
		}
		if s.level.groupWindow != nil {
			panic(b.unsupported(call.Location, "a second window in GROUP BY"))
		}
		g := &groupWindow{form: form, call: call, args: b.exprs(call.Args, s), time: b.windowedTime(form, call.Args[0], s)}
		g.TimeWindow = b.cutWindows(form, windowArguments{durations: call.Args[1:]}, g.time.Type, call.Location)
		b.addItem(&item{fields: fieldsOf([]logical.Column{g.Start, g.End})}, s.level)
		s.level.groupWindow = g
	}
}

// groupWindowKeys adds the bounds of a level's window to g's keys if n is its call, and returns their positions.
func groupWindowKeys(n *pg.Node, g *groups, l *level) []int {
	w := l.groupWindow
	if w == nil || n.GetFuncCall() != w.call {
		return nil
	}
	g.keys = append(g.keys, w.Start.Ref(), w.End.Ref())
	return []int{len(g.keys) - 2, len(g.keys) - 1}
}

// applyGroupWindow puts a selection's rows in the windows that it groups by. Each value of the other keys has sessions of its own.
func (b *binder) applyGroupWindow(q *selection, g *groups) {
	w := q.level.groupWindow
	if w == nil {
		return
	}
	w.Input = q.node
	w.Time = b.columnFor(&w.Input, "", w.time)
	q.node = w.TimeWindow
	if w.Kind != logical.Session {
		return
	}
	if len(g.sets) > 1 || b.holds(subqueries|sets, g.keys...) {
		panic(b.unsupported(w.call.Location, "SESSION in a GROUP BY that has grouping sets, subqueries or set-returning functions"))
	}
	for _, key := range g.keys {
		if !logical.Reads(key).Meets(logical.SetOf(w.Start, w.End)) {
			w.Partition = append(w.Partition, b.columnFor(&w.Input, "", key))
		}
	}
}

// groupWindowBound binds TUMBLE_START and its kin. It returns nil for any other call, and in a query with no window in GROUP BY.
func (b *binder) groupWindowBound(n *pg.FuncCall, s *scope) *expr.Expr {
	w := s.level.groupWindow
	if w == nil || len(n.Funcname) > 1 || isDecorated(n) {
		return nil
	}
	name := lastName(n.Funcname)
	kind, bound, _ := strings.Cut(name, "_")
	if timeWindows[kind].name == "" || !slices.Contains([]string{"start", "end", "rowtime"}, bound) {
		return nil
	}
	if !s.level.allows(aggregates) {
		panic(b.errorAt(n.Location, sql.GroupingError, "%s is not allowed in %s", strings.ToUpper(name), s.level.clause.name))
	}
	if timeWindows[kind].kind != w.Kind || !slices.EqualFunc(b.exprs(n.Args, s), w.args, expr.Equal) {
		panic(b.errorAt(n.Location, sql.GroupingError, "%s must name the window of GROUP BY, with the same arguments", strings.ToUpper(name)))
	}
	switch bound {
	case "start":
		return w.Start.Ref()
	case "end":
		return w.End.Ref()
	default:
		return b.windowTime(w.End)
	}
}
