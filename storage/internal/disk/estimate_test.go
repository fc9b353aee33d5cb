package disk

import (
	"encoding/binary"
	"log/slog"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Under the race detector, this also shows that a size may be asked for while Pebble picks its compactions.
func TestSizeWhileFilesAreAdded(t *testing.T) {
	const files, valueBytes = 300, 4096
	db, err := Open(Options{FS: vfs.NewMem(), Dir: "db", TempDir: "tmp", MemoryBytes: 1 << 20, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	key := func(i int) []byte { return binary.BigEndian.AppendUint32([]byte("a"), uint32(i)) }
	size := func(span Span) int64 {
		size, err := db.Size(span)
		if err != nil {
			t.Error(err)
		}
		return size
	}

	var readers sync.WaitGroup
	for i := range files {
		readers.Go(func() { size(PrefixSpan([]byte("a"))) })
		w := new(Write)
		w.Add(nil, Changes{{Key: key(i), Value: make([]byte, valueBytes)}})
		if err := db.Commit(w); err != nil {
			t.Error(err)
		}
	}
	readers.Wait()

	for _, n := range []int{0, 1, 100} {
		if got := size(Span{key(files - n), key(files + 1)}); got < int64(n*valueBytes) || got > int64(2*n*valueBytes) {
			t.Errorf("%d values of %d bytes take %d", n, valueBytes, got)
		}
	}
}
