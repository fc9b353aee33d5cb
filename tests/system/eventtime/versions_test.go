package eventtime_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

// refused checks that a statement fails with a SQLSTATE, and with a message that has the given text.
func (w *weir) refused(statement, code, text string) {
	w.t.Helper()
	_, err := server.Query(w.t.Context(), w.Conn, statement)
	if server.Code(err) != code || !strings.Contains(err.Error(), text) {
		w.t.Errorf("%s\ngot %v, want %s with %q", statement, err, code, text)
	}
}

// expectStateAtMost checks how many rows a view's operators store, once a restart has had them checkpointed.
func (w *weir) expectStateAtMost(view string, rows int) {
	w.t.Helper()
	w.Restart()
	w.expect(fmt.Sprintf("SELECT sum(state_rows) FROM weir.operators WHERE view = '%s' HAVING (sum(state_rows) <= %d) IS NOT TRUE", view, rows))
}

// temporalJoins pairs each form of the join with a query that gives its rows by looking each version up.
func temporalJoins() map[string][2]string {
	const (
		version = " LATERAL (SELECT * FROM timely_rates h WHERE h.k = o.k AND h.at <= o.at %s ORDER BY at DESC, id DESC LIMIT 1) r ON "
		columns = "SELECT o.id, o.at, r.rate FROM "
	)
	joins := map[string][2]string{}
	for _, how := range []string{"JOIN", "LEFT JOIN"} {
		add := func(name, right, before, after string) {
			joins[name+strings.ToLower(how[:1])] = [2]string{
				columns + "orders o " + how + " " + right,
				columns + "timely_orders o " + how + fmt.Sprintf(version, before) + after,
			}
		}
		add("stream", "rates FOR SYSTEM_TIME AS OF o.at r ON r.k = o.k", "", "true")
		add("tested", "rates FOR SYSTEM_TIME AS OF o.at AS r ON r.k = o.k AND r.rate > o.id % 5 AND r.rate <> 3", "", "r.rate > o.id % 5 AND r.rate <> 3")
		add("filtered", "nonzero FOR SYSTEM_TIME AS OF o.at r USING (k)", "AND rate > 0", "true")
		add("latest", "latest FOR SYSTEM_TIME AS OF o.at r ON r.k = o.k", "", "true")
		add("stored", "stored FOR SYSTEM_TIME AS OF o.at r ON r.k = o.k", "", "true")
		add("live", "live FOR SYSTEM_TIME AS OF o.at r ON r.k = o.k AND r.share > 20", "", "r.rate > 0 AND r.rate < 5")
	}
	return joins
}

func TestTemporalJoinsMeetTheVersionOfTheirTime(t *testing.T) {
	const keys = 3
	for seed := range max(*seeds/6, 2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 2))
			w := start(t, randomTuning(r))
			watermark := fmt.Sprintf("WATERMARK FOR at AS at - INTERVAL '3 s' ALLOWED LATENESS INTERVAL '%d s'", seed%2*4)
			w.Exec("CREATE TABLE orders (id int, k int, at timestamp, " + watermark + ") APPEND ONLY")
			w.Exec("CREATE TABLE rates (id int, k int, rate int, at timestamp, " + watermark + ") APPEND ONLY")
			w.Exec(`CREATE VIEW nonzero AS SELECT * FROM rates WHERE rate > 0;
				CREATE VIEW latest AS SELECT k, rate FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY at DESC) AS n FROM rates) WHERE n = 1;
				CREATE MATERIALIZED VIEW stored AS SELECT * FROM rates QUALIFY row_number() OVER (PARTITION BY k ORDER BY at DESC) = 1;
				CREATE VIEW live AS SELECT k, rate, 100 / rate AS share FROM (SELECT DISTINCT ON (k) * FROM rates ORDER BY k, at DESC, id DESC) WHERE rate > 0`)
			joins := temporalJoins()
			for name, join := range joins {
				w.Exec(fmt.Sprintf("CREATE MATERIALIZED VIEW %[1]s AS %[2]s; CREATE MATERIALIZED VIEW closed_%[1]s AS %[2]s EMIT ON WINDOW CLOSE", name, join[0]))
			}
			for id := 0; id < 100; id += 5 {
				var orders, rates []string
				for i := id; i < id+5; i++ {
					at := stamp(i - r.IntN(4)*r.IntN(6))
					orders = append(orders, fmt.Sprintf("(%d, nullif(%d, %d), '%s')", i, r.IntN(keys+1), keys, at))
					// The fraction keeps two versions from having one time.
					rates = append(rates, fmt.Sprintf("(%d, %d, %d, timestamp '%s' + INTERVAL '%d ms')", i, r.IntN(keys), r.IntN(8), stamp(i-r.IntN(4)*r.IntN(6)), i))
				}
				w.Exec("INSERT INTO orders VALUES " + strings.Join(orders, ", "))
				w.Exec("INSERT INTO rates VALUES " + strings.Join(rates, ", "))
				if r.IntN(10) == 0 {
					w.crash(0)
				}
			}
			w.Exec(fmt.Sprintf("INSERT INTO orders VALUES (-1, 0, '%[1]s'); INSERT INTO rates VALUES (-1, 0, 1, '%[1]s')", stamp(1000)))
			for name, join := range joins {
				timely := func(view string) string {
					late := "SELECT (data->>'id')::int FROM weir.late_rows WHERE view = '" + view + "' AND source = "
					return fmt.Sprintf("WITH timely_orders AS (SELECT * FROM orders WHERE id NOT IN (%[1]s 'orders')), "+
						"timely_rates AS (SELECT * FROM rates WHERE id NOT IN (%[1]s 'rates')) %s", late, join[1])
				}
				w.expectSame("TABLE "+name, timely(name))
				w.expectSame("TABLE closed_"+name, timely("closed_"+name)+" WHERE o.id >= 0")
				w.expectSame(join[0], timely("none"))
			}
			w.expect("SELECT count(*) > 0 FROM weir.late_rows", "t")
			// What is left is each key's last version, the two open rows, and the reminders of those.
			w.expectStateAtMost("streaml", keys+8)
			w.expectStateAtMost("closed_livej", keys+10)
		})
	}
}

func TestTemporalJoinRecordsTheVersionsOfAKeyedTable(t *testing.T) {
	const join = "SELECT id, rate FROM orders o LEFT JOIN rates FOR SYSTEM_TIME AS OF o.at r ON r.currency = o.currency"
	w := start(t, engine.Tuning{})
	var notices []string
	w.OnNotice = func(n *pgconn.Notice) { notices = append(notices, n.Message) }
	expectWarning := func() {
		t.Helper()
		if !slices.Contains(notices, `table "rates" keeps only the present version of each row`) {
			t.Errorf("the notices are %q", notices)
		}
		notices = nil
	}
	w.Exec(`CREATE TABLE orders (id int PRIMARY KEY, currency text, at timestamp);
		CREATE TABLE rates (currency text PRIMARY KEY, rate int, since timestamp, note text);
		INSERT INTO rates VALUES ('EUR', 5, '2024-01-10'); INSERT INTO orders VALUES (1, 'EUR', '2024-01-05'), (2, 'EUR', '2024-01-15'), (3, 'EUR', '2024-01-25')`)
	w.Exec("CREATE MATERIALIZED VIEW priced AS " + join)
	expectWarning()
	w.expect("TABLE priced", "1|NULL", "2|5", "3|5")

	w.Exec("UPDATE rates SET rate = 4, since = '2024-01-20'")
	w.Exec("UPDATE rates SET rate = 3")
	w.Exec("UPDATE rates SET note = 'unread'")
	w.crash(0)
	w.Exec("INSERT INTO orders VALUES (4, 'EUR', '2024-01-19')")
	w.expect("TABLE priced", "1|NULL", "2|5", "3|3", "4|5")
	w.expect(join, "1|NULL", "2|NULL", "3|3", "4|NULL")
	expectWarning()
	w.Exec("CREATE TABLE copied AS " + join)
	expectWarning()
	w.Exec("BEGIN; DECLARE changes CURSOR FOR SUBSCRIBE (" + join + "); FETCH 1 changes; ROLLBACK")
	expectWarning()

	w.Exec("DELETE FROM rates")
	w.Exec("INSERT INTO orders VALUES (5, 'EUR', '2024-01-26'), (6, 'EUR', '2024-02-02'); DELETE FROM orders WHERE id = 2")
	w.Exec("INSERT INTO rates VALUES ('EUR', 9, '2024-02-01')")
	w.expect("TABLE priced", "1|NULL", "3|3", "4|5", "5|NULL", "6|9")

	w.refused("ALTER MATERIALIZED VIEW priced REBUILD", "55000", "history that is gone")
	w.Exec("ALTER TABLE rates DROP note; ALTER TABLE rates ADD checked timestamp")
	w.refused("ALTER TABLE rates DROP since", "2BP01", "")
	w.Exec("ALTER TABLE rates DROP checked")
	w.Exec("CREATE OR REPLACE MATERIALIZED VIEW priced AS " + join + " WHERE rate IS DISTINCT FROM 9")
	w.expect("TABLE priced", "1|NULL", "3|3", "4|5", "5|NULL")
}

func TestTemporalJoinWarnsOfAConstantThatIsNoKey(t *testing.T) {
	w := start(t, engine.Tuning{})
	warned := false
	w.OnNotice = func(n *pgconn.Notice) { warned = warned || strings.Contains(n.Message, "compared with a constant") }
	w.Exec(`CREATE TABLE orders (id int, at timestamp); CREATE TABLE rates (currency text, rate int, at timestamp) APPEND ONLY;
		INSERT INTO orders VALUES (1, '2024-01-15'); INSERT INTO rates VALUES ('EUR', 5, '2024-01-10'), ('USD', 7, '2024-01-12')`)
	const join = "SELECT id, rate FROM orders o LEFT JOIN %s FOR SYSTEM_TIME AS OF o.at r ON r.currency = 'EUR'"
	w.expect("WITH latest AS (SELECT DISTINCT ON (currency) * FROM rates ORDER BY currency, at DESC) "+fmt.Sprintf(join, "latest"), "1|5")
	if warned {
		t.Error("a deduplication's key may be a constant, but the join has warned")
	}
	w.expect(fmt.Sprintf(join, "rates"), "1|NULL")
	if !warned {
		t.Error("the join has not warned")
	}
	w.refused(fmt.Sprintf(join, "rates")+" AND rate IN (SELECT id FROM orders)", "0A000", "a subquery in the condition")
}

func TestTemporalJoinSeesEveryMessageOfAnUpsertTopic(t *testing.T) {
	w, broker := start(t, engine.Tuning{}), kafka.Fake(t)
	w.Exec("CREATE TABLE rates (k int PRIMARY KEY, rate int, at timestamp) WITH (" + broker.CreateTopic(t, "rates", 1) + ") FORMAT PLAIN ENCODE JSON")
	w.Exec("CREATE TABLE orders (id int, k int, at timestamp)")
	w.Exec("CREATE MATERIALIZED VIEW priced AS SELECT id, rate FROM orders o JOIN rates FOR SYSTEM_TIME AS OF o.at USING (k)")
	var messages, want []string
	for i := range 50 {
		messages = append(messages, fmt.Sprintf(`{"k": 1, "rate": %d, "at": %q}`, 100-i, stamp(2*i)))
		w.Exec(fmt.Sprintf("INSERT INTO orders VALUES (%d, 1, '%s')", i, stamp(2*i+1)))
		want = append(want, fmt.Sprint(i, "|", 100-i))
	}
	broker.Produce(t, "rates", 0, messages...)
	w.pass(0)
	w.expect("TABLE priced", want...)
}

func TestARetractionTakesBackItsOwnLookup(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("CREATE TABLE orders (id int, k int, note text); CREATE TABLE rates (k int PRIMARY KEY, rate int); INSERT INTO rates VALUES (1, 10)")
	// The view shows nothing that tells the orders apart.
	w.Exec("CREATE MATERIALIZED VIEW priced AS SELECT rate FROM orders JOIN rates FOR SYSTEM_TIME AS OF PROCTIME() USING (k)")
	for id := range 3 {
		w.Exec(fmt.Sprintf("INSERT INTO orders VALUES (%d, 1)", id))
		w.Exec("UPDATE rates SET rate = rate + 10")
	}
	w.crash(0)
	w.Exec("DELETE FROM orders WHERE id = 1")
	w.Exec("UPDATE orders SET note = 'unread'")
	w.expect("TABLE priced", "10", "30")
	w.Exec("UPDATE orders SET k = 2 WHERE id = 0")
	w.Exec("UPDATE orders SET k = 1 WHERE id = 0")
	w.expect("TABLE priced", "30", "40")
	w.Exec("DELETE FROM orders")
	w.expectStateAtMost("priced", 1)
}

func TestDeduplicationWithinATimeKeepsNoOldID(t *testing.T) {
	const lagged = "SELECT id, at FROM (SELECT *, lag(at) OVER (PARTITION BY id ORDER BY at) AS previous FROM e) WHERE "
	w := start(t, engine.Tuning{})
	w.Exec("CREATE TABLE e (id int, at timestamptz, WATERMARK FOR at AS at - INTERVAL '5 s') APPEND ONLY")
	conditions := []string{
		"coalesce(at - previous > INTERVAL '10 s', true)",
		"(at <= previous + INTERVAL '10 s') IS NOT TRUE",
		"(previous < at - INTERVAL '10 s') IS NOT FALSE",
		"at IS NOT NULL AND (previous IS NULL OR at >= previous + INTERVAL '10 s')",
	}
	for i, condition := range conditions {
		w.Exec(fmt.Sprint("CREATE MATERIALIZED VIEW v", i, " AS ", lagged, condition))
	}
	// A row with no time follows any earlier row of its id, so this view must keep them.
	const timeless = lagged + "previous IS NULL OR at > previous + INTERVAL '10 s'"
	w.Exec("CREATE MATERIALIZED VIEW kept AS " + timeless)
	w.Exec("CREATE MATERIALIZED VIEW closed AS " + timeless + " EMIT ON WINDOW CLOSE")
	r := rand.New(rand.NewPCG(1, 3))
	for second := 0; second < 200; second += 4 {
		var rows []string
		for range 6 {
			rows = append(rows, fmt.Sprintf("(%d, '%s')", second/8+r.IntN(6), stamp(second+r.IntN(5))))
		}
		w.Exec("INSERT INTO e VALUES " + strings.Join(rows, ", ") + ", " + rows[0])
		if second == 100 {
			w.crash(0)
		}
	}
	w.Exec("INSERT INTO e VALUES (-1, '" + stamp(1000) + "')")
	w.Exec("INSERT INTO e VALUES (3, NULL)")
	w.expectSame("TABLE kept", timeless)
	w.expectSame("TABLE closed", "SELECT * FROM kept WHERE id >= 0")
	w.expectStateAtMost("closed", 6)
	for i, condition := range conditions {
		w.expectSame(fmt.Sprint("TABLE v", i), lagged+condition)
		w.expectStateAtMost(fmt.Sprint("v", i), 5)
	}
}

func TestTemporalJoinFollowsAMaterializedDeduplication(t *testing.T) {
	const latest = "MATERIALIZED VIEW latest AS SELECT DISTINCT ON (k) k, rate FROM rates %s ORDER BY k, at DESC"
	w := start(t, engine.Tuning{})
	w.Exec("CREATE TABLE orders (id int, k int, at timestamp); CREATE TABLE rates (k int, rate int, at timestamp) APPEND ONLY")
	w.Exec("INSERT INTO rates VALUES (1, 10, '2024-01-10'), (1, 0, '2024-01-20'), (1, 30, '2024-01-30')")
	w.Exec("INSERT INTO orders VALUES (1, 1, '2024-01-15'), (2, 1, '2024-01-25')")
	w.Exec("CREATE " + fmt.Sprintf(latest, ""))
	w.Exec("CREATE VIEW joined AS SELECT id, rate FROM orders o JOIN latest FOR SYSTEM_TIME AS OF o.at USING (k)")
	w.Exec("CREATE MATERIALIZED VIEW priced AS SELECT * FROM joined WHERE EXISTS (TABLE latest)")
	w.expect("TABLE priced", "1|10", "2|0")
	w.Exec("CREATE OR REPLACE " + fmt.Sprintf(latest, "WHERE rate > 0"))
	w.expect("TABLE priced", "1|10", "2|10")
	w.Exec("ALTER TABLE rates RENAME rate TO price; ALTER TABLE rates ALTER k TYPE bigint")
	w.crash(0)
	w.Exec("INSERT INTO rates VALUES (1, 22, '2024-01-22')")
	w.Exec("ALTER MATERIALIZED VIEW latest REBUILD")
	w.Exec("ALTER MATERIALIZED VIEW priced REBUILD")
	w.expect("TABLE priced", "1|10", "2|22")
	w.refused("CREATE OR REPLACE MATERIALIZED VIEW latest AS SELECT k, max(price) AS rate FROM rates GROUP BY k", "2BP01", "priced")
	w.refused("DROP MATERIALIZED VIEW latest", "2BP01", "")
}

func TestABoundOnTheCurrentTimeMayHaveAlternatives(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec(`SET timezone = 'Europe/Berlin'; CREATE TABLE e (id int, at timestamptz);
		INSERT INTO e SELECT n, CASE WHEN n % 5 > 0 THEN now() + n * INTERVAL '5 hours' END FROM generate_series(-10, 10) n`)
	conditions := []string{
		"at IS NULL OR at > now()", "at + INTERVAL '1 hour' <= now() OR id % 3 = 0 OR id = 7",
		"at > now() - INTERVAL '1 day' OR id < -7", "nullif(id, 2) > 6 OR at::date < current_date", "id = -9 OR at >= date_trunc('day', now())",
	}
	for i, condition := range conditions {
		w.Exec(fmt.Sprint("CREATE MATERIALIZED VIEW v", i, " AS SELECT id FROM e WHERE ", condition))
	}
	for round := range 8 {
		w.pass(7 * time.Hour)
		w.Exec(fmt.Sprint("UPDATE e SET id = -id WHERE abs(id) = ", round+2))
		for i, condition := range conditions {
			w.expectSame(fmt.Sprint("TABLE v", i), "SELECT id FROM e WHERE "+condition)
		}
	}
}

func TestTemporalJoinDoesNotChooseBetweenADateAndATimestamp(t *testing.T) {
	const join = "SELECT id, rate FROM orders o JOIN rates FOR SYSTEM_TIME AS OF o.at r ON r.k = o.k"
	w := start(t, engine.Tuning{})
	w.Exec(`CREATE TABLE orders (id int, k int, at timestamp); CREATE TABLE rates (k int, rate int, valid_from date, loaded timestamp);
		INSERT INTO rates VALUES (1, 10, '2024-01-01', '2024-01-14'), (1, 20, '2024-01-10', '2024-01-02');
		INSERT INTO orders VALUES (1, 1, '2024-01-09 23:59'), (2, 1, '2024-01-15')`)
	w.refused(join, "42702", "cannot tell which column")
	w.Exec("CREATE MATERIALIZED VIEW priced AS " + join + " AND r.valid_from <= o.at")
	w.expect("TABLE priced", "1|10", "2|20")
	w.expect(join+" AND o.at >= r.loaded", "1|20", "2|10")
}

func TestAnUpdateOfAKeyedTableReachesLeftRowsOfAnyAge(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec(`CREATE TABLE orders (id int, k int, at timestamp, WATERMARK FOR at AS at) APPEND ONLY;
		CREATE TABLE rates (k int PRIMARY KEY, rate int, since timestamp);
		CREATE MATERIALIZED VIEW priced AS SELECT id, rate FROM orders o JOIN rates FOR SYSTEM_TIME AS OF o.at USING (k)`)
	w.Exec("INSERT INTO orders VALUES (1, 1, '2024-01-01 10:00')")
	w.Exec("INSERT INTO orders VALUES (2, 1, '2024-01-01 20:00')")
	w.Exec("INSERT INTO rates VALUES (1, 10, '2024-01-01 09:00')")
	w.expect("TABLE priced", "1|10", "2|10")
	w.Exec("UPDATE rates SET rate = 11")
	w.expect("TABLE priced", "1|11", "2|11")
}

func TestAnOrderByProcessingTimeAloneIsWarnedOf(t *testing.T) {
	w := start(t, engine.Tuning{})
	warned := false
	w.OnNotice = func(n *pgconn.Notice) { warned = warned || strings.Contains(n.Message, "not the order of arrival") }
	w.Exec("CREATE TABLE e (id int, n serial, seen timestamptz AS proctime()) APPEND ONLY")
	for i, c := range []struct {
		query string
		warns bool
	}{
		{"SELECT n FROM e QUALIFY row_number() OVER (PARTITION BY id ORDER BY seen DESC) = 1", true},
		{"SELECT n FROM e QUALIFY row_number() OVER (PARTITION BY id ORDER BY seen DESC, n DESC) = 1", false},
		{"SELECT * FROM e MATCH_RECOGNIZE (ORDER BY seen MEASURES b.n AS n PATTERN (a b))", true},
		{"SELECT * FROM e MATCH_RECOGNIZE (ORDER BY seen, n MEASURES b.n AS n PATTERN (a b))", false},
	} {
		warned = false
		w.Exec(fmt.Sprint("CREATE MATERIALIZED VIEW v", i, " AS ", c.query))
		if warned != c.warns {
			t.Errorf("%s\ngot a warning: %t", c.query, warned)
		}
	}
}
