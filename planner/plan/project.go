package plan

import (
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// Project computes one column per expression.
type Project struct {
	Exprs []*expr.Expr `json:"exprs"`
}

func init() { register[Project]() }

// Name implements Operator.
func (*Project) Name() string { return "project" }

func (op *Project) describe(_ *describer, in []names) NodeText {
	texts := in[0].formatAll(op.Exprs)
	return NodeText{Title: "Project" + clause(" ", texts...), Columns: shortened(texts)}
}

func (op *Project) types([]*Node) []sql.Type {
	types := make([]sql.Type, len(op.Exprs))
	for i, e := range op.Exprs {
		types[i] = e.Type
	}
	return types
}

func (*Project) appendOnly(in []*Node) bool { return in[0].AppendOnly }
func (*Project) keyWidth(in []int) int      { return in[0] }

// A time column keeps its frontier when it is moved by a constant interval or truncated. The
// other functions of the calendar keep it only where rows must close, since a frontier makes rows late.
func (op *Project) times(b *Builder, in []*Node) []Time {
	var times []Time
	for i, e := range op.Exprs {
		t, found, exact := shiftedTime(e, in[0])
		if !exact && (found || b.OnClose) {
			if through, ok := monotoneTime(e, in[0], b.Zone); ok {
				t, found = through, true
			}
		}
		if found {
			times = append(times, t.at(i))
		}
	}
	return times
}

// shiftedTime returns the frontier of e, if that is a time column of a node after shifts and a short truncation.
// It is exact unless it takes a truncation that follows a zone's clocks for a shift.
func shiftedTime(e *expr.Expr, in *Node) (_ Time, found, exact bool) {
	grid, inner := truncation(e)
	s, ok := shifted(inner)
	if !ok || in.Time(s.column) == nil {
		return Time{}, false, false
	}
	t := in.Time(s.column).from(0, s.least)
	if grid > 0 || s.least != s.most {
		t.family, t.end = nil, false
	}
	if grid == 0 {
		return t, true, true
	}
	t.From[0].Shift += 1 - grid
	t.grain = max(t.grain, grid)
	exact = e.Type.Is(sql.Timestamp) || grid <= minute
	if exact {
		t.From[0].Grid = grid
	}
	return t, true, exact
}

// monotoneTime returns the frontier of e, if that follows a time column of a node on the calendar.
func monotoneTime(e *expr.Expr, in *Node, zone *time.Location) (Time, bool) {
	m, column := monotoneOf(e, zone)
	if m == nil || in.Time(column) == nil {
		return Time{}, false
	}
	t := in.Time(column).from(0, 0)
	t.From[0].Through = m
	t.family, t.end, t.grain = nil, false, max(t.grain, m.grain())
	return t, true
}

func (*Project) closesBy(*Node, []*Node) []TimeSource { return nil }

func (*Project) padded(p *Plan, n *Node, columns []int) bool {
	return p.paddedInInput(n, 0, columns)
}

func (*Project) storage(*Node, []*Node) []Storage        { return nil }
func (*Project) recitable(*Node, []*Node) bool           { return false }
func (*Project) endless(_ Relations, in []string) string { return in[0] }

func (*Project) repeatability() repeatability { return repeatable }

func (*Project) traits(*Node) traits {
	return traits{rowwise: true, passesThrough: true, reusable: true}
}

func (*Project) renumbered(func(int) int) Operator { return nil }

// truncation returns the most that e, a call of date_trunc, takes off its
// argument, and that argument. For any other e it returns zero and e.
func truncation(e *expr.Expr) (int64, *expr.Expr) {
	if e.Name() != "date_trunc" || len(e.Args) != 2 || e.Args[0].Op != expr.OpConst {
		return 0, e
	}
	unit := map[string]int64{"second": second, "minute": minute, "hour": hour, "day": day}[string(e.Args[0].Value.Bytes)]
	switch {
	case unit == 0:
		return 0, e
	case unit == day && e.Type.Is(sql.Timestamptz):
		unit += zoneSlack
	}
	return unit, e.Args[1]
}
