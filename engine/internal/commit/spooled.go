package commit

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/compute"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/indexing"
	"github.com/weirdb/weir/engine/internal/ingest"
	"github.com/weirdb/weir/storage"
)

// A spooled is a write that does not fit in memory, sorted by each of its table's unique keys.
type spooled struct {
	Write
	store *storage.Store
	// keys has the table and then the indexes that constrain it, and spools the changes in the order of each that is unique.
	keys   []*catalog.Object
	spools []*storage.Spool

	// makesTable says that the table does not exist yet, and contended that it has been written since the transaction read it.
	makesTable, contended bool
	// rewrites is a copy of the committer's, if the table is contended.
	rewrites rewrites
	// trial, unless nil, follows the table's watermark.
	trial *ingest.Trial
	// mayRewrite says that some changes have cancelled, as those of a row that is written back unchanged do.
	mayRewrite bool
}

func newSpooled(store *storage.Store, w Write, keys []*catalog.Object) *spooled {
	s := &spooled{Write: w, store: store, keys: keys}
	for _, key := range keys {
		s.spools = append(s.spools, store.NewSpool(compute.LayoutOf(key)))
	}
	return s
}

// each yields the changes in the order in which they were made.
func (s *spooled) each(ctx context.Context, yield func(*changelog.Batch) error) error {
	return change.Chain(change.Change{Rows: s.Rows}.Each, s.More)(func(batches []*changelog.Batch) error {
		return change.Change{Rows: batches}.EachBatch(ctx, yield)
	})
}

func (s *spooled) sort(ctx context.Context) error {
	mappers := make([]*indexing.Mapper, len(s.keys))
	for i, key := range s.keys {
		mappers[i] = indexing.NewMapper(key)
	}
	err := s.each(ctx, func(b *changelog.Batch) error {
		if s.trial != nil {
			b = s.trial.Admit(b)
		}
		for i, spool := range s.spools {
			entries, err := mappers[i].Entries(b, indexing.Refuse)
			if err == nil && (i == 0 || s.keys[i].Unique) {
				err = spool.Add(entries)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.spools[0].Seal()
}

// fits reports whether the write has been checked against exactly such keys.
func (s *spooled) fits(keys []*catalog.Object) bool {
	return slices.EqualFunc(s.keys, keys, func(a, b *catalog.Object) bool {
		return a.ID == b.ID && slices.Equal(a.Key, b.Key) && graph.SameColumns(a.Columns, b.Columns)
	})
}

// check is the checker's work, for rows that no other commit can change meanwhile.
func (s *spooled) check(ctx context.Context, rows *storage.Snapshot) error {
	if s.contended && s.spools[0].Retracts {
		if err := s.checkReads(ctx, rows); err != nil {
			return err
		}
	}
	for i, key := range s.keys {
		if i > 0 && !key.Unique || byRowID(key) && !s.spools[i].Retracts {
			continue
		}
		if err := s.checkKey(ctx, rows, key, s.spools[i]); err != nil {
			return err
		}
	}
	return nil
}

func (s *spooled) checkKey(ctx context.Context, rows *storage.Snapshot, key *catalog.Object, changes *storage.Spool) (err error) {
	k := keyCheck{key: key}
	if !s.makesTable && !byRowID(key) && rows.Count(key.ID) > 0 {
		k.stored, err = rows.Finder(key.ID)
		if err != nil {
			return err
		}
	}
	err = changes.ReadByKey(func(b *changelog.Batch) error { return cmp.Or(context.Cause(ctx), k.take(b)) })
	if err != nil {
		return err
	}
	k.endKey()
	s.mayRewrite = s.mayRewrite || k.changes < changes.Changes
	return k.checkClaims()
}

// checkReads refuses the write unless each stored row that it retracts is as it was read. Such a row is the first change of its key.
func (s *spooled) checkReads(ctx context.Context, rows *storage.Snapshot) error {
	stored, err := rows.Finder(s.Table.ID)
	if err != nil {
		return err
	}
	scratch := s.store.Scratch()
	defer scratch.Close()
	seen := scratch.Map(0, 0)
	var keys changelog.Keys
	var encoded []byte
	return s.each(ctx, func(b *changelog.Batch) error {
		keys.Encode(b, s.Table.Key)
		read, err := firstRetractions(b, &keys, seen)
		if err != nil {
			return err
		}
		intact := 0
		err = stored.Find(len(read), func(i int) []byte { return keys.At(read[i]) }, func(i int, holder []byte) error {
			encoded = changelog.AppendRow(encoded[:0], b.Columns, read[i])
			if bytes.Equal(holder, encoded) && !s.rewrites.conflict(slot{s.Table.ID, string(keys.At(read[i]))}, s.Write) {
				intact++
			}
			return nil
		})
		if err == nil && intact < len(read) {
			return ErrConflict
		}
		return err
	})
}

// firstRetractions returns the retractions of a batch whose keys have not been seen before. It adds all keys to those seen.
func firstRetractions(b *changelog.Batch, keys *changelog.Keys, seen *storage.Map) (rows []int, _ error) {
	for i, weight := range b.Weights {
		_, met, err := seen.Get(keys.At(i))
		if err == nil && !met {
			err = seen.Put(keys.At(i), nil)
		}
		if err != nil {
			return nil, err
		}
		if !met && weight < 0 {
			rows = append(rows, i)
		}
	}
	return rows, nil
}

func (s *spooled) release() {
	for _, spool := range s.spools {
		spool.Release()
	}
}
