package txn

import (
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage"
)

// Changes is a prefix of a Log. Its live rows are those that it has added and not removed again.
type Changes struct {
	*Log
	end int
	// through, unless nil, is the partial or expression index whose entries Find and Scan give in place of rows.
	through *catalog.Object
}

// Through returns the changes as they are to the table itself, or to one of its indexes.
func (c Changes) Through(key *catalog.Object) Changes {
	if key.IsComputed() {
		c.through = key
	}
	return c
}

// visible returns the number of changes. It is less than end if a rollback has
// overtaken a portal that was bound before a savepoint and started after it.
func (c Changes) visible() int { return min(c.end, c.Log.Len()) }

// Hides reports whether the changes have removed or replaced a stored row.
// The batch must hold the table's key columns.
func (c Changes) Hides(ctx context.Context, b *changelog.Batch, row int) (bool, error) {
	end := c.visible()
	if end == 0 {
		return false, nil
	}
	x, err := c.index(ctx, nil, c.Table.Key, end)
	if err != nil {
		return false, err
	}
	return x.has(b, row, end)
}

// TouchesSince reports whether one of the changes from a position on has removed or added the row with a key of the table.
func (c Changes) TouchesSince(ctx context.Context, position int, key []byte) (touches bool, err error) {
	end := c.visible()
	if end <= position {
		return false, nil
	}
	x, err := c.index(ctx, nil, c.Table.Key, end)
	if err != nil {
		return false, err
	}
	_, err = x.newest(ctx, key, changelog.KeyPrefixEnd(key), end, func(e entry) (bool, error) {
		touches = e.position() >= position
		return false, nil
	})
	return touches, err
}

// Len returns the number of changes.
func (c Changes) Len() int { return c.visible() }

// Find appends to into the first live row that has the given key over the given
// columns. It returns the row's position in the log, or -1 if there is none.
func (c Changes) Find(ctx context.Context, columns []int, key []byte, into *changelog.Batch) (position int, err error) {
	position = -1
	keys := storage.Range{Lo: key, Hi: changelog.KeyPrefixEnd(key)}
	_, err = c.live(ctx, columns, keys, func(x *index, e entry) (bool, error) {
		position = e.position()
		return false, x.appendRow(into, e)
	})
	return position, err
}

// Scan appends to into about a batch of the live rows whose keys over the given
// columns are in a range, in order. It returns the lower bound of the rest, or
// nil if there is no more. The log may change between two calls.
func (c Changes) Scan(ctx context.Context, columns []int, keys storage.Range, into *changelog.Batch) (resume []byte, err error) {
	return c.live(ctx, columns, keys, func(x *index, e entry) (bool, error) {
		err := x.appendRow(into, e)
		return !full(into), err
	})
}

// live is index.newest for the entries of live rows.
func (c Changes) live(ctx context.Context, columns []int, keys storage.Range, visit func(*index, entry) (bool, error)) ([]byte, error) {
	end := c.visible()
	if end == 0 {
		return nil, nil
	}
	x, err := c.index(ctx, c.through, columns, end)
	if err != nil {
		return nil, err
	}
	return x.newest(ctx, keys.Lo, keys.Hi, end, func(e entry) (bool, error) {
		if e.weight() < 0 {
			return true, nil
		}
		return visit(x, e)
	})
}
