package bind

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// query binds a SELECT, VALUES or set operation inside outer, which may be nil.
func (b *binder) query(n *pg.SelectStmt, outer *scope) *relation {
	if n.IntoClause != nil {
		panic(b.errorAt(n.IntoClause.Rel.GetLocation(), sql.SyntaxError, "SELECT ... INTO is not allowed here"))
	}
	b.checkLocking(n)
	outer = b.with(n.WithClause, outer)
	switch {
	case n.Op != pg.SetOperation_SETOP_NONE:
		return b.sortResult(b.setOperation(n, outer), n, outer, "")
	case len(n.ValuesLists) > 0:
		return b.sortResult(b.values(n.ValuesLists, outer), n, outer, "*VALUES*")
	default:
		return b.simpleSelect(n, outer)
	}
}

// A selection is a SELECT on its way from FROM to its result.
type selection struct {
	*scope
	node logical.Node
	// targets holds the select list, which is the first visible of them, and
	// then whatever else is sorted by.
	targets []field
	visible int
	sort    []sortKey
	// inherited is the input's order, until something disturbs it.
	inherited ordering
	// taken holds the columns that already serve as a target.
	taken logical.Set
	// locking holds the conditions that lock the rows of the result.
	locking []*expr.Expr
	// qualifier, unless nil, is the position in targets of the condition of QUALIFY.
	qualifier *int
}

func (b *binder) simpleSelect(n *pg.SelectStmt, outer *scope) *relation {
	s := newScope(outer)
	b.trace.level(n, s.level)
	from := b.fromList(n.FromClause, s)
	s.items = from.items
	b.declareWindows(n.WindowClause, s.level)
	b.findGroupWindow(n, s)
	s.level.keepsCalls = slices.ContainsFunc(n.GroupClause, func(key *pg.Node) bool { return key.GetGroupingSet() != nil })
	s.level.hasKeys = len(n.GroupClause)+len(n.DistinctClause) > 0
	q := &selection{scope: s, node: from.node, inherited: from.order, taken: logical.Set{}}
	q.targets = b.targetList(n.TargetList, s, clause{"SELECT", everything})
	q.visible = len(q.targets)
	q.node = b.filter(q.node, b.condition(n.WhereClause, s, clause{"WHERE", subqueries}, "WHERE"))
	having := b.condition(n.HavingClause, s, clause{"HAVING", aggregates | subqueries}, "HAVING")
	q.sort = b.orderBy(n.SortClause, q)
	groups := b.groupBy(n, q)
	b.applyGroupWindow(q, groups)
	distinct := b.distinctTargets(n.DistinctClause, q)
	b.qualify(n, q)
	for _, def := range s.level.windowDefs {
		b.windowSpec(def, s)
	}
	q.locking = b.prepareLocks(q, n.LockingClause)
	if len(n.GroupClause) > 0 || having != nil || len(s.level.aggregates)+len(s.level.groupings) > 0 {
		b.aggregate(q, groups, having)
	}
	return b.output(q, n, distinct)
}

// condition binds the optional condition of a clause.
func (b *binder) condition(n *pg.Node, s *scope, c clause, construct string) *expr.Expr {
	if n == nil {
		return nil
	}
	defer s.level.enter(c)()
	return b.boolean(n, s, construct)
}

func (b *binder) targetList(nodes []*pg.Node, s *scope, c clause) []field {
	defer s.level.enter(c)()
	var fields []field
	for _, n := range nodes {
		target := n.GetResTarget()
		first := len(fields)
		if expanded, ok := b.expand(target.Val, s); ok {
			fields = append(fields, expanded...)
		} else {
			fields = append(fields, b.target(target, s))
		}
		b.trace.selected(target, s, first, fields[first:])
		if len(fields) > maxOutputs {
			panic(sql.Errorf(sql.TooManyColumns, "target lists can have at most %d entries", maxOutputs))
		}
	}
	return fields
}

func (b *binder) target(n *pg.ResTarget, s *scope) field {
	var f field
	if ref := n.Val.GetColumnRef(); ref != nil {
		f = b.column(ref, s)
	} else {
		f.value = b.expr(n.Val, s)
	}
	b.trace.namedBy(-1)
	if f.name, f.written = n.Name, n; f.name == "" {
		f.name = b.outputName(n.Val)
	}
	return f
}

// values binds the rows of VALUES. Each column has the common type of its values.
func (b *binder) values(lists []*pg.Node, outer *scope) *relation {
	s := newScope(outer)
	s.level.enter(clause{"VALUES", subqueries})
	rows := b.valueRows(lists, func(n *pg.Node) []*expr.Expr { return b.exprList([]*pg.Node{n}, s) })
	cols := make([]logical.Column, len(rows[0]))
	column := make([]*expr.Expr, len(rows))
	for j := range cols {
		for i, row := range rows {
			column[i] = row[j]
		}
		t, err := function.CommonType("VALUES", expr.Types(column)...)
		if err != nil {
			items := lists[misfit(column)].GetList().Items
			b.check(err, location(items[min(j, len(items)-1)]))
		}
		for _, row := range rows {
			row[j] = retyped(b.cast(row[j], t, function.Implicit, -1), t)
		}
		cols[j] = b.columns.New("column"+strconv.Itoa(j+1), t)
	}
	return &relation{node: b.valuesNode(cols, rows), fields: fieldsOf(cols)}
}

// valueRows binds lists of equal length. entry binds one item of a list.
func (b *binder) valueRows(lists []*pg.Node, entry func(n *pg.Node) []*expr.Expr) [][]*expr.Expr {
	rows := make([][]*expr.Expr, len(lists))
	for i, list := range lists {
		items := list.GetList().Items
		rows[i] = make([]*expr.Expr, 0, len(items))
		for _, n := range items {
			rows[i] = append(rows[i], entry(n)...)
		}
		if len(rows[i]) != len(rows[0]) {
			panic(b.errorAt(location(items[0]), sql.SyntaxError, "VALUES lists must all be the same length"))
		}
		if len(rows[i]) > maxOutputs {
			panic(sql.Errorf(sql.TooManyColumns, "VALUES lists can have at most %d entries", maxOutputs))
		}
	}
	return rows
}

// valuesNode returns a node that yields rows. A row that needs more than
// evaluating, such as a subquery, becomes a branch of a union.
func (b *binder) valuesNode(cols []logical.Column, rows [][]*expr.Expr) logical.Node {
	union := &logical.SetOp{Kind: logical.Union, All: true, Cols: cols}
	var plain *logical.Values
	for _, row := range rows {
		if !b.holds(everything, row...) {
			if plain == nil {
				plain = &logical.Values{Cols: b.columns.CopyAll(cols)}
				union.Branches = append(union.Branches, logical.Branch{Node: plain, Cols: plain.Cols})
			}
			plain.Rows = append(plain.Rows, row)
			continue
		}
		branch := logical.Branch{Node: b.attach(logical.OneRow(), row...), Cols: b.columns.CopyAll(cols)}
		defs := make([]logical.Def, len(row))
		for j, e := range row {
			defs[j] = logical.Def{Col: branch.Cols[j], Expr: e}
		}
		branch.Node = logical.Extend(branch.Node, defs...)
		union.Branches, plain = append(union.Branches, branch), nil
	}
	switch only := union.Branches[0]; {
	case len(union.Branches) > 1:
		return union
	case plain != nil:
		plain.Cols = cols
		return plain
	default:
		return logical.Extend(only.Node, logical.Aliases(cols, only.Cols)...)
	}
}
