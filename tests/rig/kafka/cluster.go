package kafka

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirdb/weir/tests/rig/maven"
)

// A Cluster is three Apache Kafka brokers and a controller. It stops when its test ends.
type Cluster struct {
	// Brokers are by node id, from 1.
	Brokers map[int32]*Broker
	// Links holds each broker's way to the controller. One that is cut off goes on serving what it last knew.
	Links map[int32]*Link
	dir   string
}

const controllerProperties = `process.roles=controller
node.id=0
listeners=CONTROLLER://127.0.0.1:%[1]s
advertised.listeners=CONTROLLER://controller.test:%[1]s
controller.listener.names=CONTROLLER
controller.quorum.voters=0@controller.test:%[1]s
log.dirs=%[2]s
broker.session.timeout.ms=6000
auto.leader.rebalance.enable=false
`

const brokerProperties = `process.roles=broker
node.id=%[1]d
listeners=PLAINTEXT://%[2]s
controller.listener.names=CONTROLLER
controller.quorum.voters=0@controller.test:%[3]s
log.dirs=%[4]s
broker.heartbeat.interval.ms=500
initial.broker.registration.timeout.ms=600000
offsets.topic.num.partitions=1
log.cleaner.dedupe.buffer.size=8388608
`

// RealCluster starts a cluster in KRaft mode. It needs what Real does.
func RealCluster(t testing.TB) *Cluster {
	t.Helper()
	classpath := classpathOf(t, Version)
	c := &Cluster{Brokers: map[int32]*Broker{}, Links: map[int32]*Link{}, dir: t.TempDir()}
	controller := maven.FreeAddress(t)
	_, port, _ := net.SplitHostPort(controller)
	config := writeFile(t, filepath.Join(c.dir, "0.properties"), controllerProperties, port, c.logDir(0))
	maven.Java(t, classpath, "kafka.tools.StorageTool", "format", "--config", config, "--cluster-id", clusterID).Run()
	startNode(t, classpath, config, c.hosts(t, "127.0.0.1"))
	for id := int32(1); id <= 3; id++ {
		host := fmt.Sprint("127.0.0.", 1+id)
		b, link := &Broker{Addr: maven.FreeAddress(t), logs: c.logDir(id)}, newLink(t, net.JoinHostPort(host, port), controller)
		// This is all that formatting gives a broker, and it saves starting a JVM.
		writeFile(t, filepath.Join(c.logDir(id), "meta.properties"), "version=1\ncluster.id=%s\nnode.id=%d\n", clusterID, id)
		config := writeFile(t, filepath.Join(c.dir, fmt.Sprint(id, ".properties")), brokerProperties, id, b.Addr, port, c.logDir(id))
		b.Node = startNode(t, classpath, config, c.hosts(t, host))
		c.Brokers[id], c.Links[id] = b, link
	}
	for _, b := range c.Brokers {
		b.awaitBrokers(t, len(c.Brokers))
	}
	return c
}

// hosts returns the flag with which a JVM finds the controller's name at an address.
// A broker goes by the name that the controller advertises, so only this gives each a link of its own.
func (c *Cluster) hosts(t testing.TB, address string) string {
	t.Helper()
	return "-Djdk.net.hosts.file=" + writeFile(t, filepath.Join(c.dir, address+".hosts"), "127.0.0.1 localhost\n%s controller.test\n", address)
}

func (c *Cluster) logDir(node int32) string { return filepath.Join(c.dir, fmt.Sprint(node)) }

// CreateTopic makes a topic with a partition for each list of replicas, whose first is the leader.
// A replica that is behind is elected if no other is left.
func (c *Cluster) CreateTopic(t testing.TB, name string, replicas ...[]int32) {
	t.Helper()
	topic := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: -1, ReplicationFactor: -1}
	topic.Configs = []kmsg.CreateTopicsRequestTopicConfig{{Name: "unclean.leader.election.enable", Value: new("true")}}
	// A new topic's partitions all have the same number of replicas, so followers are added afterwards.
	var followers kadm.AlterPartitionAssignmentsReq
	for partition, nodes := range replicas {
		assignment := kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(partition), Replicas: nodes[:1]}
		topic.ReplicaAssignment = append(topic.ReplicaAssignment, assignment)
		followers.Assign(name, int32(partition), nodes)
	}
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = []kmsg.CreateTopicsRequestTopic{topic}
	client := c.Brokers[1].Client(t)
	response, err := request.RequestWith(t.Context(), client)
	if err == nil {
		err = kerr.ErrorForCode(response.Topics[0].ErrorCode)
	}
	if err == nil {
		_, err = kadm.NewClient(client).AlterPartitionAssignments(t.Context(), followers)
	}
	if err != nil {
		t.Fatal(err)
	}
	for partition, nodes := range replicas {
		for _, b := range c.Brokers {
			b.AwaitLeader(t, name, int32(partition), nodes[0], len(nodes))
		}
	}
}

// AwaitLeader waits until this broker says that a partition has a certain leader, -1 for none, and that many replicas in sync.
func (b *Broker) AwaitLeader(t testing.TB, topic string, partition, leader int32, inSync int) {
	t.Helper()
	self := b.Client(t).SeedBrokers()[0]
	b.await(t, func(ctx context.Context, _ *kadm.Client) error {
		request := kmsg.NewPtrMetadataRequest()
		request.Topics = []kmsg.MetadataRequestTopic{{Topic: &topic}}
		response, err := request.RequestWith(ctx, self)
		if err != nil {
			return err
		}
		for _, p := range response.Topics[0].Partitions {
			if p.Partition == partition && p.Leader == leader && (leader < 0 || len(p.ISR) == inSync) {
				return nil
			}
		}
		return fmt.Errorf("the partitions are %+v", response.Topics[0].Partitions)
	})
}
