package build

import (
	"cmp"
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/storage"
)

// A difference is a replacement's new rows less the old view's. It is worked out off the loop, from a snapshot of
// both and their tails, so that the switch takes a moment however many rows there are. Its methods do nothing if it is nil.
type difference struct {
	rows *storage.Snapshot
	// sides has the old view and the new one.
	sides [2]side
	// whole has every column, and seen those that the old view has. It is the same if there are no others.
	whole, seen *change.Collector
	// times lists the old view's time columns.
	times []int

	// base is the effect of the snapshots' difference, if that is too large for memory. later then sums the tails apart.
	base  *effect
	later *change.Collector
}

type side struct {
	home  catalog.ID
	signs func(*changelog.Batch) *changelog.Batch
	tail  *tail
}

// newDifference is for the loop.
func newDifference(j *Job, view *graph.Node) *difference {
	collector := func(obj *catalog.Object) *change.Collector {
		return &change.Collector{Store: j.loop.Store, Layout: storage.Layout{Types: obj.Types()}, MemoryBytes: min(j.loop.Machine.Env().OutputBytes, inMemoryBytes)}
	}
	d := &difference{rows: j.loop.Store.Latest(), whole: collector(j.object), later: collector(view.Object)}
	d.rows.Retain()
	d.sides[0] = side{view.Object.StoredAt(), change.Negated, j.follow(view)}
	d.sides[1] = side{j.object.ID, func(b *changelog.Batch) *changelog.Batch { return b }, j.follow(j.Node)}
	d.seen = d.whole
	if len(j.object.Columns) > len(view.Object.Columns) {
		d.seen = collector(view.Object)
	}
	if view.Object.Watermark != nil {
		d.times = view.Object.Watermark.Columns
	}
	return d
}

// inMemoryBytes is the most of a difference that the loop sums itself.
const inMemoryBytes = 4 << 20

func (d *difference) add(b *changelog.Batch) error {
	narrow := change.WithWidth(b, d.seen.Layout.Types)
	if d.base != nil {
		if err := d.later.Add(narrow); err != nil {
			return err
		}
	}
	if d.seen != d.whole {
		if err := d.seen.Add(narrow); err != nil {
			return err
		}
	}
	return d.whole.Add(change.WithWidth(b, d.whole.Layout.Types))
}

// compareRows takes in the snapshots.
func (d *difference) compareRows(ctx context.Context) error {
	defer d.releaseRows()
	for _, s := range d.sides {
		_, err := d.rows.Scan(s.home, storage.Scan{}, func(b *changelog.Batch) error { return cmp.Or(context.Cause(ctx), d.add(s.signs(b))) })
		if err != nil {
			return err
		}
	}
	if err := d.flush(); err != nil || !d.seen.Spooled() {
		return err
	}
	base, err := effectOf(ctx, d.seen.Sum(), d.times)
	d.base = &base
	return err
}

// flush leaves little for the loop to write.
func (d *difference) flush() error {
	for _, c := range []*change.Collector{d.whole, d.seen} {
		if spool := c.Sum().Spool; spool != nil {
			if err := spool.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// mark is for the loop. It sets the tails aside for takeTails, and returns their size.
func (d *difference) mark() int64 {
	if d == nil {
		return 0
	}
	return d.sides[0].tail.mark() + d.sides[1].tail.mark()
}

func (d *difference) takeTails(ctx context.Context) error {
	for _, s := range d.sides {
		if err := s.tail.take(ctx, func(b *changelog.Batch) error { return d.add(s.signs(b)) }); err != nil {
			return err
		}
	}
	return d.flush()
}

// finish is for the loop. It returns the difference as it is now, unless a dependant of the view could not take it.
func (d *difference) finish(ctx context.Context, view *graph.Node, next *catalog.Object) (whole, seen change.Change, err error) {
	if d == nil {
		return whole, seen, nil
	}
	d.mark()
	if err := cmp.Or(d.takeTails(ctx), d.checkDependants(ctx, view, next)); err != nil {
		return whole, seen, err
	}
	if whole, err = d.whole.Seal(); err != nil {
		return whole, seen, err
	}
	seen, err = d.seen.Seal()
	return whole, seen, err
}

// checkDependants reads a large difference again only if its two parts, taken one by one, would be refused. They may cancel.
func (d *difference) checkDependants(ctx context.Context, view *graph.Node, next *catalog.Object) error {
	if err := checkDependants(view, next, effect{}); err != nil {
		return err
	}
	if d.base != nil {
		later, err := effectOf(ctx, d.later.Sum(), d.times)
		if err != nil || checkDependants(view, next, *d.base) == nil && checkDependants(view, next, later) == nil {
			return err
		}
	}
	exact, err := effectOf(ctx, d.seen.Sum(), d.times)
	if err != nil {
		return err
	}
	return checkDependants(view, next, exact)
}

func (d *difference) releaseRows() {
	if d.rows != nil {
		d.rows.Release()
		d.rows = nil
	}
}

func (d *difference) release() {
	if d == nil {
		return
	}
	d.releaseRows()
	for _, c := range []*change.Collector{d.whole, d.seen, d.later} {
		c.Release()
	}
}
