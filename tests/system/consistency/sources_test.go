package consistency

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

// A folder is a server with the source events, which reads the files of a folder.
type folder struct {
	*server.Server
	t   *testing.T
	dir string
}

func newFolder(t *testing.T) *folder {
	dir := t.TempDir()
	s := server.Start(t, engine.Options{Dir: "/data", FS: vfs.NewMem(), Files: dir, Logger: slog.New(slog.DiscardHandler)})
	f := &folder{Server: s, t: t, dir: dir}
	f.addEvent("first.jsonl")
	f.Exec("CREATE SOURCE events (id int) WITH (connector = 'file', path = '*.jsonl') FORMAT PLAIN ENCODE JSON")
	return f
}

func (f *folder) addEvent(file string) {
	f.t.Helper()
	if err := os.WriteFile(filepath.Join(f.dir, file), []byte(`{"id": 1}`+"\n"), 0o600); err != nil {
		f.t.Fatal(err)
	}
}

func (f *folder) expect(query string, want ...string) {
	f.t.Helper()
	if got := f.Rows(query); !slices.Equal(got, want) {
		f.t.Errorf("%s gave %q, and not %q", query, got, want)
	}
}

func TestAQueryReadsNoMoreOfASourceThanItsViewsHave(t *testing.T) {
	const both = "SELECT (SELECT count(*) FROM events), (SELECT count(*) FROM copied)"
	f := newFolder(t)
	f.Exec("ALTER SOURCE events PAUSE")
	f.Exec("CREATE MATERIALIZED VIEW copied AS SELECT id FROM events")
	f.expect(both, "0|0")

	f.Exec("ALTER SOURCE events RESUME; FLUSH")
	f.expect(both, "1|1")

	f.Exec("ALTER SOURCE events PAUSE")
	f.addEvent("second.jsonl")
	f.expect(both, "1|1")

	f.Exec("DROP MATERIALIZED VIEW copied")
	f.expect("SELECT count(*) FROM events", "2")
}

func TestASourceWithNoViewIsReadRepeatably(t *testing.T) {
	const count = "SELECT count(*) FROM events"
	f := newFolder(t)
	f.Exec("BEGIN ISOLATION LEVEL REPEATABLE READ")
	f.expect(count, "1")
	f.addEvent("second.jsonl")
	f.expect(count, "1")
	f.Exec("COMMIT")

	f.Exec("BEGIN")
	f.expect(count, "2")
	f.addEvent("third.jsonl")
	f.expect(count, "3")
}
