package statements_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/tests/rig/server"
)

const contenders = 6

// contend runs work on several connections at once.
func contend(t *testing.T, s *server.Server, work func(ctx context.Context, client int, conn *pgx.Conn) error) {
	t.Helper()
	group, ctx := errgroup.WithContext(t.Context())
	for client := range contenders {
		conn := s.Connect()
		group.Go(func() error { return work(ctx, client, conn) })
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
}

func expectRows(t *testing.T, s *server.Server, query string, want ...string) {
	t.Helper()
	if got := s.Rows(query); !slices.Equal(got, want) {
		t.Errorf("%s gives %v, want %v", query, got, want)
	}
}

// Half of the clients compute the new value themselves under a lock, and the others send statements that take none. No statement may fail.
func TestLockedRowsLoseNoUpdate(t *testing.T) {
	const rounds = 40
	s := server.Start(t, engine.Options{})
	s.Exec(`CREATE TABLE counters (id int PRIMARY KEY, n int); INSERT INTO counters VALUES (0, 0), (1, 0);
		CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM counters`)
	unlocked := []string{
		"UPDATE counters SET n = n + 1 WHERE id = $1",
		"MERGE INTO counters USING (SELECT $1::int) s (id) ON counters.id = s.id WHEN MATCHED THEN UPDATE SET n = n + 1",
		"WITH old AS (DELETE FROM counters WHERE id = $1 RETURNING *) INSERT INTO counters SELECT id, n + 1 FROM old",
	}
	contend(t, s, func(ctx context.Context, client int, conn *pgx.Conn) (err error) {
		for round := 0; round < rounds && err == nil; round++ {
			id := round % 2
			if client < len(unlocked) {
				_, err = conn.Exec(ctx, unlocked[client], id)
				continue
			}
			err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
				var n int
				if err := tx.QueryRow(ctx, "SELECT n FROM counters WHERE id = $1 FOR UPDATE", id).Scan(&n); err != nil {
					return err
				}
				_, err := tx.Exec(ctx, "UPDATE counters SET n = $1 WHERE id = $2", n+1, id)
				return err
			})
		}
		return err
	})
	expectRows(t, s, "SELECT * FROM total", fmt.Sprint(contenders*rounds))
}

// Transfers that lock their accounts in order never fail. Those that lock them in any order fail only by deadlock.
func TestTransfersKeepTheirTotal(t *testing.T) {
	const accounts, rounds = 4, 30
	for _, ordered := range []bool{true, false} {
		s := server.Start(t, engine.Options{})
		s.Exec(fmt.Sprintf(`CREATE TABLE accounts (id int PRIMARY KEY, balance int); INSERT INTO accounts SELECT generate_series(1, %d), 0;
			CREATE TABLE transfers (done int); INSERT INTO transfers VALUES (0)`, accounts))
		contend(t, s, func(ctx context.Context, client int, conn *pgx.Conn) error {
			r := rand.New(rand.NewPCG(uint64(client), 0))
			for done := 0; done < rounds; {
				ids := r.Perm(accounts)
				from, to := ids[0]+1, ids[1]+1
				lock := fmt.Sprintf("SELECT FROM accounts WHERE id = %d FOR UPDATE; SELECT FROM accounts WHERE id = %d FOR UPDATE", from, to)
				if ordered {
					lock = fmt.Sprintf("SELECT FROM accounts WHERE id IN (%d, %d) ORDER BY id FOR UPDATE", from, to)
				}
				_, err := conn.Exec(ctx, fmt.Sprintf(`BEGIN; %s; UPDATE accounts SET balance = balance - 1 WHERE id = %d;
					UPDATE accounts SET balance = balance + 1 WHERE id = %d; UPDATE transfers SET done = done + 1; COMMIT`, lock, from, to))
				if err == nil {
					done++
				} else if !ordered && server.Code(err) == string(sql.DeadlockDetected) {
					_, err = conn.Exec(ctx, "ROLLBACK")
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
		expectRows(t, s, "SELECT sum(balance), (SELECT done FROM transfers) FROM accounts", fmt.Sprint("0|", contenders*rounds))
	}
}

// Half of the clients lock two rows in order of key, and the others update both in one statement. No statement may fail.
func TestUpdateOfSeveralRowsClosesNoCycle(t *testing.T) {
	const rounds = 100
	s := server.Start(t, engine.Options{})
	s.Exec("CREATE TABLE pair (id int PRIMARY KEY, n int); INSERT INTO pair VALUES (1, 0), (2, 0)")
	const update = "UPDATE pair SET n = n + 1"
	contend(t, s, func(ctx context.Context, client int, conn *pgx.Conn) error {
		for round := range rounds {
			statements := []string{update}
			if client%2 == 0 {
				first := fmt.Sprintf("SELECT FROM pair WHERE id = %d FOR UPDATE", 1+round%2)
				statements = []string{"BEGIN", first, "SELECT FROM pair WHERE id = 2 FOR UPDATE", "COMMIT"}
			}
			for _, statement := range statements {
				if _, err := conn.Exec(ctx, statement); err != nil {
					return err
				}
			}
		}
		return nil
	})
	expectRows(t, s, "SELECT DISTINCT n FROM pair", fmt.Sprint(contenders/2*rounds))
}

func TestHolderOfALostLockCanPrepareItsRollback(t *testing.T) {
	s := server.Start(t, engine.Options{})
	s.Exec("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
	s.Exec("BEGIN; SELECT FROM t FOR UPDATE")
	if _, err := s.Connect().Exec(t.Context(), "DROP TABLE t"); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Conn.PgConn().ExecParams(t.Context(), "ROLLBACK", nil, nil, nil, nil).Close(); err != nil {
		t.Fatal(err)
	}
}

// The holder's commit has checked its locks, and waits for a table that the other transaction has locked. That one then lands first.
func TestCommitNoticesALockLostWhileItWaits(t *testing.T) {
	for name, work := range map[string]string{
		"small":      "INSERT INTO children VALUES (1)",
		"large":      "INSERT INTO children SELECT generate_series(1, 5000)",
		"definition": "INSERT INTO children VALUES (1); CREATE TABLE other (id int)",
	} {
		t.Run(name, func(t *testing.T) {
			s := server.Start(t, engine.Options{Tuning: engine.Tuning{SpillBytes: 16 << 10}})
			s.Exec("CREATE TABLE parents (id int PRIMARY KEY); INSERT INTO parents VALUES (1); CREATE TABLE children (parent int NOT NULL)")
			holder, observer := s.Connect(), s.Connect()
			if _, err := holder.Exec(t.Context(), "BEGIN; SELECT FROM parents FOR SHARE; "+work); err != nil {
				t.Fatal(err)
			}
			s.Exec("BEGIN; CREATE INDEX ON children (parent) WHERE parent > 0; ALTER TABLE parents DROP CONSTRAINT parents_pkey; DELETE FROM parents")
			committed := make(chan error, 1)
			go func() {
				_, err := holder.Exec(t.Context(), "COMMIT")
				committed <- err
			}()
			for {
				rows, err := server.Query(t.Context(), observer, "SELECT FROM pg_stat_activity WHERE query = 'COMMIT' AND state = 'active'")
				if err != nil {
					t.Fatal(err)
				}
				if len(rows) > 0 {
					break
				}
			}
			s.Exec("COMMIT")
			if err := <-committed; server.Code(err) != string(sql.SerializationFailure) {
				t.Errorf("the holder's commit gives %v", err)
			}
			expectRows(t, s, "SELECT count(*) FROM children", "0")
		})
	}
}

// Half of the workers claim a job by a plain UPDATE, which may fail, and the others by SKIP LOCKED, which may not.
func TestJobThatPlainUpdatesClaimIsCommittedOnce(t *testing.T) {
	const jobs = 100
	s := server.Start(t, engine.Options{})
	s.Exec(fmt.Sprintf(`CREATE TABLE jobs (id int PRIMARY KEY, done boolean); CREATE TABLE results (job int);
		INSERT INTO jobs SELECT generate_series(1, %d), false`, jobs))
	contend(t, s, func(ctx context.Context, client int, conn *pgx.Conn) error {
		plain, next := client%2 == 0, "SELECT id FROM jobs WHERE NOT done ORDER BY id LIMIT 1"
		if !plain {
			next += " FOR UPDATE SKIP LOCKED"
		}
		for {
			ids, err := server.Query(ctx, conn, "BEGIN; UPDATE jobs SET done = true WHERE id = ("+next+") RETURNING id")
			if err != nil {
				return err
			}
			if len(ids) == 0 {
				_, err = conn.Exec(ctx, "COMMIT")
				return err
			}
			_, err = conn.Exec(ctx, "INSERT INTO results VALUES ("+ids[0]+"); COMMIT")
			if err != nil && !(plain && server.Code(err) == string(sql.SerializationFailure)) {
				return err
			}
		}
	})
	expectRows(t, s, "SELECT count(*), count(DISTINCT job) FROM results", fmt.Sprint(jobs, "|", jobs))
}

func TestSkipLockedHandsEachJobToOneWorker(t *testing.T) {
	const jobs = 200
	const next = "SELECT id FROM jobs WHERE NOT done ORDER BY rank LIMIT 3 FOR UPDATE SKIP LOCKED"
	inBlock := func(ctx context.Context, conn *pgx.Conn) (ids []string, err error) {
		if ids, err = server.Query(ctx, conn, "BEGIN; "+next); err == nil {
			_, err = conn.Exec(ctx, "UPDATE jobs SET done = true WHERE id = ANY ('{"+strings.Join(ids, ",")+"}'); COMMIT")
		}
		return ids, err
	}
	alone := func(statement string) func(context.Context, *pgx.Conn) ([]string, error) {
		return func(ctx context.Context, conn *pgx.Conn) ([]string, error) { return server.Query(ctx, conn, statement) }
	}
	claims := []func(context.Context, *pgx.Conn) ([]string, error){
		inBlock,
		alone("UPDATE jobs SET done = true WHERE id IN (" + next + ") RETURNING id"),
		alone("WITH claimed AS (" + next + ") DELETE FROM jobs USING claimed WHERE jobs.id = claimed.id RETURNING jobs.id"),
	}
	s := server.Start(t, engine.Options{})
	s.Exec(fmt.Sprintf(`CREATE TABLE jobs (id int PRIMARY KEY, rank int, done boolean);
		INSERT INTO jobs SELECT i, i %% 7, false FROM generate_series(1, %d) i`, jobs))
	var claimed sync.Map
	contend(t, s, func(ctx context.Context, client int, conn *pgx.Conn) error {
		for {
			ids, err := claims[client%len(claims)](ctx, conn)
			if len(ids) == 0 || err != nil {
				return err
			}
			for _, id := range ids {
				if other, twice := claimed.LoadOrStore(id, client); twice {
					return fmt.Errorf("job %s went to workers %d and %d", id, other, client)
				}
			}
		}
	})
	expectRows(t, s, "SELECT count(*) FROM jobs WHERE NOT done", "0")
	for id := 1; id <= jobs; id++ {
		if _, ok := claimed.Load(fmt.Sprint(id)); !ok {
			t.Errorf("no worker got job %d", id)
		}
	}
}

func TestMergesThatInsertTheSameKeyAreRunAgain(t *testing.T) {
	const keys = 20
	s := server.Start(t, engine.Options{})
	s.Exec("CREATE TABLE counters (id int PRIMARY KEY, n int)")
	contend(t, s, func(ctx context.Context, _ int, conn *pgx.Conn) (err error) {
		for id := 0; id < keys && err == nil; id++ {
			_, err = conn.Exec(ctx, `MERGE INTO counters USING (SELECT $1::int) s (id) ON counters.id = s.id
				WHEN MATCHED THEN UPDATE SET n = n + 1 WHEN NOT MATCHED THEN INSERT VALUES (s.id, 1)`, id)
		}
		return err
	})
	expectRows(t, s, "SELECT n, count(*) FROM counters GROUP BY n", fmt.Sprint(contenders, "|", keys))
}

func TestDisconnectingReleasesLocks(t *testing.T) {
	s := server.Start(t, engine.Options{})
	s.Exec("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
	holder, waiter := s.Connect(), s.Connect()
	if _, err := holder.Exec(t.Context(), "BEGIN; SELECT FROM t FOR UPDATE"); err != nil {
		t.Fatal(err)
	}
	var group errgroup.Group
	group.Go(func() error {
		_, err := waiter.Exec(t.Context(), "DELETE FROM t")
		return err
	})
	for len(s.Rows("SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock'")) == 0 {
		time.Sleep(time.Millisecond)
	}
	if err := holder.PgConn().Conn().Close(); err != nil {
		t.Fatal(err)
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	expectRows(t, s, "SELECT count(*) FROM t", "0")
}

// The statements' rows are many times what a transaction may keep in memory here.
func TestLargeMergesAndWritesInWithSpill(t *testing.T) {
	s := server.Start(t, engine.Options{Tuning: engine.Tuning{SpillBytes: 16 << 10}})
	s.Exec(`CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t SELECT i, 0 FROM generate_series(1, 3000) i;
		CREATE TABLE log (action text, id int);
		CREATE MATERIALIZED VIEW sizes AS SELECT n, count(*) FROM t GROUP BY n`)
	expectRows(t, s, `WITH merged AS (
			MERGE INTO t USING generate_series(1001, 4500) s (id) ON t.id = s.id
			WHEN MATCHED THEN UPDATE SET n = 1 WHEN NOT MATCHED THEN INSERT VALUES (s.id, 2) WHEN NOT MATCHED BY SOURCE THEN DELETE
			RETURNING merge_action(), t.id),
		logged AS (INSERT INTO log SELECT * FROM merged), too_late AS (UPDATE t SET n = 3)
		SELECT merge_action, count(*) FROM merged GROUP BY 1 ORDER BY 1`, "DELETE|1000", "INSERT|1500", "UPDATE|2000")
	expectRows(t, s, "SELECT * FROM sizes ORDER BY n", "1|2000", "2|1500")
	expectRows(t, s, "SELECT count(*), count(DISTINCT id) FROM log", "4500|4500")
}
