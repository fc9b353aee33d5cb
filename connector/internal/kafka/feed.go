package kafka

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
)

// A Feed reads the committed records of every partition of a topic.
//
// It sends its own fetch requests. The client's consumer tells of a position
// only through a record, so it would stop short of the last stable offset after
// aborted or compacted records, and FLUSH would wait for ever.
type Feed struct {
	topic *Topic
	start map[int32]int64
	want  feed.Range

	// fetched has room for one response, so that the decoders have work while the next is read. It is closed after err is set.
	fetched chan []run
	err     error
	poke    chan struct{}
	stop    context.CancelFunc
	stopped sync.WaitGroup

	// pending belongs to Next.
	pending []run

	// These belong to the goroutine that runs the sessions.
	topicID string
	cursors map[int32]*cursor
	// fresh says that nothing has been read, so that no deleted record was due to be.
	fresh bool

	mu    sync.Mutex
	state feed.State
	held  []int32
}

// A fatal error is one that trying again does not cure.
type fatal struct{ error }

// Open starts a feed. Partitions that want.From does not have begin at start.
func Open(options option.Set, files *os.Root, start map[int32]int64, want feed.Range) (*Feed, error) {
	mode, err := StartMode(options)
	if err != nil {
		return nil, err
	}
	t, err := Dial(options, files)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	f := &Feed{
		topic: t, start: start, want: want, stop: stop,
		fetched: make(chan []run, 1), poke: make(chan struct{}, 1),
		topicID: want.From.TopicID, cursors: map[int32]*cursor{}, fresh: len(want.From.Offsets) == 0,
	}
	if f.fresh && mode == "earliest" {
		f.start = nil // Whatever is first now.
	}
	if f.topicID == "" && want.Until != nil {
		f.topicID = want.Until.TopicID
	}
	f.stopped.Go(func() {
		defer close(f.fetched)
		f.err = f.persist(ctx)
	})
	return f, nil
}

// persist runs one session after another until the range ends or a fault is final.
func (f *Feed) persist(ctx context.Context) error {
	const longest = 2 * time.Second
	for wait := time.Duration(0); sleep(ctx, wait); {
		began := time.Now()
		err := f.session(ctx)
		if final, ok := errors.AsType[fatal](err); ok {
			return final.error
		}
		if err == nil {
			return io.EOF
		}
		if errors.Is(err, errMoved) {
			wait = 0
			continue
		}
		if time.Since(began) > 2*longest {
			wait = 0
		}
		wait = min(2*wait+25*time.Millisecond, longest)
		f.update(func(s *feed.State) { s.Trouble = err })
	}
	return ctx.Err()
}

// Next implements feed.Feed. It takes from the partitions in turn, so that they move through time together.
func (f *Feed) Next(ctx context.Context, b *feed.Block) error {
	for len(f.pending) == 0 {
		select {
		case runs, ok := <-f.fetched:
			if !ok {
				return f.err
			}
			f.pending = runs
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	r := f.pending[0]
	f.pending[0], f.pending = run{}, f.pending[1:]
	err := r.give(b, f.want.Messages)
	if err != nil && f.refetch(ctx, &r) {
		err = r.give(b, f.want.Messages)
	}
	if err != nil {
		return err
	}
	if !r.spent() {
		f.pending = append(f.pending, r)
	}
	return nil
}

// End implements feed.Feed.
func (f *Feed) End(ctx context.Context) (feed.Position, error) {
	end, err := f.topic.End(ctx)
	if err != nil {
		return end, err
	}
	if state := f.State(); state.Trouble != nil || len(state.Ends) != len(end.Offsets) {
		select {
		case f.poke <- struct{}{}:
		default:
		}
	}
	return end, nil
}

// Hold implements feed.Feed.
func (f *Feed) Hold(partitions []int32) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.held = slices.Clone(partitions)
}

// unheld returns the cursors that may be fetched.
func (f *Feed) unheld(cursors []*cursor) []*cursor {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(cursors), func(c *cursor) bool { return slices.Contains(f.held, c.partition) })
}

// State implements feed.Feed.
func (f *Feed) State() feed.State {
	f.mu.Lock()
	defer f.mu.Unlock()
	return feed.State{Ends: maps.Clone(f.state.Ends), Trouble: f.state.Trouble, Warnings: slices.Clip(f.state.Warnings)}
}

// Close implements feed.Feed.
func (f *Feed) Close() {
	f.stop()
	f.stopped.Wait()
	f.topic.Close()
}

func (f *Feed) update(change func(*feed.State)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&f.state)
}

func (f *Feed) warn(w *sql.Error) {
	f.update(func(s *feed.State) { s.Warnings = append(s.Warnings, w) })
}

func (f *Feed) send(ctx context.Context, runs []run) error {
	if len(runs) == 0 {
		return nil
	}
	select {
	case f.fetched <- runs:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
