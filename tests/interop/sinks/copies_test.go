package sinks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

func TestARestoredSinkChangesNothingUntilItIsResumed(t *testing.T) {
	eachSink(t, "plain debezium", func(t *testing.T, s *site) {
		s.Exec(s.create + "; INSERT INTO t VALUES (1, 1); FLUSH; BACKUP TO 'b'")
		restored, dropped := restore(t, s.Server), restore(t, s.Server)
		dropped.Exec("INSERT INTO t VALUES (9, 9); ALTER SINK out SET (commit.interval.ms = '1'); DROP SINK out")
		restored.Exec("INSERT INTO t VALUES (2, 2)")
		for range 2 {
			refuses(t, restored, "FLUSH", "55000")
			awaitStatus(t, restored.Conn, "paused", "restored from a backup")
			restored.Restart()
		}
		s.Exec("FLUSH")
		awaitStatus(t, s.Conn, "running", "")
		s.expect("1|1")

		restored.Exec("ALTER SINK out RESUME; FLUSH")
		s.expect("1|1", "2|2")
		awaitStatus(t, s.Conn, "failed", "fenced") // though it has had nothing to write
		s.Exec("INSERT INTO t VALUES (3, 3)")
		s.Restart()
		refuses(t, s.Server, "FLUSH", "55000")
		restored.Restart()
		restored.Exec("INSERT INTO t VALUES (4, 4); FLUSH")
		s.expect("1|1", "2|2", "4|4")
	})
}

func TestAFolderThatWasCopiedByHandIsFenced(t *testing.T) {
	eachSink(t, "plain debezium", func(t *testing.T, s *site) {
		s.Exec(s.create + "; INSERT INTO t VALUES (1, 1); FLUSH; ALTER SINK out PAUSE")
		options := copyFolder(t, s.Server)
		s.Exec("ALTER SINK out RESUME")
		running := copyFolder(t, s.Server)
		s.Exec("INSERT INTO t VALUES (2, 2); FLUSH")

		second := server.Start(t, running)
		for i := range 10 { // Its epochs pass the original's.
			second.Exec(fmt.Sprintf("INSERT INTO t VALUES (%d, 0)", 10+i))
		}
		awaitStatus(t, second.Conn, "failed", "fenced")
		third := server.Start(t, options)
		third.Exec("ALTER SYSTEM RESUME")
		awaitStatus(t, third.Conn, "paused", "it is paused")
		s.Exec("INSERT INTO t VALUES (3, 3); FLUSH")
		s.expect("1|1", "2|2", "3|3")
	})
}

func TestAKeyedSinkThatIsTakenOverEqualsItsView(t *testing.T) {
	eachSink(t, "upsert debezium", func(t *testing.T, s *site) {
		s.Exec(s.create + "; INSERT INTO t VALUES (1, 1), (2, 2), (3, 3), (4, 4); FLUSH; BACKUP TO 'b'")
		s.Exec("UPDATE t SET v = 10 WHERE k = 1; DELETE FROM t WHERE k = 2; INSERT INTO t VALUES (5, 5); FLUSH")
		restored := restore(t, s.Server)
		restored.Exec("DELETE FROM t WHERE k = 3; INSERT INTO t VALUES (6, 6); ALTER SYSTEM RESUME")
		s.expect("1|1", "2|2", "4|4", "6|6")
		s.Exec("ALTER SINK out RESUME; INSERT INTO t VALUES (7, 7); FLUSH")
		s.expect("1|10", "3|3", "4|4", "5|5", "7|7")
		awaitStatus(t, restored.Conn, "failed", "fenced")
	})
}

func TestAnAppendOnlySinkThatIsTakenOverRepeatsNothing(t *testing.T) {
	eachSink(t, "plain", func(t *testing.T, s *site) {
		s.Exec(s.create + "; INSERT INTO t VALUES (1, 1); FLUSH; BACKUP TO 'b'")
		s.Exec("INSERT INTO t VALUES (2, 2), (3, 3), (4, 4); FLUSH")
		restored := restore(t, s.Server)
		said := notices(restored, "INSERT INTO t VALUES (1, 1), (2, 2), (2, 2); ALTER SINK out RESUME")
		if !strings.Contains(said, "has 2 rows that this server has not made") {
			t.Errorf("RESUME said %q", said)
		}
		s.expect("1|1", "1|1", "2|2", "2|2", "3|3", "4|4")
		// The lost writes are made again, each after a restart.
		for _, values := range []string{"(3, 3), (5, 5)", "(3, 3), (4, 4)"} {
			restored.Restart()
			restored.Exec("INSERT INTO t VALUES " + values + "; FLUSH")
		}
		s.expect(restored.Rows("TABLE t")...)
	})
}

func TestATakeoverStopsIfTheOtherServersOutputIsGone(t *testing.T) {
	eachSink(t, "plain debezium", func(t *testing.T, s *site) {
		s.Exec(s.create + "; INSERT INTO t VALUES (1, 1); FLUSH; BACKUP TO 'b'; INSERT INTO t VALUES (2, 2); FLUSH")
		s.consume()
		restored := restore(t, s.Server)
		said := notices(restored, "INSERT INTO t VALUES (3, 3); ALTER SINK out RESUME")
		if !strings.Contains(said, "can no longer be read back") {
			t.Errorf("RESUME said %q", said)
		}
		awaitStatus(t, restored.Conn, "failed", "cannot be taken over exactly")
		s.expect()
		restored.Exec("ALTER SINK out RESUME FROM EARLIEST; FLUSH")
		if s.format == "plain" {
			s.expect("3|3")
		} else {
			s.expect("1|1", "3|3")
		}
	})
}

func TestATakeoverStopsIfTheSameInputGaveOtherRows(t *testing.T) {
	b, s := kafka.Fake(t), server.Start(t, engine.Options{})
	s.Exec("CREATE SOURCE s (k int, at timestamptz AS proctime()) WITH (" + b.CreateTopic(t, "s", 1) + ") FORMAT PLAIN ENCODE JSON")
	s.Exec("CREATE SINK out FROM s WITH (" + b.CreateTopic(t, "out", 1) + ") FORMAT PLAIN ENCODE JSON; FLUSH; BACKUP TO 'b'")
	b.Produce(t, "s", 0, `{"k": 1}`)
	s.Exec("FLUSH")
	restored := restore(t, s)
	restored.Exec("ALTER SYSTEM RESUME")
	awaitStatus(t, restored.Conn, "failed", "1 rows that this server has not made")
	wantRows(t, fold(t, "plain", readTopic(t, b, "out")), "1|0")
}

func TestARestoredSourceReportsToNoGroupUntilItIsResumed(t *testing.T) {
	b, s := kafka.Fake(t), server.Start(t, engine.Options{})
	topic := b.CreateTopic(t, "in", 1)
	s.Exec("CREATE SOURCE s (k int) WITH (" + topic + ") FORMAT PLAIN ENCODE JSON; CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s")
	s.Exec("CREATE TABLE t (k int) WITH (" + topic + ") FORMAT PLAIN ENCODE JSON; BACKUP TO 'b'")
	must(t, s.Stop())
	b.Produce(t, "in", 0, `{"k": 1}`, `{"k": 2}`)
	restored, admin := restore(t, s), kadm.NewClient(b.Client(t))
	reported := func(name string) error {
		offsets, _ := admin.FetchOffsets(t.Context(), "weir.public."+name) // A group that does not exist has none.
		if o, _ := offsets.Lookup("in", 0); o.At != 2 {
			return fmt.Errorf("%s has reported %d", name, o.At)
		}
		return nil
	}
	restored.Restart()
	wantRows(t, restored.Rows("FLUSH; TABLE v"), "2")
	restored.Exec("ALTER TABLE t RESUME")
	eventually(t, func() error { return reported("t") })
	time.Sleep(200 * time.Millisecond)
	if reported("s") == nil {
		t.Fatal("a source that was not resumed has reported")
	}
	restored.Exec("CREATE ROLE visitor; SET ROLE visitor")
	refuses(t, restored, "ALTER SYSTEM RESUME", "42501")
	restored.Exec("RESET ROLE; ALTER SYSTEM RESUME")
	eventually(t, func() error { return reported("s") })
}

func TestAnOlderCopyOfTheOutputFolderIsNoticed(t *testing.T) {
	s := newSite(t, nil, "plain")
	s.Exec(s.create + "; INSERT INTO t VALUES (1, 1); FLUSH")
	older := filepath.Join(t.TempDir(), "out")
	must(t, os.CopyFS(older, os.DirFS(s.folder())))
	s.Exec("INSERT INTO t VALUES (2, 2); FLUSH; CHECKPOINT")
	must(t, s.Stop())
	must(t, os.RemoveAll(s.folder()))
	must(t, os.CopyFS(s.folder(), os.DirFS(older)))
	s.Restart()
	awaitStatus(t, s.Conn, "failed", "lost commits")
	s.Exec("ALTER SINK out RESUME")
	s.expect("1|1", "2|2")
}
