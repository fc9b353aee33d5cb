// Package cdc_test tests change data capture and sinks through a whole server.
package cdc_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/connector/mysqlschema"
	"github.com/weirdb/weir/tests/rig/database"
	"github.com/weirdb/weir/tests/rig/debezium"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/maven"
	"github.com/weirdb/weir/tests/rig/process"
	"github.com/weirdb/weir/tests/rig/server"
)

var rounds = flag.Int("rounds", 1, "how many times the Debezium tests kill each of Weir, Connect and the broker")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Topics have two partitions, but for that of transactions, which is made beforehand.
const connectorDefaults = `
topic.prefix=shop
database.hostname=127.0.0.1
provide.transaction.metadata=true
poll.interval.ms=20
topic.creation.default.partitions=2
topic.creation.default.replication.factor=1
`

const accounts = 20

func openAccounts() string {
	var script strings.Builder
	for _, table := range []string{"checking", "savings"} {
		fmt.Fprintf(&script, "CREATE TABLE %s (id int PRIMARY KEY, balance numeric(12,2));", table)
		for id := range accounts {
			fmt.Fprintf(&script, "INSERT INTO %s VALUES (%d, 100);", table, id)
		}
	}
	return script.String()
}

// transfer returns a transaction that leaves the total as it is. Some have many events, or delete a row and make it again.
func transfer() string {
	var script strings.Builder
	for range 1 + rand.IntN(3)*rand.IntN(10) {
		amount := fmt.Sprintf("%d.%02d", rand.IntN(100)-50, rand.IntN(100))
		fmt.Fprintf(&script, "UPDATE checking SET balance = balance - (%s) WHERE id = %d; UPDATE savings SET balance = balance + (%[1]s) WHERE id = %[3]d;",
			amount, rand.IntN(accounts), rand.IntN(accounts))
	}
	if id := rand.IntN(4 * accounts); id < accounts {
		fmt.Fprintf(&script, "UPDATE savings SET id = -1 WHERE id = %d; UPDATE savings SET id = %[1]d WHERE id = -1;", id)
	}
	return "BEGIN;" + script.String() + "COMMIT;"
}

// A pipeline is a database, Debezium, Kafka and Weir.
type pipeline struct {
	t        *testing.T
	upstream func(script string) []string
	connect  *maven.Program
	broker   *kafka.Broker
	weir     *process.Victim
}

// await runs step until it has nothing to complain of.
func (p *pipeline) await(step func() (complaint string)) {
	p.t.Helper()
	deadline := time.Now().Add(10 * time.Minute)
	for complaint := step(); complaint != ""; complaint = step() {
		if time.Now().After(deadline) {
			p.t.Fatalf("%s\n%q", complaint, p.weir.Rows(`SELECT name, position, lag, status, error FROM weir.sources`))
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// agree waits until a query on Weir gives the rows of one upstream, and calls check meanwhile.
func (p *pipeline) agree(upstream, weir string, check func()) {
	p.t.Helper()
	want := p.upstream(upstream)
	p.await(func() string {
		check()
		if failed := p.weir.Rows(`SELECT error FROM weir.sources WHERE status = 'failed'`); len(failed) > 0 {
			p.t.Fatal(failed[0])
		}
		if got := p.weir.Rows(weir); !slices.Equal(got, want) {
			return fmt.Sprintf("%s\n got %.3000q\nwant %.3000q", weir, got, want)
		}
		return ""
	})
}

// survive makes transfers while each process is killed, and checks that no read sees a part of one.
func (p *pipeline) survive() {
	const balances = `SELECT id, c.balance, s.balance FROM checking c JOIN savings s USING (id) ORDER BY id`
	p.agree(balances, balances, func() {})
	p.weir.Rows(`CREATE MATERIALIZED VIEW total AS SELECT sum(balance) FROM (SELECT balance FROM checking UNION ALL SELECT balance FROM savings) b`)
	reads := 0
	balanced := func() {
		if reads++; p.weir.Rows(`SELECT * FROM total`)[0] != "4000.00" {
			p.t.Fatalf("read %d saw a torn total", reads)
		}
	}
	// Reads alone could miss a torn total that lasts one epoch.
	p.weir.Rows(`CREATE MATERIALIZED VIEW totals AS SELECT DISTINCT sum FROM changes(total)`)
	trade := func(d time.Duration) {
		for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(5 * time.Millisecond) {
			p.upstream(transfer())
			balanced()
		}
	}
	for range *rounds {
		for _, kill := range []func(){
			p.weir.Restart,
			func() { p.connect.Kill(); trade(300 * time.Millisecond); p.connect.Start() },
			func() { p.broker.Node.Kill(); trade(300 * time.Millisecond); p.broker.Node.Start() },
		} {
			trade(3*time.Second + rand.N(2*time.Second))
			kill()
			trade(time.Second)
			p.agree(balances, balances, balanced)
		}
	}
	if totals := p.weir.Rows(`FLUSH`, `SELECT * FROM totals`); len(totals) != 1 {
		p.t.Fatalf("the total has been %q", totals)
	}
	p.t.Logf("%d reads were in balance; positions %q", reads, p.weir.Rows(`SELECT name, position FROM weir.sources`))
}

const postgresTypes = `id int PRIMARY KEY, flag boolean, small smallint, big bigint, single real, double double precision,
	price numeric(30,4), free numeric, word text, code varchar(5), padded char(4), day date, clock time, clock3 time(3),
	stamp timestamp, stamp3 timestamp(3), zoned timestamptz, span interval, guid uuid, doc json, tree jsonb, blob bytea,
	ints int[], words text[], prices numeric(6,2)[], days date[], large text, huge bytea`

const postgresRows = `
INSERT INTO kinds VALUES (%d, true, -32768, 9223372036854775807, 1.1, 1e-300, -12345678901234567890.1234, 0.0001, 'é"\ 😀', 'ab', 'x',
	'1969-12-31', '23:59:59.999999', '01:02:03.004', '1900-01-02 03:04:05.678901', '2024-02-29 12:00:00.5', '2024-02-29 12:34:56.789+02',
	'-26:03:04.5', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"b": 1,  "a": [null]}', '{"k": 1.50}', '\x00ff10',
	'{1,NULL,-3}', '{"a,b",NULL,""}', '{1.25,-0.50}', '{2020-01-01}',
	(SELECT string_agg(md5(g::text), '') FROM generate_series(1, 500) g), (SELECT string_agg(sha256(g::text::bytea), '') FROM generate_series(1, 500) g));
INSERT INTO kinds (id) VALUES (%[1]d + 1);
INSERT INTO kinds (id, single, double, stamp, zoned, word, ints) VALUES (%[1]d + 2, 'NaN', '-Infinity', 'infinity', '-infinity', '', '{}');`

// onPostgres starts a broker and a database.
func onPostgres(t *testing.T) (p *pipeline, port string) {
	b := kafka.Real(t)
	port = database.StartPostgres(t).Port
	conn, err := pgx.Connect(t.Context(), "postgres://postgres@127.0.0.1:"+port+"/postgres?sslmode=disable")
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return &pipeline{t: t, broker: b, upstream: func(script string) []string {
		rows, err := server.Query(t.Context(), conn, script)
		must(t, err)
		return rows
	}}, port
}

func TestDebeziumOnPostgres(t *testing.T) {
	p, port := onPostgres(t)
	b := p.broker
	p.upstream(openAccounts() + `CREATE TABLE kinds (` + postgresTypes + `);` + fmt.Sprintf(postgresRows, 10))
	b.CreateTopic(t, "shop.transaction", 1)
	p.connect = debezium.Connect(t, b, "postgres", connectorDefaults+"database.port="+port+`
connector.class=io.debezium.connector.postgresql.PostgresConnector
plugin.name=pgoutput
database.user=postgres
database.dbname=postgres`)
	p.weir = process.StartVictim(t)
	for table, columns := range map[string]string{"checking": "id int PRIMARY KEY, balance numeric(12,2)", "savings": "id int PRIMARY KEY, balance numeric(12,2)", "kinds": postgresTypes} {
		b.AwaitPartitions(t, "shop.public."+table, 2)
		p.weir.Rows(fmt.Sprintf(`CREATE TABLE %s (%s) WITH (%s, transaction.topic = 'shop.transaction') FORMAT DEBEZIUM ENCODE JSON`,
			table, columns, b.Options("shop.public."+table)))
	}
	const kinds = `SELECT * FROM kinds ORDER BY id`
	p.agree(kinds, kinds, func() {})
	p.upstream(fmt.Sprintf(postgresRows, 20) + `UPDATE kinds SET small = 7 WHERE id IN (10, 20); DELETE FROM kinds WHERE id = 11`)
	p.agree(kinds, kinds, func() {})
	p.survive()
	p.weir.Rows(`ALTER TABLE kinds ADD COLUMN extra int`)
	p.upstream(`ALTER TABLE kinds ADD COLUMN extra int; UPDATE kinds SET extra = id`)
	p.agree(kinds, kinds, func() {})
}

const mysqlTypes = `CREATE TABLE kinds (id int PRIMARY KEY, flag boolean, tiny tinyint unsigned, medium mediumint, wide int unsigned, big bigint unsigned,
	single float, dbl double, price decimal(30,4), word varchar(20), body text, day date, clock time(6), stamp datetime, stamp6 datetime(6),
	zoned timestamp(3) NULL, yr year, size enum('s','m'), tags set('a','b','c'), doc json, bin varbinary(8), one bit(1), bits bit(8), place point);`

const mysqlRows = `INSERT INTO kinds VALUES (%d, true, 255, -8388608, 4294967295, 9223372036854775807, 1.5, 0.25, -12345678901234567890.1234, 'é"😀', 'text',
	'1969-12-31', '-838:59:58.000001', '2024-02-29 12:34:56', '1900-01-02 03:04:05.678901', '2024-02-29 12:34:56.789', 2024, 'm', 'a,c',
	'{"k": [1, "x"]}', x'00ff10', b'1', b'10100101', ST_GeomFromText('POINT(1 2)')); INSERT INTO kinds (id) VALUES (%[1]d + 1);`

func TestDebeziumOnMySQL(t *testing.T) {
	m := database.StartMySQL(t)
	b := kafka.Real(t)
	m.Rows(`CREATE DATABASE bank CHARACTER SET utf8mb4`)
	p := &pipeline{t: t, broker: b, upstream: func(script string) []string { return m.Rows("USE bank;" + script) }}
	p.upstream(openAccounts() + mysqlTypes + fmt.Sprintf(mysqlRows, 10))
	b.CreateTopic(t, "shop.transaction", 1)
	p.connect = debezium.Connect(t, b, "mysql", connectorDefaults+"database.port="+m.Port+"\nschema.history.internal.kafka.bootstrap.servers="+b.Addr+`
connector.class=io.debezium.connector.mysql.MySqlConnector
database.user=root
database.server.id=7
database.include.list=bank
schema.history.internal.kafka.topic=history`)
	p.weir = process.StartVictim(t)
	for _, table := range []string{"checking", "savings", "kinds"} {
		b.AwaitPartitions(t, "shop.bank."+table, 2)
	}
	script, _, err := mysqlschema.Import([]byte(m.Dump("bank")), mysqlschema.Options{Brokers: b.Addr, TopicPrefix: "shop", Transactions: true})
	must(t, err)
	p.weir.Rows(strings.Split(strings.TrimSpace(script), ";\n")...)
	p.upstream(fmt.Sprintf(mysqlRows, 20))
	const common = `SELECT id, flag, tiny, medium, wide, big, single, dbl, price, word, body, day, clock, stamp, stamp6, yr, size, tags, doc, `
	p.agree(common+`zoned, lower(hex(bin)), one + 0, lower(hex(bits)), ST_X(place) FROM kinds ORDER BY id`,
		common+`zoned::timestamp, encode(bin, 'hex'), one::int, encode(bits, 'hex'), (place->>'x')::float8 FROM kinds ORDER BY id`, func() {})
	p.survive()
}
