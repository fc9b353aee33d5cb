package delta

import "github.com/weirdb/weir/storage/internal/disk"

// bounds returns the numbers of the first item in [lo, hi), and of the one after the last.
func (r *Run) bounds(lo, hi []byte) (from, to int) {
	from, to = r.search(lo), r.Len()
	if hi != nil {
		to = max(from, r.search(hi))
	}
	return from, to
}

// FirstFrom returns the key and row of the first item at or after a position, as one string, or nil if there is none.
func (r *Run) FirstFrom(position []byte) []byte {
	if at := r.search(position); at < r.Len() {
		return r.sortKey(at)
	}
	return nil
}

// BytesIn returns the size of the items in [lo, hi).
func (r *Run) BytesIn(lo, hi []byte) int64 {
	from, to := r.bounds(lo, hi)
	return int64(r.offsets[to] - r.offsets[from])
}

// FromEnd returns the last item of [lo, hi) that has at least the given number
// of items, or of bytes, from it to the end. It returns nil if there is none.
func (r *Run) FromEnd(lo, hi []byte, items, bytes int) *Item {
	from, to := r.bounds(lo, hi)
	for at := to - 1; at >= from; at-- {
		if to-at >= items || int(r.offsets[to]-r.offsets[at]) >= bytes {
			item, _ := Sum(Ranges([]*Run{r}, r.sortKey(at), nil)).Next() // Runs in memory cannot fail.
			return item
		}
	}
	return nil
}

// StoredFromEnd is Run.FromEnd for a cursor over the Unique or the Weighted space, though it may go
// further back. The item has only what gives its position, which is valid until the cursor moves.
func StoredFromEnd(c *disk.Cursor, space disk.Space, lo, hi []byte, items, bytes int) (*Item, error) {
	for ok := c.Seek(lo, hi, true); ok; ok = c.Next() {
		key := c.Key()
		items, bytes = items-1, bytes-len(key)-len(c.Value())
		switch {
		case items > 0 && bytes > 0:
		case space == disk.Unique:
			return &Item{Key: key}, nil
		case !mayBePiece(key):
			_, keyLen, _ := parseValue(c.Value())
			return &Item{Key: key[:keyLen], identity: key[keyLen:]}, nil
		}
	}
	return nil, c.Err()
}

// mayBePiece reports whether a key of the Weighted space ends as those of a long row's further pieces do.
func mayBePiece(key []byte) bool {
	const numberBytes = 4
	start := len(key) - nameBytes - numberBytes
	return start >= 0 && isName(key[start:])
}
