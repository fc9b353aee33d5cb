package replace_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/weirdb/weir/tests/rig/kafka"
)

const rebuildView = "ALTER MATERIALIZED VIEW v REBUILD"

// warns checks that statements succeed with a notice that has the given words.
func (w weir) warns(statements, words string) {
	w.t.Helper()
	var notices []string
	w.OnNotice = func(n *pgconn.Notice) { notices = append(notices, n.Message) }
	w.Exec(statements)
	if !strings.Contains(strings.Join(notices, "\n"), words) {
		w.t.Errorf("%s\ngot the notices %q, want %q", statements, notices, words)
	}
}

func TestRestampingProcessingTimeIsRefused(t *testing.T) {
	w, b := start(t), kafka.Fake(t)
	w.Exec("CREATE SOURCE s (k int, at timestamptz AS proctime()) WITH (" + b.CreateTopic(t, "s", 1) + ") FORMAT PLAIN ENCODE JSON")
	w.Exec("CREATE MATERIALIZED VIEW v AS SELECT min(at) FROM s; CREATE MATERIALIZED VIEW plain AS SELECT count(*) FROM s")
	w.Exec(rebuildView) // no message has a time to lose yet
	b.Produce(t, "s", 0, `{"k": 1}`)
	w.Exec("FLUSH")
	stamped := w.Rows("TABLE v")

	const needy, restamps = "SELECT min(at), sum(k) FROM s", `the earlier messages of source "s" get the present time as their proctime() in "at"`
	w.expectVerdict(replaceView+needy, "Operators with state: 0 kept, 1 rebuilt; Reads all of source s; Impossible: "+restamps)
	w.refuses(replaceView+needy, "55000")
	w.refuses(rebuildView, "55000")
	w.Exec(replaceView + "SELECT min(at) FROM s HAVING min(at) IS NOT NULL")
	w.expect("TABLE v", stamped...)
	w.Exec("CREATE OR REPLACE MATERIALIZED VIEW plain AS SELECT count(*), sum(k) FROM s")

	w.warns("CREATE MATERIALIZED VIEW later AS SELECT at FROM s", restamps)
	w.warns("CREATE OR REPLACE MATERIALIZED VIEW v WITH (history = 'available') AS "+needy, restamps)
	w.expect("SELECT min > '"+stamped[0]+"', sum FROM v", "t|1")
}

func TestRebuildRefusesToForgetChanges(t *testing.T) {
	w := start(t)
	w.Exec("CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM changes(t)")
	w.Exec("DELETE FROM t")
	w.refuses(rebuildView, "55000")
	w.expect("TABLE v", "8")
	w.Exec("ALTER MATERIALIZED VIEW v SET (history = 'available')")
	w.warns(rebuildView, "changes() starts again")
	w.expect("TABLE v", "0")
}

func TestWhoeverReadsASourceHearsWhatIsLeftOut(t *testing.T) {
	w, b := start(t), kafka.Fake(t)
	w.Exec("CREATE SOURCE s (k int) WITH (" + b.CreateTopic(t, "s", 1) + ") FORMAT PLAIN ENCODE JSON")
	b.Produce(t, "s", 0, `{"k": 1}`, `broken`, `{"k": 3}`)
	var first kadm.Offsets
	first.AddOffset("s", 0, 1, -1)
	if _, err := kadm.NewClient(b.Client(t)).DeleteRecords(t.Context(), first); err != nil {
		t.Fatal(err)
	}
	const trimmed, undecoded = "has been deleted", "could not be decoded were left out: 1"
	w.warns("TABLE s", trimmed)
	w.warns("CREATE MATERIALIZED VIEW first AS TABLE s", trimmed)
	w.warns("CREATE MATERIALIZED VIEW second AS TABLE s", trimmed)
	w.warns("CREATE SINK out FROM s WITH (connector = 'blackhole')", trimmed)
	w.warns("CREATE MATERIALIZED VIEW third AS TABLE s", undecoded)
	w.warns("TABLE s", undecoded)
	w.warns("TABLE s LIMIT 1", undecoded)
	w.warns("TABLE s LIMIT 1", trimmed)
}
