package pgsink_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestCreate(t *testing.T) {
	runScenarios(t,
		scenario{"options", testOptions},
		scenario{"tables that do not suit", testUnsuitableTables},
		scenario{"types", testTypes},
		scenario{"rights", testRights},
		scenario{"rows that are there", testRowsThatAreThere},
	)
}

func testOptions(t *testing.T, s *site) {
	for _, c := range []struct{ from, options, code, words string }{
		{"t", "type = 'upsert'", "22023", `"table" is required`},
		{"t", "table = 'out', type = 'merge'", "22023", "upsert, append-only"},
		{"t", "table = 'out', " + appendOnly, "42P17", "type = 'upsert'"},
		{"t", "table = 'out', mode = 'append'", "0A000", "its own rows"},
		{"t", "table = 'weir_progress'", "42939", "reserved"},
		{"t", "table = '" + strings.Repeat("x", 64) + "'", "42602", "63 bytes"},
		{"t", "table = 'absent.out'", "3F000", `CREATE SCHEMA "absent"`},
		{"t", "table = 'out', ssl.mode = 'require'", "08006", "TLS"},
		{"events", "table = 'out'", "22023", "primary_key"},
		{"events", "table = 'out', primary_key = 'n', " + appendOnly, "22023", "has no"},
		{"events", "table = 'out', mode = 'overwrite', " + appendOnly, "0A000", "Empty"},
	} {
		s.refuses("CREATE SINK out FROM "+c.from+s.with("postgres", c.options), c.code, c.words)
	}
	refusal := s.refuses("CREATE SINK out FROM t"+s.with("nobody", "table = 'out', password = 'hunter2'"), "28000", "nobody")
	if strings.Contains(fmt.Sprintf("%#v", refusal), "hunter2") {
		t.Errorf("%#v shows the password", refusal)
	}
	s.want("SELECT relname FROM pg_stat_user_tables")
	s.sink("out", "t")
	s.refuses("ALTER SINK out SET (table = 'other')", "0A000", "table")
}

// follow runs the statement in an error's hint.
func (s *site) follow(hint string) {
	s.t.Helper()
	_, statement, found := strings.Cut(strings.Replace(hint, "PostgreSQL, run", "PostgreSQL run", 1), "PostgreSQL run ")
	if !found {
		s.t.Fatalf("the hint %q has no statement", hint)
	}
	statement, _, _ = strings.Cut(statement, ", or make it")
	s.rows(strings.TrimSuffix(statement, "."))
}

func testUnsuitableTables(_ *testing.T, s *site) {
	create := "CREATE SINK out FROM t" + s.with("postgres", "table = 'out'")
	s.rows("CREATE VIEW out AS SELECT 1 AS k, 1 AS v")
	s.refuses(create, "42809", "view")
	s.rows("DROP VIEW out; CREATE TABLE out (k int PRIMARY KEY, v int, extra int NOT NULL)")
	s.refuses(create, "23502", `"extra"`)
	s.want("SELECT to_regclass('weir_progress')", "NULL")

	// Each of these is put right by what its hint says.
	for _, c := range []struct{ table, code string }{
		{"CREATE TABLE out (k int PRIMARY KEY)", "42703"},
		{"CREATE TABLE out (k int PRIMARY KEY, v boolean)", "42804"},
		{"CREATE TABLE out (k int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, v int)", "428C9"},
		{"CREATE UNLOGGED TABLE out (k int PRIMARY KEY, v int)", "55000"},
		{"CREATE TABLE out (k int, v int, PRIMARY KEY (k, v))", "42P10"},
		{"CREATE TABLE out (k int, v int, UNIQUE (v) INCLUDE (k))", "42P10"},
		{"CREATE TABLE out (k int, v int); CREATE UNIQUE INDEX ON out (k) WHERE v > 0; CREATE UNIQUE INDEX ON out (abs(k))", "42P10"},
		{"CREATE TABLE out (k int, v int, PRIMARY KEY (k) INCLUDE (v)); INSERT INTO out VALUES (1, 1)", "55000"},
	} {
		s.rows("DROP TABLE out; " + c.table)
		s.follow(s.refuses(create, c.code, "out").Hint)
		s.weir.Exec(create)
		s.weir.Exec("FLUSH; DROP SINK out")
	}
}

func testTypes(t *testing.T, s *site) {
	const kept, warned, refused = "kept", "warned", "refused"
	s.weir.Exec("CREATE TABLE prices (price numeric(10, 2), s text) APPEND ONLY")
	for _, c := range []struct{ value, column, want string }{
		{"price", "numeric(12,3)", kept},
		{"price", "numeric(8,2)", warned},
		{"price + price", "numeric(14,2)", warned},
		{"price * price", "numeric(30,2)", refused},
		{"price / 3", "numeric(30,10)", refused},
		{"price", "double precision", refused},
		{"price", "bigint", refused},
		{"price", "money", refused},
		{"price", "text", kept},
		{"s::bigint", "integer", warned},
		{"s::bigint", "double precision", refused},
		{"s::float8", "real", refused},
		{"s", "varchar(10)", warned},
		{"s::text[]", "varchar(10)[]", refused},
		{"s::varchar(5)", "varchar(10)", kept},
		{"s::varchar(5)", "char(10)", refused},
		{"s::timestamp", "timestamp(3)", refused},
		{"s::timestamp(3)", "timestamp", kept},
		{"s::timestamp", "timestamptz", refused},
		{"s::timestamp", "date", refused},
		{"s::interval", "interval day", refused},
		{"s::json", "jsonb", refused},
		{"s::jsonb", "json", kept},
		{"s::int[]", "bigint[]", kept},
		{"s::int[]", "bigint", refused},
		{"s::numeric[]", "numeric(5,1)[]", refused},
	} {
		s.rows("DROP TABLE IF EXISTS out; CREATE TABLE out (x " + c.column + ")")
		create := "CREATE SINK out AS SELECT " + c.value + " AS x FROM prices" + s.with("postgres", "table = 'out', "+appendOnly)
		if c.want == refused {
			s.refuses(create, "42804", "would not keep")
			continue
		}
		if said := s.notices(create); strings.Contains(said, "too large") != (c.want == warned) {
			t.Errorf("%s into %s should be %s, and CREATE said %q", c.value, c.column, c.want, said)
		}
		s.weir.Exec("FLUSH; DROP SINK out")
	}
}

func testRights(_ *testing.T, s *site) {
	s.rows("CREATE ROLE writer LOGIN; CREATE SCHEMA shop; REVOKE TEMPORARY ON DATABASE " + s.name + " FROM PUBLIC")
	create := "CREATE SINK out FROM t" + s.with("writer", "table = 'shop.out'")
	s.follow(s.refuses(create, "42501", "GRANT USAGE").Hint)
	s.refuses(create, "42501", `GRANT CREATE ON SCHEMA "shop"`)
	s.rows("CREATE TABLE shop.out (k int PRIMARY KEY, v int); ALTER TABLE shop.out ENABLE ROW LEVEL SECURITY")

	// The role needs no right to create if both tables are made for it.
	_, makeProgress, _ := strings.Cut(s.refuses(create, "42501", "weir_progress").Hint, "make it: ")
	s.rows(strings.TrimSuffix(makeProgress, "."))
	for _, words := range []string{`ON "shop"."out"`, `ON "shop"."weir_progress"`, "BYPASSRLS", "GRANT TEMPORARY"} {
		s.follow(s.refuses(create, "42501", words).Hint)
	}
	s.weir.Exec(create)
	s.weir.Exec("INSERT INTO t VALUES (1, 1)")
	s.wantEqual("shop.out", "t")
}

func testRowsThatAreThere(t *testing.T, s *site) {
	s.weir.Exec("INSERT INTO t VALUES (1, 1), (2, 2); INSERT INTO events VALUES (1)")
	s.sink("out", "t")
	s.weir.Exec("CREATE VIEW other AS SELECT k + 1 AS k, v FROM t")
	create := "CREATE SINK second FROM other" + s.with("postgres", "table = 'out', primary_key = 'k', mode = '%s'")
	s.refuses(fmt.Sprintf(create, "error"), "55000", "mode = 'overwrite'")
	if said := s.notices(fmt.Sprintf(create, "overwrite")); !strings.Contains(said, `"public.out", which will stop`) {
		t.Errorf("CREATE said %q", said)
	}
	s.awaitStatus("out", "failed", "given to another sink")
	s.weir.Exec("DROP SINK out")
	s.wantEqual("out", "other")
	s.weir.Exec("DROP SINK second")
	s.want("TABLE out", "2|1", "3|2")
	s.weir.Exec("DELETE FROM t")
	s.sink("out", "t", "mode = 'overwrite'")
	s.want("TABLE out")

	s.rows("CREATE TABLE log AS VALUES (1); ALTER TABLE log RENAME column1 TO n")
	s.refuses("CREATE SINK log FROM events"+s.with("postgres", "table = 'log', "+appendOnly), "55000", "mode = 'append'")
	s.sink("log", "events", appendOnly, "mode = 'append'")
	s.want("TABLE log", "1", "1")
}
