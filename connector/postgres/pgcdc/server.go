package pgcdc

import (
	"bufio"
	"context"
	"errors"
	"io"
	"maps"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/connector/postgres/internal/dial"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
)

const (
	// queryTimeout bounds all work but copying and the making of a slot. It exceeds the lock_timeout of such work.
	queryTimeout = 15 * time.Second
	closeTimeout = time.Second
	// readBytes is the size of a connection's buffer.
	readBytes = 256 << 10
)

// oldestMajor is the first version that has publications of schemas, row filters and column lists, which the queries look for.
const oldestMajor = 15

// oldestMinors has the first releases whose decoding does not lose the changes of a table that was published while it was being written.
var oldestMinors = map[int]int{15: 13, 16: 9, 17: 5}

// sessionSettings keep a role's own settings from changing what is read.
var sessionSettings = map[string]string{
	"search_path": "pg_catalog",
	// A policy then fails a snapshot, which would otherwise lack rows that the log has.
	"row_security":                  "off",
	"default_transaction_read_only": "off",
	"default_transaction_isolation": "read committed",
	"synchronous_commit":            "local",
	"lock_timeout":                  "0",
	"jit":                           "off",
}

// liftTimeouts lifts the limits that not every version has.
const liftTimeouts = `SELECT set_config(name, '0', false) FROM pg_settings WHERE name IN ('transaction_timeout', 'idle_session_timeout')`

// An identity tells a server's log from that of any other, and from its own after a failover or a recovery to a point in time.
type identity struct {
	System   string `json:"system"`
	Timeline int32  `json:"timeline"`
}

// check says that the log is lost unless a server has the identity.
func (want identity) check(found identity) error {
	switch {
	case found.System != want.System:
		return upstream.Lost("the server is another than the one that was being followed: its system identifier is %s, not %s", found.System, want.System)
	case found.Timeline != want.Timeline:
		return upstream.Lost("the server is on timeline %d, not %d, as after a failover or a recovery, and so may lack changes that have been applied",
			found.Timeline, want.Timeline)
	default:
		return nil
	}
}

// A server makes connections, and keeps one for short queries. Its methods may be called concurrently.
type server struct {
	config *pgx.ConnConfig
	// turn is held while the fields below are in use.
	turn   chan struct{}
	shared *session
	closed bool
}

// A session is an ordinary connection, with what does not change while it lasts.
type session struct {
	*pgx.Conn
	identity
}

func newServer(config *pgx.ConnConfig) *server {
	maps.Copy(config.RuntimeParams, sessionSettings)
	// A backend that waits for a lock, or for the transactions before its slot, does not notice that its client has gone.
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: closeTimeout}
	}
	return &server{config: config, turn: make(chan struct{}, 1)}
}

// query runs a function with the shared connection. It runs it again if that connection turns out to have been broken.
func (s *server) query(ctx context.Context, do func(context.Context, *session) error) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return explain(ctx.Err())
	}
	defer func() { <-s.turn }()
	if s.closed {
		return sql.Errorf(sql.ConnectionFailure, "the source has been stopped")
	}
	if s.shared != nil && !s.shared.IsClosed() {
		if err := do(ctx, s.shared); err == nil || !s.shared.IsClosed() {
			return explain(err)
		}
	}
	config := s.config.Copy()
	config.RuntimeParams["lock_timeout"] = "10s"
	var err error
	if s.shared, err = connect(ctx, config); err != nil {
		return explain(err)
	}
	return explain(do(ctx, s.shared))
}

// connectForCopy returns a connection of its own, which reads much at a time.
func (s *server) connectForCopy(ctx context.Context) (*session, error) {
	config := s.config.Copy()
	config.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		return pgproto3.NewFrontend(bufio.NewReaderSize(r, readBytes), w)
	}
	return connect(ctx, config)
}

func connect(ctx context.Context, config *pgx.ConnConfig) (*session, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	s := &session{Conn: conn}
	if err := s.identify(ctx); err != nil {
		hangUp(conn.PgConn())
		return nil, err
	}
	return s, nil
}

func (s *session) identify(ctx context.Context) error {
	var version int
	var standby bool
	if err := s.QueryRow(ctx, `SELECT current_setting('server_version_num')::int, pg_is_in_recovery()`).Scan(&version, &standby); err != nil {
		return err
	}
	if major, minor := version/10000, version%10000; major < oldestMajor || minor < oldestMinors[major] {
		return sql.Unsupported("replicating PostgreSQL %d.%d", major, minor).
			WithHint("Update it to 15.13, 16.9, 17.5 or later. Earlier releases can leave changes out of the log.")
	}
	if standby {
		return sql.Errorf(sql.ObjectNotInPrerequisiteState, "the server is a standby").WithHint("Connect to the primary.")
	}
	if _, err := s.Exec(ctx, liftTimeouts); err != nil {
		return err
	}
	// The name of a file of the log begins with its timeline. That of the last checkpoint may be an earlier one.
	return s.QueryRow(ctx, `SELECT system_identifier::text, ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::int
		FROM pg_control_system()`).Scan(&s.System, &s.Timeline)
}

// connectForReplication returns a connection that takes the commands of the replication protocol.
func (s *server) connectForReplication(ctx context.Context) (*pgconn.PgConn, identity, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	config := s.config.Config.Copy()
	config.RuntimeParams["replication"] = "database"
	// This is how long a slot stays in use after its reader's machine has failed.
	config.RuntimeParams["wal_sender_timeout"] = "30s"
	conn, err := pgconn.ConnectConfig(ctx, config)
	if hasCode(err, sql.InsufficientPrivilege) {
		return nil, identity{}, dial.Explain(err).WithHint("Upstream, run: ALTER ROLE %s REPLICATION;", quote(config.User))
	}
	if err != nil {
		return nil, identity{}, err
	}
	system, err := pglogrepl.IdentifySystem(ctx, conn)
	if err == nil {
		err = conn.Exec(ctx, liftTimeouts).Close()
	}
	if err != nil {
		hangUp(conn)
		return nil, identity{}, err
	}
	return conn, identity{System: system.SystemID, Timeline: system.Timeline}, nil
}

func (s *server) Close() {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	s.closed = true
	if s.shared != nil {
		hangUp(s.shared.PgConn())
	}
}

func hangUp(conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = conn.Close(ctx)
}

// explain returns an error as the engine takes it.
func explain(err error) error {
	if _, altered := errors.AsType[*upstream.Altered](err); altered || err == nil {
		return err
	}
	return dial.Explain(err)
}

func hasCode(err error, code sql.Code) bool { return err != nil && dial.Explain(err).Code == code }
