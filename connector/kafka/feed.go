package kafka

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/routine"
	"github.com/weirdb/weir/sql"
)

// A Feed reads the committed records of every partition of a topic.
//
// It sends its own fetch requests. The client's consumer tells of a position
// only through a record, so it would stop short of the last stable offset after
// aborted or compacted records, and FLUSH would wait for ever. Nor does it say
// which partitions it cannot reach, or leave batches packed until they are decoded.
type Feed struct {
	topic *Topic
	want  span

	fetched *outbox
	// ended and fetched are closed after err is set.
	ended chan struct{}
	err   error
	poke  chan struct{}
	// open lasts until Close calls stop.
	open context.Context
	stop context.CancelFunc

	// pending belongs to Next.
	pending []run

	// These belong to the goroutine that runs the sessions.
	start   Position
	topicID string
	cursors map[int32]*cursor
	// fresh says that nothing has been read, so that no deleted record was due to be.
	fresh bool

	monitor monitor
	// group is nil unless the feed reports to a consumer group.
	group *groupReporter
}

// A fatal error is one that trying again does not cure.
type fatal struct{ error }

// openFeed starts a feed. Partitions that want.From does not have begin at start, or at zero if that is nil.
func openFeed(options option.Set, files *os.Root, start *Position, want span) (*Feed, error) {
	mode, err := startMode(options)
	if err != nil {
		return nil, err
	}
	t, err := Dial(options, files)
	if err != nil {
		return nil, err
	}
	furthest := want.From
	if want.Until != nil {
		furthest = *want.Until
	}
	f := &Feed{
		topic: t, want: want,
		fetched: newOutbox(), ended: make(chan struct{}), poke: make(chan struct{}, 1),
		topicID: cmp.Or(want.From.TopicID, furthest.TopicID), cursors: map[int32]*cursor{}, fresh: len(want.From.Offsets) == 0,
	}
	f.open, f.stop = context.WithCancel(context.Background())
	fromFirst := f.fresh && mode == "earliest" || furthest.Remade
	if start != nil && !fromFirst {
		f.start = *start
	}
	if want.Until != nil {
		f.monitor.warnings = t.acceptedLosses(furthest)
	}
	t.expect(furthest)
	go func() {
		f.err = f.persist(f.open)
		close(f.ended)
		f.fetched.close()
	}()
	return f, nil
}

// persist runs one session after another until the range ends or a fault is final.
func (f *Feed) persist(ctx context.Context) error {
	l, err := f.topic.describe(ctx)
	for wait := backoff(0); err != nil; l, err = f.topic.describe(ctx) {
		f.monitor.setTrouble(err)
		if !routine.Sleep(ctx, wait.next()) {
			return ctx.Err()
		}
	}
	for {
		l, err = f.session(ctx, l)
		if final, ok := errors.AsType[fatal](err); ok {
			return final.error
		}
		if !errors.Is(err, errMoved) || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err, io.EOF)
		}
	}
}

// Next implements feed.Feed. It takes from the partitions in turn, so that they move through time together.
func (f *Feed) Next(ctx context.Context, b *feed.Block) error {
	if len(f.pending) == 0 {
		runs, err := f.fetched.take(ctx)
		if err != nil {
			return err
		}
		if runs == nil {
			return f.err
		}
		f.pending = runs
	}
	r := f.pending[0]
	f.pending[0], f.pending = run{}, f.pending[1:]
	r.history.Last = f.monitor.get(r.mark.Partition).last
	err := r.give(b, f.want.Messages)
	if err != nil && f.refetch(ctx, &r) {
		err = r.give(b, f.want.Messages)
	}
	if err != nil {
		return err
	}
	if len(b.Messages) > 0 {
		f.monitor.update(r.mark.Partition, func(p *partitionState) { p.last = r.history.Last })
	}
	if !r.spent() {
		f.pending = append(f.pending, r)
	}
	unpackAhead(f.pending)
	return nil
}

// End implements feed.Feed. It waits until the feed has validated the logs of the leaders that
// gave the offsets, since the end of a log that has lost records may seem to have been read already.
func (f *Feed) End(ctx context.Context) (feed.Position, error) {
	for began := time.Now(); ; {
		l, ends, err := f.topic.list(ctx, latest)
		if err == nil && ends.err() != nil {
			err = feed.AsSQL(ends.err(), sql.ConnectionFailure)
		}
		if err != nil {
			return feed.Position{}, cmp.Or(f.failure(), err)
		}
		for until := time.Now().Add(fetchWait); time.Now().Before(until); {
			if err := f.failure(); err != nil {
				return feed.Position{}, err
			}
			if end, ok := f.monitor.confirm(l); ok {
				end.Offsets = ends.offsets
				return end.asEnd(), nil
			}
			f.lookAgain()
			if !routine.Sleep(ctx, time.Millisecond) {
				return feed.Position{}, context.Cause(ctx)
			}
		}
		trouble := f.State().Trouble
		if trouble != nil && time.Since(began) > patience {
			return feed.Position{}, feed.AsSQL(trouble, sql.ConnectionFailure)
		}
		if time.Since(began) > 6*patience {
			return feed.Position{}, sql.Errorf(sql.ConnectionFailure, "topic %q has new leaders, which have not been read from yet", f.topic.name)
		}
	}
}

// failure returns what has ended the feed, or nil while it runs.
func (f *Feed) failure() error {
	select {
	case <-f.ended:
		return f.err
	default:
		return nil
	}
}

// Durable implements feed.Feed.
func (f *Feed) Durable(p feed.Position) {
	if f.group != nil {
		f.group.set(p.Offsets)
	}
}

// Hold implements feed.Feed.
func (f *Feed) Hold(partitions []int32) { f.monitor.hold(partitions) }

// State implements feed.Feed.
func (f *Feed) State() feed.State { return f.monitor.state(time.Now()) }

// Close implements feed.Feed.
func (f *Feed) Close() {
	f.stop()
	<-f.ended
	if f.group != nil {
		<-f.group.ended
	}
	f.topic.Close()
}
