package disk

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// A longModel is a database beside a map of what it should hold, under longPrefix.
type longModel struct {
	*rand.Rand
	t      *testing.T
	db     *DB
	values map[string]string
}

var longPrefix = []byte("o")

func newLongModel(t *testing.T, seed uint64, fs vfs.FS, dir string) *longModel {
	m := &longModel{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, values: map[string]string{}}
	var err error
	m.db, err = Open(Options{
		FS: fs, Dir: fs.PathJoin(dir, "db"), TempDir: fs.PathJoin(dir, "tmp"), MemoryBytes: 1 << 20,
		IngestBytes: 1 << (seed % 2 * 30), Logger: slog.New(slog.DiscardHandler),
	})
	m.check(err)
	t.Cleanup(func() { m.check(m.db.Close()) })
	return m
}

func (m *longModel) check(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

// key returns one of a few hundred keys. Most are long, or nearly so, and share a head with others.
func (m *longModel) key() string {
	length := []int{0, headBytes - 4, headBytes - 2, headBytes + 100}[m.IntN(4)]
	if m.IntN(15) == 0 {
		length = headBytes + pieceBytes - 3
	}
	key := strings.Repeat("\xff", length)
	for range m.IntN(5) {
		key += []string{"\x00", "a", "\xff"}[m.IntN(3)]
	}
	return key
}

func (m *longModel) valueBytes() int {
	if m.IntN(20) == 0 {
		return m.IntN(3 * pieceBytes)
	}
	return m.IntN(3)
}

func (m *longModel) commit() {
	w := new(Write)
	if m.IntN(3) == 0 {
		lo, hi := m.key(), m.key()
		w.Deletes = []Span{{slices.Concat(longPrefix, []byte(lo)), slices.Concat(longPrefix, []byte(hi))}}
		maps.DeleteFunc(m.values, func(key, _ string) bool { return lo <= key && key < hi })
	}
	ops := map[string]Op{}
	for range m.IntN(60) {
		ops[m.key()] = Op(m.IntN(3))
	}
	var changes Changes
	for _, key := range slices.Sorted(maps.Keys(ops)) {
		value := strings.Repeat(fmt.Sprint(m.IntN(10)), m.valueBytes())
		changes = append(changes, Change{Key: []byte(key), Value: []byte(value), Op: ops[key]})
		switch ops[key] {
		case Set:
			m.values[key] = value
		case Append:
			m.values[key] += value
		case Delete:
			delete(m.values, key)
		}
	}
	w.Add(longPrefix, changes)
	m.check(m.db.Commit(w))
}

// compare makes random lookups and scans in a view that should show the given values.
func (m *longModel) compare(view *View, values map[string]string) {
	m.t.Helper()
	getter, seeker := view.Cursor(longPrefix), view.Cursor(longPrefix)
	defer getter.Close()
	defer seeker.Close()
	sorted := slices.Sorted(maps.Keys(values))
	for range 40 {
		lo, hi, reverse := m.key(), m.key(), m.IntN(2) == 0
		value, ok, err := getter.Get([]byte(lo))
		m.check(err)
		if want, exists := values[lo]; ok != exists || string(value) != want {
			m.t.Fatalf("a key of %d bytes has %.20q (%t), want %.20q (%t)", len(lo), value, ok, want, exists)
		}
		var got, want []string
		for _, key := range sorted {
			if lo <= key && key < hi {
				want = append(want, key+"="+values[key])
			}
		}
		for ok := seeker.Seek([]byte(lo), append([]byte{}, hi...), reverse); ok; ok = seeker.Next() {
			got = append(got, string(seeker.Key())+"="+string(seeker.Value()))
		}
		m.check(seeker.Err())
		if reverse {
			slices.Reverse(got)
		}
		if !slices.Equal(got, want) {
			m.t.Fatalf("a scan (reverse: %t) gave %d keys, want %d, or they differ", reverse, len(got), len(want))
		}
	}
}

// verify compares the present state, and checks that Pebble holds no key that is much longer than a head.
func (m *longModel) verify() {
	m.t.Helper()
	view := m.db.View()
	defer view.Release()
	m.compare(view, m.values)
	c := view.verbatimCursor()
	defer c.Close()
	for ok := c.Seek(nil, []byte(spillPrefix), false); ok; ok = c.Next() {
		if len(c.Key()) > headBytes+4*labelDigits {
			m.t.Fatalf("Pebble has a key of %d bytes", len(c.Key()))
		}
	}
	m.check(c.Err())
}

// deleteEach deletes the keys one by one, which must leave no piece behind.
func (m *longModel) deleteEach() {
	var changes Changes
	for _, key := range slices.Sorted(maps.Keys(m.values)) {
		changes = append(changes, Change{Key: []byte(key), Op: Delete})
	}
	m.write(changes)
	view := m.db.View()
	defer view.Release()
	c := view.verbatimCursor()
	defer c.Close()
	if c.Seek(nil, []byte(spillPrefix), false) {
		m.t.Fatalf("a key of %d bytes is left", len(c.Key()))
	}
}

func TestLongKeysEqualAModel(t *testing.T) {
	seeds := uint64(6)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		m := newLongModel(t, seed, vfs.NewMem(), "")
		for range 15 {
			older, then := m.db.View(), maps.Clone(m.values)
			m.commit()
			m.verify()
			m.compare(older, then)
			older.Release()
		}
		m.deleteEach()
	}
}

func TestLongKeysOfFormat1GetLabelsOnce(t *testing.T) {
	for seed := range uint64(4) {
		m := newLongModel(t, seed, vfs.NewMem(), "")
		for i := range 200 {
			key, value := m.key(), fmt.Sprint(i)
			m.values[key] += value
			m.check(pebbleOf(m.db).Merge(slices.Concat(longPrefix, []byte(key)), []byte(value), pebble.NoSync))
		}
		for range 3 {
			m.check(m.db.LabelLongKeys())
			m.verify()
			m.commit()
		}
	}
}

func TestAnArchiveKeepsLongKeys(t *testing.T) {
	m, restored := newLongModel(t, 0, vfs.NewMem(), ""), newLongModel(t, 1, vfs.Default, t.TempDir())
	m.check(m.db.LabelLongKeys())
	for range 5 {
		m.commit()
	}
	f, err := os.Create(filepath.Join(t.TempDir(), "archive"))
	m.check(err)
	view := m.db.View()
	defer view.Release()
	m.check(errors.Join(Archive(t.Context(), view, f, func() error { return nil }), f.Close()))
	m.check(restored.db.Unarchive(f.Name(), nil))
	m.check(restored.db.LabelLongKeys())
	restored.values = m.values
	restored.verify()
}

func TestThePiecesOfAKeyShareAFile(t *testing.T) {
	m := newLongModel(t, 0, vfs.NewMem(), "")
	m.write(Changes{{Key: make([]byte, fileBytes/2)}})
	if files := pebbleOf(m.db).Metrics().Total().TablesCount; files != 1 {
		t.Errorf("the key is in %d files", files)
	}
}

// siblings returns changes to keys that have the same head.
func siblings(count int) (changes Changes) {
	for i := range count {
		changes = append(changes, Change{Key: fmt.Appendf(bytes.Repeat([]byte("x"), headBytes), "%04d", i)})
	}
	return changes
}

func (m *longModel) write(changes Changes) {
	w := new(Write)
	w.Add(longPrefix, changes)
	m.check(m.db.Commit(w))
}

func TestSearchesStepOverNewerKeysOnlyAFewTimes(t *testing.T) {
	const keys = 1000
	m := newLongModel(t, 0, vfs.NewMem(), "")
	changes := siblings(keys)
	m.write(Changes{changes[0], changes[keys/2]})
	view := m.db.View()
	defer view.Release()
	m.write(changes)
	c := view.Cursor(longPrefix)
	defer c.Close()
	c.unfiltered = true // or the cursor would reset its counts
	for i, change := range changes {
		_, ok, err := c.Get(change.Key)
		m.check(err)
		if ok != (i%(keys/2) == 0) {
			t.Fatalf("key %d: found %t", i, ok)
		}
	}
	if steps := c.iter.Stats().InternalStats.PointCount; steps > 20*keys {
		t.Errorf("%d searches stepped over %d keys", keys, steps)
	}
}

func TestALongKeyIsFoundInFewSeeks(t *testing.T) {
	doublings := 10
	if testing.Short() {
		doublings = 7
	}
	keys, mostSeeks := 1<<doublings, 2*(doublings+2)
	m := newLongModel(t, 0, vfs.NewMem(), "")
	changes := siblings(keys)
	m.write(changes)
	view := m.db.View()
	defer view.Release()
	for _, change := range changes {
		c := view.Cursor(longPrefix)
		_, ok, err := c.Get(change.Key)
		stats := c.iter.Stats()
		c.Close()
		m.check(err)
		seeks := stats.ForwardSeekCount[pebble.InterfaceCall] + stats.ReverseSeekCount[pebble.InterfaceCall]
		if !ok || seeks > mostSeeks {
			t.Fatalf("key %s: found %t, in %d seeks", change.Key[headBytes:], ok, seeks)
		}
	}
}
