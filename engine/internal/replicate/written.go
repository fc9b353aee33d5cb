package replicate

import (
	"context"
	"errors"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/engine/internal/keyed"
	"github.com/weirdb/weir/storage"
)

// written has the row, or the lack of one, that some changes have left under each of their keys. It spills when memory is short.
type written struct {
	scratch *storage.State
	// rows has an empty value for no row, and otherwise the row after one byte.
	rows  *storage.Map
	value []byte
}

func newWritten(store *storage.Store) *written {
	scratch := store.Scratch()
	return &written{scratch: scratch, rows: scratch.Map(0, 0)}
}

// put notes a key's row. Nil is none.
func (w *written) put(key, row []byte) error {
	w.value = w.value[:0]
	if row != nil {
		w.value = append(append(w.value, 1), row...)
	}
	return w.rows.Put(key, w.value)
}

// over returns a find that asks another, unless that is nil, only for the keys that have not been written. It is for one worker.
func (w *written) over(below keyed.Find) keyed.Find {
	return func(n int, key func(int) []byte, found storage.Found) error {
		if err := w.rows.Prefetch(n, key); err != nil {
			return err
		}
		var others []int
		for i := range n {
			value, known, err := w.rows.Get(key(i))
			if err == nil && len(value) > 0 {
				err = found(i, value[1:])
			}
			if err != nil {
				return err
			}
			if !known {
				others = append(others, i)
			}
		}
		if below == nil {
			return nil
		}
		return below(len(others), func(i int) []byte { return key(others[i]) }, func(i int, row []byte) error { return found(others[i], row) })
	}
}

func (w *written) close() { w.scratch.Close() }

// writtenBySnapshot returns the rows that a snapshot has under the keys of some parts. A spool cannot be searched, so it is read through.
func writtenBySnapshot(
	ctx context.Context, store *storage.Store, table *catalog.Object, snapshot *storage.Spool, parts func(func(*upstream.Part) error) error,
) (*written, error) {
	w, wanted := newWritten(store), 0
	var keys changelog.Keys
	err := parts(func(part *upstream.Part) error {
		keys.Encode(part.Rows, table.Key)
		wanted += part.Rows.Len()
		for row := range part.Rows.Len() {
			if err := w.put(keys.At(row), nil); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
	if err != nil || wanted == 0 {
		return w, err
	}
	return w, snapshot.ReadByKey(func(b *changelog.Batch) error {
		keys.Encode(b, table.Key)
		return errors.Join(ctx.Err(), w.fill(b, &keys))
	})
}

// fill notes those rows of a batch whose keys have been written.
func (w *written) fill(b *changelog.Batch, keys *changelog.Keys) error {
	var arena keyed.Arena
	if err := w.rows.Prefetch(b.Len(), keys.At); err != nil {
		return err
	}
	for row := range b.Len() {
		_, known, err := w.rows.Get(keys.At(row))
		if err == nil && known {
			err = w.put(keys.At(row), arena.Encode(b, row))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
