package expr

import (
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

// A node is one compiled expression. A row that fails is NULL from there up.
type node struct {
	run  func(n *node, b *batch, rows []int32) function.Arg
	args []*node
	buffers
	result function.Arg // of the last run

	index     int   // of a column or parameter
	decisive  int64 // the value that ends an AND or OR
	signature *function.Signature
	call      *function.Call

	// fixed says that the node has one value for as long as Env.Run stays the same.
	// fixedTail says that of all its arguments after the first.
	fixed, fixedTail bool
	// keptFor is the Env.Run for which the call last ran, if its fixed arguments did not fail.
	keptFor uint64
	// A volatile call has run on its rows up to lastRow of the input with this serial.
	serial  uint64
	lastRow int32
}

// buffers is the memory that a node computes in. Nodes that are never needed at the same time may share it.
type buffers struct {
	out *sql.Vector
	*rowLists
}

type rowLists struct {
	pending, taken []int32 // scratch lists of rows
	source         []int32 // for each row, the argument that gives its result
}

func newBuffers(t sql.Type) buffers { return buffers{sql.NewVector(t, 0), new(rowLists)} }

// trim frees the node's result if that is large, unless it is kept for the next batch.
func (n *node) trim() {
	const keptBytes = 1 << 20
	if n.fixed || cap(n.out.Data) <= keptBytes {
		return
	}
	*n.out = *sql.NewVector(n.out.Type, 0)
	if n.call != nil {
		n.call.Trim()
	}
}

// eval computes the given rows, of which there is at least one.
func (n *node) eval(b *batch, rows []int32) function.Arg {
	n.result = n.run(n, b, rows)
	return n.result
}

func perRow(v *sql.Vector) function.Arg { return function.Arg{Vector: v, Mask: -1} }

func (n *node) column(b *batch, _ []int32) function.Arg { return perRow(b.columns[n.index]) }

func (n *node) constant(*batch, []int32) function.Arg { return function.Arg{Vector: n.out} }

func (n *node) reuse(*batch, []int32) function.Arg { return n.args[0].result }

func (n *node) param(b *batch, rows []int32) function.Arg {
	if n.keptFor != 0 && n.keptFor == b.env.Run {
		return n.result
	}
	n.out.Reset()
	n.keptFor = 0
	if n.index < len(b.env.Params) {
		n.out.Append(b.env.Params[n.index])
		n.keptFor = b.env.Run
	} else {
		n.out.AppendNull()
		b.failAll(rows, sql.Errorf(sql.UndefinedParameter, "there is no parameter $%d", n.index+1))
	}
	return function.Arg{Vector: n.out}
}

func (b *batch) failAll(rows []int32, err *sql.Error) {
	for _, i := range rows {
		b.failures = append(b.failures, Failure{Row: i, Err: err})
	}
}

func (n *node) relabel(b *batch, rows []int32) function.Arg {
	a, t := n.args[0].eval(b, rows), n.out.Type
	*n.out = *a.Vector
	n.out.Type = t
	return function.Arg{Vector: n.out, Mask: a.Mask}
}

var firstRow = []int32{0}

// apply runs a call. If all its arguments are constant, it runs once.
func (n *node) apply(b *batch, rows []int32) function.Arg {
	c, kept := n.call, n.keptFor != 0 && n.keptFor == b.env.Run
	if kept && n.fixed {
		return n.result
	}
	n.keptFor = 0
	failures := len(b.failures)
	c.Repeated = kept && n.fixedTail
	args := n.args
	if c.Repeated {
		args = args[:1]
	}
	once := true
	for i, a := range args {
		c.Args[i] = a.eval(b, rows)
		once = once && c.Args[i].IsConst()
		if i == 0 && !a.fixed {
			failures = len(b.failures)
		}
	}
	keep := len(b.failures) == failures
	c.Env, c.Failures = b.env, c.Failures[:0]
	if !once {
		n.runKernel(rows, b.n)
		b.failures = append(b.failures, c.Failures...)
		n.keep(b, keep)
		return perRow(n.out)
	}
	n.runKernel(firstRow, 1)
	if len(c.Failures) > 0 {
		b.failAll(rows, c.Failures[0].Err)
	}
	n.keep(b, keep && len(c.Failures) == 0)
	return function.Arg{Vector: n.out}
}

// keep notes that the call's fixed arguments need not be computed again. Those
// that have failed must be, so that the next rows fail too.
func (n *node) keep(b *batch, succeeded bool) {
	if succeeded && (n.fixed || n.fixedTail) {
		n.keptFor = b.env.Run
	}
}

// applyVolatile runs a call that may have effects. When Each gives up some rows and tries
// them again in parts, a call that has run on them keeps its results and does not run again.
func (n *node) applyVolatile(b *batch, rows []int32) function.Arg {
	c := n.call
	for i, a := range n.args {
		c.Args[i] = a.eval(b, rows)
	}
	last := rows[len(rows)-1]
	if n.serial != b.serial || n.lastRow < last {
		maxBytes := b.meter.MaxBytes
		b.meter.MaxBytes = 0 // The call must not be given up half-way.
		c.Env, c.Failures, c.Repeated = b.env, c.Failures[:0], false
		n.runKernel(rows, b.n)
		b.meter.MaxBytes = maxBytes
		n.serial, n.lastRow = b.serial, last
	}
	for _, f := range c.Failures {
		if f.Row >= rows[0] && f.Row <= last {
			b.failures = append(b.failures, f)
		}
	}
	return perRow(n.out)
}

func (n *node) runKernel(rows []int32, size int) {
	begin(n.out, size, len(rows) == size)
	if n.signature.Strict {
		for _, a := range n.call.Args {
			if a.HasNulls() {
				rows = n.skipNulls(a, rows)
			}
		}
	}
	n.call.Rows = rows
	if len(rows) > 0 {
		n.signature.Run(n.call)
	}
	finish(n.out, size)
}

// skipNulls gives NULL to the rows in which a is NULL, and returns the others.
func (n *node) skipNulls(a function.Arg, rows []int32) []int32 {
	kept := n.pending[:0]
	for _, i := range rows {
		if !a.NullAt(i) {
			kept = append(kept, i)
			continue
		}
		if n.out.MarkNull(int(i)); n.out.IsWord() {
			n.out.Words[i] = 0
		}
	}
	n.pending = kept
	return kept
}

// junction runs AND or OR: each argument sees only the rows not yet decided.
func (n *node) junction(b *batch, rows []int32) function.Arg {
	out := n.out
	begin(out, b.n, len(rows) == b.n)
	for _, i := range rows {
		out.Words[i] = n.decisive
	}
	unknown := n.taken[:0]
	for _, arg := range n.args {
		b.meter.Work(len(rows))
		a := arg.eval(b, rows)
		if a.HasNulls() {
			unknown = appendNulls(unknown, a, rows)
			n.pending = selectUndecided(n.pending, a, n.decisive, rows)
		} else {
			n.pending = selectEqual(n.pending, a, 1-n.decisive, rows)
		}
		if rows = n.pending; len(rows) == 0 {
			break
		}
	}
	for _, i := range rows {
		out.Words[i] = 1 - n.decisive
	}
	for _, i := range unknown {
		if out.Words[i] != n.decisive {
			out.MarkNull(int(i))
		}
	}
	for _, i := range unknown {
		if out.IsNull(int(i)) {
			out.Words[i] = 0
		}
	}
	n.taken = unknown
	return perRow(out)
}

// choose runs CASE.
func (n *node) choose(b *batch, rows []int32) function.Arg {
	n.source = slices.Grow(n.source[:0], b.n)[:b.n]
	open, last := rows, len(n.args)-1
	for k := 0; k < last && len(open) > 0; k += 2 {
		test := n.args[k].eval(b, open)
		n.taken = selectEqual(n.taken, test, 1, open)
		n.pending = selectEqual(n.pending, test, 0, open)
		open = n.pending
		n.take(b, k+1, n.taken)
	}
	n.take(b, last, open)
	return n.gather(b, rows)
}

func (n *node) coalesce(b *batch, rows []int32) function.Arg {
	n.source = slices.Grow(n.source[:0], b.n)[:b.n]
	open := rows
	for k := 0; k < len(n.args) && len(open) > 0; k++ {
		n.take(b, k, open)
		n.pending = appendNulls(n.pending[:0], n.args[k].result, open)
		open = n.pending
	}
	return n.gather(b, rows)
}

// take evaluates argument k as the result of the given rows.
func (n *node) take(b *batch, k int, rows []int32) {
	if len(rows) > 0 {
		n.args[k].eval(b, rows)
	}
	for _, i := range rows {
		n.source[i] = int32(k)
	}
}

func (n *node) gather(b *batch, rows []int32) function.Arg {
	begin(n.out, b.n, len(rows) == b.n)
	for _, i := range rows {
		b.copyRow(n.out, n.args[n.source[i]].result, i)
	}
	finish(n.out, b.n)
	return perRow(n.out)
}
