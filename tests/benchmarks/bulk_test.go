package benchmarks

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/tests/benchmarks/report"
)

// BenchmarkBulk runs a COPY, an UPDATE and a DELETE of more rows than fit in
// memory. Each is one transaction, on a table with a key and a view.
func BenchmarkBulk(b *testing.B) {
	for _, c := range []struct {
		name            string
		rows, noteBytes int
	}{
		{"narrow", sized(20_000_000, 500_000), 40},
		{"wide", sized(200, 8), 10_000_000},
	} {
		measure(b, c.name, func(b *testing.B, r *report.Result) {
			d := startWeir(b, "--memory", "512MiB")
			d.query("CREATE TABLE t (id bigint PRIMARY KEY, amount bigint, note text)")
			d.query("CREATE MATERIALIZED VIEW total AS SELECT count(*), sum(amount) AS amount, sum(length(note)) AS bytes FROM t")
			timed := func(m report.Measure, statement func()) {
				start := time.Now()
				statement()
				r.Add(m, time.Since(start).Seconds())
			}
			expectAmounts := func(each int) {
				want := fmt.Sprintf("%d|%d|%d", c.rows, each*c.rows, c.noteBytes*c.rows)
				d.expect("TABLE total", want)
				d.expect("SELECT count(*), sum(amount), sum(length(note)) FROM t", want)
			}
			timed(report.Copy, func() { d.copyRows(c.rows, strings.Repeat("x", c.noteBytes)) })
			expectAmounts(1)
			timed(report.Update, func() { d.query("UPDATE t SET amount = amount + 2") })
			expectAmounts(3)
			timed(report.Delete, func() { d.query("DELETE FROM t") })
			d.expect("SELECT count, (SELECT count(*) FROM t) FROM total", "0|0")

			usage, err := d.process.Usage()
			check(b, err)
			r.Add(report.Events, float64(c.rows))
			r.Add(report.PeakMiB, float64(usage.PeakBytes>>20))
		})
	}
}

// copyRows sends rows to the table t in one COPY. Their ids count up, and each has the amount 1.
func (d *database) copyRows(rows int, note string) {
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() {
		data := bufio.NewWriter(writer)
		for id := range rows {
			fmt.Fprintf(data, "%d\t1\t%s\n", id, note)
		}
		writer.CloseWithError(data.Flush())
	}()
	_, err := d.conn.PgConn().CopyFrom(d.b.Context(), reader, "COPY t FROM STDIN")
	check(d.b, err)
}
