// Package engine is the database: it opens a data folder and runs sessions' statements.
//
// This package follows a statement from a client to the part that carries it out:
//
//	engine.go    opening and closing
//	session.go   connecting, and how the parts of a session are put together
//	protocol.go  a client's requests, and the guard around each statement
//	plan.go      parsing, planning and the plan cache
//	scope.go     the snapshot and the names that a statement sees
//	execute.go   the dispatch on a statement's kind
//	output.go    where results go
//
// Each part of a session's state has a type of its own:
//
//	transaction.go  the transaction, with commit.go, savepoint.go and ownsequences.go
//	settings.go     the values of settings
//	statement.go    prepared statements
//	portal.go       statements bound to parameters, whose results puller.go reads in pieces
//	sequences.go    the values drawn from sequences
//	activity.go     what other sessions see, which they find through registry.go
//	temporary.go    its temporary objects
//	notice.go       notices and warnings
//	host.go         all of these as SQL functions and system relations see them
//
// So has each kind of statement:
//
//	query.go        SELECT
//	write.go        INSERT, UPDATE, DELETE, MERGE and TRUNCATE, and a SELECT that writes or locks
//	copy.go         COPY
//	subscribe.go    SUBSCRIBE
//	cursor.go       DECLARE, FETCH, MOVE and CLOSE
//	prepare.go      PREPARE, EXECUTE and DEALLOCATE; describe.go finds parameters and columns
//	control.go      BEGIN, COMMIT and ROLLBACK
//	set.go          SET and RESET
//	listing.go      SHOW and EXPLAIN
//	analyze.go      EXPLAIN ANALYZE
//	define.go       CREATE, ALTER, DROP and all else that changes the catalog
//	maintenance.go  CHECKPOINT, FLUSH and BACKUP
//	discard.go      DISCARD
//
// The rest is under internal:
//
//	core      the database itself, which makes epochs and keeps them; its comment lists its parts
//	names     finding objects, and checking the right to use them
//	query     running plans over a snapshot and a transaction's own writes
//	dml, ddl  changing rows and definitions
//	copydata  the formats of COPY
//	subscribe the rows of SUBSCRIBE
//	jobs      the Flink jobs that compute views
//	sequence  the values of sequences
//	txn       writes that have not committed
//	rowlock   the locks of FOR UPDATE
//	draft     definitions that have not committed
//	settings  SET and SHOW
//	system    the relations that describe the server
package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/advisory"
	"github.com/weirdb/weir/engine/internal/core"
	"github.com/weirdb/weir/engine/internal/definition"
	"github.com/weirdb/weir/engine/internal/jobs"
	"github.com/weirdb/weir/engine/internal/pgcatalog"
	"github.com/weirdb/weir/engine/internal/rowlock"
	"github.com/weirdb/weir/engine/internal/sequence"
	"github.com/weirdb/weir/engine/internal/settings"
	"github.com/weirdb/weir/engine/internal/system"
	"github.com/weirdb/weir/engine/internal/txn"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/quota"
)

const (
	// DefaultMaxSessions is the usual bound on sessions.
	DefaultMaxSessions = 2000
	defaultMemory      = 1 << 30
)

// Options configures Open. Only Dir is required.
type Options struct {
	// Dir is the data folder. It is made if it does not exist.
	Dir string
	// FS holds Dir; by default, the operating system's.
	FS storage.FS
	// Files is the folder that file sources, file sinks and backups stay beneath; by default, the working one.
	Files string
	// Password, unless empty, is the superuser's, in place of any that is stored.
	Password string
	// SecretKey, unless empty, encrypts the stored secrets in place of the data folder's own key.
	SecretKey string
	// Memory is what the process may use, in bytes; by default, 1 GiB. Caches and limits are sized from it.
	Memory int64
	// MaxSessions bounds the sessions that are open at once; by default, DefaultMaxSessions.
	MaxSessions int
	// MaxOpenFiles is about how many files the store keeps open; by default, 1,000.
	MaxOpenFiles int
	// FlinkGateway is the URL of the SQL Gateway that runs the views with engine = 'flink'.
	FlinkGateway string
	// Batch, in a new folder, keeps every window open until Finish, so that no row is late.
	Batch bool
	// Temporary says that the folder is deleted after Close, which therefore removes what its sources have made in other databases.
	Temporary bool
	// Now is the clock; by default, time.Now.
	Now func() time.Time
	// Logger is silent by default.
	Logger *slog.Logger
	Tuning
}

// Tuning holds the options that change no answer. Zero takes each one's default.
type Tuning struct {
	Workers   int
	BatchRows int
	// CacheBytes bounds the cache of operator state. A negative value leaves none.
	CacheBytes int64
	// CheckpointInterval is how much step time passes between checkpoints.
	CheckpointInterval time.Duration
	// StepTime is how long a step waits for a view. One that takes longer lags.
	StepTime time.Duration
	// DirtyBytes is how much changed state starts a checkpoint.
	DirtyBytes int64
	// IngestBytes is the size from which a checkpoint is written as sorted files.
	IngestBytes int64
	// SpillBytes is how much a step, a transaction or the ad-hoc queries may hold before they spill to disk.
	SpillBytes int64
	// FlinkPoll is how often Flink is asked about its jobs.
	FlinkPoll time.Duration
}

// An Engine is an open database. Its methods may be called concurrently.
type Engine struct {
	options       Options
	core          *core.Core
	files         *os.Root
	system        *system.Registry
	locks         txn.Locks
	rowLocks      rowlock.Manager
	advisoryLocks advisory.Manager
	// memory is shared by all statements and transactions.
	memory    quota.Pool
	sequences *sequence.Store
	jobs      *jobs.Supervisor
	// defaults holds the settings that a session starts from.
	defaults *settings.Values
	// password is nil unless Options.Password is set.
	password *catalog.Verifier
	// secret makes the verifiers of users that do not exist.
	secret []byte

	sessions sessionRegistry
}

// Open recovers the database in a data folder, or makes an empty one.
func Open(o Options) (*Engine, error) {
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.Memory = cmp.Or(o.Memory, defaultMemory)
	o.MaxSessions = cmp.Or(o.MaxSessions, DefaultMaxSessions)
	if o.Now == nil {
		o.Now = time.Now
	}
	e := &Engine{
		options:  o,
		memory:   quota.Pool{Limit: newBudget(o.Memory).work},
		system:   system.NewRegistry(system.Weir(), system.Sessions(), pgcatalog.Relations()),
		secret:   []byte(rand.Text()),
		sessions: sessionRegistry{limit: o.MaxSessions, byID: map[uint32]*activity{}},
	}
	var err error
	if e.defaults, err = o.defaultSettings(); err != nil {
		return nil, err
	}
	if o.Password != "" {
		if e.password, err = catalog.NewVerifier(o.Password); err != nil {
			return nil, err
		}
	}
	if e.jobs, err = jobs.New(o.FlinkGateway, o.FlinkPoll, o.Logger); err != nil {
		return nil, err
	}
	if e.files, err = os.OpenRoot(cmp.Or(o.Files, ".")); err != nil {
		return nil, fmt.Errorf("open the folder for files: %w", err)
	}
	if e.core, err = core.Open(o.core(e.files)); err != nil {
		return nil, errors.Join(err, e.files.Close())
	}
	definition.RegisterSystem(e.system.Catalog())
	if err := errors.Join(e.removeTemporary(catalog.IsTempSchema), e.storeBindings()); err != nil {
		return nil, errors.Join(err, e.core.Close(), e.files.Close())
	}
	e.sequences = sequence.NewStore(e.core)
	e.jobs.Start(e.core)
	return e, nil
}

func (o Options) core(files *os.Root) core.Options {
	share := newBudget(o.Memory)
	return core.Options{
		Storage: storage.Options{
			Dir: o.Dir, FS: o.FS, Logger: o.Logger, IngestBytes: o.IngestBytes, MaxOpenFiles: o.MaxOpenFiles,
			CacheBytes: max(0, cmp.Or(o.CacheBytes, share.cache)), BlockCacheBytes: share.blocks, ColumnBytes: share.columns,
			SpillBytes: cmp.Or(o.SpillBytes, share.spill), ScratchBytes: cmp.Or(o.SpillBytes, share.scratch),
		},
		SecretKey:          o.SecretKey,
		Files:              files,
		Batch:              o.Batch,
		Now:                o.Now,
		Logger:             o.Logger,
		Workers:            o.Workers,
		BatchRows:          o.BatchRows,
		CheckpointInterval: o.CheckpointInterval,
		DirtyBytes:         cmp.Or(o.DirtyBytes, share.dirty),
		KeyBytes:           share.work,
		SnapshotBytes:      share.snapshots,
		StepTime:           o.StepTime,
	}
}

func (o Options) defaultSettings() (*settings.Values, error) {
	defaults := settings.Defaults().With("max_connections", strconv.Itoa(o.MaxSessions))
	return defaults.Set("query_memory", fmt.Sprintf("%dMB", max(1, min(newBudget(o.Memory).work, maxQueryBytes)>>20)))
}

// Stopping is closed when the engine stops taking work. Before Close, that
// means a disk fault, which Close returns.
func (e *Engine) Stopping() <-chan struct{} { return e.core.Stopping() }

// Close checkpoints and closes the database. Its sessions must be closed first.
func (e *Engine) Close() error {
	e.jobs.Close()
	// There is no catalog after a fault, which the core's Close reports.
	c, err := e.catalog()
	if err == nil {
		err = e.sequences.Close(c)
	}
	err = errors.Join(e.core.Close(), err)
	if e.options.Temporary && c != nil {
		err = errors.Join(err, e.core.Replication.LeaveAll(c))
	}
	return errors.Join(err, e.files.Close())
}

// Finish is FLUSH that also declares the sources complete, and if asked the tables
// that clients write: their windows close, and any later row is late.
func (e *Engine) Finish(ctx context.Context, tables bool) error { return e.core.Finish(ctx, tables) }

// catalog returns the newest catalog.
func (e *Engine) catalog() (*catalog.Catalog, error) {
	snapshot, err := e.core.Snapshot()
	if err != nil {
		return nil, err
	}
	defer snapshot.Release()
	return snapshot.Catalog, nil
}

// errStopped leaves out the cause, because it is told to clients that have not logged in.
var errStopped = sql.Errorf(sql.CannotConnectNow, "the database has stopped").WithHint("The server's log has the cause.")

// Credentials returns what checks a user's password, and whether a client on this machine needs none.
// It fails once the database has stopped.
func (e *Engine) Credentials(user string) (verifier *catalog.Verifier, trusted bool, _ error) {
	c, err := e.catalog()
	if err != nil {
		return nil, false, errStopped
	}
	if user == catalog.Superuser && e.password != nil {
		return e.password, false, nil
	}
	if role := c.Roles[user]; role != nil && role.Password != nil {
		return role.Password, false, nil
	}
	return catalog.DecoyVerifier(e.secret, user), e.open(c), nil
}

// open reports whether the superuser has no password, so that any user name gets in.
func (e *Engine) open(c *catalog.Catalog) bool {
	return e.password == nil && c.Roles[catalog.Superuser].Password == nil
}

// cause returns what a client is told of an error. That of a context which has ended gives way to the reason why it did.
func cause(ctx context.Context, err error) error {
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return context.Cause(ctx)
	}
	if _, damaged := errors.AsType[*storage.DamageError](err); damaged {
		return sql.Errorf(sql.DataCorrupted, "%v", err)
	}
	return err
}
