package pressure

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

var overloadFor = flag.Duration("overload", 20*time.Minute, "how long BenchmarkOverload runs")

const (
	overloadKeys = 1_000_000
	// Each event changes this many groups, so that the generator easily outruns the views.
	fanOut = 20
	// The generator writes files of fileEvents, while the backlog is under backlogBytes.
	fileEvents   = 500_000
	backlogBytes = 32 << 20
)

// BenchmarkOverload keeps a source far behind for a long time, and reads a
// view by key a hundred times a second. Memory must stay flat and the reads quick.
func BenchmarkOverload(b *testing.B) {
	s := newSubject(b, *memoryMiB)
	s.source("events", "id bigint")
	s.query("CREATE MATERIALIZED VIEW counts AS SELECT (id * i) %% %d AS k, count(*) AS n FROM events, generate_series(1, %d) i GROUP BY 1", overloadKeys, fanOut)

	ctx, cancel := context.WithTimeout(b.Context(), *overloadFor)
	defer cancel()
	var generator errgroup.Group
	var events int
	conn := s.connect()
	generator.Go(func() (err error) {
		events, err = s.generate(ctx, conn)
		return err
	})
	var latencies []time.Duration
	var resident []float64
	r, tick := rand.New(rand.NewPCG(1, 1)), time.NewTicker(10*time.Millisecond)
	defer tick.Stop()
	for ; ctx.Err() == nil; <-tick.C {
		start := time.Now()
		_, err := s.conn.Exec(b.Context(), "SELECT n FROM counts WHERE k = $1", r.IntN(overloadKeys))
		s.check(err)
		latencies, resident = append(latencies, time.Since(start)), append(resident, s.resident("VmRSS"))
	}
	s.check(generator.Wait())
	s.query("FLUSH")
	s.expect("SELECT sum(n) FROM counts", fmt.Sprint(events*fanOut))

	slices.Sort(latencies)
	p99, quarter := latencies[len(latencies)*99/100], len(resident)/4
	early, late := slices.Max(resident[quarter:2*quarter]), slices.Max(resident[3*quarter:])
	b.ReportMetric(float64(p99.Microseconds())/1000, "p99-ms")
	b.ReportMetric(early, "2nd-quarter-MiB")
	b.ReportMetric(late, "4th-quarter-MiB")
	if s.checkPeak(); p99 > 50*time.Millisecond || late > 1.1*early {
		b.Errorf("p99 is %v, and memory went from %.0f to %.0f MiB", p99, early, late)
	}
}

// generate keeps the backlog at its bound until ctx ends, and returns how many events it wrote.
func (s *subject) generate(ctx context.Context, conn *pgx.Conn) (events int, err error) {
	r := rand.New(rand.NewPCG(2, 2))
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		var lag int64
		if err := conn.QueryRow(s.Context(), "SELECT coalesce(max(lag), 0) FROM weir.sources").Scan(&lag); err != nil {
			return events, err
		}
		if lag >= backlogBytes {
			continue
		}
		err := s.produce(fmt.Sprintf("events-%012d.jsonl", events), fileEvents, func(dst []byte, _ int) []byte {
			return fmt.Appendf(dst, `{"id":%d}`, r.IntN(overloadKeys))
		})
		if events += fileEvents; err != nil {
			return events, err
		}
	}
	return events, nil
}
