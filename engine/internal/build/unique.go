package build

import (
	"bytes"
	"cmp"
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/engine/internal/indexing"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A uniqueCheck refuses a new unique index that has two rows for a key, and any index whose expressions fail for a row.
// Its methods do nothing if it is nil.
type uniqueCheck struct {
	job *Job
	// changes is nil until the stored rows have been checked.
	changes *tail
}

// work is for the loop. It returns the checking that is too much for that, if there is any.
func (u *uniqueCheck) work(ctx context.Context, round int) func() error {
	if u == nil {
		return nil
	}
	rows := u.job.loop.Store.Latest()
	check := func() error { return u.checkChanges(ctx, rows) }
	switch {
	case u.changes == nil:
		u.changes, check = u.job.follow(u.job.Node), func() error { return checkNeighbours(ctx, rows, u.job.object) }
	case u.changes.mark() <= smallTail || round > maxRounds:
		return nil
	}
	rows.Retain()
	return func() error {
		defer rows.Release()
		return check()
	}
}

// finish is for the loop. It checks the changes that are left.
func (u *uniqueCheck) finish(ctx context.Context) error {
	if u == nil {
		return nil
	}
	u.changes.mark()
	return u.checkChanges(ctx, u.job.loop.Store.Latest())
}

func (u *uniqueCheck) checkChanges(ctx context.Context, rows *storage.Snapshot) error {
	return u.changes.take(ctx, func(b *changelog.Batch) error { return checkKeys(rows, u.job.object, b) })
}

// checkNeighbours checks a whole index, in which the rows of one key are next to each other.
func checkNeighbours(ctx context.Context, rows *storage.Snapshot, index *catalog.Object) error {
	check, mapper := NeighbourCheck(index), indexing.NewMapper(index)
	_, err := rows.Scan(index.ID, storage.Scan{}, func(b *changelog.Batch) error {
		_, failure := mapper.Entries(indexing.Rows(index, b), indexing.Refuse)
		if failure != nil || !index.Unique {
			return cmp.Or(context.Cause(ctx), failure)
		}
		return cmp.Or(context.Cause(ctx), check(b))
	})
	return err
}

// NeighbourCheck returns a function that takes all rows of a unique index in order, and refuses two that share a key.
func NeighbourCheck(index *catalog.Object) func(*changelog.Batch) error {
	var keys changelog.Keys
	var previous []byte
	return func(b *changelog.Batch) error {
		keys.Encode(b, index.Key)
		for row, weight := range b.Weights {
			if !indexing.Exempt(index, b, row) && (weight > 1 || bytes.Equal(keys.At(row), previous)) {
				return duplicated(index, b, row)
			}
			previous = append(previous[:0], keys.At(row)...)
		}
		return nil
	}
}

// checkKeys checks the keys that some changes have inserted.
func checkKeys(rows *storage.Snapshot, index *catalog.Object, b *changelog.Batch) error {
	if _, err := indexing.NewMapper(index).Entries(indexing.Rows(index, b), indexing.Refuse); err != nil || !index.Unique {
		return err
	}
	found := changelog.NewBatch(index.Types(), 0)
	for row, weight := range b.Weights {
		if weight < 0 || indexing.Exempt(index, b, row) {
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
