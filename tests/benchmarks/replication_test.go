package benchmarks

import (
	"context"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirdb/weir/tests/benchmarks/report"
)

const (
	ordersTable = `CREATE TABLE orders (id bigint PRIMARY KEY, customer int, amount numeric(12,2), status text, note text, placed timestamptz)`
	// orderValues makes the order with the number g.
	orderValues  = `g, g %% 10000, g %% 100000 / 100.0, 'placed', md5(g::text), timestamptz '2026-01-01' + g * interval '1 second'`
	ordersDigest = `SELECT count(*), sum(customer), sum(amount), min(status), max(note), extract(epoch FROM max(placed))::bigint FROM orders`
)

// startUpstream starts a PostgreSQL that can be replicated, with so many orders.
func startUpstream(b *testing.B, orders int) *database {
	upstream := startPostgres(b, "wal_level=logical", "max_wal_size=8GB", "shared_buffers=1GB", "autovacuum=off")
	upstream.query(ordersTable)
	upstream.query("INSERT INTO orders SELECT "+orderValues+" FROM generate_series(1, %d) g", orders)
	upstream.settle(b)
	return upstream
}

// settle does the work that PostgreSQL and the kernel would otherwise do during a run.
func (d *database) settle(b *testing.B) {
	d.query("VACUUM")
	d.query("CHECKPOINT")
	syncDisks(b)
}

// replicate starts a Weir with the source shop, which reads an upstream database.
func replicate(b *testing.B, upstream *database) *database {
	address, err := url.Parse(upstream.url)
	check(b, err)
	weir := startWeir(b)
	weir.query(`CREATE SOURCE shop WITH (connector = 'postgres-cdc', hostname = '127.0.0.1', port = '%s', username = 'postgres',
		database.name = 'postgres', ssl.mode = 'disable', slot.name = 'shop', publication.name = 'shop')`, address.Port())
	return weir
}

func timedProgram(b *testing.B, name string, args ...string) float64 {
	start := time.Now()
	if out, err := exec.CommandContext(b.Context(), name, args...).CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", name, err, out)
	}
	return time.Since(start).Seconds()
}

// BenchmarkSnapshot times CREATE TABLE, which returns once the rows are durable and can be read, beside psql's copy of them to a file that it does not sync.
func BenchmarkSnapshot(b *testing.B) {
	measure(b, "orders", func(b *testing.B, r *report.Result) {
		orders := sized(5_000_000, 200_000)
		upstream, file := startUpstream(b, orders), filepath.Join(b.TempDir(), "orders")
		want := upstream.query(ordersDigest)
		for range *repeats {
			r.Add(report.Peer, timedProgram(b, "psql", "--no-psqlrc", "--command", `\copy orders TO '`+file+`'`, upstream.url))
			syncDisks(b)
			weir := replicate(b, upstream)
			r.Add(report.Weir, weir.timed("CREATE TABLE orders (*) FROM shop TABLE 'orders'", "SELECT FROM orders LIMIT 1"))
			weir.expect(ordersDigest, want...)
			weir.query("DROP SOURCE shop CASCADE")
			weir.stop()
			syncDisks(b)
			r.Add(report.Events, float64(orders))
		}
	})
}

// BenchmarkReplication times a backlog, from RESUME until FLUSH has made it durable and visible. pg_recvlogical
// drains a copy of the same slot into a file. Of the changes, half update a random order, and a quarter each insert and delete one.
func BenchmarkReplication(b *testing.B) {
	orders := sized(1_000_000, 100_000)
	for _, c := range []struct {
		name          string
		changes, each int
	}{
		{"4 changes", sized(600_000, 40_000), 4},
		{"1,000 changes", sized(1_000_000, 100_000), 1000},
		{"one transaction", sized(1_000_000, 100_000), sized(1_000_000, 100_000)},
	} {
		measure(b, c.name, func(b *testing.B, r *report.Result) {
			upstream := startUpstream(b, orders)
			weir := replicate(b, upstream)
			weir.query("CREATE TABLE orders (*) FROM shop TABLE 'orders'")
			for run := range *repeats {
				weir.query("FLUSH")
				weir.query("ALTER SOURCE shop PAUSE")
				weir.query("CHECKPOINT")
				upstream.skipToEnd(b, weir)
				upstream.changeOrders(run*c.changes/4+1, orders, c.changes/c.each, c.each/4)
				end := upstream.query("SELECT pg_current_wal_insert_lsn()")[0]
				upstream.settle(b)
				r.Add(report.Peer, timedProgram(b, "pg_recvlogical", "--dbname", upstream.url, "--slot", "peer", "--start", "--no-loop", "--endpos", end,
					"--option", "proto_version=1", "--option", "publication_names=shop", "--file", filepath.Join(b.TempDir(), "changes")))
				syncDisks(b)
				r.Add(report.Weir, weir.timed("ALTER SOURCE shop RESUME", "FLUSH", "SELECT FROM orders LIMIT 1"))
				weir.expect(ordersDigest, upstream.query(ordersDigest)...)
				upstream.query("SELECT pg_drop_replication_slot('peer')")
				r.Add(report.Events, float64(c.changes))
			}
		})
	}
}

// skipToEnd makes the slot peer a copy of that of a paused source, once that no longer holds the log of an earlier run, which both would decode again.
func (d *database) skipToEnd(b *testing.B, weir *database) {
	end := d.query("SELECT pg_current_wal_lsn()")[0]
	weir.query("ALTER SOURCE shop RESUME")
	await := func(condition string) {
		for deadline := time.Now().Add(time.Minute); d.query("SELECT %s FROM pg_replication_slots, pg_log_standby_snapshot()", condition)[0] != "t"; {
			if time.Now().After(deadline) {
				b.Fatalf("the slot has not come to %s", condition)
			}
			time.Sleep(100 * time.Millisecond)
		}
	}
	await("restart_lsn >= '" + end + "'")
	weir.query("ALTER SOURCE shop PAUSE")
	await("NOT active")
	d.query("SELECT pg_copy_logical_replication_slot('shop', 'peer')")
}

// changeOrders commits transactions that each delete some of the oldest orders, insert as many, and update twice as many, which are scattered.
func (d *database) changeOrders(oldest, orders, transactions, some int) {
	d.query(`DO $$ DECLARE oldest bigint := %d; BEGIN
		FOR i IN 1..%d LOOP
			SET LOCAL synchronous_commit = off;
			SET LOCAL enable_seqscan = off;
			DELETE FROM orders WHERE id BETWEEN oldest AND oldest + %[3]d - 1;
			INSERT INTO orders SELECT `+orderValues+` FROM generate_series(oldest + %[4]d, oldest + %[4]d + %[3]d - 1) g;
			oldest := oldest + %[3]d;
			UPDATE orders SET status = 'paid', amount = amount + 1
			WHERE id = ANY (ARRAY(SELECT oldest + (2 * oldest + g) * 7919 %% %[4]d FROM generate_series(1, 2 * %[3]d) g));
			COMMIT;
		END LOOP; END $$`, oldest, transactions, some, orders)
}

// BenchmarkDelay measures, for each of 1,000 transactions a second, the time from just before its client
// asks PostgreSQL to commit it until a subscriber has a row that counts it. So PostgreSQL's own sync is included.
func BenchmarkDelay(b *testing.B) {
	measure(b, "Weir", func(b *testing.B, r *report.Result) {
		const rate, customers, clients = 1000, 10_000, 8
		upstream := startUpstream(b, 0)
		upstream.query(`CREATE TABLE customers (id int PRIMARY KEY, name text, spent numeric(12,2));
			INSERT INTO customers SELECT g, 'customer ' || g, 0 FROM generate_series(0, %d - 1) g`, customers)
		weir := replicate(b, upstream)
		weir.query("IMPORT FOREIGN SCHEMA public FROM SERVER shop INTO public")
		weir.query(`CREATE MATERIALIZED VIEW spending AS SELECT max(o.id) AS latest, c.name, c.spent, sum(o.amount) AS total
			FROM orders o JOIN customers c ON c.id = o.customer GROUP BY c.id, c.name, c.spent`)
		warmUp, run := rate*int(duration.Seconds())/2, 2*rate*int(duration.Seconds())
		sent, seen := make([]time.Time, warmUp+*repeats*run), make([]time.Time, warmUp+*repeats*run)

		ctx, stop := context.WithTimeout(b.Context(), time.Duration(len(sent)/rate)*time.Second+time.Minute)
		defer stop()
		rows := weir.connect().PgConn().ExecParams(ctx, "SUBSCRIBE spending", nil, nil, nil, nil)
		var writers sync.WaitGroup
		var next atomic.Int64
		start := time.Now()
		for range clients {
			conn := upstream.connect()
			writers.Go(func() {
				for id := int(next.Add(1)) - 1; id < len(sent); id = int(next.Add(1)) - 1 {
					time.Sleep(time.Until(start.Add(time.Duration(id) * time.Second / rate)))
					sent[id] = time.Now()
					if _, err := conn.Exec(ctx, `WITH paid AS (UPDATE customers SET spent = spent + 1 WHERE id = $2)
						INSERT INTO orders VALUES ($1, $2, 1, 'placed', 'a note', now())`, id, id%customers); err != nil {
						b.Error(err)
						return
					}
				}
			})
		}
		// A row starts with its epoch and its weight.
		for count := 0; count < len(seen) && rows.NextRow(); {
			if row := rows.Values(); string(row[1]) == "1" {
				id, err := strconv.Atoi(string(row[2]))
				check(b, err)
				seen[id], count = time.Now(), count+1
			}
		}
		writers.Wait()
		check(b, ctx.Err())
		weir.expect("SELECT sum(spent), sum(total) FROM spending", fmt.Sprintf("%d.00|%[1]d.00", len(sent)))

		for from := warmUp; from < len(sent); from += run {
			delays := make([]float64, run)
			for i := range delays {
				delays[i] = seen[from+i].Sub(sent[from+i]).Seconds() * 1000
			}
			slices.Sort(delays)
			r.Add(report.Events, float64(run)/sent[from+run-1].Sub(sent[from]).Seconds())
			r.Add(report.P50, delays[run/2])
			r.Add(report.P99, delays[run*99/100])
			r.Add(report.Longest, delays[run-1])
		}
	})
}
