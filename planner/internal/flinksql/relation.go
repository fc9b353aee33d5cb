package flinksql

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// A relation is an entry of the WITH clause, and what is known of its rows.
type relation struct {
	name  string
	types map[int]flinkType

	// deferred defines columns, and keep holds conditions, that Weir computes from
	// the changelog. They divide numerics, which Flink cannot do to Weir's digits.
	deferred map[int]*expr.Expr
	keep     []*expr.Expr

	// clock, unless nil, says that the relation has a source's event time, and windowClock that it had before it was put into windows.
	clock       *clock
	windowClock *windowClock
	// window, unless nil, made the relation's window_start and window_end.
	window *logical.TimeWindow
	// filtered says that a condition has left rows out of those windows.
	filtered bool

	appendOnly bool
	// closed says that rows come only of windows that have closed.
	closed bool
	// single says that one subtask makes all the rows.
	single bool
}

func newRelation() *relation {
	return &relation{types: map[int]flinkType{}, deferred: map[int]*expr.Expr{}}
}

func (r *relation) clone() *relation {
	c := *r
	c.types, c.deferred, c.keep = maps.Clone(r.types), maps.Clone(r.deferred), slices.Clone(r.keep)
	return &c
}

func columnName(id int) string { return fmt.Sprintf("`c%d`", id) }

var errDivision = refusal("using avg or a quotient of numerics in a join, aggregate, sort or set operation").
	WithHint("Flink rounds them otherwise, so Weir computes them last: in the outermost SELECT list, WHERE or HAVING.")

func (r *relation) value(id int) value {
	t, ok := r.types[id]
	if !ok {
		panic(errDivision)
	}
	return value{columnName(id), t}
}

// define gives r a column, and returns its item of a SELECT list.
func (r *relation) define(id int, v value) string {
	item, held := renamed(v.sql, columnName(id)), v.flinkType
	if v.digits != "" {
		item, held.digits = item+", "+renamed(v.digits, digitsName(id)), digitsName(id)
	}
	r.types[id] = held
	return item
}

func renamed(expression, name string) string {
	if expression == name {
		return name
	}
	return expression + " AS " + name
}

// names lists r's columns.
func (r *relation) names() (names []string) {
	for _, id := range slices.Sorted(maps.Keys(r.types)) {
		names = append(names, columnName(id))
		if r.types[id].digits != "" {
			names = append(names, digitsName(id))
		}
	}
	return names
}

// nulls lists a NULL for each of r's columns, under its name.
func (r *relation) nulls() (items []string) {
	for _, id := range slices.Sorted(maps.Keys(r.types)) {
		items = append(items, null(r.types[id]).sql+" AS "+columnName(id))
		if r.types[id].digits != "" {
			items = append(items, null(intType).sql+" AS "+digitsName(id))
		}
	}
	return items
}

// scalesVary reports whether r has a numeric whose digits travel beside it. An aggregate takes their MAX.
func (r *relation) scalesVary() bool { return len(r.names()) > len(r.types) }

// retracting returns a relation's rows in a form from which Flink expects any retraction.
//
// Flink's MIN, MAX and top-N ignore retractions where it infers that a column moves only one way. It infers that
// wrongly of outer joins, and of counts and filters of changing rows. It infers nothing of a union with VALUES.
func (t *translator) retracting(in *relation) *relation {
	if in.appendOnly || len(in.types) == 0 {
		return in
	}
	return t.add(in.clone(), "SELECT %s FROM %s UNION ALL SELECT %s FROM (VALUES (1)) WHERE RAND() > 2", list(in.names()), in.name, list(in.nulls()))
}

// selectList joins items, of which Flink needs at least one.
func selectList(items []string) string { return cmp.Or(list(items), "TRUE AS `present`") }

// add makes r the result of a query, under a new name.
func (t *translator) add(r *relation, format string, args ...any) *relation {
	query := fmt.Sprintf(format, args...)
	r.name = fmt.Sprintf("`r%d`", len(t.with)+1)
	t.with, t.size = append(t.with, "  "+r.name+" AS ("+query+")"), t.size+len(query)
	checkSize(t.size)
	return r
}

func (t *translator) relation(n logical.Node) *relation {
	switch n := n.(type) {
	case *logical.Scan:
		return t.scan(n)
	case *logical.Ref:
		return t.ref(n)
	case *logical.Filter:
		return t.filter(n)
	case *logical.Map:
		return t.extend(n)
	case *logical.Join:
		return t.join(n)
	case *logical.Aggregate:
		return t.aggregate(n)
	case *logical.Limit:
		return t.topN(n)
	case *logical.SetOp:
		return t.setOp(n)
	case *logical.TimeWindow:
		return t.timeWindow(n)
	case *logical.Window:
		panic(refusal("the window function %s, other than row_number with an upper bound,", scalar.BaseName(n.Calls[0].Func)))
	case *logical.Match:
		panic(refusal("MATCH_RECOGNIZE"))
	case *logical.Values:
		panic(refusal("VALUES, or a query whose rows depend on no source,"))
	default:
		panic(refusal("WITH RECURSIVE"))
	}
}

// operand translates the input of an operator that must see exactly its rows.
func (t *translator) operand(n logical.Node) *relation {
	r := t.relation(n)
	if len(r.keep) > 0 {
		panic(errDivision)
	}
	return r
}

func (t *translator) ref(n *logical.Ref) *relation {
	if t.shared[n.Shared] == nil {
		t.shared[n.Shared] = t.operand(n.Shared.Node)
	}
	in, r := t.shared[n.Shared], newRelation()
	r.appendOnly, r.closed, r.single = in.appendOnly, in.closed, in.single
	var items []string
	for i, c := range n.Shared.Cols {
		items = append(items, r.define(n.Cols[i].ID, in.value(c.ID)))
		if in.clock != nil && in.clock.column == c.ID && r.clock == nil {
			r.clock = &clock{n.Cols[i].ID, in.clock.source, in.clock.timed}
			for j, name := range r.clock.names() {
				items = append(items, renamed(in.clock.names()[j], name))
			}
		}
	}
	return t.add(r, "SELECT %s FROM %s", selectList(items), in.name)
}

// deferral returns e over the columns that Flink computes, if Weir must compute it.
func (r *relation) deferral(e *expr.Expr) *expr.Expr {
	if !expr.Contains(e, func(x *expr.Expr) bool {
		return x.Func == divideNumerics || x.Op == expr.OpColumn && r.deferred[x.Index] != nil
	}) {
		return nil
	}
	e = logical.Substitute(e, func(id int) *expr.Expr { return r.deferred[id] })
	size := 0
	expr.Walk(e, func(x *expr.Expr) bool {
		size += 16
		if checkSize(size); x.Op == expr.OpCall && x.Signature().Volatility > function.Zoned {
			panic(refusal("the function %s", x.Name()))
		}
		return true
	})
	return e
}

func (t *translator) filter(n *logical.Filter) *relation {
	in := t.relation(n.Input)
	r := in.clone()
	var conds []string
	for _, c := range n.Conds {
		switch later := r.deferral(c); {
		case n.Lenient && scalar.CanFail(c):
			// A join judges it again.
		case later != nil:
			r.keep = append(r.keep, later)
		default:
			conds = append(conds, t.scalar(c, in.value).sql)
		}
	}
	if len(conds) == 0 {
		return r
	}
	r.filtered = r.window != nil
	return t.add(r, "SELECT * FROM %s WHERE %s", in.name, strings.Join(conds, " AND "))
}

func (t *translator) extend(n *logical.Map) *relation {
	r := t.relation(n.Input).clone()
	var items []string
	var fresh logical.Set
	flush := func() {
		if len(items) > 0 {
			t.add(r, "SELECT *, %s FROM %s", list(items), r.name)
		}
		items, fresh = nil, logical.Set{}
	}
	flush()
	for _, d := range n.Defs {
		if later := r.deferral(d.Expr); later != nil {
			r.deferred[d.Col.ID] = later
			continue
		}
		if logical.Reads(d.Expr).Meets(fresh) {
			flush()
		}
		items = append(items, r.define(d.Col.ID, t.scalar(d.Expr, r.value)))
		fresh.Add(d.Col)
	}
	flush()
	return r
}

func (t *translator) topN(n *logical.Limit) *relation {
	in := t.operand(n.Input)
	if n.Count == nil {
		panic(refusal("OFFSET without LIMIT"))
	}
	count, fixedCount := scalar.IntValue(n.Count)
	offset, fixedOffset := scalar.IntValue(cmp.Or(n.Offset, expr.Int8(0)))
	switch {
	case n.WithTies:
		panic(refusal("rank, dense_rank or WITH TIES"))
	case !fixedCount || !fixedOffset || count < 1 || offset < 0 || count > maxRank || offset > maxRank:
		panic(refusal("a limit or offset that is not a constant from 1 to %d", maxRank))
	case len(n.Order) == 0:
		panic(refusal("LIMIT or DISTINCT ON without ORDER BY"))
	}
	keys := logical.SetOf(n.Partition...)
	in = t.retracting(t.withoutClosed(in, keys))
	r := in.clone()
	r.clock, r.windowClock, r.window, r.appendOnly = nil, nil, nil, false
	var partition, order []string
	if w := in.window; w != nil && w.Kind != logical.Session && determinesWindow(w, keys) {
		partition, r.appendOnly, r.closed = []string{windowStart, windowEnd}, true, true
		keys = logical.SetOf(w.Start, w.End)
	} else {
		keys = nil
	}
	for _, c := range n.Partition {
		if !keys[c.ID] {
			partition = append(partition, asKey(in.value(c.ID)).sql)
		}
	}
	for _, o := range n.Order {
		v := in.value(o.Col.ID)
		if isFloat(v.flinkType) {
			v = plusZero(v) // Flink keeps the rows that tie under the bits of their key.
		}
		order = append(order, "("+v.sql+" IS NULL)"+descending(o.NullsFirst), v.sql+descending(o.Desc))
	}
	over, items := "ORDER BY "+list(order), r.names()
	if r.single = len(partition) == 0; !r.single {
		over = "PARTITION BY " + list(partition) + " " + over
	}
	ranked := fmt.Sprintf("(SELECT *, ROW_NUMBER() OVER (%s) AS `place` FROM %s)", over, in.name)
	// Flink 2.1 takes a key's first row for one that never changes, and sends no retraction.
	// It does so too if a later condition on the place narrows a top-N to that row.
	mayBeFirst := offset == 0 && !r.appendOnly && (count == 1 || t.used[n.Rank.ID] && in.appendOnly)
	if n.Rank.ID != 0 {
		place := "`place`"
		if mayBeFirst {
			place = "`same`"
		}
		items = append(items, r.define(n.Rank.ID, bigintType.of("%s", place)))
	}
	switch {
	case offset > 0:
		return t.add(r, "SELECT %s FROM %s WHERE `place` <= %d AND `place` > %d", list(items), ranked, offset+count, offset)
	case !mayBeFirst:
		return t.add(r, "SELECT %s FROM %s WHERE `place` <= %d", list(items), ranked, count)
	case t.correlated && count == 1:
		panic(refusal("a top-N of one row in a query with EXISTS or IN of a subquery"))
	case t.correlated:
		panic(refusal("using the row_number of a top-N of append-only rows in a query with EXISTS or IN of a subquery"))
	}
	// So Flink is asked for at least two rows, and the UNNEST keeps it from seeing which are dropped.
	return t.add(r, "SELECT %s FROM (SELECT * FROM %s WHERE `place` <= %d) AS `top` CROSS JOIN UNNEST(ARRAY[`place`]) AS `places` (`same`) WHERE `same` <= %d",
		list(items), ranked, max(count, 2), count)
}

const maxRank = 1_000_000_000

func descending(desc bool) string {
	if desc {
		return " DESC"
	}
	return " ASC"
}

var setOperators = map[logical.SetKind]string{logical.Union: "UNION", logical.Intersect: "INTERSECT", logical.Except: "EXCEPT"}

func (t *translator) setOp(n *logical.SetOp) *relation {
	r, operator := newRelation(), setOperators[n.Kind]
	if n.All && n.Kind != logical.Union {
		panic(refusal("%s ALL", operator))
	}
	r.appendOnly, r.closed = n.Kind == logical.Union, true
	inputs := make([]*relation, len(n.Branches))
	for i, b := range n.Branches {
		inputs[i] = t.operand(b.Node)
		r.appendOnly, r.closed = r.appendOnly && inputs[i].appendOnly, r.closed && inputs[i].closed
		for j, c := range n.Cols {
			v := inputs[i].value(b.Cols[j].ID)
			r.types[c.ID] = common(v.flinkType, cmp.Or(r.types[c.ID], v.flinkType))
		}
	}
	varying := logical.Set{}
	for i, b := range n.Branches {
		for j, c := range n.Cols {
			v := inputs[i].value(b.Cols[j].ID)
			varying[c.ID] = varying[c.ID] || v.digits != "" || v.scale != r.types[c.ID].scale
			if varying[c.ID] && !n.All {
				panic(refusal("%s of numerics whose scales differ", operator).WithHint("Cast them to one numeric(p, s)."))
			}
		}
	}
	var queries []string
	for i, b := range n.Branches {
		var items []string
		for j, c := range n.Cols {
			own := inputs[i].value(b.Cols[j].ID)
			v := own.widen(r.types[c.ID])
			if varying[c.ID] {
				v.digits = own.shown()
			}
			if !n.All {
				v = asKey(v)
			}
			items = append(items, r.define(c.ID, v))
		}
		// A union runs as wide as its first input. If that were wider than another, Flink
		// would deal the other's changes out in turn, and a retraction could pass its row.
		place := len(queries)
		if n.Kind == logical.Union && inputs[i].single {
			place, r.single = 0, true
		}
		queries = slices.Insert(queries, place, "SELECT "+selectList(items)+" FROM "+inputs[i].name)
	}
	if n.All {
		operator += " ALL"
	}
	return t.add(r, "%s", strings.Join(queries, " "+operator+" "))
}
