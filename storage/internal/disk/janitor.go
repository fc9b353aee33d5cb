package disk

import (
	"context"
	"slices"
	"sync"
)

// reclaimBytes is the least deleted data that is worth a compaction of its own.
const reclaimBytes = 1 << 20

// The janitor gives back the space of deleted ranges. Left to itself, Pebble
// would do so only when later writes brought a compaction that way. It waits
// for the views that still show a range, since a compaction would keep it for them.
type janitor struct {
	db   *DB
	wake chan struct{}
	stop context.CancelFunc
	done sync.WaitGroup

	mu sync.Mutex
	// views lists the serials of the open views, ascending; serial is the next.
	views   []uint64
	serial  uint64
	deleted []deletedSpan // oldest first
}

// A deletedSpan is shown by no view from the given serial on.
type deletedSpan struct {
	Span
	serial uint64
}

func startJanitor(db *DB) *janitor {
	ctx, stop := context.WithCancel(context.Background())
	j := &janitor{db: db, wake: make(chan struct{}, 1), stop: stop}
	j.done.Go(func() { j.run(ctx) })
	return j
}

func (j *janitor) close() {
	j.stop()
	j.done.Wait()
}

// opened registers a view that is about to be taken, and returns its serial.
func (j *janitor) opened() uint64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.views = append(j.views, j.serial)
	j.serial++
	return j.serial - 1
}

func (j *janitor) closed(serial uint64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	i, _ := slices.BinarySearch(j.views, serial)
	j.views = slices.Delete(j.views, i, i+1)
	j.wakeIfDue()
}

// reclaim takes spans that have just been deleted.
func (j *janitor) reclaim(spans ...Span) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, span := range spans {
		j.deleted = append(j.deleted, deletedSpan{span, j.serial})
	}
	j.wakeIfDue()
}

// due returns how many of the deleted spans no view shows.
func (j *janitor) due() (n int) {
	for n < len(j.deleted) && (len(j.views) == 0 || j.deleted[n].serial <= j.views[0]) {
		n++
	}
	return n
}

func (j *janitor) wakeIfDue() {
	if j.due() > 0 {
		select {
		case j.wake <- struct{}{}:
		default:
		}
	}
}

func (j *janitor) take() (spans []Span) {
	j.mu.Lock()
	defer j.mu.Unlock()
	n := j.due()
	for _, d := range j.deleted[:n] {
		spans = append(spans, d.Span)
	}
	j.deleted = slices.Delete(j.deleted, 0, n)
	return union(spans)
}

func (j *janitor) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-j.wake:
		}
		for _, span := range j.take() {
			if err := j.compact(ctx, span); ctx.Err() != nil {
				return
			} else if err != nil {
				j.db.options.Logger.Warn("could not give back the space of deleted data", "error", err)
			}
		}
	}
}

func (j *janitor) compact(ctx context.Context, span Span) error {
	size, err := j.db.Size(span)
	if err != nil || size < reclaimBytes {
		return err
	}
	return pebbleOf(j.db).Compact(ctx, span.Lo, span.Hi, false)
}
