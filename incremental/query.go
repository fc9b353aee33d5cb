package incremental

import (
	"context"
	"sync"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/storage/quota"
)

// A Query is a plan that may be run many times, as a prepared statement's is.
//
// Laying out a circuit costs several times what a lookup by key does. So if no
// operator of the plan remembers a row, its circuit is used again. That holds
// compiled expressions and buffers, but no rows, parameters or snapshot that a
// later run could see. One goroutine uses a Query at a time, but runs may overlap.
type Query struct {
	plan *plan.Plan
	// ran says that there has been a run. Most plans have no second, and keep nothing.
	ran bool
	// idle holds circuits. It lets the collector have those, and their buffers, that are not in use.
	idle sync.Pool
}

// NewQuery returns the query of a plan.
func NewQuery(p *plan.Plan) *Query { return &Query{plan: p} }

// Plan returns the plan that the query runs.
func (q *Query) Plan() *plan.Plan { return q.plan }

// Run is the function Run, for q's plan. Of the options, only Env, Scratch, MaxBytes,
// and Report with its Clock may differ from one run to the next.
func (q *Query) Run(ctx context.Context, options Options, read Reader, emit func(*changelog.Batch) error) error {
	if !q.ran || options.Report != nil || !q.plan.Reusable() {
		q.ran = true
		return Run(ctx, q.plan, options, read, emit)
	}
	r, used := q.idle.Get().(*rerun)
	if !used {
		r = new(rerun)
	}
	r.options, r.read, r.emit = options, read, emit
	var err error
	if used {
		r.circuit.MaxBytes = options.MaxBytes
		err = r.circuit.Rewind()
	} else {
		err = r.compile(q.plan)
	}
	if err == nil {
		err = r.drain(ctx)
	}
	if err == nil {
		r.options, r.read, r.emit = Options{}, nil, nil
		q.idle.Put(r)
	}
	return err
}

// A rerun is a circuit, and the arguments of the run that it is making.
type rerun struct {
	circuit *flow.Circuit
	options Options
	claim   quota.Claim
	read    Reader
	emit    func(*changelog.Batch) error
}

func (r *rerun) drain(ctx context.Context) error {
	r.claim = r.options.claim()
	defer r.claim.Release()
	return r.circuit.Drain(ctx)
}

func (r *rerun) compile(p *plan.Plan) error {
	r.circuit = flow.New(r.options.settings())
	r.circuit.Claim = &r.claim
	query := program{plan: p, circuit: r.circuit, read: func(ctx context.Context, request ScanRequest, yield func(*changelog.Batch) error) error {
		return r.read(ctx, request, yield)
	}}
	return query.compile(func(_ int, b *changelog.Batch) error { return r.emit(b) })
}
