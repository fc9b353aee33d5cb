package cdc_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

// A dialect is how one of Debezium's connectors names and places its events.
type dialect struct {
	name string
	// topic and collection are formats of a table's name.
	topic, collection string
	// id returns a transaction's id in a message at a position.
	id func(transaction, position int) string
	// source returns the members of "source" that place a change, or a row of a snapshot if transaction is zero.
	source func(transaction, position int) string
}

// In every dialect, transaction n has the positions from 100n to 100n+99, and commits at the last.
var (
	postgres = dialect{"PostgreSQL", "p.s.%s", "s.%s",
		func(transaction, position int) string { return fmt.Sprintf("%d:%d", transaction, position) },
		func(transaction, position int) string {
			previous := `null`
			if transaction > 0 {
				previous = fmt.Sprintf(`\"%d\"`, 100*transaction-1)
			}
			return fmt.Sprintf(`"db":"d","schema":"s","lsn":%d,"sequence":"[%s,\"%[1]d\"]"`, position, previous)
		}}
	mysql = dialect{"MySQL", "p.d.%s", "d.%s",
		func(transaction, _ int) string {
			return fmt.Sprint("3e11fa47-71ca-11e1-9e33-c80aa9429562:", transaction)
		},
		func(transaction, position int) string {
			return fmt.Sprintf(`"db":"d","server_id":%d,"file":"bin.%06d","pos":%d,"row":0`, min(transaction, 1), 1+position/200, 4+position%200)
		}}
	sqlServer = dialect{"SQL Server", "p.d.dbo.%s", "d.dbo.%s",
		func(transaction, _ int) string { return logSequenceNumber(100*transaction + 99) },
		func(transaction, position int) string {
			return `"db":"d","schema":"dbo",` + logSequenceNumbers(transaction, position)
		}}
	db2 = dialect{"Db2", "p.S.%s", "S.%s", sqlServer.id,
		func(transaction, position int) string {
			return `"db":"D","schema":"S",` + logSequenceNumbers(transaction, position)
		}}
	oracle = dialect{"Oracle", "p.S.%s", "PDB.S.%s",
		func(transaction, _ int) string { return fmt.Sprintf("0a00%04x0c030000", transaction) },
		func(transaction, position int) string {
			return fmt.Sprintf(`"db":"PDB","schema":"S","scn":"%d","commit_scn":"%d"`, position, 100*transaction+99)
		}}
	dialects = []dialect{postgres, mysql, sqlServer, db2, oracle}
)

func logSequenceNumber(position int) string {
	return fmt.Sprintf("00000025:%08x:%04x", position/16, position%16)
}

func logSequenceNumbers(transaction, position int) string {
	if transaction == 0 {
		return fmt.Sprintf(`"change_lsn":null,"commit_lsn":"%s"`, logSequenceNumber(position))
	}
	return fmt.Sprintf(`"change_lsn":"%s","commit_lsn":"%s"`, logSequenceNumber(position), logSequenceNumber(100*transaction+99))
}

// A script writes Debezium's messages by hand, for the tables a and b. Each has three partitions, and a row's is its id modulo 3.
type script struct {
	*server.Server
	dialect
	t      *testing.T
	broker *kafka.Broker
	client *kgo.Client
	// now is the timestamp of the next record.
	now time.Time
}

func newScript(t *testing.T, d dialect) *script {
	b := kafka.Fake(t)
	s := &script{Server: server.Start(t, engine.Options{}), dialect: d, t: t, broker: b,
		client: b.Client(t, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0)), now: time.Now().Add(-time.Minute)}
	b.CreateTopic(t, "p.transaction", 1)
	b.CreateTopic(t, fmt.Sprintf(d.topic, "a"), 3)
	b.CreateTopic(t, fmt.Sprintf(d.topic, "b"), 3)
	return s
}

func eachDialect(t *testing.T, dialects []dialect, test func(*testing.T, *script)) {
	for _, d := range dialects {
		t.Run(d.name, func(t *testing.T) {
			t.Parallel()
			test(t, newScript(t, d))
		})
	}
}

const inTransactions = `, transaction.topic = 'p.transaction'`

// create makes both tables, with further options.
func (s *script) create(options string) {
	for _, table := range []string{"a", "b"} {
		s.Exec(fmt.Sprintf(`CREATE TABLE %s (id int PRIMARY KEY, n int) WITH (%s%s) FORMAT DEBEZIUM ENCODE JSON`,
			table, s.broker.Options(fmt.Sprintf(s.topic, table)), options))
	}
}

// watchTotal starts to record every value that the sum of both tables takes.
func (s *script) watchTotal() {
	s.Exec(`CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM (SELECT n FROM a UNION ALL SELECT n FROM b) n`)
	s.Exec(`CREATE MATERIALIZED VIEW totals AS SELECT DISTINCT sum FROM changes(total)`)
}

func (s *script) expectSteadyTotal() {
	s.t.Helper()
	if totals := s.Rows(`SELECT * FROM totals`); len(totals) != 1 {
		s.t.Fatalf("the total has been %q", totals)
	}
}

func (s *script) produce(topic string, partition int, key []byte, value string) {
	s.t.Helper()
	s.now = s.now.Add(10 * time.Millisecond)
	record := &kgo.Record{Topic: topic, Partition: int32(partition), Key: key, Value: []byte(value), Timestamp: s.now}
	must(s.t, s.client.ProduceSync(s.t.Context(), record).FirstErr())
}

// A change is an event. Its transaction is position/100, and it is said to be in that only if it has an order.
type change struct {
	table           string
	id, n           int
	position, order int
}

func (s *script) event(op string, c change, source string) {
	s.t.Helper()
	transaction, key := "null", fmt.Appendf(nil, `{"id":%d}`, c.id)
	if c.order > 0 {
		transaction = fmt.Sprintf(`{"id":"%s","data_collection_order":%d}`, s.id(c.position/100, c.position), c.order)
	}
	rows := fmt.Sprintf(`"after":{"id":%d,"n":%d}`, c.id, c.n)
	switch op {
	case "d":
		rows = fmt.Sprintf(`"before":{"id":%d}`, c.id)
	case "t":
		rows, key = `"after":null`, nil
	}
	s.produce(fmt.Sprintf(s.topic, c.table), c.id%3, key,
		fmt.Sprintf(`{"op":"%s",%s,"source":{"table":"%s",%s},"transaction":%s}`, op, rows, c.table, source, transaction))
}

// send writes changes from the log. A truncate goes to the partition of its id.
func (s *script) send(op string, changes ...change) {
	s.t.Helper()
	for _, c := range changes {
		s.event(op, c, s.source(c.position/100, c.position))
	}
}

// read writes a row of the snapshot that was taken at a position.
func (s *script) read(position int, marker, table string, id, n int) {
	s.t.Helper()
	s.event("r", change{table: table, id: id, n: n}, fmt.Sprintf(`%s,"snapshot":"%s"`, s.source(0, position), marker))
}

func (s *script) begin(transaction int) {
	s.t.Helper()
	s.produce("p.transaction", 0, nil, fmt.Sprintf(`{"status":"BEGIN","id":"%s","ts_ms":%d}`, s.id(transaction, 100*transaction), transaction))
}

// end ends a transaction with its counts for a and b.
func (s *script) end(transaction int, counts ...int) {
	s.t.Helper()
	var collections []string
	for i, count := range counts {
		if count > 0 {
			collections = append(collections, fmt.Sprintf(`{"data_collection":"`+s.collection+`","event_count":%d}`, "ab"[i:i+1], count))
		}
	}
	s.produce("p.transaction", 0, nil, fmt.Sprintf(`{"status":"END","id":"%s","ts_ms":%d,"data_collections":[%s]}`,
		s.id(transaction, 100*transaction+99), transaction, strings.Join(collections, ",")))
}

// expect flushes, and compares the tables with rows such as "a1=5".
func (s *script) expect(want string) {
	s.t.Helper()
	s.Exec(`FLUSH`)
	got := s.Rows(`SELECT t || id || '=' || n FROM (SELECT 'a' t, * FROM a UNION ALL SELECT 'b', * FROM b) r ORDER BY t, id`)
	if !slices.Equal(got, strings.Fields(want)) {
		s.t.Fatalf("got %q, want %q\n%q", strings.Join(got, " "), want, s.Rows(`SELECT name, status, error FROM weir.sources`))
	}
}
