package source_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/weirdb/weir/tests/rig/kafka"
)

// The steps follow one another on one cluster. Partition 0 is on brokers 1 and 2, partition 1 on broker 1, and partition 2 on broker 3.
func TestClusterOfThreeBrokers(t *testing.T) {
	c := kafka.RealCluster(t)
	c.CreateTopic(t, "t", []int32{1, 2}, []int32{1}, []int32{3})
	// The only seed is the broker that will be deposed.
	l := newLedger(t, c.Brokers[2]).follow()
	third := c.Brokers[3]
	l.broker = third
	for partition := range int32(3) {
		l.write(partition, 3000)
	}
	l.exact()

	t.Log("a leader is killed")
	c.Brokers[1].Node.Kill()
	l.write(2, 100)
	l.flowing()
	third.AwaitLeader(t, "t", 0, 2, 1)
	l.write(0, 100)
	l.flowing()
	l.statuses("running retrying running")
	// It starts up meanwhile, and joins only when its link is mended.
	c.Links[1].Cut()
	c.Brokers[1].Node.Start()

	t.Log("a partition has no leader at the start")
	l.Restart()
	l.write(0, 100)
	l.write(2, 100)
	l.flowing()
	l.statuses("running retrying running")
	l.incomplete()
	c.Links[1].Mend()
	third.AwaitLeader(t, "t", 0, 2, 2)
	l.write(1, 100)
	l.exact()

	t.Log("a leader is deposed, and does not know it")
	c.Links[2].Cut()
	third.AwaitLeader(t, "t", 0, 1, 1)
	c.Brokers[2].AwaitLeader(t, "t", 0, 2, 2)
	for range 3 {
		l.write(0, 100)
		l.exact()
		l.Restart()
		expect(t, l.Server, totals, l.want())
	}

	t.Log("the replica that has missed those records is elected")
	c.Brokers[1].Node.Kill()
	third.AwaitLeader(t, "t", 0, -1, 0)
	c.Links[2].Mend()
	c.Links[1].Cut()
	c.Brokers[1].Node.Start()
	third.AwaitLeader(t, "t", 0, 2, 1)
	l.statuses("failed failed failed")
	l.stopped("lost offsets 3200 to 3499 of partition 0")
	l.write(0, 500)
	c.Links[1].Mend()
	third.AwaitLeader(t, "t", 1, 1, 1)
	l.Restart()
	l.stopped("lost offsets 3200 to 3499 of partition 0")
	expectError(t, l.Server, totals, "72000", "lost offsets 3200 to 3499")
	l.Exec(`ALTER SOURCE s RESUME FROM EARLIEST`)
	l.exact()

	t.Log("a log is truncated and grows again while Weir is stopped")
	truncate := third.MarkLog(t, "t", 2)
	l.write(2, 50)
	l.exact()
	must(t, l.Stop())
	third.Node.Kill()
	truncate()
	third.Node.Start()
	third.AwaitLeader(t, "t", 2, 3, 1)
	l.write(2, 80)
	l.Restart()
	l.stopped("lost offsets 3200 to 3249 of partition 2")
	l.Exec(`ALTER SOURCE s RESUME FROM EARLIEST`)
	l.exact()
	l.Restart()
	l.write(2, 1)
	l.exact()
}

func TestKafkaThreeWithoutTopicIDs(t *testing.T) {
	b := kafka.WithoutTopicIDs(t)
	b.CreateTopic(t, "t", 2)
	topics, err := kadm.NewClient(b.Client(t)).ListTopics(t.Context(), "t")
	must(t, err)
	if id := topics["t"].ID; id != (kadm.TopicID{}) {
		t.Fatalf("the topic has the id %s", id)
	}
	l := newLedger(t, b).follow()
	l.write(0, 5)
	l.write(1, 5)
	l.flowing()
	l.exact()

	// Only its records tell the new topic from the old.
	must(t, l.Stop())
	b.RemakeTopic(t, "t", 2)
	l.write(0, 8)
	l.write(1, 2)
	l.Restart()
	l.stopped("lost offsets 0 to 4")
	l.Exec(`ALTER SOURCE s RESUME FROM EARLIEST`)
	l.exact()
}
