package kafka

import (
	"encoding/binary"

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
	batches []byte
	// end is the offset after the last batch, or the end of the range if that comes first.
	end int64
}

// cut divides a partition's response into pieces and moves the cursor past them. It reads
// only the batches' headers, and leaves out the part of a batch with which a response may end.
func (c *cursor) cut(p *kmsg.FetchResponseTopicPartition) (pieces []piece) {
	for from, at, first := 0, 0, c.next; !c.done(); {
		batch := firstBatch(p.RecordBatches[at:])
		if batch.size == 0 {
			break
		}
		// Whether a batch was aborted depends on the markers before it, so such a response stays whole.
		if full := at-from >= pieceBytes || c.next-first >= pieceOffsets; at == 0 || full && len(p.AbortedTransactions) == 0 {
			pieces, from, first = append(pieces, piece{}), at, c.next
		}
		at += batch.size
		if batch.end > c.next {
			c.compacted = c.compacted || batch.first > c.next || batch.sparse
			if batch.epoch > c.leader.epoch {
				batch.epoch = -1 // The checksum does not cover it, and a broker that has no epochs may send any.
			}
			c.history.Extend(batch.epoch, c.next)
			c.next = min(batch.end, c.until)
		}
		pieces[len(pieces)-1] = piece{p.RecordBatches[from:at], c.next}
	}
	return pieces
}

// A batchHeader describes a record batch.
type batchHeader struct {
	size int
	// first is the batch's first offset, and end the one after its last. first and epoch are -1 if they are not known.
	first, end int64
	epoch      int32
	// sparse says that the batch has fewer records than offsets.
	sparse bool
	// marker says that the batch ends a transaction of its producer's.
	marker   bool
	producer int64
}

// controlBatch is the attribute of a batch that holds a marker.
const controlBatch = 1 << 5

// firstBatch describes the batch with which data starts. The size is zero if data holds no whole batch.
func firstBatch(data []byte) batchHeader {
	// Every format starts with an offset, the length of the rest, four more bytes and its version.
	const lengthAt, restAt, versionAt = 8, 12, 16
	if len(data) <= versionAt {
		return batchHeader{}
	}
	size := restAt + int(binary.BigEndian.Uint32(data[lengthAt:]))
	if size > len(data) {
		return batchHeader{}
	}
	var batch kmsg.RecordBatch
	if data[versionAt] < 2 || batch.ReadFrom(data[:size]) != nil {
		// Before Kafka 0.11 the offset was that of the last message. A malformed batch fails when it is unpacked.
		return batchHeader{size: size, first: -1, end: int64(binary.BigEndian.Uint64(data)) + 1, epoch: -1}
	}
	return batchHeader{
		size: size, first: batch.FirstOffset, end: batch.FirstOffset + int64(batch.LastOffsetDelta) + 1,
		epoch: batch.PartitionLeaderEpoch, sparse: batch.NumRecords <= batch.LastOffsetDelta,
		marker: batch.Attributes&controlBatch != 0, producer: batch.ProducerID,
	}
}
