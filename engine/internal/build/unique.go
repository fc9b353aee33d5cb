package build

import (
	"bytes"
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// checkUniqueAndThen refuses a unique index that has two rows for a key. Otherwise it calls enter
// on the loop, with no change of the index since its last row was checked.
func (j *Job) checkUniqueAndThen(ctx context.Context, enter func() (bool, error)) error {
	var changes *tail
	return j.inRounds(ctx, func(round int) (func() error, bool, error) {
		if j.Node.Lane != nil {
			return nil, false, nil
		}
		rows := j.loop.Store.Latest()
		check := func() error {
			return changes.take(ctx, func(b *changelog.Batch) error { return checkKeys(rows, j.object, b) })
		}
		switch {
		case changes == nil:
			changes, check = j.follow(j.Node), func() error { return checkNeighbours(ctx, rows, j.object) }
		case changes.mark() <= smallTail || round > maxRounds:
			if err := check(); err != nil {
				return nil, true, err
			}
			done, err := enter()
			return nil, done, err
		}
		rows.Retain()
		return func() error {
			defer rows.Release()
			return check()
		}, false, nil
	})
}

// checkNeighbours checks a whole index, in which the rows of one key are next to each other.
func checkNeighbours(ctx context.Context, rows *storage.Snapshot, index *catalog.Object) error {
	var keys changelog.Keys
	var previous []byte
	_, err := rows.Scan(index.ID, storage.Scan{}, func(b *changelog.Batch) error {
		keys.Encode(b, index.Key)
		for row, weight := range b.Weights {
			if !changelog.HasNull(b, index.Key, row) && (weight > 1 || bytes.Equal(keys.At(row), previous)) {
				return duplicated(index, b, row)
			}
			previous = append(previous[:0], keys.At(row)...)
		}
		return context.Cause(ctx)
	})
	return err
}

// checkKeys checks the keys that some changes have inserted.
func checkKeys(rows *storage.Snapshot, index *catalog.Object, b *changelog.Batch) error {
	found := changelog.NewBatch(index.Types(), 0)
	for row, weight := range b.Weights {
		if weight < 0 || changelog.HasNull(b, index.Key, row) {
			continue
		}
		found.Reset()
		if err := rows.Get(index.ID, changelog.AppendKey(nil, b, index.Key, row), found); err != nil {
			return err
		}
		if change.CountChanges(found) > 1 {
			return duplicated(index, b, row)
		}
	}
	return nil
}

func duplicated(index *catalog.Object, b *changelog.Batch, row int) error {
	return sql.Errorf(sql.UniqueViolation, "could not create unique index %q", index.Name).
		WithDetail("Key %s is duplicated.", commit.DescribeKey(index, b, row))
}
