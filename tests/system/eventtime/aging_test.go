package eventtime_test

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/kafka"
)

func TestRowsOfATableExpireAlsoAfterDowntime(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("CREATE TABLE carts (id int PRIMARY KEY, seen timestamptz) WITH (ttl = '7 days', ttl_column = 'seen')")
	w.Exec("CREATE INDEX ON carts (seen)")
	w.Exec("CREATE MATERIALIZED VIEW open AS SELECT count(*) FROM carts")
	w.Exec("INSERT INTO carts VALUES (1, now()), (2, now()), (3, NULL), (4, 'infinity'), (5, now() - INTERVAL '8 days')")
	w.pass(24 * time.Hour)
	w.Exec("UPDATE carts SET seen = now() WHERE id = 2")
	w.Exec("ALTER TABLE carts RENAME seen TO touched; ALTER TABLE carts ADD note text")
	w.expect("TABLE open", "4")
	w.crash(6 * 24 * time.Hour)
	w.pass(0)
	w.expect("SELECT id, count FROM carts, open", "2|3", "3|3", "4|3")
	w.Exec("INSERT INTO carts VALUES (1, now(), 'again')")
	w.pass(24 * time.Hour)
	w.expect("SELECT id, note FROM carts WHERE touched < '2030-01-01'", "1|again")
}

func TestExpiryRetractsUnlessToldNotTo(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("CREATE TABLE e (at timestamptz) APPEND ONLY")
	w.Exec("CREATE MATERIALIZED VIEW retracting WITH (ttl = '1 hour', ttl_column = 'at') AS TABLE e")
	w.Exec("CREATE MATERIALIZED VIEW silent WITH (ttl = '1 hour', ttl_column = 'at', ttl_retract = false) AS TABLE e")
	w.Exec("CREATE MATERIALIZED VIEW seen AS SELECT (SELECT max(at) FROM retracting) AS latest, (SELECT count(*) FROM silent)")
	w.Exec("INSERT INTO e VALUES (now()), (now())")
	w.expect("TABLE seen", "2024-05-01 12:00:00+00|2")
	w.pass(time.Hour)
	w.expect("TABLE seen", "NULL|2")
	w.expect("TABLE retracting UNION ALL TABLE silent")
}

func TestNowFilterLetsRowsInAndOut(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("CREATE TABLE e (id int, at timestamptz)")
	w.Exec("INSERT INTO e SELECT n, now() + n * INTERVAL '1 hour' FROM generate_series(-2, 100) n")
	w.Exec("CREATE MATERIALIZED VIEW recent AS SELECT id FROM e WHERE at > now() - INTERVAL '2 hours' AND at <= now()")
	w.expect("TABLE recent", "-1", "0")
	w.pass(time.Hour)
	w.Exec("DELETE FROM e WHERE id IN (0, 50)")
	w.expect("TABLE recent", "1")
	w.crash(50 * time.Hour)
	w.pass(0)
	w.expect("TABLE recent", "51")
}

func TestViewsFollowTheCalendar(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("SET timezone = 'Asia/Kolkata'; CREATE TABLE e (id int, at timestamptz, day date)")
	w.Exec("INSERT INTO e SELECT n, at, at FROM generate_series(-40, 40) n, LATERAL (SELECT current_date + n * INTERVAL '6 hours' AS at) t")
	w.Exec("INSERT INTO e VALUES (98, NULL, NULL), (99, 'infinity', 'infinity')")
	var queries []string
	for _, op := range []string{"<", "<=", "=", ">=", ">"} {
		for _, c := range []string{
			"day ? current_date - 2", "at ? current_date", "at ? current_date - INTERVAL '30 hours'", "day ? (now() - INTERVAL '5 hours')::date",
			"at ? date_trunc('hour', now())", "day ? date_trunc('week', current_date + 1)",
		} {
			query := "SELECT id FROM e WHERE " + strings.Replace(c, "?", op, 1)
			w.Exec("CREATE MATERIALIZED VIEW v" + strconv.Itoa(len(queries)) + " AS " + query)
			queries = append(queries, query)
		}
	}
	// The first pass ends exactly at midnight.
	for _, d := range []time.Duration{0, 6*time.Hour + 30*time.Minute, 5 * time.Hour, 19*time.Hour - time.Second, 70 * time.Hour} {
		w.pass(d)
		for i, query := range queries {
			view := "TABLE v" + strconv.Itoa(i)
			w.expect("(" + view + " EXCEPT ALL " + query + ") UNION ALL (" + query + " EXCEPT ALL " + view + ")")
		}
	}
}

func TestEmitEveryHoldsChangesBack(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("CREATE TABLE e (n int)")
	w.Exec("CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM e EMIT EVERY INTERVAL '30 seconds'")
	w.Exec("INSERT INTO e VALUES (1)")
	w.crash(0)
	w.Exec("INSERT INTO e VALUES (2)")
	w.expect("TABLE total", "NULL")
	w.elapsed.Add(int64(30 * time.Second))
	w.Exec("INSERT INTO e VALUES (0)")
	w.expect("TABLE total", "3")
	w.Exec("INSERT INTO e VALUES (4)")
	w.expect("TABLE total", "3")
	w.Exec("FLUSH")
	w.expect("TABLE total", "7")
}

func TestLookupSeesTheTableAsItWas(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("CREATE TABLE orders (id int, currency text) APPEND ONLY; CREATE TABLE rates (currency text PRIMARY KEY, rate int)")
	w.Exec("INSERT INTO orders VALUES (1, 'EUR'); INSERT INTO rates VALUES ('EUR', 10)")
	w.Exec("CREATE MATERIALIZED VIEW priced AS SELECT id, rate FROM orders o JOIN rates FOR SYSTEM_TIME AS OF PROCTIME() r ON r.currency = o.currency")
	w.Exec("UPDATE rates SET rate = 20")
	w.Exec("INSERT INTO orders VALUES (2, 'EUR')")
	w.crash(0)
	w.expect("TABLE priced", "1|10", "2|20")
}

func TestALookupBuiltOverABusySourceFindsEveryRow(t *testing.T) {
	w, broker := start(t, engine.Tuning{BatchRows: 1}), kafka.Fake(t)
	w.Exec("CREATE SOURCE orders (k int) WITH (" + broker.CreateTopic(t, "orders", 1) + ") FORMAT PLAIN ENCODE JSON")
	w.Exec("CREATE TABLE rates (k int PRIMARY KEY); INSERT INTO rates SELECT generate_series(1, 20000)")
	w.Exec("CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM orders")
	ctx, stop := context.WithCancel(t.Context())
	client, stopped := broker.Client(t, kgo.ProducerLinger(0)), make(chan struct{})
	go func() {
		defer close(stopped)
		for ctx.Err() == nil {
			client.ProduceSync(t.Context(), &kgo.Record{Topic: "orders", Value: []byte(`{"k": 20000}`)})
		}
	}()
	w.Exec("CREATE MATERIALIZED VIEW priced AS SELECT count(*) FROM orders o JOIN rates FOR SYSTEM_TIME AS OF PROCTIME() r ON r.k = o.k")
	stop()
	<-stopped
	w.pass(0)
	w.expect("SELECT total.count - priced.count FROM total, priced", "0")
}
