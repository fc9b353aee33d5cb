package build

import (
	"cmp"
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A difference is a replacement's new rows less the old view's. It is worked out off the loop, from a snapshot of
// both and their tails, so that the switch takes a moment however many rows there are. Its methods do nothing if it is nil.
type difference struct {
	rows  *storage.Snapshot
	sides []side
	// whole has every column. seen has the old view's, with NULL in all but those in use. It is the same if all are.
	whole, seen *change.Collector
	inUse       []int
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

func unchanged(b *changelog.Batch) *changelog.Batch { return b }

// newDifference is for the loop. inUse lists the columns that the view's readers use.
func newDifference(j *Job, view *graph.Node, inUse []int) *difference {
	d := startDifference(j, storage.Layout{Types: j.object.Types()})
	d.sides = []side{{view.Object.StoredAt(), change.Negated, j.follow(view)}, {j.object.ID, unchanged, j.follow(j.Node)}}
	old := storage.Layout{Types: view.Object.Types()}
	d.inUse, d.later = inUse, j.collector(old)
	if len(inUse) < len(j.object.Columns) {
		d.seen = j.collector(old)
	}
	if view.Object.Watermark != nil {
		d.times = view.Object.Watermark.Columns
	}
	return d
}

// newCopy is for the loop. It returns a difference that is the old view's rows, laid out for the job's node to store.
func newCopy(j *Job, view *graph.Node) *difference {
	d := startDifference(j, compute.LayoutOf(j.object))
	d.sides = []side{{view.Object.StoredAt(), unchanged, j.follow(view)}}
	return d
}

func startDifference(j *Job, layout storage.Layout) *difference {
	d := &difference{rows: j.loop.Store.Latest(), whole: j.collector(layout)}
	d.rows.Retain()
	d.seen = d.whole
	return d
}

// inMemoryBytes is the most of a difference that the loop sums itself.
const inMemoryBytes = 4 << 20

func (j *Job) collector(layout storage.Layout) *change.Collector {
	return &change.Collector{Store: j.loop.Store, Layout: layout, MemoryBytes: min(j.loop.Machine.Env().OutputBytes, inMemoryBytes)}
}

// serves reports whether the difference has all of some columns.
func (d *difference) serves(columns []int) bool {
	return d.seen == d.whole || !slices.ContainsFunc(columns, func(c int) bool { return !slices.Contains(d.inUse, c) })
}

func (d *difference) add(b *changelog.Batch) error {
	narrow := b
	if d.seen != d.whole {
		narrow = only(b, d.inUse, d.seen.Layout.Types)
		if err := d.seen.Add(narrow); err != nil {
			return err
		}
	}
	if d.base != nil {
		if err := d.later.Add(narrow); err != nil {
			return err
		}
	}
	return d.whole.Add(change.WithWidth(b, d.whole.Layout.Types))
}

// only returns a batch of the given types, with some of b's columns and NULL in the others.
func only(b *changelog.Batch, columns []int, types []sql.Type) *changelog.Batch {
	narrow := change.WithWidth(&changelog.Batch{Weights: b.Weights}, types)
	for _, c := range columns {
		narrow.Columns[c] = b.Columns[c]
	}
	return narrow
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
	if err := d.flush(); err != nil || d.later == nil || !d.seen.Spooled() {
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
func (d *difference) mark() (size int64) {
	if d == nil {
		return 0
	}
	for _, s := range d.sides {
		size += s.tail.mark()
	}
	return size
}

func (d *difference) takeTails(ctx context.Context) error {
	if d == nil {
		return nil
	}
	for _, s := range d.sides {
		if err := s.tail.take(ctx, func(b *changelog.Batch) error { return d.add(s.signs(b)) }); err != nil {
			return err
		}
	}
	return d.flush()
}

// effect returns what the difference does to the view's readers, or something that is no worse by acceptable.
// It reads a large one again only if its two parts, taken one by one, would be refused. They may cancel.
func (d *difference) effect(ctx context.Context, acceptable func(effect) bool) (effect, error) {
	if d == nil {
		return effect{}, nil
	}
	if d.base != nil {
		later, err := effectOf(ctx, d.later.Sum(), d.times)
		if err != nil || acceptable(*d.base) && acceptable(later) {
			return later, err
		}
	}
	return effectOf(ctx, d.seen.Sum(), d.times)
}

// seal returns the difference as it is now. It takes no more.
func (d *difference) seal() (whole, seen change.Change, err error) {
	if d == nil {
		return whole, seen, nil
	}
	if whole, err = d.whole.Seal(); err != nil {
		return whole, seen, err
	}
	seen, err = d.seen.Seal()
	return whole, seen, err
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
		if c != nil {
			c.Release()
		}
	}
}
