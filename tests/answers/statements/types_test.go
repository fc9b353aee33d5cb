package statements_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

type taggedValue struct {
	Mood  string
	Count int32
}

func TestDriverLoadsUserTypes(t *testing.T) {
	conn, ctx := server.Start(t, engine.Options{}).Conn, t.Context()
	run := func(statement string, args ...any) {
		t.Helper()
		if _, err := conn.Exec(ctx, statement, args...); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
	run(`CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE DOMAIN positive AS int CHECK (VALUE > 0);
		CREATE TYPE tagged AS (mood mood, count positive); CREATE TABLE t (m mood, p positive, list tagged[])`)
	for _, name := range []string{"mood", "positive", "tagged", "tagged[]"} {
		loaded, err := conn.LoadType(ctx, name)
		if err != nil {
			t.Fatalf("load %s: %v", name, err)
		}
		conn.TypeMap().RegisterType(loaded)
	}
	if all, err := conn.LoadTypes(ctx, []string{"_tagged", "t"}); err != nil || len(all) == 0 {
		t.Errorf("loading several types gave %d, and error %v", len(all), err)
	}

	const insert = "INSERT INTO t VALUES ($1, $2, $3)"
	want := []taggedValue{{"ok", 1}, {"sad", 2}}
	run(insert, "sad", 1, want)
	run("ALTER TYPE mood ADD VALUE 'glad'")
	run(insert, "glad", 2, want)
	if _, err := conn.CopyFrom(ctx, pgx.Identifier{"t"}, []string{"m", "p", "list"}, pgx.CopyFromRows([][]any{{"ok", 3, want}})); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]any{{"ok", 0, want}, {"ok", 1, []taggedValue{{"ok", 0}}}} {
		if _, err := conn.Exec(ctx, insert, args...); server.Code(err) != "23514" {
			t.Errorf("inserting %v gave %v", args, err)
		}
	}
	if _, err := conn.PgConn().CopyFrom(ctx, strings.NewReader("ok\t1\t{\"(ok,0)\"}\n"), "COPY t FROM STDIN"); server.Code(err) != "23514" {
		t.Errorf("copying a value that its domain refuses gave %v", err)
	}

	rows, _ := conn.Query(ctx, "SELECT m, list FROM t ORDER BY m") // ForEachRow returns the error.
	var mood, moods string
	var list []taggedValue
	_, err := pgx.ForEachRow(rows, []any{&mood, &list}, func() error {
		moods += mood + " "
		if !reflect.DeepEqual(list, want) {
			t.Errorf("the list was read as %v", list)
		}
		return nil
	})
	if err != nil || moods != "sad ok glad " {
		t.Errorf("the moods were read as %q, with error %v", moods, err)
	}
}

func TestApplyChangesTypes(t *testing.T) {
	conn := server.Start(t, engine.Options{}).Conn
	const rest = `CREATE MATERIALIZED VIEW v AS SELECT max(m)::text AS best, sum((e).s) AS total FROM t WHERE m > 'sad';
		CREATE TABLE t (m mood DEFAULT 'ok', e entry, x STRUCT<m mood>); CREATE TYPE entry AS (m mood, s score);`
	apply := func(file string) string { return "APPLY FILE 'a.sql' AS $file$" + rest + file + "$file$" }
	first := "CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE DOMAIN score AS int CHECK (VALUE > 0); CREATE TYPE spare AS (a int);"
	second := "CREATE TYPE mood AS ENUM ('low', 'sad', 'ok', 'glad'); CREATE DOMAIN score AS int DEFAULT 2 CHECK (VALUE > 1);"
	for _, step := range []struct{ statement, want string }{
		{apply(first), ""},
		{"INSERT INTO t (e) VALUES ('(ok,5)')", ""},
		{apply(second), ""},
		{apply(second), ""},
		{"INSERT INTO t VALUES ('glad', '(low,2)', ROW('low'))", ""},
		{"SELECT best || total FROM v", "glad7"},
		{"SELECT 1::score", "23514"},
		{"SELECT NULL::spare", "42704"},
		{apply(first), "0A000"},
		{apply(strings.Replace(second, "> 1", "> 2", 1)), "23514"},
	} {
		results, err := conn.PgConn().Exec(t.Context(), step.statement).ReadAll()
		got := server.Code(err)
		if err == nil && strings.HasPrefix(step.statement, "SELECT") {
			got = strings.Join(server.Lines(results[0]), "\n")
		}
		if got != step.want {
			t.Fatalf("%s\ngave %q (%v), want %q", step.statement, got, err, step.want)
		}
	}
}
