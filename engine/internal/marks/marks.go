// Package marks remembers which stored rows came behind a watermark.
//
// A source can be judged again from its topic, but a stored relation forgets the order of its
// rows. So an append-only one keeps a mark for each row that came behind its watermark, and a
// view that is built later leaves out the same rows as one that saw them come.
//
// A view keeps marks too, for the rows that came behind the frontiers to which it had raised an idle input.
//
// marks.go makes and removes marks, which are rows of systable.RowMarks. reader.go applies them to a scan.
package marks

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/systable"
	"github.com/weirdb/weir/incremental"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// OwnRows stands in a mark's input column for the rows of the mark's owner.
const OwnRows catalog.ID = 0

const frontiersColumn = 3

// Kept reports whether the readers of a relation can rely on marks of its rows.
func Kept(obj *catalog.Object) bool {
	return obj.Stored() && obj.AppendOnly && obj.Watermark != nil && !obj.RetractsExpired()
}

// Of returns an owner's marks for some rows of a relation, which is its input or itself.
func Of(owner, input catalog.ID, obj *catalog.Object, b incremental.Behind) *changelog.Batch {
	rows := changelog.NewBatch(systable.RowMarks.Types(), b.Rows.Len())
	for row, weight := range b.Rows.Weights {
		rows.AppendValues(weight, sql.WordValue(int64(owner)), sql.WordValue(int64(input)),
			sql.Value{Bytes: []byte(rowDigest(obj, b.Rows, row))}, sql.Value{Bytes: encodeFrontiers(b.Frontiers, row)})
	}
	return rows
}

// Unmark passes on the retractions of the marks of the rows that a ttl has taken from a relation.
func Unmark(ctx context.Context, rows *storage.Snapshot, obj *catalog.Object, stored change.Change, emit func(*changelog.Batch) error) error {
	own := systable.OwnedFor(obj.ID, OwnRows)
	marked, err := systable.HasRows(rows, systable.RowMarks, own)
	if !marked {
		return err
	}
	// The change is net, so a row's copies are retracted together.
	return stored.EachBatch(ctx, func(b *changelog.Batch) error {
		gone := changelog.NewBatch(systable.RowMarks.Types(), 0)
		for row, weight := range b.Weights {
			if weight > 0 {
				continue
			}
			if err := find(rows, own, rowDigest(obj, b, row), gone); err != nil {
				return err
			}
		}
		return emit(change.Negated(gone))
	})
}

func find(rows *storage.Snapshot, among storage.Range, digest string, into *changelog.Batch) error {
	key := changelog.AppendKeyValue(slices.Clip(among.Lo), sql.Bytea.Type(), sql.Value{Bytes: []byte(digest)})
	return rows.Find(systable.RowMarks.ID, key, into)
}

// rowDigest identifies a row of a relation, by its key if that is unique.
func rowDigest(obj *catalog.Object, b *changelog.Batch, row int) string {
	if obj.Unique {
		b = b.Project(obj.Key)
	}
	sum := sha256.Sum256(changelog.AppendRow(nil, b.Columns, row))
	return string(sum[:16])
}

func encodeFrontiers(all map[int][]changelog.Frontier, row int) (data []byte) {
	for _, column := range slices.Sorted(maps.Keys(all)) {
		for _, value := range []int64{int64(column), all[column][row].Close, all[column][row].Seal} {
			data = binary.BigEndian.AppendUint64(data, uint64(value))
		}
	}
	return data
}

// raiseTo moves some frontiers on to those that encodeFrontiers wrote.
func raiseTo(at change.Frontiers, data []byte) {
	for entry := range slices.Chunk(data, 3*8) {
		value := func(i int) int64 { return int64(binary.BigEndian.Uint64(entry[8*i:])) }
		if f, ok := at[int(value(0))]; ok {
			at[int(value(0))] = incremental.Later(f, changelog.Frontier{Close: value(1), Seal: value(2)})
		}
	}
}
