package pgsink_test

import (
	"fmt"
	"testing"
)

func TestReactions(t *testing.T) {
	runScenarios(t,
		scenario{"rows that refer to each other", testSelfReference},
		scenario{"actions and rules", testActionsAndRules},
		scenario{"triggers", testTriggers},
		scenario{"inheritance", testInheritance},
	)
}

func TestSession(t *testing.T) {
	runScenarios(t,
		scenario{"the temporary table's age", testStagingAge},
		scenario{"a named connection", testNamedConnection},
		scenario{"unlogged parts", testUnloggedParts},
	)
}

func testSelfReference(_ *testing.T, s *site) {
	s.rows("CREATE TABLE out (k int PRIMARY KEY, v int UNIQUE REFERENCES out)")
	s.sink("out", "t")
	for _, statements := range []string{
		"INSERT INTO t VALUES (3, 2), (2, 1), (1, NULL)",
		"UPDATE t SET v = NULL WHERE k = 2; DELETE FROM t WHERE k = 1",
		"INSERT INTO t VALUES (4, NULL); UPDATE t SET v = 4 WHERE k = 2",
		// Two rows swap their parents, while one of those is replaced.
		"UPDATE t SET k = 5 WHERE k = 4; UPDATE t SET v = CASE k WHEN 2 THEN 2 WHEN 3 THEN 5 END",
		"UPDATE t SET v = 7 - v",
		"DELETE FROM t",
	} {
		s.weir.Exec("BEGIN; " + statements + "; COMMIT")
		s.wantEqual("out", "t")
	}
}

func testActionsAndRules(_ *testing.T, s *site) {
	const plain = "CREATE TABLE out (k int PRIMARY KEY, v int); "
	const other = "CREATE TABLE other (k int PRIMARY KEY REFERENCES out ON DELETE CASCADE); "
	create := "CREATE SINK out FROM t" + s.with("postgres", "table = 'out'")
	for _, tables := range []string{
		"CREATE TABLE out (k int PRIMARY KEY, v int REFERENCES out ON DELETE CASCADE)",
		"CREATE TABLE out (k int PRIMARY KEY, v int REFERENCES out ON DELETE SET NULL)",
		"CREATE TABLE out (k int PRIMARY KEY, v int UNIQUE, w int REFERENCES out (v) ON UPDATE SET DEFAULT)",
		"CREATE TABLE out (k int PRIMARY KEY, v int REFERENCES out ON DELETE CASCADE) PARTITION BY LIST (k); CREATE TABLE a PARTITION OF out DEFAULT",
		plain + other + "ALTER TABLE out ADD FOREIGN KEY (v) REFERENCES other ON DELETE CASCADE",
		plain + "CREATE RULE keep AS ON DELETE TO out DO INSTEAD NOTHING",
	} {
		s.rows("DROP TABLE IF EXISTS out, other CASCADE; " + tables)
		s.follow(s.refuses(create, "0A000", "out").Hint)
		s.weir.Exec(create)
		s.weir.Exec("FLUSH; DROP SINK out")
	}

	// A circle is also found if it is closed later, and away from the table.
	s.rows(other + "CREATE TABLE third (k int PRIMARY KEY); ALTER TABLE out ADD FOREIGN KEY (v) REFERENCES third ON DELETE SET NULL")
	s.sink("out", "t")
	s.rows("ALTER TABLE third ADD FOREIGN KEY (k) REFERENCES other ON DELETE CASCADE")
	s.weir.Exec("INSERT INTO t VALUES (1, NULL)")
	s.awaitStatus("out", "retrying", "back to itself")
	s.want("TABLE out")
}

func testTriggers(_ *testing.T, s *site) {
	s.rows(`CREATE TABLE out (k int PRIMARY KEY, v int, note text); CREATE TABLE log (n int);
		CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.note = TG_OP; RETURN NEW; END';
		CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
		CREATE FUNCTION zero() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.v = 0; RETURN NEW; END';
		CREATE FUNCTION purge() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN DELETE FROM out WHERE k = NEW.k; RETURN NULL; END'`)
	s.sink("out", "t")
	for _, c := range []struct{ trigger, change string }{
		{"TRIGGER bad BEFORE INSERT ON out FOR EACH ROW EXECUTE FUNCTION skip()", "INSERT INTO t VALUES (1, 1), (2, 2)"},
		{"TRIGGER bad BEFORE UPDATE ON out FOR EACH ROW EXECUTE FUNCTION zero()", "UPDATE t SET v = 5"},
		{"TRIGGER bad BEFORE DELETE ON out FOR EACH ROW EXECUTE FUNCTION skip()", "DELETE FROM t WHERE k = 2"},
		{"CONSTRAINT TRIGGER bad AFTER INSERT ON out INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION purge()", "INSERT INTO t VALUES (3, 3)"},
	} {
		before := s.rows("TABLE out")
		s.rows("CREATE " + c.trigger)
		s.weir.Exec(c.change)
		s.awaitStatus("out", "failed", "a trigger")
		s.want("TABLE out", before...)
		s.rows("DROP TRIGGER bad ON out")
		s.weir.Exec("ALTER SINK out RESUME; FLUSH")
	}
	s.rows("CREATE TRIGGER good BEFORE INSERT OR UPDATE ON out FOR EACH ROW EXECUTE FUNCTION stamp()")
	s.weir.Exec("UPDATE t SET k = 4 WHERE k = 3; UPDATE t SET v = NULL WHERE k = 1; FLUSH")
	s.weir.Exec("ALTER SINK out RESYNC; FLUSH")
	s.want("TABLE out", "1|NULL|UPDATE", "4|3|INSERT")

	s.sink("log", "events", appendOnly)
	s.rows("CREATE TRIGGER bad BEFORE INSERT ON log FOR EACH ROW EXECUTE FUNCTION skip()")
	s.weir.Exec("INSERT INTO events VALUES (1)")
	s.refuses("FLUSH", "27000", "a trigger")
}

func testInheritance(_ *testing.T, s *site) {
	s.rows(`CREATE TABLE out (k int PRIMARY KEY, v int UNIQUE); CREATE TABLE heir () INHERITS (out); INSERT INTO heir VALUES (1, 8), (2, 9);
		CREATE TABLE log (n int); CREATE TABLE old_log () INHERITS (log); INSERT INTO old_log VALUES (1)`)
	s.sink("out", "t")
	for _, statement := range []string{"INSERT INTO t VALUES (1, 1), (2, 2)", "UPDATE t SET v = 3 - v", "DELETE FROM t WHERE k = 2", "ALTER SINK out RESYNC"} {
		s.weir.Exec(statement)
		s.wantEqual("ONLY out", "t")
		s.want("TABLE heir", "1|8", "2|9")
	}
	s.sink("log", "events", appendOnly)
	s.weir.Exec("INSERT INTO events VALUES (1); FLUSH")
	s.rows("TRUNCATE ONLY log")
	s.weir.Exec("ALTER SINK log RESYNC")
	s.wantEqual("ONLY log", "events")
}

func testStagingAge(t *testing.T, s *site) {
	s.sink("out", "t")
	for _, busy := range []bool{false, true} {
		s.rows("DO 'BEGIN FOR i IN 1..51000 LOOP PERFORM txid_current(); COMMIT; END LOOP; END'")
		eventually(t, func() error {
			if busy {
				s.weir.Exec("INSERT INTO t SELECT count(*), 0 FROM t; FLUSH")
			}
			return sameRows(s.rows("SELECT max(age(relfrozenxid)) < 50000 FROM pg_class WHERE relpersistence = 't' AND relkind IN ('r', 't')"), []string{"t"})
		})
	}
	s.wantEqual("out", "t")
}

func testNamedConnection(_ *testing.T, s *site) {
	s.weir.Exec(fmt.Sprintf("CREATE CONNECTION app WITH (type = 'postgres', host = '127.0.0.1', port = %s, user = 'postgres', database = '%s')", s.pg.Port, s.name))
	s.weir.Exec("CREATE SINK out FROM t WITH (connector = 'postgres', connection = app, table = 'out')")
	s.weir.Exec("INSERT INTO t VALUES (1, 2); FLUSH")
	s.want("TABLE out", "1|2")
}

func testUnloggedParts(_ *testing.T, s *site) {
	create := "CREATE SINK out FROM t" + s.with("postgres", "table = 'out'")
	s.rows("CREATE TABLE out (k int PRIMARY KEY, v int) PARTITION BY LIST (k); CREATE UNLOGGED TABLE part PARTITION OF out DEFAULT")
	s.follow(s.refuses(create, "55000", "part SET LOGGED").Hint)
	s.sink("out", "t")
	s.weir.Exec("DROP SINK out")
	s.rows("DROP PUBLICATION everything; ALTER TABLE weir_progress SET UNLOGGED")
	s.refuses(create, "55000", "weir_progress SET LOGGED")
}
