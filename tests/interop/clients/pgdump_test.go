package clients_test

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/postgres"
	"github.com/weirdb/weir/tests/rig/server"
)

var (
	//go:embed testdata/dump.sql
	dumpScript string
	//go:embed testdata/dump_streaming.sql
	streamingScript string
)

// dump returns the file that pg_dump writes. It must not warn.
func dump(t *testing.T, url string, flags ...string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "dump")
	if warnings := run(t, command(t, "pg_dump", append(flags, "--file", file, url)...)); warnings != "" {
		t.Errorf("pg_dump says: %s", warnings)
	}
	return file
}

// restore runs a plain dump in a new database of PostgreSQL, and returns its URL.
func restore(t *testing.T, file string) string {
	t.Helper()
	url := postgres.Database(t)
	run(t, command(t, "psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--file", file, url))
	return url
}

// sortedLines is for comparing rows, which come in any order.
func sortedLines(text string) []string {
	lines := strings.Split(text, "\n")
	slices.Sort(lines)
	return lines
}

// checkSameRows compares the rows of relations on two servers.
func checkSameRows(t *testing.T, gotURL, wantURL string, relations ...string) {
	t.Helper()
	for _, name := range relations {
		query := "COPY (TABLE " + name + ") TO STDOUT;"
		got, want := sortedLines(psql(t, gotURL, query)), sortedLines(psql(t, wantURL, query))
		if !slices.Equal(got, want) || len(want) < 2 || strings.Contains(strings.Join(want, ""), "ERROR") {
			t.Errorf("%s has %q, want %q", name, got, want)
		}
	}
}

// pg_dump guards each script with a random key.
var restrictKey = regexp.MustCompile(`(?m)^\\(un)?restrict .*$`)

// contents returns all that a database of PostgreSQL holds, as the sorted lines of its dump.
func contents(t *testing.T, url string) []string {
	t.Helper()
	return sortedLines(restrictKey.ReplaceAllString(run(t, command(t, "pg_dump", url)), ""))
}

func TestPgDumpRestoresWhatTheScriptMakesInPostgres(t *testing.T) {
	installed(t)
	roles := strings.NewReplacer("OWNER_ROLE", postgres.Role(t), "READER_ROLE", postgres.Role(t))
	s, oracle := server.Start(t, engine.Options{}), postgres.Database(t)
	s.Exec(roles.Replace("CREATE ROLE OWNER_ROLE; CREATE ROLE READER_ROLE"))
	for _, url := range []string{s.URL(), oracle} {
		if out := psql(t, url, roles.Replace(dumpScript)); out != "" {
			t.Fatal(out)
		}
	}
	want := contents(t, oracle)

	unpacked := postgres.Database(t)
	run(t, command(t, "pg_restore", "--exit-on-error", "--dbname", unpacked, dump(t, s.URL(), "--format=custom")))
	for format, url := range map[string]string{
		"plain": restore(t, dump(t, s.URL())), "inserts": restore(t, dump(t, s.URL(), "--column-inserts")), "custom": unpacked,
	} {
		if got := contents(t, url); !slices.Equal(got, want) {
			t.Errorf("%s: the restore alone has %q, and lacks %q", format, without(got, want), without(want, got))
		}
	}
	checkSameRows(t, unpacked, s.URL(), "all_orders", `"Sales Desk".spending`, `"Sales Desk".totals`, `"Sales Desk".best`, `"Sales Desk".names`)
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func TestPgDumpallListsTheRoles(t *testing.T) {
	installed(t)
	s := server.Start(t, engine.Options{})
	s.Exec("CREATE ROLE readers; CREATE USER ann PASSWORD 'secret' IN ROLE readers")
	script := run(t, command(t, "pg_dumpall", "--roles-only", "--no-role-passwords", "--database=dev", "--dbname", s.URL()))
	for _, want := range []string{"CREATE ROLE readers;", "CREATE ROLE ann;", "GRANT readers TO ann"} {
		if !strings.Contains(script, want) {
			t.Errorf("pg_dumpall writes\n%s\nwant %q in it", script, want)
		}
	}
}

// That schema has every kind of object, after many changes.
func TestPgDumpRestoresTheSchemaThatWeirDumpIsTestedOn(t *testing.T) {
	installed(t)
	s := server.Start(t, engine.Options{})
	run(t, command(t, "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--file=../../system/definitions/testdata/schema.sql", s.URL()))
	s.Exec("INSERT INTO shop.customers (full_name, amount) VALUES ('ann', 7); INSERT INTO shop.orders (person) VALUES (1), (1)")
	restored := restore(t, dump(t, s.URL(), "--no-owner", "--no-privileges"))
	checkSameRows(t, restored, s.URL(), "shop.customers", "shop.orders", "shop.spent", "everyone", "early", "pairs")
}

func TestPgDumpKeepsEveryType(t *testing.T) {
	installed(t)
	s := start(t)
	s.Exec(insertEverything)
	checkSameRows(t, restore(t, dump(t, s.URL(), "--no-owner", "--table=everything")), s.URL(), "everything")
}

func TestPgDumpKeepsTheRowsOfWhatPostgresCannotCompute(t *testing.T) {
	installed(t)
	files := t.TempDir()
	clicks := `{"page": "home", "at": "2025-01-01T10:00:00Z"}` + "\n" + `{"page": "help", "at": "2025-01-01T10:05:00Z"}` + "\n"
	if err := os.WriteFile(filepath.Join(files, "clicks.jsonl"), []byte(clicks), 0o600); err != nil {
		t.Fatal(err)
	}
	s := server.Start(t, engine.Options{Files: files})
	if out := psql(t, s.URL(), streamingScript); strings.Contains(out, "ERROR") {
		t.Fatal(out)
	}
	restored := restore(t, dump(t, s.URL(), "--no-owner"))

	kinds := psql(t, restored, `\t`, `SELECT relkind, string_agg(relname, ' ' ORDER BY relname) FROM pg_class WHERE oid >= 16384
		AND relkind IN ('r', 'm', 'v', 'f') GROUP BY 1 ORDER BY 1;`,
		"SELECT attname FROM pg_attribute WHERE attgenerated <> '';", "SELECT nspname FROM pg_namespace WHERE oid >= 16384;")
	want := `f|clicks health windows
m|total
r|alarms alerts at_home hourly per_page priced readings shares stored_clicks stored_pages tariffs versions
v|home_clicks
doubled
`
	if kinds != want {
		t.Errorf("the restore has\n%s\nwant\n%s", kinds, want)
	}
	checkSameRows(t, restored, s.URL(),
		"total", "alerts", "stored_pages", "at_home", "hourly", "per_page", "priced", "readings", "shares", "stored_clicks", "versions")
	if got := psql(t, restored, "TABLE home_clicks;"); !strings.Contains(got, "has no handler") {
		t.Errorf("reading a source in PostgreSQL gives %s, want an error", got)
	}
	if got := s.Rows("SELECT relkind FROM pg_class WHERE relname = 'per_page'"); got[0] != "m" {
		t.Errorf("another client sees per_page as %q", got)
	}
}

func TestPgDumpReadsOneEpochUnderAWriter(t *testing.T) {
	installed(t)
	s := server.Start(t, engine.Options{})
	s.Exec(`CREATE TABLE balance (total bigint); INSERT INTO balance VALUES (0);
		CREATE TABLE payments (id serial PRIMARY KEY, amount int)`)
	s.Exec("CREATE MATERIALIZED VIEW seen AS SELECT amount FROM changes(payments)")
	writer := s.Connect()
	pay := func(amount int) error {
		_, err := writer.Exec(context.Background(), fmt.Sprintf("INSERT INTO payments (amount) VALUES (%[1]d); UPDATE balance SET total = total + %[1]d", amount))
		return err
	}
	if err := pay(1); err != nil {
		t.Fatal(err)
	}
	writing, stop := context.WithCancel(t.Context())
	defer stop()
	stopped := make(chan error, 1)
	go func() {
		var err error
		for amount := 2; err == nil && writing.Err() == nil; amount++ {
			err = pay(amount)
		}
		stopped <- err
	}()
	files := []string{dump(t, s.URL(), "--no-owner"), dump(t, s.URL(), "--no-owner")}
	stop()
	if err := <-stopped; err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		got := psql(t, restore(t, file), `\t`, `SELECT total = (SELECT sum(amount) FROM payments), total = (SELECT sum(amount) FROM seen),
			nextval('payments_id_seq') > (SELECT max(id) FROM payments) FROM balance;`)
		if got != "t|t|t\n" {
			t.Errorf("the restored relations disagree: %s", got)
		}
	}
}
