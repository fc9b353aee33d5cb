package pressure

import (
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirdb/weir/tests/rig/server"
)

// BenchmarkHugeSteps gives single steps and statements far more than the memory limit.
func BenchmarkHugeSteps(b *testing.B) {
	rows := 20_000 * *memoryMiB
	all, s := fmt.Sprint(rows), newSubject(b, *memoryMiB)
	s.source("events", "id bigint, k int, note text")
	s.query("CREATE TABLE keys (k int PRIMARY KEY, at timestamptz)")
	s.query("CREATE MATERIALIZED VIEW fanned AS SELECT id, note, at FROM events JOIN keys USING (k)")
	s.query("CREATE MATERIALIZED VIEW counted AS SELECT count(*) FROM fanned")
	s.rate("one-key", "events-1.jsonl", rows, func(dst []byte, i int) []byte {
		return fmt.Appendf(dst, `{"id":%d,"k":1,"note":"%080d"}`, i, scatter(i, rows))
	})
	s.phase("fan-out", func() {
		s.query("INSERT INTO keys VALUES (1, now())")
		s.expect("TABLE counted", all)
	})
	s.phase("replay", func() {
		s.kill() // before a checkpoint of that step can commit
		s.start()
		s.expect("TABLE counted", all)
	})
	s.phase("sort", func() {
		s.expect(fmt.Sprint("SELECT note FROM fanned ORDER BY note DESC OFFSET ", rows-1), fmt.Sprintf("%080d", 0))
	})
	s.phase("group", func() {
		s.expect("SELECT count(*) FROM (SELECT note FROM fanned GROUP BY note HAVING count(*) = 1) g", all)
	})
	s.phase("eight-sorts", func() {
		var sorts errgroup.Group
		for range 8 {
			conn := s.connect()
			sorts.Go(func() error {
				_, err := conn.Exec(s.Context(), fmt.Sprintf("SELECT note FROM (SELECT note FROM fanned LIMIT %d) f ORDER BY note OFFSET %[1]d", rows/16))
				return err
			})
		}
		s.check(sorts.Wait())
	})
	s.phase("refusals", func() {
		for _, query := range []string{"SELECT array_agg(note) FROM fanned", "SELECT note, cume_dist() OVER (ORDER BY id) FROM fanned"} {
			s.expectRefusal(query)
		}
		s.expectRefusal("CREATE MATERIALIZED VIEW shares AS SELECT i, cume_dist() OVER (ORDER BY i) FROM keys, generate_series(k, " + all + ") i")
	})
	s.phase("retract", func() {
		s.query("DELETE FROM keys")
		s.expect("TABLE counted", "0")
	})
	s.query("DROP MATERIALIZED VIEW fanned CASCADE")

	s.phase("expiry", func() {
		s.query(`CREATE MATERIALIZED VIEW brief WITH (ttl = '5 seconds', ttl_column = 'at') AS
			SELECT at, lpad(i::text, 80) FROM keys, generate_series(1, k) i`)
		s.query("CREATE MATERIALIZED VIEW counted AS SELECT count(*) FROM brief")
		s.query("INSERT INTO keys VALUES (%d, now())", rows/2)
		time.Sleep(5 * time.Second)
		s.query("FLUSH")
		s.expect("TABLE counted", "0")
		s.expect("SELECT max(rows_in) FROM weir.operators WHERE view = 'counted'", all)
	})
	s.phase("delete", func() {
		s.query("CREATE TABLE stored (id int PRIMARY KEY, note text); CREATE MATERIALIZED VIEW left_over AS SELECT count(*) FROM stored")
		s.query("INSERT INTO stored SELECT i, lpad(i::text, 80) FROM generate_series(0, %d) i", rows/2-1)
		s.query("DELETE FROM stored WHERE id %% 2 = 0")
		s.expect("TABLE left_over", fmt.Sprint(rows/4))
		s.query("TRUNCATE stored")
		s.expect("TABLE left_over", "0")
	})
	s.checkPeak()
}

// phase runs a part of a benchmark, and reports its time.
func (s *subject) phase(name string, run func()) {
	start := time.Now()
	run()
	s.ReportMetric(time.Since(start).Seconds(), name+"-s")
	if testing.Verbose() {
		fmt.Printf("after %s: %.0f s, and a peak of %.0f MiB\n", name, time.Since(start).Seconds(), s.resident("VmHWM"))
	}
}

func (s *subject) expectRefusal(statement string) {
	s.Helper()
	if _, err := server.Query(s.Context(), s.conn, statement); server.Code(err) != "53200" {
		s.Fatalf("%s\ngave %v, want 53200", statement, err)
	}
}
