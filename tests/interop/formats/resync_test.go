package formats_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

// noticesOf runs a statement, and returns the messages of its notices.
func noticesOf(s *server.Server, statement string) (messages []string) {
	s.OnNotice = func(n *pgconn.Notice) { messages = append(messages, n.Message) }
	defer func() { s.OnNotice = nil }()
	s.Exec(statement)
	return messages
}

// alter changes the table, and checks part of each notice.
func (x *table) alter(change string, notices ...string) *table {
	x.t.Helper()
	if got := noticesOf(x.Server, "ALTER TABLE "+x.name+" "+change); !slices.EqualFunc(got, notices, strings.Contains) {
		x.t.Errorf("%s gives the notices %q, and should tell of %q", change, got, notices)
	}
	return x
}

func (x *table) add(column string) *table {
	x.t.Helper()
	return x.alter("ADD "+column, "RESYNC")
}

// trim deletes the messages of a partition before an offset.
func (x *table) trim(partition int32, before int64) *table {
	x.t.Helper()
	var offsets kadm.Offsets
	offsets.Add(kadm.Offset{Topic: x.name, Partition: partition, At: before})
	_, err := kadm.NewClient(x.client).DeleteRecords(x.t.Context(), offsets)
	must(x.t, err)
	return x
}

func wantRows(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("\n got %.2000q\nwant %.2000q", got, want)
	}
}

const bodiless = "id int PRIMARY KEY, n int"

func update(id int, body string, n int, source ...string) string {
	return keyOf(id) + "^" + pg("u", "", document(id, body, n), source...)
}

func TestResyncFillsAnAddedColumn(t *testing.T) {
	r := newRig(t)
	one, newer, two := document(1, `"old"`, 0), document(1, `"new"`, 1), document(2, `"two"`, 2)
	maxwell := func(kind, row string) string {
		return `^{"database":"d","table":"t","type":"` + kind + `","data":` + row + `}`
	}
	canal := func(kind, row string) string { return maxwell(kind, "["+row+"]") }
	for format, messages := range map[string][]string{
		"PLAIN":    {"^" + one, "^" + two, "^" + newer},
		"UPSERT":   {"1^" + one, "2^" + two, "3^" + document(3, "null", 3), "3^", "1^" + newer},
		"DEBEZIUM": {insert(9, "gone"), "^" + pg("t", "", ""), insert(1, "old"), update(2, `"two"`, 2), update(1, `"new"`, 1)},
		"MAXWELL":  {maxwell("insert", one), maxwell("insert", two), maxwell("update", newer)},
		"CANAL":    {canal("INSERT", one+","+two), canal("UPDATE", newer)},
	} {
		t.Run(format, func(t *testing.T) {
			x := r.table(t, bodiless, format).send(messages...).has("1|1", "2|2")
			x.add("body text").has("1|1|NULL", "2|2|NULL").alter("RESYNC").holds("1|1|new", "2|2|two")
		})
	}
}

func TestResyncSendsOnlyTheDifference(t *testing.T) {
	x := newRig(t).table(t, bodiless+", dropped int, at timestamptz AS proctime()", "PLAIN")
	x.send(`^{"id":1,"n":1,"dropped":1,"b":"x"}`, `^{"id":2,"n":2,"dropped":2}`).Exec("FLUSH")
	times := x.Rows("SELECT at FROM t1 ORDER BY id")
	x.alter("DROP dropped").add("body text FIELD 'b'")
	x.Exec("CREATE MATERIALIZED VIEW seen AS SELECT id, count(*) FROM changes(t1) GROUP BY id; CREATE INDEX ON t1 (body)")
	x.alter("PAUSE").alter("RESYNC").alter("RESYNC").Restart()
	wantRows(t, x.Rows("SELECT * FROM seen ORDER BY id"), "1|3", "2|1")
	wantRows(t, x.Rows("SELECT id FROM t1 WHERE body = 'x'"), "1")
	wantRows(t, x.Rows("SELECT at FROM t1 ORDER BY id"), times...)
}

func TestResyncAfterMessagesAreGone(t *testing.T) {
	r := newRig(t)
	t.Run("their rows are kept", func(t *testing.T) {
		x := r.table(t, bodiless, "DEBEZIUM").send(insert(1, "a"), insert(2, "b"), insert(3, "c"), insert(4, "d"), update(3, toast, 5))
		x.has("1|0", "2|0", "3|5", "4|0").add("body text").trim(0, 3)
		x.alter("RESYNC", "2 rows whose last message", "1 row with a value").holds("1|0|NULL", "2|0|NULL", "3|5|NULL", "4|0|d")
		x.trim(0, 5).alter("RESYNC", "4 rows whose last message").holds("1|0|NULL", "2|0|NULL", "3|5|NULL", "4|0|d")
	})
	t.Run("a value that was left out stays", func(t *testing.T) {
		x := r.table(t, "id int PRIMARY KEY, body text", "DEBEZIUM").send(insert(1, "long"), update(1, toast, 5)).has("1|long")
		x.add("n int").trim(0, 1).alter("RESYNC").holds("1|long|5")
	})
	t.Run("an older message is left in another partition", func(t *testing.T) {
		x := r.topic(t, 2).create(bodiless, "PLAIN").sendTo(1, "^"+document(1, `"old"`, 1)).has("1|1")
		x.sendTo(0, "^"+document(1, `"new"`, 2)).has("1|2").add("body text").trim(0, 1)
		x.alter("RESYNC", "1 row whose last message").holds("1|2|NULL")
	})
}

func TestResyncFollowsUnchangedValues(t *testing.T) {
	r := newRig(t)
	remove, tombstone, create := keyChange(1, 2, 7, 100)
	removeAgain, _, createAgain := keyChange(2, 3, 8, 200)
	for name, messages := range map[string][]string{
		"updates":              {insert(3, "short"), update(3, `"long"`, 1), update(3, toast, 2), update(3, toast, 8)},
		"a key in one event":   {insert(3, "earlier"), keyOf(3) + "^", insert(1, "long"), "^" + pg("u", keyOf(1), document(3, toast, 8))},
		"a key, twice":         {insert(1, "long"), remove, tombstone, create, update(2, toast, 1), removeAgain, createAgain},
		"a key, in a repeat":   {insert(1, "long"), remove, create, remove, create, removeAgain, createAgain},
		"a key with no header": {insert(1, "long"), "^" + pg("d", keyOf(1), ""), keyOf(1) + "^", "^" + pg("c", "", document(3, toast, 8))},
	} {
		t.Run(name, func(t *testing.T) {
			r.table(t, bodiless, "DEBEZIUM").send(messages...).has("3|8").add("body text").alter("RESYNC").holds("3|8|long")
		})
	}
	t.Run("a key across partitions", func(t *testing.T) {
		x := r.topic(t, 2).sendTo(0, create, update(2, toast, 9)).sendTo(1, insert(1, "long"), remove, tombstone)
		x.create(bodiless, "DEBEZIUM").has("2|9").add("body text").alter("RESYNC").holds("2|9|long")
	})
}

func TestResyncBetweenTheHalvesOfAKeyChange(t *testing.T) {
	r := newRig(t)
	remove, _, create := keyChange(1, 2, 7, 100)
	t.Run("the old key has another row", func(t *testing.T) {
		x := r.table(t, bodiless, "DEBEZIUM").send(insert(1, "long"), remove, insert(1, "other")).has("1|0")
		x.add("body text").alter("RESYNC").send(create).has("1|0|other", "2|7|long")
	})
	t.Run("no stored row changes", func(t *testing.T) {
		x := r.topic(t, 2).create(bodiless, "DEBEZIUM").sendTo(1, insert(1, "long"), remove).has()
		x.add("body text").alter("RESYNC").Restart()
		x.sendTo(0, create).has("2|7|long")
	})
	t.Run("with no header", func(t *testing.T) {
		x := r.table(t, bodiless, "DEBEZIUM").send(insert(1, "long")).has("1|0").add("body text")
		x.send("^" + pg("d", keyOf(1), "")).has().alter("RESYNC")
		x.send("^" + pg("c", "", document(2, toast, 7))).has("2|7|long")
	})
}

func TestResyncKeepsTheWinnerAmongPartitions(t *testing.T) {
	x := newRig(t).topic(t, 2).create(bodiless, "PLAIN").sendTo(1, "^"+document(1, `"lost"`, 1)).has("1|1")
	late := record("^" + document(1, `"won"`, 2))
	late.Timestamp = time.Now().Add(-time.Hour)
	x.produce(late).has("1|2").add("body text").alter("RESYNC").holds("1|2|won")
}

func TestResyncAtAValueThatDoesNotFit(t *testing.T) {
	x := newRig(t).table(t, bodiless, "UPSERT").send("1^"+document(1, "5", 1), "2^"+document(2, "6", 1), "2^"+document(2, `"six"`, 2)).has("1|1", "2|2")
	x.add("body int")
	if _, err := server.Query(t.Context(), x.Conn, "ALTER TABLE t1 RESYNC"); server.Code(err) != "22000" || !strings.Contains(err.Error(), `column "body"`) {
		t.Errorf("got %v", err)
	}
	x.has("1|1|NULL", "2|2|NULL").skip().alter("RESYNC", "1 row whose last message").holds("1|1|5", "2|2|NULL")
}

func TestResyncIsRefusedInABlock(t *testing.T) {
	x := newRig(t).table(t, bodiless, "DEBEZIUM").send(insert(1, "a")).has("1|0")
	x.Exec("BEGIN; ALTER TABLE t1 ADD body text")
	if _, err := server.Query(t.Context(), x.Conn, "ALTER TABLE t1 RESYNC"); server.Code(err) != "25001" {
		t.Errorf("got %v", err)
	}
	x.Exec("ROLLBACK")
	x.holds("1|0")
}

func TestResyncOfFiles(t *testing.T) {
	s := server.Start(t, engine.Options{})
	write := func(name, text string) {
		must(t, os.WriteFile(filepath.Join(s.Options.Files, name), []byte(text), 0o600))
		s.Exec("FLUSH")
	}
	const with = " WITH (connector = 'file', path = '*.csv') FORMAT PLAIN ENCODE CSV"
	s.Exec("CREATE TABLE t (" + bodiless + ")" + with + "; CREATE TABLE keyless (id int)" + with)
	write("c.csv", "id,n,body\n4,4,d\n")
	write("b.csv", "id,n,body\n1,1,first\n2,2,b\n")
	write("a.csv", "\ufeffbody,id,n\r\nsecond,1,1\r\nc,3,3\r\n")
	must(t, os.Remove(filepath.Join(s.Options.Files, "c.csv")))
	s.Exec("ALTER TABLE t ADD body text")
	wantRows(t, noticesOf(s, "ALTER TABLE t RESYNC"), `table "t" has 1 row whose last message cannot be read again`)
	wantRows(t, s.Rows("SELECT * FROM t ORDER BY id"), "1|1|second", "2|2|b", "3|3|c", "4|4|NULL")

	wantRows(t, noticesOf(s, "ALTER TABLE keyless ADD body text"))
	if _, err := server.Query(t.Context(), s.Conn, "ALTER TABLE keyless RESYNC"); server.Code(err) != "0A000" {
		t.Errorf("a table with no key gave %v", err)
	}
}

// An upstreamTable writes random changes of documents as Debezium would. Each has the position of its last change as n.
type upstreamTable struct {
	random *rand.Rand
	rows   map[int]upstreamRow
	lsn    int
}

type upstreamRow struct {
	n    int
	body string
}

const upstreamKeys, upstreamPartitions = 3000, 3

func (u *upstreamTable) changes(count int) (records []*kgo.Record) {
	for range count {
		u.lsn++
		id, place := u.random.IntN(upstreamKeys), fmt.Sprint(`"lsn":`, u.lsn)
		row, exists := u.rows[id]
		var text string
		switch choice := u.random.IntN(10); {
		case exists && choice == 0:
			delete(u.rows, id)
			text = keyOf(id) + "^" + pg("d", keyOf(id), "", place)
		case exists && choice < 7:
			u.rows[id], text = upstreamRow{u.lsn, row.body}, update(id, toast, u.lsn, place)
		case exists && choice == 7:
			// Until the table has been refilled, this changes nothing in it.
			u.rows[id], text = upstreamRow{row.n, "NULL"}, update(id, "null", row.n, place)
		default:
			body := fmt.Sprintf("%0100d", u.lsn)
			u.rows[id], text = upstreamRow{u.lsn, body}, update(id, `"`+body+`"`, u.lsn, place)
		}
		r := record(text)
		r.Partition = int32(id % upstreamPartitions)
		records = append(records, r)
	}
	return records
}

func (u *upstreamTable) truncate() *kgo.Record {
	u.lsn++
	clear(u.rows)
	return record("^" + pg("t", "", "", fmt.Sprint(`"lsn":`, u.lsn)))
}

func (u *upstreamTable) lines() (lines []string) {
	for _, id := range slices.Sorted(maps.Keys(u.rows)) {
		lines = append(lines, fmt.Sprintf("%d|%d|%s", id, u.rows[id].n, u.rows[id].body))
	}
	return lines
}

// during runs a statement on a connection of its own, and repeats some work until that has ended.
func during(ctx context.Context, s *server.Server, statement string, work func()) error {
	conn, result := s.Connect(), make(chan error, 1)
	go func() {
		_, err := server.Query(ctx, conn, statement)
		result <- err
	}()
	for {
		select {
		case err := <-result:
			return err
		default:
			work()
		}
	}
}

func TestResyncUnderLiveInput(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			x := newRigWith(t, engine.Options{Tuning: engine.Tuning{SpillBytes: 256 << 10}}).topic(t, upstreamPartitions).create(bodiless, "DEBEZIUM")
			u := &upstreamTable{random: rand.New(rand.NewPCG(seed, 0)), rows: map[int]upstreamRow{}}
			x.produce(u.changes(1000)...).produce(u.truncate()).produce(u.changes(8000)...).Exec("FLUSH")
			x.add("body text").Exec("CREATE MATERIALIZED VIEW copied AS SELECT * FROM t1")
			seen, reads := map[string]string{}, 0
			must(t, during(t.Context(), x.Server, "ALTER TABLE t1 RESYNC", func() {
				x.produce(u.changes(20)...)
				reads++
				if seed == 0 && reads == 3 {
					x.produce(u.truncate()).produce(u.changes(500)...)
				}
				for _, line := range x.Rows("SELECT id, to_char(n, '000000000') FROM t1 WHERE id < 100") {
					id, n, _ := strings.Cut(line, "|")
					if n < seen[id] {
						t.Errorf("row %s has gone back from %s to %s", id, seen[id], n)
					}
					seen[id] = n
				}
			}))
			x.produce(u.changes(500)...).has(u.lines()...)
			wantRows(t, x.Rows("SELECT * FROM copied ORDER BY id"), u.lines()...)
		})
	}
}

// A tombstone whose key is not the primary key does not name its row. Only the table's own changes show which has gone.
func TestResyncWhileRowsGoUnnamed(t *testing.T) {
	const rows = 20_000
	x := newRig(t).table(t, bodiless, "UPSERT")
	var messages []string
	for id := range rows {
		messages = append(messages, fmt.Sprintf("document:%d^%s", id, document(id, `"x"`, 0)))
	}
	x.send(messages...).Exec("FLUSH")
	x.add("body text").Exec("CREATE MATERIALIZED VIEW v AS SELECT count(*), count(body) AS filled FROM t1")
	deleted := 0
	must(t, during(t.Context(), x.Server, "ALTER TABLE t1 RESYNC", func() {
		x.send(fmt.Sprintf("document:%d^", deleted)).Exec("FLUSH")
		deleted++
	}))
	want := fmt.Sprintf("%d|%[1]d", rows-deleted)
	wantRows(t, x.Rows("SELECT * FROM v UNION ALL SELECT count(*), count(body) FROM t1"), want, want)
}

func TestResyncWhileRowsExpire(t *testing.T) {
	x := newRig(t).table(t, bodiless+", at timestamptz", "PLAIN", "ttl = '1 hour'", "ttl_column = 'at'")
	var messages []string
	for id := range 4000 {
		at := time.Now()
		if id > 0 {
			at = at.Add(-time.Hour + time.Duration(id)*time.Millisecond/2)
		}
		messages = append(messages, fmt.Sprintf(`^{"id":%d,"at":%q,"body":"x"}`, id, at.Format(time.RFC3339Nano)))
	}
	x.send(messages...).Exec("FLUSH")
	x.add("body text").Exec("CREATE MATERIALIZED VIEW v AS SELECT count(*), count(body) AS filled FROM t1")
	x.alter("RESYNC")
	for x.Rows("SELECT count(*) FROM t1")[0] != "1" {
		wantRows(t, x.Rows("SELECT count - filled FROM v"), "0")
		x.Exec("SELECT pg_sleep(0.05)")
	}
	wantRows(t, x.Rows("SELECT * FROM v"), "1|1")
}

// A RESYNC that is cancelled, or ended by a crash, has filled all rows or none.
func TestResyncIsAtomic(t *testing.T) {
	disk := vfs.NewCrashableMem()
	x := newRigWith(t, engine.Options{FS: disk, Tuning: engine.Tuning{SpillBytes: 256 << 10}}).topic(t, upstreamPartitions).create(bodiless, "DEBEZIUM")
	u := &upstreamTable{random: rand.New(rand.NewPCG(1, 0)), rows: map[int]upstreamRow{}}
	x.produce(u.changes(4000)...).Exec("FLUSH")
	x.add("body text")
	const all = "SELECT * FROM t1 ORDER BY id"
	before := x.Rows(all)
	allOrNone := func(got []string) {
		t.Helper()
		if !slices.Equal(got, before) {
			wantRows(t, got, u.lines()...)
		}
	}
	var crashes []*vfs.MemFS
	for timeout, done := 1, false; !done; timeout *= 2 {
		conn := x.Connect()
		_, err := server.Query(t.Context(), conn, fmt.Sprint("SET statement_timeout = ", timeout))
		must(t, err)
		_, err = server.Query(t.Context(), conn, "ALTER TABLE t1 RESYNC")
		done = err == nil
		if !done && server.Code(err) != "57014" {
			t.Fatal(err)
		}
		crashes = append(crashes, disk.CrashClone(vfs.CrashCloneCfg{}))
		if !done {
			wantRows(t, x.Rows(all), before...)
		}
	}
	for _, crashed := range crashes {
		x.Options.FS = crashed
		x.Restart()
		allOrNone(x.Rows(all))
	}
	x.holds(u.lines()...).produce(u.changes(10)...).has(u.lines()...)
}
