package mysqlcdc

import (
	"strings"
	"testing"

	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
	rig "github.com/weirdb/weir/tests/rig/database"
)

const (
	plain = "CREATE TABLE t (id int PRIMARY KEY, n int, s varchar(10)); INSERT INTO t VALUES (1, 1000, 'one'), (2, NULL, 'two'), (3, 3, 'three')"
	parts = "CREATE TABLE t (id int PRIMARY KEY, n int) PARTITION BY LIST (id) (PARTITION a VALUES IN (1, 2), PARTITION b VALUES IN (3, 4)); " +
		"INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)"
	touch = "UPDATE t SET n = id + 7 WHERE id = 3"
)

// family makes t the child of p, and p the child of g, with some actions of their foreign keys.
func family(ofT, ofP string) string {
	return `CREATE TABLE g (id int PRIMARY KEY, n int); INSERT INTO g VALUES (1, 1), (2, 2);
		CREATE TABLE p (id int PRIMARY KEY, g int, n int, FOREIGN KEY (g) REFERENCES g (id) ` + ofP + `); INSERT INTO p VALUES (1, 1, 1), (2, 2, 2), (3, 2, 3);
		CREATE TABLE t (id int PRIMARY KEY, n int, p int, CONSTRAINT fk FOREIGN KEY (p) REFERENCES p (id) ` + ofT + `); INSERT INTO t VALUES (1, 1, 1), (3, 3, 2)`
}

// A scenario is what happens to table t while its source is down, and the verdicts that must follow. The rows must end equal.
type scenario struct{ name, setUp, script, verdicts string }

func runScenarios(t *testing.T, server *rig.MySQL, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			f := newFixture(t, server)
			f.exec(s.setUp)
			m := f.mirror("t", nil)
			f.flush()
			f.exec(s.script)
			f.flush()
			f.judged(m, s.verdicts)
		})
	}
}

func testChanges(t *testing.T, server *rig.MySQL) {
	runScenarios(t, server, []scenario{
		{"keys shift", plain, "UPDATE t SET id = id + 1 ORDER BY id DESC; UPDATE t SET id = id - 1 ORDER BY id; REPLACE INTO t VALUES (2, 2, 'new')", ""},
		{"a key changes case", "CREATE TABLE t (k varchar(5), b blob, PRIMARY KEY (k, b(2))); INSERT INTO t VALUES ('a', 'xxx')", "UPDATE t SET k = 'A'; UPDATE t SET b = 'xxy'", ""},
		{"a generated key", "SET sql_generate_invisible_primary_key = 1; CREATE TABLE t (n int); INSERT INTO t VALUES (1), (1)", "DELETE FROM t LIMIT 1", ""},
		{"no key", "CREATE TABLE t (n int); INSERT INTO t VALUES (1), (1), (NULL)", "UPDATE t SET n = 2 LIMIT 1; DELETE FROM t WHERE n IS NULL", ""},
		{"truncate", plain, touch + "; USE mysql; TRUNCATE /* all */ `shop`.t; INSERT INTO shop.t VALUES (9, 9, '')", ""},
		{"another table", plain, "CREATE TABLE T AS SELECT * FROM t; TRUNCATE T; ALTER TABLE T ADD x int; DROP TABLE T; CREATE VIEW v AS SELECT 1", ""},
		{"savepoint", plain, "BEGIN; " + touch + "; SAVEPOINT a; DELETE FROM t; ROLLBACK TO a; COMMIT", ""},
		{"savepoint and a temporary table", plain,
			"BEGIN; " + touch + "; SAVEPOINT a; CREATE TEMPORARY TABLE m (n int); DELETE FROM t; ROLLBACK TO a; COMMIT", ""},
		{"a savepoint and a trigger that cannot be undone", plain + "; CREATE TEMPORARY TABLE m (n int) ENGINE MyISAM",
			"CREATE TRIGGER g BEFORE DELETE ON t FOR EACH ROW INSERT INTO m VALUES (1); BEGIN; " + touch + "; SAVEPOINT a; DELETE FROM t; ROLLBACK TO a; COMMIT", ""},
		{"a savepoint after MyISAM", plain + "; CREATE TABLE m (n int) ENGINE MyISAM",
			"BEGIN; INSERT INTO m VALUES (1); " + touch + "; SAVEPOINT a; DELETE FROM t; ROLLBACK TO a; COMMIT", ""},
		{"a multi-valued index", "CREATE TABLE t (j json, s varchar(9), KEY ((cast(j->'$.a' AS char(9) ARRAY))), KEY ((cast(j->'$.b' AS unsigned ARRAY))))",
			`INSERT INTO t VALUES ('{"a": ["x"], "b": [1, 2]}', 'é'), (NULL, NULL); UPDATE t SET s = 'y'; DELETE FROM t LIMIT 1`, ""},
		{"virtual columns and no key", "CREATE TABLE t (n int, b text AS (repeat('x', n)), j json AS (json_array(n))); INSERT INTO t (n) VALUES (1), (2), (3)",
			"UPDATE t SET n = n + 10; UPDATE t, (SELECT 11 AS m) o SET n = 5 WHERE n = m; DELETE t FROM t, (SELECT 12 AS m) o WHERE n = m", ""},
		{"upkeep", plain, "FLUSH PRIVILEGES; FLUSH TABLES; ANALYZE TABLE t UPDATE HISTOGRAM ON n; CREATE ROLE r; GRANT r TO weir; DROP ROLE r; " +
			"CREATE EVENT e ON SCHEDULE EVERY 1 DAY DISABLE DO DO 1; DROP EVENT e; CREATE PROCEDURE p() TRUNCATE t; CALL p; DROP PROCEDURE p", ""},
		{"a long tag and a high number", plain, "SET gtid_next = 'aaaaaaaa-ffff-0000-80ff-000000000000:abcdefghijklmnopqrstuvwxyz_12345:5000000000000'; " +
			touch + "; SET gtid_next = AUTOMATIC", ""},
		{"compressed", plain, "SET binlog_transaction_compression = 1; INSERT INTO t SELECT id + 10, n, repeat('x', 10) FROM t; " +
			"XA START 'c'; DELETE FROM t WHERE id < 3; XA END 'c'; XA PREPARE 'c'; XA COMMIT 'c'; UPDATE t SET n = 5", ""},
		{"no checksums", plain, "SET GLOBAL binlog_checksum = NONE; " + touch + "; SET GLOBAL binlog_checksum = CRC32; DELETE FROM t WHERE id = 1", ""},
		{"tags and other servers", plain, "SET gtid_next = 'AUTOMATIC:night'; " + touch + "; SET gtid_next = 'aaaaaaaa-0000-0000-0000-000000000000:7'; " +
			"DELETE FROM t WHERE id = 1; SET gtid_next = 'aaaaaaaa-0000-0000-0000-000000000000:day:3'; BEGIN; COMMIT; SET gtid_next = AUTOMATIC", ""},
		{"statements", plain, "SET binlog_format = STATEMENT; " + touch, "copy"},
		{"the heartbeat of Amazon RDS", plain + "; CREATE TABLE IF NOT EXISTS mysql.rds_heartbeat2 (id int PRIMARY KEY, value bigint)",
			"SET binlog_format = STATEMENT; INSERT INTO mysql.rds_heartbeat2(id, value) values (1,2) ON DUPLICATE KEY UPDATE value = 2", ""},
		{"a temporary namesake", plain, "SET binlog_format = STATEMENT; CREATE TEMPORARY TABLE t (n int); TRUNCATE t; DROP TEMPORARY TABLE t", "copy"},
		{"minimal images", plain, "SET binlog_row_image = MINIMAL; " + touch, "copy"},
		{"minimal metadata", plain, "SET GLOBAL binlog_row_metadata = MINIMAL; " + touch + "; SET GLOBAL binlog_row_metadata = FULL", "copy"},
		{"partial JSON", `CREATE TABLE t (id int PRIMARY KEY, j json); INSERT INTO t VALUES (1, json_object('a', 1, 'b', repeat('x', 99)))`,
			"SET binlog_row_value_options = PARTIAL_JSON; UPDATE t SET j = json_set(j, '$.a', 2)", "copy"},

		{"delete cascades", family("ON DELETE CASCADE", ""), "DELETE FROM p WHERE id = 1; " + touch + "; DELETE FROM p WHERE id = 3", "copy"},
		{"REPLACE cascades", family("ON DELETE CASCADE", ""), "REPLACE INTO p VALUES (1, 1, 5)", "copy"},
		{"delete sets NULL", family("ON DELETE SET NULL", ""), "DELETE FROM p WHERE id = 1", "copy"},
		{"update cascades", family("ON UPDATE CASCADE", ""), "UPDATE p SET id = 9 WHERE id = 1", "copy"},
		{"grandparent cascades", family("ON DELETE CASCADE", "ON DELETE CASCADE"), "DELETE FROM g WHERE id = 1", "copy"},
		{"nothing cascades", family("ON UPDATE CASCADE", "ON DELETE SET NULL ON UPDATE CASCADE"),
			"UPDATE p SET n = 9; DELETE FROM p WHERE id = 3; UPDATE g SET id = 5 WHERE id = 2; DELETE FROM g; ALTER TABLE p ADD x int", ""},
		{"own parent", "CREATE TABLE t (id int PRIMARY KEY, up int, FOREIGN KEY (up) REFERENCES t (id) ON DELETE CASCADE); INSERT INTO t VALUES (1, NULL), (2, 1)",
			"DELETE FROM t WHERE id = 1", "copy"},
		{"a passing cascade", family("ON DELETE CASCADE", ""),
			"ALTER TABLE p DROP FOREIGN KEY p_ibfk_1; ALTER TABLE p ADD CONSTRAINT c FOREIGN KEY (g) REFERENCES g (id) ON DELETE CASCADE; " +
				"DELETE FROM g WHERE id = 1; ALTER TABLE p DROP FOREIGN KEY c", "copy"},
		{"a renamed parent", family("ON DELETE CASCADE", ""), "RENAME TABLE p TO q; DELETE FROM q WHERE id = 1; RENAME TABLE q TO p", "copy"},
	})

	t.Run("a large transaction comes in bounded chunks", func(t *testing.T) {
		f := newFixture(t, server)
		f.exec("CREATE TABLE t (id int PRIMARY KEY, s text)")
		m := f.describe("t", nil)
		f.exec("SET binlog_transaction_compression = 1; XA START 'x'; " +
			"INSERT INTO t WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 900) SELECT n, repeat('x', 9000) FROM c; " +
			"XA END 'x'; XA COMMIT 'x' ONE PHASE")
		stream, err := f.db.Stream(f.ctx, f.position, []upstream.Table{m.Table})
		f.must(err)
		defer stream.Close()
		for rows, ended := 0, false; !ended; {
			chunk, err := stream.Next(f.ctx)
			f.must(err)
			for _, part := range chunk.Parts {
				rows += part.Rows.Len()
			}
			ended = rows > 0 && chunk.Position != ""
			if chunk.Size > 3*upstream.ChunkBytes || (ended && rows != 900) {
				t.Fatalf("a chunk of %d bytes ends after %d rows at %q", chunk.Size, rows, chunk.Position)
			}
		}
	})

	t.Run("virtual columns that depend on the time zone are left out", func(t *testing.T) {
		f := newFixture(t, server)
		f.exec("CREATE TABLE t (día timestamp, d date AS (date(día)), y int AS (year(d)), live bool AS (día IS NULL), kept date AS (date(día)) STORED); " +
			"INSERT INTO t (día) VALUES ('2020-12-31 23:00:00'), ('2020-12-31 23:00:00')")
		m := f.mirror("t", nil)
		f.flush()
		f.exec("SET time_zone = '+05:00'; DELETE FROM t LIMIT 1; ALTER TABLE t ADD h int AS (hour(día))")
		f.flush()
		if got, want := lines(m.rows)[0], "map[día:2020-12-31 23:00:00+00 kept:2020-12-31 live:0]"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		f.exec("ALTER TABLE t MODIFY h int AS (1)")
		f.flush()
		f.judged(m, "follow,copy")
	})

	t.Run("a cascade that the snapshot has calls for no other", func(t *testing.T) {
		f := newFixture(t, server)
		f.exec(family("ON DELETE CASCADE", ""))
		m := f.describe("t", nil)
		f.mirrors = append(f.mirrors, m)
		f.exec("DELETE FROM p WHERE id = 1")
		f.copy(m)
		f.flush()
		f.judged(m, "")
	})
}

func testRevisions(t *testing.T, server *rig.MySQL) {
	swap := func(alter string) string {
		return "CREATE TABLE _t_gho LIKE t; ALTER TABLE _t_gho " + alter + "; INSERT INTO _t_gho (id) SELECT id FROM t; RENAME TABLE t TO _t_del, _t_gho TO t; DROP TABLE _t_del"
	}
	runScenarios(t, server, []scenario{
		{"indexes and comments", plain, "CREATE INDEX i ON t (n); ALTER TABLE t ADD UNIQUE (s), ADD KEY ((n + 1)), COMMENT 'DROP COLUMN n', ALTER n SET DEFAULT 4; " + touch +
			"; ALTER TABLE t MODIFY n int COMMENT 'x'; DROP INDEX i ON t; OPTIMIZE TABLE t; ALTER TABLE t ENGINE = InnoDB; " + touch + " + 0", ""},
		{"add first", plain, "ALTER TABLE t ADD x point FIRST; UPDATE t SET x = point(1, 2) WHERE id = 1", "follow"},
		{"add with a default", plain, "ALTER TABLE t ADD x int DEFAULT 5 AFTER id; " + touch, "refresh"},
		{"add with an implicit default", plain, "ALTER TABLE t ADD x enum('a', 'b') NOT NULL", "refresh"},
		{"add and lose the default", plain, "ALTER TABLE t ADD x int DEFAULT 5; ALTER TABLE t ALTER x DROP DEFAULT", "refresh"},
		{"add a generated column", plain, "ALTER TABLE t ADD x int AS (n * 2); " + touch, "refresh"},
		{"several while down", plain, touch + "; ALTER TABLE t ADD a int AFTER id; UPDATE t SET a = 1, n = 4 WHERE id = 2; ALTER TABLE t DROP s; " +
			"INSERT INTO t VALUES (4, 4, 4); ALTER TABLE t MODIFY n bigint FIRST, ADD (b text, c json); INSERT INTO t VALUES (5000000000, 5, 5, 'b', '1')", "follow"},
		{"widen", "CREATE TABLE t (id int PRIMARY KEY, e enum('a'), s varchar(2), u bigint unsigned, i int unsigned, d datetime); INSERT INTO t VALUES (1, 'a', 's', 1, 1, now())",
			"ALTER TABLE t MODIFY e enum('a', 'b'); INSERT INTO t VALUES (2, 'b', 's', 2, 2, now()); " +
				"ALTER TABLE t MODIFY s text, MODIFY i bigint unsigned, MODIFY d datetime(3), MODIFY id bigint; UPDATE t SET s = 'longer' WHERE id = 1", "follow"},
		{"drop and add again", plain, "ALTER TABLE t DROP n; ALTER TABLE t ADD n int AFTER id", "copy"},
		{"narrow and widen again", plain, "SET sql_mode = ''; ALTER TABLE t MODIFY n tinyint; ALTER TABLE t MODIFY n int", "copy"},
		{"shorten", plain, "SET sql_mode = ''; ALTER TABLE t MODIFY s varchar(2)", "copy"},
		{"NOT NULL", plain, "SET sql_mode = ''; ALTER TABLE t MODIFY n int NOT NULL", "copy"},
		{"another expression", plain + "; ALTER TABLE t ADD x int AS (n + 1)", "ALTER TABLE t MODIFY x int AS (n + 2)", "copy"},
		{"another character set", plain, "ALTER TABLE t CONVERT TO CHARACTER SET latin1; " + touch, "copy"},
		{"unlogged, with rows", plain, "SET sql_log_bin = 0; ALTER TABLE t ADD x int DEFAULT 1 FIRST; SET sql_log_bin = 1; " + touch, "copy"},
		{"unlogged", plain, "SET sql_log_bin = 0; ALTER TABLE t ADD x int DEFAULT 1", "copy"},
		{"a client in latin1", "CREATE TABLE t (id int PRIMARY KEY, é int)", "SET NAMES latin1; ALTER TABLE t MODIFY `\xe9` bigint", "follow"},
		{"ANSI quotes", plain, `SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'; ALTER TABLE "t" COMMENT '\', DROP "n"`, "follow"},
		{"add a partition", parts, "ALTER TABLE t ADD PARTITION (PARTITION c VALUES IN (5)); UPDATE t SET id = 5 WHERE id = 1", ""},
		{"drop a partition", parts, "ALTER TABLE t DROP PARTITION a", "copy"},
		{"truncate a partition", parts, "ALTER TABLE t TRUNCATE PARTITION a, b", "copy"},
		{"exchange a partition", parts, "CREATE TABLE u (id int PRIMARY KEY, n int); ALTER TABLE t EXCHANGE PARTITION a WITH TABLE u", "copy"},
		{"exchange for a partition", parts + "; RENAME TABLE t TO u; CREATE TABLE t (id int PRIMARY KEY, n int)", "ALTER TABLE u EXCHANGE PARTITION a WITH TABLE t", "copy"},
		{"swap", plain, swap("ADD x int DEFAULT 1") + "; " + touch, "copy"},
		{"swap for the same shape", plain, swap("ADD KEY (n)"), "copy"},
		{"swap with a rename", plain, swap("RENAME COLUMN n TO m"), "refused: may have been renamed"},
		{"rename a column", plain, "ALTER TABLE t ADD x int; ALTER TABLE t CHANGE n m int", "refused: has been renamed"},
		{"change the key", plain, "ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (id, s)", "refused: primary key"},
		{"leave InnoDB", plain, "ALTER TABLE t ENGINE MyISAM", "refused: MyISAM"},
		{"rename the table", plain, "ALTER TABLE t RENAME u", "refused: does not exist"},
		{"drop and make again", plain, "DROP TABLE t; " + plain, "refused: dropped"},
		{"drop the database", plain, "DROP DATABASE shop", "refused: dropped"},
	})

	t.Run("columns that are not wanted", func(t *testing.T) {
		f := newFixture(t, server)
		f.exec(plain)
		m := f.mirror("t", map[string]sql.Type{"id": sql.Int8.Type()})
		f.flush()
		f.exec("ALTER TABLE t MODIFY n text; DELETE FROM t WHERE id = 1; ALTER TABLE t DROP s")
		f.flush()
		f.judged(m, "follow")
	})

	t.Run("a column's namesake is read again", func(t *testing.T) {
		f := newFixture(t, server)
		f.exec(plain)
		m := f.mirror("t", nil)
		f.flush()
		start := f.position
		for _, script := range []string{touch + "; ALTER TABLE t DROP n", "ALTER TABLE t ADD n text"} {
			f.exec(script)
			f.flush()
		}
		f.position = start
		f.flush()
		f.judged(m, "follow,follow")
	})
}

func testPrepared(t *testing.T, server *rig.MySQL) {
	prepare := func(f *fixture, xid, change string) {
		f.exec("XA START " + xid + "; " + change + "; XA END " + xid + "; XA PREPARE " + xid)
	}
	t.Run("across streams and snapshots", func(t *testing.T) {
		f := newFixture(t, server)
		f.exec(plain)
		m := f.mirror("t", nil)
		prepare(f, "'a'", "DELETE FROM t WHERE id = 1")
		prepare(f, "'b', 'branch', 7", "DELETE FROM t WHERE id = 2")
		f.flush()
		late := f.mirror("t", nil)
		f.exec(touch + "; XA ROLLBACK 'b', 'branch', 7")
		f.flush()
		f.exec("XA COMMIT 'a'")
		f.flush()
		prepare(f, "'a'", "DELETE FROM t WHERE id = 3")
		f.exec("XA COMMIT 'a'")
		f.flush()
		f.judged(m, "")
		f.judged(late, "")
		if len(m.rows) != 1 || strings.Contains(string(f.position), "prepared") {
			t.Errorf("got %v at %s", m.rows, f.position)
		}
	})
	t.Run("before the source began", func(t *testing.T) {
		f := newFixture(t, server)
		f.exec(plain)
		prepare(f, "'a'", "DELETE FROM t WHERE id = 1")
		f.begin()
		m := f.mirror("t", nil)
		f.flush()
		f.exec("XA COMMIT 'a'")
		f.flush()
		f.judged(m, "copy")
	})
}
