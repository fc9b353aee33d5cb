package deploy_test

import (
	"strings"
	"testing"
)

func TestAnIndexIsMadeAnewWhenItsKeyOrPredicateChanges(t *testing.T) {
	s := start(t)
	const table = "CREATE TABLE t (id int PRIMARY KEY, s text, UNIQUE NULLS NOT DISTINCT (s));\n"
	s.apply(file(table + "CREATE UNIQUE INDEX i ON t (lower(s)) WHERE id > 0;"))
	s.Exec("INSERT INTO t VALUES (1, 'a'), (-1, 'A')")
	if got := actions(s.plan(file(table + "CREATE UNIQUE INDEX i ON t ((LOWER(t.s))) WHERE (id>0);"))); got != "" {
		t.Errorf("another wording plans %s", got)
	}
	for _, index := range []string{"(upper(s)) WHERE id > 0", "(lower(s)) WHERE id > 1", "(lower(s)) NULLS NOT DISTINCT WHERE id > 0"} {
		if got := actions(s.plan(file(table + "CREATE UNIQUE INDEX i ON t " + index + ";"))); !strings.Contains(got, "rebuild index") {
			t.Errorf("%s plans %q", index, got)
		}
	}
	s.apply(file("CREATE TABLE t (id bigint PRIMARY KEY, s text UNIQUE, n int);\nCREATE UNIQUE INDEX i ON t (lower(s)) WHERE id > 0;"))
	s.fails("INSERT INTO t VALUES (2, 'A' || '')", "23505", "duplicate key")
	s.CheckDump(start(t).Server, nil, nil)
}

func TestFilesKnowNothingOfTemporaryObjects(t *testing.T) {
	s := start(t)
	s.Exec("CREATE TEMP TABLE t (other text)")
	plan := s.apply(file("CREATE TABLE t (n int);\nCREATE MATERIALIZED VIEW v AS SELECT n FROM t;"))
	if text := strings.Join(plan, "\n"); strings.Contains(text, "pg_temp") {
		t.Errorf("the plan is\n%s", text)
	}
	s.Exec("CREATE TEMP VIEW above AS SELECT n FROM public.t")
	s.apply(file("CREATE TABLE t (n bigint);\nCREATE MATERIALIZED VIEW v AS SELECT n FROM t;"))
	s.Exec("SELECT other, n FROM t, above")
	s.fails("APPLY "+file("CREATE TEMP TABLE u (n int);"), "0A000", "temporary")
}

func TestASequenceTakesNewParameters(t *testing.T) {
	s := start(t)
	s.apply(file("CREATE SEQUENCE q;"))
	s.Exec("SELECT nextval('q')")
	s.apply(file("CREATE SEQUENCE q INCREMENT 10 START 5;"))
	if got := s.Rows("SELECT nextval('q')"); got[0] != "11" {
		t.Errorf("the next value is %s, want 11", got)
	}
}

func TestADumpMakesAnIndexAfterWhatItUses(t *testing.T) {
	s := start(t)
	s.Exec(`CREATE SCHEMA app; SET search_path = app, public; CREATE TYPE state AS ENUM ('open', 'shut');
		CREATE TABLE public.t (s text, state state); CREATE FUNCTION folded(s text) RETURNS text RETURN lower(s);
		CREATE UNIQUE INDEX i ON t (folded(s)) WHERE state = 'open'::state; RESET search_path`)
	s.Exec("ALTER TYPE app.state RENAME TO status; ALTER FUNCTION app.folded RENAME TO plain; ALTER TABLE t ALTER s TYPE varchar(9)")
	restored := start(t)
	for _, statement := range s.Dump() {
		restored.Exec(statement)
	}
	restored.fails("INSERT INTO t VALUES ('a', 'open'), ('A', 'open')", "23505", "duplicate key")
	s.CheckDump(start(t).Server, nil, nil)
}

func TestASerialColumnKeepsTheParametersOfItsSequenceInADump(t *testing.T) {
	s, restored := start(t), start(t)
	s.Exec("CREATE TABLE t (id serial); ALTER SEQUENCE t_id_seq INCREMENT 10")
	for _, statement := range s.Dump() {
		restored.Exec(statement)
	}
	if got := restored.Rows("INSERT INTO t VALUES (DEFAULT), (DEFAULT) RETURNING id"); got[1] != "11" {
		t.Errorf("the column takes %v, want 1 and 11", got)
	}
	s.CheckDump(start(t).Server, nil, nil)
}
