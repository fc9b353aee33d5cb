package sinks_test

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/weirdb/weir/tests/rig/kafka"
)

func TestResyncDeletesTheKeysThatAreGone(t *testing.T) {
	eachSink(t, "upsert debezium", func(t *testing.T, s *site) {
		s.Exec(s.create + "; INSERT INTO t VALUES (1, 1), (2, 2), (3, 3); FLUSH; ALTER SINK out PAUSE")
		s.Exec("DELETE FROM t WHERE k = 1; UPDATE t SET v = 20 WHERE k = 2; INSERT INTO t VALUES (4, 4)")
		s.Exec("ALTER SINK out RESYNC; FLUSH")
		s.expect("2|20", "3|3", "4|4")
		s.Restart()
		s.Exec("DELETE FROM t WHERE k = 3; FLUSH")
		s.expect("2|20", "4|4")
	})
}

func TestResyncDeletesAKeyWhoseRecordsWereConsumed(t *testing.T) {
	eachSink(t, "upsert debezium", func(t *testing.T, s *site) {
		s.Exec(s.create + "; INSERT INTO t VALUES (1, 1), (2, 2); FLUSH; ALTER SINK out PAUSE")
		consumed := s.consume()
		s.Exec("DELETE FROM t WHERE k = 1; UPDATE t SET v = 20 WHERE k = 2")
		s.Restart()
		s.Exec("ALTER SINK out RESYNC; FLUSH")
		wantRows(t, fold(t, s.format, append(consumed, s.messages()...)), "2|20")
	})
}

func TestResyncKeepsItsDeletionsWhileTheOtherEndIsDown(t *testing.T) {
	s := newSite(t, kafka.Fake(t), "upsert")
	s.Exec(s.create + "; INSERT INTO t VALUES (1, 1), (2, 2), (3, 3); FLUSH")
	consumed := s.consume()
	s.Exec("ALTER SINK out PAUSE")
	deleteTopic(t, s.broker, "out")
	for _, key := range []string{"1", "2"} {
		s.Exec("DELETE FROM t WHERE k = " + key + "; ALTER SINK out RESYNC")
		s.Restart()
	}
	s.broker.CreateTopic(t, "out", 2)
	s.Exec("ALTER SINK out RESUME; FLUSH")
	wantRows(t, fold(t, s.format, append(consumed, s.messages()...)), "3|3")
}

// Most keys move to another partition, and their older records stay behind.
func TestResyncAfterATopicHasGainedPartitions(t *testing.T) {
	s := newSite(t, kafka.Fake(t), "upsert")
	s.Exec(s.create + "; INSERT INTO t SELECT n, 0 FROM generate_series(1, 50) n; FLUSH")
	_, err := kadm.NewClient(s.broker.Client(t)).UpdatePartitions(t.Context(), 5, "out")
	must(t, err)
	s.Restart()
	s.Exec("DELETE FROM t; FLUSH")
	before := len(s.messages())
	s.Exec("ALTER SINK out RESYNC")
	if sent := len(s.messages()) - before; sent != 0 {
		t.Errorf("RESYNC sent %d records for keys that were deleted already", sent)
	}
}

func TestResyncOfAnAppendOnlySinkRepeatsNothing(t *testing.T) {
	eachSink(t, "plain", func(t *testing.T, s *site) {
		s.Exec(s.create + "; INSERT INTO t VALUES (1, 1), (2, 2); FLUSH; ALTER SINK out PAUSE")
		s.Exec("INSERT INTO t VALUES (2, 2), (3, 3); ALTER SINK out RESYNC; FLUSH")
		s.expect("1|1", "2|2", "2|2", "3|3")
	})
}

func TestResyncLeavesAnotherSinksKeysAlone(t *testing.T) {
	eachSink(t, "debezium", func(t *testing.T, s *site) {
		s.Exec("CREATE TABLE u (k int PRIMARY KEY, v int); " + s.create + "; " + strings.Replace(s.create, "out FROM t", "other FROM u", 1))
		s.Exec("INSERT INTO t VALUES (1, 1); INSERT INTO u VALUES (2, 2); FLUSH; ALTER SINK out PAUSE; DELETE FROM t; ALTER SINK out RESYNC; FLUSH")
		s.expect("2|2")
	})
}
