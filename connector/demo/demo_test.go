package demo

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestBrokerHidesAbortedRecordsFromAFullResponse(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	shop, err := Start(t.Context(), 0)
	check(err)
	defer shop.Close()
	producer, err := kgo.NewClient(kgo.SeedBrokers(shop.Broker()), kgo.DefaultProduceTopic("alerts"), kgo.TransactionalID("a"))
	check(err)
	defer producer.Close()
	for _, end := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit} {
		check(producer.BeginTransaction())
		check(producer.ProduceSync(t.Context(), kgo.StringRecord("x")).FirstErr())
		check(producer.EndTransaction(t.Context(), end))
	}
	consumer, err := kgo.NewClient(kgo.SeedBrokers(shop.Broker()), kgo.ConsumeTopics("alerts"),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxBytes(100))
	check(err)
	defer consumer.Close()
	fetches := consumer.PollFetches(t.Context())
	check(fetches.Err())
	if first := fetches.Records()[0].Offset; first != 2 {
		t.Errorf("the first record is at offset %d, want 2: after the aborted one and its marker", first)
	}
}
