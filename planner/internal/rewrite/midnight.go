package rewrite

import (
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// addMidnights adds to each group or partition that has a date, which is cast from a time, that date's
// midnight. The groups stay the same, but only a timestamp can have a frontier to close them by.
func addMidnights(q *logical.Query) {
	m := &midnights{columns: q.Columns, made: map[int]logical.Column{}, refs: map[*logical.Shared][]*logical.Ref{}}
	q.Walk(func(n logical.Node) {
		if r, ok := n.(*logical.Ref); ok {
			m.refs[r.Shared] = append(m.refs[r.Shared], r)
		}
	})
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
}

// groupsByDate reports whether an aggregate has a group that may get a midnight.
func groupsByDate(n *logical.Aggregate) bool {
	return slices.ContainsFunc(n.Groups, func(g logical.Def) bool { return g.Col.Type.Is(sql.Date) })
}

type midnights struct {
	columns *logical.Columns
	// made has the midnight of each date that has one, by the date's id.
	made map[int]logical.Column
	refs map[*logical.Shared][]*logical.Ref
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
	case *logical.Ref:
		return m.ofShared(n, id)
	case *logical.SetOp:
		return m.ofUnion(n, id)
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

// ofShared is of for a reference to a view or a WITH entry. All the references to that get the midnight.
func (m *midnights) ofShared(n *logical.Ref, id int) (logical.Column, bool) {
	at := slices.IndexFunc(n.Cols, func(c logical.Column) bool { return c.ID == id })
	if at < 0 {
		return logical.Column{}, false
	}
	midnight, ok := m.of(n.Shared.Node, n.Shared.Cols[at].ID)
	if !ok {
		return logical.Column{}, false
	}
	n.Shared.Cols = append(slices.Clip(n.Shared.Cols), midnight)
	for _, r := range m.refs[n.Shared] {
		own := m.columns.Copy(midnight)
		r.Cols = append(slices.Clip(r.Cols), own)
		m.made[r.Cols[at].ID] = own
	}
	return m.made[id], true
}

// ofUnion is of for a set operation. A column of a UNION ALL has a midnight if it has one in every branch.
func (m *midnights) ofUnion(n *logical.SetOp, id int) (logical.Column, bool) {
	at := slices.IndexFunc(n.Cols, func(c logical.Column) bool { return c.ID == id })
	if n.Kind != logical.Union || at < 0 {
		return logical.Column{}, false
	}
	branches := slices.Clone(n.Branches)
	for i, b := range branches {
		midnight, ok := m.of(b.Node, b.Cols[at].ID)
		if !ok {
			return logical.Column{}, false
		}
		branches[i].Cols = append(slices.Clip(b.Cols), midnight)
	}
	midnight := m.columns.New(n.Cols[at].Name, sql.Timestamp.Type())
	n.Branches, n.Cols = branches, append(slices.Clip(n.Cols), midnight)
	m.made[id] = midnight
	return midnight, true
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
		if err != nil || !isDateOfTime(date.Expr) {
			return logical.Column{}, false
		}
	}
	midnight := m.columns.New(date.Col.Name, value.Type)
	*defs = append(*defs, logical.Def{Col: midnight, Expr: value})
	m.made[date.Col.ID] = midnight
	return midnight, true
}

// isDateOfTime reports whether a date is cast from a time. Any other may be too late to have a midnight.
func isDateOfTime(date *expr.Expr) bool {
	s := date.Signature()
	return s != nil && s.IsCast() && (date.Args[0].Type.Is(sql.Timestamp) || date.Args[0].Type.Is(sql.Timestamptz))
}
