package kafka

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A check asks whether a partition's log still has the records before an offset.
type check struct {
	partition int32
	offset    int64
	// history identifies those records. If it is empty and learn is set, validate fills it from the log.
	history History
	learn   bool
	// shared is the offset up to which the log has them. It starts at offset, or lower if a loss is known.
	shared int64

	// err is why the check could not be made. Otherwise first and end are the log's first and last stable offsets.
	err        error
	first, end int64
	// written is the log's end with open transactions included, if that is below offset.
	written int64
	// found says how the log's record compares with the history's last.
	found comparison
}

func newCheck(partition int32, offset int64, history History) *check {
	return &check{partition: partition, offset: offset, history: history.Before(offset), shared: offset, written: offset}
}

func (c *check) diverged() bool { return c.shared < c.offset }

// A validation makes the checks of partitions that one broker leads. Every request names the
// leader's epoch, so that no broker but the leader of that epoch answers it.
type validation struct {
	*Topic
	layout layout
	checks map[int32]*check
}

// validate makes checks of partitions that one broker leads, or none does.
//
// A log has lost records if it ends before them, if their leader epoch ends before them (KIP-320),
// or if it has another record in place of the last. Retention and compaction cause none of these.
func (t *Topic) validate(ctx context.Context, l layout, checks []*check) {
	v := validation{t, l, map[int32]*check{}}
	for _, c := range checks {
		v.checks[c.partition] = c
	}
	v.list(ctx, earliest, func(*check) bool { return true }, func(c *check, offset int64) { c.first = offset })
	v.list(ctx, latest, func(*check) bool { return true }, func(c *check, offset int64) { c.end = offset })
	// A new leader refuses this until its end is that of the leader before it (KIP-207).
	v.list(ctx, lastWritten, func(c *check) bool { return c.end < c.offset }, func(c *check, offset int64) { c.written = offset })
	v.compareEpochs(ctx)
	v.compareRecords(ctx)
	for _, c := range v.where(func(*check) bool { return true }) {
		v.conclude(ctx, c)
	}
}

// validateAll yields the check of each partition against a position, one broker's at a time. learn is as in a check.
func (t *Topic) validateAll(ctx context.Context, l layout, p Position, learn bool) iter.Seq[*check] {
	return func(yield func(*check) bool) {
		for _, partitions := range l.byBroker() {
			checks := make([]*check, len(partitions))
			for i, partition := range partitions {
				checks[i] = newCheck(partition, p.Offsets[partition], p.Histories[partition])
				checks[i].learn = learn
			}
			t.validate(ctx, l, checks)
			for _, c := range checks {
				if !yield(c) {
					return
				}
			}
		}
	}
}

// where returns the checks that have not failed and pass a test.
func (v validation) where(test func(*check) bool) []*check {
	return slices.DeleteFunc(slices.Collect(maps.Values(v.checks)), func(c *check) bool { return c.err != nil || !test(c) })
}

// list passes to take the offset at a time of each check that passes a test.
func (v validation) list(ctx context.Context, at int64, test func(*check) bool, take func(*check, int64)) {
	var partitions []int32
	for _, c := range v.where(test) {
		partitions = append(partitions, c.partition)
	}
	found := v.offsetsOf(ctx, v.layout, partitions, at)
	for _, partition := range partitions {
		c := v.checks[partition]
		c.err = found.faults[partition]
		if c.err == nil {
			take(c, found.offsets[partition])
		}
	}
}

// compareEpochs lowers each check's shared offset to where the log's leader epochs part from the history's.
// If the log lacks the history's last epoch, the one before it is asked about, and so on.
func (v validation) compareEpochs(ctx context.Context) {
	for open := v.where(func(*check) bool { return true }); len(open) > 0; {
		asked := map[int32]int32{}
		for _, c := range open {
			epoch := min(c.history.Before(c.shared).Epoch(), v.layout.leaders[c.partition].epoch)
			if epoch >= 0 {
				asked[c.partition] = epoch
			}
		}
		open = nil
		for partition, answer := range v.epochEnds(ctx, asked) {
			c := v.checks[partition]
			if answer.LeaderEpoch < c.history.Before(c.shared).Epoch() {
				open = append(open, c)
			}
			c.shared = min(c.shared, c.history.Shared(answer.LeaderEpoch, answer.EndOffset))
		}
	}
}

type epochEnd = kmsg.OffsetForLeaderEpochResponseTopicPartition

// epochEnds returns, for each partition whose leader knows, the log's last epoch up to the one asked about, and where that ends.
func (v validation) epochEnds(ctx context.Context, epochs map[int32]int32) map[int32]epochEnd {
	if len(epochs) == 0 {
		return nil
	}
	request := kmsg.NewPtrOffsetForLeaderEpochRequest()
	request.ReplicaID = -1
	request.Topics = []kmsg.OffsetForLeaderEpochRequestTopic{{Topic: v.name}}
	var from leader
	for partition, epoch := range epochs {
		from = v.layout.leaders[partition]
		p := kmsg.OffsetForLeaderEpochRequestTopicPartition{Partition: partition, CurrentLeaderEpoch: from.epoch, LeaderEpoch: epoch}
		request.Topics[0].Partitions = append(request.Topics[0].Partitions, p)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	response, err := request.RequestWith(ctx, v.cluster.broker(from.address))
	if err != nil {
		if !v.lacks(ctx, from, request.Key()) {
			for partition := range epochs {
				v.checks[partition].err = unreachableLeader(from.node, err)
			}
		}
		return nil
	}
	ends := map[int32]epochEnd{}
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			epoch, asked := epochs[p.Partition]
			err := v.partitionError(p.Partition, p.ErrorCode)
			switch {
			case !asked, errors.Is(err, kerr.ClusterAuthorizationFailed): // Before Kafka 2.3 only brokers may ask.
			case err != nil:
				v.checks[p.Partition].err = err
			case p.EndOffset >= 0 && p.LeaderEpoch >= 0 && p.LeaderEpoch <= epoch:
				ends[p.Partition] = p
			}
		}
	}
	return ends
}

// lacks reports whether a broker says that it has no request of some kind.
func (v validation) lacks(ctx context.Context, from leader, key int16) bool {
	request := kmsg.NewPtrApiVersionsRequest()
	request.ClientSoftwareName, request.ClientSoftwareVersion = "weir", "1"
	response, err := request.RequestWith(ctx, v.cluster.broker(from.address))
	return err == nil && response.ErrorCode == 0 &&
		!slices.ContainsFunc(response.ApiKeys, func(k kmsg.ApiVersionsResponseApiKey) bool { return k.ApiKey == key })
}

// conclude weighs what was found beside the epochs.
func (v validation) conclude(ctx context.Context, c *check) {
	if known := c.history.Diverged; known != nil {
		c.history.Diverged = nil
		// The broker may have been given its records back.
		if c.found != same || c.history.Last.End <= *known {
			c.shared = min(c.shared, *known, c.written)
			return
		}
	}
	// Only an epoch that began after the loss marks the place of it.
	elected := v.layout.leaders[c.partition].epoch > c.history.Epoch()
	switch {
	case c.found == different && c.history.Last.End <= c.shared:
		c.shared = v.estimate(ctx, c, c.history.Last.End-1)
	case c.written < c.shared, c.diverged() && !elected:
		c.shared = v.estimate(ctx, c, min(c.shared, c.written))
	}
}

// estimate returns the point of divergence of a log that differs from what was read at an offset, though its epochs do not show it.
func (v validation) estimate(ctx context.Context, c *check, differs int64) int64 {
	if c.history.Last.End > 0 {
		// A record that is newer than all that were read is not one of them.
		newer := int64(-1)
		v.list(ctx, c.history.Last.Newest+1, func(other *check) bool { return other == c }, func(_ *check, offset int64) { newer = offset })
		if newer >= 0 && newer <= differs {
			return newer
		}
	}
	epoch := c.history.Before(differs + 1).Epoch()
	cutShort := c.found != different && v.layout.topicID() != ""
	if cutShort && epoch >= 0 {
		return differs
	}
	// The log was written again under the same epoch, or no epoch was stored. Reading all of that epoch misses nothing.
	if epoch < 0 {
		epoch = v.layout.leaders[c.partition].epoch
	}
	if epoch > 0 {
		if before, known := v.epochEnds(ctx, map[int32]int32{c.partition: epoch - 1})[c.partition]; known {
			return min(differs, c.history.Shared(before.LeaderEpoch, before.EndOffset))
		}
	}
	if cutShort {
		return differs
	}
	return 0
}
