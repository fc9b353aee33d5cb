package flink

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

const (
	// highest has no key, and may have duplicates.
	highest = "CREATE MATERIALIZED VIEW v WITH (engine = 'flink') AS SELECT max(n) AS n, min(s) AS s FROM events GROUP BY id"
	status  = "SELECT status FROM weir.views WHERE name = 'v'"
)

func (b *bench) reports(state, words string) {
	b.t.Helper()
	b.sees("SELECT status, CASE WHEN strpos(error, '"+words+"') > 0 THEN 'so' ELSE error END FROM weir.views WHERE name = 'v'", state+"|so")
}

func (b *bench) hasTopics(want ...string) {
	b.t.Helper()
	admin := kadm.NewClient(b.broker.Client(b.t))
	eventually(b.t, time.Minute, "topics", func() []string {
		topics, _ := admin.ListTopics(b.t.Context())
		return topics.Names()
	}, want...)
}

func TestTheChangelogBecomesAViewLikeAnyOther(t *testing.T) {
	b := newBench(t)
	b.Exec(highest)
	b.sees("SELECT status, engine, length(job_id), error FROM weir.views", "running|flink|32|NULL")
	b.sees("SELECT status FROM weir.sources", "idle")
	b.write(`+1 "a"`, `+1 "a"`, `+2 null`, `+3 "c"`)
	b.Exec("FLUSH; CREATE INDEX ON v (s); CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM v")
	b.sees("SELECT * FROM v", "1|a", "1|a", "2|NULL", "3|c")

	b.Exec("BEGIN; DECLARE c CURSOR FOR SUBSCRIBE v WITH (SNAPSHOT = false)")
	b.write(`-1 "a"`, `-2 null`, `+9 "z"`, `-9 "z"`, `+5 "a"`)
	var changes []string
	eventually(t, time.Minute, "the subscription", func() []string {
		for _, row := range b.Rows("FETCH ALL FROM c WITH (timeout = '10 ms')") {
			changes = append(changes, strings.SplitN(row, "|", 2)[1])
		}
		return changes
	}, "-1|1|a", "-1|2|NULL", "1|5|a")
	b.Exec("COMMIT")

	b.Restart()
	b.write(`-3 "c"`)
	b.Exec("FLUSH")
	b.sees("SELECT n FROM v WHERE s = 'a'", "1", "5")
	b.sees("SELECT * FROM total", "6")
	b.sees("SELECT rows FROM weir.views WHERE name = 'v'", "2")
	b.fails("INSERT INTO v VALUES (1, 'x')", "42809", "")
	b.fails("DROP SOURCE events", "2BP01", "depend")
}

func TestQuotientsAreComputedHere(t *testing.T) {
	b := newBench(t)
	b.Exec("CREATE MATERIALIZED VIEW v WITH (engine = 'flink') AS SELECT id, avg(n) FROM events GROUP BY id HAVING avg(n) > 1")
	b.broker.Produce(t, b.topic(), 0, `{"after":{"f0":1,"f2":"10","f3":3},"op":"c"}`, `{"after":{"f0":2,"f2":"1","f3":3},"op":"c"}`,
		`{"after":{"f0":3,"f2":null,"f3":0},"op":"c"}`)
	b.Exec("FLUSH")
	b.sees("SELECT * FROM v", "1|3.3333333333333333")
}

func TestAForeignMessageStopsOnlyItsView(t *testing.T) {
	for name, c := range map[string]struct{ create, message, words string }{
		"absent row":  {highest, `{"before":{"f0":1,"f1":"b"},"op":"d"}`, "retracts a row"},
		"append-only": {"CREATE MATERIALIZED VIEW v WITH (engine = 'flink') AS SELECT n, s FROM events", `{"before":{"f0":1,"f1":"a"},"op":"d"}`, "retracts a row"},
		"no change":   {highest, `{"f0":1}`, "not a change that Flink wrote"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.Exec(c.create)
			b.write(`+1 "a"`)
			b.Exec("FLUSH")
			b.broker.Produce(t, b.topic(), 0, c.message)
			b.reports("failed", c.words)
			b.stops("SELECT * FROM v", "22000", c.words)
			b.Exec("DROP MATERIALIZED VIEW v; FLUSH")
		})
	}
}

func TestARestartFindsTheJob(t *testing.T) {
	b := newBench(t)
	b.Exec(highest)
	b.Restart()
	b.sees(status, "running")
	b.idle()
	b.flink.with(func() {
		if b.flink.submissions != 1 {
			t.Errorf("%d submissions", b.flink.submissions)
		}
	})
}

func TestDropCancelsTheJob(t *testing.T) {
	b := newBench(t)
	b.Exec(highest)
	b.hasTopics("events", b.topic())
	b.Exec("DROP SOURCE events CASCADE")
	if jobs := b.flink.describe(); !slices.Equal(jobs, []string{"CANCELED 1"}) {
		t.Errorf("DROP returned with the jobs %v", jobs)
	}
	b.hasTopics("events")
}

func TestADropOutlivesAnOutageAndARestart(t *testing.T) {
	b := newBench(t)
	b.Exec(highest)
	var warnings []string
	b.OnNotice = func(n *pgconn.Notice) { warnings = append(warnings, n.Message) }
	b.flink.with(func() { b.flink.down = true })
	b.Exec("DROP MATERIALIZED VIEW v")
	if len(warnings) != 1 || !strings.Contains(warnings[0], "cannot reach Flink") {
		t.Errorf("warnings: %q", warnings)
	}
	b.Restart()
	b.flink.with(func() { b.flink.down = false })
	b.hasJobs("CANCELED 1")
	b.hasTopics("events")
}

func TestAFailedCreateLeavesNothing(t *testing.T) {
	b := newBench(t)
	b.flink.with(func() { b.flink.refuse = "INSERT" })
	b.fails(highest, "38000", "Flink: java.lang.Exception: no good")
	b.hasTopics("events")

	// The cluster takes the job, and its answer never comes.
	b.flink.with(func() { b.flink.refuse, b.flink.swallow = "", "INSERT" })
	b.fails(highest, "08006", "cannot reach Flink")
	b.Restart()
	b.flink.with(func() { b.flink.down = false })
	b.hasJobs("CANCELED 1")
	b.hasTopics("events")
	b.sees("SELECT count(*) FROM weir.views", "0")
}

func TestParallelismChangesThroughASavepoint(t *testing.T) {
	b := newBench(t)
	b.Exec(highest)
	b.write(`+1 "a"`)
	b.Exec("ALTER MATERIALIZED VIEW v SET (parallelism = 3)")
	if jobs := b.flink.describe(); !slices.Equal(jobs, []string{"FINISHED 1", "RUNNING 3 from 0"}) {
		t.Errorf("ALTER returned with the jobs %v", jobs)
	}
	b.Exec("ALTER MATERIALIZED VIEW v SET (parallelism = 3); ALTER MATERIALIZED VIEW v RESET (parallelism)")
	b.hasJobs("FINISHED 1", "FINISHED 3 from 0", "RUNNING 1 from 1")
	b.write(`+2 "b"`)
	b.sees("SELECT * FROM v", "1|a", "2|b")
	b.sees(status, "running")
}

func TestAnInterruptedRescaleGoesOn(t *testing.T) {
	for _, step := range []string{"STOP JOB", "CREATE TEMPORARY TABLE", "INSERT"} {
		t.Run(step, func(t *testing.T) {
			b := newBench(t)
			b.Exec(highest)
			b.write(`+1 "a"`)
			b.flink.with(func() { b.flink.swallow = step })
			b.Exec("ALTER MATERIALIZED VIEW v SET (parallelism = 2)")
			b.Restart()
			b.flink.with(func() { b.flink.swallow, b.flink.down = "", false })
			b.sees(status, "running")
			b.idle()
			b.hasJobs("FINISHED 1", "RUNNING 2 from 0")
			b.flink.with(func() {
				if b.flink.submissions != 2 {
					t.Errorf("%d submissions", b.flink.submissions)
				}
			})
		})
	}
}

func TestARunThatHasWrittenIsNotSubmittedAgain(t *testing.T) {
	b := newBench(t)
	b.Exec(highest)
	b.flink.with(func() { b.flink.swallow = "INSERT" })
	b.Exec("ALTER MATERIALIZED VIEW v SET (parallelism = 2)")
	b.write(`+1 "a"`)
	b.flink.with(func() { b.flink.swallow, b.flink.down, b.flink.jobs = "", false, nil })
	b.reports("failed", "has written changes")
	b.hasJobs()
}

func TestAFailedSavepointLeavesTheJobRunning(t *testing.T) {
	b := newBench(t)
	b.Exec(highest)
	b.flink.with(func() { b.flink.refuse = "STOP JOB" })
	b.Exec("ALTER MATERIALIZED VIEW v SET (parallelism = 2)")
	b.reports("retrying", "take a savepoint")
	b.Exec("ALTER MATERIALIZED VIEW v SET (parallelism = 1)")
	b.sees(status, "running")
	b.hasJobs("RUNNING 1")
}

func TestAParallelismThatCannotStartCanBeTakenBack(t *testing.T) {
	b := newBench(t)
	b.Exec(highest)
	b.write(`+1 "a"`)
	b.Exec("ALTER MATERIALIZED VIEW v SET (parallelism = 500)")
	b.flink.with(func() { b.flink.jobs[1].fault = "NoResourceAvailableException" })
	b.reports("retrying", "NoResourceAvailableException")
	b.Exec("ALTER MATERIALIZED VIEW v SET (parallelism = 2)")
	b.hasJobs("FINISHED 1", "CANCELED 500 from 0", "RUNNING 2 from 0")

	// One that has written must recover first.
	b.write(`+2 "b"`)
	b.flink.with(func() { b.flink.jobs[2].fault = "a task manager is gone" })
	b.Exec("ALTER MATERIALIZED VIEW v SET (parallelism = 3)")
	b.hasJobs("FINISHED 1", "CANCELED 500 from 0", "RUNNING 2 from 0")
	b.flink.with(func() { b.flink.jobs[2].fault = "" })
	b.hasJobs("FINISHED 1", "CANCELED 500 from 0", "FINISHED 2 from 0", "RUNNING 3 from 2")
}

func TestTheStatusFollowsTheJob(t *testing.T) {
	b := newBench(t)
	b.Exec(highest)
	b.write(`+1 "a"`)
	set := func(state, fault string) {
		b.flink.with(func() { b.flink.jobs[0].state, b.flink.jobs[0].fault = state, fault })
	}
	set("RESTARTING", "java.lang.ArithmeticException: / by zero")
	b.reports("retrying", "restarting the job: java.lang.ArithmeticException: / by zero")
	set("RUNNING", "org.apache.flink.table.api.TableException: Cannot parse 'Weir: a bad value' as BOOLEAN.")
	b.reports("retrying", "restarting the job: a bad value")
	set("RUNNING", "")
	b.sees(status, "running")
	set("FAILED", "java.lang.OutOfMemoryError")
	b.reports("failed", "OutOfMemoryError")
	set("CANCELED", "")
	b.reports("failed", "ended on the cluster")
	b.flink.with(func() { b.flink.jobs = nil })
	b.reports("failed", "no longer knows the job")
	b.idle()
	b.hasJobs()
	b.stops("SELECT * FROM v", "38000", "no longer knows the job")
}

func TestAnUnreachableClusterHarmsNoLocalView(t *testing.T) {
	b := newBench(t)
	b.Exec(highest + "; CREATE MATERIALIZED VIEW here AS SELECT count(*) FROM events")
	b.flink.Close()
	b.Restart()
	b.reports("retrying", "cannot reach Flink at 127.0.0.1")
	b.fails(strings.Replace(highest, " v ", " w ", 1), "08006", "cannot reach Flink")
	b.fails("ALTER MATERIALIZED VIEW v SET (parallelism = 2)", "08006", "cannot reach Flink")
	b.broker.Produce(t, "events", 0, `{"id":1}`)
	b.write(`+1 "a"`)
	b.Exec("FLUSH")
	b.sees("SELECT * FROM here, v", "1|1|a")

	b.Options.FlinkGateway = ""
	b.Restart()
	b.reports("retrying", "has been given none")
	b.fails(strings.Replace(highest, " v ", " w ", 1), "55000", "needs a Flink cluster")
}

func TestAWrongGatewayIsNamed(t *testing.T) {
	if _, err := engine.Open(engine.Options{Dir: t.TempDir(), FlinkGateway: "localhost:8083"}); err == nil || !strings.Contains(err.Error(), "--flink-gateway") {
		t.Errorf("an address with no scheme gave %v", err)
	}
	b := newBench(t)
	b.Options.FlinkGateway += "/elsewhere"
	b.Restart()
	b.fails(highest, "08006", "does not answer as Flink's SQL Gateway does")
}

func TestATableWhoseTopicHasLostRowsIsRefused(t *testing.T) {
	b := newBench(t)
	b.Exec("CREATE TABLE kept (id int) WITH (" + b.broker.CreateTopic(t, "kept", 1) + ") FORMAT PLAIN ENCODE JSON")
	b.broker.Produce(t, "kept", 0, `{"id":1}`, `{"id":2}`)
	b.Exec("FLUSH")
	b.trim("kept", 1)
	b.fails("CREATE MATERIALIZED VIEW v WITH (engine = 'flink') AS SELECT id FROM kept", "55000", "no longer holds")
	b.Exec("CREATE MATERIALIZED VIEW v WITH (engine = 'flink', history = 'available') AS SELECT id FROM kept")
}

func TestStatementsThatAreRefused(t *testing.T) {
	b := newBench(t)
	b.Exec(highest + "; CREATE MATERIALIZED VIEW here AS SELECT 1::bigint AS n, 'a' AS s")
	const tail = " AS SELECT n, s FROM events"
	b.Exec("CREATE ROLE clerk; GRANT ALL ON SCHEMA public TO clerk")
	for _, c := range [][3]string{
		{"CREATE OR REPLACE MATERIALIZED VIEW v" + tail, "0A000", "CREATE OR REPLACE"},
		{"CREATE OR REPLACE MATERIALIZED VIEW here WITH (engine = 'flink')" + tail, "0A000", "CREATE OR REPLACE"},
		{"EXPLAIN CREATE OR REPLACE MATERIALIZED VIEW v" + tail, "0A000", "CREATE OR REPLACE"},
		{"ALTER MATERIALIZED VIEW v REBUILD", "0A000", "REBUILD"},
		{"ALTER MATERIALIZED VIEW v RESUME FROM EARLIEST", "0A000", "lost changes"},
		{"ALTER TABLE v PAUSE", "0A000", "pausing"},
		{"ALTER MATERIALIZED VIEW v SET (engine = 'local')", "0A000", "engine"},
		{"ALTER MATERIALIZED VIEW v RESET (topic)", "0A000", "topic"},
		{"ALTER MATERIALIZED VIEW here SET (engine = 'flink')", "0A000", "engine"},
		{"ALTER MATERIALIZED VIEW here SET (parallelism = 2)", "22023", "needs engine = 'flink'"},
		{"ALTER MATERIALIZED VIEW v SET (parallelism = 0)", "22023", "from 1 to 720"},
		{"CREATE MATERIALIZED VIEW w WITH (engine = 'spark')" + tail, "22023", "local, flink"},
		{"CREATE MATERIALIZED VIEW w WITH (engine = 'flink', ttl = '1 day')" + tail, "0A000", "ttl"},
		{"CREATE MATERIALIZED VIEW w WITH (engine = 'flink', checkpoint_interval = '1 hour')" + tail, "22023", "5 minutes"},
		{"CREATE MATERIALIZED VIEW w WITH (engine = 'flink') AS SELECT * FROM v", "0A000", `reading materialized view "v"`},
		{"ALTER TABLE events DROP COLUMN n", "2BP01", "depend"},
		{highest, "42P07", "already exists"},
		{"SET ROLE clerk; EXPLAIN (FLINK) SELECT n FROM events", "42501", "events"},
	} {
		b.fails(c[0], c[1], c[2])
	}
	b.Exec("RESET ROLE; ALTER MATERIALIZED VIEW v SWAP WITH here; ALTER MATERIALIZED VIEW here SET (retain_history = '1 hour')")
	b.write(`+7 "a"`)
	b.sees("SELECT n FROM here", "7")
	b.hasJobs("RUNNING 1")
	if _, err := server.Query(t.Context(), b.Conn, "GRANT SELECT ON events TO clerk; SET ROLE clerk; "+strings.Replace(highest, " v ", " w ", 1)); server.Code(err) != "42501" {
		t.Errorf("a role that is no superuser got %v", err)
	}
}
