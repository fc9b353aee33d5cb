package benchmarks

import (
	"bytes"
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/weirdb/weir/tests/rig/process"
)

const (
	wideRowsMemoryMiB = 512
	// wideRowsTarget is the most that the peak may be, as a multiple of --memory.
	wideRowsTarget = 1.25
)

// BenchmarkWideRows keeps views over 600 MB of wide rows with --memory 512MiB. It reports
// the peak of resident memory in each phase, and fails if one is above the target.
func BenchmarkWideRows(b *testing.B) {
	forEachWidth(b, func(w *wideRows) {
		w.phase("load", w.load)
		w.phase("backfill", w.backfill)
		w.phase("restart", w.check)
		w.phase("widen", w.widen)
	})
}

func forEachWidth(b *testing.B, run func(*wideRows)) {
	widths := []struct {
		name  string
		bytes int
	}{{"100kB", 100_000}, {"1MB", 1_000_000}, {"10MB", 10_000_000}}
	for _, width := range widths {
		b.Run(width.name, func(b *testing.B) {
			run(&wideRows{b: b, dir: b.TempDir(), width: width.bytes, rows: sized(600_000_000, 120_000_000) / width.bytes})
		})
	}
}

// wideRows is one case of BenchmarkWideRows.
type wideRows struct {
	b           *testing.B
	dir         string
	width, rows int
	// allowance is the most bytes that the manual says are used beyond the limit.
	allowance int
}

// phase runs some work on a new server over the case's data folder, and then kills the server.
// One that has a profile to write is stopped instead.
func (w *wideRows) phase(name string, work func(*database)) {
	var log bytes.Buffer
	flags := append(profileFlags(w.b), "--data", w.dir, "--memory", fmt.Sprintf("%dMiB", wideRowsMemoryMiB))
	p, err := process.Serve(context.WithoutCancel(w.b.Context()), weirBinary(w.b), &log, flags...)
	check(w.b, err)
	defer p.Kill()
	d := &database{b: w.b, url: p.URL, process: p}
	d.conn = d.connect()
	start := time.Now()
	work(d)
	usage, err := p.Usage()
	check(w.b, err)
	peak := float64(usage.PeakBytes) / (1 << 20)
	w.b.ReportMetric(peak, name+"-MiB")
	w.b.Logf("%s: a peak of %.0f MiB, in %.0f seconds", name, peak, time.Since(start).Seconds())
	target := max(wideRowsTarget*wideRowsMemoryMiB, float64(wideRowsMemoryMiB+w.allowance>>20))
	if peak > target {
		w.b.Errorf("%s: the peak is more than %.0f MiB", name, target)
	}
	if *profiles != "" {
		check(w.b, p.Stop())
	}
}

// body returns an expression of the case's width that differs for each id.
func (w *wideRows) body() string { return fmt.Sprintf("repeat(md5(id::text), %d)", w.width/32) }

// load fills a table under a view, 10 MB to a statement.
func (w *wideRows) load(d *database) {
	d.query("CREATE TABLE documents (id int PRIMARY KEY, body text)")
	d.query("CREATE MATERIALIZED VIEW kept AS SELECT id, upper(body) AS body FROM documents")
	step := 10_000_000 / w.width
	for first := 1; first <= w.rows; first += step {
		d.query("INSERT INTO documents SELECT id, %s FROM generate_series(%d, %d) id", w.body(), first, first+step-1)
	}
}

// backfill builds views over the rows that are there: one that copies them, and one whose operators store them.
func (w *wideRows) backfill(d *database) {
	d.query("CREATE MATERIALIZED VIEW copied AS SELECT id, upper(body) AS body FROM documents")
	d.query("CREATE MATERIALIZED VIEW joined AS SELECT a.id, a.body FROM documents a JOIN documents b USING (id)")
}

func (w *wideRows) check(d *database) {
	for _, view := range []string{"kept", "copied", "joined"} {
		d.expect("SELECT count(*), sum(length(body)) FROM "+view, w.totals())
	}
	w.download(d)
}

// download has the server send all the rows of a view.
func (w *wideRows) download(d *database) {
	rows, err := d.conn.Query(w.b.Context(), "SELECT body FROM kept")
	check(w.b, err)
	size := 0
	for rows.Next() {
		size += len(rows.RawValues()[0])
	}
	check(w.b, rows.Err())
	if size != w.rows*w.width {
		w.b.Fatalf("the server sent %d bytes, want %d", size, w.rows*w.width)
	}
}

// widen makes all the wide rows in one step, from narrow ones.
func (w *wideRows) widen(d *database) {
	d.query("CREATE TABLE ids (id int)")
	d.query("CREATE MATERIALIZED VIEW widened AS SELECT id, %s AS body FROM ids", w.body())
	d.query("INSERT INTO ids SELECT generate_series(1, %d)", w.rows)
	d.expect("SELECT count(*), sum(length(body)) FROM widened", w.totals())
}

func (w *wideRows) totals() string { return fmt.Sprintf("%d|%d", w.rows, w.rows*w.width) }
