package delta

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"slices"
)

// A long row is sorted and compared by a short name that stands in for it:
//
//	marker (2) | the row's first bytes (32) | its length (4) | its SHA-256 (32)
//
// The row itself must not be a key, since Pebble keeps the first and the last key of
// every file in memory. The name also lets a merge order and cancel rows without reading them.
// The first bytes keep rows with ascending ids near each other on disk.
const (
	// longBytes is the length above which a row is long.
	longBytes = 4 << 10
	// marker starts no row, because it is not the shortest encoding of a uvarint.
	marker    = "\x80\x00"
	headBytes = 32
	nameBytes = len(marker) + headBytes + 4 + sha256.Size
)

// IsLong reports whether a row is long.
func IsLong(row []byte) bool { return len(row) > longBytes }

// isName reports whether some bytes start with the name of a long row, and not with a row.
func isName(row []byte) bool { return len(row) >= nameBytes && string(row[:len(marker)]) == marker }

// nameOf returns the name of a long row.
func nameOf(row []byte) []byte {
	digest := sha256.Sum256(row)
	name := append(make([]byte, 0, nameBytes), marker...)
	name = append(name, row[:headBytes]...)
	name = binary.BigEndian.AppendUint32(name, uint32(len(row)))
	return append(name, digest[:]...)
}

// namedLength returns the length of the row that a name stands for.
func namedLength(name []byte) int { return int(binary.BigEndian.Uint32(name[len(marker)+headBytes:])) }

// Identity returns what a row sorts by among those of its key: the row itself, or its name if it is long.
func Identity(row []byte) []byte {
	if !IsLong(row) {
		return row
	}
	return nameOf(row)
}

// An Item is a row under its key. Items sort by key, then by the row's Identity.
type Item struct {
	Key    []byte
	Weight int64
	// identity is nil for a long row of the Unique space until it is needed, which is seldom.
	identity []byte
	// long is nil unless the row is long. Its source owns it.
	long *longRow
}

// A longRow says where the bytes of a long row are.
type longRow struct {
	// bytes is the whole row, unless that has yet to be read from stored.
	bytes  []byte
	stored *weightedSource
}

// Identity returns the Identity of the item's row.
func (a *Item) Identity() []byte {
	if a.long != nil && a.identity == nil {
		a.identity = nameOf(a.long.bytes)
	}
	return a.identity
}

// Row returns the item's row, as changelog.AppendRow wrote it. A long row may have to be read
// from the disk into buffer, which then grows to fit it. That can be done only once.
func (a *Item) Row(buffer *[]byte) ([]byte, error) {
	if a.long == nil {
		return a.identity, nil
	}
	return a.long.read(buffer)
}

func (l *longRow) read(buffer *[]byte) (_ []byte, err error) {
	if l.stored == nil {
		return l.bytes, nil
	}
	*buffer, err = l.stored.appendPieces((*buffer)[:0])
	return *buffer, err
}

func (a *Item) compare(b *Item) int {
	if order := bytes.Compare(a.Key, b.Key); order != 0 {
		return order
	}
	return bytes.Compare(a.Identity(), b.Identity())
}

// insertName puts its name before the row at data[start:], if that is long.
func insertName(data []byte, start int) []byte {
	if !IsLong(data[start:]) {
		return data
	}
	return slices.Insert(data, start, nameOf(data[start:])...)
}
