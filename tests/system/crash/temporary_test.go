package crash

import (
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

const (
	makeTemporary = `CREATE TEMP TABLE t (id serial PRIMARY KEY, n int UNIQUE); INSERT INTO t (n) VALUES (1);
		CREATE TEMP VIEW v AS SELECT n FROM t UNION TABLE lasting; CREATE TEMP SEQUENCE q`
	countTemporary = "SELECT count(*) FROM pg_class WHERE relpersistence = 't'"
)

// A backup holds what a crash would leave: the temporary objects of sessions that never end.
func TestARestoreLeavesNothingTemporary(t *testing.T) {
	s := server.Start(t, engine.Options{})
	s.Exec("CREATE TABLE lasting (n int); INSERT INTO lasting VALUES (7)")
	s.Exec(makeTemporary)
	s.Exec("BACKUP TO 'b'")
	expectRows(t, s, countTemporary, "6")
	restore(t, s)
	expectRows(t, s, countTemporary, "0")
	expectRows(t, s, "SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'pg_temp%'", "0")
	s.Exec(makeTemporary)
	expectRows(t, s, "SELECT id, n FROM t UNION ALL SELECT NULL, n FROM lasting ORDER BY n", "1|1", "NULL|7")
}

func TestTemporaryObjectsEndWithTheirSession(t *testing.T) {
	for _, ending := range []string{"goodbye", "lost connection", "terminated"} {
		t.Run(ending, func(t *testing.T) {
			s := server.Start(t, engine.Options{})
			s.Exec("CREATE TABLE lasting (n int)")
			conn := s.Connect()
			// The session ends in a transaction that has locked its table.
			pid, err := server.Query(t.Context(), conn, "BEGIN; "+makeTemporary+"; COMMIT; BEGIN; ALTER TABLE t ADD m int DEFAULT 1; SELECT pg_backend_pid()")
			if err != nil {
				t.Fatal(err)
			}
			expectRows(t, s, countTemporary, "6")
			switch ending {
			case "goodbye":
				err = conn.Close(t.Context())
			case "lost connection":
				err = conn.PgConn().Conn().Close()
			default:
				s.Exec("SELECT pg_terminate_backend(" + pid[0] + ")")
			}
			if err != nil {
				t.Fatal(err)
			}
			for strings.Join(s.Rows("SELECT count(*) FROM pg_stat_activity WHERE pid = "+pid[0]), "") != "0" {
				s.Exec("SELECT pg_sleep(0.002)")
			}
			expectRows(t, s, countTemporary, "0")
			s.Exec("DROP TABLE lasting")
		})
	}
}
