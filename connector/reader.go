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
	"github.com/weirdb/weir/connector/internal/kafka"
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
	// Tables lists the tables that a source with the trait FeedsTables delivers to.
	Tables []*catalog.Object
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
//
// Each decoder in turn takes a block from the feed and a place in the queue, so
// chunks keep the feed's order, and a block is decoded by the core that read it.
type Reader struct {
	feed  feed.Feed
	spec  *decode.Spec
	again *rereader
	// from holds the offsets at which the reader was opened.
	from map[int32]int64
	// member is nil unless the relation follows upstream transactions.
	member  *member
	closed  <-chan struct{}
	limit   int
	wake    func()
	stop    context.CancelFunc
	workers sync.WaitGroup
	closing sync.Once
	spare   sync.Pool
	// turn is held while a block is taken from the feed.
	turn sync.Mutex
	// committed belongs to the caller of TakeCommitted.
	committed Committed
	// unreturned belongs to the caller of Next. A member's Take gives all that has been released, whatever the bound.
	unreturned []*Chunk
	// room and arrival signal that chunks were taken, and that one became ready.
	room, arrival chan struct{}

	mu     sync.Mutex
	queue  []*Chunk
	queued int // the size of the ready chunks
	// end is why nothing will follow the queue.
	end error
	// failure, once taken, voids the rest of the queue.
	failure *sql.Error
	taken   map[int32]int64
}

// Open starts reading obj's connector. It does not wait for the other end,
// and reconnects by itself.
func Open(obj *catalog.Object, o ReadOptions) (*Reader, error) {
	obj = asChangelog(obj)
	spec, err := decode.NewSpec(obj, o.Columns)
	if err != nil {
		return nil, err
	}
	if transactionTopic(obj) != "" && (o.Transactions == nil || o.Until != nil) {
		return nil, sql.Unsupported("reading a part of %s %q, which follows upstream transactions,", obj.Kind, obj.Name)
	}
	decoders := make([]*decode.Decoder, cmp.Or(o.Decoders, runtime.GOMAXPROCS(0)))
	for i := range decoders {
		if decoders[i], err = spec.NewDecoder(); err != nil {
			return nil, err
		}
	}
	want := feed.Range{From: o.From.Clone(), SkipLost: o.SkipLost, Messages: cmp.Or(o.BatchRows, changelog.BatchRows)}
	if o.Until != nil {
		want.Until = new(o.Until.Clone())
	}
	r := &Reader{
		spec: spec, limit: cmp.Or(o.QueueBytes, 16<<20), wake: o.Wake, from: want.From.Offsets, taken: map[int32]int64{},
		room: make(chan struct{}, 1), arrival: make(chan struct{}, 1),
	}
	if r.again, err = newRereader(obj, o, spec); err != nil {
		return nil, err
	}
	if r.feed, err = openFeed(obj, spec, o.Files, want); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	r.stop, r.closed = stop, ctx.Done()
	joinGroup(r, obj, o)
	for _, d := range decoders {
		r.background(func() { r.decode(ctx, d) })
	}
	if topic, ok := r.feed.(*kafka.Feed); ok && o.Until == nil && !obj.Restored && groupOf(obj) != "" {
		r.background(func() { topic.Report(ctx, groupOf(obj), r.offsets) })
	}
	return r, nil
}

// offsets returns how far each partition has been taken.
func (r *Reader) offsets() map[int32]int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.taken)
}

func (r *Reader) decode(ctx context.Context, d *decode.Decoder) {
	var block feed.Block
	for {
		block.Reset()
		c := r.fetch(ctx, &block)
		if c == nil {
			r.announce()
			return
		}
		fault := guard(func() { d.Decode(ctx, &block, &c.Output) })
		if ctx.Err() != nil {
			return
		}
		if fault == nil {
			r.finish(c, &block)
		} else {
			abandon(c, &block, fault)
		}
		r.mu.Lock()
		c.ready = true
		r.queued += c.size
		r.mu.Unlock()
		r.announce()
		if fault != nil {
			return // The decoder may have been left in any state.
		}
	}
}

// finish completes a chunk whose block has been decoded.
func (r *Reader) finish(c *Chunk, block *feed.Block) {
	c.Partition, c.Mark, c.again, c.failure = block.Mark.Partition, block.Mark, r.again, nil
	if r.spec.Strict && len(c.DeadLetters) > 0 {
		first := c.DeadLetters[0]
		c.Output, c.Mark = c.Before(first), c.Mark.Before(first.Offset)
		c.failure = stoppedAt(c.Partition, first.Offset, "decoded", first.Error)
	}
	c.size = chunkOverhead + c.Output.Size()
	if r.again != nil && c.Mark.File == "" {
		c.block, *block = *block, c.block
		for _, m := range c.block.Messages {
			c.size += len(m.Value)
		}
	}
}

// fetch waits for room and fills block. It returns the block's place in the queue, or nil at the end.
func (r *Reader) fetch(ctx context.Context, block *feed.Block) *Chunk {
	r.turn.Lock()
	defer r.turn.Unlock()
	err := r.awaitRoom(ctx)
	if err == nil {
		err = r.nextBlock(ctx, block)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.end = cmp.Or(r.end, err); r.end != nil {
		return nil
	}
	c, ok := r.spare.Get().(*Chunk)
	if !ok {
		c = &Chunk{}
	}
	c.pool, c.ready = &r.spare, false
	r.queue = append(r.queue, c)
	return c
}

func (r *Reader) awaitRoom(ctx context.Context) error {
	for {
		r.mu.Lock()
		full, end := r.queued >= r.limit, r.end
		r.mu.Unlock()
		if err := cmp.Or(end, ctx.Err()); err != nil || !full {
			return err
		}
		select {
		case <-r.room:
		case <-ctx.Done():
		}
	}
}

func (r *Reader) announce() {
	signal(r.arrival)
	if r.wake != nil {
		r.wake()
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Take returns the chunks that are ready, until their sizes reach maxBytes. It never blocks.
func (r *Reader) Take(maxBytes int) []*Chunk {
	if r.member != nil {
		return r.member.take()
	}
	return r.take(maxBytes)
}

func (r *Reader) take(maxBytes int) []*Chunk {
	r.mu.Lock()
	defer r.mu.Unlock()
	n, size := 0, 0
	for ; n < len(r.queue) && r.queue[n].ready && size < maxBytes && r.failure == nil; n++ {
		c := r.queue[n]
		size += c.size
		r.taken[c.Partition], r.failure = c.Mark.Offset, c.failure
	}
	if n == 0 {
		return nil
	}
	chunks := slices.Clone(r.queue[:n])
	clear(r.queue[:n])
	r.queue, r.queued = r.queue[n:], r.queued-size
	signal(r.room)
	return chunks
}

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
		if done, failed := r.outcome(); done {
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

func (r *Reader) outcome() (done bool, failed *sql.Error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.failure != nil:
		return false, r.failure
	case r.end == nil || len(r.queue) > 0:
		return false, nil
	case errors.Is(r.end, io.EOF):
		return true, nil
	default:
		return false, feed.AsSQL(r.end, sql.IOError)
	}
}

// End returns the position after all that the source holds now: for Kafka, the
// last stable offsets. It fails within seconds if the source cannot be reached.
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
	if err := r.registryTrouble(); err != nil {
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
		if _, failed := r.outcome(); failed != nil {
			return
		}
	}
}

func (r *Reader) registryTrouble() error {
	if r.spec.Registry == nil {
		return nil
	}
	return r.spec.Registry.Trouble()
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
	s := Status{Trouble: cmp.Or(state.Trouble, r.registryTrouble()), Unfinished: state.Unfinished, Warnings: state.Warnings}
	s.Done, s.Failed = r.outcome()
	taken, registry := r.offsets(), r.registryTrouble()
	for _, partition := range slices.Sorted(maps.Keys(state.Ends)) {
		offset, begun := taken[partition]
		if !begun {
			offset = r.from[partition]
		}
		p := PartitionStatus{Partition: partition, Offset: offset, Lag: max(0, state.Ends[partition]-offset), Trouble: s.Trouble}
		if state.Troubles != nil {
			p.Trouble = cmp.Or(state.Troubles[partition], registry)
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
		if r.stop(); r.member != nil {
			r.member.leave()
		}
		r.workers.Wait()
		r.feed.Close()
	})
}
