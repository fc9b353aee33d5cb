// Command steady shows that watermarks bound state. It runs a hopping window, a
// session and an interval join over a short and a long stream with the same
// live keys, and prints the size of their state and the server's peak memory.
// It fails if those differ by more than 20%.
//
//	go run ./tests/benchmarks/steady
//
// Each query feeds a blackhole sink, since a view's own rows grow with the
// stream. Its count of rows is checked before anything is reported.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/tests/rig/process"
)

// The stream has one event each millisecond. Keys take turns, so each has an
// event every period, and sessions with a shorter gap hold one event each.
const (
	keys    = 10_000
	period  = keys // milliseconds
	delay   = 1000 // milliseconds
	sources = `CREATE SOURCE e (k int, ms bigint, at timestamptz AS to_timestamp(ms / 1000.0),
		WATERMARK FOR at AS at - INTERVAL '1 second') WITH (connector = 'file', path = 'events') FORMAT PLAIN ENCODE JSON`
)

// A query knows how many rows it gives for a stream of a whole number of periods.
type query struct {
	name, text string
	rows       func(events int64) int64
}

var queries = []query{
	{
		"Hopping window",
		"SELECT k, window_end, count(*) FROM HOP(e, at, INTERVAL '10 seconds', INTERVAL '1 minute') GROUP BY k, window_end EMIT ON WINDOW CLOSE",
		func(events int64) int64 { return events - period }, // all but the windows that end with the stream
	},
	{
		"Session",
		"SELECT k, window_end, count(*) FROM SESSION(e, at, INTERVAL '8 seconds', k) GROUP BY k, window_start, window_end EMIT ON WINDOW CLOSE",
		func(events int64) int64 { return events - 1 - delay - 8000 },
	},
	{
		"Interval join",
		"SELECT a.k, b.at FROM e a JOIN e b ON a.k = b.k AND b.at > a.at AND b.at <= a.at + INTERVAL '15 seconds'",
		func(events int64) int64 { return events - period },
	},
}

type figures struct{ state, memory int64 }

func main() {
	log.SetFlags(0)
	short := flag.Int64("short", 2_000_000, "events in the short stream; a multiple of 10,000")
	long := flag.Int64("long", 20_000_000, "events in the long one")
	flag.Parse()
	dir, err := os.MkdirTemp("", "steady")
	if err == nil {
		err = errors.Join(run(context.Background(), dir, *short, *long), os.RemoveAll(dir))
	}
	if err != nil {
		log.Fatal("steady: ", err)
	}
}

func run(ctx context.Context, dir string, sizes ...int64) error {
	binary, err := process.Build(ctx, dir)
	if err != nil {
		return err
	}
	results := map[string][]figures{}
	for _, events := range sizes {
		if err := generate(filepath.Join(dir, "events"), events); err != nil {
			return err
		}
		for _, q := range queries {
			f, err := measure(ctx, binary, dir, q, events)
			if err != nil {
				return fmt.Errorf("%s over %d events: %w", q.name, events, err)
			}
			log.Printf("%s over %d events: %d bytes of state, %d of memory", q.name, events, f.state, f.memory)
			results[q.name] = append(results[q.name], f)
		}
	}
	fmt.Printf("| Query | State, %[1]s events | State, %[2]s | Peak memory, %[1]s events | Peak memory, %[2]s |\n| --- | --: | --: | --: | --: |\n",
		humanize.Comma(sizes[0]), humanize.Comma(sizes[1]))
	size := func(n int64) string { return humanize.IBytes(uint64(n)) }
	flat := func(a, b int64) bool { return 5*max(a, b) <= 6*min(a, b) }
	for _, q := range queries {
		short, long := results[q.name][0], results[q.name][1]
		fmt.Printf("| %s | %s | %s | %s | %s |\n", q.name, size(short.state), size(long.state), size(short.memory), size(long.memory))
		if !flat(short.state, long.state) || !flat(short.memory, long.memory) {
			err = errors.Join(err, fmt.Errorf("%s: the figures differ by more than 20%%", q.name))
		}
	}
	return err
}

func generate(path string, events int64) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(f)
	for ms := range events {
		_, _ = fmt.Fprintf(w, "{\"k\":%d,\"ms\":%d}\n", ms%keys, ms) // Flush reports any error
	}
	return errors.Join(w.Flush(), f.Close())
}

func measure(ctx context.Context, binary, dir string, q query, events int64) (f figures, err error) {
	data, err := os.MkdirTemp(dir, "data")
	if err != nil {
		return f, err
	}
	server, err := process.Serve(ctx, binary, io.Discard, "--data", data, "--files", dir)
	if err != nil {
		return f, err
	}
	defer server.Kill()
	conn, err := pgx.Connect(ctx, server.URL)
	if err != nil {
		return f, err
	}
	// Expired state is counted until a checkpoint, which any change of the catalog makes.
	for _, statement := range []string{sources, "CREATE SINK s AS " + q.text + " WITH (connector = 'blackhole')", "FLUSH", "CREATE TABLE t (n int)"} {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return f, err
		}
	}
	var rows int64
	err = conn.QueryRow(ctx, "SELECT rows, (SELECT sum(state_bytes)::bigint FROM weir.operators) FROM weir.sinks").Scan(&rows, &f.state)
	if err = errors.Join(err, conn.Close(ctx), server.Stop()); err != nil {
		return f, err
	}
	if want := q.rows(events); rows != want {
		return f, fmt.Errorf("the sink took %d rows, not %d", rows, want)
	}
	f.memory = server.PeakMemory()
	return f, nil
}
