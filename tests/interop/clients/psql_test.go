package clients_test

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/tests/rig/postgres"
)

// psql returns what the commands print, unaligned. An error does not stop them.
func psql(t *testing.T, url string, commands ...string) string {
	t.Helper()
	cmd := command(t, "psql", "--no-psqlrc", "--no-align", "--quiet", url)
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	return run(t, cmd, "PGCLIENTENCODING=UTF8")
}

const insertEverything = `INSERT INTO everything VALUES (true, -32768, 1, -2, 1.5, 0.1, -123.01, E'it''s \\ "é",\n', '', 'ab',
	'\x00ff', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '1969-12-31', '23:59:59.9', '2024-02-29 01:02:03', 'infinity',
	'1 year -2 days 03:04', '{"b":1}', '{"b":[1.50]}', '{1,NULL}', '{"a b",NULL,"NULL"}'); INSERT INTO everything DEFAULT VALUES;`

var tempSchema = regexp.MustCompile(`pg_temp_\d+`)

func TestPsqlPrintsWhatItDoesForPostgres(t *testing.T) {
	installed(t)
	oracle, weir := postgres.Database(t), start(t).URL()
	psql(t, oracle, schema)
	owners := strings.NewReplacer("|"+strings.TrimSpace(psql(t, oracle, `\t`, "SELECT user;")), "|root")
	file := filepath.Join(t.TempDir(), "everything.csv")
	for _, commands := range [][]string{
		{`\d`}, {`\dt`}, {`\dm`}, {`\dv`}, {`\di`}, {`\ds`}, {`\df`},
		{`\d orders`}, {`\d everything`}, {`\d+ orders`}, {`\d totals`}, {`\d large`}, {`\d orders_pkey`}, {`\d nothing`},
		{"SELECT 1 / 0;", "BEGIN;", "SELECT nothing FROM orders;", "SELECT 1;", "ROLLBACK;", "TABLE orders;"},
		{
			"CREATE TEMP TABLE scratch (n int, s text, UNIQUE NULLS NOT DISTINCT (n));", "CREATE UNIQUE INDEX ON scratch (lower(s), (n + 1)) WHERE n > 0;",
			`\d scratch`, `\d scratch_lower_expr_idx`, `\dt`,
		},
		{"SELECT amount * 1.5 AS x, code FROM orders \\gdesc"},
		{
			insertEverything, `\copy everything TO '` + file + `' CSV HEADER`, "TRUNCATE everything;",
			`\copy everything FROM '` + file + `' CSV HEADER`, `\copy (SELECT * FROM everything ORDER BY 1) TO STDOUT`,
		},
	} {
		got, want := psql(t, weir, commands...), owners.Replace(psql(t, oracle, commands...))
		if tempSchema.ReplaceAllString(got, "pg_temp") != tempSchema.ReplaceAllString(want, "pg_temp") {
			t.Errorf("%s prints\n%s\nwant\n%s", strings.Join(commands, " "), got, want)
		}
	}
}

func TestPsqlListsWhatIsWeirsOwn(t *testing.T) {
	installed(t)
	url := start(t).URL()
	for command, want := range map[string]string{
		`\l`: "dev|root|UTF8", `\du`: "root|Superuser", `\dn`: "public|", `\df abs`: "pg_catalog|abs|integer|integer|func",
		`\l+`: "pg_default", "SET timezone = 'Asia/Tokyo'; \\dconfig": "TimeZone|Asia/Tokyo",
		`\d+ totals`: "GROUP BY", `\dt+`: "What was bought", `\dp orders`: "public|orders|table",
	} {
		if got := psql(t, url, command); !strings.Contains(got, want) || strings.Contains(got, "ERROR") {
			t.Errorf("%s prints\n%s\nwant %q in it", command, got, want)
		}
	}
}

func TestPsqlStreamsASubscription(t *testing.T) {
	installed(t)
	s := start(t)
	// psql buffers what it writes to a pipe, though not to a terminal.
	cmd := command(t, "stdbuf", "--output=L", "psql", "--no-psqlrc", "--command", "COPY (SUBSCRIBE totals) TO STDOUT", s.URL())
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for lines := bufio.NewScanner(out); len(got) < 3 && lines.Scan(); {
		_, change, _ := strings.Cut(lines.Text(), "\t")
		if got = append(got, change); len(got) == 1 {
			s.Exec("UPDATE orders SET amount = 7")
		}
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil || cmd.Wait() == nil {
		t.Errorf("psql does not report its cancelled statement (%v)", err)
	}
	if want := []string{"1\tann\t5", "-1\tann\t5", "1\tann\t7"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// Concurrent pgbench clients all update the one branch, so they retry conflicts.
func TestPgbenchKeepsAViewEqualToItsHistory(t *testing.T) {
	installed(t)
	s := start(t)
	run(t, command(t, "pgbench", "--initialize", "--init-steps=dtgp", s.URL()))
	s.Exec("CREATE MATERIALIZED VIEW balance AS SELECT sum(abalance) AS total, count(*) AS accounts FROM pgbench_accounts")
	for i, mode := range []string{"simple", "extended", "prepared"} {
		run(t, command(t, "pgbench", "--no-vacuum", "--client=2", "--transactions=50", "--max-tries=1000", "--protocol="+mode, s.URL()))
		got := s.Rows(`SELECT accounts, (SELECT count(*) FROM pgbench_history), total = (SELECT sum(delta) FROM pgbench_history),
			total = (SELECT sum(bbalance) FROM pgbench_branches) FROM balance`)
		if want := fmt.Sprintf("100000|%d|t|t", 100*(i+1)); got[0] != want {
			t.Errorf("after the %s protocol: got %s, want %s", mode, got[0], want)
		}
	}
}
