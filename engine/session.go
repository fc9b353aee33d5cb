package engine

import (
	"cmp"
	"iter"
	"log/slog"
	"net"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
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
	// ServerAddress is the one that the client connected to.
	ServerAddress net.Addr
	// Authentication names the method by which the client has proved who it is. It is empty if the client was trusted.
	Authentication string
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
	registry *sessionRegistry
	logger   *slog.Logger

	activity *activity
	settings *sessionSettings
	tx       *transaction
	prepared *statementSet
	portals  *portalSet
	scopes   *scopeSource
	plans    *statementPlanner
	preparer *preparer
	executor *executor
}

// Connect opens a session for a client that has been authenticated.
func (e *Engine) Connect(client Client) (*Session, error) {
	client.Database = cmp.Or(client.Database, catalog.Database)
	c, err := e.catalog()
	if err != nil {
		return nil, err
	}
	login, err := e.admit(c, client)
	if err != nil {
		return nil, err
	}
	values, err := newSessionSettings(e, c, login, client.Settings)
	if err != nil {
		return nil, err
	}
	s := newSession(e, client, login, values)
	s.activity.publish(values.current, s.tx, nil)
	if err := e.sessions.register(s.activity); err != nil {
		return nil, err
	}
	return s, nil
}

// newSession makes the parts of a session, each after those that it uses.
func newSession(e *Engine, client Client, login string, values *sessionSettings) *Session {
	// These hold the session's state.
	record := &activity{login: login, client: client, now: e.options.Now}
	notices := &notifier{send: client.Notice, settings: values}
	prepared := &statementSet{byName: map[string]*Statement{}}
	portals := &portalSet{byName: map[string]*Portal{}}
	drawn := &drawnValues{values: map[catalog.ID]int64{}}
	tx := newTransaction(e, values, portals, notices)
	values.catalog, record.awaitedLock = tx.catalog, tx.awaitedLock

	// These give a statement its snapshot and its plan.
	set := &settingCommands{settings: values, tx: tx}
	view := &sessionView{
		engine: e, activity: record, tx: tx, settings: set, notices: notices,
		prepared: prepared, portals: portals, drawn: drawn,
	}
	scopes := &scopeSource{engine: e, tx: tx, settings: values, view: view}
	plans := &statementPlanner{settings: values, scopes: scopes}

	// These run statements. COPY and EXECUTE call back into the executor for the statement that they contain.
	x := &executor{tx: tx, scopes: scopes, settings: set}
	x.writer = &writer{engine: e, tx: tx, scopes: scopes, plans: plans}
	x.queries = &queryRunner{tx: tx, plans: plans, writer: x.writer}
	x.control = &transactionCommands{tx: tx, settings: set, notices: notices}
	x.subscriber = &subscriber{scopes: scopes, login: login}
	x.cursors = &cursorCommands{tx: tx, portals: portals, plans: plans, subscriber: x.subscriber, writer: x.writer}
	x.lister = &lister{scopes: scopes, plans: plans, settings: set}
	x.definer = &definer{engine: e, tx: tx, scopes: scopes, notices: notices, rerun: client.Rerun}
	x.writer.definer = x.definer
	tx.deploy = x.definer.commit
	x.maintainer = &maintainer{engine: e, tx: tx, settings: values, scopes: scopes}
	x.discarder = &discarder{tx: tx, settings: values, prepared: prepared, portals: portals, plans: plans, drawn: drawn, definer: x.definer}
	describer := &statementDescriber{scopes: scopes, plans: plans, prepared: prepared, portals: portals, lister: x.lister}
	x.copier = &copier{tx: tx, settings: values, scopes: scopes, describer: describer, writer: x.writer, execute: x.execute}
	x.preparer = &preparer{tx: tx, prepared: prepared, scopes: scopes, describer: describer, definer: x.definer, execute: x.execute}
	x.explainer = &explainer{core: e.core, scopes: scopes, lister: x.lister, queries: x.queries, writer: x.writer, preparer: x.preparer}

	return &Session{
		registry: &e.sessions, logger: e.options.Logger, activity: record, settings: values, tx: tx,
		prepared: prepared, portals: portals, scopes: scopes, plans: plans, preparer: x.preparer, executor: x,
	}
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

// Close rolls back any transaction, drops all that is temporary, and ends the session.
func (s *Session) Close() {
	s.tx.rollback()
	s.portals.closeAll()
	s.removeTemporary()
	s.tx.advisoryLocks.UnlockAll()
	s.registry.unregister(s.activity)
}

// ProcessID returns the number that pg_backend_pid gives.
func (s *Session) ProcessID() uint32 { return s.activity.id }

// ParseText reads a parameter's text form, in the session's time zone and style.
func (s *Session) ParseText(t sql.Type, text []byte) (sql.Value, error) {
	clock := s.settings.current.Clock()
	clock.Now = time.Now
	return codec.ParseTextBy(t, text, clock)
}

// Cancel stops the running statement, if there is one.
func (s *Session) Cancel() { s.activity.cancelStatement() }

// Status says whether the session is in a transaction block.
func (s *Session) Status() Status { return s.tx.status() }

// Abort fails the current transaction, as a statement's error does.
func (s *Session) Abort() { s.tx.abort() }

// IdleLimit returns how long the client may now be silent, or zero for ever.
func (s *Session) IdleLimit() time.Duration {
	if s.tx.explicit {
		return s.settings.current.IdleTimeout
	}
	return 0
}

// ChangedSettings yields the settings that clients follow and that have changed since the last call.
func (s *Session) ChangedSettings() iter.Seq2[string, string] { return s.settings.changed() }

// AppendText appends a result's value in its text form. That of regclass and
// its kin is a name, which the last statement's catalog gives.
func (s *Session) AppendText(dst []byte, t sql.Type, v sql.Value) []byte {
	return s.scopes.appendText(dst, t, v)
}
