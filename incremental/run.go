package incremental

import (
	"cmp"
	"context"
	"math"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/quota"
)

// A ScanRequest asks for rows of a relation or index.
type ScanRequest struct {
	Relation changelog.RelationID
	// Columns lists the columns that are read. The others may be nil.
	Columns []int
	// Lo and Hi bound the rows' encoded keys, as [Lo, Hi). Nil leaves an end open.
	Lo, Hi []byte
	// Prefix says that these are exactly the keys that start with Lo.
	Prefix bool
	// KeyColumns is the number of key columns in such a prefix.
	KeyColumns int
	// Prefixes, unless nil, lists in order some prefixes of KeyColumns columns within the bounds. Rows that have none of them may be left out.
	Prefixes [][]byte
	// Descending asks for the rows from the last key to the first.
	Descending bool
	// InParts, unless nil, takes the rows that are left in place of yield, and reads them on several goroutines. A reader need not call it.
	InParts func(Parts) error
}

// The pieces of a long scan.
type (
	// A Part passes some rows to yield, and returns yield's first error.
	Part = flow.Part
	// Parts returns the next part, or nil after the last. Its calls do not overlap, but parts are read at once.
	Parts = flow.Parts
)

// A Reader yields the requested rows in batches that have all the relation's
// columns. It stops at yield's first error and returns that, perhaps wrapped.
type Reader func(ctx context.Context, request ScanRequest, yield func(*changelog.Batch) error) error

// Options says how an ad-hoc query runs. The zero value is usable.
type Options struct {
	Env function.Env
	// Scratch returns the tables for the query's state, if it comes to need any.
	// Run closes them. Nil keeps them in memory.
	Scratch func() *storage.State
	// MaxBytes, if positive, fails the query with 53200 when its operators need
	// more memory than this outside their tables, or than Memory has left.
	MaxBytes int64
	Memory   *quota.Pool
	// SkipErrors leaves out the rows that fail to evaluate, as a view does.
	SkipErrors bool
	// Workers is the most goroutines that share a long scan. It changes neither the rows nor their order.
	Workers int
	// BatchRows is as in Config.
	BatchRows int
	// Clock is as in Config.
	Clock func() int64
	// Report, if set, is given each node's counters when the query has run. They are valid only during the call.
	Report func([]NodeStats) error
}

// Run answers a query once, and passes its rows to emit in order, on the caller's
// goroutine. Weights are positive, and a batch is valid only during its call. Run
// stops reading once a LIMIT is met, and fails at the first row that fails to evaluate.
func Run(ctx context.Context, p *plan.Plan, options Options, read Reader, emit func(*changelog.Batch) error) error {
	if scan, columns := plainRead(p); scan != nil && options.Report == nil {
		s := scanner{scan: scan, read: read, env: &options.Env}
		return s.each(ctx, columns, emit, nil)
	}
	return runCircuit(ctx, p, options, read, emit)
}

// plainRead returns the scan of a plan that does no more than pick columns from
// one, and those columns of its relation. Such a plan needs no circuit.
func plainRead(p *plan.Plan) (*plan.Scan, []int) {
	scan, ok := p.Nodes[0].Op.(*plan.Scan)
	if !ok {
		return nil, nil
	}
	columns := scan.Columns
	for _, n := range p.Nodes[1:] {
		project, ok := n.Op.(*plan.Project)
		if !ok {
			return nil, nil
		}
		picked := make([]int, len(project.Exprs))
		for i, e := range project.Exprs {
			if e.Op != expr.OpColumn {
				return nil, nil
			}
			picked[i] = columns[e.Index]
		}
		columns = picked
	}
	return scan, columns
}

// settings returns those of a circuit that stores nothing, and reads o's Env.
func (o *Options) settings() flow.Settings {
	return flow.Settings{
		Workers:    1,
		MaxHelpers: o.Workers,
		BatchRows:  cmp.Or(o.BatchRows, changelog.BatchRows),
		Env:        &o.Env,
		AdHoc:      true,
		Strict:     !o.SkipErrors,
		MaxBytes:   o.MaxBytes,
		Nanos:      o.Clock,
	}
}

// claim returns an empty claim on the query's memory.
func (o *Options) claim() quota.Claim {
	return quota.Claim{Pool: o.Memory, Limit: cmp.Or(o.MaxBytes, math.MaxInt64)}
}

func runCircuit(ctx context.Context, p *plan.Plan, options Options, read Reader, emit func(*changelog.Batch) error) error {
	var scratch *storage.State
	defer func() {
		if scratch != nil {
			scratch.Close()
		}
	}()
	settings := options.settings()
	settings.Claim = new(options.claim())
	defer settings.Claim.Release()
	settings.State = func() *storage.State {
		if scratch == nil && options.Scratch != nil {
			scratch = options.Scratch()
		} else if scratch == nil {
			scratch = storage.Scratch()
		}
		return scratch
	}
	circuit := flow.New(settings)
	query := program{plan: p, circuit: circuit, read: read}
	if err := query.compile(func(_ int, b *changelog.Batch) error { return emit(b) }); err != nil {
		return err
	}
	if err := circuit.Drain(ctx); err != nil || options.Report == nil {
		return err
	}
	return options.Report(query.stats(func(plan.NodeID) *storage.State { return scratch }))
}
