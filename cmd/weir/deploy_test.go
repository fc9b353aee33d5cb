package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

// TestMain lets a shell run the tests' own program as weir, through a link of that name.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "weir" {
		main()
		return
	}
	m.Run()
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(text), 0o600))
}

// TestDeployingPage follows the page as a reader would. It saves each block of SQL that names
// its file, and runs each block of shell. A block of text is what the block before it prints.
func TestDeployingPage(t *testing.T) {
	for _, program := range []string{"kcat", "psql"} {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "true" {
			t.Skip("the page's examples need " + program)
		}
	}
	page, err := os.ReadFile("../../docs/deploying.md")
	check(t, err)
	production, broker := server.Start(t, engine.Options{}), kafka.Fake(t)
	broker.CreateTopic(t, "orders", 1)
	broker.CreateTopic(t, "alerts", 1)
	own := strings.NewReplacer("127.0.0.1:4566", production.Addr, "127.0.0.1:9092", broker.Addr)
	program, err := os.Executable()
	check(t, err)
	bin := t.TempDir()
	check(t, os.Symlink(program, filepath.Join(bin, "weir")))
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Chdir(t.TempDir())

	var printed, exports string
	compared := 0
	for _, block := range fencedBlock.FindAllStringSubmatch(own.Replace(string(page)), -1) {
		language, code := block[1], block[2]
		first, _, _ := strings.Cut(code, "\n")
		switch path, namesFile := strings.CutPrefix(first, "-- "); {
		case language == "sql" && namesFile:
			writeFile(t, path, code+"\n")
		case language == "sql":
			production.Exec(code)
		case language == "sh":
			printed = strings.Join(runShell(t, exports+code), "\n")
			for line := range strings.Lines(code) {
				if strings.HasPrefix(line, "export ") {
					exports += line
				}
			}
			// A reader is slower than the pipeline.
			production.Exec("FLUSH")
		case language == "text":
			expect(t, printed, code)
			compared++
		}
	}
	if compared < 5 {
		t.Errorf("the page shows %d results", compared)
	}
}

func TestPlanAndApply(t *testing.T) {
	s := server.Start(t, engine.Options{})
	t.Setenv("WEIR_URL", s.URL())
	t.Chdir(t.TempDir())
	status := func(args ...string) int {
		root := newRoot()
		root.SetArgs(args)
		root.SetOut(new(strings.Builder))
		if err := root.ExecuteContext(t.Context()); err != nil {
			return exitStatus(err)
		}
		return 0
	}
	expectStatus := func(want int, args ...string) {
		t.Helper()
		if got := status(args...); got != want {
			t.Errorf("%s exits with %d, and not %d:\n%s", args, got, want, weir(t, "", args...))
		}
	}
	writeFile(t, "p/notes.txt", "not SQL")
	expect(t, weir(t, "", "plan", "p"), "there is no .sql file beneath p")

	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("CREATE VIEW v AS\r\nSELECT a, '\\' AS b FROM t;\r\n")
	check(t, err)
	writeFile(t, "shared/V.SQL", utf16)
	check(t, os.Symlink("../shared", "p/linked"))
	writeFile(t, "p/.backup/t.sql", "CREATE TABLE t (old int)")
	writeFile(t, "p/it's/t.sql", "\ufeffCREATE TABLE t (a text DEFAULT :'word', gone int)")
	expect(t, weir(t, "", "plan", "p"), "p/it's/t.sql:1: variable \"word\" has no value\nHINT: Give it one with -v word=VALUE.")
	expectStatus(2, "plan", "p", "-v", "word=o'clock")
	expect(t, weir(t, "", "apply", "p", "-v", "word=o'clock"), "create  table t\ncreate  view v\nApplied: 2 created.\n")
	expectStatus(0, "plan", "p", "-v", "word=o'clock")
	expect(t, strings.Join(s.Rows("INSERT INTO t DEFAULT VALUES; TABLE v"), ""), `o'clock|\`)

	writeFile(t, "p/it's/t.sql", "CREATE TABLE t (a text) APPEND ONLY")
	expectStatus(1, "plan", "p")
	writeFile(t, "p/it's/t.sql", "CREATE TABLE t (a text)")
	expectStatus(2, "plan", "p")
	expectStatus(1, "apply", "p")
	expectStatus(0, "apply", "p", "--drop")
	expect(t, weir(t, "", "apply", "p"), "No changes: the server agrees with the files.\n")
}
