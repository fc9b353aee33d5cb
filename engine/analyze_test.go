package engine_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

func startShop(t *testing.T) *server.Server {
	s := server.Start(t, engine.Options{})
	s.Exec(`CREATE TABLE sales (id int PRIMARY KEY, item int, price int);
		CREATE MATERIALIZED VIEW totals AS SELECT item, sum(price) FROM sales WHERE price > 10 GROUP BY item`)
	s.Exec("INSERT INTO sales SELECT n, n % 3, n FROM generate_series(1, 100) n")
	return s
}

func expectRows(t *testing.T, s *server.Server, query string, want ...string) {
	t.Helper()
	if got := s.Rows(query); !slices.Equal(got, want) {
		t.Errorf("%s gives\n%s\nand not\n%s", query, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestExplainAnalyzeRunsTheStatement(t *testing.T) {
	s := startShop(t)
	const plain = "EXPLAIN (ANALYZE, TIMING off, SUMMARY off) "
	expectRows(t, s, plain+"SELECT * FROM totals", "Scan totals (item, sum)", "  rows_in=3 rows_out=3")
	expectRows(t, s, plain+"SELECT * FROM sales WHERE price > 90",
		"Filter price > 90", "  rows_in=100 rows_out=10", "-> Scan sales (id, item, price)", "     rows_in=100 rows_out=100")

	timed := strings.Join(s.Rows("EXPLAIN ANALYZE SELECT a.item, count(*) FROM sales a JOIN sales b USING (item) GROUP BY 1 ORDER BY 2"), "\n")
	if !regexp.MustCompile(`(?s)Inner join[^\n]*\n +rows_in=200 rows_out=3334 [^\n]*busy=\d+\.\d+ ms.*\nExecution Time: \d+\.\d+ ms$`).MatchString(timed) {
		t.Errorf("the plan of a join is\n%s", timed)
	}

	// Describing a write does not run it, and executing it does so once.
	const write = "EXPLAIN ANALYZE UPDATE sales SET price = price + 1 WHERE id = $1"
	if _, err := s.Conn.Prepare(t.Context(), write, write); err != nil {
		t.Fatal(err)
	}
	var first string
	if err := s.Conn.QueryRow(t.Context(), write, 7).Scan(&first); err != nil || first != "Update on sales" {
		t.Errorf("the plan of an UPDATE starts with %q: %v", first, err)
	}
	s.Exec("BEGIN; EXPLAIN ANALYZE DELETE FROM sales; ROLLBACK")
	expectRows(t, s, "SELECT price FROM sales WHERE id = 7", "8")
}

func TestExplainAnalyzeAgreesWithOperators(t *testing.T) {
	s := startShop(t)
	var got []string
	for _, line := range s.Rows("EXPLAIN (ANALYZE, TIMING off) MATERIALIZED VIEW totals") {
		if line = strings.TrimLeft(line, "-> "); !strings.HasPrefix(line, "stores") && !strings.HasPrefix(line, "Result") {
			got = append(got, line)
		}
	}
	want := s.Rows(`SELECT detail, 'rows_in=' || rows_in || ' rows_out=' || rows_out ||
		CASE WHEN state_rows > 0 THEN ' state_rows=' || state_rows || ' state_bytes=' || state_bytes ELSE '' END
		FROM weir.operators WHERE view = 'totals' ORDER BY node DESC`)
	if strings.Join(got, "|") != strings.Join(want, "|") || !strings.Contains(want[0], "rows_in=90 rows_out=3 state_rows=3 ") {
		t.Errorf("EXPLAIN ANALYZE gives\n%s\nand weir.operators\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	expectRows(t, s, "SELECT name, kind, status, rows, rows_in, rows_out, cardinality(inputs) FROM weir.pipeline ORDER BY id",
		"sales|table|running|100|100|100|0", "totals|materialized view|running|3|100|3|1")
	expectRows(t, s, "EXPLAIN MATERIALIZED VIEW totals",
		s.Rows("EXPLAIN CREATE MATERIALIZED VIEW v AS SELECT item, sum(price) FROM sales WHERE price > 10 GROUP BY item")...)
}

func TestExplainAnalyzeRefusals(t *testing.T) {
	s := startShop(t)
	s.Exec("CREATE ROLE guest")
	for statement, code := range map[string]string{
		"EXPLAIN ANALYZE MATERIALIZED VIEW nothing":                      "42P01",
		"EXPLAIN ANALYZE SINK totals":                                    "42809",
		"EXPLAIN ANALYZE CREATE MATERIALIZED VIEW v AS SELECT 1":         "0A000",
		"EXPLAIN (ANALYZE, MEMORY) SELECT 1":                             "0A000",
		"EXPLAIN ANALYZE SELECT 1 / (price - 5) FROM sales":              "22012",
		"SET LOCAL ROLE guest; EXPLAIN ANALYZE MATERIALIZED VIEW totals": "42501",
		"SET LOCAL ROLE guest; EXPLAIN ANALYZE DELETE FROM sales":        "42501",
	} {
		if _, err := server.Query(t.Context(), s.Conn, statement); server.Code(err) != code {
			t.Errorf("%s gives %v, not %s", statement, err, code)
		}
	}
}

func TestCacheMissesAreCounted(t *testing.T) {
	s := startShop(t)
	const use = "SELECT cache_hits > 0, cache_misses FROM weir.pipeline WHERE name = 'totals'"
	expectRows(t, s, use, "t|0")
	s.Restart()
	s.Exec("INSERT INTO sales VALUES (101, 1, 50)")
	expectRows(t, s, use, "t|1")
	s.Exec("CHECKPOINT")
	expectRows(t, s, "SELECT steps > 0, step_seconds > 0, checkpoints > 0, checkpoint_seconds > 0, backpressure_seconds FROM weir.server", "t|t|t|t|0")
}
