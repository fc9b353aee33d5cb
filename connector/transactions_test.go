package connector_test

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/sql"
)

// publishTransactions writes what Debezium does for transactions of one to nine inserts, and returns the count of those.
func publishTransactions(b *testing.B, cluster *kfake.Cluster, transactions int) (events int) {
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.ProducerBatchCompression(kgo.NoCompression()))
	if err != nil {
		b.Fatal(err)
	}
	defer client.Close()
	var records []*kgo.Record
	add := func(topic string, key []byte, format string, args ...any) {
		records = append(records, &kgo.Record{Topic: topic, Key: key, Value: fmt.Appendf(nil, format, args...)})
	}
	lsn := 3_000_000_000
	for id := range transactions {
		size, committed, ms := 1+id%9, lsn, 1735689600000+id
		add("shop.transaction", nil, `{"status":"BEGIN","id":"%d:%d","event_count":null,"data_collections":null,"ts_ms":%d}`, id, lsn+1, ms)
		for order := 1; order <= size; order++ {
			events, lsn = events+1, lsn+200
			add("shop.public.orders", fmt.Appendf(nil, `{"id":%d}`, events), `{"before":null,"after":{"id":%d,"status":"new"},`+
				`"source":{"version":"3.3.1.Final","connector":"postgresql","name":"shop","ts_ms":%d,"snapshot":"false","db":"shop",`+
				`"sequence":"[\"%d\",\"%d\"]","schema":"public","table":"orders","txId":%d,"lsn":%[4]d,"xmin":null},`+
				`"transaction":{"id":"%[5]d:%[4]d","total_order":%[6]d,"data_collection_order":%[6]d},"op":"c","ts_ms":%[2]d}`,
				events, ms, committed, lsn, id, order)
		}
		lsn += 200
		add("shop.transaction", nil, `{"status":"END","id":"%d:%d","event_count":%d,`+
			`"data_collections":[{"data_collection":"public.orders","event_count":%[3]d}],"ts_ms":%d}`, id, lsn, size, ms)
	}
	if err := client.ProduceSync(b.Context(), records...).FirstErr(); err != nil {
		b.Fatal(err)
	}
	return events
}

// BenchmarkTransactions reads Debezium's events from a topic in whole transactions. The broker is in the same process.
func BenchmarkTransactions(b *testing.B) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(2, "shop.public.orders"), kfake.SeedTopics(1, "shop.transaction"))
	if err != nil {
		b.Fatal(err)
	}
	defer cluster.Close()
	events := publishTransactions(b, cluster, 40_000)
	obj := &catalog.Object{
		Kind: catalog.Table, Key: []int{0}, Columns: []catalog.Column{{Name: "id", Type: sql.Int8.Type()}, {Name: "status", Type: sql.Text.Type()}},
		Connector: &catalog.Connector{Format: "debezium", Encode: "json", Options: map[string]string{
			"connector": "kafka", "properties.bootstrap.server": cluster.ListenAddrs()[0], "topic": "shop.public.orders", "transaction.topic": "shop.transaction",
		}},
	}
	b.ReportAllocs()
	for b.Loop() {
		takeTransactions(b, obj, events)
	}
}

func takeTransactions(b *testing.B, obj *catalog.Object, events int) {
	transactions, woken := new(connector.Transactions), make(chan struct{}, 1)
	r, err := connector.Open(obj, connector.ReadOptions{Transactions: transactions, Wake: func() { feed.Signal(woken) }})
	if err != nil {
		b.Fatal(err)
	}
	defer r.Close()
	for events > 0 {
		<-woken
		transactions.Advance(0)
		for _, c := range r.Take(1) {
			events -= c.Rows.Len()
			c.Release()
		}
		if failed := r.Status().Failed; failed != nil {
			b.Fatal(failed)
		}
	}
}
