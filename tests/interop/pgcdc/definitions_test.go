package pgcdc

import (
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"time"
)

const people = `CREATE TYPE mood AS ENUM ('sad', 'ok');
	CREATE TABLE t (id int PRIMARY KEY, n int, name varchar(5), price numeric(5,1), mood mood, body text);
	INSERT INTO t SELECT g, g, 'n' || g, g, 'sad', ` + large + ` FROM generate_series(1, 5) g;
	CREATE TABLE other (id int PRIMARY KEY, n int); INSERT INTO other VALUES (1, 0);`

// typesOfT lists the columns of t with the types that both sides have.
const typesOfT = `SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
	WHERE attrelid = 't'::regclass AND attnum > 0 AND NOT attisdropped AND attname <> 'mood' ORDER BY attname::text`

func TestDefinitionsThatAreFollowed(t *testing.T) {
	postgres := startPostgres(t, "shared_preload_libraries=pg_stat_statements")
	for name, c := range map[string]struct {
		steps []string
		// free says that the table is not copied again.
		free bool
	}{
		"an added column":         {[]string{`ALTER TABLE t ADD extra text`, `UPDATE t SET extra = 'x' WHERE id = 1`}, true},
		"one added between rows":  {[]string{`UPDATE t SET n = 0; ALTER TABLE t ADD extra int; UPDATE t SET extra = id WHERE id > 3`}, true},
		"a default for new rows":  {[]string{`ALTER TABLE t ADD extra int; ALTER TABLE t ALTER extra SET DEFAULT 4; INSERT INTO t (id) VALUES (9)`}, true},
		"a dropped column":        {[]string{`UPDATE t SET n = 0; ALTER TABLE t DROP price; UPDATE t SET n = 1 WHERE id = 1`}, true},
		"a longer string":         {[]string{`ALTER TABLE t ALTER name TYPE varchar(9); UPDATE t SET name = 'ninechars'`, `ALTER TABLE t ALTER name TYPE text`}, true},
		"more digits":             {[]string{`ALTER TABLE t ALTER price TYPE numeric(9,1); UPDATE t SET price = 12345678.9`}, true},
		"what changes no value":   {[]string{`CREATE INDEX ON t (n); ALTER TABLE t ADD CHECK (n >= 0); ANALYZE t`, `VACUUM FULL t`, `UPDATE t SET n = 0`}, true},
		"a new label":             {[]string{`ALTER TYPE mood ADD VALUE 'glad'`, `UPDATE t SET mood = 'glad' WHERE id = 1`}, true},
		"a constant default":      {[]string{`ALTER TABLE t ADD extra int NOT NULL DEFAULT 7; UPDATE t SET extra = 8 WHERE id = 1`, `UPDATE t SET n = 0`}, false},
		"a default that is gone":  {[]string{`ALTER TABLE t ADD extra int DEFAULT 7; ALTER TABLE t ALTER extra DROP DEFAULT`, `VACUUM FULL t`}, false},
		"a volatile default":      {[]string{`ALTER TABLE t ADD extra uuid DEFAULT gen_random_uuid(), ADD number serial`}, false},
		"a wider integer":         {[]string{`ALTER TABLE t ALTER n TYPE bigint`, `UPDATE t SET n = 5000000000 WHERE id = 1`}, false},
		"a wider key":             {[]string{`ALTER TABLE t ALTER id TYPE bigint; UPDATE t SET id = 5000000000 WHERE id = 1`}, false},
		"an integer as a numeric": {[]string{`ALTER TABLE t ALTER n TYPE numeric; UPDATE t SET n = 1.5 WHERE id = 1`}, false},
		"a finer scale":           {[]string{`ALTER TABLE t ALTER price TYPE numeric(9,3)`, `UPDATE t SET price = 1.234 WHERE id = 1`}, false},
		"rewritten values":        {[]string{`ALTER TABLE t ALTER n TYPE int USING n * 100`}, false},
		"a renamed label":         {[]string{`ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'`}, false},
		"a name that comes back":  {[]string{`UPDATE t SET n = 0; ALTER TABLE t DROP body; ALTER TABLE t ADD body text; UPDATE t SET n = 1 WHERE id = 1`}, false},
		"and with another type":   {[]string{`ALTER TABLE t DROP n; ALTER TABLE t ADD n date DEFAULT '2020-01-01'`}, false},
		"a column that came and went": {[]string{
			`ALTER TABLE t ADD extra int; UPDATE t SET extra = 1; ALTER TABLE t DROP extra; ALTER TABLE t ADD extra int`,
			`ALTER TABLE t ADD brief int; UPDATE t SET brief = 1, n = 2; ALTER TABLE t DROP brief`,
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			p := replicating(t, postgres, people, "t")
			p.weir.Exec(`CREATE MATERIALIZED VIEW rows AS SELECT count(*) FROM t; CREATE INDEX ON t (name)`)
			before := p.copies()
			for _, step := range c.steps {
				p.up(step)
				p.agree(`SELECT * FROM t ORDER BY id`, typesOfT)
			}
			if after := p.copies(); (after == before) != c.free {
				t.Errorf("the copies have gone from %s to %s", before, after)
			}
			p.weir.Exec(`SET portable_catalog = on`)
			p.agree(`SELECT attname FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum`)
			p.weir.Restart()
			p.up(`UPDATE t SET name = 'z'`)
			p.agree(`SELECT * FROM t ORDER BY id`, `SELECT id FROM t WHERE name = 'z' ORDER BY id`)
			sameRows(t, "rows", p.weir.Rows(`TABLE rows`), p.up(`SELECT count(*) FROM t`))
		})
	}
}

func TestAlteredTypesWithinValues(t *testing.T) {
	postgres := startPostgres(t, "shared_preload_libraries=pg_stat_statements")
	const types = `CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE TYPE pair AS (n int, mood mood);
		CREATE DOMAIN checked AS pair; CREATE TYPE nest AS (pairs checked[]); CREATE TYPE span AS RANGE (subtype = pair);`
	const pair = `ROW(1, 'sad')::pair`
	for name, value := range map[string]string{
		"a composite":  pair,
		"an array":     `ARRAY[` + pair + `]`,
		"a domain":     pair + `::checked`,
		"all of those": `ROW(ARRAY[` + pair + `::checked])::nest`,
		"a multirange": `span_multirange(span(` + pair + `, NULL))`,
	} {
		t.Run(name, func(t *testing.T) {
			p := replicating(t, postgres, types+`CREATE TABLE t AS SELECT 1 AS id, `+value+` AS v; ALTER TABLE t ADD PRIMARY KEY (id)`, "t")
			before := p.copies()
			p.up(`ALTER TYPE pair RENAME ATTRIBUTE n TO number; INSERT INTO t SELECT 2, v FROM t`)
			p.agree(allOfT)
			if after := p.copies(); after != before {
				t.Errorf("a renamed attribute has taken the copies from %s to %s", before, after)
			}
			for _, step := range []string{
				`ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'`, `ALTER TYPE pair ADD ATTRIBUTE extra text`, `ALTER TYPE pair DROP ATTRIBUTE number`,
			} {
				p.up(step)
				p.agree(allOfT)
			}
			p.weir.Exec(`ALTER SOURCE shop PAUSE`)
			p.up(`ALTER TYPE pair ADD ATTRIBUTE brief int; UPDATE t SET v = v; ALTER TYPE pair DROP ATTRIBUTE brief`)
			p.weir.Exec(`ALTER SOURCE shop RESUME`)
			p.agree(allOfT)
		})
	}
}

// Each transaction changes the rows of t without logging that, and notes it in the other table.
func TestUnloggedChangesLandWithTheirTransaction(t *testing.T) {
	p := replicating(t, startPostgres(t), `CREATE TYPE mood AS ENUM ('a');
		CREATE TABLE t (id int PRIMARY KEY, n int, mood mood) PARTITION BY LIST (id);
		CREATE TABLE one PARTITION OF t FOR VALUES IN (1); CREATE TABLE two PARTITION OF t FOR VALUES IN (2);
		INSERT INTO t VALUES (1, 1, 'a'), (2, 2, 'a');
		CREATE TABLE other (id int PRIMARY KEY, n int); INSERT INTO other VALUES (0, 5)`, "t", "other")
	const total = `(SELECT sum(n + length(mood::text)) FROM t)`
	for i, change := range []string{
		`ALTER TABLE t ALTER n TYPE int USING n * 2`,
		`ALTER TYPE mood RENAME VALUE 'a' TO 'abc'`,
		`ALTER TABLE t DETACH PARTITION two`,
		`ALTER TABLE t ATTACH PARTITION two FOR VALUES IN (2)`,
		`TRUNCATE one`,
	} {
		p.up(change + `; UPDATE other SET id = id + 1, n = ` + total)
		eventually(t, "the transaction has landed", func() bool {
			p.want(`SELECT n = `+total+` FROM other`, "t")
			return p.weir.Rows(`SELECT id FROM other`)[0] == strconv.Itoa(i+1)
		})
	}
}

// The steps come while the source is paused, so that it finds the catalogs much as it left them.
func TestWhatHasComeAndGoneUnseen(t *testing.T) {
	postgres := startPostgres(t)
	const plain = `CREATE TYPE mood AS ENUM ('a'); CREATE TABLE t (id int PRIMARY KEY, n int, mood mood); INSERT INTO t VALUES (1, 1), (2, 2), (3, 3);`
	const partitioned = `CREATE TABLE t (id int PRIMARY KEY, n int) PARTITION BY LIST (id);
		CREATE TABLE one PARTITION OF t FOR VALUES IN (1); INSERT INTO t VALUES (1, 1);`
	const two = `CREATE TABLE two PARTITION OF t FOR VALUES IN (2); INSERT INTO t VALUES (2, 2)`
	for name, steps := range map[string][]string{
		"a partition is detached":  {partitioned, `ALTER TABLE t DETACH PARTITION one; UPDATE one SET n = 2; ALTER TABLE t ATTACH PARTITION one FOR VALUES IN (1)`},
		"a partition is dropped":   {partitioned, two, `DROP TABLE two`},
		"a partition is truncated": {partitioned, two, `TRUNCATE two`},
		"a label is renamed":       {plain, `ALTER TYPE mood ADD VALUE 'hapy'`, `UPDATE t SET mood = 'hapy'`, `ALTER TYPE mood RENAME VALUE 'hapy' TO 'happy'`},
		"and one in an array": {plain + `ALTER TABLE t ADD moods mood[]`,
			`ALTER TYPE mood ADD VALUE 'hapy'`, `UPDATE t SET moods = '{hapy}'`, `ALTER TYPE mood RENAME VALUE 'hapy' TO 'happy'`},
		"the table is unlogged": {plain + `CREATE PUBLICATION p FOR ALL TABLES`, `ALTER TABLE t SET UNLOGGED`, `INSERT INTO t VALUES (4)`, `ALTER TABLE t SET LOGGED`},
		"the key is dropped": {plain + `ALTER TABLE t REPLICA IDENTITY FULL`,
			`ALTER TABLE t DROP CONSTRAINT t_pkey; UPDATE t SET id = id + 1; ALTER TABLE t ADD PRIMARY KEY (id)`},
		"names are swapped": {plain, `ALTER TABLE t ADD a int, ADD b int; UPDATE t SET a = 1, b = 2`,
			`ALTER TABLE t RENAME a TO c; ALTER TABLE t RENAME b TO a; ALTER TABLE t RENAME c TO b`},
		"a name is passed on": {plain, `ALTER TABLE t ADD a int; UPDATE t SET a = 1`, `ALTER TABLE t RENAME a TO b; ALTER TABLE t ADD a int`},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, postgres, steps[0])
			p.weir.Exec(p.source("shop", "postgres", ", publication.name = 'p'"))
			p.weir.Exec(`CREATE TABLE t (*) FROM shop TABLE 't'`)
			p.weir.Exec(`ALTER SOURCE shop PAUSE`)
			for _, step := range steps[1:] {
				p.up(step)
			}
			p.weir.Exec(`ALTER SOURCE shop RESUME`)
			p.agree(allOfT)
		})
	}
}

func TestATableThatIsAlteredWithoutEndIsLeftBehind(t *testing.T) {
	p := newPair(t, startPostgres(t), `CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1); CREATE TABLE other (n int PRIMARY KEY)`)
	var ahead atomic.Int64
	p.weir.Options.Now = func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	p.weir.Restart()
	p.weir.Exec(p.source("shop", "postgres", ""))
	p.weir.Exec(`IMPORT FOREIGN SCHEMA public FROM SERVER shop INTO public`)
	// No copy can begin while this transaction is open.
	writer := p.postgres.Connect(t, p.database)
	_, err := writer.Exec(t.Context(), `BEGIN; INSERT INTO other VALUES (0)`)
	must(t, err)

	const rewrite = `ALTER TABLE t ALTER n TYPE int USING n + 1`
	p.up(rewrite + `; INSERT INTO other VALUES (1)`)
	eventually(t, "t is being copied", func() bool {
		return len(p.weir.Rows(`SELECT name FROM weir.sources WHERE status = 'backfilling'`)) == 1
	})
	p.want(`SELECT n, (SELECT count(*) FROM other) FROM t`, "1|0")
	p.want(`SELECT status, error FROM weir.sources WHERE name = 'other'`, `lagging|it waits while table "t" is copied again`)
	ahead.Store(int64(time.Minute))
	p.up(rewrite)
	eventually(t, "the other table goes on", func() bool { return len(p.weir.Rows(`TABLE other`)) == 1 })
	p.refused(`TABLE t`, "55000", "being copied")
	_, err = writer.Exec(t.Context(), `COMMIT`)
	must(t, err)
	p.agree(allOfT, `SELECT * FROM other ORDER BY n`)
}

func TestDefinitionsThatStopATable(t *testing.T) {
	postgres := startPostgres(t)
	for name, c := range map[string]struct{ change, code, cause string }{
		"another type":     {`ALTER TABLE t ALTER n TYPE text`, "42804", `column "n" has changed from integer to text`},
		"a narrower type":  {`ALTER TABLE t ALTER n TYPE smallint`, "42804", "from integer to smallint"},
		"a renamed column": {`ALTER TABLE t RENAME name TO title`, "55000", `"name" has been renamed to "title"`},
		"another key":      {`ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (n, id)`, "0A000", "keyed by (n, id)"},
		"another key type": {`ALTER TABLE t ALTER id TYPE text`, "42804", `column "id"`},
		"another table":    {`DROP TABLE t; CREATE TABLE t (id int PRIMARY KEY, z text); INSERT INTO t VALUES (1, 'z')`, "55000", "has taken its name"},
		"not published": {`DO $$ BEGIN EXECUTE format('ALTER PUBLICATION %I DROP TABLE t', (SELECT pubname FROM pg_publication)); END $$; DELETE FROM t WHERE id = 2`,
			"55000", "does not have public.t"},
	} {
		t.Run(name, func(t *testing.T) {
			p := replicating(t, postgres, people, "t", "other")
			p.up(c.change + `; UPDATE other SET n = 1`)
			p.refused(`FLUSH`, c.code, `table "t" has stopped`, c.cause, "ALTER TABLE t RESYNC")
			p.refused(`TABLE t`, c.code, c.cause)
			p.want(`TABLE other`, "1|1")
			p.weir.Restart()
			p.want(`SELECT name FROM weir.sources WHERE status = 'failed'`, "t")
			p.weir.Exec(`ALTER TABLE t RESYNC`)
			p.up(`DELETE FROM t WHERE id::text = '3'`)
			p.agree(`SELECT * FROM t ORDER BY id`, typesOfT)
		})
	}
}

func TestDefinitionsUnderViews(t *testing.T) {
	postgres := startPostgres(t)
	const view = `SELECT sum(t.n) AS total, max(other.n) AS other FROM t, other`
	start := func(t *testing.T) *pair {
		p := replicating(t, postgres, people, "t", "other")
		p.weir.Exec(`CREATE MATERIALIZED VIEW v AS ` + view + `; CREATE VIEW plain AS SELECT id, name FROM t`)
		return p
	}
	right := func(p *pair) {
		p.t.Helper()
		p.agree(`SELECT * FROM t ORDER BY id`)
		sameRows(p.t, "v", p.weir.Rows(`TABLE v`), p.up(view))
	}
	t.Run("a view of a stopped table cannot be read, and RESYNC heals it", func(t *testing.T) {
		p := start(t)
		p.up(`ALTER TABLE t RENAME price TO cost; UPDATE t SET n = 0; UPDATE other SET n = 9`)
		p.refused(`FLUSH`, "55000", "renamed")
		p.refused(`TABLE v`, "55000", `table "t" has stopped`)
		p.weir.Exec(`ALTER TABLE t RESYNC`)
		right(p)
	})
	t.Run("a column that a view reads is dropped", func(t *testing.T) {
		p := start(t)
		p.up(`ALTER TABLE t DROP name`)
		p.refused(`FLUSH`, "2BP01", `column "name" is gone upstream, and view "plain" reads it`)
		p.refused(`ALTER TABLE t RESYNC`, "2BP01", `Drop "plain"`)
		p.weir.Exec(`DROP VIEW plain`)
		p.weir.Exec(`ALTER TABLE t RESYNC`)
		right(p)
	})
	t.Run("strings and numerics grow under views", func(t *testing.T) {
		p := start(t)
		p.up(`CREATE TABLE names (name varchar(5) PRIMARY KEY, price numeric(5,1)); INSERT INTO names SELECT name, price FROM t`)
		p.weir.Exec(`CREATE TABLE names (*) FROM shop TABLE 'names'`)
		views := []string{
			`SELECT name, name::varchar(5) AS cut, sum(price) AS total, max(price) AS most FROM t GROUP BY name`,
			`SELECT id, names.name, price FROM t JOIN names USING (price)`,
			`SELECT DISTINCT price, name FROM plain JOIN names USING (name)`,
		}
		for i, view := range views {
			p.weir.Exec(fmt.Sprintf(`CREATE MATERIALIZED VIEW v%d AS %s; CREATE INDEX ON v%[1]d (name)`, i, view))
		}
		for _, table := range []string{"t", "names"} {
			p.up(`ALTER TABLE ` + table + ` ALTER name TYPE varchar(20), ALTER price TYPE numeric(30,1);
				UPDATE ` + table + ` SET name = name || ' is longer  ', price = price + 1e25 WHERE price < 3`)
		}
		p.up(`ALTER TABLE t ALTER name TYPE text; UPDATE t SET name = repeat('x', 30) WHERE id = 5`)
		p.up(`CREATE VIEW plain AS SELECT id, name FROM t`)
		p.agree(typesOfT, `SELECT name FROM plain ORDER BY id`)
		p.weir.Restart()
		for i, view := range views {
			sameRows(t, view, p.weir.Rows(fmt.Sprintf(`SELECT * FROM v%d ORDER BY 1`, i)), p.up(view+` ORDER BY 1`))
		}
	})
	t.Run("an integer that a view reads is widened", func(t *testing.T) {
		p := start(t)
		p.up(`ALTER TABLE t ALTER n TYPE bigint; UPDATE t SET n = 2000000000`)
		right(p)
		p.up(`UPDATE t SET n = 5000000000 WHERE id = 1`)
		p.refused(`FLUSH`, "22000", `column "n"`, "ALTER TABLE public.t ALTER COLUMN n TYPE bigint", "RESYNC")
		p.weir.Exec(`ALTER TABLE t ALTER COLUMN n TYPE bigint`)
		p.weir.Exec(`ALTER TABLE t RESYNC`)
		right(p)
	})
	t.Run("and widened here before a value needs it", func(t *testing.T) {
		p := start(t)
		p.refused(`ALTER TABLE t ALTER n TYPE bigint`, "0A000", "upstream first")
		p.up(`ALTER TABLE t ALTER n TYPE bigint`)
		right(p)
		p.weir.Exec(`ALTER TABLE t ALTER n TYPE bigint`)
		p.up(`UPDATE t SET n = 5000000000 WHERE id = 1`)
		right(p)
		p.weir.Restart()
		p.up(`UPDATE t SET n = n + 1`)
		right(p)
		p.agree(typesOfT)
	})
	t.Run("a type that stores values otherwise", func(t *testing.T) {
		p := start(t)
		p.up(`ALTER TABLE t ALTER n TYPE numeric(20,0); UPDATE t SET n = 5000000000 WHERE id = 1`)
		p.refused(`FLUSH`, "22000", `column "n"`)
		p.refused(`ALTER TABLE t ALTER n TYPE numeric(20,0)`, "0A000")
		p.weir.Exec(`DROP MATERIALIZED VIEW v`)
		p.weir.Exec(`ALTER TABLE t RESYNC`)
		p.weir.Exec(`CREATE MATERIALIZED VIEW v AS ` + view)
		right(p)
	})
	t.Run("a list of columns", func(t *testing.T) {
		p := replicating(t, postgres, people)
		p.weir.Exec(`CREATE TABLE t (price text, id bigint PRIMARY KEY, n int NOT NULL) FROM shop TABLE 't'`)
		const listed = `SELECT price, id, n FROM t ORDER BY id`
		p.up(`ALTER TABLE t ADD extra int DEFAULT 1, DROP body; ALTER TABLE t RENAME name TO title; UPDATE t SET n = n + 1`)
		p.agree(listed)
		sameRows(t, "*", p.weir.Rows(`SELECT * FROM t ORDER BY id`), p.up(listed))
		p.up(`UPDATE t SET n = NULL WHERE id = 1`)
		p.refused(`FLUSH`, "23502", `column "n" is NULL`)
	})
}
