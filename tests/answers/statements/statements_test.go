// Package statements_test runs scripts of statements and compares each reply with the recorded one.
//
// In a script, a statement ends with the line that ends in a semicolon, and the
// lines after it that start with ">" are its reply. "@2" before a statement runs
// it on a second connection, and the line \restart restarts the server.
// A statement that ends in " &;" is left running if it waits for a lock, and the
// statement "&;" later gives its reply.
//
// The replies in testdata/postgres are PostgreSQL's, and are checked against it
// too. Those in testdata/weir also show messages and notices. -rewrite records both.
package statements_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/postgres"
	"github.com/weirdb/weir/tests/rig/server"
)

var rewrite = flag.Bool("rewrite", false, "record the replies in the scripts")

func TestPostgresGivesTheRecordedReplies(t *testing.T) {
	eachScript(t, "postgres", func(t *testing.T, path string) {
		first := postgres.Connect(t)
		second, err := pgx.ConnectConfig(t.Context(), first.Config())
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = second.Close(t.Context()) }()
		p := &player{conns: [2]*pgx.Conn{first, second}, restart: func() {}}
		p.play(t, path, *rewrite)
	})
}

func TestWeirRepliesAsPostgres(t *testing.T) {
	eachScript(t, "postgres", func(t *testing.T, path string) { newPlayer(t, false).play(t, path, false) })
}

func TestWeirStatements(t *testing.T) {
	eachScript(t, "weir", func(t *testing.T, path string) { newPlayer(t, true).play(t, path, *rewrite) })
}

func eachScript(t *testing.T, folder string, run func(t *testing.T, path string)) {
	paths, err := filepath.Glob(filepath.Join("testdata", folder, "*.sql"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scripts in %s: %v", folder, err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".sql"), func(t *testing.T) { run(t, path) })
	}
}

type player struct {
	conns   [2]*pgx.Conn
	restart func()
	// verbose adds errors' messages and notices to replies.
	verbose bool
	reply   []string
	// running gets the answer to the statement that has been left running.
	running chan response
}

func newPlayer(t *testing.T, verbose bool) *player {
	s := server.Start(t, engine.Options{Files: filepath.Join("testdata", "files")})
	p := &player{conns: [2]*pgx.Conn{s.Conn, s.Connect()}, verbose: verbose}
	p.restart = func() {
		s.Restart()
		p.conns = [2]*pgx.Conn{s.Conn, s.Connect()}
	}
	if verbose {
		s.OnNotice = func(n *pgconn.Notice) { p.report((*pgconn.PgError)(n)) }
	}
	return p
}

func (p *player) play(t *testing.T, path string, record bool) {
	script, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSuffix(string(script), "\n"), "\n")
	var transcript []string
	for start, i := 0, 0; i < len(lines); i++ {
		transcript = append(transcript, lines[i])
		if lines[i] == `\restart` {
			p.restart()
			start = i + 1
		}
		if !strings.HasSuffix(lines[i], ";") {
			continue
		}
		statement, end := strings.Join(lines[start:i+1], "\n"), i+1
		for i+1 < len(lines) && strings.HasPrefix(lines[i+1], ">") {
			i++
		}
		got, want := p.run(t, statement), strings.Join(lines[end:i+1], "\n")
		if got != want && !record {
			t.Errorf("%s:%d: %s\ngot:\n%s\nwant:\n%s", path, end, strings.TrimSpace(statement), got, want)
		}
		transcript, start = append(transcript, got), i+1
	}
	if record {
		if err := os.WriteFile(path, []byte(strings.Join(transcript, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// run returns the reply to a statement.
func (p *player) run(t *testing.T, statement string) string {
	conn := p.conns[0]
	if before, after, second := strings.Cut(statement, "@2 "); second {
		conn, statement = p.conns[1], before+after
	}
	p.reply = nil
	answer, ended := p.send(t, conn, statement)
	if !ended {
		return "> waits"
	}
	results, err := answer.results, answer.err
	for _, result := range results {
		if result.Err == nil {
			p.reply = append(append(p.reply, server.Lines(result)...), result.CommandTag.String())
		}
	}
	if strings.Contains(statement, "CREATE MATERIALIZED VIEW") && err == nil {
		p.reply[len(p.reply)-1] = "CREATE MATERIALIZED VIEW" // where PostgreSQL counts the rows
	}
	if server.Code(err) != "" {
		p.report(err.(*pgconn.PgError)) //nolint:errorlint // the driver returns it bare
	} else if err != nil {
		t.Fatalf("%s: %v", statement, err)
	}
	return "> " + strings.ReplaceAll(strings.Join(p.reply, "\n"), "\n", "\n> ")
}

func (p *player) report(e *pgconn.PgError) {
	line := fmt.Sprintf("%s %s", e.Severity, e.Code)
	if p.verbose && e.Code != "01000" {
		line += ": " + strings.Join(strings.Fields(e.Message+" "+e.Detail), " ")
	}
	p.reply = append(p.reply, line)
}
