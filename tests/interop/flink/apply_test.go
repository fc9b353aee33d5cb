package flink

import (
	"strings"
	"testing"

	"github.com/weirdb/weir/tests/rig/server"
)

func TestApplyStartsAJobFirstAndEndsItIfTheRestFails(t *testing.T) {
	b := newBench(t)
	dump := strings.Join(b.Dump(), ";")
	apply := func(definitions string) string {
		return "APPLY " + server.Files(map[string]string{"dump.sql": dump, "more.sql": definitions})
	}
	b.fails(apply(highest+"; CREATE SINK s FROM v WITH (connector = 'blackhole', nope = 1)"), "22023", "nope")
	b.sees("SELECT name FROM weir.views")

	b.Exec(apply(highest))
	b.sees(status, "running")
	if changes := server.Changes(b.Rows("EXPLAIN " + apply(highest))); len(changes) > 0 {
		t.Errorf("the same files plan %q", changes)
	}
	b.fails(apply(highest+" HAVING count(*) > 1"), "0A000", "cannot be replaced")
	b.fails(apply(""), "55000", "stored data would be lost")
}
