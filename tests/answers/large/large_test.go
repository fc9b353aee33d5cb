// Package large checks ad-hoc queries over tables that are long enough to be read in parts.
package large

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

const schema = `
CREATE TABLE fact (id int PRIMARY KEY, dim int, amount numeric, ratio float8, note text);
CREATE TABLE dim (id int PRIMARY KEY, kind int, name text);
CREATE TABLE kind (id int PRIMARY KEY, name text);
INSERT INTO fact SELECT i, nullif(i * 7 % 3000, 0), round(i % 500 / 10.0, i % 3), 1.0 / i, 'note ' || i % 977 || repeat('.', 100)
  FROM generate_series(1, 60000) i;
INSERT INTO dim SELECT i, nullif(i % 20, 0), 'note ' || i || repeat('.', 100) FROM generate_series(1, 2500) i;
INSERT INTO kind SELECT i, 'kind ' || i FROM generate_series(1, 19) i;
CHECKPOINT`

func start(t *testing.T, workers int) *server.Server {
	s := server.Start(t, engine.Options{Logger: slog.New(slog.DiscardHandler), Tuning: engine.Tuning{Workers: workers}})
	for statement := range strings.SplitSeq(schema, ";") {
		s.Exec(statement)
	}
	return s
}

var queries = []string{
	`SELECT id, note FROM fact WHERE dim % 7 = 0`,
	`SELECT dim % 5 AS d, count(*), sum(amount), avg(ratio), min(note) FROM fact GROUP BY 1`,
	`SELECT id / 2 AS half, sum(ratio), max(amount) FROM fact GROUP BY 1`,
	`SELECT amount, count(*), count(DISTINCT dim) AS dims FROM fact GROUP BY 1`,
	`SELECT DISTINCT id % 45000 AS wrapped, note < 'note 5' AS early FROM fact`,
	`SELECT count(DISTINCT id / 2) AS halves, count(DISTINCT note) FILTER (WHERE dim < 9) AS notes FROM fact`,
	`SELECT id, note FROM fact ORDER BY amount DESC, id LIMIT 700 OFFSET 30`,
	`SELECT id, dim FROM fact ORDER BY dim FETCH FIRST 30 ROWS WITH TIES`,
	`SELECT f.id, k.name FROM fact f JOIN dim d ON d.id = f.dim JOIN kind k ON k.id = d.kind WHERE k.name < 'kind 12'`,
	`SELECT f.id, d.kind FROM fact f LEFT JOIN dim d ON d.name = f.note AND d.kind < f.dim % 30`,
	`SELECT f.id, d.kind FROM fact f JOIN dim d ON d.id * 1000003::bigint = f.dim * 1000003::bigint WHERE f.id % 9 = 0`,
	`SELECT d.id FROM dim d WHERE d.kind = 3 AND EXISTS (SELECT FROM fact f WHERE f.dim = d.id AND f.amount > d.id % 60)`,
	`SELECT id FROM fact WHERE dim NOT IN (SELECT id FROM dim WHERE kind > 2)`,
	`SELECT id, dim IN (SELECT kind FROM dim) AS listed FROM fact WHERE id % 5 = 0`,
	`SELECT d.id, (SELECT sum(amount) FROM fact f WHERE f.dim IS NOT DISTINCT FROM d.kind) FROM dim d WHERE d.id < 50`,
	`SELECT f.id, (SELECT kind FROM dim d WHERE d.id + 0 = f.dim) FROM fact f WHERE f.id % 3 = 0`,
	`SELECT f.id FROM fact f JOIN dim d ON d.id = f.dim WHERE d.id IN (SELECT dim FROM fact GROUP BY dim HAVING sum(ratio) > 0.01)`,
	`SELECT a.id, b.dim FROM fact a JOIN fact b ON b.id = a.dim + 1 WHERE a.id % 2 = 0`,
	`SELECT f.id FROM dim d JOIN fact f ON f.id = d.id * 20 WHERE d.kind < 10`,
}

func sorted(rows []string) []string { return slices.Sorted(slices.Values(rows)) }

func expectRows(t *testing.T, what string, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s\ngave %d rows, want %d, or they differ:\n%.200s\n%.200s", what, len(got), len(want), fmt.Sprint(got), fmt.Sprint(want))
	}
}

// A view is the reference, since it has other joins and aggregates than a query.
func TestQueriesGiveTheRowsOfViews(t *testing.T) {
	t.Parallel()
	alone, shared := start(t, 1), start(t, 4)
	for _, query := range queries {
		alone.Exec("CREATE MATERIALIZED VIEW v AS " + query)
		want := sorted(alone.Rows("SELECT * FROM v"))
		alone.Exec("DROP MATERIALIZED VIEW v")
		if len(want) == 0 {
			t.Errorf("%s gives no rows", query)
		}
		inOrder := alone.Rows(query)
		expectRows(t, query, sorted(inOrder), want)
		got := shared.Rows(query)
		if strings.Contains(query, "JOIN") || strings.Contains(query, "(SELECT") {
			// The order of a join that has spilled, or that searches, is its own.
			got, inOrder = sorted(got), want
		}
		expectRows(t, "on four workers: "+query, got, inOrder)
		expectRows(t, "in little memory: "+query, sorted(alone.Rows("SET LOCAL query_memory = '1MB'; "+query)), want)
	}
}

func TestTheFirstFailingRowDecides(t *testing.T) {
	t.Parallel()
	s := start(t, 4)
	const failing = `SELECT (CASE WHEN id >= 30000 THEN 'x' || id ELSE '1' END)::int FROM fact`
	for _, query := range []string{failing, "SELECT sum(int4) FROM (" + failing + ") f"} {
		if _, err := server.Query(context.Background(), s.Conn, query); err == nil || !strings.Contains(err.Error(), `"x30000"`) {
			t.Errorf("%s: %v", query, err)
		}
	}
	// Helpers read ahead, but the rows that they fail on are not wanted.
	if got := s.Rows(failing + " LIMIT 20000"); len(got) != 20000 {
		t.Errorf("got %d rows", len(got))
	}
}

func TestVolatileCallsRunOnceInOrder(t *testing.T) {
	t.Parallel()
	s := start(t, 4)
	s.Exec("CREATE SEQUENCE s")
	expectRows(t, "nextval", s.Rows("SELECT count(*) FROM fact WHERE nextval('s') = id"), []string{"60000"})
}

func TestACursorMayBeLeftAndAQueryCancelled(t *testing.T) {
	t.Parallel()
	s := start(t, 4)
	s.Exec("BEGIN; DECLARE c CURSOR FOR SELECT id + 0 FROM fact; MOVE 20000 FROM c")
	expectRows(t, "FETCH", s.Rows("FETCH 2 FROM c"), []string{"20001", "20002"})
	s.Exec("ROLLBACK")
	const endless = `SELECT count(*) FROM fact a JOIN fact b ON a.id % 2 = b.id % 2 AND a.note < b.note WHERE a.id / 10000 > 0 AND b.id / 10000 > 0`
	if _, err := server.Query(context.Background(), s.Conn, "SET statement_timeout = '200ms'; "+endless); server.Code(err) != "57014" {
		t.Errorf("got %v", err)
	}
}

var scanned = regexp.MustCompile(`Scan (?:index )?fact.*\n.*rows_out=(\d+)`)

// factsRead returns how many rows of fact, and of its indexes, a query reads.
func factsRead(s *server.Server, query string) (rows int) {
	for _, match := range scanned.FindAllStringSubmatch(strings.Join(s.Rows("EXPLAIN ANALYZE "+query), "\n"), -1) {
		n, _ := strconv.Atoi(match[1])
		rows += n
	}
	return rows
}

func TestALimitStopsEarlyAndKeepsTheFirstOfTies(t *testing.T) {
	t.Parallel()
	s := start(t, 4)
	for _, query := range []string{"SELECT DISTINCT dim FROM fact LIMIT 5", "SELECT f.id FROM fact f JOIN dim d ON d.id = f.dim LIMIT 5"} {
		if read := factsRead(s, query); read == 0 || read > 3000 {
			t.Errorf("%s reads %d rows", query, read)
		}
	}
	expectRows(t, "ties", s.Rows("SELECT id FROM fact ORDER BY id < 30000 LIMIT 3"), []string{"30000", "30001", "30002"})
}

func TestTheEndsOfAKeyAreReadAlone(t *testing.T) {
	t.Parallel()
	s := start(t, 4)
	s.Exec("CREATE INDEX fact_dim ON fact (dim)")
	for query, want := range map[string]string{
		"SELECT id FROM fact ORDER BY id DESC LIMIT 2":                        "60000 59999",
		"SELECT id FROM fact WHERE id < 500 ORDER BY id DESC LIMIT 2":         "499 498",
		"SELECT id FROM fact WHERE id IN (5, 9, 7) ORDER BY id DESC":          "9 7 5",
		"SELECT dim FROM fact ORDER BY dim DESC LIMIT 1":                      "NULL",
		"SELECT max(id) FROM fact":                                            "60000",
		"SELECT min(id), max(id), max(dim), min(dim) FROM fact WHERE id <> 1": "2|60000|2999|1",
	} {
		expectRows(t, query, []string{strings.Join(s.Rows(query), " ")}, []string{want})
		if read := factsRead(s, query); read == 0 || read > 3000 {
			t.Errorf("%s reads %d rows", query, read)
		}
	}
	expectRows(t, "no rows", s.Rows("SELECT max(id) FROM fact WHERE id < 0"), []string{"NULL"})
	expectRows(t, "NULLS LAST", s.Rows("SELECT dim FROM fact ORDER BY dim DESC NULLS LAST LIMIT 1"), []string{"2999"})
}

func TestDescendingScansSeeTheTransactionsWrites(t *testing.T) {
	t.Parallel()
	s := start(t, 2)
	s.Exec("CREATE MATERIALIZED VIEW counts AS SELECT dim, count(*) FROM fact GROUP BY dim")
	s.Exec(`BEGIN; DELETE FROM fact WHERE id % 3 = 0; UPDATE fact SET dim = id WHERE id % 10 = 1;
		INSERT INTO fact (id) SELECT generate_series(60001, 63000)`)
	for _, query := range []string{"SELECT id, dim FROM fact WHERE id > 100 ORDER BY id %s DESC", "SELECT * FROM counts ORDER BY dim %s DESC"} {
		expectRows(t, query, s.Rows(fmt.Sprintf(query, "")), s.Rows(fmt.Sprintf(query, "+ 0")))
	}
}

func TestJoinsFollowTheSizesOfTables(t *testing.T) {
	t.Parallel()
	s := start(t, 2)
	const query = "SELECT count(note) FROM kind JOIN fact USING (id)"
	if read := factsRead(s, query); read != 19 {
		t.Errorf("a join with 19 rows reads %d", read)
	}
	// The session has the plan in its cache.
	s.Exec("INSERT INTO kind SELECT generate_series(20, 400000)")
	plan := strings.Join(s.Rows("EXPLAIN ANALYZE "+query), "\n")
	if !strings.Contains(plan, "join on kind.id = fact.id") {
		t.Errorf("the larger table is stored:\n%s", plan)
	}
}

func TestAReplacementKeepsJoinsWhoseInputsHaveChangedInSize(t *testing.T) {
	t.Parallel()
	s := start(t, 2)
	const joins = " FROM (SELECT DISTINCT dim, note FROM fact) f JOIN dim d ON d.id = f.dim JOIN kind k ON k.id = d.kind GROUP BY k.name"
	s.Exec("CREATE MATERIALIZED VIEW v AS SELECT k.name, count(*)" + joins)
	explain := func(statement string) string { return strings.Join(s.Rows("EXPLAIN "+statement), "\n") }
	const replacement = "CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT k.name, count(*), count(k.name) AS named" + joins
	const another = "CREATE MATERIALIZED VIEW w AS SELECT k.name, count(*)" + joins
	replaced, created := explain(replacement), explain(another)
	s.Exec("DELETE FROM fact WHERE id > 100")
	s.Restart()
	if now := explain(another); now == created {
		t.Errorf("sizes do not change the plan of a new view:\n%s", now)
	}
	if now := explain(replacement); now != replaced {
		t.Errorf("the replacement was\n%s\nand is now\n%s", replaced, now)
	}
}
