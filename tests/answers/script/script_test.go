// Package script_test runs the recorded scripts in testdata, on Weir and, if
// there is one, on PostgreSQL.
//
// A script is a list of blocks with blank lines between them. A block is SQL,
// then optionally a line "----" and the last statement's rows or "ERROR code".
// Rows are sorted unless the statement has an ORDER BY. A block may start with
// comments, of which two are commands:
//
//	-- weir      PostgreSQL does not run the block, as with EXPLAIN
//	-- restart   Weir restarts before the block
//
// A script whose first line is "-- weir only" is not run on PostgreSQL at all.
// With -record, the answers are written anew: PostgreSQL's wherever it has one.
package script_test

import (
	"flag"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/tests/rig/oracle"
	"github.com/weirdb/weir/tests/rig/postgres"
)

var record = flag.Bool("record", false, "write the scripts' answers anew")

type block struct {
	line     int
	comments []string
	sql      string
	want     []string
}

const separator = "----"

func parse(text string) []*block {
	var blocks []*block
	line := 1
	for chunk := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n\n") {
		lines := strings.Split(chunk, "\n")
		b := &block{line: line}
		line += len(lines) + 1
		if i := slices.Index(lines, separator); i >= 0 {
			lines, b.want = lines[:i], lines[i+1:]
		}
		for len(lines) > 0 && strings.HasPrefix(lines[0], "--") {
			b.comments, lines = append(b.comments, lines[0]), lines[1:]
		}
		b.sql = strings.Join(lines, "\n")
		blocks = append(blocks, b)
	}
	return blocks
}

func (b *block) String() string {
	lines := slices.Clone(b.comments)
	if b.sql != "" {
		lines = append(lines, b.sql)
	}
	if len(b.want) > 0 {
		lines = slices.Concat(lines, []string{separator}, b.want)
	}
	return strings.Join(lines, "\n")
}

func (b *block) has(command string) bool { return slices.Contains(b.comments, "-- "+command) }

func (b *block) isWeirs() bool { return b.has("weir") || strings.HasPrefix(b.sql, "EXPLAIN") }

// check compares an answer with the block's, or records it.
func (b *block) check(t *testing.T, path string, got oracle.Answer, recording bool) {
	t.Helper()
	if recording {
		b.want = got.Lines()
	} else if !slices.Equal(got.Lines(), b.want) {
		t.Errorf("%s:%d: %s\ngot:\n%s\nwant:\n  %s", path, b.line, b.sql, got, strings.Join(b.want, "\n  "))
	}
}

func TestScripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.sql")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".sql"), func(t *testing.T) { runScript(t, path) })
	}
}

func runScript(t *testing.T, path string) {
	blocks := parse(oracle.ReadFile(t, path))
	weirOnly := blocks[0].has("weir only")
	if !weirOnly {
		t.Run("postgres", func(t *testing.T) { runOnPostgres(t, path, blocks) })
	}
	weir := oracle.StartWeir(t, rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(path))), 0)))
	var recorded []string
	for _, b := range blocks {
		if b.has("restart") {
			weir.Restart()
		}
		b.check(t, path, oracle.Ask(t, weir.Conn, b.sql), *record && (weirOnly || b.isWeirs()))
		recorded = append(recorded, b.String())
	}
	if *record {
		if err := os.WriteFile(path, []byte(strings.Join(recorded, "\n\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func runOnPostgres(t *testing.T, path string, blocks []*block) {
	conn := postgres.Connect(t)
	for _, b := range blocks {
		if !b.isWeirs() {
			b.check(t, path, oracle.Ask(t, conn, oracle.ForPostgres(b.sql)), *record)
		}
	}
}
