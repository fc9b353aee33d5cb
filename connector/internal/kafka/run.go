package kafka

import (
	"cmp"
	"errors"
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
	history feed.History
	leader  leader
	pieces  []piece
	aborted []kmsg.FetchResponseTopicPartitionAbortedTransaction
	// records are unpacked into slab, and have yet to be given.
	records []*kgo.Record
	slab    *slab
}

var decompressor = kgo.DefaultDecompressor()

func (r *run) spent() bool { return len(r.records) == 0 && len(r.pieces) == 0 }

// give moves the run's next records, up to limit, to an empty block.
func (r *run) give(b *feed.Block, limit int) error {
	if len(r.records) == 0 && len(r.pieces) > 0 {
		if err := r.unpack(); err != nil {
			return err
		}
	}
	n := min(len(r.records), limit)
	newest := r.history.Last.Newest * 1000
	for _, record := range r.records[:n] {
		meta := feed.Meta{Key: record.Key, Timestamp: record.Timestamp.UnixMicro()}
		newest = max(newest, meta.Timestamp)
		for _, h := range record.Headers {
			b.Headers = append(b.Headers, feed.Header(h))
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
	b.Mark.History = new(r.history)
	if len(r.records) > 0 {
		b.Mark.Offset = r.records[0].Offset
	} else if r.slab != nil {
		r.slab.release()
		r.slab = nil
	}
	return nil
}

// unpack reads the committed records of the first piece, as far as they can be read.
func (r *run) unpack() error {
	p := r.pieces[0]
	r.slab = slabs.Get().(*slab)
	fetched, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{
		Offset: r.mark.Offset, IsolationLevel: kgo.ReadCommitted(), Pools: []kgo.Pool{r.slab},
	}, &kmsg.FetchResponseTopicPartition{RecordBatches: p.batches, AbortedTransactions: r.aborted}, decompressor, nil)
	if fetched.Err == nil && next >= p.end {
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
