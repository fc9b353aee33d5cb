package pressure

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/tests/rig/process"
	"github.com/weirdb/weir/tests/rig/server"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// serveWithDescriptors starts a server that may have only so many files open.
func serveWithDescriptors(t *testing.T, limit int) *process.Server {
	dir := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\nulimit -n %d\nexec %q \"$@\"\n", limit, must(process.Build(t.Context(), dir))(t))
	limited := filepath.Join(dir, "limited")
	if err := os.WriteFile(limited, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	var log bytes.Buffer
	s := must(process.Serve(t.Context(), limited, &log, "--data", filepath.Join(dir, "data")))(t)
	t.Cleanup(func() {
		s.Kill()
		if t.Failed() {
			t.Logf("Weir's log ends:\n%s", log.Bytes()[max(0, log.Len()-2000):])
		}
	})
	return s
}

func TestConnectionsFitTheDescriptors(t *testing.T) {
	const limit = 256
	s := serveWithDescriptors(t, limit)
	first := must(pgx.Connect(t.Context(), s.URL))(t)
	run := func(statements string) string {
		t.Helper()
		return strings.Join(must(server.Query(t.Context(), first, statements))(t), " ")
	}
	run("CREATE TABLE t (a int PRIMARY KEY, b text)")

	// Sockets that never log in, on both ports, shut nobody out and take nothing from the store.
	for _, address := range []string{first.PgConn().Conn().RemoteAddr().String(), strings.TrimPrefix(s.Console, "http://")} {
		for range limit + 50 {
			socket := must(new(net.Dialer).DialContext(t.Context(), "tcp", address))(t)
			defer socket.Close()
		}
	}
	run("INSERT INTO t SELECT g, repeat('x', 200) FROM generate_series(1, 10000) g; CHECKPOINT")

	// Nor do as many sessions as it admits.
	allowed := must(strconv.Atoi(run("SHOW max_connections")))(t)
	if allowed >= limit {
		t.Fatalf("max_connections is %d", allowed)
	}
	for range allowed - 1 {
		conn := must(pgx.Connect(t.Context(), s.URL))(t)
		defer conn.Close(t.Context())
	}
	if _, err := pgx.Connect(t.Context(), s.URL); server.Code(err) != "53300" {
		t.Errorf("one session too many: got %v, want 53300", err)
	}
	probe := must(http.NewRequestWithContext(t.Context(), http.MethodGet, s.Console+"/readyz", http.NoBody))(t)
	reply, err := http.DefaultClient.Do(probe)
	if err != nil || reply.Body.Close() != nil || reply.StatusCode != http.StatusOK {
		t.Errorf("/readyz: got %v, %v", reply, err)
	}
	got := run("UPDATE t SET b = 'y'; CHECKPOINT; SELECT count(*), (SELECT count(*) FROM pg_stat_activity) FROM t WHERE b = 'y'")
	if want := fmt.Sprintf("10000|%d", allowed); got != want {
		t.Errorf("rows and sessions: got %s, want %s", got, want)
	}
}
