package statements_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/tests/rig/server"
)

// A response is what a server has answered to a statement.
type response struct {
	results []*pgconn.Result
	err     error
}

// send runs a statement. It reports false, and leaves the statement running, if that is marked with "&" and waits for a lock.
// The statement "&;" gives the answer to one that was left running.
func (p *player) send(t *testing.T, conn *pgx.Conn, statement string) (response, bool) {
	run := func() (r response) {
		r.results, r.err = conn.PgConn().Exec(t.Context(), statement).ReadAll()
		return r
	}
	switch {
	case strings.HasSuffix(statement, "\n&;") || statement == "&;":
		return <-p.running, true
	case !strings.HasSuffix(statement, " &;"):
		return run(), true
	}
	statement, p.running = strings.TrimSuffix(statement, "&;"), make(chan response, 1)
	observer, err := pgx.ConnectConfig(t.Context(), conn.Config())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = observer.Close(t.Context()) }()
	waiting := fmt.Sprintf("SELECT FROM pg_stat_activity WHERE pid = %d AND wait_event_type = 'Lock'", conn.PgConn().PID())
	go func() { p.running <- run() }()
	for {
		select {
		case r := <-p.running:
			return r, true
		case <-time.After(time.Millisecond):
		}
		rows, err := server.Query(t.Context(), observer, waiting)
		if err != nil {
			t.Fatal(err)
		}
		if len(rows) > 0 {
			return response{}, false
		}
	}
}
