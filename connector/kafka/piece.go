package kafka

import (
	"encoding/binary"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// A piece ends at either size, so that it stays in a core's cache from its checksum
// to its decoding. The count of offsets is what bounds batches that are compressed.
const (
	pieceBytes   = 192 << 10
	pieceOffsets = 1024
)

// A piece is whole record batches of one partition, as the broker sent them.
type piece struct {
	batches []batch
	// end is the offset after the last batch, or the end of the range if that comes first.
	end int64
	// ahead, unless nil, returns the result of unpacking the piece, which has been begun on another goroutine.
	ahead func() *unpacked
}

// cut divides a partition's response into pieces and moves the cursor past them. It reads
// only the batches' headers, and leaves out the part of a batch with which a response may end.
func (c *cursor) cut(p *kmsg.FetchResponseTopicPartition) (pieces []piece) {
	aborts := abortsOf(p)
	size, first := 0, c.next
	for data := p.RecordBatches; !c.done(); {
		b := firstBatch(data)
		if b.data == nil {
			break
		}
		if pieces == nil || size >= pieceBytes || c.next-first >= pieceOffsets {
			pieces, size, first = append(pieces, piece{}), 0, c.next
		}
		data, size = data[len(b.data):], size+len(b.data)
		b.aborted = aborts.covers(&b)
		if b.end > c.next {
			c.compacted = c.compacted || b.first > c.next || b.sparse
			if b.epoch > c.leader.epoch {
				b.epoch = -1 // The checksum does not cover it, and a broker that has no epochs may send any.
			}
			c.history.Extend(b.epoch, c.next)
			c.next = min(b.end, c.until)
		}
		last := &pieces[len(pieces)-1]
		last.batches, last.end = append(last.batches, b), c.next
	}
	return pieces
}

// isCompressed reports whether any of the piece's batches is.
func (p *piece) isCompressed() bool {
	return slices.ContainsFunc(p.batches, func(b batch) bool { return b.attributes&codecBits != 0 })
}

// aborts holds, by producer and in order, the first offsets of a response's aborted transactions that have not ended yet.
type aborts map[int64][]int64

func abortsOf(p *kmsg.FetchResponseTopicPartition) aborts {
	a := aborts{}
	for _, t := range p.AbortedTransactions {
		a[t.ProducerID] = append(a[t.ProducerID], t.FirstOffset)
	}
	for producer, firsts := range a {
		// A broker with tiered storage lists a transaction twice if it finds it in both a remote segment and the local copy.
		slices.Sort(firsts)
		a[producer] = slices.Compact(firsts)
	}
	return a
}

// covers reports whether a batch is of an aborted transaction. It is to be given each batch of the response in turn.
func (a aborts) covers(b *batch) bool {
	firsts := a[b.producer]
	if b.attributes&transactionalBatch == 0 || len(firsts) == 0 || b.first < firsts[0] {
		return false
	}
	if b.attributes&controlBatch != 0 {
		// A producer has one transaction open at a time, so its marker ends the one that it has begun.
		a[b.producer] = firsts[1:]
	}
	return true
}

// A batch is a record batch, and what its header says.
type batch struct {
	data []byte
	// first is the batch's first offset, and end the one after its last.
	// first and epoch are -1 if the batch is in an old format or malformed.
	first, end int64
	producer   int64
	epoch      int32
	attributes int16
	// sparse says that the batch has fewer records than offsets.
	sparse  bool
	aborted bool
}

// The attributes of a batch.
const (
	codecBits = 7
	// appendTime says that each record has the batch's greatest timestamp, which is the broker's.
	appendTime         = 1 << 3
	transactionalBatch = 1 << 4
	// controlBatch is the attribute of a batch that holds a marker, which ends a transaction.
	controlBatch = 1 << 5
)

// Every format starts with an offset, the length of the rest, four more bytes and its version.
// The present one goes on with a checksum of all that follows.
const lengthAt, restAt, versionAt, checksumAt, checkedAt = 8, 12, 16, 17, 21

// firstBatch describes the batch with which data starts. Its data is nil if there is no whole batch.
func firstBatch(data []byte) batch {
	if len(data) <= versionAt {
		return batch{}
	}
	size := restAt + int(binary.BigEndian.Uint32(data[lengthAt:]))
	if size > len(data) {
		return batch{}
	}
	var header kmsg.RecordBatch
	if data[versionAt] < 2 || header.ReadFrom(data[:size]) != nil {
		// Before Kafka 0.11 the offset was that of the last message. A malformed batch fails when it is unpacked.
		return batch{data: data[:size], first: -1, end: int64(binary.BigEndian.Uint64(data)) + 1, epoch: -1}
	}
	return batch{
		data: data[:size], first: header.FirstOffset, end: header.FirstOffset + int64(header.LastOffsetDelta) + 1,
		producer: header.ProducerID, epoch: header.PartitionLeaderEpoch, attributes: header.Attributes,
		sparse: header.NumRecords <= header.LastOffsetDelta,
	}
}
