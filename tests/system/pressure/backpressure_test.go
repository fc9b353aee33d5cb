package pressure

import (
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/storage/simdisk"
	"github.com/weirdb/weir/tests/rig/server"
)

// backlog is minutes of work for a view that makes n rows of each message.
var backlog = strings.Repeat(`{"n":1000}`+"\n", 2_000_000)

func expectCancelled(t *testing.T, err error) {
	t.Helper()
	if server.Code(err) != "57014" {
		t.Fatalf("got %v, want 57014", err)
	}
}

func TestAllElseGoesOnBesideAnOverloadedSource(t *testing.T) {
	w := start(t, engine.Options{Memory: smallMemory})
	w.source("busy")
	w.source("quiet")
	w.Exec(`CREATE TABLE t (n int);
		CREATE MATERIALIZED VIEW slow AS SELECT count(*) FROM busy, generate_series(1, n);
		CREATE MATERIALIZED VIEW fresh AS SELECT sum(n) FROM (TABLE quiet UNION ALL TABLE t) u`)
	w.extendFile("busy", backlog)
	const behind = "SELECT lag > 1000000 FROM weir.sources WHERE name = 'busy'"
	w.await(behind, "t")

	w.extendFile("quiet", `{"n":1}`+"\n")
	w.await("TABLE fresh", "1")
	w.Exec("INSERT INTO t VALUES (10)")
	w.expect("SELECT sum, count > 0 FROM fresh, slow", "11|t")
	w.Exec("BACKUP TO 'backup'") // a checkpoint
	expectCancelled(t, w.begin("FLUSH")())
	w.expect(behind, "t")
	w.Exec("DROP MATERIALIZED VIEW slow; FLUSH")
}

func TestABackfillShowsProgressAndLeavesNothingUnlessItEnds(t *testing.T) {
	w := start(t, engine.Options{Dir: "/data", FS: simdisk.New(0), Memory: smallMemory})
	w.source("busy")
	w.extendFile("busy", backlog[:len(backlog)/4])
	w.Exec("CREATE TABLE t (n int); CREATE MATERIALIZED VIEW first AS SELECT count(*) FROM busy")
	const (
		create   = "CREATE MATERIALIZED VIEW slow AS SELECT i, count(*) FROM busy, generate_series(1, n / 4) i GROUP BY i"
		progress = "SELECT status, backfilled_rows > 0 FROM weir.views WHERE name = 'slow'"
		others   = "SELECT name FROM weir.views UNION SELECT view FROM weir.operators"
	)
	cancel := w.begin(create)
	w.await(progress, "backfilling|t")
	expectCancelled(t, cancel())
	w.expect(others, "first")

	w.begin(create)
	w.await(progress, "backfilling|t")
	w.Exec("DROP TABLE t") // a checkpoint, which holds some of the view's state
	w.crash()
	w.expect(others, "first")

	// One row is enough work for ever, so this is cancelled within a step.
	w.Exec("CREATE TABLE t (n bigint); INSERT INTO t VALUES (1e15)")
	w.expectError("SET statement_timeout = 200; CREATE MATERIALIZED VIEW slow AS SELECT count(*) FROM t, generate_series(1, n)", "57014", "timeout")
	w.Exec("RESET statement_timeout")
	w.expect(others, "first")
}
