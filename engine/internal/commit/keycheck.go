package commit

import (
	"bytes"
	"cmp"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/indexing"
	"github.com/weirdb/weir/engine/internal/keyed"
	"github.com/weirdb/weir/storage"
)

// A keyCheck goes through net changes in the order of a unique key. Each retraction is of a row that is stored.
type keyCheck struct {
	key *catalog.Object
	// stored is nil if no stored row can be in the way.
	stored *storage.Finder
	keys   changelog.Keys
	// changes counts all that have been taken.
	changes int64

	// current is the present key, with the row that is inserted under it, if its batch is not nil. freed says that one is retracted.
	current claim
	freed   bool
	// claims lists the earlier keys that no stored row may have, and that have not been looked up.
	claims []claim
	arena  keyed.Arena
}

// A claim is a row that is inserted under a key.
type claim struct {
	key   []byte
	batch *changelog.Batch
	row   int
}

func (k *keyCheck) take(b *changelog.Batch) error {
	k.changes += change.CountChanges(b)
	k.keys.Encode(b, k.key.Key)
	for i, weight := range b.Weights {
		if indexing.Exempt(k.key, b, i) {
			continue
		}
		if !bytes.Equal(k.keys.At(i), k.current.key) {
			k.endKey()
			k.current.key = append(k.current.key[:0], k.keys.At(i)...)
		}
		switch {
		case weight < 0:
			k.freed = true
		case weight > 1 || k.current.batch != nil:
			return cmp.Or[error](k.checkClaims(), DuplicateKey(k.key, b, i))
		default:
			k.current.batch, k.current.row = b, i
		}
	}
	return k.checkClaims()
}

// endKey notes the present key's claim, if it has one.
func (k *keyCheck) endKey() {
	if k.current.batch != nil && !k.freed && k.stored != nil {
		k.claims = append(k.claims, claim{k.arena.Copy(k.current.key), k.current.batch, k.current.row})
	}
	k.current.batch, k.freed = nil, false
}

// checkClaims refuses the first row that is inserted under a key which a stored row keeps.
func (k *keyCheck) checkClaims() error {
	claims := k.claims
	if len(claims) == 0 {
		return nil
	}
	k.claims = claims[:0]
	first := len(claims)
	err := k.stored.Find(len(claims), func(i int) []byte { return claims[i].key }, func(i int, _ []byte) error {
		first = min(first, i)
		return nil
	})
	if err == nil && first < len(claims) {
		return DuplicateKey(k.key, claims[first].batch, claims[first].row)
	}
	return err
}
