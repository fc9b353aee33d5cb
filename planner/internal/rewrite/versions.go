package rewrite

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/property"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// versions says where the right side of a temporal join has its history.
type versions struct {
	// rows has a row for each version, which is valid from time on.
	rows logical.Node
	time *expr.Expr
	// key has the columns that say what a row is a version of. If it is nil, all that the join equates do.
	key logical.Set
	// log is as in logical.Join.
	log []logical.Column
	// after lists, lowest first, the Maps and Filters that make the right side's row from a version.
	after []logical.Node
	// maps lists, highest first, the Maps at the top of the right side. They may be in rows, or in after.
	maps []*logical.Map
}

// beneath returns an expression over the right side as one that reads no column of v's maps, or nil if it is too large.
func (v versions) beneath(e *expr.Expr) *expr.Expr {
	for _, m := range v.maps {
		if e != nil {
			e = logical.Inline(e, m.Defs)
		}
	}
	return e
}

// givesKey reports whether a condition says which key's versions a left row meets.
func (v versions) givesKey(c *expr.Expr, right logical.Set) bool {
	for own, other := range scalar.Equated(c) {
		reads, otherReads := logical.Reads(own), logical.Reads(other)
		if len(reads) == 0 || !reads.Within(right) || otherReads.Meets(right) {
			continue
		}
		id, isColumn := scalar.KeyColumn(own)
		if v.key == nil && len(otherReads) > 0 || isColumn && v.key[id] {
			return true
		}
	}
	return false
}

// versions finds the right side's history: beneath a deduplication, in a keyed table's changes, or in its own rows.
func (t *temporalJoin) versions() versions {
	v := versions{rows: t.Right}
	for isMapOrFilter(v.rows) {
		if m, ok := v.rows.(*logical.Map); ok {
			v.maps = append(v.maps, m)
		}
		v.after = slices.Insert(v.after, 0, v.rows)
		v.rows = *v.rows.Inputs()[0]
	}
	var conds []*expr.Expr
	for _, c := range t.On {
		if below := v.beneath(c); below != nil {
			conds = append(conds, below)
		}
	}
	equated := property.Pinned(conds, logical.Provides(t.Right))
	switch n := v.rows.(type) {
	case *logical.Limit:
		if keepsLatest(n) {
			return t.deduplicated(v, n, equated)
		}
	case *logical.Scan:
		key := declaredKey(n)
		if key != nil && key.Within(equated) && n.Object.Kind == catalog.Table && !n.Object.AppendOnly {
			v.key, v.time = key, t.timeColumn(v, equated, nil)
			return t.recorded(v, n)
		}
	}
	return t.ownRows(v, equated)
}

func isMapOrFilter(n logical.Node) bool {
	switch n.(type) {
	case *logical.Map, *logical.Filter:
		return true
	default:
		return false
	}
}

func isTime(t sql.Type) bool { return t.Is(sql.Timestamp) || t.Is(sql.Timestamptz) || t.Is(sql.Date) }

// keepsLatest reports whether n keeps the one row of each partition that has the latest time.
func keepsLatest(n *logical.Limit) bool {
	count, _ := scalar.IntValue(n.Count)
	order := orderWithin(n)
	return count == 1 && n.Offset == nil && !n.WithTies && len(order) > 0 && order[0].Desc && isTime(order[0].Col.Type)
}

// orderWithin returns those of n's sort keys that can differ within a partition.
func orderWithin(n *logical.Limit) []logical.Order {
	partition := logical.SetOf(n.Partition...)
	return slices.DeleteFunc(slices.Clone(n.Order), func(o logical.Order) bool { return partition[o.Col.ID] })
}

// declaredKey returns the columns of a table's primary key or a view's key, or nil.
func declaredKey(n *logical.Scan) logical.Set {
	keys := new(property.Deriver).Keys(n)
	if len(keys) == 0 || slices.ContainsFunc(n.Object.Key, func(i int) bool { return n.Object.Columns[i].RowID }) {
		return nil
	}
	return keys[0]
}

// deduplicated returns the versions of which a deduplication shows the latest.
func (t *temporalJoin) deduplicated(v versions, n *logical.Limit, equated logical.Set) versions {
	order := orderWithin(n)
	v.rows, v.time, v.key = n.Input, order[0].Col.Ref(), logical.SetOf(n.Partition...)
	if !property.OnlyInserts(n.Input) && new(property.Deriver).Keys(n.Input).CoveredBy(v.key) {
		panic(errNoHistory)
	}
	if !v.key.Within(equated) {
		panic(sql.Unsupported("FOR SYSTEM_TIME AS OF on a deduplication whose key the join does not give").
			WithHint("Equate each column of its PARTITION BY or DISTINCT ON with a value of the left side."))
	}
	if len(order) > 1 {
		sameTime := append(slices.Clone(n.Partition), order[0].Col)
		v.rows = &logical.Limit{Input: n.Input, Partition: sameTime, Order: order[1:], Count: n.Count}
	}
	if n.Rank.ID != 0 {
		v.rows = logical.Extend(v.rows, logical.Def{Col: n.Rank, Expr: expr.Int8(1)})
	}
	return v
}

// recorded returns the versions of a table that keeps only the present one of each key. A view
// records them from now on. An ad-hoc query has no others.
func (t *temporalJoin) recorded(v versions, n *logical.Scan) versions {
	warning := sql.Errorf(sql.Warning, "table %q keeps only the present version of each row", n.Object.Name)
	if !t.maintained {
		t.warnings = append(t.warnings, warning.
			WithDetail("FOR SYSTEM_TIME AS OF finds no match for a time before that version's, or for a key that has been deleted.").
			WithHint("A materialized view records the versions from its creation on."))
		return v
	}
	t.warnings = append(t.warnings, warning.
		WithDetail("FOR SYSTEM_TIME AS OF records the versions from now on, and finds no match for a time before the first that it has."))
	bigint := sql.Int8.Type()
	ordinal, epoch, diff := t.columns.New("weir_ordinal", bigint), t.columns.New("weir_epoch", bigint), t.columns.New("weir_diff", bigint)
	n.Changes, n.Versions, n.Cols = true, true, slices.Concat([]logical.Column{ordinal, epoch, diff}, n.Cols)
	v.log = []logical.Column{ordinal, diff}
	return v
}

var errNoHistory = sql.Errorf(sql.FeatureNotSupported, "FOR SYSTEM_TIME AS OF cannot find the earlier versions of this relation's rows").
	WithHint("Join a stream of versions, a view that deduplicates one by ORDER BY time DESC, or a table by its whole primary key. " +
		"If each of the relation's rows is a version, use ASOF JOIN.")

// ownRows returns the versions of a right side whose every row is one. peeled has it in parts.
func (t *temporalJoin) ownRows(peeled versions, equated logical.Set) versions {
	var key logical.Set
	keepsHistory := property.OnlyInserts(peeled.rows)
	switch n := peeled.rows.(type) {
	case *logical.Scan:
		key = declaredKey(n)
		keepsHistory = keepsHistory || n.Object.Kind == catalog.Table && key == nil || n.Object.AppendOnly
	case *logical.Aggregate:
		key = logical.SetOf(columnsOf(n.Groups)...)
	}
	if !keepsHistory && key.Within(equated) {
		panic(errNoHistory)
	}
	v := versions{rows: t.Right, time: t.timeColumn(peeled, equated, key), maps: peeled.maps}
	// Where rows can change, only a key that holds the time shows that a new version leaves the old one.
	id, isColumn := scalar.KeyColumn(v.time)
	if !isColumn || !key[id] {
		if !keepsHistory {
			panic(errNoHistory)
		}
		return v
	}
	delete(key, id)
	if key.Within(equated) {
		v.key = key
	}
	return v
}

// timeColumn returns the time from which a version is valid, over v's rows. Of the right side's times, it is the
// one with a watermark, or else the one in the key, the only one, or the one that the join says is at or before its time.
func (t *temporalJoin) timeColumn(v versions, equated, key logical.Set) *expr.Expr {
	var times []*expr.Expr
	var names []string
	for _, c := range t.Times {
		e := v.beneath(c.Ref())
		if e == nil || e.Op == expr.OpColumn && equated[e.Index] {
			continue
		}
		if !slices.ContainsFunc(times, func(other *expr.Expr) bool { return expr.Equal(e, other) }) {
			times, names = append(times, e), append(names, function.QuoteIdentifier(c.Name))
		}
	}
	for _, suits := range []func(*expr.Expr) bool{
		func(e *expr.Expr) bool { return e.Op == expr.OpColumn && property.HasWatermark(v.rows, e.Index) },
		func(e *expr.Expr) bool { return e.Op == expr.OpColumn && key[e.Index] },
		func(*expr.Expr) bool { return true },
		func(e *expr.Expr) bool { return t.bounds(v, e) },
	} {
		suited := slices.DeleteFunc(slices.Clone(times), func(e *expr.Expr) bool { return !suits(e) })
		if len(suited) == 1 {
			return suited[0]
		}
	}
	if len(times) == 0 {
		panic(sql.Unsupported("FOR SYSTEM_TIME AS OF on a relation with no time column").
			WithHint("Give it a timestamp that says from when each row is valid, or join as of PROCTIME()."))
	}
	panic(sql.Errorf(sql.AmbiguousColumn, "FOR SYSTEM_TIME AS OF cannot tell which column says from when a version is valid").
		WithDetail("It could be %s.", strings.Join(names, " or ")).
		WithHint("Name it in ON, as in: AND r.updated_at <= o.at."))
}

// bounds reports whether a condition of the join says that a time of v's rows is at or before the join's.
func (t *temporalJoin) bounds(v versions, time *expr.Expr) bool {
	if time.Op != expr.OpColumn {
		return false
	}
	// The comparison has the casts that its operands need.
	bound := scalar.Call("<=", time, t.At)
	for _, c := range t.On {
		for cmp := range scalar.Comparisons(c) {
			left := v.beneath(cmp.Left)
			if cmp.Op == "<=" && left != nil && expr.Equal(left, bound.Args[0]) && expr.Equal(cmp.Right, bound.Args[1]) {
				return true
			}
		}
	}
	return false
}
