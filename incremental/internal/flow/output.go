package flow

import (
	"errors"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/meter"
)

// An Output is where an operator sends its rows, on behalf of one worker.
type Output struct {
	Step *Step

	worker *worker
	stage  *Stage

	received           int // in this step
	emitted, busyNanos int64
	_                  [16]byte // keeps each worker's counters on their own cache line
}

// Emit sends a batch downstream. Nobody keeps or changes it.
func (o *Output) Emit(b *changelog.Batch) error { return o.EmitAt(0, b) }

// EmitAt is Emit to the edges of one port.
func (o *Output) EmitAt(port int, b *changelog.Batch) error {
	if err := o.Interrupted(); err != nil || b.Len() == 0 {
		return err
	}
	if size := b.BytesIn(0, b.Len()); size > changelog.BatchBytes {
		return o.emitWide(port, b, size)
	}
	return o.send(port, b)
}

// emitWide sends a batch in parts if it is much larger than a full one, since operators copy what they are given.
func (o *Output) emitWide(port int, b *changelog.Batch, size int) error {
	o.stage.noteWide(o.worker.circuit, size)
	for _, c := range o.stage.consumers {
		c.stage.noteWide(o.worker.circuit, size)
	}
	if size <= 2*changelog.BatchBytes {
		return o.send(port, b)
	}
	for part := range b.Parts(b.Len()) {
		if err := o.Interrupted(); err != nil {
			return err
		}
		if err := o.send(port, part); err != nil {
			return err
		}
	}
	return nil
}

func (o *Output) send(port int, b *changelog.Batch) error {
	o.emitted += int64(b.Len())
	result := ErrEnough
	for _, c := range o.stage.consumers {
		if c.port != port {
			continue
		}
		switch err := c.stage.take(o.worker, c.input, b); {
		case err == nil:
			result = nil
		case !errors.Is(err, ErrEnough):
			return err
		}
	}
	return result
}

// Interrupted returns an error once the step is cancelled. A long loop that
// may emit nothing checks it.
func (o *Output) Interrupted() error { return o.worker.circuit.interrupted() }

// Env returns what the operator's expressions are evaluated in. Each helper has its own.
func (o *Output) Env() *function.Env { return o.worker.circuit.Env }

// Worker returns the number of the worker that is running the operator.
func (o *Output) Worker() int { return o.worker.number }

// Reject records that a row of the given weight failed to evaluate, and is left
// out. The same row fails the same way when it is retracted, so a SQL error is
// data. Any other error, and any error in a strict circuit, is returned. So is
// that of a stopped evaluation or a cancelled step, though it may be a SQL error.
func (o *Output) Reject(err error, weight int64) error {
	if stop, ok := errors.AsType[*meter.Stop](err); ok {
		return stop
	}
	if err := o.Interrupted(); err != nil {
		return err
	}
	var failure *sql.Error
	if o.worker.circuit.Strict || !errors.As(err, &failure) {
		return err
	}
	if o.worker.failures == nil {
		o.worker.failures = map[Failure]int64{}
	}
	o.worker.failures[Failure{o.stage.site, failure.Code, failure.Message}] += weight
	return o.worker.affordFailures()
}

// Evaluate runs a program over some rows of a batch, or over all of them if rows is nil. It rejects
// the rows that fail, and gives the others to visit: all at once, or in parts if they become wide.
func (o *Output) Evaluate(p *expr.Program, b *changelog.Batch, rows []int32, visit expr.Visitor) error {
	accept := func(r expr.Result) error {
		if err := o.rejectRows(r.Failures, b.Weights); err != nil {
			return err
		}
		return visit(r)
	}
	env := o.worker.circuit.Env
	if rows == nil {
		return p.Each(env, b.Columns, b.Len(), accept)
	}
	return p.EachOf(env, b.Columns, b.Len(), rows, accept)
}

// rejectRows rejects each row that an evaluation failed on.
func (o *Output) rejectRows(failures []function.Failure, weights []int64) error {
	for _, f := range failures {
		if err := o.Reject(f.Err, weights[f.Row]); err != nil {
			return err
		}
	}
	return nil
}

// A Failure is a way in which rows fail to evaluate at a site.
type Failure struct {
	Site    int
	Code    sql.Code
	Message string
}

// A Buffer gathers an operator's output rows into batches. The operator appends
// a row's values to Columns and calls EndRow, and flushes by the end of Seal.
type Buffer struct {
	*changelog.Batch
	limit int
	// varying lists the columns whose values vary in length. It is set at each batch's first row.
	varying []*sql.Vector
}

// NewBuffer returns an empty buffer for rows of the given types.
func (c *Circuit) NewBuffer(types []sql.Type) Buffer {
	return Buffer{Batch: changelog.NewBatch(types, 0), limit: c.BatchRows}
}

// EndRow completes a row, and emits the batch if it is full.
func (b *Buffer) EndRow(weight int64, out *Output) error {
	b.Weights = append(b.Weights, weight)
	if !b.full() {
		return nil
	}
	return b.Flush(out)
}

// full is Batch.Full, at no cost for the columns of words.
func (b *Buffer) full() bool {
	if b.Len() == 1 {
		b.varying = b.varying[:0]
		for _, c := range b.Columns {
			if c != nil && !c.IsWord() {
				b.varying = append(b.varying, c)
			}
		}
	}
	size := 0
	for _, c := range b.varying {
		size += len(c.Data)
	}
	return b.Len() >= b.limit || size >= changelog.BatchBytes
}

// AddEncoded adds a row that changelog.AppendRow wrote.
func (b *Buffer) AddEncoded(row []byte, weight int64, out *Output) error {
	changelog.DecodeRow(b.Columns, row)
	return b.EndRow(weight, out)
}

// Flush emits the rows gathered so far.
func (b *Buffer) Flush(out *Output) error {
	if b.Len() == 0 {
		return nil
	}
	err := out.Emit(b.Batch)
	b.Reset()
	return err
}
