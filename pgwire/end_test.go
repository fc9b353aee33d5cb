package pgwire_test

import (
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

// awaitSleeper returns once another session runs a statement that calls pg_sleep.
func awaitSleeper(s *server.Server) {
	const sleepers = `SELECT FROM pg_stat_activity WHERE state = 'active' AND query LIKE '%pg_sleep%' AND pid <> pg_backend_pid()`
	for len(s.Rows(sleepers)) == 0 {
		time.Sleep(time.Millisecond)
	}
}

// A client takes ReadyForQuery with no error before it for success.
func TestAStatementThatIsCutOffIsNotAnswered(t *testing.T) {
	const insert = "INSERT INTO t SELECT 1 WHERE pg_sleep(600)::text = ''"
	const read = "SELECT pg_sleep(600)"
	ends := map[string]func(*server.Server){
		"shutdown": (*server.Server).Restart,
		"pg_terminate_backend": func(s *server.Server) {
			s.Exec("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid <> pg_backend_pid()")
		},
	}
	s := server.Start(t, engine.Options{})
	s.Exec("CREATE TABLE t (a int)")
	for _, c := range []struct {
		send messages
		want string
	}{
		{messages{query(insert)}, ""},
		{messages{query(read)}, "columns 2278, "},
		{messages{query("INSERT INTO t VALUES (1); " + read)}, "INSERT 0 1, columns 2278, "},
		{messages{query("BEGIN; " + insert + "; COMMIT")}, "BEGIN, "},
		{messages{query("COPY (" + read + ") TO STDOUT")}, ""},
		{messages{parse(insert), bind(), execute, syncMessage}, "ParseComplete, BindComplete, "},
		{messages{parse(read), bind(), &pgproto3.Execute{MaxRows: 1}, syncMessage}, "ParseComplete, BindComplete, "},
	} {
		for name, end := range ends {
			_, frontend := dial(t, s)
			exchange(t, frontend, startup(3<<16))
			for _, m := range c.send {
				frontend.Send(m)
			}
			if err := frontend.Flush(); err != nil {
				t.Fatal(err)
			}
			awaitSleeper(s)
			end(s)
			var replies []string
			for m, err := frontend.Receive(); err == nil; m, err = frontend.Receive() {
				replies = append(replies, brief(m))
			}
			if got, want := strings.Join(replies, ", "), c.want+"error 57P01"; got != want {
				t.Errorf("%s during %v: got %q, want %q", name, c.send[0], got, want)
			}
		}
	}
	if rows := s.Rows("SELECT * FROM t"); len(rows) > 0 {
		t.Errorf("stored %v", rows)
	}
}

func TestAStatementThatEndsItselfFails(t *testing.T) {
	s := server.Start(t, engine.Options{})
	s.Exec("CREATE TABLE t (a bool)")
	for function, want := range map[string]string{"pg_terminate_backend": "57P01", "pg_cancel_backend": "57014"} {
		for _, statement := range []string{"SELECT", "INSERT INTO t SELECT", "BEGIN; INSERT INTO t SELECT", "CREATE TABLE u AS SELECT"} {
			statement += " " + function + "(pg_backend_pid())"
			if _, err := server.Query(t.Context(), s.Connect(), statement); server.Code(err) != want {
				t.Errorf("%s: got %v, want %s", statement, err, want)
			}
		}
	}
	if rows := s.Rows("SELECT a::text FROM t UNION ALL SELECT relname FROM pg_class WHERE relname = 'u'"); len(rows) > 0 {
		t.Errorf("stored %v", rows)
	}
}

func TestATimeoutStoresNothing(t *testing.T) {
	s := server.Start(t, engine.Options{})
	s.Exec("CREATE TABLE t (a int); INSERT INTO t VALUES (0)")
	for _, statement := range []string{
		"INSERT INTO t SELECT 1 FROM pg_sleep(600)",
		"INSERT INTO t SELECT a FROM t, pg_sleep(600)",
		"INSERT INTO t SELECT a FROM t LEFT JOIN pg_sleep(600) ON true",
		"INSERT INTO t SELECT a FROM (SELECT a, pg_sleep(600) FROM t) s",
		"INSERT INTO t SELECT count(*) FROM t, LATERAL pg_sleep(600 + a)",
		"WITH w AS (SELECT pg_sleep(600)) INSERT INTO t SELECT 1 FROM w",
		"UPDATE t SET a = 1 FROM pg_sleep(600)",
		"DELETE FROM t USING pg_sleep(600)",
		"CREATE TABLE u AS SELECT 1 AS a FROM pg_sleep(600)",
	} {
		if _, err := server.Query(t.Context(), s.Connect(), "SET statement_timeout = 50; "+statement); server.Code(err) != "57014" {
			t.Errorf("%s: got %v, want 57014", statement, err)
		}
	}
	if got := strings.Join(s.Rows("SELECT * FROM t"), " "); got != "0" {
		t.Errorf("the table holds %q", got)
	}
}
