package pgsink_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestRows(t *testing.T) {
	runScenarios(t,
		scenario{"every type", testEveryType},
		scenario{"user-defined types", testUserTypes},
		scenario{"keys", testKeys},
		scenario{"many epochs in a commit", testManyEpochsInACommit},
		scenario{"a large epoch", testLargeEpoch},
		scenario{"subtotals", testSubtotals},
		scenario{"hostile names", testHostileNames},
		scenario{"the application's columns", testOtherColumns},
		scenario{"swaps", testSwaps},
		scenario{"swaps under a cascade", testSwapsUnderCascade},
		scenario{"a refused row", testRefusedRow},
		scenario{"a string that is too long by its spaces", testLongString},
		scenario{"a column that is altered", testAlteredColumn},
		scenario{"an idle sink", testIdleSink},
	)
}

// samples has some literals of each type.
var samples = [][]string{
	{"boolean", "'t'", "'f'"},
	{"smallint", "-32768", "32767"},
	{"integer", "-2147483648", "0"},
	{"bigint", "-9223372036854775808", "9223372036854775807"},
	{"real", "'NaN'", "'-0'", "0.1", "'1e-45'"},
	{"double precision", "'-Infinity'", "0.30000000000000004", "'5e-324'"},
	{"numeric", "'NaN'", "1.500", "'1e100'", "'Infinity'"},
	{"numeric(10,2)", "-99999999.99", "1"},
	{"text", "''", `E'a\tb\nc\rd\\e'`, `'\N'`, `'\.'`, `'NULL'`, `'{"é😀",}'`},
	{"varchar(5)", "'ab  '"},
	{"char(4)", "'ab'"},
	{"bpchar", "'abc '"},
	{"bytea", `'\x00095c0aff'`, "''"},
	{"uuid", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'"},
	{"date", "'0044-03-15 BC'", "'infinity'", "'2026-09-30'"},
	{"time", "'24:00'", "'01:02:03.000004'"},
	{"timestamp(3)", "'-infinity'", "'2026-09-30 01:02:03.456'"},
	{"timestamptz", "'2026-09-30 01:02:03.456789+05:30'", "'0001-01-01 00:00 BC'"},
	{"interval", "'-1 year 2 mons -3 days 04:05:06.7'", "'-1 day +1 second'"},
	{"interval day to second(2)", "'3 days 00:00:01.25'"},
	{"json", `E'{"b": 1,\n "b": "\\\\"}'`, "'null'"},
	{"jsonb", `'{"a": [1.0, "\t"]}'`},
	{"timetz(3)", "'24:00-15:59'", "'01:02:03.004+05:45'"},
	{"inet", "'10.1.2.3/8'", "'::ffff:1.2.3.4'"},
	{"cidr", "'10.1.2.3/32'", "'::/0'"},
	{"macaddr", "'08:00:2b:01:02:03'"},
	{"bit(3)", "'010'"},
	{`"bit"`, "'0101'", "''"},
	{"varbit", "'000000001'", "''"},
	{"oid", "4294967295"},
	{"name", "'a name'"},
	{`"char"`, "'x'", `'\'`},
}

func testEveryType(t *testing.T, s *site) {
	columns, rows := []string{"k int"}, make([]string, 7)
	for i, sample := range samples {
		columns = append(columns, fmt.Sprintf("s%[1]d %[2]s, a%[1]d %[2]s[]", i, sample[0]))
		for r := range rows {
			if r+1 >= len(sample) {
				rows[r] += ", NULL, NULL"
				continue
			}
			rows[r] += fmt.Sprintf(", (%[1]s)::%[2]s, ARRAY[ARRAY[(%[1]s)::%[2]s], ARRAY[NULL::%[2]s]]", sample[r+1], sample[0])
		}
	}
	s.weir.Exec("CREATE TABLE typed (" + strings.Join(columns, ", ") + ", bounds int[] DEFAULT '[0:1]={1,2}') APPEND ONLY")
	// The sink's session must not depend on the database's defaults.
	s.rows(fmt.Sprintf(`ALTER DATABASE %[1]s SET DateStyle = 'German'; ALTER DATABASE %[1]s SET IntervalStyle = 'sql_standard';
		ALTER DATABASE %[1]s SET TimeZone = 'Asia/Tokyo'; ALTER DATABASE %[1]s SET array_nulls = off;
		ALTER DATABASE %[1]s SET default_transaction_isolation = 'serializable'`, s.name))
	s.sink("keyed", "typed", "primary_key = 'k'")
	s.sink("listed", "typed", appendOnly)
	for r, row := range rows {
		s.weir.Exec(fmt.Sprintf("INSERT INTO typed VALUES (%d%s)", r, row))
	}
	s.wantEqual("keyed", "typed")
	s.wantEqual("listed", "typed")

	// Each value is found again, so that no row is written twice.
	const versions = "SELECT xmin, k FROM keyed UNION ALL SELECT xmin, k FROM listed"
	before := s.rows(versions)
	if said := s.notices("ALTER SINK keyed RESYNC; ALTER SINK listed RESYNC; FLUSH"); said != "" {
		t.Errorf("RESYNC said %q", said)
	}
	s.want(versions, before...)
}

func testUserTypes(t *testing.T, s *site) {
	s.weir.Exec(`CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE DOMAIN zip AS varchar(5);
		CREATE TABLE typed (m mood, ms mood[], z zip, p STRUCT<x int, m mood>, ps STRUCT<y numeric>[]) APPEND ONLY;
		INSERT INTO typed VALUES ('ok', '{sad,NULL}', 'a', (1, 'sad'), '{(1.50)}'), ('sad', NULL, NULL, NULL, NULL)`)
	s.rows("CREATE TYPE feeling AS ENUM ('ok', 'sad'); CREATE TABLE listed (m feeling, ms feeling[], z text, p json, ps jsonb)")
	s.sink("keyed", "typed", "primary_key = 'm'")
	s.sink("listed", "typed", appendOnly)
	s.weir.Exec("FLUSH")
	if said := s.notices("ALTER SINK keyed RESYNC; ALTER SINK listed RESYNC; FLUSH"); said != "" {
		t.Errorf("RESYNC said %q", said)
	}
	for _, table := range []string{"keyed", "listed"} {
		s.want("SELECT m, ms, z, p::jsonb, ps FROM "+table, `ok|{sad,NULL}|a|{"m": "sad", "x": 1}|[{"y": 1.50}]`, "sad|NULL|NULL|NULL|NULL")
	}
}

func testKeys(_ *testing.T, s *site) {
	s.weir.Exec(`CREATE TABLE facts (id int PRIMARY KEY, a int, b text, n numeric);
		CREATE MATERIALIZED VIEW nulls_view AS SELECT a, b, count(*) FROM facts GROUP BY a, b;
		CREATE MATERIALIZED VIEW only_key_view AS SELECT DISTINCT a, b FROM facts;
		CREATE MATERIALIZED VIEW no_key_view AS SELECT count(*), max(b) FROM facts;
		CREATE MATERIALIZED VIEW spelled_view AS SELECT n, id FROM facts WHERE id = 1`)
	s.sink("nulls", "nulls_view")
	s.sink("only_key", "only_key_view")
	s.sink("no_key", "no_key_view")
	s.sink("spelled", "spelled_view", "primary_key = 'n'")
	for _, statement := range []string{
		"INSERT INTO facts VALUES (1, NULL, NULL, 1.0), (2, 1, NULL, 0), (3, NULL, 'x', 0), (4, 1, 'x', 0), (5, NULL, '', 0)",
		"INSERT INTO facts SELECT id + 10, a, b, n FROM facts",
		"UPDATE facts SET n = 1.00",
		"ALTER SINK nulls RESYNC; ALTER SINK only_key RESYNC; ALTER SINK no_key RESYNC",
		"DELETE FROM facts WHERE a IS NULL AND b IS NULL",
		"UPDATE facts SET a = CASE WHEN a IS NULL THEN 2 END",
		"DELETE FROM facts",
	} {
		s.weir.Exec(statement)
		for _, name := range []string{"nulls", "only_key", "no_key", "spelled"} {
			s.wantEqual(name, name+"_view")
		}
	}
}

func testManyEpochsInACommit(_ *testing.T, s *site) {
	s.weir.Exec("INSERT INTO t VALUES (1, 0), (2, 0); CREATE TABLE readings (k int, v int) APPEND ONLY")
	s.sink("out", "t", "commit.interval.ms = '3600000'")
	s.sink("latest", "readings", "commit.interval.ms = '3600000'", "primary_key = 'k'")
	for _, statement := range []string{
		"DELETE FROM t WHERE k = 1", "INSERT INTO t VALUES (1, 1)",
		"UPDATE t SET v = 1 WHERE k = 2", "DELETE FROM t WHERE k = 2",
		"INSERT INTO t VALUES (3, 0)", "UPDATE t SET v = 1 WHERE k = 3", "UPDATE t SET v = 2 WHERE k = 3",
		"INSERT INTO t VALUES (4, 0)", "DELETE FROM t WHERE k = 4",
	} {
		s.weir.Exec(statement)
	}
	s.weir.Exec("INSERT INTO readings VALUES (1, 5), (1, 5); FLUSH")
	s.weir.Exec("INSERT INTO readings VALUES (1, 6); FLUSH")
	s.want("TABLE out", "1|1", "3|2")
	s.want("TABLE latest", "1|6")
}

func testLargeEpoch(_ *testing.T, s *site) {
	s.sink("out", "t")
	s.rows("ANALYZE out")
	s.weir.Exec("INSERT INTO t SELECT n, n FROM generate_series(1, 100000) n; FLUSH")
	s.weir.Exec("UPDATE t SET k = CASE WHEN k % 2 = 0 THEN -k ELSE k END, v = v + 1")
	s.wantEqual("out", "t")
	s.want("SELECT count(DISTINCT xmin::text) FROM out", "1")
}

func testSubtotals(_ *testing.T, s *site) {
	s.weir.Exec("INSERT INTO t SELECT n, n FROM generate_series(1, 10000) n")
	s.weir.Exec("CREATE MATERIALIZED VIEW v AS SELECT k, v, k + v AS w, count(*) FROM t GROUP BY ROLLUP (k, v, k + v)")
	s.sink("out", "v", "primary_key = 'k, v, w'")
	s.rows("INSERT INTO out VALUES (NULL, 1, NULL, 0), (0, NULL, NULL, 0); UPDATE out SET count = 0 WHERE k IS NULL")
	s.weir.Exec("ALTER SINK out RESYNC")
	s.wantEqual("out", "v")
}

func testHostileNames(_ *testing.T, s *site) {
	const schema, table = `a"."b`, `x'); DROP TABLE canary; --\ $1 %s.`
	s.rows(`CREATE TABLE canary (); CREATE SCHEMA "a"".""b"; CREATE SCHEMA "Sales"`)
	s.weir.Exec(`CREATE MATERIALIZED VIEW v AS SELECT k AS "k""; DROP TABLE canary; --", v AS "%d '\", v AS place, v AS "select", v AS t, v AS s FROM t`)
	s.weir.Exec(`CREATE SINK "it's\" FROM v` + s.with("postgres", fmt.Sprintf("schema = '%s', table = $q$%s$q$", schema, table)))
	s.weir.Exec("CREATE SINK qualified FROM v" + s.with("postgres", "table = 'Sales.Totals'"))
	for _, statement := range []string{"INSERT INTO t VALUES (1, 1), (2, 2)", "UPDATE t SET v = 3, k = k * k", `ALTER SINK "it's\" RESYNC`} {
		s.weir.Exec(statement)
		s.wantEqual(`"a"".""b"."`+table+`"`, "v")
		s.wantEqual(`"Sales"."Totals"`, "v")
	}
	s.want("TABLE canary")
}

func testOtherColumns(t *testing.T, s *site) {
	s.rows(`CREATE TYPE mood AS ENUM ('low', 'high'); CREATE DOMAIN amount AS numeric(12, 2) NOT NULL CHECK (VALUE >= 0);
		CREATE TABLE out (id serial, note text DEFAULT 'new', mood mood, v amount, k bigint PRIMARY KEY) PARTITION BY HASH (k);
		CREATE TABLE even PARTITION OF out FOR VALUES WITH (MODULUS 2, REMAINDER 0);
		CREATE TABLE odd PARTITION OF out FOR VALUES WITH (MODULUS 2, REMAINDER 1)`)
	s.weir.Exec("CREATE VIEW v AS SELECT k, v, CASE WHEN v > 1 THEN 'high' ELSE 'low' END AS mood FROM t; INSERT INTO t VALUES (1, 1)")
	s.sink("out", "v")
	s.rows("UPDATE out SET note = 'seen'")
	for _, statement := range []string{"UPDATE t SET v = 2", "INSERT INTO t VALUES (2, 0)", "INSERT INTO t VALUES (3, 0)", "DELETE FROM t WHERE k = 2"} {
		s.weir.Exec(statement + "; FLUSH")
	}
	s.want("TABLE out", "1|seen|high|2.00|1", "3|new|low|0.00|3")
	if said := s.notices("ALTER SINK out SET (commit.interval.ms = '5')"); said != "" {
		t.Errorf("ALTER said %q", said)
	}
}

func testSwaps(_ *testing.T, s *site) {
	s.rows(`CREATE TABLE out (id int GENERATED ALWAYS AS IDENTITY, k int UNIQUE, v int UNIQUE, twice int GENERATED ALWAYS AS (2 * v) STORED);
		ALTER TABLE out REPLICA IDENTITY FULL; CREATE TABLE child (k int REFERENCES out (k))`)
	s.weir.Exec("CREATE VIEW v AS SELECT nullif(k, 0) AS k, v FROM t")
	s.sink("out", "v", "primary_key = 'k'")
	for k := range 3 {
		s.weir.Exec(fmt.Sprintf("INSERT INTO t VALUES (%d, %[1]d); FLUSH", k))
	}
	s.rows("INSERT INTO child VALUES (1); ALTER TABLE out ADD note text; UPDATE out SET note = 'of ' || id")
	s.weir.Exec("UPDATE t SET v = (v + 1) % 3; FLUSH")
	s.want("TABLE out", "1|NULL|1|2|of 1", "2|1|2|4|of 2", "3|2|0|0|of 3")

	// A new key takes the value of one that is deleted.
	s.weir.Exec("UPDATE t SET k = 7 WHERE k = 2; FLUSH")
	s.want("SELECT k, v FROM out", "NULL|1", "1|2", "7|0")

	s.weir.Exec("UPDATE t SET v = 0")
	s.awaitStatus("out", "failed", "out_v_key")
	s.want("SELECT k, v FROM out", "NULL|1", "1|2", "7|0")
}

func testSwapsUnderCascade(_ *testing.T, s *site) {
	s.rows("CREATE TABLE out (k int PRIMARY KEY, v int UNIQUE); CREATE TABLE child (k int PRIMARY KEY REFERENCES out ON DELETE CASCADE)")
	s.weir.Exec("INSERT INTO t VALUES (1, 1), (2, 2)")
	s.sink("out", "t")
	s.rows("INSERT INTO child VALUES (1), (2)")
	s.weir.Exec("UPDATE t SET v = 3 - v")
	s.awaitStatus("out", "failed", "DEFERRABLE")
	s.rows("ALTER TABLE out DROP CONSTRAINT out_v_key, ADD UNIQUE (v) DEFERRABLE")
	s.weir.Exec("ALTER SINK out RESUME")
	s.wantEqual("out", "t")
	s.want("TABLE child", "1", "2")
}

func testRefusedRow(_ *testing.T, s *site) {
	s.rows("CREATE TABLE out (k int PRIMARY KEY, v int CONSTRAINT small CHECK (v < 10)); CREATE TABLE log (n int CONSTRAINT small CHECK (n < 10))")
	s.sink("out", "t")
	s.weir.Exec("INSERT INTO t VALUES (1, 1), (2, 20)")
	s.awaitStatus("out", "failed", `refuses a row: new row for relation "out" violates check constraint "small"`)
	s.weir.Exec("INSERT INTO t VALUES (3, 3)")
	s.refuses("FLUSH", "23514", "RESUME")
	s.want("TABLE out")
	s.weir.Exec("UPDATE t SET v = 2 WHERE k = 2")
	s.weir.Exec("ALTER SINK out RESYNC")
	s.wantEqual("out", "t")

	s.sink("log", "events", appendOnly)
	s.weir.Exec("INSERT INTO events VALUES (1), (20)")
	s.awaitStatus("log", "failed", "small")
	s.weir.Exec("INSERT INTO events VALUES (1)")
	s.weir.Restart()
	s.rows("ALTER TABLE log DROP CONSTRAINT small")
	s.weir.Exec("ALTER SINK log RESUME")
	s.wantEqual("log", "events")
}

func testLongString(_ *testing.T, s *site) {
	s.rows("CREATE TABLE out (k int PRIMARY KEY, v varchar(3))")
	s.weir.Exec("CREATE VIEW v AS SELECT k, 'éé' || repeat(' ', v) AS v FROM t; INSERT INTO t VALUES (1, 1)")
	s.sink("out", "v")
	s.wantEqual("out", "v")
	s.weir.Exec("INSERT INTO t VALUES (2, 2)")
	s.awaitStatus("out", "failed", "too long")
	s.rows("ALTER TABLE out ALTER v TYPE varchar(4)")
	s.weir.Exec("ALTER SINK out RESUME")
	s.wantEqual("out", "v")
}

func testAlteredColumn(_ *testing.T, s *site) {
	s.weir.Exec("CREATE VIEW v AS SELECT k, v * 0.25 AS v FROM t")
	s.sink("out", "v")
	s.rows("ALTER TABLE out ALTER v TYPE numeric(5, 1)")
	s.weir.Exec("INSERT INTO t VALUES (1, 1)")
	s.refuses("FLUSH", "42804", "numeric(5,1)")
	s.want("TABLE out")
	s.rows("ALTER TABLE out ALTER v TYPE numeric(5, 2)")
	s.awaitStatus("out", "running", "")
	s.wantEqual("out", "v")
}

// If a sink wrote for epochs that change nothing of its own, one whose database is also replicated would never rest.
func testIdleSink(t *testing.T, s *site) {
	s.weir.Exec("INSERT INTO t VALUES (1, 1)")
	s.sink("out", "t")
	const versions = "SELECT xmin, xmax FROM weir_progress"
	before := s.rows(versions)
	const lastLook = "SELECT query_start FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'weir' AND query LIKE 'SELECT record%'"
	looks := map[string]bool{}
	eventually(t, func() error {
		s.weir.Exec("INSERT INTO events VALUES (1); UPDATE t SET v = v; FLUSH")
		for _, at := range s.rows(lastLook) {
			looks[at] = true
		}
		if len(looks) < 2 {
			return fmt.Errorf("the sink has looked at its progress %d times", len(looks))
		}
		return nil
	})
	s.want(versions, before...)
}
