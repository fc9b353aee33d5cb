package flink

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/tests/rig/kafka"
)

// The tests of this file are parts of TestOnARealCluster.

func visitSchema(t *testing.T, broker *kafka.Broker) string {
	return `CREATE SOURCE visits (id int, k int, s text, at timestamptz(3), WATERMARK FOR at AS at)
		WITH (` + broker.CreateTopic(t, "visits", 1) + `, idle_timeout = '1 hour') FORMAT PLAIN ENCODE JSON;`
}

// visitQueries holds queries that Flink's optimizer would give another meaning, if they were translated word for word.
var visitQueries = map[string]string{
	"unmatched_least": `SELECT a.k, min(a.id) FILTER (WHERE b.id IS NULL), max(coalesce(b.id, 100))
		FROM visits a LEFT JOIN visits b ON b.id = a.id + 10 GROUP BY a.k`,
	"falling_count": `SELECT a.k, count(*) FILTER (WHERE b.id IS NULL) AS unmatched
		FROM visits a LEFT JOIN visits b ON b.id = a.id + 10 WHERE a.id < 10 GROUP BY a.k ORDER BY unmatched DESC LIMIT 2`,
	"first_of_three": `WITH top AS (SELECT * FROM (SELECT id, row_number() OVER (ORDER BY id DESC) AS place FROM visits) t WHERE place <= 3)
		SELECT id FROM top WHERE place = 1 UNION ALL SELECT -id FROM top WHERE place > 1`,
	"session_filter": `SELECT window_start, window_end, count(*) FROM SESSION(visits, at, INTERVAL '5 seconds')
		WHERE id <> 2 GROUP BY 1, 2 EMIT ON WINDOW CLOSE`,
	"session_keys": `SELECT window_start, window_end, k, count(*) FROM SESSION(visits, at, INTERVAL '5 seconds')
		GROUP BY 1, 2, 3 EMIT ON WINDOW CLOSE`,
	"text_order": `SELECT id, s < '，' AS before, greatest(lower(s), '，') FROM visits`,
}

// plans compares each of visitQueries before and after rows that change its answer.
func (s *site) plans(t *testing.T) {
	s.rows(t, visitSchema(t, s.broker))
	defer s.rows(t, "DROP SOURCE visits CASCADE")
	visit := func(id, k int, at string) string {
		return fmt.Sprintf(`{"id":%d,"k":%d,"s":"😀","at":"2024-01-01T00:%sZ"}`, id, k, at)
	}
	names := slices.Sorted(maps.Keys(visitQueries))
	for _, name := range names {
		s.create(t, name, visitQueries[name], 1)
	}
	for _, messages := range [][]string{
		{visit(1, 1, "00:00"), visit(2, 1, "00:04"), visit(3, 1, "00:08"), visit(4, 2, "00:12"), visit(5, 2, "00:16"), visit(6, 3, "01:00")},
		{visit(11, 9, "01:01"), visit(12, 9, "01:02"), visit(13, 9, "02:00")},
	} {
		s.broker.Produce(t, "visits", 0, messages...)
		for _, name := range names {
			t.Run(name, func(t *testing.T) { s.agree(t, name, true) })
		}
	}
}

func pairSchema(t *testing.T, broker *kafka.Broker) (schema string) {
	for _, name := range []string{"asked", "answered"} {
		schema += "CREATE SOURCE " + name + " (id int, at timestamptz, WATERMARK FOR at AS at) WITH (" +
			broker.CreateTopic(t, name, 1) + ", idle_timeout = '4 seconds') FORMAT PLAIN ENCODE JSON;"
	}
	return schema
}

const pairQuery = "SELECT a.id FROM asked a JOIN answered b ON a.id = b.id AND b.at BETWEEN a.at AND a.at + INTERVAL '5 seconds'"

// idleSide lets one source of an interval join go on without the other, whose next row then comes too late.
func (s *site) idleSide(t *testing.T) {
	s.rows(t, pairSchema(t, s.broker))
	defer s.rows(t, "DROP SOURCE asked, answered CASCADE")
	send := func(topic string, id int, at string) {
		s.broker.Produce(t, topic, 0, fmt.Sprintf(`{"id":%d,"at":"2024-01-01T00:%sZ"}`, id, at))
	}
	send("asked", 1, "00:00")
	send("answered", 1, "00:00")
	send("answered", 2, "00:02")
	s.create(t, "pairs", pairQuery, 2)
	s.agree(t, "pairs", true)
	for second := range 40 {
		send("answered", 0, fmt.Sprintf("10:%02d", second))
		time.Sleep(300 * time.Millisecond)
	}
	send("asked", 2, "00:01")
	const late = "SELECT source, event_time, data->'id' FROM weir.late_rows WHERE view = '%s'"
	s.rows(t, "FLUSH")
	s.same(t, fmt.Sprintf(late, "pairs"), fmt.Sprintf(late, "pairs_local"))
	send("asked", 3, "11:00")
	send("answered", 3, "11:01")
	s.agree(t, "pairs", true)

	t.Log("another such row comes while the job has no machine")
	for second := range 30 {
		send("answered", 0, fmt.Sprintf("20:%02d", second))
		time.Sleep(300 * time.Millisecond)
	}
	s.withoutMachines(func() { send("asked", 0, "20:00") })
	eventually(t, patience, "a record of the row, or a stop", func() []string {
		return s.rows(t, `SELECT (SELECT count(*) FROM weir.late_rows WHERE view = 'pairs') = 2 OR error LIKE 'rows are lost%'
			FROM weir.views WHERE name = 'pairs'`)
	}, "t")
	t.Log(s.rows(t, "SELECT status, error FROM weir.views WHERE name = 'pairs'"))
}

// before1970 gives an interval join a time that Flink's would take for expired.
func (s *site) before1970(t *testing.T) {
	s.rows(t, "CREATE SOURCE births (id int, at timestamptz, WATERMARK FOR at AS at) WITH ("+s.broker.CreateTopic(t, "births", 1)+") FORMAT PLAIN ENCODE JSON")
	defer s.rows(t, "DROP SOURCE births CASCADE")
	s.broker.Produce(t, "births", 0, `{"id":1,"at":"1965-01-01T00:00:00Z"}`)
	s.rows(t, "CREATE MATERIALIZED VIEW twins WITH (engine = 'flink') AS "+strings.NewReplacer("asked", "births", "answered", "births").Replace(pairQuery))
	s.stops(t, "twins", "a time before 1970")
}
