package function

import (
	"encoding/binary"
	"math/bits"
)

// PostgreSQL's hash functions, which queries use to deal rows into buckets. They are Bob Jenkins's
// lookup3, as on a little-endian machine. Each has an extended form that takes a seed and gives 64 bits.
func init() {
	for _, t := range []string{"int2", "int4", "oid"} {
		registerHash("hash"+t, "extended", t, func(n, seed int64) int64 { return hashWord(uint32(n), seed) })
	}
	// A bigint has the hash of the integer that it equals, if there is one.
	registerHash("hashint8", "extended", "int8", func(n, seed int64) int64 { return hashWord(uint32(n^n>>32^n>>63), seed) })
	registerHash("hashtext", "extended", "text", hashBytes)
	registerHash("hashname", "extended", "name", hashBytes)
	registerHash("hashbpchar", "extended", "bpchar", func(s []byte, seed int64) int64 { return hashBytes(trimPadding(s), seed) })
	registerHash("uuid_hash", "_extended", "uuid", hashBytes)
}

func registerHash[A datum](name, suffix, t string, hash func(a A, seed int64) int64) {
	register("Hashing",
		def(name+"("+t+") int4", pure1(func(a A) int64 { return width4.wrap(hash(a, 0)) })),
		def(name+suffix+"("+t+", int8) int8", pure2(hash)),
	)
}

// A hashState is the three words of lookup3.
type hashState [3]uint32

func newHashState(length int, seed int64) hashState {
	initial := 0x9e3779b9 + uint32(length) + 3923095
	s := hashState{initial, initial, initial}
	if seed != 0 {
		s[0] += uint32(seed >> 32)
		s[1] += uint32(seed)
		s.mix()
	}
	return s
}

func (s *hashState) mix() {
	for i, turn := range [...]int{4, 6, 8, 16, 19, 4} {
		a, b, c := &s[i%3], &s[(i+1)%3], &s[(i+2)%3]
		*a = (*a - *c) ^ bits.RotateLeft32(*c, turn)
		*c += *b
	}
}

func (s *hashState) finish() int64 {
	for i, turn := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		b, c := s[(i+1)%3], &s[(i+2)%3]
		*c = (*c ^ b) - bits.RotateLeft32(b, turn)
	}
	return int64(s[1])<<32 | int64(s[2])
}

func hashWord(w uint32, seed int64) int64 {
	s := newHashState(4, seed)
	s[0] += w
	return s.finish()
}

func hashBytes(data []byte, seed int64) int64 {
	const blockSize = 12
	s := newHashState(len(data), seed)
	for ; len(data) >= blockSize; data = data[blockSize:] {
		for i := range s {
			s[i] += binary.LittleEndian.Uint32(data[4*i:])
		}
		s.mix()
	}
	var last [blockSize]byte
	copy(last[:], data)
	s[0] += binary.LittleEndian.Uint32(last[:])
	s[1] += binary.LittleEndian.Uint32(last[4:])
	s[2] += binary.LittleEndian.Uint32(last[8:]) << 8
	return s.finish()
}
