package kafka_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	_ "github.com/weirdb/weir/connector/builtin"
	"github.com/weirdb/weir/connector/drivertest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A topic is the topic "t" of a cluster in this process.
type topic struct {
	t          *testing.T
	address    string
	partitions int64
	client     *kgo.Client
}

func newTopic(t *testing.T, partitions int32) *topic { return newTopicOn(t, 2, partitions) }

// newTopicOn returns a topic whose partitions are dealt out to the brokers in turn.
func newTopicOn(t *testing.T, brokers, partitions int32) *topic {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(int(brokers)), kfake.SeedTopics(partitions, "t"), kfake.AllowAutoTopicCreation())
	must(t, err)
	t.Cleanup(cluster.Close)
	for partition := range partitions {
		must(t, cluster.MoveTopicPartition("t", partition, partition%brokers))
	}
	// Large messages compress so well that one fetch has hundreds of megabytes of them.
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic("t"), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.ProducerBatchMaxBytes(11<<20), kgo.MaxBufferedBytes(11<<20), kgo.ProducerLinger(0))
	must(t, err)
	t.Cleanup(client.Close)
	return &topic{t: t, address: cluster.ListenAddrs()[0], partitions: int64(partitions), client: client}
}

func (p *topic) relation(kind catalog.Kind) *catalog.Object {
	return drivertest.Relation(kind, "plain json", map[string]string{"connector": "kafka", "topic": "t", "properties.bootstrap.server": p.address})
}

// produce writes rows in batches of about a megabyte, as a producer does by default.
func (p *topic) produce(rows []drivertest.Row, encode func(drivertest.Row) []byte) {
	for batch := range slices.Chunk(rows, 1+1_000_000/(100+len(rows[0].Text))) {
		var records []*kgo.Record
		for _, row := range batch {
			records = append(records, &kgo.Record{Partition: int32(row.ID % p.partitions), Value: encode(row)})
		}
		must(p.t, p.client.ProduceSync(p.t.Context(), records...).FirstErr())
	}
}

// committed returns the sum of the offsets in the source's consumer group.
func (p *topic) committed() (sum int64) {
	offsets, _ := kadm.NewClient(p.client).FetchOffsets(p.t.Context(), "weir.public.r") // The group may not exist yet.
	offsets.Each(func(o kadm.OffsetResponse) { sum += o.At })
	return sum
}

// topics lists the cluster's topics.
func (p *topic) topics() []string {
	request := kmsg.NewPtrMetadataRequest() // The admin client would answer from a cache.
	response, err := request.RequestWith(p.t.Context(), p.client.SeedBrokers()[0])
	must(p.t, err)
	var names []string
	for _, topic := range response.Topics {
		names = append(names, *topic.Topic)
	}
	return slices.Sorted(slices.Values(names))
}

func TestSourceConforms(t *testing.T) {
	drivertest.Source(t, func(t *testing.T) drivertest.Upstream {
		p := newTopic(t, 2)
		write := func(rows ...drivertest.Row) { p.produce(rows, drivertest.Row.JSON) }
		return drivertest.Upstream{Object: p.relation(catalog.Table), Write: write, Acknowledged: p.committed}
	})
}

func TestChangelogOfAFlinkJobConforms(t *testing.T) {
	drivertest.Source(t, func(t *testing.T) drivertest.Upstream {
		p := newTopic(t, 1)
		view := p.relation(catalog.Table)
		view.Job, view.Connector.Changelog = "t", view.Columns
		asChange := func(row drivertest.Row) []byte { return fmt.Appendf(nil, `{"op":"c","after":%s}`, row.JSON()) }
		write := func(rows ...drivertest.Row) { p.produce(rows, asChange) }
		return drivertest.Upstream{Object: view, Write: write, Acknowledged: p.committed}
	})
}

func TestSinkConforms(t *testing.T) {
	drivertest.Sink(t, func(t *testing.T) drivertest.Downstream {
		p := newTopic(t, 2)
		sink := p.relation(catalog.Sink)
		sink.Connector.Options["properties.message.max.bytes"] = "11000000"
		ids := func() []int64 { return drivertest.ReadIDs(t, p.relation(catalog.Table), connector.Env{}) }
		return drivertest.Downstream{Object: sink, Exact: true, IDs: ids, Objects: p.topics}
	})
}
