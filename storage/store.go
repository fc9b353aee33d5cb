// Package storage keeps everything that outlives the process, in one Pebble
// database that changes only by atomic checkpoints.
//
// Read it in this order:
//
//	store.go       opening, meta blobs, dropping an owner
//	folder.go      the locked, versioned data folder
//	upgrade.go     bringing the data of an older format up to date
//	prepare.go     what the engine may rewrite before the store opens; keyfile.go has the key to its secrets
//	state.go       operators' tables (see internal/state)
//	relation.go    the rows of tables, views and indexes (see internal/delta)
//	relation_disk.go  their way to a spill and a checkpoint
//	snapshot.go    consistent reads of those; scan*.go have the scans, and find.go the lookups
//	finder.go      many lookups at once; mirror.go caches rows for them, and rewind.go takes them back in time
//	log.go         deltas kept for sinks and subscriptions
//	spool.go       a change that is too large for memory; spools.go keeps those across a restart
//	spool_compact.go  merging the parts of one that is searched
//	log_spools.go  a log's entries for such changes
//	pinned.go      the memory that old snapshots hold
//	tempfile.go    batches that a session has no memory for
//	checkpoint.go  cutting and committing
//	space.go       the reserve of disk space
//	backup.go      backing up and restoring
//
// One goroutine, the engine's loop, calls the Store's methods, and only between
// steps, unless a method says otherwise.
package storage

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/RaduBerinde/btreemap"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/storage/internal/columns"
	"github.com/weirdb/weir/storage/internal/disk"
	"github.com/weirdb/weir/storage/internal/state"
)

// An FS is a file system: the real one, or one in memory that tests can crash.
type FS = vfs.FS

// A DamageError reports stored data that is not what was written.
type DamageError = disk.DamageError

// Options configure a Store.
type Options struct {
	// Dir is the data folder. It is created if it is missing.
	Dir string
	// FS defaults to the operating system's.
	FS FS
	// systemFS says that FS was left at its default.
	systemFS bool
	// CacheBytes bounds the clean state kept in memory. Zero keeps none between steps.
	CacheBytes int64
	// SpillBytes is how much state may be dirty, and as much of rows, before changes
	// wait on disk for their checkpoint. It defaults to 1 GiB.
	SpillBytes int64
	// ScratchBytes is the memory that all scratch tables share. It defaults to 1 GiB.
	ScratchBytes int64
	// ColumnBytes bounds the stored rows that are kept decoded for scans. Zero keeps none.
	ColumnBytes int64
	// ReserveBytes is the free disk space below which Room fails. It defaults to
	// 1 GiB or a tenth of the device, whichever is less.
	ReserveBytes int64
	// BlockCacheBytes bounds Pebble's block cache and memtables. It defaults to 32 MiB.
	BlockCacheBytes int64
	// IngestBytes is the size from which a checkpoint is written as sorted files
	// and not as a batch. It defaults to 1 MiB.
	IngestBytes int64
	// MaxOpenFiles is about how many files of the checkpoint are kept open. It defaults to 1,000.
	MaxOpenFiles int
	// Logger defaults to slog's.
	Logger *slog.Logger
	// Fatal is called on a fault after which nothing more may be written, such
	// as a failed sync. It must not return. The default ends the process.
	Fatal func(error)
	// Prepare, unless nil, is called by Open before anything else reads the folder.
	Prepare func(*Folder) error
}

func (o Options) withDefaults() Options {
	if o.FS == nil {
		o.FS = disk.WaitForDescriptors(vfs.Default)
		o.systemFS = true
	}
	o.Dir = cmp.Or(o.Dir, ".")
	o.BlockCacheBytes = cmp.Or(o.BlockCacheBytes, 32<<20)
	o.SpillBytes = cmp.Or(o.SpillBytes, 1<<30)
	o.ScratchBytes = cmp.Or(o.ScratchBytes, 1<<30)
	o.IngestBytes = cmp.Or(o.IngestBytes, 1<<20)
	o.Logger = cmp.Or(o.Logger, slog.Default())
	if o.Fatal == nil {
		o.Fatal = func(err error) {
			o.Logger.Error("the store cannot go on", "error", err)
			os.Exit(1)
		}
	}
	return o
}

// A Store is an open data folder.
type Store struct {
	options Options
	lock    io.Closer
	db      *disk.DB
	pool    *state.Pool
	scratch *state.Pool
	columns *columns.Cache
	space   spaceGauge
	spools  spools

	relations map[changelog.RelationID]*Relation
	// uncut holds those that have changed since the last cut, as far as a snapshot has shown.
	uncut map[*Relation]struct{}
	// versions is what the next snapshot shows. Cloning it copies nothing.
	versions *btreemap.BTreeMap[changelog.RelationID, *version]
	// latest, unless nil, is what Latest returns.
	latest *Snapshot
	// dropped holds the owners that the next checkpoint deletes.
	dropped []changelog.RelationID
	// last is the checkpoint that has been cut and not yet settled.
	last *Checkpoint
	// dirty and spilled are the changes of relations and logs since the last cut, in memory and not.
	dirty, spilled atomic.Int64
	// relationSpills counts the spills that a snapshot may have to read.
	relationSpills atomic.Int64
	// committing is the size of last, and committingSpilled that of its rows which are not in memory.
	committing, committingSpilled atomic.Int64

	// mirrors guards the relations' mirrors, which any goroutine may use, and so all that the pool does to every table.
	mirrors sync.RWMutex

	mu sync.Mutex
	// view shows the last settled checkpoint.
	view    *disk.View
	logs    map[changelog.RelationID]*Log
	changed []*Relation // since the last snapshot
}

// Open opens the data folder for this process alone.
func Open(options Options) (*Store, error) {
	o := options.withDefaults()
	if _, err := o.FS.Stat(o.FS.PathJoin(o.Dir, restoringFile)); err == nil {
		return nil, fmt.Errorf("open data folder %s: a restore into it has not finished; if none is running, delete the folder and restore again", o.Dir)
	}
	lock, err := lockFolder(o.FS, o.Dir)
	if err != nil {
		return nil, fmt.Errorf("open data folder %s: %w", o.Dir, err)
	}
	db, err := openDB(o)
	if err != nil {
		return nil, fmt.Errorf("open data folder %s: %w", o.Dir, errors.Join(err, lock.Close()))
	}
	if err := upgrade(db); err != nil {
		return nil, fmt.Errorf("upgrade data folder %s: %w", o.Dir, errors.Join(err, db.Close(), lock.Close()))
	}
	if db, err = prepare(o, db); err != nil {
		return nil, fmt.Errorf("open data folder %s: %w", o.Dir, errors.Join(err, lock.Close()))
	}
	view := db.View()
	s := &Store{
		options: o, lock: lock, db: db, view: view, columns: columns.New(o.ColumnBytes),
		relations: map[changelog.RelationID]*Relation{},
		uncut:     map[*Relation]struct{}{},
		versions:  btreemap.New[changelog.RelationID, *version](8, cmp.Compare),
		logs:      map[changelog.RelationID]*Log{},
	}
	s.pool = state.NewPool(view, state.Config{CacheBytes: o.CacheBytes, SpillBytes: o.SpillBytes, DB: db, Room: s.fits})
	s.scratch = state.NewPool(nil, state.Config{CacheBytes: o.ScratchBytes / 2, SpillBytes: o.ScratchBytes / 2, DB: db, Room: func(int64) error { return s.Room() }})
	if err := s.loadSpools(); err != nil {
		return nil, fmt.Errorf("open data folder %s: %w", o.Dir, errors.Join(err, s.Close()))
	}
	return s, nil
}

// openDB marks a new folder only once its database exists, so that a marked
// folder without one is known to be damaged. An older folder is marked anew,
// since the release that made it could not read what this one adds.
func openDB(o Options) (*disk.DB, error) {
	version, err := checkFormat(o.FS, o.Dir)
	if err != nil {
		return nil, err
	}
	db, err := disk.Open(disk.Options{
		FS: o.FS, Dir: o.FS.PathJoin(o.Dir, storeDir), TempDir: o.FS.PathJoin(o.Dir, tempDir), MustExist: version > 0,
		MemoryBytes: o.BlockCacheBytes, IngestBytes: o.IngestBytes, MaxOpenFiles: o.MaxOpenFiles, Logger: o.Logger, Fatal: o.Fatal,
	})
	if err != nil || version == FormatVersion {
		return db, err
	}
	if err := writeFormat(o.FS, o.Dir); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// Close closes the folder and loses what no checkpoint holds. Every snapshot
// must have been released, and no commit may be running.
func (s *Store) Close() error {
	s.Outdate()
	s.pool.Close()
	if s.last != nil {
		if view := s.last.view.Load(); view != nil {
			view.Release()
		} else if s.last.write != nil {
			s.last.write.Close()
		}
	}
	s.view.Release()
	return errors.Join(s.db.Close(), s.lock.Close())
}

// FS returns the file system that holds the folder.
func (s *Store) FS() FS { return s.options.FS }

// Dir returns the data folder.
func (s *Store) Dir() string { return s.options.Dir }

// Meta returns a blob as of the last committed checkpoint, or nil if there is
// none of that name. Any goroutine may call it.
func (s *Store) Meta(name string) ([]byte, error) {
	view := s.db.View()
	defer view.Release()
	return view.Get([]byte(disk.MetaPrefix + name))
}

// MetaUnder returns the blobs whose names begin with a prefix, by the rest of their names. It is otherwise like Meta.
func (s *Store) MetaUnder(prefix string) (map[string][]byte, error) { return metaUnder(s.db, prefix) }

func metaUnder(db *disk.DB, prefix string) (map[string][]byte, error) {
	view := db.View()
	defer view.Release()
	c := view.Cursor([]byte(disk.MetaPrefix + prefix))
	defer c.Close()
	blobs := map[string][]byte{}
	for found := c.Seek(nil, nil, false); found; found = c.Next() {
		blobs[string(c.Key())] = slices.Clone(c.Value())
	}
	return blobs, c.Err()
}

// State returns an owner's state tables. Any goroutine may call it.
func (s *Store) State(owner changelog.RelationID) *State { return s.pool.State(uint32(owner)) }

// Scratch returns tables for one ad-hoc query, which no checkpoint holds. They
// spill when memory is short. The caller closes them. Any goroutine may call it.
func (s *Store) Scratch() *State { return s.scratch.Scratch() }

// DirtyBytes returns the size of the changes since the last cut. Any
// goroutine may call it.
func (s *Store) DirtyBytes() int64 { return s.dirty.Load() + s.spilled.Load() + s.pool.DirtyBytes() }

// CommittingBytes returns the size of the checkpoint that is under way, if there is one.
func (s *Store) CommittingBytes() int64 { return s.committing.Load() }

// SpilledBytes returns the size of the changed rows that were too many for memory, and that no committed checkpoint holds yet.
func (s *Store) SpilledBytes() int64 { return s.spilled.Load() + s.committingSpilled.Load() }

// StateBytes returns the memory that operators' tables hold.
func (s *Store) StateBytes() int64 { return s.pool.Bytes() }

// Drop removes an owner's state, rows and log: at once from new handles and
// snapshots, and from the disk with the next checkpoint. The id may be used again.
func (s *Store) Drop(id changelog.RelationID) {
	s.Outdate()
	s.dropped = append(s.dropped, id)
	s.versions.Delete(id)
	if r := s.relations[id]; r != nil {
		delete(s.relations, id)
		delete(s.uncut, r)
		r.release()
	}
	s.pool.Drop(uint32(id))
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.logs[id]; l != nil {
		l.trim(maxEpoch)
		l.settle()
	}
	for _, logged := range s.spools.takeLogged(id) {
		logged.spool.Release()
	}
	s.logs[id] = newLog(s, id)
}

// dropping reports whether the view may still show data that the owner has dropped.
func (s *Store) dropping(id changelog.RelationID) bool {
	return slices.Contains(s.dropped, id) || s.last != nil && slices.Contains(s.last.dropped, id)
}

// Retain drops every owner on disk but the given ones.
func (s *Store) Retain(ids []changelog.RelationID) error {
	keep := map[changelog.RelationID]bool{}
	for _, id := range ids {
		keep[id] = true
	}
	return eachOwner(s.view, func(id changelog.RelationID) error {
		if !keep[id] {
			s.Drop(id)
		}
		return nil
	})
}

// eachOwner visits the owners that have any data in a view.
func eachOwner(view *disk.View, visit func(changelog.RelationID) error) error {
	c := view.Cursor([]byte(disk.OwnersPrefix))
	defer c.Close()
	for from := []byte{}; from != nil && c.Seek(from, nil, false); {
		owner := c.Key()[:4]
		if err := visit(changelog.RelationID(binary.BigEndian.Uint32(owner))); err != nil {
			return err
		}
		from = disk.PrefixEnd(nil, owner)
	}
	return c.Err()
}
