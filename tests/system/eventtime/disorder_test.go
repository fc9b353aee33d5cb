package eventtime_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/tests/rig/kafka"
)

// A ledger is a view in which each input row can be found by its id.
type ledger struct {
	name, definition string
	// ids lists the ids of the rows that the view has in full, if not its column id.
	ids string
	// complete says that the view has no operator that closes, and so gets every row.
	complete bool
	// inputs gives the rows that it should account for, if not those of a.
	inputs string
}

func ledgers() []ledger {
	const (
		lists  = "SELECT window_start, window_end, array_agg(id ORDER BY id) AS ids FROM %s GROUP BY 1, 2"
		listed = "SELECT unnest(ids) FROM %s"
		both   = "SELECT id FROM a UNION ALL SELECT id FROM b"
		strict = "WITH (allowed_lateness = '0') "
	)
	tumble := func(input string) string { return fmt.Sprintf(lists, "TUMBLE("+input+", at, INTERVAL '10 s')") }
	return []ledger{
		{name: "copied", definition: "AS TABLE a", complete: true},
		{name: "merged", definition: "AS TABLE a UNION ALL TABLE b", complete: true, inputs: both},
		{name: "shares", definition: "AS SELECT id, at, cume_dist() OVER (PARTITION BY k ORDER BY at) FROM a", complete: true},
		{name: "tumbled", definition: "AS " + tumble("a"), ids: listed},
		{name: "closed", definition: "AS " + tumble("a") + " EMIT ON WINDOW CLOSE", ids: listed},
		{name: "once", definition: strict + "AS " + tumble("a") + " EMIT ON WINDOW CLOSE", ids: listed},
		{name: "stacked", definition: "AS " + tumble("copied") + " EMIT ON WINDOW CLOSE", ids: listed},
		{name: "stacked_once", definition: strict + "AS " + tumble("copied") + " EMIT ON WINDOW CLOSE", ids: listed},
		{name: "united", definition: "AS " + tumble("two") + " EMIT ON WINDOW CLOSE", ids: listed, inputs: both},
		{name: "on_merged", definition: "AS " + tumble("merged"), ids: listed, inputs: both},
		{name: "deduplicated", definition: "AS " + tumble("firsts") + " EMIT ON WINDOW CLOSE", ids: listed},
		{name: "sessions", definition: "AS " + fmt.Sprintf(lists, "SESSION(a, at, INTERVAL '2 s', k)") + ", k", ids: listed},
		{
			name: "hopped", ids: "SELECT id FROM %s GROUP BY id HAVING count(*) = 3 AND sum(count) = 3",
			definition: "AS SELECT window_end, id, count(*) FROM HOP(a, at, INTERVAL '4 s', INTERVAL '12 s') GROUP BY 1, 2 EMIT ON WINDOW CLOSE",
		},
		{name: "running", definition: "AS SELECT id, sum(k) OVER (PARTITION BY k ORDER BY at, id ROWS 2 PRECEDING) FROM a"},
		{name: "nearest", definition: "AS SELECT a.id, b.at FROM a ASOF LEFT JOIN b ON a.k = b.k AND a.at >= b.at"},
		{
			name: "nearby", ids: "SELECT DISTINCT id FROM %s",
			definition: "AS SELECT a.id, b.id AS other FROM a LEFT JOIN b ON a.k = b.k AND b.at BETWEEN a.at AND a.at + INTERVAL '3 s' EMIT ON WINDOW CLOSE",
		},
	}
}

// A disorder writes rows out of order to a, a topic of three partitions, and to b, a topic or a table.
type disorder struct {
	*rand.Rand
	w      *weir
	broker *kafka.Broker
	bTable bool
	// present is the true time, in seconds, and sent the last id.
	present, sent int
}

// write sends rows with the given times to a partition of a, or if that is negative to b.
func (d *disorder) write(partition int, seconds ...int) {
	var messages, values []string
	for _, second := range seconds {
		d.sent++
		k := d.IntN(3)
		messages = append(messages, fmt.Sprintf(`{"id": %d, "k": %d, "at": %q}`, d.sent, k, stamp(second)))
		values = append(values, fmt.Sprintf("(%d, %d, '%s')", d.sent, k, stamp(second)))
	}
	switch {
	case partition >= 0:
		d.broker.Produce(d.w.t, "a", int32(partition), messages...)
	case d.bTable:
		d.w.Exec("INSERT INTO b VALUES " + strings.Join(values, ", "))
	default:
		d.broker.Produce(d.w.t, "b", 0, messages...)
	}
}

// burst returns times near the present. Some are far behind it, and one amid the others may be a month ahead.
func (d *disorder) burst() (seconds []int) {
	for range 3 + d.IntN(10) {
		d.present += d.IntN(3)
		seconds = append(seconds, d.present-d.IntN(4)*d.IntN(4)*d.IntN(8))
	}
	if d.IntN(4) == 0 {
		seconds[1] = d.present + 30*24*3600
	}
	return seconds
}

func (d *disorder) round() {
	for partition := -1; partition < partitions; partition++ {
		if d.IntN(5) < 3 {
			d.write(partition, d.burst()...)
		}
	}
	d.w.pass(0)
	d.w.pass([]time.Duration{time.Second, 20 * time.Second, 40 * time.Second}[d.IntN(3)])
}

// check requires each of a view's rows to be in it or in weir.late_rows, and not both. It returns the number of late ones.
func (l ledger) check(w *weir, last int) int {
	w.t.Helper()
	inputs := cmp.Or(l.inputs, "SELECT id FROM a")
	late := fmt.Sprintf("SELECT (data->>'id')::int FROM weir.late_rows WHERE view = '%s' AND (data->>'id')::int IN (%s)", l.name, inputs)
	found := fmt.Sprintf(cmp.Or(l.ids, "SELECT id FROM %s"), l.name)
	w.expect(fmt.Sprintf("SELECT id FROM (%s UNION ALL %s) q (id) WHERE id <= %d", found, late, last),
		w.Rows(fmt.Sprintf("SELECT id FROM (%s) q WHERE id <= %d", inputs, last))...)
	if l.complete {
		w.expect(late)
	}
	return len(w.Rows(late))
}

func TestEachRowIsInItsViewOrInLateRowsAndARebuildAgrees(t *testing.T) {
	late := map[string]int{}
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 1))
			w := start(t, randomTuning(r))
			d := &disorder{Rand: r, w: w, broker: kafka.Fake(t), bTable: r.IntN(2) == 0}
			columns := fmt.Sprintf("(id int, k int, at timestamp, WATERMARK FOR at AS at - INTERVAL '2 s' ALLOWED LATENESS INTERVAL '%d s')", r.IntN(2)*5)
			w.Exec(fmt.Sprintf("CREATE SOURCE a %s WITH (%s) FORMAT PLAIN ENCODE JSON", columns, d.broker.CreateTopic(t, "a", partitions)))
			if d.bTable {
				w.Exec("CREATE TABLE b " + columns + " APPEND ONLY")
			} else {
				w.Exec(fmt.Sprintf("CREATE SOURCE b %s WITH (%s) FORMAT PLAIN ENCODE JSON", columns, d.broker.CreateTopic(t, "b", 1)))
			}
			w.Exec("CREATE VIEW two AS TABLE a UNION ALL TABLE b; CREATE VIEW firsts AS SELECT DISTINCT ON (id) * FROM a ORDER BY id, at")
			all := ledgers()
			for _, l := range all {
				w.Exec("CREATE MATERIALIZED VIEW " + l.name + " " + l.definition)
			}
			for range 12 {
				d.round()
				if r.IntN(4) == 0 {
					w.Options.Tuning = randomTuning(r)
					w.crash(0)
				}
			}
			// Two rows far ahead in every partition close all windows, those of the outliers too.
			last := d.sent
			for partition := -1; partition < partitions; partition++ {
				d.write(partition, 60*24*3600, 60*24*3600)
			}
			w.pass(0)
			for _, l := range all {
				late[l.name] += l.check(w, last)
			}
			for _, l := range all {
				log := fmt.Sprintf("SELECT source, event_time, data FROM weir.late_rows WHERE view = '%s'", l.name)
				rows, logged := w.Rows("TABLE "+l.name), w.Rows(log)
				w.Exec("ALTER MATERIALIZED VIEW " + l.name + " REBUILD")
				w.expect("TABLE "+l.name, rows...)
				w.expect(log, logged...)
			}
		})
	}
	for _, l := range ledgers() {
		if !l.complete && late[l.name] == 0 && !t.Failed() {
			t.Errorf("no row was late for %s", l.name)
		}
	}
}
