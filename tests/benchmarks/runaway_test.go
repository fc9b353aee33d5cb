package benchmarks

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/weirdb/weir/tests/benchmarks/report"
)

// BenchmarkRunaway times one client's commits to a table under a view: alone, and beside another view that never ends its step.
// It also times the commit that sets that view off, which is as long as any other waits, and the view's DROP.
func BenchmarkRunaway(b *testing.B) {
	measure(b, "1", func(b *testing.B, r *report.Result) {
		for range *repeats {
			d := startWeir(b)
			d.query(`CREATE TABLE a (x bigint); CREATE MATERIALIZED VIEW slow AS SELECT count(*) FROM a, generate_series(1, x);
				CREATE TABLE other (k int); CREATE MATERIALIZED VIEW counts AS SELECT k, count(*) FROM other GROUP BY k`)
			timed := func(statement string) time.Duration {
				start := time.Now()
				d.query("%s", statement)
				return time.Since(start)
			}
			commits := 0
			p99 := func() float64 {
				var times []time.Duration
				for end := time.Now().Add(*duration); time.Now().Before(end); commits++ {
					times = append(times, timed(fmt.Sprintf("INSERT INTO other VALUES (%d)", commits%1000)))
				}
				slices.Sort(times)
				return times[len(times)*99/100].Seconds() * 1000
			}
			r.Add(report.P99, p99())
			r.Add(report.Stall, timed("INSERT INTO a VALUES (1000000000000)").Seconds())
			r.Add(report.P99Beside, p99())
			d.expect("SELECT status FROM weir.views WHERE name = 'slow'", "lagging")
			r.Add(report.Drop, timed("DROP MATERIALIZED VIEW slow").Seconds())
			d.expect("SELECT sum(count) FROM counts", strconv.Itoa(commits))
		}
		r.Add(report.Filling, longestBesideBackfill(b).Seconds())
	})
}

// longestBesideBackfill returns the longest commit while a view with 1.6 GB of state is filled and joins the catalog.
func longestBesideBackfill(b *testing.B) (longest time.Duration) {
	d := startWeir(b)
	d.query("CREATE TABLE other (k int); CREATE TABLE b (x bigint, note text); CREATE TABLE a AS SELECT %d AS x", sized(800_000, 20_000))
	conn, created := d.connect(), make(chan error, 1)
	go func() {
		_, err := conn.Exec(b.Context(), largeState)
		created <- err
	}()
	for len(created) == 0 {
		start := time.Now()
		d.query("INSERT INTO other VALUES (0)")
		longest = max(longest, time.Since(start))
	}
	check(b, <-created)
	return longest
}

// largeState stores 2 kB in its join for each number of the series.
const largeState = `CREATE MATERIALIZED VIEW large AS SELECT wide.note
	FROM (SELECT n, repeat('y', 2000) || n AS note FROM a, generate_series(1, x) n) wide JOIN b ON wide.n = b.x AND wide.note > b.note`
