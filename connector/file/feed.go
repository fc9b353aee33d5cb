package file

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
)

// pollEvery is the least time between two looks at files that had nothing new.
const pollEvery = 20 * time.Millisecond

// A Feed reads the lines of the files that match a pattern as one partition:
// the files in name order, then whatever is appended or appears.
type Feed struct {
	root    *os.Root
	pattern string
	framing feed.Framing
	held    atomic.Bool
	// until, unless nil, is where the feed ends.
	until       *position
	maxMessages int
	poke        chan struct{}

	// These belong to Next.
	skipLost  bool
	plan      []span
	planned   bool
	open      *os.File
	lineBytes int
	// nextLook is when noteEnd may next look at the files.
	nextLook time.Time
	// heading is the open file's header, and body is where its messages begin, or go on after a broken line.
	heading []byte
	body    int64
	// cut ends the open file's messages, as in a Framing.
	cut func(data []byte) int

	mu       sync.Mutex
	position position // changed by Next alone
	seen     map[string]entry

	// state has a lock of its own, since a scan may be long.
	stateMu sync.Mutex
	state   feed.State
}

// A span is the unread part of a file.
type span struct {
	name string
	end  fileProgress
}

// openFeed returns a feed of the files that options name.
func openFeed(root *os.Root, options option.Set, want feed.Range, framing feed.Framing) (*Feed, error) {
	pattern, err := Path(root, options, optionPath)
	if err != nil {
		return nil, err
	}
	f := &Feed{
		root: root, pattern: pattern, framing: framing, maxMessages: want.Messages, skipLost: want.SkipLost, poke: make(chan struct{}, 1),
		lineBytes: 128, position: unpackPosition(want.From), seen: map[string]entry{},
	}
	if want.Until != nil {
		f.until = new(unpackPosition(*want.Until))
	}
	return f, nil
}

// Next implements feed.Feed.
func (f *Feed) Next(ctx context.Context, b *feed.Block) error {
	if !f.planned {
		f.planned = true
		f.makePlan()
		f.warnOfUnfinished()
		f.moveTo(b, f.position.offset)
		return nil
	}
	for {
		for f.held.Load() {
			if err := f.sleep(ctx, pollEvery); err != nil {
				return err
			}
		}
		if len(f.plan) == 0 {
			if f.until != nil {
				return f.finish(b)
			}
			f.skipLost = false
			if err := f.awaitPlan(ctx); err != nil {
				return err
			}
		}
		f.noteEnd()
		moved, err := f.read(b)
		if _, final := errors.AsType[*sql.Error](err); moved || final {
			return err
		}
		if err != nil {
			f.update(func(s *feed.State) { s.Trouble = err })
			if err := f.sleep(ctx, quietTime); err != nil {
				return err
			}
			f.Close()
			f.makePlan()
		}
	}
}

// finish ends a range. Its offset is ahead if files have been deleted since it was taken.
func (f *Feed) finish(b *feed.Block) error {
	if end := f.until.offset; f.position.offset < end {
		f.moveTo(b, end)
		return nil
	}
	return io.EOF
}

func (f *Feed) awaitPlan(ctx context.Context) error {
	for {
		began := time.Now()
		if f.makePlan(); len(f.plan) > 0 {
			return nil
		}
		if err := f.sleep(ctx, restAfter(began)); err != nil {
			return err
		}
	}
}

// restAfter returns the time from a look at the files to the next. A folder of very many is looked at less often.
func restAfter(began time.Time) time.Duration { return max(pollEvery, 20*time.Since(began)) }

// noteEnd keeps the lag true while a plan is worked off, which under overload may take hours.
func (f *Feed) noteEnd() {
	began := time.Now()
	if f.until != nil || began.Before(f.nextLook) {
		return
	}
	if end, _, err := f.rescan(); err == nil { // The next plan reports an error.
		f.update(func(s *feed.State) { s.Ends = map[int32]int64{0: end.offset} })
	}
	f.nextLook = time.Now().Add(restAfter(began))
}

func (f *Feed) sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-f.poke:
	case <-ctx.Done():
	}
	return ctx.Err()
}

// makePlan lists the spans to read next, in the order in which their files were first met.
func (f *Feed) makePlan() {
	f.mu.Lock()
	defer f.mu.Unlock()
	trouble := f.scan()
	f.plan = nil
	end := f.end()
	if f.until != nil {
		end = *f.until
	}
	f.update(func(s *feed.State) { s.Ends, s.Trouble = map[int32]int64{0: end.offset}, trouble })
	for name, progress := range end.files {
		e := f.seen[name]
		if progress.Bytes > f.position.files[name].Bytes || (e.fresh && f.until == nil) {
			f.plan = append(f.plan, span{name, progress})
		}
		if e.fresh {
			e.fresh = false
			f.seen[name] = e
		}
	}
	slices.SortFunc(f.plan, func(a, b span) int { return cmp.Compare(a.end.Order, b.end.Order) })
}

// end returns the position after the files seen. The caller holds f.mu.
func (f *Feed) end() position {
	offset, order := f.position.offset, len(f.position.files)
	files := make(map[string]fileProgress, len(f.seen))
	for _, name := range slices.Sorted(maps.Keys(f.seen)) {
		read, begun := f.position.files[name]
		if !begun {
			read.Order = order
			order++
		}
		offset += max(0, f.seen[name].whole-read.Bytes)
		files[name] = fileProgress{Order: read.Order, Bytes: f.seen[name].whole}
	}
	return position{offset: offset, files: files}
}

// End implements feed.Feed.
func (f *Feed) End(ctx context.Context) (feed.Position, error) {
	end, pending, err := f.rescan()
	if err == nil && pending {
		select {
		case <-time.After(quietTime):
			end, _, err = f.rescan()
		case <-ctx.Done():
			return feed.Position{}, context.Cause(ctx)
		}
	}
	if err != nil {
		return feed.Position{}, feed.AsSQL(err, sql.IOError)
	}
	f.wake()
	return end.pack(), nil
}

func (f *Feed) rescan() (end position, pending bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	err = f.scan()
	for _, e := range f.seen {
		pending = pending || e.pending
	}
	return f.end(), pending, err
}

func (f *Feed) wake() { feed.Signal(f.poke) }

// Durable implements feed.Feed. Files stay where they are whatever has been read.
func (*Feed) Durable(feed.Position) {}

// Hold implements feed.Feed.
func (f *Feed) Hold(partitions []int32) {
	if held := len(partitions) > 0; f.held.Swap(held) && !held {
		f.wake()
	}
}

// State implements feed.Feed.
func (f *Feed) State() feed.State {
	f.stateMu.Lock()
	defer f.stateMu.Unlock()
	return f.state
}

func (f *Feed) update(change func(*feed.State)) {
	f.stateMu.Lock()
	defer f.stateMu.Unlock()
	change(&f.state)
}

func (f *Feed) warn(format string, args ...any) {
	f.update(func(s *feed.State) {
		s.Warnings = slices.Clip(append(s.Warnings, sql.Errorf(sql.Warning, format, args...)))
	})
}

func (f *Feed) warnOfUnfinished() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for name, e := range f.seen {
		if e.unfinished() {
			f.warn("%s", e.describeRest(name))
		}
	}
}

// Close implements feed.Feed.
func (f *Feed) Close() {
	if f.open != nil {
		_ = f.open.Close() // It was only read.
		f.open = nil
	}
}

// moveTo ends a block at an offset, with no progress in any file.
func (f *Feed) moveTo(b *feed.Block, offset int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.position.offset, b.Mark = offset, feed.Mark{Offset: offset}
}

// advance ends a block after some more bytes of a file, in which the progress is now the one given.
func (f *Feed) advance(b *feed.Block, bytes int64, name string, progress fileProgress) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.position.offset += bytes
	f.position.files[name] = progress
	b.File, b.Mark = name, feed.Mark{Offset: f.position.offset, SplitName: name, Split: progress.pack()}
	f.update(func(s *feed.State) { s.Trouble = nil })
}
