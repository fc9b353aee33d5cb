package debezium

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/jsonscan"
)

// Debezium sends an update of the primary key as a delete and a create. Each has the other's key in a header.
const (
	headerNewKey = "__debezium.newkey"
	headerOldKey = "__debezium.oldkey"
)

// MarkNewKey marks the upsert that was added last, if its message is the second half of a change of key.
func (d *Reader) MarkNewKey(message int32) {
	if change := d.keyChange(message, headerOldKey, nil); change != 0 {
		link := d.LastLink()
		link.Half, link.Change = decode.NewKey, change
	}
}

// MarkOldKey marks the delete that was added last, if its message is the first half of a change of key.
func (d *Reader) MarkOldKey(message int32) {
	if change := d.keyChange(message, headerNewKey, nil); change != 0 {
		link := d.LastLink()
		link.Half, link.Change = decode.OldKey, change
	}
}

// keyChange returns the Change of a Link for a message that has the given header, and else zero.
// Both halves have the same place in PostgreSQL's log, which is lsn. Where that is not sent, the two keys stand for it.
func (d *Reader) keyChange(message int32, header string, lsn []byte) uint64 {
	other := d.Header(message, header)
	if other == nil {
		return 0
	}
	if lsn != nil {
		return stableHash(lsn) | 1
	}
	other, _, _ = d.OpenJSON(other) // A header that cannot be read matches no other half.
	keys := [2]uint64{hashKey(other), hashKey(d.OpenKey(message).Text)}
	if header == headerNewKey {
		keys[0], keys[1] = keys[1], keys[0]
	}
	return (31*keys[0] + keys[1]) | 1
}

// hashKey hashes the values of a key, whatever its spacing and whether or not it is an object.
func hashKey(key []byte) (hash uint64) {
	if !jsonscan.IsObject(key) {
		return stableHash(jsonscan.Unquoted(key))
	}
	for w := jsonscan.Walk(key, 0); w.Next(); {
		hash = 1021*hash + stableHash(jsonscan.Unquoted(w.Take()))
	}
	return hash
}

// stableHash is the same in every process, since a restart may come between the two halves.
func stableHash(b []byte) uint64 {
	sum := sha256.Sum256(b)
	return binary.BigEndian.Uint64(sum[:])
}
