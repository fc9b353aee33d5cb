package flink

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
)

// A message is a record of a topic of two partitions. The empty string is null.
type message struct {
	partition  int32
	key, value string
}

// A history is what Debezium sends for one table.
type history struct {
	name, columns string
	// A view on Flink has the local one's rows after followed, and stops with the cause at fatal.
	followed, fatal []message
	cause           string
	// schema, for Avro, is that of the values.
	schema string
}

// events checks that what Weir does with Debezium's events, a job does too or stops at. It is a part of TestOnARealCluster.
func (s *site) events(t *testing.T) {
	for _, h := range histories() {
		t.Run(h.name, func(t *testing.T) {
			s.rows(t, h.create(t, s.broker.CreateTopic(t, h.name, 2)))
			defer s.rows(t, "DROP TABLE "+h.name+" CASCADE")
			send := func(messages []message) {
				client := s.broker.Client(t, kgo.RecordPartitioner(kgo.ManualPartitioner()))
				for _, m := range messages {
					record := &kgo.Record{Topic: h.name, Partition: m.partition, Key: orNull(m.key), Value: orNull(m.value)}
					if err := client.ProduceSync(t.Context(), record).FirstErr(); err != nil {
						t.Fatal(err)
					}
				}
			}
			send(h.followed)
			view := h.name + "_view"
			s.create(t, view, h.query(), 2)
			s.agree(t, view, true)
			send(h.fatal)
			s.stops(t, view, h.cause)
		})
	}
}

func TestTheHistoriesTranslate(t *testing.T) {
	b := newBench(t)
	for _, h := range histories() {
		b.Exec(h.create(t, b.broker.CreateTopic(t, h.name, 2)))
		if script := b.explain(h.query()); !strings.Contains(script, "a new snapshot replaces") {
			t.Errorf("%s:\n%s", h.name, script)
		}
	}
	h := history{name: "keyless", columns: "other int PRIMARY KEY, id int", schema: avroEnvelope}
	b.Exec(h.create(t, b.broker.CreateTopic(t, h.name, 1)))
	b.fails("EXPLAIN (FLINK) "+h.query(), "0A000", "a primary key that is not among the fields")
}

// A script reads messages by their fields, whatever the columns are called.
func TestRenamedColumnsTranslateAlike(t *testing.T) {
	b := newBench(t)
	for _, h := range []history{{name: "json"}, {name: "avro", schema: avroEnvelope}} {
		h.name, h.columns = "in_"+h.name, "id int PRIMARY KEY, n int"
		b.Exec(h.create(t, b.broker.CreateTopic(t, h.name, 1)))
		before := b.explain("SELECT id AS a, n AS b FROM " + h.name)
		b.Exec("ALTER TABLE " + h.name + " RENAME id TO renamed; ALTER TABLE " + h.name + " RENAME n TO id")
		if after := b.explain("SELECT renamed AS a, id AS b FROM " + h.name); after != before {
			t.Errorf("the script was\n%s\nand has become\n%s", before, after)
		}
	}
}

// create returns the table's statement. It skips bad messages, which must not hide an event that Weir applies.
func (h history) create(t *testing.T, options string) string {
	encode := "JSON"
	if h.schema != "" {
		registry := srfake.New()
		t.Cleanup(registry.Close)
		registry.SeedSchema(h.name+"-value", 1, 1, sr.Schema{Schema: h.schema})
		encode = "AVRO (schema.registry = '" + registry.URL() + "')"
	}
	return fmt.Sprintf("CREATE TABLE %s (%s) WITH (%s, on_error = 'skip') FORMAT DEBEZIUM ENCODE %s", h.name, h.columns, options, encode)
}

func (h history) query() string {
	if h.name == "mysql" {
		// A script with an EXISTS reads its tables in another way.
		return "SELECT * FROM mysql a WHERE EXISTS (SELECT FROM mysql b WHERE b.id = a.id)"
	}
	return "SELECT * FROM " + h.name
}

func orNull(text string) []byte {
	if text == "" {
		return nil
	}
	return []byte(text)
}

func histories() []history {
	return append(append(snapshotHistories(), keyHistories()...), valueHistories()...)
}

const newSnapshot = "a new snapshot replaces the table's rows"

func snapshotHistories() []history {
	// second is the event's time, and place the members of its source that give its position.
	event := func(op string, id, second int, marker, place string) message {
		return message{int32(id % 2), fmt.Sprintf(`{"id":%d}`, id), fmt.Sprintf(
			`{"op":%q,"after":{"id":%d},"ts_ms":%d,"source":{"name":"p","db":"d","ts_ms":%[3]d,"snapshot":%q,%s}}`, op, id, 1_700_000_000_000+1000*second, marker, place)}
	}
	wal := func(table string, committed any, lsn int) string {
		return fmt.Sprintf(`"version":"3.3.1.Final","table":%q,"sequence":"[%v,\"%d\"]","lsn":%[3]d`, table, committed, lsn)
	}
	binlog := func(server, file, pos int) string {
		return fmt.Sprintf(`"server_id":%d,"file":"binlog.%d","pos":%d`, server, file, pos)
	}
	const id, committed = "id int PRIMARY KEY", `\"200\"`
	return []history{
		{name: "postgres", columns: id, cause: newSnapshot + ", which Flink cannot follow, at the position: 900",
			followed: []message{
				event("r", 1, 0, "first", wal("t", "null", 100)), event("r", 2, 0, "true", wal("t", "null", 100)), event("r", 3, 1, "last", wal("t", "null", 100)),
				event("c", 4, 2, "false", wal("t", "null", 90)), // Its transaction began before the snapshot.
				event("r", 5, 3, "incremental", wal("t", "null", 300)),
				event("r", 6, 4, "first", wal("t", committed, 400)), event("r", 7, 4, "last", wal("t", committed, 400)),
			},
			fatal: []message{event("r", 1, 1000, "first", wal("t", "null", 900)), event("r", 3, 1000, "last", wal("t", "null", 900))}},
		// The only snapshot is in another partition than the event before it.
		{name: "mysql", columns: id, cause: newSnapshot,
			followed: []message{event("c", 2, 0, "false", binlog(7, 9, 500)), event("r", 4, 0, "last", binlog(7, 9, 600))},
			fatal:    []message{event("r", 1, 0, "last", binlog(0, 10, 4))}},
		// Each of the merged tables has a first snapshot, and those of Debezium 1.x delete nothing.
		{name: "shards", columns: id, cause: newSnapshot,
			followed: []message{
				event("r", 1, 0, "last", wal("a", "null", 100)), event("r", 3, 1, "last", wal("b", "null", 200)),
				event("r", 5, 2, "last", `"version":"1.9.7.Final","table":"a","lsn":300`),
				event("r", 7, 3, "last", `"commit_lsn":"00000025:00000d08:0025"`),
				event("r", 9, 4, "last", `"commit_lsn":"00000025:00000d09:0001","change_lsn":"00000025:00000d09:0000"`),
			},
			fatal: []message{event("r", 7, 5, "last", `"commit_lsn":"00000026:00000001:0001"`)}},
		{name: "avro_snapshot", columns: id, schema: avroEnvelope, cause: newSnapshot,
			followed: []message{
				avroEvent("1", "r", 1, "first", "[null,100]", 100), avroEvent("2", "r", 2, "last", "[null,100]", 100),
				avroEvent("3", "c", 3, "false", "[null,200]", 200), avroEvent("3", "d", 3, "false", `["200","250"]`, 250),
				avroEvent("4", "r", 4, "last", `["200","300"]`, 300), avroEvent("5", "r", 5, "incremental", "[null,400]", 400),
			},
			fatal: []message{avroEvent("1", "r", 1, "last", "[null,900]", 900)}},
	}
}

func keyHistories() []history {
	event := func(id int, op, before, after string) message {
		// The key's schema has a member with the name of the primary key.
		key := fmt.Sprintf(`{"schema":{"type":"struct","name":"Key","fields":[]},"payload":{"id":%d}}`, id)
		if op == "" {
			return message{key: key}
		}
		return message{0, key, fmt.Sprintf(`{"op":%q,"before":%s,"after":%s,"source":{"connector":"postgresql"}}`, op, before, after)}
	}
	row := func(name string) string { return fmt.Sprintf(`{"name":%q,"v":1}`, name) }
	followed := []message{
		event(1, "c", "null", row("a")), event(1, "u", "null", `{"name":"a","v":2}`),
		event(2, "c", "null", row("b")), event(2, "d", row("b"), "null"), event(2, "", "", ""), event(2, "d", row("b"), "null"), event(2, "c", "null", row("c")),
		// Several rows share a key.
		event(3, "c", "null", row("d")), event(3, "c", "null", row("e")), event(3, "u", "null", row("d")), event(3, "d", row("e"), "null"), event(3, "", "", ""),
	}
	elsewhere := event(4, "c", "null", row("b"))
	elsewhere.partition = 1
	named := func(name, cause string, fatal ...message) history {
		return history{name: name, columns: "name text PRIMARY KEY, v int", followed: followed, fatal: fatal, cause: cause}
	}
	return []history{
		named("moved", "an update moves a message's key to another primary key: z", event(1, "u", "null", row("z"))),
		named("unnamed", "an event does not name its row's primary key", event(1, "d", `{"id":1}`, "null")),
		named("made_up", "a delete names another primary key", event(1, "d", row(""), "null")),
		named("reused", "several partitions", elsewhere),
		named("misnamed", "a message's key is not its row's primary key", message{0, `{"name":"y"}`, `{"op":"c","after":` + row("z") + "}"}),
		{name: "null_key", columns: "name text NULL PRIMARY KEY, v int", cause: "an update changes the primary key to: z",
			followed: []message{{value: `{"op":"c","after":{"name":null,"v":1}}`}, {value: `{"op":"u","before":{"name":null},"after":{"name":null,"v":1}}`}},
			fatal:    []message{{value: `{"op":"u","before":{"name":null},"after":{"name":"z"}}`}}},
		{name: "avro_moved", columns: "id int PRIMARY KEY", schema: avroEnvelope, cause: "a message's key has stood for another primary key than: 2",
			followed: []message{avroEvent("user:a", "c", 1, "false", "", 100)}, fatal: []message{avroEvent("user:a", "u", 2, "false", "", 200)}},
	}
}

func valueHistories() []history {
	event := func(after string) message { return message{0, "1", `{"op":"u","after":` + after + "}"} }
	const field = `{"type":"int64","name":"io.debezium.time.Timestamp","field":"at"}`
	key := func(at int) string {
		return fmt.Sprintf(`{"schema":{"type":"struct","fields":[%s]},"payload":{"at":%d}}`, field, at)
	}
	timed := func(at int, note string) message {
		return message{0, key(at), fmt.Sprintf(`{"schema":{"type":"struct","fields":[{"type":"struct","fields":[%s,%s],"field":"after"}]},"payload":{"op":"c","after":{"at":%d,"note":%s}}}`,
			field, `{"type":"int64","name":"io.debezium.time.MicroDuration","field":"note"}`, at, note)}
	}
	const columns = "id int PRIMARY KEY, note text"
	followed := []message{event(`{"id":1,"note":["__debezium_unavailable_value","a"]}`)}
	return []history{
		{name: "unchanged", columns: columns, followed: followed, fatal: []message{event(`{"id":1,"note":["__debezium_unavailable_value"]}`)}, cause: "REPLICA IDENTITY FULL"},
		{name: "unmatched", columns: columns, followed: followed, fatal: []message{event(`{"other":1}`)}, cause: "matches a column"},
		// A tombstone's key has its own schema, whose unit is not that of the column's precision.
		{name: "timed", columns: "at timestamp(6) PRIMARY KEY, note text", cause: `column "note" cannot take the value: 5`,
			followed: []message{timed(1_700_000_000_000, "null"), timed(1_700_000_001_000, "null"), {key: key(1_700_000_000_000)}},
			fatal:    []message{timed(1_700_000_002_000, "5")}},
	}
}

const avroEnvelope = `{"type":"record","name":"Envelope","fields":[
	{"name":"before","type":["null",{"type":"record","name":"Value","fields":[{"name":"id","type":"int"}]}]},
	{"name":"after","type":["null","Value"]},
	{"name":"source","type":{"type":"record","name":"Source","namespace":"io.debezium.connector.postgresql","fields":[
		{"name":"connector","type":"string"},{"name":"snapshot","type":["string","null"],"default":"false"},
		{"name":"sequence","type":["null","string"]},{"name":"lsn","type":["null","long"]}]}},
	{"name":"op","type":"string"},{"name":"ts_ms","type":["null","long"]}]}`

// avroEvent returns an event of avroEnvelope, as the schema with id 1. Its time grows with its position.
func avroEvent(key, op string, id int64, marker, sequence string, lsn int64) message {
	datum := []any{int64(0), int64(1), id}
	if op == "d" {
		datum = []any{int64(1), id, int64(0)}
	}
	value := []byte{0, 0, 0, 0, 1}
	for _, part := range append(datum, "postgresql", int64(0), marker, int64(1), sequence, int64(1), lsn, op, int64(1), 1_700_000_000_000+lsn) {
		switch part := part.(type) {
		case int64:
			value = binary.AppendVarint(value, part)
		case string:
			value = append(binary.AppendVarint(value, int64(len(part))), part...)
		}
	}
	return message{0, key, string(value)}
}
