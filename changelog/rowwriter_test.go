package changelog

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestARowWriterWritesWhatAppendRowDoes(t *testing.T) {
	for seed := range uint64(200) {
		b := randomBatch(rand.New(rand.NewPCG(seed, 0)), int(seed/2))
		if seed%2 == 0 {
			for _, v := range b.Columns {
				v.Nulls = nil // Each NULL becomes a zero or an empty text.
			}
		}
		var w RowWriter
		var want []byte
		room := w.Use(b)
		got := make([]byte, 0, room)
		for row := range b.Len() {
			got, want = w.Append(got, row), AppendRow(want, b.Columns, row)
		}
		if !bytes.Equal(got, want) || cap(got) != room {
			t.Fatalf("seed %d: wrote %x in %d bytes of room, want %x in %d", seed, got, cap(got), want, room)
		}
	}
}
