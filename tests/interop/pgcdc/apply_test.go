package pgcdc

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

func oneFile(text string) string { return server.Files(map[string]string{"f.sql": text}) }

func TestApplyMakesReplicasFirstAndTakesThemBack(t *testing.T) {
	p := newPair(t, startPostgres(t), `CREATE TABLE a (id int PRIMARY KEY, n int); CREATE TABLE b (id int PRIMARY KEY); INSERT INTO a VALUES (1, 0)`)
	files := func(password, view string) string {
		return oneFile(`CREATE MATERIALIZED VIEW v AS ` + view + `; IMPORT FOREIGN SCHEMA public FROM SERVER shop INTO mirror;` +
			p.source("shop", "postgres", ", password = SECRET pw") + `; CREATE SCHEMA mirror; CREATE SECRET pw AS ` + password)
	}
	const working = `SELECT sum(id) FROM mirror.a`
	// No rehearsal checks a connector's options.
	const failing = working + `; CREATE SINK s FROM v WITH (connector = 'blackhole', nope = 1)`
	nothingIsLeft := func() {
		t.Helper()
		sameRows(t, "the definitions", p.weir.Dump(), nil)
		sameRows(t, "upstream", p.up(madeUpstream), nil)
	}
	plan := strings.Join(p.weir.Rows("EXPLAIN APPLY "+files("'one'", working)), "\n")
	if strings.Count(plan, "outside the transaction") != 5 {
		t.Errorf("the schema, the secret, the source and two tables go first, but the plan is\n%s", plan)
	}
	nothingIsLeft()
	p.refused("APPLY "+files("'one'", failing), "22023")
	nothingIsLeft()
	p.weir.Exec("BEGIN")
	p.refused("APPLY "+files("'one'", working), "25001")
	p.weir.Exec("ROLLBACK")
	nothingIsLeft()

	p.weir.Exec("APPLY " + files("'one'", working))
	p.want("TABLE v", "1")
	agrees := func() {
		t.Helper()
		sameRows(t, "the plan", server.Changes(p.weir.Rows("EXPLAIN APPLY "+files("'one'", working))), nil)
	}
	agrees()

	// A new table goes first, and so does the new password that it needs.
	p.up(`CREATE TABLE c (id int PRIMARY KEY)`)
	p.refused("APPLY "+files("'two'", failing), "22023")
	p.up(`DROP TABLE c`)
	agrees()
	p.up(`CREATE TABLE later (id int PRIMARY KEY); INSERT INTO later VALUES (7)`)
	p.weir.Exec("APPLY " + files("'two'", `SELECT sum(id) FROM mirror.later`))
	p.want("TABLE v", "7")

	p.weir.Exec("APPLY WITH (drop) " + oneFile("CREATE SCHEMA mirror; CREATE SCHEMA IF NOT EXISTS public"))
	sameRows(t, "upstream", p.up(madeUpstream), nil)
}

func TestDumpOfTheExamplePlansNoChange(t *testing.T) {
	postgres, weir := startApp(t)
	app := postgres.Connect(t, "app")
	script, err := os.ReadFile(filepath.Join(exampleDir, "app.sql"))
	must(t, err)
	_, err = server.Query(t.Context(), app, string(script))
	must(t, err)
	script, err = os.ReadFile(filepath.Join(exampleDir, "weir.sql"))
	must(t, err)
	files := oneFile(strings.ReplaceAll(string(script), "5432", postgres.Port))
	weir.Exec("APPLY " + files)
	restored := server.Start(t, engine.Options{})
	weir.CheckDump(restored, map[string]string{"app_password_value": "change me"}, func() {
		weir.Exec("DROP SOURCE shop CASCADE")
		_, err = server.Query(t.Context(), app, "DROP TABLE spending")
		must(t, err)
	})
	sameRows(t, "the example's own plan", server.Changes(restored.Rows("EXPLAIN APPLY "+files)), nil)
}
