package pgsink_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/tests/rig/database"
	"github.com/weirdb/weir/tests/rig/process"
	"github.com/weirdb/weir/tests/rig/server"
)

var (
	kills = flag.Int("kills", 50, "how many times Weir is killed, and PostgreSQL too")
	seed  = flag.Uint64("seed", 1, "the seed of the transfers and the kills")
)

const accounts, opening = 1000, 100

// Money moves between accounts, and each transfer is also written to a ledger as two entries that cancel.
// Whoever is killed, no read of PostgreSQL sees money made or lost, and in the end it has just Weir's rows.
func TestBalanceOverKills(t *testing.T) {
	t.Parallel()
	t.Logf("the seed is %d", *seed)
	a, weir := newApp(t, database.StartPostgres(t)), process.StartVictim(t)
	weir.Rows(
		"CREATE TABLE accounts (id int PRIMARY KEY, balance bigint)",
		"CREATE TABLE entries (account int, amount bigint) APPEND ONLY",
		fmt.Sprintf("INSERT INTO accounts SELECT generate_series(1, %d), %d", accounts, opening),
		// With the padding, an epoch that changes every account takes more than one COPY.
		"CREATE MATERIALIZED VIEW balances AS SELECT id, sum(balance) AS balance, repeat('x', 1200) AS padding FROM accounts GROUP BY id",
		"CREATE SINK balances_out FROM balances"+a.with("postgres", "table = 'balances', commit.interval.ms = '1'"),
		"CREATE SINK entries_out FROM entries"+a.with("postgres", "table = 'entries', commit.interval.ms = '1', "+appendOnly),
		"FLUSH")
	ctx, stopAudit := context.WithCancel(t.Context())
	var auditor sync.WaitGroup
	var reads int
	auditor.Go(func() { reads = audit(ctx, t, a.pg.URL(a.name)) })
	defer auditor.Wait()
	defer stopAudit()

	random := rand.New(rand.NewPCG(*seed, 0))
	for kill := range 2 * *kills {
		stopTransfers := startTransfers(t, weir.Conn.Config(), random.Uint64())
		// Most kills land while the sinks commit, and the others while they recover.
		if random.IntN(5) > 0 {
			a.awaitCommits()
		}
		time.Sleep(time.Duration(random.IntN(10_000)) * time.Microsecond)
		if kill%2 == 0 {
			weir.Kill()
			stopTransfers()
			weir.Restart()
			continue
		}
		a.pg.Crash()
		stopTransfers()
		a.pg.Start()
		a.reconnect()
		// This cuts the sinks' pause short. It may still hear of an attempt from before.
		_, _ = server.Query(t.Context(), weir.Conn, "FLUSH")
	}
	eventually(t, func() error {
		_, err := server.Query(t.Context(), weir.Conn, "FLUSH")
		return err
	})
	for _, query := range []string{"SELECT * FROM balances", "SELECT * FROM entries"} {
		a.want(query, weir.Rows(query)...)
	}
	stopAudit()
	auditor.Wait()
	t.Logf("%s entries and %d reads over %d kills of each side", a.rows("SELECT count(*) FROM entries")[0], reads, *kills)
	if reads == 0 {
		t.Error("the balance was never read")
	}
}

// awaitCommits returns once both sinks have committed more rows.
func (a *app) awaitCommits() {
	const query = "SELECT record::jsonb -> 'commit' FROM weir_progress ORDER BY sink_name"
	before := a.rows(query)
	eventually(a.t, func() error {
		if now := a.rows(query); now[0] == before[0] || now[1] == before[1] {
			return errors.New("a sink commits nothing")
		}
		return nil
	})
}

// startTransfers keeps Weir busy until it is killed or the result is called.
func startTransfers(t *testing.T, config *pgx.ConnConfig, seed uint64) (stop func()) {
	conn, err := pgx.ConnectConfig(t.Context(), config)
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	var teller sync.WaitGroup
	teller.Go(func() {
		defer conn.Close(context.Background())
		random := rand.New(rand.NewPCG(seed, 0))
		for ctx.Err() == nil && !conn.IsClosed() {
			// Only an error that Weir sent has a code. Any other is from the kill.
			if _, err := server.Query(t.Context(), conn, transfer(random)); server.Code(err) != "" {
				t.Errorf("a transfer failed: %v", err)
				return
			}
			time.Sleep(time.Millisecond)
		}
	})
	stop = func() {
		cancel()
		teller.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// transfer returns a transaction. An account changes its key by changing the sign of its id.
func transfer(random *rand.Rand) string {
	if random.IntN(50) == 0 {
		return "UPDATE accounts SET balance = balance + CASE WHEN id % 2 = 0 THEN 1 ELSE -1 END"
	}
	from, to, amount := 1+random.IntN(accounts), 1+random.IntN(accounts), 1+random.IntN(50)
	return fmt.Sprintf(`BEGIN;
		UPDATE accounts SET balance = balance - %[3]d WHERE id IN (%[1]d, -%[1]d);
		UPDATE accounts SET balance = balance + %[3]d, id = -id WHERE id IN (%[2]d, -%[2]d);
		INSERT INTO entries VALUES (%[1]d, -%[3]d), (%[2]d, %[3]d);
		COMMIT`, from, to, amount)
}

// audit reads the totals whenever PostgreSQL is up, until ctx ends, and returns how often it did.
func audit(ctx context.Context, t *testing.T, url string) (reads int) {
	const query = "SELECT count(*), sum(balance), (SELECT coalesce(sum(amount), 0) FROM entries) FROM balances"
	want := fmt.Sprintf("%d|%d|0", accounts, accounts*opening)
	for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		conn, err := pgx.Connect(ctx, url)
		if err != nil {
			continue
		}
		for ; ; time.Sleep(2 * time.Millisecond) {
			var rows []string
			if rows, err = server.Query(ctx, conn, query); err != nil {
				break
			}
			reads++
			if rows[0] != want {
				t.Errorf("read %d gave %s, want %s", reads, rows[0], want)
				return reads
			}
		}
		_ = conn.Close(context.Background()) // Its server is gone, or the test is over.
	}
	return reads
}
