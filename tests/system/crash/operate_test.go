package crash

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/storage/simdisk"
	"github.com/weirdb/weir/tests/rig/server"
)

func expectRows(t *testing.T, s *server.Server, query string, want ...string) {
	t.Helper()
	if got := s.Rows(query); !slices.Equal(got, want) {
		t.Errorf("%s\ngave %q, want %q", query, got, want)
	}
}

func expectCode(t *testing.T, s *server.Server, statement, want string) {
	t.Helper()
	if _, err := server.Query(t.Context(), s.Conn, statement); server.Code(err) != want {
		t.Errorf("%s\ngave %v, want SQLSTATE %s", statement, err, want)
	}
}

// startCounting starts a server whose view counted counts the source's events.
// setEvents makes the source's file that many events long.
func startCounting(t *testing.T, options engine.Options) (s *server.Server, setEvents func(int)) {
	options.Files = t.TempDir()
	setEvents = func(n int) {
		f, err := os.OpenFile(filepath.Join(options.Files, "events.jsonl"), os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			t.Fatal(err)
		}
		defer f.Close()
		if _, err := f.WriteString(strings.Repeat(`{"id": 1}`+"\n", n)); err != nil {
			t.Fatal(err)
		}
	}
	setEvents(3)
	s = server.Start(t, options)
	s.Exec(schema + "CREATE MATERIALIZED VIEW counted AS SELECT count(*) FROM events")
	return s, setEvents
}

func TestFullDiskRefusesWritesAndRecovers(t *testing.T) {
	disk := simdisk.New(0)
	disk.SetFree(3 << 29)
	s, setEvents := startCounting(t, engine.Options{Dir: "/data", FS: disk})
	s.Exec("INSERT INTO items VALUES (1, 1, 1)")

	disk.SetFree(10 << 20)
	expectCode(t, s, "INSERT INTO items VALUES (2, 2, 2)", "53100")
	expectCode(t, s, "CREATE MATERIALIZED VIEW more AS SELECT * FROM items", "53100")
	setEvents(5)
	expectCode(t, s, "FLUSH", "53100")
	expectRows(t, s, "SELECT DISTINCT error FROM weir.sources", "the disk that holds /data is nearly full")
	s.Exec("DROP TABLE notes")
	s.Restart()
	expectRows(t, s, "SELECT id, count FROM items, counted", "1|3")

	disk.SetFree(3 << 29)
	s.Exec("INSERT INTO items VALUES (2, 2, 2); FLUSH")
	expectRows(t, s, "SELECT id, count FROM items, counted ORDER BY id", "1|5", "2|5")
}

func TestBackupIsConsistentUnderWrites(t *testing.T) {
	s, setEvents := startCounting(t, engine.Options{})
	s.Exec("CREATE MATERIALIZED VIEW highest AS SELECT count(*) AS n, max(id) AS id FROM items")
	writer, begun, stop, stopped := s.Connect(), make(chan struct{}), make(chan struct{}), make(chan error, 1)
	go func() {
		for id := 1; ; id++ {
			_, err := server.Query(t.Context(), writer, fmt.Sprintf("INSERT INTO items VALUES (%d, 0, 0)", id))
			if id == 20 {
				close(begun)
			}
			select {
			case <-stop:
			default:
				if err == nil {
					continue
				}
			}
			stopped <- err
			return
		}
	}()
	select {
	case <-begun:
	case err := <-stopped:
		t.Fatal(err)
	}
	s.Exec("BACKUP TO 'backups/first'")
	close(stop)
	if err := <-stopped; err != nil {
		t.Fatal(err)
	}
	expectCode(t, s, "BACKUP TO 'backups/first'", "42710")
	expectCode(t, s, "BACKUP TO '../elsewhere'", "22023")
	s.Exec("DELETE FROM items")
	setEvents(8)

	s.Options.Dir = t.TempDir()
	if err := engine.Restore(filepath.Join(s.Options.Files, "backups", "first"), s.Options.Dir, nil); err != nil {
		t.Fatal(err)
	}
	s.Restart()
	s.Exec("FLUSH")
	expectRows(t, s, "SELECT n >= 20, n = id, n = stored, count FROM highest, counted, (SELECT count(*) AS stored FROM items) i", "t|t|t|8")
}
