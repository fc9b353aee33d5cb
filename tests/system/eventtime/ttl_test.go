package eventtime_test

import (
	"testing"
	"time"

	"github.com/weirdb/weir/engine"
)

func TestTTLKeepsTheFarFutureAndExpiresTheFarPast(t *testing.T) {
	for _, zone := range []string{"UTC", "Pacific/Kiritimati", "America/Los_Angeles"} {
		for kind, far := range map[string]string{"date": "300000-01-01", "timestamp": "294246-12-31 23:59", "timestamptz": "294246-12-31 23:59+00"} {
			w := start(t, engine.Tuning{})
			w.Exec("SET timezone = '" + zone + "'; CREATE TABLE t (id int PRIMARY KEY, at " + kind + ") WITH (ttl = '900 years', ttl_column = 'at')")
			w.Exec("CREATE MATERIALIZED VIEW v WITH (ttl = '1 hour', ttl_column = 'at') AS TABLE t")
			w.Exec("INSERT INTO t VALUES (1, '" + far + "'), (2, 'infinity'), (3, NULL), (4, '-infinity'), (5, '4714-11-25 BC'), (6, '1500-01-01')")
			w.crash(24 * time.Hour)
			w.expect("SELECT id FROM t", "1", "2", "3", "6")
			w.expect("SELECT id FROM v", "1", "2", "3")
			w.Exec("DELETE FROM t WHERE id = 1; UPDATE t SET at = '-infinity' WHERE id = 2")
			w.expect("SELECT id FROM t UNION ALL SELECT id FROM v", "3", "3", "6")
		}
	}
}

func TestTTLCountsMonthsAndDaysByTheCalendar(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("SET timezone = 'Europe/Berlin'")
	w.Exec("CREATE TABLE monthly (at timestamptz) WITH (ttl = '1 month', ttl_column = 'at'); INSERT INTO monthly VALUES (now())")
	w.Exec("CREATE TABLE daily (at date) WITH (ttl = '1 day', ttl_column = 'at'); INSERT INTO daily VALUES ('2024-10-27')")
	w.Exec("CREATE TABLE yearly (at timestamptz) WITH (ttl = '1 year', ttl_column = 'at'); INSERT INTO yearly VALUES (now())")
	for _, c := range []struct{ table, end string }{{"monthly", "2024-06-01T12:00:00Z"}, {"daily", "2024-10-27T23:00:00Z"}, {"yearly", "2025-05-01T12:00:00Z"}} {
		w.setClock(c.end, -time.Microsecond)
		w.expect("SELECT count(*) FROM "+c.table, "1")
		w.crash(0)
		w.setClock(c.end, 0)
		w.expect("SELECT count(*) FROM "+c.table, "0")
	}
}
