package benchmarks

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/tests/benchmarks/nexmark/flink"
	"github.com/weirdb/weir/tests/benchmarks/nexmark/weir"
	"github.com/weirdb/weir/tests/benchmarks/nexmark/workload"
	"github.com/weirdb/weir/tests/benchmarks/report"
	"github.com/weirdb/weir/tests/rig/kafka"
)

// BenchmarkSink times q0 from a full topic into another, exactly once, until the last transaction has been committed.
func BenchmarkSink(b *testing.B) {
	broker := startBroker(b, b.TempDir())
	publishEvents(b, broker)
	eachQuery(b, "q0", func(r race) {
		want := r.data.Answers[r.query.Name]
		for _, topic := range createTopics(r.b, broker, "weir", *repeats) {
			r.result.Add(report.Weir, r.onWeir(weir.Job{Broker: broker.Addr, SinkTopic: topic}).Seconds)
			check(r.b, digestOfBids(r.b, broker, topic).Check(want))
			syncDisks(r.b)
		}
		if *alone {
			return
		}
		topics := createTopics(r.b, broker, "flink", flinkWarmUps()+*flinkRepeats)
		r.onFlink(flinkWithKafka, flink.Job{Broker: broker.Addr, SinkTopics: topics})
		for _, topic := range topics[flinkWarmUps():] {
			check(r.b, digestOfBids(r.b, broker, topic).Check(want))
		}
	})
}

// createTopics makes an empty topic for each of an engine's runs.
func createTopics(b testing.TB, broker *kafka.Broker, engine string, runs int) []string {
	topics := make([]string, runs)
	for run := range topics {
		topics[run] = fmt.Sprint(engine, "-", run)
		broker.CreateTopic(b, topics[run], flink.Readers)
	}
	return topics
}

// digestOfBids returns q0's digest of the records that have been committed to a topic.
func digestOfBids(b testing.TB, broker *kafka.Broker, topic string) (digest workload.Digest) {
	// A partition ends with the marker of a commit, which a client passes on only if it is asked to.
	client := broker.Client(b, kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	defer client.Close()
	ends, err := kadm.NewClient(client).ListCommittedOffsets(b.Context(), topic)
	check(b, err)
	check(b, ends.Error())
	unread := map[int32]bool{}
	for partition, end := range ends[topic] {
		if end.Offset > 0 {
			unread[partition] = true
		}
	}
	for len(unread) > 0 {
		fetches := client.PollFetches(b.Context())
		check(b, fetches.Err())
		for record := range fetches.RecordsAll() {
			if record.Offset+1 >= ends[topic][record.Partition].Offset {
				delete(unread, record.Partition)
			}
			if record.Attrs.IsControl() {
				continue
			}
			var bid struct {
				Auction, Price int
				Extra          string
			}
			if err := json.Unmarshal(record.Value, &bid); err != nil {
				b.Fatalf("wrong result: %v in %q", err, record.Value)
			}
			digest.Rows++
			digest.Sum += bid.Auction + bid.Price + len(bid.Extra)
		}
	}
	return digest
}

func TestSinkDeliversItsAnswer(t *testing.T) {
	data, err := workload.Load(t.TempDir(), 1000)
	check(t, err)
	queries, err := workload.Select("q0")
	check(t, err)
	broker := kafka.Fake(t)
	publish(t, broker, data.File("bid"), data.Topic("bid"), flink.Readers, inTurn)
	broker.CreateTopic(t, data.Topic("auction"), 1)
	broker.CreateTopic(t, data.Topic("person"), 1)
	topic := createTopics(t, broker, "weir", 1)[0]

	_, err = weir.Job{Broker: broker.Addr, SinkTopic: topic}.Drive(t.Context(), embedWeir(t, data.Dir).url, data, queries[0])
	check(t, err)
	check(t, digestOfBids(t, broker, topic).Check(data.Answers["q0"]))

	broker.Produce(t, topic, 0, `{"auction":1,"price":2,"extra":"abc"}`)
	if got, want := digestOfBids(t, broker, topic), data.Answers["q0"]; got.Rows != want.Rows+1 || got.Sum != want.Sum+6 {
		t.Errorf("with one more record the digest is %+v, and without it %+v", got, want)
	}
}
