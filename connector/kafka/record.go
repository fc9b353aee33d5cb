package kafka

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirdb/weir/connector/internal/feed"
)

// A record is encoded as these fields. All numbers are zigzag varints, and null has the length -1.
//
//	the length of the rest
//	a byte of attributes, which is unused
//	the timestamp and the offset, less the batch's first
//	the key and the value, each after its length
//	the count of headers, and for each its name and its value, each after its length

// appendRecord encodes a record, and works out its length.
func appendRecord(dst []byte, r kmsg.Record) []byte {
	const zeroLengthBytes = 1
	r.Length = 0
	r.Length = int32(len(r.AppendTo(dst)) - len(dst) - zeroLengthBytes)
	return r.AppendTo(dst)
}

// A section is those records of one batch that are still to be read, encoded.
type section struct {
	records []byte
	count   int
	// offset and time are what the records count theirs from. With sameTime, all have that time.
	offset, time int64
	sameTime     bool
	// lastTime is the timestamp of the last record that was added to a block.
	lastTime int64
	// borrowed says that the memory of records is going to be reused.
	borrowed bool
}

// read adds the next record to a block if its offset is from one up to another, and returns the offset and the record's size.
// It fails, and adds nothing, if the record is malformed.
func (s *section) read(b *feed.Block, from, until int64, names *headerNames) (offset int64, size int, ok bool) {
	record, end := bytesAt(s.records, 0)
	if len(record) == 0 {
		return 0, 0, false
	}
	buffered := len(b.Buffer)
	if s.borrowed {
		b.Buffer = append(b.Buffer, record...)
		record = b.Buffer[buffered:]
	}
	timeDelta, at := varintAt(record, 1)
	offsetDelta, at := varintAt(record, at)
	key, at := bytesAt(record, at)
	value, at := bytesAt(record, at)
	count, at := varintAt(record, at)
	firstHeader := len(b.Headers)
	for i := 0; int64(i) < count && at != malformed; i++ {
		var name, content []byte
		name, at = bytesAt(record, at)
		content, at = bytesAt(record, at)
		b.Headers = append(b.Headers, feed.Header{Key: names.intern(i, name), Value: content})
	}
	if at == malformed {
		b.Headers = b.Headers[:firstHeader]
		return 0, 0, false
	}
	s.records, s.count, offset = s.records[end:], s.count-1, s.offset+offsetDelta
	if offset < from || offset >= until {
		b.Headers, b.Buffer = b.Headers[:firstHeader], b.Buffer[:buffered]
		return offset, 0, true
	}
	if s.sameTime {
		timeDelta = 0
	}
	s.lastTime = s.time + timeDelta
	b.Messages = append(b.Messages, feed.Message{Value: value, Offset: offset})
	b.Meta = append(b.Meta, feed.Meta{Key: key, Timestamp: s.lastTime * 1000, Headers: b.Headers[firstHeader:]})
	return offset, len(record), true
}

// malformed is the index after a field that cannot be read. It is beyond every record, so no later field can be read either.
const malformed = 1 << 40

// varintAt returns the number at an index, and the index after it.
// A record has at least six, and binary.Varint makes reading it markedly slower.
func varintAt(b []byte, at int) (n int64, end int) {
	var zigzag uint64
	for shift := uint(0); at < len(b) && shift < 64; shift += 7 {
		c := b[at]
		at++
		zigzag |= uint64(c&0x7f) << shift
		if c < 0x80 {
			return int64(zigzag>>1) ^ -int64(zigzag&1), at
		}
	}
	return 0, malformed
}

// bytesAt returns the bytes whose length is at an index, or nil for null, and the index after them.
func bytesAt(b []byte, at int) (field []byte, end int) {
	length, at := varintAt(b, at)
	if length < 0 {
		return nil, at
	}
	if length > int64(len(b)-at) {
		return nil, malformed
	}
	end = at + int(length)
	return b[at:end:end], end
}

// headerNames holds the names of a record's first headers, which the next record is likely to repeat.
type headerNames [32]string

// intern returns the name of the header at an index as a string.
func (h *headerNames) intern(index int, name []byte) string {
	known := &h[index%len(h)]
	if *known != string(name) {
		*known = string(name)
	}
	return *known
}
