package engine

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/weirdb/weir/engine/internal/ddl"
	"github.com/weirdb/weir/engine/internal/settings"
	"github.com/weirdb/weir/engine/internal/system"
	"github.com/weirdb/weir/sql/parser"
)

// An activity is what other sessions may know of one, and do to it.
// They may call cancelStatement and backend.
type activity struct {
	// These do not change once the session is registered. login is the role that the client logged in as.
	id         uint32
	tempSchema string
	login      string
	client     Client
	now        func() time.Time
	// awaitedLock may be called by any goroutine.
	awaitedLock func() string

	// running is the context of the running statement, for the functions that wait. Only the session's goroutine uses it.
	running context.Context //nolint:containedctx // kernels take none

	// mu guards the fields below.
	mu sync.Mutex
	// cancel ends the running statement. It is nil between statements.
	cancel context.CancelCauseFunc
	// statement is the running one, or the last. Of a long one only excerpt is kept.
	statement parser.Statement
	excerpt   string
	settings  *settings.Values
	status    Status
	// These are in microseconds, and zero for never.
	connected, transactionStart, statementStart, changed int64
}

// cancelStatement stops the running statement, if there is one.
func (a *activity) cancelStatement() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.cancel != nil {
		a.cancel(errCanceled)
	}
}

// publish shows the session's state to others. cancel is nil unless a statement is starting.
func (a *activity) publish(values *settings.Values, tx *transaction, cancel context.CancelCauseFunc) {
	now := a.now().UnixMicro()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cancel, a.settings, a.status, a.transactionStart, a.changed = cancel, values, tx.status(), tx.now, now
	a.connected = cmp.Or(a.connected, now)
}

// announce shows others the statement that starts.
func (a *activity) announce(statement parser.Statement, tx *transaction) {
	excerpt := ""
	if statement != nil && len(statement.Text()) > cacheTextBytes {
		text := ddl.Redact(statement)
		statement, excerpt = nil, strings.Clone(strings.ToValidUTF8(text[:min(len(text), cacheTextBytes)], ""))
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.statement, a.excerpt, a.statementStart, a.transactionStart = statement, excerpt, a.changed, cmp.Or(tx.now, a.changed)
}

var states = map[Status]string{Idle: "idle", InTransaction: "idle in transaction", Failed: "idle in transaction (aborted)"}

// backend describes the session for pg_stat_activity.
func (a *activity) backend() system.Backend {
	a.mu.Lock()
	defer a.mu.Unlock()
	b := system.Backend{
		ProcessID: a.id, User: a.login, Database: a.client.Database, Address: a.client.Address,
		Application: a.settings.Text("application_name"), State: "active", Query: a.excerpt,
		Connected: a.connected, TransactionStart: a.transactionStart, StatementStart: a.statementStart, Changed: a.changed,
		AwaitedLock: a.awaitedLock(),
	}
	if a.cancel == nil {
		if b.State = states[a.status]; a.status == Idle {
			b.TransactionStart = 0
		}
	}
	if a.statement != nil {
		b.Query = ddl.Redact(a.statement)
	}
	return b
}
