package kafka

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A cluster sends requests to brokers by their addresses.
//
// Each address has a client of its own. One client for all would find a broker through
// the metadata that it saw last, which may be a deposed leader's or may never arrive.
type cluster struct {
	seeds   []string
	options []kgo.Opt

	mu      sync.Mutex
	clients map[string]*kgo.Client // nil once closed
	// known holds what has been learnt of each topic, by name.
	known map[string]*knownLayout
}

func newCluster(seeds []string, options []kgo.Opt) *cluster {
	return &cluster{seeds: seeds, options: options, clients: map[string]*kgo.Client{}, known: map[string]*knownLayout{}}
}

// A broker is the kmsg.Requestor of one address.
type broker struct {
	cluster *cluster
	address string
}

func (c *cluster) broker(address string) broker { return broker{c, address} }

// requestTimeout is the longest that a broker may take. It leaves room for a fetch's wait.
const requestTimeout = remoteWait + 10*time.Second

// Request implements kmsg.Requestor. It tries a second time, since the broker may have closed a connection
// while it was idle. A fetch is not tried again: a broker that has restarted is validated first.
func (b broker) Request(ctx context.Context, request kmsg.Request) (kmsg.Response, error) {
	client, err := b.cluster.client(b.address)
	if err != nil {
		return nil, err
	}
	target := client.SeedBrokers()[0]
	response, err := target.Request(ctx, request)
	if err != nil && ctx.Err() == nil && request.Key() != kmsg.Fetch.Int16() {
		return target.Request(ctx, request)
	}
	return response, err
}

func (c *cluster) client(address string) (*kgo.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.clients == nil {
		return nil, kgo.ErrClientClosed
	}
	if client := c.clients[address]; client != nil {
		return client, nil
	}
	client, err := kgo.NewClient(append(slices.Clip(c.options), kgo.SeedBrokers(address), kgo.RequestTimeoutOverhead(requestTimeout))...)
	if err == nil {
		c.clients[address] = client
	}
	return client, err
}

func (c *cluster) close() {
	c.mu.Lock()
	clients := c.clients
	c.clients = nil
	c.mu.Unlock()
	for _, client := range clients {
		client.Close()
	}
}
