package pgsink_test

import (
	"fmt"
	"testing"

	"github.com/weirdb/weir/tests/rig/database"
	"github.com/weirdb/weir/tests/rig/server"
)

func TestTakeovers(t *testing.T) {
	runScenarios(t,
		scenario{"pause and resync", testPauseAndResync},
		scenario{"a restored folder", testRestoredFolder},
		scenario{"a restored folder, and a table that others change", testRestoredFolderAndChangedTable},
		scenario{"a table that is made anew", testTableMadeAnew},
		scenario{"a dump", testDump},
	)
}

// sinkBoth makes the upsert sink out, and the append-only sink log.
func (s *site) sinkBoth() {
	s.t.Helper()
	s.sink("out", "t")
	s.sink("log", "events", appendOnly)
}

func (s *site) wantBothEqual() {
	s.t.Helper()
	s.wantEqual("out", "t")
	s.wantEqual("log", "events")
}

// awaitBothEqual sends Weir nothing, so the sinks must find by themselves that there is something to do.
func (s *site) awaitBothEqual() {
	s.t.Helper()
	const query = "SELECT k, v FROM %s UNION ALL SELECT n, NULL FROM %s"
	want := s.weir.Rows(fmt.Sprintf(query, "t", "events"))
	eventually(s.t, func() error { return sameRows(s.rows(fmt.Sprintf(query, "out", "log")), want) })
	s.awaitStatus("out", "running", "")
	s.awaitStatus("log", "running", "")
}

func testPauseAndResync(_ *testing.T, s *site) {
	s.weir.Exec("INSERT INTO t VALUES (1, 1), (2, 2), (3, 3); INSERT INTO events VALUES (1), (1), (2)")
	s.sinkBoth()
	s.weir.Exec("ALTER SINK out PAUSE; ALTER SINK log PAUSE")
	s.weir.Exec("DELETE FROM t WHERE k = 3; INSERT INTO events VALUES (1)")
	s.refuses("FLUSH", "55000", "paused")
	s.want("TABLE out", "1|1", "2|2", "3|3")
	s.weir.Exec("ALTER SINK out RESUME; ALTER SINK log RESUME")
	s.wantBothEqual()

	s.rows(`DELETE FROM out WHERE k = 1; UPDATE out SET v = 0; INSERT INTO out VALUES (9, 9), (NULL, 9);
		ALTER TABLE log REPLICA IDENTITY FULL; DELETE FROM log WHERE ctid = (SELECT min(ctid) FROM log WHERE n = 1)`)
	s.weir.Exec("ALTER SINK out RESYNC; ALTER SINK log RESYNC")
	s.wantBothEqual()

	s.weir.Exec("ALTER SINK out PAUSE")
	s.weir.Exec("DELETE FROM t")
	s.weir.Exec("ALTER SINK out RESYNC")
	s.want("TABLE out")
}

func testRestoredFolder(_ *testing.T, s *site) {
	s.weir.Exec("INSERT INTO t VALUES (1, 1); INSERT INTO events VALUES (1)")
	s.sinkBoth()
	s.weir.Exec("BACKUP TO 'b'")
	s.weir.Exec("INSERT INTO t VALUES (2, 2); INSERT INTO events VALUES (2), (3); FLUSH")

	// The second 1 is a new row, though the table has its like. The 2 has been delivered, and so has the 3 that comes later.
	heir := s.restored()
	heir.weir.Exec("INSERT INTO t VALUES (3, 3); INSERT INTO events VALUES (1), (2)")
	heir.refuses("FLUSH", "55000", "restored")
	s.wantBothEqual()
	heir.weir.Exec("ALTER SYSTEM RESUME")
	heir.weir.Exec("INSERT INTO events VALUES (3), (4)")
	heir.wantBothEqual()

	s.weir.Exec("INSERT INTO t VALUES (8, 8)")
	s.awaitStatus("out", "failed", "fenced")
	s.awaitStatus("log", "failed", "fenced")
	heir.wantBothEqual()
}

func testRestoredFolderAndChangedTable(_ *testing.T, s *site) {
	s.weir.Exec("INSERT INTO events VALUES (1)")
	s.sink("log", "events", appendOnly)
	s.weir.Exec("BACKUP TO 'b'")
	s.weir.Exec("INSERT INTO events VALUES (2); FLUSH")
	s.rows("INSERT INTO log VALUES (5)")
	heir := s.restored()
	heir.weir.Exec("INSERT INTO events VALUES (5)")
	heir.weir.Exec("ALTER SINK log RESUME")
	heir.awaitStatus("log", "failed", "changed by others")
	heir.weir.Exec("INSERT INTO events VALUES (6)")
	heir.weir.Exec("ALTER SINK log RESUME FROM EARLIEST; FLUSH")
	s.want("TABLE log", "1", "2", "5", "6")
}

func testTableMadeAnew(_ *testing.T, s *site) {
	s.weir.Exec("INSERT INTO t VALUES (1, 1); INSERT INTO events VALUES (1)")
	s.sinkBoth()
	for i, damage := range []string{
		"DROP TABLE out, log; CREATE TABLE out (k int PRIMARY KEY, v int)",
		"DROP TABLE weir_progress",
	} {
		s.rows(damage)
		s.weir.Exec(fmt.Sprintf("INSERT INTO t VALUES (%d, 0); INSERT INTO events VALUES (1)", i+2))
		s.awaitStatus("out", "failed", "progress is missing")
		s.awaitStatus("log", "failed", "progress is missing")
		s.weir.Exec("ALTER SINK out RESUME; ALTER SINK log RESUME")
		s.wantBothEqual()
	}
}

func testDump(t *testing.T, s *site) {
	run := func(program string, args ...string) {
		out, err := s.pg.Command(program, append(args, "--dbname", s.pg.URL(s.name))...).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", program, err, out)
		}
	}
	s.weir.Exec("INSERT INTO t VALUES (1, 1), (2, 2); INSERT INTO events VALUES (1)")
	s.sinkBoth()
	run("pg_dump", "--format=custom", "--file=dump")
	s.weir.Exec("UPDATE t SET k = k + 1; INSERT INTO events VALUES (1), (2); FLUSH")
	s.weir.Exec("ALTER SINK out PAUSE; ALTER SINK log PAUSE")
	run("pg_restore", "--clean", "dump")
	s.want("TABLE out", "1|1", "2|2")
	s.weir.Exec("ALTER SINK out RESUME; ALTER SINK log RESUME")
	s.wantBothEqual()
}

// The database comes back as it was at a backup: first from the same run of Weir, and then from an earlier one.
func TestDatabaseLosesCommits(t *testing.T) {
	t.Parallel()
	s := newSite(t, database.StartPostgres(t))
	whileDown := func(script string) {
		s.pg.Stop()
		if out, err := s.pg.Command("sh", "-c", script).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		s.pg.Start()
		s.reconnect()
	}
	s.weir.Exec("INSERT INTO t VALUES (1, 1), (2, 2); INSERT INTO events VALUES (1)")
	s.sinkBoth()
	whileDown("cp -a data backup")
	for round := range 2 {
		s.weir.Exec("UPDATE t SET k = k + 1; INSERT INTO events VALUES (1), (2)")
		s.awaitBothEqual()
		if round == 1 {
			s.weir.Restart()
			s.weir.Exec("INSERT INTO t VALUES (0, 0); INSERT INTO events VALUES (0); FLUSH")
		}
		whileDown("rm -r data && cp -a backup data")
		s.awaitBothEqual()
	}
	s.weir.Exec("DELETE FROM t WHERE k = 0; INSERT INTO events VALUES (1)")
	s.wantBothEqual()
}

// A commit waits for a standby that there is not. It is then made, but the sink hears only that its session has ended.
func TestCommitWhoseOutcomeIsUnknown(t *testing.T) {
	t.Parallel()
	s := newSite(t, database.StartPostgres(t))
	s.sinkBoth()
	await := func(query, want string) {
		eventually(t, func() error { return sameRows(s.rows(query), []string{want}) })
	}
	setStandby := func(name string) {
		s.rows("ALTER SYSTEM SET synchronous_standby_names = '" + name + "'")
		s.rows("SELECT pg_reload_conf()")
		await("SHOW synchronous_standby_names", name)
	}
	const waiting = " FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND application_name = 'weir'"
	setStandby("absent")
	// The server takes a moment to start waiting, so commits are made until both sinks are caught in one.
	eventually(t, func() error {
		s.weir.Exec("INSERT INTO t SELECT count(*), 0 FROM t; INSERT INTO events VALUES (1)")
		return sameRows(s.rows("SELECT count(*)"+waiting), []string{"2"})
	})
	s.want("SELECT pg_terminate_backend(pid)"+waiting, "t", "t")
	setStandby("")
	s.awaitBothEqual()
}

func TestFlushFailsOnlyWhileTheDatabaseIsDown(t *testing.T) {
	t.Parallel()
	s := newSite(t, database.StartPostgres(t))
	s.sinkBoth()
	s.pg.Crash()
	s.weir.Exec("INSERT INTO t VALUES (1, 1); INSERT INTO events VALUES (1)")
	s.refuses("FLUSH", "08006", "could not connect")
	s.awaitStatus("out", "retrying", "could not connect")
	s.weir.Restart()
	s.pg.Start()
	s.reconnect()
	// An attempt that began while the database was down may still fail.
	eventually(t, func() error {
		_, err := server.Query(t.Context(), s.weir.Conn, "FLUSH")
		return err
	})
	s.wantBothEqual()
}
