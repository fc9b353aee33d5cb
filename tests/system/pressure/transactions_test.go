package pressure

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/storage/simdisk"
	"github.com/weirdb/weir/tests/rig/server"
)

// spilling returns the options of a server whose transactions spill past the given size.
func spilling(bytes int64) engine.Options {
	return engine.Options{Dir: "/data", FS: simdisk.New(0), Tuning: engine.Tuning{SpillBytes: bytes}}
}

// spillFiles counts the temporary files in which sessions keep rows.
func (w *weir) spillFiles() int {
	w.t.Helper()
	names, err := w.Options.FS.List("/data/tmp")
	if err != nil {
		w.t.Fatal(err)
	}
	return len(slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, ".batches") }))
}

func (w *weir) expectSpillFiles(want int, when string) {
	w.t.Helper()
	if got := w.spillFiles(); got != want {
		w.t.Fatalf("there are %d temporary files %s, want %d", got, when, want)
	}
}

// The statements of the random transactions. $a and $b are the ends of a range of ids, and $n is a small number.
var (
	randomWrites = []string{
		"INSERT INTO t SELECT i, i, i % 7, md5(i::text) FROM generate_series($a, $b) i WHERE i NOT IN (SELECT id FROM t)",
		"INSERT INTO t VALUES ($a, $b, $n, repeat('wide', 500 * $n))",
		"INSERT INTO t SELECT i, i, $n, 'kept' FROM generate_series($a, $b) i ON CONFLICT DO NOTHING RETURNING id",
		"INSERT INTO t SELECT i, NULL, $n, 'new' FROM generate_series($a, $b) i ON CONFLICT (id) DO UPDATE SET k = t.k + 1 RETURNING *",
		"INSERT INTO t SELECT i % 150, NULL, 0, '' FROM generate_series($a, $b) i ON CONFLICT (id) DO UPDATE SET note = 'twice'",
		"UPDATE t SET k = (k + $n) % 7, note = md5(note) WHERE id BETWEEN $a AND $b RETURNING id, note",
		"UPDATE t SET id = $a + $b - id WHERE id BETWEEN $a AND $b",
		"UPDATE t SET u = u + $n WHERE id >= $a",
		"UPDATE t SET note = note WHERE k = $n",
		"UPDATE t SET k = t.k + 1 FROM generate_series($a, $b) i WHERE t.id = i / 3 RETURNING t.id, t.k",
		"DELETE FROM t WHERE id BETWEEN $a AND $b AND k <> $n RETURNING *",
		"DELETE FROM t USING plain WHERE t.id = plain.id AND plain.k = $n",
		"INSERT INTO plain SELECT id, k FROM t WHERE id BETWEEN $a AND $b",
		"DELETE FROM plain WHERE k <> $n",
		"TRUNCATE plain",
	}
	randomReads = []string{
		"TABLE t", "TABLE plain", "TABLE totals", "TABLE notes",
		"SELECT * FROM t WHERE id = $a",
		"SELECT * FROM t WHERE u BETWEEN $a AND $b",
		"SELECT id FROM t WHERE k = $n",
		"SELECT id, note FROM t WHERE id > $a ORDER BY id LIMIT 5",
		"FETCH 20 FROM c", "FETCH 20 FROM c",
	}
	randomControls = []string{
		"BEGIN", "BEGIN", "BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT s", "SAVEPOINT s", "ROLLBACK TO s", "RELEASE s",
		"CLOSE ALL; DECLARE c CURSOR WITH HOLD FOR SELECT * FROM t ORDER BY id",
		"CLOSE ALL; DECLARE c CURSOR WITH HOLD FOR SELECT * FROM t",
	}
)

func randomStatement(r *rand.Rand) string {
	kind := [][]string{randomWrites, randomWrites, randomReads, randomControls}[r.IntN(4)]
	from := r.IntN(400)
	return strings.NewReplacer("$a", strconv.Itoa(from), "$b", strconv.Itoa(from+r.IntN(200)), "$n", strconv.Itoa(r.IntN(7))).
		Replace(kind[r.IntN(len(kind))])
}

// outcome runs a statement, and returns its SQLSTATE, or else its tag and sorted rows.
func outcome(t *testing.T, s *server.Server, statement string) string {
	results, err := s.Conn.PgConn().Exec(t.Context(), statement).ReadAll()
	if err != nil {
		return "error " + server.Code(err)
	}
	last := results[len(results)-1]
	return fmt.Sprint(last.CommandTag, slices.Sorted(slices.Values(server.Lines(last))))
}

func TestSpilledTransactionsAnswerAsThoseInMemory(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			spilled, inMemory := start(t, spilling(4<<10<<seed)), server.Start(t, spilling(0))
			compare := func(statement string) {
				got, want := outcome(t, spilled.Server, statement), outcome(t, inMemory, statement)
				if got != want || got == "error XX000" {
					t.Fatalf("%s\ngave %.500s\nwant %.500s", statement, got, want)
				}
			}
			const schema = `CREATE TABLE t (id int PRIMARY KEY, u int UNIQUE, k int, note text); CREATE INDEX ON t (k);
				CREATE TABLE plain (id int, k int);
				CREATE MATERIALIZED VIEW totals AS SELECT k, count(*), sum(id) FROM t GROUP BY k;
				CREATE MATERIALIZED VIEW notes AS SELECT left(note, 8) FROM t`
			spilled.Exec(schema)
			inMemory.Exec(schema)
			r, mostFiles := rand.New(rand.NewPCG(seed, 0)), 0
			for range 250 {
				compare(randomStatement(r))
				if inMemory.Conn.PgConn().TxStatus() == 'E' {
					compare("ROLLBACK TO s")
				}
				if inMemory.Conn.PgConn().TxStatus() == 'E' {
					compare("ROLLBACK")
				}
				mostFiles = max(mostFiles, spilled.spillFiles())
			}
			if mostFiles == 0 {
				t.Error("no transaction spilled")
			}
			compare("COMMIT; CLOSE ALL")
			spilled.expectSpillFiles(0, "at the end")
			spilled.crash()
			for _, relation := range []string{"t", "plain", "totals", "notes"} {
				compare("TABLE " + relation)
			}
		})
	}
}

const manyRows = "INSERT INTO t SELECT i, md5(i::text) FROM generate_series(1, 3000) i"

func startSpilling(t *testing.T) *weir {
	w := start(t, spilling(16<<10))
	w.Exec("CREATE TABLE t (id int PRIMARY KEY, note text)")
	return w
}

func TestTemporaryFilesGoOnEveryPathOut(t *testing.T) {
	w := startSpilling(t)
	w.Exec("BEGIN; SAVEPOINT s; " + manyRows)
	w.expectSpillFiles(1, "in the transaction")
	w.Exec("ROLLBACK TO s")
	w.expectSpillFiles(0, "after ROLLBACK TO")
	w.Exec(manyRows + "; ROLLBACK")
	w.expectSpillFiles(0, "after ROLLBACK")
	w.expectError(manyRows+" UNION ALL VALUES (7, 'again') RETURNING *", "23505", "t_pkey")
	w.expectSpillFiles(0, "after a refused commit")
	w.expectError("CREATE TABLE never AS SELECT 1 / (9000 - i) FROM generate_series(1, 9000) i", "22012", "division")
	w.expectSpillFiles(0, "after a failed CREATE TABLE AS")

	other := w.Connect()
	if _, err := server.Query(t.Context(), other, "BEGIN; "+manyRows); err != nil {
		t.Fatal(err)
	}
	if err := other.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	w.eventually("the file of a closed connection to go", func() bool { return w.spillFiles() == 0 })

	w.Exec("BEGIN; " + manyRows + "; DECLARE c CURSOR WITH HOLD FOR TABLE t; COMMIT")
	w.expectError("UPDATE t SET id = id + 1 / (3000 - id)", "22012", "division")
	w.Exec("DELETE FROM t; MOVE 2999 FROM c")
	w.expect("FETCH ALL FROM c", w.Rows("SELECT 3000, md5('3000')")...)
	w.expectSpillFiles(2, "under a held cursor, which also keeps the rows that it could go back to")
	w.Exec("CLOSE c")
	w.expectSpillFiles(0, "after CLOSE")

	w.Exec("BEGIN; " + manyRows)
	w.crash()
	w.expectSpillFiles(0, "after a crash")
	w.expect("SELECT count(*) FROM t", "0")
}

func TestACursorOutlivesARollbackOfLaterWrites(t *testing.T) {
	w := startSpilling(t)
	w.Exec("BEGIN; " + manyRows + "; DECLARE c CURSOR FOR SELECT id FROM t; MOVE 10 FROM c; SAVEPOINT s")
	// The first rollback repairs the transaction's index, and the second drops it.
	w.Exec("DELETE FROM t WHERE id > 2000; SELECT count(*) FROM t; ROLLBACK TO s; MOVE 1500 FROM c")
	w.expect("FETCH 1 FROM c", "1511")
	w.Exec("UPDATE t SET id = -id; SELECT count(*) FROM t; ROLLBACK TO s; MOVE 1488 FROM c")
	w.expect("FETCH ALL FROM c", "3000")
	w.expectError("INSERT INTO t VALUES (2500, 'taken')", "23505", "t_pkey")
}

func TestAFullDiskFailsOnlyTheStatementThatSpills(t *testing.T) {
	options := spilling(16 << 10)
	disk := options.FS.(*simdisk.Disk)
	disk.SetCapacity(100 << 20)
	disk.SetFree(50 << 20)
	w := start(t, options)
	w.Exec("CREATE TABLE t (id int PRIMARY KEY, note text)")
	w.Exec("BEGIN; " + manyRows + "; SAVEPOINT s")
	disk.SetFree(1 << 20)
	w.expectError("UPDATE t SET note = 'lost'", "53100", "nearly full")
	w.Exec("ROLLBACK TO s")
	disk.SetFree(50 << 20)
	w.Exec("COMMIT")
	w.expect("SELECT count(*) FROM t WHERE note = md5(id::text)", "3000")
}

func TestDefinitionsSpillTheirRows(t *testing.T) {
	w := start(t, engine.Options{Dir: "/data", FS: simdisk.New(0), Memory: smallMemory})
	w.Exec(`CREATE TABLE t AS SELECT i AS id, lpad(i::text, 200) AS note FROM generate_series(1, 12000) i;
		ALTER TABLE t ADD PRIMARY KEY (id);
		ALTER TABLE t ALTER id TYPE numeric;
		CREATE MATERIALIZED VIEW total AS SELECT count(*), sum(id) FROM t;
		ALTER TABLE t ADD n int DEFAULT 2`)
	w.expectSpillFiles(0, "after the definitions")
	w.crash()
	w.expect("SELECT total.*, (SELECT sum(n) FROM t WHERE note::int = id) FROM total", "12000|72006000|24000")
	w.Exec("BEGIN; TRUNCATE t; INSERT INTO t VALUES (5, 'again')")
	w.expect("TABLE total", "1|5")
	w.Exec("COMMIT")
	w.expect("TABLE t", "5|again|2")
}

func TestOldSnapshotsAreCutOff(t *testing.T) {
	w := start(t, engine.Options{Dir: "/data", FS: simdisk.New(0), Memory: 32 << 20})
	w.Exec("CREATE TABLE t (id int PRIMARY KEY, version int, note text)")
	w.Exec("INSERT INTO t SELECT i, 0, repeat('x', 200) FROM generate_series(1, 2000) i")
	var readers []*pgx.Conn
	for range 30 {
		conn := w.Connect()
		must(server.Query(t.Context(), conn, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 FROM t LIMIT 1"))(t)
		readers = append(readers, conn)
		for part := range 10 { // A larger change would be spilled, and hold no memory.
			w.Exec(fmt.Sprint("UPDATE t SET version = version + 1 WHERE id % 10 = ", part))
		}
	}
	w.eventually("the oldest snapshots to be cut off", func() bool {
		_, err := server.Query(t.Context(), readers[1], "SELECT max(version) FROM t")
		return server.Code(err) == "72000"
	})
	if got := must(server.Query(t.Context(), readers[29], "SELECT min(version), max(version) FROM t"))(t); got[0] != "29|29" {
		t.Errorf("the newest transaction reads the versions %s", got)
	}
}
