package benchmarks

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/weirdb/weir/tests/benchmarks/report"
)

// readScript looks up one of 100,000 totals. A wrong one divides by zero, which fails the run.
const readScript = `\set k random(0, 99999)
SELECT n, total FROM totals WHERE k = :k \gset got_
\set right 1 / CASE WHEN :got_n = 2 AND :got_total = 2 * :k + 100000 THEN 1 ELSE 0 END
`

// BenchmarkPointReads reads a view by its key, after a checkpoint has moved it to
// the store. PostgreSQL reads a table of the same rows by its primary key.
func BenchmarkPointReads(b *testing.B) {
	const (
		facts  = "CREATE TABLE facts AS SELECT i %% 100000 AS k, i AS amount FROM generate_series(0, 199999) i"
		totals = "totals AS SELECT k, count(*) AS n, sum(amount) AS total FROM facts GROUP BY k"
	)
	for _, clients := range []int{1, 16} {
		measure(b, strconv.Itoa(clients), func(b *testing.B, r *report.Result) {
			sides := startSides(b)
			for _, d := range sides {
				if d.query(facts); d.process != nil {
					d.query("CREATE MATERIALIZED VIEW " + totals)
				} else {
					d.query("CREATE TABLE " + totals + "; ALTER TABLE totals ADD PRIMARY KEY (k)")
					d.query("VACUUM ANALYZE totals")
				}
				d.query("CHECKPOINT")
				d.pgbench(readScript, clients, time.Second)
			}
			for range *repeats {
				for _, d := range sides {
					_, rate := d.pgbench(readScript, clients, *duration)
					r.Add(d.side(), rate)
				}
			}
		})
	}
}

// startSides starts Weir and, unless it is to run alone, PostgreSQL.
func startSides(b *testing.B) []*database {
	if *alone {
		return []*database{startWeir(b)}
	}
	return []*database{startWeir(b), startPostgres(b)}
}

func (d *database) side() report.Measure {
	if d.isPeer {
		return report.Peer
	}
	return report.Weir
}

const insertScript = `\set n :n + 1
\set id :n * 100 + :client_id
\set k random(1, 10000)
INSERT INTO orders VALUES (:id, :k, 3, 'a short note on the order')
`

// inserts runs single-row INSERTs into a new table, which on Weir is under a view. It returns their
// rate, and on Weir the processor time of one. Every row that was acknowledged must be there.
func (d *database) inserts(clients int) (rate float64, cpu time.Duration) {
	const totals = "SELECT k, count(*) AS n, sum(amount) AS total FROM orders GROUP BY k"
	d.query("CREATE TABLE orders (id bigint PRIMARY KEY, k int, amount int, note text)")
	if d.process != nil {
		d.query("CREATE MATERIALIZED VIEW order_totals AS " + totals)
		cpu = -d.cpu()
	}
	rows, rate := d.pgbench(insertScript, clients, *duration)
	if d.process != nil {
		cpu += d.cpu()
		d.expect("SELECT * FROM order_totals ORDER BY k", d.query(totals+" ORDER BY k")...)
	}
	d.expect("SELECT count(*), sum(amount) FROM orders", fmt.Sprintf("%d|%d", rows, 3*rows))
	d.query("DROP TABLE orders CASCADE")
	return rate, cpu / time.Duration(rows)
}

// BenchmarkInserts has 16 clients commit one row at a time.
func BenchmarkInserts(b *testing.B) {
	measure(b, "16", func(b *testing.B, r *report.Result) {
		sides := startSides(b)
		for range *repeats {
			for _, d := range sides {
				rate, _ := d.inserts(16)
				r.Add(d.side(), rate)
			}
		}
	})
}

// idleViews are made over each of some tables of 100 rows, with their number of rows. The last has a timer set.
var idleViews = []struct {
	query string
	rows  int
}{
	{"SELECT k, count(*), sum(id) FROM %s GROUP BY k", 10},
	{"SELECT a.id, b.at FROM %s a JOIN %[1]s b ON b.id = a.k", 90},
	{"SELECT id FROM %s WHERE k = 3", 10},
	{"SELECT id, k FROM %s ORDER BY id DESC LIMIT 5", 5},
	{"SELECT id FROM %s WHERE at + INTERVAL '1 day' > now()", 100},
}

// BenchmarkIdleViews compares one client's commits on a server that has views which they do not reach, and on one that has none.
func BenchmarkIdleViews(b *testing.B) {
	views := sized(1000, 50)
	measure(b, strconv.Itoa(views), func(b *testing.B, r *report.Result) {
		crowded, bare := startWeir(b), startWeir(b)
		for i := range views {
			table := fmt.Sprint("quiet", i/10)
			if i%10 == 0 {
				crowded.query("CREATE TABLE %s AS SELECT i AS id, i %% 10 AS k, now() AS at FROM generate_series(1, 100) i", table)
			}
			crowded.query("CREATE MATERIALIZED VIEW idle%d AS %s", i, fmt.Sprintf(idleViews[i%len(idleViews)].query, table))
		}
		commit := func(d *database, elapsed, processor report.Measure) {
			rate, cpu := d.inserts(1)
			r.Add(elapsed, 1e6/rate)
			r.Add(processor, cpu.Seconds()*1e6)
		}
		for range *repeats {
			commit(bare, report.Commit, report.CommitCPU)
			commit(crowded, report.CommitIdle, report.CommitCPUIdle)
		}
		for range *repeats {
			before := crowded.cpu()
			time.Sleep(*duration)
			r.Add(report.RestPercent, 100*(crowded.cpu()-before).Seconds()/duration.Seconds())
		}
		for i := range views {
			crowded.expect(fmt.Sprint("SELECT count(*) FROM idle", i), strconv.Itoa(idleViews[i%len(idleViews)].rows))
		}
	})
}
