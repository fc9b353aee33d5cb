package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

func isTime(t sql.Type) bool { return t.Is(sql.Timestamp) || t.Is(sql.Timestamptz) || t.Is(sql.Date) }

// systemTime binds the relation on the right of a join, and the FOR SYSTEM_TIME AS OF that follows its name.
func (b *binder) systemTime(j *logical.Join, name *pg.RangeVar, left *from, s *scope) *from {
	mark := b.marks.SystemTime[name]
	if mark.At != nil {
		b.systemTimeAt(j, mark.At, left, s.with(left.items))
	}
	if j.Time == logical.Temporal {
		b.temporal = name
	}
	right := b.named(name, s)
	b.trace.lookup(name, mark.Last)
	if j.Time == logical.Lookup {
		return right
	}
	var times []field
	for _, f := range right.fields {
		if isTime(f.value.Type) {
			times = append(times, f)
			j.Times = append(j.Times, b.columns.Get(f.value.Index))
		}
	}
	// The text need not name the column that the versions are valid from.
	if len(times) == 1 {
		b.noteRead(times[0])
	}
	return right
}

// systemTimeAt gives j the time of its left rows. A column of processing time makes it a lookup.
func (b *binder) systemTimeAt(j *logical.Join, n *pg.Node, left *from, s *scope) {
	defer s.level.enter(clause{name: "FOR SYSTEM_TIME AS OF"})()
	var f field
	if ref := n.GetColumnRef(); ref != nil {
		f = b.column(ref, s)
	} else {
		f.value = b.typed(b.expr(n, s))
	}
	switch reads := logical.Reads(f.value); {
	case len(reads) == 0 || !reads.Within(logical.Provides(left.node)):
		panic(b.unsupported(location(n), "FOR SYSTEM_TIME AS OF a time that is not the left row's").
			WithHint("Give a time column of the join's left side, or PROCTIME()."))
	case !isTime(f.value.Type):
		panic(b.errorAt(location(n), sql.DatatypeMismatch, "FOR SYSTEM_TIME AS OF needs a timestamp or date, not %s", f.value.Type.Base()))
	case f.origin.table != 0 && b.Catalog.Get(f.origin.table).Columns[f.origin.position].ProcessingTime:
		j.Time = logical.Lookup
	default:
		j.At = f.value
	}
}

// hasHistoryInQuery reports whether a temporal join is to read a materialized view's query in place of its rows.
// That is so if the view replaces each key's row, and its query means here what it means there.
func (b *binder) hasHistoryInQuery(view *catalog.Object) bool {
	if view.Kind != catalog.MaterializedView || view.AppendOnly || !view.Unique || view.Binding == nil {
		return false
	}
	keyHasTime := slices.ContainsFunc(view.Key, func(i int) bool { return isTime(view.Columns[i].Type) })
	zone, err := view.Zone()
	b.check(err, -1)
	sameRows := !view.KeptRows && !view.RetractsExpired() && (zone.String() == b.Env.Location().String() || !b.readsZone(view))
	return !keyHasTime && sameRows
}

// queryOf binds a materialized view's query, with its fields where the view stores them.
func (b *binder) queryOf(view *catalog.Object) *relation {
	r := b.read(b.view(view))
	stored := make([]field, len(view.Columns))
	for i, c := range view.Columns {
		stored[i].value = expr.Null(c.Type)
	}
	for i, position := range view.Visible() {
		stored[position] = r.fields[i]
	}
	r.fields = stored
	return r
}

// readsZone reports whether a view's query has an expression or a window that may depend on the time zone.
func (b *binder) readsZone(view *catalog.Object) bool {
	body := b.view(view).body.Node
	zoned := func(n logical.Node) bool {
		_, isWindow := n.(*logical.TimeWindow)
		return isWindow || slices.ContainsFunc(logical.Exprs(n), func(e *expr.Expr) bool { return expr.Volatility(e) >= function.Zoned })
	}
	return slices.ContainsFunc(logical.Roots(&body), func(root *logical.Node) bool { return logical.Any(*root, zoned) })
}
