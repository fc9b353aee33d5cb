package expr

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/meter"
)

// A Failure is the error that one row raised.
type Failure = function.Failure

// A Program evaluates an optional predicate and then some expressions over
// batches. It owns scratch memory, so each goroutine needs its own.
//
// A node computes only the rows that reach it, and writes each result at the
// row's own position. So a guard costs no copying, and a subexpression that
// was already computed for those rows is not computed again.
type Program struct {
	where   []*node
	outputs []*node
	types   []sql.Type
	nodes   []*node // all but the leaves

	// partRows, unless zero, is the most rows that Each evaluates at once.
	partRows int
	// oversized says that a row has been wider than a part should be.
	oversized bool

	batch    batch
	all      []int32 // 0, 1, 2, ...
	selected []int32
	filled   []*sql.Vector // constants, spread over the batch
	columns  []*sql.Vector
}

// A batch is the input of one evaluation, and its failures so far.
type batch struct {
	env      *function.Env
	columns  []*sql.Vector
	n        int
	failures []Failure
	// serial numbers the program's inputs, from one.
	serial uint64
	meter  meter.Meter
}

// A Result is valid until the program's next evaluation, and is read-only.
type Result struct {
	// Rows lists the rows that passed the predicate and raised no error, ascending.
	Rows []int32
	// Columns holds a vector for each expression, as long as the input. Only
	// the values at Rows have meaning. A bare column is the input's own vector.
	Columns []*sql.Vector
	// Failures holds the first error of each row that failed, ascending.
	Failures []Failure
	// Err is a *meter.Stop if the evaluation was stopped, and the other fields are then
	// empty. That takes an Env with an Interrupter or with MaxBytes.
	Err error
}

// Compile prepares exprs, whose columns are positions in the input.
func Compile(exprs ...*Expr) (*Program, error) { return CompileWhere(nil, exprs...) }

// CompileWhere is Compile for the rows in which predicate, if any, is TRUE.
// With no exprs, the program is a plain filter.
func CompileWhere(predicate *Expr, exprs ...*Expr) (*Program, error) {
	p := &Program{types: Types(exprs), filled: make([]*sql.Vector, len(exprs)), columns: make([]*sql.Vector, len(exprs))}
	c := newCompiler(&p.batch.meter)
	for _, term := range Conjuncts(predicate) {
		p.where = append(p.where, c.compile(term))
	}
	for _, e := range exprs {
		p.outputs = append(p.outputs, c.compile(e))
	}
	p.nodes = c.nodes
	return p, c.err
}

var defaultEnv function.Env

// Eval evaluates the n rows of columns at once. env may be nil. For rows that may become wide, use Each.
func (p *Program) Eval(env *function.Env, columns []*sql.Vector, n int) Result {
	return p.EvalRows(env, columns, n, p.firstRows(n))
}

// firstRows returns the rows from zero up to n.
func (p *Program) firstRows(n int) []int32 {
	for len(p.all) < n {
		p.all = append(p.all, int32(len(p.all)))
	}
	return p.all[:n]
}

// EvalRows is Eval for some of the rows, given in ascending order.
func (p *Program) EvalRows(env *function.Env, columns []*sql.Vector, n int, rows []int32) Result {
	p.start(env, columns, n)
	limit := rowLimit(p.batch.env)
	result, err := p.evaluate(rows, limit)
	if err != nil {
		return Result{Err: explain(err, limit)}
	}
	return result
}

// start takes a new input.
func (p *Program) start(env *function.Env, columns []*sql.Vector, n int) {
	b := &p.batch
	b.env, b.columns, b.n = cmp.Or(env, &defaultEnv), columns, n
	b.serial++
	b.meter.Interrupter = b.env.Interrupter
}

// evaluate computes some rows of the input, unless their values pass a positive maxBytes.
func (p *Program) evaluate(rows []int32, maxBytes int) (_ Result, err error) {
	defer meter.Catch(&err)
	b := &p.batch
	b.failures = b.failures[:0]
	b.meter.MaxBytes = maxBytes
	b.meter.Release()
	for _, term := range p.where {
		if len(rows) > 0 {
			p.selected = selectEqual(p.selected, term.eval(b, rows), 1, rows)
			rows = p.selected
		}
	}
	for i, out := range p.outputs {
		a := function.Arg{}
		if len(rows) > 0 {
			a = out.eval(b, rows)
		}
		if p.columns[i] = a.Vector; a.IsConst() {
			p.columns[i] = p.fill(i, a, rows)
		}
	}
	if len(b.failures) > 0 {
		rows = p.dropFailed(rows)
	}
	return Result{Rows: rows, Columns: p.columns, Failures: b.failures}, nil
}

// fill spreads the constant a over the rows.
func (p *Program) fill(output int, a function.Arg, rows []int32) *sql.Vector {
	if p.filled[output] == nil {
		p.filled[output] = sql.NewVector(p.types[output], 0)
	}
	v := p.filled[output]
	begin(v, p.batch.n, false)
	for _, i := range rows {
		p.batch.copyRow(v, a, i)
	}
	finish(v, p.batch.n)
	return v
}

func (p *Program) dropFailed(rows []int32) []int32 {
	b := &p.batch
	slices.SortStableFunc(b.failures, func(x, y Failure) int { return cmp.Compare(x.Row, y.Row) })
	b.failures = slices.CompactFunc(b.failures, func(x, y Failure) bool { return x.Row == y.Row })
	kept, failed := p.selected[:0], b.failures
	for _, i := range rows {
		for len(failed) > 0 && failed[0].Row < i {
			failed = failed[1:]
		}
		if len(failed) == 0 || failed[0].Row != i {
			kept = append(kept, i)
		}
	}
	p.selected = kept
	return kept
}

// A Generator runs a call of a set-returning function, one input row at a time.
// The caller evaluates the call's Args.
type Generator struct {
	signature *function.Signature
	call      function.Call
	meter     meter.Meter
}

// NewGenerator prepares the set-returning call e.
func NewGenerator(e *Expr) (*Generator, error) {
	if !e.IsSet() {
		return nil, sql.Errorf(sql.InternalError, "%s does not return a set", e.Func)
	}
	g := &Generator{signature: e.Signature()}
	g.call = function.Call{Type: e.Type, Types: Types(e.Args), Meter: &g.meter}
	if g.signature.Fills() {
		return g, prepareFilling(&g.call, e)
	}
	return g, nil
}

// Each yields the rows for one list of arguments, until yield returns false.
// A row has SetColumns' types, and is valid only during its call.
// The error is the arguments' failure, a *sql.Error, or else a *meter.Stop.
func (g *Generator) Each(env *function.Env, args []sql.Value, yield func(row []sql.Value) bool) error {
	env = cmp.Or(env, &defaultEnv)
	g.call.Env = env
	g.meter.Interrupter, g.meter.MaxBytes = env.Interrupter, rowLimit(env)
	g.meter.Release()
	if err := g.expand(args, yield); err != nil {
		return explain(err, g.meter.MaxBytes)
	}
	return nil
}

func (g *Generator) expand(args []sql.Value, yield func(row []sql.Value) bool) (err error) {
	defer meter.Catch(&err)
	for _, arg := range args {
		g.meter.Work(len(arg.Bytes))
	}
	if err := g.signature.Expand(&g.call, args, yield); err != nil {
		return function.AsError(err)
	}
	return nil
}

// SetColumns returns the columns of a set-returning call. A function that does
// not name its result has one column, with no name.
func SetColumns(e *Expr) []function.Field {
	columns := slices.Clone(e.Signature().Columns)
	for i, c := range columns {
		if c.Type.Kind == function.AnyElement {
			columns[i].Type = e.Args[0].Type.Elem()
		}
	}
	if columns == nil {
		return []function.Field{{Type: e.Type}}
	}
	return columns
}
