package benchmarks

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"testing"

	"github.com/weirdb/weir/tests/benchmarks/cdc"
	"github.com/weirdb/weir/tests/benchmarks/nexmark/weir"
	"github.com/weirdb/weir/tests/benchmarks/nexmark/workload"
	"github.com/weirdb/weir/tests/benchmarks/report"
)

var dbspBinary = flag.String("dbsp", "", "binary built from the folder dbsp, without which DBSP is skipped")

// BenchmarkDBSP times the CDC load and three Nexmark queries beside circuits of Feldera's dbsp crate, which read the same files.
func BenchmarkDBSP(b *testing.B) {
	if *dbspBinary == "" || *alone {
		skip(b, "It runs only with -dbsp, and without -alone. docs/performance.md says how to build that binary")
	}
	measure(b, "cdc", func(b *testing.B, r *report.Result) {
		data, err := cdc.Cached(*cdcEvents)
		check(b, err)
		syncDisks(b)
		r.Add(report.Events, float64(data.Events))
		for range *repeats {
			cdcInput{}.onWeir(b, r, data)
			onDBSP(b, r, data.Dir, data.Totals)
		}
	})
	eachQuery(b, "q4,q9,q20", func(r race) {
		syncDisks(r.b)
		for range *repeats {
			r.result.Add(report.View, r.onWeir(weir.Job{Stored: true}).Seconds)
			r.result.Add(report.Weir, r.onWeir(weir.Job{}).Seconds)
			onDBSP(r.b, r.result, r.data.Dir, r.data.Answers[r.query.Name])
		}
	})
}

// onDBSP makes one run of the circuit that has the case's name.
func onDBSP(b *testing.B, r *report.Result, input string, want workload.Digest) {
	storage := b.TempDir()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(b.Context(), *dbspBinary, r.Case, input, storage)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	check(b, os.RemoveAll(storage))
	var run struct {
		workload.Digest
		Seconds, CheckpointSeconds float64
	}
	check(b, json.Unmarshal(out, &run))
	check(b, run.Check(want))
	r.Add(report.Peer, run.Seconds)
	r.Add(report.PeerCheckpoint, run.CheckpointSeconds)
}
