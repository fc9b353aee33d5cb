package kafka

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// stragglerWait is how long a survey waits for the other brokers once one has answered.
	stragglerWait = time.Second
	// leastSurveyed is how many brokers are asked even if they hold no replica of the topic.
	leastSurveyed = 3
)

// A survey is what several brokers say of a topic, with the newest leader of each partition.
//
// One broker's word is not enough. A leader that is cut off from the controller
// goes on naming itself, and reports an end that the partition has long passed.
type survey struct {
	layout
	// brokers are the addresses of those that would know of a change of leader.
	brokers []string
	// complete says that all of those have answered.
	complete bool
}

// A metadataAnswer is one broker's part of a survey.
type metadataAnswer struct {
	address  string
	response *kmsg.MetadataResponse
	err      error
}

// survey asks the given brokers for the topic's metadata, or the seeds if none of them answers, and then those that they name.
func (t *Topic) survey(ctx context.Context, brokers []string) (survey, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	arrivals := make(chan metadataAnswer)
	asked, answered, waiting := map[string]bool{}, map[string]bool{}, 0
	ask := func(addresses []string) {
		for _, address := range addresses {
			if asked[address] {
				continue
			}
			asked[address] = true
			waiting++
			go func() {
				select {
				case arrivals <- t.metadata(ctx, address):
				case <-ctx.Done():
				}
			}()
		}
	}
	var responses []*kmsg.MetadataResponse
	var named []string
	var failure error
	var enough <-chan time.Time
	slow := time.After(stragglerWait)
	ask(brokers)
gather:
	for {
		if waiting == 0 && len(responses) == 0 {
			ask(t.cluster.seeds)
		}
		if waiting == 0 {
			break
		}
		select {
		case a := <-arrivals:
			waiting--
			if a.err != nil {
				failure = cmp.Or(failure, a.err)
				continue
			}
			if len(responses) == 0 {
				enough, slow = time.After(stragglerWait), nil
			}
			responses, answered[a.address] = append(responses, a.response), true
			named = append(named, informedBrokers(a.response)...)
			ask(named)
		case <-slow:
			ask(t.cluster.seeds)
		case <-enough:
			break gather
		case <-ctx.Done():
			return survey{}, t.unreachable(ctx.Err())
		}
	}
	if len(responses) == 0 {
		return survey{}, t.unreachable(failure)
	}
	l, err := t.merge(responses)
	slices.Sort(named)
	complete := !slices.ContainsFunc(named, func(address string) bool { return !answered[address] })
	return survey{layout: l, brokers: slices.Compact(named), complete: complete}, err
}

func (t *Topic) metadata(ctx context.Context, address string) metadataAnswer {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &t.name}}
	response, err := request.RequestWith(ctx, t.cluster.broker(address))
	if err == nil && len(response.Topics) != 1 {
		err = fmt.Errorf("asked about one topic and was told of %d", len(response.Topics))
	}
	return metadataAnswer{address, response, err}
}

func addressOf(b kmsg.MetadataResponseBroker) string {
	return net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port)))
}

// informedBrokers returns the addresses of the topic's replicas, one of which is any new leader, and of a few brokers in any case.
func informedBrokers(response *kmsg.MetadataResponse) (addresses []string) {
	replicas := map[int32]bool{}
	for _, p := range response.Topics[0].Partitions {
		for _, node := range p.Replicas {
			replicas[node] = true
		}
	}
	slices.SortFunc(response.Brokers, func(a, b kmsg.MetadataResponseBroker) int { return cmp.Compare(a.NodeID, b.NodeID) })
	for i, b := range response.Brokers {
		if replicas[b.NodeID] || i < leastSurveyed {
			addresses = append(addresses, addressOf(b))
		}
	}
	return addresses
}

// merge returns the layout of the topic that most responses describe, with the newest leader of each partition.
func (t *Topic) merge(responses []*kmsg.MetadataResponse) (layout, error) {
	var failure error
	var described []*kmsg.MetadataResponse
	votes := map[[16]byte]int{}
	for _, response := range responses {
		topic := response.Topics[0]
		err := kerr.ErrorForCode(topic.ErrorCode)
		if err == nil && len(topic.Partitions) == 0 {
			err = kerr.LeaderNotAvailable
		}
		if err != nil {
			failure = cmp.Or(failure, err)
			continue
		}
		described = append(described, response)
		if topic.TopicID != [16]byte{} {
			votes[topic.TopicID]++
		}
	}
	if len(described) == 0 {
		return layout{}, t.refused(failure)
	}
	l := layout{leaders: map[int32]leader{}}
	for id, count := range votes {
		if count > votes[l.id] {
			l.id = id
		}
	}
	for id, count := range votes {
		if id != l.id && count == votes[l.id] {
			return layout{}, t.refused(kerr.InconsistentTopicID)
		}
	}
	for _, response := range described {
		if id := response.Topics[0].TopicID; id == l.id || id == [16]byte{} {
			l.takeNewer(response)
		}
	}
	return l, nil
}

// takeNewer adds to l the leaders of a response that are newer than its own.
func (l layout) takeNewer(response *kmsg.MetadataResponse) {
	addresses := map[int32]string{}
	for _, b := range response.Brokers {
		addresses[b.NodeID] = addressOf(b)
	}
	for _, p := range response.Topics[0].Partitions {
		known, exists := l.leaders[p.Partition]
		if !exists || p.LeaderEpoch > known.epoch || p.LeaderEpoch == known.epoch && known.address == "" {
			l.leaders[p.Partition] = leader{node: p.Leader, address: addresses[p.Leader], epoch: p.LeaderEpoch}
		}
	}
}
