package benchmarks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/benchmarks/nexmark/workload"
	"github.com/weirdb/weir/tests/rig/process"
	"github.com/weirdb/weir/tests/rig/server"
)

// A database is Weir or PostgreSQL, running until its benchmark or test ends.
type database struct {
	b    testing.TB
	url  string
	conn *pgx.Conn
	// isPeer is true for PostgreSQL.
	isPeer bool
	// stop ends a server that is a process of its own, before its benchmark has ended.
	stop func()
	// process and dataDir are set for a Weir that is a process of its own.
	process *process.Server
	dataDir string
}

// startWeir starts a server on an empty data folder, with its defaults but for the given flags.
func startWeir(b *testing.B, flags ...string) *database {
	var log bytes.Buffer
	dataDir := b.TempDir()
	flags = slices.Concat([]string{"--data", dataDir}, profileFlags(b), flags)
	p, err := process.Serve(context.WithoutCancel(b.Context()), weirBinary(b), &log, flags...)
	check(b, err)
	d := &database{b: b, url: p.URL, process: p, dataDir: dataDir}
	d.stop = sync.OnceFunc(func() {
		if err := p.Stop(); err != nil || b.Failed() {
			b.Errorf("the server ended with %v:\n%s", err, &log)
		}
	})
	b.Cleanup(d.stop)
	d.conn = d.connect()
	return d
}

// embedWeir starts a server inside a test's process, which saves building the command. It reads files from the given folder.
func embedWeir(t *testing.T, files string) *database {
	s := server.Start(t, engine.Options{Files: files})
	return &database{b: t, url: s.URL(), conn: s.Conn}
}

// within returns the same database for a case of its benchmark, so that an error fails that case.
func (d *database) within(b *testing.B) *database {
	inner := *d
	inner.b = b
	return &inner
}

func (d *database) connect() *pgx.Conn {
	conn, err := pgx.Connect(d.b.Context(), d.url)
	check(d.b, err)
	d.b.Cleanup(func() { _ = conn.Close(context.Background()) }) // the server ends it anyway
	return conn
}

func (d *database) query(format string, args ...any) []string {
	d.b.Helper()
	rows, err := server.Query(d.b.Context(), d.conn, fmt.Sprintf(format, args...))
	check(d.b, err)
	return rows
}

// timed runs statements one after the other, each as a transaction, and returns the seconds that they took in all.
func (d *database) timed(statements ...string) float64 {
	d.b.Helper()
	start := time.Now()
	for _, statement := range statements {
		d.query("%s", statement)
	}
	return time.Since(start).Seconds()
}

func (d *database) expect(query string, want ...string) {
	d.b.Helper()
	if got := d.query("%s", query); !slices.Equal(got, want) {
		d.b.Fatalf("wrong result: %s\ngave %q, want %q", query, got, want)
	}
}

// answer returns a query's rows, sorted, and the seconds until the last had come.
func (d *database) answer(query string) (rows []string, seconds float64) {
	start := time.Now()
	rows = d.query("%s", query)
	seconds = time.Since(start).Seconds()
	slices.Sort(rows)
	return rows, seconds
}

// sameRows fails unless a result's sorted rows are the wanted ones, and names the first that differs.
func sameRows(name string, got, want []string) error {
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			return fmt.Errorf("wrong result: %s has %q, want %q", name, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		return fmt.Errorf("wrong result: %s has %d rows, want %d", name, len(got), len(want))
	}
	return nil
}

// awaitViews returns the seconds until every view has the last commit. A commit does not wait for a view that lags, but a read does.
func (d *database) awaitViews() float64 {
	start := time.Now()
	for _, view := range d.query("SELECT name FROM weir.views") {
		d.query("SELECT FROM %s LIMIT 1", view)
	}
	return time.Since(start).Seconds()
}

// digest counts a relation's rows, and sums an expression over them.
func (d *database) digest(relation, summand string) (digest workload.Digest) {
	d.b.Helper()
	query := workload.Query{Summand: summand}.DigestQuery(relation)
	check(d.b, d.conn.QueryRow(d.b.Context(), query).Scan(&digest.Rows, &digest.Sum))
	return digest
}

// cpu returns the processor time that Weir has taken so far.
func (d *database) cpu() time.Duration {
	usage, err := d.process.Usage()
	check(d.b, err)
	return usage.CPU
}

// stateBytes returns the size of the views' state before compression, with the files of their arrangements. A view's is absent until the server has counted it.
func (d *database) stateBytes() int64 {
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		var total, uncounted int64
		const query = `SELECT (coalesce(sum(state_bytes), 0) + (SELECT coalesce(sum(disk_bytes), 0) FROM weir.arrangements))::bigint,
			count(*) - count(state_bytes) FROM weir.views`
		check(d.b, d.conn.QueryRow(d.b.Context(), query).Scan(&total, &uncounted))
		if uncounted == 0 {
			return total
		}
	}
	d.b.Fatal("the server has not counted the views' state")
	return 0
}

// storeBytes takes a checkpoint, and returns the size of the store's files. The journal is then empty but for zeros, and is left out.
func (d *database) storeBytes() (total int64) {
	d.query("CHECKPOINT")
	check(d.b, filepath.Walk(filepath.Join(d.dataDir, "store"), func(_ string, file fs.FileInfo, err error) error {
		if errors.Is(err, fs.ErrNotExist) && total > 0 {
			return nil // A compaction has just removed it.
		}
		if err == nil {
			total += file.Size()
		}
		return err
	}))
	return total
}
