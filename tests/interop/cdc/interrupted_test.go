package cdc_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/weirdb/weir/tests/rig/debezium"
	"github.com/weirdb/weir/tests/rig/process"
)

// A bank is a pipeline of three tables whose amounts add up to zero.
type bank struct {
	*pipeline
	worker *debezium.Worker
	admin  *kadm.Client
	// entries is the last id in the ledger.
	entries int
}

var bankTables = []string{"debits", "ledger", "credits"}

func openBank(t *testing.T) *bank {
	p, port := onPostgres(t)
	b := &bank{pipeline: p, admin: kadm.NewClient(p.broker.Client(t)), entries: 3}
	for _, table := range bankTables {
		p.upstream(fmt.Sprintf(`CREATE TABLE %s (id int PRIMARY KEY, amount int); INSERT INTO %[1]s VALUES (1, 5), (2, -5), (3, 0)`, table))
	}
	p.broker.CreateTopic(t, "shop.transaction", 1)
	b.worker = debezium.NewWorker(t, p.broker, "postgres", connectorDefaults+"database.port="+port+`
connector.class=io.debezium.connector.postgresql.PostgresConnector
plugin.name=pgoutput
database.user=postgres
database.dbname=postgres
skipped.operations=none
max.batch.size=256
max.queue.size=1024
key.converter=org.apache.kafka.connect.json.JsonConverter
key.converter.schemas.enable=false
value.converter=org.apache.kafka.connect.json.JsonConverter
value.converter.schemas.enable=false`)
	b.worker.StartStoringEvery(time.Hour)
	p.weir = process.StartVictim(t)
	create := func(name, table, options string) {
		p.weir.Rows(fmt.Sprintf(`CREATE TABLE %s (id int PRIMARY KEY, amount int) WITH (%s%s) FORMAT DEBEZIUM ENCODE JSON`,
			name, p.broker.Options("shop.public."+table), options))
	}
	for _, table := range bankTables {
		p.broker.AwaitPartitions(t, "shop.public."+table, 2)
		create(table, table, `, transaction.topic = 'shop.transaction'`)
	}
	create("lone_ledger", "ledger", "")
	b.agreeOnAll()
	p.weir.Rows(`CREATE MATERIALIZED VIEW total AS SELECT sum(amount) FROM (TABLE debits UNION ALL TABLE ledger UNION ALL TABLE credits) a`,
		`CREATE MATERIALIZED VIEW totals AS SELECT DISTINCT sum FROM changes(total)`)
	return b
}

// agreeOnAll waits until every table equals PostgreSQL's.
func (b *bank) agreeOnAll() {
	b.t.Helper()
	const digest = `SELECT count(*), sum(id), sum(id::bigint * id % 1009 * amount) FROM `
	pace := func() { time.Sleep(200 * time.Millisecond) }
	for _, table := range bankTables {
		b.agree(digest+table, digest+table, pace)
	}
	b.agree(digest+"ledger", digest+"lone_ledger", pace)
}

// post commits a transaction that changes debits, adds rows to the ledger, and then changes credits.
func (b *bank) post(rows int) {
	b.upstream(fmt.Sprintf(`BEGIN; UPDATE debits SET amount = amount - %d - 7 WHERE id = %d;
		INSERT INTO ledger SELECT %d + g, 1 FROM generate_series(1, %[1]d) g;
		UPDATE credits SET amount = amount + 7 WHERE id = %[2]d; COMMIT`, rows, 1+rand.IntN(2), b.entries))
	b.entries += rows
}

func (b *bank) messages(table string) (count int64) {
	ends, err := b.admin.ListEndOffsets(b.t.Context(), "shop.public."+table)
	must(b.t, err)
	ends.Each(func(o kadm.ListedOffset) { count += o.Offset })
	return count
}

// interrupt posts a transaction, and stops Connect once it has sent a third of it.
func (b *bank) interrupt(rows int, stop func()) {
	ledger, credits := b.messages("ledger"), b.messages("credits")
	b.post(rows)
	b.await(func() string {
		if b.messages("ledger") < ledger+int64(rows/3) {
			return "Debezium does not send the transaction"
		}
		return ""
	})
	stop()
	b.t.Logf("Connect was stopped after %d of %d rows; the last change was sent: %t", b.messages("ledger")-ledger, rows, b.messages("credits") > credits)
}

// resume starts Connect, and keeps posting until it has sent something.
func (b *bank) resume(storeEvery time.Duration) {
	credits := b.messages("credits")
	b.worker.StartStoringEvery(storeEvery)
	b.await(func() string {
		b.post(1)
		if b.messages("credits") == credits {
			return "Debezium does not go on"
		}
		return ""
	})
	b.agreeOnAll()
	if totals := b.weir.Rows(`SELECT * FROM totals`); len(totals) != 1 {
		b.t.Fatalf("the total has been %q", totals)
	}
}

func TestConnectIsStoppedInsideTransactions(t *testing.T) {
	b := openBank(t)
	const often, never = 100 * time.Millisecond, time.Hour

	// No offset has been stored, so Debezium takes a new snapshot, and never sends these deletes.
	b.interrupt(15_000, b.worker.Kill)
	b.upstream(`DELETE FROM debits WHERE id = 3; DELETE FROM ledger WHERE id <= 3`)
	b.resume(never)
	// Connect stores its first offset as it stops.
	b.interrupt(15_000, b.worker.Stop)
	b.resume(often)

	for rows := 1; rows <= 1000; rows *= 10 {
		b.post(rows)
	}
	b.agreeOnAll()
	b.interrupt(100_000, b.worker.Stop)
	b.resume(often)

	b.upstream(`BEGIN; UPDATE debits SET amount = amount + (SELECT sum(amount) FROM ledger) WHERE id = 1;
		TRUNCATE ledger; INSERT INTO ledger VALUES (1, 2), (2, -1), (3, -1); COMMIT`)
	b.agreeOnAll()
	b.interrupt(30_000, func() {
		b.worker.Kill()
		b.weir.Restart()
	})
	b.resume(often)
}
