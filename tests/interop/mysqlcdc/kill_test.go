package mysqlcdc

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/tests/rig/database"
	"github.com/weirdb/weir/tests/rig/process"
	"github.com/weirdb/weir/tests/rig/server"
)

const (
	memoryMiB = 384
	accounts  = 50
	// balance is zero after every transaction.
	balance = `SELECT (SELECT sum(amount) FROM accounts) + (SELECT amount FROM entered) + (SELECT coalesce(sum(amount), 0) FROM tips)`
)

// kinds has a column of each type: a random value, and the expressions of c that print it alike in MySQL and in Weir.
var kinds = []struct{ definition, value, inMySQL, inWeir string }{
	{"tinyint", "rand() * 254 - 127", "c", "c"},
	{"smallint unsigned", "rand() * 65535", "c", "c"},
	{"mediumint", "rand() * -8e6", "c", "c"},
	{"int unsigned", "rand() * 4e9", "c", "c"},
	{"bigint unsigned", "18446744073709551615 - cast(rand() * 1e9 AS unsigned)", "c", "c"},
	{"decimal(30, 10)", "rand() * 1e15 - 5e14", "c", "c"},
	{"float", "rand() + 1", "cast(c AS double)", "c::float8"},
	{"double", "rand() + 1", "c", "c"},
	{"bit(1)", "rand() < 0.5", "c + 0", "c::int"},
	{"bit(16)", "256 * 16 + floor(rand() * 6e4)", "lower(hex(c))", "encode(c, 'hex')"},
	{"year", "1901 + rand() * 200", "c", "c"},
	{"date", "'1000-01-01' + INTERVAL rand() * 1e6 DAY", "c", "c"},
	{"datetime(6)", "'1900-01-01' + INTERVAL rand() * 5e15 MICROSECOND", "c", "to_char(c, 'YYYY-MM-DD HH24:MI:SS.US')"},
	{"timestamp(3) NULL", "from_unixtime(1 + rand() * 2e9)", "floor(unix_timestamp(c) * 1000)", "(extract(epoch FROM c) * 1000)::bigint"},
	{"time", "sec_to_time(floor(rand() * 6e6 - 3e6))", "c", "c"},
	{"char(8)", "concat(left(uuid(), 3), '😀  ')", "c", "c"},
	{"varchar(40) charset latin1", "concat('é€', uuid())", "c", "c"},
	{"text charset sjis", "repeat('表', 1 + rand() * 300)", "c", "c"},
	{"binary(6)", "random_bytes(3)", "lower(hex(c))", "encode(c, 'hex')"},
	{"blob", "random_bytes(1 + rand() * 900)", "md5(c)", "md5(c)"},
	{"enum('a', 'b', 'd')", "1 + floor(rand() * 3)", "c", "c"},
	{"set('x', 'y', 'z')", "floor(rand() * 8)", "c", "c"},
	{"json", "json_object('n', floor(rand() * 1e6), 'list', json_array(uuid(), NULL))", "c", "c"},
	{"point", "point(rand(), rand())", "to_base64(st_aswkb(c))", "c ->> 'wkb'"},
}

// ofKinds joins one text for each of the kinds, in which c stands for the column.
func ofKinds(text func(i int) string) string {
	var all []string
	for i := range kinds {
		all = append(all, column.ReplaceAllString(text(i), fmt.Sprint("k", i)))
	}
	return strings.Join(all, ", ")
}

var column = regexp.MustCompile(`\bc\b`)

// A victim is a Weir that is killed and started again on one folder.
type victim struct {
	t            *testing.T
	binary, data string
	server       *process.Server
	url          atomic.Pointer[string]
	log          bytes.Buffer
	peakBytes    int64
}

func startVictim(t *testing.T) *victim {
	binary, err := process.Build(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	v := &victim{t: t, binary: binary, data: t.TempDir()}
	v.start()
	t.Cleanup(func() {
		v.kill()
		if t.Failed() {
			t.Logf("Weir's log ends:\n%s", v.log.Bytes()[max(0, v.log.Len()-4000):])
		}
	})
	return v
}

func (v *victim) start() {
	var err error
	v.server, err = process.Serve(v.t.Context(), v.binary, &v.log, "--data", v.data, "--memory", fmt.Sprint(memoryMiB, "MiB"))
	if err != nil {
		v.t.Fatal(err)
	}
	v.url.Store(&v.server.URL)
}

func (v *victim) kill() {
	if usage, err := v.server.Usage(); err == nil {
		v.peakBytes = max(v.peakBytes, usage.PeakBytes)
	}
	v.server.Kill()
}

// query runs a statement on a connection of its own. It may be called from any goroutine.
func (v *victim) query(ctx context.Context, statement string) ([]string, error) {
	conn, err := pgx.Connect(ctx, *v.url.Load())
	if err != nil {
		return nil, err
	}
	defer conn.Close(context.Background())
	return server.Query(ctx, conn, statement)
}

func (v *victim) rows(statement string) []string {
	v.t.Helper()
	rows, err := v.query(v.t.Context(), statement)
	if err != nil {
		v.t.Fatalf("%s: %v", statement, err)
	}
	return rows
}

// flush waits out the failures that MySQL's last crash has caused.
func (v *victim) flush() {
	v.t.Helper()
	eventually(v.t, "FLUSH succeeds", func() bool {
		_, err := v.query(v.t.Context(), "FLUSH")
		if err != nil && server.Code(err) != "08006" {
			v.t.Fatal(err)
		}
		return err == nil
	})
}

// transfer commits, or else rolls back, a few random transactions that keep the balance. A failure means that MySQL is down.
func transfer(mysql *database.MySQL) {
	session, err := mysql.TrySession("shop")
	if err != nil {
		return
	}
	defer session.Close()
	for range 10 {
		amount, id := rand.IntN(100), rand.IntN(200)
		credit := []string{
			fmt.Sprintf("UPDATE accounts SET amount = amount + %d WHERE id = %d", amount, 1+rand.IntN(accounts)),
			fmt.Sprintf("INSERT INTO tips (amount) VALUES (%d)", amount),
		}[rand.IntN(2)]
		other := []string{
			fmt.Sprintf("INSERT INTO kinds SET id = %d, %s ON DUPLICATE KEY UPDATE k0 = NULL", id, ofKinds(func(i int) string { return "c = " + kinds[i].value })),
			fmt.Sprintf("UPDATE IGNORE kinds SET id = id + 1 WHERE id = %d", id),
			fmt.Sprintf("DELETE FROM kinds WHERE id = %d", id),
			"UPDATE tips SET seen = seen + 1 ORDER BY seen LIMIT 2",
		}[rand.IntN(4)]
		debit := fmt.Sprintf("UPDATE accounts SET amount = amount - %d WHERE id = %d", amount, 1+rand.IntN(accounts))
		if session.Exec("BEGIN", credit, other, debit, []string{"COMMIT", "COMMIT", "ROLLBACK"}[rand.IntN(3)], "DO sleep(0.01)") != nil {
			return
		}
	}
}

// enter returns a transaction that adds rows to entries, and takes their sum from the account that no transfer uses.
func enter(rows int) string {
	return fmt.Sprintf(`BEGIN; SELECT coalesce(max(id), 0) INTO @last FROM entries;
		INSERT INTO entries (id, amount) SELECT @last + 1000 * a.n + b.n + 1, 1 FROM n a STRAIGHT_JOIN n b WHERE a.n < %d ORDER BY 1;
		UPDATE accounts SET amount = amount - %d WHERE id = 0; COMMIT`, rows/1000, rows)
}

// alter returns the statement with a number, of a series in which each column is added, widened and dropped.
func alter(step int) string {
	table, name := []string{"accounts", "tips", "kinds"}[step/3%3], fmt.Sprint("x", step/3)
	return "ALTER TABLE " + table + []string{
		" ADD " + name + []string{" int", " int DEFAULT 7", " int NOT NULL"}[rand.IntN(3)] + " FIRST",
		" MODIFY " + name + " bigint AFTER amount",
		" ADD " + name + "_kept int DEFAULT 3, DROP " + name,
	}[step%3]
}

// killInSnapshot runs a statement that copies entries, and calls kill while MySQL sends the rows. It reports false if it has missed that moment.
func killInSnapshot(t *testing.T, mysql *database.MySQL, weir *victim, statement string, kill func()) bool {
	defer weir.flush()
	watcher, ended := mysql.Session(t, "shop"), make(chan error, 1)
	go func() {
		_, err := weir.query(t.Context(), statement)
		ended <- err
	}()
	for len(ended) == 0 {
		copying, err := watcher.Finds("SELECT 1 FROM information_schema.processlist WHERE user = 'weir' AND info LIKE 'SELECT `id`%entries`'")
		if err != nil {
			t.Fatal(err)
		}
		if copying {
			kill()
			return true
		}
		time.Sleep(time.Millisecond)
	}
	if err := <-ended; err != nil {
		t.Fatal(err)
	}
	return false
}

func TestKillsOfBothSidesTearNothing(t *testing.T) {
	mysql, weir := startMySQL(t), startVictim(t)
	up := func(script string) []string { return mysql.Rows("USE shop; " + script) }
	up(fmt.Sprintf(`CREATE TABLE n (n int PRIMARY KEY);
		INSERT INTO n WITH RECURSIVE c (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM c WHERE n < 999) TABLE c;
		CREATE TABLE accounts (id int PRIMARY KEY, amount bigint); INSERT INTO accounts SELECT n, 0 FROM n WHERE n <= %d;
		CREATE TABLE entries (id int PRIMARY KEY, amount int);
		CREATE TABLE tips (amount int, seen int DEFAULT 0);
		CREATE TABLE kinds (id int PRIMARY KEY, amount int, %s);
		%s`, accounts, ofKinds(func(i int) string { return "c " + kinds[i].definition }), enter(300_000)))
	weir.rows(createSource(mysql))
	weir.rows("IMPORT FOREIGN SCHEMA shop LIMIT TO (accounts, tips, kinds) FROM SERVER shop INTO public")

	var balanced atomic.Int64
	read := func(query string) func(context.Context) {
		return func(ctx context.Context) {
			rows, err := weir.query(ctx, query)
			// Weir may be down, a relation may not be there yet, or a table may be being filled.
			if code := server.Code(err); code != "" && code != "42P01" && code != "55000" && ctx.Err() == nil {
				t.Errorf("%s: %v", query, err)
			}
			if err == nil && (len(rows) != 1 || rows[0] != "0") {
				t.Errorf("%s gives %v", query, rows)
			}
			if err == nil {
				balanced.Add(1)
			}
			time.Sleep(30 * time.Millisecond)
		}
	}
	write := func(context.Context) { transfer(mysql) }
	stop := keepDoing(t, write, write, read("TABLE balance"), read(balance))

	killWeir := func() {
		weir.kill()
		weir.start()
	}
	killMySQL := func() {
		mysql.Crash()
		mysql.Start()
	}
	const resync = "ALTER TABLE entries RESYNC"
	caught := killInSnapshot(t, mysql, weir, "CREATE TABLE entries (*) FROM shop TABLE 'entries'", killWeir)
	eventually(t, "Weir is killed in a snapshot", func() bool { return caught || killInSnapshot(t, mysql, weir, resync, killWeir) })
	eventually(t, "MySQL is killed in a snapshot", func() bool { return killInSnapshot(t, mysql, weir, resync, killMySQL) })
	weir.rows("CREATE MATERIALIZED VIEW entered AS SELECT sum(amount) AS amount FROM entries")
	weir.rows("CREATE MATERIALIZED VIEW balance AS " + balance)

	sizes := []int{1000, 1000, 5000, 20_000, 1_000_000, 1000, 1000, 50_000, 1000}
	kills := []func(){killWeir, killWeir, killWeir, killWeir, killWeir, killMySQL, killMySQL, weir.flush, weir.flush}
	rand.Shuffle(len(kills), func(i, j int) { kills[i], kills[j] = kills[j], kills[i] })
	for step, rows := range sizes {
		up(enter(rows) + "; " + alter(step))
		time.Sleep(rand.N(500 * time.Millisecond))
		kills[step]()
	}
	weir.flush()
	before := balanced.Load()
	eventually(t, "the balance is read", func() bool { return balanced.Load() > before })
	stop()
	weir.flush()

	for _, query := range []string{
		"SELECT * FROM accounts ORDER BY id",
		"SELECT * FROM tips ORDER BY amount, seen",
		"SELECT count(*), sum(id), sum(amount) FROM entries",
		"SELECT id, x2_kept FROM kinds ORDER BY id",
	} {
		sameRows(t, query, weir.rows(query), up(query))
	}
	want := up("SELECT id, " + ofKinds(func(i int) string { return kinds[i].inMySQL }) + " FROM kinds ORDER BY id")
	sameRows(t, "kinds", weir.rows("SELECT id, "+ofKinds(func(i int) string { return kinds[i].inWeir })+" FROM kinds ORDER BY id"), want)
	if len(want) < 10 {
		t.Errorf("kinds has only %d rows", len(want))
	}
	weir.kill()
	t.Logf("%d reads were in balance, and memory peaked at %d MiB", balanced.Load(), weir.peakBytes>>20)
	if weir.peakBytes > memoryMiB<<20 {
		t.Errorf("memory peaked at %d MiB", weir.peakBytes>>20)
	}
}
