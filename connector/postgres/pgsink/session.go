package pgsink

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/postgres/internal/dial"
	"github.com/weirdb/weir/sql"
)

// begin starts a transaction, whatever the role's defaults are. Each statement must see what was committed while it waited for a lock.
const begin = "BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE"

// configure sets what the sink relies on, as far as the server has the setting.
//
//   - A wait for a lock ends, so that it is reported and tried again.
//   - The server notices a Weir that has vanished, and frees its locks.
//   - A policy that would hide rows is an error.
//   - Compiling a statement would take longer than running it.
//   - A commit is acknowledged only when it is durable.
const configure = `
	SELECT set_config(name, wanted, false)
	FROM pg_catalog.pg_settings JOIN (VALUES
		('lock_timeout', '10s'), ('transaction_timeout', '0'),
		('tcp_keepalives_idle', '10'), ('tcp_keepalives_interval', '5'), ('tcp_keepalives_count', '4'),
		('row_security', 'off'), ('jit', 'off'), ('array_nulls', 'on'), ('synchronous_commit', 'on')
	) AS sink (name, wanted) USING (name)
	WHERE name <> 'synchronous_commit' OR setting = 'off'`

// closeTimeout bounds the farewell to a server that does not read.
const closeTimeout = time.Second

// A session is a connection to the database of a target.
type session struct {
	*target
	conn *pgx.Conn
	// created lists the tables that the session has made, whether or not it has committed since.
	created []createdTable
}

func connect(ctx context.Context, out connector.Output) (*session, error) {
	t, err := targetOf(out)
	if err != nil {
		return nil, err
	}
	config, err := dial.Config(out.Env, out.Options)
	if err != nil {
		return nil, err
	}
	// A prepared statement would outlive the tables that it was planned for.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, dial.Explain(err)
	}
	s := &session{target: t, conn: conn}
	if err := s.start(ctx); err != nil {
		s.close()
		return nil, dial.Explain(err)
	}
	return s, nil
}

// start refuses a standby, whose record of progress may be out of date.
func (s *session) start(ctx context.Context) error {
	standby, err := s.ask(ctx, "SELECT pg_is_in_recovery()")
	if err != nil {
		return err
	}
	if standby {
		return sql.Errorf(sql.ReadOnlyTransaction, "the database is a standby, and cannot be written to").WithHint("Name the primary as the host.")
	}
	return s.run(ctx, configure)
}

// run sends statements in one round trip. Those after one that fails are not run.
func (s *session) run(ctx context.Context, statements ...string) error {
	return s.conn.PgConn().Exec(ctx, strings.Join(statements, ";\n")).Close()
}

// value is run for statements of which the last has at most one row. It returns that row's first value, or nil.
func (s *session) value(ctx context.Context, statements ...string) ([]byte, error) {
	results, err := s.conn.PgConn().Exec(ctx, strings.Join(statements, ";\n")).ReadAll()
	if err != nil {
		return nil, err
	}
	rows := results[len(results)-1].Rows
	if len(rows) == 0 {
		return nil, nil
	}
	return rows[0][0], nil
}

// ask runs a query that gives one boolean.
func (s *session) ask(ctx context.Context, query string, args ...any) (answer bool, err error) {
	err = s.conn.QueryRow(ctx, query, args...).Scan(&answer)
	return answer, err
}

func (s *session) close() {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = s.conn.Close(ctx) // The server rolls back either way.
}

// PostgreSQL's codes that Weir does not raise itself.
const (
	foreignKeyViolation sql.Code = "23503"
	exclusionViolation  sql.Code = "23P01"
)

// codeOf returns the SQLSTATE of an error that PostgreSQL sent, and is empty for any other.
func codeOf(err error) sql.Code {
	if sent, ok := errors.AsType[*pgconn.PgError](err); ok {
		return sql.Code(sent.Code)
	}
	return ""
}

// refusesRow reports whether the same rows would fail the same way again: as bad data, by a constraint, by a trigger
// that raises, or for their size. A row that a foreign key lacks may yet come, as from another sink.
func refusesRow(code sql.Code) bool {
	if code == "" || code == foreignKeyViolation {
		return false
	}
	class := code[:2]
	return class == "22" || class == "23" || class == "P0" || class == "54"
}

// A lostConnection is trouble only if the next connection fails too.
type lostConnection struct{ why *sql.Error }

func (e lostConnection) Error() string { return e.why.Error() }

func (e lostConnection) Unwrap() []error { return []error{e.why, connector.ErrInterrupted} }

// endOn ends the session if there is an error, so that it holds no lock. It returns the error as the
// sink is to act on it: the sink stops at a row that is refused, and else tries again.
func (s *session) endOn(err error) error {
	if err == nil {
		return nil
	}
	defer s.close()
	_, stops := errors.AsType[connector.StopError](err)
	switch {
	case stops || errors.Is(err, connector.ErrInterrupted):
		return err
	case s.conn.IsClosed():
		return lostConnection{dial.Explain(err)}
	case refusesRow(codeOf(err)):
		return s.refusal(err, changeAndResume)
	default:
		return dial.Explain(err)
	}
}

const changeAndResume = "Change the table and run ALTER SINK ... RESUME, or change the rows and run ALTER SINK ... RESYNC."

// refusal stops the sink for a row that its table does not take. Its backlog stays.
func (s *session) refusal(err error, hint string) error {
	why := dial.Explain(err).WithHint("%s", hint)
	why.Message = "table " + s.table + " refuses a row: " + why.Message
	return connector.StopError{Why: why}
}
