package benchmarks

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weirdb/weir/tests/benchmarks/nexmark/flink"
	"github.com/weirdb/weir/tests/benchmarks/onejoin"
	"github.com/weirdb/weir/tests/benchmarks/report"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/maven"
	"github.com/weirdb/weir/tests/rig/process"
)

var (
	out          = flag.String("out", "", "folder of the results (default: weir/results-SIZES under the user's cache folder)")
	events       = flag.Int("events", 0, "Nexmark events (default 10,000,000, or 200,000 with -short)")
	cdcEvents    = flag.Int("cdc-events", 0, "Debezium events, over a quarter as many keys (default 2,000,000, or 100,000 with -short)")
	tpchScale    = flag.Float64("scale", 0, "scale factor of TPC-H (default 0.2, or 0.01 with -short)")
	joinOrders   = flag.Int("join-orders", 0, "orders in OneJoin, with a tenth as many customers (default 500,000, or 20,000 with -short)")
	repeats      = flag.Int("repeats", 0, "timed runs of each case, whose median is reported (default 3, or 1 with -short)")
	flinkRepeats = flag.Int("flink-repeats", 0, "timed runs of each Nexmark query on Flink (default: as -repeats)")
	duration     = flag.Duration("duration", 0, "length of a run of pgbench; one of Freshness is three times as long (default 10s, or 2s with -short)")
	alone        = flag.Bool("alone", false, "run Weir without its peers")
	binary       = flag.String("weir", "", "weir binary (default: built from this module)")
	profiles     = flag.String("profiles", "", "folder that takes a CPU profile of each server")
)

// scratch holds what is built once for all benchmarks.
var scratch string

func TestMain(m *testing.M) {
	// A benchmark makes its own repeats.
	if err := flag.Set("test.benchtime", "1x"); err != nil {
		log.Fatal(err)
	}
	flag.Parse()
	cache, err := os.UserCacheDir()
	if err == nil {
		scratch, err = os.MkdirTemp("", "benchmarks")
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(scratch)
	*events, *repeats = cmp.Or(*events, sized(10_000_000, 200_000)), cmp.Or(*repeats, sized(3, 1))
	*flinkRepeats, *duration = cmp.Or(*flinkRepeats, *repeats), cmp.Or(*duration, sized(10*time.Second, 2*time.Second))
	*cdcEvents = cmp.Or(*cdcEvents, sized(2_000_000, 100_000))
	*tpchScale = cmp.Or(*tpchScale, sized(0.2, 0.01))
	*joinOrders = cmp.Or(*joinOrders, sized(500_000, 20_000))
	// Runs of other sizes would make the summary a mixture.
	sizes := fmt.Sprintf("%d-%d-%g-%d-%d-%d-%s", *events, *cdcEvents, *tpchScale, *joinOrders, *repeats, *flinkRepeats, *duration)
	*out = cmp.Or(*out, filepath.Join(cache, "weir", "results-"+sizes))
	if min(*events, *cdcEvents) < 100 || *repeats < 1 || *flinkRepeats < 1 || *duration < time.Second {
		log.Fatal("expected at least 100 events, 1 repeat and a duration of 1s")
	}
	if *tpchScale < 0.01 || *joinOrders < onejoin.MinOrders {
		log.Fatalf("expected a scale of at least 0.01, and at least %d orders", onejoin.MinOrders)
	}
	m.Run()
}

// sized returns the value for a full run or for one with -short.
func sized[T any](full, short T) T {
	if testing.Short() {
		return short
	}
	return full
}

func check(b testing.TB, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// skip ends a benchmark, and prints why. The testing package would show that only with -v.
func skip(b *testing.B, reason string) {
	fmt.Println(strings.TrimPrefix(b.Name(), "Benchmark"), "is skipped.", reason)
	b.SkipNow()
}

// measure runs one case of a benchmark, and saves its result unless it fails.
func measure(b *testing.B, name string, run func(*testing.B, *report.Result)) {
	r := report.Result{Benchmark: strings.TrimPrefix(b.Name(), "Benchmark"), Case: name}
	b.Run(name, func(b *testing.B) {
		if run(b, &r); !b.Failed() {
			fmt.Println(r)
			check(b, report.Save(*out, r))
		}
	})
}

var (
	buildWeir  = sync.OnceValues(func() (string, error) { return process.Build(context.Background(), scratch) })
	buildFlink = sync.OnceValues(func() (*flink.Driver, error) {
		return flink.Build(context.Background(), filepath.Join(scratch, "flink"))
	})
)

func weirBinary(b *testing.B) string {
	if *binary != "" {
		return *binary
	}
	path, err := buildWeir()
	check(b, err)
	return path
}

// serversOf counts the servers that each case has started with a profile.
var serversOf = map[string]int{}

// profileFlags returns the flags with which a server writes a profile, if those are wanted.
// It is named after the case, with a number from the case's second server on, since several may run at once.
func profileFlags(b *testing.B) []string {
	if *profiles == "" {
		return nil
	}
	check(b, os.MkdirAll(*profiles, 0o750))
	name := strings.ReplaceAll(strings.TrimPrefix(b.Name(), "Benchmark"), "/", "-")
	serversOf[name]++
	if n := serversOf[name]; n > 1 {
		name += fmt.Sprint(".", n)
	}
	return []string{"--cpu-profile", filepath.Join(*profiles, name+".pprof")}
}

func flinkDriver(b *testing.B) flink.Driver {
	driver, err := buildFlink()
	check(b, err)
	return *driver
}

// flinkWarmUps is the number of untimed runs, over a fifth of the events, with which each JVM begins.
func flinkWarmUps() int { return sized(1, 0) }

func flinkWithKafka(b *testing.B) flink.Driver {
	driver := flinkDriver(b)
	driver.Jars = maven.Classpath(b, flink.KafkaConnector)
	return driver
}

// startBroker starts Apache Kafka with the heap, collector and compiler that its own scripts give it.
func startBroker(b *testing.B, dir string) *kafka.Broker {
	b.Setenv("WEIR_KAFKA", "1")
	return kafka.RealIn(b, dir, "-Xms1g", "-Xmx1g", "-XX:-UseSerialGC", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20", "-XX:TieredStopAtLevel=4")
}
