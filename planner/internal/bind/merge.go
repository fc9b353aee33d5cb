package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

// A MERGE joins its source to the table, numbers the WHEN clause that applies to each joined
// row, and then makes each column of the row to store with a CASE over that number.

// A Merge is what the engine needs to know of a MERGE. planner.Merge documents the fields.
type Merge struct {
	Actions []parser.Action
	Column  int
}

const (
	whenMatched  = pg.MergeMatchKind_MERGE_WHEN_MATCHED
	whenNoSource = pg.MergeMatchKind_MERGE_WHEN_NOT_MATCHED_BY_SOURCE
	whenNoTarget = pg.MergeMatchKind_MERGE_WHEN_NOT_MATCHED_BY_TARGET
)

var mergeActions = map[pg.CmdType]parser.Action{
	pg.CmdType_CMD_INSERT: parser.Insert,
	pg.CmdType_CMD_UPDATE: parser.Update,
	pg.CmdType_CMD_DELETE: parser.Delete,
}

// A when is a bound WHEN clause.
type when struct {
	kind pg.MergeMatchKind
	// condition is nil if there is none, and action is empty for DO NOTHING.
	condition *expr.Expr
	action    parser.Action
	// row is the row to store, or nil if there is none.
	row []*expr.Expr
}

func (w *writer) merge(n *pg.MergeStmt) {
	kinds := matchKinds(n.MergeWhenClauses)
	target := w.storedRows()
	source := w.fromList([]*pg.Node{n.SourceRelation}, w.scope)
	checkDistinct(target.items, source.items)
	w.others = source.items
	hasSource := expr.Bool(true)
	if kinds[whenNoSource] {
		hasSource = expr.IsNotNull(w.define(&source.node, "", hasSource).Ref())
	}
	scopes := map[pg.MergeMatchKind]*scope{
		whenMatched:  w.scope.with(target.items, source.items),
		whenNoSource: w.scope.with(target.items),
		whenNoTarget: w.scope.with(source.items),
	}
	w.joinSource(source, target, kinds, w.condition(n.JoinCondition, scopes[whenMatched], clause{"JOIN conditions", subqueries}, "JOIN/ON"))
	var clauses []when
	for _, node := range n.MergeWhenClauses {
		clauses = append(clauses, w.when(node.GetMergeWhenClause(), scopes[node.GetMergeWhenClause().MatchKind]))
	}
	hasTarget := expr.IsNotNull(w.before[w.table.Key[0]].Ref())
	w.applyClauses(clauses, branches(
		expr.Not(hasTarget), firstThatApplies(clauses, whenNoTarget),
		hasSource, firstThatApplies(clauses, whenMatched),
		firstThatApplies(clauses, whenNoSource)))
}

// matchKinds returns the kinds of joined row that have a clause, and refuses a clause that no row can reach.
func matchKinds(nodes []*pg.Node) map[pg.MergeMatchKind]bool {
	kinds, exhausted := map[pg.MergeMatchKind]bool{}, map[pg.MergeMatchKind]bool{}
	for _, node := range nodes {
		n := node.GetMergeWhenClause()
		if exhausted[n.MatchKind] {
			panic(sql.Errorf(sql.SyntaxError, "unreachable WHEN clause specified after unconditional WHEN clause"))
		}
		kinds[n.MatchKind], exhausted[n.MatchKind] = true, n.Condition == nil
	}
	return kinds
}

// joinSource joins the source and the table, and keeps the rows without a partner that some clause is for.
func (w *writer) joinSource(source, target *from, kinds map[pg.MergeMatchKind]bool, condition *expr.Expr) {
	kind, left, right := logical.Inner, source, target
	switch {
	case kinds[whenNoTarget] && kinds[whenNoSource]:
		kind = logical.Full
	case kinds[whenNoTarget]:
		kind = logical.Left
	case kinds[whenNoSource]:
		kind, left, right = logical.Left, target, source
	}
	j := &logical.Join{Kind: kind, Left: left.node, Right: right.node}
	w.node = w.joinOn(j, condition)
	markPadded(j, left, right)
}

func (w *writer) when(n *pg.MergeWhenClause, s *scope) when {
	c := when{kind: n.MatchKind, action: mergeActions[n.CommandType]}
	if n.Condition != nil {
		c.condition = w.whenCondition(n.Condition, s)
	}
	switch c.action {
	case parser.Insert:
		c.row = w.mergeInsert(n, s)
	case parser.Update:
		c.row = w.assignments(n.TargetList, w.before, s)
	default:
	}
	return c
}

// whenCondition binds the condition of a clause. A volatile one becomes a column, which can guard the subqueries of later clauses.
func (w *writer) whenCondition(n *pg.Node, s *scope) *expr.Expr {
	place := clause{"MERGE WHEN conditions", subqueries}
	defer s.level.enter(place)()
	return w.reusable(w.condition(n, s, place, "WHEN"), 1, s)
}

// mergeInsert returns the row that a clause inserts.
func (w *writer) mergeInsert(n *pg.MergeWhenClause, s *scope) []*expr.Expr {
	defer s.level.enter(clause{"VALUES", subqueries})()
	targets := w.insertTargets(n.TargetList, s)
	var given []*expr.Expr
	var locations []int32
	for _, node := range n.Values {
		for _, e := range w.valuesOrDefault(node, s) {
			given, locations = append(given, e), append(locations, location(node))
		}
	}
	w.checkLength(len(given), n.TargetList, targets, func(i int) int32 { return locations[i] })
	for i, e := range given {
		if e != nil || !w.leavesOutDefault(targets[i]) {
			given[i] = w.inserted(e, targets[i], n.Override, locations[i])
		}
	}
	return w.insertedRow(targets, given)
}

// branches returns a CASE of conditions and results, and then the result for other rows. All results have the same type.
func branches(args ...*expr.Expr) *expr.Expr {
	otherwise := args[len(args)-1]
	if len(args) == 1 {
		return otherwise
	}
	return &expr.Expr{Op: expr.OpCase, Type: otherwise.Type, Args: args}
}

// firstThatApplies returns the index of the clause that a joined row of one kind takes, which is NULL if nothing is to be done.
func firstThatApplies(clauses []when, kind pg.MergeMatchKind) *expr.Expr {
	nothing := expr.Null(sql.Int4.Type())
	var args []*expr.Expr
	for i, c := range clauses {
		index := integer(int64(i))
		if c.action == "" {
			index = nothing
		}
		switch {
		case c.kind != kind:
		case c.condition == nil:
			return branches(append(args, index)...)
		default:
			args = append(args, c.condition, index)
		}
	}
	return branches(append(args, nothing)...)
}

// applyClauses drops the joined rows that take no clause, and gives each of the others its action and its row to store.
// A row that is deleted is given its old values, which RETURNING then shows.
func (w *writer) applyClauses(clauses []when, choice *expr.Expr) {
	w.node = w.attach(w.node, choice)
	chosen := w.define(&w.node, "clause", choice).Ref()
	w.node = logical.Where(w.node, expr.IsNotNull(chosen))
	w.merged = &Merge{}
	old := values(fieldsOf(w.before))
	var actions []*expr.Expr
	arms := make([][]*expr.Expr, len(old))
	for i, c := range clauses {
		if c.action == "" {
			w.noteRelation(w.relation.ID)
			continue
		}
		if !slices.Contains(w.merged.Actions, c.action) {
			w.merged.Actions = append(w.merged.Actions, c.action)
		}
		taken := w.call(-1, "=", chosen, integer(int64(i)))
		actions = append(actions, taken, w.typed(expr.Literal(string(c.action))))
		for position, e := range c.row {
			if !expr.Equal(e, old[position]) {
				arms[position] = append(arms[position], taken, e)
			}
		}
	}
	row := make([]*expr.Expr, len(old))
	for position := range row {
		row[position] = branches(append(arms[position], old[position])...)
	}
	w.node = w.attach(w.node, row...)
	w.after = w.store(row)
	w.mergeAction = w.define(&w.node, "merge_action", branches(append(actions, expr.Null(sql.Text.Type()))...))
}

// mergeActionCall binds merge_action().
func (b *binder) mergeActionCall(n *pg.MergeSupportFunc, s *scope) *expr.Expr {
	for ; s != nil; s = s.parent {
		if s.level != nil && s.level.mergeAction.ID != 0 {
			return s.level.mergeAction.Ref()
		}
	}
	panic(b.errorAt(n.Location, sql.SyntaxError, "MERGE_ACTION() can only be used in the RETURNING list of a MERGE command"))
}
