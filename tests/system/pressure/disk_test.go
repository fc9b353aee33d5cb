package pressure

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/storage/simdisk"
)

// tableFiles lists the store's files, with their sizes.
func (w *weir) tableFiles() (sizes map[string]int64, total int64) {
	paths, _ := filepath.Glob(filepath.Join(w.Options.Dir, "store", "*.sst")) // the pattern is sound
	sizes = map[string]int64{}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			sizes[path], total = info.Size(), total+info.Size()
		}
	}
	return sizes, total
}

func TestDiskSpaceComesBack(t *testing.T) {
	const rows = "SELECT i, at, md5(i::text) || md5((-i)::text) AS note FROM sizes, generate_series(1, n) i"
	for _, c := range []struct{ name, view, remove string }{
		{"dropped", "AS " + rows, "DROP MATERIALIZED VIEW v"},
		{"deleted", "AS " + rows, "DELETE FROM sizes"},
		{"ttl", "WITH (ttl = '1 hour', ttl_column = 'at') AS " + rows, "FLUSH"},
		{"now", "AS SELECT max(note) FROM (" + rows + ") r WHERE at + i * INTERVAL '1 microsecond' > now() - INTERVAL '1 hour'", "FLUSH"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := start(t, engine.Options{Tuning: engine.Tuning{CheckpointInterval: 10 * time.Millisecond}})
			stored := func() int64 {
				_, total := w.tableFiles()
				return total
			}
			w.Exec("CREATE TABLE sizes (n int, at timestamptz); INSERT INTO sizes VALUES (30000, now()); CREATE MATERIALIZED VIEW v " + c.view)
			full := stored()
			if full < 2<<20 {
				t.Fatalf("the view takes only %d bytes", full)
			}
			w.ahead.Add(int64(2 * time.Hour))
			w.Exec(c.remove)
			w.eventually("the space to come back", func() bool { return stored() < full/10 })
		})
	}
}

func TestAStepTooLargeForTheDiskStopsOnlyItsView(t *testing.T) {
	disk := simdisk.New(0)
	disk.SetCapacity(100 << 20)
	disk.SetFree(12 << 20)
	w := start(t, engine.Options{Dir: "/data", FS: disk, Memory: smallMemory})
	w.Exec(`CREATE TABLE sizes (n int);
		CREATE MATERIALIZED VIEW endless AS SELECT i, repeat('x', 1000) FROM sizes, generate_series(1, n) i;
		CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM sizes`)
	w.Exec("INSERT INTO sizes VALUES (2e9)")
	w.expectError("TABLE endless", "53000", "do not fit on the disk")
	w.Restart()
	w.Exec("DROP MATERIALIZED VIEW endless")
	w.expect("TABLE total", "2000000000")
}

// damageLargestFile flips a bit in the middle of a stopped server's largest file, and returns its path.
func (w *weir) damageLargestFile() (largest string) {
	sizes, _ := w.tableFiles()
	for path, size := range sizes {
		if size > sizes[largest] {
			largest = path
		}
	}
	data, err := os.ReadFile(largest)
	if err == nil {
		data[len(data)/2] ^= 1
		err = os.WriteFile(largest, data, 0o600)
	}
	if err != nil {
		w.t.Fatal(err)
	}
	return largest
}

func TestDamagedStateStopsOnlyItsView(t *testing.T) {
	w := start(t, engine.Options{})
	w.Exec(`CREATE TABLE sizes (n int); INSERT INTO sizes VALUES (20000);
		CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM sizes;
		CREATE MATERIALIZED VIEW notes AS SELECT count(DISTINCT md5(i::text)) FROM sizes, generate_series(1, n) i`)
	if err := w.Stop(); err != nil {
		t.Fatal(err)
	}
	largest := w.damageLargestFile()
	w.Restart()
	w.Exec("INSERT INTO sizes VALUES (20001)")
	w.expectError("TABLE notes", "XX001", filepath.Base(largest))
	for _, relation := range []string{"weir.views", "weir.pipeline"} {
		w.expect("SELECT name, status FROM "+relation+" WHERE state_bytes IS NULL AND name <> 'sizes'", "notes|failed")
	}
	w.expect("SELECT DISTINCT view FROM weir.operators WHERE state_rows IS NULL", "notes")
	w.Exec("ALTER MATERIALIZED VIEW notes REBUILD")
	w.expect("SELECT * FROM total, notes", "40001|20001")
}

func TestDamagedStateOfATTLIsMadeAnew(t *testing.T) {
	w := start(t, engine.Options{})
	w.Exec(`CREATE TABLE notes (id int PRIMARY KEY, note text, at timestamptz) WITH (ttl = '1 day', ttl_column = 'at');
		INSERT INTO notes SELECT i, md5(i::text), now() + i * INTERVAL '1.234567 seconds' FROM generate_series(1, 20000) i`)
	if err := w.Stop(); err != nil {
		t.Fatal(err)
	}
	// The state holds each row and its deadline, and so its file is larger than the table's.
	w.damageLargestFile()
	w.Restart()
	w.Exec("UPDATE notes SET at = CASE WHEN id > 10 THEN at - INTERVAL '2 days' ELSE at END")
	w.expect("SELECT count(*) FROM notes", "10")
	w.Restart()
	w.expect("SELECT count(*) FROM notes", "10")
}
