// Package pgsink_test tests the postgres sink on a real PostgreSQL.
package pgsink_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/database"
	"github.com/weirdb/weir/tests/rig/server"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits for something that a sink does in the background.
func eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// An app is a database of an application's.
type app struct {
	t    testing.TB
	pg   *database.Postgres
	name string
	conn *pgx.Conn
}

// newApp makes a database. It publishes all its tables, as one may that is also read by replication.
func newApp(t testing.TB, pg *database.Postgres) *app {
	admin := &app{t: t, conn: pg.Connect(t, "postgres")}
	name := "app" + admin.rows("SELECT count(*) FROM pg_database")[0]
	admin.rows("CREATE DATABASE " + name + " STRATEGY file_copy")
	a := &app{t: t, pg: pg, name: name}
	a.reconnect()
	a.rows("CREATE PUBLICATION everything FOR ALL TABLES")
	return a
}

func (a *app) reconnect() { a.conn = a.pg.Connect(a.t, a.name) }

func (a *app) rows(statements string) []string {
	a.t.Helper()
	rows, err := server.Query(a.t.Context(), a.conn, statements)
	if err != nil {
		a.t.Fatalf("in PostgreSQL: %s\n%v", statements, err)
	}
	return rows
}

// want fails unless a query gives some rows, in any order.
func (a *app) want(query string, rows ...string) {
	a.t.Helper()
	must(a.t, sameRows(a.rows(query), rows))
}

func sameRows(got, want []string) error {
	got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	if slices.Equal(got, want) {
		return nil
	}
	i := 0
	for i < min(len(got), len(want)) && got[i] == want[i] {
		i++
	}
	return fmt.Errorf("got %d rows and want %d; after %d alike, got %q and want %q", len(got), len(want), i, got[i:min(i+5, len(got))], want[i:min(i+5, len(want))])
}

// with returns the WITH clause of a sink to the database, as a role.
func (a *app) with(role, options string) string {
	return fmt.Sprintf(" WITH (connector = 'postgres', host = '127.0.0.1', port = '%s', user = '%s', database = '%s', %s)", a.pg.Port, role, a.name, options)
}

// A site is a Weir that has the table t (k int PRIMARY KEY, v int) and the append-only table events (n int), and a database.
type site struct {
	*app
	weir *server.Server
}

func newSite(t *testing.T, pg *database.Postgres) *site {
	s := &site{app: newApp(t, pg), weir: server.Start(t, engine.Options{})}
	s.weir.Exec("CREATE TABLE t (k int PRIMARY KEY, v int); CREATE TABLE events (n int) APPEND ONLY")
	return s
}

// A scenario is a test that needs a site, and neither stops its PostgreSQL nor minds who else uses that.
type scenario struct {
	name string
	run  func(*testing.T, *site)
}

func runScenarios(t *testing.T, scenarios ...scenario) {
	t.Parallel()
	pg := database.StartPostgres(t)
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) { s.run(t, newSite(t, pg)) })
	}
}

// sink makes a sink from a relation to the table of the sink's own name, and waits for its first rows.
func (s *site) sink(name, from string, options ...string) {
	s.t.Helper()
	s.weir.Exec("CREATE SINK " + name + " FROM " + from + s.with("postgres", strings.Join(append(options, "table = '"+name+"'"), ", ")))
	s.weir.Exec("FLUSH")
}

const appendOnly = "type = 'append-only'"

// wantEqual flushes, and fails unless a table in PostgreSQL has the rows of a relation in Weir.
func (s *site) wantEqual(table, relation string) {
	s.t.Helper()
	s.weir.Exec("FLUSH")
	s.want("SELECT * FROM "+table, s.weir.Rows("SELECT * FROM "+relation)...)
}

// refuses fails unless a statement gives an error with a code, and some words in its message or its hint. It returns the error.
func (s *site) refuses(statement, code, words string) pgconn.PgError {
	s.t.Helper()
	_, err := server.Query(s.t.Context(), s.weir.Conn, statement)
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || refusal.Code != code || !strings.Contains(refusal.Message+refusal.Hint, words) {
		s.t.Fatalf("%s\ngave %#v, want %s with %q", statement, err, code, words)
	}
	return *refusal
}

// notices runs statements in Weir, and returns what it had to say of them.
func (s *site) notices(statements string) (said string) {
	s.t.Helper()
	s.weir.OnNotice = func(n *pgconn.Notice) { said += n.Message + "\n" }
	s.weir.Exec(statements)
	s.weir.OnNotice = nil
	return said
}

// awaitStatus waits until a sink has a status, with some words in its error.
func (s *site) awaitStatus(sink, status, words string) {
	s.t.Helper()
	eventually(s.t, func() error {
		row := s.weir.Rows("SELECT status, error FROM weir.sinks WHERE name = '" + sink + "'")[0]
		if !strings.HasPrefix(row, status+"|") || !strings.Contains(row, words) {
			return fmt.Errorf("sink %s is %q, want %s with %q", sink, row, status, words)
		}
		return nil
	})
}

// restored returns the site with another Weir, which is restored from the backup "b".
func (s *site) restored() *site {
	dir := s.t.TempDir()
	must(s.t, engine.Restore(filepath.Join(s.weir.Options.Files, "b"), dir, nil))
	return &site{app: s.app, weir: server.Start(s.t, engine.Options{Dir: dir})}
}
