// Package formats_test tests the decoding of messages through a whole server.
package formats_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A rig is a broker and a server.
type rig struct {
	*server.Server
	broker *kafka.Broker
	client *kgo.Client
	tables int
}

func newRig(t *testing.T) *rig { return newRigWith(t, engine.Options{}) }

func newRigWith(t *testing.T, options engine.Options) *rig {
	b := kafka.Fake(t)
	s := server.Start(t, options)
	s.Exec("CREATE TABLE barrier (n int)") // A write is acknowledged after all the steps before it.
	return &rig{Server: s, broker: b, client: b.Client(t, kgo.RecordPartitioner(kgo.ManualPartitioner()))}
}

// A table follows a topic of the same name.
type table struct {
	*rig
	t    *testing.T
	name string
}

// topic makes the topic of a table that is yet to be created.
func (r *rig) topic(t *testing.T, partitions int32) *table {
	r.tables++
	name := fmt.Sprint("t", r.tables)
	r.broker.CreateTopic(t, name, partitions)
	return &table{r, t, name}
}

// table makes a topic of one partition and its table.
func (r *rig) table(t *testing.T, columns, format string, options ...string) *table {
	return r.topic(t, 1).create(columns, format, options...)
}

// create makes the table, until the test ends. The format is JSON unless it says otherwise.
func (x *table) create(columns, format string, options ...string) *table {
	x.t.Helper()
	if !strings.Contains(format, "ENCODE") {
		format += " ENCODE JSON"
	}
	if columns != "" {
		columns = "(" + columns + ")"
	}
	x.Exec(fmt.Sprintf("CREATE TABLE %s %s WITH (%s) FORMAT %s", x.name, columns, strings.Join(append(options, x.broker.Options(x.name)), ", "), format))
	x.t.Cleanup(func() { _, _ = x.Conn.Exec(context.Background(), "DROP TABLE IF EXISTS "+x.name+" CASCADE") }) // The server may have stopped.
	return x
}

// record reads KEY^VALUE^HEADER=VALUE..., in which nothing stands for null.
func record(text string) *kgo.Record {
	parts := strings.Split(text, "^")
	r := &kgo.Record{Key: append([]byte(nil), parts[0]...), Value: append([]byte(nil), parts[1]...)}
	for _, header := range parts[2:] {
		name, value, _ := strings.Cut(header, "=")
		r.Headers = append(r.Headers, kgo.RecordHeader{Key: name, Value: []byte(value)})
	}
	return r
}

// send produces records, as record reads them, to the first partition.
func (x *table) send(records ...string) *table { return x.sendTo(0, records...) }

func (x *table) sendTo(partition int32, texts ...string) *table {
	x.t.Helper()
	var records []*kgo.Record
	for _, text := range texts {
		records = append(records, record(text))
		records[len(records)-1].Partition = partition
	}
	return x.produce(records...)
}

func (x *table) produce(records ...*kgo.Record) *table {
	x.t.Helper()
	for _, r := range records {
		r.Topic = x.name
	}
	must(x.t, x.client.ProduceSync(x.t.Context(), records...).FirstErr())
	return x
}

// has checks the table's rows once all has been read.
func (x *table) has(want ...string) *table {
	x.t.Helper()
	_, err := server.Query(x.t.Context(), x.Conn, "FLUSH")
	must(x.t, err)
	return x.holds(want...)
}

// holds checks the table's rows, as of the last step.
func (x *table) holds(want ...string) *table {
	x.t.Helper()
	x.Exec("INSERT INTO barrier VALUES (1)")
	if got := x.Rows("SELECT * FROM " + x.name + " ORDER BY 1"); !slices.Equal(got, want) {
		x.t.Errorf("\n got %.2000q\nwant %.2000q", got, want)
	}
	return x
}

// stops checks that the table stops, and part of the cause.
func (x *table) stops(cause string) *table {
	x.t.Helper()
	_, err := server.Query(x.t.Context(), x.Conn, "FLUSH")
	if server.Code(err) != "22000" || !strings.Contains(err.Error(), cause) {
		x.t.Fatalf("FLUSH gives %v, and should tell of %q", err, cause)
	}
	return x
}

// skip has a table that has stopped go on past the messages that it cannot take.
func (x *table) skip() *table {
	x.t.Helper()
	x.Exec("ALTER TABLE " + x.name + " SET (on_error = 'skip')")
	return x
}

// rejected checks part of the error of each of the table's dead letters.
func (x *table) rejected(causes ...string) *table {
	x.t.Helper()
	got := x.Rows(`SELECT error FROM weir.dead_letters WHERE source = '` + x.name + `' ORDER BY "position"`)
	if !slices.EqualFunc(got, causes, strings.Contains) {
		x.t.Errorf("the dead letters are %q, and should tell of %q", got, causes)
	}
	return x
}

// advises checks part of what weir.sources says of a table that runs. With the empty string it must say nothing.
func (x *table) advises(part string) *table {
	x.t.Helper()
	got := x.Rows("SELECT status, coalesce(error, '') FROM weir.sources WHERE name = '" + x.name + "'")[0]
	if advice, running := strings.CutPrefix(got, "running|"); !running || !strings.Contains(advice, part) || (part == "") != (advice == "") {
		x.t.Errorf("weir.sources says %q, and should tell of %q", got, part)
	}
	return x
}

// event returns a Debezium event. source holds members beside the connector's name.
func event(connector, op, before, after string, source ...string) string {
	members := strings.Join(append(source, `"connector":"`+connector+`"`), ",")
	return fmt.Sprintf(`{"before":%s,"after":%s,"source":{%s},"op":"%s"}`, cmp.Or(before, "null"), cmp.Or(after, "null"), members, op)
}

// pg returns an event of PostgreSQL's.
func pg(op, before, after string, source ...string) string {
	return event("postgresql", op, before, after, source...)
}

// withSchema wraps an event with the schema of a row that has these fields.
func withSchema(fields, event string) string {
	return `{"schema":{"type":"struct","fields":[{"type":"struct","field":"after","fields":[` + fields + `]},{"type":"string","field":"op"}]},"payload":` + event + `}`
}
