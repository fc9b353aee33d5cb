package kafka_test

import (
	"testing"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/drivertest"
)

// The engine takes no chunks from a source whose views all lag, and FLUSH asks for its end all the same.
func TestTheEndIsFoundWhileNoChunkIsTaken(t *testing.T) {
	const brokers = 8
	p := newTopicOn(t, brokers, brokers)
	rows := make([]drivertest.Row, brokers)
	for i := range rows {
		rows[i].ID = int64(i)
	}
	p.produce(rows, drivertest.Row.JSON)
	r, err := connector.Open(p.relation(catalog.Table), connector.ReadOptions{Decoders: 1, QueueBytes: 1})
	must(t, err)
	defer r.Close()
	end, err := r.End(t.Context())
	must(t, err)
	for partition := range int32(brokers) {
		if got := end.Offset(partition); got != 1 {
			t.Errorf("partition %d ends at %d, and not at 1", partition, got)
		}
	}
}
