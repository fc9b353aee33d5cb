package parser

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
)

func (c converter) sessionStatement() Statement {
	switch n := c.Node.Node.(type) {
	case *pg.Node_VariableSetStmt:
		return c.set(n.VariableSetStmt)
	case *pg.Node_VariableShowStmt:
		return &Show{Name: strings.ToLower(n.VariableShowStmt.Name)}
	case *pg.Node_TransactionStmt:
		return c.transaction(n.TransactionStmt)
	case *pg.Node_ExecuteStmt:
		s := &Execute{Name: n.ExecuteStmt.Name}
		for _, arg := range n.ExecuteStmt.Params {
			s.Args = append(s.Args, &Expr{Tree: subtree(c.Tree, arg), Pos: -1})
		}
		return s
	case *pg.Node_DeallocateStmt:
		return &Deallocate{Name: n.DeallocateStmt.Name}
	case *pg.Node_FetchStmt:
		return fetch(n.FetchStmt)
	case *pg.Node_ClosePortalStmt:
		return &Close{Cursor: n.ClosePortalStmt.Portalname}
	case *pg.Node_DiscardStmt:
		return &Discard{Target: enumWords(n.DiscardStmt.Target.String(), "DISCARD_")}
	case *pg.Node_UnlistenStmt:
		return &Maintenance{Tag: "UNLISTEN"}
	case *pg.Node_CreateExtensionStmt:
		// The functions that Weir has of this extension are always there.
		refuseIf(n.CreateExtensionStmt.Extname != "pgcrypto", "the extension "+n.CreateExtensionStmt.Extname)
		return &Maintenance{Tag: "CREATE EXTENSION"}
	case *pg.Node_VacuumStmt:
		return c.vacuum(n.VacuumStmt)
	case *pg.Node_ReindexStmt:
		return c.maintenance("REINDEX", n.ReindexStmt.Relation, "")
	case *pg.Node_ClusterStmt:
		return c.maintenance("CLUSTER", n.ClusterStmt.Relation, n.ClusterStmt.Indexname)
	case *pg.Node_CheckPointStmt:
		return &Checkpoint{}
	case *pg.Node_LockStmt:
		return c.lock(n.LockStmt)
	case *pg.Node_ConstraintsSetStmt:
		refuseIf(len(n.ConstraintsSetStmt.Constraints) > 0, "a deferrable constraint")
		return &SetConstraints{}
	}
	return nil
}

func fetch(n *pg.FetchStmt) *Fetch {
	f := &Fetch{Cursor: n.Portalname, Count: n.HowMany, Move: n.Ismove}
	switch n.Direction {
	case pg.FetchDirection_FETCH_BACKWARD:
		f.Count = -f.Count
	case pg.FetchDirection_FETCH_ABSOLUTE:
		f.Direction = Absolute
	case pg.FetchDirection_FETCH_RELATIVE:
		f.Direction = Relative
	default:
	}
	return f
}

// accessShare is the grammar's number for the weakest mode of LOCK TABLE.
const accessShare = 1

func (c converter) lock(n *pg.LockStmt) Statement {
	if n.Mode != accessShare {
		panic(sql.Unsupported("LOCK TABLE in a mode other than ACCESS SHARE").
			WithHint("Transactions take no locks. One that conflicts with another fails with 40001, and can be retried."))
	}
	return &Lock{Relations: c.relations(n.Relations)}
}

func (c converter) set(n *pg.VariableSetStmt) Statement {
	switch n.Kind {
	case pg.VariableSetKind_VAR_SET_MULTI:
		refuseIf(n.Name == "TRANSACTION SNAPSHOT", "SET TRANSACTION SNAPSHOT")
		return c.modes(&Transaction{Verb: Verb("SET " + n.Name)}, n.Args)
	case pg.VariableSetKind_VAR_SET_CURRENT:
		panic(sql.Unsupported("SET ... FROM CURRENT"))
	default:
		reset := n.Kind == pg.VariableSetKind_VAR_RESET || n.Kind == pg.VariableSetKind_VAR_RESET_ALL
		return &Set{Name: strings.ToLower(n.Name), Values: optionValues(n.Args), Local: n.IsLocal, Reset: reset}
	}
}

var verbs = map[pg.TransactionStmtKind]Verb{
	pg.TransactionStmtKind_TRANS_STMT_BEGIN:       Begin,
	pg.TransactionStmtKind_TRANS_STMT_START:       StartTransaction,
	pg.TransactionStmtKind_TRANS_STMT_COMMIT:      Commit,
	pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:    Rollback,
	pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT:   Savepoint,
	pg.TransactionStmtKind_TRANS_STMT_RELEASE:     Release,
	pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO: RollbackTo,
}

func (c converter) transaction(n *pg.TransactionStmt) Statement {
	verb, ok := verbs[n.Kind]
	refuseIf(!ok, "two-phase commit")
	return c.modes(&Transaction{Verb: verb, Savepoint: n.SavepointName, Chain: n.Chain}, n.Options)
}

// modes adds a transaction's modes to t. DEFERRABLE matters only at a level that Weir lacks.
func (c converter) modes(t *Transaction, nodes []*pg.Node) Statement {
	for _, o := range c.options(nodes) {
		switch o.Name {
		case "transaction_isolation":
			t.Isolation = o.Value
		case "transaction_read_only":
			t.ReadOnly = new(o.Value == "1")
		}
	}
	return t
}
