package source_test

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

// elect gives a partition a new leader epoch.
func elect(t *testing.T, c *kafka.FakeCluster, partition int32) {
	t.Helper()
	must(t, c.MoveTopicPartition("t", partition, (c.LeaderFor("t", partition)+1)%3))
}

func TestLossWhileStopped(t *testing.T) {
	for _, test := range []struct {
		name string
		// These count the elections before the lost records and after them, and the records that are then written.
		before, after, written int
	}{
		{"the log grows past the position", 0, 1, 80},
		{"the log grows to the position", 0, 1, 50},
		{"the log stays shorter", 0, 1, 20},
		{"nothing more is written", 0, 1, 0},
		{"a whole epoch is lost", 1, 2, 80},
		{"the epoch is the same", 0, 0, 80},
		{"the epoch is the same and the log shorter", 0, 0, 20},
		{"the epoch is the same and nothing is written", 0, 0, 0},
		{"the epoch goes back", 2, 0, 80},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			c := kafka.NewFakeCluster(t)
			l := newLedger(t, &c.Broker).follow()
			l.write(0, 100)
			l.write(1, 10)
			restore := c.Copy()
			for range test.before {
				elect(t, c, 0)
			}
			l.write(0, 50)
			l.exact()
			must(t, l.Stop())
			restore()
			for range test.after {
				elect(t, c, 0)
			}
			l.write(0, test.written)
			l.Restart()
			const lost = "lost offsets 100 to 149 of partition 0"
			l.stopped(lost)

			l.write(0, 60)
			l.Restart()
			l.stopped(lost)
			l.Exec(`ALTER SOURCE s RESUME`)
			l.stopped(lost)
			l.Exec(`ALTER SOURCE s RESUME FROM EARLIEST`)
			l.exact()
			l.Restart()
			l.write(0, 1)
			l.exact()
		})
	}
}

func TestLossWhileRunning(t *testing.T) {
	t.Parallel()
	c := kafka.NewFakeCluster(t)
	l := newLedger(t, &c.Broker).follow()
	l.write(0, 100)
	restoreShort := c.Copy()
	l.write(0, 50)
	restoreWhole := c.Copy()
	l.exact()
	restoreShort()
	l.stopped("lost offsets 100 to 149")

	// The records come back, and nothing needs to be accepted.
	restoreWhole()
	l.Exec(`ALTER SOURCE s RESUME`)
	l.write(0, 1)
	l.exact()
	l.Exec(`CREATE OR REPLACE MATERIALIZED VIEW v AS ` + totals + ` WHERE n > 0`)

	restoreShort()
	l.stopped("lost offsets 100 to 150")
	l.write(0, 20)
	l.Exec(`ALTER SOURCE s RESUME FROM EARLIEST`)
	l.exact()
	expectError(t, l.Server, `CREATE OR REPLACE MATERIALIZED VIEW v AS `+totals+` WHERE n > -1`, "55000", "history that is gone")
}

func TestDivergedLogIsNotReadAgain(t *testing.T) {
	t.Parallel()
	c := kafka.NewFakeCluster(t)
	l := newLedger(t, &c.Broker).follow()
	l.write(0, 100)
	restore := c.Copy()
	l.write(0, 50)
	l.exact()
	l.Exec(`ALTER SOURCE s PAUSE`)
	restore()
	elect(t, c, 0)
	l.write(0, 80)
	expectError(t, l.Server, totals, "72000", "lost offsets 100 to 149")
	expectError(t, l.Server, `CREATE MATERIALIZED VIEW later AS `+totals, "72000", "lost offsets 100 to 149")
}

func TestLatestStartOutlastsALoss(t *testing.T) {
	for name, lose := range map[string]func(*testing.T, *kafka.FakeCluster, func()){
		"truncated": func(t *testing.T, c *kafka.FakeCluster, restore func()) {
			restore()
			elect(t, c, 0)
		},
		"made anew": func(t *testing.T, c *kafka.FakeCluster, _ func()) {
			c.RemakeTopic(t, "t", 3)
		},
	} {
		for _, written := range []int{20, 80} {
			t.Run(fmt.Sprint(name, " ", written), func(t *testing.T) {
				t.Parallel()
				c := kafka.NewFakeCluster(t)
				l := newLedger(t, &c.Broker)
				l.write(0, 10)
				restore := c.Copy()
				l.write(0, 50)
				l.define(`, scan.startup.mode = 'latest'`)
				lose(t, c, restore)
				l.last = 0
				l.write(0, written)
				l.Exec(`CREATE MATERIALIZED VIEW v AS ` + totals)
				l.exact()
				expect(t, l.Server, totals, l.want())
			})
		}
	}
}

func TestViewIsNotRebuiltFromACompactedTopic(t *testing.T) {
	for name, batches := range map[string][][]string{"whole batches go": {{"a"}, {"b"}, {"b"}, {"c"}}, "a part of a batch goes": {{"a", "b", "b"}, {"c"}}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := kafka.NewFakeCluster(t)
			must(t, c.Cluster.CreateTopic("keyed", 1, map[string]string{"cleanup.policy": "compact"}))
			client := c.Client(t, kgo.DefaultProduceTopic("keyed"))
			for _, keys := range batches {
				var records []*kgo.Record
				for _, key := range keys {
					records = append(records, &kgo.Record{Key: []byte(key), Value: []byte(`{"n":1}`)})
				}
				must(t, client.ProduceSync(t.Context(), records...).FirstErr())
			}
			s := server.Start(t, engine.Options{})
			s.Exec(`CREATE SOURCE s (n int) WITH (` + c.Options("keyed") + `) FORMAT PLAIN ENCODE JSON`)
			s.Exec(`CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s`)
			s.Exec(`CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT count(*) FROM s WHERE n > 0`)
			c.Compact()
			expectError(t, s, `CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT count(*) FROM s WHERE n > -1`, "55000", "history that is gone")
			expect(t, s, `SELECT * FROM v`, "4")
			s.Exec(`CREATE OR REPLACE MATERIALIZED VIEW v WITH (history = 'available') AS SELECT count(*) FROM s WHERE n > -1`)
			expect(t, s, `SELECT * FROM v`, "3")
		})
	}
}

func TestTopicWithoutID(t *testing.T) {
	t.Parallel()
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.Metadata.Int16(), 9)
	c := kafka.NewFakeCluster(t, kfake.MaxVersions(versions))
	l := newLedger(t, &c.Broker).follow()
	l.write(0, 5)
	l.write(2, 5)
	l.exact()

	must(t, l.Stop())
	c.RemakeTopic(t, "t", 2)
	l.write(0, 8)
	l.Restart()
	l.stopped("which had been read")
	l.Exec(`ALTER SOURCE s RESUME FROM EARLIEST`)
	l.exact()
	l.Restart()
	l.write(1, 1)
	l.exact()
}
