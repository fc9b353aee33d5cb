package kafka

import (
	"cmp"
	"errors"
	"slices"
	"sort"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/sql"
)

// A run is what one response held of one partition. Next unpacks it a
// piece at a time, just before that is decoded, and the rest stays as it came.
type run struct {
	// mark is the position after the pieces that have been unpacked.
	mark feed.Mark
	// history reaches to the end of the pieces.
	history History
	leader  leader
	pieces  []piece
	aborted []kmsg.FetchResponseTopicPartitionAbortedTransaction
	// records are unpacked into slab, and have yet to be given.
	records []*kgo.Record
	slab    *slab
}

var decompressor = kgo.DefaultDecompressor()

// A boundedDecompressor refuses to go on once it has given a block's worth of bytes.
// Nothing in a compressed batch says beforehand how large it will be.
type boundedDecompressor struct {
	given   int
	refused bool
}

var errEnough = errors.New("enough has been decompressed")

// Decompress implements kgo.Decompressor.
func (d *boundedDecompressor) Decompress(compressed []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	if d.given >= feed.BlockBytes {
		d.refused = true
		return nil, errEnough
	}
	plain, err := decompressor.Decompress(compressed, codec)
	d.given += len(plain)
	return plain, err
}

func (r *run) spent() bool { return len(r.records) == 0 && len(r.pieces) == 0 }

// give moves the run's next records, up to limit and feed.BlockBytes, to an empty block.
func (r *run) give(b *feed.Block, limit int) error {
	if len(r.records) == 0 && len(r.pieces) > 0 {
		if err := r.unpack(); err != nil {
			return err
		}
	}
	n, size := 0, 0
	newest := r.history.Last.Newest * 1000
	for ; n < min(len(r.records), limit) && size < feed.BlockBytes; n++ {
		record := r.records[n]
		size += len(record.Key) + len(record.Value)
		meta := feed.Meta{Key: record.Key, Timestamp: record.Timestamp.UnixMicro()}
		newest = max(newest, meta.Timestamp)
		for _, h := range record.Headers {
			b.Headers = append(b.Headers, feed.Header(h))
			size += len(h.Value)
		}
		meta.Headers = b.Headers[len(b.Headers)-len(record.Headers):]
		b.Messages = append(b.Messages, feed.Message{Value: record.Value, Offset: record.Offset})
		b.Meta = append(b.Meta, meta)
	}
	if n > 0 {
		r.history.Last = fingerprint(r.records[n-1])
		r.history.Last.Newest = newest / 1000
	}
	b.Mark, r.records = r.mark, r.records[n:]
	if len(r.records) > 0 {
		b.Mark.Offset = r.records[0].Offset
	} else if r.slab != nil {
		r.slab.release()
		r.records, r.slab = nil, nil
	}
	b.Mark.SplitName, b.Mark.Split = splitName(b.Mark.Partition), r.history.pack(b.Mark.Offset)
	return nil
}

// unpack reads the committed records of the first piece, as far as they can be read and fit in memory.
func (r *run) unpack() error {
	p := r.pieces[0]
	r.slab = slabs.Get().(*slab)
	var bounded boundedDecompressor
	fetched, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{
		Offset: r.mark.Offset, IsolationLevel: kgo.ReadCommitted(), Pools: []kgo.Pool{r.slab},
	}, &kmsg.FetchResponseTopicPartition{RecordBatches: p.batches, AbortedTransactions: r.aborted}, &bounded, nil)
	if bounded.refused && next > r.mark.Offset && next < p.end {
		r.discardBefore(next)
	} else if (fetched.Err == nil || bounded.refused) && next >= p.end {
		r.pieces = r.pieces[1:]
	} else if n := len(fetched.Records); n > 0 {
		next = fetched.Records[n-1].Offset + 1 // The fault comes up again after these.
	} else {
		return sql.Errorf(sql.DataCorrupted, "the records of partition %d from offset %d are damaged: %v",
			r.mark.Partition, r.mark.Offset, cmp.Or(fetched.Err, errors.New("a batch has fewer than it says"))).
			WithHint("ALTER ... RESUME fetches them again.")
	}
	r.mark.Offset = min(next, p.end)
	r.records = fetched.Records[:sort.Search(len(fetched.Records), func(i int) bool { return fetched.Records[i].Offset >= p.end })]
	return nil
}

// discardBefore drops the batches of the first piece that end by an offset, and the aborted transactions that end with them.
func (r *run) discardBefore(offset int64) {
	p := &r.pieces[0]
	for {
		batch := firstBatch(p.batches)
		if batch.size == 0 || batch.end > offset {
			return
		}
		p.batches = p.batches[batch.size:]
		if batch.marker {
			// A producer has one transaction open at a time, so its marker ends any that it has begun.
			r.aborted = slices.DeleteFunc(r.aborted, func(t kmsg.FetchResponseTopicPartitionAbortedTransaction) bool {
				return t.ProducerID == batch.producer && t.FirstOffset <= batch.first
			})
		}
	}
}
