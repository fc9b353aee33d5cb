package flink

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/engine"
	driver "github.com/weirdb/weir/tests/benchmarks/nexmark/flink"
	"github.com/weirdb/weir/tests/rig/flink"
	"github.com/weirdb/weir/tests/rig/server"
)

// randomPattern returns a query that is written alike for Flink and Weir. Each match gives one line of text.
//
// Flink never has a greedy quantifier give a row back, so a greedy variable takes only rows of a kind that no
// variable after it takes. It also refuses a pattern that can be empty,
// ends with a greedy quantifier, or has an optional variable after one.
func randomPattern(r *rand.Rand, number int) string {
	names := []string{"a", "b", "c", "d"}[:2+r.IntN(3)]
	reluctant := r.IntN(3) == 0 && len(names) > 2
	var pattern, definitions, skips []string
	measures := []string{"FIRST(id)", "LAST(id)"}
	for i, v := range names {
		quantifier, condition := "", fmt.Sprintf("%s.kind = %d", v, i%3)
		switch {
		case reluctant && i == 1:
			quantifier, condition = []string{"*?", "+?", "{2,}?", "{1,3}?"}[r.IntN(4)], v+".kind < 3"
		case i == len(names)-1:
			quantifier = []string{"", "", "{2}"}[r.IntN(3)]
		case reluctant:
		case i == 0:
			quantifier = []string{"", "+", "{2}", "{2,}", "{1,3}"}[r.IntN(5)]
		case pattern[i-1] == names[i-1]:
			quantifier = []string{"", "+", "*", "*", "?", "?"}[r.IntN(6)]
		default:
			quantifier = []string{"", "+", "{2,}", "{1,2}"}[r.IntN(4)]
		}
		condition += []string{
			"", "", " AND V.x > 1", " AND (LAST(V.x, 1) IS NULL OR V.x >= LAST(V.x, 1))", " AND SUM(V.x) < 15", " AND V.x <> FIRST(a.x) + 1",
		}[r.IntN(6)]
		pattern, definitions = append(pattern, v+quantifier), append(definitions, v+" AS "+strings.ReplaceAll(condition, "V.", v+"."))
		measures = append(measures, fmt.Sprintf([]string{"COUNT(%s.id)", "SUM(%s.x)", "FIRST(%s.id, 1)", "LAST(%s.id, 1)", "%s.id", "MAX(%s.x)"}[r.IntN(6)], v))
		if i > 0 && !strings.HasPrefix(quantifier, "*") && quantifier != "?" {
			skips = append(skips, "TO FIRST "+v, "TO LAST "+v)
		}
	}
	// Within one job, Flink takes two clauses that differ only in their measures for the same.
	definitions[0] += fmt.Sprintf(" AND a.id <> %d", -1-number)
	line := fmt.Sprintf("'match %d'", number)
	for i := range measures {
		line += fmt.Sprintf(" || ' ' || COALESCE(CAST(m%d AS VARCHAR), '-')", i)
		measures[i] += fmt.Sprint(" AS m", i)
	}
	skip := []string{"PAST LAST ROW", "TO NEXT ROW", skips[r.IntN(len(skips))]}[r.IntN(3)]
	within := []string{"", fmt.Sprintf("WITHIN INTERVAL '%d' SECOND", 6+r.IntN(15))}[r.IntN(2)]
	return fmt.Sprintf("SELECT %s AS line FROM events MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES %s ONE ROW PER MATCH AFTER MATCH SKIP %s PATTERN (%s) %s DEFINE %s) AS m",
		line, strings.Join(measures, ", "), skip, strings.Join(pattern, " "), within, strings.Join(definitions, ", "))
}

// patternEvents returns lines of CSV, one for each second, out of order by less than five. Those at the end fit no variable.
func patternEvents(r *rand.Rand) string {
	const count, closing = 2000, 24
	var lines []string
	var kinds [2]int
	for id := range count + closing {
		k := r.IntN(2)
		kinds[k] = (kinds[k] + []int{0, 0, 0, 1, 1, 1, 1, 2}[r.IntN(8)]) % 3
		if id >= count {
			k = id % 2
			kinds[k] = 3
		}
		at := time.Date(2025, 1, 1, 0, 0, id, 0, time.UTC)
		lines = append(lines, fmt.Sprintf("%d,%d,%d,%d,%s\n", id, k, kinds[k], r.IntN(10), at.Format(time.DateTime)))
	}
	for part := range slices.Chunk(lines, 4) {
		r.Shuffle(len(part), func(i, j int) { part[i], part[j] = part[j], part[i] })
	}
	return strings.Join(lines, "")
}

// TestPatternsEqualFlinks runs random patterns as one job of Flink's, and as views and queries in Weir.
func TestPatternsEqualFlinks(t *testing.T) {
	flink.Need(t)
	r, dir, count := rand.New(rand.NewPCG(1, 2)), t.TempDir(), 8
	if *full {
		count = 120
	}
	if err := os.WriteFile(filepath.Join(dir, "events.csv"), []byte(patternEvents(r)), 0o600); err != nil {
		t.Fatal(err)
	}
	queries := make([]string, count)
	for i := range queries {
		queries[i] = randomPattern(r, i)
	}
	const columns = "events (id INT, k INT, kind INT, x INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND)"
	printed := printOnFlink(t, fmt.Sprintf("CREATE TABLE %s WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = '%s');\n%s",
		columns, driver.Path(filepath.Join(dir, "events.csv")), strings.Join(queries, "\nUNION ALL\n")))

	s := server.Start(t, engine.Options{})
	s.Exec("CREATE TABLE " + columns + " APPEND ONLY")
	for i, query := range queries {
		s.Exec(fmt.Sprintf("CREATE MATERIALIZED VIEW v%d AS %s", i, query))
	}
	file, err := os.Open(filepath.Join(dir, "events.csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := s.Conn.PgConn().CopyFrom(t.Context(), file, "COPY events FROM STDIN (FORMAT csv)"); err != nil {
		t.Fatal(err)
	}
	for i, query := range queries {
		want := slices.DeleteFunc(slices.Clone(printed), func(line string) bool { return !strings.HasPrefix(line, fmt.Sprintf("match %d ", i)) })
		for _, statement := range []string{fmt.Sprint("TABLE v", i), query} {
			if have := slices.Sorted(slices.Values(s.Rows(statement))); !slices.Equal(have, want) {
				t.Errorf("%s\n%s", query, difference(have, want))
				break
			}
		}
	}
	if len(printed) < 10*count {
		t.Errorf("Flink has found only %d matches", len(printed))
	}
	t.Logf("%d patterns, %d matches", count, len(printed))
}

// printOnFlink runs a script that ends with a query of one column, and returns its rows in sorted order.
func printOnFlink(t *testing.T, script string) (rows []string) {
	d, err := driver.Build(t.Context(), filepath.Join(t.TempDir(), "driver"))
	if err != nil {
		t.Fatal(err)
	}
	settings := []string{"driver.sink=print", "parallelism.default=1", "table.exec.mini-batch.enabled=false", "taskmanager.memory.managed.size=128m"}
	cmd, err := d.Command(t.Context(), []string{"-Xmx2g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"}, settings, script)
	if err != nil {
		t.Fatal(err)
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("Flink: %v\n%s", err, out)
	}
	for line := range strings.Lines(string(out)) {
		if row, ok := strings.CutPrefix(line, "+I["); ok {
			rows = append(rows, strings.TrimSuffix(row, "]\n"))
		}
	}
	slices.Sort(rows)
	return rows
}
