package order

import (
	"bytes"
	"container/heap"
	"encoding/binary"

	"github.com/weirdb/weir/incremental/internal/sorted"
	"github.com/weirdb/weir/storage"
)

const (
	// maxRuns bounds the pages that a merge holds. Further lots share the earlier runs.
	maxRuns = 256
	// mergeBytes does the same for wide rows, of which a merge holds one from each run.
	mergeBytes  = 4 << 20
	serialBytes = 8
)

// runs holds the sorted lots that a sort has no room for. Each is a key range
// of its own, so that writing one never reads the others back from disk.
//
// State: run, sort key, serial, row -> count. The serial keeps ties in their order of arrival.
type runs struct {
	rows   *sorted.Rows
	lots   int
	serial uint64
	key    []byte
}

// begin starts a lot.
func (r *runs) begin() { r.lots++ }

func (r *runs) add(sortKey, row []byte, count int64) error {
	r.serial++
	usable := min(maxRuns, 1+mergeBytes/(len(sortKey)+len(row)+serialBytes))
	run := byte((r.lots - 1) % usable)
	r.key = binary.BigEndian.AppendUint64(append(append(r.key[:0], run), sortKey...), r.serial)
	split := len(r.key)
	r.key = append(r.key, row...)
	return r.rows.Set(sorted.Entry{Key: r.key, Split: split, Count: count})
}

// merge passes all rows to take, in order, for as long as that wants more.
func (r *runs) merge(take func(sortKey, row []byte, count int64) (more bool, err error)) error {
	var heads cursors
	for run := range min(r.lots, maxRuns) {
		var end []byte
		if run+1 < maxRuns {
			end = []byte{byte(run + 1)}
		}
		if c := r.rows.Ascend([]byte{byte(run)}, end); c.Next() {
			heap.Push(&heads, &c)
		} else if c.Err() != nil {
			return c.Err()
		}
	}
	for len(heads) > 0 {
		c := heads[0]
		e := sorted.At(c)
		if more, err := take(e.Key[1:e.Split-serialBytes], e.Row(), e.Count); !more || err != nil {
			return err
		}
		switch {
		case c.Next():
			heap.Fix(&heads, 0)
		case c.Err() != nil:
			return c.Err()
		default:
			heap.Pop(&heads)
		}
	}
	return nil
}

// cursors is a heap of runs by their next rows.
type cursors []*storage.Cursor

func (h *cursors) Len() int           { return len(*h) }
func (h *cursors) Less(i, j int) bool { return bytes.Compare((*h)[i].Key()[1:], (*h)[j].Key()[1:]) < 0 }
func (h *cursors) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *cursors) Push(c any)         { *h = append(*h, c.(*storage.Cursor)) }

func (h *cursors) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
