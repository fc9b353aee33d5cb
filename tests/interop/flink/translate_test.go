package flink

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

var record = flag.Bool("record", false, "write testdata/script.sql anew")

func (b *bench) explain(query string) string {
	b.t.Helper()
	return strings.Join(b.Rows("EXPLAIN (FLINK) "+query), "\n") + "\n"
}

// nexmark returns the statements that make Nexmark's sources on new topics, and its queries by name.
func nexmark(t *testing.T, broker *kafka.Broker) (schema string, queries map[string]string) {
	files, _ := filepath.Glob("../../benchmarks/nexmark/weir/*.sql")
	queries = map[string]string{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		queries[strings.TrimSuffix(filepath.Base(file), ".sql")] = strings.TrimSuffix(strings.TrimSpace(string(text)), ";")
	}
	connector := regexp.MustCompile(`connector = 'file', path = '(\w+).jsonl'`)
	schema = connector.ReplaceAllStringFunc(queries["schema"], func(options string) string {
		return broker.CreateTopic(t, connector.FindStringSubmatch(options)[1], 2) + ", idle_timeout = '1 hour'"
	})
	if delete(queries, "schema"); len(queries) < 20 {
		t.Fatalf("only %d queries", len(queries))
	}
	return schema, queries
}

func TestEveryNexmarkQueryTranslates(t *testing.T) {
	b := newBench(t)
	schema, queries := nexmark(t, b.broker)
	b.Exec(schema)
	for name, query := range queries {
		script := b.explain(query)
		if closes := strings.Contains(query, "ON WINDOW CLOSE"); !strings.Contains(script, "INSERT INTO") || closes != strings.Contains(script, "DESCRIPTOR(`t") {
			t.Errorf("%s:\n%s", name, script)
		}
	}
}

func TestTheClusterTestsQueriesTranslate(t *testing.T) {
	b := newBench(t)
	b.Exec(sampleSchema(t, b.broker) + shopSchema(t, b.broker) + messageSchema(t, b.broker) + lateSchema(t, b.broker))
	b.Exec(visitSchema(t, b.broker) + pairSchema(t, b.broker) + valueSchema(t, b.broker))
	for _, query := range slices.Concat([]string{messageQuery, pairQuery}, slices.Collect(maps.Values(lateQueries)), slices.Collect(maps.Values(visitQueries)),
		slices.Collect(maps.Values(sampleQueries)), slices.Collect(maps.Values(shopQueries)), slices.Collect(maps.Values(valueQueries))) {
		if script := b.explain(query); !strings.Contains(script, "INSERT INTO") {
			t.Errorf("%s:\n%s", query, script)
		}
	}
}

func TestAScriptIsAsRecordedAndAsSubmitted(t *testing.T) {
	b := newBench(t)
	const create = "CREATE MATERIALIZED VIEW v WITH (engine = 'flink', parallelism = 4, checkpoint_interval = '2 seconds') AS " +
		"SELECT s, count(*), avg(price) FROM events WHERE id % 2 = 0 GROUP BY s"
	script, file := b.explain(create), filepath.Join("testdata", "script.sql")
	got := strings.ReplaceAll(script, b.broker.Addr, "broker:9092")
	if *record {
		if err := os.WriteFile(file, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile(file); got != string(want) {
		t.Errorf("the script differs from %s, which -record writes:\n%s", file, got)
	}
	b.Exec(create)
	submitted := strings.ReplaceAll(b.flink.jobs[0].script, b.topic(), "weir-job")
	if !strings.HasSuffix(strings.ReplaceAll(script, ";\n", "\n"), submitted) {
		t.Errorf("submitted:\n%s", submitted)
	}
}

func TestNamesAndValuesAreQuoted(t *testing.T) {
	b := newBench(t)
	b.Exec("CREATE SOURCE \"odd`one\" (\"a`); DROP\" text, weir_time int) WITH (" + b.broker.Options("events") + ") FORMAT PLAIN ENCODE JSON")
	script := b.explain("SELECT \"a`); DROP\" || E'it''s\\n\\\\' || '%s' FROM \"odd`one\"")
	for _, want := range []string{"TABLE `odd``one_1`", "'a`); DROP'", `U&'it''s\000A\005C'`, "'%s'"} {
		if !strings.Contains(script, want) {
			t.Errorf("no %s in:\n%s", want, script)
		}
	}
}

func TestSecretsReachOnlyFlink(t *testing.T) {
	const password = `s3"cr'et`
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "guarded"), kfake.EnableSASL(), kfake.Superuser("PLAIN", "ada", password))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	b := newBench(t)
	b.Exec(fmt.Sprintf(`CREATE SOURCE guarded (n int) WITH (connector = 'kafka', topic = 'guarded', properties.bootstrap.server = '%s',
		properties.security.protocol = 'SASL_PLAINTEXT', properties.sasl.username = 'ada', properties.sasl.password = 's3"cr''et')
		FORMAT PLAIN ENCODE JSON`, cluster.ListenAddrs()[0]))
	const create = "CREATE MATERIALIZED VIEW v WITH (engine = 'flink') AS SELECT n FROM guarded"
	b.flink.with(func() { b.flink.refuse = "INSERT" })
	_, refusal := server.Query(t.Context(), b.Conn, create)
	b.flink.with(func() { b.flink.refuse = "" })
	b.Exec(create)
	b.flink.with(func() { b.flink.jobs[0].fault = "wrong: password=\"" + password + "\"" })
	b.reports("retrying", "wrong")
	for _, shown := range []string{b.explain(create), fmt.Sprint(refusal), b.Rows("SELECT * FROM weir.views")[0]} {
		if strings.Contains(shown, "s3") && strings.Contains(shown, "cr'") || !strings.Contains(shown, `password="********"`) {
			t.Errorf("the password is not hidden in:\n%s", shown)
		}
	}
	if script := b.flink.jobs[0].script; strings.Count(script, `username="ada" password="s3\"cr''et";`) != 2 {
		t.Errorf("submitted:\n%s", script)
	}

	// The view stops for as long as the key is wrong.
	b.flink.with(func() { b.flink.jobs[0].fault = "" })
	b.Options.SecretKey = "the first key that is given"
	b.Restart()
	b.Options.SecretKey = "another key, which is wrong"
	b.Restart()
	b.reports("failed", "cannot be decrypted")
	b.Options.SecretKey = "the first key that is given"
	b.Restart()
	eventually(t, 10*time.Second, "the status", func() []string { return b.Rows("SELECT status FROM weir.views") }, "running")
	b.Exec("TABLE v")
}

func TestWhatFlinkWouldAnswerOtherwiseIsRefused(t *testing.T) {
	b := newBench(t)
	events := b.broker.Options("events")
	b.Exec(`CREATE TABLE plain (id int);
		CREATE SOURCE lines (id int) WITH (` + events + `) FORMAT PLAIN ENCODE CSV;
		CREATE TABLE latest (id int PRIMARY KEY) WITH (` + events + `) FORMAT UPSERT ENCODE JSON;
		CREATE TABLE whole (id int PRIMARY KEY) WITH (` + events + `, transaction.topic = 'events') FORMAT DEBEZIUM ENCODE JSON;
		CREATE SOURCE unchecked (id int, days date[]) WITH (` + events + `) FORMAT PLAIN ENCODE JSON;
		CREATE SOURCE hasty (at timestamp, WATERMARK FOR at AS at) WITH (` + events + `, advance_when_idle = true) FORMAT PLAIN ENCODE JSON;
		CREATE SOURCE odd (d int DEFAULT 1, seen timestamptz AS proctime(), at timestamp(3),
			WATERMARK FOR at AS at - INTERVAL '1 second' ALLOWED LATENESS INTERVAL '1 minute') INCLUDE key AS k WITH (` + events + `) FORMAT PLAIN ENCODE JSON`)
	for query, words := range map[string]string{
		"SELECT * FROM plain":                   `reading table "plain"`,
		"SELECT * FROM lines":                   "ENCODE CSV",
		"SELECT * FROM latest":                  "FORMAT UPSERT",
		"SELECT * FROM whole":                   "transaction.topic",
		"SELECT id FROM unchecked":              `checking column "days"`,
		"SELECT d FROM odd":                     `DEFAULT of column "d"`,
		"SELECT seen FROM odd":                  "processing time",
		"SELECT k FROM odd":                     "INCLUDE key",
		"SELECT 1":                              "no source",
		"SELECT loose FROM events":              `"loose", a numeric with no precision`,
		"SELECT doc FROM events":                "the type jsonb",
		"SELECT initcap(s) FROM events":         "the function initcap(text)",
		"SELECT id << 1 FROM events":            "the operator << on integer and integer",
		"SELECT price::text FROM events":        "the cast from numeric to text",
		"SELECT n * 1.0 * n * n FROM events":    "more than 38 digits",
		"SELECT sum(ratio) FROM events":         "sum of double precision",
		"SELECT stddev(n) FROM events":          "the aggregate stddev",
		"SELECT sum(price / 3) FROM events":     "quotient of numerics",
		"SELECT DISTINCT ratio FROM events":     "floating-point",
		"SELECT id FROM events LIMIT 3":         "without ORDER BY",
		"SELECT s ~ '(a)\\1' FROM events":       "regular expression",
		"SELECT s ~ '\\bword' FROM events":      "regular expression",
		"SELECT s ~ s FROM events":              "pattern that is not constant",
		"SELECT substr(s, id) FROM events":      "substr with a position",
		"SELECT to_char(at, 'Mon') FROM events": `the template "Mon"`,

		"SELECT 100.0 * count(n) / count(*) FROM events":                                                                    "dividing by a count",
		"SELECT a.at FROM odd a JOIN odd b ON a.at::date = b.at::date AND b.at BETWEEN a.at AND a.at + INTERVAL '1 second'": "ALLOWED LATENESS",

		"SELECT count(*) FROM TUMBLE(hasty, at, INTERVAL '1 minute') GROUP BY window_end EMIT ON WINDOW CLOSE": "advance_when_idle",
		"SELECT id FROM events WHERE n NOT IN (SELECT id FROM events)":                                         "NOT IN or ALL of a subquery where either side may be NULL",
		"SELECT ratio FROM events UNION SELECT -ratio FROM events":                                             "floating-point",
		"SELECT ratio * '-0' FROM events":                                                                      "the value -0",
		"SELECT price FROM events EXCEPT SELECT n FROM events":                                                 "scales differ",

		"SELECT substring(s FROM 'a|ab') FROM events":                                  "several ways",
		"SELECT substring(s FROM '(a*)(ab)?') FROM events":                             "several ways",
		"SELECT at + INTERVAL '1 month' FROM events":                                   "months",
		"SELECT lag(n) OVER (ORDER BY at) FROM events":                                 "the window function lag",
		"SELECT id FROM events ORDER BY n FETCH FIRST 2 ROWS WITH TIES":                "WITH TIES",
		"SELECT generate_series(1, id) FROM events":                                    "generate_series",
		"SELECT id FROM events WHERE at > now() - INTERVAL '1 hour'":                   "the function now()",
		"SELECT count(*) FROM events EMIT EVERY INTERVAL '1 second'":                   "EMIT EVERY",
		"SELECT id FROM events GROUP BY id ORDER BY avg(n) LIMIT 1":                    "using avg",
		"SELECT id FROM events EXCEPT ALL SELECT id + 1 FROM events":                   "EXCEPT ALL",
		"SELECT window_end FROM SESSION(events, at, INTERVAL '1 minute')":              "SESSION without EMIT",
		"SELECT (SELECT b.n FROM events b WHERE b.id = a.id) FROM events a":            "scalar subquery",
		"SELECT a.id FROM events a ASOF JOIN events b ON a.id = b.id AND a.at >= b.at": "ASOF JOIN",

		"SELECT id FROM events WHERE n IN (SELECT id FROM events) ORDER BY id LIMIT 1":                            "a top-N of one row",
		"WITH RECURSIVE r AS (SELECT id FROM events UNION SELECT id + 1 FROM r WHERE id < 3) SELECT * FROM r":     "WITH RECURSIVE",
		"SELECT count(*) FROM TUMBLE(odd, at, INTERVAL '1 minute') GROUP BY window_end EMIT ON WINDOW CLOSE":      "ALLOWED LATENESS",
		"SELECT id, window_end FROM TUMBLE(events, at, INTERVAL '1 minute') EMIT ON WINDOW CLOSE":                 "EMIT ON WINDOW CLOSE of rows",
		"SET TIME ZONE 'Europe/Paris'; EXPLAIN (FLINK) SELECT date_trunc('day', at) FROM events; RESET TIME ZONE": "time zone Europe/Paris",
	} {
		if !strings.Contains(query, "EXPLAIN") {
			query = "CREATE MATERIALIZED VIEW v WITH (engine = 'flink') AS " + query
		}
		b.fails(query, "0A000", words)
	}
	b.fails(`EXPLAIN (FLINK) SELECT * FROM (SELECT id, row_number() OVER (ORDER BY id) AS place FROM events WHERE n IN (SELECT id FROM events)) t
		WHERE place <= 3`, "0A000", "using the row_number")
	b.fails("SET TIME ZONE 'Europe/Berlin'; EXPLAIN (FLINK) SELECT window_end FROM TUMBLE(events, at, INTERVAL '1 day')", "0A000", "whole days")
	b.fails("EXPLAIN (FLINK) SELECT "+strings.Repeat("replace(", 40)+"s"+strings.Repeat(", s, s)", 40)+" FROM events", "54001", "longer than")
	b.hasJobs()
	b.hasTopics("events")
}
