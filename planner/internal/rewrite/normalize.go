// Package rewrite holds the rewrites that keep a logical plan's meaning and
// make it cheaper or simpler.
//
// Read it in this order:
//
//	normalize.go  reduce the binder's forms to fewer
//	temporal.go   ready the joins with FOR SYSTEM_TIME; versions.go finds a right side's history
//	volatile.go   have a subquery's volatile calls made for each outer row
//	inline.go     expand CTEs and aliases
//	pushdown.go   move conditions towards the scans
//	pushjoin.go   the same at joins, which it may make stricter
//	topn.go       turn a bound on a ranking into a Limit
//	simplify.go   drop operators that change nothing
//	any.go        make three-valued marks from two-valued ones
//	derive.go     filter a join's inputs by what an OR implies
//	sift.go       drop pairs early by a condition that has to wait
//	limit.go      let a LIMIT end a join's work
//	extract.go    read a document once, and not for each of its elements
//	prune.go      drop what nobody reads
//	closing.go    let a watermark close more groups; midnight.go has those of a date, and liftwindow.go windows beneath a join
//
// One rule holds throughout: an expression that can fail never moves to where
// it sees a row that it would not have seen.
package rewrite

import (
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// Normalize leaves q with no Right join, no grouping sets, no UNION without ALL
// and no Shared that reads outer columns.
func Normalize(q *logical.Query) error {
	q.Order = slices.Clone(q.Order)
	for _, root := range logical.Roots(&q.Root) {
		*root = logical.Detach(*root)
	}
	if err := inlineDependent(q); err != nil {
		return err
	}
	q.Rewrite(func(n logical.Node) logical.Node {
		switch n := n.(type) {
		case *logical.Join:
			if n.Kind == logical.Right {
				n.Kind, n.Left, n.Right = logical.Left, n.Right, n.Left
			}
		case *logical.Aggregate:
			if n.Sets != nil && q.Columns.Len() < maxColumns {
				return expandSets(q.Columns, n)
			}
		case *logical.SetOp:
			if n.Kind == logical.Union && !n.All {
				cols := n.Cols
				n.All, n.Cols = true, q.Columns.CopyAll(cols)
				return logical.Distinct(n, cols, n.Cols)
			}
		}
		return n
	})
	return CheckSize(q)
}

// maxColumns bounds a plan, since copying subplans can double it at each level of nesting.
const maxColumns = 500_000

// CheckSize refuses a plan that rewriting has made too large.
func CheckSize(q *logical.Query) error {
	if q.Columns.Len() >= maxColumns {
		return sql.Errorf(sql.StatementTooComplex, "the query is too complex to plan")
	}
	return nil
}

// expandSets returns a union with one aggregate for each grouping set.
func expandSets(cs *logical.Columns, n *logical.Aggregate) logical.Node {
	union := &logical.SetOp{Kind: logical.Union, All: true, Cols: logical.Defined(n)}
	if !isDependent(n.Input) {
		cs.Share(&n.Input)
	}
	for i, set := range n.Sets {
		clone, _ := cs.Clone(n)
		one := clone.(*logical.Aggregate)
		cols := logical.Defined(one)
		var groups, constants []logical.Def
		values := map[int]*expr.Expr{}
		for position, g := range one.Groups {
			if slices.Contains(set, position) {
				groups = append(groups, g)
			} else {
				g.Expr = expr.Null(g.Col.Type)
				constants = append(constants, g)
			}
			values[g.Col.ID] = g.Expr
		}
		logical.Visit(&logical.Aggregate{Calls: one.Calls}, logical.Visitor{Expr: func(e **expr.Expr) {
			*e = logical.Substitute(*e, func(id int) *expr.Expr { return values[id] })
		}})
		if one.SetIndex.ID != 0 {
			index := expr.Const(sql.WordValue(int64(i)), one.SetIndex.Type)
			constants = append(constants, logical.Def{Col: one.SetIndex, Expr: index})
		}
		one.Groups, one.Sets, one.SetIndex = groups, nil, logical.Column{}
		union.Branches = append(union.Branches, logical.Branch{Node: logical.Extend(one, constants...), Cols: cols})
	}
	return union
}

// Fold computes constant expressions, and splits conditions into their conjuncts.
func Fold(q *logical.Query, env *function.Env) {
	q.Walk(func(n logical.Node) {
		logical.Visit(n, logical.Visitor{Expr: func(e **expr.Expr) { *e = scalar.Fold(*e, env) }})
		switch n := n.(type) {
		case *logical.Filter:
			n.Conds = scalar.Conjuncts(n.Conds...)
		case *logical.Join:
			n.On = scalar.Conjuncts(n.On...)
		}
	})
}
