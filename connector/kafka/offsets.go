package kafka

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// The times that a ListOffsets request takes to mean a partition's two ends.
const (
	latest   = -1
	earliest = -2
	// lastWritten is not Kafka's. It is latest with open transactions included.
	lastWritten = math.MinInt64
)

const readCommitted = 1

// A listing has either an offset or a fault for each partition that was asked about.
type listing struct {
	offsets map[int32]int64
	faults  map[int32]error
}

// err returns the fault of the first partition that has one.
func (l listing) err() error { return firstFault(l.faults) }

func firstFault(faults map[int32]error) error {
	if len(faults) == 0 {
		return nil
	}
	return faults[slices.Min(slices.Collect(maps.Keys(faults)))]
}

// offsets lists each partition's first committed offset at or after a time in milliseconds, -1 where there is none.
// It asks all leaders at once.
func (t *Topic) offsets(ctx context.Context, l layout, at int64) listing {
	all := listing{map[int32]int64{}, map[int32]error{}}
	var mu sync.Mutex
	var requests sync.WaitGroup
	for _, partitions := range l.byBroker() {
		requests.Go(func() {
			part := t.offsetsOf(ctx, l, partitions, at)
			mu.Lock()
			defer mu.Unlock()
			maps.Copy(all.offsets, part.offsets)
			maps.Copy(all.faults, part.faults)
		})
	}
	requests.Wait()
	return all
}

// offsetsOf is offsets for partitions that one broker leads, or none does.
func (t *Topic) offsetsOf(ctx context.Context, l layout, partitions []int32, at int64) listing {
	found := listing{map[int32]int64{}, map[int32]error{}}
	if len(partitions) == 0 {
		return found
	}
	from := l.leaders[partitions[0]]
	if from.address == "" {
		for _, partition := range partitions {
			found.faults[partition] = t.leaderless(partition)
		}
		return found
	}
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel = readCommitted
	if at == lastWritten {
		request.IsolationLevel, at = 0, latest
	}
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: t.name}}
	for _, partition := range partitions {
		p := kmsg.NewListOffsetsRequestTopicPartition()
		p.Partition, p.CurrentLeaderEpoch, p.Timestamp = partition, l.leaders[partition].epoch, at
		request.Topics[0].Partitions = append(request.Topics[0].Partitions, p)
		found.faults[partition] = errUnanswered
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	response, err := request.RequestWith(ctx, t.cluster.broker(from.address))
	if err != nil {
		for _, partition := range partitions {
			found.faults[partition] = unreachableLeader(from.node, err)
		}
		return found
	}
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			if found.faults[p.Partition] == nil {
				continue
			}
			found.faults[p.Partition] = t.partitionError(p.Partition, p.ErrorCode)
			if p.ErrorCode == 0 {
				found.offsets[p.Partition] = p.Offset
				delete(found.faults, p.Partition)
			}
		}
	}
	return found
}
