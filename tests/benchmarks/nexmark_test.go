package benchmarks

import (
	"flag"
	"testing"
	"time"

	"github.com/weirdb/weir/tests/benchmarks/nexmark/duckdb"
	"github.com/weirdb/weir/tests/benchmarks/nexmark/flink"
	"github.com/weirdb/weir/tests/benchmarks/nexmark/weir"
	"github.com/weirdb/weir/tests/benchmarks/nexmark/workload"
	"github.com/weirdb/weir/tests/benchmarks/report"
	"github.com/weirdb/weir/tests/rig/kafka"
)

var rocksDBLimit = flag.Float64("rocksdb-limit", 2, "stop a run of Flink on RocksDB at this many times Weir's, or 10s if that is more; 0 for never")

// A race is one Nexmark query, and the result that its runs go to.
type race struct {
	b      *testing.B
	result *report.Result
	data   *workload.Data
	query  workload.Query
}

func loadEvents(b *testing.B) *workload.Data {
	data, err := workload.Cached(*events)
	check(b, err)
	return data
}

// eachQuery makes a case of each of the named queries.
func eachQuery(b *testing.B, names string, run func(race)) {
	queries, err := workload.Select(names)
	check(b, err)
	data := loadEvents(b)
	for _, q := range queries {
		measure(b, q.Name, func(b *testing.B, r *report.Result) {
			r.Add(report.Events, float64(data.Read(q)))
			run(race{b, r, data, q})
		})
	}
}

// onWeir makes one run on Weir.
func (r race) onWeir(job weir.Job) workload.Timing {
	job.Binary, job.Flags = weirBinary(r.b), append(profileFlags(r.b), job.Flags...)
	t, err := job.Time(r.b.Context(), r.data, r.query)
	check(r.b, err)
	return t
}

// onFlink makes all of Flink's runs.
func (r race) onFlink(driver func(*testing.B) flink.Driver, job flink.Job) {
	if *alone {
		return
	}
	job.WarmUps, job.Repeats = flinkWarmUps(), *flinkRepeats
	runs, err := new(driver(r.b)).Time(r.b.Context(), job, r.data, r.query)
	check(r.b, err)
	for _, t := range runs {
		stopped := 0.0
		if t.Unfinished {
			stopped = 1
		}
		r.result.Add(report.Peer, t.Seconds)
		r.result.Add(report.PeerStopped, stopped)
	}
}

// BenchmarkNexmark times each query from files: as a stored view and into a
// blackhole on Weir, into a blackhole on Flink, and once in batch on DuckDB.
func BenchmarkNexmark(b *testing.B) {
	eachQuery(b, sized("all", "q0,q4,q5"), func(r race) {
		for range *repeats {
			r.result.Add(report.View, r.onWeir(weir.Job{Stored: true}).Seconds)
			r.result.Add(report.Weir, r.onWeir(weir.Job{}).Seconds)
			if duckdb.Has(r.query) && !*alone {
				t, err := duckdb.Time(r.b.Context(), r.data, r.query)
				check(r.b, err)
				r.result.Add(report.Floor, t.Seconds)
			}
		}
		r.onFlink(flinkDriver, flink.Job{})
	})
}

// BenchmarkKafka times queries that read topics which are already full.
func BenchmarkKafka(b *testing.B) {
	broker := startBroker(b, b.TempDir())
	publishEvents(b, broker)
	eachQuery(b, "q0,q4,q5", func(r race) {
		r.onWeir(weir.Job{Broker: broker.Addr, Stored: true}) // for its check
		for range *repeats {
			r.result.Add(report.Weir, r.onWeir(weir.Job{Broker: broker.Addr}).Seconds)
		}
		r.onFlink(flinkWithKafka, flink.Job{Broker: broker.Addr})
	})
}

// publishEvents fills a topic for each table, and another for its warm-up.
func publishEvents(b *testing.B, broker *kafka.Broker) {
	data := loadEvents(b)
	warmUp, err := data.WarmUp()
	check(b, err)
	for table := range data.Rows {
		publish(b, broker, data.File(table), data.Topic(table), flink.Readers, inTurn)
		if warmUp.Events < data.Events {
			publish(b, broker, warmUp.File(table), warmUp.Topic(table), flink.Readers, inTurn)
		}
	}
	syncDisks(b)
}

// BenchmarkMemory times each query within a gibibyte, beside Flink on RocksDB, whose memory is not limited so.
// The peak is also that of a run which stores the result, and reads it back to check it.
func BenchmarkMemory(b *testing.B) {
	eachQuery(b, sized("all", "q4"), func(r race) {
		for i := range 1 + *repeats {
			t := r.onWeir(weir.Job{Flags: []string{"--memory", "1GiB"}, Stored: i == 0})
			if r.result.Add(report.PeakMiB, float64(t.PeakBytes)/(1<<20)); i > 0 {
				r.result.Add(report.Weir, t.Seconds)
			}
		}
		job := flink.Job{Backend: "rocksdb"}
		if *rocksDBLimit > 0 {
			job.Limit = time.Duration(max(10, *rocksDBLimit*r.result.Median(report.Weir)) * float64(time.Second))
		}
		r.onFlink(flinkDriver, job)
	})
}

// BenchmarkWorkers times stateful queries with two workers and with one. One
// worker's decoder, checkpoints and collector still run on the second core, so
// it is also timed with a single core for all of Go's code.
func BenchmarkWorkers(b *testing.B) {
	eachQuery(b, sized("q4,q9,q16,q19", "q4"), func(r race) {
		r.onWeir(weir.Job{Flags: []string{"--workers", "1"}, Stored: true}) // for its check
		for range *repeats {
			for _, run := range []struct {
				measure        report.Measure
				workers, cores string
			}{{report.Weir, "2", "2"}, {report.OneWorker, "1", "2"}, {report.OneCore, "1", "1"}} {
				r.b.Setenv("GOMAXPROCS", run.cores)
				t := r.onWeir(weir.Job{Flags: []string{"--workers", run.workers}})
				if r.result.Add(run.measure, t.Seconds); run.measure == report.OneWorker {
					r.result.Add(report.BusyCores, t.CPUSeconds/t.Seconds)
				}
			}
		}
	})
}
