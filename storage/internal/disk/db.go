// Package disk is the store's door to Pebble: how it is opened, how keys are
// laid out, and how a set of changes reaches it atomically.
//
//	db.go      options and the life of the database
//	handle.go  Pebble's objects, kept from the packages that import this one
//	marker.go  a sync that Pebble leaves out
//	files.go   a wait for file descriptors, when the process has none left
//	buffer.go  larger writes than Pebble makes
//	keys.go    the key space
//	long.go    keys that are too long for Pebble; label.go orders them, slot.go finds them and labeller.go writes them
//	view.go    consistent reads; lookup.go has those of one key
//	stream.go  sorted changes and their merging
//	commit.go  atomic writes, by batch or by ingestion
//	rewrite.go changes that are too many for one commit
//	spill.go   changes that wait on disk for a checkpoint
//	janitor.go giving back the space of deleted ranges
//	erase.go   removing the earlier values of a key from every file
//	archive.go the whole database as one file
//	upgrade.go the long keys of format 1
package disk

import (
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirdb/weir/sql"
)

// Options configure a DB.
type Options struct {
	FS vfs.FS
	// Dir holds Pebble's files. TempDir, on the same device, holds files on
	// their way in, and is emptied by Open.
	Dir, TempDir string
	// MustExist refuses to create the database.
	MustExist bool
	// MemoryBytes is shared by the block cache and the memtables. A sixteenth as much holds the rows of recent lookups.
	MemoryBytes int64
	// IngestBytes is the size from which a commit goes by ingestion.
	IngestBytes int64
	// MaxOpenFiles is about how many files Pebble keeps open. Zero takes its default.
	MaxOpenFiles int
	Logger       *slog.Logger
	// Fatal is called on a fault that Pebble cannot go on from. It must not return.
	Fatal func(error)
}

// A DB is an open Pebble database. It is safe for concurrent use.
type DB struct {
	handle  any // a *handle
	options Options
	serial  atomic.Uint64 // of temporary files and spills
	janitor *janitor
	recent  *recent
	starts  *fileStarts
}

// Open opens or creates the database and discards what the last process spilled.
func Open(o Options) (*DB, error) {
	if err := errors.Join(o.FS.RemoveAll(o.TempDir), o.FS.MkdirAll(o.TempDir, 0o700)); err != nil {
		return nil, err
	}
	o.FS = bufferedFS{o.FS}
	config := pebbleOptions(o)
	starts := newFileStarts(config.EventListener)
	p, err := pebble.Open(o.Dir, config)
	if err != nil {
		return nil, classify(err)
	}
	d := &DB{handle: &handle{p, config.MakeWriterOptions(0, p.TableFormat())}, options: o, recent: newRecent(o.MemoryBytes / 16), starts: starts}
	d.janitor = startJanitor(d)
	if err := d.discardSpills(); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func pebbleOptions(o Options) *pebble.Options {
	config := &pebble.Options{
		FS:               markerSafeFS{o.FS},
		Logger:           logger{o},
		ErrorIfNotExists: o.MustExist,
		// Pebble upgrades a store to this for good, so raising it needs a new format of the data folder.
		FormatMajorVersion: pebble.FormatValueSeparation,
		CacheSize:          o.MemoryBytes,
		MaxOpenFiles:       o.MaxOpenFiles,
		// Only small commits pass through a memtable.
		MemTableSize: uint64(min(max(o.MemoryBytes/16, 256<<10), 8<<20)),
		// Each checkpoint adds a sublevel to L0, and four of them start a compaction.
		L0CompactionThreshold: 8,
		L0StopWritesThreshold: 64,
		EventListener: &pebble.EventListener{
			BackgroundError: func(err error) { o.Logger.Warn("background work on the store failed", "error", err) },
			// The default ends the process; the read that met the damage reports it instead.
			DataCorruption: func(info pebble.DataCorruptionInfo) { o.Logger.Error("damaged file", "file", info.Path) },
		},
	}
	config.Experimental.EnableColumnarBlocks = func() bool { return false }
	// An ingestion is durable on return only if it does not wait in the memtables' queue.
	config.Experimental.DisableIngestAsFlushable = func() bool { return true }
	for i := range config.Levels {
		config.Levels[i].FilterPolicy = bloom.FilterPolicy(10)
		// A filter is read whole, and a larger file would have a larger one.
		config.TargetFileSizes[i] = fileBytes
	}
	// Compression would double a checkpoint's processor time. Data that lives
	// long enough to be compacted into the last level gets it then.
	config.Levels[0].Compression = func() *sstable.CompressionProfile { return sstable.NoCompression }
	config.Levels[len(config.Levels)-1].Compression = func() *sstable.CompressionProfile { return sstable.SnappyCompression }
	config.EnsureDefaults()
	return config
}

// Close closes the database. Every view must have been released.
func (d *DB) Close() error {
	d.janitor.close()
	return pebbleOf(d).Close()
}

// classify gives damage its SQLSTATE and names the file.
func classify(err error) error {
	if err == nil {
		return nil
	}
	if info := pebble.ExtractDataCorruptionInfo(err); info != nil {
		return Damaged("file %s is damaged: %v", info.Path, info.Details)
	}
	if pebble.IsCorruptionError(err) {
		return Damaged("the data folder is damaged: %v", err)
	}
	return err
}

// Damaged reports stored data that is not what was written. The error is not
// an *sql.Error, which operators would take for a row's own failure.
func Damaged(format string, args ...any) error { return &DamageError{fmt.Sprintf(format, args...)} }

// A DamageError reports stored data that is not what was written.
type DamageError struct{ message string }

func (e *DamageError) Error() string { return e.message }

// SQLState returns the code under which a client should see the error.
func (e *DamageError) SQLState() sql.Code { return sql.DataCorrupted }

type logger struct{ Options }

func (l logger) Infof(format string, args ...any)  { l.Logger.Debug(fmt.Sprintf(format, args...)) }
func (l logger) Errorf(format string, args ...any) { l.Logger.Warn(fmt.Sprintf(format, args...)) }
func (l logger) Fatalf(format string, args ...any) { l.Fatal(fmt.Errorf(format, args...)) }
