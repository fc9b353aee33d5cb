package pressure

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

var writeFor = flag.Duration("writes", 30*time.Second, "how long BenchmarkConnections writes")

const (
	connectionsMiB = 512
	connections    = 1000
	subscribers    = 200
	writers        = 8
	accounts       = 10_000
	branches       = 500
	// The last write makes this branch, which tells a subscriber that it has seen all.
	lastBranch = -1
)

// A branchTotal is a row of the subscribed view.
type branchTotal struct{ Branch, Accounts, Balance int64 }

// BenchmarkConnections holds 1,000 connections: 200 subscribe to a view, 8
// write to its table, and the others read it about once a second. Each
// subscriber's changes must add up to the view, within the memory limit.
func BenchmarkConnections(b *testing.B) {
	s := newSubject(b, connectionsMiB)
	s.query("CREATE TABLE accounts (id int PRIMARY KEY, branch int, balance int)")
	s.query("INSERT INTO accounts SELECT i, i %% %d, 0 FROM generate_series(0, %d) i", branches, accounts-1)
	s.query("CREATE MATERIALIZED VIEW totals AS SELECT branch, count(*) AS accounts, sum(balance) AS balance FROM accounts GROUP BY branch")
	conns := make([]*pgx.Conn, connections)
	for i := range conns {
		conns[i] = s.connect()
	}

	ctx, cancel := context.WithTimeout(b.Context(), *writeFor+5*time.Minute)
	defer cancel()
	var following, working errgroup.Group
	var changes, writes, reads atomic.Int64
	folded, end := make([]map[branchTotal]int64, subscribers), time.Now().Add(*writeFor)
	for i, conn := range conns {
		r := rand.New(rand.NewPCG(uint64(i), 3))
		switch {
		case i < subscribers:
			following.Go(func() (err error) {
				// They join all through the first half, so that snapshots meet writes.
				time.Sleep(*writeFor / 2 / subscribers * time.Duration(i))
				folded[i], err = foldTotals(ctx, conn, &changes)
				return err
			})
		case i < subscribers+writers:
			working.Go(func() error { return repeatUntil(end, &writes, func() error { return moveAccount(ctx, conn, r) }) })
		default:
			working.Go(func() error { return repeatUntil(end, &reads, func() error { return pollBranch(ctx, conn, r) }) })
		}
	}
	s.check(working.Wait())
	s.expect("SELECT count(*) FROM pg_stat_activity", fmt.Sprint(connections+1))
	s.query("INSERT INTO accounts VALUES (-1, %d, 0)", lastBranch)
	s.check(following.Wait())

	s.expect("SELECT sum(accounts), sum(balance) FROM totals", fmt.Sprint(accounts+1, "|", writes.Load()))
	want := s.totals()
	for i, got := range folded {
		if !maps.Equal(got, want) {
			b.Errorf("subscriber %d has %d rows, which are not the view's %d", i, len(got), len(want))
		}
	}
	b.ReportMetric(float64(writes.Load()), "writes")
	b.ReportMetric(float64(reads.Load()), "reads")
	b.ReportMetric(float64(changes.Load()), "changes-received")
	peak := s.resident("VmHWM")
	if b.ReportMetric(peak, "peak-MiB"); peak > connectionsMiB {
		b.Errorf("the peak of %.0f MiB is over the limit of %d MiB", peak, connectionsMiB)
	}
}

// totals returns the view's rows with their counts.
func (s *subject) totals() map[branchTotal]int64 {
	rows, err := s.conn.Query(s.Context(), "TABLE totals")
	s.check(err)
	all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[branchTotal])
	s.check(err)
	counts := map[branchTotal]int64{}
	for _, row := range all {
		counts[row]++
	}
	return counts
}

func repeatUntil(end time.Time, count *atomic.Int64, work func() error) error {
	for ; time.Now().Before(end); count.Add(1) {
		if err := work(); err != nil {
			return err
		}
	}
	return nil
}

func moveAccount(ctx context.Context, conn *pgx.Conn, r *rand.Rand) error {
	_, err := conn.Exec(ctx, "UPDATE accounts SET branch = $1, balance = balance + 1 WHERE id = $2", r.IntN(branches), r.IntN(accounts))
	return err
}

func pollBranch(ctx context.Context, conn *pgx.Conn, r *rand.Rand) error {
	time.Sleep(time.Duration(r.Int64N(int64(2 * time.Second))))
	_, err := conn.Exec(ctx, "SELECT balance FROM totals WHERE branch = $1", r.IntN(branches))
	return err
}

// foldTotals adds up a subscription's changes, through the epoch of the last write.
func foldTotals(ctx context.Context, conn *pgx.Conn, changes *atomic.Int64) (map[branchTotal]int64, error) {
	// The rows stay open, since a subscription has no end to read up to. It ends with the server.
	rows, err := conn.Query(ctx, "SUBSCRIBE totals WITH (PROGRESS)")
	if err != nil {
		return nil, err
	}
	counts := map[branchTotal]int64{}
	for rows.Next() {
		if progressed := rows.RawValues()[2] == nil; progressed {
			if counts[branchTotal{Branch: lastBranch, Accounts: 1}] > 0 {
				return counts, nil
			}
			continue
		}
		var row branchTotal
		var diff int64
		if err := rows.Scan(nil, nil, &diff, &row.Branch, &row.Accounts, &row.Balance); err != nil {
			return nil, err
		}
		changes.Add(1)
		if counts[row] += diff; counts[row] == 0 {
			delete(counts, row)
		} else if counts[row] != 1 {
			return nil, fmt.Errorf("a subscriber holds %+v %d times", row, counts[row])
		}
	}
	return nil, fmt.Errorf("a subscription ended: %w", rows.Err())
}
