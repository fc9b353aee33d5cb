package replace_test

import (
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/storage/simdisk"
	"github.com/weirdb/weir/tests/rig/oracle"
	"github.com/weirdb/weir/tests/rig/server"
)

var seeds = flag.Int("seeds", 2, "how many seeds to run for each family of queries")

// families holds related queries. Each «a¦b» is a choice, and all have the columns x and y.
// t and u are tables, e is a source, and w is the same source with a watermark.
var families = []string{
	"SELECT k AS x, «sum(v)¦count(*)¦sum(v) + count(*)¦100 / sum(v)¦max(v)::bigint» AS y FROM «t¦e» GROUP BY k «¦HAVING count(*) > 2¦HAVING sum(v) > 9¦HAVING k > 1¦HAVING k > 2 AND count(*) > 1»",
	"SELECT k AS x, «sum(60 / v)¦1 + sum(60 / v)¦60 / sum(60 / v)» AS y FROM «t¦e» GROUP BY k «¦HAVING sum(60 / v) > 20¦HAVING k > 1»",
	"SELECT «s¦s¦s::char(3)::text» AS x, «count(DISTINCT v)¦-count(DISTINCT v)» AS y FROM e GROUP BY «s¦s, k¦k, s¦s, v::numeric(4, 1)¦s, v::float8¦s, ARRAY[k]» «¦HAVING count(DISTINCT v) > 1»",
	"SELECT «k¦k + 1» AS x, «v¦-v» AS y FROM (SELECT DISTINCT k, v FROM «t¦e») d «¦WHERE k > 1¦WHERE k + v > 4»",
	"SELECT «1¦2» AS x, «count(*)¦sum(v)¦sum(v) - count(*)» AS y FROM «t¦e» «¦HAVING count(*) > 30»",
	"SELECT «a.k¦a.v¦a.v + 1» AS x, «u.v¦u.v * 2» AS y FROM «t¦e» a «¦¦LEFT» JOIN u ON a.k = u.k «¦¦AND a.v < u.v» «¦¦WHERE a.v > 2¦WHERE a.v > 4¦WHERE u.v > 1»",
	"SELECT «a.v¦coalesce(a.v, -1)» AS x, «u.v¦-u.v» AS y FROM e a «FULL¦FULL¦LEFT» JOIN u ON a.k = u.k «¦AND a.v <> u.v» «¦¦WHERE a.v IS DISTINCT FROM 3»",
	"SELECT «e.v¦e.v¦60 / e.v» AS x, «e.k¦u.v¦u.k» AS y FROM e «¦¦LEFT¦FULL» JOIN «u¦t u» ON «e.k = u.k¦e.k = u.v¦e.v = u.v¦e.k IS NOT DISTINCT FROM u.k¦60 / e.k = u.v» «¦WHERE e.v > 2»",
	"SELECT g.window_end AS x, «n¦n + u.v» AS y FROM (SELECT window_end, count(v) AS n FROM TUMBLE(w, at, INTERVAL '10 s') GROUP BY 1) g «¦LEFT» JOIN u ON n = «u.k¦u.v»",
	"SELECT «k¦-k» AS x, v AS y FROM e WHERE «¦NOT» EXISTS (SELECT FROM u WHERE u.k = e.k «¦¦AND u.v > e.v») «¦¦OR v = 1¦AND v > 2»",
	"SELECT «k¦k + 1» AS x, (SELECT «v¦max(v)» FROM u WHERE u.k = e.k) AS y FROM e",
	"SELECT «a.v¦u.v» AS x, «count(*)¦sum(a.v)¦sum(u.v)» AS y FROM e a JOIN u ON a.k = u.k GROUP BY a.v, u.v «¦HAVING count(*) > 1»",
	"SELECT «k¦k + 1» AS x, «v¦v + n::int» AS y FROM (SELECT k, v, «row_number¦row_number¦rank»() OVER (PARTITION BY k ORDER BY v DESC) n FROM «t¦e») r WHERE n <= «2¦2¦40»",
	"SELECT k AS x, «¦1 + ¦60 /» sum(v) OVER (PARTITION BY k ORDER BY v) AS y FROM «t¦e»",
	"SELECT «k¦-k» AS x, «v¦v + 1» AS y FROM (SELECT k, v FROM e «EXCEPT ALL¦EXCEPT ALL¦INTERSECT» SELECT k, v FROM u) d",
	"SELECT «g.k¦g.k + 1» AS x, «g.n¦g.n + u.v» AS y FROM (SELECT k, count(*) AS n FROM e GROUP BY k) g «JOIN u ON u.k = g.k¦LEFT JOIN u ON u.v = g.k¦JOIN t u ON u.k = g.k»",
	"SELECT k AS x, «n¦n - 1» AS y FROM (SELECT k, count(*) AS n FROM e GROUP BY k) g «¦ORDER BY n DESC, k LIMIT 2¦WHERE n > (SELECT avg(v) FROM u)¦UNION ALL SELECT k, v FROM u»",
	"SELECT k AS x, «v¦v + 1¦60 / v» AS y FROM e «¦WHERE v > 2¦WHERE v > 4¦WHERE v > 2 AND k < 3»",
	"WITH RECURSIVE r(k, n) AS (SELECT k, count(*) FROM e GROUP BY k UNION SELECT u.v, n FROM r JOIN u USING (k)) SELECT k AS x, «n¦n + 1» AS y FROM r «¦WHERE n > 3»",
	"WITH RECURSIVE r(k) AS (SELECT k FROM t UNION SELECT u.v FROM r JOIN u USING (k)) SELECT k % 3 AS x, «count(*)¦-count(*)» AS y FROM r GROUP BY 1",
	"SELECT window_end AS x, «count(*)¦count(*)¦count(*) + 1¦sum(v)» AS y FROM «TUMBLE(w, at, INTERVAL '10 s')¦HOP(w, at, INTERVAL '5 s', INTERVAL '10 s')» GROUP BY window_end «¦HAVING count(*) > 2¦HAVING count(*) > 4» «¦¦EMIT ON WINDOW CLOSE»",
	"SELECT window_end AS x, n AS y FROM (SELECT window_end, count(*) AS n FROM TUMBLE(w, at, INTERVAL '10 s') GROUP BY 1) g «¦WHERE n > 3¦WHERE n IN (SELECT v FROM u)¦ORDER BY n, 1 LIMIT 3»",
	"SELECT «window_end¦window_end + INTERVAL '1 s'» AS x, «count(*)¦-count(*)» AS y FROM SESSION(w, at, INTERVAL '4 s', k) GROUP BY k, window_end «¦HAVING count(*) > 1»",
	"SELECT a.at AS x, «b.v¦b.v + 1» AS y FROM w a «¦LEFT» JOIN w b ON a.k = b.k AND b.at BETWEEN a.at AND a.at + INTERVAL '5 s' «¦WHERE b.v > 2»",
	"SELECT at AS x, «n¦-n» AS y FROM (SELECT at, sum(v) OVER (PARTITION BY k ORDER BY at) AS n FROM w) o «¦WHERE n > 9»",
	"SELECT at AS x, «v::bigint¦count(*) OVER (PARTITION BY at)¦sum(v) OVER (ORDER BY at)» AS y FROM (SELECT at, v, rank() OVER (PARTITION BY k ORDER BY at) AS n FROM w) o WHERE n <= 4",
	"SELECT k AS x, «sum(n)¦sum(n) + 1» AS y FROM (SELECT k, count(*) AS n FROM TUMBLE(w, at, INTERVAL '10 s') GROUP BY k, window_end) g GROUP BY k «¦HAVING sum(n) > 5»",
	"SELECT k AS x, «count(*)¦2 * count(*)» AS y FROM e GROUP BY k «¦EMIT EVERY INTERVAL '1 hour'»",
}

var choice = regexp.MustCompile("«[^»]*»")

// A trial replaces the view v again and again, amid changes and crashes.
type trial struct {
	weir
	*rand.Rand
	family string
	// choices holds the present query's pick for each of the family's choices.
	choices []int
	disk    *simdisk.Disk
	seconds int
}

func TestReplacedViewsEqualFreshOnes(t *testing.T) {
	for f, family := range families {
		for seed := range *seeds {
			t.Run(fmt.Sprintf("family=%d/seed=%d", f, seed), func(t *testing.T) {
				t.Parallel()
				r := &trial{Rand: rand.New(rand.NewPCG(uint64(seed), uint64(f))), family: family, disk: simdisk.New(uint64(seed))}
				r.weir = weir{server.Start(t, r.options(t.TempDir())), t}
				r.run()
			})
		}
	}
}

func (r *trial) options(files string) engine.Options {
	return engine.Options{Dir: "/data", FS: r.disk, Files: files, Logger: slog.New(slog.DiscardHandler), Tuning: engine.Tuning{
		Workers: 1 + r.IntN(3), BatchRows: 1 << r.IntN(5), CacheBytes: []int64{-1, 1 << 20}[r.IntN(2)],
		CheckpointInterval: []time.Duration{time.Nanosecond, time.Hour}[r.IntN(2)], StepTime: oracle.RandomStepTime(r.Rand),
	}}
}

func (r *trial) run() {
	const file = "WITH (connector = 'file', path = 'e', idle_timeout = '1 hour') FORMAT PLAIN ENCODE JSON"
	r.produce()
	r.Exec(`CREATE TABLE t (k int, v int); CREATE TABLE u (k int, v int);
		CREATE SOURCE e (k int, v int, s text) WITH (connector = 'file', path = 'e') FORMAT PLAIN ENCODE JSON;
		CREATE SOURCE w (k int, v int, at timestamp, WATERMARK FOR at AS at - INTERVAL '2 s' ALLOWED LATENESS INTERVAL '3 s') ` + file)
	r.Exec(r.change() + r.change() + r.change())
	for range choice.FindAllString(r.family, -1) {
		r.choices = append(r.choices, r.IntN(60))
	}
	r.Exec("CREATE MATERIALIZED VIEW v WITH (on_error = 'skip') AS " + r.query())
	r.Exec("CREATE MATERIALIZED VIEW heard AS SELECT x, y, sum(weir_diff) AS copies FROM changes(v) GROUP BY x, y")
	for range 6 {
		r.choices[r.IntN(len(r.choices))] = r.IntN(60)
		r.replace()
		if r.IntN(3) == 0 {
			r.disk = r.disk.Crash()
			r.Options = r.options(r.Options.Files)
			r.Restart()
		}
		r.produce()
		r.Exec(r.change() + "FLUSH")
		r.verify()
	}
}

func (r *trial) query() string {
	i := -1
	return choice.ReplaceAllStringFunc(r.family, func(c string) string {
		i++
		all := strings.Split(strings.Trim(c, "«»"), "¦")
		return all[r.choices[i]%len(all)]
	})
}

// replace runs the replacement while the tables and the source change.
func (r *trial) replace() {
	r.t.Log(r.query())
	conn, done := r.Connect(), make(chan error)
	statement := "CREATE OR REPLACE MATERIALIZED VIEW v WITH (on_error = 'skip') AS " + r.query()
	r.produce()
	go func() {
		_, err := server.Query(r.t.Context(), conn, statement)
		done <- err
	}()
	for range r.IntN(8) {
		r.Exec(r.change())
	}
	err := <-done
	if server.Code(err) == "2BP01" { // the dependant relies on what the new query does not promise
		r.Exec("DROP MATERIALIZED VIEW heard")
		r.Exec(statement)
		r.Exec("CREATE MATERIALIZED VIEW heard AS SELECT x, y, sum(weir_diff) AS copies FROM changes(v) GROUP BY x, y")
	} else if err != nil {
		r.t.Fatal(err)
	}
}

// number returns a small one, or now and then NULL.
func (r *trial) number(below int) string {
	if r.IntN(8) == 0 {
		return "null"
	}
	return fmt.Sprint(r.IntN(below))
}

func (r *trial) change() string {
	table := []string{"t", "u"}[r.IntN(2)]
	switch r.IntN(5) {
	case 0:
		return fmt.Sprintf("DELETE FROM %s WHERE coalesce(v, 0) = %d; ", table, r.IntN(7))
	case 1:
		return fmt.Sprintf("UPDATE %s SET k = %s WHERE coalesce(k, 0) = %d; ", table, r.number(5), r.IntN(5))
	}
	var rows []string
	for range 1 + r.IntN(4) {
		rows = append(rows, "("+r.number(5)+", "+r.number(7)+")")
	}
	return "INSERT INTO " + table + " VALUES " + strings.Join(rows, ", ") + "; "
}

// produce appends to the source's file. Some of the times are late.
func (r *trial) produce() {
	var lines []byte
	for range 1 + r.IntN(10) {
		r.seconds += r.IntN(4)
		at := time.Unix(int64(1e9+r.seconds-r.IntN(7)), 0).UTC().Format(time.DateTime)
		lines = fmt.Appendf(lines, `{"k": %s, "v": %s, "s": "%c\u0001", "at": %q}`+"\n", r.number(5), r.number(7), 'a'+r.IntN(3), at)
	}
	appendFile(r.t, filepath.Join(r.Options.Files, "e"), lines)
}

func appendFile(t *testing.T, path string, data []byte) {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if _, err := f.Write(data); err != nil {
		t.Fatal(err)
	}
}

func (w weir) sorted(query string) []string { return slices.Sorted(slices.Values(w.Rows(query))) }

// verify compares the view, its failing rows and the sum of what its dependant has heard with a view made just now.
func (r *trial) verify() {
	r.Exec("CREATE MATERIALIZED VIEW fresh WITH (on_error = 'skip') AS " + r.query())
	r.Exec("FLUSH")
	for _, pair := range [][2]string{
		{"TABLE v", "TABLE fresh"},
		{"SELECT x, y, copies FROM heard WHERE copies <> 0", "SELECT x, y, count(*) FROM fresh GROUP BY x, y"},
		{"SELECT message, rows FROM weir.view_errors WHERE view = 'v'", "SELECT message, rows FROM weir.view_errors WHERE view = 'fresh'"},
	} {
		if got, want := r.sorted(pair[0]), r.sorted(pair[1]); !slices.Equal(got, want) {
			r.t.Fatalf("%s\ngot  %q\nwant %q", pair[0], got, want)
		}
	}
	r.Exec("DROP MATERIALIZED VIEW fresh")
}
