package upgrade_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/tests/rig/server"
)

// A stored view knows a system relation by its id, and the columns of that by their positions.
// So each format has a file with a line for every such relation: its name, its id and its columns.

func layoutOf(t *testing.T, s *server.Server, relation string) string {
	statement, err := s.Conn.Prepare(t.Context(), "", "TABLE "+relation)
	check(t, err)
	var columns []string
	for _, field := range statement.Fields {
		columns = append(columns, field.Name)
	}
	return relation + " " + s.Rows("SELECT '" + relation + "'::regclass::oid")[0] + " " + strings.Join(columns, ",")
}

func recordSystemRelations(t *testing.T) {
	s := server.Start(t, engine.Options{})
	var lines []byte
	for _, relation := range s.Rows("SELECT nspname || '.' || relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace ORDER BY 1") {
		lines = fmt.Appendln(lines, layoutOf(t, s, relation))
	}
	check(t, os.WriteFile(fmt.Sprintf("testdata/system-%d.txt", storage.FormatVersion), lines, 0o600))
}

func TestSystemRelationsGainColumnsOnlyAtTheirEnd(t *testing.T) {
	s := server.Start(t, engine.Options{})
	for format := 1; format <= storage.FormatVersion; format++ {
		for line := range strings.Lines(read(t, fmt.Sprintf("testdata/system-%d.txt", format))) {
			was := strings.TrimSpace(line)
			if now := layoutOf(t, s, strings.Fields(was)[0]); !strings.HasPrefix(now+",", was+",") {
				t.Errorf("format %d has\n%s\nand this build\n%s", format, was, now)
			}
		}
	}
}
