package pressure

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/engine"
)

// Each of these queries would run for a minute or more.
var longQueries = map[string]string{
	"like":              `SELECT repeat('a', 2000000) LIKE '%' || repeat('a_', 20000) || 'b%'`,
	"similar to":        `SELECT repeat('a', 2000000) SIMILAR TO '%' || repeat('_', 20000) || '[bc]'`,
	"regexp":            `SELECT repeat('a', 2000000) ~ (repeat('.', 20000) || '[bc]')`,
	"regexp in a set":   `SELECT count(*) FROM regexp_matches(repeat('a', 2000000), repeat('.', 20000) || '[bc]', 'g')`,
	"trim":              `SELECT length(ltrim(repeat('a', 3000000), repeat('b', 3000000) || 'a'))`,
	"translate":         `SELECT length(translate(repeat('a', 3000000), repeat('b', 3000000), ''))`,
	"a wide constant":   `SELECT count(*) FROM generate_series(1, 100000) g WHERE strpos(repeat('12', 10000000), '13' || g) > 0`,
	"logarithm":         `SELECT count(*) FROM generate_series(1, 10000) g WHERE ln(1 + g * 1e-16000) < 0`,
	"factorial":         `SELECT count(*) FROM generate_series(1, 100000) g WHERE factorial(32000 + g % 2) < 0`,
	"huge numerics":     `SELECT count(*) FROM generate_series(1, 100000) g WHERE (factorial(32000) + g) % factorial(20000) < 0`,
	"jsonb containment": `SELECT jsonb_agg(g) @> jsonb_agg(g) FROM generate_series(1, 100000) g`,
	"a jsonpath":        `SELECT jsonb_agg(g) @? '$[*] ? (exists($[*] ? (exists($[*] ? (@ < 0)))))' FROM generate_series(1, 10000) g`,
	"any":               `SELECT count(*) FROM generate_series(1, 100000) g WHERE g = ANY (array_fill(0, ARRAY[1000000]))`,
	"a series":          `SELECT count(*) FROM generate_series(1, 1e12::int8)`,
	"a recursion":       `WITH RECURSIVE r(n) AS (SELECT 1::int8 UNION ALL SELECT n + 1 FROM r) SELECT count(*) FROM r`,
	"a join's residual": `SELECT count(*) FROM generate_series(1, 200000) a, generate_series(1, 200000) b WHERE a + b < 0`,
	"a window's frames": `SELECT max(length(s)) FROM (SELECT string_agg(NULL::text, '') OVER (ORDER BY g ROWS 100000 PRECEDING) s FROM generate_series(1, 100000) g) f`,
}

func TestEveryLongKernelNoticesACancel(t *testing.T) {
	w := start(t, engine.Options{})
	w.Exec("SET statement_timeout = 300")
	for name, query := range longQueries {
		began := time.Now()
		w.expectError(query, "57014", "timeout")
		took := time.Since(began)
		t.Logf("%s: %v", name, took)
		if took > 10*time.Second {
			t.Errorf("%s: the cancel took %v", name, took)
		}
	}
}

func TestAWriteNoticesACancelInALongKernel(t *testing.T) {
	const slow = `repeat('a', n) LIKE '%' || repeat('a_', 20000) || 'b%'`
	w := start(t, engine.Options{})
	w.Exec("CREATE TABLE t (n int PRIMARY KEY, b bool); INSERT INTO t VALUES (2000000)")
	w.Exec("CREATE TABLE checked (n int CHECK (" + slow + "))")
	w.Exec("SET statement_timeout = 300")
	for _, statement := range []string{
		"DELETE FROM t RETURNING " + slow,
		"INSERT INTO checked VALUES (2000000)",
		"INSERT INTO t VALUES (2000000) ON CONFLICT (n) DO UPDATE SET b = " + strings.Replace(slow, "n)", "t.n)", 1),
		"ALTER TABLE t ADD CHECK (" + slow + ")",
	} {
		began := time.Now()
		w.expectError(statement, "57014", "timeout")
		if took := time.Since(began); took > 10*time.Second {
			t.Errorf("%s: the cancel took %v", statement, took)
		}
	}
}

// The values of all rows together are more than may be computed at once.
func TestAWriteComputesWideValuesInParts(t *testing.T) {
	w := start(t, engine.Options{Memory: 64 << 20})
	w.Exec("CREATE TABLE t (id int PRIMARY KEY, filled text DEFAULT repeat('x', 200000) CHECK (length(filled || id) > 0))")
	var ids strings.Builder
	for id := range 100 {
		fmt.Fprintln(&ids, id)
	}
	must(w.Connect().PgConn().CopyFrom(t.Context(), strings.NewReader(ids.String()), "COPY t (id) FROM STDIN"))(t)
	w.Exec("ALTER TABLE t DROP filled")
	w.Exec("ALTER TABLE t ADD added text DEFAULT repeat('y', 200000), ADD number serial")
	w.expect("SELECT count(*), sum(id), sum(length(added)), sum(number - id) FROM t", "100|4950|20000000|100")
	var want []string
	for id := range 100 {
		want = append(want, fmt.Sprint(id, "|", 200000+len(strconv.Itoa(id))))
	}
	w.expect("DELETE FROM t RETURNING id, length(added || id)", want...)
}

func TestValuesPastTheMemoryAreRefused(t *testing.T) {
	w := start(t, engine.Options{Memory: 128 << 20})
	for _, value := range []string{
		`repeat('x', 100000000)`,
		`lpad('', 100000000, 'ab')`,
		`string_to_array(repeat('x', 10000000), NULL)`,
		`regexp_split_to_array(repeat('x', 8000000), '')`,
		`regexp_match(repeat('x', 1000000), repeat('(', 100) || '.*' || repeat(')', 100))`,
		`array_fill(0, ARRAY[20000000])`,
		`array_replace(array_fill('a'::text, ARRAY[100000]), 'a', repeat('x', 100000))`,
		`array_fill(1e-16000, ARRAY[100000])::text[]`,
		`format(repeat('%1$s', 100000), repeat('x', 100000))`,
		`('[' || repeat('1,', 5000000) || '1]')::jsonb`,
		`('[' || repeat('1e-16000,', 100000) || '1]')::jsonb::text`,
		`jsonb_pretty((repeat('[', 900) || repeat('1,', 100000) || '1' || repeat(']', 900))::jsonb)`,
		`'a' LIKE repeat('%', 5000000)`,
		`'a' ~ repeat('.', 5000000)`,
	} {
		w.expectError("SELECT ("+value+") IS NULL", "53200", "for one row")
	}
	w.expect(`SELECT cardinality(string_to_array(repeat('x', 3000000), NULL))`, "3000000")
	w.expect(`SELECT jsonb_array_length(('[' || repeat('1,', 999999) || '1]')::jsonb - 0 || '[1, 2]')`, "1000001")
}

// Only a fixed limit may make a row fail, since the row must fail again when it is deleted.
func TestOnlyAFixedLimitMakesARowOfAViewFail(t *testing.T) {
	w := start(t, engine.Options{Memory: 128 << 20})
	w.Exec("CREATE TABLE sizes (n int)")
	w.Exec("CREATE MATERIALIZED VIEW lengths WITH (on_error = 'skip') AS SELECT length(repeat('x', n)) FROM sizes")
	w.Exec("INSERT INTO sizes VALUES (1), (300000000)")
	w.expect("SELECT * FROM lengths", "1")
	w.Exec("INSERT INTO sizes VALUES (40000000)")
	w.expectError("SELECT * FROM lengths", "53200", "for one row")
}

func inList(items int, item func(int) string) string {
	list := make([]string, items)
	for i := range list {
		list[i] = item(i)
	}
	return " IN (" + strings.Join(list, ",") + ")"
}

func TestLongInLists(t *testing.T) {
	w := start(t, engine.Options{})
	w.Exec("CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT g, g % 2 FROM generate_series(0, 59999) g")
	// Each key is a batch of its own, so work on the whole list for each batch would take minutes.
	w.Exec("SET statement_timeout = '30s'")
	w.expect("SELECT count(*) FROM t WHERE id"+inList(100_000, strconv.Itoa), "60000")
	w.expect("SELECT count(*) FROM t WHERE (id, v)"+inList(2000, func(i int) string { return fmt.Sprintf("(%d, 1)", i) }), "1000")
	w.expectError("SELECT count(*) FROM t WHERE id NOT"+inList(100_001, strconv.Itoa), "54000", "IN list")
	w.expect("SELECT count(*) FROM t WHERE id IN (SELECT unnest('{1,2,3}'::int[]))", "3")
}
