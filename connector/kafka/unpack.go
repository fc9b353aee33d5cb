package kafka

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirdb/weir/connector/internal/feed"
)

// An unpacked is the first batches of a piece, checked and decompressed.
//
// The client would make a kgo.Record of each record, which is as large as a small message
// and full of pointers. Here the records stay encoded until they are put in a block.
type unpacked struct {
	// sections holds the committed records, of which those before next have been given.
	sections []section
	next     int
	// batches is how many of the piece's have been unpacked, and fault why the one after them could not be.
	batches int
	fault   error

	// decompressor writes to the rest of buffer while there is room. plainBytes is what it has written anywhere.
	decompressor kgo.Decompressor
	buffer       []byte
	plainBytes   int
}

// maxKeptBuffer bounds the buffer that an unpacked keeps for its next use.
const maxKeptBuffer = 8 * feed.BlockBytes

var (
	spareUnpacked = sync.Pool{New: func() any {
		u := new(unpacked)
		u.decompressor = kgo.DefaultDecompressor(u)
		return u
	}}
	castagnoli = crc32.MakeTable(crc32.Castagnoli)

	errFewerRecords = errors.New("a batch has fewer than it says")
)

// unpack goes through batches until one is damaged or a block's worth has been decompressed.
// Nothing in a compressed batch says beforehand how large it will be.
func unpack(batches []batch) *unpacked {
	u := spareUnpacked.Get().(*unpacked)
	for ; u.batches < len(batches) && u.plainBytes < feed.BlockBytes; u.batches++ {
		u.fault = u.add(&batches[u.batches])
		if u.fault != nil {
			break
		}
	}
	return u
}

// add adds the section of a batch, if it has committed records.
func (u *unpacked) add(b *batch) error {
	var header kmsg.RecordBatch
	if b.first < 0 || header.ReadFrom(b.data) != nil || header.Magic != 2 {
		return u.addByClient(b)
	}
	if sum := crc32.Checksum(b.data[checkedAt:], castagnoli); sum != uint32(header.CRC) {
		return fmt.Errorf("a batch has the checksum %x, and says %x", sum, uint32(header.CRC))
	}
	if header.NumRecords < 0 || b.end < b.first {
		return errFewerRecords
	}
	if b.aborted || b.attributes&controlBatch != 0 || header.NumRecords == 0 {
		return nil
	}
	s := section{records: header.Records, count: int(header.NumRecords), offset: b.first, time: header.FirstTimestamp}
	if b.attributes&appendTime != 0 {
		s.time, s.sameTime = header.MaxTimestamp, true
	}
	if codec := kgo.CompressionCodecType(b.attributes & codecBits); codec != kgo.CodecNone {
		plain, err := u.decompressor.Decompress(s.records, codec)
		if err != nil {
			return err
		}
		// If the bytes did not fit in the buffer, the rest of it is given up.
		u.buffer = u.buffer[:min(len(u.buffer)+len(plain), cap(u.buffer))]
		u.plainBytes += len(plain)
		s.records, s.borrowed = plain, true
	}
	u.sections = append(u.sections, s)
	return nil
}

// addByClient has the client read a batch that is in an old format, or say what is wrong with it.
func (u *unpacked) addByClient(b *batch) error {
	fetched, _ := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{}, &kmsg.FetchResponseTopicPartition{RecordBatches: b.data}, decompressor, nil)
	if n := len(fetched.Records); fetched.Err != nil || n == 0 || fetched.Records[n-1].Offset+1 < b.end {
		return cmp.Or(fetched.Err, errFewerRecords)
	}
	s := section{count: len(fetched.Records), offset: fetched.Records[0].Offset}
	for _, r := range fetched.Records {
		s.records = appendRecord(s.records, kmsg.Record{
			TimestampDelta64: r.Timestamp.UnixMilli(), OffsetDelta: int32(r.Offset - s.offset), Key: r.Key, Value: r.Value,
		})
	}
	u.sections, u.plainBytes = append(u.sections, s), u.plainBytes+len(s.records)
	return nil
}

// GetDecompressBytes implements kgo.PoolDecompressBytes.
func (u *unpacked) GetDecompressBytes([]byte, kgo.CompressionCodecType) []byte {
	return u.buffer[len(u.buffer):]
}

// PutDecompressBytes implements kgo.PoolDecompressBytes. The bytes come back together, in release.
func (*unpacked) PutDecompressBytes([]byte) {}

// release ends the use of u and of the bytes that its sections have borrowed.
func (u *unpacked) release() {
	if wanted := min(u.plainBytes+u.plainBytes/4, maxKeptBuffer); wanted > cap(u.buffer) {
		u.buffer = make([]byte, 0, min(2*u.plainBytes, maxKeptBuffer))
	}
	clear(u.sections)
	*u = unpacked{sections: u.sections[:0], decompressor: u.decompressor, buffer: u.buffer[:0]}
	spareUnpacked.Put(u)
}
