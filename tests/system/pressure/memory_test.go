package pressure

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/storage/simdisk"
	"github.com/weirdb/weir/tests/rig/server"
)

// startSmall starts a server on a disk that can lose power. Its view many has n rows for each row (n) of the table sizes.
func startSmall(t *testing.T) *weir {
	// The caches are of a usual size, or the tests would spend their time reading the disk.
	tuning := engine.Tuning{Workers: 2, CacheBytes: 64 << 20, SpillBytes: 16 << 20}
	w := start(t, engine.Options{Dir: "/data", FS: simdisk.New(0), Memory: smallMemory, Tuning: tuning})
	w.Exec(`CREATE TABLE sizes (n int, at timestamptz DEFAULT now());
		CREATE MATERIALIZED VIEW many AS SELECT i, at, md5(i::text) AS note FROM sizes, generate_series(1, n) i`)
	return w
}

// crash cuts the power, and starts again.
func (w *weir) crash() {
	w.t.Helper()
	survivor := w.Options.FS.(*simdisk.Disk).Crash()
	if err := w.Stop(); err != nil {
		w.t.Fatal(err)
	}
	w.Options.FS = survivor
	w.Restart()
}

func TestAKeyTooLargeForMemoryStopsOnlyItsView(t *testing.T) {
	w := startSmall(t)
	queries := []string{
		"SELECT array_agg(note) FROM many",
		"SELECT i, note, cume_dist() OVER (ORDER BY i) FROM many",
		"SELECT i, note FROM many ORDER BY i LIMIT 1000000",
		"SELECT note, window_end FROM SESSION(many, at, INTERVAL '1 minute')",
		"WITH RECURSIVE r AS (SELECT i, note FROM many UNION SELECT i + 1, note FROM r WHERE i < 0) TABLE r",
	}
	for i, query := range queries {
		w.Exec(fmt.Sprintf("CREATE MATERIALIZED VIEW v%d AS %s", i, query))
	}
	w.Exec("CREATE MATERIALIZED VIEW spilling AS SELECT count(DISTINCT note), max(i) FROM many")
	// These keys take more than a worker's share, and so their buffers are freed after each step.
	w.Exec("INSERT INTO sizes VALUES (1500)")
	w.Exec("INSERT INTO sizes VALUES (1000)")
	for i, query := range queries {
		w.expect(fmt.Sprintf("SELECT (SELECT count(*) FROM v%d) = (SELECT count(*) FROM (%s) q)", i, query), "t")
	}
	w.Exec("INSERT INTO sizes VALUES (20000)")
	w.crash()
	for i, query := range queries {
		w.expectError(fmt.Sprint("TABLE v", i), "53200", "for one key")
		w.expectError("CREATE MATERIALIZED VIEW again AS "+query, "53200", "for one key")
	}
	w.expect("TABLE spilling", "20000|20000")

	w.Options.Memory = 0
	w.Restart()
	w.Exec("ALTER MATERIALIZED VIEW v2 REBUILD")
	w.expect("SELECT count(*) FROM v2", "22500")
}

func TestStatementsSpillOrFailAlone(t *testing.T) {
	w := startSmall(t)
	w.Exec("INSERT INTO sizes VALUES (20000); CREATE TABLE t (i int PRIMARY KEY, note text)")
	w.expect("SELECT i FROM many ORDER BY i DESC, note OFFSET 19999", "1")
	w.expect("SELECT count(*) FROM (SELECT note FROM many GROUP BY note HAVING count(*) = 1) g JOIN many USING (note)", "20000")
	w.expectError("SELECT max(share) FROM (SELECT cume_dist() OVER (ORDER BY note) AS share FROM many) c", "53200", "the statement needs more")

	// These transactions do not fit in memory together, and so they spill.
	insert := func(from int) string {
		return fmt.Sprintf("INSERT INTO t SELECT i, note FROM many WHERE i > %d AND i <= %d", from, from+5000)
	}
	other := w.Connect()
	if _, err := server.Query(t.Context(), other, "BEGIN; "+insert(0)); err != nil {
		t.Fatal(err)
	}
	w.Exec(insert(5000))
	w.Exec("INSERT INTO t VALUES (0, 'small')")
	w.expect("SELECT i FROM many ORDER BY i DESC, note OFFSET 19999", "1")
	if _, err := server.Query(t.Context(), other, "COMMIT"); err != nil {
		t.Fatal(err)
	}

	w.Exec("CREATE INDEX ON t (note); CREATE MATERIALIZED VIEW counted AS SELECT count(*) FROM t")
	w.expect("TABLE counted", "10001")
	w.Exec("DELETE FROM t WHERE i > 1000")
	w.expect("TABLE counted", "1001")
	w.Exec("TRUNCATE t")
	w.Exec("INSERT INTO t VALUES (1, 'again')")
	w.crash()
	w.expect("SELECT count, (SELECT count(*) FROM t), (SELECT count(*) FROM t WHERE note = md5('7')) FROM counted", "1|1|0")
}

// The sort spills a few hundred lots, which is more than it has runs.
func TestASpilledSortKeepsOrderAndTies(t *testing.T) {
	w := start(t, engine.Options{Memory: smallMemory})
	w.Exec("SET query_memory = '256kB'")
	const rows = "SELECT i FROM generate_series(0, 299999) i ORDER BY i % 100000 DESC, lpad('', 80 + i % 1) "
	w.expect(rows+"LIMIT 4 OFFSET 149999", "250000", "49999", "149999", "249999")
	w.expect(rows+"OFFSET 299994 FETCH FIRST 1 ROW WITH TIES", "1", "100001", "200001")
}

func TestAnUpstreamTruncateOfMoreThanMemory(t *testing.T) {
	w := startSmall(t)
	var events strings.Builder
	insert := func(id int) { fmt.Fprintf(&events, `{"op":"c","after":{"id":%d,"note":"%040d"}}`+"\n", id, id) }
	for id := range 10_000 {
		insert(id)
	}
	w.extendFile("events", events.String())
	w.Exec(`CREATE TABLE t (id int PRIMARY KEY, note text) WITH (connector = 'file', path = 'events') FORMAT DEBEZIUM ENCODE JSON;
		CREATE MATERIALIZED VIEW total AS SELECT count(*), sum(id) FROM t; FLUSH`)
	insert(20_000)
	events.WriteString(`{"op":"t"}` + "\n")
	insert(5)
	insert(30_000)
	w.extendFile("events", events.String())
	w.Exec("FLUSH")
	w.crash()
	w.expect("SELECT * FROM total, t ORDER BY id LIMIT 1", fmt.Sprintf("2|30005|5|%040d", 5))
}

func TestMoreRowsThanMemoryArriveAndExpireInOneStep(t *testing.T) {
	w := startSmall(t)
	w.Exec("CREATE TABLE lots (n int, at timestamptz DEFAULT now()) APPEND ONLY")
	for _, retract := range []string{"true", "false"} {
		w.Exec(strings.ReplaceAll(`CREATE MATERIALIZED VIEW kept_? WITH (ttl = '1 hour', ttl_column = 'at', ttl_retract = ?) AS
			SELECT i, at, md5(i::text) FROM lots, generate_series(1, n) i;
			CREATE INDEX ON kept_? (i); CREATE MATERIALIZED VIEW seen_? AS SELECT count(*) FROM kept_?`, "?", retract))
	}
	const counts = `SELECT * FROM seen_true, seen_false, (SELECT count(*) FROM kept_true) a, (SELECT count(*) FROM kept_false) b,
		(SELECT count(*) FROM kept_false WHERE i = 7) c`
	w.Exec("INSERT INTO lots VALUES (8000, now()), (10, now() + INTERVAL '1 day')")
	w.expect(counts, "8010|8010|8010|8010|2")
	w.ahead.Add(int64(time.Hour))
	w.Exec("FLUSH")
	w.crash()
	w.expect(counts, "10|8010|10|10|1")
}

func TestASinkPairsMoreRetractionsThanFitInMemory(t *testing.T) {
	w := startSmall(t)
	w.Exec(`INSERT INTO sizes VALUES (12000);
		CREATE SINK s FROM many WITH (connector = 'file', path = 'out', primary_key = 'i') FORMAT DEBEZIUM ENCODE JSON`)
	w.Exec(`UPDATE sizes SET n = 11000, at = at + INTERVAL '1 day'; FLUSH;
		CREATE SOURCE delivered (op text) WITH (connector = 'file', path = 'out/*') FORMAT PLAIN ENCODE JSON`)
	w.expect("SELECT op, count(*) FROM delivered GROUP BY op ORDER BY op", "c|12000", "d|1000", "u|11000")
}

func TestAReplacementChangesMoreRowsThanFitInMemory(t *testing.T) {
	w := startSmall(t)
	w.Exec(`INSERT INTO sizes VALUES (10000); CREATE INDEX ON many (i);
		CREATE MATERIALIZED VIEW total AS SELECT count(*), min(i), max(length(note)) FROM many`)
	w.Exec(`CREATE OR REPLACE MATERIALIZED VIEW many AS SELECT i, at, md5(i::text) AS note, -i AS added FROM sizes, generate_series(5001, n) i`)
	w.crash()
	w.expect("SELECT total.*, added FROM total, many WHERE i = 6000", "5000|5001|32|-6000")
}

func TestViewsStayRightWhenTheyGiveUpTheirBuffers(t *testing.T) {
	w := startSmall(t)
	queries := []string{
		"SELECT i % 2000 AS k, count(*), min(note) FROM many GROUP BY 1",
		"SELECT DISTINCT ON (i % 500) i, note FROM many ORDER BY i % 500, note",
		"SELECT a.i, b.note FROM many a LEFT JOIN many b ON b.i = a.i + 4000",
		"SELECT i, sum(i) OVER (PARTITION BY i % 100 ORDER BY i) FROM many",
	}
	for i, query := range queries {
		w.Exec(fmt.Sprintf("CREATE MATERIALIZED VIEW v%d AS %s", i, query))
	}
	w.Exec("INSERT INTO sizes VALUES (9000)")
	w.Exec("UPDATE sizes SET n = 8000, at = NULL")
	for i, query := range queries {
		w.expect(fmt.Sprintf("(TABLE v%d EXCEPT ALL (%s)) UNION ALL ((%[2]s) EXCEPT ALL TABLE v%[1]d)", i, query))
	}
}
