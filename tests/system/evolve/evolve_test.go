// Package evolve_test changes a running pipeline: whole versions of it at random, and each kind of change by itself.
package evolve_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/storage/simdisk"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/oracle"
	"github.com/weirdb/weir/tests/rig/server"
)

var (
	seeds    = flag.Int("seeds", 6, "how many pipelines to try")
	versions = flag.Int("versions", 8, "how many versions of each to apply")
)

// A trial applies one version of a pipeline after another, while a writer and a reader work, and sometimes loses power.
type trial struct {
	weir
	*rand.Rand
	cluster *kafka.FakeCluster
	disk    *simdisk.Disk
	// writesLeft counts the disk's writes until the power is lost, if it is positive. losePower is called then.
	writesLeft atomic.Int64
	losePower  func()
	// topics has the options that connect to each.
	topics  map[string]string
	present pipeline
	// written counts the rows that the writer has tried to add for good, and acknowledged lists those that it knows it has.
	written      int
	acknowledged []string
}

func TestRandomVersionsEqualFreshBuilds(t *testing.T) {
	count := uint64(*seeds)
	if testing.Short() {
		count = min(count, 2)
	}
	for seed := range count {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			r := &trial{Rand: rand.New(rand.NewPCG(seed, 0)), disk: simdisk.New(seed), topics: map[string]string{}}
			r.cluster = kafka.NewFakeCluster(t)
			r.weir = weir{Server: server.Start(t, r.serverOptions()), t: t, broker: &r.cluster.Broker}
			for _, name := range []string{"e", "of_view", "of_query"} {
				r.topics[name] = r.broker.CreateTopic(t, name, 2)
			}
			r.present = newPipeline(r.Rand)
			r.Exec(r.apply(r.present))
			for range *versions {
				r.deploy(r.present.edited(r.Rand))
				r.verify()
			}
		})
	}
}

func (r *trial) serverOptions() engine.Options {
	disk := errorfs.Wrap(r.disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && r.writesLeft.Add(-1) == 0 {
			r.losePower()
		}
		return nil
	}))
	return engine.Options{Dir: "/data", FS: disk, Logger: slog.New(slog.DiscardHandler), Tuning: engine.Tuning{
		Workers: 1 + r.IntN(3), BatchRows: 1 << (2 + r.IntN(6)), StepTime: oracle.RandomStepTime(r.Rand),
		CheckpointInterval: []time.Duration{10 * time.Millisecond, time.Hour}[r.IntN(2)],
	}}
}

// apply returns the statement that applies a version, with its definitions in any order.
func (r *trial) apply(p pipeline) string {
	statements := p.statements(r.topics)
	r.Shuffle(len(statements), func(i, j int) { statements[i], statements[j] = statements[j], statements[i] })
	return "APPLY WITH (drop) FILE 'all.sql' AS " + function.QuoteLiteral(strings.Join(statements, ";\n"))
}

// deploy goes from the present version to the next.
func (r *trial) deploy(next pipeline) {
	r.t.Log(strings.Join(next.statements(r.topics), ";\n"))
	if r.IntN(2) == 0 {
		r.deployAndCrash(next)
	}
	if err := r.amidWork(r.t.Context(), next, func() {}); err != nil {
		r.t.Fatal(err)
	}
	r.present = next
	for _, line := range r.Rows("EXPLAIN " + r.apply(next)) {
		if !strings.HasPrefix(line, "keep|") {
			r.t.Fatalf("a second run would still %s", line)
		}
	}
}

// deployAndCrash loses power at some point of a deployment, or soon after it.
func (r *trial) deployAndCrash(next pipeline) {
	ctx, cancel := context.WithCancel(r.t.Context())
	defer cancel()
	var survivor *simdisk.Disk
	// The server runs on for a moment, unheard by its clients and by the brokers.
	r.losePower = sync.OnceFunc(func() {
		cancel()
		for _, link := range r.cluster.Links {
			link.Cut()
		}
		survivor = r.disk.Crash()
	})
	r.writesLeft.Store(1 + r.Int64N(1<<(2+r.IntN(7))))
	err := r.amidWork(ctx, next, func() {
		r.writesLeft.Store(0)
		r.losePower()
		_ = r.Stop() // What it does now is lost.
		for _, link := range r.cluster.Links {
			link.Mend()
		}
	})
	if err != nil && !errors.Is(err, context.Canceled) {
		r.t.Fatal(err)
	}
	r.disk = survivor
	files := r.Options.Files
	r.Options = r.serverOptions()
	r.Options.Files = files
	r.Restart()
	possible := []pipeline{next}
	if err != nil {
		possible = append(possible, r.present)
	}
	if err := seesOneOf(r.t.Context(), r.Conn, possible); err != nil {
		r.t.Fatalf("after a crash: %v", err)
	}
}

// amidWork applies a version while the inputs change, and while a reader checks each epoch that it gets.
// It calls then before it stops those two.
func (r *trial) amidWork(ctx context.Context, next pipeline, then func()) error {
	writer, reader, random := r.Connect(), r.Connect(), rand.New(rand.NewPCG(r.Uint64(), 0))
	producer := r.broker.Client(r.t, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.DisableIdempotentWrite())
	defer producer.Close()
	var workers sync.WaitGroup
	done := make(chan struct{})
	repeat := func(work func() error) {
		workers.Go(func() {
			for {
				if err := work(); err != nil {
					if ctx.Err() == nil {
						r.t.Error(err)
					}
					return
				}
				select {
				case <-done:
					return
				case <-time.After(2 * time.Millisecond):
				}
			}
		})
	}
	repeat(func() error { return r.write(ctx, writer, producer, random) })
	repeat(func() error {
		err := seesOneOf(ctx, reader, []pipeline{r.present, next})
		if server.Code(err) == "40001" { // It was waiting for a view that lagged, and has been replaced.
			_, err = server.Query(ctx, reader, "ROLLBACK")
		}
		return err
	})
	_, err := server.Query(ctx, r.Conn, r.apply(next))
	err = cmp.Or(ctx.Err(), err)
	then()
	close(done)
	workers.Wait()
	return err
}

// write changes the inputs once. The rows of t with positive ids stay for good.
func (r *trial) write(ctx context.Context, conn *pgx.Conn, producer *kgo.Client, random *rand.Rand) error {
	k, v := random.IntN(6), random.IntN(10)
	const upsert = "INSERT INTO %s VALUES (%s, %d) ON CONFLICT (%s) DO UPDATE SET v = excluded.v"
	var statement string
	lasting := false
	switch random.IntN(6) {
	case 0:
		r.written++
		statement, lasting = fmt.Sprintf("INSERT INTO t VALUES (%d, %d, %d)", r.written, k, v), true
	case 1:
		statement = fmt.Sprintf(upsert, "t", fmt.Sprint(-random.IntN(20), ", ", k), v, "id")
	case 2:
		statement = fmt.Sprintf(upsert, "u", fmt.Sprint(k), v, "k")
	case 3:
		statement = fmt.Sprintf("DELETE FROM t WHERE id < 0 AND v = %d", v)
	case 4:
		statement = fmt.Sprintf("UPDATE t SET k = %d WHERE v = %d AND id %% 4 = 0", k, v)
	default:
		record := &kgo.Record{Topic: "e", Partition: random.Int32N(2), Value: fmt.Appendf(nil, `{"k": %d, "v": %d}`, k, v)}
		return producer.ProduceSync(ctx, record).FirstErr()
	}
	_, err := server.Query(ctx, conn, statement)
	if err == nil && ctx.Err() == nil && lasting {
		r.acknowledged = append(r.acknowledged, fmt.Sprint(r.written))
	}
	return err
}

// contents gives the sorted rows of each materialized view.
type contents map[string][]string

func sortedRows(ctx context.Context, conn *pgx.Conn, query string) ([]string, error) {
	rows, err := server.Query(ctx, conn, query)
	slices.Sort(rows)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", query, err)
	}
	return rows, nil
}

// read returns the rows that a query gives for each of some views.
func read(ctx context.Context, conn *pgx.Conn, names []string, query func(name string) string) (all contents, err error) {
	all = contents{}
	for _, name := range names {
		if all[name], err = sortedRows(ctx, conn, query(name)); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func readViews(ctx context.Context, conn *pgx.Conn) (contents, error) {
	names, err := server.Query(ctx, conn, "SELECT matviewname FROM pg_matviews")
	if err != nil {
		return nil, err
	}
	return read(ctx, conn, names, func(name string) string { return "TABLE " + name })
}

// seesOneOf checks that in one epoch all views are what one of some versions makes of the inputs.
func seesOneOf(ctx context.Context, conn *pgx.Conn, versions []pipeline) error {
	if _, err := server.Query(ctx, conn, "BEGIN ISOLATION LEVEL REPEATABLE READ"); err != nil {
		return err
	}
	got, err := readViews(ctx, conn)
	if err != nil {
		return err
	}
	mismatch := fmt.Errorf("the views are of no one version: %v", got)
	for _, p := range versions {
		var names []string
		for _, d := range p.materializedViews() {
			names = append(names, d.name)
		}
		want, err := read(ctx, conn, names, p.fromInputs)
		if err != nil {
			return err
		}
		if maps.EqualFunc(got, want, slices.Equal) {
			_, err := server.Query(ctx, conn, "COMMIT")
			return err
		}
		mismatch = fmt.Errorf("%w\nnot %v", mismatch, want)
	}
	return mismatch
}

// verify compares the views with those of a new server, and what the sinks' consumers have with the sinks' queries.
func (r *trial) verify() {
	r.Exec("FLUSH")
	stored := r.Rows("SELECT id FROM t")
	for _, id := range r.acknowledged {
		if !slices.Contains(stored, id) {
			r.t.Fatalf("the row %s is lost", id)
		}
	}
	fresh := r.buildFresh()
	got, err := readViews(r.t.Context(), r.Conn)
	want, freshErr := readViews(r.t.Context(), fresh.Conn)
	if err := errors.Join(err, freshErr, fresh.Stop()); err != nil || !maps.EqualFunc(got, want, slices.Equal) {
		r.t.Fatalf("the views differ from a fresh build (%v)\ngot  %v\nwant %v", err, got, want)
	}
	for _, sink := range r.present.sinks() {
		r.expect(fmt.Sprintf(`SELECT format('{"k":%%s,"v":%%s}', k, v) FROM (%s) s ORDER BY 1`, sink.query), r.lastValues(sink.name)...)
	}
	if r.t.Failed() {
		r.t.FailNow()
	}
}

// buildFresh returns a new server with the present version, but for its sinks, and the same inputs.
func (r *trial) buildFresh() *server.Server {
	fresh := server.Start(r.t, engine.Options{Dir: "/data", FS: simdisk.New(0), Logger: slog.New(slog.DiscardHandler)})
	statements := r.present.statements(map[string]string{"e": r.topics["e"]})
	fresh.Exec(strings.Join(statements[:2], ";"))
	for table, columns := range map[string]string{"t": "id, k, v", "u": "k, v"} {
		if rows := r.Rows("SELECT ROW(" + columns + ")::text FROM " + table); len(rows) > 0 {
			fresh.Exec("INSERT INTO " + table + " VALUES " + strings.Join(rows, ", "))
		}
	}
	for _, statement := range statements[2:] {
		fresh.Exec(statement)
	}
	fresh.Exec("FLUSH")
	return fresh
}
