package benchmarks

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/tests/benchmarks/cdc"
	"github.com/weirdb/weir/tests/benchmarks/nexmark/flink"
	"github.com/weirdb/weir/tests/benchmarks/report"
	"github.com/weirdb/weir/tests/rig/kafka"
)

// A cdcInput says where the events of the CDC load are read.
type cdcInput struct {
	// broker is nil for files.
	broker *kafka.Broker
	// transactions has Weir apply each upstream transaction whole.
	transactions bool
}

// BenchmarkCDC times Debezium's events into a keyed table and an aggregate over it.
func BenchmarkCDC(b *testing.B) {
	data, err := cdc.Cached(*cdcEvents)
	check(b, err)
	measure(b, "files", func(b *testing.B, r *report.Result) { cdcInput{}.race(b, r, data) })
	for _, name := range []string{"kafka", "transactions"} {
		measure(b, name, func(b *testing.B, r *report.Result) {
			in := cdcInput{broker: startBroker(b, b.TempDir()), transactions: name == "transactions"}
			publishChanges(b, in.broker, data)
			in.race(b, r, data)
		})
	}
}

func (in cdcInput) race(b *testing.B, r *report.Result, data *cdc.Data) {
	syncDisks(b)
	r.Add(report.Events, float64(data.Events))
	for range *repeats {
		in.onWeir(b, r, data)
	}
	if !*alone {
		in.onFlink(b, r, data)
	}
}

// onWeir makes one run on a new server.
func (in cdcInput) onWeir(b *testing.B, r *report.Result, data *cdc.Data) {
	d := startWeir(b, "--files", data.Dir)
	defer d.stop()
	idle := d.cpu()
	seconds := in.load(d, data)
	r.Add(report.Weir, seconds)
	r.Add(report.BusyCores, (d.cpu()-idle).Seconds()/seconds)
	check(b, checkChanges(d, data))
}

// load returns the seconds from the table's creation until all events are in the view.
// The table reads from the start, so the view is filled from whatever it has by the next statement.
func (in cdcInput) load(d *database, data *cdc.Data) float64 {
	options := fmt.Sprintf("connector = 'file', path = '%s'", cdc.EventsFile)
	if in.broker != nil {
		options = in.broker.Options(data.Topic())
	}
	if in.transactions {
		options += fmt.Sprintf(", transaction.topic = '%s'", data.TransactionTopic())
	}
	table := fmt.Sprintf(`CREATE TABLE orders (
		id bigint PRIMARY KEY, customer_id bigint, status text, quantity int, amount numeric(12,2), note text, updated_at timestamptz
	) WITH (%s) FORMAT DEBEZIUM ENCODE JSON`, options)
	return d.timed(table, "CREATE MATERIALIZED VIEW totals AS "+cdc.Totals, "FLUSH")
}

func checkChanges(d *database, data *cdc.Data) error {
	return errors.Join(d.digest("orders", cdc.OrdersSummand).Check(data.Orders), d.digest("totals", cdc.TotalsSummand).Check(data.Totals))
}

// onFlink makes all of Flink's runs. It has nothing like transaction.topic, and so runs the same job with and without that.
func (in cdcInput) onFlink(b *testing.B, r *report.Result, data *cdc.Data) {
	warmUp, err := data.WarmUp()
	check(b, err)
	driver := flinkDriver(b)
	if in.broker != nil {
		driver = flinkWithKafka(b)
		if warmUp.Events != data.Events {
			publishChanges(b, in.broker, warmUp)
		}
	}
	inputs := slices.Concat(slices.Repeat([]*cdc.Data{warmUp}, flinkWarmUps()), slices.Repeat([]*cdc.Data{data}, *flinkRepeats))
	var scripts []string
	for _, input := range inputs {
		scripts = append(scripts, in.flinkScript(b, input))
	}
	syncDisks(b)
	// Debezium may repeat events, and for that Flink's manual advises this setting with a primary key.
	// Flink then keeps each key's row, as Weir does. Its other settings are those of Nexmark.
	settings := []string{"table.exec.source.cdc-events-duplicate=true", "state.backend.type=hashmap", "driver.sink=digest"}
	runs, err := driver.Run(b.Context(), settings, scripts...)
	check(b, err)
	for i, run := range runs {
		check(b, run.Digest.Check(inputs[i].Totals))
		if i >= flinkWarmUps() {
			r.Add(report.Peer, run.Seconds)
		}
	}
}

// flinkScript returns a job for Flink. Its files are dealt by key, as a topic's partitions are, so that each key's events stay in order.
func (in cdcInput) flinkScript(b *testing.B, data *cdc.Data) string {
	var options string
	if in.broker != nil {
		options = flink.FullTopicOptions(in.broker.Addr, data.Topic())
	} else {
		dir := data.File("flink-input")
		check(b, flink.Deal(data.File(cdc.EventsFile), dir, func(_ int, event []byte) int {
			id, _ := cdc.Key(event)
			return id
		}))
		options = fmt.Sprintf("'connector' = 'filesystem', 'path' = '%s'", flink.Path(dir))
	}
	return fmt.Sprintf(`CREATE TABLE orders (
		id BIGINT PRIMARY KEY NOT ENFORCED, customer_id BIGINT, status STRING, quantity INT, amount DECIMAL(12,2), note STRING, updated_at TIMESTAMP_LTZ(6)
	) WITH (%s, 'format' = 'debezium-json', 'debezium-json.timestamp-format.standard' = 'ISO-8601');
	SELECT CAST(%s AS BIGINT) FROM (%s)`, options, cdc.TotalsSummand, cdc.Totals)
}

// publishChanges fills the topics as Kafka Connect would: by key, and with a tombstone after each delete.
func publishChanges(b testing.TB, broker *kafka.Broker, data *cdc.Data) {
	publish(b, broker, data.File(cdc.TransactionsFile), data.TransactionTopic(), 1, inTurn)
	publish(b, broker, data.File(cdc.EventsFile), data.Topic(), flink.Readers, func(_ int, event []byte) ([]*kgo.Record, int) {
		id, deleted := cdc.Key(event)
		key := fmt.Appendf(nil, `{"id":%d}`, id)
		records := []*kgo.Record{{Key: key, Value: event}}
		if deleted {
			records = append(records, &kgo.Record{Key: key})
		}
		return records, id
	})
}

func generateChanges(t *testing.T) *cdc.Data {
	data, err := cdc.Generate(t.TempDir(), 2000)
	check(t, err)
	return data
}

func TestCDCLoadGivesItsAnswer(t *testing.T) {
	data, broker := generateChanges(t), kafka.Fake(t)
	publishChanges(t, broker, data)
	for name, in := range map[string]cdcInput{"files": {}, "kafka": {broker: broker}, "transactions": {broker: broker, transactions: true}} {
		t.Run(name, func(t *testing.T) {
			d := embedWeir(t, data.Dir)
			in.load(d, data)
			check(t, checkChanges(d, data))
		})
	}
}

func TestCDCDigestsShowALostEvent(t *testing.T) {
	data := generateChanges(t)
	events, err := os.ReadFile(data.File(cdc.EventsFile))
	check(t, err)
	lastEvent := bytes.LastIndex(events, []byte(`{"before"`))
	check(t, os.Truncate(data.File(cdc.EventsFile), int64(lastEvent)))

	d := embedWeir(t, data.Dir)
	cdcInput{}.load(d, data)
	if d.digest("orders", cdc.OrdersSummand) == data.Orders || d.digest("totals", cdc.TotalsSummand) == data.Totals {
		t.Error("a digest is the same without the last event")
	}
}
