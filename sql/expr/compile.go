package expr

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/meter"
)

// A compiler turns trees into nodes, and shares equal subexpressions.
//
// A node can be reused only where it is sure to have run already, on at least
// the rows that are wanted. The lazy forms narrow the rows from each argument
// to the next, so what their arguments compute is forgotten when they end.
type compiler struct {
	shapes    map[shape]int
	ids       map[*Expr]int
	available map[int]*node
	order     []int // the keys of available, oldest first
	nodes     []*node
	// taken lists the buffers that nodes may come to share, and free holds those that they can.
	taken []buffers
	free  map[sql.Type][]buffers
	meter *meter.Meter
	err   error
}

// longJunction is the number of terms from which those of an AND or OR share their
// buffers, in place of their subexpressions. An IN list of rows makes such an OR.
const longJunction = 64

// A shape identifies an expression, given the ids of its arguments.
type shape struct {
	op             Op
	t              sql.Type
	index          int
	null           bool
	word           int64
	bytes, fn, ids string
}

func newCompiler(m *meter.Meter) *compiler {
	return &compiler{shapes: map[shape]int{}, ids: map[*Expr]int{}, available: map[int]*node{}, meter: m}
}

// id numbers expressions so that equal ones are alike. Volatile ones are alike
// only if they are the same node, as when CASE compares one operand many times.
func (c *compiler) id(e *Expr) int {
	if id, ok := c.ids[e]; ok {
		return id
	}
	var ids []byte
	for _, a := range e.Args {
		ids = binary.AppendUvarint(ids, uint64(c.id(a)))
	}
	key := shape{e.Op, e.Type, e.Index, e.Value.Null, e.Value.Word, string(e.Value.Bytes), e.Func, string(ids)}
	if s := e.Signature(); s != nil && s.Volatility == function.Volatile {
		key.index = len(c.shapes)
	}
	id, ok := c.shapes[key]
	if !ok {
		id = len(c.shapes)
		c.shapes[key] = id
	}
	c.ids[e] = id
	return id
}

func (c *compiler) compile(e *Expr) *node {
	if len(e.Args) == 0 && e.Op != OpCall {
		return leaf(e)
	}
	id := c.id(e)
	if earlier := c.available[id]; earlier != nil {
		return &node{run: (*node).reuse, args: []*node{earlier}, fixed: earlier.fixed}
	}
	n := &node{buffers: c.take(e.Type)}
	c.nodes = append(c.nodes, n)
	switch e.Op {
	case OpCall:
		c.call(n, e)
	case OpAnd, OpOr:
		n.run, n.decisive = (*node).junction, sql.BoolValue(e.Op == OpOr).Word
		n.args = c.lazy(e)
	case OpCase:
		n.run, n.args = (*node).choose, c.lazy(e)
	default:
		n.run, n.args = (*node).coalesce, c.lazy(e)
	}
	c.available[id], c.order = n, append(c.order, id)
	return n
}

func leaf(e *Expr) *node {
	switch e.Op {
	case OpColumn:
		return &node{run: (*node).column, index: e.Index}
	case OpParam:
		return &node{run: (*node).param, index: e.Index, buffers: buffers{out: sql.NewVector(e.Type, 1)}, fixed: true}
	default:
		n := &node{run: (*node).constant, buffers: buffers{out: sql.NewVector(e.Type, 1)}, fixed: true}
		n.out.Append(e.Value)
		return n
	}
}

func (c *compiler) call(n *node, e *Expr) {
	for _, a := range e.Args {
		if a.Type.Kind == sql.RegType && function.IsSpelt(e.Type) {
			a = call(function.Nameable, a.Type, a) // A type that has no name here would be printed as its OID.
		}
		n.args = append(n.args, c.compile(a))
	}
	n.signature = e.Signature()
	if n.signature == nil {
		c.err = sql.Errorf(sql.UndefinedFunction, "function %s is not known to this version of Weir", e.Func)
		return
	}
	if n.signature.IsSet() {
		c.err = sql.Errorf(sql.FeatureNotSupported, "set-valued function called in context that cannot accept a set")
		return
	}
	varies := func(a *node) bool { return !a.fixed }
	n.fixedTail = len(n.args) > 1 && !slices.ContainsFunc(n.args[1:], varies)
	n.fixed = n.signature.Volatility <= function.Zoned && !slices.ContainsFunc(n.args, varies)
	switch {
	case n.signature.IsRelabel():
		n.run = (*node).relabel
	case n.signature.Volatility == function.Volatile:
		n.run = (*node).applyVolatile
	default:
		n.run = (*node).apply
	}
	if n.fixed || n.signature.IsRelabel() || n.signature.Volatility == function.Volatile {
		// The result outlasts an evaluation, or is another node's memory, so its buffers cannot be shared.
		n.buffers = newBuffers(e.Type)
	}
	if !n.signature.IsRelabel() {
		n.call = &function.Call{Type: e.Type, Types: Types(e.Args), Args: make([]function.Arg, len(e.Args)), Out: n.out, Meter: c.meter}
	}
	if e.IsDomainCheck() {
		var err error
		n.call.Domains, err = NewDomainChecker(e.Type)
		c.err = cmp.Or(c.err, err)
	}
	if t := e.TriedType(); function.HoldsDomain(t) {
		var err error
		n.call.Domains, err = NewDomainChecker(t)
		c.err = cmp.Or(c.err, err)
	}
	if n.signature.Fills() {
		c.err = cmp.Or(c.err, prepareFilling(n.call, e))
	}
}

// take returns buffers for a node of the given type.
func (c *compiler) take(t sql.Type) buffers {
	var b buffers
	if free := c.free[t]; len(free) > 0 {
		b, c.free[t] = free[len(free)-1], free[:len(free)-1]
	} else {
		b = newBuffers(t)
	}
	c.taken = append(c.taken, b)
	return b
}

// release lets later nodes share all but the first of the buffers that have been taken.
func (c *compiler) release(keep int) {
	if c.free == nil {
		c.free = map[sql.Type][]buffers{}
	}
	for _, b := range c.taken[keep:] {
		c.free[b.out.Type] = append(c.free[b.out.Type], b)
	}
	c.taken = c.taken[:keep]
}

func (c *compiler) lazy(e *Expr) []*node {
	nodes := []*node{c.compile(e.Args[0])}
	outer := len(c.order)
	for i, a := range e.Args[1:] {
		before, taken := len(c.order), len(c.taken)
		nodes = append(nodes, c.compile(a))
		if isResult := i%2 == 0; e.Op == OpCase && isResult {
			c.forget(before)
		}
		if (e.Op == OpAnd || e.Op == OpOr) && len(e.Args) >= longJunction {
			c.forget(before)
			c.release(taken)
		}
	}
	c.forget(outer)
	return nodes
}

func (c *compiler) forget(keep int) {
	for _, id := range c.order[keep:] {
		delete(c.available, id)
	}
	c.order = c.order[:keep]
}
