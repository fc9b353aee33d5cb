package replicate

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage"
)

// checkRetractions makes sure that a table with no key has each row that the changes remove, as many times.
// The changes of such a table are the log's own, and to retract a row that is not there would leave every view wrong.
func (t *tableChanges) checkRetractions(rows *storage.Snapshot) error {
	if t.spool == nil {
		batches := t.batches
		if t.truncations != nil {
			batches = batches[slices.Max(t.truncations):]
		}
		for _, b := range changelog.Consolidate(batches) {
			if err := t.checkBatch(rows, b); err != nil {
				return err
			}
		}
		return nil
	}
	err := t.spool.Read(func(b *changelog.Batch) error {
		if !b.Retracts() {
			return io.EOF // The retractions come first.
		}
		return t.checkBatch(rows, b)
	})
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// checkBatch checks a batch of net changes.
func (t *tableChanges) checkBatch(rows *storage.Snapshot, changes *changelog.Batch) error {
	missing := map[string]int64{}
	var keys [][]byte
	for row, weight := range changes.Weights {
		if weight < 0 {
			missing[string(changelog.AppendRow(nil, changes.Columns, row))] -= weight
			keys = append(keys, changelog.AppendKey(nil, changes, t.table.Key, row))
		}
	}
	if len(missing) > 0 && t.truncations == nil {
		slices.SortFunc(keys, bytes.Compare)
		var encoded []byte
		_, err := rows.Scan(t.table.ID, storage.Scan{Prefixes: slices.CompactFunc(keys, bytes.Equal)}, func(b *changelog.Batch) error {
			for row, weight := range b.Weights {
				encoded = changelog.AppendRow(encoded[:0], b.Columns, row)
				if count := missing[string(encoded)]; count > weight {
					missing[string(encoded)] = count - weight
				} else {
					delete(missing, string(encoded))
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if len(missing) > 0 {
		return errNoSuchRow
	}
	return nil
}
