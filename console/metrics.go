package console

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// A metric shows one column of a query. It is a counter if its name ends in _total, and is left out where the column is NULL.
type metric struct{ name, column, help string }

const (
	serverQuery = `SELECT *, (SELECT count(*) FROM pg_catalog.pg_stat_activity) AS sessions FROM weir.server`
	// A view and the replacement that is being built for it have one name. The first is the one that serves.
	pipelineQuery = `SELECT DISTINCT ON (schema, name) *,
		extract(epoch FROM now()) - extract(epoch FROM watermark) AS watermark_delay,
		CASE WHEN watermark IS NOT NULL THEN late_rows END AS late,
		CASE WHEN connector IS NOT NULL THEN dead_letters END AS undecoded
		FROM weir.pipeline ORDER BY schema, name, id`
	partitionQuery = `SELECT schema, name, partition, position, lag FROM weir.sources WHERE partition IS NOT NULL`
	logQuery       = `SELECT schema, name, lag, retained_bytes FROM weir.sources WHERE log_position IS NOT NULL`
)

var (
	serverMetrics = []metric{
		{"epoch", "epoch", "The last epoch that readers can see."},
		{"steps_total", "steps", "Steps made."},
		{"step_seconds_total", "step_seconds", "Time spent in steps. At a rate near 1 the server is saturated."},
		{"checkpoints_total", "checkpoints", "Checkpoints committed."},
		{"checkpoint_seconds_total", "checkpoint_seconds", "Time from the start of each checkpoint to its commit."},
		{"backpressure_seconds_total", "backpressure_seconds", "Time for which every source was held back, for a checkpoint or for disk space."},
		{"unpublished_seconds", "unpublished_seconds", "Age of the oldest step that readers cannot see yet."},
		{"cache_bytes", "cache_bytes", "Operator state in memory."},
		{"dirty_bytes", "dirty_bytes", "Changes that await a checkpoint."},
		{"sessions", "sessions", "Open sessions."},
	}

	rowsHeld  = metric{"rows", "rows", "Rows stored."}
	freshness = metric{"freshness_seconds", "freshness_seconds", "How long the oldest input that is not reflected yet has waited."}
	delay     = metric{"watermark_delay_seconds", "watermark_delay", "How far the watermark is behind the clock."}

	inputMetrics = []metric{
		rowsHeld, freshness, delay,
		{"rows_in_total", "rows_in", "Changes taken in."},
		{"dead_letters_total", "undecoded", "Messages that could not be decoded."},
		{"late_rows_total", "late", "Rows that views have left out as late, once for each view."},
	}
	flowMetrics = []metric{
		freshness, delay,
		{"rows_in_total", "rows_in", "Changes read."},
		{"rows_out_total", "rows_out", "Changes made, before any cancel."},
		{"state_bytes", "state_bytes", "Size of the operators' state."},
		{"busy_seconds_total", "busy_seconds", "Time spent in the operators, over all workers."},
		{"cache_hits_total", "cache_hits", "Searches of state that memory answered."},
		{"cache_misses_total", "cache_misses", "Searches of state that went to the disk."},
		{"failing_rows", "failing_rows", "Rows left out because an expression fails on them."},
		{"backfilled_rows", "backfilled_rows", "Rows read so far, while it is being built."},
	}
	partitionMetrics = []metric{
		{"position", "position", "The partition's next offset, or for files the bytes read."},
		{"lag", "lag", "Offsets, or bytes of files, known beyond the position."},
	}
	logMetrics = []metric{
		{"log_lag", "lag", "The distance to the end of a database's log: bytes for PostgreSQL, transactions for MySQL."},
		{"retained_bytes", "retained_bytes", "How much of its log a database keeps for the source."},
	}

	// subjects gives, for each kind of object, the word in its metrics' names and labels.
	// A table is a source of changes whether a connector or clients write it.
	subjects      = map[string]string{"source": "source", "table": "source", "materialized view": "view", "sink": "sink"}
	objectMetrics = map[string][]metric{
		"source": inputMetrics,
		"view":   append(slices.Clone(flowMetrics), rowsHeld),
		"sink":   append(slices.Clone(flowMetrics), metric{"backlog_bytes", "backlog_bytes", "Changes that have yet to be delivered."}),
	}
	statuses = []string{"running", "idle", "starting", "backfilling", "lagging", "retrying", "paused", "failed"}
)

// metrics answers a scrape with what the scraping role may see.
func (s *Server) metrics(w http.ResponseWriter, r request) error {
	found, err := s.scrape(r)
	if err != nil {
		return err
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(found, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, r.Request)
	return nil
}

func (s *Server) scrape(r request) (found samples, err error) {
	session, err := s.connect(r, nil)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	for query, add := range map[string]func(record){
		serverQuery:   func(row record) { found.add("weir_", serverMetrics, row, nil) },
		pipelineQuery: found.addObject,
		logQuery: func(row record) {
			found.add("weir_source_", logMetrics, row, prometheus.Labels{"schema": row["schema"], "source": row["name"]})
		},
		partitionQuery: func(row record) {
			found.add("weir_source_", partitionMetrics, row, prometheus.Labels{"schema": row["schema"], "source": row["name"], "partition": row["partition"]})
		},
	} {
		rows, err := selectRows(r.Context(), session, query)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			add(row)
		}
	}
	return found, nil
}

// samples is the result of one scrape. It implements prometheus.Collector.
type samples []prometheus.Metric

func (s *samples) addObject(row record) {
	subject := subjects[row["kind"]]
	prefix, labels := "weir_"+subject+"_", prometheus.Labels{"schema": row["schema"], subject: row["name"]}
	s.add(prefix, objectMetrics[subject], row, labels)
	for _, status := range statuses {
		holds := record{"status": "0"}
		if labels["status"] = status; status == row["status"] {
			holds["status"] = "1"
		}
		s.add(prefix, []metric{{"status", "status", "1 for the present status, and 0 for the others."}}, holds, labels)
	}
}

func (s *samples) add(prefix string, metrics []metric, row record, labels prometheus.Labels) {
	for _, m := range metrics {
		value, err := strconv.ParseFloat(row[m.column], 64)
		if err != nil {
			continue // NULL
		}
		kind := prometheus.GaugeValue
		if strings.HasSuffix(m.name, "_total") {
			kind = prometheus.CounterValue
		}
		*s = append(*s, prometheus.MustNewConstMetric(prometheus.NewDesc(prefix+m.name, m.help, nil, labels), kind, value))
	}
}

func (samples) Describe(chan<- *prometheus.Desc) {}

func (s samples) Collect(to chan<- prometheus.Metric) {
	for _, sample := range s {
		to <- sample
	}
}
