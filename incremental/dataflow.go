// Package incremental runs plans. A Dataflow keeps a view's answer current,
// turning each step's changes of its inputs into changes of its result. Run
// answers a query once, with the same operators.
//
// It reads no clock, network or random source: the same state and steps give
// the same net changes, for any number of workers and any batch size.
//
// Read it in this order:
//
//	dataflow.go    a view's interface
//	run.go         an ad-hoc query's; query.go runs one again
//	compile.go     from plan nodes to stages; operators.go says what runs each
//	readers.go     which columns of a node are read
//	changes.go     the order of a step's changes, for changes()
//	joined.go      the rows that a delta join reads in a step
//	updates.go     leaving out the updates that change nothing which is read
//	frontier.go    event time's progress through a plan
//	gates.go       where late rows are stopped; late.go takes them there
//	place.go       where a node's state is
//	failure.go     counting the rows that fail
//	recite.go      a node's output, from its state
//	stats.go       what each node has done
//	internal/flow  stages, workers and the exchange
//
// The other packages under internal hold the operators. Each states its law,
// its state and its cost.
package incremental

import (
	"cmp"
	"context"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/storage"
)

// Never is the time that is due when nothing is.
const Never = flow.Never

// Config says where and how a view runs. Only Env can change its answer.
type Config struct {
	// State holds the operators' tables, unless Places gives a place for each node.
	State  *storage.State
	Places []Place
	// Taps take the changes of some nodes as well.
	Taps map[plan.NodeID]Emitter
	// Workers is the most goroutines that a step uses. Zero means one.
	Workers int
	// BatchRows is the size of the batches that operators build. Zero means the usual one.
	BatchRows int
	// MaxBytes, if positive, fails a step with 53200 when an operator needs more
	// memory than this for one key.
	MaxBytes int64
	Env      function.Env
	// Clock, if set, reads a monotonic clock in nanoseconds, for Stats alone.
	Clock func() int64
}

// A Step is everything that an epoch's result may depend on besides prior state.
type Step struct {
	Epoch changelog.Epoch
	// Now is in microseconds, and never decreases.
	Now int64
	// First marks the first step ever taken on this state. It emits VALUES and
	// the rows of global aggregates.
	First bool
	// Flush makes EMIT EVERY emit what it holds.
	Flush bool
	// WantBehind asks for Result.Behind.
	WantBehind bool
	Inputs     map[changelog.RelationID]Input
	// Kept has the inputs of the plan.Kept leaves, by the node that each stands for.
	Kept map[plan.NodeID]Input
	// Arrangements gives the relation of each that the plan's delta joins probe, by name. It is among the Inputs.
	Arrangements map[string]changelog.RelationID
	// Joined has the changes of those delta joins that have been worked out already.
	Joined map[plan.NodeID]Joined
	// Workers, unless zero, is the most that this step uses.
	Workers int
	// Yield, unless nil, is called by the workers wherever they look for a cancel. It may keep them waiting.
	Yield func()
}

// input returns what the step has for a leaf.
func (s *Step) input(leaf plan.Operator) Input {
	if scan, ok := leaf.(*plan.Scan); ok {
		return s.Inputs[scan.Relation]
	}
	return s.Kept[leaf.(*plan.Kept).Node]
}

// An Input is what happened to one relation in a step.
type Input struct {
	// Batches has all the relation's columns, though those that the plan does
	// not read may be nil. Their order does not matter.
	Batches []*changelog.Batch
	// Differences, unless nil, has an entry for each row of the first few batches. Some retractions are paired with insertions,
	// and both then have the ColumnBit of each column in which they differ. Any other row has all 64 bits.
	Differences [][]uint64
	// Behind has further rows, which came behind a watermark. Any other row is
	// judged by the frontiers that held before the step.
	Behind []Behind
	// More, unless nil, yields further batches, which need not fit in memory together.
	More Slices
	// History has the same changes in the order that they were made, for changes().
	// If it is nil they count as made at once, and those that cancel are left out.
	History []Segment
	// Frontiers gives, by column, the frontiers that hold after the batches.
	// One that is absent, or behind an earlier one, stays where it was.
	Frontiers map[int]changelog.Frontier
	// Stored finds the relation's rows as they are after the changes. Only a delta join needs it.
	Stored *storage.Finder
}

// Slices yields batches some at a time, and stops at yield's first error.
type Slices func(yield func([]*changelog.Batch) error) error

// A Result is what a step gives besides rows.
type Result struct {
	// Failures lists the changes in the numbers of rows that fail to evaluate.
	Failures []Failure
	// Frontiers gives the frontier of each output column that has one. The map
	// belongs to the dataflow, and is valid until its next step.
	Frontiers map[int]changelog.Frontier
	// LeftOut lists the input's rows that came too late for some operator.
	LeftOut []LeftOut
	// Behind, if it was asked for, has the rows of an append-only result that are
	// behind its watermark. They have not been emitted.
	Behind Behind
	// Due is as Dataflow.Due.
	Due int64
}

// An Emitter takes a step's output. Workers call it concurrently, each with its
// own number, and the batch is valid only during the call. The changes are not
// consolidated, and a row's retraction may come before its insertion.
type Emitter func(worker int, b *changelog.Batch) error

// A Dataflow maintains the result of one plan. One goroutine uses it at a time.
type Dataflow struct {
	*program
	frontiers *frontiers
	emit      Emitter
	feeds     []flow.Feed

	timed  []*timedInput
	probed map[changelog.RelationID][]int
	// These last for one step.
	apart   []apartRows
	leftOut []LeftOut
	behind  behindResult
}

// New returns the dataflow of a plan over its state, which is empty or was left
// by the same plan, with any number of workers.
func New(p *plan.Plan, config Config) (*Dataflow, error) {
	d := &Dataflow{probed: p.Probed()}
	var err error
	if d.frontiers, err = openFrontiers(p, config.place); err != nil {
		return nil, err
	}
	circuit := flow.New(flow.Settings{
		Workers:   max(config.Workers, 1),
		BatchRows: cmp.Or(config.BatchRows, changelog.BatchRows),
		MaxBytes:  config.MaxBytes,
		Env:       &config.Env,
		Nanos:     config.Clock,
	})
	d.program = &program{plan: p, circuit: circuit, clocks: d.frontiers.clock, config: &config, gates: findGates(p)}
	if err := d.compile(d.output); err != nil {
		return nil, err
	}
	d.findTimedInputs()
	return d, nil
}

// output takes the result's rows from a worker.
func (d *Dataflow) output(worker int, b *changelog.Batch) error {
	if d.behind.wanted {
		b = d.takeBehind(b)
	}
	if b.Len() == 0 {
		return nil
	}
	return d.emit(worker, b)
}

// Advance runs one step. Afterwards all state is in the tables, ready for a
// checkpoint. After an error, a panic in an operator included, the state is
// partly changed and must be dropped or recovered.
func (d *Dataflow) Advance(ctx context.Context, step Step, emit Emitter) (Result, error) {
	if err := d.frontiers.advance(&step); err != nil {
		return Result{}, err
	}
	root := d.plan.Root()
	d.behind.wanted = step.WantBehind && root.AppendOnly && len(root.Times) > 0
	joins := joinStep{ctx: ctx, step: &step, probed: d.probed, leaves: slices.Clip(d.leaves)}
	defer joins.end(d.joins)
	for _, l := range d.joins {
		if err := joins.prepare(l); err != nil {
			return Result{}, err
		}
	}
	d.feeds = append(d.feeds, joins.feeds...)
	for _, l := range joins.leaves {
		in := step.input(l.op)
		for _, b := range in.batchesFor(l.op) {
			d.feeds = d.route(d.feeds, l, Behind{Rows: b})
		}
		for _, b := range in.Behind {
			d.feeds = d.route(d.feeds, l, b)
		}
	}
	d.emit, d.circuit.Env.Now = emit, step.Now
	err := d.circuit.Advance(ctx, flow.Step{Epoch: step.Epoch, Now: step.Now, First: step.First, Flush: step.Flush, Workers: step.Workers, Yield: step.Yield}, d.feeds, d.withHistories(step, d.more(step, joins.leaves)))
	clear(d.feeds)
	result := Result{Frontiers: d.frontiers.output, LeftOut: d.leftOut, Behind: d.behind.Behind}
	d.emit, d.feeds, d.apart, d.leftOut, d.behind.Behind = nil, d.feeds[:0], nil, nil, Behind{}
	if err != nil {
		return Result{}, err
	}
	result.Due = d.Due()
	result.Failures, err = d.takeFailures()
	return result, err
}

// more returns what feeds the circuit the rows that were set apart and the inputs' further batches, or nil if there are none.
func (d *Dataflow) more(step Step, leaves []leaf) flow.More {
	if d.apart == nil && !slices.ContainsFunc(leaves, func(l leaf) bool { return step.input(l.op).More != nil }) {
		return nil
	}
	return func(feed func([]flow.Feed) error) error {
		if err := d.pushApart(); err != nil {
			return err
		}
		for _, l := range leaves {
			more := step.input(l.op).More
			if more == nil {
				continue
			}
			err := more(func(batches []*changelog.Batch) error {
				var feeds []flow.Feed
				for _, b := range batches {
					feeds = d.route(feeds, l, Behind{Rows: b})
				}
				if err := feed(feeds); err != nil {
					return err
				}
				return d.pushApart()
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// Due returns the earliest Now at which a step with no input has work to do, or Never.
func (d *Dataflow) Due() int64 { return d.circuit.Due() }

// Frontiers returns those of a node's columns after the last step.
func (d *Dataflow) Frontiers(id plan.NodeID) map[int]changelog.Frontier {
	frontiers := map[int]changelog.Frontier{}
	for _, t := range d.plan.Nodes[id].Times {
		frontiers[t.Column] = d.frontiers.clock(id, t.Column).After
	}
	return frontiers
}

// Buffered estimates the memory that operators keep from large steps, to use again.
func (d *Dataflow) Buffered() int64 { return d.circuit.Buffered() }

// Shed frees that memory.
func (d *Dataflow) Shed() { d.circuit.Shed() }

// A PanicError is a panic in an operator, which is a bug.
type PanicError = flow.PanicError
