package main

import (
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

func TestDumpPrintsAScriptThatRuns(t *testing.T) {
	s := server.Start(t, engine.Options{})
	expect(t, weir(t, "", "dump", "--url", s.URL()), "")
	s.Exec("CREATE SECRET pw AS 'hush'; CREATE SEQUENCE n; CREATE TABLE t (a int); CREATE VIEW v AS SELECT a FROM t; ALTER TABLE t RENAME a TO b")
	script := weir(t, "", "dump", "--url", s.URL())
	expect(t, script, `CREATE SECRET pw AS :'pw_value';
CREATE SEQUENCE n;

CREATE TABLE t (
    b integer
);

CREATE VIEW v AS
SELECT b AS a FROM t;
`)
	expect(t, weir(t, script+"INSERT INTO t VALUES (1); TABLE v", "run", "-", "-v", "pw_value=it's", "--format", "csv"), "a\n1\n")
	expect(t, weir(t, "", "dump"), "--url is required, as in --url postgres://root@localhost:4566/dev")
}
