package definitions_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

const tables = `
	CREATE SCHEMA other;
	CREATE TABLE t (k int PRIMARY KEY, a int, at timestamp);
	CREATE TABLE u (k int PRIMARY KEY, b int);
	CREATE TABLE log (k int, c int, at timestamp, WATERMARK FOR at AS at) APPEND ONLY`

// queryOf returns the query in a view's present definition.
func queryOf(s *server.Server, kind, name string) string {
	_, query, _ := strings.Cut(s.Rows("SHOW CREATE " + kind + " " + name)[0], " AS\n")
	return query
}

func TestQueriesAreWrittenForToday(t *testing.T) {
	const (
		renameTable  = "ALTER TABLE t RENAME TO n"
		renameColumn = "ALTER TABLE t RENAME a TO x"
		addColumn    = "ALTER TABLE t ADD b int"
	)
	s := server.Start(t, engine.Options{})
	for _, c := range []struct{ query, change, want string }{
		{"select  *  /* all */ from public.t", "ALTER TABLE u RENAME b TO z", "select  *  /* all */ from public.t"},
		{"select t.a, public.t.k from t -- both\nwhere a>0", renameTable, "select n.a, public.n.k from n -- both\nwhere a>0"},
		{"SELECT a FROM t", "ALTER TABLE t SET SCHEMA other", "SELECT a FROM other.t"},
		{"SELECT a FROM t", "ALTER TABLE t RENAME TO pg_class", "SELECT a FROM public.pg_class"},
		{"SELECT a, a::text AS s, a + 1 n FROM t GROUP BY a ORDER BY a", renameColumn, "SELECT x AS a, x::text AS s, x + 1 n FROM t GROUP BY x ORDER BY a"},
		{"SELECT CASE WHEN k IS DISTINCT FROM 1 THEN 0 ELSE a END FROM t", renameColumn, "SELECT CASE WHEN k IS DISTINCT FROM 1 THEN 0 ELSE x END AS a FROM t"},
		{"SELECT*FROM t", renameColumn, "SELECT k, x AS a, at FROM t"},
		{"TABLE t", addColumn, "SELECT k, a, at FROM t"},
		{"SELECT t.*, u.b FROM t, u", addColumn, "SELECT t.k, t.a, t.at, u.b FROM t, u"},
		{"SELECT a, b FROM t JOIN u ON t.k = u.k", addColumn, "SELECT a, u.b FROM t JOIN u ON t.k = u.k"},
		{"SELECT k FROM u WHERE EXISTS (SELECT FROM t WHERE a = b)", addColumn, "SELECT k FROM u WHERE EXISTS (SELECT FROM t WHERE a = u.b)"},
		{"SELECT a FROM t JOIN u USING (k)", "ALTER TABLE t RENAME k TO id", "SELECT a FROM t AS t (k, a, at) JOIN u USING (k)"},
		{"SELECT b FROM t NATURAL JOIN u", addColumn, "SELECT b FROM (SELECT k, a, at FROM t) AS t NATURAL JOIN u"},
		{"SELECT to_jsonb(t) FROM t", renameTable, "SELECT to_jsonb(n) FROM n"},
		{"SELECT to_jsonb(r) FROM t r", renameColumn, "SELECT to_jsonb(r) FROM t AS r (k, a, at)"},
		{"SELECT to_jsonb(r) FROM t r", addColumn, "SELECT to_jsonb(r) FROM (SELECT k, a, at FROM t) r"},
		{"WITH n AS (SELECT 1 AS one) SELECT t.a, one FROM t, n m", renameTable, "WITH n AS (SELECT 1 AS one) SELECT n.a, one FROM public.n, n m"},
		{"SELECT t.a, n.b FROM t, u n", renameTable, "SELECT t.a, n.b FROM n AS t, u n"},
		{"SELECT k FROM (SELECT k, a FROM t) q", "ALTER TABLE t DROP a", "SELECT k FROM (SELECT k, a FROM (SELECT k, NULL::integer AS a, at FROM t) AS t) q"},
		{"SELECT t.k FROM tumble(t, t.at, INTERVAL '1 day')", renameTable + "; ALTER TABLE n RENAME at TO w", "SELECT n.k FROM tumble(n, n.w, INTERVAL '1 day')"},
		{"SELECT * FROM changes(t)", renameColumn, "SELECT weir_epoch, weir_diff, k, x AS a, at FROM changes(t)"},
		{
			"SELECT c, a FROM log JOIN t r FOR SYSTEM_TIME AS OF PROCTIME() USING (k)", "ALTER TABLE t RENAME k TO id",
			"SELECT c, a FROM log JOIN t FOR SYSTEM_TIME AS OF PROCTIME() AS r (k, a, at) USING (k)",
		},
		{
			"SELECT c, a FROM log JOIN t FOR SYSTEM_TIME AS OF log.at - INTERVAL '1' HOUR r USING (k)", "ALTER TABLE t RENAME k TO id; ALTER TABLE log RENAME at TO w",
			"SELECT c, a FROM log JOIN t FOR SYSTEM_TIME AS OF log.w - INTERVAL '1' HOUR AS r (k, a, at) USING (k)",
		},
		{
			"SELECT t.k FROM TABLE(TUMBLE(TABLE t, DESCRIPTOR(at), INTERVAL '1' DAYS))", renameTable + "; ALTER TABLE n RENAME at TO w",
			"SELECT n.k FROM TABLE(TUMBLE(TABLE n, DESCRIPTOR(w), INTERVAL '1' DAYS))",
		},
		{"SELECT a AS p, count(*) FROM t GROUP BY p", "ALTER TABLE v RENAME p TO q; ALTER TABLE v RENAME count TO n", "SELECT a AS q, count(*) AS n FROM t GROUP BY q"},
		{"SELECT a FROM t UNION SELECT b FROM u ORDER BY a LIMIT 1", "ALTER TABLE v RENAME a TO z", "SELECT a AS z FROM t UNION SELECT b FROM u ORDER BY z LIMIT 1"},
		{"WITH w AS (TABLE u) TABLE w EMIT EVERY '1 day'", "ALTER TABLE v RENAME b TO z", "SELECT * FROM (WITH w AS (TABLE u) TABLE w) AS q (k, z) EMIT EVERY '1 day'"},
	} {
		s.Exec(tables)
		s.Exec("CREATE MATERIALIZED VIEW v AS " + c.query)
		s.Exec(c.change)
		if got := queryOf(s, "MATERIALIZED VIEW", "v"); got != c.want {
			t.Errorf("after %s, %s\n     is %s\nand not %s", c.change, c.query, got, c.want)
		}
		s.Exec("DROP SCHEMA other, public CASCADE; CREATE SCHEMA public")
	}
}

// plainQueries can be those of a plain view, and streamQueries only of a materialized one.
var (
	plainQueries = []string{
		"SELECT * FROM t",
		"TABLE u",
		"SELECT * FROM t JOIN u USING (k)",
		"SELECT * FROM t NATURAL FULL JOIN u",
		"SELECT j.a, j.b, to_jsonb(j) FROM (t JOIN u USING (k)) j",
		"SELECT a, b, u.k FROM t LEFT JOIN u ON t.k = u.k WHERE b IS NULL OR a < b",
		"SELECT to_jsonb(t) AS l, (u).b, row(u.*)::text AS r FROM t LEFT JOIN u ON a = b",
		"SELECT p, q.a FROM t q (p)",
		"SELECT k, a FROM t GROUP BY k",
		"SELECT a AS k, count(*) FROM t GROUP BY a ORDER BY k DESC LIMIT 2",
		"SELECT DISTINCT ON (a) a, k AS b FROM t ORDER BY a, at DESC, b",
		"SELECT (SELECT b FROM u WHERE b = a ORDER BY k LIMIT 1), (SELECT max(c) FROM log WHERE log.k = t.k) FROM t",
		"WITH x AS (SELECT * FROM t), y AS (SELECT b FROM u) SELECT a, b FROM x, y",
		"SELECT * FROM (SELECT k, a FROM t UNION ALL TABLE u) s ORDER BY a",
		"SELECT k, sum(a) OVER w FROM t WINDOW w AS (ORDER BY at, k)",
		"SELECT l.a, public.t.a AS other FROM t l, t WHERE l.k + 1 = t.k",
		"SELECT a, n FROM t, LATERAL (SELECT b + a AS n FROM u) s, generate_series(1, k)",
		"SELECT * FROM hop(log, at, INTERVAL '1 day', INTERVAL '2 days')",
		"SELECT to_jsonb(log), window_end FROM tumble(log, log.at, INTERVAL '1 day') JOIN u USING (k)",
		"SELECT c, a FROM log ASOF JOIN t ON log.k = t.k AND log.at >= t.at",
		"SELECT k, rank() OVER (ORDER BY a) AS place FROM t QUALIFY place = 1 OR a = max(t.a) OVER (PARTITION BY FLOOR(at TO DAY))",
		"SELECT TUMBLE_END(at, '1 day'), last_value(c ORDER BY at, c) FROM log GROUP BY TUMBLE(at, '1 day')",
		"SELECT a, r.c FROM t LEFT JOIN log FOR SYSTEM_TIME AS OF t.at r USING (k)",
		"SELECT to_jsonb(log), window_time FROM TABLE(SESSION(TABLE log PARTITION BY k, DESCRIPTOR(at), INTERVAL '1 day')) JOIN u USING (k)",
	}
	streamQueries = []string{
		"SELECT * FROM log LEFT JOIN u FOR SYSTEM_TIME AS OF PROCTIME() USING (k)",
		"SELECT c, r.b FROM log NATURAL JOIN u FOR SYSTEM_TIME AS OF PROCTIME() r",
		"SELECT weir_diff, a, to_jsonb(t) - 'weir_epoch' AS whole FROM changes(t)",
	}
)

// A shuffler alters the tables at random. Its few names collide with each other and with those in the queries.
type shuffler struct {
	*rand.Rand
	server *server.Server
	// schemas and names have each table's present ones, and columns those of its columns.
	schemas, names []string
	columns        [][]string
	log            []string
}

func (s *shuffler) table(i int) string { return s.schemas[i] + "." + s.names[i] }

func (s *shuffler) alter() {
	i := s.IntN(len(s.names))
	name := []string{"k", "a", "b", "c", "at", "t", "u", "x", "n", "l", `"Order"`}[s.IntN(11)]
	statement := "ALTER TABLE " + s.table(i)
	switch choice := s.IntN(6); {
	case choice == 0 && !slices.Contains(s.names, name):
		statement, s.names[i] = statement+" RENAME TO "+name, name
	case choice == 1 && s.schemas[i] == "public":
		statement, s.schemas[i] = statement+" SET SCHEMA other", "other"
	case slices.Contains(s.columns[i], name):
		return
	case choice == 2:
		statement, s.columns[i] = statement+" ADD "+name+" int DEFAULT 99", append(s.columns[i], name)
	default:
		column := s.IntN(len(s.columns[i]))
		statement, s.columns[i][column] = statement+" RENAME "+s.columns[i][column]+" TO "+name, name
	}
	s.log = append(s.log, statement)
	s.server.Exec(statement)
}

// Law: after any ALTERs, a view made from another's present query has the same rows under the same names, and is written the same.
func TestPresentQueriesGiveTheSameRows(t *testing.T) {
	s := server.Start(t, engine.Options{})
	queries := slices.Concat(plainQueries, streamQueries)
	kindOf := func(i int) string {
		if i < len(plainQueries) {
			return "VIEW"
		}
		return "MATERIALIZED VIEW"
	}
	for seed := range uint64(20) {
		s.Exec(tables)
		for i, query := range queries {
			s.Exec(fmt.Sprintf("CREATE %s v%d AS %s", kindOf(i), i, query))
		}
		shuffle := &shuffler{
			Rand: rand.New(rand.NewPCG(seed, 0)), server: s, schemas: []string{"public", "public", "public"},
			names: []string{"t", "u", "log"}, columns: [][]string{{"k", "a", "at"}, {"k", "b"}, {"k", "c", "at"}},
		}
		for range 2 + seed {
			shuffle.alter()
		}
		for i := range queries {
			s.Exec(fmt.Sprintf("CREATE %s w%d AS %s", kindOf(i), i, queryOf(s, kindOf(i), fmt.Sprint("v", i))))
		}
		s.Exec("INSERT INTO " + shuffle.table(0) + " VALUES (1, 10, '2024-01-01'), (2, 10, '2024-01-02'), (3, 30, '2024-01-03')")
		s.Exec("INSERT INTO " + shuffle.table(1) + " VALUES (1, 30), (3, 10), (4, 40)")
		s.Exec("INSERT INTO " + shuffle.table(2) + " VALUES (1, 5, '2024-01-04'), (2, 6, '2024-01-05'), (3, 7, '2024-01-06'); FLUSH")
		for i := range queries {
			rows := func(view string) []string {
				return s.Rows(fmt.Sprintf("SELECT to_json(whole_row)::text FROM %s%d whole_row ORDER BY 1", view, i))
			}
			present := queryOf(s, kindOf(i), fmt.Sprint("v", i))
			if got, want := rows("w"), rows("v"); len(want) == 0 || !slices.Equal(got, want) || queryOf(s, kindOf(i), fmt.Sprint("w", i)) != present {
				t.Errorf("seed %d: after %q\n%s\nis %s\ngot  %q\nwant %q", seed, shuffle.log, queries[i], present, got, want)
			}
		}
		s.Exec("DROP SCHEMA other, public CASCADE; CREATE SCHEMA public")
	}
}
