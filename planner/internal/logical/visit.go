package logical

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
)

// A Visitor is shown the places in one node that mention columns, and may
// change them. Any of its functions may be nil.
type Visitor struct {
	Expr    func(**expr.Expr) // an expression
	Use     func(*Column)     // a column that the node reads directly
	Defines func(*Column)     // a column that the node defines
}

// Visit shows v the places in n, but not those in its inputs.
func Visit(n Node, v Visitor) {
	switch n := n.(type) {
	case *Scan:
		v.defineAll(n.Cols)
	case *Ref:
		v.defineAll(n.Cols)
	case *WorkTable:
		v.defineAll(n.Cols)
	case *Values:
		for _, row := range n.Rows {
			v.exprs(row)
		}
		v.defineAll(n.Cols)
	case *Filter:
		v.exprs(n.Conds)
	case *Map:
		v.defs(n.Defs)
	case *Join:
		v.exprs(n.On)
		v.expr(&n.Test, &n.Guard, &n.At)
		v.uses(n.Times)
		v.uses(n.Log)
		v.uses(n.Identity)
		v.define(&n.Mark)
	case *Aggregate:
		v.defs(n.Groups)
		for i := range n.Calls {
			v.call(&n.Calls[i])
		}
		v.define(&n.SetIndex)
	case *Window:
		v.ordering(n.Partition, n.Order)
		for i := range n.Calls {
			v.call(&n.Calls[i].AggregateCall)
			v.expr(&n.Calls[i].Frame.Start.Offset, &n.Calls[i].Frame.End.Offset)
		}
	case *Limit:
		v.ordering(n.Partition, n.Order)
		v.expr(&n.Count, &n.Offset)
		v.define(&n.Rank)
	case *SetOp:
		for _, b := range n.Branches {
			v.uses(b.Cols)
		}
		v.defineAll(n.Cols)
	case *Recursive:
		v.uses(n.Base.Cols)
		v.uses(n.Step.Cols)
		v.defineAll(n.Cols)
	case *Unnest:
		for _, c := range n.Calls {
			v.exprs(c.Args)
			v.defineAll(c.Cols)
		}
		v.define(&n.Ordinality)
	case *Match:
		v.match(n)
	case *TimeWindow:
		v.use(&n.Time)
		v.uses(n.Partition)
		v.define(&n.Start, &n.End)
	}
}

func (v Visitor) expr(places ...**expr.Expr) {
	for _, p := range places {
		if v.Expr != nil && *p != nil {
			v.Expr(p)
		}
	}
}

func (v Visitor) exprs(list []*expr.Expr) {
	for i := range list {
		v.expr(&list[i])
	}
}

func (v Visitor) use(c *Column) {
	if v.Use != nil {
		v.Use(c)
	}
}

func (v Visitor) uses(cols []Column) {
	for i := range cols {
		v.use(&cols[i])
	}
}

func (v Visitor) define(places ...*Column) {
	for _, c := range places {
		if v.Defines != nil && c.ID != 0 {
			v.Defines(c)
		}
	}
}

func (v Visitor) defineAll(cols []Column) {
	for i := range cols {
		v.define(&cols[i])
	}
}

func (v Visitor) defs(defs []Def) {
	for i := range defs {
		v.expr(&defs[i].Expr)
		v.define(&defs[i].Col)
	}
}

func (v Visitor) ordering(partition []Column, order []Order) {
	v.uses(partition)
	for i := range order {
		v.use(&order[i].Col)
	}
}

func (v Visitor) call(c *AggregateCall) {
	v.exprs(c.Args)
	v.expr(&c.Filter)
	for i := range c.Order {
		v.expr(&c.Order[i].Expr)
	}
	v.define(&c.Col)
}

// Walk calls f on n and on each node below it, parents first. It does not enter a Shared.
func Walk(n Node, f func(Node)) {
	f(n)
	for _, in := range n.Inputs() {
		Walk(*in, f)
	}
}

// Any reports whether test holds for n or a node below it. It does not enter a Shared.
func Any(n Node, test func(Node) bool) bool {
	return test(n) || slices.ContainsFunc(n.Inputs(), func(in *Node) bool { return Any(*in, test) })
}

// Rewrite replaces each node of the tree at place by what f gives for it, inputs first.
func Rewrite(place *Node, f func(Node) Node) {
	for _, in := range (*place).Inputs() {
		Rewrite(in, f)
	}
	*place = f(*place)
}

// Rewrite replaces each node of q by what f gives for it, inputs first.
func (q *Query) Rewrite(f func(Node) Node) {
	for _, root := range slices.Backward(Roots(&q.Root)) {
		Rewrite(root, f)
	}
}

// Walk calls f on each node of q.
func (q *Query) Walk(f func(Node)) {
	for _, root := range Roots(&q.Root) {
		Walk(*root, f)
	}
}

// Exprs returns the expressions of n itself.
func Exprs(n Node) []*expr.Expr {
	var all []*expr.Expr
	Visit(n, Visitor{Expr: func(e **expr.Expr) { all = append(all, *e) }})
	return all
}

// Roots returns the places that hold a query's trees: its root, then each
// Shared's body. A body comes after every tree that refers to it.
func Roots(root *Node) []*Node {
	var roots []*Node
	for _, s := range Shareds(*root) {
		roots = append(roots, &s.Node)
	}
	return append([]*Node{root}, roots...)
}

// Shareds returns each Shared that n reads, however indirectly, readers first.
func Shareds(n Node) []*Shared {
	var order []*Shared
	seen := map[*Shared]bool{}
	var enter func(Node)
	enter = func(n Node) {
		if r, ok := n.(*Ref); ok && !seen[r.Shared] {
			seen[r.Shared] = true
			Walk(r.Shared.Node, enter)
			order = append(order, r.Shared)
		}
	}
	Walk(n, enter)
	slices.Reverse(order)
	return order
}

// Defined returns the columns that n itself defines.
func Defined(n Node) []Column {
	var cols []Column
	Visit(n, Visitor{Defines: func(c *Column) { cols = append(cols, *c) }})
	return cols
}

// Used returns the columns that n itself reads.
func Used(n Node) Set {
	s := Set{}
	Visit(n, Visitor{Expr: func(e **expr.Expr) { s.AddReads(*e) }, Use: func(c *Column) { s.Add(*c) }})
	return s
}

// Schema returns the columns that n provides.
func Schema(n Node) []Column {
	cols := make([]Column, 0, width(n))
	visitSchema(n, Visitor{Defines: func(c *Column) { cols = append(cols, *c) }})
	return cols
}

// Provides returns Schema(n) as a set.
func Provides(n Node) Set {
	s := make(Set, width(n))
	visitSchema(n, Visitor{Defines: func(c *Column) { s[c.ID] = true }})
	return s
}

// ProvidesOf returns those of cols that n provides.
func ProvidesOf(n Node, cols Set) Set {
	s := Set{}
	visitSchema(n, Visitor{Defines: func(c *Column) {
		if cols[c.ID] {
			s[c.ID] = true
		}
	}})
	return s
}

func width(n Node) (columns int) {
	visitSchema(n, Visitor{Defines: func(*Column) { columns++ }})
	return columns
}

func visitSchema(n Node, v Visitor) {
	switch n := n.(type) {
	case *Aggregate, *SetOp, *Recursive:
	case *Match:
		visitSchema(n.Input, v)
		v.matchTerms(n.Terms)
		return
	case *Join:
		visitSchema(n.Left, v)
		if n.Kind.YieldsRight() {
			visitSchema(n.Right, v)
		}
	default:
		for _, in := range n.Inputs() {
			visitSchema(*in, v)
		}
	}
	Visit(n, v)
}

// YieldsRight reports whether the join's rows have the right input's columns.
func (k JoinKind) YieldsRight() bool { return k != Semi && k != Anti && k != Mark }

// Free returns the outer columns that the tree n reads.
func Free(n Node) Set {
	used, defined := Set{}, Set{}
	v := Visitor{
		Expr:    func(e **expr.Expr) { used.AddReads(*e) },
		Use:     func(c *Column) { used.Add(*c) },
		Defines: func(c *Column) { defined.Add(*c) },
	}
	Walk(n, func(n Node) { Visit(n, v) })
	for id := range defined {
		delete(used, id)
	}
	return used
}
