package delta

import (
	"math"
	"math/bits"
	"sync"

	"github.com/weirdb/weir/changelog"
)

const (
	filterBytesPerItem = 2
	// filteredItems is the length from which a run gets filters. A shorter one is searched as quickly.
	filteredItems = 64
)

// filteredBytes says how much of each key goes into each of a run's filters: one integer, two, or all.
var filteredBytes = [...]int{changelog.WordKeySize, 2 * changelog.WordKeySize, math.MaxInt}

// wholeKeys is the filter that has all of each key.
const wholeKeys = len(filteredBytes) - 1

// A filter is a Bloom filter of the starts of a run's keys, in which each sets four bits of one word.
// The first lookup that can use it makes it. Most runs never have one, and few have two.
type filter struct {
	once  sync.Once
	words []uint64
}

// place returns the word and the bits of a hash.
func (f *filter) place(hash uint64) (word *uint64, mask uint64) {
	index, _ := bits.Mul64(hash, uint64(len(f.words)))
	return &f.words[index], 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63)
}

func hashFor(filter int, key []byte) uint64 {
	return changelog.Hash(key[:min(len(key), filteredBytes[filter])])
}

// mayHave is false only if no key of the run has the given hash for one of the filters.
func (r *Run) mayHave(filter int, hash uint64) bool {
	if r.Len() < filteredItems {
		return true
	}
	f := &r.filters[filter]
	f.once.Do(func() {
		f.words = make([]uint64, r.Len()*filterBytesPerItem/8)
		for i := range r.Len() {
			word, mask := f.place(hashFor(filter, keyOf(r.stored(i))))
			*word |= mask
		}
	})
	word, mask := f.place(hash)
	return *word&mask == mask
}

// Under returns the sum of the runs' items under one whole key, as Ranges does.
func Under(runs []*Run, key []byte) []Source { return filtered(runs, key, wholeKeys) }

// StartingWith is Under for the keys that start with some columns.
func StartingWith(runs []*Run, prefix []byte) []Source {
	return filtered(runs, prefix, min(len(prefix)/changelog.WordKeySize, wholeKeys)-1)
}

// filtered returns the items whose keys start with a prefix. It asks one filter of each run, unless that is negative.
func filtered(runs []*Run, prefix []byte, filter int) []Source {
	if len(runs) == 0 {
		return nil
	}
	var spans []span
	hash := hashFor(max(filter, 0), prefix)
	for _, r := range runs {
		if filter < 0 || r.mayHave(filter, hash) {
			spans = appendSpan(spans, r.startingWith(prefix))
		}
	}
	return sourcesOf(spans)
}
