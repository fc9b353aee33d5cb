package sinks_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/storage/simdisk"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

func deleteTopic(t *testing.T, b *kafka.Broker, topic string) {
	_, err := kadm.NewClient(b.Client(t)).DeleteTopic(t.Context(), topic)
	must(t, err)
}

func makeCompacted(t *testing.T, b *kafka.Broker, topic string) {
	_, err := kadm.NewClient(b.Client(t)).CreateTopic(t.Context(), 1, 1, map[string]*string{"cleanup.policy": new("compact")}, topic)
	must(t, err)
}

func removeProgressFile(t *testing.T, dir string) {
	names, err := filepath.Glob(filepath.Join(dir, ".weir-*.progress"))
	must(t, err)
	must(t, os.Remove(names[0]))
}

// controlled starts a fake broker whose answers a test can change.
func controlled(t *testing.T) (*kafka.Broker, *kfake.Cluster) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1))
	must(t, err)
	t.Cleanup(cluster.Close)
	return &kafka.Broker{Addr: cluster.ListenAddrs()[0]}, cluster
}

// onSimulatedDisk moves a new site to a disk that can lose power, and returns what makes it do so and stops the server.
func (s *site) onSimulatedDisk() (crash func()) {
	disk := simdisk.New(0)
	table := s.Rows("SHOW CREATE TABLE t")[0]
	s.Options.FS, s.Options.Dir, s.Options.CheckpointInterval = disk, "/data", time.Hour
	s.Restart()
	s.Exec(table[strings.Index(table, "CREATE"):])
	return func() {
		survivor := disk.Crash()
		must(s.t, s.Stop())
		disk, s.Options.FS = survivor, survivor
	}
}

func TestATopicThatCouldLoseProgressIsRefused(t *testing.T) {
	kafka.Each(t, func(t *testing.T, b *kafka.Broker) {
		s := newSite(t, b, "plain")
		with := func(option string) string { return strings.Replace(s.create, "WITH (", "WITH ("+option+", ", 1) }
		for i, policy := range []string{"delete", "compact,delete"} {
			name := fmt.Sprint("p", i)
			_, err := kadm.NewClient(b.Client(t)).CreateTopic(t.Context(), 1, 1, map[string]*string{"cleanup.policy": &policy}, name)
			must(t, err)
			b.AwaitPartitions(t, name, 1)
			refuses(t, s.Server, with("progress.topic = '"+name+"'"), "22023")
		}
		refuses(t, s.Server, with("progress.topic = 'out'"), "22023")
		refuses(t, s.Server, with("properties.transaction.timeout.ms = '0'"), "22023")
		refuses(t, s.Server, with("properties.transaction.timeout.ms = '3600000'"), "22023")
		s.Exec(s.create)
		refuses(t, s.Server, "ALTER SINK out SET (progress.topic = 'p0')", "0A000")

		s.Exec("INSERT INTO t VALUES (1, 1); FLUSH")
		deleteTopic(t, b, "out.weir-progress")
		s.Exec("INSERT INTO t VALUES (2, 2)")
		awaitStatus(t, s.Conn, "failed", "progress is missing")
		s.Exec("ALTER SINK out RESUME; INSERT INTO t VALUES (3, 3); FLUSH")
		s.expect("1|1", "2|2", "3|3")
	})
}

func TestMissingProgressIsNotTakenForNothingDelivered(t *testing.T) {
	eachSink(t, "plain upsert", func(t *testing.T, s *site) {
		crash := s.onSimulatedDisk()
		s.Exec(s.create + "; INSERT INTO t VALUES (1, 1), (2, 2), (3, 3); FLUSH")
		crash()
		if s.broker != nil {
			s.broker.Expire(t, "out.weir-progress")
		} else {
			removeProgressFile(t, s.folder())
		}
		s.Restart()
		awaitStatus(t, s.Conn, "failed", "progress is missing")
		s.Exec("ALTER SINK out RESUME; INSERT INTO t VALUES (4, 4); FLUSH")
		s.expect("1|1", "2|2", "3|3", "4|4")
		if n := len(s.messages()); n != 4 {
			t.Errorf("there are %d messages", n)
		}
	})
}

// Confluent Cloud's least segment is 50 MiB. Other services do not let it be set.
func TestTheProgressTopicSuitsAHostedCluster(t *testing.T) {
	for _, least := range []int{50 << 20, 1 << 40} {
		b, cluster := controlled(t)
		cluster.ControlKey(int16(kmsg.CreateTopics), func(r kmsg.Request) (kmsg.Response, error, bool) {
			cluster.KeepControl()
			topic := r.(*kmsg.CreateTopicsRequest).Topics[0]
			for _, c := range topic.Configs {
				if size, _ := strconv.Atoi(*c.Value); c.Name == "segment.bytes" && size < least {
					response := r.ResponseKind().(*kmsg.CreateTopicsResponse)
					response.Topics = []kmsg.CreateTopicsResponseTopic{{Topic: topic.Topic, ErrorCode: kerr.PolicyViolation.Code}}
					return response, nil, true
				}
			}
			return nil, nil, false
		})
		s := newSite(t, b, "plain")
		s.Exec(s.create + "; INSERT INTO t VALUES (1, 1); FLUSH")
		s.expect("1|1")
	}
}

func TestACommitIntervalMayBeAboveTheTransactionTimeout(t *testing.T) {
	s := newSite(t, kafka.Fake(t), "plain")
	s.Exec(strings.Replace(s.create, "WITH (", "WITH (commit.interval.ms = '600000', properties.transaction.timeout.ms = '2000', ", 1))
	s.Exec("INSERT INTO t VALUES (1, 1)")
	eventually(t, func() error {
		if n := len(s.messages()); n != 1 {
			return fmt.Errorf("the topic has %d messages", n)
		}
		return nil
	})
}

func TestALargeEpochSpansTransactionsExactlyOnce(t *testing.T) {
	for _, format := range []string{"plain", "debezium"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			b, cluster := controlled(t)
			var slow atomic.Bool
			cluster.ControlKey(int16(kmsg.Produce), func(kmsg.Request) (kmsg.Response, error, bool) {
				if slow.Load() {
					cluster.SleepControl(func() { time.Sleep(130 * time.Millisecond) })
				}
				return nil, nil, false
			})
			s := newSite(t, b, format)
			crash := s.onSimulatedDisk()
			s.Options.DirtyBytes = 1 << 20
			s.Restart()
			fill, change := "INSERT INTO t SELECT n, n FROM generate_series(1, 12000) n", "UPDATE t SET v = v + 1"
			if format == "plain" {
				change = "INSERT INTO t SELECT n % 100, 0 FROM generate_series(1, 12000) n"
			}
			s.Exec(fill + "; " + strings.Replace(s.create, "WITH (", "WITH (properties.transaction.timeout.ms = '2000', ", 1) + "; FLUSH")
			s.Restart()
			slow.Store(true)
			s.Exec(change)
			// Each run gets a part of the epoch through, with another number of workers and another limit on its memory.
			for run, before := 0, 12000; run < 2 && before < 24000; run++ {
				seen := before
				eventually(t, func() error {
					if seen = len(s.messages()); seen == before {
						return errors.New("nothing more has been delivered")
					}
					return nil
				})
				if run == 0 && seen == 24000 {
					t.Fatal("the epoch took one transaction")
				}
				crash()
				before = len(s.messages())
				s.Options.Workers, s.Options.DirtyBytes = 3-2*run, int64(run+2)<<20
				s.Restart()
			}
			slow.Store(false)
			s.Exec("FLUSH")
			s.expect(s.Rows("TABLE t")...)
		})
	}
}

func TestAFirstSnapshotSpansTransactionsOnApacheKafka(t *testing.T) {
	s := newSite(t, kafka.Real(t), "upsert")
	s.Exec("INSERT INTO t SELECT n, n FROM generate_series(1, 200000) n")
	s.Exec(strings.Replace(s.create, "WITH (", "WITH (properties.transaction.timeout.ms = '400', ", 1))
	isPart := func(m message) bool { return strings.Contains(m.value, `"part"`) }
	eventually(t, func() error {
		if !slices.ContainsFunc(readTopic(t, s.broker, "out.weir-progress"), isPart) {
			return errors.New("no part of the snapshot has been committed")
		}
		return nil
	})
	s.Restart()
	eventually(t, func() error {
		_, err := server.Query(t.Context(), s.Conn, "FLUSH") // The broker may abort a transaction that has so short a timeout.
		return err
	})
	if n := len(s.messages()); n != 200000 {
		t.Errorf("the topic has %d messages", n)
	}
	s.expect(s.Rows("TABLE t")...)
}

func TestAConnectorsNameMayHaveAnyCase(t *testing.T) {
	s := server.Start(t, engine.Options{})
	s.Exec(`CREATE TABLE t (k int) APPEND ONLY; CREATE SINK hole FROM t WITH (connector = 'Blackhole');
		CREATE SINK out FROM t WITH (connector = 'FILE', path = 'out') FORMAT PLAIN ENCODE JSON; INSERT INTO t VALUES (1); FLUSH;
		CREATE TABLE back (k int) WITH (connector = 'File', path = 'out/*.jsonl') FORMAT PLAIN ENCODE JSON; FLUSH`)
	awaitStatus(t, s.Conn, "running", "")
	wantRows(t, s.Rows("TABLE back"), "1")
}
