package sinks_test

import (
	"fmt"
	"testing"

	"github.com/weirdb/weir/tests/rig/kafka"
)

func TestATopicThatIsMadeAnewStopsItsSink(t *testing.T) {
	for _, format := range []string{"plain", "upsert", "debezium"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, kafka.Fake(t), format)
			// Nothing is lost while nothing has been delivered.
			s.Exec(s.create + "; FLUSH")
			s.broker.RemakeTopic(t, "out", 2)
			s.Restart()
			s.Exec("INSERT INTO t VALUES (1, 1), (2, 2); FLUSH")

			s.broker.RemakeTopic(t, "out", 1)
			awaitStatus(t, s.Conn, "failed", "has lost records")
			s.Exec("INSERT INTO t VALUES (3, 3)")
			s.Restart()
			refuses(t, s.Server, "FLUSH", "55000")
			s.Exec("ALTER SINK out RESYNC; INSERT INTO t VALUES (4, 4); FLUSH")
			s.expect("1|1", "2|2", "3|3", "4|4")
			s.Restart()
			s.Exec("INSERT INTO t VALUES (5, 5); FLUSH")
			s.expect("1|1", "2|2", "3|3", "4|4", "5|5")
		})
	}
}

func TestRetentionDoesNotStopASink(t *testing.T) {
	s := newSite(t, kafka.Fake(t), "plain")
	s.Exec(s.create + "; INSERT INTO t VALUES (1, 1); FLUSH")
	s.consume()
	s.Restart()
	s.Exec("INSERT INTO t VALUES (2, 2); FLUSH")
	s.expect("2|2")
}

// The broker loses the end of the sink's topic and keeps its progress, as it may in a loss of power.
func TestALogThatLosesItsEndStopsItsSink(t *testing.T) {
	b := kafka.Real(t)
	s := newSite(t, b, "upsert")
	crash := s.onSimulatedDisk()
	s.Exec(s.create + "; INSERT INTO t SELECT n, 0 FROM generate_series(1, 10) n; FLUSH")
	for _, weirCrashes := range []bool{true, false} {
		truncate := b.MarkLog(t, "out", 0)
		s.Exec("UPDATE t SET v = v + 1; DELETE FROM t WHERE k = (SELECT min(k) FROM t); FLUSH")
		if weirCrashes {
			crash()
		}
		b.Node.Kill()
		truncate()
		if !weirCrashes {
			// These would fill the log again before the sink next has nothing to do.
			s.Exec("INSERT INTO t SELECT n, 0 FROM generate_series(11, 100) n")
		}
		b.Node.Start()
		b.AwaitPartitions(t, "out", 2)
		if weirCrashes {
			s.Restart()
		}
		awaitStatus(t, s.Conn, "failed", "has lost records")
		s.Restart()
		s.Exec("ALTER SINK out RESUME; FLUSH")
		s.expect(s.Rows("TABLE t")...)
	}
}

// Without its marker a transaction stays open, and consumers get nothing from there on.
func TestALogThatLosesOnlyAMarkerStopsItsSink(t *testing.T) {
	const markerBytes = 78
	b := kafka.Real(t)
	s := newSite(t, b, "plain")
	s.Exec("CREATE SINK out FROM t WITH (" + b.CreateTopic(t, "single", 1) + ") FORMAT PLAIN ENCODE JSON")
	s.Exec("INSERT INTO t VALUES (1, 1); FLUSH; INSERT INTO t VALUES (2, 2), (3, 3); FLUSH")
	delivered := func() []string { return fold(t, "plain", readTopic(t, b, "single")) }
	eventually(t, func() error {
		if rows := delivered(); len(rows) < 3 {
			return fmt.Errorf("the topic has %q", rows)
		}
		return nil
	})
	must(t, s.Stop())
	b.Node.Kill()
	b.CutLog(t, "single", 0, markerBytes)
	b.Node.Start()
	b.AwaitPartitions(t, "single", 1)
	s.Restart()
	awaitStatus(t, s.Conn, "failed", "has lost records")
	s.Exec("ALTER SINK out RESYNC; INSERT INTO t VALUES (4, 4); FLUSH")
	wantRows(t, delivered(), "1|1", "2|2", "3|3", "4|4")
}
