package eventtime

import (
	"reflect"
	"testing"
)

func TestAClocksChangesHaveOnlyThePartitionsThatMoved(t *testing.T) {
	before := NewClock()
	for number := range int32(500) {
		before.Partition(number).Watermark = int64(number)
	}
	after := before.Clone()
	after.Watermark, after.Partition(7).Watermark, after.Partition(9).Idle, after.Partition(500).Heard = 1, 70, true, 5
	changes, ok := after.Since(before)
	if !ok || len(changes.Partitions) != 3 {
		t.Fatalf("the changes are %+v", changes)
	}
	if got := before.With(changes); !reflect.DeepEqual(got, after) || before.Partitions[7].Watermark != 7 {
		t.Errorf("the changes give %+v, and leave %+v", got, before)
	}
	delete(after.Partitions, 3)
	if _, ok := after.Since(before); ok {
		t.Error("changes tell of a partition that has gone")
	}
}
