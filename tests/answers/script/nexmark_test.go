package script_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/oracle"
	"github.com/weirdb/weir/tests/rig/server"
)

const nexmark = "../../benchmarks/nexmark/weir"

func TestNexmarkPlans(t *testing.T) {
	wanted := map[string]string{
		"q4": "stores right rows: bounded by the watermark", "q5": "over Hop", "q9": "Top 1 ", "q11": "over Session",
		"q18": "stores the top rows", "q19": "Top 10 ", "q20": "Filter auction.category = 10",
	}
	weir := server.Start(t, engine.Options{})
	for _, source := range oracle.Statements(t, filepath.Join(nexmark, "schema.sql")) {
		weir.Exec(source)
	}
	paths, err := filepath.Glob(filepath.Join(nexmark, "q*.sql"))
	if err != nil || len(paths) < len(wanted) {
		t.Fatalf("queries: %v, %v", paths, err)
	}
	for _, path := range paths {
		query := oracle.ReadFile(t, path)
		plan := strings.Join(weir.Rows("EXPLAIN CREATE MATERIALIZED VIEW v AS "+query), "\n")
		closes := strings.Contains(query, "EMIT ON WINDOW CLOSE")
		if !strings.Contains(plan, wanted[strings.TrimSuffix(filepath.Base(path), ".sql")]) ||
			strings.Contains(plan, "of all pairs") || strings.Contains(plan, "each row") ||
			closes && (strings.Contains(plan, "unbounded") || !strings.Contains(plan, "Result: append-only")) {
			t.Errorf("%s:\n%s", path, plan)
		}
	}
}
