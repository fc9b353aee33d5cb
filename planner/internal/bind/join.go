package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

var joinKinds = map[pg.JoinType]logical.JoinKind{
	pg.JoinType_JOIN_INNER: logical.Inner,
	pg.JoinType_JOIN_LEFT:  logical.Left,
	pg.JoinType_JOIN_RIGHT: logical.Right,
	pg.JoinType_JOIN_FULL:  logical.Full,
}

func (b *binder) join(n *pg.JoinExpr, s *scope) *from {
	j := &logical.Join{Kind: joinKinds[n.Jointype], Time: b.joinTime(n)}
	left := b.fromItem(n.Larg, s)
	var right *from
	if j.Time == logical.Lookup || j.Time == logical.Temporal {
		right = b.systemTime(j, n.Rarg.GetRangeVar(), left, s)
	} else {
		right = b.fromItem(n.Rarg, s.with(s.items, left.items))
	}
	checkDistinct(left.items, right.items)
	j.Left, j.Right = left.node, right.node
	checkLateral(j)

	joined := &from{node: j, items: slices.Concat(left.items, right.items)}
	merged := b.using(n, j, joined, left, right)
	if n.Quals != nil {
		s.level.confined = j.Kind == logical.Full || j.Time != logical.Current
		joined.node = b.joinOn(j, b.condition(n.Quals, s.with(joined.items), clause{"JOIN conditions", subqueries}, "JOIN/ON"))
		s.level.confined = false
	}
	if n.Jointype == pg.JoinType_JOIN_RIGHT && j.Kind == logical.Left {
		left, right = right, left // joinOn turned the join round
	}
	if j.Kind == logical.Inner || j.Kind == logical.Left {
		joined.order = b.joinedOrder(left, right)
	}
	markPadded(j, left, right)
	b.nameJoin(n, joined, merged, s)
	return joined
}

func (b *binder) joinTime(n *pg.JoinExpr) logical.JoinTime {
	asOf := b.marks.AsOf[n]
	systemTime, lookup := b.marks.SystemTime[n.Rarg.GetRangeVar()]
	at := location(n.Rarg)
	switch {
	case !asOf && !lookup:
		return logical.Current
	case asOf && lookup:
		panic(b.unsupported(at, "ASOF JOIN with FOR SYSTEM_TIME").WithHint("Use one or the other."))
	case n.Jointype != pg.JoinType_JOIN_INNER && n.Jointype != pg.JoinType_JOIN_LEFT:
		panic(b.unsupported(at, "a RIGHT or FULL join in time").WithHint("Use JOIN or LEFT JOIN, with the stream on the left."))
	case systemTime.At != nil:
		return logical.Temporal
	case lookup:
		return logical.Lookup
	case n.Quals == nil:
		panic(b.errorAt(at, sql.SyntaxError, "ASOF JOIN needs an ON clause").
			WithHint("Give one inequality between the sides, and any equalities: ON a.key = b.key AND a.at >= b.at."))
	default:
		return logical.AsOf
	}
}

func checkLateral(j *logical.Join) {
	if (j.Kind == logical.Right || j.Kind == logical.Full) && outerReads(j.Right).Meets(logical.Provides(j.Left)) {
		panic(sql.Errorf(sql.InvalidColumnReference, "invalid reference to FROM-clause entry on the left of a join").
			WithDetail("The combining JOIN type must be INNER or LEFT for a LATERAL reference."))
	}
}

// outerReads returns the columns that n reads and does not define, those that its CTEs read included.
func outerReads(n logical.Node) logical.Set {
	free := logical.Free(n)
	for _, s := range logical.Shareds(n) {
		for id := range logical.Free(s.Node) {
			free[id] = true
		}
	}
	return free
}

// markPadded tells the items that j may pad where their side of it is.
func markPadded(j *logical.Join, left, right *from) {
	mark := func(side *from, place *logical.Node) {
		for _, it := range side.items {
			if it.padded == nil {
				it.padded = place
			}
		}
	}
	if j.Kind == logical.Right || j.Kind == logical.Full {
		mark(left, &j.Left)
	}
	if j.Kind == logical.Left || j.Kind == logical.Full {
		mark(right, &j.Right)
	}
}

// using gives joined its fields, and j the conditions of USING or NATURAL. It
// returns how many of the fields are merged from both sides.
func (b *binder) using(n *pg.JoinExpr, j *logical.Join, joined, left, right *from) int {
	shared := names(n.UsingClause)
	if n.IsNatural {
		for _, l := range left.fields {
			if slices.ContainsFunc(right.fields, func(r field) bool { return r.name == l.name }) {
				shared = append(shared, l.name)
			}
		}
	}
	for i, name := range shared {
		l, r := b.usingField(left, name, "left"), b.usingField(right, name, "right")
		if slices.Contains(shared[:i], name) {
			panic(sql.Errorf(sql.DuplicateColumn, `column name "%s" appears more than once in USING clause`, name))
		}
		joined.fields = append(joined.fields, b.merge(j.Kind, &joined.node, l, r))
		j.On = append(j.On, b.call(-1, "=", l.value, r.value))
	}
	for _, f := range slices.Concat(left.fields, right.fields) {
		if !slices.Contains(shared, f.name) {
			joined.fields = append(joined.fields, f)
		}
	}
	return len(shared)
}

func (b *binder) usingField(side *from, name, which string) field {
	named := func(f field) bool { return f.name == name }
	i := slices.IndexFunc(side.fields, named)
	if i < 0 {
		panic(sql.Errorf(sql.UndefinedColumn, `column "%s" specified in USING clause does not exist in %s table`, name, which))
	}
	if slices.ContainsFunc(side.fields[i+1:], named) {
		panic(sql.Errorf(sql.AmbiguousColumn, `common column name "%s" appears more than once in %s table`, name, which))
	}
	b.trace.compared(side.fields[i])
	f := b.use(side.fields[i], -1)
	f.provenance = provenance{}
	return f
}

// merge returns the one field that USING makes of two.
func (b *binder) merge(kind logical.JoinKind, place *logical.Node, l, r field) field {
	t := b.commonType("JOIN/USING", []*expr.Expr{l.value, r.value}, -1)
	f := l
	switch {
	case kind == logical.Full:
		f.value = b.built(-1)(expr.Coalesce(l.value, r.value))
	case kind == logical.Right, kind == logical.Inner && l.value.Type != t && r.value.Type == t:
		f = r
	}
	if e := b.cast(f.value, t, function.Implicit, -1); e.Op != expr.OpColumn {
		col := b.define(place, f.name, e)
		b.merged[col.ID] = e
		return field{name: f.name, value: col.Ref()}
	}
	return f
}

// nameJoin sets the items that names see: the join's fields, and its inputs unless an alias hides them.
func (b *binder) nameJoin(n *pg.JoinExpr, joined *from, merged int, s *scope) {
	if merged == 0 && n.Alias == nil {
		return
	}
	for _, it := range joined.items {
		it.qualifiedOnly = true
	}
	if n.JoinUsingAlias != nil {
		alias := []*item{{name: n.JoinUsingAlias.Aliasname, fields: joined.fields[:merged], qualifiedOnly: true}}
		checkDistinct(joined.items, alias)
		joined.items = append(joined.items, alias...)
	}
	whole := &item{fields: joined.fields}
	b.trace.joined(whole, joined.items)
	if n.Alias != nil {
		applyAlias(whole, n.Alias)
		b.trace.enter(whole, n.Alias)
		joined.items = nil
	}
	b.addItem(whole, s.level)
	joined.items, joined.fields = append(joined.items, whole), whole.fields
}

// joinOn gives j its condition, and returns the node that stands for the join.
func (b *binder) joinOn(j *logical.Join, condition *expr.Expr) logical.Node {
	var across []*expr.Expr // conjuncts whose subqueries need both sides
	for _, c := range expr.Conjuncts(condition) {
		if !b.holds(subqueries, c) || j.Kind != logical.Inner && b.attachToSide(j, c) {
			j.On = append(j.On, c)
		} else {
			across = append(across, c)
		}
	}
	switch {
	case len(across) == 0:
		return j
	case j.Time != logical.Current:
		panic(sql.Unsupported("a subquery in the condition of a join in time").WithHint("Move it to WHERE."))
	case j.Kind == logical.Inner:
		return b.filter(j, expr.And(across...))
	case j.Kind == logical.Left:
		j.Right = b.filter(logical.Where(j.Right, j.On...), expr.And(across...))
	case j.Kind == logical.Right:
		j.Left = b.filter(logical.Where(j.Left, j.On...), expr.And(across...))
		j.Kind, j.Left, j.Right = logical.Left, j.Right, j.Left
	default:
		panic(sql.Unsupported("a subquery that reads both sides in the condition of a FULL JOIN"))
	}
	j.On = nil
	return j
}

// attachToSide puts a condition's subqueries on one side of j, if they need nothing from the other.
func (b *binder) attachToSide(j *logical.Join, c *expr.Expr) bool {
	needs := logical.Set{}
	b.eachDeferred(c, nil, subqueries, func(d *deferred, guard *expr.Expr) {
		needs.AddReads(guard)
		for id := range b.reads(d.column.Ref()) {
			needs[id] = true
		}
	})
	switch {
	case !needs.Meets(logical.Provides(j.Right)):
		j.Left = b.attach(j.Left, c)
	case !needs.Meets(logical.Provides(j.Left)) && j.Time != logical.Temporal:
		j.Right = b.attach(j.Right, c)
	default:
		return false
	}
	return true
}
