// Command nexmark times Weir beside Apache Flink on the Nexmark queries, and
// prints a Markdown table. It reports no time for a wrong result. It is for
// tuning and profiles; tests/benchmarks makes the published figures.
//
//	go run ./tests/benchmarks/nexmark -queries q0,q4 -events 10000000
//
// Weir runs with its defaults, durability included, on an empty data folder,
// from CREATE until a FLUSH returns. Flink's time is its job's net runtime,
// after a warm-up run in the same JVM. Both parse the same JSON files.
//
// It needs Linux. Flink needs JDK 17, 16 GB of memory, and micromamba unless FLINK_HOME is set.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/weirdb/weir/tests/benchmarks/nexmark/flink"
	"github.com/weirdb/weir/tests/benchmarks/nexmark/weir"
	"github.com/weirdb/weir/tests/benchmarks/nexmark/workload"
	"github.com/weirdb/weir/tests/rig/process"
)

// A bench is the command's settings and what it has prepared.
type bench struct {
	queries, dir, binary, profile, backend, weirFlags string
	events, repeats, warmups                          int
	views, alone, quick                               bool

	data   *workload.Data
	driver *flink.Driver
}

func main() {
	log.SetFlags(0)
	var b bench
	flag.StringVar(&b.queries, "queries", "q0,q2,q3,q4,q20", "queries to run, or all")
	flag.IntVar(&b.events, "events", 2_000_000, "events to generate")
	flag.StringVar(&b.dir, "data", "", "folder of events, used as it is if it has them (default: under the user's cache folder)")
	flag.IntVar(&b.repeats, "repeats", 3, "timed runs of each query; the median is reported")
	flag.BoolVar(&b.views, "views", false, "time stored materialized views, not blackhole sinks")
	flag.BoolVar(&b.quick, "quick", false, "check only a sink's count of rows, without a further run that stores the result")
	flag.BoolVar(&b.alone, "alone", false, "run Weir without Flink")
	flag.StringVar(&b.profile, "profile", "", "folder that takes a CPU profile of Weir's last run of each query")
	flag.StringVar(&b.binary, "weir", "", "weir binary (default: built from this module)")
	flag.StringVar(&b.weirFlags, "weir-flags", "", "further flags of weir serve")
	flag.IntVar(&b.warmups, "flink-warmups", 1, "untimed runs in Flink's JVM, over a fifth of the events")
	flag.StringVar(&b.backend, "flink-backend", "hashmap", "Flink's state backend: hashmap or rocksdb")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx)
	stop()
	if err != nil {
		log.Fatal("nexmark: ", err)
	}
}

func (b *bench) run(ctx context.Context) (err error) {
	if b.repeats < 1 || b.events < 100 || b.warmups < 0 || flag.NArg() > 0 {
		return errors.New("expected flags only, with at least 1 repeat and 100 events; see -help")
	}
	queries, err := workload.Select(b.queries)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "nexmark")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	if err := b.prepare(ctx, scratch); err != nil {
		return err
	}
	b.printRow("Query", "Events read", "Weir, events/s", "Weir, CPU s", "Flink, events/s", "Flink, CPU s", "Ratio")
	b.printRow("---", "--:", "--:", "--:", "--:", "--:", "--:")
	for _, q := range queries {
		if failure := b.compare(ctx, q); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", q.Name, failure))
		}
		if ctx.Err() != nil {
			break
		}
	}
	return err
}

func (b *bench) prepare(ctx context.Context, scratch string) (err error) {
	if b.dir == "" {
		b.data, err = workload.Cached(b.events)
	} else if b.dir, err = filepath.Abs(b.dir); err == nil {
		b.data, err = workload.Load(b.dir, b.events)
	}
	if err == nil && b.profile != "" {
		err = os.MkdirAll(b.profile, 0o750)
	}
	if err == nil && b.binary == "" {
		b.binary, err = process.Build(ctx, scratch)
	}
	if err == nil && !b.alone {
		b.driver, err = flink.Build(ctx, scratch)
	}
	return err
}

// compare runs one query on each engine, back to back, and prints its row.
func (b *bench) compare(ctx context.Context, q workload.Query) error {
	events := b.data.Read(q)
	runs, err := b.timeWeir(ctx, q)
	if err != nil {
		return fmt.Errorf("on Weir: %w", err)
	}
	ours := median(runs)
	row := append([]string{q.Name, grouped(events)}, cells(ours, events)...)
	if !b.alone {
		if runs, err = b.driver.Time(ctx, flink.Job{Backend: b.backend, WarmUps: b.warmups, Repeats: b.repeats}, b.data, q); err != nil {
			return fmt.Errorf("on Flink: %w", err)
		}
		theirs := median(runs)
		row = append(append(row, cells(theirs, events)...), fmt.Sprintf("%.1f", theirs.Seconds/ours.Seconds))
	}
	b.printRow(row...)
	return nil
}

// timeWeir returns the timed runs of a query. A blackhole keeps nothing to
// check but a count, so an untimed run first stores the result and checks that.
func (b *bench) timeWeir(ctx context.Context, q workload.Query) (runs []workload.Timing, err error) {
	job := weir.Job{Binary: b.binary, Flags: strings.Fields(b.weirFlags), Stored: true}
	if b.profile != "" {
		job.Flags = append(job.Flags, "--cpu-profile", filepath.Join(b.profile, q.Name+".pprof"))
	}
	if !b.views && !b.quick {
		_, err = job.Time(ctx, b.data, q)
	}
	runs, job.Stored = make([]workload.Timing, b.repeats), b.views
	for i := 0; i < len(runs) && err == nil; i++ {
		runs[i], err = job.Time(ctx, b.data, q)
	}
	return runs, err
}

func median(runs []workload.Timing) workload.Timing {
	slices.SortFunc(runs, func(a, b workload.Timing) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return runs[len(runs)/2]
}

func cells(t workload.Timing, events int) []string {
	return []string{grouped(int(float64(events)/t.Seconds/1000+0.5) * 1000), fmt.Sprintf("%.1f", t.CPUSeconds)}
}

func grouped(n int) string { return humanize.Comma(int64(n)) }

func (b *bench) printRow(cells ...string) {
	if b.alone {
		cells = cells[:4]
	}
	fmt.Printf("| %s |\n", strings.Join(cells, " | "))
}
