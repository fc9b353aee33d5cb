package core

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/storage"
)

// An expiry is the dataflow that a relation's changes pass on their way to being stored.
// It is the filter ttl_column + ttl > now(). Its state holds nothing that the stored rows do not.
type expiry struct {
	flow *incremental.Dataflow
	// deadline gives the instant at which a row expires.
	deadline *expr.Program
	env      function.Env
}

func (s *sequencer) newExpiry(n *node) (*expiry, error) {
	deadline, err := deadlineOf(n)
	if err != nil {
		return nil, fmt.Errorf("ttl of %q: %w", n.obj.Name, err)
	}
	scan := &plan.Scan{Relation: n.obj.ID, Types: n.types}
	for column := range n.types {
		scan.Columns = append(scan.Columns, column)
	}
	var b plan.Builder
	p, err := b.Finish(b.Add(&plan.NowFilter{Until: &plan.Bound{Value: deadline}}, b.Add(scan)))
	if err != nil {
		return nil, err
	}
	config, err := s.flowConfig(n.obj)
	if err != nil {
		return nil, err
	}
	config.State, config.MaxBytes = s.store.State(n.obj.StoredAt()+expiryState), 0
	e := &expiry{env: config.Env}
	if e.deadline, err = expr.Compile(deadline); err != nil {
		return nil, err
	}
	e.flow, err = incremental.New(p, config)
	return e, err
}

// expire returns a relation's changes without the rows that are too old, and
// with the retractions of those that have become so. An error is a disk fault.
//
// If the expiry fails, it is made anew. If it fails again the relation stops, and keeps every row meanwhile.
func (s *sequencer) expire(n *node, c change) (change, error) {
	defer s.setTimer(n)
	if n.Broken != nil {
		n.ExpiryDue = never
		return c, nil
	}
	stored, err := s.runExpiry(n, c)
	if err != nil && dataflowFault(err) != nil {
		s.options.Logger.Warn("the state of a ttl is being made anew", "name", n.obj.Name, "cause", err)
		if err = s.refillExpiry(n); err == nil {
			stored, err = s.runExpiry(n, c)
		}
	}
	if err != nil {
		n.ExpiryDue = never
		return c, s.breakDown(n, err)
	}
	return stored, nil
}

func (s *sequencer) runExpiry(n *node, c change) (change, error) {
	output, expired := collector{sequencer: s, types: n.types}, collector{sequencer: s, types: n.types}
	if c.history != nil {
		// The rows whose time has come go before any that the step writes in their place.
		err := s.advanceExpiry(n, s.now, incremental.Input{}, func(worker int, b *changelog.Batch) error {
			return errors.Join(output.take(worker, b), expired.take(worker, b))
		})
		if err != nil {
			return change{}, err
		}
	}
	if err := s.advanceExpiry(n, s.now, incremental.Input{Batches: c.all, More: c.more}, output.take); err != nil {
		return change{}, err
	}
	stored := output.net()
	if c.history != nil {
		live := filterSegments(c.history, func(batches []*changelog.Batch) []*changelog.Batch { return n.expiry.live(batches, s.now) })
		stored.history = slices.Insert(live, 0, incremental.Segment{Changes: expired.net().each})
	}
	return stored, nil
}

func (s *sequencer) advanceExpiry(n *node, now int64, in incremental.Input, emit incremental.Emitter) error {
	step := incremental.Step{Epoch: s.epoch, Now: now, Inputs: map[catalog.ID]incremental.Input{n.obj.ID: in}}
	result, err := n.expiry.flow.Advance(context.Background(), step, emit)
	n.ExpiryDue = result.Due
	return err
}

// live leaves out the changes of the rows that have expired by now.
func (e *expiry) live(batches []*changelog.Batch, now int64) (kept []*changelog.Batch) {
	for _, b := range batches {
		r := e.deadline.Eval(&e.env, b.Columns, b.Len())
		kept = append(kept, b.Select(slices.DeleteFunc(slices.Clone(r.Rows), func(row int32) bool { return r.Columns[0].Words[row] <= now })))
	}
	return kept
}

// refillExpiry makes a relation's expiry anew from its stored rows. None expires until the next step.
func (s *sequencer) refillExpiry(n *node) (err error) {
	s.store.Drop(n.obj.StoredAt() + expiryState)
	if n.expiry, err = s.newExpiry(n); err != nil {
		return err
	}
	s.outdate()
	defer s.outdate()
	stored := func(yield func([]*changelog.Batch) error) error {
		_, err := s.latest().Scan(n.obj.StoredAt(), storage.Scan{}, func(b *changelog.Batch) error { return yield([]*changelog.Batch{b}) })
		return err
	}
	return s.advanceExpiry(n, math.MinInt64, incremental.Input{More: stored}, func(int, *changelog.Batch) error { return nil })
}

// renewExpiries follows the journal's replay. It refills each expiry that counts as format 1
// did, and that of each table which has stopped, in an epoch that only a checkpoint publishes.
func (s *sequencer) renewExpiries() error {
	stale := slices.DeleteFunc(s.sorted(), func(n *node) bool {
		return n.expiry == nil || n.CalendarTTL && (n.Broken == nil || n.obj.Kind != catalog.Table)
	})
	if len(stale) == 0 {
		return nil
	}
	for _, n := range stale {
		n.CalendarTTL = true
		if n.obj.Kind == catalog.Table {
			n.Broken = nil
		}
		if err := s.refillExpiry(n); err != nil {
			n.ExpiryDue = never
			if err := s.breakDown(n, err); err != nil {
				return err
			}
		}
		s.setTimer(n)
	}
	return s.define(s.catalog.Clone(), nil)
}
