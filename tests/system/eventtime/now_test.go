package eventtime_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/engine"
)

// setClock moves the clock to an instant, in RFC 3339, plus an offset, and waits for what follows from that.
func (w *weir) setClock(instant string, offset time.Duration) {
	w.t.Helper()
	at, err := time.Parse(time.RFC3339, instant)
	if err != nil {
		w.t.Fatal(err)
	}
	w.pass(at.Sub(noon) + offset - time.Duration(w.elapsed.Load()))
}

func TestBoundsOnNowEqualTheSelectWhereTheClocksChange(t *testing.T) {
	bounds := []string{
		"at ? now() - INTERVAL '1 day'", "at ? INTERVAL '-1 day -40 minutes' + now()", "local ? now()", "local ? localtimestamp - INTERVAL '20 minutes'",
		"at ? date_trunc('hour', now() - INTERVAL '1 day')", "local ? date_trunc('hour', localtimestamp)", "at ? date_trunc('day', now() + INTERVAL '1 day')",
		"at ? current_date + 1", "day ? (now() - INTERVAL '1 day')::date", "at ? now() - age",
	}
	for _, c := range []struct{ zone, change string }{
		{"Europe/Berlin", "2024-10-27T01:00:00Z"}, {"Europe/Berlin", "2025-03-30T01:00:00Z"}, {"America/Havana", "2024-11-03T05:00:00Z"},
		{"America/Santiago", "2024-09-08T04:00:00Z"}, {"Australia/Lord_Howe", "2025-04-05T15:00:00Z"}, {"UTC", "2025-03-30T00:00:00Z"},
	} {
		t.Run(c.zone+" "+c.change, func(t *testing.T) {
			w := start(t, engine.Tuning{})
			w.setClock(c.change, -27*time.Hour)
			w.Exec("SET timezone = '" + c.zone + "'; CREATE TABLE e (id serial, at timestamptz, local timestamp, day date, age interval)")
			// The rows lie around the change, and around the same time of the days beside it and of the month before.
			w.Exec(`INSERT INTO e (at, local, day, age) SELECT at, at, at, age FROM
				(VALUES (INTERVAL '0', INTERVAL '1 day'), ('-1 day', '0'), ('1 day', '-1 day'), ('-30 days', '1 month')) v (shift, age),
				generate_series(-5, 5) n, LATERAL (SELECT timestamptz '` + c.change + `' + shift + n * INTERVAL '20 minutes' AS at) t`)
			w.Exec(`INSERT INTO e (at, local, day, age) VALUES
				('infinity', 'infinity', 'infinity', '1 day'), ('-infinity', '-infinity', '-infinity', 'infinity'), (NULL, NULL, NULL, NULL)`)
			var selects []string
			for _, bound := range bounds {
				for _, op := range []string{"<", "<=", "=", ">=", ">"} {
					condition := strings.Replace(bound, "?", op, 1)
					selects = append(selects, fmt.Sprintf("SELECT $$%[1]s$$ AS condition, id FROM e WHERE %[1]s", condition))
				}
			}
			query := strings.Join(selects, " UNION ALL ")
			w.Exec("CREATE MATERIALIZED VIEW v AS " + query)
			for range 3 {
				for i := range 18 {
					w.pass(20 * time.Minute)
					w.Exec(fmt.Sprintf("UPDATE e SET id = -id WHERE abs(id) %% 18 = %d", i))
					w.expectSame("TABLE v", query)
				}
				w.pass(18 * time.Hour)
			}
		})
	}
}

func TestOnlyBoundsThatNeverGoBackAreAppendOnly(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("CREATE TABLE e (at timestamptz, n int) APPEND ONLY")
	for _, c := range []struct{ zone, bound, want string }{
		{"Europe/Berlin", "now() - INTERVAL '24 hours'", "append-only"},
		{"Europe/Berlin", "now() - n * INTERVAL '1 hour'", "append-only"},
		{"Europe/Berlin", "current_date - n", "append-only"},
		{"Europe/Berlin", "date_trunc('day', now()) - INTERVAL '1 day 2 hours'", "append-only"},
		{"Europe/Berlin", "now() - INTERVAL '1 day'", "changing"},
		{"Europe/Berlin", "localtimestamp", "changing"},
		{"Asia/Kolkata", "now() - INTERVAL '1 day'", "append-only"},
		{"UTC", "now() - INTERVAL '1 day'", "append-only"},
		{"UTC", "now() - n * INTERVAL '1 month'", "changing"},
	} {
		w.Exec("SET timezone = '" + c.zone + "'")
		plan := strings.Join(w.Rows("EXPLAIN CREATE MATERIALIZED VIEW v AS SELECT n FROM e WHERE at <= "+c.bound), "\n")
		if !strings.Contains(plan, "Result: "+c.want) {
			t.Errorf("%s in %s is not %s:\n%s", c.bound, c.zone, c.want, plan)
		}
	}
}
