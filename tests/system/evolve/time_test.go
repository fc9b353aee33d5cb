package evolve_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirdb/weir/tests/rig/kafka"
)

const counts = "SELECT extract(second FROM window_start)::int AS start, count(*) FROM TUMBLE(e, at, INTERVAL '10 s') GROUP BY window_start"

// startTimed returns a server with a source e whose watermark has no delay and no lateness.
func startTimed(t *testing.T) weir {
	w := start(t)
	w.broker = kafka.Fake(t)
	w.Exec("CREATE SOURCE e (at timestamp, note text, WATERMARK FOR at AS at) WITH (" + w.topic("e") + ")" + asJSON)
	return w
}

// sendAt gives that source a row at each of some seconds, one after another.
func (w weir) sendAt(seconds ...int) {
	for _, s := range seconds {
		w.broker.Produce(w.t, "e", 0, fmt.Sprintf(`{"at": "2024-01-01 00:00:%02d", "note": "n%[1]d"}`, s))
		w.Exec("FLUSH")
	}
}

func TestAWatermarkChangesUnderAViewThatEmitsOnClose(t *testing.T) {
	w := startTimed(t)
	w.Exec("CREATE MATERIALIZED VIEW closed AS " + counts + " EMIT ON WINDOW CLOSE")
	w.sendAt(1, 12)
	w.expect("TABLE closed", "0|1")

	// The first window stays closed, and the second now waits longer.
	w.Exec("ALTER SOURCE e SET WATERMARK FOR at AS at - INTERVAL '15 s'")
	w.sendAt(2, 25, 13)
	w.Restart()
	w.expect("TABLE closed", "0|1")
	w.sendAt(36)
	w.expect("TABLE closed ORDER BY 1", "0|1", "10|2")

	// The view must now be able to correct itself, so it is built again, and finds the row at 2 s in time.
	w.Exec("ALTER SOURCE e SET WATERMARK FOR at AS at - INTERVAL '15 s' ALLOWED LATENESS INTERVAL '30 s'")
	w.sendAt(14)
	w.expect("TABLE closed ORDER BY 1", "0|2", "10|3")
	w.refuses("ALTER SOURCE e DROP WATERMARK", "2BP01")
}

func TestLatenessIsRaisedAfterTheTopicIsTrimmed(t *testing.T) {
	w := startTimed(t)
	w.Exec("CREATE MATERIALIZED VIEW passed AS SELECT at FROM e WHERE at IS NOT NULL; CREATE MATERIALIZED VIEW open AS " + counts)
	w.Exec("CREATE MATERIALIZED VIEW above AS " + strings.Replace(counts, "(e,", "(passed,", 1))
	w.sendAt(1, 12)
	w.broker.Expire(t, "e")
	w.Exec("ALTER SOURCE e SET WATERMARK FOR at AS at ALLOWED LATENESS INTERVAL '30 s'")

	// The first window's state is gone, so it takes no more rows. The second's stays for longer.
	w.sendAt(2, 25, 13)
	w.Restart()
	w.sendAt(3, 14, 55, 15)
	for _, view := range []string{"open", "above"} {
		w.expect("TABLE "+view+" ORDER BY 1", "0|1", "10|3", "20|1", "50|1")
	}
	w.expect("SELECT data->>'note' FROM weir.late_rows WHERE view = 'open' ORDER BY 1", "n15", "n2", "n3")
}

func TestARebuiltViewReopensNoWindowForALongerDelay(t *testing.T) {
	w := startTimed(t)
	w.Exec("CREATE MATERIALIZED VIEW closed AS " + counts + " EMIT ON WINDOW CLOSE")
	w.Exec("CREATE SINK k AS SELECT start FROM closed WITH (" + w.topic("out") + ")" + asJSON)
	w.sendAt(1, 12, 23)
	w.Exec(`ALTER SOURCE e SET WATERMARK FOR at AS at - INTERVAL '20 s';
		CREATE OR REPLACE MATERIALIZED VIEW closed AS ` + strings.Replace(counts, "count(*)", "count(*), max(note)", 1) + " EMIT ON WINDOW CLOSE")
	w.expect("TABLE closed ORDER BY 1", "0|1|n1", "10|1|n12")
	w.sendAt(55)
	w.expectSent("out", `{"start":0}`, `{"start":10}`, `{"start":20}`)
}

func TestAnAlertOnWindowsChangesFromNowOn(t *testing.T) {
	w := startTimed(t)
	const alert = "SELECT window_start, count(*) FROM TUMBLE(e, at, INTERVAL '10 s') GROUP BY 1 HAVING count(*) > %d EMIT ON WINDOW CLOSE"
	w.Exec("CREATE MATERIALIZED VIEW alerts AS " + fmt.Sprintf(alert, 1))
	w.Exec("CREATE SINK k AS SELECT count FROM alerts WITH (" + w.topic("out") + ")" + asJSON)
	w.sendAt(1, 11, 12, 21)
	w.Exec("CREATE OR REPLACE MATERIALIZED VIEW alerts WITH (history = 'keep') AS " + fmt.Sprintf(alert, 0))
	w.sendAt(22, 23, 31, 41)
	w.expectSent("out", `{"count":1}`, `{"count":2}`, `{"count":3}`)
}
