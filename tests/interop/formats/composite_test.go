package formats_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

const userTypes = `CREATE TYPE mood AS ENUM ('sad', 'ok');
CREATE TYPE point2 AS (x int, y numeric(4,1));
CREATE TYPE place AS (zip_code varchar(5), geo point2, path point2[], moods mood[], seen timestamptz, blob bytea, doc jsonb)`

func TestNestedJSONFillsComposites(t *testing.T) {
	r := newRig(t)
	r.Exec(userTypes)
	r.table(t, "id int, p place, m mood", "PLAIN").send(
		`^{"id": 1, "m": "ok", "p": {"zipCode": "a b", "geo": {"y": 1.25, "X": "7"}, "other": [{}], "path": [{"x": 1}, null, {}], "moods": ["sad"]}}`,
		`^{"id": 2, "m": "", "p": {"geo": null, "seen": "Mon, 02 Mar 2026 08:00:00 UTC", "blob": "\\xff", "doc": {"a": [1]}}}`,
		`^{"id": 3, "p": {"geo": {"x": 1, "X": 2, "y": 3, "y": null}, "path": [[{"x": 1}], [{"x": 2}]]}}`,
		`^{"id": 4, "p": {"geo": "{\"x\": 5}", "path": ["(6,7)"]}}`,
		`^{"id": 5, "p": null}`, `^{"id": 6, "p": {}}`,
		`^{"id": 7, "p": {"path": [{"x": 1.5}]}}`, `^{"id": 8, "p": {"zip_code": "123456"}}`, `^{"id": 9, "p": [1]}`,
		`^{"id": 10, "m": "glad"}`, `^{"id": 11, "p": {"path": [[{}], {}]}}`, `^{"id": 12, "p": "{\"geo\": "}`,
	).has(
		`1|("a b","(7,1.3)","{""(1,)"",NULL,""(,)""}",{sad},,,)|ok`,
		`2|(,,,,"2026-03-02 08:00:00+00","\\xff","{""a"": [1]}")|NULL`,
		`3|(,"(1,)","{{""(1,)""},{""(2,)""}}",,,,)|NULL`,
		`4|(,"(5,)","{""(6,7.0)""}",,,,)|NULL`,
		`5|NULL|NULL`, `6|(,,,,,,)|NULL`,
	).rejected(`column "p": field "path": field "x": 1.5 is not a whole number`, `field "zip_code": value too long`, "expected place but found an array",
		`"glad"`, "matching dimensions", `column "p"`)
}

func TestAnEmptyBitStringIsNotNull(t *testing.T) {
	newRig(t).table(t, "id int, v varbit, b bit(1), p STRUCT<v varbit>", "PLAIN").send(`^{"id": 1, "v": "", "b": "", "p": {"v": ""}}`).has(`1||NULL|("")`)
}

func TestTimesInLiteralsAreReadAsAColumnsAre(t *testing.T) {
	r := newRig(t)
	const columns = "id int, c STRUCT<d date, t timestamp, z timestamptz, note text>, a date[]"
	const message = `^{"id": 1, "c": "(01/02/2024,2024-01-01 10:00+02,2024-01-01 10:00,)", "a": "[0:1]={01/02/2024,NULL}"}`
	r.table(t, columns, "PLAIN", "date.order = 'DMY'", "timestamp.zone = 'Asia/Tokyo'").send(message).
		has(`1|(2024-02-01,"2024-01-01 08:00:00","2024-01-01 01:00:00+00",)|[0:1]={2024-02-01,NULL}`)
	r.table(t, columns, "PLAIN").send(message, `^{"id": 2, "a": "{01/02/2024}"}`).has().rejected("date.order", "date.order")
}

func TestNestedValuesFollowKafkaConnectsSchema(t *testing.T) {
	r := newRig(t)
	const fields = `{"type":"int32","field":"id"},{"type":"array","field":"lines","items":{"type":"struct","fields":[
		{"type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"},"field":"price"},
		{"type":"int64","name":"io.debezium.time.MicroTimestamp","field":"at"}]}}`
	r.table(t, "id int PRIMARY KEY, lines STRUCT<price numeric, at timestamp>[]", "DEBEZIUM").
		send("^" + withSchema(fields, pg("c", "", `{"id":1,"lines":[{"price":"BNI=","at":1000000}]}`))).
		has(`1|{"(12.34,\"1970-01-01 00:00:01\")"}`)
}

func TestMapsFollowKafkaConnectsSchema(t *testing.T) {
	r := newRig(t)
	const fields = `{"type":"int32","field":"id"},
		{"type":"map","field":"prices","keys":{"type":"string"},"values":{"type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}}},
		{"type":"map","field":"times","keys":{"type":"string"},"values":{"type":"int64","name":"io.debezium.time.MicroTimestamp"}}`
	r.table(t, "id int PRIMARY KEY, prices STRUCT<net numeric>, times STRUCT<paid timestamp>", "DEBEZIUM").
		send("^" + withSchema(fields, pg("c", "", `{"id":1,"prices":{"net":"1234"},"times":{"paid":1000000}}`))).
		has(`1|(-26588.24)|("1970-01-01 00:00:01")`)
}

func TestMapsFollowTheRegistrysJSONSchema(t *testing.T) {
	r := newAvroRig(t)
	x := r.topic(t, 1)
	const schema = `{"type":"object","properties":{"id":{"type":"integer"},"prices":{"type":"object","properties":{"taxRate":{"type":"string"}},
		"additionalProperties":{"type":"string","connect.type":"bytes","title":"org.apache.kafka.connect.data.Decimal","connect.parameters":{"scale":"2"}}}}}`
	r.registry.SeedSchema(x.name+"-value", 1, 1, sr.Schema{Schema: schema, Type: sr.TypeJSON})
	x.create("id int, prices STRUCT<net numeric, tax_rate numeric>", "PLAIN ENCODE JSON (schema.registry = '"+r.registry.URL()+"')").
		values(append(framed(1), `{"id":1,"prices":{"net":"1234","taxRate":"1234"}}`...))
	x.Exec("FLUSH")
	if got := x.Rows("SELECT prices FROM " + x.name); !slices.Equal(got, []string{"(-26588.24,1234)"}) {
		t.Errorf("got %q", got)
	}
}

func TestStringsOfJSONFillArrays(t *testing.T) {
	r := newRig(t)
	r.table(t, "id int PRIMARY KEY, lines STRUCT<sku text, price numeric>[], sizes int[]", "DEBEZIUM").send(
		"^"+pg("c", "", `{"id":1,"lines":"[{\"sku\": \"a\\u0062\", \"price\": \"1234\"}, null]","sizes":"[1, 2]"}`),
		"^"+pg("c", "", `{"id":2,"lines":"[]","sizes":"[0:1]={1,2}"}`),
	).has(`1|{"(ab,1234)",NULL}|{1,2}`, `2|{}|[0:1]={1,2}`)
}

func TestProtobufMapsFillComposites(t *testing.T) {
	r := newProtobufRig(t)
	const messages = `enum Mood { sad = 0; ok = 1; }
		message Note { string doc = 1; }
		message Row { int32 id = 1; map<string, Mood> moods = 2; map<string, Note> notes = 3; }`
	file, encode := r.file(proto3("t", messages), "t.Row")
	r.table(t, "id int, moods STRUCT<am int, pm int>, notes STRUCT<en STRUCT<doc jsonb>>", "PLAIN"+encode).
		values(file.encode("Row", `id: 1 moods { key: "pm" value: ok } notes { key: "en" value { doc: "[1]" } }`)).
		has(`1|(,1)|("([1])")`)
	r.table(t, "id int, moods STRUCT<am text, pm int>, notes STRUCT<en STRUCT<doc jsonb>, fr STRUCT<doc text>>", "PLAIN"+encode).
		values(file.encode("Row", `id: 1 moods { key: "PM" value: ok } moods { key: "am" value: ok } moods { key: "noon" }
			notes { key: "en" value { doc: "[1]" } } notes { key: "fr" value { doc: "[1 ]" } }`)).
		has(`1|(ok,1)|("([1])","(""[1 ]"")")`)
}

func TestNestedValuesFollowTheRegistrysJSONSchema(t *testing.T) {
	r := newAvroRig(t)
	x := r.topic(t, 1)
	const schema = `{"type":"object","properties":{"id":{"type":"integer"},"next":{"$ref":"#"},"blob":{"type":"string","contentEncoding":"base64"}}}`
	r.registry.SeedSchema(x.name+"-value", 1, 1, sr.Schema{Schema: schema, Type: sr.TypeJSON})
	x.create("id int, next STRUCT<next STRUCT<blob bytea>>", "PLAIN ENCODE JSON (schema.registry = '"+r.registry.URL()+"')").
		values(append(framed(1), `{"id":1,"next":{"next":{"blob":"/w=="}}}`...))
	x.Exec("FLUSH")
	if got := x.Rows("SELECT ((next).next).blob FROM " + x.name); len(got) != 1 || got[0] != `\xff` {
		t.Errorf("got %q", got)
	}
}

func TestAvroRecordsFillComposites(t *testing.T) {
	r := newAvroRig(t)
	r.Exec(userTypes)
	x := r.topic(t, 1)
	schema := func(name, more string) string {
		return recordOf("r", fmt.Sprintf(`{"name":"lines","type":{"type":"array","items":["null",{"type":"record","name":"line","fields":[
			{"name":%q,"type":{"type":"long","logicalType":"timestamp-millis"}%s},
			{"name":"m","type":{"type":"enum","name":"m","symbols":["ok","sad"]}},
			{"name":"blob","type":["null","bytes","int"]}]}]}},
			{"name":"counts","type":{"type":"map","values":{"type":"int","logicalType":"date"}}}`, name, more))
	}
	older := r.register(x, schema("ts", ""))
	newer := r.register(x, schema("at", `,"aliases":["ts"]`))
	x.create("id int, lines STRUCT<at timestamp, m mood, blob bytea>[], counts STRUCT<first date>", "PLAIN"+r.encode).values(
		older(1, 2, 1, 1000, 1, 1, "a", 0, 0, 1, "first", 1, 0),
		newer(2, 1, 1, 2000, 0, 0, 0, 0),
	).has(`1|{"(\"1970-01-01 00:00:01\",sad,\"\\\\x61\")",NULL}|(1970-01-02)`, `2|{"(\"1970-01-01 00:00:02\",ok,)"}|()`).rejected()
}

const protoPlaces = `import "google/protobuf/timestamp.proto";
	enum Mood { sad = 0; ok = 1; }
	message Point { optional int32 x = 1; optional string y = 2; }
	message Place {
		optional string zipCode = 1; Point geo = 2; repeated Point path = 3; repeated Mood moods = 4;
		google.protobuf.Timestamp seen = 5; optional bytes blob = 6; optional string doc = 7;
	}
	message Row { int32 id = 1; Place p = 2; optional Mood m = 3; }`

func TestProtobufMessagesFillComposites(t *testing.T) {
	r := newProtobufRig(t)
	r.Exec(userTypes)
	file, encode := r.file(proto3("t", protoPlaces), "t.Row")
	r.table(t, "id int, p place, m mood", "PLAIN"+encode).values(
		file.encode("Row", `id: 1 m: ok p { zipCode: "z" geo { x: 1 y: "2.5" } path { x: 3 } moods: [ok, sad] seen { seconds: 1 } blob: "a" doc: "[1]" }`),
		file.encode("Row", `id: 2`), file.encode("Row", `id: 3 p { }`),
	).has(`1|(z,"(1,2.5)","{""(3,)""}","{ok,sad}","1970-01-01 00:00:01+00","\\x61",[1])|ok`, `2|NULL|NULL`, `3|(,,{},{},,,)|NULL`).rejected()
	r.table(t, "id int, p STRUCT<moods int[]>", "PLAIN"+encode).values(file.encode("Row", `id: 1 p { moods: [ok] }`)).has(`1|({1})`)

	r.Exec(`CREATE TABLE rows (id int, p place, m mood) APPEND ONLY;
		INSERT INTO rows VALUES (1, ROW('z', (1, 2.5), ARRAY[(3, NULL)::point2], '{ok}', 'epoch', '\xff', NULL), 'sad'), (2, NULL, NULL)`)
	x := r.topic(t, 1)
	x.Exec(x.createSink("SELECT * FROM rows", "PLAIN"+encode))
	x.create("id int, p place, m mood", "PLAIN"+encode).equals("rows")
}

const (
	placeColumns = "id int, p place, ps place[], m mood, ms mood[], code zip"
	placeRows    = userTypes + `; CREATE DOMAIN zip AS numeric(5,1) CHECK (VALUE > 0);
	CREATE TABLE rows (` + placeColumns + `) APPEND ONLY;
	INSERT INTO rows (id, p, m, ms, code) VALUES (1, NULL, NULL, NULL, NULL), (2, '(,,,,,,)', 'sad', '{}', 1),
		(3, ROW('"é,', (1, 2.5), ARRAY[(3, NULL)::point2, NULL], '{ok,NULL}', 'epoch', '\xff00', '"a string"'), 'ok', '{ok,NULL}', 2.5);
	INSERT INTO rows (id, ps) SELECT 4, array_agg(p ORDER BY id) FROM rows`
)

func TestUserTypesComeBackFromKafka(t *testing.T) {
	r := newProtobufRig(t)
	r.Exec(placeRows)
	r.Exec("CREATE TABLE keyed (" + placeColumns + ", PRIMARY KEY (id)); INSERT INTO keyed SELECT * FROM rows")
	avro := " ENCODE AVRO (schema.registry = '" + r.registry.URL() + "')"
	for _, format := range []string{"UPSERT ENCODE JSON", "DEBEZIUM ENCODE JSON", "UPSERT" + avro, "DEBEZIUM" + avro, "UPSERT" + r.fromRegistry()} {
		t.Run(format[:min(len(format), 20)], func(t *testing.T) {
			x := r.topic(t, 1)
			x.Exec(x.createSink("SELECT * FROM keyed", format))
			x.create(placeColumns+", PRIMARY KEY (id)", format).equals("keyed")
		})
	}
}

func TestUserTypesComeBackFromFiles(t *testing.T) {
	s := server.Start(t, engine.Options{Files: t.TempDir()})
	s.Exec(placeRows)
	for _, format := range []string{"json", "csv", "parquet"} {
		with := fmt.Sprintf(" WITH (connector = 'file', path = '%s') FORMAT PLAIN ENCODE %[1]s", format)
		s.Exec("CREATE SINK to_" + format + " FROM rows" + with)
		s.Exec("FLUSH")
		s.Exec("CREATE TABLE from_" + format + " (" + placeColumns + ")" + with)
		s.Exec("FLUSH")
		if got, want := s.Rows("SELECT * FROM from_"+format+" ORDER BY id"), s.Rows("SELECT * FROM rows ORDER BY id"); !slices.Equal(got, want) {
			t.Errorf("%s:\n got %q\nwant %q\n%q", format, got, want, s.Rows("SELECT error FROM weir.dead_letters"))
		}
	}
}

func TestParquetStructsFillComposites(t *testing.T) {
	type point struct {
		X int64
		Y *float64
	}
	type row struct {
		ID   int32
		Geo  *point
		Path []point `parquet:"path,list"`
	}
	files, half := t.TempDir(), 0.5
	must(t, parquet.WriteFile(filepath.Join(files, "a.parquet"), []row{{1, &point{1, &half}, []point{{2, nil}}}, {2, nil, nil}, {3, &point{1 << 40, nil}, nil}}))
	s := server.Start(t, engine.Options{Files: files})
	s.Exec(userTypes)
	s.Exec("CREATE TABLE t (id int, geo point2, path point2[]) WITH (connector = 'file', path = 'a.parquet') FORMAT PLAIN ENCODE PARQUET")
	s.Exec("FLUSH")
	got := append(s.Rows("SELECT * FROM t ORDER BY id"), s.Rows("SELECT error LIKE '%field \"x\"%out of range%' FROM weir.dead_letters")...)
	if want := []string{`1|(1,0.5)|{"(2,)"}`, "2|NULL|{}", "t"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
