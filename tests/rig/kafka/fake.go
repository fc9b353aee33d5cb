package kafka

import (
	"net"
	"os"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A FakeCluster is three brokers inside the process, with a topic "t" whose partition n is led by node n.
// Its Broker is node 0.
type FakeCluster struct {
	*kfake.Cluster
	Broker
	// Links holds the clients' way to each broker.
	Links []*Link

	t       testing.TB
	options []kfake.Opt
	dir     string
}

// NewFakeCluster starts a cluster, which stops when its test ends.
func NewFakeCluster(t testing.TB, options ...kfake.Opt) *FakeCluster {
	t.Helper()
	c := &FakeCluster{t: t, options: options, dir: t.TempDir()}
	c.start(kfake.NumBrokers(3), kfake.SeedTopics(3, "t"))
	t.Cleanup(func() { c.Close() })
	for node := range int32(3) {
		c.must(c.MoveTopicPartition("t", node, node))
	}
	return c
}

func (c *FakeCluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *FakeCluster) start(options ...kfake.Opt) {
	c.t.Helper()
	c.Links = nil
	listen := func(network, address string) (net.Listener, error) {
		listener, err := new(net.ListenConfig).Listen(c.t.Context(), network, address)
		if err != nil {
			return nil, err
		}
		link := &Link{Addr: listener.Addr().String(), gate: &gate{Listener: listener}}
		c.Links = append(c.Links, link)
		return link.gate, nil
	}
	var err error
	c.Cluster, err = kfake.NewCluster(slices.Concat(c.options, options, []kfake.Opt{kfake.DataDir(c.dir), kfake.ListenFn(listen)})...)
	c.must(err)
	c.Addr = c.Links[0].Addr
}

// restart stops the cluster, calls a function, and starts the cluster again from its folder.
func (c *FakeCluster) restart(meanwhile func()) {
	c.t.Helper()
	var ports []int
	for _, link := range c.Links {
		ports = append(ports, link.Listener.Addr().(*net.TCPAddr).Port)
	}
	c.Close()
	meanwhile()
	c.start(kfake.Ports(ports...))
}

// Copy copies all that the cluster holds. The function that it returns puts the copy back, leader epochs included.
func (c *FakeCluster) Copy() (restore func()) {
	c.t.Helper()
	saved := c.t.TempDir()
	c.restart(func() { c.must(os.CopyFS(saved, os.DirFS(c.dir))) })
	return func() {
		c.restart(func() {
			c.must(os.RemoveAll(c.dir))
			c.must(os.CopyFS(c.dir, os.DirFS(saved)))
		})
	}
}

// Metadata returns what the cluster says of its topic now.
func (c *FakeCluster) Metadata() *kmsg.MetadataResponse {
	c.t.Helper()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: new("t")}}
	response, err := request.RequestWith(c.t.Context(), c.Client(c.t))
	c.must(err)
	return response
}

// Answer has the brokers answer with metadata of the test's, whenever a function of their node id says so.
func (c *FakeCluster) Answer(metadata *kmsg.MetadataResponse, when func(node int32) bool) {
	c.ControlKey(kmsg.Metadata.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		c.KeepControl()
		if !when(c.CurrentNode()) {
			return nil, nil, false
		}
		response := *metadata
		response.Version = request.GetVersion()
		return &response, nil, true
	})
}
