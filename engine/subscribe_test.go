package engine_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

const subscribedView = `CREATE TABLE t (v int); INSERT INTO t VALUES (1), (1);
	CREATE MATERIALIZED VIEW total WITH (retain_history = '1 hour') AS SELECT sum(v) FROM t`

// splitEpochs returns each row's epoch, and the rest of it.
func splitEpochs(rows []string) (epochs, rest []string) {
	for _, row := range rows {
		epoch, after, _ := strings.Cut(row, "|")
		epochs, rest = append(epochs, epoch), append(rest, after)
	}
	return epochs, rest
}

func TestSubscriptionResumesAfterARestart(t *testing.T) {
	s := server.Start(t, engine.Options{})
	s.Exec(subscribedView)
	s.Exec("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE total WITH (PROGRESS)")
	epochs, rows := splitEpochs(s.Rows("FETCH 2 c"))
	if want := []string{"f|1|2", "t|NULL|NULL"}; !slices.Equal(rows, want) || epochs[0] != epochs[1] {
		t.Fatalf("the snapshot is %v at %v, want %v at one epoch", rows, epochs, want)
	}
	s.Exec("COMMIT")
	s.Exec("INSERT INTO t VALUES (10)")
	s.Restart()
	s.Exec("DELETE FROM t WHERE v = 1")

	s.Exec("BEGIN")
	if _, err := s.Conn.Exec(t.Context(), "DECLARE c CURSOR FOR SUBSCRIBE total AFTER $1", epochs[0]); err != nil {
		t.Fatal(err)
	}
	epochs, rows = splitEpochs(s.Rows("FETCH ALL c"))
	if want := []string{"-1|2", "1|12", "-1|12", "1|10"}; !slices.Equal(rows, want) || len(slices.Compact(epochs)) != 2 {
		t.Errorf("the changes are %v at %v, want %v at two epochs", rows, epochs, want)
	}
}

func TestCopyOfASubscriptionStreamsUntilCanceled(t *testing.T) {
	s := server.Start(t, engine.Options{})
	s.Exec(subscribedView)
	subscriber := s.Connect().PgConn()
	subscriber.Frontend().Send(&pgproto3.Query{String: "COPY (SUBSCRIBE total) TO STDOUT"})
	if err := subscriber.Frontend().Flush(); err != nil {
		t.Fatal(err)
	}
	expect := func(want string) {
		t.Helper()
		for got := ""; got != want; {
			switch m, err := subscriber.ReceiveMessage(t.Context()); m := m.(type) {
			case *pgproto3.CopyOutResponse:
				continue
			case *pgproto3.CopyData:
				_, got, _ = strings.Cut(string(m.Data), "\t")
			case *pgproto3.ErrorResponse:
				got = m.Code
			default:
				t.Fatalf("got %T and error %v, want %q", m, err, want)
			}
			if got != want {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	}
	expect("1\t2\n")
	s.Exec("INSERT INTO t VALUES (3)")
	expect("-1\t2\n")
	expect("1\t5\n")
	if got := s.Rows("SELECT state FROM pg_stat_activity WHERE query LIKE 'COPY%'"); !slices.Equal(got, []string{"active"}) {
		t.Errorf("the subscriber's state is %v", got)
	}
	if err := subscriber.CancelRequest(t.Context()); err != nil {
		t.Fatal(err)
	}
	expect("57014")
}

// Sessions keep their plans for as long as the catalog's version stays.
func TestSubscribingToAQueryLeavesOtherSessionsTheirPlans(t *testing.T) {
	s := server.Start(t, engine.Options{})
	s.Exec(subscribedView)
	before := s.Engine.CatalogVersion()
	s.Exec("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE (SELECT count(*) FROM t); FETCH 1 c; COMMIT")
	s.Exec("INSERT INTO t VALUES (2)")
	if after := s.Engine.CatalogVersion(); after != before {
		t.Errorf("the catalog's version went from %d to %d", before, after)
	}
}
