package rewrite

import (
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql/expr"
)

// ExposeFrontiers lets a watermark close more of the groups and partitions of a query with EMIT ON WINDOW CLOSE.
// It changes no row, but q's keys may then seem wider.
func ExposeFrontiers(q *logical.Query) {
	q.Rewrite(func(n logical.Node) logical.Node {
		switch n := n.(type) {
		case *logical.Join:
			return liftWindows(n)
		case *logical.Aggregate:
			if end, ok := sessionEnd(n.Input, exprsOf(n.Groups)); ok {
				n.Groups = append(slices.Clip(n.Groups), logical.Def{Col: q.Columns.Copy(end), Expr: end.Ref()})
			}
		case *logical.Limit:
			n.Partition = withSessionEnd(n.Partition, n.Input)
		case *logical.Window:
			n.Partition = withSessionEnd(n.Partition, n.Input)
		}
		return n
	})
	addMidnights(q)
}

func exprsOf(defs []logical.Def) []*expr.Expr {
	exprs := make([]*expr.Expr, len(defs))
	for i, d := range defs {
		exprs[i] = d.Expr
	}
	return exprs
}

func withSessionEnd(partition []logical.Column, input logical.Node) []logical.Column {
	if end, ok := sessionEnd(input, exprsOf(logical.Aliases(partition, partition))); ok {
		return append(slices.Clip(partition), end)
	}
	return partition
}

// sessionEnd returns the window_end of the sessions that n's rows are in, if some keys lack it but tell
// those sessions apart. A session's start has no frontier, since the session may last for ever.
func sessionEnd(n logical.Node, keys []*expr.Expr) (_ logical.Column, ok bool) {
	for isMapOrFilter(n) {
		n = *n.Inputs()[0]
	}
	sessions, ok := n.(*logical.TimeWindow)
	if !ok || sessions.Kind != logical.Session {
		return logical.Column{}, false
	}
	grouped := logical.Set{}
	for _, key := range keys {
		if key.Op == expr.OpColumn {
			grouped[key.Index] = true
		}
	}
	identifies := grouped[sessions.Start.ID] && logical.SetOf(sessions.Partition...).Within(grouped)
	return sessions.End, identifies && !grouped[sessions.End.ID]
}
