package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/advisory"
	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/engine/internal/ingest"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/engine/internal/publish"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/engine/internal/rowlock"
	"github.com/weirdb/weir/engine/internal/settings"
	"github.com/weirdb/weir/engine/internal/txn"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage/quota"
)

// A Status says whether a session is in a transaction block. The values are the wire protocol's.
type Status byte

// The statuses.
const (
	Idle          Status = 'I'
	InTransaction Status = 'T'
	Failed        Status = 'E'
)

var errAborted = sql.Errorf(sql.InFailedTransaction, "current transaction is aborted, commands ignored until end of transaction block")

// A transaction is a session's current one. The session uses the same value for each in turn.
//
// Its writes wait in a buffer and its definitions in a draft, and all land in one epoch. It locks a table whose rows a
// definition has checked or converted, and the rows that a query asks it to. Otherwise the commit fails if what it replaces has changed.
type transaction struct {
	engine   *Engine
	settings *sessionSettings
	portals  *portalSet
	notices  *notifier

	// deploy commits a draft with the buffer's writes.
	deploy func(context.Context) error
	// holder has the tables that the transaction has locked.
	holder loop.Holder
	// rowLocks has the rows.
	rowLocks rowlock.Holder
	// advisoryLocks has those of the session too.
	advisoryLocks advisory.Holder
	// claim is the memory that the transaction holds.
	claim quota.Claim
	// workspace holds the rows of the transaction's writes, and those that statements set aside.
	workspace txn.Workspace

	// defined says that the session has run a definition, and so may have temporary objects.
	defined bool

	transactionState
}

// A transactionState is all that ends with a transaction. The zero value says that none is open.
type transactionState struct {
	active bool
	// explicit says that BEGIN was run, and block that several statements came in one message.
	explicit, block bool
	failed          bool
	// queried says that a statement has read, after which the modes are fixed.
	queried   bool
	readOnly  bool
	isolation string
	now       int64

	// pinned is the epoch of REPEATABLE READ, and pinnedEnds is how far that reads the sources that have no view.
	pinned     *publish.Snapshot
	pinnedEnds *ingest.Ends
	writes     *txn.Buffer
	draft      draft.Draft
	sequences  ownSequences
	// unchecked says that a statement has left its unique keys for the commit to check.
	unchecked  bool
	savepoints []savepoint
}

func newTransaction(e *Engine, values *sessionSettings, portals *portalSet, notices *notifier) *transaction {
	t := &transaction{engine: e, settings: values, portals: portals, notices: notices}
	t.rowLocks = rowlock.Holder{Manager: &e.rowLocks, Tables: &t.holder, Catalog: t.catalog, Timeout: func() time.Duration { return values.current.LockTimeout }}
	t.advisoryLocks = advisory.Holder{Manager: &e.advisoryLocks, Timeout: t.rowLocks.Timeout}
	spillBytes := min(cmp.Or(e.options.SpillBytes, txn.MaxMemoryBytes), txn.MaxMemoryBytes)
	t.workspace = txn.Workspace{Store: e.core.Store(), Claim: &t.claim, SpillBytes: spillBytes}
	return t
}

// status says whether the session is in a transaction block.
func (t *transaction) status() Status {
	switch {
	case t.failed:
		return Failed
	case t.explicit:
		return InTransaction
	}
	return Idle
}

// abort fails the current transaction, as a statement's error does.
func (t *transaction) abort() {
	if t.explicit {
		t.failed = true
		// As in PostgreSQL, a failed block holds up nobody with what it can no longer commit.
		var kept heldLocks
		if len(t.savepoints) > 0 {
			kept = t.savepoints[len(t.savepoints)-1].locks
		}
		t.unlock(kept)
	} else {
		t.rollback()
	}
}

// begin starts an implicit transaction, unless one is open.
func (t *transaction) begin() {
	if t.active {
		return
	}
	t.settings.begin()
	t.transactionState = transactionState{
		active:    true,
		block:     t.block,
		readOnly:  t.settings.current.Text("default_transaction_read_only") == "on",
		isolation: t.settings.current.Text("default_transaction_isolation"),
		now:       t.engine.options.Now().UnixMicro(),
		writes:    t.workspace.NewBuffer(),
	}
}

// commit ends the transaction. If its writes are refused, it is rolled back.
func (t *transaction) commit(ctx context.Context) error {
	if !t.active {
		t.end(true)
		return nil
	}
	if err := t.land(ctx); err != nil {
		t.rollback()
		return err
	}
	t.end(true)
	return nil
}

// rollback ends the transaction and drops its writes.
func (t *transaction) rollback() { t.end(false) }

// end releases all that the transaction holds.
func (t *transaction) end(committed bool) {
	t.portals.endTransaction(committed)
	t.unpin()
	t.unlock(heldLocks{})
	if t.active {
		t.writes.Release()
		t.settings.end(committed)
	}
	t.transactionState = transactionState{}
}

// heldLocks counts the locks that a transaction held at some point.
type heldLocks struct{ tables, rows, advisory int }

func (t *transaction) locks() heldLocks {
	return heldLocks{t.holder.Locked(), t.rowLocks.Taken(), t.advisoryLocks.Taken()}
}

// awaitedLock returns the kind of lock that the session waits for, or "". Any goroutine may call it.
func (t *transaction) awaitedLock() string {
	switch {
	case t.rowLocks.Waits():
		return "tuple"
	case t.advisoryLocks.Waits():
		return "advisory"
	default:
		return ""
	}
}

// unlock gives up the locks that have been taken since that point.
func (t *transaction) unlock(kept heldLocks) {
	t.engine.core.Commits.Unlock(&t.holder, kept.tables)
	t.rowLocks.Release(kept.rows)
	t.advisoryLocks.Release(kept.advisory)
}

// unpin lets go of the epoch of REPEATABLE READ.
func (t *transaction) unpin() {
	if t.pinned != nil {
		t.pinned.Release()
		t.pinned, t.pinnedEnds = nil, nil
	}
}

// changed reports whether the transaction has anything to commit.
func (t *transaction) changed() bool {
	return t.active && (!t.writes.Empty() || !t.draft.Empty() || len(t.sequences) > 0)
}

// land commits the writes and definitions so far, and leaves the transaction open and empty. It has no savepoints.
func (t *transaction) land(ctx context.Context) error {
	if !t.changed() {
		return t.checkRowLocks()
	}
	var err error
	if t.draft.Empty() {
		// A definition that came to nothing may have locked a table, for which the writes would wait.
		t.engine.core.Commits.Unlock(&t.holder, 0)
		err = asConflict(t.commitWaiting(ctx, t.writes))
	} else {
		t.draft = t.sequences.recordedIn(t.draft)
		err = t.commitDraft(ctx)
	}
	if err == nil {
		err = t.sequences.storeRestarts(t.engine, t.draft)
	}
	t.discardChanges()
	return err
}

// asConflict returns the error of a commit whose keys were free when its statements checked them.
func asConflict(err error) error {
	if e, ok := errors.AsType[*sql.Error](err); ok && e.Code == sql.UniqueViolation {
		return sql.Errorf(sql.SerializationFailure, "could not serialize access due to concurrent insert").WithDetail("%s", e.Detail)
	}
	return err
}

// discardChanges forgets the writes and definitions, and gives up the locks of tables.
func (t *transaction) discardChanges() {
	// Open cursors keep the old buffer, which belongs with their snapshots.
	t.takeWrites().Release()
	t.draft, t.sequences, t.unchecked = draft.Draft{}, nil, false
	t.engine.core.Commits.Unlock(&t.holder, 0)
}

// takeWrites gives the transaction an empty buffer, and returns the old one for the caller to release.
func (t *transaction) takeWrites() *txn.Buffer {
	writes := t.writes
	t.writes = t.workspace.NewBuffer()
	return writes
}

// snapshot returns the epoch that the next statement reads. The caller releases it.
func (t *transaction) snapshot() (*publish.Snapshot, error) {
	if t.pinned != nil {
		t.pinned.Retain()
		return t.pinned, nil
	}
	return t.engine.core.Snapshot()
}

// sourceEnds returns the ends up to which the next statement reads the sources that have no view.
func (t *transaction) sourceEnds() *ingest.Ends {
	if t.pinned != nil {
		return t.pinnedEnds
	}
	return new(ingest.Ends)
}

// catalog returns the newest catalog, with the transaction's own definitions.
func (t *transaction) catalog() (*catalog.Catalog, error) {
	c, err := t.engine.catalog()
	if err != nil {
		return nil, err
	}
	rebased, err := t.draft.Rebased(c)
	return cmp.Or(rebased.Catalog, c), err
}

// rebase moves the transaction's definitions on to a committed catalog. It fails if that has lost the transaction's writes or row locks.
func (t *transaction) rebase(committed *catalog.Catalog) (err error) {
	if t.draft, err = t.draft.Rebased(committed); err != nil || t.failed {
		return err
	}
	if err := t.rowLocks.Check(committed); err != nil {
		return err
	}
	return t.writes.CheckTables(committed, cmp.Or(t.draft.Catalog, committed))
}

// newerCatalog returns the newest catalog if the transaction has pinned an older one, and otherwise nil.
func (t *transaction) newerCatalog() (*catalog.Catalog, error) {
	if t.pinned == nil {
		return nil, nil
	}
	c, err := t.engine.catalog()
	if err != nil || c.Version == t.pinned.Catalog.Version {
		return nil, err
	}
	return t.catalog()
}

// read notes that the transaction reads a scope's snapshot, which REPEATABLE READ then keeps.
func (t *transaction) read(scope *query.Scope) {
	t.queried = true
	if t.pinned == nil && t.isolation == settings.RepeatableRead {
		scope.Snapshot.Retain()
		t.pinned, t.pinnedEnds = scope.Snapshot, scope.SourceEnds
	}
}

// writable refuses a command in a read-only transaction.
func (t *transaction) writable(command string) error {
	if t.readOnly {
		return sql.Errorf(sql.ReadOnlyTransaction, "cannot execute %s in a read-only transaction", command)
	}
	return nil
}

// setMode changes the isolation level or the access mode, as far as that is still allowed.
func (t *transaction) setMode(name, value string) error {
	fixed := t.queried || len(t.savepoints) > 0
	switch name {
	case "transaction_isolation":
		if fixed && value != t.isolation {
			return sql.Errorf(sql.ActiveTransaction, "SET TRANSACTION ISOLATION LEVEL must be called before any query")
		}
		t.isolation = value
	case "transaction_read_only":
		if fixed && t.readOnly && value == "off" {
			return sql.Errorf(sql.ActiveTransaction, "transaction read-write mode must be set before any query")
		}
		t.readOnly = value == "on"
	}
	return nil
}

func (t *transaction) warnOutsideBlock(command string) {
	if !t.explicit && !t.block {
		t.notices.warn(outsideBlock(command))
	}
}

func outsideBlock(command string) *sql.Error {
	return sql.Errorf(sql.NoActiveTransaction, "%s can only be used in transaction blocks", command)
}
