// Package lower turns an optimized logical plan into a physical one.
//
// Here column ids become positions. Each node is lowered knowing which of its
// columns are needed above, so that operators which store rows store no more.
package lower

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// Options says what a plan is for.
type Options struct {
	// Maintained asks for the plan of a view or sink, and not of an ad-hoc query.
	Maintained bool
	// NoLateness takes every input's allowed lateness to be zero.
	NoLateness bool
	// Zone is the time zone in which the plan will run.
	Zone *time.Location
	// Catalog, if not nil, supplies the indexes that an ad-hoc query may read.
	Catalog Catalog
}

// A Catalog knows the indexes on a relation.
type Catalog interface {
	Indexes(on catalog.ID) []*catalog.Object
}

// A stream is a physical node and the id of the column at each of its
// positions. A position that holds no logical column has zero.
type stream struct {
	id   plan.NodeID
	cols []int
}

// A lowering is what the plans of one query have in common.
type lowering struct {
	Options
	columns *logical.Columns
	scanned map[catalog.ID]*catalog.Object
	hints   map[*logical.Scan]*hint
	// reductions has those that an aggregate applies to its input.
	reductions map[*logical.Aggregate]reduction
	// err holds the first refusal. Lowering goes on after it, to a plan that is thrown away.
	err error
}

// A lowerer builds one plan: a query's, or a recursive step's.
type lowerer struct {
	*lowering
	builder *plan.Builder
	shared  map[*logical.Shared]stream
	// added finds a node that is equal to a new one. It is nil if none can be.
	added map[string]plan.NodeID
	// opaque holds the projections that several nodes may read.
	opaque map[plan.NodeID]bool
	step   *recursiveStep
}

// Query lowers q, which has no dependent join. It also returns the objects that the plan scans.
func Query(q *logical.Query, options Options) (*plan.Plan, map[catalog.ID]*catalog.Object, error) {
	l := newLowerer(&lowering{Options: options, columns: q.Columns, scanned: map[catalog.ID]*catalog.Object{}, hints: map[*logical.Scan]*hint{}})
	l.reductions = map[*logical.Aggregate]reduction{}
	l.builder.OnClose, l.builder.NoLateness = q.Emit.OnWindowClose, options.NoLateness
	l.builder.Zone = options.Zone
	if scansTwice(q) {
		l.added = map[string]plan.NodeID{}
	}
	root := q.Root
	if !options.Maintained && len(q.Order) > 0 && !isSorted(root, q.Order) {
		root = &logical.Limit{Input: root, Order: q.Order}
	}
	out := l.exactly(root, q.Output).id
	if q.Emit.Every > 0 {
		out = l.add(&plan.Throttle{Interval: q.Emit.Every}, out)
	}
	p, err := l.builder.Finish(out)
	return p, l.scanned, cmp.Or(l.err, err)
}

func newLowerer(common *lowering) *lowerer {
	return &lowerer{
		lowering: common, builder: new(plan.Builder),
		shared: map[*logical.Shared]stream{}, opaque: map[plan.NodeID]bool{},
	}
}

func (l *lowering) refuse(err error) { l.err = cmp.Or(l.err, err) }

// lower returns a stream of n's rows that has at least the columns of need that n provides.
func (l *lowerer) lower(n logical.Node, need logical.Set) stream {
	if l.step != nil && !logical.WorkTables(n)[l.step.id] {
		return l.argument(n, need)
	}
	switch n := n.(type) {
	case *logical.Scan:
		return l.scan(n, need, nil)
	case *logical.Values:
		return stream{l.add(&plan.Values{Types: typesOf(n.Cols), Rows: n.Rows}), idsOf(n.Cols)}
	case *logical.Ref:
		return l.ref(n)
	case *logical.WorkTable:
		return stream{l.add(&plan.Argument{Types: typesOf(n.Cols)}), idsOf(n.Cols)}
	case *logical.Filter:
		return l.lowerFilter(n, need)
	case *logical.Map:
		return l.lowerMap(n, need)
	case *logical.Join:
		return l.join(n, need, nil)
	case *logical.Aggregate:
		return l.aggregate(n)
	case *logical.Window:
		return l.window(n, need, nil)
	case *logical.Match:
		return l.match(n, need)
	case *logical.Limit:
		return l.limit(n, need)
	case *logical.SetOp:
		return l.setOp(n)
	case *logical.Recursive:
		return l.recursive(n)
	case *logical.Unnest:
		return l.unnest(n, need)
	case *logical.TimeWindow:
		return l.timeWindow(n, need)
	default:
		panic(fmt.Sprintf("lower: unknown node %T", n))
	}
}

// input lowers the only input of n to the columns that n reads or passes on.
func (l *lowerer) input(n logical.Node, need logical.Set) stream {
	need = need.Union(logical.Used(n))
	return l.narrow(l.lower(*n.Inputs()[0], need), need)
}

// exactly lowers n to a stream of just cols, in order.
func (l *lowerer) exactly(n logical.Node, cols []logical.Column) stream {
	in := l.lower(n, logical.SetOf(cols...))
	return l.project(in, logical.Aliases(cols, cols))
}

func (l *lowerer) ref(n *logical.Ref) stream {
	s, ok := l.shared[n.Shared]
	if !ok {
		s = l.exactly(n.Shared.Node, n.Shared.Cols)
		l.shared[n.Shared], l.opaque[s.id] = s, true
	}
	return stream{s.id, idsOf(n.Cols)}
}

func (l *lowerer) setOp(n *logical.SetOp) stream {
	inputs := make([]plan.NodeID, len(n.Branches))
	for i, b := range n.Branches {
		inputs[i] = l.branch(b, n.Cols)
	}
	if n.Kind == logical.Union {
		return stream{l.add(&plan.Union{}, inputs...), idsOf(n.Cols)}
	}
	return stream{l.add(&plan.SetOp{Intersect: n.Kind == logical.Intersect, All: n.All}, inputs...), idsOf(n.Cols)}
}

// branch lowers b to a stream that has the types of cols, modifiers included.
func (l *lowerer) branch(b logical.Branch, cols []logical.Column) plan.NodeID {
	defs := make([]logical.Def, len(cols))
	for i, c := range cols {
		defs[i] = logical.Def{Col: c, Expr: expr.Column(b.Cols[i].ID, c.Type)}
	}
	return l.project(l.lower(b.Node, logical.SetOf(b.Cols...)), defs).id
}

func (l *lowerer) unnest(n *logical.Unnest, need logical.Set) stream {
	in := l.input(n, need)
	op := &plan.Expand{Ordinality: n.Ordinality.ID != 0, Outer: n.Outer}
	for _, c := range n.Calls {
		op.Calls = append(op.Calls, plan.SetCall{Func: c.Func, Args: in.bindAll(c.Args), Types: typesOf(c.Cols)})
	}
	return l.extend(in, op, n)
}

// extend applies an operator that appends the columns that n defines.
func (l *lowerer) extend(in stream, op plan.Operator, n logical.Node) stream {
	return stream{l.add(op, in.id), slices.Concat(in.cols, idsOf(logical.Defined(n)))}
}

func typesOf(cols []logical.Column) []sql.Type {
	types := make([]sql.Type, len(cols))
	for i, c := range cols {
		types[i] = c.Type
	}
	return types
}

func idsOf(cols []logical.Column) []int {
	ids := make([]int, len(cols))
	for i, c := range cols {
		ids[i] = c.ID
	}
	return ids
}
