package changelog

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirdb/weir/sql"
)

// mixedBatch returns narrow rows, among which a few have up to twice BatchBytes.
func mixedBatch(r *rand.Rand) *Batch {
	b := NewBatch(testTypes, 0)
	for i := range 3000 {
		text := sql.Value{Null: i%7 == 0}
		if !text.Null && r.IntN(150) == 0 {
			text.Bytes = bytes.Repeat([]byte("x"), r.IntN(2*BatchBytes))
		}
		b.AppendValues(int64(1-2*(i%2)), sql.WordValue(int64(i)), text, sql.Null)
	}
	return b
}

// encodedRows checks that each batch is within the bounds, and returns the rows of all, with their weights.
func encodedRows(t *testing.T, batches []*Batch, bounded bool) (rows []string) {
	for _, b := range batches {
		if size := b.BytesIn(0, b.Len()-1); bounded && (b.Len() > BatchRows || size >= 2*BatchBytes) {
			t.Errorf("a batch has %d rows, and %d bytes before its last", b.Len(), size)
		}
		for row, weight := range b.Weights {
			rows = append(rows, string(AppendRow([]byte{byte(weight)}, b.Columns, row)))
		}
	}
	return rows
}

func TestPartsAreBoundedAndKeepTheRows(t *testing.T) {
	b := mixedBatch(rand.New(rand.NewPCG(1, 1)))
	got := encodedRows(t, slices.Collect(b.Parts(BatchRows)), true)
	if !slices.Equal(got, encodedRows(t, []*Batch{b}, false)) {
		t.Error("the parts do not have the batch's rows")
	}
}

func TestConsolidatedBatchesAreBoundedInBytes(t *testing.T) {
	input := []*Batch{mixedBatch(rand.New(rand.NewPCG(2, 2)))}
	got, want := encodedRows(t, Consolidate(input), true), encodedRows(t, input, false)
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Error("rows that are all distinct have changed")
	}
}
