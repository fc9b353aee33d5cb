package flink

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/weirdb/weir/tests/benchmarks/nexmark/workload"
	"github.com/weirdb/weir/tests/rig/flink"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/process"
	"github.com/weirdb/weir/tests/rig/server"
)

var full = flag.Bool("full", false, "run every query and fault on the real cluster")

const patience = 5 * time.Minute

// A site is a Weir process, a real broker and a real cluster.
type site struct {
	*testing.T
	broker                *kafka.Broker
	cluster               *flink.Cluster
	binary, data, gateway string
	weir                  *process.Server
	conn                  *pgx.Conn
}

func (s *site) start() {
	var err error
	if s.weir, err = process.Serve(s.Context(), s.binary, io.Discard, "--data", s.data, "--flink-gateway", s.gateway); err != nil {
		s.Fatal(err)
	}
	s.Cleanup(s.weir.Kill)
	if s.conn, err = pgx.Connect(s.Context(), s.weir.URL); err != nil {
		s.Fatal(err)
	}
}

func (s *site) rows(t *testing.T, statements string) []string {
	t.Helper()
	rows, err := server.Query(t.Context(), s.conn, statements)
	if err != nil {
		t.Fatalf("%s\n%v", statements, err)
	}
	return rows
}

// create makes a view on Flink, and the same one in Weir.
func (s *site) create(t *testing.T, name, query string, parallelism int) {
	t.Helper()
	s.rows(t, fmt.Sprintf("CREATE MATERIALIZED VIEW %s_local AS %s", name, query))
	s.rows(t, fmt.Sprintf("CREATE MATERIALIZED VIEW %s WITH (engine = 'flink', parallelism = %d, checkpoint_interval = '1 second') AS %s", name, parallelism, query))
}

// agree waits until a view has exactly the rows of its local twin. With calm, an error of its job fails the test.
func (s *site) agree(t *testing.T, name string, calm bool) {
	t.Helper()
	want := s.rows(t, "FLUSH; SELECT * FROM "+name+"_local")
	if len(want) == 0 {
		t.Fatalf("%s has no rows to compare", name)
	}
	var last []string
	since := time.Now()
	eventually(t, patience, name, func() []string {
		state := s.rows(t, "SELECT status, error FROM weir.views WHERE name = '"+name+"'")[0]
		if strings.HasPrefix(state, "failed") || calm && strings.Contains(state, "restarting") {
			t.Fatalf("%s: %s", name, state)
		}
		have := s.rows(t, "SELECT * FROM "+name)
		if !slices.Equal(have, last) {
			last, since = have, time.Now()
		} else if calm && len(have) > 0 && time.Since(since) > patience/5 {
			t.Fatalf("%s has settled at %s", name, difference(have, want))
		}
		return have
	}, want...)
	t.Logf("%s: the same %d rows", name, len(want))
}

// compare runs each query in a subtest.
func (s *site) compare(t *testing.T, parallelism int, queries map[string]string, short ...string) {
	s.compareAnd(t, parallelism, queries, short, func(*testing.T, string) {})
}

// compareAnd is compare with a further check of each view.
func (s *site) compareAnd(t *testing.T, parallelism int, queries map[string]string, short []string, check func(t *testing.T, name string)) {
	for _, name := range slices.Sorted(maps.Keys(queries)) {
		if !*full && !slices.Contains(short, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			defer s.rows(t, fmt.Sprintf("DROP MATERIALIZED VIEW IF EXISTS %s, %[1]s_local", name))
			s.create(t, name, queries[name], parallelism)
			s.agree(t, name, true)
			check(t, name)
		})
	}
}

// TestOnARealCluster compares views on Flink with the same views in Weir.
func TestOnARealCluster(t *testing.T) {
	s := &site{T: t, cluster: flink.Start(t), broker: kafka.Real(t), data: t.TempDir()}
	var err error
	if s.binary, err = process.Build(t.Context(), t.TempDir()); err != nil {
		t.Fatal(err)
	}
	s.gateway = s.cluster.Gateway
	s.start()
	s.cluster.Await(t)
	s.cluster.CheckLoopback(t)

	t.Run("samples", func(t *testing.T) {
		s.rows(t, sampleSchema(t, s.broker))
		s.broker.Produce(t, "samples", 0, samples...)
		s.compare(t, 2, sampleQueries, "scalars")
	})
	t.Run("nexmark", func(t *testing.T) {
		schema, queries := nexmark(t, s.broker)
		s.rows(t, schema)
		s.auctions(t)
		s.compare(t, 2, queries, "q5")
	})
	t.Run("messages", s.messages)
	t.Run("values", s.values)
	t.Run("late", s.lateRows)
	if *full {
		t.Run("plans", s.plans)
		t.Run("idle side", s.idleSide)
		t.Run("before 1970", s.before1970)
		t.Run("count as text", s.countAsText)
		t.Run("rare messages", s.rareMessages)
		t.Run("avro", s.avro)
		t.Run("events", s.events)
		t.Run("errors", s.errors)
		t.Run("retention", s.retention)
		t.Run("late after a restart", s.lateAfterRestart)
		t.Run("timeout", s.timeout)
	}
	t.Run("faults", s.faults)
}

// auctions writes Nexmark's events. Their times are stretched, to fill several
// windows, and made distinct, so that no query has a tie to break.
func (s *site) auctions(t *testing.T) {
	dir := t.TempDir()
	if _, err := workload.Load(dir, 5000); err != nil {
		t.Fatal(err)
	}
	const layout = "2006-01-02 15:04:05.000"
	stamp, epoch := regexp.MustCompile(`2025-01-01 [\d:.]+`), time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, table := range []string{"person", "auction", "bid"} {
		text, err := os.ReadFile(filepath.Join(dir, table+".jsonl"))
		if err != nil {
			t.Fatal(err)
		}
		var partitions [2][]string
		for i, line := range strings.Split(strings.TrimSpace(string(text)), "\n") {
			partitions[i%2] = append(partitions[i%2], stamp.ReplaceAllStringFunc(line, func(text string) string {
				at, _ := time.Parse(layout, text)
				return epoch.Add(100*at.Sub(epoch) + time.Duration(i%100)*time.Millisecond).Format(layout)
			}))
		}
		for p, lines := range partitions {
			s.broker.Produce(t, table, int32(p), append(lines, `{"date_time":"2025-01-01 01:00:05.000"}`)...)
		}
	}
}

// avro has Weir's own sinks write the messages.
func (s *site) avro(t *testing.T) {
	registry := srfake.New()
	defer registry.Close()
	encode := " ENCODE AVRO (schema.registry = '" + registry.URL() + "');"
	const columns = "(id int PRIMARY KEY, s text, amount numeric(8,3), d date, at timestamptz, flag bool, ratio float8)"
	plain, changing := s.broker.CreateTopic(t, "avro_plain", 1), s.broker.CreateTopic(t, "avro_changing", 1)
	s.rows(t, "CREATE TABLE origin "+columns+"; CREATE TABLE log "+columns+" APPEND ONLY")
	s.rows(t, "CREATE SINK plain_out FROM log WITH ("+plain+") FORMAT PLAIN"+encode+"CREATE SINK changing_out FROM origin WITH ("+changing+") FORMAT DEBEZIUM"+encode)
	for _, statement := range []string{
		"INSERT INTO origin VALUES (1, 'é', -1.5, '1960-01-02', '2024-01-02 03:04:05.678912', true, 0.1), (2, NULL, NULL, NULL, NULL, NULL, NULL), (3, 'c', 0, NULL, NULL, false, 1)",
		"INSERT INTO log SELECT * FROM origin", "UPDATE origin SET amount = 2 WHERE id = 2", "DELETE FROM origin WHERE id = 3",
	} {
		s.rows(t, statement)
		s.rows(t, "FLUSH")
	}
	s.rows(t, "CREATE SOURCE plain_in "+strings.Replace(columns, " PRIMARY KEY", "", 1)+" WITH ("+plain+") FORMAT PLAIN"+encode+
		"CREATE TABLE changing_in "+columns+" WITH ("+changing+") FORMAT DEBEZIUM"+encode)
	// The first event is the insert of a row that no event deletes.
	first := s.broker.Client(t, kgo.ConsumeTopics("avro_changing")).PollRecords(t.Context(), 1).Records()[0]
	s.send(t, "avro_changing", [2]string{string(first.Key), ""})
	s.compare(t, 1, map[string]string{"both_formats": "SELECT * FROM plain_in UNION ALL SELECT * FROM changing_in"})
	s.rows(t, "DROP TABLE origin, log, changing_in CASCADE")
}

// errors checks that what is an error in Weir stops the job visibly, where Flink would give a wrong value.
func (s *site) errors(t *testing.T) {
	s.rows(t, "CREATE SOURCE edge (n int, s text) WITH ("+s.broker.CreateTopic(t, "edge", 1)+", scan.startup.mode = 'latest') FORMAT PLAIN ENCODE JSON")
	s.rows(t, "CREATE SOURCE misread (s int) WITH ("+s.broker.Options("edge")+") FORMAT PLAIN ENCODE JSON")
	s.broker.Produce(t, "edge", 0, `{"n":2147483647,"s":"seven"}`)
	for query, words := range map[string]string{"SELECT n + 1 FROM edge": "2147483648", "SELECT s FROM misread": `column "s" cannot take the value: seven`} {
		s.rows(t, "CREATE MATERIALIZED VIEW stuck WITH (engine = 'flink') AS "+query)
		eventually(t, patience, query, func() []string {
			return s.rows(t, "SELECT status, rows, CASE WHEN strpos(error, '"+words+"') > 0 THEN 'so' ELSE error END FROM weir.views WHERE name = 'stuck'")
		}, "retrying|0|so")
		s.stops(t, "stuck", words)
		s.rows(t, "DROP MATERIALIZED VIEW stuck")
	}
}

// faults keeps a join of two Debezium tables exact through each fault. Changes flow before, during and after it.
func (s *site) faults(t *testing.T) {
	s.rows(t, shopSchema(t, s.broker))
	shop, views := newShop(t, s.broker), []string{"joined"}
	if *full {
		views = append(views, "towns")
	}
	for _, name := range views {
		s.create(t, name, shopQueries[name], 2)
	}
	through := func(name string, fault func(t *testing.T)) {
		t.Run(name, func(t *testing.T) {
			shop.change(300)
			fault(t)
			shop.change(300)
			for _, view := range views {
				s.agree(t, view, name == "none")
			}
		})
	}
	type job struct{ JID, State string }
	jobs := func() []job {
		var overview struct{ Jobs []job }
		s.cluster.Get(t, "/jobs/overview", &overview)
		return slices.SortedFunc(slices.Values(overview.Jobs), func(a, b job) int { return strings.Compare(a.JID, b.JID) })
	}
	// about decodes what Flink says of the present job of the view "joined".
	about := func(path string, reply any) {
		s.cluster.Get(t, "/jobs/"+s.rows(t, "SELECT job_id FROM weir.views WHERE name = 'joined'")[0]+path, reply)
	}
	var checkpoints struct{ Counts struct{ Restored int } }

	through("none", func(*testing.T) {})
	s.cluster.CheckLoopback(t)
	before := jobs()
	through("weir killed", func(*testing.T) {
		s.weir.Kill()
		shop.change(300)
		s.start()
	})
	eventually(t, patience, "the status", func() []string { return s.rows(t, "SELECT status FROM weir.views WHERE name = 'joined'") }, "running")
	if after := jobs(); !slices.Equal(before, after) {
		t.Errorf("the jobs were %v, and are %v", before, after)
	}
	through("task manager killed", func(*testing.T) {
		time.Sleep(300 * time.Millisecond) // Some changes are then in a transaction that will be aborted.
		s.cluster.TaskManagers[0].Kill()
	})
	if about("/checkpoints", &checkpoints); checkpoints.Counts.Restored == 0 {
		t.Error("the job did not notice the loss of a task manager")
	}
	if !*full {
		return
	}
	s.cluster.TaskManagers[0].Start()
	for _, parallelism := range []int{3, 1} {
		through(fmt.Sprint("rescaled to ", parallelism), func(t *testing.T) {
			for _, view := range views {
				s.rows(t, fmt.Sprintf("ALTER MATERIALIZED VIEW %s SET (parallelism = %d)", view, parallelism))
			}
		})
		var plan struct{ Vertices []struct{ Parallelism int } }
		about("", &plan)
		widest := 0
		for _, vertex := range plan.Vertices {
			widest = max(widest, vertex.Parallelism)
		}
		if widest != parallelism {
			t.Errorf("the job runs as %v, and not with parallelism %d", plan.Vertices, parallelism)
		}
	}
	through("weir killed while rescaling", func(t *testing.T) {
		altering := s.conn.PgConn().Exec(t.Context(), "ALTER MATERIALIZED VIEW joined SET (parallelism = 2)")
		eventually(t, patience, "the savepoint", func() (running []string) {
			for _, j := range jobs() {
				if j.State == "RUNNING" {
					running = append(running, "job")
				}
			}
			return running
		}, "job")
		s.weir.Kill()
		_ = altering.Close() // Its server is gone.
		s.start()
	})
	s.rows(t, "DROP MATERIALIZED VIEW joined, towns")
	if all := jobs(); slices.ContainsFunc(all, func(j job) bool { return j.State != "CANCELED" && j.State != "FINISHED" }) {
		t.Errorf("after DROP the jobs are %v", all)
	}
}
