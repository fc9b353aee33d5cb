package join

import (
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/incremental/internal/keyed"
	"github.com/weirdb/weir/sql"
)

// A hashTable holds the right rows of a join in columns, and finds them by key. Once built it is only read.
type hashTable struct {
	rows *changelog.Batch
	// rowBytes bounds the size of any row.
	rowBytes int
	// One of these numbers the keys: words if the key is one integer, in which NULL matches nothing.
	words *keyed.Words
	index changelog.KeyIndex
	// The rows of key n are byKey[starts[n]:starts[n+1]], in their order of arrival.
	starts, byKey []int32
}

// hashTableBytes estimates the memory of a table of some rows, whose columns have grown by appending.
func hashTableBytes(rows *changelog.Batch) int {
	return 3*rows.Size() + (keyed.WordBytes+12)*rows.Len()
}

// newHashTable indexes some rows, none of which is matchless.
func (s *spec) newHashTable(in *flow.Instance, rows *changelog.Batch) (*hashTable, error) {
	t, key := &hashTable{rows: rows}, s.keys[right]
	for _, column := range rows.Columns {
		t.rowBytes += column.Widest()
	}
	numbers := make([]int32, rows.Len())
	if first := rows.Columns[key[0]]; len(key) == 1 && slices.Contains(s.strict[right], key[0]) && isInteger(first.Type) {
		t.words = keyed.NewWords(first.Words, numbers)
		t.sortByKey(numbers, t.words.Len())
		return t, nil
	}
	var encoded []byte
	for row := range numbers {
		if err := in.Poll(); err != nil {
			return nil, err
		}
		encoded = changelog.AppendKey(encoded[:0], rows, key, row)
		number, _ := t.index.Add(encoded)
		numbers[row] = int32(number)
	}
	t.sortByKey(numbers, t.index.Len())
	return t, nil
}

func isInteger(t sql.Type) bool { return t.IsWord() && !t.Is(sql.Float4) && !t.Is(sql.Float8) }

// sortByKey fills starts and byKey, given the number of each row's key.
func (t *hashTable) sortByKey(numbers []int32, keys int) {
	t.starts, t.byKey = make([]int32, keys+1), make([]int32, len(numbers))
	for _, number := range numbers {
		t.starts[number]++
	}
	for number := range keys {
		t.starts[number+1] += t.starts[number]
	}
	// Each entry is now the end of its key's rows, and moves back to their start.
	for row, number := range slices.Backward(numbers) {
		t.starts[number]--
		t.byKey[t.starts[number]] = int32(row)
	}
}

// find writes to numbers the number of each row's key, or -1 if the table lacks it. keys is for scratch.
func (t *hashTable) find(b *changelog.Batch, key []int, keys *changelog.Keys, numbers []int32) {
	if t.words == nil {
		// A NULL that matches nothing is in no key of the table.
		keys.Encode(b, key)
		for row := range numbers {
			numbers[row] = int32(t.index.Find(keys.At(row)))
		}
		return
	}
	column := b.Columns[key[0]]
	t.words.Find(column.Words[:len(numbers)], numbers)
	if column.HasNulls() {
		for row := range numbers {
			if column.IsNull(row) {
				numbers[row] = -1
			}
		}
	}
}

// rowsOf returns the rows of the key with the given number.
func (t *hashTable) rowsOf(number int32) []int32 { return t.byKey[t.starts[number]:t.starts[number+1]] }

// mostRows returns the greatest number of rows that one key has.
func (t *hashTable) mostRows() (most int32) {
	for number := range len(t.starts) - 1 {
		most = max(most, t.starts[number+1]-t.starts[number])
	}
	return most
}
