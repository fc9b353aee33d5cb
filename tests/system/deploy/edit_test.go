package deploy_test

import (
	"strings"
	"testing"
)

// An edit is a change to the files of a server.
type edit struct {
	name string
	// before is applied first. Then fill is run, and then after is applied.
	before, fill, after string
	actions             string
	// loses says that the edit needs the option drop.
	loses       bool
	query, rows string
}

const (
	table  = "CREATE TABLE t (k int PRIMARY KEY, v int);"
	rows   = "INSERT INTO t VALUES (1, 10), (2, 20)"
	total  = "CREATE MATERIALIZED VIEW total AS SELECT sum(v) FROM t;"
	source = "CREATE SOURCE s (k int, v int, at timestamp, WATERMARK FOR at AS at)" + fromEvents + ";"
	heard  = "CREATE MATERIALIZED VIEW heard AS SELECT sum(v) FROM s;"
)

var edits = []edit{
	{
		name: "spacing, case and comments", before: table + total, fill: rows + "; ALTER MATERIALIZED VIEW total PAUSE",
		after: "create or replace materialized view TOTAL as\n select SUM( \"v\" ) -- all of it\n from T; create table if not exists t (k int4, v integer, primary key (k))",
		query: "SELECT status FROM weir.views", rows: "paused",
	},
	{
		name: "a column in the middle", before: table + "CREATE VIEW every AS SELECT * FROM t", fill: rows,
		after:   "CREATE TABLE t (k int PRIMARY KEY, note text NOT NULL DEFAULT 'x', v int); CREATE VIEW every AS SELECT * FROM t",
		actions: "change table t, change view every", query: "TABLE every ORDER BY 1", rows: "1|10|x 2|20|x",
	},
	{
		name: "a column behind a star in a subquery", fill: "INSERT INTO u VALUES (1), (1)",
		before:  "CREATE TABLE u (a int); CREATE MATERIALIZED VIEW n AS SELECT count(*) FROM (SELECT DISTINCT * FROM u) d",
		after:   "CREATE TABLE u (a int, id serial); CREATE MATERIALIZED VIEW n AS SELECT count(*) FROM (SELECT DISTINCT * FROM u) d",
		actions: "change table u, rebuild materialized view n", query: "TABLE n", rows: "2",
	},
	{
		name: "a dropped column that a view read", before: table + total, fill: rows,
		after: "CREATE TABLE t (k int PRIMARY KEY); CREATE MATERIALIZED VIEW total AS SELECT sum(k) FROM t",
		loses: true, actions: "change table t, rebuild materialized view total", query: "TABLE total", rows: "3",
	},
	{
		name: "a wider type under a view", before: table + total, fill: rows,
		after:   "CREATE TABLE t (k int PRIMARY KEY, v bigint);" + total,
		actions: "change table t, rebuild materialized view total", query: "SELECT sum, pg_typeof(sum) FROM total", rows: "30|numeric",
	},
	{
		name: "a narrower type", before: "CREATE TABLE p (n numeric(5, 2))", fill: "INSERT INTO p VALUES (1.75)", after: "CREATE TABLE p (n numeric(5, 1))",
		loses: true, actions: "change table p", query: "TABLE p", rows: "1.8",
	},
	{
		name: "defaults, constraints and options", fill: rows,
		before:  "CREATE TABLE t (k int PRIMARY KEY, v int DEFAULT 1 CHECK (v > 0)) WITH (fillfactor = 50)",
		after:   "CREATE TABLE t (k int PRIMARY KEY, v int NOT NULL DEFAULT -1 UNIQUE CHECK (v <> 0)) WITH (retain_history = '1 hour')",
		actions: "change table t", query: "INSERT INTO t VALUES (3) RETURNING v", rows: "-1",
	},
	{
		name: "a primary key", before: "CREATE TABLE t (k int, v int)", fill: rows, after: table,
		actions: "change table t", query: "INSERT INTO t VALUES (1, 0) ON CONFLICT (k) DO UPDATE SET v = t.v + 1 RETURNING v", rows: "11",
	},
	{
		name: "a computed column", fill: "INSERT INTO c (a, b) VALUES (2, 3)",
		before:  "CREATE TABLE c (a int, x int GENERATED ALWAYS AS (a * 2) STORED, b int); CREATE MATERIALIZED VIEW m AS SELECT x FROM c",
		after:   "CREATE TABLE c (a int, x int GENERATED ALWAYS AS (a * b) STORED, b int); CREATE MATERIALIZED VIEW m AS SELECT x FROM c",
		actions: "change table c, rebuild materialized view m", query: "TABLE m", rows: "6",
	},
	{
		name: "a serial column that becomes plain", before: "CREATE TABLE n (id serial)", fill: "INSERT INTO n DEFAULT VALUES", after: "CREATE TABLE n (id int NOT NULL)",
		loses: true, actions: "change table n, drop sequence n_id_seq", query: "TABLE n", rows: "1",
	},
	{
		name: "a serial column that becomes big", before: "CREATE TABLE n (id serial)", fill: "SELECT setval('n_id_seq', 2147483647)", after: "CREATE TABLE n (id bigserial)",
		actions: "change table n", query: "INSERT INTO n DEFAULT VALUES RETURNING id", rows: "2147483648",
	},
	{
		name: "the type of a sequence", before: "CREATE SEQUENCE n AS smallint", fill: "SELECT setval('n', 32767)", after: "CREATE SEQUENCE n",
		actions: "change sequence n", query: "SELECT nextval('n')", rows: "32768",
	},
	{
		name: "a table and its view dropped", before: table + total + "CREATE INDEX ON t (v); CREATE TABLE u (id serial UNIQUE)", after: "CREATE TABLE u (id serial UNIQUE)",
		loses: true, actions: "drop index t_v_idx, drop materialized view total, drop table t", query: "SHOW TABLES", rows: "u",
	},
	{
		name: "a view that can be made again", before: table + total, after: table,
		actions: "drop materialized view total", query: "SHOW MATERIALIZED VIEWS",
	},
	{
		name: "a view of a source", before: source + heard, after: source,
		loses: true, actions: "drop materialized view heard", query: "SHOW MATERIALIZED VIEWS",
	},
	{
		name: "an index of other columns", before: table + "CREATE INDEX i ON t (v)", fill: rows, after: table + "CREATE INDEX i ON t (v, k)",
		actions: "rebuild index i", query: "SELECT indexdef LIKE '%(v, k)' FROM pg_indexes WHERE indexname = 'i'", rows: "t",
	},
	{
		name: "two views that trade places", fill: rows,
		before:  table + "CREATE VIEW a AS SELECT v FROM t; CREATE VIEW b AS SELECT v + 1 AS v FROM a",
		after:   table + "CREATE VIEW a AS SELECT v + 2 AS v FROM b; CREATE VIEW b AS SELECT v FROM t",
		actions: "change view a, change view b", query: "TABLE a ORDER BY 1", rows: "12 22",
	},
	{
		name: "a plain view under a materialized one", fill: rows,
		before:  table + "CREATE VIEW big AS SELECT v FROM t WHERE v > 15; CREATE MATERIALIZED VIEW n AS SELECT count(*) FROM big",
		after:   table + "CREATE VIEW big AS SELECT v FROM t WHERE v > 5; CREATE MATERIALIZED VIEW n AS SELECT count(*) FROM big",
		actions: "change view big, rebuild materialized view n", query: "TABLE n", rows: "2",
	},
	{
		name: "a plain view that becomes materialized", fill: rows,
		before:  table + "CREATE VIEW big AS SELECT v FROM t WHERE v > 15; CREATE VIEW n AS SELECT count(*) FROM big",
		after:   table + "CREATE MATERIALIZED VIEW big AS SELECT v FROM t WHERE v > 5; CREATE VIEW n AS SELECT count(*) FROM big",
		actions: "change view n, create materialized view big, drop view big", query: "TABLE n", rows: "2",
	},
	{
		name: "a view that moves to a new input", before: table + total, fill: rows,
		after: source + "CREATE MATERIALIZED VIEW total AS SELECT sum(v) FROM s",
		loses: true, actions: "create source s, drop table t, rebuild materialized view total", query: "TABLE total", rows: "30",
	},
	{
		name: "a source that becomes a table", before: source + heard, after: "CREATE TABLE s (k int, v int)" + fromEvents + ";" + heard,
		loses: true, actions: "create table s, drop source s, rebuild materialized view heard", query: "TABLE heard", rows: "30",
	},
	{
		name: "an option of a view", before: table + total, fill: rows,
		after:   table + "CREATE MATERIALIZED VIEW total WITH (on_error = 'skip') AS SELECT sum(v) FROM t",
		actions: "change materialized view total", query: "TABLE total", rows: "30",
	},
	{
		name: "a time zone", fill: "INSERT INTO z VALUES ('2024-01-01 23:30Z')",
		before:  "CREATE TABLE z (at timestamptz); CREATE MATERIALIZED VIEW days AS SELECT at::date FROM z",
		after:   "CREATE TABLE z (at timestamptz); SET TIME ZONE 'Europe/Berlin'; CREATE MATERIALIZED VIEW days AS SELECT at::date FROM z",
		actions: "rebuild materialized view days", query: "TABLE days", rows: "2024-01-02",
	},
	{
		name: "a source's columns and watermark", before: source + heard,
		after: "CREATE SOURCE s (k int, w int, v int, at timestamp, WATERMARK FOR at AS at - INTERVAL '1 hour')" + fromEvents + ";" + heard +
			"CREATE VIEW every AS SELECT * FROM s",
		actions: "change source s, create view every", query: "SELECT sum(w), (TABLE heard) FROM every", rows: "3|30",
	},
	{
		name: "the order of a source's columns", before: "CREATE SOURCE s (k int, v int)" + fromEvents + "; CREATE VIEW every AS TABLE s",
		after:   "CREATE SOURCE s (v int, k int)" + fromEvents + "; CREATE VIEW every AS TABLE s",
		actions: "change source s, change view every", query: "TABLE every ORDER BY 1", rows: "10|1 20|2",
	},
	{
		name: "a view's column that its index has", fill: rows,
		before:  table + "CREATE MATERIALIZED VIEW m AS SELECT k, v FROM t; CREATE INDEX i ON m (v); CREATE MATERIALIZED VIEW n AS SELECT max(v) FROM m",
		after:   table + "CREATE MATERIALIZED VIEW m AS SELECT v + 1 AS w, k FROM t; CREATE INDEX i ON m (w); CREATE MATERIALIZED VIEW n AS SELECT max(w) FROM m",
		actions: "change materialized view n, rebuild index i, rebuild materialized view m", query: "SELECT *, (TABLE n) FROM m WHERE w = 11", rows: "11|1|21",
	},
	{
		name: "a renamed column of a table with a connector", before: "CREATE TABLE f (k int, v int)" + fromEvents,
		after:   "CREATE TABLE f (k int, amount int FIELD 'v')" + fromEvents,
		actions: "change table f", query: "SELECT sum(amount) FROM f", rows: "30",
	},
	{
		name: "a new column of a keyed table with a connector", before: "CREATE TABLE f (k int PRIMARY KEY, v int)" + fromEvents,
		after:   "CREATE TABLE f (k int PRIMARY KEY, v int, w int)" + fromEvents,
		actions: "change table f", query: "TABLE f ORDER BY 1", rows: "1|10|1 2|20|2",
	},
	{
		name: "a table's watermark", before: "CREATE TABLE l (at timestamp, WATERMARK FOR at AS at) APPEND ONLY",
		after:   "CREATE TABLE l (at timestamp, WATERMARK FOR at AS at - INTERVAL '1 minute') APPEND ONLY",
		actions: "change table l", query: "SELECT definition LIKE '%1 minute%' FROM weir.pipeline", rows: "t",
	},
	{
		name: "a sink's query", fill: rows,
		before:  table + "CREATE SINK sent AS SELECT k FROM t WITH (connector = 'blackhole')",
		after:   table + "CREATE SINK sent AS SELECT k FROM t WHERE v > 15 WITH (connector = 'blackhole')",
		actions: "change sink sent", query: "SELECT status FROM weir.sinks", rows: "running",
	},
	{
		name:    "roles, grants, comments and owners",
		before:  table + "CREATE ROLE a; CREATE ROLE b IN ROLE a; CREATE ROLE gone; GRANT SELECT, INSERT ON t TO a; COMMENT ON TABLE t IS 'old'",
		after:   table + "CREATE ROLE a LOGIN PASSWORD 'x' IN ROLE b; CREATE ROLE b; GRANT SELECT ON t TO a; COMMENT ON COLUMN t.v IS 'new'; ALTER TABLE t OWNER TO gone",
		actions: "change role a, change role b, change table t",
		query: `SELECT has_table_privilege('a', 't', 'select'), has_table_privilege('a', 't', 'insert'), pg_has_role('a', 'b', 'member'),
			obj_description('t'::regclass, 'pg_class'), col_description('t'::regclass, 2), (SELECT tableowner FROM pg_tables WHERE tablename = 't')`,
		rows: "t|f|t|NULL|new|gone",
	},
	{
		name: "an owner that the files do not name", before: table, fill: "CREATE ROLE a; ALTER TABLE t OWNER TO a", after: table,
		query: "SELECT tableowner FROM pg_tables WHERE tablename = 't'", rows: "a",
	},
	{
		name: "default privileges", before: table, after: "CREATE ROLE a; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO a;" + table + total,
		actions: "change role root, change table t, create materialized view total, create role a",
		query:   "CREATE TABLE later (); SELECT has_table_privilege('a', name, 'select') FROM unnest('{t,total,later}'::text[]) name", rows: "t t t",
	},
	{
		name: "default privileges at the end of a file", before: table, after: table + "CREATE ROLE a; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO a",
		actions: "change role root, create role a",
		query:   "CREATE TABLE later (); SELECT has_table_privilege('a', name, 'select') FROM unnest('{t,later}'::text[]) name", rows: "f t",
	},
}

func TestEdits(t *testing.T) {
	for _, e := range edits {
		t.Run(e.name, func(t *testing.T) {
			s := start(t)
			s.apply(file(e.before))
			s.Exec(e.fill)
			s.Exec("FLUSH")
			plan := s.plan(file(e.after))
			s.expectActions(plan, e.actions)
			if says := strings.Contains(strings.Join(plan, "\n"), "needs --drop"); says != e.loses {
				t.Errorf("the plan is\n%s", strings.Join(plan, "\n"))
			}
			if e.loses {
				s.fails("APPLY "+file(e.after), "55000", "stored data would be lost")
				s.expectActions(s.apply("WITH (drop) "+file(e.after)), e.actions)
			} else {
				s.expectActions(s.apply(file(e.after)), e.actions)
			}
			s.expect(e.query, e.rows)
		})
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ before, after, refused, code, words string }{
		{table, "CREATE TABLE t (k int PRIMARY KEY, v int)" + fromEvents, "table t", "0A000", "cannot become fed by messages"},
		{"CREATE TABLE t (k int)", "CREATE TABLE t (k int) APPEND ONLY", "table t", "0A000", "APPEND ONLY"},
		{"CREATE TABLE t (k int)", "CREATE TABLE t (k serial)", "table t", "0A000", "cannot become a serial"},
		{"CREATE TABLE t (at date)", "CREATE TABLE t (at date)\nWITH (ttl = '1 day', ttl_column = 'at')", "table t", "0A000", `f.sql:2: changing the option "ttl"`},
	} {
		s := start(t)
		s.apply(file(c.before))
		after := file(c.after + "; CREATE VIEW unrelated AS SELECT 1")
		s.expectActions(s.plan(after), "create view unrelated, refuse "+c.refused)
		s.fails("APPLY WITH (drop) "+after, c.code, c.words)
	}
}
