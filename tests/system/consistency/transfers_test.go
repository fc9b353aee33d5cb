// Package consistency checks what concurrent clients see of each other's writes.
package consistency

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

const (
	accounts  = 12
	opening   = 1000
	writers   = 4
	readers   = 2
	transfers = 150 // by each writer
)

// The accounts are split between two views, one of them a view on a view.
// Neither's total is constant, but their sum is.
const schema = `
CREATE TABLE accounts (id int PRIMARY KEY, branch int, balance bigint);
CREATE TABLE receipts (writer int, number int, PRIMARY KEY (writer, number));
CREATE MATERIALIZED VIEW by_branch AS SELECT branch, sum(balance) AS total FROM accounts GROUP BY branch;
CREATE MATERIALIZED VIEW east AS SELECT sum(total) AS total FROM by_branch WHERE branch < 2;
CREATE MATERIALIZED VIEW west AS SELECT sum(balance) AS total FROM accounts WHERE branch >= 2;
CREATE MATERIALIZED VIEW issued AS SELECT writer, count(*) AS n, max(number) AS latest FROM receipts GROUP BY writer;
`

// A bank records the transfers that were acknowledged.
type bank struct {
	mu       sync.Mutex
	balances [accounts]int
}

func TestViewsStayInBalanceUnderTransfers(t *testing.T) {
	s := server.Start(t, engine.Options{
		Dir: "/data", FS: vfs.NewMem(), Logger: slog.New(slog.DiscardHandler),
		Tuning: engine.Tuning{Workers: 3, CheckpointInterval: time.Millisecond},
	})
	s.Exec(schema)
	var b bank
	for id := range accounts {
		s.Exec(fmt.Sprintf("INSERT INTO accounts VALUES (%d, %d, %d)", id, id%4, opening))
		b.balances[id] = opening
	}

	var writing, reading sync.WaitGroup
	written := make(chan struct{})
	report := func(err error) {
		if err != nil {
			t.Error(err)
		}
	}
	for range readers {
		conn := s.Connect()
		reading.Go(func() { report(audit(t.Context(), conn, written)) })
	}
	for writer := range writers {
		conn := s.Connect()
		writing.Go(func() { report(b.write(t.Context(), conn, writer)) })
	}
	writing.Wait()
	close(written)
	reading.Wait()

	var want []string
	for _, balance := range b.balances {
		want = append(want, strconv.Itoa(balance))
	}
	if got := s.Rows("SELECT balance FROM accounts ORDER BY id"); !slices.Equal(got, want) {
		t.Errorf("the balances are %v, but the acknowledged transfers make %v", got, want)
	}
}

// audit reads both views in one statement until written is closed.
func audit(ctx context.Context, conn *pgx.Conn, written <-chan struct{}) error {
	seen := map[int]bool{}
	for {
		var east, west int
		if err := conn.QueryRow(ctx, "SELECT e.total::bigint, w.total::bigint FROM east e, west w").Scan(&east, &west); err != nil {
			return err
		}
		if east+west != accounts*opening {
			return fmt.Errorf("east has %d and west %d, which is not %d", east, west, accounts*opening)
		}
		seen[east] = true
		select {
		case <-written:
			if len(seen) < 2 {
				return errors.New("the reader saw no transfer happen")
			}
			return nil
		default:
		}
	}
}

// write makes transfers, and after each must find its receipt in a view.
func (b *bank) write(ctx context.Context, conn *pgx.Conn, writer int) error {
	r := rand.New(rand.NewPCG(uint64(writer), 0))
	for number := 1; number <= transfers; number++ {
		from, amount := r.IntN(accounts), 1+r.IntN(100)
		to := (from + 1 + r.IntN(accounts-1)) % accounts
		move := fmt.Sprintf("UPDATE accounts SET balance = balance + CASE id WHEN %d THEN -%d ELSE %[2]d END WHERE id IN (%[1]d, %[3]d)", from, amount, to)
		if r.IntN(2) == 0 {
			move = fmt.Sprintf("BEGIN; UPDATE accounts SET balance = balance - %[2]d WHERE id = %[1]d;"+
				"UPDATE accounts SET balance = balance + %[2]d WHERE id = %[3]d; COMMIT", from, amount, to)
		}
		if err := retry(ctx, conn, move); err != nil {
			return err
		}
		b.mu.Lock()
		b.balances[from] -= amount
		b.balances[to] += amount
		b.mu.Unlock()

		if _, err := conn.Exec(ctx, "INSERT INTO receipts VALUES ($1, $2)", writer, number); err != nil {
			return err
		}
		var n, latest int
		if err := conn.QueryRow(ctx, "SELECT n, latest FROM issued WHERE writer = $1", writer).Scan(&n, &latest); err != nil {
			return err
		}
		if n != number || latest != number {
			return fmt.Errorf("writer %d wrote receipt %d, and then read %d receipts up to %d", writer, number, n, latest)
		}
	}
	return nil
}

// retry runs statements again for as long as they conflict.
func retry(ctx context.Context, conn *pgx.Conn, statements string) error {
	for {
		_, err := server.Query(ctx, conn, statements)
		if server.Code(err) != "40001" {
			return err
		}
		if _, err := conn.Exec(ctx, "ROLLBACK"); err != nil {
			return err
		}
	}
}
