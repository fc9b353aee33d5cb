package benchmarks

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/tests/rig/kafka"
)

// A recordMaker returns the records for the nth line of a file, and a number whose remainder picks their partition.
type recordMaker func(n int, line []byte) (records []*kgo.Record, spread int)

// inTurn makes each line a record with no key, and deals them to the partitions in turn.
func inTurn(n int, line []byte) ([]*kgo.Record, int) { return []*kgo.Record{{Value: line}}, n }

// publish makes a topic, and fills it with the lines of a file, uncompressed.
func publish(b testing.TB, broker *kafka.Broker, path, topic string, partitions int, recordsOf recordMaker) {
	broker.CreateTopic(b, topic, int32(partitions))
	client := broker.Client(b, kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(256<<10))
	file, err := os.Open(path)
	check(b, err)
	defer file.Close()
	lines, outcome := bufio.NewScanner(bufio.NewReaderSize(file, 1<<20)), kgo.AbortingFirstErrPromise(client)
	for n := 0; lines.Scan(); n++ {
		records, spread := recordsOf(n, bytes.Clone(lines.Bytes()))
		for _, record := range records {
			record.Partition = int32(spread % partitions)
			client.Produce(b.Context(), record, outcome.Promise())
		}
	}
	check(b, lines.Err())
	check(b, client.Flush(b.Context()))
	check(b, outcome.Err())
}

// syncDisks has the kernel write out what has been generated or published. It would otherwise do so during the first runs.
func syncDisks(b *testing.B) {
	check(b, exec.CommandContext(b.Context(), "sync").Run())
}
