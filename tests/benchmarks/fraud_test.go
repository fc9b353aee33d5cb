package benchmarks

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/weirdb/weir/tests/benchmarks/fraud"
	"github.com/weirdb/weir/tests/benchmarks/nexmark/flink"
	"github.com/weirdb/weir/tests/benchmarks/nexmark/workload"
	"github.com/weirdb/weir/tests/benchmarks/report"
)

const paymentsFile = "payments.jsonl"

// BenchmarkFraud times a row pattern over a file of payments, as a stored view on Weir and into a digest on Flink.
// It does so for a tenth of the events and for all, and measures the state that Weir has at the end of each.
func BenchmarkFraud(b *testing.B) {
	for _, size := range []struct {
		name  string
		count int
	}{{report.TenthOfInput, *events / 10}, {report.WholeInput, *events}} {
		measure(b, size.name, func(b *testing.B, r *report.Result) {
			dir := b.TempDir()
			want, err := fraud.Write(filepath.Join(dir, paymentsFile), size.count)
			check(b, err)
			syncDisks(b)
			r.Add(report.Events, float64(size.count))
			r.Add(report.Matches, float64(want.Rows))
			for range *repeats {
				d := startWeir(b, "--files", dir)
				r.Add(report.Weir, d.findFraud())
				check(b, d.digest("suspects", fraud.Summand).Check(want))
				d.query("CHECKPOINT")
				r.Add(report.StateMB, float64(d.stateBytes())/1e6)
				d.stop()
			}
			if !*alone {
				findFraudOnFlink(b, r, dir, size.count, want)
			}
		})
	}
}

// findFraud returns the seconds from the view's CREATE until it has all the matches.
func (d *database) findFraud() float64 {
	d.query("CREATE SOURCE %s WITH (connector = 'file', path = '%s') FORMAT PLAIN ENCODE JSON", fraud.Columns, paymentsFile)
	return d.timed("CREATE MATERIALIZED VIEW suspects AS SELECT * FROM "+fraud.Matches, "FLUSH") + d.awaitViews()
}

// findFraudOnFlink makes all of Flink's runs in one JVM, after any that warm it up.
func findFraudOnFlink(b *testing.B, r *report.Result, dir string, count int, want workload.Digest) {
	input := filepath.Join(dir, "flink-input")
	check(b, flink.Deal(filepath.Join(dir, paymentsFile), input, func(n int, _ []byte) int { return n }))
	script := fmt.Sprintf("CREATE TABLE %s WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = '%s');\nSELECT %s FROM %s",
		fraud.Columns, flink.Path(input), fraud.Summand, fraud.Matches)
	settings := []string{"state.backend.type=hashmap", "driver.sink=digest"}
	runs, err := new(flinkDriver(b)).Run(b.Context(), settings, slices.Repeat([]string{script}, flinkWarmUps()+*flinkRepeats)...)
	check(b, err)
	for _, run := range runs[flinkWarmUps():] {
		if run.Events != count || run.LateRows > 0 {
			b.Fatalf("wrong result: Flink read %d of %d events, and %d were late", run.Events, count, run.LateRows)
		}
		check(b, run.Digest.Check(want))
		r.Add(report.Peer, run.Seconds)
	}
}

func TestFraudViewHasTheMatchesOfItsOwnPaymentsOnly(t *testing.T) {
	dir := t.TempDir()
	want, err := fraud.Write(filepath.Join(dir, paymentsFile), 20_000)
	check(t, err)
	fewer, err := fraud.Write(filepath.Join(dir, "fewer.jsonl"), 19_000)
	check(t, err)
	d := embedWeir(t, dir)
	d.findFraud()
	got := d.digest("suspects", fraud.Summand)
	check(t, got.Check(want))
	if got.Check(fewer) == nil {
		t.Error("the check passes for other payments")
	}
}
