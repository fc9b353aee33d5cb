package state

import (
	"encoding/binary"
	"iter"
)

// A record is a key and its value inside a slab:
//
//	kind (1) | size (4) | key length (4) | value length (4) | stamp (2) | key | value | room to grow
type record []byte

const headerBytes = 15

type kind byte

const (
	dead    kind = iota // replaced or deleted before its cut
	present             // the key's value
	born                // the same, for a key that the last cut did not have
	absent              // the key has no value
	suffix              // the end of a value whose start, if any, is on disk
)

func (r record) kind() kind    { return kind(r[0]) }
func (r record) size() int     { return int(binary.LittleEndian.Uint32(r[1:])) }
func (r record) keyEnd() int   { return headerBytes + int(binary.LittleEndian.Uint32(r[5:])) }
func (r record) valueLen() int { return int(binary.LittleEndian.Uint32(r[9:])) }
func (r record) key() []byte   { return r[headerBytes:r.keyEnd()] }

func (r record) value() []byte {
	start := r.keyEnd()
	end := start + r.valueLen()
	return r[start:end:end]
}

func (r record) hasValue() bool { return r.kind() == present || r.kind() == born }

// stamp says in which step the record's earlier form was noted. See Map.stamp.
func (r record) stamp() uint16 { return binary.LittleEndian.Uint16(r[13:]) }

func (r record) setValueLen(n int) { binary.LittleEndian.PutUint32(r[9:], uint32(n)) }

// write fills the record with a key and a value made of two pieces, either of
// which may be its old value.
func (r record) write(k kind, stamp uint16, key, value, more []byte) {
	r[0] = byte(k)
	binary.LittleEndian.PutUint16(r[13:], stamp)
	binary.LittleEndian.PutUint32(r[5:], uint32(len(key)))
	r.setValueLen(len(value) + len(more))
	n := headerBytes + copy(r[headerBytes:], key)
	copy(r[n+len(value):], more)
	copy(r[n:], value)
}

const (
	minSlabBytes = 512
	maxSlabBytes = 256 << 10
)

// A slab is a run of records. Only a dirty slab is ever changed, apart from
// appending to the newest clean one; so a checkpoint reads frozen ones freely.
type slab struct {
	data  []byte
	id    uint32
	dirty bool
	// live is the size of the records that are indexed and hold a whole value.
	live int
	// suffixes is set if some record is one; they mean nothing after their commit.
	suffixes bool
	// expiredTo is an offset before which the slab has only dead and expired records.
	expiredTo int
}

// records yields each record with its offset.
func (s *slab) records() iter.Seq2[int, record] {
	return func(yield func(int, record) bool) {
		for at := 0; at < len(s.data); at += record(s.data[at:]).size() {
			if !yield(at, record(s.data[at:])) {
				return
			}
		}
	}
}

func (s *slab) fits(size int) bool { return s != nil && cap(s.data)-len(s.data) >= size }

// allocate takes size bytes from the end, if they fit.
func (s *slab) allocate(size int) (offset int, ok bool) {
	if !s.fits(size) {
		return 0, false
	}
	offset = len(s.data)
	s.data = s.data[:offset+size]
	binary.LittleEndian.PutUint32(s.data[offset+1:], uint32(size))
	return offset, true
}
