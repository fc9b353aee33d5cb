package compute

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/storage"
)

// An Expiry is the dataflow that a relation's changes pass on their way to being stored.
// It is the filter ttl_column + ttl > now(). Its state holds nothing that the stored rows do not.
type Expiry struct {
	relation catalog.ID
	layout   storage.Layout
	flow     *incremental.Dataflow
	// deadline gives the instant at which a row expires.
	deadline *expr.Program
	env      function.Env
}

func newExpiry(u *Unit, fixed bool) (*Expiry, error) {
	deadline, err := deadlineOf(u, fixed)
	if err != nil {
		return nil, err
	}
	scan := &plan.Scan{Relation: u.Object.ID, Types: u.Layout.Types}
	for column := range scan.Types {
		scan.Columns = append(scan.Columns, column)
	}
	var b plan.Builder
	p, err := b.Finish(b.Add(&plan.NowFilter{Until: &plan.Bound{Value: deadline}}, b.Add(scan)))
	if err != nil {
		return nil, err
	}
	config, err := u.env.Config(u.Object)
	if err != nil {
		return nil, err
	}
	config.State, config.MaxBytes = u.env.Store.State(u.Object.StoredAt()+ExpiryState), 0
	e := &Expiry{relation: u.Object.ID, layout: u.Layout, env: config.Env}
	if e.deadline, err = expr.Compile(deadline); err != nil {
		return nil, err
	}
	e.flow, err = incremental.New(p, config)
	return e, err
}

// filter returns a relation's changes without the rows that are too old, and with the retractions of those that have become so.
// If its state fails it, it does the first alone, and says so in out.
func (e *Expiry) filter(ctx context.Context, s *Step, c change.Change, out *Output) (change.Change, error) {
	stored, err := e.advanceWith(ctx, s, c, out)
	if err == nil || ctx.Err() != nil || errors.Is(err, storage.ErrTooLarge) {
		return stored, err
	}
	out.ExpiryFault, out.ExpiryDue = Fault(err), incremental.Never
	if out.ExpiryFault == nil {
		return stored, err
	}
	if stored, err = e.live(ctx, s.Now, c, out); err != nil {
		return stored, err
	}
	stored.History, err = e.liveHistory(ctx, s.Now, c.History, out)
	return stored, err
}

func (e *Expiry) advanceWith(ctx context.Context, s *Step, c change.Change, out *Output) (change.Change, error) {
	output, expired := out.collector(e.layout), out.collector(e.layout)
	advance := func(in incremental.Input, emit incremental.Emitter) (err error) {
		out.ExpiryDue, err = e.advance(ctx, incremental.Step{Epoch: s.Epoch, Now: s.Now, Workers: s.Workers, Yield: s.Yield}, in, emit)
		return err
	}
	if c.History != nil {
		// The rows whose time has come go before any that the step writes in their place.
		err := advance(incremental.Input{}, func(worker int, b *changelog.Batch) error {
			return errors.Join(output.Take(worker, b), expired.Take(worker, b))
		})
		if err != nil {
			return change.Change{}, err
		}
	}
	var in incremental.Input
	change.Change{Rows: c.InMemory(), Spool: c.Spool}.AddTo(&in)
	if err := advance(in, output.Take); err != nil {
		return change.Change{}, err
	}
	stored, err := output.Seal()
	if err != nil || c.History == nil {
		return stored, err
	}
	first, err := expired.Seal()
	if err != nil {
		return stored, err
	}
	rest, err := e.liveHistory(ctx, s.Now, c.History, out)
	stored.History = slices.Insert(rest, 0, first.AsSegment())
	return stored, err
}

func (e *Expiry) advance(ctx context.Context, step incremental.Step, in incremental.Input, emit incremental.Emitter) (due int64, _ error) {
	step.Inputs = map[catalog.ID]incremental.Input{e.relation: in}
	result, err := e.flow.Advance(ctx, step, emit)
	return result.Due, err
}

// liveRows lists the rows of a batch that have not expired by now.
func (e *Expiry) liveRows(b *changelog.Batch, now int64) []int32 {
	r := e.deadline.Eval(&e.env, b.Columns, b.Len())
	return slices.DeleteFunc(slices.Clone(r.Rows), func(row int32) bool { return r.Columns[0].Words[row] <= now })
}

// Expired reports whether the ttl would drop a row at once. It may not run during a step.
func (e *Expiry) Expired(b *changelog.Batch, row int, now int64) bool {
	return len(e.liveRows(b.Select([]int32{int32(row)}), now)) == 0
}

// live leaves out the changes of the rows that have expired by now. Those in memory stay in order.
func (e *Expiry) live(ctx context.Context, now int64, c change.Change, out *Output) (change.Change, error) {
	spooled := out.collector(e.layout)
	err := change.Change{Spool: c.Spool}.EachBatch(ctx, func(b *changelog.Batch) error { return spooled.Add(b.Select(e.liveRows(b, now))) })
	if err != nil {
		return c, err
	}
	kept, err := spooled.Seal()
	for _, b := range c.InMemory() {
		kept.Rows = append(kept.Rows, b.Select(e.liveRows(b, now)))
	}
	return kept, err
}

func (e *Expiry) liveHistory(ctx context.Context, now int64, segments []change.Segment, out *Output) (kept []change.Segment, _ error) {
	for _, segment := range segments {
		c, err := e.live(ctx, now, segment.Change(), out)
		if err != nil {
			return nil, err
		}
		kept = append(kept, change.Segment{Rows: c.Rows, Spool: c.Spool, Ordered: segment.Ordered})
	}
	return kept, nil
}

// Refill fills an expiry that has no state from its relation's rows, and returns when the first expires. None does until the next step.
func (e *Expiry) Refill(rows *storage.Snapshot, home catalog.ID, epoch changelog.Epoch) (due int64, _ error) {
	stored := change.Slices(func(yield func(*changelog.Batch) error) error {
		_, err := rows.Scan(home, storage.Scan{}, yield)
		return err
	})
	discard := func(int, *changelog.Batch) error { return nil }
	return e.advance(context.Background(), incremental.Step{Epoch: epoch, Now: math.MinInt64}, incremental.Input{More: stored}, discard)
}
