package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
)

func isTime(t sql.Type) bool { return t.Is(sql.Timestamp) || t.Is(sql.Timestamptz) || t.Is(sql.Date) }

// systemTime binds the relation on the right of a join, and the FOR SYSTEM_TIME AS OF that follows its name.
func (b *binder) systemTime(j *logical.Join, name *pg.RangeVar, left *from, s *scope) *from {
	mark := b.marks.SystemTime[name]
	if mark.At != nil {
		b.systemTimeAt(j, mark.At, left, s.with(left.items))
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
