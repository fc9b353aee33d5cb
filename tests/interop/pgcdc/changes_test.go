package pgcdc

import (
	"fmt"
	"testing"
)

const allOfT = `SELECT * FROM t ORDER BY 1, 2`

func TestChangesOfRows(t *testing.T) {
	postgres := startPostgres(t)
	const toasted = `CREATE TABLE t (id int PRIMARY KEY, n int, body text); INSERT INTO t SELECT g, g, g || ` + large + ` FROM generate_series(1, 5) g;`
	const partitioned = `CREATE TABLE t (id int PRIMARY KEY, n int, body text) PARTITION BY RANGE (id);
		CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (100);
		CREATE TABLE high (body text, n int, id int NOT NULL); ALTER TABLE t ATTACH PARTITION high FOR VALUES FROM (100) TO (200);
		INSERT INTO t SELECT g, g, g || ` + large + ` FROM generate_series(90, 110) g;`
	const bag = `CREATE TABLE t (id int, n int, body text); ALTER TABLE t REPLICA IDENTITY FULL;
		INSERT INTO t SELECT g % 3, 1, ` + large + ` FROM generate_series(1, 9) g;`
	for name, c := range map[string]struct {
		start string
		// Each step is a transaction.
		steps []string
	}{
		"large values that do not change": {toasted, []string{
			`UPDATE t SET n = n + 1`,
			`UPDATE t SET id = id + 100 WHERE id < 3`,
			`INSERT INTO t VALUES (7, 7, ` + large + `); UPDATE t SET n = 8 WHERE id = 7; UPDATE t SET id = 9 WHERE id = 7; UPDATE t SET n = 9 WHERE id = 9`,
			`UPDATE t SET id = 0 WHERE id = 3; UPDATE t SET id = 3 WHERE id = 4; UPDATE t SET id = 4 WHERE id = 0`,
		}},
		"full identity": {toasted + `ALTER TABLE t REPLICA IDENTITY FULL`, []string{
			`UPDATE t SET n = n + 1`, `UPDATE t SET id = -id`, `ALTER TABLE t REPLICA IDENTITY DEFAULT; UPDATE t SET n = 0; DELETE FROM t WHERE id = -1`,
		}},
		"identity by an index": {toasted + `ALTER TABLE t ALTER n SET NOT NULL; CREATE UNIQUE INDEX i ON t (n) INCLUDE (id); ALTER TABLE t REPLICA IDENTITY USING INDEX i`,
			[]string{`UPDATE t SET id = -id`, `UPDATE t SET n = n + 10`, `DELETE FROM t WHERE n = 12`}},
		"a key that is stored out of line": {
			`CREATE TABLE t (id text PRIMARY KEY, n int); ALTER TABLE t ALTER id SET STORAGE EXTERNAL; INSERT INTO t VALUES (left(` + large + `, 2500), 1)`,
			[]string{`UPDATE t SET n = 2`, `UPDATE t SET id = id || 'x'`, `DELETE FROM t`}},
		"truncation": {toasted, []string{
			`UPDATE t SET n = 0; TRUNCATE t; INSERT INTO t VALUES (1, 1, 'a'), (2, 2, 'b'); TRUNCATE t; INSERT INTO t VALUES (2, 3, 'c')`, `TRUNCATE t`,
		}},
		"savepoints": {toasted, []string{`BEGIN; DELETE FROM t WHERE id = 1; SAVEPOINT s; DELETE FROM t; ROLLBACK TO s; UPDATE t SET n = 0; COMMIT`}},
		"inheritance": {toasted + `CREATE TABLE child () INHERITS (t)`, []string{
			`INSERT INTO child VALUES (50, 1, 'x'); UPDATE t SET n = 2; DELETE FROM child`,
		}},
		"partitions": {partitioned, []string{
			`UPDATE t SET n = 0`,
			`UPDATE t SET id = id + 50 WHERE id < 95`,
			`CREATE TABLE later PARTITION OF t FOR VALUES FROM (200) TO (300)`,
			`INSERT INTO t VALUES (250, 1, 'x')`,
			`CREATE TABLE filled (LIKE t); INSERT INTO filled VALUES (350, 1, 'y'); ALTER TABLE t ATTACH PARTITION filled FOR VALUES FROM (300) TO (400)`,
			`TRUNCATE low`,
			`ALTER TABLE t DETACH PARTITION high`,
			`DROP TABLE later`,
			`TRUNCATE t; INSERT INTO t VALUES (1, 1, 'z')`,
		}},
		"no key": {bag, []string{
			`UPDATE t SET n = 2 WHERE ctid = (SELECT min(ctid) FROM t)`,
			`DELETE FROM t WHERE id = 0; INSERT INTO t VALUES (NULL, NULL, NULL), (NULL, NULL, NULL)`,
			`ALTER TABLE t ADD extra int; UPDATE t SET extra = 1 WHERE id = 1`,
			`ALTER TABLE t ADD filled int DEFAULT 5; DELETE FROM t WHERE id = 2`,
			`ALTER TABLE t DROP extra; UPDATE t SET n = 3`,
			`TRUNCATE t; INSERT INTO t VALUES (1, 1, 'a'), (1, 1, 'a'); DELETE FROM t WHERE ctid = (SELECT min(ctid) FROM t)`,
		}},
		"a key that is deferrable": {
			`CREATE TABLE t (id int PRIMARY KEY DEFERRABLE, n int); ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)`,
			[]string{`UPDATE t SET id = id + 1`}},
	} {
		t.Run(name, func(t *testing.T) {
			p := replicating(t, postgres, c.start, "t")
			const totals = `SELECT n, count(*) AS count FROM t GROUP BY n`
			p.up(`CREATE VIEW totals AS ` + totals)
			p.weir.Exec(`CREATE MATERIALIZED VIEW totals AS ` + totals)
			for _, step := range c.steps {
				p.up(step)
				p.agree(allOfT, `SELECT * FROM totals ORDER BY n`)
			}
		})
	}
}

func TestFlushWaitsForAnAsynchronousCommit(t *testing.T) {
	p := replicating(t, startPostgres(t, "synchronous_commit=off", "wal_writer_delay=10s"),
		`CREATE TABLE t (id serial PRIMARY KEY, n int); CREATE TABLE u (n int PRIMARY KEY); INSERT INTO u VALUES (0), (1)`, "t", "u")
	const joined = `SELECT n, count(*) AS count FROM t JOIN u USING (n) GROUP BY n`
	p.up(`CREATE VIEW joined AS ` + joined)
	p.weir.Exec(`CREATE MATERIALIZED VIEW joined AS ` + joined + `; CREATE MATERIALIZED VIEW total AS SELECT sum(count)::int AS rows FROM joined`)
	p.up(`CREATE VIEW total AS SELECT sum(count)::int AS rows FROM joined`)
	for range 100 {
		p.up(`INSERT INTO t (n) SELECT count(*) % 2 FROM t`)
		p.agree(`TABLE total`, `SELECT * FROM joined ORDER BY n`)
	}
}

func TestChangesHasEachChangeAndOnlyTheDifferenceOfAResync(t *testing.T) {
	p := replicating(t, startPostgres(t), `CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1), (2, 2)`, "t")
	p.weir.Exec(`CREATE MATERIALIZED VIEW history AS SELECT count(*) AS changes FROM changes(t)`)
	p.want(`TABLE history`, "2")
	p.up(`UPDATE t SET n = 5 WHERE id = 1; UPDATE t SET n = 6 WHERE id = 1; INSERT INTO t VALUES (3, 3); DELETE FROM t WHERE id = 3`)
	p.agree(allOfT)
	p.want(`TABLE history`, "8")
	p.weir.Exec(`ALTER TABLE t RESYNC`)
	p.want(`TABLE history`, "8")

	p.up(`ALTER TABLE t RENAME TO away; UPDATE away SET n = 7 WHERE id = 2`)
	p.refused(`FLUSH`, "42P01", `"t"`)
	p.up(`ALTER TABLE away RENAME TO t`)
	p.weir.Exec(`ALTER TABLE t RESYNC`)
	p.agree(allOfT)
	p.want(`TABLE history`, "10")
}

func TestAViewThatLagsCatchesUpThroughAlterationsAndCopies(t *testing.T) {
	p := replicating(t, startPostgres(t), people, "t", "other")
	const view = `SELECT t.name, sum(t.n + other.n) AS total FROM t JOIN other USING (id) GROUP BY t.name`
	p.weir.Exec(`CREATE MATERIALIZED VIEW v AS ` + view + `; ALTER MATERIALIZED VIEW v PAUSE`)
	for _, step := range []string{
		`INSERT INTO other SELECT g, g FROM generate_series(2, 5) g; UPDATE t SET n = n + 1`,
		`ALTER TABLE t ADD extra int DEFAULT 1, DROP body; UPDATE t SET n = n + 1`,
		`ALTER TABLE t ALTER name TYPE varchar(20), ALTER price TYPE numeric(9,3); UPDATE t SET name = 'a longer name' WHERE id < 3`,
		`ALTER TABLE t ALTER n TYPE int USING n * 10; DELETE FROM other WHERE id = 4`,
	} {
		p.up(step)
		p.agree(`SELECT * FROM t ORDER BY id`)
	}
	p.weir.Restart()
	p.weir.Exec(`ALTER MATERIALIZED VIEW v RESUME`)
	sameRows(t, "v", p.weir.Rows(`SELECT * FROM v ORDER BY name`), p.up(view+` ORDER BY name`))
}

// The log has only the keys of these changes, and so does not show how much memory they take.
func TestSmallChangesOfWideRowsStayWithinMemory(t *testing.T) {
	s := newStorm(t)
	s.up(`CREATE TABLE t (id int PRIMARY KEY, n int, body text); INSERT INTO t SELECT g, 0, repeat(md5(g::text), 4000) FROM generate_series(1, 3000) g`)
	s.query(fmt.Sprintf(`CREATE SOURCE db WITH (connector = 'postgres-cdc', hostname = '127.0.0.1', port = '%s', username = 'postgres', database.name = 'postgres')`,
		s.postgres.Port))
	s.query(`CREATE TABLE t (*) FROM db TABLE 't'`)
	s.up(`UPDATE t SET n = 1, id = -id; DELETE FROM t WHERE id % 3 = 0`)
	const digest = `SELECT count(*), sum(id + n), sum(length(body)), max(md5(body)) FROM t`
	s.query(`FLUSH`)
	sameRows(t, digest, s.query(digest), s.up(digest))
	s.killWeir()
	s.checkMemory()
}
