package storage

import (
	"encoding/binary"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage/internal/disk"
	"github.com/weirdb/weir/storage/simdisk"
)

var textLayout = Layout{Types: []sql.Type{sql.Text.Type()}}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openOn(t *testing.T, fs FS) *Store {
	t.Helper()
	s, err := Open(Options{Dir: "data", FS: fs, Logger: slog.New(slog.DiscardHandler)})
	succeed(t, err)
	return s
}

func textBatch(text string, weight int64) *changelog.Batch {
	b := changelog.NewBatch(textLayout.Types, 1)
	b.AppendValues(weight, sql.TextValue(text))
	return b
}

// These are the parts of a table in which format 1 keeps a bag's heads and rows.
const headPart, rowPart = 2, 4

var bagKey = []byte("key")

// bagPrefix returns the prefix of a part of owner 1's table 0.
func bagPrefix(part byte) []byte {
	return append(binary.BigEndian.AppendUint64(disk.State.Prefix(1), 0), part)
}

// storeAsFormat1 returns a disk on which relation 1, and a key of a bag, have the given rows, each as its own key.
func storeAsFormat1(t *testing.T, seed uint64, rows map[string]int64) *simdisk.Disk {
	fs := simdisk.New(seed)
	succeed(t, openOn(t, fs).Close())
	db, err := pebble.Open(fs.PathJoin("data", storeDir), &pebble.Options{FS: fs})
	succeed(t, err)
	// Format 1 has none of the blobs that say what has been upgraded.
	meta := disk.PrefixSpan([]byte(disk.MetaPrefix))
	succeed(t, db.DeleteRange(meta.Lo, meta.Hi, pebble.Sync))
	put := func(prefix []byte, c disk.Change) {
		succeed(t, db.Set(slices.Concat(prefix, c.Key), c.Value, pebble.Sync))
	}
	var count int64
	for text, weight := range rows {
		row := changelog.AppendRow(nil, textBatch(text, 1).Columns, 0)
		put(disk.Weighted.Prefix(1), disk.Change{Key: row, Value: append(binary.AppendVarint(nil, weight), 0)})
		put(append(bagPrefix(rowPart), bagKey...), disk.Change{Key: row, Value: binary.AppendVarint(nil, weight)})
		count += weight
	}
	head := binary.BigEndian.AppendUint64([]byte{0, 8}, uint64(len(rows)))
	put(bagPrefix(headPart), disk.Change{Key: bagKey, Value: head})
	put(disk.Count.Prefix(1), disk.Change{Value: binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(count)), 0)})
	const spill = "t" // A crash leaves those behind.
	put([]byte(spill), disk.Change{Key: make([]byte, 10_000)})
	succeed(t, db.Close())
	succeed(t, writeAtomically(fs, "data", formatFile, formatLabel+"1\n"))
	return fs
}

// checkRows compares relation 1 with some rows, and then retracts them, which must leave nothing on disk.
func checkRows(t *testing.T, s *Store, want map[string]int64) {
	t.Helper()
	r, err := s.Relation(1, textLayout)
	succeed(t, err)
	got := map[string]int64{}
	_, err = s.Latest().Scan(1, Scan{}, func(b *changelog.Batch) error {
		for i, weight := range b.Weights {
			got[string(b.Columns[0].Bytes(i))] += weight
		}
		return nil
	})
	succeed(t, err)
	if !maps.Equal(got, want) {
		t.Fatalf("read %d rows, want %d, or they differ", len(got), len(want))
	}
	for text, weight := range want {
		succeed(t, r.Apply(textBatch(text, -weight)))
	}
	succeed(t, s.Cut(nil).Commit())
	view := s.db.View()
	defer view.Release()
	c := view.Cursor(disk.Weighted.Prefix(1))
	defer c.Close()
	if c.Seek(nil, nil, false) {
		t.Fatalf("a key of %d bytes is left", len(c.Key()))
	}
}

// checkBag is checkRows for the bag.
func checkBag(t *testing.T, s *Store, want map[string]int64) {
	t.Helper()
	bag, got := s.State(1).Bag(0, 0, false), map[string]int64{}
	c := bag.Rows(bagKey)
	for c.Next() {
		got[string(changelog.RowValue(c.Row(), 0, textLayout.Types[0]).Bytes)] += c.Weight()
	}
	succeed(t, c.Err())
	if !maps.Equal(got, want) {
		t.Fatalf("the bag has %d rows, want %d, or they differ", len(got), len(want))
	}
	// Each row is retracted in two parts, so that it is also written anew.
	for text, weight := range want {
		row := changelog.AppendRow(nil, textBatch(text, 1).Columns, 0)
		succeed(t, bag.Add(bagKey, row, 1))
		succeed(t, bag.Add(bagKey, row, -weight-1))
	}
	if c = bag.Rows(bagKey); c.Next() {
		t.Fatalf("a row of %d bytes is left in the bag", len(c.Row()))
	}
}

func TestUpgradeKeepsLongRowsOfFormat1ThroughACrash(t *testing.T) {
	rows := map[string]int64{"short": 2}
	for i, length := range []int{4094, 4095, 6000, 70_000, 2 << 20, 2<<20 + 1} {
		rows[strings.Repeat("x", length)] = int64(1 + i)
	}
	for step, finished := 1, false; !finished; step *= 2 {
		fs := storeAsFormat1(t, uint64(step), rows)
		fs.LosePowerAt(step)
		s := openOn(t, fs)
		finished = !fs.LostPower()
		survivor := fs.Crash()
		succeed(t, s.Close())

		s = openOn(t, survivor)
		checkBag(t, s, rows)
		checkRows(t, s, rows)
		succeed(t, s.Close())
	}
}

func TestARowWithALongKeyIsStoredOnlyAFewTimes(t *testing.T) {
	s := openOn(t, simdisk.New(0))
	defer s.Close()
	const length = 1 << 20
	r, err := s.Relation(1, Layout{Types: textLayout.Types, Key: []int{0}})
	succeed(t, err)
	succeed(t, r.Apply(textBatch(strings.Repeat("x", length), 1)))
	succeed(t, s.Cut(nil).Commit())
	size, err := s.db.Size(disk.PrefixSpan(disk.OwnerPrefix(1)))
	succeed(t, err)
	if size < length || size > 4*length {
		t.Errorf("a row of %d bytes takes %d", length, size)
	}
}

func TestALongRowIsStoredInSmallKeysAndValues(t *testing.T) {
	s := openOn(t, simdisk.New(0))
	defer s.Close()
	spool := s.NewSpool(textLayout)
	defer spool.Release()
	const length = 1 << 20
	succeed(t, spool.Add(textBatch(strings.Repeat("x", length), 1)))
	succeed(t, spool.Flush())
	r, err := s.Relation(1, textLayout)
	succeed(t, err)
	succeed(t, r.Adopt(spool))
	succeed(t, s.Cut(nil).Commit())

	view := s.db.View()
	defer view.Release()
	c := view.Cursor(nil)
	defer c.Close()
	stored := 0
	for ok := c.Seek(nil, []byte{0xff}, false); ok; ok = c.Next() {
		stored += len(c.Value())
		if len(c.Key()) > 100 || len(c.Value()) > length/10 {
			t.Fatalf("a key of %d bytes has a value of %d", len(c.Key()), len(c.Value()))
		}
	}
	if stored < 2*length {
		t.Fatalf("the spool and the relation hold only %d bytes", stored)
	}
}
