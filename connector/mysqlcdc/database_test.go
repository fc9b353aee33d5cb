package mysqlcdc

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
	rig "github.com/weirdb/weir/tests/rig/database"
)

func TestBadOptionsAreRefused(t *testing.T) {
	for name, value := range map[string]string{
		"hostname": "/run/mysqld.sock", "port": "0", "username": "", "database.name": "",
		"server.id": "4294967296", "ssl.mode": "verify-ca", "ssl.ca.pem": "no certificate",
	} {
		options := option.Set{"hostname": "127.0.0.1", "username": "u", "database.name": "d"}
		options[name] = value
		if _, err := open(connector.Env{}, options, nil); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s = %q gives %v", name, value, err)
		}
	}
}

func testTables(t *testing.T, server *rig.MySQL) {
	f := newFixture(t, server)
	f.exec("CREATE TABLE `a.b``?` (n int); CREATE TABLE `my-isam` (n int) ENGINE MyISAM; CREATE VIEW v AS SELECT 1; INSERT INTO `a.b``?` VALUES (1); " +
		"CREATE DATABASE IF NOT EXISTS private; CREATE TABLE IF NOT EXISTS private.p (id int PRIMARY KEY); " +
		"CREATE TABLE child (p int, FOREIGN KEY (p) REFERENCES private.p (id) ON DELETE CASCADE)")
	if names, err := f.db.List(f.ctx, "shop"); fmt.Sprint(names) != "[shop.a.b`? shop.child shop.my-isam]" {
		t.Errorf("got %v, %v", names, err)
	}
	if m := f.mirror("shop.`a.b``?`", nil); len(m.rows) != 1 {
		t.Errorf("got %v", m.rows)
	}
	_, err := f.db.List(f.ctx, "private")
	f.refused(err, sql.InvalidSchemaName, "GRANT SELECT")
	_, err = f.db.Resolve("a.b.c")
	f.refused(err, sql.InvalidName, "backticks")

	describe := func(text string) ([]*sql.Error, error) {
		name, err := f.db.Resolve(text)
		f.must(err)
		_, warnings, err := f.db.Describe(f.ctx, name)
		return warnings, err
	}
	for _, c := range []struct {
		table string
		code  sql.Code
		words string
	}{
		{"absent", sql.UndefinedTable, "shop.absent"},
		{"shop.my-isam", sql.FeatureNotSupported, "ENGINE = InnoDB"},
		{"v", sql.WrongObjectType, "view"},
		{"private.p", sql.InsufficientPrivilege, "GRANT SELECT ON `private`.`p`"},
		{"child", sql.InsufficientPrivilege, "GRANT SELECT ON `private`.`p`"},
	} {
		_, err := describe(c.table)
		f.refused(err, c.code, c.words)
	}
	f.exec("GRANT SELECT ON private.p TO weir")
	if warnings, err := describe("child"); len(warnings) != 1 || !strings.Contains(warnings[0].Message, "private.p is deleted") {
		t.Errorf("got %v, %v", warnings, err)
	}

	f.begin()
	f.exec("INSERT INTO child VALUES (NULL); INSERT INTO child VALUES (NULL)")
	if backlog, err := f.db.Backlog(f.ctx, f.position); backlog.Lag != 2 {
		t.Errorf("got %+v, %v", backlog, err)
	}
}

func testCheck(t *testing.T, server *rig.MySQL) {
	f := newFixture(t, server)
	check := func(options option.Set) error {
		_, _, err := f.open(options).Check(f.ctx)
		return err
	}
	f.must(check(nil))
	for variable, values := range map[string][2]string{
		"gtid_mode":                {"ON_PERMISSIVE", "ON"},
		"binlog_format":            {"MIXED", "ROW"},
		"binlog_row_image":         {"NOBLOB", "FULL"},
		"binlog_row_metadata":      {"MINIMAL", "FULL"},
		"binlog_row_value_options": {"PARTIAL_JSON", ""},
	} {
		f.exec(fmt.Sprintf("SET GLOBAL %s = '%s'", variable, values[0]))
		f.refused(check(nil), sql.ObjectNotInPrerequisiteState, "SET PERSIST "+variable)
		f.refused(f.read(), sql.ObjectNotInPrerequisiteState, "SET PERSIST "+variable)
		f.exec(fmt.Sprintf("SET GLOBAL %s = '%s'", variable, values[1]))
	}
	for _, privilege := range []string{"REPLICATION SLAVE", "REPLICATION CLIENT"} {
		f.exec("REVOKE " + privilege + " ON *.* FROM weir")
		f.refused(check(nil), sql.InsufficientPrivilege, "GRANT REPLICATION SLAVE, REPLICATION CLIENT")
		f.exec("GRANT " + privilege + " ON *.* TO weir")
	}
	f.refused(check(option.Set{"database.name": "absent"}), sql.InvalidSchemaName, "absent")
	err := check(option.Set{"password": "not hunter2"})
	f.refused(err, sql.InvalidPassword, "Access denied")
	if strings.Contains(fmt.Sprintf("%#v", err), "hunter2") {
		t.Errorf("the password is in %#v", err)
	}
	f.exec("SET GLOBAL binlog_expire_logs_seconds = 3600")
	if _, warnings, _ := f.db.Check(f.ctx); len(warnings) != 1 {
		t.Errorf("got the warnings %v", warnings)
	}
	f.exec("SET GLOBAL binlog_expire_logs_seconds = DEFAULT")
}

func testConnections(t *testing.T, server *rig.MySQL) {
	t.Run("TLS", func(t *testing.T) {
		f := newFixture(t, server)
		end := func(options option.Set) error {
			_, err := f.open(options).End(f.ctx)
			return err
		}
		pem := func(name string) string {
			text, err := os.ReadFile(filepath.Join(server.Data, name))
			f.must(err)
			return string(text)
		}
		f.must(end(option.Set{"ssl.mode": "disabled"}))
		f.exec("ALTER USER weir REQUIRE SSL")
		defer f.exec("ALTER USER weir REQUIRE NONE")
		f.refused(end(option.Set{"ssl.mode": "disabled"}), sql.InvalidPassword, "Access denied")
		f.must(end(option.Set{"ssl.mode": "required"}))
		f.must(end(option.Set{"ssl.mode": "verify-ca", "ssl.ca.pem": pem("ca.pem")}))
		f.refused(end(option.Set{"ssl.mode": "verify-ca", "ssl.ca.pem": pem("client-cert.pem")}), sql.ConnectionFailure, "unknown authority")
		f.refused(end(option.Set{"ssl.mode": "verify-full", "ssl.ca.pem": pem("ca.pem")}), sql.ConnectionFailure, "127.0.0.1 because")
	})

	t.Run("two readers with one id", func(t *testing.T) {
		f := newFixture(t, server)
		var streams []upstream.Stream
		for range 2 {
			stream, err := f.open(option.Set{"server.id": "7"}).Stream(f.ctx, f.position, nil)
			f.must(err)
			defer stream.Close()
			streams = append(streams, stream)
		}
		f.exec(plain)
		end, err := f.db.End(f.ctx)
		f.must(err)
		for _, stream := range streams {
			for at := f.position; !f.db.Covers(at, end); {
				chunk, err := stream.Next(f.ctx)
				f.must(err)
				at = chunk.Position
			}
		}
	})

	t.Run("silence", func(t *testing.T) {
		f := newFixture(t, server)
		var silent atomic.Bool
		db := f.open(option.Set{"port": relay(t, server.Port, func(p []byte) []byte {
			if silent.Load() {
				return nil
			}
			return p
		})})
		db.(*database).pool.Patience = 2 * time.Second
		stream, err := db.Stream(f.ctx, f.position, nil)
		f.must(err)
		defer stream.Close()
		silent.Store(true)
		f.refused(failureOf(f.ctx, stream), sql.ConnectionFailure, "timeout")
	})

	t.Run("MariaDB", func(t *testing.T) {
		f := newFixture(t, server)
		port := relay(t, server.Port, func(p []byte) []byte {
			// The greeting has the version after its length and the protocol's number.
			if len(p) > 5 && p[3] == 0 && p[4] == 10 {
				const prefix = "11.4.2-MariaDB-"
				p = append([]byte{p[0] + byte(len(prefix)), 0, 0, 0, 10}, prefix+string(p[5:])...)
			}
			return p
		})
		_, _, err := f.open(option.Set{"port": port, "ssl.mode": "disabled"}).Check(f.ctx)
		f.refused(err, sql.FeatureNotSupported, "MariaDB")
	})
}

// failureOf reads a stream until it fails.
func failureOf(ctx context.Context, stream upstream.Stream) error {
	for {
		if _, err := stream.Next(ctx); err != nil {
			return err
		}
	}
}

// relay listens on a port, which it returns, and passes connections on to another. What the server sends goes through a filter.
func relay(t *testing.T, port string, filter func([]byte) []byte) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	pass := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err != nil {
			return
		}
		go func() {
			_, _ = io.Copy(server, client)
			_ = server.Close()
		}()
		for buffer := make([]byte, 1<<16); err == nil; {
			var n int
			n, err = server.Read(buffer)
			_, _ = client.Write(filter(buffer[:n]))
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go pass(client)
		}
	}()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func testLost(t *testing.T, server *rig.MySQL) {
	// purge waits for the streams of earlier tests to end, since a file that is being sent is kept.
	purge := func(f *fixture) {
		f.exec("FLUSH BINARY LOGS")
		newest := strings.Split(server.Rows("SHOW BINARY LOG STATUS")[0], "|")[0]
		for len(server.Rows("PURGE BINARY LOGS TO '"+newest+"'; SHOW BINARY LOGS")) > 1 {
			f.must(f.ctx.Err())
		}
	}
	t.Run("purged", func(t *testing.T) {
		f := newFixture(t, server)
		f.exec(plain)
		m := f.mirror("t", nil)
		f.flush()
		purge(f)
		f.exec(touch)
		f.flush()
		f.judged(m, "")
		f.exec("DELETE FROM t")
		purge(f)
		f.refused(f.read(), sql.SnapshotTooOld, "no longer has")
	})
	t.Run("transactions that are not logged", func(t *testing.T) {
		f := newFixture(t, server)
		stream, err := f.db.Stream(f.ctx, f.position, nil)
		f.must(err)
		defer stream.Close()
		f.exec("SET GLOBAL gtid_purged = '+bbbbbbbb-0000-0000-0000-000000000000:1-5'")
		f.refused(failureOf(f.ctx, stream), sql.SnapshotTooOld, "no longer has")
	})
	t.Run("transactions that are not logged, on a busy server", func(t *testing.T) {
		f := newFixture(t, server)
		f.exec(plain)
		stream, err := f.db.Stream(f.ctx, f.position, nil)
		f.must(err)
		defer stream.Close()
		f.exec("SET GLOBAL gtid_purged = '+bbbbbbbb-0000-0000-0000-000000000000:6'")
		for began := time.Now(); err == nil && time.Since(began) < 3*logCheckInterval; {
			f.exec("UPDATE t SET n = id + rand() * 1e9")
			_, err = stream.Next(f.ctx)
		}
		f.refused(err, sql.SnapshotTooOld, "no longer has")
	})
	t.Run("a transaction with no GTID", func(t *testing.T) {
		f := newFixture(t, server)
		f.exec(plain)
		f.flush()
		f.exec("SET GLOBAL gtid_mode = ON_PERMISSIVE; SET gtid_next = ANONYMOUS; " + touch + "; SET gtid_next = AUTOMATIC; SET GLOBAL gtid_mode = ON; DELETE FROM t")
		f.refused(f.read(), sql.SnapshotTooOld, "gtid_mode")
	})
	t.Run("reset", func(t *testing.T) {
		f := newFixture(t, server)
		f.exec("RESET BINARY LOGS AND GTIDS")
		f.refused(f.read(), sql.SnapshotTooOld, "lacks transactions")
		f.begin()
		f.exec(plain)
		f.flush()
		stream, err := f.db.Stream(f.ctx, f.position, nil)
		f.must(err)
		defer stream.Close()
		// The same GTIDs, and more, are given to other transactions.
		f.exec("RESET BINARY LOGS AND GTIDS; DROP TABLE t; " + plain + "; " + touch)
		f.refused(f.read(), sql.SnapshotTooOld, "not the one that was read")
		for err == nil {
			var chunk *upstream.Chunk
			if chunk, err = stream.Next(f.ctx); err == nil && !f.db.Covers(f.position, chunk.Position) {
				t.Fatalf("an open stream goes on to %s", chunk.Position)
			}
		}
		f.must(f.ctx.Err())
	})
	t.Run("another server", func(t *testing.T) {
		f := newFixture(t, server)
		f.state = sourceState{ServerID: 7, Server: "cccccccc-0000-0000-0000-000000000000"}.encode()
		for _, position := range []upstream.Position{"none", "cccccccc-0000-0000-0000-000000000000:1-3"} {
			if _, err := f.open(nil).Stream(f.ctx, position, nil); !upstream.IsLost(err) {
				t.Errorf("from %s, got %v", position, err)
			}
		}
	})
}

func testRestarts(t *testing.T, server *rig.MySQL) {
	f := newFixture(t, server)
	restart := func(flags ...string) {
		server.Crash()
		server.Flags = flags
		server.Start()
		f.session = server.Session(t, "shop")
	}
	f.exec(plain)
	m := f.mirror("t", nil)
	f.exec("XA START 'a'; DELETE FROM t WHERE id = 1; XA END 'a'; XA PREPARE 'a'")
	f.flush()
	restart("--tls-version=")
	f.exec("XA COMMIT 'a'; " + touch)
	f.flush()
	f.judged(m, "")
	_, err := f.open(option.Set{"ssl.mode": "required"}).End(f.ctx)
	f.refused(err, sql.ConnectionFailure, "TLS")
	// What is changed meanwhile will not be in the log once the setting has been put right.
	for _, flag := range []string{"binlog-do-db=shop", "skip-log-bin"} {
		restart("--" + flag)
		name, _, _ := strings.Cut(flag, "=")
		f.refused(f.read(), sql.SnapshotTooOld, name)
		_, _, err = f.db.Begin(f.ctx)
		f.refused(err, sql.ObjectNotInPrerequisiteState, name)
	}
}

// testFailover moves a source to a replica, which then becomes the primary. It needs the whole of the first server's log.
func testFailover(t *testing.T, primary *rig.MySQL) {
	f := newFixture(t, primary)
	replica := rig.StartMySQL(t, "--server-id=2")
	catchUp := func() {
		executed := primary.Rows("SELECT @@gtid_executed")[0]
		replica.Rows("START REPLICA; DO WAIT_FOR_EXECUTED_GTID_SET('" + executed + "', 60); STOP REPLICA")
	}
	replica.Rows("CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = " + primary.Port + ", SOURCE_USER = 'root', SOURCE_AUTO_POSITION = 1")
	f.exec(plain)
	m := f.mirror("t", nil)
	catchUp()
	f.exec("XA START 'a'; DELETE FROM t WHERE id = 1; XA END 'a'; XA PREPARE 'a'; " + touch)
	f.flush()

	// The stream has passed changes that a snapshot of the replica would lack.
	moved := f.open(option.Set{"port": replica.Port})
	moved.(*database).progress.Store(f.db.(*database).progress.Load())
	_, err := moved.Snapshot(f.ctx, []upstream.Table{m.Table})
	f.refused(err, sql.ObjectNotInPrerequisiteState, "is behind")

	late := f.describe("t", nil)
	if _, err := f.open(option.Set{"port": replica.Port}).Snapshot(f.ctx, []upstream.Table{late.Table}); verdictOf(err) != "copy" {
		t.Errorf("a table that was described ahead of the replica gives %s", verdictOf(err))
	}

	// The replica's log has its own row before a transaction that the primary's snapshot has.
	replica.Rows("INSERT INTO shop.t VALUES (8, 8, 'own')")
	f.exec("INSERT INTO t VALUES (4, 4, 'four'); XA COMMIT 'a'")
	f.copy(late)
	f.mirrors = append(f.mirrors, late)
	catchUp()
	f.db = moved
	f.flush()

	f.exec("ALTER TABLE t ADD x int; UPDATE t SET x = id")
	catchUp()
	replica.Rows("RESET REPLICA ALL; DELETE FROM shop.t WHERE id = 2")
	f.flush()
	f.judged(m, "follow")
	f.judged(late, "follow")
}
