package delta

import (
	"math/bits"
	"sync"

	"github.com/weirdb/weir/changelog"
)

const (
	filterBytesPerItem = 2
	// filteredItems is the length from which a run gets a filter. A shorter one is searched as quickly.
	filteredItems = 64
)

// A filter is a Bloom filter of a run's keys, in which each key sets four bits of one word.
// The first lookup makes it, since most runs never have one.
type filter struct {
	once  sync.Once
	words []uint64
}

// place returns the word and the bits of a key's hash.
func (f *filter) place(hash uint64) (word *uint64, mask uint64) {
	index, _ := bits.Mul64(hash, uint64(len(f.words)))
	return &f.words[index], 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63)
}

// mayHave is false only if the run has no item whose key has the given hash.
func (r *Run) mayHave(hash uint64) bool {
	if r.Len() < filteredItems {
		return true
	}
	r.filter.once.Do(r.fillFilter)
	word, mask := r.filter.place(hash)
	return *word&mask == mask
}

func (r *Run) fillFilter() {
	r.filter.words = make([]uint64, r.Len()*filterBytesPerItem/8)
	for i := range r.Len() {
		word, mask := r.filter.place(changelog.Hash(keyOf(r.stored(i))))
		*word |= mask
	}
}

// Under returns the sum of the runs' items under one whole key, as Ranges does.
func Under(runs []*Run, key []byte) []Source {
	var spans []span
	hash := changelog.Hash(key)
	for _, r := range runs {
		if r.mayHave(hash) {
			spans = appendSpan(spans, r.under(key))
		}
	}
	return sourcesOf(spans)
}
