package txn

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/quota"
	"github.com/weirdb/weir/storage/simdisk"
)

const testIDs = 60

var testTable = &catalog.Object{ID: 1, Key: []int{0}, Columns: []catalog.Column{
	{Type: sql.Int8.Type()}, {Type: sql.Int8.Type()}, {Type: sql.Text.Type()},
}}

// A weightedRow is a row of testTable with its weight.
type weightedRow struct {
	id, group int64
	note      string
	weight    int64
}

func batchOf(c weightedRow) *changelog.Batch {
	b := changelog.NewBatch(testTable.Types(), 1)
	b.AppendValues(c.weight, sql.WordValue(c.id), sql.WordValue(c.group), sql.Value{Bytes: []byte(c.note)})
	return b
}

func changesOf(batches ...*changelog.Batch) (changes []weightedRow) {
	for _, b := range batches {
		for i, weight := range b.Weights {
			changes = append(changes, weightedRow{b.Columns[0].Words[i], b.Columns[1].Words[i], string(b.Columns[2].Bytes(i)), weight})
		}
	}
	return changes
}

// lastChanges returns the last change of each id.
func lastChanges(changes []weightedRow) map[int64]weightedRow {
	last := map[int64]weightedRow{}
	for _, c := range changes {
		last[c.id] = c
	}
	return last
}

// A trial drives a buffer beside a plain slice of the same changes.
type trial struct {
	*testing.T
	random *rand.Rand
	buffer *Buffer
	model  []weightedRow
	marks  []Savepoint
}

func (t *trial) check(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write removes a row if it is there, and otherwise adds it. A few rows are too wide for an index, or for a block.
func (t *trial) write() {
	id := t.random.Int64N(testIDs)
	c := lastChanges(t.model)[id]
	if c.weight > 0 {
		c.weight = -1
	} else {
		width := []int{0, 10, 10, 10, 10, 10, 10, 2 * inlineBytes}[t.random.IntN(8)]
		if t.random.IntN(100) == 0 {
			width = 3 * blockBytes
		}
		c = weightedRow{id, t.random.Int64N(5), fmt.Sprint(len(t.model), strings.Repeat("x", width)), 1}
	}
	t.check(t.buffer.Log(testTable).Append(batchOf(c), 0, 1, c.weight))
	t.model = append(t.model, c)
}

func (t *trial) rollBack() {
	t.marks = t.marks[:1+t.random.IntN(len(t.marks))]
	mark := t.marks[len(t.marks)-1]
	t.buffer.Rollback(t.Context(), mark)
	t.model = t.model[:written(mark)]
}

// written returns how many changes came before a savepoint.
func written(point Savepoint) int {
	if len(point.mark) == 0 {
		return 0
	}
	return point.mark[0]
}

// compareReads reads the changes up to a mark in every way.
func (t *trial) compareReads(mark Mark) {
	changes, ok := t.buffer.At(mark, testTable.ID)
	if !ok {
		return
	}
	last := lastChanges(t.model[:mark[0]])
	live := slices.DeleteFunc(slices.Collect(maps.Values(last)), func(c weightedRow) bool { return c.weight < 0 })
	slices.SortFunc(live, func(a, b weightedRow) int { return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.id, b.id)) })
	var scanned []weightedRow
	for from := []byte{}; from != nil; {
		b := changelog.NewBatch(testTable.Types(), 0)
		var err error
		from, err = changes.Scan(t.Context(), []int{1}, storage.Range{Lo: from}, b)
		t.check(err)
		scanned = append(scanned, changesOf(b)...)
	}
	if !slices.Equal(scanned, live) {
		t.Fatalf("a scan gave\n%.20v\nwant\n%.20v", scanned, live)
	}
	for id := range int64(testIDs) {
		hidden, err := changes.Hides(t.Context(), batchOf(weightedRow{id: id}), 0)
		t.check(err)
		if hidden != (last[id].weight != 0) {
			t.Fatalf("Hides(%d) is %v, but its last change is %.20v", id, hidden, last[id])
		}
		found := changelog.NewBatch(testTable.Types(), 0)
		position, err := changes.Find(t.Context(), testTable.Key, changelog.AppendWordKey(nil, id), found)
		t.check(err)
		isLive := last[id].weight > 0
		if isLive != (position >= 0) || isLive && (t.model[position] != last[id] || changesOf(found)[0] != last[id]) {
			t.Fatalf("Find(%d) gave %.20v at %d, but its last change is %.20v", id, changesOf(found), position, last[id])
		}
	}
}

func (t *trial) compareWrites() {
	var written []weightedRow
	for _, w := range t.buffer.Writes() {
		written = changesOf(w.Rows...)
		if w.More != nil {
			t.check(w.More(func(batches []*changelog.Batch) error {
				written = append(written, changesOf(batches...)...)
				return nil
			}))
		}
	}
	if !slices.Equal(written, t.model) {
		t.Fatalf("the commit has\n%.20v\nwant\n%.20v", written, t.model)
	}
}

func TestABufferEqualsItsModelWhereverItSpills(t *testing.T) {
	for seed := range uint64(18) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			disk := simdisk.New(seed)
			options := storage.Options{Dir: "/data", FS: disk, Logger: slog.New(slog.DiscardHandler)}
			options.ScratchBytes = []int64{16 << 10, 0}[seed%2]
			store, err := storage.Open(options)
			if err != nil {
				t.Fatal(err)
			}
			workspace := &Workspace{Store: store, Claim: &quota.Claim{Limit: 1 << 30}}
			workspace.SpillBytes = []int64{1, 4 << 10, MaxMemoryBytes}[seed%3]
			tr := &trial{T: t, random: rand.New(rand.NewPCG(seed, 0)), buffer: workspace.NewBuffer(), marks: []Savepoint{{}}}
			tr.write()
			for range 600 {
				switch n := tr.random.IntN(100); {
				case n < 85:
					tr.write()
				case n < 91:
					tr.marks = append(tr.marks, tr.buffer.Save())
				case n < 92:
					tr.rollBack()
				case n < 96:
					tr.compareReads(tr.buffer.Mark())
				default:
					tr.compareReads(Mark{written(tr.marks[tr.random.IntN(len(tr.marks))])})
				}
				if held := int64(workspace.inMemory.bytes); held > workspace.SpillBytes {
					t.Fatalf("%d bytes are in memory, want at most %d", held, workspace.SpillBytes)
				}
			}
			tr.compareWrites()
			tr.buffer.Release()
			files, err := disk.List("/data/tmp")
			tr.check(err)
			if len(files) > 0 || workspace.inMemory != (footprint{}) || workspace.Claim.Held() != 0 {
				t.Errorf("the files %v, the rows %+v and a claim of %d bytes are left", files, workspace.inMemory, workspace.Claim.Held())
			}
			tr.check(store.Close())
		})
	}
}
