package replace_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/storage/simdisk"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

const replaceView = "CREATE OR REPLACE MATERIALIZED VIEW v AS "

// verdict returns the lines of EXPLAIN that follow the plan.
func (w weir) verdict(statement string) string {
	w.t.Helper()
	lines := w.Rows("EXPLAIN " + statement)
	return strings.Join(lines[slices.IndexFunc(lines, func(l string) bool { return strings.HasPrefix(l, "Result:") })+1:], "; ")
}

func (w weir) expectVerdict(statement, want string) {
	w.t.Helper()
	if got := w.verdict(statement); got != want {
		w.t.Fatalf("%s\ngot  %s\nwant %s", statement, got, want)
	}
}

// With every message deleted, a replacement that read one could not give these answers.
func TestChangingAHavingOrProjectionNeedsNoMessage(t *testing.T) {
	const groups = 40_000
	b, w := kafka.Fake(t), weir{server.Start(t, engine.Options{Tuning: engine.Tuning{CacheBytes: 1 << 20}}), t}
	w.Exec("CREATE SOURCE s (k int, v int) WITH (" + b.CreateTopic(t, "s", 1) + ") FORMAT PLAIN ENCODE JSON")
	var messages []string
	for k := range groups {
		messages = append(messages, fmt.Sprintf(`{"k": %d, "v": %d}`, k, k), fmt.Sprintf(`{"k": %d, "v": 1}`, k))
	}
	b.Produce(t, "s", 0, messages...)
	w.Exec("CREATE MATERIALIZED VIEW v AS SELECT k, sum(v) AS total FROM s GROUP BY k HAVING sum(v) > 39990 AND count(*) > 1")
	w.Exec("CREATE SINK out FROM v WITH (connector = 'blackhole')")
	var all kadm.Offsets
	all.AddOffset("s", 0, 2*groups, -1)
	if _, err := kadm.NewClient(b.Client(t)).DeleteRecords(t.Context(), all); err != nil {
		t.Fatal(err)
	}

	const looser = replaceView + "SELECT k, sum(v) AS total FROM s GROUP BY k HAVING sum(v) > 10000"
	w.expectVerdict(looser, "Operators with state: 1 kept, 0 rebuilt; Reads no input again")
	w.Exec(looser)
	w.expect("SELECT count(*), min(total), max(total) FROM v", "30000|10001|40000")
	w.expect("SELECT rows FROM weir.sinks", "30000")
	w.Restart()
	b.Produce(t, "s", 0, `{"k": 5, "v": 100}`)
	w.Exec(replaceView + "SELECT k, 2 * sum(v) AS total, count(*) AS n FROM s GROUP BY k HAVING k < 7; FLUSH")
	w.expect("SELECT * FROM v WHERE k > 3 ORDER BY k", "4|10|2", "5|212|3", "6|14|2")

	const needy = "SELECT k, 2 * sum(v) AS total, count(*) AS n, max(v) FROM s GROUP BY k"
	const gone = `the start of partition 0 of topic "s" has been deleted; the first offset available is 80000`
	w.expectVerdict(replaceView+needy, "Operators with state: 0 kept, 1 rebuilt; Reads all of source s; Impossible: "+gone)
	w.refuses(replaceView+needy, "55000")
	w.refuses("ALTER MATERIALIZED VIEW v REBUILD", "55000")
	w.expect("SELECT count(*) FROM v", "7")
	w.Exec("CREATE OR REPLACE MATERIALIZED VIEW v WITH (history = 'available') AS " + needy)
	w.expect("TABLE v", "5|200|1|100")
}

// startWithEvents starts a server with a source e, which has a watermark, and a table d.
func startWithEvents(t *testing.T, options engine.Options) weir {
	w := weir{server.Start(t, options), t}
	var lines []byte
	for i := range 60 {
		lines = fmt.Appendf(lines, `{"k": %d, "v": %d, "at": "2020-01-01 00:%02d:00"}`+"\n", i%7, i*i%11, i)
	}
	appendFile(t, filepath.Join(w.Options.Files, "e"), append(lines, "{}\n"...))
	w.Exec(`CREATE SOURCE e (k int, v int, at timestamp, WATERMARK FOR at AS at) WITH (connector = 'file', path = 'e') FORMAT PLAIN ENCODE JSON;
		CREATE TABLE d (k int, v int); INSERT INTO d VALUES (1, 1), (2, 4), (2, 5), (NULL, 6), (9, 9)`)
	return w
}

// Each replacement runs after the source's file has gone, and must equal a view that was made before.
func TestWhatIsKept(t *testing.T) {
	const windows = " FROM TUMBLE(e, at, INTERVAL '7 min') GROUP BY window_end"
	const kept, fromRows = "1 kept, 0 rebuilt; Reads no input again", "1 kept, 0 rebuilt; Reads the old view's rows; Reads no input again"
	const impossible = `0 kept, 1 rebuilt; Reads all of source e; Impossible: file "e" has been deleted`
	const fromJoin = "0 kept, 1 rebuilt; Reads the rows that an old join has stored; Reads all of table d"
	const lostJoin = impossible + "; Reads all of table d"
	cases := [][3]string{
		{"SELECT k, sum(v) FROM e GROUP BY k", "SELECT k, sum(v), rank() OVER (ORDER BY sum(v)) FROM e GROUP BY k", "1 kept, 1 rebuilt; Reads no input again"},
		{"SELECT k, sum(v) AS s, count(*) FROM e GROUP BY k", "SELECT k, count(*) AS s, sum(v) AS count FROM e x GROUP BY k", kept},
		{"SELECT k, sum(v) FROM e GROUP BY k", "SELECT k, sum, v FROM (SELECT k, sum(v) FROM e GROUP BY k) g JOIN d USING (k)", "1 kept, 1 rebuilt; Reads all of table d"},
		{"SELECT e.v + d.v AS x FROM e LEFT JOIN d USING (k)", "SELECT e.v AS x, count(d.v) FROM e LEFT JOIN d USING (k) GROUP BY 1", "1 kept, 1 rebuilt; Reads no input again"},
		{"SELECT e.v, d.v AS w FROM e JOIN d USING (k)", "SELECT e.v, d.v AS w FROM e JOIN d USING (k) WHERE e.v > 3 AND d.v < 5", kept},
		{"SELECT e.v FROM e JOIN d USING (k)", "SELECT e.v, d.v AS w FROM e JOIN d USING (k)", fromJoin},
		{"SELECT e.v FROM e LEFT JOIN d USING (k)", "SELECT e.v FROM e LEFT JOIN d ON d.v = e.v", fromJoin},
		{"SELECT e.v FROM e JOIN d USING (k)", "SELECT e.v FROM e LEFT JOIN d USING (k)", lostJoin},
		{"SELECT DISTINCT ON (k) k, v FROM e ORDER BY k, v DESC", "SELECT k, -v AS v FROM (SELECT DISTINCT ON (k) k, v FROM e ORDER BY k, v DESC) f", kept},
		{"SELECT k, v FROM e WHERE v > 1", "SELECT k, v, k + v AS total FROM e WHERE v > 4", "0 kept, 0 rebuilt; Reads the old view's rows; Reads no input again"},
		{"SELECT window_end, sum(v)" + windows + " HAVING sum(v) > 20", "SELECT window_end, sum(v), sum(v) / 2 AS half" + windows + " HAVING sum(v) > 29", fromRows},
		{"SELECT window_end, sum(v)" + windows + " HAVING sum(v) > 29", "SELECT window_end, sum(v)" + windows + " HAVING sum(v) > 20", impossible},
		{"SELECT k, sum(v) FROM e WHERE v > 1 GROUP BY k", "SELECT k, sum(v) FROM e WHERE v > 4 GROUP BY k", impossible},
		{"SELECT k, count(*) FROM e GROUP BY k HAVING sum(60 / (v + 1)) > 0", "SELECT k, count(*) FROM e GROUP BY k", impossible},
	}
	w := startWithEvents(t, engine.Options{})
	for i, c := range cases {
		w.Exec(fmt.Sprintf("CREATE MATERIALIZED VIEW v%d AS %s; CREATE MATERIALIZED VIEW want%[1]d AS %[3]s", i, c[0], c[1]))
	}
	if err := os.Remove(filepath.Join(w.Options.Files, "e")); err != nil {
		t.Fatal(err)
	}
	for i, c := range cases {
		statement := fmt.Sprintf("CREATE OR REPLACE MATERIALIZED VIEW v%d AS %s", i, c[1])
		if w.expectVerdict(statement, "Operators with state: "+c[2]); strings.Contains(c[2], "Impossible") {
			w.refuses(statement, "55000")
			continue
		}
		w.Exec(statement)
		if got, want := w.sorted(fmt.Sprint("TABLE v", i)), w.sorted(fmt.Sprint("TABLE want", i)); !slices.Equal(got, want) || len(got) == 0 {
			t.Errorf("%s\ngot  %q\nwant %q", statement, got, want)
		}
	}
}

func TestExplainMarksEachOperator(t *testing.T) {
	w := start(t)
	w.expect("EXPLAIN CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT k, sum(v) FROM t GROUP BY k ORDER BY 2 LIMIT 1",
		"Top 1 order by sum(v)",
		"  state is rebuilt",
		"  stores each row, sorted: unbounded",
		"-> Aggregate sum(v) group by k",
		"     state is kept",
		"     stores one row per group: unbounded",
		"   -> Scan t (k, v)",
		"Result: changing",
		"Operators with state: 1 kept, 1 rebuilt",
		"Reads no input again")
	w.expectVerdict("CREATE OR REPLACE MATERIALIZED VIEW totals WITH (keep_state = false) AS SELECT k, sum(v) FROM t GROUP BY k",
		"Operators with state: 0 kept, 1 rebuilt; Nothing is kept, since keep_state is false; Reads all of table t")
	w.Exec("SET TIME ZONE 'Asia/Tokyo'")
	w.expectVerdict("CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT k, sum(v) FROM t GROUP BY k",
		"Operators with state: 0 kept, 1 rebuilt; Nothing is kept, since the old view's time zone is UTC; Reads all of table t")
}

// Over tables nothing is kept that reads more than the new query does.
func TestAColumnThatAReplacementLeavesOutCanBeDropped(t *testing.T) {
	w := start(t)
	w.Exec("CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT k, count(*) AS sum FROM t GROUP BY k HAVING sum(v) > 0")
	w.Exec("CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT k, count(*) AS sum FROM t GROUP BY k")
	w.Exec("ALTER TABLE t DROP COLUMN v; INSERT INTO t VALUES (3)")
	w.expect("TABLE totals ORDER BY k", "1|2", "2|1", "3|2")
}

func TestGroupsOfEveryTypeAreRecited(t *testing.T) {
	w := start(t)
	w.Exec(`CREATE TABLE g (a numeric(30, 3), b char(4), c varchar(9), d bytea, e uuid, f date, h bool, i numeric(3, -2));
		INSERT INTO g VALUES (-12.05, 'é', '', '\x000102', gen_random_uuid(), '1900-01-01', true, 100), (0, '', 'a b ', '', NULL, 'infinity', false, -99900),
			('NaN', NULL, NULL, NULL, NULL, NULL, NULL, 0), (123456789012345678901234567.891, 'abcd', e'\x01', '\xff', NULL, NULL, NULL, NULL), (0.001, 'a', '', '', NULL, NULL, NULL, NULL);
		CREATE MATERIALIZED VIEW v AS SELECT *, count(*) FROM g GROUP BY a, b, c, d, e, f, h, i HAVING count(*) > 1`)
	const all = "SELECT *, count(*) FROM g GROUP BY a, b, c, d, e, f, h, i"
	w.expectVerdict(replaceView+all, "Operators with state: 1 kept, 0 rebuilt; Reads no input again")
	w.Exec(replaceView + all)
	w.expect("TABLE v ORDER BY a", w.Rows(all+" ORDER BY a")...)
	w.Exec("DELETE FROM g")
	w.expect("TABLE v")
}

func TestASubscriberGetsOnlyTheDifferenceInItsColumns(t *testing.T) {
	w := start(t)
	subscriber := w.Connect()
	fetch := func(statement string) (changes []string) {
		rows, err := server.Query(t.Context(), subscriber, statement)
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range rows {
			_, change, _ := strings.Cut(row, "|")
			changes = append(changes, change)
		}
		return changes
	}
	fetch("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE totals; FETCH ALL FROM c")
	w.Exec("CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT k, greatest(sum(v), 1) AS sum, -k AS more FROM t GROUP BY k")
	if got, want := fetch("FETCH ALL FROM c"), []string{"-1|3|0", "1|3|1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// The power fails before each write of a replacement in turn. The view is then the old one or the new one, whole.
func TestAReplacementSurvivesACrashAtAnyPoint(t *testing.T) {
	const old, next = "SELECT k, sum(v) FROM e GROUP BY k HAVING sum(v) > 35", "SELECT k, sum(v) FROM e GROUP BY k ORDER BY 2, 1 LIMIT 3"
	outcomes := map[string]int{}
	for write, lost := 1, true; lost; write++ {
		disk := simdisk.New(uint64(write))
		w := startWithEvents(t, engine.Options{Dir: "/data", FS: disk, Tuning: engine.Tuning{BatchRows: 1, DirtyBytes: 400}})
		w.Exec("CREATE MATERIALIZED VIEW v AS " + old + "; CREATE MATERIALIZED VIEW above AS SELECT sum(sum) FROM v")
		disk.LosePowerAt(write)
		w.Exec(replaceView + next)
		lost, w.Options.FS = disk.LostPower(), disk.Crash()
		w.Restart()
		appendFile(t, filepath.Join(w.Options.Files, "e"), []byte(`{"k": 1, "v": 9, "at": "2020-01-02"}`+"\n"))
		query := w.Rows("FLUSH; SELECT definition FROM weir.views WHERE name = 'v'")[0]
		query = query[strings.Index(query, "SELECT"):]
		outcomes[query]++
		w.expect("TABLE v ORDER BY k", w.Rows("SELECT * FROM ("+query+") q ORDER BY k")...)
		w.expect("TABLE above", w.Rows("SELECT sum(sum) FROM v")...)
		if err := w.Stop(); err != nil {
			t.Fatal(err)
		}
	}
	if outcomes[old] == 0 || outcomes[next] == 0 {
		t.Errorf("the outcomes were %v", outcomes)
	}
}

// A long replacement keeps the old view serving, and can be cancelled or lose its view.
func TestAReplacementThatDoesNotFinishLeavesNothing(t *testing.T) {
	w := start(t)
	w.Exec("CREATE TABLE big AS SELECT n AS k FROM generate_series(1, 20000) n")
	w.Options.BatchRows = 1
	w.Restart()
	const slow = `CREATE OR REPLACE MATERIALIZED VIEW totals AS
		SELECT k, sum FROM (SELECT k, sum(v) FROM t GROUP BY k) g WHERE k <= (SELECT count(*) FROM big, generate_series(1, 2000 + big.k % 2))`
	begin := func() (conn interface{ CancelRequest(context.Context) error }, done chan error) {
		other, done := w.Connect(), make(chan error, 1)
		go func() {
			_, err := server.Query(t.Context(), other, slow)
			done <- err
		}()
		for len(w.Rows("SELECT FROM weir.views WHERE status = 'backfilling'")) == 0 {
			if len(done) > 0 {
				t.Fatal(<-done)
			}
		}
		return other.PgConn(), done
	}
	conn, done := begin()
	w.Exec("INSERT INTO t VALUES (3, 1)")
	w.expect("TABLE totals ORDER BY k", "1|15", "2|7", "3|1")
	w.refuses("CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT k, sum(v) FROM t GROUP BY k", "55006")
	if err := conn.CancelRequest(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := <-done; server.Code(err) != "57014" {
		t.Fatalf("cancelling gave %v", err)
	}
	w.Exec("INSERT INTO t VALUES (3, 1)")
	w.expect("TABLE totals ORDER BY k", "1|15", "2|7", "3|2")

	_, done = begin()
	w.Exec("DROP MATERIALIZED VIEW totals")
	if err := <-done; server.Code(err) != "40001" {
		t.Fatalf("dropping the view gave %v", err)
	}
	w.expect("SELECT name FROM weir.views")
}

func TestRowsThatWereFreedAreHistoryThatIsGone(t *testing.T) {
	w := start(t)
	w.Exec("CREATE TABLE log (n int, at timestamptz) APPEND ONLY WITH (ttl = '1 hour', ttl_column = 'at', ttl_retract = false)")
	w.Exec("CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM log; INSERT INTO log VALUES (1, '2000-01-01'), (2, now())")
	w.refuses(replaceView+"SELECT sum(n), max(n) FROM log", "55000")
	w.Exec(replaceView + "SELECT 10 * sum(n) AS sum FROM log")
	w.expect("TABLE v", "30")
}

func TestThePastOfChangesAndLookupsIsKeptOrMissed(t *testing.T) {
	const lookup = " FROM o JOIN r FOR SYSTEM_TIME AS OF PROCTIME() ON r.k = o.k"
	for name, c := range map[string]struct{ old, derived, other, kept, afresh string }{
		"changes()":                    {"SELECT rate FROM changes(r)", "SELECT rate, -rate AS x FROM changes(r)", "SELECT rate, k AS x FROM changes(r)", "1|-1 1|-1 2|-2", "2|7"},
		"a join as of processing time": {"SELECT rate" + lookup, "SELECT rate, -rate AS x" + lookup, "SELECT rate, o.id AS x" + lookup, "1|-1", "2|5"},
	} {
		w := start(t)
		w.Exec("CREATE TABLE r (k int PRIMARY KEY, rate int); CREATE TABLE o (id int, k int) APPEND ONLY; INSERT INTO r VALUES (7, 1)")
		w.Exec("CREATE MATERIALIZED VIEW v AS " + c.old)
		w.Exec("INSERT INTO o VALUES (5, 7)")
		w.Exec("UPDATE r SET rate = 2")
		w.Exec(replaceView + c.derived)
		if verdict := w.verdict(replaceView + c.other); !strings.Contains(verdict, "Impossible: "+name) {
			t.Errorf("EXPLAIN says %q of %s", verdict, name)
		}
		w.refuses(replaceView+c.other, "55000")
		w.expect("TABLE v ORDER BY 1", strings.Fields(c.kept)...)
		w.Exec("CREATE OR REPLACE MATERIALIZED VIEW v WITH (history = 'available') AS " + c.other)
		w.expect("TABLE v", c.afresh)
	}
}

func TestADependantCannotHearFreedRowsTwice(t *testing.T) {
	const view = "MATERIALIZED VIEW v WITH (ttl = '%s', ttl_column = 'at', ttl_retract = false) AS TABLE log"
	w := start(t)
	w.Exec("CREATE TABLE log (at timestamptz) APPEND ONLY; CREATE " + fmt.Sprintf(view, "1 hour"))
	w.Exec("CREATE MATERIALIZED VIEW c AS SELECT count(*) FROM v; INSERT INTO log VALUES (now() - INTERVAL '1 day')")
	w.refuses("CREATE OR REPLACE "+fmt.Sprintf(view, "30 days"), "2BP01")
	w.Exec("DROP MATERIALIZED VIEW c; CREATE OR REPLACE " + fmt.Sprintf(view, "30 days"))
	w.expect("SELECT count(*) FROM v", "1")
}

// The kept operator's changes pile up faster than one step may take them, while its state is being recited.
func TestLargeChangesDuringAReplacementAreNotLost(t *testing.T) {
	w := weir{server.Start(t, engine.Options{Tuning: engine.Tuning{BatchRows: 2, DirtyBytes: 1 << 20}}), t}
	w.Exec("CREATE TABLE t (k int PRIMARY KEY, v int, pad text); INSERT INTO t SELECT n, n, repeat('x', 400) FROM generate_series(1, 3000) n")
	w.Exec("CREATE MATERIALIZED VIEW v AS SELECT k, sum(v), max(pad) FROM t GROUP BY k HAVING sum(v) < 0")
	conn, done := w.Connect(), make(chan error, 1)
	const query = "SELECT k, sum(v), max(pad) FROM t GROUP BY k HAVING sum(v) % 3 > 0"
	go func() {
		_, err := server.Query(t.Context(), conn, replaceView+query)
		done <- err
	}()
	for n := 0; len(done) == 0; n++ {
		w.Exec(fmt.Sprintf("UPDATE t SET v = v + 1 WHERE k BETWEEN %d AND %[1]d + 99", n*37%2900))
	}
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	w.Exec("UPDATE t SET v = v + 1")
	w.expect("TABLE v ORDER BY k", w.Rows(query+" ORDER BY k")...)
}
