package deltajoin

import (
	"slices"

	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// paths returns the way of each table's changes through a join.
func paths(join *plan.DeltaJoin) (all [][]plan.Probe) {
	for start := range join.Tables {
		all = append(all, newRoute(join, start).finish())
	}
	return all
}

// A route is a path that is being chosen.
type route struct {
	join  *plan.DeltaJoin
	equal classes
	// left lists the tables that must have a row, and have not been probed.
	left []int
	// probed lists the others that must, in order. grain is the last of which the path may find many rows.
	// Each of its rows makes at most one on the path, if all probes since have been by foreign key.
	probed []int
	grain  int
	path   []plan.Probe
}

func newRoute(join *plan.DeltaJoin, start int) *route {
	r := &route{join: join, grain: start}
	for _, pair := range join.Equal {
		r.equal.unite(pair[0], pair[1])
	}
	for i, t := range join.Tables {
		if t.On == nil {
			r.left = append(r.left, i)
		}
	}
	r.require(start)
	r.add(plan.Probe{Table: start}, nil)
	return r
}

// require sees that an optional table has a row. A change of it can only meet rows of all that its key is taken from.
func (r *route) require(table int) {
	if slices.Contains(r.left, table) {
		return
	}
	r.left = append(r.left, table)
	t := r.join.Tables[table]
	for i, value := range t.On {
		r.equal.unite(value, plan.TableColumn{Table: table, Column: t.Key[i]})
		r.require(value.Table)
	}
}

// finish probes all tables that are left, and then the optional ones.
func (r *route) finish() []plan.Probe {
	for len(r.left) > 0 {
		table := slices.MinFunc(r.left, func(a, b int) int { return int(r.reach(a) - r.reach(b)) })
		r.add(r.probeOf(table))
	}
	for i, t := range r.join.Tables {
		if !slices.Contains(r.probed, i) {
			r.path = append(r.path, plan.Probe{Table: i, Values: t.On, Pads: true})
		}
	}
	return r.path
}

// known returns a column on the path that another must equal.
func (r *route) known(c plan.TableColumn) (value plan.TableColumn, ok bool) {
	for _, other := range r.equal.of(c) {
		if slices.Contains(r.probed, other.Table) {
			return other, true
		}
	}
	return value, false
}

// bound returns the columns of a table whose values the path has, in order.
func (r *route) bound(table int) (columns []int) {
	for _, c := range r.join.Columns {
		if _, ok := r.known(c.TableColumn); ok && c.Table == table {
			columns = append(columns, c.Column)
		}
	}
	return columns
}

// A reach says how many rows a probe may find. The lesser are probed first.
type reach int

const (
	oneRow reach = iota
	// childRows are those that refer to the whole key of the path's grain.
	childRows
	anyRows
	unreachable
)

func (r *route) reach(table int) reach {
	bound := r.bound(table)
	switch {
	case len(bound) == 0:
		return unreachable
	case containsAll(bound, r.join.Tables[table].Key):
		return oneRow
	case r.refersToGrain(table, bound):
		return childRows
	default:
		return anyRows
	}
}

// refersToGrain reports whether some columns of a table equal the whole key of the path's grain.
func (r *route) refersToGrain(table int, columns []int) bool {
	return !slices.ContainsFunc(r.join.Tables[r.grain].Key, func(key int) bool { return r.referrer(table, columns, key) < 0 })
}

// referrer returns which of a table's columns equals one of the grain's, or -1.
func (r *route) referrer(table int, columns []int, key int) int {
	class := r.equal.of(plan.TableColumn{Table: r.grain, Column: key})
	return slices.IndexFunc(columns, func(c int) bool { return slices.Contains(class, plan.TableColumn{Table: table, Column: c}) })
}

func containsAll(columns, some []int) bool {
	return !slices.ContainsFunc(some, func(c int) bool { return !slices.Contains(columns, c) })
}

// probeOf returns the probe of a table, and the table's columns that it is by.
func (r *route) probeOf(table int) (p plan.Probe, by []int) {
	t, reach := r.join.Tables[table], r.reach(table)
	by = r.bound(table)
	if reach == childRows {
		// A foreign key alone makes an arrangement that more joins can share.
		var foreign []int
		for _, key := range r.join.Tables[r.grain].Key {
			foreign = append(foreign, by[r.referrer(table, by, key)])
		}
		by = slices.Compact(slices.Sorted(slices.Values(foreign)))
	}
	p.Table = table
	filter := r.selectiveFilter(table)
	switch {
	case reach == oneRow:
		by = t.Key
	case filter == nil && len(by) < len(t.Key) && containsAll(by, t.Key[:len(by)]):
		by, r.grain = t.Key[:len(by)], table
	default:
		p.Arrangement, r.grain = &plan.Arrangement{Relation: t.Relation, Columns: by, Filter: filter}, table
	}
	for _, column := range by {
		value, _ := r.known(plan.TableColumn{Table: table, Column: column})
		p.Values = append(p.Values, value)
	}
	return p, by
}

// add appends a probe, with the checks of those equalities that the columns it is by do not settle.
func (r *route) add(p plan.Probe, by []int) {
	for _, class := range r.equal {
		first, ok := r.known(class[0])
		for _, c := range class {
			switch {
			case c.Table != p.Table || slices.Contains(by, c.Column):
			case ok:
				p.Checks = append(p.Checks, [2]plan.TableColumn{first, c})
			default:
				first, ok = c, true
			}
		}
	}
	r.path, r.probed = append(r.path, p), append(r.probed, p.Table)
	r.left = slices.DeleteFunc(r.left, func(table int) bool { return table == p.Table })
}

// selectiveFilter returns those conditions on a table's own columns that may well leave few of its rows, or nil.
// An arrangement lists only the rows that pass them. Any other condition would spare less than an arrangement of its own costs.
func (r *route) selectiveFilter(table int) *expr.Expr {
	elsewhere := func(column int) bool { return r.join.Columns[column].Table != table }
	var terms []*expr.Expr
	for _, c := range r.join.Conditions {
		if r.join.Tables[table].On == nil && picksValues(c) && !slices.ContainsFunc(expr.Columns(c), elsewhere) {
			terms = append(terms, plan.Renumber(c, func(column int) int { return r.join.Columns[column].Column }))
		}
	}
	if terms == nil {
		return nil
	}
	return expr.And(terms...)
}

// picksValues reports whether a condition asks for given values of a column, whatever the time zone.
func picksValues(c *expr.Expr) bool {
	comparison, _ := c.Comparison()
	switch {
	case expr.Volatility(c) != function.Immutable || len(expr.Columns(c)) != 1 || expr.Contains(c, mayGrow):
		return false
	case c.Op == expr.OpColumn:
		return true
	case c.Op == expr.OpOr:
		return !slices.ContainsFunc(c.Args, func(term *expr.Expr) bool { return !picksValues(term) })
	case c.Func == expr.FuncNot:
		return c.Args[0].Op == expr.OpColumn
	default:
		return comparison == "=" || c.Func == expr.FuncIn || c.Func == expr.FuncIsNull
	}
}

// mayGrow reports whether an expression computes a value of any length.
// That could need more memory than there is, which may stop a view but must not stop an arrangement.
func mayGrow(e *expr.Expr) bool { return len(e.Args) > 0 && !e.Type.IsWord() }
