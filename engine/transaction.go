package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/publish"
	"github.com/weirdb/weir/engine/internal/settings"
	"github.com/weirdb/weir/engine/internal/txn"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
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

// A transaction is the session's current one. The zero value is none.
//
// Its writes wait in a buffer and land in one epoch. It holds no locks: the
// commit fails if a row that it replaces has changed.
type transaction struct {
	active bool
	// explicit says that BEGIN was run, and block that several statements came in one message.
	explicit, block bool
	failed          bool
	// queried says that a statement has read, after which the modes are fixed.
	queried   bool
	readOnly  bool
	isolation string
	now       int64

	// before is what a rollback restores. kept is what a commit leaves: the settings without SET LOCAL.
	before, kept *settings.Values
	// pinned is the epoch of REPEATABLE READ.
	pinned     *publish.Snapshot
	writes     *txn.Buffer
	savepoints []savepoint
}

// A savepoint holds what ROLLBACK TO restores.
type savepoint struct {
	name           string
	mark           txn.Mark
	settings, kept *settings.Values
	readOnly       bool
}

// newWorkspace returns the place where a session keeps its writes.
func (e *Engine) newWorkspace(claim *quota.Claim) txn.Workspace {
	spillBytes := min(cmp.Or(e.options.SpillBytes, txn.MaxMemoryBytes), txn.MaxMemoryBytes)
	return txn.Workspace{Store: e.core.Store(), Claim: claim, SpillBytes: spillBytes}
}

// Status says whether the session is in a transaction block.
func (s *Session) Status() Status {
	switch {
	case s.tx.failed:
		return Failed
	case s.tx.explicit:
		return InTransaction
	}
	return Idle
}

// IdleLimit returns how long the client may now be silent, or zero for ever.
func (s *Session) IdleLimit() time.Duration {
	if s.tx.explicit {
		return s.settings.IdleTimeout
	}
	return 0
}

// Sync commits the implicit transaction of the portals executed since the last Sync.
func (s *Session) Sync(ctx context.Context) error {
	switch {
	case s.tx.explicit:
		return nil
	case !s.tx.active || s.tx.writes.Empty():
		return s.commit(ctx)
	}
	return s.guard(ctx, "", s.commit)
}

// Abort fails the current transaction, as a statement's error does.
func (s *Session) Abort() {
	if s.tx.explicit {
		s.tx.failed = true
	} else {
		s.rollback()
	}
}

// begin starts an implicit transaction, unless one is open.
func (s *Session) begin() {
	if s.tx.active {
		return
	}
	s.tx = transaction{
		active:    true,
		block:     s.tx.block,
		readOnly:  s.settings.Text("default_transaction_read_only") == "on",
		isolation: s.settings.Text("default_transaction_isolation"),
		now:       s.engine.options.Now().UnixMicro(),
		before:    s.settings,
		kept:      s.settings,
		writes:    s.workspace.NewBuffer(),
	}
}

// commit ends the transaction. If its writes are refused, it is rolled back.
func (s *Session) commit(ctx context.Context) error {
	if !s.tx.active {
		s.end(s.settings, true)
		return nil
	}
	if err := s.land(ctx); err != nil {
		s.rollback()
		return err
	}
	s.end(s.tx.kept, true)
	return nil
}

func (s *Session) rollback() {
	if s.tx.active {
		s.settings = s.tx.before
	}
	s.end(s.settings, false)
}

func (s *Session) end(values *settings.Values, committed bool) {
	for name, p := range s.portals {
		switch {
		case p.hold && committed:
			p.depth = outlived
		case p.depth != outlived:
			s.ClosePortal(name)
		}
	}
	s.unpin()
	if s.tx.active {
		s.tx.writes.Release()
	}
	s.settings, s.tx = values, transaction{}
}

func (s *Session) unpin() {
	if s.tx.pinned != nil {
		s.tx.pinned.Release()
		s.tx.pinned = nil
	}
}

// land commits the buffered writes, and leaves the transaction open and empty.
func (s *Session) land(ctx context.Context) error {
	if s.tx.writes.Empty() {
		return nil
	}
	err := s.engine.commit(ctx, s.tx.writes)
	if e, ok := errors.AsType[*sql.Error](err); ok && e.Code == sql.UniqueViolation {
		// The key was free when the statement checked it.
		return sql.Errorf(sql.SerializationFailure, "could not serialize access due to concurrent insert").WithDetail("%s", e.Detail)
	}
	if err == nil {
		// Open cursors keep the old buffer, which belongs with their snapshots.
		s.takeWrites().Release()
		for i := range s.tx.savepoints {
			s.tx.savepoints[i].mark = nil
		}
	}
	return err
}

// takeWrites gives the transaction an empty buffer, and returns the old one for the caller to release.
func (s *Session) takeWrites() *txn.Buffer {
	writes := s.tx.writes
	s.tx.writes = s.workspace.NewBuffer()
	return writes
}

// commit lands a buffer's writes in one epoch, sharing the write locks of their tables.
func (e *Engine) commit(ctx context.Context, writes *txn.Buffer) error {
	for _, table := range writes.Tables() {
		release, err := e.locks.Share(ctx, table)
		if err != nil {
			return err
		}
		defer release()
	}
	return e.commitLocked(ctx, writes)
}

func (e *Engine) commitLocked(ctx context.Context, writes *txn.Buffer) error {
	if changes := writes.Writes(); changes != nil {
		return writes.Censor(e.core.Commits.Commit(ctx, changes))
	}
	return nil
}

// snapshot returns the epoch that the next statement reads. The caller releases it.
func (s *Session) snapshot() (*publish.Snapshot, error) {
	if s.tx.pinned != nil {
		s.tx.pinned.Retain()
		return s.tx.pinned, nil
	}
	return s.engine.core.Snapshot()
}

// newerCatalog returns the newest catalog if the transaction has pinned an older one, and otherwise nil.
func (s *Session) newerCatalog() (*catalog.Catalog, error) {
	if s.tx.pinned == nil {
		return nil, nil
	}
	c, err := s.engine.catalog()
	if err != nil || c.Version == s.tx.pinned.Catalog.Version {
		return nil, err
	}
	return c, nil
}

// read notes that the transaction reads a snapshot, which REPEATABLE READ then keeps.
func (t *transaction) read(snapshot *publish.Snapshot) {
	t.queried = true
	if t.pinned == nil && t.isolation == settings.RepeatableRead {
		snapshot.Retain()
		t.pinned = snapshot
	}
}

// writable refuses a command in a read-only transaction.
func (t *transaction) writable(command string) error {
	if t.readOnly {
		return sql.Errorf(sql.ReadOnlyTransaction, "cannot execute %s in a read-only transaction", command)
	}
	return nil
}

// endsFailure reports whether a statement may run in a failed transaction.
func endsFailure(statement parser.Statement) bool {
	t, ok := statement.(*parser.Transaction)
	return ok && (t.Verb == parser.Commit || t.Verb == parser.Rollback || t.Verb == parser.RollbackTo)
}

// control runs a statement that controls the transaction.
func (s *Session) control(ctx context.Context, t *parser.Transaction) (tag string, err error) {
	switch t.Verb {
	case parser.Begin, parser.StartTransaction:
		if s.tx.explicit {
			s.warn(sql.Errorf(sql.ActiveTransaction, "there is already a transaction in progress"))
		}
		if err := s.setModes(t, "transaction_"); err != nil {
			return "", err
		}
		s.tx.explicit = true
		return string(t.Verb), nil
	case parser.SetTransaction:
		s.warnOutsideBlock("SET TRANSACTION")
		return "SET", s.setModes(t, "transaction_")
	case parser.SetSessionModes:
		return "SET", s.setModes(t, "default_transaction_")
	case parser.Commit, parser.Rollback:
		return s.finish(ctx, t)
	default:
		return s.savepoint(ctx, t)
	}
}

func (s *Session) warnOutsideBlock(command string) {
	if !s.tx.explicit && !s.tx.block {
		s.warn(outsideBlock(command))
	}
}

func outsideBlock(command string) *sql.Error {
	return sql.Errorf(sql.NoActiveTransaction, "%s can only be used in transaction blocks", command)
}

func (s *Session) setModes(t *parser.Transaction, prefix string) error {
	if t.Isolation != "" {
		if err := s.set(prefix+"isolation", t.Isolation, false); err != nil {
			return err
		}
	}
	if t.ReadOnly != nil {
		return s.set(prefix+"read_only", settings.OnOff(*t.ReadOnly), false)
	}
	return nil
}

// finish runs COMMIT or ROLLBACK.
func (s *Session) finish(ctx context.Context, t *parser.Transaction) (tag string, err error) {
	old := s.tx
	if !old.explicit {
		if t.Chain {
			return "", outsideBlock(string(t.Verb) + " AND CHAIN")
		}
		s.warn(sql.Errorf(sql.NoActiveTransaction, "there is no transaction in progress"))
	}
	if t.Verb == parser.Rollback || old.failed {
		tag = string(parser.Rollback)
		s.rollback()
	} else {
		tag, err = string(parser.Commit), s.commit(ctx)
	}
	if err == nil && t.Chain {
		s.begin()
		s.tx.explicit, s.tx.isolation, s.tx.readOnly = true, old.isolation, old.readOnly
	}
	return tag, err
}

// savepoint runs SAVEPOINT, RELEASE or ROLLBACK TO.
func (s *Session) savepoint(ctx context.Context, t *parser.Transaction) (tag string, err error) {
	tx := &s.tx
	if !tx.explicit {
		return "", outsideBlock(string(t.Verb))
	}
	if t.Verb == parser.Savepoint {
		tx.savepoints = append(tx.savepoints, savepoint{t.Savepoint, tx.writes.Mark(), s.settings, tx.kept, tx.readOnly})
		return string(t.Verb), nil
	}
	for i, point := range slices.Backward(tx.savepoints) {
		if point.name != t.Savepoint {
			continue
		}
		for name, p := range s.portals {
			if p.depth > i && t.Verb == parser.RollbackTo {
				s.ClosePortal(name)
			}
			p.depth = min(p.depth, i)
		}
		if t.Verb == parser.Release {
			tx.savepoints = tx.savepoints[:i]
			return string(t.Verb), nil
		}
		tx.writes.Rollback(ctx, point.mark)
		s.settings, tx.kept, tx.readOnly = point.settings, point.kept, point.readOnly
		tx.savepoints, tx.failed = tx.savepoints[:i+1], false
		return string(parser.Rollback), nil
	}
	return "", sql.Errorf(sql.InvalidSavepoint, "savepoint %q does not exist", t.Savepoint)
}
