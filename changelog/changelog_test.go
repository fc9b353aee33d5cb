package changelog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/weirdb/weir/sql"
)

var testTypes = []sql.Type{sql.Int8.Type(), sql.Text.Type(), sql.Int4.Type()}

func randomBatch(r *rand.Rand, rows int) *Batch {
	words := []int64{0, 1, -1, 255, 1 << 24, -1 << 31, 1 << 40, math.MaxInt64, math.MinInt64}
	texts := []string{"", "a", "ab", "b", string(bytes.Repeat([]byte("long"), 60))}
	b := NewBatch(testTypes, rows)
	for range rows {
		row := []sql.Value{sql.WordValue(words[r.IntN(len(words))]), sql.TextValue(texts[r.IntN(len(texts))]), sql.WordValue(r.Int64N(2))}
		if i := r.IntN(8); i < len(row) {
			row[i] = sql.Null
		}
		b.AppendValues([]int64{-2, -1, 1, 3}[r.IntN(4)], row...)
	}
	return b
}

func totals(batches ...*Batch) map[string]int64 {
	sum := map[string]int64{}
	for _, b := range batches {
		for i, w := range b.Weights {
			sum[fmt.Sprint(b.Row(i))] += w
		}
	}
	maps.DeleteFunc(sum, func(_ string, w int64) bool { return w == 0 })
	return sum
}

func TestEncodingsRoundTrip(t *testing.T) {
	for seed := range uint64(20) {
		b := randomBatch(rand.New(rand.NewPCG(seed, 0)), int(seed)*10)
		byRow := b.Empty(0)
		var rows [][]byte
		for i, w := range b.Weights {
			row := AppendRow(nil, b.Columns, i)
			byRow.AppendEncoded(row, w)
			rows = append(rows, row)
			if got, want := fmt.Sprint(RowValue(row, 1, testTypes[1])), fmt.Sprint(b.Row(i)[1]); got != want {
				t.Fatalf("seed %d: field %s, want %s", seed, got, want)
			}
		}
		stored := AppendBatch(nil, b)
		whole, rest, err := DecodeBatch(append(stored, 7))
		if err != nil || len(rest) != 1 {
			t.Fatalf("seed %d: %v, %d bytes left", seed, err, len(rest))
		}
		for _, decoded := range []*Batch{byRow, whole, DecodeRows(testTypes, rows, b.Weights)} {
			if !maps.Equal(totals(decoded), totals(b)) {
				t.Fatalf("seed %d: rows changed", seed)
			}
		}
		for n := range stored {
			if _, _, err := DecodeBatch(stored[:n]); !errors.Is(err, ErrMalformed) {
				t.Fatalf("seed %d: %d of %d bytes gave %v", seed, n, len(stored), err)
			}
		}
	}
}

func TestRowKeepsItsBytesWhenAColumnIsAdded(t *testing.T) {
	b := NewBatch(testTypes, 1)
	b.AppendValues(1, sql.WordValue(5), sql.TextValue(""), sql.Null)
	if narrow, wide := AppendRow(nil, b.Columns[:2], 0), AppendRow(nil, b.Columns, 0); !bytes.Equal(narrow, wide) {
		t.Fatalf("%x became %x", narrow, wide)
	}
}

func compareRows(a, b []sql.Value, order []Order) int {
	for _, o := range order {
		x, y := a[o.Column], b[o.Column]
		c, flip := cmp.Or(cmp.Compare(x.Word, y.Word), bytes.Compare(x.Bytes, y.Bytes)), o.Desc
		if x.Null != y.Null {
			c, flip = 1, y.Null != o.NullsFirst
		}
		if flip {
			c = -c
		}
		if c != 0 {
			return c
		}
	}
	return 0
}

func TestKeysSortAsTheirRows(t *testing.T) {
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 0))
		b, order := randomBatch(r, 40), Ascending(r.Perm(3))
		for i := range order {
			order[i].Desc, order[i].NullsFirst = r.IntN(2) == 0, r.IntN(2) == 0
		}
		for i := range b.Len() {
			for j := range b.Len() {
				got := bytes.Compare(AppendOrderedKey(nil, b, order, i), AppendOrderedKey(nil, b, order, j))
				if want := compareRows(b.Row(i), b.Row(j), order); got != want {
					t.Fatalf("seed %d: %v against %v under %v: %d, want %d", seed, b.Row(i), b.Row(j), order, got, want)
				}
			}
		}
	}
}

func TestBatchKeysEqualRowKeys(t *testing.T) {
	var keys Keys
	for seed := range uint64(40) {
		b := randomBatch(rand.New(rand.NewPCG(seed, 0)), 4)
		for _, columns := range [][]int{{}, {2, 0}, {1, 2}} {
			keys.Encode(b, columns)
			for i := range b.Len() {
				if want := AppendKey(nil, b, columns, i); !bytes.Equal(keys.At(i), want) {
					t.Fatalf("seed %d: %x, want %x", seed, keys.At(i), want)
				}
			}
			if allocs := testing.AllocsPerRun(2, func() { keys.Encode(b, columns) }); allocs > 0 {
				t.Fatalf("%v allocations", allocs)
			}
		}
	}
}

func TestConsolidateKeepsTotalsAndRetractsFirst(t *testing.T) {
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		in := []*Batch{randomBatch(r, 300), randomBatch(r, 50)}
		out, want := Consolidate(in), totals(in...)
		if !maps.Equal(totals(out...), want) {
			t.Fatalf("seed %d: totals changed", seed)
		}
		rows, inserted := 0, false
		for _, b := range out {
			for _, w := range b.Weights {
				if w < 0 && inserted {
					t.Fatalf("seed %d: a retraction follows an insertion", seed)
				}
				rows, inserted = rows+1, w > 0
			}
		}
		if rows != len(want) {
			t.Fatalf("seed %d: %d rows for %d distinct ones", seed, rows, len(want))
		}
	}
}
