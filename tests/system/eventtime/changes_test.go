package eventtime_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

// expectInOrder checks a query's rows, which want gives with spaces between them.
func (w *weir) expectInOrder(query, want string) {
	w.t.Helper()
	if got := strings.Join(w.Rows(query), " "); got != want {
		w.t.Fatalf("%s\ngot:  %s\nwant: %s", query, got, want)
	}
}

// send writes messages, each a key and a value with a space between them. An empty value is a tombstone.
func send(t *testing.T, client *kgo.Client, topic string, messages ...string) {
	t.Helper()
	var records []*kgo.Record
	for _, m := range messages {
		key, value, _ := strings.Cut(m, " ")
		r := &kgo.Record{Topic: topic, Key: []byte(key)}
		if value != "" {
			r.Value = []byte(value)
		}
		records = append(records, r)
	}
	if err := client.ProduceSync(t.Context(), records...).FirstErr(); err != nil {
		t.Fatal(err)
	}
}

func debezium(op string, id, v int) string {
	switch op {
	case "t":
		return `{} {"op": "t", "before": null, "after": null}`
	case "d":
		return fmt.Sprintf(`{"id":%d} {"op": "d", "before": {"id": %d}, "after": null}`, id, id)
	}
	return fmt.Sprintf(`{"id":%d} {"op": %q, "before": null, "after": {"id": %d, "v": %d}}`, id, op, id, v)
}

const inOrder = "SELECT weir_diff, id, v FROM versions ORDER BY weir_epoch, weir_ordinal"

func TestChangesOfAPausedTableAreAllGiven(t *testing.T) {
	w, broker := start(t, engine.Tuning{}), kafka.Fake(t)
	client := broker.Client(t)
	w.Exec("CREATE TABLE t (id int PRIMARY KEY, v int) WITH (" + broker.CreateTopic(t, "t", 1) + ") FORMAT DEBEZIUM ENCODE JSON")
	w.Exec("CREATE MATERIALIZED VIEW plain AS SELECT * FROM changes(t)")
	send(t, client, "t", debezium("c", 1, 0))
	w.Exec("FLUSH; ALTER TABLE t PAUSE")
	send(t, client, "t", debezium("u", 1, 1), debezium("u", 1, 0), debezium("u", 1, 0), debezium("u", 1, 1), debezium("c", 2, 5), debezium("d", 2, 0))
	w.Exec("ALTER TABLE t RESUME; FLUSH")
	w.expect("SELECT weir_diff, id, v FROM plain", "1|1|0", "-1|1|0", "1|1|1", "-1|1|1", "1|1|0", "-1|1|0", "1|1|1", "1|2|5", "-1|2|5")
	if columns := strings.Count(w.Rows("TABLE plain")[0], "|") + 1; columns != 4 {
		t.Errorf("SELECT * gives %d columns", columns)
	}
	w.expect("TABLE t", "1|1")
}

func TestChangesAreOrderedAcrossTruncationsAndCrashes(t *testing.T) {
	w, broker := start(t, engine.Tuning{}), kafka.Fake(t)
	client := broker.Client(t)
	w.Exec("CREATE TABLE t (id int PRIMARY KEY, v int) WITH (" + broker.CreateTopic(t, "t", 1) + ") FORMAT DEBEZIUM ENCODE JSON")
	w.Exec("CREATE INDEX ON t (v); CREATE MATERIALIZED VIEW total AS SELECT count(*), max(v) FROM t")
	w.Exec("CREATE MATERIALIZED VIEW versions AS SELECT *, weir_ordinal FROM changes(t)")
	send(t, client, "t", debezium("c", 1, 0), debezium("c", 2, 0))
	w.Exec("FLUSH; ALTER TABLE t PAUSE")
	send(t, client, "t", debezium("u", 2, 9), debezium("t", 0, 0), debezium("t", 0, 0), debezium("c", 3, 3), debezium("t", 0, 0), debezium("c", 1, 0))
	w.Exec("ALTER TABLE t RESUME; FLUSH")
	w.expectInOrder(inOrder, "1|1|0 1|2|0 -1|2|0 1|2|9 -1|1|0 -1|2|9 1|3|3 -1|3|3 1|1|0")
	before := w.Rows("TABLE versions")
	w.crash(0)
	w.expect("TABLE versions", before...)
	w.expect("SELECT * FROM t, total WHERE v >= 0", "1|0|1|0")
}

func TestChangesOfABacklogAreAllGiven(t *testing.T) {
	w, broker := start(t, engine.Tuning{BatchRows: 4}), kafka.Fake(t)
	w.Exec("CREATE TABLE t (id int PRIMARY KEY, v int) WITH (" + broker.CreateTopic(t, "t", 1) + ") FORMAT UPSERT ENCODE JSON")
	w.Exec("CREATE MATERIALIZED VIEW versions AS SELECT c.*, c.weir_ordinal FROM changes(t) c; ALTER TABLE t PAUSE")
	var messages, want []string
	for v := range 5000 {
		messages = append(messages, fmt.Sprintf(`{"id":1} {"id": 1, "v": %d}`, v))
		want = append(want, fmt.Sprintf("1|1|%d -1|1|%d", v, v))
	}
	send(t, broker.Client(t), "t", append(messages, `{"id":1}`)...)
	w.Exec("ALTER TABLE t RESUME; FLUSH")
	w.expectInOrder(inOrder, strings.Join(want, " "))
}

func TestChangesOfTransactionsThatShareAStepAreAllGiven(t *testing.T) {
	w := start(t, engine.Tuning{})
	w.Exec("CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (0, 0)")
	w.Exec("CREATE MATERIALIZED VIEW versions AS SELECT *, weir_ordinal FROM changes(t)")
	const clients, updates = 8, 25
	var group sync.WaitGroup
	for range clients {
		conn := w.Connect()
		group.Go(func() {
			for range updates {
				if _, err := server.Query(t.Context(), conn, "UPDATE t SET v = v + 1"); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	want := []string{"1|0|0"}
	for v := range clients * updates {
		want = append(want, fmt.Sprintf("-1|0|%d 1|0|%d", v, v+1))
	}
	w.crash(0)
	w.expectInOrder(inOrder, strings.Join(want, " "))
}

func TestOrdinalsAreDistinctAndPutRetractionsFirst(t *testing.T) {
	w := start(t, engine.Tuning{BatchRows: 2})
	w.Exec("CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT n, 1 FROM generate_series(1, 300) n")
	w.Exec("CREATE MATERIALIZED VIEW copy AS TABLE t")
	w.Exec("CREATE MATERIALIZED VIEW versions AS SELECT weir_epoch, weir_ordinal, weir_diff, c.id, c.v FROM changes(copy) c LEFT JOIN t ON false")
	w.Exec("UPDATE t SET v = 0")
	w.expect("SELECT count(*), count(DISTINCT (weir_epoch, weir_ordinal)), min(weir_ordinal) FROM versions", "900|900|1")
	got := slices.Compact(w.Rows("SELECT weir_diff, v FROM versions ORDER BY weir_epoch, weir_ordinal"))
	if want := []string{"1|1", "-1|1", "1|0"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestChangesOfATableWithATTLAreAllGiven(t *testing.T) {
	w, broker := start(t, engine.Tuning{}), kafka.Fake(t)
	client := broker.Client(t)
	w.Exec("CREATE TABLE t (id int PRIMARY KEY, v int, at timestamptz) WITH (ttl = '1 hour', ttl_column = 'at', " +
		broker.CreateTopic(t, "t", 1) + ") FORMAT UPSERT ENCODE JSON")
	w.Exec("CREATE MATERIALIZED VIEW versions AS SELECT *, weir_ordinal FROM changes(t); ALTER TABLE t PAUSE")
	version := func(v int, at string) string {
		return fmt.Sprintf(`{"id":1} {"id": 1, "v": %d, "at": "2024-05-01T%s:00Z"}`, v, at)
	}
	// The third has expired already, and so only removes the second.
	send(t, client, "t", version(1, "12:00"), version(2, "12:00"), version(3, "10:00"), version(4, "12:00"))
	w.Exec("ALTER TABLE t RESUME; FLUSH")
	w.pass(time.Hour)
	w.expectInOrder(inOrder, "1|1|1 -1|1|1 1|1|2 -1|1|2 1|1|4 -1|1|4")
}
