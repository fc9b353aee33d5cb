package decode

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/weirdb/weir/connector/internal/jsonscan"
)

// Debezium sends an update of the primary key as a delete and a create. Each has the other's key in a header.
const (
	headerNewKey = "__debezium.newkey"
	headerOldKey = "__debezium.oldkey"
)

// keyChange returns the Change of a Link for a message that has the given header, and else zero.
// Both halves have the same place in PostgreSQL's log. Where that is not sent, the two keys stand for it.
func (d *Decoder) keyChange(message int32, header string, source []byte) uint64 {
	other := d.header(message, header)
	if other == nil {
		return 0
	}
	if lsn := pluck(source, `"lsn"`); lsn != nil {
		return stableHash(lsn) | 1
	}
	other, _, _ = d.openJSON(other) // A header that cannot be read matches no other half.
	keys := [2]uint64{hashKey(other), hashKey(d.openKey(message).text)}
	if header == headerNewKey {
		keys[0], keys[1] = keys[1], keys[0]
	}
	return (31*keys[0] + keys[1]) | 1
}

// hashKey hashes the values of a key, whatever its spacing and whether or not it is an object.
func hashKey(key []byte) (hash uint64) {
	if !isObject(key) {
		return stableHash(unquoted(key))
	}
	for w := jsonscan.Walk(key, 0); w.Next(); {
		hash = 1021*hash + stableHash(unquoted(w.Take()))
	}
	return hash
}

// stableHash is the same in every process, since a restart may come between the two halves.
func stableHash(b []byte) uint64 {
	sum := sha256.Sum256(b)
	return binary.BigEndian.Uint64(sum[:])
}
