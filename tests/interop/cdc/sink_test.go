package cdc_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/process"
	"github.com/weirdb/weir/tests/rig/server"
)

var kills = flag.Int("kills", 10, "how many times the sink test kills Weir")

// committed returns the values that a read_committed consumer gets from a topic of one partition.
func committed(t *testing.T, b *kafka.Broker, topic string) (values []string) {
	const end = "the end"
	b.Produce(t, topic, 0, end)
	consumer := b.Client(t, kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	for !slices.Contains(values[max(0, len(values)-1):], end) {
		fetches := consumer.PollFetches(t.Context())
		must(t, fetches.Err())
		fetches.EachRecord(func(r *kgo.Record) { values = append(values, string(r.Value)) })
	}
	return values[:len(values)-1]
}

func TestSinksDeliverExactlyOnceAcrossKills(t *testing.T) {
	kafka.Each(t, func(t *testing.T, b *kafka.Broker) {
		v := process.StartVictim(t)
		v.Rows(`CREATE TABLE events (n int) APPEND ONLY`,
			`CREATE MATERIALIZED VIEW sums AS SELECT n % 50 AS k, count(*) AS c, sum(n) AS total FROM events GROUP BY 1 HAVING count(*) % 7 > 0`,
			`CREATE SINK plain FROM events WITH (`+b.CreateTopic(t, "plain", 1)+`) FORMAT PLAIN ENCODE JSON`,
			`CREATE SINK upsert FROM sums WITH (`+b.CreateTopic(t, "upsert", 3)+`, primary_key = 'k') FORMAT UPSERT ENCODE JSON`,
			`CREATE SINK debezium FROM sums WITH (`+b.CreateTopic(t, "debezium", 3)+`, primary_key = 'k') FORMAT DEBEZIUM ENCODE JSON`,
			`CREATE SINK files FROM events WITH (connector = 'file', path = 'out', commit.interval.ms = '30') FORMAT PLAIN ENCODE JSON`)
		var want []string
		for range *kills {
			for end := time.Now().Add(rand.N(700 * time.Millisecond)); time.Now().Before(end); time.Sleep(3 * time.Millisecond) {
				rows := make([]string, 1+rand.IntN(40))
				for i := range rows {
					rows[i], want = fmt.Sprintf("(%d)", len(want)), append(want, fmt.Sprintf(`{"n":%d}`, len(want)))
				}
				v.Rows(`INSERT INTO events VALUES ` + strings.Join(rows, ","))
			}
			v.Restart()
		}
		view := v.Rows(`FLUSH`, `SELECT * FROM sums ORDER BY k`)
		slices.Sort(want)
		for name, got := range map[string][]string{"topic": committed(t, b, "plain"), "folder": linesIn(t, filepath.Join(v.Files, "out"))} {
			if slices.Sort(got); !slices.Equal(got, want) {
				t.Errorf("the %s has %d records, %d of them distinct, for %d rows", name, len(got), len(slices.Compact(got)), len(want))
			}
		}
		second := server.Start(t, engine.Options{})
		for _, format := range []string{"upsert", "debezium"} {
			second.Exec(fmt.Sprintf(`CREATE TABLE %s (k int PRIMARY KEY, c bigint, total bigint) WITH (%s) FORMAT %[1]s ENCODE JSON`, format, b.Options(format)))
			second.Exec(`FLUSH`)
			if got := second.Rows(`SELECT * FROM ` + format + ` ORDER BY k`); !slices.Equal(got, view) {
				t.Errorf("a second Weir on the %s topic has\n%q\nbut the view has\n%q", format, got, view)
			}
		}
		t.Logf("%d records, %d kills", len(want), *kills)
	})
}

func TestANullKeyIsReadBack(t *testing.T) {
	b, s := kafka.Fake(t), server.Start(t, engine.Options{})
	s.Exec(`CREATE TABLE sales (region text, n int); INSERT INTO sales VALUES (NULL, 1), ('north', 2);
		CREATE MATERIALIZED VIEW sums AS SELECT region, sum(n) AS total FROM sales GROUP BY region`)
	formats := []string{"upsert", "debezium"}
	for _, format := range formats {
		s.Exec(fmt.Sprintf(`CREATE SINK to_%s FROM sums WITH (%s) FORMAT %[1]s ENCODE JSON;
			CREATE TABLE %[1]s (region text NULL PRIMARY KEY, total bigint) WITH (%[2]s) FORMAT %[1]s ENCODE JSON`, format, b.CreateTopic(t, format, 1)))
	}
	for _, change := range []string{"INSERT INTO sales VALUES (NULL, 4)", "DELETE FROM sales WHERE region IS NULL"} {
		s.Exec(change)
		for _, query := range []string{"TABLE %s ORDER BY 1", "SELECT * FROM %s WHERE region IS NULL", "SELECT * FROM %s WHERE region = NULL"} {
			want := s.Rows("FLUSH; FLUSH; " + fmt.Sprintf(query, "sums"))
			for _, format := range formats {
				if got := s.Rows(fmt.Sprintf(query, format)); !slices.Equal(got, want) {
					t.Errorf("after %s, %s has %q, want %q", change, format, got, want)
				}
			}
		}
	}
	s.Exec(`CREATE TABLE strict (region text PRIMARY KEY) WITH (` + b.Options("upsert") + `) FORMAT UPSERT ENCODE JSON`)
	if _, err := server.Query(t.Context(), s.Conn, "FLUSH"); err == nil || !strings.Contains(err.Error(), "declared NULL") {
		t.Errorf("a key that is not declared NULL gave %v", err)
	}
}

func linesIn(t *testing.T, dir string) (lines []string) {
	names, err := filepath.Glob(filepath.Join(dir, "*.jsonl"))
	must(t, err)
	for _, name := range names {
		text, err := os.ReadFile(name)
		must(t, err)
		lines = append(lines, strings.Fields(string(text))...)
	}
	return lines
}
