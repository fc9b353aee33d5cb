package disk

import (
	"encoding/binary"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// Range deletes must be cut at the boundaries of ingested files, and spare the writes beside them.
func TestCommitEqualsModel(t *testing.T) {
	for seed := range uint64(6) {
		r := rand.New(rand.NewPCG(seed, 0))
		db, err := Open(Options{
			FS: vfs.NewMem(), Dir: "db", TempDir: "tmp", MemoryBytes: 1 << 20,
			IngestBytes: 1 << (seed % 3 * 10), Logger: slog.New(slog.DiscardHandler),
		})
		if err != nil {
			t.Fatal(err)
		}
		model := map[string]int{}
		for range 8 {
			if err := db.Commit(randomWrite(r, model)); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			if got := lengths(t, db); !maps.Equal(got, model) {
				t.Fatalf("seed %d: values have lengths %v, want %v", seed, got, model)
			}
		}
		if err := db.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

// randomWrite returns a write, and applies it to a model of the values' lengths.
func randomWrite(r *rand.Rand, model map[string]int) *Write {
	const sections, keys = 6, 8
	w := new(Write)
	for range r.IntN(3) {
		bound := func() []byte { return binary.BigEndian.AppendUint16(nil, uint16(r.IntN(sections)<<8|r.IntN(keys))) }
		span := Span{bound(), bound()}
		w.Deletes = append(w.Deletes, span)
		maps.DeleteFunc(model, func(key string, _ int) bool { return key >= string(span.Lo) && key < string(span.Hi) })
	}
	for _, section := range r.Perm(sections) {
		var changes Changes
		for k := r.IntN(keys); k < keys; k += 1 + r.IntN(3) {
			c := Change{Key: []byte{byte(k)}, Value: make([]byte, r.IntN(sharedFileBytes)), Op: Op(r.IntN(3))}
			changes = append(changes, c)
			switch key := string([]byte{byte(section), byte(k)}); c.Op {
			case Set:
				model[key] = len(c.Value)
			case Append:
				model[key] += len(c.Value)
			case Delete:
				delete(model, key)
			}
		}
		w.Add([]byte{byte(section)}, changes)
		added := &w.Sections[len(w.Sections)-1]
		added.Apart, added.Compressed = r.IntN(3) == 0, r.IntN(3) == 0
	}
	return w
}

func lengths(t *testing.T, db *DB) map[string]int {
	view := db.View()
	defer view.Release()
	c := view.Cursor(nil)
	defer c.Close()
	found := map[string]int{}
	for ok := c.Seek(nil, []byte{0xff}, false); ok; ok = c.Next() {
		found[string(c.Key())] = len(c.Value())
	}
	if c.Err() != nil {
		t.Fatal(c.Err())
	}
	return found
}

func TestAWideValueSharesNoFileWithEarlierSections(t *testing.T) {
	db, err := Open(Options{FS: vfs.NewMem(), Dir: "db", TempDir: "tmp", MemoryBytes: 1 << 20, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	w := new(Write)
	w.Add([]byte("a"), Changes{{Key: []byte("small")}})
	w.Add([]byte("b"), Changes{{Key: []byte("wide"), Value: make([]byte, wideBytes)}})
	w.Add([]byte("c"), Changes{{Key: []byte("small")}})
	if err := db.Commit(w); err != nil {
		t.Fatal(err)
	}
	if files := pebbleOf(db).Metrics().Total().TablesCount; files != 3 {
		t.Errorf("the three values are in %d files", files)
	}
}

func TestASectionThatIsApartSpansNoEarlierKey(t *testing.T) {
	db, err := Open(Options{FS: vfs.NewMem(), Dir: "db", TempDir: "tmp", MemoryBytes: 1 << 20, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	w := &Write{Deletes: []Span{{[]byte("log1"), []byte("log3")}}}
	w.Add([]byte("log"), Changes{{Key: []byte("9")}})
	w.Sections[0].Apart = true
	if err := db.Commit(w); err != nil {
		t.Fatal(err)
	}
	between, err := pebbleOf(db).SSTables(pebble.WithKeyRangeFilter([]byte("log4"), []byte("log8")))
	if files := len(slices.Concat(between...)); err != nil || files != 0 {
		t.Errorf("%d files span the keys between the deleted ones and the new (%v)", files, err)
	}
}
