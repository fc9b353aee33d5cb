package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// status runs a script over some more files, and returns the status that the process would exit with.
func status(t *testing.T, script, folder string, files map[string]string, flags ...string) int {
	t.Helper()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	root := newRoot()
	root.SetArgs(append([]string{"run", "-", "--files", folder}, flags...))
	root.SetIn(strings.NewReader(script))
	root.SetOut(io.Discard)
	root.SetErr(io.Discard)
	if err := root.ExecuteContext(t.Context()); err != nil {
		return exitStatus(err)
	}
	return 0
}

const (
	timedColumns = " (at timestamp, WATERMARK FOR at AS at) "
	fromFiles    = "WITH (connector = 'file', path = '*.jsonl') FORMAT PLAIN ENCODE JSON;"
	timedSource  = "CREATE SOURCE s" + timedColumns + fromFiles
	hourlyView   = "CREATE MATERIALIZED VIEW v AS SELECT window_start, count(*) FROM TUMBLE(s, at, INTERVAL '1 hour') GROUP BY 1; TABLE v;"

	nine, noon, broken = `{"at": "2020-01-01 09:00"}` + "\n", `{"at": "2020-01-01 12:00"}` + "\n", "broken\n"
)

func TestRunExitsWithThreeIfItLeftInputOut(t *testing.T) {
	for name, c := range map[string]struct {
		script, file string
		want         int
	}{
		"nothing is left out":         {timedSource + hourlyView, nine + noon, 0},
		"a query takes a late row":    {timedSource + "TABLE s", noon + nine, 0},
		"a dead letter":               {timedSource + hourlyView, nine + broken, 3},
		"a dead letter of a table":    {"CREATE TABLE s (at timestamp)" + fromFiles, nine + broken, 3},
		"a source that is dropped":    {timedSource + hourlyView + "DROP SOURCE s CASCADE", nine + broken, 3},
		"a query of an idle source":   {timedSource + "SELECT count(*) FROM s", nine + broken, 3},
		"a late row":                  {timedSource + hourlyView, noon + nine, 3},
		"a late row that is not kept": {strings.Replace(timedSource, "WITH (", "WITH (late_rows = 'drop', ", 1) + hourlyView, noon + nine, 3},
		"an incomplete line":          {timedSource + hourlyView, nine + `{"at": "2020`, 3},
		"one that a query meets":      {timedSource + "TABLE s", nine + `{"at": "2020`, 3},
		"no file for a view":          {strings.Replace(timedSource, "jsonl", "json", 1) + hourlyView, nine, 3},
		"no file for a query":         {strings.Replace(timedSource, "jsonl", "json", 1) + "TABLE s", nine, 3},
		"an error as well":            {timedSource + hourlyView + "TABLE absent", broken, 1},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			if got := status(t, c.script, folder, map[string]string{"1.jsonl": c.file}); got != c.want {
				t.Errorf("the status is %d, want %d", got, c.want)
			}
			if got, want := status(t, c.script, folder, nil, "--allow-rejects"), c.want%3; got != want {
				t.Errorf("with --allow-rejects the status is %d, want %d", got, want)
			}
		})
	}
}

func TestRunAnswersOnlyForWhatItLeftOutItself(t *testing.T) {
	folder, data := t.TempDir(), t.TempDir()
	for i, run := range []struct {
		more, file string
		want       int
	}{
		{"", noon + nine + broken, 3},
		{"", noon, 0},
		{"", nine, 3},
		{"", noon, 0},
		{"TABLE s", noon, 3},
		{"CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM s", noon, 3},
		{"TABLE total", noon, 0},
	} {
		files := map[string]string{string(rune('a'+i)) + ".jsonl": run.file}
		if got := status(t, timedSource+hourlyView+run.more, folder, files, "--data", data); got != run.want {
			t.Errorf("run %d: the status is %d, want %d", i, got, run.want)
		}
	}
}

func TestAFinalRunOnANewFolderLeavesNoRowOut(t *testing.T) {
	if got := status(t, timedSource+hourlyView, t.TempDir(), map[string]string{"1.jsonl": noon + nine}, "--final"); got != 0 {
		t.Errorf("the status is %d", got)
	}
}
