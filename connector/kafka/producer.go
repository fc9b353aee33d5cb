package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/internal/progress"
	"github.com/weirdb/weir/connector/routine"
	"github.com/weirdb/weir/sql"
)

const (
	optionProgress    = "progress.topic"
	optionCompression = "properties.compression.codec"
	optionMaxMessage  = "properties.message.max.bytes"
	optionTimeout     = "properties.transaction.timeout.ms"
)

// sinkOptions lists the options of a Kafka sink.
var sinkOptions = slices.Concat(clientOptions, []string{optionProgress, optionCompression, optionMaxMessage, optionTimeout})

var compressions = map[string]kgo.CompressionCodec{
	"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(), "zstd": kgo.ZstdCompression(),
	// This level is the reference implementation's fast one. The library's default searches harder, which costs a sink more.
	"lz4": kgo.Lz4Compression().WithLevel(int(lz4.CCompatFast)),
}

const (
	// These bound the records of one lot. A producer holds two.
	leastLotBytes = 32 << 10
	mostLotBytes  = 8 << 20
	// stallTime is how long a producer waits for a cluster before it gives up, to be opened again.
	stallTime = 20 * time.Second
)

// A Producer writes records to a topic in transactions.
//
// Each transaction also writes the sink's progress to a compacted topic, under the
// sink's identity. The identity is the transactional id too, so of all the producers
// that have it, on any server, only the last to call Fence can commit.
type Producer struct {
	// Timeout is how long a transaction may stay open.
	Timeout time.Duration

	topic, progress *Topic
	options         option.Set
	files           *os.Root
	identity        string
	tag             []byte

	// last is the sink's last record in the topic of progress, as far as that has been read.
	last         *progress.Record
	read         Position
	progressGone bool
	// ends holds an offset after each partition's last committed record and its marker. It is replaced, never changed.
	ends    map[int32]int64
	topicID string
	// layout is the topic's as last described. Only awaitVisible uses it.
	layout layout

	// began is when the open transaction did, and zero if there is none.
	began   time.Time
	headers []kgo.RecordHeader
	// filling takes the next records, until it has lotBytes. Meanwhile the client writes the other lot.
	filling, writing *lot
	lotBytes         int
	// stamp is the timestamp of the next stampsLeft records. The clock is too slow to be read for each.
	stamp      time.Time
	stampsLeft int

	mu      sync.Mutex
	failure error
	// written holds the offset after each partition's last record in this transaction.
	written map[int32]int64
	// recorded is the transaction's record of progress, once it has its offset.
	recorded *kgo.Record
}

func transactionTimeout(options option.Set) (time.Duration, error) {
	ms, err := options.Count(optionTimeout, 300_000)
	if err == nil && ms == 0 {
		err = options.Invalid(optionTimeout, "a whole number above zero")
	}
	return time.Duration(min(ms, math.MaxInt32)) * time.Millisecond, err
}

func producerOptions(options option.Set) ([]kgo.Opt, error) {
	codec, err1 := options.Choice(optionCompression, "lz4", slices.Sorted(maps.Keys(compressions))...)
	size, err2 := options.Count(optionMaxMessage, 1_000_012)
	timeout, err3 := transactionTimeout(options)
	return []kgo.Opt{
		kgo.ProducerBatchCompression(compressions[codec]), kgo.ProducerBatchMaxBytes(int32(min(size, math.MaxInt32))),
		kgo.TransactionTimeout(timeout), kgo.MaxBufferedRecords(math.MaxInt32),
		kgo.RequestRetries(math.MaxInt32), kgo.RetryTimeout(stallTime), kgo.MetadataMinAge(100 * time.Millisecond),
		kgo.RetryBackoffFn(func(tries int) time.Duration { return min(10*time.Millisecond<<min(tries, 6), 500*time.Millisecond) }),
	}, cmp.Or(err1, err2, err3)
}

// dialAsSink is Dial for a client that writes under a sink's transactional id.
func dialAsSink(options option.Set, files *os.Root, identity string, more ...kgo.Opt) (*Topic, error) {
	opts, err := producerOptions(options)
	if err != nil {
		return nil, err
	}
	return Dial(options, files, slices.Concat(opts, more, []kgo.Opt{kgo.TransactionalID("weir-" + identity)})...)
}

// openProducer returns a producer for the sink with the given identity. It may write once it has called Fence.
func openProducer(ctx context.Context, options option.Set, files *os.Root, identity string) (*Producer, error) {
	t, err := dialAsSink(options, files, identity)
	if err != nil {
		return nil, err
	}
	if _, err := t.End(ctx); err != nil {
		t.Close()
		return nil, err
	}
	timeout, _ := transactionTimeout(options) // producerOptions has checked it.
	p := &Producer{
		Timeout: timeout, topic: t, progress: t.sibling(progressTopic(options)), options: options, files: files,
		identity: identity, tag: tagOf(identity), lotBytes: leastLotBytes, written: map[int32]int64{},
	}
	p.filling, p.writing = newLot(p.acknowledged), newLot(p.acknowledged)
	return p, nil
}

// Ends returns offsets that all later output will be at or after. They must not be changed.
func (p *Producer) Ends() map[int32]int64 { return p.ends }

// Age returns how long the transaction has been open, or zero if none is.
func (p *Producer) Age() time.Duration {
	if p.began.IsZero() {
		return 0
	}
	return time.Since(p.began)
}

// Send adds a record to the transaction, all of whose records have the same commit. It keeps key and value.
func (p *Producer) Send(ctx context.Context, commit uint64, key, value []byte) error {
	if p.headers == nil {
		p.headers = p.headersFor(commit)
	}
	r := p.filling.records.take()
	r.Topic, r.Key, r.Value, r.Headers, r.Timestamp = p.topic.name, key, value, p.headers, p.timestamp()
	if err := p.produce(r); err != nil {
		return err
	}
	const recordBytes = 200
	p.filling.bytes += recordBytes + len(key) + len(value)
	if p.filling.bytes < p.lotBytes {
		return nil
	}
	return p.swapLots(ctx)
}

// swapLots waits until the lot before the full one has been written, and then fills that.
func (p *Producer) swapLots(ctx context.Context) error {
	start := time.Now()
	p.filling, p.writing = p.writing, p.filling
	p.Paused()
	if err := p.within(ctx, p.filling.await); err != nil {
		return err
	}
	// What is held must take only a small part of the timeout to write, however slow the cluster is.
	if time.Since(start) < p.Timeout/32 {
		p.lotBytes = min(2*p.lotBytes, mostLotBytes)
	} else {
		p.lotBytes = max(p.lotBytes/2, leastLotBytes)
	}
	return p.failed()
}

// timestamp returns that of the next record. A run of records that are sent without a pause shares one.
func (p *Producer) timestamp() time.Time {
	const longestRun = 64
	if p.stampsLeft == 0 {
		p.stamp, p.stampsLeft = time.Now(), longestRun
	}
	p.stampsLeft--
	return p.stamp
}

// Paused says that time may have passed since the last record was sent.
func (p *Producer) Paused() { p.stampsLeft = 0 }

func (p *Producer) produce(r *kgo.Record) error {
	if p.began.IsZero() {
		if err := p.topic.client.BeginTransaction(); err != nil {
			return p.explain(err)
		}
		p.began = time.Now()
	}
	p.filling.produce(p.topic.client, r)
	return nil
}

func (p *Producer) acknowledged(r *kgo.Record, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case err != nil:
		p.failure = cmp.Or(p.failure, err)
	case r.Topic != p.topic.name:
		p.recorded = r
	case r.Offset < 0:
		// A broker may give no offset for a batch that was sent twice.
	case r.Offset < p.ends[r.Partition]:
		p.failure = progress.ErrTruncated
	default:
		p.written[r.Partition] = r.Offset + 1
	}
}

// flush returns once all records have been written.
func (p *Producer) flush(ctx context.Context) error {
	p.Paused()
	// Each lot has its own time. The client's flush ends its wait for a fuller batch,
	// but does not wait for a record that the client refuses at once.
	for _, wait := range []func(context.Context) error{p.writing.await, p.topic.client.Flush, p.filling.await} {
		if err := p.within(ctx, wait); err != nil {
			return err
		}
	}
	return p.failed()
}

// failed returns the first fault that a record has met.
func (p *Producer) failed() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.explain(p.failure)
}

// Commit makes the records sent visible, together with the sink's progress.
func (p *Producer) Commit(ctx context.Context, r progress.Record) error {
	if p.progressGone {
		if err := p.within(ctx, p.remakeProgressTopic); err != nil {
			return err
		}
		p.progressGone = false
	}
	// The record of progress holds the offsets of the others, so it follows them.
	if err := p.flush(ctx); err != nil {
		return err
	}
	r.Extent = p.extent()
	if err := p.produce(&kgo.Record{Topic: p.progress.name, Key: []byte(p.identity), Value: r.Encode()}); err != nil {
		return err
	}
	if err := p.flush(ctx); err != nil {
		return err
	}
	if err := p.within(ctx, func(ctx context.Context) error { return p.topic.client.EndTransaction(ctx, kgo.TryCommit) }); err != nil {
		return err
	}
	p.began, p.headers, p.last = time.Time{}, nil, &r
	// The sink's next record of progress comes after this one and its transaction's marker, so nothing before needs to be read.
	p.read.Offsets = furthest(p.read.Offsets, map[int32]int64{p.recorded.Partition: p.recorded.Offset + 2})
	p.ends = r.Extent.Ends
	p.awaitVisible(ctx)
	return nil
}

// furthest returns each partition's greater offset.
func furthest(a, b map[int32]int64) map[int32]int64 {
	all := make(map[int32]int64, len(a))
	maps.Copy(all, a)
	for partition, offset := range b {
		all[partition] = max(all[partition], offset)
	}
	return all
}

// awaitVisible gives the brokers a moment to mark the transaction, which they do after acknowledging it.
// It asks for the layout only when the last one fails, since that waits for brokers which hold none of the records.
func (p *Producer) awaitVisible(ctx context.Context) {
	defer clear(p.written)
	if p.awaitMarkers(ctx) == nil {
		return
	}
	l, err := p.topic.describe(ctx)
	if err == nil {
		p.layout = l
		_ = p.awaitMarkers(ctx) // The commit stands in any case.
	}
}

// awaitMarkers waits up to a second for the transaction's markers. It fails if the layout does not lead to a partition's leader.
func (p *Producer) awaitMarkers(ctx context.Context) error {
	const longest = time.Second
	deadline := time.Now().Add(longest)
	for len(p.written) > 0 {
		l := layout{id: p.layout.id, leaders: map[int32]leader{}}
		for partition := range p.written {
			l.leaders[partition] = p.layout.leaders[partition]
		}
		// The marker itself is awaited, since another producer's open transaction may hold back the stable offset.
		bounded, cancel := context.WithTimeout(ctx, longest)
		ends := p.topic.offsets(bounded, l, lastWritten)
		cancel()
		maps.DeleteFunc(p.written, func(partition int32, offset int64) bool { return ends.offsets[partition] > offset })
		if ends.err() != nil || len(p.written) == 0 || time.Now().After(deadline) || !routine.Sleep(ctx, 2*time.Millisecond) {
			return ends.err()
		}
	}
	return nil
}

func (p *Producer) within(ctx context.Context, do func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, stallTime)
	defer cancel()
	err := do(bounded)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return p.explain(err)
}

// interruptions are Kafka's answers to a producer that has been fenced, whose transaction
// has timed out, whose id has expired, or one of whose topics has been deleted. The client
// answers OperationNotAttempted to the commit of a producer that has had one of those.
var interruptions = []error{
	kerr.ProducerFenced, kerr.InvalidProducerEpoch, kerr.InvalidTxnState, kerr.InvalidProducerIDMapping, kerr.TransactionAbortable,
	kerr.UnknownProducerID, kerr.OperationNotAttempted, kerr.UnknownTopicOrPartition, kerr.UnknownTopicID,
}

func (p *Producer) explain(err error) error {
	_, worded := errors.AsType[*sql.Error](err)
	switch {
	case err == nil || err == io.EOF || worded || errors.Is(err, progress.ErrTruncated):
		return err
	case errors.Is(err, kerr.MessageTooLarge):
		return sql.Errorf(sql.ProgramLimitExceeded, "a record is too large for topic %q", p.topic.name).
			WithHint("Raise the topic's max.message.bytes and the option %s.", optionMaxMessage)
	case errors.Is(err, kerr.InvalidTransactionTimeout):
		return errTimeoutTooLong(p.Timeout)
	case slices.ContainsFunc(interruptions, func(e error) bool { return errors.Is(err, e) }):
		return fmt.Errorf("%w: %w", progress.ErrInterrupted, err)
	case refusal(err):
		return sql.Errorf(sql.ObjectNotInPrerequisiteState, "Kafka refused to write to topic %q: %v", p.topic.name, err)
	default:
		return p.topic.unreachable(err)
	}
}

// Close aborts what is not committed, so that readers of the topic need not wait for it to time out.
func (p *Producer) Close() {
	if !p.began.IsZero() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		if p.topic.client.AbortBufferedRecords(ctx) == nil {
			_ = p.topic.client.EndTransaction(ctx, kgo.TryAbort) // The next producer aborts it otherwise.
		}
	}
	p.topic.Close()
}
