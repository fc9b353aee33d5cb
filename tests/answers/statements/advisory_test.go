package statements_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

// Each client reads a counter and writes the next value, with only an advisory lock to keep the others out.
func TestAdvisoryLocksLoseNoUpdate(t *testing.T) {
	const rounds = 10
	s := server.Start(t, engine.Options{})
	s.Exec("CREATE TABLE tickets (n int)")
	const next = "INSERT INTO tickets SELECT count(*) FROM tickets"
	forms := [][]string{
		{"SELECT pg_advisory_lock(7)", next, "SELECT pg_advisory_unlock(7)"},
		{"BEGIN", "SELECT pg_advisory_xact_lock(7)", next, "COMMIT"},
	}
	contend(t, s, func(ctx context.Context, client int, conn *pgx.Conn) error {
		for range rounds {
			for _, statement := range forms[client%len(forms)] {
				if _, err := conn.Exec(ctx, statement); err != nil {
					return err
				}
			}
		}
		return nil
	})
	expectRows(t, s, "SELECT count(DISTINCT n) FROM tickets", fmt.Sprint(contenders*rounds))
}

func TestAdvisoryLocksEndWithTheirSession(t *testing.T) {
	s := server.Start(t, engine.Options{})
	holder := s.Connect()
	if _, err := holder.Exec(t.Context(), "SELECT pg_advisory_lock(7), pg_advisory_lock(7)"); err != nil {
		t.Fatal(err)
	}
	expectRows(t, s, "SELECT pg_try_advisory_lock(7)", "f")
	if err := holder.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.Exec("SET lock_timeout = '1min'; SELECT pg_advisory_lock(7)")
}
