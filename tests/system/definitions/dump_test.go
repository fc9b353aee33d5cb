// Package definitions_test holds SHOW CREATE to its law: running what it gives makes the same objects again.
package definitions_test

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/drivertest/simdb"
	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

var rewrite = flag.Bool("rewrite", false, "write testdata/dump.sql again")

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// withSchema starts a server that has run testdata/schema.sql.
func withSchema(t *testing.T) *server.Server {
	s := server.Start(t, engine.Options{})
	for statement := range strings.SplitSeq(read(t, "testdata/schema.sql"), ";\n") {
		s.Exec(statement)
	}
	return s
}

func TestDumpRunsOnAnEmptyServer(t *testing.T) {
	original := withSchema(t)
	dump := original.Dump()
	script := strings.Join(dump, ";\n") + ";\n"
	if *rewrite {
		if err := os.WriteFile("testdata/dump.sql", []byte(script), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if script != read(t, "testdata/dump.sql") {
		t.Errorf("the dump is not that of testdata/dump.sql, which -rewrite updates:\n%s", script)
	}
	if strings.Contains(script, "hush") {
		t.Error("the dump has a secret in it")
	}

	restored := server.Start(t, engine.Options{})
	secrets := strings.NewReplacer(":'the_password_b216661c_value'", "'a'", ":'inline_properties_sasl_password'", "'b'")
	for _, statement := range dump {
		restored.Exec(secrets.Replace(statement))
	}
	if again := restored.Dump(); !slices.Equal(again, dump) {
		t.Errorf("the restored server's dump differs:\n%s", strings.Join(again, ";\n"))
	}

	for _, s := range []*server.Server{original, restored} {
		s.Exec(`INSERT INTO shop.customers (full_name, amount) VALUES ('ann', 7), ('bob', 8);
			INSERT INTO shop.orders (person) VALUES (1), (1), (2); INSERT INTO borrowed (m) VALUES (0);
			INSERT INTO clicks VALUES (1, '2024-03-01 23:30Z')`)
		s.Exec("FLUSH")
	}
	for _, relation := range []string{"shop.customers", "shop.orders", "borrowed", "early", "everyone", "pairs", "counter", "described", "shop.spent", "daily", "sequence_name"} {
		query := "SELECT to_jsonb(r) FROM " + relation + " r ORDER BY 1"
		if got, want := restored.Rows(query), original.Rows(query); len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s has %q, and had %q", relation, got, want)
		}
	}
}

func TestDumpHasOnlyWhatTheRoleMayRead(t *testing.T) {
	s := withSchema(t)
	var made []string
	for _, row := range s.Rows(`SET ROLE "Read Only"; SHOW CREATE ALL`) {
		name, statement, _ := strings.Cut(row, "|")
		if strings.Contains(name, ".") && strings.HasPrefix(statement, "CREATE") {
			made = append(made, name)
		}
	}
	want := []string{
		"shop.customers", "shop.people_ticket_Born On_idx", "shop.Half", "public.events", "public.over_", "public.tagged", "shop.half",
		"shop.spent", "shop.spent_total_idx",
	}
	if !slices.Equal(made, want) {
		t.Errorf("the dump makes %q, want %q", made, want)
	}
}

func TestCatalogsShowThePresentQuery(t *testing.T) {
	s := server.Start(t, engine.Options{})
	s.Exec(`CREATE TABLE t (a int); CREATE VIEW v AS SELECT a FROM t; CREATE MATERIALIZED VIEW m AS SELECT a FROM t`)
	s.Exec(`ALTER TABLE t RENAME TO u; ALTER TABLE u RENAME a TO b`)
	for _, c := range [][2]string{
		{"SELECT pg_get_viewdef('v'::regclass)", " SELECT b AS a FROM u;"},
		{"SELECT definition FROM pg_views WHERE viewname = 'v'", " SELECT b AS a FROM u;"},
		{"SELECT definition FROM pg_matviews", " SELECT b AS a FROM u;"},
		{"SELECT view_definition FROM information_schema.views WHERE table_name = 'v'", " SELECT b AS a FROM u;"},
		{"SELECT definition FROM weir.views", "CREATE MATERIALIZED VIEW m AS\nSELECT b AS a FROM u"},
		{"SELECT definition FROM weir.pipeline WHERE name = 'u'", "CREATE TABLE u (\n    b integer\n)"},
		{"SET search_path = ''; SELECT pg_get_viewdef('public.v'::regclass)", " SELECT b AS a FROM public.u;"},
	} {
		if got := s.Rows(c[0]); !slices.Equal(got, c[1:]) {
			t.Errorf("%s gave %q, want %q", c[0], got, c[1])
		}
	}
}

func TestOneVariableNeverStandsForTwoSecrets(t *testing.T) {
	s := server.Start(t, engine.Options{})
	s.Exec("CREATE SCHEMA a; CREATE SECRET a.b AS 'one'; CREATE SECRET a_b AS 'two'")
	if _, err := server.Query(t.Context(), s.Connect(), "SHOW CREATE ALL"); server.Code(err) != "42710" {
		t.Errorf("the dump gave %v", err)
	}
}

func init() { connector.Register(simdb.Driver) }

func TestReplicatedTablesAreDumped(t *testing.T) {
	_, options := simdb.New(1)
	s := server.Start(t, engine.Options{})
	s.Exec("CREATE SOURCE db WITH (" + options + ")")
	s.Exec("CREATE TABLE bag (*) WITH (retain_history = '1 hour') FROM db TABLE 'bag'")
	s.Exec("CREATE TABLE keyed (id bigint PRIMARY KEY, n text) FROM db TABLE 'keyed'")
	s.Exec("ALTER SOURCE db RENAME TO shop; ALTER TABLE keyed RENAME TO accounts")
	dump := s.Dump()
	want := []string{
		"CREATE TABLE accounts (\n    id bigint,\n    n text\n) FROM shop TABLE 'keyed'",
		"CREATE TABLE bag (*) WITH (\n    retain_history = '1 hour'\n) FROM shop TABLE 'bag'",
	}
	if !slices.Equal(dump[1:], want) {
		t.Fatalf("the dump is %q", dump)
	}
	s.Exec("DROP SOURCE shop CASCADE")
	for _, statement := range dump {
		s.Exec(statement)
	}
	if again := s.Dump(); !slices.Equal(again, dump) {
		t.Errorf("the dump was %q, and is %q", dump, again)
	}
}
