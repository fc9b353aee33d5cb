package kafka

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/twmb/franz-go/pkg/kgo"
)

// An lz4Compressor writes a batch as one frame of LZ4.
//
// The client's own compressor searches harder, in a table that is too large for a core's first cache,
// and was the greatest cost of a sink. This one tries one earlier place for each that it looks at.
type lz4Compressor struct{}

// lz4Header is the magic number, then the descriptor that Kafka's Java client writes: independent blocks
// of up to 64 KiB with no checksums, since a batch has its own. The last byte is the descriptor's checksum.
const lz4Header = "\x04\x22\x4d\x18" + "\x60\x40\x82"

// What the formats of frames and blocks lay down.
const (
	lz4BlockBytes = 64 << 10
	// lz4Stored is set in the length of a block that is not compressed.
	lz4Stored = 1 << 31
	// A match has at least lz4LeastMatch bytes. None starts in a block's last lz4LastStart, or reaches into its last lz4LastLiterals.
	lz4LeastMatch, lz4LastStart, lz4LastLiterals = 4, 12, 5
	// lz4LongLength is the half of a token after which a length goes on in further bytes.
	lz4LongLength = 15
)

// Compress implements kgo.Compressor.
func (lz4Compressor) Compress(dst *bytes.Buffer, src []byte, _ ...kgo.CompressFlag) ([]byte, kgo.CompressionCodecType) {
	dst.Grow(len(src) + len(src)/128 + 64)
	frame := append(dst.AvailableBuffer(), lz4Header...)
	for len(src) > 0 {
		block := src[:min(len(src), lz4BlockBytes)]
		src = src[len(block):]
		start := len(frame) + 4
		frame = appendLZ4Block(append(frame, 0, 0, 0, 0), block)
		length := uint32(len(frame) - start)
		if int(length) >= len(block) {
			frame, length = append(frame[:start], block...), uint32(len(block))|lz4Stored
		}
		binary.LittleEndian.PutUint32(frame[start-4:], length)
	}
	return append(frame, 0, 0, 0, 0), kgo.CodecLz4
}

// appendLZ4Block appends the sequences of a block. Each is some literal bytes, and then a match that copies earlier ones.
func appendLZ4Block(dst, block []byte) []byte {
	const tableBits = 12
	// seen holds the last place at which six bytes with each hash were found.
	var seen [1 << tableBits]uint16
	literals := 0
	for at := 1; at <= len(block)-lz4LastStart; {
		word := binary.LittleEndian.Uint64(block[at:])
		slot := &seen[(word<<16)*0x9e3779b185ebca87>>(64-tableBits)]
		earlier := int(*slot)
		*slot = uint16(at)
		if binary.LittleEndian.Uint32(block[earlier:]) != uint32(word) {
			at += 1 + (at-literals)>>5 // The longer nothing has matched, the less is looked at.
			continue
		}
		distance := at - earlier
		end := matchEnd(block[:len(block)-lz4LastLiterals], at+lz4LeastMatch, distance)
		for at > max(literals, distance) && block[at-1] == block[at-1-distance] {
			at--
		}
		length := end - at - lz4LeastMatch
		dst = appendLiterals(dst, block[literals:at], min(length, lz4LongLength))
		dst = appendLongLength(append(dst, byte(distance), byte(distance>>8)), length)
		at, literals = end, end
	}
	return appendLiterals(dst, block[literals:], 0)
}

// matchEnd returns the first index from at on whose byte differs from the one a distance before it.
func matchEnd(b []byte, at, distance int) int {
	for ; at+8 <= len(b); at += 8 {
		if differing := binary.LittleEndian.Uint64(b[at:]) ^ binary.LittleEndian.Uint64(b[at-distance:]); differing != 0 {
			return at + bits.TrailingZeros64(differing)/8
		}
	}
	for at < len(b) && b[at] == b[at-distance] {
		at++
	}
	return at
}

// appendLiterals appends a sequence's token, whose low half is given, and its literal bytes.
func appendLiterals(dst, literals []byte, low int) []byte {
	dst = append(dst, byte(min(len(literals), lz4LongLength)<<4|low))
	return append(appendLongLength(dst, len(literals)), literals...)
}

// appendLongLength appends what a token has no room for of a length.
func appendLongLength(dst []byte, length int) []byte {
	for length -= lz4LongLength; length >= 0; length -= 255 {
		dst = append(dst, byte(min(length, 255)))
	}
	return dst
}
