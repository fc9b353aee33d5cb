package publish

import (
	"cmp"
	"container/list"
	"context"
	"sync/atomic"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A Snapshot is every relation at one epoch. Its methods may be called concurrently.
type Snapshot struct {
	Epoch   changelog.Epoch
	Catalog *catalog.Catalog

	now     int64
	failing map[catalog.ID]*sql.Error
	sources map[catalog.ID]machine.SourceProgress
	lags    map[catalog.ID]machine.Lag
	// rows is nil once the snapshot has been cut off. disk then still has its references to the disk.
	rows atomic.Pointer[storage.Snapshot]
	disk storage.Snapshot
	// behind has the relations that had yet to reach the epoch when the snapshot was made.
	behind map[catalog.ID]*behind

	publisher *Publisher
	refs      atomic.Int64
	place     *list.Element
}

func newSnapshot(p *Publisher, shown machine.Shown) *Snapshot {
	s := &Snapshot{
		Epoch: shown.Epoch, Catalog: shown.Catalog, now: shown.Now, failing: shown.Failing, sources: shown.Sources, lags: shown.Lags,
		disk: shown.Rows.Disk(), publisher: p,
	}
	s.rows.Store(shown.Rows)
	s.Retain()
	for id, lag := range shown.Lags {
		if lag.Applied >= s.Epoch {
			continue
		}
		if s.behind == nil {
			s.behind = map[catalog.ID]*behind{}
		}
		s.behind[id] = new(behind)
	}
	return s
}

// Retain takes another reference to the snapshot.
func (s *Snapshot) Retain() { s.refs.Add(1) }

// Release gives a reference back.
func (s *Snapshot) Release() {
	if s.refs.Add(-1) > 0 {
		return
	}
	s.publisher.mu.Lock()
	defer s.publisher.mu.Unlock()
	s.publisher.free(s)
}

var errTooOld = sql.Errorf(sql.SnapshotTooOld, "snapshot too old").
	WithDetail("Open transactions and cursors kept more old rows in memory than there is room for, and this was among the oldest.").
	WithHint("Run the transaction again. End transactions sooner, or give the server more memory.")

// Stored returns the rows as the snapshot has them, in which a lagging relation is as of an earlier epoch.
// They are valid for as long as the caller's reference.
func (s *Snapshot) Stored() (*storage.Snapshot, error) {
	if rows := s.rows.Load(); rows != nil {
		return rows, nil
	}
	return nil, errTooOld
}

// Position returns how far a source that keeps no rows has been read.
func (s *Snapshot) Position(source catalog.ID) connector.Position { return s.sources[source].Position }

// Followed reports whether a view or sink reads a source that keeps no rows.
func (s *Snapshot) Followed(source catalog.ID) bool { return s.sources[source].Followed }

// Count returns the number of rows in a stored relation, without waiting for one that lags.
// It is only an estimate if the relation does, and zero if the snapshot has been cut off.
func (s *Snapshot) Count(obj *catalog.Object) int64 {
	if rows := s.holderOf(obj.ID).rows.Load(); rows != nil {
		return rows.Count(s.home(obj))
	}
	return 0
}

// home returns the id that a relation's rows are stored under in this epoch.
func (s *Snapshot) home(obj *catalog.Object) catalog.ID {
	return cmp.Or(s.Catalog.Get(obj.ID), obj).StoredAt()
}

// Get appends to into the rows of a stored relation that have the given whole key.
func (s *Snapshot) Get(ctx context.Context, obj *catalog.Object, key []byte, into *changelog.Batch) error {
	if err := s.Readable(ctx, obj); err != nil {
		return err
	}
	rows, err := s.holderOf(obj.ID).Stored()
	if err != nil {
		return err
	}
	return rows.Find(s.home(obj), key, into)
}
