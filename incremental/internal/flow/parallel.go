package flow

import (
	"context"
	"errors"
	"sync"

	"github.com/weirdb/weir/changelog"
)

// An ad-hoc query has one worker, which runs every stage. While it reads a long
// scan it has helpers. Each takes the next part of the scan, and pushes it through
// its own copies of the stages that follow, for as far as those can be copied. The
// worker takes what comes out in the order of the parts, errors included. So the
// other stages meet the same rows in the same order, whatever the number of helpers.

// A Part passes some rows to yield, and returns yield's first error.
type Part func(ctx context.Context, yield func(*changelog.Batch) error) error

// Parts returns the next part of some rows, or nil after the last. Its calls
// must not overlap, but the parts may be read at once, on any goroutines.
type Parts func() (Part, error)

// A Forker is an operator that may be able to take each batch of an input by itself.
type Forker interface {
	// Fork returns an operator that emits the same for the input's rows and can run beside this one, or nil.
	Fork(input int) (Operator, error)
}

// A Combiner is an operator whose input a helper can condense.
type Combiner interface {
	// Condenser returns an operator that takes some of an input's rows, and gives the
	// combiner the same effect through pass, or nil. It is sealed at the end of each part.
	Condenser(input int, pass func(input int, b *changelog.Batch) error) Operator
}

// helperBytes is the memory that a query claims for each helper.
const helperBytes = 4 << 20

// EmitParts emits the rows of all parts, in order.
func (o *Output) EmitParts(parts Parts) error {
	c := o.worker.circuit
	c.claimHelpers()
	if c.helpers < 2 {
		return o.emitPartsAlone(parts)
	}
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	t := &team{parts: parts, turns: make(chan *helper, c.helpers*maxQueued)}
	for range c.helpers {
		h, err := newHelper(ctx, o.stage)
		if err != nil {
			return err
		}
		t.helpers = append(t.helpers, h)
	}
	var running sync.WaitGroup
	defer func() {
		cancel()
		running.Wait()
		for _, h := range t.helpers {
			h.report()
		}
	}()
	for _, h := range t.helpers {
		running.Go(func() { h.work(t) })
	}
	// The helpers count the time of the stages that they run, and a wait for them is nobody's.
	caller := o.worker.enter(nil)
	defer o.worker.enter(caller)
	return t.gather(c.ctx)
}

// claimHelpers settles how many helpers the query has memory for. They get at most an eighth of its own.
func (c *Circuit) claimHelpers() {
	for c.Claim != nil && c.helpers < c.MaxHelpers && int64(c.helpers+1)*helperBytes <= c.Claim.Limit/8 && c.Claim.Spare(helperBytes) {
		c.helpers++
	}
}

func (o *Output) emitPartsAlone(parts Parts) error {
	for {
		part, err := parts()
		if part == nil {
			return err
		}
		if err := part(o.Context(), o.Emit); err != nil {
			return err
		}
	}
}

// A team is the helpers of one scan.
type team struct {
	helpers []*helper
	// turns names the helper of each part, in order.
	turns chan *helper

	mu    sync.Mutex
	parts Parts
	// ended says that some helper has been told that there are no more parts.
	ended bool
}

// errNoMoreParts ends the last turn.
var errNoMoreParts = errors.New("no more parts")

// take gives a helper a turn, and the part for it.
func (t *team) take(h *helper) (Part, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case t.turns <- h:
	case <-h.circuit.ctx.Done():
		return nil, context.Cause(h.circuit.ctx)
	}
	if t.ended {
		return nil, errNoMoreParts
	}
	// A panic must leave no other helper to ask again.
	t.ended = true
	part, err := t.parts()
	if part == nil && err == nil {
		err = errNoMoreParts
	}
	t.ended = err != nil
	return part, err
}

// gather passes on what the helpers give, a turn at a time.
func (t *team) gather(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case h := <-t.turns:
			err := h.deliverPart(ctx)
			if errors.Is(err, errNoMoreParts) {
				return nil
			}
			if err != nil {
				return err
			}
		}
	}
}
