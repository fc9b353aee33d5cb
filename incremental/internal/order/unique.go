package order

import (
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/sql"
)

// diffUnique is diff for a TopN that enforces a key. It is given up to two rows of a
// partition. Only the first is output, and the partition fails while it has a second.
func (d *differ) diffUnique(before, after []placed, out *flow.Output) error {
	before, failed := firstRow(before)
	after, fails := firstRow(after)
	if fails != failed {
		violation := sql.Errorf(sql.UniqueViolation, "more than one row has the same value of the sink's primary_key (%s)", d.Unique)
		if err := out.Reject(violation, fails-failed); err != nil {
			return err
		}
	}
	return d.diffRows(before, after, out)
}

// firstRow cuts a top down to one copy of its first row, and counts the rows that it has cut.
func firstRow(top []placed) (first []placed, cut int64) {
	if len(top) == 0 {
		return top, 0
	}
	for _, p := range top {
		cut += p.Count
	}
	top[0].Count = 1
	return top[:1], cut - 1
}
