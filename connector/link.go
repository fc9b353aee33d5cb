package connector

import (
	"cmp"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/formats"
	"github.com/weirdb/weir/sql"
)

// What a change leaves to its table's stored rows.
type (
	// A Link relates a row of a chunk to the stored rows in a way that its primary key does not.
	Link = decode.Link
	// A KeyDigest stands for a message's key.
	KeyDigest = decode.KeyDigest
	// A WALPlace is where a change lies in PostgreSQL's write-ahead log.
	WALPlace = decode.WALPlace
)

// The values of a Link's Naming and Half, and of a Cell's Kind.
const (
	ByValue      = decode.ByValue
	ByKeyMembers = decode.ByKeyMembers
	ByBareKey    = decode.ByBareKey
	Unnamed      = decode.Unnamed

	OldKey       = decode.OldKey
	NewKey       = decode.NewKey
	NewKeyAtOnce = decode.NewKeyAtOnce

	Kept            = feed.Kept
	NullUnlessLarge = feed.NullUnlessLarge
)

// MaxPayload bounds the bytes of a message that a dead letter keeps.
const MaxPayload = decode.MaxPayload

// WholeRowsAdvice says what makes a relation's upstream send every column of an update.
func WholeRowsAdvice(obj *catalog.Object) string {
	return formats.Envelope(obj.Connector).WholeRowsAdvice()
}

// SameTransactions reports whether two relations follow one topic of upstream transactions.
func SameTransactions(a, b *catalog.Object) bool {
	return transactionTopic(a) != "" && transactionTopic(a) == transactionTopic(b)
}

// Advice tells of the upstream settings that the messages so far show to be losing values. It is empty if there are none.
func (r *Reader) Advice() string {
	if r.member == nil {
		return r.spec.Advice()
	}
	return cmp.Or(r.member.doubt(), r.spec.Advice())
}

// Refuse takes note of a message that was decoded but that its table cannot apply. It returns
// the fault that stops the source just before it, or nil if it is to be a dead letter.
func (r *Reader) Refuse(partition int32, offset int64, cause string) *sql.Error {
	if !r.spec.Strict {
		return nil
	}
	fault := stoppedAt(partition, offset, "applied", cause)
	if r.member != nil {
		r.member.group.owner.mu.Lock()
		defer r.member.group.owner.mu.Unlock()
		r.member.failed = fault
	}
	return fault
}

// stoppedAt returns the fault of a source that stops at a message which cannot be decoded or applied.
func stoppedAt(partition int32, offset int64, participle, cause string) *sql.Error {
	return sql.Errorf(sql.DataException, "the message at offset %d of partition %d cannot be %s: %s", offset, partition, participle, cause).
		WithHint("Once the cause is put right, ALTER ... RESUME tries it again. SET (on_error = 'skip') sends such messages to weir.dead_letters.")
}
