package changelog

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql"
)

func TestAKeyIndexNumbersKeysAsTheyCome(t *testing.T) {
	var index KeyIndex
	var keys Keys
	for seed := range uint64(9) {
		r := rand.New(rand.NewPCG(seed, 0))
		// The keys have no column, one width, or many widths.
		columns := [][]int{nil, {0}, {0, 1}}[seed%3]
		index.Reset()
		model := map[string]int32{}
		for range 20 {
			b := NewBatch(testTypes[:2], 0)
			for range r.IntN(2000) {
				b.AppendValues(1, sql.WordValue(r.Int64N(9000)), sql.TextValue(strings.Repeat("x", r.IntN(2))))
			}
			keys.Encode(b, columns)
			numbers := make([]int32, b.Len())
			index.AddAll(&keys, numbers)
			for row, number := range numbers {
				key := keys.At(row)
				if _, known := model[string(key)]; !known {
					model[string(key)] = int32(len(model))
				}
				if number != model[string(key)] || index.Find(key) != int(number) || string(index.Key(int(number))) != string(key) {
					t.Fatalf("seed %d: key %x has the number %d, want %d", seed, key, number, model[string(key)])
				}
			}
		}
		if number, added := index.Add([]byte("another")); !added || number != len(model) || index.Find([]byte("absent")) != -1 {
			t.Fatalf("seed %d: a new key has the number %d, want %d", seed, number, len(model))
		}
	}
}
