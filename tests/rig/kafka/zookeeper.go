package kafka

import (
	"net"
	"path/filepath"
	"testing"

	"github.com/weirdb/weir/tests/rig/maven"
)

// OldVersion is the release of Apache Kafka that WithoutTopicIDs runs.
const OldVersion = "3.6.2"

const zookeeperProperties = `dataDir=%s
clientPortAddress=127.0.0.1
clientPort=%s
admin.enableServer=false
`

const oldProperties = `broker.id=1
listeners=PLAINTEXT://%s
zookeeper.connect=%s
zookeeper.connection.timeout.ms=600000
log.dirs=%s
inter.broker.protocol.version=2.7
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
log.cleaner.dedupe.buffer.size=8388608
`

// WithoutTopicIDs starts a Kafka 3 broker on ZooKeeper, as one is after an upgrade that
// has left the inter-broker protocol at 2.7: its topics have no ids. It needs what Real does.
func WithoutTopicIDs(t testing.TB) *Broker {
	t.Helper()
	classpath, dir := classpathOf(t, OldVersion), t.TempDir()
	zookeeper := maven.FreeAddress(t)
	_, port, _ := net.SplitHostPort(zookeeper)
	config := writeFile(t, filepath.Join(dir, "zoo.cfg"), zookeeperProperties, filepath.Join(dir, "zookeeper"), port)
	maven.Java(t, classpath, quiet, "org.apache.zookeeper.server.ZooKeeperServerMain", config).Start()
	b := &Broker{Addr: maven.FreeAddress(t)}
	config = writeFile(t, filepath.Join(dir, "server.properties"), oldProperties, b.Addr, zookeeper, filepath.Join(dir, "log"))
	b.Node = startNode(t, classpath, config)
	b.awaitBrokers(t, 1)
	return b
}
