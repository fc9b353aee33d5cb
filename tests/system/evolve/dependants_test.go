package evolve_test

import (
	"testing"

	"github.com/weirdb/weir/tests/rig/server"
)

func TestADependantLosesItsKeyWithItsInput(t *testing.T) {
	w := start(t)
	w.Exec("CREATE TABLE t (k int, v int); INSERT INTO t VALUES (1, 9), (1, 9), (2, 1)")
	w.Exec("CREATE MATERIALIZED VIEW a AS SELECT k, max(v) AS v FROM t GROUP BY k; CREATE MATERIALIZED VIEW b AS TABLE a ORDER BY v DESC, k LIMIT 2")
	w.Exec("CREATE OR REPLACE MATERIALIZED VIEW a AS TABLE t")
	w.Restart()
	w.expect("TABLE b", "1|9", "1|9")
}

func TestASubscribedQueryEndsWhenItsPlanNoLongerFits(t *testing.T) {
	w := start(t)
	w.Exec("CREATE TABLE t (n int NOT NULL)")
	w.Exec("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE (SELECT count(*) FROM t WHERE n IS NULL); FETCH ALL FROM c")
	if _, err := server.Query(t.Context(), w.Connect(), "ALTER TABLE t ALTER n DROP NOT NULL; INSERT INTO t VALUES (NULL)"); err != nil {
		t.Fatal(err)
	}
	w.refuses("FETCH ALL FROM c WITH (timeout = '5s')", "40001")
}
