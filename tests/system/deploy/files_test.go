package deploy_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

func TestAnyOrderGivesTheSameDefinitions(t *testing.T) {
	statements := []string{
		"CREATE ROLE team", "CREATE ROLE ann IN ROLE team", "CREATE SCHEMA shop AUTHORIZATION ann",
		"CREATE SEQUENCE shop.ticket", "CREATE TABLE shop.t (k int DEFAULT nextval('shop.ticket'), v int, total int)", "CREATE INDEX ON shop.t (v)",
		"CREATE TABLE t (other text)", source, heard,
		"SET search_path = shop, public; CREATE VIEW v AS SELECT * FROM t",
		"CREATE MATERIALIZED VIEW total AS SELECT sum(total) AS windows FROM shop.v",
		"CREATE MATERIALIZED VIEW windows AS SELECT window_start, (TABLE total) FROM TUMBLE(s, at, INTERVAL '1 hour')",
		"CREATE SINK out FROM total WITH (connector = 'blackhole')",
		"CREATE SECRET pw AS 'x'", "CREATE CONNECTION c WITH (type = 'kafka', properties.bootstrap.server = '127.0.0.1:1', properties.sasl.password = SECRET pw)",
		"GRANT SELECT ON ALL TABLES IN SCHEMA shop TO team", "COMMENT ON VIEW shop.v IS 'all'", "ALTER TABLE t OWNER TO ann",
	}
	inOrder := start(t)
	for _, statement := range statements {
		inOrder.Exec(statement)
		inOrder.Exec("RESET search_path")
	}
	for seed := range uint64(5) {
		files := map[string]string{}
		for i, place := range rand.New(rand.NewPCG(seed, 0)).Perm(len(statements)) {
			files[fmt.Sprintf("%02d.sql", place)] = statements[i]
		}
		s := start(t)
		s.apply(server.Files(files))
		s.expectDump(inOrder.Dump())
		inOrder.expectActions(inOrder.plan(server.Files(files)), "")
	}
}

// The view b.t is guessed to need a.v, since it has a column of that name. In fact a.v must wait for it.
func TestNameMeansWhatItWillOnceAllIsMade(t *testing.T) {
	s := start(t)
	s.apply(file(`CREATE SCHEMA a; CREATE SCHEMA b; CREATE TABLE t (v int); CREATE VIEW b.t AS SELECT 7 AS v;
		SET search_path = b, public; CREATE VIEW a.v AS TABLE t`))
	s.expect("TABLE a.v", "7")
}

func TestErrorsNameTheFileAndLine(t *testing.T) {
	s := start(t)
	for _, c := range []struct{ text, code, words string }{
		{"CREATE VIEW v AS\nSELECT\n  nope FROM t", "42703", `b.sql:3: column "nope" does not exist`},
		{"\r\n\r\nCREATE TABEL x ()", "42601", "b.sql:3: syntax error"},
		{"\nCREATE VIEW v AS SELECT 'open", "42601", "b.sql:2: unterminated"},
		{"CREATE VIEW v AS TABLE w;\nCREATE VIEW w AS TABLE missing", "42P01", `b.sql:2: relation "missing" does not exist`},
		{"CREATE VIEW u AS TABLE v; CREATE VIEW v AS TABLE w;\nCREATE VIEW w AS TABLE public.v", "42P17", "cycle: w (b.sql:2) reads v (b.sql:1) reads w"},
		{"\nCREATE OR REPLACE VIEW t AS SELECT 1", "42710", "b.sql:2: public.t is defined twice, also at a.sql:1"},
		{"\nSELECT * FROM t", "0A000", "b.sql:2: SELECT in a file of definitions is not supported"},
		{"INSERT INTO t VALUES (1)", "0A000", "b.sql:1: INSERT in"},
		{"ALTER TABLE t ADD x int", "0A000", "b.sql:1: ALTER in"},
		{"DROP TABLE IF EXISTS x", "0A000", "b.sql:1: DROP in"},
		{"CREATE TABLE x AS SELECT 1", "0A000", "b.sql:1: CREATE TABLE AS in"},
		{"SET ROLE root", "0A000", "b.sql:1: setting role in"},
		{"\nCREATE VIEW v AS SELECT :'day'", "42P02", `b.sql:2: variable "day" has no value`},
		{"\nCREATE VIEW v AS SELECT :n", "42P02", `b.sql:2: variable "n" has no value`},
		{"\nCREATE SECRET pw AS :'pw'", "42P02", `b.sql:2: variable "pw" has no value`},
		{"CREATE TABLE nowhere.x ()", "3F000", `b.sql:1: schema "nowhere" does not exist`},
		{"\nGRANT SELECT ON t TO nobody", "42704", `b.sql:2: role "nobody" does not exist`},
	} {
		s.fails("APPLY "+server.Files(map[string]string{"a.sql": table, "b.sql": c.text}), c.code, c.words)
	}
	s.fails("APPLY WITH (force) "+file(table), "22023", "force")
}

func TestFailedDeploymentLeavesNothing(t *testing.T) {
	s := start(t)
	s.apply(file(table + total))
	s.Exec(rows)
	const more = "CREATE ROLE a; CREATE SCHEMA x; CREATE TABLE x.u (); CREATE MATERIALIZED VIEW total AS SELECT sum(v), max(v) FROM t;"
	s.fails("APPLY "+file(more+"CREATE TABLE t (k int PRIMARY KEY, v int CHECK (v < 15))"), "23514", "violates check")
	s.fails("APPLY "+file(more+table+"CREATE SINK o FROM t WITH (connector = 'blackhole', nope = 1)"), "22023", "nope")
	s.Exec("SET default_transaction_read_only = on")
	s.fails("APPLY "+file(more+table), "25006", "read-only")
	s.expect("TABLE total", "30")
}

func TestDeploymentIsPartOfItsBlock(t *testing.T) {
	s := start(t)
	s.Exec("BEGIN; APPLY " + file(table+total) + ";" + rows + "; ROLLBACK")
	s.expectDump(nil)
	s.Exec("BEGIN; APPLY " + file(table+total) + ";" + rows + "; COMMIT")
	s.expect("TABLE total", "30")
}

func TestOtherSchemasAreLeftAlone(t *testing.T) {
	s := start(t)
	const mine = "CREATE SCHEMA mine; CREATE TABLE mine.t (k int, v int);"
	s.apply(file(mine))
	s.Exec("INSERT INTO mine.t VALUES (1, 10); CREATE TABLE stray (k int); CREATE SCHEMA theirs; CREATE VIEW theirs.v AS SELECT v FROM mine.t")
	s.expectActions(s.apply(file(mine+"CREATE MATERIALIZED VIEW mine.m AS TABLE theirs.v")), "create materialized view mine.m")
	s.expect("TABLE mine.m", "10")
	s.fails("APPLY WITH (drop) "+file("CREATE SCHEMA mine"), "2BP01", "table mine.t is refused")
	s.fails("APPLY "+file(mine+"CREATE INDEX ON stray (k)"), "0A000", "f.sql:1: an index on a relation that the files do not define")
	s.expectActions(s.plan(file("-- nothing yet")), "")
	s.expectActions(s.plan(file("CREATE SCHEMA IF NOT EXISTS public")), "drop table stray")
}

func TestRoleDeploysOnlyWhatItOwns(t *testing.T) {
	s := start(t)
	s.Exec("CREATE ROLE ann; CREATE SCHEMA ann AUTHORIZATION ann; CREATE TABLE private (); CREATE SCHEMA vault; CREATE SECRET vault.pw AS 'x'")
	s.Exec("GRANT CREATE, USAGE ON SCHEMA public, vault TO ann; SET ROLE ann")
	s.expectActions(s.apply(file(table+total)), "create materialized view ann.total, create table ann.t")
	s.fails("EXPLAIN APPLY "+file("CREATE TABLE public.x ()"), "42501", "must be owner of table private")
	s.fails("EXPLAIN APPLY "+file("CREATE SECRET vault.pw AS 'guess'"), "42501", "superuser")
	s.fails("APPLY "+file(table+"CREATE MATERIALIZED VIEW m AS TABLE private"), "42501", "permission denied")
}

func TestSecrets(t *testing.T) {
	s := start(t)
	files := func(secret, inline, role, address string) string {
		return file("CREATE SECRET pw AS " + secret + "; CREATE ROLE a PASSWORD " + role + ";" +
			"CREATE CONNECTION c WITH (type = 'kafka', properties.bootstrap.server = " + address + ", properties.sasl.password = " + inline + ")")
	}
	first, second := files("'hush1'", "'hush2'", "'hush3'", "'127.0.0.1:1'"), files("'hush4'", "'hush5'", "'hush6'", "'127.0.0.1:1'")
	shown := s.apply(first)
	s.expectActions(s.apply(files(":'a'", ":'b'", ":'c'", "'127.0.0.1:2'")), "change connection c")
	s.expectActions(s.plan(files("'hush1'", "'hush2'", "'hush3'", "'127.0.0.1:2'")), "")
	s.fails("APPLY "+files(":'a'", ":'b'", ":'c'", ":'address'"), "42P02", `variable "address" has no value`)

	rotation := s.apply(second)
	s.expectActions(rotation, "change connection c, change role a, change secret pw")
	activity, err := server.Query(t.Context(), s.Connect(), "SELECT query FROM pg_stat_activity WHERE query LIKE 'EXPLAIN%'")
	if err != nil || len(activity) != 1 {
		t.Fatalf("the sessions are at %q, %v", activity, err)
	}
	if text := fmt.Sprint(shown, rotation, activity); strings.Contains(text, "hush") {
		t.Errorf("a secret is in %s", text)
	}
}

func TestDumpPlansNoChange(t *testing.T) {
	script, err := os.ReadFile("../definitions/testdata/schema.sql")
	if err != nil {
		t.Fatal(err)
	}
	s := server.Start(t, engine.Options{})
	for statement := range strings.SplitSeq(string(script), ";\n") {
		s.Exec(statement)
	}
	s.Exec("CREATE TABLE grown (id serial, n int GENERATED BY DEFAULT AS IDENTITY); ALTER TABLE grown ALTER id TYPE bigint, ALTER n TYPE bigint")
	s.CheckDump(server.Start(t, engine.Options{}), map[string]string{"the_password_b216661c_value": "a", "inline_properties_sasl_password": "b"}, nil)
}
