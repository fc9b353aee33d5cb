package kafka

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// MarkLog notes how long a real broker's log of a partition is. The function that it returns cuts the log
// back to that, as a loss of power does to what has not been synced. The broker must be dead by then.
func (b *Broker) MarkLog(t testing.TB, topic string, partition int32) (truncate func()) {
	t.Helper()
	_, marked := b.segment(t, topic, partition)
	return func() {
		_, size := b.segment(t, topic, partition)
		b.CutLog(t, topic, partition, size-marked)
	}
}

// CutLog takes bytes off the end of a dead broker's log of a partition.
func (b *Broker) CutLog(t testing.TB, topic string, partition int32, bytes int64) {
	t.Helper()
	path, size := b.segment(t, topic, partition)
	if err := os.Truncate(path, size-bytes); err != nil {
		t.Fatal(err)
	}
}

// segment finds the first file of a partition's log.
func (b *Broker) segment(t testing.TB, topic string, partition int32) (path string, size int64) {
	t.Helper()
	path = filepath.Join(b.logs, fmt.Sprint(topic, "-", partition), fmt.Sprintf("%020d.log", 0))
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	return path, info.Size()
}
