package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// FOR UPDATE and its kin become calls in the plan. One above the sort and the limit locks each row
// of the result. For SKIP LOCKED, another below them leaves out the rows that others have locked.

// A Lock is a table whose rows a query locks. planner.Lock documents the fields.
type Lock struct {
	Table    *catalog.Object
	Views    []*catalog.Object
	Strength parser.LockStrength
	Wait     parser.LockWait
}

var (
	lockStrengths = map[pg.LockClauseStrength]parser.LockStrength{
		pg.LockClauseStrength_LCS_FORKEYSHARE:    parser.ForKeyShare,
		pg.LockClauseStrength_LCS_FORSHARE:       parser.ForShare,
		pg.LockClauseStrength_LCS_FORNOKEYUPDATE: parser.ForNoKeyUpdate,
		pg.LockClauseStrength_LCS_FORUPDATE:      parser.ForUpdate,
	}
	lockWaits = map[pg.LockWaitPolicy]parser.LockWait{
		pg.LockWaitPolicy_LockWaitSkip:  parser.SkipLocked,
		pg.LockWaitPolicy_LockWaitError: parser.NoWait,
	}
)

// A lockedScan is a Lock, and the columns that hold the keys of its rows.
type lockedScan struct {
	Lock
	key []logical.Column
}

func notLockable(strength parser.LockStrength, construct string) *sql.Error {
	return sql.Errorf(sql.FeatureNotSupported, "%s is not allowed with %s", strength, construct)
}

// checkLocking refuses a locking clause on a query that cannot have one, as far as its syntax tells.
func (b *binder) checkLocking(n *pg.SelectStmt) {
	if len(n.LockingClause) == 0 {
		return
	}
	switch strength := lockStrengths[n.LockingClause[0].GetLockingClause().Strength]; {
	case b.Use != AdHoc:
		panic(sql.Unsupported("%s in a definition or a subscription", strength))
	case n.Op != pg.SetOperation_SETOP_NONE:
		panic(notLockable(strength, "UNION/INTERSECT/EXCEPT"))
	case len(n.ValuesLists) > 0:
		panic(sql.Errorf(sql.FeatureNotSupported, "%s cannot be applied to VALUES", strength))
	case len(n.DistinctClause) > 0:
		panic(notLockable(strength, "DISTINCT clause"))
	case len(n.GroupClause) > 0:
		panic(notLockable(strength, "GROUP BY clause"))
	case n.HavingClause != nil:
		panic(notLockable(strength, "HAVING clause"))
	}
}

// prepareLocks binds a selection's locking clauses. It leaves out the rows that SKIP LOCKED skips, and returns the conditions that lock the rest.
func (b *binder) prepareLocks(q *selection, nodes []*pg.Node) (locking []*expr.Expr) {
	if len(nodes) == 0 {
		return nil
	}
	b.checkLockingClauses(q, nodes)
	required := requiredColumns(q.node)
	for _, it := range q.level.items {
		strength, wait := lockOf(it, nodes)
		if strength == 0 || it.node == nil {
			continue
		}
		for _, scan := range b.lockedScans(it.node, strength) {
			if it.padded != nil && !required.Meets(logical.Provides(it.node)) {
				panic(errNullableSide(strength))
			}
			scan.Strength, scan.Wait = strength, wait
			args := append([]*expr.Expr{integer(int64(len(b.locks)))}, values(fieldsOf(scan.key))...)
			b.locks = append(b.locks, scan.Lock)
			locking = append(locking, b.call(-1, function.LockRow, args...))
			if wait == parser.SkipLocked {
				q.node = logical.Where(q.node, b.call(-1, function.RowIsFree, args...))
			}
		}
	}
	return locking
}

// requiredColumns returns columns that a selection's WHERE needs to be other than NULL. No row that it keeps has padding in their place.
func requiredColumns(tree logical.Node) logical.Set {
	switch n := tree.(type) {
	case *logical.Filter:
		return scalar.RejectsNull(n.Conds...).Union(requiredColumns(n.Input))
	case *logical.Join:
		if n.Kind == logical.Mark || n.Kind == logical.Single {
			return requiredColumns(n.Left)
		}
	}
	return logical.Set{}
}

// checkLockingClauses refuses the clauses of a selection whose rows are not those of its tables, and those that name something else.
func (b *binder) checkLockingClauses(q *selection, nodes []*pg.Node) {
	for _, node := range nodes {
		n := node.GetLockingClause()
		strength := lockStrengths[n.Strength]
		switch {
		case len(q.level.aggregates) > 0:
			panic(notLockable(strength, "aggregate functions"))
		case b.holds(windows, values(q.targets)...):
			panic(notLockable(strength, "window functions"))
		case b.holds(sets, values(q.targets)...):
			panic(notLockable(strength, "set-returning functions in the target list"))
		}
		for _, name := range n.LockedRels {
			b.checkLockedName(name.GetRangeVar(), strength, q.level.items)
		}
	}
}

func (b *binder) checkLockedName(n *pg.RangeVar, strength parser.LockStrength, items []*item) {
	i := slices.IndexFunc(items, func(it *item) bool { return it.name == n.Relname })
	switch {
	case n.Schemaname != "":
		panic(b.errorAt(n.Location, sql.SyntaxError, "%s must specify unqualified relation names", strength))
	case i < 0:
		panic(b.errorAt(n.Location, sql.UndefinedTable, `relation "%s" in %s clause not found in FROM clause`, n.Relname, strength))
	case items[i].node == nil:
		panic(b.errorAt(n.Location, sql.FeatureNotSupported, "%s cannot be applied to a join", strength))
	case items[i].computed != "":
		panic(b.errorAt(n.Location, sql.FeatureNotSupported, "%s cannot be applied to %s", strength, items[i].computed))
	}
}

// unlockable notes that a locking clause passes over an item of FROM, whatever tables it reads. what says which kind it is.
func (b *binder) unlockable(f *from, what string) *from {
	f.items[0].computed = what
	b.unlocked = append(b.unlocked, f.node)
	return f
}

// keepUnlocked makes the same parts of a tree's clone unlockable as are of the tree.
func (b *binder) keepUnlocked(tree, clone logical.Node) {
	if slices.Contains(b.unlocked, tree) {
		b.unlocked = append(b.unlocked, clone)
		return
	}
	for i, input := range tree.Inputs() {
		b.keepUnlocked(*input, *clone.Inputs()[i])
	}
}

// lockOf returns how the clauses lock an item's rows. The strength is zero if they do not.
func lockOf(it *item, nodes []*pg.Node) (strength parser.LockStrength, wait parser.LockWait) {
	for _, node := range nodes {
		n := node.GetLockingClause()
		named := func(name *pg.Node) bool { return name.GetRangeVar().Relname == it.name }
		if len(n.LockedRels) == 0 || slices.ContainsFunc(n.LockedRels, named) {
			strength, wait = max(strength, lockStrengths[n.Strength]), max(wait, lockWaits[n.WaitPolicy])
		}
	}
	return strength, wait
}

func errNullableSide(strength parser.LockStrength) *sql.Error {
	return sql.Errorf(sql.FeatureNotSupported, "%s cannot be applied to the nullable side of an outer join", strength)
}

// lockedScans finds the tables whose rows make up those of a tree. CTEs, functions and the subqueries in expressions do not count.
func (b *binder) lockedScans(tree logical.Node, strength parser.LockStrength) []lockedScan {
	if slices.Contains(b.unlocked, tree) {
		return nil
	}
	switch n := tree.(type) {
	case *logical.Scan:
		return []lockedScan{scanToLock(n)}
	case *logical.Ref:
		return b.lockedScansOfView(n, strength)
	case *logical.Values, *logical.WorkTable:
		return nil
	case *logical.Map:
		if slices.ContainsFunc(n.Defs, func(d logical.Def) bool { return d.Expr.Name() == function.SequencePosition }) {
			panic(sql.Errorf(sql.WrongObjectType, "cannot lock rows in a sequence"))
		}
		return b.lockedScans(n.Input, strength)
	case *logical.Filter, *logical.Unnest, *logical.TimeWindow:
		return b.lockedScans(*n.Inputs()[0], strength)
	case *logical.Limit:
		if n.Partition != nil {
			panic(notLockable(strength, "DISTINCT clause"))
		}
		return b.lockedScans(n.Input, strength)
	case *logical.Join:
		return b.lockedScansOfJoin(n, strength)
	case *logical.Aggregate:
		panic(notLockable(strength, "aggregate functions, GROUP BY or DISTINCT"))
	case *logical.Window:
		panic(notLockable(strength, "window functions"))
	case *logical.SetOp:
		panic(notLockable(strength, "UNION/INTERSECT/EXCEPT"))
	default:
		panic(notLockable(strength, "a relation whose rows are computed from several"))
	}
}

func (b *binder) lockedScansOfJoin(j *logical.Join, strength parser.LockStrength) []lockedScan {
	left := b.lockedScans(j.Left, strength)
	if j.Kind == logical.Mark || j.Kind == logical.Single {
		return left
	}
	right := b.lockedScans(j.Right, strength)
	padsLeft, padsRight := j.Kind == logical.Right || j.Kind == logical.Full, j.Kind == logical.Left || j.Kind == logical.Full
	if padsLeft && len(left) > 0 || padsRight && len(right) > 0 {
		panic(errNullableSide(strength))
	}
	return append(left, right...)
}

// scanToLock refuses a relation whose rows change by other means than statements, since those wait for no lock.
func scanToLock(scan *logical.Scan) lockedScan {
	table := scan.Object
	switch {
	case scan.Changes:
		panic(sql.Errorf(sql.WrongObjectType, `cannot lock the changes of "%s"`, table.Name))
	case table.Kind != catalog.Table:
		panic(sql.Errorf(sql.WrongObjectType, `cannot lock rows in %s "%s"`, table.Kind, table.Name))
	case !table.IsWritten():
		panic(sql.Errorf(sql.WrongObjectType, `cannot lock rows in table "%s", whose rows come from elsewhere`, table.Name))
	}
	locked := lockedScan{Lock: Lock{Table: table}}
	for _, position := range table.Key {
		locked.key = append(locked.key, scan.Cols[position])
	}
	return locked
}

// lockedScansOfView gives a reference to a view its own copy of the view, which also yields the keys of its tables.
func (b *binder) lockedScansOfView(ref *logical.Ref, strength parser.LockStrength) []lockedScan {
	view := b.viewBodies[ref.Shared]
	if view == nil {
		return nil
	}
	b.countRelation()
	body, renaming := b.columns.Clone(ref.Shared.Node)
	b.keepUnlocked(ref.Shared.Node, body)
	ref.Shared = &logical.Shared{Name: view.Name, Branch: logical.Branch{Node: body, Cols: renaming.Columns(ref.Shared.Cols)}}
	b.viewBodies[ref.Shared] = view
	scans := b.lockedScans(body, strength)
	for i, scan := range scans {
		scans[i].Views = slices.Insert(scan.Views, 0, view)
		scans[i].key = b.columns.CopyAll(scan.key)
		ref.Shared.Cols, ref.Cols = append(ref.Shared.Cols, scan.key...), append(ref.Cols, scans[i].key...)
	}
	return scans
}
