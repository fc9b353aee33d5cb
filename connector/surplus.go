package connector

import (
	"crypto/sha256"
	"slices"

	"github.com/weirdb/weir/connector/internal/encode"
)

// maxSurplus bounds the rows of a surplus, which every checkpoint stores.
const maxSurplus = 100_000

// A fingerprint tells a row from all others.
type fingerprint [16]byte

func fingerprintOf(r encode.Record) fingerprint {
	sum := sha256.Sum256(r.Row)
	return fingerprint(sum[:])
}

// A surplus is the multiset of rows in SinkState.Surplus.
type surplus struct {
	copies map[fingerprint]int64
	// encoded is nil if it is out of date.
	encoded []byte
}

func decodeSurplus(encoded []byte) surplus {
	s := surplus{copies: map[fingerprint]int64{}, encoded: encoded}
	for f := range slices.Chunk(encoded, len(fingerprint{})) {
		s.copies[fingerprint(f)]++
	}
	return s
}

func (s *surplus) empty() bool { return len(s.copies) == 0 }

// take removes one copy of a row, and reports whether there was one.
func (s *surplus) take(f fingerprint) bool {
	switch s.copies[f] {
	case 0:
		return false
	case 1:
		delete(s.copies, f)
	default:
		s.copies[f]--
	}
	s.encoded = nil
	return true
}

func (s *surplus) encode() []byte {
	if s.encoded != nil {
		return s.encoded
	}
	for f, copies := range s.copies {
		for range copies {
			s.encoded = append(s.encoded, f[:]...)
		}
	}
	return s.encoded
}
