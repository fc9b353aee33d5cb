package formats_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/database"
	"github.com/weirdb/weir/tests/rig/debezium"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

// The connector has Debezium's defaults, but that it flattens the events of the table flat.
const connector = `connector.class=io.debezium.connector.postgresql.PostgresConnector
plugin.name=pgoutput
database.hostname=127.0.0.1
database.user=postgres
database.dbname=postgres
topic.prefix=shop
poll.interval.ms=20
topic.creation.default.partitions=3
topic.creation.default.replication.factor=1
transforms=flatten
transforms.flatten.type=io.debezium.transforms.ExtractNewRecordState
transforms.flatten.predicate=flat
predicates=flat
predicates.flat.type=org.apache.kafka.connect.transforms.predicates.TopicNameMatches
predicates.flat.pattern=shop.public.flat
database.port=`

var upstreamTables = map[string]string{
	"times":  "id int PRIMARY KEY, day date, coarse timestamp(3), fine timestamp, zoned timestamptz, stamps timestamp[]",
	"whole":  "id int PRIMARY KEY, body text, ints int[], price numeric(10,2), day date",
	"flat":   "id int PRIMARY KEY, body text, ints int[], price numeric(10,2), day date",
	"people": "id int PRIMARY KEY, email text NOT NULL, mood text DEFAULT 'calm'",
	"floats": "id int PRIMARY KEY, n int, v float8[]",
}

// insertTimes adds the same odd times for a snapshot and for the log. A snapshot drops the era of a date, so it gets none that is BC.
const insertTimes = `INSERT INTO times SELECT %d + n, CASE WHEN %t OR v NOT LIKE '%%BC' THEN v::date END, v::timestamp, v::timestamp, v::timestamptz, ARRAY[v::timestamp]
	FROM unnest(ARRAY['infinity', '-infinity', '9999-12-31 23:59:59-05', '0001-01-01', '1500-02-28 01:00', '1582-10-04 23:59:59', '1582-10-15',
		'200000-01-01', '0044-03-15 12:00:00.5 BC', '0001-12-31 BC', '4713-01-01 BC']) WITH ORDINALITY u(v, n);`

const insertLarge = `ALTER TABLE %[1]s ALTER ints SET STORAGE EXTERNAL;
	INSERT INTO %[1]s SELECT id, string_agg(md5(id || '/' || g), ''), array_agg(id * g), id + 0.99, date '2026-03-02' + id
	FROM generate_series(1, 60) id, generate_series(1, 600) g GROUP BY id;`

const changeLarge = `UPDATE %[1]s SET price = price + 1 WHERE id < 20; UPDATE %[1]s SET id = id + 100; UPDATE %[1]s SET id = id - 100 WHERE id > 130;
	UPDATE %[1]s SET body = reverse(body) WHERE id > 120; UPDATE %[1]s SET id = -id WHERE id > 110; DELETE FROM %[1]s WHERE id %% 7 = 0;`

func TestRealDebezium(t *testing.T) {
	b := kafka.Real(t)
	port := database.StartPostgres(t).Port
	conn, err := pgx.Connect(t.Context(), "postgres://postgres@127.0.0.1:"+port+"/postgres?sslmode=disable")
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	upstream := func(script string) []string {
		rows, err := server.Query(t.Context(), conn, script)
		must(t, err)
		return rows
	}
	for name, columns := range upstreamTables {
		upstream("CREATE TABLE " + name + " (" + columns + ")")
	}
	upstream(fmt.Sprintf(insertTimes, 100, false) + fmt.Sprintf(insertLarge, "whole") + fmt.Sprintf(insertLarge, "flat") +
		`INSERT INTO people VALUES (1, 'a'), (2, 'b'), (3, ''); INSERT INTO floats SELECT 1, 0, array_agg(random()) FROM generate_series(1, 1500)`)
	debezium.Connect(t, b, "postgres", connector+port)

	s := server.Start(t, engine.Options{})
	for name, columns := range upstreamTables {
		format := "DEBEZIUM"
		switch name {
		case "flat":
			format = "UPSERT"
		case "people":
			columns = "id int, email text PRIMARY KEY, mood text"
		}
		b.AwaitPartitions(t, "shop.public."+name, 3)
		s.Exec(fmt.Sprintf("CREATE TABLE %s (%s) WITH (%s) FORMAT %s ENCODE JSON", name, columns, b.Options("shop.public."+name), format))
	}
	await := func(query string, done func(rows []string) bool) {
		t.Helper()
		for deadline := time.Now().Add(5 * time.Minute); !done(s.Rows(query)); time.Sleep(100 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%s\ngives %.200q\n%q", query, s.Rows(query), s.Rows("SELECT name, status, error FROM weir.sources"))
			}
		}
	}
	agree := func() {
		t.Helper()
		for name := range upstreamTables {
			query := "SELECT * FROM " + name + " ORDER BY id"
			want := upstream(query)
			await(query, func(got []string) bool { return slices.Equal(got, want) })
		}
	}
	agree()
	upstream(fmt.Sprintf(insertTimes, 200, true) + fmt.Sprintf(changeLarge, "whole") + fmt.Sprintf(changeLarge, "flat") +
		`UPDATE people SET email = 'z' WHERE id = 1; DELETE FROM people WHERE id = 2`)
	agree()

	upstream(`UPDATE floats SET n = 1`)
	for name, part := range map[string]string{"people": "running|NULL in column \"mood\" arrives as its default", "floats": "failed|"} {
		await("SELECT status, error FROM weir.sources WHERE name = '"+name+"'", func(got []string) bool { return strings.HasPrefix(got[0], part) })
	}
	if got := s.Rows("SELECT n, cardinality(v) FROM floats"); !slices.Equal(got, []string{"0|1500"}) {
		t.Errorf("the array that Debezium sent as null is now %q", got)
	}
}
