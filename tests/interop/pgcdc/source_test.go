package pgcdc

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/process"
	"github.com/weirdb/weir/tests/rig/server"
)

const (
	twoTables = `CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t SELECT g, g FROM generate_series(1, 100) g;
		CREATE TABLE other (id int PRIMARY KEY, n int); INSERT INTO other VALUES (1, 0);`
	// madeUpstream lists the slots and publications of the database.
	madeUpstream = `SELECT 'slot' FROM pg_replication_slots WHERE database = current_database() UNION ALL SELECT 'publication' FROM pg_publication`
	ownSlot      = ` FROM pg_replication_slots WHERE database = current_database() AND NOT temporary`
)

// obey runs upstream what the hint of a refusal says to run there.
func (p *pair) obey(statement, code string) {
	p.t.Helper()
	_, command, _ := strings.Cut(p.refused(statement, code, "run: "), "run: ")
	command, _, _ = strings.Cut(command, " or else")
	p.up(command)
}

func TestCreateSaysWhatToRun(t *testing.T) {
	postgres := startPostgres(t, "wal_level=replica")
	p := newPair(t, postgres, twoTables+`CREATE ROLE reader LOGIN`)
	p.refused(p.source("shop", "reader", ""), "55000", "wal_level", "ALTER SYSTEM SET wal_level = logical")

	p = newPair(t, startPostgres(t), twoTables+`CREATE ROLE reader LOGIN; ALTER TABLE t ENABLE ROW LEVEL SECURITY`)
	source, table := p.source("shop", "reader", ""), `IMPORT FOREIGN SCHEMA public FROM SERVER shop INTO public`
	for range 2 { // CREATE on the database, and REPLICATION.
		p.obey(source, "42501")
		sameRows(t, "what a refusal has left", p.up(madeUpstream), nil)
	}
	p.weir.Exec(source)
	for range 4 { // SELECT on each table, BYPASSRLS, and the publication of both.
		p.obey(table, "42501")
	}
	p.weir.Exec(table)
	p.up(`DELETE FROM t WHERE id > 50`)
	p.agree(allOfT)
}

func TestRefusals(t *testing.T) {
	p := replicating(t, startPostgres(t), twoTables+`CREATE TABLE heap (n int); CREATE VIEW v AS TABLE t; CREATE UNLOGGED TABLE brief (id int PRIMARY KEY);
		CREATE TABLE mixed (a int NOT NULL, b int NOT NULL) PARTITION BY LIST (a); CREATE TABLE mixed1 PARTITION OF mixed DEFAULT;
		CREATE UNIQUE INDEX by_a ON mixed (a); CREATE UNIQUE INDEX by_b ON mixed1 (b);
		ALTER TABLE mixed REPLICA IDENTITY USING INDEX by_a; ALTER TABLE mixed1 REPLICA IDENTITY USING INDEX by_b;
		CREATE TABLE priced (id int PRIMARY KEY, price numeric, twice numeric GENERATED ALWAYS AS (price * 2) STORED);
		CREATE TABLE "Odd.""name" ("a b" int PRIMARY KEY, "'); --" text); INSERT INTO "Odd.""name" VALUES (1, 'x')`, "t")
	from := func(columns, table string) string {
		return `CREATE TABLE x ` + columns + ` FROM shop TABLE '` + table + `'`
	}
	for _, c := range []struct{ statement, code, words string }{
		{from("(*)", "public.absent"), "42P01", `no table "public"."absent"`},
		{from("(*)", "a.b.c"), "42602", "not the name of a table"},
		{from("(*)", "heap"), "55000", "REPLICA IDENTITY FULL"},
		{from("(*)", "mixed"), "55000", "replica identity"},
		{from("(*)", "v"), "42809", "not a table"},
		{from("(*)", "brief"), "42809", "unlogged"},
		{from("(id int, m int)", "other"), "42703", "Its columns are id, n"},
		{from("(n int)", "other"), "42P16", `must include "id"`},
		{from("(id int, n int PRIMARY KEY)", "other"), "42P16", "keyed by (id)"},
		{from("(id int, price numeric(5,1))", "priced"), "42804", "cannot hold"},
		{from("(id int, twice numeric)", "priced"), "42703", "twice"},
		{from("(id int DEFAULT 1)", "other"), "0A000", "default"},
		{from("(id int, n int CHECK (n > 0))", "other"), "0A000", "constraint"},
		{from("(*) WITH (ttl = '1 day')", "other"), "0A000", "ttl"},
		{from("(id int, n varchar(1))", "t"), "22000", `column "n"`},
		{`CREATE TABLE x (*) FROM t TABLE 't'`, "42809", "not a source"},
		{`IMPORT FOREIGN SCHEMA absent FROM SERVER shop INTO public`, "3F000", "absent"},
		{`IMPORT FOREIGN SCHEMA public LIMIT TO (absent) FROM SERVER shop INTO public`, "42P01", "absent"},
		{`IMPORT FOREIGN SCHEMA public LIMIT TO (other, heap) FROM SERVER shop INTO public`, "55000", "heap"},
		{`IMPORT FOREIGN SCHEMA public LIMIT TO (other, t) FROM SERVER shop INTO public`, "42P07", `"t"`},
		{`TABLE shop`, "42809", "no rows of its own"},
		{`SUBSCRIBE shop`, "42809", "no rows of its own"},
		{`INSERT INTO t VALUES (0, 0)`, "42809", "replicates public.t"},
		{`TRUNCATE t`, "42809", "replicates public.t"},
		{`ALTER TABLE t ADD m int`, "0A000", "upstream"},
		{`ALTER TABLE t RENAME n TO m`, "0A000", "upstream"},
		{`CREATE UNIQUE INDEX ON t (n)`, "0A000", ""},
		{`ALTER SOURCE shop SET (slot.name = 'x')`, "0A000", "slot.name"},
		{`DROP SOURCE shop`, "2BP01", "table t"},
		{p.source("second", "postgres", ", slot.name = 'No'"), "22023", "slot.name"},
		{p.source("second", "postgres", ", topic = 'x'"), "22023", "topic"},
		{p.source("second", "postgres", ", slot.name = '"+p.up(`SELECT slot_name` + ownSlot)[0]+"'"), "55006", "slot"},
		{p.source("second", "postgres", ", publication.name = '"+p.up(`SELECT pubname FROM pg_publication`)[0]+"'"), "42710", "belongs to another source"},
		{`CREATE CONNECTION c WITH (type = 'postgres', hostname = 'host=db password=hidden')`, "22023", "one name"},
		{strings.Replace(p.source("second", "postgres", ""), "WITH", "(id int) WITH", 1), "42P17", "no columns"},
	} {
		p.refused(c.statement, c.code, c.words)
	}
	p.want(`SELECT name FROM weir.sources ORDER BY name`, "shop", "t")
	// To have published the table with no key would have made this fail.
	sameRows(t, "published", p.up(`UPDATE heap SET n = 1; SELECT tablename FROM pg_publication_tables`), []string{"t"})

	p.weir.Exec(`CREATE SCHEMA mirror`)
	p.weir.Exec(`IMPORT FOREIGN SCHEMA public EXCEPT (heap, brief, mixed) FROM SERVER shop INTO mirror`)
	p.noticed(`column "twice" of public.priced is generated`)
	p.weir.Exec(from("(*)", `public."Odd.""name"`))
	p.up(`UPDATE "Odd.""name" SET "a b" = 2; UPDATE t SET n = 0`)
	p.agree(allOfT)
	p.want(`TABLE x UNION ALL TABLE mirror."Odd.""name"`, "2|x", "2|x")
	p.want(`SELECT sum(n) FROM mirror.t`, "0")

	p.weir.Exec(`CREATE ROLE visitor; GRANT ALL ON SCHEMA public TO visitor; SET ROLE visitor`)
	p.refused(`CREATE TABLE y (*) FROM shop TABLE 'other'`, "42501", "owner")
}

func TestAPublicationAndASlotOfTheUsers(t *testing.T) {
	p := newPair(t, startPostgres(t), twoTables+`CREATE PUBLICATION "My pub" FOR TABLE other WHERE (id > 0) WITH (publish = 'insert');
		CREATE TABLE parts (id int PRIMARY KEY) PARTITION BY HASH (id); CREATE TABLE part PARTITION OF parts FOR VALUES WITH (MODULUS 1, REMAINDER 0)`)
	p.up(`SELECT pg_create_logical_replication_slot('mine', 'pgoutput')`)
	source := p.source("shop", "postgres", ", slot.name = 'mine', publication.name = 'My pub'")
	p.obey(source, "55000")
	p.weir.Exec(source)
	p.noticed(`replication slot "mine" exists`)
	p.refused(`CREATE TABLE other (*) FROM shop TABLE 'other'`, "0A000", "row filter")
	for range 2 { // The table, and publishing by the root.
		p.obey(`CREATE TABLE parts (*) FROM shop TABLE 'parts'`, "55000")
	}
	p.weir.Exec(`CREATE TABLE parts (*) FROM shop TABLE 'parts'`)
	p.refused(`CREATE TABLE part (*) FROM shop TABLE 'part'`, "55000", "is a partition")
	p.up(`INSERT INTO parts VALUES (1)`)
	p.agree(`TABLE parts`)

	// What the publication leaves out for a while is made up for.
	p.weir.Exec(`ALTER SOURCE shop PAUSE`)
	p.refused(strings.Replace(source, "shop", "second", 1), "55006", "slot")
	for _, step := range []string{`ALTER PUBLICATION "My pub" DROP TABLE parts`, `INSERT INTO parts VALUES (2)`, `ALTER PUBLICATION "My pub" ADD TABLE parts`} {
		p.up(step)
	}
	p.weir.Exec(`ALTER SOURCE shop RESUME`)
	p.agree(`SELECT * FROM parts ORDER BY id`)
	p.weir.Exec(`DROP SOURCE shop CASCADE`)
	sameRows(t, "what is left", p.up(madeUpstream), []string{"publication"})
}

func TestTheLogDoesNotPileUp(t *testing.T) {
	postgres := startPostgres(t)
	p := replicating(t, postgres, twoTables+`CREATE TABLE busy (n int)`, "t", "other")
	const megabytes = 1 << 20
	retained := func() int {
		p.up(`SELECT pg_log_standby_snapshot()`) // The server does this every 15 seconds. A slot lets go only up to such a record.
		bytes, _ := strconv.Atoi(p.weir.Rows(`SELECT coalesce(retained_bytes, -1) FROM weir.sources WHERE name = 'shop'`)[0])
		return bytes
	}
	p.weir.Exec(`ALTER SOURCE shop PAUSE`)
	p.up(`INSERT INTO busy SELECT generate_series(1, 100000)`)
	eventually(t, "the log that is kept is shown", func() bool { return retained() > 4*megabytes })
	p.weir.Exec(`ALTER SOURCE shop RESUME`)
	eventually(t, "the log is let go with no change of a table", func() bool { bytes := retained(); return bytes >= 0 && bytes < megabytes })

	// The database shuts down in good order, which it does only once its readers have confirmed all.
	p.up(`INSERT INTO busy VALUES (1); UPDATE t SET n = 0`)
	postgres.Stop()
	p.refused(`FLUSH`, "08006", `source "shop"`)
	eventually(t, "the source is retrying", func() bool {
		return p.weir.Rows(`SELECT status FROM weir.sources WHERE name = 'shop'`)[0] == "retrying"
	})
	postgres.Start()
	p.reconnect()
	p.up(`UPDATE t SET n = 1 WHERE id = 1`)
	p.agree(allOfT)

	p.up(`ALTER TABLE other RENAME TO renamed`)
	p.weir.Exec(`DROP TABLE other`)
	sameRows(t, "published", p.up(`SELECT tablename FROM pg_publication_tables`), []string{"t"})
	p.weir.Exec(`DROP SOURCE shop CASCADE`)
	sameRows(t, "what is left", p.up(madeUpstream), nil)
}

func TestASlotIsDroppedOnceItsServerIsBack(t *testing.T) {
	postgres := startPostgres(t)
	p := replicating(t, postgres, twoTables, "t")
	postgres.Crash()
	p.weir.Exec(`DROP SOURCE shop CASCADE`)
	p.noticed("pg_drop_replication_slot")
	must(t, p.weir.Stop())
	postgres.Start()
	p.reconnect()
	sameRows(t, "what is left", p.up(madeUpstream), []string{"slot", "publication"})
	p.weir.Restart()
	eventually(t, "the slot is dropped", func() bool { return len(p.up(madeUpstream)) == 0 })
}

func TestABatch(t *testing.T) {
	p := newPair(t, startPostgres(t), twoTables)
	binary, err := process.Build(t.Context(), t.TempDir())
	must(t, err)
	run := func(more string, flags ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), binary, append([]string{"run", "--format", "csv", "-"}, flags...)...)
		cmd.Stdin = strings.NewReader(p.source("shop", "postgres", "") + `; IMPORT FOREIGN SCHEMA public FROM SERVER shop INTO public; SELECT sum(n) FROM t` + more)
		out, err := cmd.Output()
		return string(out), err
	}
	// A temporary folder takes its slot with it, also when the script fails.
	for _, more := range []string{``, `; TABLE absent`} {
		if out, err := run(more); out != "sum\n5050\n" || (err != nil) != (more != "") {
			t.Fatalf("%q, %v", out, err)
		}
		sameRows(t, "what is left", p.up(madeUpstream), nil)
	}
	data := t.TempDir()
	for _, want := range []string{"sum\n5050\n", "sum\n5150\n"} {
		if out, err := run(``, "--data", data); out != want || err != nil {
			t.Fatalf("%q, %v", out, err)
		}
		p.up(`UPDATE t SET n = n + 1`)
	}
}

func TestACancelledCreateLeavesNothing(t *testing.T) {
	postgres := startPostgres(t)
	p := newPair(t, postgres, twoTables)
	writer := postgres.Connect(t, p.database)
	write := func(statement string) {
		_, err := writer.Exec(t.Context(), statement)
		must(t, err)
	}
	// A slot waits for the transactions that are writing.
	write(`BEGIN; UPDATE other SET n = 1`)
	p.weir.Exec(`SET statement_timeout = '500ms'`)
	p.refused(p.source("shop", "postgres", ""), "57014")
	eventually(t, "the slot is dropped", func() bool { return len(p.up(madeUpstream)) == 0 })
	write(`COMMIT`)
	p.weir.Exec(`RESET statement_timeout`)
	p.weir.Exec(p.source("shop", "postgres", ""))
	write(`BEGIN; UPDATE other SET n = 2`)
	p.weir.Exec(`SET statement_timeout = '500ms'`)
	p.refused(`CREATE TABLE t (*) FROM shop TABLE 't'`, "57014")
	p.weir.Exec(`RESET statement_timeout`)
	p.want(`SELECT name FROM weir.sources`, "shop")
	eventually(t, "the snapshot's slot is dropped", func() bool { return len(p.up(madeUpstream)) == 2 })
}

func TestALostLogStopsTheSourceUntilResync(t *testing.T) {
	postgres := startPostgres(t)
	whilePaused := func(do func(p *pair)) func(*pair) {
		return func(p *pair) {
			p.weir.Exec(`ALTER SOURCE shop PAUSE`)
			eventually(p.t, "the slot is free", func() bool { return p.up(`SELECT active` + ownSlot)[0] == "f" })
			p.up(`UPDATE t SET n = -1 WHERE id = 1`)
			do(p)
			p.weir.Exec(`ALTER SOURCE shop RESUME`)
		}
	}
	for _, c := range []struct {
		name, cause string
		lose        func(*pair)
	}{
		{"dropped", "no longer exists", whilePaused(func(p *pair) { p.up(`SELECT pg_drop_replication_slot(slot_name)` + ownSlot) })},
		{"advanced", "has gone on to", whilePaused(func(p *pair) { p.up(`SELECT pg_replication_slot_advance(slot_name, pg_current_wal_lsn())` + ownSlot) })},
		{"with no publication", "publication", whilePaused(func(p *pair) { p.up(`DROP PUBLICATION ` + p.up(`SELECT pubname FROM pg_publication`)[0]) })},
		{"with a publication made anew", "publication", whilePaused(func(p *pair) {
			name := p.up(`SELECT pubname FROM pg_publication`)[0]
			for _, step := range []string{`DROP PUBLICATION ` + name, `UPDATE t SET n = -1 WHERE id = 1`, `CREATE PUBLICATION ` + name + ` FOR TABLE t, other`} {
				p.up(step)
			}
			// Weir's mark goes back on it, as it would in a dump.
			p.up(`COMMENT ON PUBLICATION ` + name + ` IS 'Made by Weir for the replication slot ` + name + `'`)
		})},
		{"invalidated", "max_slot_wal_keep_size", whilePaused(func(p *pair) {
			for _, step := range []string{`ALTER SYSTEM SET max_slot_wal_keep_size = 0`, `SELECT pg_reload_conf()`} {
				p.up(step)
			}
			eventually(p.t, "the slot is lost", func() bool {
				p.up(`SELECT pg_logical_emit_message(true, 'a', 'b'::text), pg_switch_wal(); CHECKPOINT`)
				return p.up(`SELECT wal_status` + ownSlot)[0] == "lost"
			})
			for _, step := range []string{`ALTER SYSTEM RESET max_slot_wal_keep_size`, `SELECT pg_reload_conf()`} {
				p.up(step)
			}
		})},
		{"on another timeline", "timeline 2", whilePaused(func(p *pair) {
			postgres.Stop()
			must(p.t, os.WriteFile(filepath.Join(postgres.Dir, "data", "standby.signal"), nil, 0o644))
			postgres.Start()
			p.reconnect()
			p.up(`SELECT pg_promote()`)
		})},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := replicating(t, postgres, twoTables, "t", "other")
			const view = `SELECT sum(t.n + other.n) AS total FROM t, other`
			p.weir.Exec(`CREATE MATERIALIZED VIEW v AS ` + view + `; CREATE MATERIALIZED VIEW history AS SELECT count(*) FROM changes(t)`)
			c.lose(p)
			p.up(`UPDATE other SET n = 5; DELETE FROM t WHERE id = 2; ALTER TABLE other ADD extra int DEFAULT 3`)
			p.refused(`FLUSH`, "72000", `source "shop"`, c.cause, "RESYNC")
			p.want(`SELECT DISTINCT status FROM weir.sources`, "failed")
			p.want(`TABLE v`, "5050")

			p.weir.Exec(`ALTER TABLE t RESYNC`)
			p.want(`TABLE history`, "103")
			p.up(`UPDATE other SET n = 6`)
			p.agree(allOfT, `TABLE other`)
			sameRows(t, "v", p.weir.Rows(`TABLE v`), p.up(view))
			p.weir.Exec(`DROP SOURCE shop CASCADE`)
			sameRows(t, "what is left", p.up(madeUpstream), nil)
		})
	}
}

// A copy of the server's disk has its identity, its timeline and its slot.
func TestAServerThatIsPutBackIsNoticed(t *testing.T) {
	postgres := startPostgres(t)
	p := replicating(t, postgres, twoTables, "t")
	offline := func(command ...string) {
		postgres.Stop()
		must(t, postgres.Command(command[0], command[1:]...).Run())
		postgres.Start()
		p.reconnect()
	}
	for _, c := range []struct{ lost, since, cause string }{
		{`UPDATE t SET n = n + 1`, `SELECT`, "log ends at"},
		{`UPDATE t SET n = n + 1`, `SELECT pg_switch_wal()`, "not the one that was applied"},
		{`SELECT`, `BEGIN; DELETE FROM t WHERE id = 1; COMMIT; SELECT pg_switch_wal()`, "not the one that was applied"},
	} {
		offline("cp", "-a", "data", "disk")
		p.up(`SELECT pg_logical_emit_message(false, 'filler', repeat('x', 1000000))`)
		p.up(c.lost)
		p.agree(allOfT)
		must(t, p.weir.Stop())
		offline("sh", "-c", "rm -r data && mv disk data")
		p.up(c.since)
		p.weir.Restart()
		p.refused(`FLUSH`, "72000", c.cause)

		p.up(`SELECT pg_switch_wal()`)
		p.weir.Restart()
		p.refused(`FLUSH`, "72000")
		p.weir.Exec(`ALTER SOURCE shop RESYNC`)
		p.agree(allOfT)
	}
}

func TestARestoredFolderLeavesTheSlotAlone(t *testing.T) {
	p := replicating(t, startPostgres(t), twoTables, "t")
	p.weir.Exec(`BACKUP TO 'backup'`)
	restore := func() *pair {
		dir := filepath.Join(t.TempDir(), "data")
		must(t, engine.Restore(filepath.Join(p.weir.Options.Files, "backup"), dir, slog.Default()))
		return &pair{t: t, postgres: p.postgres, database: p.database, upstream: p.upstream, weir: server.Start(t, engine.Options{Dir: dir})}
	}
	p.up(`UPDATE t SET n = 0`)
	p.agree(allOfT)

	restored := restore()
	restored.want(`SELECT DISTINCT status FROM weir.sources`, "paused")
	restored.want(`FLUSH; SELECT sum(n) FROM t`, "5050")
	restored.refused(`ALTER TABLE t RESYNC`, "55000", "RESUME")
	restored.weir.Exec(`DROP TABLE t; DROP SOURCE shop`)
	p.up(`UPDATE t SET n = 1`)
	p.agree(allOfT)

	// Even a copy that has been told to take over does not take the slot from a server that is reading it.
	restored = restore()
	restored.weir.Exec(`ALTER SOURCE shop RESUME`)
	restored.refused(`ALTER SOURCE shop RESYNC`, "72000", "another server is reading")
	restored.weir.Exec(`DROP SOURCE shop CASCADE`)
	p.up(`UPDATE t SET n = 2`)
	p.agree(allOfT)

	// The original has confirmed more than the backup holds.
	must(t, p.weir.Stop())
	restored = restore()
	restored.weir.Exec(`ALTER SYSTEM RESUME`)
	restored.refused(`FLUSH`, "72000", "backup")
	restored.weir.Exec(`ALTER SOURCE shop RESYNC`)
	restored.agree(allOfT)
}

func TestOtherTablesGoOnWhileOneIsCopied(t *testing.T) {
	postgres := startPostgres(t)
	p := replicating(t, postgres, twoTables+`CREATE TABLE slow (id int PRIMARY KEY, n int, body text);
		INSERT INTO slow SELECT g, g, CASE WHEN g < 5 THEN `+large+` END FROM generate_series(1, 1000) g`, "t")
	writer := postgres.Connect(t, p.database)
	_, err := writer.Exec(t.Context(), `BEGIN; UPDATE other SET n = 1`)
	must(t, err)
	created := p.background(`CREATE TABLE slow (*) FROM shop TABLE 'slow'`)
	eventually(t, "the table exists", func() bool { return len(p.weir.Rows(`SELECT relname FROM pg_class WHERE relname = 'slow'`)) == 1 })
	p.want(`SELECT name FROM weir.sources WHERE status = 'backfilling'`, "slow")
	p.refused(`TABLE slow`, "55000", "still being copied")
	blocker := fmt.Sprint("process ", writer.PgConn().PID())
	eventually(t, "the open transaction is named", func() bool {
		return strings.Contains(p.weir.Rows(`SELECT error FROM weir.sources WHERE name = 'slow'`)[0], blocker)
	})

	// These changes come before the snapshot, beside it and after it.
	ctx, stop := context.WithCancel(t.Context())
	changer, changed := postgres.Connect(t, p.database), make(chan error)
	go func() {
		var err error
		for n := 1; ctx.Err() == nil && err == nil; n++ {
			_, err = changer.Exec(context.Background(), fmt.Sprintf(`UPDATE t SET n = n + 1 WHERE id = 1; UPDATE slow SET id = -id, n = n + 1 WHERE abs(id) < 5;
				DELETE FROM slow WHERE id = %d; INSERT INTO slow VALUES (1000 + %[1]d, 0)`, n+5))
			time.Sleep(time.Millisecond)
		}
		changed <- err
	}()
	eventually(t, "the other table goes on", func() bool { return p.weir.Rows(`SELECT n > 50 FROM t WHERE id = 1`)[0] == "t" })
	_, err = writer.Exec(t.Context(), `COMMIT`)
	must(t, err)
	must(t, created())
	p.noticed(blocker)
	for range 5 {
		p.want(`SELECT t.n = slow.n, length(body) FROM t, slow WHERE t.id = 1 AND abs(slow.id) = 1`, "t|12800")
		p.weir.Exec(`ALTER TABLE slow RESYNC`)
	}
	stop()
	must(t, <-changed)
	p.agree(`SELECT * FROM slow ORDER BY id`)
}
