package flow

import (
	"context"
	"runtime"

	"github.com/weirdb/weir/changelog"
)

const (
	// maxQueued and maxQueuedBytes bound how far a helper gets ahead of the query's worker.
	maxQueued      = 64
	maxQueuedBytes = 2 << 20
)

// A helper runs copies of a chain of stages, which starts at a scan. See parallel.go.
type helper struct {
	circuit *Circuit
	// copies has a stage for each of the originals, and then one that fills the queue.
	originals, copies []*Stage
	// combiner, unless nil, is the stage after the chain. The last of copies then holds its condenser.
	combiner *Stage

	// queue leads to the query's worker, which sends each parcel back through emptied.
	queue, emptied chan *parcel
	// The other fields belong to the helper's goroutine.
	queued, queuedBytes int
	filling             *parcel
	spare               []*parcel
}

// A parcel is some rows for an input of the stage after the chain.
type parcel struct {
	input int
	rows  *changelog.Batch
	bytes int
	// last marks the end of a part, which err may have cut short.
	last bool
	err  error
}

// newHelper copies the stages after a scan, for as long as each has one consumer and that can be forked.
func newHelper(ctx context.Context, scan *Stage) (*helper, error) {
	original := scan.outputs[0].worker.circuit
	settings, env := original.Settings, *original.Env
	env.Run = 0
	settings.Env, settings.Claim = &env, nil
	h := &helper{circuit: New(settings), queue: make(chan *parcel, maxQueued), emptied: make(chan *parcel, maxQueued)}
	h.circuit.ctx, h.circuit.step = ctx, original.step
	h.originals = append(h.originals, scan)
	h.addCopy(nil, 0)
	for st := scan; len(st.consumers) == 1; st = st.consumers[0].stage {
		next := st.consumers[0]
		op := next.stage.shards[0].op
		if combiner, ok := op.(Combiner); ok {
			if condenser := combiner.Condenser(next.input, h.pack); condenser != nil {
				h.combiner = next.stage
				h.addCopy(condenser, next.input)
				return h, nil
			}
		}
		forker, ok := op.(Forker)
		if !ok {
			break
		}
		fork, err := forker.Fork(next.input)
		if err != nil {
			return nil, err
		}
		if fork == nil {
			break
		}
		h.originals = append(h.originals, next.stage)
		h.addCopy(fork, next.input)
	}
	h.addCopy(packer{helper: h}, 0)
	return h, nil
}

// addCopy adds a stage, which gets the rows of the one before as the given input.
func (h *helper) addCopy(op Operator, input int) {
	st := h.circuit.newStage(0, nil, false, 1)
	st.shards[0].op = op
	if len(h.copies) > 0 {
		h.copies[len(h.copies)-1].consumers = []consumer{{stage: st, input: input}}
	}
	h.copies = append(h.copies, st)
}

// A packer queues its rows as they are.
type packer struct {
	Stateless
	helper *helper
}

func (p packer) Push(_ int, b *changelog.Batch, _ *Output) error { return p.helper.pack(0, b) }

// work reads parts until there are no more, or one fails.
func (h *helper) work(t *team) {
	c := h.circuit
	for c.Err() == nil {
		c.attempt(func(*worker, int) error { return h.readPart(t) }, &c.workers[0], 0)
		if h.filling == nil {
			h.filling = new(parcel)
		}
		h.filling.last, h.filling.err = true, c.Err()
		if err := h.send(); err != nil {
			return
		}
	}
}

func (h *helper) readPart(t *team) error {
	part, err := t.take(h)
	if err != nil {
		return err
	}
	out, last := &h.copies[0].outputs[0], h.copies[len(h.copies)-1]
	out.worker.enter(out)
	defer out.worker.enter(nil)
	err = part(h.circuit.ctx, func(b *changelog.Batch) error {
		// Go has no priorities, and the query's worker and other clients should not wait for a turn.
		runtime.Gosched()
		return out.Emit(b)
	})
	if err != nil {
		return err
	}
	out.worker.enter(&last.outputs[0])
	return last.shards[0].op.Seal(&last.outputs[0])
}

// pack adds a batch to the parcel that is being filled, and sends that when it is full.
func (h *helper) pack(input int, b *changelog.Batch) error {
	if h.filling != nil && h.filling.input != input {
		if err := h.send(); err != nil {
			return err
		}
	}
	if h.filling == nil {
		h.filling = h.newParcel(input, b)
	}
	h.filling.rows.AppendRange(b, 0, b.Len())
	if !h.filling.rows.Full(h.circuit.BatchRows / 2) {
		return nil
	}
	return h.send()
}

// newParcel returns an empty parcel for batches like the given one.
func (h *helper) newParcel(input int, like *changelog.Batch) *parcel {
	for len(h.spare) > 0 {
		p := h.spare[len(h.spare)-1]
		h.spare = h.spare[:len(h.spare)-1]
		if p.input == input && p.rows != nil {
			p.rows.Reset()
			p.last = false
			return p
		}
	}
	return &parcel{input: input, rows: like.Empty(like.Len())}
}

// send queues the parcel that is being filled, and waits until there is room for another.
func (h *helper) send() error {
	p, ctx := h.filling, h.circuit.ctx
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if p.rows != nil {
		p.bytes = p.rows.Size()
	}
	h.filling, h.queued, h.queuedBytes = nil, h.queued+1, h.queuedBytes+p.bytes
	h.queue <- p
	caller := h.circuit.workers[0].enter(nil)
	defer h.circuit.workers[0].enter(caller)
	for len(h.emptied) > 0 || h.queued == maxQueued || h.queuedBytes >= maxQueuedBytes {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case p := <-h.emptied:
			h.queued, h.queuedBytes = h.queued-1, h.queuedBytes-p.bytes
			h.spare = append(h.spare, p)
		}
	}
	return nil
}

// deliverPart passes on the parcels of the helper's next part. It is for the query's worker.
func (h *helper) deliverPart(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case p := <-h.queue:
			if err := h.deliver(p); err != nil {
				return err
			}
			last, err := p.last, p.err
			h.emptied <- p
			if last {
				return err
			}
		}
	}
}

func (h *helper) deliver(p *parcel) error {
	out := &h.originals[len(h.originals)-1].outputs[0]
	switch {
	case p.rows == nil:
		return nil
	case h.combiner != nil:
		return h.combiner.take(out.worker, p.input, p.rows)
	}
	// The copy has counted these rows.
	emitted := out.emitted
	err := out.Emit(p.rows)
	out.emitted = emitted
	for _, st := range h.originals {
		err = st.note(err)
	}
	return err
}

// report adds the counters of the copies to those of the originals. The helper has stopped.
func (h *helper) report() {
	for i, st := range h.originals {
		st.outputs[0].emitted += h.copies[i].outputs[0].emitted
		st.outputs[0].busyNanos += h.copies[i].outputs[0].busyNanos
	}
	if h.combiner != nil {
		h.combiner.outputs[0].busyNanos += h.copies[len(h.copies)-1].outputs[0].busyNanos
	}
}
