package bind

import (
	"fmt"
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// PostgreSQL's limits on CUBE and GROUPING.
const (
	maxCube         = 12
	maxGroupingArgs = 31
)

// groups is a GROUP BY clause.
type groups struct {
	keys []*expr.Expr
	// sets holds at least one grouping set, as ascending positions in keys.
	sets [][]int
	// targets holds the key of each target that the clause names. Two targets
	// that are equal have a key each, since a set may hold one and not the other.
	targets map[int]int
	// firstEqual is the binder's, by which two calls that were inlined apart are one key.
	firstEqual logical.Renaming
}

func (g *groups) find(e *expr.Expr) int {
	i := slices.IndexFunc(g.keys, func(key *expr.Expr) bool { return expr.Equal(key, e) })
	if i >= 0 || len(g.firstEqual) == 0 {
		return i
	}
	e = g.firstEqual.Expr(e)
	return slices.IndexFunc(g.keys, func(key *expr.Expr) bool { return expr.Equal(g.firstEqual.Expr(key), e) })
}

func (b *binder) groupBy(n *pg.SelectStmt, q *selection) *groups {
	defer q.level.enter(clause{"GROUP BY", subqueries | sets})()
	g := &groups{sets: [][]int{nil}, targets: map[int]int{}, firstEqual: b.firstEqual}
	for _, node := range n.GroupClause {
		var product [][]int
		for _, right := range b.groupingSets(node, g, q) {
			for _, left := range g.sets {
				product = append(product, union(left, right))
			}
			b.checkSetCount(len(product), node)
		}
		g.sets = product
	}
	if n.GroupDistinct {
		seen := map[string]bool{}
		g.sets = slices.DeleteFunc(g.sets, func(set []int) bool {
			key := fmt.Sprint(set)
			defer func() { seen[key] = true }()
			return seen[key]
		})
	}
	return g
}

func union(sets ...[]int) []int {
	all := slices.Concat(sets...)
	slices.Sort(all)
	return slices.Compact(all)
}

func (b *binder) checkSetCount(count int, n *pg.Node) {
	if count > maxGroupingSets {
		panic(b.errorAt(location(n), sql.StatementTooComplex, "too many grouping sets present (maximum %d)", maxGroupingSets))
	}
}

// groupingSets returns the sets that one entry of GROUP BY stands for.
func (b *binder) groupingSets(n *pg.Node, g *groups, q *selection) [][]int {
	set := n.GetGroupingSet()
	if set == nil {
		return [][]int{b.groupKeys(n, g, q)}
	}
	all := [][]int{nil}
	switch set.Kind {
	case pg.GroupingSetKind_GROUPING_SET_SETS:
		all = nil
		for _, entry := range set.Content {
			all = append(all, b.groupingSets(entry, g, q)...)
			b.checkSetCount(len(all), n)
		}
	case pg.GroupingSetKind_GROUPING_SET_ROLLUP:
		b.checkSetCount(len(set.Content), n)
		for _, entry := range set.Content {
			all = append(all, union(all[len(all)-1], b.groupKeys(entry, g, q)))
		}
		slices.Reverse(all)
	case pg.GroupingSetKind_GROUPING_SET_CUBE:
		if len(set.Content) > maxCube {
			panic(b.errorAt(set.Location, sql.TooManyColumns, "CUBE is limited to %d elements", maxCube))
		}
		for _, entry := range set.Content {
			keys := b.groupKeys(entry, g, q)
			for _, subset := range all {
				all = append(all, union(subset, keys))
			}
		}
	default:
	}
	return all
}

// groupKeys adds an expression, or a parenthesized list of them, to g's keys, and returns the positions.
func (b *binder) groupKeys(n *pg.Node, g *groups, q *selection) []int {
	if row := n.GetRowExpr(); row != nil && row.RowFormat == pg.CoercionForm_COERCE_IMPLICIT_CAST {
		var keys []int
		for _, arg := range row.Args {
			keys = union(keys, b.groupKeys(arg, g, q))
		}
		return keys
	}
	if bounds := groupWindowKeys(n, g, q.level); bounds != nil {
		return bounds
	}
	key, target := b.groupKey(n, q)
	b.checkComparable(key.Type, "equality", location(n))
	i, known := g.targets[target]
	if !known {
		if i = g.find(key); i < 0 || target >= 0 && slices.Contains(slices.Collect(maps.Values(g.targets)), i) {
			i, g.keys = len(g.keys), append(g.keys, key)
		}
		if target >= 0 {
			g.targets[target] = i
		}
	}
	if len(g.keys) > maxOutputs {
		panic(sql.Errorf(sql.TooManyColumns, "GROUP BY can have at most %d entries", maxOutputs))
	}
	return []int{i}
}

// groupKey binds one key, and returns the target that it names, or -1. A bare
// name is an input column before it is an output column.
func (b *binder) groupKey(n *pg.Node, q *selection) (*expr.Expr, int) {
	if name := bareName(n); name != "" {
		if f, ok := b.lookup(q.items, name, false, location(n)); ok {
			b.trace.column(location(n), nil, f)
			return b.use(f, location(n)).value, -1
		}
	}
	i, ok := b.namedTarget(n, q, "GROUP BY")
	if !ok {
		return b.typed(b.expr(n, q.scope)), -1
	}
	key := b.typed(q.targets[i].value)
	q.targets[i].value = key
	for id := range b.reads(key) {
		switch d := b.deferred[id]; {
		case d == nil || d.level != q.level:
		case d.feature == aggregates:
			panic(b.errorAt(d.location, sql.GroupingError, "aggregate functions are not allowed in GROUP BY"))
		case d.feature == windows:
			panic(b.errorAt(d.location, sql.WindowingError, "window functions are not allowed in GROUP BY"))
		}
	}
	return key, i
}

// A groupingCall is a call of GROUPING.
type groupingCall struct {
	column logical.Column
	args   []*expr.Expr
}

func (b *binder) grouping(n *pg.GroupingFunc, s *scope) *expr.Expr {
	if len(n.Args) > maxGroupingArgs {
		panic(b.errorAt(n.Location, sql.TooManyArguments, "GROUPING must have fewer than %d arguments", maxGroupingArgs+1))
	}
	c := groupingCall{column: b.columns.New("grouping", sql.Int4.Type()), args: b.exprs(n.Args, s)}
	l := b.owningLevel(c.args, s.level)
	if !l.allows(aggregates) {
		panic(b.errorAt(n.Location, sql.GroupingError, "grouping operations are not allowed in %s", l.clause.name))
	}
	for _, other := range l.groupings {
		if slices.EqualFunc(other.args, c.args, expr.Equal) {
			return other.column.Ref()
		}
	}
	l.groupings = append(l.groupings, c)
	b.postpone(&deferred{feature: aggregates, attached: true, location: n.Location}, l, c.column)
	return c.column.Ref()
}

// groupingValue computes a call of GROUPING from the index of a row's set.
func (b *binder) groupingValue(c groupingCall, g *groups, setIndex logical.Column) *expr.Expr {
	masks := make([]int64, len(g.sets))
	for _, arg := range c.args {
		key := g.find(arg)
		if key < 0 {
			panic(b.errorAt(b.locationOf(arg), sql.GroupingError, "arguments to GROUPING must be grouping expressions of the associated query level"))
		}
		for i, set := range g.sets {
			if masks[i] <<= 1; !slices.Contains(set, key) {
				masks[i] |= 1
			}
		}
	}
	var arms []*expr.Expr
	for i, mask := range masks {
		if mask != 0 {
			arms = append(arms, b.call(-1, "=", setIndex.Ref(), integer(int64(i))), integer(mask))
		}
	}
	if len(arms) == 0 {
		return integer(0)
	}
	return b.built(-1)(expr.Case(append(arms, integer(0))...))
}
