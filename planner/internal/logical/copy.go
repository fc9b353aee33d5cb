package logical

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/sql/expr"
)

// A Renaming maps column ids to the columns that replace them.
type Renaming map[int]Column

// Expr returns e with its columns replaced.
func (r Renaming) Expr(e *expr.Expr) *expr.Expr {
	return Substitute(e, func(id int) *expr.Expr {
		if c, ok := r[id]; ok {
			return c.Ref()
		}
		return nil
	})
}

// Node replaces the columns that n itself reads.
func (r Renaming) Node(n Node) {
	Visit(n, Visitor{Expr: func(e **expr.Expr) { *e = r.Expr(*e) }, Use: r.column})
}

// Tree replaces the columns that n and the nodes below it read.
func (r Renaming) Tree(n Node) { Walk(n, r.Node) }

// Query replaces the columns that any part of q reads.
func (r Renaming) Query(q *Query) {
	r.Tree(q.Root)
	for _, s := range Shareds(q.Root) {
		r.Tree(s.Node)
		s.Cols = r.Columns(s.Cols)
	}
	q.Output = r.Columns(q.Output)
	for i := range q.Order {
		r.column(&q.Order[i].Col)
	}
}

func (r Renaming) column(c *Column) {
	if to, ok := r[c.ID]; ok {
		*c = to
	}
}

// Substitute returns e with each column replaced by what with gives for it, unless that is nil.
func Substitute(e *expr.Expr, with func(id int) *expr.Expr) *expr.Expr {
	return expr.Rewrite(e, func(n *expr.Expr) *expr.Expr {
		if n.Op == expr.OpColumn {
			return cmp.Or(with(n.Index), n)
		}
		return n
	})
}

// CopyAll returns a fresh copy of each column.
func (cs *Columns) CopyAll(cols []Column) []Column {
	copies := make([]Column, len(cols))
	for i, c := range cols {
		copies[i] = cs.Copy(c)
	}
	return copies
}

// Clone returns a copy of the tree n that defines fresh columns, and how they correspond.
func (cs *Columns) Clone(n Node) (Node, Renaming) {
	c, r := Detach(n), Renaming{}
	Walk(c, func(n Node) {
		Visit(n, Visitor{Defines: func(c *Column) {
			if _, ok := r[c.ID]; !ok {
				r[c.ID] = cs.Copy(*c)
			}
			*c = r[c.ID]
		}})
	})
	r.Tree(c)
	return c, r
}

// Detach returns a copy of the tree n that shares no node or slice with it.
func Detach(n Node) Node {
	c := detachNode(n)
	for _, in := range c.Inputs() {
		*in = Detach(*in)
	}
	return c
}

func detachNode(n Node) Node {
	switch n := n.(type) {
	case *Scan:
		return edited(n, func(c *Scan) { own(&c.Cols) })
	case *Ref:
		return edited(n, func(c *Ref) { own(&c.Cols) })
	case *WorkTable:
		return edited(n, func(c *WorkTable) { own(&c.Cols) })
	case *Values:
		return edited(n, func(c *Values) { own(&c.Cols); ownEach(&c.Rows, own) })
	case *Filter:
		return edited(n, func(c *Filter) { own(&c.Conds) })
	case *Map:
		return edited(n, func(c *Map) { own(&c.Defs) })
	case *Join:
		return edited(n, func(c *Join) { own(&c.On); own(&c.Times); own(&c.Log); own(&c.Identity) })
	case *Aggregate:
		return edited(n, func(c *Aggregate) { own(&c.Groups); ownEach(&c.Calls, ownCall) })
	case *Window:
		return edited(n, func(c *Window) {
			own(&c.Partition)
			own(&c.Order)
			ownEach(&c.Calls, func(w *WindowCall) { ownCall(&w.AggregateCall) })
		})
	case *Limit:
		return edited(n, func(c *Limit) { own(&c.Partition); own(&c.Order) })
	case *SetOp:
		return edited(n, func(c *SetOp) { own(&c.Cols); ownEach(&c.Branches, func(b *Branch) { own(&b.Cols) }) })
	case *Recursive:
		return edited(n, func(c *Recursive) { own(&c.Cols); own(&c.Base.Cols); own(&c.Step.Cols) })
	case *Match:
		return edited(n, ownMatch)
	case *Unnest:
		return edited(n, func(c *Unnest) { ownEach(&c.Calls, func(s *SetCall) { own(&s.Args); own(&s.Cols) }) })
	default:
		return edited(n.(*TimeWindow), func(c *TimeWindow) { own(&c.Partition) })
	}
}

func edited[T any](n *T, edit func(*T)) *T {
	c := *n
	edit(&c)
	return &c
}

func own[T any](s *[]T) { *s = slices.Clone(*s) }

func ownEach[T any](s *[]T, ownElement func(*T)) {
	own(s)
	for i := range *s {
		ownElement(&(*s)[i])
	}
}

func ownCall(c *AggregateCall) {
	own(&c.Args)
	own(&c.Order)
}
