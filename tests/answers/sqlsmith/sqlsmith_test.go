// Package sqlsmith_test feeds a server process the random statements of
// SQLsmith, which reads its tables, functions and operators from Weir's catalog.
package sqlsmith_test

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"flag"
	"fmt"
	"iter"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/tests/rig/process"
	"github.com/weirdb/weir/tests/rig/server"
)

var (
	duration = flag.Duration("sqlsmith", 0, "how long to run SQLsmith, which must be on the PATH")
	seed     = flag.Int("seed", 1, "SQLsmith's seed")
)

//go:embed schema.sql
var schema string

const (
	statementTimeout = "2s"
	// A statement that outlives its timeout by this much has hung.
	hang = 30 * time.Second
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSQLsmith(t *testing.T) {
	if *duration == 0 {
		t.Skip("a long test: install sqlsmith and pass -sqlsmith 10m")
	}
	binary, err := process.Build(t.Context(), t.TempDir())
	check(t, err)
	var log bytes.Buffer
	weir, err := process.Serve(context.WithoutCancel(t.Context()), binary, &log, "--data", t.TempDir(), "--files", t.TempDir(), "--memory", "512MiB")
	check(t, err)
	defer func() {
		if weir.Kill(); t.Failed() {
			t.Log(log.String())
		}
	}()
	conn, err := pgx.Connect(t.Context(), weir.URL)
	check(t, err)
	_, err = conn.Exec(t.Context(), schema+"SET statement_timeout = '"+statementTimeout+"'")
	check(t, err)

	outcomes, end := map[string]int{}, time.Now().Add(*duration)
	for statement := range statements(t, weir.URL) {
		outcomes[try(t, conn, statement)]++
		if time.Now().After(end) {
			break
		}
	}
	if t.Logf("statements by SQLSTATE: %v", outcomes); outcomes[succeeded] == 0 {
		t.Error("no statement succeeded")
	}
	check(t, weir.Stop())
}

const succeeded = "00000"

// try runs a statement, undoes it, and returns its SQLSTATE.
func try(t *testing.T, conn *pgx.Conn, statement string) string {
	ctx, cancel := context.WithTimeout(t.Context(), hang)
	defer cancel()
	err := conn.PgConn().Exec(ctx, "BEGIN; "+statement).Close()
	if _, lost := conn.Exec(ctx, "ROLLBACK"); lost != nil {
		t.Fatalf("the server crashed or hung: %v, then %v\n%s", err, lost, statement)
	}
	if err == nil {
		return succeeded
	}
	code := server.Code(err)
	if code == "" || strings.HasPrefix(code, "XX") {
		t.Errorf("%v\n%s", err, statement)
	}
	return code
}

// statements yields without end what SQLsmith makes for a database. It does
// not let SQLsmith run them, since that reports no SQLSTATEs.
func statements(t *testing.T, url string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var log bytes.Buffer
		cmd := exec.CommandContext(t.Context(), "sqlsmith", "--dry-run", "--exclude-catalog", "--target="+url, fmt.Sprint("--seed=", *seed))
		cmd.Stderr = &log
		out, err := cmd.StdoutPipe()
		check(t, err)
		check(t, cmd.Start())
		defer func() {
			_ = cmd.Process.Kill() // it may have ended
			_ = cmd.Wait()
		}()
		var statement strings.Builder
		for lines := bufio.NewScanner(out); lines.Scan(); {
			if statement.WriteString(lines.Text() + "\n"); !strings.HasSuffix(lines.Text(), ";") {
				continue
			}
			if !yield(statement.String()) {
				return
			}
			statement.Reset()
		}
		_ = cmd.Process.Kill() // as above
		err = cmd.Wait()
		t.Fatalf("sqlsmith ended: %v\n%s", err, &log)
	}
}
