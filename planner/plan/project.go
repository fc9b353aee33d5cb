package plan

import (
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

// A time column keeps its frontier when it is moved by a constant interval or truncated.
func (op *Project) times(_ *Builder, in []*Node) []Time {
	var times []Time
	for i, e := range op.Exprs {
		grid, inner := truncation(e)
		s, ok := shifted(inner)
		if !ok || in[0].Time(s.column) == nil {
			continue
		}
		t := in[0].Time(s.column).from(0, s.least).at(i)
		if grid > 0 {
			t.From[0].Shift += 1 - grid
		}
		if grid > 0 || s.least != s.most {
			t.family, t.end = nil, false
		}
		if grid > 0 && (e.Type.Is(sql.Timestamp) || grid <= minute) {
			t.From[0].Grid = grid
		}
		times = append(times, t)
	}
	return times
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
