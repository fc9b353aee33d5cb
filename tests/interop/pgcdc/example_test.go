package pgcdc

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/database"
	"github.com/weirdb/weir/tests/rig/server"
)

// blocks returns the code blocks of a page.
func blocks(t *testing.T, path string) (all []string) {
	page, err := os.ReadFile(path)
	must(t, err)
	for _, match := range regexp.MustCompile("(?s)```\\w+\n(.*?)\n```").FindAllSubmatch(page, -1) {
		all = append(all, string(match[1]))
	}
	return all
}

// startApp starts a PostgreSQL with the empty database app, and a Weir.
func startApp(t *testing.T) (*database.Postgres, *server.Server) {
	postgres := startPostgres(t)
	_, err := postgres.Connect(t, "postgres").Exec(t.Context(), "CREATE DATABASE app")
	must(t, err)
	return postgres, server.Start(t, engine.Options{})
}

const exampleDir = "../../../examples/postgres"

func TestExample(t *testing.T) {
	postgres, weir := startApp(t)
	root := t.TempDir()
	dir := filepath.Join(root, "examples", "postgres")
	must(t, os.CopyFS(dir, os.DirFS(exampleDir)))
	script, err := os.ReadFile(filepath.Join(dir, "weir.sql"))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "weir.sql"), []byte(strings.ReplaceAll(string(script), "5432", postgres.Port)), 0o600))

	page := blocks(t, filepath.Join(dir, "README.md"))
	commands := strings.NewReplacer("5432", postgres.Port, "127.0.0.1:4566", weir.Addr, "psql ", "psql -X -q -v ON_ERROR_STOP=1 ").Replace(page[0])
	shell := exec.CommandContext(t.Context(), "bash", "-e", "-c", commands)
	shell.Dir = root
	out, err := shell.CombinedOutput()
	if printed := regexp.MustCompile(`(?m) +$`).ReplaceAllString(string(out), ""); err != nil || !strings.Contains(printed, page[1]) {
		t.Fatalf("%v\n%s", err, out)
	}
	weir.Exec(`DROP SOURCE shop CASCADE`)
	left, err := server.Query(t.Context(), postgres.Connect(t, "app"), madeUpstream)
	must(t, err)
	sameRows(t, "what is left", left, nil)
}

func TestTheReadmeOnTheExamplesDatabase(t *testing.T) {
	postgres, weir := startApp(t)
	app := postgres.Connect(t, "app")
	script, err := os.ReadFile(filepath.Join(exampleDir, "app.sql"))
	must(t, err)
	_, err = server.Query(t.Context(), app, string(script))
	must(t, err)
	for _, block := range blocks(t, "../../../README.md") {
		if !strings.Contains(block, "postgres-cdc") {
			continue
		}
		for statement := range strings.SplitSeq(strings.ReplaceAll(block, "5432", postgres.Port), ";\n") {
			weir.Exec(statement)
		}
	}
	weir.Exec(`FLUSH`)
	rows, err := server.Query(t.Context(), app, `SELECT * FROM spending ORDER BY id`)
	must(t, err)
	sameRows(t, "spending", rows, []string{"1|Ada|42.50", "2|Bruno|8.00"})
}
