package kafka

import (
	"errors"
	"maps"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Committed returns what a read_committed consumer gets from a topic that no transaction is being committed to.
func (b *Broker) Committed(t testing.TB, topic string) (records []*kgo.Record) {
	t.Helper()
	client := b.Client(t, kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.FetchMaxWait(50*time.Millisecond))
	defer client.Close()
	starts, startErr := kadm.NewClient(client).ListStartOffsets(t.Context(), topic)
	ends, endErr := kadm.NewClient(client).ListCommittedOffsets(t.Context(), topic)
	if err := errors.Join(startErr, endErr); err != nil {
		t.Fatal(err)
	}
	unread := ends[topic]
	maps.DeleteFunc(unread, func(p int32, end kadm.ListedOffset) bool { return end.Offset <= starts[topic][p].Offset })
	for len(unread) > 0 {
		fetches := client.PollFetches(t.Context())
		if err := fetches.Err(); err != nil {
			t.Fatal(err)
		}
		fetches.EachRecord(func(r *kgo.Record) {
			if !r.Attrs.IsControl() {
				records = append(records, r)
			}
			if r.Offset+1 >= unread[r.Partition].Offset {
				delete(unread, r.Partition)
			}
		})
	}
	return records
}

// Expire deletes all that a topic holds, as retention does.
func (b *Broker) Expire(t testing.TB, topic string) {
	t.Helper()
	admin := kadm.NewClient(b.Client(t))
	ends, err := admin.ListEndOffsets(t.Context(), topic)
	if err != nil {
		t.Fatal(err)
	}
	deleted, err := admin.DeleteRecords(t.Context(), ends.Offsets())
	if err := errors.Join(err, deleted.Error()); err != nil {
		t.Fatal(err)
	}
}
