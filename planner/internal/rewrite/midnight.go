package rewrite

import (
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// AddMidnights adds to each group or partition that has a date, which is cast from a time, that date's
// midnight. The groups stay the same, but only a timestamp can have a frontier to close them by.
// It reports whether it has changed q, whose keys may then seem wider.
func AddMidnights(q *logical.Query) bool {
	m := &midnights{columns: q.Columns, made: map[int]logical.Column{}}
	q.Rewrite(func(n logical.Node) logical.Node {
		switch n := n.(type) {
		case *logical.Aggregate:
			for _, g := range n.Groups {
				m.of(n, g.Col.ID)
			}
		case *logical.Limit:
			n.Partition = m.extend(n.Partition, n.Input)
		case *logical.Window:
			n.Partition = m.extend(n.Partition, n.Input)
		}
		return n
	})
	return len(m.made) > 0
}

type midnights struct {
	columns *logical.Columns
	// made has the midnight of each date that has one, by the date's id.
	made map[int]logical.Column
}

func (m *midnights) extend(partition []logical.Column, input logical.Node) []logical.Column {
	for _, c := range partition {
		if midnight, ok := m.of(input, c.ID); ok {
			partition = append(slices.Clip(partition), midnight)
		}
	}
	return partition
}

// of returns the midnight of a column of n, and defines it beside that column if it is new.
func (m *midnights) of(n logical.Node, id int) (logical.Column, bool) {
	if midnight, ok := m.made[id]; ok || !m.columns.Get(id).Type.Is(sql.Date) {
		return midnight, ok
	}
	var defs *[]logical.Def
	switch n := n.(type) {
	case *logical.Map:
		defs = &n.Defs
	case *logical.Aggregate:
		defs = &n.Groups
	case *logical.Filter, *logical.Join, *logical.Window, *logical.Limit, *logical.TimeWindow, *logical.Unnest:
		// These pass on any column of their inputs.
	default:
		return logical.Column{}, false
	}
	if defs != nil {
		if at := slices.IndexFunc(*defs, func(d logical.Def) bool { return d.Col.ID == id }); at >= 0 {
			return m.define(defs, (*defs)[at], *n.Inputs()[0])
		}
	}
	for _, in := range n.Inputs() {
		if midnight, ok := m.of(*in, id); ok {
			return midnight, true
		}
	}
	return logical.Column{}, false
}

// define adds the midnight of a date's definition to the list that has it.
func (m *midnights) define(defs *[]logical.Def, date logical.Def, input logical.Node) (logical.Column, bool) {
	var value *expr.Expr
	if date.Expr.Op == expr.OpColumn {
		below, ok := m.of(input, date.Expr.Index)
		if !ok {
			return logical.Column{}, false
		}
		value = below.Ref()
	} else {
		var err error
		value, err = expr.Cast(date.Expr, sql.Timestamp.Type(), function.Implicit)
		if s := date.Expr.Signature(); err != nil || s == nil || !s.IsCast() {
			return logical.Column{}, false
		}
	}
	midnight := m.columns.New(date.Col.Name, value.Type)
	*defs = append(*defs, logical.Def{Col: midnight, Expr: value})
	m.made[date.Col.ID] = midnight
	return midnight, true
}
