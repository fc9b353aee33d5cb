package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/quota"
)

// Settings are what all operators of a circuit share.
type Settings struct {
	// State returns the tables' owner. It is not called for a circuit that stores nothing.
	State     func() *storage.State
	Workers   int
	BatchRows int
	Env       *function.Env
	// AdHoc makes the circuit run once, on one worker, over inputs that only insert.
	AdHoc bool
	// MaxHelpers is the most goroutines that may share a scan of an ad-hoc query that has a Claim.
	MaxHelpers int
	// Strict makes a row that fails to evaluate fail the circuit.
	Strict bool
	// MaxBytes, if positive, is the most that an operator may hold outside its tables.
	MaxBytes int64
	// Claim, unless nil, bounds the operators of an ad-hoc query together.
	Claim *quota.Claim
	// Nanos, if set, reads a monotonic clock for the counters.
	Nanos func() int64
}

// A Circuit is a DAG of stages and the workers that run them.
type Circuit struct {
	Settings

	stages  []*Stage // each after its inputs
	workers []worker
	step    Step
	ctx     context.Context
	pause   func() error // of a recital
	err     atomic.Pointer[error]
	// turn is held by the operator that is working on a large key.
	turn sync.Mutex
	bulk int // the sum of the stages'
	// wide is the sum of the stages', and runs counts the calls of attach.
	wide atomic.Int64
	runs uint64
	// helpers is the number that the query has claimed memory for.
	helpers int
	// behind and leftOut last for one PushBehind.
	behind, leftOut bool
}

// A worker is the context in which one goroutine runs operators.
type worker struct {
	circuit  *Circuit
	number   int
	failures map[Failure]int64
	// running has been charged for the worker's time up to since.
	running *Output
	since   int64
	_       [24]byte // keeps each worker on its own cache line
}

// enter charges the time from now on to out, and returns what was charged before.
func (w *worker) enter(out *Output) *Output {
	nanos, caller := w.circuit.Nanos, w.running
	if nanos != nil {
		now := nanos()
		if caller != nil {
			caller.busyNanos += now - w.since
		}
		w.running, w.since = out, now
	}
	return caller
}

// New returns a circuit with no stages. Sites add them.
func New(settings Settings) *Circuit {
	c := &Circuit{Settings: settings, workers: make([]worker, settings.Workers)}
	for i := range c.workers {
		c.workers[i] = worker{circuit: c, number: i}
	}
	// The circuit of a recursive term shares the Env of the one around it.
	if c.Env.Run == 0 {
		c.attach(c.Env)
	}
	return c
}

// Err returns the first error in building or running the circuit. After one,
// the circuit is of no more use.
func (c *Circuit) Err() error {
	if err := c.err.Load(); err != nil {
		return *err
	}
	return nil
}

func (c *Circuit) fail(err error) { c.err.CompareAndSwap(nil, new(causeOf(err))) }

func (c *Circuit) interrupted() error {
	if c.step.Yield != nil {
		c.step.Yield()
	}
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	return c.Err()
}

// Context returns the context of the step that is running.
func (o *Output) Context() context.Context { return o.worker.circuit.ctx }

// A Feed is a batch for a local stage that has no input.
type Feed struct {
	To    *Stage
	Batch *changelog.Batch
}

// Advance runs one step: it pushes the feeds, then seals, in order, each stage
// that has had rows or is woken by time. Little work stays on the caller's goroutine.
func (c *Circuit) Advance(ctx context.Context, step Step, feeds []Feed, more More) error {
	c.ctx, c.step = ctx, step
	large := c.feed(feeds)
	if more != nil {
		large = true
		err := more(func(feeds []Feed) error {
			c.feed(feeds)
			return c.Err()
		})
		if err != nil {
			c.fail(err)
		}
	}
	for _, st := range c.stages {
		received, woken := st.takeReceived(), st.woken(&step)
		if received > 0 || woken || step.First {
			_, idle := st.shards[0].op.(interface{ stateless() })
			if !idle {
				c.noteBulk(st, received)
				c.seal(st, received >= c.BatchRows || woken && large)
			}
		}
	}
	return c.Err()
}

// More passes a step's further input to feed, a part at a time.
type More func(feed func([]Feed) error) error

// feed pushes batches in, and reports whether they were enough to use all workers.
func (c *Circuit) feed(feeds []Feed) (large bool) {
	rows := 0
	for _, f := range feeds {
		rows += f.Batch.Len()
	}
	large = rows >= 2*c.BatchRows
	c.run(len(feeds), large, func(w *worker, i int) error { return feeds[i].To.take(w, 0, feeds[i].Batch) })
	return large
}

func (c *Circuit) seal(st *Stage, parallel bool) {
	c.run(len(st.shards), parallel, func(w *worker, shard int) error {
		return st.seal(shard, &st.outputs[w.number])
	})
}

// run does the given number of tasks, on all workers if parallel, and keeps the first error.
func (c *Circuit) run(tasks int, parallel bool, task func(w *worker, i int) error) {
	workers := min(c.Workers, cmp.Or(c.step.Workers, c.Workers), tasks)
	if !parallel || workers <= 1 {
		for i := 0; i < tasks && c.Err() == nil; i++ {
			c.attempt(task, &c.workers[0], i)
		}
		return
	}
	var next atomic.Int64
	work := func(w *worker) {
		for i := next.Add(1); i <= int64(tasks) && c.Err() == nil; i = next.Add(1) {
			c.attempt(task, w, int(i-1))
		}
	}
	var group sync.WaitGroup
	for w := 1; w < workers; w++ {
		group.Go(func() { work(&c.workers[w]) })
	}
	work(&c.workers[0])
	group.Wait()
}

// attempt does one task. A panic becomes the circuit's error, so that it
// reaches the caller and does not end the process from a worker's goroutine.
func (c *Circuit) attempt(task func(*worker, int) error, w *worker, i int) {
	defer func() {
		if value := recover(); value != nil {
			c.fail(&PanicError{Value: value, Stack: debug.Stack()})
		}
	}()
	if err := task(w, i); err != nil {
		c.fail(err)
	}
}

// A PanicError is a panic in an operator.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("operator panicked: %v\n%s", e.Value, e.Stack)
}

// Due returns the time of the earliest alarm, or Never.
func (c *Circuit) Due() int64 {
	due := int64(Never)
	for _, st := range c.stages {
		due = min(due, st.due())
	}
	return due
}

// TakeFailures returns the net weight of each failure since the last call.
func (c *Circuit) TakeFailures() map[Failure]int64 {
	var total map[Failure]int64
	for w := range c.workers {
		for failure, weight := range c.workers[w].failures {
			if total == nil {
				total = map[Failure]int64{}
			}
			total[failure] += weight
		}
		c.workers[w].failures = nil
	}
	maps.DeleteFunc(total, func(_ Failure, weight int64) bool { return weight == 0 })
	return total
}

// Drain runs an ad-hoc query, whose rows end in the last stage. Leaves emit
// when they are sealed, and only those that are still wanted are.
func (c *Circuit) Drain(ctx context.Context) error {
	c.ctx, c.step = ctx, Step{Now: c.Env.Now, First: true}
	c.run(1, false, func(w *worker, _ int) error { return c.stages[len(c.stages)-1].drain(w) })
	return c.Err()
}

// Rewind readies a circuit that has been drained, and whose operators remember no rows, to be drained again.
func (c *Circuit) Rewind() error {
	c.ctx, c.helpers = nil, 0
	c.attach(c.Env)
	for _, st := range c.stages {
		st.enough, st.drained = false, false
		if op, ok := st.shards[0].op.(Rewinder); ok {
			if err := op.Rewind(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (st *Stage) drain(w *worker) error {
	if st.drained {
		return nil
	}
	st.drained = true
	order := slices.All(st.from)
	if _, ok := st.shards[0].op.(Finisher); ok {
		order = slices.Backward(st.from)
	}
	for _, from := range order {
		if st.wanted() {
			if err := from.drain(w); err != nil {
				return err
			}
		}
	}
	if st.wanted() {
		if err := st.seal(0, &st.outputs[0]); err != nil && !errors.Is(err, ErrEnough) {
			return err
		}
	}
	return st.finishConsumers()
}

// wanted reports whether rows pushed into the stage can still matter.
func (st *Stage) wanted() bool {
	if op, ok := st.shards[0].op.(Satiable); ok && op.Satisfied() {
		st.enough = true
	}
	open := func(c consumer) bool { return !c.stage.enough }
	if len(st.consumers) > 0 && !slices.ContainsFunc(st.consumers, open) {
		st.enough = true
	}
	return !st.enough
}

func (st *Stage) finishConsumers() error {
	for _, c := range st.consumers {
		if finisher, ok := c.stage.shards[0].op.(Finisher); ok && !c.stage.enough {
			out := &c.stage.outputs[0]
			caller := out.worker.enter(out)
			err := c.stage.note(finisher.Finish(c.input, out))
			if out.worker.enter(caller); err != nil && !errors.Is(err, ErrEnough) {
				return err
			}
		}
	}
	return nil
}
