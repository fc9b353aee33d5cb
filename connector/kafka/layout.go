package kafka

import (
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
)

// rewindAfter is how long all brokers must agree on older leader epochs than were known before they are believed.
// That happens when a cluster is restored from a copy, or a topic that has no id is made anew.
const rewindAfter = 3 * time.Second

// A layout is a topic's identity and the leader of each partition.
type layout struct {
	id      [16]byte
	leaders map[int32]leader
}

// A leader is the broker that leads a partition in one leader epoch.
type leader struct {
	node int32
	// address is empty if there is no leader.
	address string
	// epoch is -1 on a cluster that has none.
	epoch int32
}

// topicID is empty on a cluster too old to have one.
func (l layout) topicID() string {
	if l.id == [16]byte{} {
		return ""
	}
	return hex.EncodeToString(l.id[:])
}

func (l layout) equal(other layout) bool {
	return l.id == other.id && maps.Equal(l.leaders, other.leaders)
}

// byBroker groups the partitions by the address of their leader.
func (l layout) byBroker() map[string][]int32 {
	groups := map[string][]int32{}
	for partition, leader := range l.leaders {
		groups[leader.address] = append(groups[leader.address], partition)
	}
	return groups
}

// differ reports whether two ids are known to be of different topics.
func differ(topicID, other string) bool { return topicID != "" && other != "" && topicID != other }

// A knownLayout is the newest that has been heard of a topic. Its cluster's lock guards it.
type knownLayout struct {
	topicID string
	leaders map[int32]leader
	// brokers are the addresses that the next survey begins with.
	brokers []string
	// olderSince is when all brokers began to agree on something older, or zero.
	olderSince time.Time
}

// expect tells describe of the partitions and leader epochs that a position has been read from.
func (t *Topic) expect(read Position) {
	known := &knownLayout{topicID: read.TopicID, leaders: map[int32]leader{}}
	for partition, offset := range read.Offsets {
		if offset > 0 {
			known.leaders[partition] = leader{node: -1, epoch: read.Histories[partition].Epoch()}
		}
	}
	t.cluster.mu.Lock()
	defer t.cluster.mu.Unlock()
	t.cluster.known[t.name] = known
}

// describe asks the cluster for the topic's layout, past any cache. It
// discards what is said of a leader epoch older than one that it has heard of.
func (t *Topic) describe(ctx context.Context) (layout, error) {
	c := t.cluster
	c.mu.Lock()
	if c.known[t.name] == nil {
		c.known[t.name] = new(knownLayout)
	}
	known := c.known[t.name]
	brokers := known.brokers
	c.mu.Unlock()

	s, err := t.survey(ctx, brokers)
	if err != nil {
		return layout{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return known.update(s, time.Now()), nil
}

// update takes in what a survey has found, and returns the layout to go by.
func (k *knownLayout) update(s survey, now time.Time) layout {
	if differ(k.topicID, s.topicID()) {
		*k = knownLayout{}
	}
	newest, older := maps.Clone(s.leaders), false
	for partition, known := range k.leaders {
		heard, exists := s.leaders[partition]
		switch {
		case exists && heard.address == "" && heard.epoch < 0:
			newest[partition] = leader{node: -1, epoch: known.epoch}
		case !exists || heard.epoch < known.epoch:
			newest[partition], older = known, true
		}
	}
	switch {
	case !older || !s.complete:
		k.olderSince = time.Time{}
	case k.olderSince.IsZero():
		k.olderSince = now
	case now.Sub(k.olderSince) >= rewindAfter:
		newest, k.olderSince = s.leaders, time.Time{}
	}
	k.topicID, k.leaders, k.brokers = s.topicID(), newest, s.brokers
	return layout{id: s.id, leaders: newest}
}

func (t *Topic) leaderless(partition int32) error {
	return fmt.Errorf("partition %d of topic %q has no leader: %w", partition, t.name, kerr.LeaderNotAvailable)
}
