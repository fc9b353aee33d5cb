package flink

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

// stops waits until a query fails with the code and the words.
func (b *bench) stops(query, code, words string) {
	b.t.Helper()
	eventually(b.t, time.Minute, query, func() []string {
		_, err := server.Query(b.t.Context(), b.Conn, query)
		if server.Code(err) == code && strings.Contains(err.Error(), words) {
			return nil
		}
		return []string{fmt.Sprint("error: ", err)}
	})
}

// trim does what retention does to the first partition of a topic.
func (b *bench) trim(topic string, first int64) {
	b.t.Helper()
	var start kadm.Offsets
	start.AddOffset(topic, 0, first, -1)
	if _, err := kadm.NewClient(b.broker.Client(b.t)).DeleteRecords(b.t.Context(), start); err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) setFault(state, fault string) {
	b.flink.with(func() { b.flink.jobs[0].state, b.flink.jobs[0].fault = state, fault })
}

func TestAJobThatIsLeftOutOfTheListIsNotLost(t *testing.T) {
	for _, mute := range []bool{false, true} {
		t.Run(fmt.Sprint("mute=", mute), func(t *testing.T) {
			b := newBench(t)
			b.Exec(highest)
			b.write(`+1 "a"`)
			b.flink.with(func() { b.flink.jobs[0].slow, b.flink.jobs[0].mute = true, mute })
			b.idle()
			b.sees(status, map[bool]string{false: "running", true: "retrying"}[mute])
			b.sees("SELECT * FROM v", "1|a")
			b.Exec("DROP MATERIALIZED VIEW v")
			b.hasJobs("CANCELED 1")
			b.flink.with(func() { b.flink.jobs[0].mute = false })
			b.hasTopics("events")
		})
	}
}

func TestReadsFailWhileARowStopsTheJob(t *testing.T) {
	b := newBench(t)
	b.Exec(highest + "; CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM v")
	b.write(`+1 "a"`)
	b.setFault("RESTARTING", "org.apache.flink.util.FlinkException: The TaskExecutor is shutting down.")
	b.reports("retrying", "shutting down")
	b.sees("SELECT * FROM total", "1")

	b.setFault("RESTARTING", "java.lang.ArithmeticException: / by zero")
	b.stops("SELECT * FROM v", "38000", "/ by zero")
	b.stops("SELECT * FROM total", "38000", "/ by zero")
	b.flink.with(func() { b.flink.down = true })
	b.Restart()
	b.fails("SELECT * FROM v", "38000", "/ by zero")

	b.flink.with(func() { b.flink.down = false })
	b.setFault("RUNNING", "")
	b.sees(status, "running")
	b.sees("SELECT * FROM total", "1")
}

func TestARowThatIsTooLargeIsNoOutage(t *testing.T) {
	for _, fault := range []string{"org.apache.kafka.common.errors.RecordTooLargeException: The message is 2000000 bytes", "java.lang.StackOverflowError"} {
		b := newBench(t)
		b.Exec(highest)
		b.setFault("RESTARTING", fault)
		b.stops("SELECT * FROM v", "38000", fault)
	}
}

func TestRetentionThatPassesTheJobStopsTheView(t *testing.T) {
	b := newBench(t)
	b.broker.Produce(t, "events", 0, `{"id":1}`, `{"id":2}`, `{"id":3}`)
	b.trim("events", 2)
	b.Exec(highest)
	admin, group := kadm.NewClient(b.broker.Client(t)), b.topic()+"-1"
	for _, option := range []string{"'scan.startup.mode' = 'group-offsets'", "'properties.auto.offset.reset' = 'none'", "'properties.group.id' = '" + group + "'"} {
		if script := b.flink.jobs[0].script; !strings.Contains(script, option) {
			t.Fatalf("no %s in:\n%s", option, script)
		}
	}
	start := func() []string {
		offsets, _ := admin.FetchOffsets(t.Context(), group)
		return []string{fmt.Sprint(offsets["events"][0].At)}
	}
	eventually(t, time.Minute, "the job's start", start, "2")

	// The group's offsets expire before a checkpoint has taken their place.
	if _, err := admin.DeleteGroup(t.Context(), group); err != nil {
		t.Fatal(err)
	}
	b.setFault("RESTARTING", "org.apache.kafka.clients.consumer.NoOffsetForPartitionException: Undefined offset")
	eventually(t, time.Minute, "the job's start", start, "2")

	b.setFault("RESTARTING", "org.apache.kafka.clients.consumer.OffsetOutOfRangeException: out of range for partition events-0")
	b.reports("failed", "events-0")
	b.setFault("RUNNING", "")
	b.Restart()
	b.reports("failed", "events-0")
	b.fails("SELECT * FROM v", "72000", "no longer in their topic")
}

func TestATopicThatIsMadeAnewStopsTheView(t *testing.T) {
	b := newBench(t)
	b.broker.Produce(t, "events", 0, `{"id":1}`)
	b.Exec(highest)
	if err := b.Stop(); err != nil {
		t.Fatal(err)
	}
	b.broker.RemakeTopic(t, "events", 1)
	b.broker.Produce(t, "events", 0, `{"id":2}`, `{"id":3}`)
	b.Restart()
	b.stops("SELECT * FROM v", "72000", "made anew")
	b.sees(status, "failed")
}

func TestALogThatIsWrittenAgainWhileWeirIsStoppedStopsTheView(t *testing.T) {
	b, brokers := newBench(t), kafka.NewFakeCluster(t)
	b.Exec("CREATE SOURCE other (id int) WITH (" + brokers.Options("t") + ") FORMAT PLAIN ENCODE JSON")
	brokers.Produce(t, "t", 0, `{"id":1}`)
	b.Exec("CREATE MATERIALIZED VIEW v WITH (engine = 'flink') AS SELECT id FROM other")
	restore := brokers.Copy()
	for _, message := range []string{`{"id":2}`, `{"id":3}`} {
		brokers.Produce(t, "t", 0, message)
		b.sees(status, "running")
		b.idle()
	}
	if err := b.Stop(); err != nil {
		t.Fatal(err)
	}
	restore()
	brokers.Produce(t, "t", 0, `{"id":4}`, `{"id":5}`, `{"id":6}`)
	b.Restart()
	b.stops("SELECT * FROM v", "72000", "to 2 of partition 0")
}

func TestANewPartitionThatHasLostItsStartStopsTheView(t *testing.T) {
	b := newBench(t)
	b.Exec(highest)
	admin := kadm.NewClient(b.broker.Client(t))
	addPartition := func(partition int32) {
		if _, err := admin.CreatePartitions(t.Context(), 1, "events"); err != nil {
			t.Fatal(err)
		}
		b.broker.Produce(t, "events", partition, `{"id":1}`, `{"id":2}`)
	}
	expire := func(partition int32) {
		var start kadm.Offsets
		start.AddOffset("events", partition, 1, -1)
		if _, err := admin.DeleteRecords(t.Context(), start); err != nil {
			t.Fatal(err)
		}
	}
	// The job has had time to find this one.
	addPartition(1)
	b.sees(status, "running")
	b.idle()
	expire(1)
	b.idle()
	b.sees(status, "running")

	if err := b.Stop(); err != nil {
		t.Fatal(err)
	}
	addPartition(2)
	expire(2)
	b.Restart()
	b.stops("SELECT * FROM v", "72000", "of the new partition 2")
}

func TestAChangelogThatHasLostChangesStopsTheView(t *testing.T) {
	b := newBench(t)
	b.Exec(highest)
	b.write(`+1 "a"`)
	b.Exec("FLUSH")
	if err := b.Stop(); err != nil {
		t.Fatal(err)
	}
	b.write(`+2 "b"`, `+3 "c"`)
	b.trim(b.topic(), 2)
	b.Restart()
	b.stops("SELECT * FROM v", "72000", "no longer")
	b.sees(status, "failed")
}

// transactions has the broker list the first job's transactional ids in given states, by checkpoint.
func (b *bench) transactions() (set func(checkpoint int, state string)) {
	var states sync.Map
	prefix := b.topic()
	b.kafka.ControlKey(kmsg.ListTransactions.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		b.kafka.KeepControl()
		request := r.(*kmsg.ListTransactionsRequest)
		response := request.ResponseKind().(*kmsg.ListTransactionsResponse)
		for id, state := range states.Range {
			if slices.Contains(request.StateFilters, state.(string)) {
				response.TransactionStates = append(response.TransactionStates,
					kmsg.ListTransactionsResponseTransactionState{TransactionalID: id.(string), TransactionState: state.(string)})
			}
		}
		return response, nil, true
	})
	return func(checkpoint int, state string) { states.Store(fmt.Sprintf("%s-0-%d", prefix, checkpoint), state) }
}

func TestATransactionThatTimedOutStopsTheView(t *testing.T) {
	for name, goOn := range map[string]func(*bench, func(int, string)){
		"its checkpoint is complete": func(b *bench, _ func(int, string)) { b.flink.with(func() { b.flink.jobs[0].checkpoint = 8 }) },
		"a later one is committed": func(b *bench, set func(int, string)) {
			b.flink.with(func() { b.flink.down = true })
			set(10, "CompleteCommit")
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.Exec(highest)
			b.write(`+1 "a"`)
			set := b.transactions()
			b.flink.with(func() { b.flink.jobs[0].checkpoint = 7 })
			set(7, "CompleteCommit")
			set(8, "CompleteAbort")
			// A job that recovers from checkpoint 7 writes these changes again.
			b.idle()
			b.sees(status, "running")
			b.sees("SELECT * FROM v", "1|a")

			goOn(b, set)
			b.reports("failed", "changes are lost")
			set(8, "Dead")
			b.Restart()
			b.fails("SELECT * FROM v", "72000", "changes are lost")
		})
	}
}

func TestABacklogShowsNoHalfOfAnUpdate(t *testing.T) {
	b := newBench(t)
	b.Exec(highest + "; CREATE MATERIALIZED VIEW halves AS SELECT count(*) FROM changes(v)")
	padding := strings.Repeat("x", 1000)
	row := func(sign string, n int) string { return fmt.Sprintf(`%s%d "%s"`, sign, n, padding) }
	b.write(row("+", 0))
	b.Exec("FLUSH")
	if err := b.Stop(); err != nil {
		t.Fatal(err)
	}
	// This is more than the reader's queue holds.
	const updates = 20_000
	var changes []string
	for n := range updates {
		changes = append(changes, row("-", n), row("+", n+1))
	}
	b.write(changes...)
	b.Restart()
	b.Exec("FLUSH")
	b.sees("SELECT n FROM v", fmt.Sprint(updates))
	b.sees("SELECT * FROM halves", "3")
}

func TestWhatAJobLeavesOutIsRecorded(t *testing.T) {
	b := newBench(t)
	b.Exec("CREATE MATERIALIZED VIEW v WITH (engine = 'flink', on_error = 'skip') AS SELECT count(*) FROM TUMBLE(events, at, INTERVAL '1 minute') GROUP BY window_end")
	source := b.Rows("SELECT 'events'::regclass::oid")[0]
	report := func(members string) string {
		// The message is {"id":7}.
		text := `{"source":` + source + `,"partition":2,"offset":5,"message":"eyJpZCI6N30=",` + members + "}"
		return fmt.Sprintf(`{"after":{"f0":null,"report":%q},"op":"c"}`, text)
	}
	b.broker.Produce(t, b.topic(), 0, report(`"time":1000000,"watermark":60000000`), report(`"error":"bm8gZ29vZA=="`))
	b.write("+3")
	b.Exec("FLUSH")
	b.Restart()
	b.sees("SELECT * FROM v", "3")
	b.sees("SELECT source, view, event_time, watermark, data FROM weir.late_rows", `events|v|1970-01-01 00:00:01+00|1970-01-01 00:01:00+00|{"id": 7}`)
	b.sees(`SELECT source, partition, position, error FROM weir.dead_letters`, "v|2|5|no good")

	b.flink.with(func() { b.flink.jobs[0].dropped = 2 })
	b.stops("SELECT * FROM v", "38000", "dropped 2 as late")
}

func TestARenamedAvroFieldStopsTheView(t *testing.T) {
	b, registry := newBench(t), srfake.New()
	defer registry.Close()
	register := func(field string) {
		schema := sr.Schema{Schema: `{"type":"record","name":"r","fields":[{"name":"id","type":"int"},` + field + "]}"}
		if _, _, err := registry.RegisterSchema("events-value", schema); err != nil {
			t.Fatal(err)
		}
	}
	register(`{"name":"orderId","type":"int"}`)
	b.Exec("CREATE SOURCE orders (id int, order_id int) WITH (" + b.broker.Options("events") + ") FORMAT PLAIN ENCODE AVRO (schema.registry = '" + registry.URL() + "')")
	const create = "CREATE MATERIALIZED VIEW v WITH (engine = 'flink') AS SELECT order_id FROM orders"
	b.Exec(create)
	b.sees(status, "running")
	if script := b.flink.jobs[0].script; !strings.Contains(script, "`orderId` BIGINT") {
		t.Errorf("the field is not read:\n%s", script)
	}
	register(`{"name":"number","aliases":["orderId"],"type":"int"}`)
	b.stops("SELECT * FROM v", "55000", `now comes from the Avro field "number"`)
	b.fails(strings.Replace(create, " v ", " w ", 1), "0A000", "aliases")
}

// avroSource makes the source "amounts" of one column. It returns a function that registers a schema in which that has the given type.
func (b *bench) avroSource(columnType string) (register func(fieldType string)) {
	registry := srfake.New()
	b.t.Cleanup(registry.Close)
	b.Exec("CREATE SOURCE amounts (amount " + columnType + ") WITH (" + b.broker.Options("events") + ") FORMAT PLAIN ENCODE AVRO (schema.registry = '" + registry.URL() + "')")
	return func(fieldType string) {
		schema := sr.Schema{Schema: `{"type":"record","name":"r","fields":[{"name":"amount","type":` + fieldType + "}]}"}
		if _, _, err := registry.RegisterSchema("events-value", schema); err != nil {
			b.t.Fatal(err)
		}
	}
}

const allAmounts = "CREATE MATERIALIZED VIEW v WITH (engine = 'flink') AS SELECT amount FROM amounts"

func avroDecimal(precision, scale int) string {
	return fmt.Sprintf(`{"type":"bytes","logicalType":"decimal","precision":%d,"scale":%d}`, precision, scale)
}

func TestAnAvroFieldMeansTheSameInEverySchema(t *testing.T) {
	for _, c := range []struct{ column, older, newer, words string }{
		{"numeric(12,4)", avroDecimal(10, 2), avroDecimal(12, 4), "DECIMAL(38, 4)"},
		{"timestamptz", `{"type":"long","logicalType":"timestamp-millis"}`, `{"type":"long","logicalType":"timestamp-micros"}`, "in units of"},
		{"float8", `"float"`, `"double"`, "FLOAT"},
	} {
		t.Run(c.column, func(t *testing.T) {
			b := newBench(t)
			register := b.avroSource(c.column)
			register(c.older)
			b.Exec(allAmounts)
			register(c.newer)
			b.stops("SELECT * FROM v", "55000", c.words)
			b.Exec("DROP MATERIALIZED VIEW v")
			b.fails(allAmounts, "0A000", "whose Avro field has changed")
		})
	}
}

func TestAnAvroDecimalMayChangeItsPrecision(t *testing.T) {
	b := newBench(t)
	register := b.avroSource("numeric(12,2)")
	register(avroDecimal(12, 2))
	register(avroDecimal(4, 2))
	b.Exec(allAmounts)
	if script := b.flink.jobs[0].script; !strings.Contains(script, "`amount` DECIMAL(38, 2)") {
		t.Errorf("the field is not read with every digit:\n%s", script)
	}
}

func TestAvroThatFlinkSpellsOtherwiseIsNotReadAsText(t *testing.T) {
	for _, fieldType := range []string{`"boolean"`, `"double"`, `{"type":"int","connect.name":"io.debezium.time.Date"}`} {
		b := newBench(t)
		b.avroSource("text")(fieldType)
		b.fails(allAmounts, "0A000", `the Avro type of the field "amount"`)
	}
}
