package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/weirdb/weir/console"
)

func TestAStatementThatIsCutOffEndsInAnError(t *testing.T) {
	s := start(t, "", console.Options{})
	s.Exec("CREATE TABLE t (a int)")
	for text, code := range map[string]string{
		"INSERT INTO t SELECT 1 FROM pg_terminate_backend(pg_backend_pid())":    "57P01",
		"INSERT INTO t SELECT pg_terminate_backend(pg_backend_pid())::int":      "57P01",
		"SET statement_timeout = 50; INSERT INTO t SELECT 1 FROM pg_sleep(600)": "57014",
	} {
		reply := s.expect(http.StatusOK, "/api/query", statement(text), nil, code)
		if strings.Contains(reply, "INSERT 0") || strings.Contains(reply, `"done"`) {
			t.Errorf("%s: %s", text, reply)
		}
	}

	go func() {
		for running := false; !running; {
			running = len(s.Rows("SELECT FROM pg_stat_activity WHERE query LIKE 'INSERT%' AND state = 'active'")) > 0
		}
		s.detach()
	}()
	s.expect(http.StatusOK, "/api/query", statement("INSERT INTO t SELECT 1 WHERE pg_sleep(600)::text = ''"), nil, "57P03")
	if rows := s.Rows("SELECT * FROM t"); len(rows) > 0 {
		t.Errorf("stored %v", rows)
	}
}
