package main

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

var fencedBlock = regexp.MustCompile("(?s)```(\\w+)\n(.*?)\n```")

// TestManual follows pages as a reader would, beside a demo. It runs each block
// of SQL, and each block of shell that uses kcat. A block of text is what the
// block before it prints.
func TestManual(t *testing.T) {
	if _, err := exec.LookPath("kcat"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("the manual's examples need kcat")
	}
	for _, page := range []string{"README.md", "docs/tutorial.md"} {
		t.Run(page, func(t *testing.T) {
			text, err := os.ReadFile("../../" + page)
			if err != nil {
				t.Fatal(err)
			}
			conn, broker := startDemo(t)
			var printed []string
			compared := 0
			for _, block := range fencedBlock.FindAllStringSubmatch(strings.ReplaceAll(string(text), "127.0.0.1:4568", broker), -1) {
				switch language, code := block[1], block[2]; {
				case strings.Contains(code, "postgres-cdc"):
					// The tests in tests/interop/pgcdc run that block, on a PostgreSQL of their own.
				case language == "sql":
					printed = runSQL(t, conn, code)
				case language == "sh" && strings.Contains(code, "kcat"):
					printed = runShell(t, code)
				case language == "text":
					if want := shownRows(code); !slices.Equal(withoutEpochs(printed), withoutEpochs(want)) {
						t.Errorf("the page shows\n%s\nbut the result is\n%s", code, strings.Join(printed, "\n"))
					}
					compared++
				}
			}
			if compared == 0 {
				t.Error("the page shows no result")
			}
		})
	}
}

// runSQL returns the header and rows of the last statement that has any, with "|" between values.
func runSQL(t *testing.T, conn *pgx.Conn, code string) (lines []string) {
	t.Helper()
	for statement := range strings.SplitSeq(code, ";\n") {
		results, err := conn.PgConn().Exec(t.Context(), statement).ReadAll()
		if err != nil {
			t.Fatalf("%s\n%v", statement, err)
		}
		for _, result := range results {
			if len(result.FieldDescriptions) > 0 {
				lines = resultRows(result)
			}
		}
	}
	return lines
}

func resultRows(result *pgconn.Result) []string {
	var names []string
	for _, f := range result.FieldDescriptions {
		names = append(names, f.Name)
	}
	lines := []string{strings.Join(names, "|")}
	for _, row := range result.Rows {
		lines = append(lines, string(bytes.Join(row, []byte("|"))))
	}
	return lines
}

func runShell(t *testing.T, code string) []string {
	t.Helper()
	var messages strings.Builder
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", code)
	cmd.Stderr = &messages
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s\n%v: %s", code, err, &messages)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

var columnGap = regexp.MustCompile(` *\| *`)

// shownRows undoes psql's alignment.
func shownRows(table string) (lines []string) {
	for line := range strings.Lines(table) {
		if !strings.HasPrefix(line, "--") {
			lines = append(lines, columnGap.ReplaceAllString(strings.TrimSpace(line), "|"))
		}
	}
	return lines
}

// withoutEpochs drops a subscription's first column, which differs from run to run.
func withoutEpochs(lines []string) []string {
	lines = slices.Clone(lines)
	if len(lines) > 0 && strings.HasPrefix(lines[0], "weir_epoch|") {
		for i, line := range lines {
			_, lines[i], _ = strings.Cut(line, "|")
		}
	}
	return lines
}
