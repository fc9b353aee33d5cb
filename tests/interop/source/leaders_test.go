package source_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

// outages make partition 1 unreadable, and return what ends that.
var outages = map[string]func(*kafka.FakeCluster) (mend func()){
	"dead broker": func(c *kafka.FakeCluster) func() {
		c.Links[1].Cut()
		return c.Links[1].Mend
	},
	"silent broker": func(c *kafka.FakeCluster) func() {
		c.Links[1].Hang()
		return c.Links[1].Mend
	},
	"no leader": func(c *kafka.FakeCluster) func() {
		metadata := c.Metadata()
		for i := range metadata.Topics[0].Partitions {
			if p := &metadata.Topics[0].Partitions[i]; p.Partition == 1 {
				p.Leader, p.ErrorCode = -1, kerr.LeaderNotAvailable.Code
			}
		}
		var mended atomic.Bool
		c.Answer(metadata, func(int32) bool { return !mended.Load() })
		return func() { mended.Store(true) }
	},
	"failing disk": func(c *kafka.FakeCluster) func() {
		keys := []kmsg.Key{kmsg.Fetch, kmsg.ListOffsets}
		// The broker leads a sound partition too.
		_ = c.MoveTopicPartition("t", 2, 1)
		return c.Fault(kfake.Fault{Keys: keys, Topic: "t", Partitions: []int32{1}, Err: kerr.KafkaStorageError, Count: -1}).Remove
	},
}

func TestSoundPartitionsFlow(t *testing.T) {
	for name, begin := range outages {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := kafka.NewFakeCluster(t)
			l := newLedger(t, &c.Broker).follow()
			l.write(1, 9)
			l.exact()
			mend := begin(c)
			for range 2 {
				l.statuses("running retrying running")
				l.write(0, 50)
				l.write(2, 50)
				l.flowing()
				l.Restart()
			}
			l.incomplete()
			eventually(t, l.Server, `SELECT position FROM weir.sources WHERE partition = 1`, "9")
			mend()
			l.write(1, 9)
			l.statuses("running running running")
			l.exact()
		})
	}
}

func TestSourceIsCreatedWhileABrokerIsDead(t *testing.T) {
	t.Parallel()
	c := kafka.NewFakeCluster(t)
	c.ProduceDirectly(t, "t", 1, `{"n":-1}`)
	must(t, c.DeleteRecords("t", 1, 1))
	l := newLedger(t, &c.Broker)
	c.Links[1].Cut()
	l.follow()
	l.write(0, 5)
	l.flowing()
	l.statuses("running retrying running")
	l.Restart()
	c.Links[1].Mend()
	l.write(1, 5)
	l.exact()
}

func timedSource(c *kafka.FakeCluster) string {
	return `CREATE SOURCE s (at timestamptz, WATERMARK FOR at AS at) WITH (` + c.Options("t") + `, idle_timeout = '200 ms') FORMAT PLAIN ENCODE JSON`
}

func atHour(hour int) string { return fmt.Sprintf(`{"at":"2020-01-01 %02d:00:00Z"}`, hour) }

func TestUnreachablePartitionHoldsTheWatermark(t *testing.T) {
	t.Parallel()
	c := kafka.NewFakeCluster(t)
	s := server.Start(t, engine.Options{})
	s.Exec(timedSource(c))
	c.ProduceDirectly(t, "t", 1, atHour(1))
	c.Links[1].Cut()
	s.Exec(`CREATE MATERIALIZED VIEW seen AS SELECT count(*) FROM s`)
	s.Exec(`CREATE MATERIALIZED VIEW hours AS SELECT window_start, count(*) FROM TUMBLE(s, at, INTERVAL '1 hour') GROUP BY 1 EMIT ON WINDOW CLOSE`)
	for hour := 2; hour <= 6; hour++ {
		c.ProduceDirectly(t, "t", 0, atHour(hour))
		c.ProduceDirectly(t, "t", 2, atHour(hour))
		eventually(t, s, `SELECT * FROM seen`, fmt.Sprint(2*(hour-1)))
		time.Sleep(150 * time.Millisecond) // The timeout passes several times over.
	}
	eventually(t, s, `SELECT count(*) FROM hours`, "0")
	c.Links[1].Mend()
	c.ProduceDirectly(t, "t", 1, atHour(6))
	expect(t, s, `SELECT sum(count) FROM hours`, "9")
}

func TestDeposedLeaderIsNotBelieved(t *testing.T) {
	t.Parallel()
	c := kafka.NewFakeCluster(t)
	l := newLedger(t, &c.Broker).follow()
	l.write(0, 10)
	l.exact()

	// Node 0, the seed, goes on saying that it leads partition 0, and that this ends at offset 10.
	c.Answer(c.Metadata(), func(node int32) bool { return node == 0 })
	c.ControlKey(kmsg.ListOffsets.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		c.KeepControl()
		response, p := request.ResponseKind().(*kmsg.ListOffsetsResponse), kmsg.NewListOffsetsResponseTopicPartition()
		p.Offset = 0
		if request.(*kmsg.ListOffsetsRequest).Topics[0].Partitions[0].Timestamp == -1 {
			p.Offset = 10
		}
		response.Topics = []kmsg.ListOffsetsResponseTopic{{Topic: "t", Partitions: []kmsg.ListOffsetsResponseTopicPartition{p}}}
		return response, nil, c.CurrentNode() == 0
	})
	must(t, c.MoveTopicPartition("t", 0, 1))
	c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Nodes: []int32{0}, Err: kerr.OffsetOutOfRange, Count: -1})
	l.broker = &kafka.Broker{Addr: c.Links[1].Addr}
	for range 3 {
		l.write(0, 10)
		l.exact()
		l.Restart()
	}

	// With no other broker to ask, the stored leader epoch shows that its word is old.
	c.Links[1].Cut()
	c.Links[2].Cut()
	l.Restart()
	l.incomplete()
	l.statuses("retrying retrying retrying")
	c.Links[1].Mend()
	c.Links[2].Mend()
	l.write(0, 10)
	l.exact()
}

func TestIdlePartitionThatLosesItsBrokerHoldsTheWatermarkAgain(t *testing.T) {
	t.Parallel()
	c := kafka.NewFakeCluster(t)
	s := server.Start(t, engine.Options{})
	s.Exec(timedSource(c))
	s.Exec(`CREATE MATERIALIZED VIEW seen AS SELECT max(at) FROM s`)
	const passed = `SELECT count(watermark) FROM weir.sources WHERE partition = 1 AND idle`
	for deadline := time.Now().Add(time.Minute); s.Rows(passed)[0] != "1"; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the silent partition does not grow idle")
		}
		c.ProduceDirectly(t, "t", 0, atHour(1))
		c.ProduceDirectly(t, "t", 2, atHour(1))
	}
	c.Links[1].Cut()
	eventually(t, s, `SELECT status FROM weir.sources WHERE partition = 1`, "retrying")
	for hour := 2; hour <= 4; hour++ {
		c.ProduceDirectly(t, "t", 0, atHour(hour))
		c.ProduceDirectly(t, "t", 2, atHour(hour))
		eventually(t, s, `SELECT extract(hour FROM max AT TIME ZONE 'UTC')::int FROM seen`, fmt.Sprint(hour))
	}
	eventually(t, s, `SELECT extract(hour FROM watermark AT TIME ZONE 'UTC')::int FROM weir.sources WHERE partition = 1`, "1")
}
