package clients_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/tests/rig/postgres"
)

const drizzleSchema = `
CREATE TABLE lines (
	order_id int, position smallint, number bigint GENERATED ALWAYS AS IDENTITY (START WITH 10), note text DEFAULT 'none'::text,
	added timestamptz NOT NULL DEFAULT now(), token uuid DEFAULT gen_random_uuid(), PRIMARY KEY (order_id, position));
CREATE UNIQUE INDEX lines_by_token ON lines (token);
CREATE SEQUENCE tickets INCREMENT 5;`

// drizzle-kit copies the text of a view's query, which the two servers lay out differently.
var drizzleQuery = regexp.MustCompile("(?s)\\.as\\(sql`.*?`\\)")

// pull returns the sorted lines of the schema that drizzle-kit writes. It lists objects in no fixed order.
func pull(t *testing.T, url string) []string {
	t.Helper()
	modules := filepath.Join(installed(t), "node_modules")
	cmd := command(t, filepath.Join(modules, ".bin", "drizzle-kit"), "pull", "--dialect=postgresql", "--out=pulled", "--url="+url)
	cmd.Dir = t.TempDir()
	run(t, cmd, "NODE_PATH="+modules)
	pulled, err := os.ReadFile(filepath.Join(cmd.Dir, "pulled", "schema.ts"))
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(drizzleQuery.ReplaceAllString(string(pulled), ".as(query)"), "\n")
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" || strings.HasPrefix(line, "import ") })
	slices.Sort(lines)
	return lines
}

func TestDrizzlePullsWhatItDoesFromPostgres(t *testing.T) {
	installed(t)
	oracle, s := postgres.Database(t), start(t)
	psql(t, oracle, schema, drizzleSchema)
	s.Exec(drizzleSchema)
	got, want := strings.Join(pull(t, s.URL()), "\n"), strings.Join(pull(t, oracle), "\n")
	if got != want || !strings.Contains(got, `pgMaterializedView("totals"`) {
		t.Errorf("drizzle-kit writes\n%s\nwant\n%s", got, want)
	}
}
