// Package pgcdc tests the replication of a real PostgreSQL, through SQL.
package pgcdc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/database"
	"github.com/weirdb/weir/tests/rig/server"
)

// A pair is a Weir and one database of a PostgreSQL.
type pair struct {
	t        *testing.T
	postgres *database.Postgres
	database string
	upstream *pgx.Conn
	weir     *server.Server

	mu      sync.Mutex
	notices []string
}

var databases atomic.Int64

// newPair makes a database, runs a script in it, and starts a Weir that has no source yet.
func newPair(t *testing.T, postgres *database.Postgres, script string) *pair {
	t.Helper()
	p := &pair{t: t, postgres: postgres, database: fmt.Sprint("shop", databases.Add(1))}
	_, err := postgres.Connect(t, "postgres").Exec(t.Context(), "CREATE DATABASE "+p.database)
	must(t, err)
	p.reconnect()
	p.up(script)
	p.weir = server.Start(t, engine.Options{})
	p.weir.OnNotice = func(n *pgconn.Notice) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.notices = append(p.notices, n.Message+" "+n.Hint)
	}
	return p
}

// replicating is newPair with the source shop, and a table of the same name for each of some upstream tables.
func replicating(t *testing.T, postgres *database.Postgres, script string, tables ...string) *pair {
	t.Helper()
	p := newPair(t, postgres, script)
	p.weir.Exec(p.source("shop", "postgres", ""))
	for _, table := range tables {
		p.weir.Exec(fmt.Sprintf(`CREATE TABLE %s (*) FROM shop TABLE 'public.%[1]s'`, table))
	}
	return p
}

func startPostgres(t *testing.T, settings ...string) *database.Postgres {
	return database.StartPostgres(t, append([]string{"max_replication_slots=60"}, settings...)...)
}

func (p *pair) reconnect() { p.upstream = p.postgres.Connect(p.t, p.database) }

// source returns the statement that makes a source. more, unless empty, starts with a comma.
func (p *pair) source(name, user, more string) string {
	return fmt.Sprintf(`CREATE SOURCE %s WITH (connector = 'postgres-cdc', hostname = '127.0.0.1', port = '%s', username = '%s', database.name = '%s'%s)`,
		name, p.postgres.Port, user, p.database, more)
}

// up runs statements upstream, in one transaction.
func (p *pair) up(script string) []string {
	p.t.Helper()
	rows, err := server.Query(p.t.Context(), p.upstream, script)
	must(p.t, err)
	return rows
}

// agree flushes, and compares what queries give on both sides.
func (p *pair) agree(queries ...string) {
	p.t.Helper()
	p.weir.Exec("FLUSH")
	for _, query := range queries {
		sameRows(p.t, query, p.weir.Rows(query), p.up(query))
	}
}

func (p *pair) want(query string, rows ...string) {
	p.t.Helper()
	sameRows(p.t, query, p.weir.Rows(query), rows)
}

// refused checks that a statement fails in Weir with a code, and with some words in its message, detail or hint.
func (p *pair) refused(statement, code string, words ...string) (hint string) {
	p.t.Helper()
	_, err := server.Query(p.t.Context(), p.weir.Conn, statement)
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || refusal.Code != code {
		p.t.Fatalf("%s: got %v, want %s", statement, err, code)
	}
	text := refusal.Message + " " + refusal.Detail + " " + refusal.Hint
	for _, word := range words {
		if !strings.Contains(text, word) {
			p.t.Fatalf("%s: %q lacks %q", statement, text, word)
		}
	}
	return refusal.Hint
}

func (p *pair) noticed(words string) {
	p.t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.ContainsFunc(p.notices, func(n string) bool { return strings.Contains(n, words) }) {
		p.t.Fatalf("no notice has %q: %q", words, p.notices)
	}
}

// copies counts the times that the upstream has been asked to copy a table. It needs pg_stat_statements.
func (p *pair) copies() string {
	p.t.Helper()
	return p.up(`CREATE EXTENSION IF NOT EXISTS pg_stat_statements; SELECT coalesce(sum(calls), 0) FROM pg_stat_statements
		WHERE query LIKE 'COPY%' AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database())`)[0]
}

// background runs a statement on another connection to Weir, and returns what waits for its result.
func (p *pair) background(statement string) (wait func() error) {
	conn, result := p.weir.Connect(), make(chan error, 1)
	go func() {
		_, err := server.Query(context.Background(), conn, statement)
		result <- err
	}()
	return func() error { return <-result }
}

func sameRows(t *testing.T, query string, got, want []string) {
	t.Helper()
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			t.Fatalf("%s: %d rows, want %d; from row %d:\n got %.1500q\nwant %.1500q",
				query, len(got), len(want), i, got[i:min(i+1, len(got))], want[i:min(i+1, len(want))])
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it has not come about that %s", what)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// large is an expression for a text that PostgreSQL stores out of line.
const large = `(SELECT string_agg(md5(g::text), '') FROM generate_series(1, 400) g)`
