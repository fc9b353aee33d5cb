package mysqlcdc

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector/mysqlcdc/internal/gtid"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
	rig "github.com/weirdb/weir/tests/rig/database"
)

func newView(f *fixture) *readView {
	config := f.db.(*database).pool.Config
	conn, err := config.Connect(f.ctx)
	f.must(err)
	f.Cleanup(conn.Close)
	f.must(conn.Exec(f.ctx, "SET transaction_isolation = 'REPEATABLE-READ'"))
	return newReadView(config, conn, []upstream.Name{{Schema: "shop", Table: "t"}})
}

func testExactSnapshots(t *testing.T, server *rig.MySQL) {
	for name, fix := range map[string]func(*readView, context.Context) (gtid.Set, bool, error){
		"between commits": (*readView).betweenCommits,
		"under a lock":    (*readView).underLock,
	} {
		// Each transaction adds one, so the sum says how many a snapshot has.
		t.Run("exact "+name, func(t *testing.T) {
			f := newFixture(t, server)
			f.exec("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (0, 0), (1, 0)")
			f.begin()
			start, err := gtid.Before(f.position)
			f.must(err)
			writing, stop := context.WithCancel(f.ctx)
			var writers sync.WaitGroup
			defer writers.Wait()
			defer stop()
			for id := range 2 {
				session := server.Session(t, "shop")
				writers.Go(func() {
					for writing.Err() == nil {
						if err := session.Exec(fmt.Sprint("UPDATE t SET n = n + 1 WHERE id = ", id), "DO sleep(rand() / 1000)"); err != nil {
							t.Error(err)
							return
						}
					}
				})
			}
			view, seen := newView(f), map[string]bool{}
			for len(seen) < 100 {
				at, ok, err := fix(view, f.ctx)
				f.must(err)
				if !ok {
					continue
				}
				sum, err := view.conn.Row(f.ctx, "SELECT sum(n) FROM shop.t")
				f.must(err)
				if want := strconv.FormatInt(at.Without(start).Count(), 10); sum[0] != want {
					t.Fatalf("a snapshot has %s transactions, and its position %s", sum[0], want)
				}
				seen[sum[0]] = true
			}
		})
	}
}

func testSnapshots(t *testing.T, server *rig.MySQL) {
	t.Run("a long writer neither stops it nor holds others up", func(t *testing.T) {
		f := newFixture(t, server)
		f.exec(plain + "; BEGIN; DELETE FROM t WHERE id = 1")
		if m := f.mirror("t", nil); len(m.rows) != 3 {
			t.Errorf("got %v", m.rows)
		}
		if _, locked, err := newView(f).underLock(f.ctx); locked || err != nil {
			t.Errorf("locked: %v, %v", locked, err)
		}
		f.must(server.Session(t, "shop").Exec("SET lock_wait_timeout = 3", touch))
	})

	t.Run("the server's limits do not apply", func(t *testing.T) {
		f := newFixture(t, server)
		f.exec(plain + "; SET GLOBAL sql_select_limit = 1, GLOBAL time_zone = '+03:00', GLOBAL autocommit = 0, GLOBAL sql_mode = 'ANSI'")
		defer f.exec("SET GLOBAL sql_select_limit = DEFAULT, GLOBAL time_zone = '+00:00', GLOBAL autocommit = 1, GLOBAL sql_mode = DEFAULT")
		if m := f.mirror("t", nil); len(m.rows) != 3 || len(m.Shape.Columns) != 3 {
			t.Errorf("got %v", m.rows)
		}
	})

	t.Run("DDL waits for it", func(t *testing.T) {
		f := newFixture(t, server)
		f.exec(plain + "; SET lock_wait_timeout = 1")
		snapshot, err := f.db.Snapshot(f.ctx, []upstream.Table{f.describe("t", nil).Table})
		f.must(err)
		defer snapshot.Close()
		if err := f.session.Exec("TRUNCATE t"); err == nil || !strings.Contains(err.Error(), "Lock wait") {
			t.Errorf("TRUNCATE gives %v", err)
		}
		stop := sql.Errorf(sql.DiskFull, "stop")
		if err := snapshot.Copy(f.ctx, 0, func(*changelog.Batch) error { return stop }); err != stop {
			t.Errorf("Copy gives %v", err)
		}
	})

	for ddl, want := range map[string]string{
		"ALTER TABLE t ADD x int":            "follow",
		"ALTER TABLE t RENAME COLUMN n TO m": "has been renamed",
		"DROP TABLE t":                       "dropped",
	} {
		t.Run("after "+ddl, func(t *testing.T) {
			f := newFixture(t, server)
			f.exec(plain)
			m := f.describe("t", nil)
			f.exec(ddl)
			if _, _, err := f.snapshot(m); !strings.Contains(verdictOf(err), want) {
				t.Errorf("got %s", verdictOf(err))
			}
		})
	}
}
