package formats_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirdb/weir/tests/rig/server"
)

// createSink returns the statement for a sink of a query to a table's topic.
func (x *table) createSink(query, format string, options ...string) string {
	return fmt.Sprintf("CREATE SINK to_%s AS %s WITH (%s) FORMAT %s", x.name, query, strings.Join(append(options, x.broker.Options(x.name)), ", "), format)
}

// first returns the first record of a table's topic.
func (x *table) first() *kgo.Record {
	x.t.Helper()
	fetches := x.broker.Client(x.t, kgo.ConsumeTopics(x.name)).PollRecords(x.t.Context(), 1)
	must(x.t, fetches.Err())
	return fetches.Records()[0]
}

// equals checks that a table has the rows of another, once the sinks have delivered.
func (x *table) equals(other string) {
	x.t.Helper()
	x.Exec("FLUSH")
	x.has(x.Rows("SELECT * FROM " + other + " ORDER BY 1")...).rejected()
}

func TestProtobufSinkWithItsOwnSchema(t *testing.T) {
	r := newProtobufRig(t)
	const columns = `id int PRIMARY KEY, b bool, s smallint, l bigint, f real, d float8, n numeric, v text, blob bytea, day date, clock time,
		at timestamp, atz timestamptz, span interval, u uuid, doc jsonb, list numeric[]`
	r.Exec("CREATE TABLE rows (" + columns + `); INSERT INTO rows (id, list) VALUES (0, '{}'), (3, '{}');
		INSERT INTO rows VALUES (1, false, 0, 0, 0, '-0', 0, '', '', '0001-01-01', '00:00', '1970-01-01', '1970-01-01Z', '0', NULL, '""', '{0}'),
		(2, true, -1, -9223372036854775808, 0.1, 'NaN', -123456789012345678901234567890.1234500, 'é', '\xff', '9999-12-31', '24:00', '1969-12-31 23:59:59.999999',
			'2024-02-29 01:02:03.4+05', '1 mon 2 days', gen_random_uuid(), '{"a": [12345678901234567890123]}', '{1.50,-2}')`)
	x := r.topic(t, 1)
	x.Exec(x.createSink("SELECT * FROM rows", "UPSERT"+r.fromRegistry()))
	x.create(columns, "UPSERT"+r.fromRegistry()).equals("rows")
	r.Restart()
	x.Exec("DELETE FROM rows WHERE id = 0; UPDATE rows SET v = 'new' WHERE id = 3")
	x.equals("rows")

	// A later sink must not give a column the number of another.
	x = r.topic(t, 1)
	for _, query := range []string{"SELECT id, v, l FROM rows", "SELECT l, id FROM rows", "SELECT id, v, l::text FROM rows"} {
		x.Exec(x.createSink(query, "UPSERT"+r.fromRegistry()))
		x.Exec("DROP SINK to_" + x.name)
	}
	newest, _ := r.registry.GetSchema(x.name+"-value", 3)
	if fields := r.compile(newest.Schema.Schema).Messages().Get(0).Fields(); fields.Get(0).Number() != 1 || fields.Get(1).Number() != 4 || fields.Get(2).Number() != 5 {
		t.Errorf("the third schema is %s", newest.Schema.Schema)
	}
}

func TestProtobufSinkKeepsNullsInArrays(t *testing.T) {
	r := newProtobufRig(t)
	const columns = "id int PRIMARY KEY, i int[], v text[], blobs bytea[], n numeric[], at timestamptz[], docs jsonb[]"
	r.Exec("CREATE TABLE rows (" + columns + `); INSERT INTO rows (id) VALUES (0);
		INSERT INTO rows VALUES (1, '{}', '{}', '{}', '{}', '{}', '{}'),
		(2, '{0,NULL,-1}', '{"",NULL,a}', ARRAY['', NULL, '\xff']::bytea[], '{0,NULL,1.50}', '{epoch,NULL}', ARRAY['{"a": 1}', NULL, '"b"']::jsonb[])`)
	x := r.topic(t, 1)
	x.Exec(x.createSink("SELECT * FROM rows", "UPSERT"+r.fromRegistry()))
	x.create(columns, "UPSERT"+r.fromRegistry()).equals("rows")
	x.Exec("DROP TABLE " + x.name)
	x.create("", "UPSERT"+r.fromRegistry()).
		hasColumns("id integer, i integer[], v text[], blobs bytea[], n numeric[], at timestamp with time zone[], docs text[]")

	// Confluent's registry refuses a schema that drops a message.
	x = r.topic(t, 1)
	for _, query := range []string{"SELECT id, n, i FROM rows", "SELECT id, i FROM rows"} {
		x.Exec(x.createSink(query, "UPSERT"+r.fromRegistry()))
		x.Exec("DROP SINK to_" + x.name)
	}
	newest, _ := r.registry.GetSchema(x.name+"-value", 2)
	if value := r.compile(newest.Schema.Schema).Messages().Get(0); value.Fields().Get(1).Number() != 3 || value.Messages().ByName("DecimalArray") == nil {
		t.Errorf("the second schema is %s", newest.Schema.Schema)
	}
}

func TestProtobufSinkWritesWhatItReads(t *testing.T) {
	r := newProtobufRig(t)
	for schema, message := range map[string]string{
		scalarsSchema: `id: -1 maybe: 0 big: 18446744073709551615 count: 7 ratio: 0.1 name: "é" blob: "\xff" state: 7 list: [-1, 0] notes: {key: 7 value: ""}
			next: {id: 2 ratio: 0.1 blob: "\x00" state: PAID list: 1 next: {}}`,
		wellKnownSchema: `id: 1 at: {seconds: -1 nanos: 123456000} took: {seconds: -1 nanos: -500000000} n: {} day: {year: 2024 month: 2 day: 29} clock: {}
			extra: {fields: {key: "a" value: {list_value: {values: {number_value: 1.5} values: {null_value: NULL_VALUE}}}}} price: {value: "\x85" scale: 2} times: {}`,
		proto3("shop", wellKnownImports+`message Row { int32 id = 1; repeated Part parts = 2; }
			message Part { google.protobuf.Timestamp at = 1; google.protobuf.Duration took = 2; confluent.type.Decimal price = 3; google.type.Date day = 4; }`): `
			parts: {at: {seconds: 1 nanos: 123456789} took: {nanos: -1} price: {value: "\x64" scale: 2} day: {month: 2}} parts: {}`,
		`syntax = "proto2"; package shop; message Row { required int32 id = 1; repeated group Part = 2 { repeated int32 n = 3; } }`: `id: 0 Part {n: [1, 2]}`,
	} {
		f, encode := r.file(schema, "shop.Row")
		want := f.encode("Row", message)
		from, to := r.topic(t, 1).values(want), r.topic(t, 1)
		from.Exec("CREATE SOURCE " + from.name + " WITH (" + r.broker.Options(from.name) + ") FORMAT PLAIN" + encode)
		to.Exec(to.createSink("SELECT * FROM "+from.name, "PLAIN"+encode) + "; FLUSH")
		// The library writes a oneof last, so the messages above have none.
		if got := to.first().Value; !bytes.Equal(got, want) {
			t.Errorf("%s\n got %x\nwant %x", message, got, want)
		}
	}
}

func TestProtobufSinkIntoAGivenMessage(t *testing.T) {
	r := newProtobufRig(t)
	text := proto3("shop", `message Key { int32 id = 1; } message Outer { map<int32, int32> m = 1; message Row { int32 id = 1; optional string full_name = 2; } }`)
	r.Exec(`CREATE TABLE rows (id int PRIMARY KEY, "fullName" text); INSERT INTO rows VALUES (0, NULL), (1, 'a'), (2, '')`)
	_, bare := r.file(text, "shop.Outer.Row")
	_, keyed := r.file(text, "shop.Outer.Row", "key.message = 'shop.Key'")
	var tables []*table
	for _, encode := range []string{bare, keyed, r.fromRegistry("message = 'shop.Outer.Row'", "key.message = 'shop.Key'")} {
		x := r.topic(t, 1)
		r.register(x.name+"-value", text)
		r.register(x.name+"-key", text)
		x.Exec(x.createSink("SELECT * FROM rows", "UPSERT"+encode))
		x.create("id int PRIMARY KEY, full_name text", "UPSERT"+encode).equals("rows")
		tables = append(tables, x)
	}
	for _, x := range tables {
		x.Exec("ALTER SINK to_" + x.name + " RESYNC")
		x.equals("rows")
	}
	r.Exec("DELETE FROM rows WHERE id < 2")
	for _, x := range tables {
		x.equals("rows")
	}
}

func TestProtobufSinkLosesNothing(t *testing.T) {
	r := newProtobufRig(t)
	_, encode := r.file(proto3("shop", wellKnownImports+`enum State { NEW = 0; } message Row { int32 n = 1; uint64 u = 2; double d = 3; float f = 4; State state = 5;
		repeated int32 list = 6; google.protobuf.Timestamp at = 7; google.protobuf.Duration took = 8; confluent.type.Decimal price = 9; Row next = 10;
		oneof how { int32 a = 11; int32 b = 12; } }`), "shop.Row")
	r.Exec("CREATE TABLE one (x int) APPEND ONLY; INSERT INTO one VALUES (1)")
	for columns, code := range map[string]string{
		"x AS colour": "42703", "x::numeric AS d": "42804", "x::bigint AS d": "42804", "x::float8 AS f": "42804", "x::float8 AS n": "42804",
		"x AS list": "42804", "x AS at": "42804", "x::text AS n": "42804",
	} {
		r.refuses(r.topic(t, 1).createSink("SELECT "+columns+" FROM one", "PLAIN"+encode), code, "column")
	}
	r.refuses(r.topic(t, 1).createSink("SELECT x AS n FROM one", "PLAIN"+r.fromRegistry("message = 'shop.Row'")), "42704", "no subject")
	r.refuses(r.topic(t, 1).createSink(`SELECT x AS "a b" FROM one`, "PLAIN"+r.fromRegistry()), "42602", "a b")
	for columns, cause := range map[string]string{
		"NULL::int AS n": "NULL", "2147483648 AS n": "does not fit", "1.5 AS n": "does not fit", "-1 AS u": "does not fit", "'OLD' AS state": "no value",
		"NULL::int[] AS list": "NULL", "ARRAY[NULL::int] AS list": "NULL", "ARRAY[[1]] AS list": "dimensions", "x AS a, x AS b": "oneof",
		"timestamp 'infinity' AS at": "infinite", "timestamp '10000-01-01' AS at": "9999", "interval '1 month' AS took": "months", "numeric 'NaN' AS price": "NaN",
		`jsonb '{"colour": 1}' AS next`: "no field", `jsonb '{"d": 9007199254740993}' AS next`: "does not fit", `jsonb '{"n": null}' AS next`: "NULL",
	} {
		x := r.topic(t, 1)
		x.Exec(x.createSink("SELECT "+columns+" FROM one", "PLAIN"+encode))
		if _, err := server.Query(t.Context(), r.Conn, "FLUSH"); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gives %v, and should tell of %q", columns, err, cause)
		}
		x.Exec("DROP SINK to_" + x.name)
	}
}

func TestProtobufSinkWritesFieldsAsItWritesColumns(t *testing.T) {
	r := newProtobufRig(t)
	file, encode := r.file(proto3("shop", wellKnownImports+`message Row { bytes b = 1; string s = 2; double d = 3; Row r = 4; repeated Row rs = 5;
		map<string, bytes> m = 6; map<sint32, Row> numbered = 7; google.protobuf.Struct any = 8; }`), "shop.Row")
	r.Exec("CREATE TABLE one (x int) APPEND ONLY; INSERT INTO one VALUES (1)")
	for columns, message := range map[string]string{
		`ROW('abcd', '{"a": 1}', 0.1)::STRUCT<b text, s jsonb, d real> AS r`:  `r {b: "abcd" s: '{"a": 1}' d: 0.10000000149011612}`,
		`ARRAY[ROW('\x41', '2026-01-01')::STRUCT<b text, s timestamp>] AS rs`: `rs {b: "\\x41" s: "2026-01-01 00:00:00"}`,
		`ROW(NULL, 'abcd')::STRUCT<a text, b text> AS m`:                      `m {key: "b" value: "abcd"}`,
		`ROW(ROW('{1}'))::STRUCT<"-1" STRUCT<s int[]>> AS numbered`:           `numbered {key: -1 value {s: "{1}"}}`,
		`ROW(1)::STRUCT<n int> AS any`:                                        `any {fields {key: "n" value {number_value: 1}}}`,
	} {
		x := r.topic(t, 1)
		x.Exec(x.createSink("SELECT "+columns+" FROM one", "PLAIN"+encode) + "; FLUSH")
		if got, want := x.first().Value, file.encode("Row", message); !bytes.Equal(got, want) {
			t.Errorf("%s\n got %x\nwant %x", columns, got, want)
		}
	}
	for _, columns := range []string{"ROW(1)::STRUCT<colour int> AS r", "ROW(ROW(1))::STRUCT<r STRUCT<b int>> AS r", "ROW(1)::STRUCT<a int> AS m"} {
		r.refuses(r.topic(t, 1).createSink("SELECT "+columns+" FROM one", "PLAIN"+encode), "42804", "does not fit")
	}
}
