package disk

import (
	"bytes"
	"encoding/binary"
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// cursorBeforeWrite returns a cursor on a view that has the old keys, and under which the later ones were then written.
func cursorBeforeWrite(t *testing.T, old, later [][]byte) *Cursor {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := Open(Options{FS: vfs.NewMem(), Dir: "db", TempDir: "tmp", MemoryBytes: 1 << 20, Logger: slog.New(slog.DiscardHandler)})
	check(err)
	prefix := []byte{1}
	write := func(keys [][]byte) {
		var changes Changes
		for _, key := range keys {
			changes = append(changes, Change{Key: key})
		}
		w := new(Write)
		w.Add(prefix, changes)
		check(db.Commit(w))
	}
	write(old)
	view := db.View()
	write(later)
	c := view.Cursor(prefix)
	t.Cleanup(func() {
		c.Close()
		view.Release()
		check(db.Close())
	})
	return c
}

func TestSeeksEqualAListOfKeys(t *testing.T) {
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		key := func() []byte { return []byte{byte(r.IntN(12)), 0, 0}[:1+r.IntN(3)] }
		keys := func(n int) (list [][]byte) {
			for range n {
				list = append(list, key())
			}
			slices.SortFunc(list, bytes.Compare)
			return slices.CompactFunc(list, bytes.Equal)
		}
		old := keys(1 + r.IntN(10))
		c := cursorBeforeWrite(t, old, keys(20))
		for range 500 {
			lo, hi, reverse := key(), key(), r.IntN(2) == 0
			if r.IntN(4) == 0 {
				hi = nil
			}
			want := slices.DeleteFunc(slices.Clone(old), func(k []byte) bool {
				return bytes.Compare(k, lo) < 0 || hi != nil && bytes.Compare(k, hi) >= 0
			})
			if reverse {
				slices.Reverse(want)
			}
			var got [][]byte
			most := 1 + r.IntN(12) // A scan may be left before its end.
			want = want[:min(len(want), most)]
			for ok := c.Seek(lo, hi, reverse); ok; ok = len(got) < most && c.Next() {
				got = append(got, slices.Clone(c.Key()))
			}
			if c.Err() != nil || !slices.EqualFunc(got, want, bytes.Equal) {
				t.Fatalf("seed %d: [%v, %v), reverse %t, gave %v and %v, want %v", seed, lo, hi, reverse, got, c.Err(), want)
			}
		}
	}
}

func TestSeeksStepOverNewerKeysOnce(t *testing.T) {
	const n = 2000
	var keys [][]byte
	for i := range uint16(n) {
		keys = append(keys, binary.BigEndian.AppendUint16(nil, i))
	}
	for _, visible := range [][][]byte{{keys[0], keys[n-1]}, {keys[n/2]}} {
		for _, reverse := range []bool{false, true} {
			c := cursorBeforeWrite(t, visible, keys)
			for i := 1; i <= n/2; i++ {
				lo, hi := keys[i], []byte(nil)
				if reverse {
					lo, hi = nil, keys[n-1-i]
				}
				c.Seek(lo, hi, reverse)
			}
			if points := c.iter.Stats().InternalStats.PointCount; points > 4*n {
				t.Errorf("keys %v, reverse %t: %d seeks stepped over %d keys", visible, reverse, n/2, points)
			}
		}
	}
}

func TestAnOverlayReadsPageAfterPageWithOneSeek(t *testing.T) {
	var keys [][]byte
	for i := range byte(100) {
		keys = append(keys, []byte{2 * i})
	}
	c := cursorBeforeWrite(t, keys, nil)
	o := NewOverlay([]*Cursor{c})
	// Each page starts three keys on, at a key or just before one.
	for i := byte(1); i < 100; i += 3 {
		if !o.Seek([]byte{2*i - i%2}, nil, false) || o.Key()[0] != 2*i {
			t.Fatalf("the page of key %d starts elsewhere", 2*i)
		}
		o.Next()
	}
	if o.Seek([]byte{199}, nil, false) {
		t.Errorf("key %d follows the last", o.Key())
	}
	if seeks := c.iter.Stats().ForwardSeekCount[pebble.InterfaceCall]; seeks != 1 {
		t.Errorf("the scan made %d seeks", seeks)
	}
	if !o.Seek([]byte{10}, nil, false) || o.Key()[0] != 10 || o.Seek([]byte{12}, []byte{12}, false) {
		t.Error("a seek backwards, or to an empty range, went wrong")
	}
}
