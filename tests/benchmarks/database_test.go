package benchmarks

import (
	"bytes"
	"context"
	"fmt"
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
	// process and stop are set only for a Weir that is a process of its own. Stop ends it early.
	process *process.Server
	stop    func()
}

// startWeir starts a server on an empty data folder, with its defaults but for the given flags.
func startWeir(b *testing.B, flags ...string) *database {
	var log bytes.Buffer
	flags = slices.Concat([]string{"--data", b.TempDir()}, profileFlags(b), flags)
	p, err := process.Serve(context.WithoutCancel(b.Context()), weirBinary(b), &log, flags...)
	check(b, err)
	d := &database{b: b, url: p.URL, process: p}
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
