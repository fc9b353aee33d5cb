// Package kafka gives tests brokers on loopback: franz-go's kfake, or real
// Apache Kafka nodes. The real ones need Java 17 and Maven, and WEIR_KAFKA=1.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/tests/rig/maven"
)

// Version is the release of Apache Kafka that tests run.
const Version = "4.1.0"

// Logger is the artifact that sends a Java program's log to its standard error.
const Logger = "org.slf4j:slf4j-simple:1.7.36"

// A Broker is one node, which is the whole cluster unless it is part of a Cluster. It stops when its test ends.
type Broker struct {
	Addr string
	// Node is the real broker's process, and nil for a fake.
	Node *maven.Program
	// logs is the folder of a real broker's logs.
	logs string
}

// Each runs a test on a fake broker and on a real one.
func Each(t *testing.T, test func(*testing.T, *Broker)) {
	t.Run("kfake", func(t *testing.T) { test(t, Fake(t)) })
	t.Run("apache", func(t *testing.T) { test(t, Real(t)) })
}

// Fake starts a broker inside the process.
func Fake(t testing.TB) *Broker {
	t.Helper()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	return &Broker{Addr: cluster.ListenAddrs()[0]}
}

const properties = `process.roles=broker,controller
node.id=1
listeners=PLAINTEXT://%[1]s,CONTROLLER://%[2]s
advertised.listeners=PLAINTEXT://%[1]s
controller.listener.names=CONTROLLER
controller.quorum.voters=1@%[2]s
log.dirs=%[3]s
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
log.cleaner.dedupe.buffer.size=8388608
`

// Real starts one Apache Kafka node in KRaft mode. Without WEIR_KAFKA the test
// is skipped, or fails if CI is true. The flags are for its JVM, which is otherwise set to start quickly.
func Real(t testing.TB, javaFlags ...string) *Broker {
	t.Helper()
	return RealIn(t, t.TempDir(), javaFlags...)
}

// RealIn is Real with the broker's files in an empty folder of the caller's.
func RealIn(t testing.TB, dir string, javaFlags ...string) *Broker {
	t.Helper()
	classpath := classpathOf(t, Version)
	b := &Broker{Addr: maven.FreeAddress(t), logs: filepath.Join(dir, "log")}
	config := writeFile(t, filepath.Join(dir, "server.properties"), properties, b.Addr, maven.FreeAddress(t), b.logs)
	maven.Java(t, classpath, "kafka.tools.StorageTool", "format", "--config", config, "--cluster-id", clusterID).Run()
	b.Node = startNode(t, classpath, config, javaFlags...)
	b.awaitBrokers(t, 1)
	return b
}

const (
	clusterID = "WeirTestClusterIdAAAAA"
	quiet     = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
)

// classpathOf fetches a release of Apache Kafka, or skips the test.
func classpathOf(t testing.TB, version string) string {
	t.Helper()
	if os.Getenv("WEIR_KAFKA") == "" {
		if os.Getenv("CI") == "true" {
			t.Fatal("WEIR_KAFKA must be set in CI")
		}
		t.Skip("no real Kafka: set WEIR_KAFKA=1 to run one, which needs Java 17 and Maven")
	}
	return maven.Classpath(t, "org.apache.kafka:kafka_2.13:"+version, Logger)
}

// writeFile writes formatted text to a file, and returns its path.
func writeFile(t testing.TB, path, format string, args ...any) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func startNode(t testing.TB, classpath, config string, javaFlags ...string) *maven.Program {
	t.Helper()
	node := maven.Java(t, classpath, slices.Concat(javaFlags, []string{quiet, "kafka.Kafka", config})...)
	node.Start()
	return node
}

func (b *Broker) awaitBrokers(t testing.TB, count int) {
	t.Helper()
	b.await(t, func(ctx context.Context, admin *kadm.Client) error {
		brokers, err := admin.ListBrokers(ctx)
		if err == nil && len(brokers) < count {
			return fmt.Errorf("%d of %d brokers have registered", len(brokers), count)
		}
		return err
	})
}

// AwaitPartitions waits until the broker serves that many partitions of a topic.
func (b *Broker) AwaitPartitions(t testing.TB, topic string, count int32) {
	t.Helper()
	b.await(t, func(ctx context.Context, admin *kadm.Client) error {
		ends, err := admin.ListEndOffsets(ctx, topic)
		if len(ends[topic]) < int(count) {
			err = errors.Join(err, fmt.Errorf("topic %s has %d partitions", topic, len(ends[topic])))
		}
		return errors.Join(err, ends.Error())
	})
}

func (b *Broker) await(t testing.TB, try func(context.Context, *kadm.Client) error) {
	t.Helper()
	admin := kadm.NewClient(b.Client(t))
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	for err := try(ctx, admin); err != nil; err = try(ctx, admin) {
		if ctx.Err() != nil {
			t.Fatalf("Kafka is not ready: %v", err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// Client returns a client that is closed when the test ends.
func (b *Broker) Client(t testing.TB, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(b.Addr), kgo.MetadataMinAge(50*time.Millisecond))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

// CreateTopic makes a topic, and returns the options of a connector to it.
func (b *Broker) CreateTopic(t testing.TB, name string, partitions int32) string {
	t.Helper()
	if _, err := kadm.NewClient(b.Client(t)).CreateTopic(t.Context(), partitions, 1, nil, name); err != nil {
		t.Fatal(err)
	}
	b.AwaitPartitions(t, name, partitions)
	return b.Options(name)
}

// RemakeTopic deletes a topic, and makes it again as soon as the broker has finished with that.
func (b *Broker) RemakeTopic(t testing.TB, name string, partitions int32) {
	t.Helper()
	if _, err := kadm.NewClient(b.Client(t)).DeleteTopic(t.Context(), name); err != nil {
		t.Fatal(err)
	}
	b.await(t, func(ctx context.Context, admin *kadm.Client) error {
		_, err := admin.CreateTopic(ctx, partitions, 1, nil, name)
		return err
	})
	b.AwaitPartitions(t, name, partitions)
}

// Options returns the options of a connector to a topic, as they are written inside WITH.
func (b *Broker) Options(topic string) string {
	return fmt.Sprintf("connector = 'kafka', topic = '%s', properties.bootstrap.server = '%s'", topic, b.Addr)
}

// Produce writes values to one partition of a topic.
func (b *Broker) Produce(t testing.TB, topic string, partition int32, values ...string) {
	t.Helper()
	b.produce(t, topic, partition, values)
}

// ProduceDirectly is Produce with no request to any broker but this one and the partition's leader, so that others may be dead.
func (b *Broker) ProduceDirectly(t testing.TB, topic string, partition int32, values ...string) {
	t.Helper()
	b.produce(t, topic, partition, values, kgo.DisableIdempotentWrite(), kgo.DisableClientMetrics())
}

func (b *Broker) produce(t testing.TB, topic string, partition int32, values []string, options ...kgo.Opt) {
	t.Helper()
	records := make([]*kgo.Record, len(values))
	for i, value := range values {
		records[i] = &kgo.Record{Topic: topic, Partition: partition, Value: []byte(value)}
	}
	client := b.Client(t, append(options, kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	if err := client.ProduceSync(t.Context(), records...).FirstErr(); err != nil {
		t.Fatal(err)
	}
}
