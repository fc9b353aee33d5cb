// Package source_test tests sources through a whole server.
package source_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

func expect(t *testing.T, s *server.Server, query string, want ...string) {
	t.Helper()
	s.Exec("FLUSH")
	if got := s.Rows(query); !slices.Equal(got, want) {
		t.Fatalf("%s\n got %q\nwant %q", query, got, want)
	}
}

func expectError(t *testing.T, s *server.Server, statement, code, part string) {
	t.Helper()
	if _, err := server.Query(t.Context(), s.Conn, statement); server.Code(err) != code || !strings.Contains(err.Error(), part) {
		t.Fatalf("%s\ngot %v, want %s with %q", statement, err, code, part)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// counting starts a server with a source s on a new topic, and a view v of its count and sum.
func counting(t *testing.T, b *kafka.Broker, topic string) *server.Server {
	t.Helper()
	s := server.Start(t, engine.Options{})
	s.Exec(`CREATE SOURCE s (n int) WITH (` + b.CreateTopic(t, topic, 2) + `) FORMAT PLAIN ENCODE JSON`)
	s.Exec(`CREATE MATERIALIZED VIEW v AS SELECT count(*), sum(n) FROM s`)
	return s
}

func TestKafkaSource(t *testing.T) {
	kafka.Each(t, func(t *testing.T, b *kafka.Broker) {
		for name, test := range map[string]func(*testing.T, *kafka.Broker){
			"join": joinAndBackfill, "transactions": transactions, "partitions": newPartitions,
			"retention": retention, "compression": compression, "kcat": producedByKcat, "refusals": refusals,
		} {
			t.Run(name, func(t *testing.T) { test(t, b) })
		}
		if b.Node != nil {
			t.Run("outage", func(t *testing.T) { outage(t, b) })
		}
	})
}

func joinAndBackfill(t *testing.T, b *kafka.Broker) {
	s := server.Start(t, engine.Options{})
	s.Exec(`CREATE TABLE items (id int PRIMARY KEY, kind text); INSERT INTO items VALUES (1, 'a'), (2, 'b')`)
	s.Exec(`CREATE SOURCE orders (item int, n int, twice int AS n * 2) INCLUDE partition AS part INCLUDE offset AS pos
		WITH (` + b.CreateTopic(t, "orders", 2) + `) FORMAT PLAIN ENCODE JSON`)
	b.Produce(t, "orders", 0, `{"item":1,"n":1}`, `{"item":2,"n":2}`)
	s.Exec(`CREATE MATERIALIZED VIEW totals AS SELECT kind, sum(n) FROM orders JOIN items ON id = item GROUP BY kind`)
	b.Produce(t, "orders", 1, `{"item":1,"n":10}`, `not JSON`, `{"item":2,"n":20}`)
	expect(t, s, `SELECT * FROM totals ORDER BY 1`, "a|11", "b|22")
	s.Exec(`CREATE MATERIALIZED VIEW later AS SELECT sum(twice) FROM orders`)
	s.Restart()
	b.Produce(t, "orders", 0, `{"item":1,"n":100}`)
	expect(t, s, `SELECT * FROM totals ORDER BY 1`, "a|111", "b|22")
	expect(t, s, `SELECT * FROM later`, "266")
	expect(t, s, `SELECT part, pos FROM orders WHERE n = 20`, "1|2")
	expect(t, s, `SELECT source, partition, position, payload FROM weir.dead_letters`, "orders|1|1|not JSON")
	expect(t, s, `SELECT partition, position, lag FROM weir.sources ORDER BY 1`, "0|3|0", "1|3|0")
}

func transactions(t *testing.T, b *kafka.Broker) {
	s := counting(t, b, "transactions")
	begin := func(id string, n int) *kgo.Client {
		client := b.Client(t, kgo.TransactionalID(id), kgo.RecordPartitioner(kgo.ManualPartitioner()))
		must(t, client.BeginTransaction())
		must(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: "transactions", Value: fmt.Appendf(nil, `{"n":%d}`, n)}).FirstErr())
		return client
	}
	aborted, committed := begin("aborted", 1), begin("committed", 2)
	must(t, aborted.EndTransaction(t.Context(), kgo.TryAbort))
	expect(t, s, `SELECT * FROM v`, "0|NULL")
	must(t, committed.EndTransaction(t.Context(), kgo.TryCommit))
	// A broker acknowledges a commit before it has written the markers.
	b.Client(t, kgo.ConsumeTopics("transactions"), kgo.FetchIsolationLevel(kgo.ReadCommitted())).PollFetches(t.Context())
	expect(t, s, `SELECT * FROM v`, "1|2")
}

func newPartitions(t *testing.T, b *kafka.Broker) {
	s := counting(t, b, "growing")
	_, err := kadm.NewClient(b.Client(t)).UpdatePartitions(t.Context(), 3, "growing")
	must(t, err)
	b.AwaitPartitions(t, "growing", 3)
	b.Produce(t, "growing", 2, `{"n":5}`)
	expect(t, s, `SELECT * FROM v`, "1|5")
}

func retention(t *testing.T, b *kafka.Broker) {
	s := counting(t, b, "trimmed")
	b.Produce(t, "trimmed", 0, `{"n":1}`)
	expect(t, s, `SELECT * FROM v`, "1|1")
	must(t, s.Stop())
	b.Produce(t, "trimmed", 0, `{"n":2}`, `{"n":4}`)
	var offsets kadm.Offsets
	offsets.AddOffset("trimmed", 0, 2, -1)
	_, err := kadm.NewClient(b.Client(t)).DeleteRecords(t.Context(), offsets)
	must(t, err)
	s.Restart()
	expectError(t, s, `FLUSH`, "72000", "no longer in the topic")
	s.Exec(`ALTER SOURCE s RESUME FROM EARLIEST`)
	expect(t, s, `SELECT * FROM v`, "2|5")
}

func compression(t *testing.T, b *kafka.Broker) {
	s := counting(t, b, "compressed")
	value := []byte(`{"n":1,"padding":"` + strings.Repeat("x", 5000) + `"}`)
	for _, codec := range []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		must(t, b.Client(t, kgo.ProducerBatchCompression(codec)).ProduceSync(t.Context(), &kgo.Record{Topic: "compressed", Value: value}).FirstErr())
	}
	expect(t, s, `SELECT * FROM v`, "5|5")
}

func producedByKcat(t *testing.T, b *kafka.Broker) {
	if _, err := exec.LookPath("kcat"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("kcat is not installed")
	}
	s := counting(t, b, "kcat")
	kcat := exec.CommandContext(t.Context(), "kcat", "-P", "-b", b.Addr, "-t", "kcat")
	kcat.Stdin = strings.NewReader(strings.Repeat("{\"n\":2}\n", 5000))
	if out, err := kcat.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	expect(t, s, `SELECT * FROM v`, "5000|10000")
}

func refusals(t *testing.T, b *kafka.Broker) {
	s := server.Start(t, engine.Options{})
	create := func(options string) string {
		return `CREATE SOURCE s (n int) WITH (` + options + `) FORMAT PLAIN ENCODE JSON`
	}
	expectError(t, s, create(b.Options("absent")), "42704", `topic "absent" does not exist`)
	expectError(t, s, create(b.Options("absent")+", scan.start.mode = 'latest'"), "22023", "scan.startup.mode")
}

func outage(t *testing.T, b *kafka.Broker) {
	s := counting(t, b, "outage")
	b.Produce(t, "outage", 0, `{"n":1}`)
	expect(t, s, `SELECT * FROM v`, "1|1")
	b.Node.Kill()
	s.Restart()
	if got := s.Rows(`SELECT * FROM v`); !slices.Equal(got, []string{"1|1"}) {
		t.Fatalf("without a broker, recovery gave %q", got)
	}
	expectError(t, s, `FLUSH`, "08006", "cannot reach Kafka")
	b.Node.Start()
	b.AwaitPartitions(t, "outage", 2)
	b.Produce(t, "outage", 1, `{"n":2}`)
	expect(t, s, `SELECT * FROM v`, "2|3")
}

func TestFileSource(t *testing.T) {
	s := server.Start(t, engine.Options{})
	write := func(name, text string) {
		must(t, os.WriteFile(filepath.Join(s.Options.Files, name), []byte(text), 0o600))
	}
	write("b.jsonl", "\ufeff{\"n\":1}\r\n\r\n{\"N\":\"2\"}")
	s.Exec(`CREATE SOURCE s (n int) WITH (connector = 'file', path = '*.jsonl') FORMAT PLAIN ENCODE JSON`)
	s.Exec(`CREATE MATERIALIZED VIEW v AS SELECT count(*), sum(n) FROM s`)
	expect(t, s, `SELECT * FROM v`, "2|3")
	s.Restart()
	write("a.jsonl", "{\"n\":4}\n")
	expect(t, s, `SELECT * FROM v`, "3|7")
	expect(t, s, `SELECT n FROM s ORDER BY n`, "1", "2", "4")
}
