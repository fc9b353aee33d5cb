package connector

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/sql"
)

// ReadOptions says what a Reader reads, and with what means.
type ReadOptions struct {
	// From is where to go on. The zero value is the source's start.
	From Position
	// Until, unless nil, is exactly where the reader stops.
	Until *Position
	// SkipLost goes on from the first message there is when those at From are gone.
	SkipLost bool
	// Columns says which columns are in use; nil means all. The others are checked but not kept.
	Columns []bool
	// Files is the folder that a file source stays beneath.
	Files *os.Root
	// Decoders is the number of goroutines that decode; by default, one per core.
	Decoders int
	// QueueBytes bounds the chunks that wait to be taken; by default, 16 MiB.
	QueueBytes int
	// BatchRows bounds the messages in a chunk; by default, changelog.BatchRows.
	BatchRows int
	// Transactions is needed by a relation with the option transaction.topic.
	Transactions *Transactions
	// Wake, unless nil, is called when there is a chunk to take, or the reader
	// has finished or failed. It must not block.
	Wake func()
}

// Status describes a Reader as of the chunks that have been taken.
type Status struct {
	// Done says that every chunk before Until has been taken.
	Done bool
	// Failed is the fault that stopped the reader for good. It is set once all chunks before it are taken.
	Failed *sql.Error
	// Trouble is a fault that the reader is retrying, such as a broker that is down. Some partitions may be free of it.
	Trouble error
	// Unfinished, unless empty, tells of input that is left unread until its writer completes it.
	Unfinished string
	// Warnings tell of history that was gone before the reader began.
	Warnings []*sql.Error
	// Partitions is in order of number. It is nil until the partitions are known.
	Partitions []PartitionStatus
}

// PartitionStatus describes one partition.
type PartitionStatus struct {
	Partition int32
	// Offset is the next offset to be taken.
	Offset int64
	// Lag is how many offsets (for files, bytes) were last seen beyond Offset.
	Lag int64
	// Drained says that all that the partition was lately seen to hold has been taken.
	Drained bool
	// Trouble is a fault that keeps this partition from being read, and is being retried.
	Trouble error
}

// A Reader reads and decodes a source in the background. Its methods may be called concurrently.
type Reader struct {
	feed feed.Feed
	// spec is the plain one of specs.
	spec  *decode.Spec
	specs *specs
	// spare holds released chunks.
	spare sync.Pool
	again *rereader
	queue *chunkQueue
	// from holds the offsets at which the reader was opened.
	from map[int32]int64
	// member is nil unless the relation's events are put in order.
	member *member

	wake func()
	// arrival signals that a chunk became ready.
	arrival chan struct{}
	closed  <-chan struct{}
	stop    context.CancelFunc
	workers sync.WaitGroup
	closing sync.Once
	// turn is held while a block is taken from the feed.
	turn sync.Mutex

	// committed belongs to the caller of TakeCommitted.
	committed Committed
	// unreturned belongs to the caller of Next, since Take may give more than it is asked for.
	unreturned []*Chunk
}

// Open starts reading obj's connector. It does not wait for the other end,
// and reconnects by itself.
func Open(obj *catalog.Object, o ReadOptions) (*Reader, error) {
	in, err := newInput(obj, Env{Files: o.Files}, o.Columns)
	if err != nil {
		return nil, err
	}
	if FollowsTransactions(obj) && (o.Transactions == nil || o.Until != nil) {
		return nil, sql.Unsupported("reading a part of %s %q, which follows upstream transactions,", obj.Kind, obj.Name)
	}
	if !in.source.Replayable && o.Until != nil {
		return nil, sql.Unsupported("reading %s %q again, with connector %q,", obj.Kind, obj.Name, obj.Connector.Name())
	}
	want := feed.Range{From: o.From.Clone(), SkipLost: o.SkipLost, Messages: cmp.Or(o.BatchRows, changelog.BatchRows)}
	if o.Until != nil {
		want.Until = new(o.Until.Clone())
	}
	r := &Reader{
		spec: in.spec, specs: in.specs, queue: newChunkQueue(cmp.Or(o.QueueBytes, 16<<20)), from: maps.Clone(o.From.Offsets),
		wake: o.Wake, arrival: make(chan struct{}, 1),
	}
	if _, err := in.spec.NewDecoder(); err != nil {
		return nil, err
	}
	if r.again, err = newRereader(in, o); err != nil {
		return nil, err
	}
	if r.feed, err = in.source.Open(in.Input, want); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	r.stop, r.closed = stop, ctx.Done()
	joinGroup(r, in, o)
	for range cmp.Or(o.Decoders, runtime.GOMAXPROCS(0)) {
		w := &worker{Reader: r, decoders: decoders{}}
		r.workers.Go(func() { w.run(ctx) })
	}
	return r, nil
}

func (r *Reader) announce() {
	feed.Signal(r.arrival)
	if r.wake != nil {
		r.wake()
	}
}

// Take returns the chunks that are ready, until their sizes reach maxBytes. It never blocks.
// Where Debezium's events are put in order, it returns those that are due, whatever their size.
func (r *Reader) Take(maxBytes int) []*Chunk {
	if r.member != nil {
		return r.member.take()
	}
	return r.queue.take(maxBytes)
}

// Queued returns about how much has been decoded, and not taken.
func (r *Reader) Queued() (rows, bytes int) { return r.queue.held() }

// Next waits for one chunk, for one goroutine at a time. After the last before Until it returns io.EOF.
func (r *Reader) Next(ctx context.Context) (*Chunk, error) {
	for ctx.Err() == nil {
		if len(r.unreturned) == 0 {
			r.unreturned = r.Take(1)
		}
		if len(r.unreturned) > 0 {
			c := r.unreturned[0]
			r.unreturned = r.unreturned[1:]
			return c, nil
		}
		if done, failed := r.queue.outcome(); done {
			return nil, io.EOF
		} else if failed != nil {
			return nil, failed
		}
		select {
		case <-r.arrival:
		case <-ctx.Done():
		}
	}
	return nil, context.Cause(ctx)
}

// End returns the position after all that the source holds now.
// It fails within seconds if the source cannot be reached.
//
// Where upstream transactions are followed it leaves out the incomplete ones,
// which it learns by waiting for steps.
func (r *Reader) End(ctx context.Context) (Position, error) {
	if r.member != nil {
		return r.member.end(ctx)
	}
	return r.feedEnd(ctx)
}

func (r *Reader) feedEnd(ctx context.Context) (Position, error) {
	if err := r.formatTrouble(); err != nil {
		return Position{}, err
	}
	end, err := r.feed.End(ctx)
	if fault, ok := errors.AsType[*sql.Error](err); ok && fault.Code == sql.SnapshotTooOld {
		r.awaitOutcome(ctx)
	}
	return end, err
}

// awaitOutcome gives the chunks before a fault a moment to be taken, so that whoever hears of the fault finds the reader failed.
func (r *Reader) awaitOutcome(ctx context.Context) {
	for deadline := time.Now().Add(2 * time.Second); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if _, failed := r.queue.outcome(); failed != nil {
			return
		}
	}
}

// formatTrouble returns a fault of a service that decoding needs, such as a schema registry.
func (r *Reader) formatTrouble() error {
	if r.spec.Trouble == nil {
		return nil
	}
	return r.spec.Trouble()
}

// Durable tells the source that all before a position would survive a crash. Only then may it acknowledge
// those messages. It does not block, and keeps no reference to the position's memory.
func (r *Reader) Durable(p Position) { r.feed.Durable(p) }

// Hold stops the fetching of exactly these partitions; nil resumes all. What has
// been fetched already, a few fetches at most, is still to be taken.
func (r *Reader) Hold(partitions []int32) { r.feed.Hold(partitions) }

// Status describes the reader.
func (r *Reader) Status() Status {
	state := r.feed.State()
	s := Status{Trouble: cmp.Or(state.Trouble, r.formatTrouble()), Unfinished: state.Unfinished, Warnings: state.Warnings}
	s.Done, s.Failed = r.queue.outcome()
	taken, decoding := r.queue.offsets(), r.formatTrouble()
	for _, partition := range slices.Sorted(maps.Keys(state.Ends)) {
		offset, begun := taken[partition]
		if !begun {
			offset = r.from[partition]
		}
		p := PartitionStatus{Partition: partition, Offset: offset, Lag: max(0, state.Ends[partition]-offset), Trouble: s.Trouble}
		if state.Troubles != nil {
			p.Trouble = cmp.Or(state.Troubles[partition], decoding)
		}
		p.Drained = begun && p.Lag == 0 && p.Trouble == nil && !state.Unconfirmed[partition]
		s.Partitions = append(s.Partitions, p)
	}
	if r.member != nil {
		r.member.describe(&s)
	}
	return s
}

// Close stops the reader and waits for its goroutines. Chunks that were taken stay valid.
func (r *Reader) Close() {
	r.closing.Do(func() {
		r.stop()
		if r.member != nil {
			r.member.leave()
		}
		r.workers.Wait()
		r.feed.Close()
		if r.again != nil {
			r.again.close()
		}
	})
}
