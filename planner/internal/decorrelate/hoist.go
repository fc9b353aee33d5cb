package decorrelate

import (
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/property"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// hoist moves the right input's outermost operator out of it, if it can.
func (u *unnesting) hoist() bool {
	j := u.join
	switch right := j.Right.(type) {
	case *logical.Filter:
		j.Right, j.On = right.Input, slices.Concat(right.Conds, j.On)
		return true
	case *logical.Join:
		conds := u.takeConditions(&j.Right)
		j.On = slices.Concat(conds, j.On)
		return len(conds) > 0
	case *logical.Values:
		if len(right.Rows) != 1 || len(right.Cols) == 0 {
			return false
		}
		j.Right = extendByRow(logical.OneRow(), right.Cols, right.Rows[0])
		return true
	case *logical.Map:
		return u.hoistMap(right)
	case *logical.Unnest:
		if j.Kind != logical.Inner {
			return false
		}
		u.liftConditions()
		j.Right = right.Input
		u.above = append(u.above, func(n logical.Node) logical.Node {
			right.Input = n
			return right
		})
		return true
	default:
		return false
	}
}

// takeConditions removes and returns the conditions on the left input that are
// among the joins at place, as long as no expression that can fail loses them.
func (u *unnesting) takeConditions(place *logical.Node) []*expr.Expr {
	switch n := (*place).(type) {
	case *logical.Filter:
		if logical.Used(n).Meets(u.left) {
			*place = n.Input
			return n.Conds
		}
	case *logical.Join:
		inner := n.Kind == logical.Inner && n.Time == logical.Current
		if conds := n.On; inner && logical.Used(n).Meets(u.left) {
			n.On = nil
			return conds
		}
		if n.Kind == logical.Full || property.NodeCanFail(n) || property.CanFail(n.Right) {
			return nil
		}
		if conds := u.takeConditions(&n.Left); conds != nil || !inner {
			return conds
		}
		return u.takeConditions(&n.Right)
	}
	return nil
}

func (u *unnesting) hoistMap(m *logical.Map) bool {
	j := u.join
	if j.Kind == logical.Inner {
		u.liftConditions()
		u.lift(m.Defs)
		j.Right = m.Input
		return true
	}
	on, ok := logical.InlineAll(j.On, m.Defs)
	test := j.Test
	if test != nil {
		test = logical.Inline(test, m.Defs)
		ok = ok && test != nil
	}
	if !ok || slices.ContainsFunc(logical.Exprs(m), scalar.IsVolatile) {
		return false
	}
	if j.Kind.YieldsRight() {
		u.padded = slices.Concat(m.Defs, u.padded)
	}
	j.Right, j.On, j.Test = m.Input, on, test
	return true
}

// liftConditions moves an inner join's conditions to a filter above it.
func (u *unnesting) liftConditions() {
	conds := u.join.On
	u.join.On = nil
	u.above = append(u.above, func(n logical.Node) logical.Node { return logical.Where(n, conds...) })
}

func (u *unnesting) lift(defs []logical.Def) {
	u.above = append(u.above, func(n logical.Node) logical.Node { return logical.Extend(n, defs...) })
}

// padLifted returns the join with the columns lifted from its padded side,
// which are computed only for rows that have a match.
func (u *unnesting) padLifted() logical.Node {
	j := u.join
	if len(u.padded) == 0 {
		return j
	}
	right := logical.Provides(j.Right)
	matched := u.columns.New("matched", sql.Bool.Type())
	j.Right = logical.Extend(j.Right, logical.Def{Col: matched, Expr: expr.Bool(true)})
	for i, d := range u.padded {
		if d.Expr.Op != expr.OpColumn || !right[d.Expr.Index] {
			u.padded[i].Expr = scalar.When(matched.Ref(), d.Expr)
		}
	}
	return logical.Extend(j, u.padded...)
}

func extendByRow(n logical.Node, cols []logical.Column, row []*expr.Expr) logical.Node {
	return logical.Extend(n, rowDefs(cols, row)...)
}

func rowDefs(cols []logical.Column, row []*expr.Expr) []logical.Def {
	defs := make([]logical.Def, len(cols))
	for i, c := range cols {
		defs[i] = logical.Def{Col: c, Expr: row[i]}
	}
	return defs
}
