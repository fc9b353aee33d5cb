package engine

import (
	"cmp"
	"context"
	"errors"
	"net"
	"runtime/debug"
	"time"
	"unicode/utf8"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/settings"
	"github.com/weirdb/weir/engine/internal/txn"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/storage/quota"
)

// The severities of a notice.
const (
	severityNotice  = "NOTICE"
	severityWarning = "WARNING"
)

var (
	errCanceled = sql.Errorf(sql.QueryCanceled, "canceling statement due to user request")
	errTimeout  = sql.Errorf(sql.QueryCanceled, "canceling statement due to statement timeout")
)

// A Client describes who a session serves.
type Client struct {
	// User and Database are the superuser and "dev" by default.
	User, Database string
	Address        net.Addr
	// Settings holds the session's starting settings.
	Settings map[string]string
	// Notice, unless nil, receives each NOTICE and WARNING while a statement runs.
	Notice func(severity string, notice *sql.Error)
	// Terminate, unless nil, disconnects the client. Any goroutine may call it.
	Terminate func()
	// Rerun skips a CREATE that made an object which is still there, so that a script can be run again.
	Rerun bool
}

// A Session runs one client's statements. One goroutine owns it, and others
// may only call Cancel.
//
// An error of a statement is a *sql.Error whose Position counts characters,
// unless it is an internal fault.
type Session struct {
	engine *Engine
	client Client
	id     uint32
	// login is the role that the client logged in as.
	login string
	// describer is the last statement's view of the catalog.
	describer function.Catalog

	// settings is in force now, initial is what RESET restores, and reported is what the client was last told.
	settings, initial, reported *settings.Values
	tx                          transaction
	statements                  map[string]*Statement
	portals                     map[string]*Portal
	cache                       planCache
	// drawn holds the last value that the session took from each sequence.
	drawn map[catalog.ID]int64
	// lastDrawn is the sequence of the latest nextval.
	lastDrawn catalog.ID

	// running is the context of the running statement, for the functions that wait.
	running  context.Context //nolint:containedctx // kernels take none
	activity activity
	// claim is the memory that the transaction holds.
	claim quota.Claim
	// workspace holds the rows of the transaction's writes, and those that statements set aside.
	workspace txn.Workspace
}

// Connect opens a session for a client that has been authenticated.
func (e *Engine) Connect(client Client) (*Session, error) {
	client.Database = cmp.Or(client.Database, catalog.Database)
	s := &Session{engine: e, client: client, statements: map[string]*Statement{}, portals: map[string]*Portal{}, drawn: map[catalog.ID]int64{}}
	s.workspace = e.newWorkspace(&s.claim)
	c, err := e.catalog()
	if err != nil {
		return nil, err
	}
	if s.login, err = e.admit(c, client); err != nil {
		return nil, err
	}
	s.initial = e.defaults.With("session_authorization", s.login).With("is_superuser", settings.OnOff(c.IsSuperuser(s.login)))
	s.settings = s.initial
	for name, value := range client.Settings {
		if s.settings, err = s.assign(s.settings, name, value); err != nil {
			return nil, err
		}
	}
	s.initial = s.settings
	s.publish(nil)
	if err := e.register(s); err != nil {
		return nil, err
	}
	return s, nil
}

// admit returns the role that a client acts as. Until the superuser has a
// password, any user name stands for it and any database name for the one there is.
func (e *Engine) admit(c *catalog.Catalog, client Client) (string, error) {
	role := c.Roles[cmp.Or(client.User, catalog.Superuser)]
	switch {
	case role == nil && e.open(c):
		return catalog.Superuser, nil
	case role == nil || !role.Login:
		return "", sql.Errorf(sql.InvalidAuthorization, "role %q is not permitted to log in", client.User)
	case client.Database != catalog.Database && !e.open(c):
		return "", sql.Errorf(sql.InvalidCatalogName, "database %q does not exist", client.Database).
			WithHint("The database is named %q.", catalog.Database)
	}
	return role.Name, nil
}

// Close rolls back any transaction and ends the session.
func (s *Session) Close() {
	s.rollback()
	for name := range s.portals {
		s.ClosePortal(name)
	}
	s.engine.unregister(s)
}

// ProcessID returns the number that pg_backend_pid gives.
func (s *Session) ProcessID() uint32 { return s.id }

// Zone returns the time zone in which values are read and shown.
func (s *Session) Zone() *time.Location { return s.settings.Zone }

// Query runs the statements in text. Outside BEGIN they are one transaction.
func (s *Session) Query(ctx context.Context, text string, out Output) error {
	s.ClosePortal("")
	s.CloseStatement("")
	var statements []*parsed
	err := s.guard(ctx, text, func(context.Context) (err error) {
		statements, err = s.parse(text)
		return err
	})
	if err == nil && len(statements) == 0 {
		out.Complete("")
		return s.Sync(ctx)
	}
	for i := 0; err == nil && i < len(statements); i++ {
		c := call{statement: &Statement{parsed: statements[i]}, out: out, last: i == len(statements)-1, simple: true}
		s.tx.block = len(statements) > 1
		err = s.guard(ctx, text, func(ctx context.Context) error { return s.complete(ctx, c) })
	}
	return err
}

// complete runs a statement to its end. The last of an implicit transaction
// commits it first, so that its tag tells the truth.
func (s *Session) complete(ctx context.Context, c call) error {
	s.announce(c.statement.syntax)
	tag, err := s.execute(ctx, c)
	if err == nil && c.last && c.simple && !s.tx.explicit {
		err = s.commit(ctx)
	}
	if err == nil {
		c.out.Complete(tag)
	}
	return err
}

// guard runs f as work for a statement: it can be canceled and can time out, a
// panic becomes its error, and an error fails the transaction.
func (s *Session) guard(ctx context.Context, text string, f func(context.Context) error) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	if limit := s.settings.StatementTimeout; limit > 0 {
		defer time.AfterFunc(limit, func() { cancel(errTimeout) }).Stop()
	}
	s.running = ctx
	s.publish(cancel)
	defer func() {
		if r := recover(); r != nil {
			s.engine.options.Logger.Error("statement failed", "panic", r, "stack", string(debug.Stack()))
			err = sql.Errorf(sql.InternalError, "internal error: %v", r)
		}
		if err != nil {
			err = locate(cause(ctx, err), text)
			s.Abort()
		}
		s.publish(nil)
		cancel(nil)
	}()
	return f(ctx)
}

// locate turns an error's position from bytes of text into characters.
func locate(err error, text string) error {
	e, ok := errors.AsType[*sql.Error](err)
	if !ok || e.Position == 0 {
		return err
	}
	located := *e
	located.Position = 0
	if e.Position <= len(text)+1 {
		located.Position = utf8.RuneCountInString(text[:e.Position-1]) + 1
	}
	return &located
}

func (s *Session) notify(severity string, notice *sql.Error) {
	if s.client.Notice != nil && s.settings.Shows(severity) {
		plain := *notice
		plain.Position = 0
		s.client.Notice(severity, &plain)
	}
}

func (s *Session) notice(e *sql.Error) { s.notify(severityNotice, e) }
func (s *Session) warn(e *sql.Error)   { s.notify(severityWarning, e) }
