package change_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/sql"
)

// Whatever the order of the changes, those that are said to agree in a column must cancel in it.
func TestRowsThatDoNotDifferInAColumnCancelInIt(t *testing.T) {
	types, cancelled := []sql.Type{sql.Int8.Type(), sql.Text.Type()}, 0
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		batches := []*changelog.Batch{changelog.NewBatch(types, 0), changelog.NewBatch(types, 0)}
		for _, b := range batches {
			for range r.IntN(12) {
				number := []sql.Value{sql.Null, sql.WordValue(0), sql.WordValue(1)}[r.IntN(3)]
				text := []sql.Value{sql.Null, sql.TextValue(""), sql.TextValue("a")}[r.IntN(3)]
				b.AppendValues([]int64{-1, -1, 1, 1, 2, -2}[r.IntN(6)], number, text)
			}
		}
		sums := map[string]int64{}
		for i, differences := range change.Differences(batches) {
			for row, differing := range differences {
				for column, value := range batches[i].Row(row) {
					if differing&incremental.ColumnBit(column) == 0 {
						sums[fmt.Sprint(column, value)] += batches[i].Weights[row]
						cancelled++
					}
				}
			}
		}
		for value, sum := range sums {
			if sum != 0 {
				t.Fatalf("seed %d: %d copies of %s are left out", seed, sum, value)
			}
		}
	}
	if cancelled < 200 {
		t.Errorf("only %d values cancelled", cancelled)
	}
}
