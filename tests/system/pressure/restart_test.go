package pressure

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"
)

var restartRows = flag.Int("restart-rows", 10_000_000, "the larger number of groups in BenchmarkRestart")

// BenchmarkRestart kills a server that has one and then ten million groups, with
// commits in its journal, and times the way from the new process's start to its
// first answer. It takes the median of five, each with the same commits to
// replay, and one more straight after the load, with whatever that has left.
func BenchmarkRestart(b *testing.B) {
	s := newSubject(b, 1024)
	s.source("events", "id bigint")
	s.query("CREATE TABLE extra (id bigint)")
	s.query("CREATE MATERIALIZED VIEW counts AS SELECT id, count(*) AS n FROM (SELECT id FROM events UNION ALL SELECT id FROM extra) u GROUP BY id")

	var times []time.Duration
	loaded, rounds := 0, 0
	for _, rows := range []int{*restartRows / 10, *restartRows} {
		s.check(s.produce(fmt.Sprintf("events-%09d.jsonl", rows), rows-loaded, func(dst []byte, i int) []byte {
			return fmt.Appendf(dst, `{"id":%d}`, loaded+scatter(i, rows-loaded))
		}))
		s.query("FLUSH")
		loaded = rows
		afterLoad := s.restart(1 + rounds)
		b.ReportMetric(float64(afterLoad.Milliseconds()), fmt.Sprintf("ms-after-load/%gM", float64(rows)/1e6))
		if afterLoad > 3*time.Second {
			b.Errorf("a restart straight after loading %d rows takes %v", rows, afterLoad)
		}
		var samples []time.Duration
		for range 5 {
			rounds++
			s.query("CREATE TABLE round_%d (n int)", rounds) // a checkpoint
			for i := range 20 {
				s.query("INSERT INTO extra SELECT i * %d FROM generate_series(%d, %d) i", rows/10_000, i*500, i*500+499)
			}
			samples = append(samples, s.restart(1+rounds))
		}
		slices.Sort(samples)
		times = append(times, samples[len(samples)/2])
		b.ReportMetric(float64(samples[len(samples)/2].Milliseconds()), fmt.Sprintf("ms/%gM", float64(rows)/1e6))
	}
	if times[1] > 3*time.Second || times[1] > 2*times[0] {
		b.Errorf("a restart takes %v and, with ten times the rows, %v", times[0], times[1])
	}
}

// restart kills the server, and returns how long a new one takes to give the first group's count.
func (s *subject) restart(count int) time.Duration {
	s.kill()
	start := time.Now()
	s.start()
	s.expect("SELECT n FROM counts WHERE id = 0", fmt.Sprint(count))
	return time.Since(start)
}
