package decorrelate

import (
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/property"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// A domain is the set of values that a subquery's outer columns take.
//
// Pushing it into a subplan gives one that reads no outer column. It has a
// column bound to each of them instead, and the rows with one value in those
// columns are the subplan's rows for that value.
type domain struct {
	columns *logical.Columns
	left    *logical.Node
	guard   *expr.Expr
	// outer is key, whose values tell the domain's apart, and then expanded, for each of which key has a fingerprint.
	outer, key, expanded []logical.Column
	// lean holds the aggregates above which nothing reads expanded. They bind only key.
	lean map[*logical.Aggregate]bool
	// recursions holds the ids of the recursions that have gained the bound columns.
	recursions map[int]bool
	values     *logical.Shared
}

// read returns a new reader of the domain.
func (d *domain) read() (logical.Node, logical.Renaming) {
	if d.values == nil {
		left, renaming := d.columns.Again(d.columns.Share(d.left))
		rows := logical.Node(left)
		if d.guard != nil {
			rows = logical.Where(rows, scalar.Conjuncts(renaming.Expr(d.guard))...)
		}
		cols := d.columns.CopyAll(d.outer)
		distinct := logical.Distinct(rows, cols, renaming.Columns(d.outer))
		if len(cols) == 0 {
			distinct.Groups = []logical.Def{d.constantGroup()}
		}
		d.values = &logical.Shared{Branch: logical.Branch{Node: distinct, Cols: cols}}
	}
	cols := d.columns.CopyAll(d.outer)
	return &logical.Ref{Shared: d.values, Cols: cols}, d.bind(cols)
}

// constantGroup keeps an aggregate from yielding a row for no input.
func (d *domain) constantGroup() logical.Def {
	return logical.Def{Col: d.columns.New("", sql.Bool.Type()), Expr: expr.Bool(true)}
}

// bind pairs the outer columns, or only those of the key, with cols.
func (d *domain) bind(cols []logical.Column) logical.Renaming {
	bound := logical.Renaming{}
	for i, c := range cols {
		bound[d.outer[i].ID] = c
	}
	return bound
}

// agree returns the conditions that two bindings have the same value. A nil
// binding stands for the outer columns themselves.
func (d *domain) agree(a, b logical.Renaming) []*expr.Expr {
	conds := make([]*expr.Expr, len(d.key))
	for i, c := range d.key {
		conds[i] = scalar.Same(a.Expr(c.Ref()), b.Expr(c.Ref()))
	}
	return conds
}

// reaches reports whether the domain has to go into n, and cannot be joined to it afterwards.
func (d *domain) reaches(n logical.Node) bool {
	return logical.Free(n).Meets(logical.SetOf(d.outer...)) || d.recursesIn(n) || d.guard != nil && property.CanFail(n)
}

func (d *domain) recursesIn(n logical.Node) bool {
	return len(d.recursions) > 0 && logical.Any(n, func(n logical.Node) bool {
		w, ok := n.(*logical.WorkTable)
		return ok && d.recursions[w.ID]
	})
}

// push pushes the domain into n. If lax, nothing above n in the subquery can
// fail, so the result may also have rows for values outside the domain.
func (d *domain) push(n logical.Node, lax bool) (logical.Node, logical.Renaming) {
	if !d.reaches(n) {
		values, bound := d.read()
		return &logical.Join{Kind: logical.Inner, Left: n, Right: values}, bound
	}
	switch n := n.(type) {
	case *logical.Values:
		return d.pushValues(n)
	case *logical.WorkTable:
		cols := d.columns.CopyAll(d.outer)
		n.Cols = append(n.Cols, cols...)
		return n, d.bind(cols)
	case *logical.Filter:
		if bound := d.equated(n); lax && bound != nil {
			bound.Node(n)
			return n, bound
		}
	case *logical.Join:
		return d.pushJoin(n, lax && !property.NodeCanFail(n))
	case *logical.Aggregate:
		return d.pushAggregate(n, lax)
	case *logical.SetOp:
		for i := range n.Branches {
			d.pushBranch(&n.Branches[i], lax)
		}
		return n, d.widen(&n.Cols)
	case *logical.Recursive:
		d.recursions[n.ID] = true
		d.pushBranch(&n.Base, false)
		d.pushBranch(&n.Step, false)
		delete(d.recursions, n.ID)
		return n, d.widen(&n.Cols)
	}
	return n, d.pushUnary(n, lax)
}

func (d *domain) pushUnary(n logical.Node, lax bool) logical.Renaming {
	input := n.Inputs()[0]
	var bound logical.Renaming
	*input, bound = d.push(*input, lax && !property.NodeCanFail(n))
	bound.Node(n)
	cols := bound.Columns(d.key)
	switch n := n.(type) {
	case *logical.Window:
		n.Partition = slices.Concat(cols, n.Partition)
	case *logical.Match:
		n.Partition = slices.Concat(cols, n.Partition)
	case *logical.Limit:
		n.Partition = slices.Concat(cols, n.Partition)
	case *logical.TimeWindow:
		if n.Kind == logical.Session {
			n.Partition = slices.Concat(cols, n.Partition)
		}
	}
	return bound
}

// equated returns a column of f's input for each outer column, if f equates
// them all. Those columns then serve, and the domain need not be computed.
func (d *domain) equated(f *logical.Filter) logical.Renaming {
	if d.guard != nil || property.NodeCanFail(f) || d.reaches(f.Input) {
		return nil
	}
	outer, inner, bound := logical.SetOf(d.outer...), logical.Provides(f.Input), logical.Renaming{}
	for _, c := range f.Conds {
		for a, b := range scalar.Equated(c) {
			if a.Op == expr.OpColumn && outer[a.Index] && b.Op == expr.OpColumn && inner[b.Index] && a.Type == b.Type &&
				scalar.EqualIsIdentical(a.Type) {
				bound[a.Index] = d.columns.Get(b.Index)
			}
		}
	}
	if len(bound) < len(d.outer) {
		return nil
	}
	return bound
}

func (d *domain) pushValues(n *logical.Values) (logical.Node, logical.Renaming) {
	union := &logical.SetOp{Kind: logical.Union, All: true, Cols: n.Cols}
	for _, row := range n.Rows {
		values, bound := d.read()
		cols := d.columns.CopyAll(n.Cols)
		branch := extendByRow(values, cols, row)
		bound.Node(branch)
		union.Branches = append(union.Branches, logical.Branch{Node: branch, Cols: append(cols, bound.Columns(d.outer)...)})
	}
	return union, d.widen(&union.Cols)
}

func (d *domain) pushBranch(b *logical.Branch, lax bool) {
	var bound logical.Renaming
	b.Node, bound = d.push(b.Node, lax)
	b.Cols = bound.Columns(slices.Concat(b.Cols, d.outer))
}

// widen appends bound columns to cols.
func (d *domain) widen(cols *[]logical.Column) logical.Renaming {
	added := d.columns.CopyAll(d.outer)
	*cols = slices.Concat(*cols, added)
	return d.bind(added)
}

func (d *domain) pushJoin(j *logical.Join, lax bool) (logical.Node, logical.Renaming) {
	if j.Kind == logical.Inner && j.Time == logical.Current && d.reaches(j.Right) && !d.reaches(j.Left) && !j.IsDependent() {
		j.Left, j.Right = j.Right, j.Left
	}
	both := j.Kind == logical.Full || d.recursesIn(j.Right)
	var left, right logical.Renaming
	if d.guard != nil && j.Guard == nil && (j.Kind == logical.Mark || j.Kind == logical.Single) {
		j.Guard = expr.Bool(true)
	}
	j.Left, left = d.push(j.Left, lax && !(d.reaches(j.Right) && property.CanFail(j.Right)))
	left.Node(j)
	if !both {
		// What is left is a dependence on this join's own left input, which is removed in its turn.
		left.Tree(j.Right)
		return j, left
	}
	j.Right, right = d.push(j.Right, lax)
	j.On = slices.Concat(d.agree(left, right), j.On)
	if j.Kind != logical.Full {
		return j, left
	}
	cols := d.columns.CopyAll(d.outer)
	defs := make([]logical.Def, len(cols))
	for i, c := range d.outer {
		defs[i] = logical.Def{Col: cols[i], Expr: scalar.Coalesce(left.Expr(c.Ref()), right.Expr(c.Ref()))}
	}
	return logical.Extend(j, defs...), d.bind(cols)
}
