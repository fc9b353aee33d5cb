package console_test

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/weirdb/weir/console"
	"github.com/weirdb/weir/tests/rig/kafka"
)

func TestMetrics(t *testing.T) {
	s, broker := start(t, "", console.Options{}), kafka.Fake(t)
	options := broker.CreateTopic(t, "orders", 1)
	s.Exec(`CREATE SOURCE orders (n int, at timestamptz, WATERMARK FOR at AS at) WITH (` + options + `) FORMAT PLAIN ENCODE JSON;
		CREATE MATERIALIZED VIEW "a ""b""\" WITH (on_error = 'skip') AS SELECT 6 / n AS share, count(*) FROM orders GROUP BY 1;
		CREATE MATERIALIZED VIEW hourly AS SELECT * FROM TUMBLE(orders, at, INTERVAL '1 hour') EMIT ON WINDOW CLOSE;
		CREATE SINK drain FROM orders WITH (connector = 'blackhole')`)
	broker.Produce(t, "orders", 0, `{"n": 1, "at": "2020-01-02"}`, `{"n": 0, "at": "2020-01-02"}`, `{"n": 2, "at": "2020-01-03"}`, `{"n": 3, "at": "2020-01-01"}`, `{`)
	s.Exec("FLUSH")
	const source, view = `{schema="public",source="orders"} `, `{schema="public",view="a \"b\"\\"} `
	metrics := s.expect(http.StatusOK, "/metrics", nil, nil,
		"weir_source_rows_in_total"+source+"4\n", "weir_source_dead_letters_total"+source+"1\n", "weir_source_late_rows_total"+source+"1\n",
		"weir_source_watermark_delay_seconds"+source, "weir_source_freshness_seconds"+source+"0\n",
		`weir_source_position{partition="0",schema="public",source="orders"} 5`, `weir_source_lag{partition="0",schema="public",source="orders"} 0`,
		`weir_source_status{schema="public",source="orders",status="running"} 1`, `weir_source_status{schema="public",source="orders",status="failed"} 0`,
		"weir_view_rows"+view+"3\n", "weir_view_rows_in_total"+view+"4\n", "weir_view_failing_rows"+view+"1\n",
		"weir_view_state_bytes"+view+s.Rows("SELECT sum(state_bytes) FROM weir.operators WHERE view <> 'hourly'")[0]+"\n",
		`weir_sink_rows_out_total{schema="public",sink="drain"} 4`, "# TYPE weir_checkpoint_seconds_total counter", "go_goroutines")

	manual, err := os.ReadFile("../docs/console.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range regexp.MustCompile(`# TYPE (weir_(?:source_|view_|sink_)?)(\w+)`).FindAllStringSubmatch(metrics, -1) {
		if !strings.Contains(string(manual), "`"+m[2]+"`") {
			t.Errorf("the manual lacks %s%s", m[1], m[2])
		}
	}

	// What a source that is not read has missed cannot be told, so no figure says that it is fresh.
	s.Exec("ALTER SOURCE orders PAUSE")
	if metrics := s.expect(http.StatusOK, "/metrics", nil, nil, `source="orders",status="paused"} 1`); strings.Contains(metrics, "freshness") {
		t.Errorf("a paused source or its readers have a freshness:\n%s", metrics)
	}
}
