package rewrite

import (
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/property"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// SystemTimeJoins readies the joins that were written with FOR SYSTEM_TIME, before any column is
// pruned or condition moved. It leaves no Temporal join. It returns warnings for the client.
func SystemTimeJoins(q *logical.Query, maintained bool, env *function.Env) (warnings []*sql.Error, err error) {
	defer sql.Catch(&err)
	found := false
	q.Walk(func(n logical.Node) {
		j, ok := n.(*logical.Join)
		found = found || ok && (j.Time == logical.Temporal || j.Time == logical.Lookup)
	})
	if !found {
		return nil, nil
	}
	Inline(q)
	Fold(q, env)
	q.Rewrite(func(n logical.Node) logical.Node {
		j, ok := n.(*logical.Join)
		switch {
		case !ok:
		case j.Time == logical.Lookup && maintained && !property.OnlyInserts(j.Left):
			j.Identity = identity(j.Left)
		case j.Time == logical.Temporal:
			t := &temporalJoin{Join: j, columns: q.Columns, maintained: maintained}
			n = t.rewrite()
			warnings = append(warnings, t.warnings...)
		}
		return n
	})
	return warnings, CheckSize(q)
}

// identity returns the columns that tell n's rows apart: a key, or else all but the computed ones.
func identity(n logical.Node) []logical.Column {
	if keys := new(property.Deriver).Keys(n); len(keys) > 0 {
		return slices.DeleteFunc(logical.Schema(n), func(c logical.Column) bool { return !keys[0][c.ID] })
	}
	computed := logical.Set{}
	logical.Walk(n, func(n logical.Node) {
		if m, ok := n.(*logical.Map); ok {
			computed.Add(columnsOf(m.Defs)...)
		}
	})
	return slices.DeleteFunc(logical.Schema(n), func(c logical.Column) bool { return computed[c.ID] })
}

// A temporalJoin turns a Temporal join into one that only picks a version by key and time.
// The other conditions, and what the right side does to its present version, follow that choice.
type temporalJoin struct {
	*logical.Join
	columns    *logical.Columns
	maintained bool
	warnings   []*sql.Error
}

func (t *temporalJoin) rewrite() logical.Node {
	t.expandRefs(&t.Right)
	t.Right = PushTreeFilters(t.Right)
	// The right side's columns are defined again above the join.
	shown := logical.Schema(t.Right)
	var renaming logical.Renaming
	t.Right, renaming = t.columns.Clone(t.Right)
	renaming.Node(t.Join)

	v := t.versions()
	keys, others := t.splitConditions(v)
	if v.key == nil && slices.ContainsFunc(others, t.fixesRightColumn) {
		t.warnings = append(t.warnings, warnConstantIsNoKey)
	}
	t.Time, t.Right, t.Log, t.Times = logical.AsOf, v.rows, v.log, nil
	if v.log != nil {
		t.Time = logical.Versioned
	}
	validFrom := t.columnOf(&t.Right, v.time)
	t.On = append(t.safely(keys), scalar.Call(">=", t.At, validFrom))
	after := v.after
	if len(others) > 0 {
		after = append(after, &logical.Filter{Conds: others})
	}
	defs := logical.Aliases(shown, renaming.Columns(shown))
	if t.Kind == logical.Left && len(after) > 0 {
		return t.padUnless(expr.IsNotNull(validFrom), after, defs)
	}
	var n logical.Node = t.Join
	for _, step := range after {
		*step.Inputs()[0], n = n, step
	}
	return logical.Extend(n, defs...)
}

// expandRefs copies in the views and CTEs that may hide a deduplication or a table.
func (t *temporalJoin) expandRefs(place *logical.Node) {
	switch n := (*place).(type) {
	case *logical.Ref:
		if !logical.Any(n.Shared.Node, isVolatile) && t.columns.Len() < maxColumns {
			*place = copyOf(t.columns, n)
			t.expandRefs(place)
		}
	case *logical.Map, *logical.Filter:
		t.expandRefs(n.Inputs()[0])
	}
}

// columnOf returns a column that holds e, extending the plan at place unless e is one.
func (t *temporalJoin) columnOf(place *logical.Node, e *expr.Expr) *expr.Expr {
	if e.Op == expr.OpColumn {
		return e
	}
	col := t.columns.New("", e.Type)
	*place = logical.Extend(*place, logical.Def{Col: col, Expr: e})
	return col.Ref()
}

// splitConditions parts the join's conditions into those that give the key, as they read v's rows, and the others.
func (t *temporalJoin) splitConditions(v versions) (keys, others []*expr.Expr) {
	right := logical.Provides(t.Right)
	for _, c := range t.On {
		if below := v.beneath(c); below != nil && v.givesKey(below, right) {
			keys = append(keys, below)
		} else {
			others = append(others, c)
		}
	}
	return keys, others
}

var warnConstantIsNoKey = sql.Errorf(sql.Warning, "FOR SYSTEM_TIME AS OF does not take a column that is compared with a constant as part of the key").
	WithDetail("The relation declares no key. The join picks a version by the columns that it equates with the left side, and then tests that one.").
	WithHint("To pick among the rows that have the constant, filter the relation in a view or a WITH entry.")

// fixesRightColumn reports whether a condition equates a column of the right side, other than a flag, with a constant.
func (t *temporalJoin) fixesRightColumn(c *expr.Expr) bool {
	for own, other := range scalar.Equated(c) {
		id, isColumn := scalar.KeyColumn(own)
		if isColumn && logical.Provides(t.Right)[id] && !own.Type.Is(sql.Bool) && len(logical.Reads(other)) == 0 {
			return true
		}
	}
	return false
}

// safely returns equalities whose operands cannot fail, since any that could have become columns of their sides.
func (t *temporalJoin) safely(equalities []*expr.Expr) []*expr.Expr {
	right := logical.Provides(t.Right)
	for i, c := range equalities {
		equalities[i] = c.MapArgs(func(operand *expr.Expr) *expr.Expr {
			switch {
			case !scalar.CanFail(operand):
				return operand
			case logical.Reads(operand).Meets(right):
				return t.columnOf(&t.Right, operand)
			default:
				return t.columnOf(&t.Left, operand)
			}
		})
	}
	return equalities
}

// padUnless applies filters and projections to the rows of a left join for which matched is true,
// and then defs. A row that a filter rejects stays, and has NULL in all of defs.
func (t *temporalJoin) padUnless(matched *expr.Expr, steps []logical.Node, defs []logical.Def) logical.Node {
	var n logical.Node = t.Join
	define := func(defs []logical.Def) {
		for _, d := range defs {
			n = logical.Extend(n, logical.Def{Col: d.Col, Expr: scalar.When(matched, d.Expr)})
		}
	}
	for _, step := range steps {
		switch step := step.(type) {
		case *logical.Map:
			define(step.Defs)
		case *logical.Filter:
			for _, c := range step.Conds {
				matched = t.columnOf(&n, scalar.When(matched, c))
			}
		}
	}
	for i, d := range defs {
		defs[i].Expr = scalar.When(matched, d.Expr)
	}
	return logical.Extend(n, defs...)
}
