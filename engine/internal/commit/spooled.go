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
	"github.com/weirdb/weir/engine/internal/ingest"
	"github.com/weirdb/weir/storage"
)

// A spooled is a write that does not fit in memory, sorted by each of its table's unique keys.
type spooled struct {
	Write
	store *storage.Store
	// keys has the table and then its unique indexes, and spools the changes in the order of each.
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
	err := s.each(ctx, func(b *changelog.Batch) error {
		if s.trial != nil {
			b = s.trial.Admit(b)
		}
		for _, spool := range s.spools {
			if err := spool.Add(b); err != nil {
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
		return (s.makesTable || a.ID == b.ID) && slices.Equal(a.Key, b.Key) && graph.SameColumns(a.Columns, b.Columns)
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
		if byRowID(key) && !s.spools[i].Retracts {
			continue
		}
		k := keyCheck{key: key, scratch: changelog.NewBatch(key.Types(), 1)}
		if !s.makesTable && !byRowID(key) && rows.Count(key.ID) > 0 {
			k.stored = rows
		}
		err := s.spools[i].ReadByKey(func(b *changelog.Batch) error { return cmp.Or(context.Cause(ctx), k.take(b)) })
		if err = cmp.Or(err, k.endKey()); err != nil {
			return err
		}
		s.mayRewrite = s.mayRewrite || k.changes < s.spools[i].Changes
	}
	return nil
}

// checkReads refuses the write unless each stored row that it retracts is as it was read. Such a row is the first change of its key.
func (s *spooled) checkReads(ctx context.Context, rows *storage.Snapshot) error {
	scratch := s.store.Scratch()
	defer scratch.Close()
	seen, found := scratch.Map(0, 0), changelog.NewBatch(s.Table.Types(), 1)
	var keys changelog.Keys
	return s.each(ctx, func(b *changelog.Batch) error {
		keys.Encode(b, s.Table.Key)
		for i, weight := range b.Weights {
			key := keys.At(i)
			_, met, err := seen.Get(key)
			if err == nil && !met {
				err = seen.Put(key, nil)
			}
			if err != nil {
				return err
			}
			if met || weight > 0 {
				continue
			}
			holder, err := storedRow(rows, s.Table, key, found)
			if err != nil {
				return err
			}
			if holder == nil || !bytes.Equal(holder, changelog.AppendRow(nil, b.Columns, i)) || s.rewrites.after(slot{s.Table.ID, string(key)}, s.Read) {
				return ErrConflict
			}
		}
		return nil
	})
}

func (s *spooled) release() {
	for _, spool := range s.spools {
		spool.Release()
	}
}

// A keyCheck goes through net changes in the order of a unique key. Each retraction is of a row that is stored.
type keyCheck struct {
	key *catalog.Object
	// stored is nil if no stored row can be in the way.
	stored  *storage.Snapshot
	scratch *changelog.Batch
	keys    changelog.Keys
	// changes counts all that have been taken.
	changes int64

	// current is the present key. Its row at (batch, row) is inserted, unless batch is nil, and freed says that one is retracted.
	current []byte
	batch   *changelog.Batch
	row     int
	freed   bool
}

func (k *keyCheck) take(b *changelog.Batch) error {
	k.changes += change.CountChanges(b)
	k.keys.Encode(b, k.key.Key)
	for i, weight := range b.Weights {
		if changelog.HasNull(b, k.key.Key, i) {
			continue
		}
		if !bytes.Equal(k.keys.At(i), k.current) {
			if err := k.endKey(); err != nil {
				return err
			}
			k.current = append(k.current[:0], k.keys.At(i)...)
		}
		switch {
		case weight < 0:
			k.freed = true
		case weight > 1 || k.batch != nil:
			return DuplicateKey(k.key, b, i)
		default:
			k.batch, k.row = b, i
		}
	}
	return nil
}

// endKey refuses a row that is inserted under a key which a stored row keeps.
func (k *keyCheck) endKey() error {
	b, freed := k.batch, k.freed
	k.batch, k.freed = nil, false
	if b == nil || freed || k.stored == nil {
		return nil
	}
	holder, err := storedRow(k.stored, k.key, k.current, k.scratch)
	if holder != nil {
		return DuplicateKey(k.key, b, k.row)
	}
	return err
}
