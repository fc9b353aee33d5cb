package formats_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/server"
)

// A protobufRig is a rig with a registry, and a folder for schema files.
type protobufRig struct {
	*rig
	t        *testing.T
	registry *srfake.Registry
	files    string
	// texts holds the files that a schema may import.
	texts map[string]string
	ids   int
}

func newProtobufRig(t *testing.T) *protobufRig {
	r := &protobufRig{t: t, registry: srfake.New(), files: t.TempDir(), texts: map[string]string{
		"confluent/type/decimal.proto": proto3("confluent.type", "message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }"),
		"google/type/date.proto":       proto3("google.type", "message Date { int32 year = 1; int32 month = 2; int32 day = 3; }"),
		"google/type/timeofday.proto":  proto3("google.type", "message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }"),
	}}
	t.Cleanup(r.registry.Close)
	r.rig = newRigWith(t, engine.Options{Files: r.files, Dir: filepath.Join(r.files, "data")})
	return r
}

func proto3(pack, body string) string { return `syntax = "proto3"; package ` + pack + "; " + body }

// A protoFile is a schema as Protobuf's own library has it.
type protoFile struct {
	protoreflect.FileDescriptor
	t *testing.T
}

func (r *protobufRig) compile(text string) protoFile {
	r.t.Helper()
	r.texts["root.proto"] = text
	resolver := protocompile.WithStandardImports(&protocompile.SourceResolver{Accessor: protocompile.SourceAccessorFromMap(r.texts)})
	files, err := (&protocompile.Compiler{Resolver: resolver}).Compile(r.t.Context(), "root.proto")
	must(r.t, err)
	return protoFile{files[0], r.t}
}

// encode returns the bytes of a message, which is given in Protobuf's text format. Its name is that within the package.
func (f protoFile) encode(name, text string) []byte {
	f.t.Helper()
	var d protoreflect.MessageDescriptor
	list := f.Messages()
	for part := range strings.SplitSeq(name, ".") {
		d = list.ByName(protoreflect.Name(part))
		list = d.Messages()
	}
	m := dynamicpb.NewMessage(d)
	must(f.t, prototext.UnmarshalOptions{AllowPartial: true}.Unmarshal([]byte(text), m))
	encoded, err := proto.MarshalOptions{Deterministic: true, AllowPartial: true}.MarshalAppend([]byte{}, m)
	must(f.t, err)
	return encoded
}

func (r *protobufRig) write(name, content string) {
	r.t.Helper()
	name = filepath.Join(r.files, name)
	must(r.t, os.MkdirAll(filepath.Dir(name), 0o777))
	must(r.t, os.WriteFile(name, []byte(content), 0o666))
}

// file puts a schema into the folder for files, and returns the ENCODE clause for one of its messages.
func (r *protobufRig) file(text, message string, options ...string) (protoFile, string) {
	r.ids++
	name := fmt.Sprintf("s%d.proto", r.ids)
	r.write(name, text)
	options = append(options, "message = '"+message+"'", "schema.location = '"+name+"'")
	return r.compile(text), " ENCODE PROTOBUF (" + strings.Join(options, ", ") + ")"
}

// register makes a text the newest schema of a subject, and returns its id, which is also its version.
func (r *protobufRig) register(subject, text string, references ...sr.SchemaReference) int {
	r.ids++
	r.registry.SeedSchema(subject, r.ids, r.ids, sr.Schema{Schema: text, Type: sr.TypeProtobuf, References: references})
	return r.ids
}

func (r *protobufRig) fromRegistry(options ...string) string {
	return " ENCODE PROTOBUF (" + strings.Join(append(options, "schema.registry = '"+r.registry.URL()+"'"), ", ") + ")"
}

// indexed frames a message. With no indexes it is its schema's first.
func indexed(id int, message []byte, indexes ...any) []byte {
	return append(framed(id, append([]any{len(indexes)}, indexes...)...), message...)
}

// refuses checks the code of a statement's error, and part of its text.
func (r *protobufRig) refuses(statement, code, part string) {
	r.t.Helper()
	_, err := server.Query(r.t.Context(), r.Conn, statement)
	if server.Code(err) != code || !strings.Contains(err.Error(), part) {
		r.t.Errorf("%s\ngives %v, and should give %s and tell of %q", statement, err, code, part)
	}
}

func (x *table) hasColumns(want string) *table {
	x.t.Helper()
	got := x.Rows("SELECT attname || ' ' || format_type(atttypid, atttypmod) FROM pg_attribute WHERE attnum > 0 AND attrelid = '" + x.name + "'::regclass ORDER BY attnum")
	if strings.Join(got, ", ") != want {
		x.t.Errorf("the columns are\n%s, not\n%s", strings.Join(got, ", "), want)
	}
	return x
}

const wellKnownImports = `import "google/protobuf/timestamp.proto"; import "google/protobuf/duration.proto"; import "google/protobuf/wrappers.proto";
	import "google/protobuf/struct.proto"; import "google/type/date.proto"; import "google/type/timeofday.proto"; import "confluent/type/decimal.proto";`

var (
	scalarsSchema = proto3("shop", `enum State { NEW = 0; PAID = 2; }
		message Row { int32 id = 1; optional sint64 maybe = 2; uint64 big = 3; fixed32 count = 4; float ratio = 5; bool done = 6; string name = 7;
			bytes blob = 8; State state = 9; repeated sint32 list = 10; map<int32, string> notes = 11; oneof how { string card = 12; int32 cash = 13; } Row next = 14; }`)
	wellKnownSchema = proto3("shop", wellKnownImports+`message Row { int32 id = 1; google.protobuf.Timestamp at = 2; google.protobuf.Duration took = 3;
		google.protobuf.Int64Value n = 4; google.protobuf.Struct extra = 5; google.type.Date day = 6; google.type.TimeOfDay clock = 7;
		confluent.type.Decimal price = 8; repeated google.protobuf.Timestamp times = 9; }`)
)

func TestProtobufValues(t *testing.T) {
	r := newProtobufRig(t)
	f, encode := r.file(scalarsSchema, "shop.Row")
	x := r.table(t, "", "PLAIN"+encode)
	x.hasColumns("id integer, maybe bigint, big numeric, count bigint, ratio real, done boolean, name text, blob bytea, state text, " +
		"list integer[], notes jsonb, card text, cash integer, next jsonb")
	x.values(
		f.encode("Row", ""),
		f.encode("Row", `id: 1 maybe: -5 big: 18446744073709551615 count: 4294967295 ratio: 0.1 done: true name: "é" blob: "\xff" state: PAID
			list: [-1, 2] notes: {key: 7 value: "a"} notes: {key: 0} cash: 0`),
		// Messages side by side are one: the last value wins, and lists grow. The list's second part is not packed, and field 99 is unknown.
		[]byte(string(f.encode("Row", `id: 9 maybe: 0 card: "x" list: 1`))+string(f.encode("Row", `id: 2 cash: 3 state: 7`))+"\x50\x04\x98\x06\x01"),
	).has(`0|NULL|0|0|0|f||\x|NEW|{}|{}|NULL|NULL|NULL`,
		`1|-5|18446744073709551615|4294967295|0.1|t|é|\xff|PAID|{-1,2}|{"0": "", "7": "a"}|NULL|0|NULL`,
		`2|0|0|0|0|f||\x|7|{1,2}|{}|NULL|3|NULL`).rejected()

	x = r.table(t, "id bigint, state int, name jsonb, card uuid", "PLAIN"+encode)
	x.values(f.encode("Row", `id: 1 state: PAID name: "{\"a\":1}"`), f.encode("Row", `id: 2 card: ""`)).has(`1|2|{"a": 1}|NULL`, "2|0|NULL|NULL").rejected()

	f, encode = r.file(wellKnownSchema, "shop.Row")
	x = r.table(t, "", "PLAIN"+encode)
	x.hasColumns("id integer, at timestamp with time zone, took interval, n bigint, extra jsonb, day date, clock time without time zone, " +
		"price numeric, times timestamp with time zone[]")
	x.values(
		f.encode("Row", `id: 1`),
		f.encode("Row", `id: 2 at: {} took: {} n: {} extra: {} clock: {} price: {}`),
		f.encode("Row", `id: 3 at: {seconds: -1 nanos: 123456789} took: {seconds: -315576000000 nanos: -500000000} n: {value: -3}
			extra: {fields: {key: "a" value: {list_value: {values: {number_value: 1.5} values: {null_value: NULL_VALUE}}}}}
			day: {year: 2024 month: 2 day: 29} clock: {hours: 23 seconds: 1 nanos: 250000000} price: {value: "\xff\x85" scale: 2} times: {seconds: 60}`),
		f.encode("Row", `id: 4 day: {month: 2 day: 29}`), f.encode("Row", `id: 5 at: {seconds: 253402300800}`),
	).has("1|NULL|NULL|NULL|NULL|NULL|NULL|NULL|{}", "2|1970-01-01 00:00:00+00|00:00:00|0|{}|NULL|00:00:00|0|{}",
		`3|1969-12-31 23:59:59.123457+00|-87660000:00:00.5|-3|{"a": [1.5, null]}|2024-02-29|23:00:01.25|-1.23|{"1970-01-01 00:01:00+00"}`,
	).rejected(`column "day"`, `column "at"`)
}

func TestProtobufDialects(t *testing.T) {
	r := newProtobufRig(t)
	f, encode := r.file(`syntax = "proto2"; message Row { required int32 id = 1; optional string a = 2; optional string b = 3 [default = "none"];
		optional sint32 c = 4 [default = -4]; optional group Part = 5 { optional int32 n = 6; optional int32 m = 7; } }`, "Row")
	x := r.table(t, "", "PLAIN"+encode)
	x.values(f.encode("Row", "id: 1"), append(f.encode("Row", `id: 2 b: "" c: 0 Part {n: 1}`), f.encode("Row", "Part {m: 2}")...), f.encode("Row", `a: "x"`))
	x.has("1|NULL|none|-4|NULL", `2|NULL||0|{"m": 2, "n": 1}`).rejected(`required field "id"`)

	f, encode = r.file(`edition = "2023"; message Row { int32 id = 1; int32 a = 2; int32 b = 3 [features.field_presence = IMPLICIT];
		Part part = 4 [features.message_encoding = DELIMITED]; } message Part { int32 n = 1; }`, "Row")
	x = r.table(t, "", "PLAIN"+encode).values(f.encode("Row", "id: 1 part: {n: 2}")).has(`1|NULL|0|{"n": 2}`)

	x.Exec("DROP TABLE " + x.name + "; CREATE TABLE " + x.name + " (id int) INCLUDE payload AS whole WITH (" + r.broker.Options(x.name) + ") FORMAT PLAIN" + encode)
	x.values([]byte{}).has(`1|{"a": null, "b": 0, "id": 1, "part": {"n": 2}}`, `NULL|{"a": null, "b": 0, "id": null, "part": null}`)
}

func TestProtobufOfAnotherKind(t *testing.T) {
	r := newProtobufRig(t)
	text := proto3("shop", `message Row { int32 id = 1; Row next = 2; } message Other { string id = 1; } message Stranger { int32 n = 9; }`)
	f, encode := r.file(text, "shop.Row")
	row, deep := f.encode("Row", "id: 1"), f.encode("Row", strings.Repeat("next: {", 101)+strings.Repeat("}", 101))
	x := r.table(t, "", "PLAIN"+encode)
	x.values(f.encode("Other", `id: "a"`), f.encode("Stranger", "n: 1"), indexed(1, row), []byte(`{"id": 1}`), row[:1], deep, row)
	x.has("1|NULL").rejected("another type", "another type", "schema.registry", "ENCODE JSON", "ends early", "100 deep")

	x = r.topic(t, 1)
	id := r.register(x.name+"-value", text)
	r.registry.SeedSchema("avro", 1, 99, sr.Schema{Schema: `"int"`})
	x.values(indexed(id, f.encode("Stranger", "n: 1"), 2), row, indexed(id, row, 3), indexed(99, nil), indexed(id, row), indexed(id, nil, 0))
	x.create("id int", "PLAIN"+r.fromRegistry("message = 'shop.Row'")).has("0", "1")
	x.rejected("is a shop.Stranger", "schema.location", "no message at the indexes [3]", "found AVRO")

	create := "CREATE TABLE bad (colour text) WITH (" + r.broker.Options(x.name) + ") FORMAT PLAIN"
	r.refuses(create+r.fromRegistry("message = 'Row'"), "42704", `no message "Row"`)
	r.refuses(create+r.fromRegistry("message = 'shop.Row'"), "42703", "matches a column")
	r.refuses(create+" ENCODE PROTOBUF (message = 'shop.Row')", "22023", "schema.location")
}

func TestProtobufFromARegistry(t *testing.T) {
	r := newProtobufRig(t)
	r.texts["shop/tag.proto"] = proto3("shop", "message Tag { string name = 1; }")
	tag := sr.SchemaReference{Name: "shop/tag.proto", Subject: "tag", Version: r.register("tag", r.texts["shop/tag.proto"])}
	const nested = `message A { int32 id = 1; Tag tag = 2; map<string, int32> m = 3; } message B { int32 other = 1; }`
	text := proto3("shop", `import "shop/tag.proto"; message First {} message Outer { map<string, string> labels = 1; `+nested+" }")
	f := r.compile(text)
	descriptor, err := proto.Marshal(protodesc.ToFileDescriptorProto(f))
	must(t, err)
	// This is how Confluent's registry prints a descriptor. It need not import the file of its options.
	printed := proto3("shop", `import "shop/tag.proto"; message First {} message Outer { repeated .shop.Outer.LabelsEntry labels = 1;
		message LabelsEntry { option map_entry = true; string key = 1; string value = 2; }
		message A { int32 id = 1 [(confluent.field_meta) = { params: [{ key: "connect.type", value: "int16" }] }]; .shop.Tag tag = 2; repeated MEntry m = 3;
			message MEntry { option map_entry = true; string key = 1; int32 value = 2; } } message B { int32 other = 1; } }`)
	renumbered := proto3("shop", "message Outer { message A { int64 ID = 7; } }")

	x := r.topic(t, 1)
	subject, a := x.name+"-value", func(id int) []byte {
		return f.encode("Outer.A", fmt.Sprintf(`id: %d tag: {name: "t"} m: {key: "k" value: 1}`, id))
	}
	x.values(
		indexed(r.register(subject, renumbered), r.compile(renumbered).encode("Outer.A", "ID: 4"), 0, 0),
		indexed(r.register(subject, base64.StdEncoding.EncodeToString(descriptor), tag), a(2), 1, 1),
		indexed(r.register(subject, printed, tag), a(3), 1, 1),
		indexed(r.register(subject, text, tag), a(1), 1, 0),
		indexed(r.ids, f.encode("Outer.B", "other: 5"), 1, 1))
	const rest = `|{"name": "t"}|{"k": 1}`
	x.create("", "PLAIN"+r.fromRegistry("message = 'shop.Outer.A'")).has("1"+rest, "2"+rest, "3"+rest, "4|NULL|NULL").rejected("shop.Outer.B")

	x.Exec("DROP TABLE " + x.name)
	x.create("id int, other int", "PLAIN"+r.fromRegistry()).has("1|NULL", "2|NULL", "3|NULL", "4|NULL", "NULL|5")
}

func TestProtobufChanges(t *testing.T) {
	r := newProtobufRig(t)
	text := proto3("shop", `message Key { int32 id = 1; } message Row { int32 id = 1; optional string v = 2; }
		message Source { string connector = 1; } message Envelope { Row before = 1; Row after = 2; Source source = 3; string op = 4; }`)
	f, encode := r.file(text, "shop.Row", "key.message = 'shop.Key'")
	key := func(id int) []byte { return f.encode("Key", fmt.Sprint("id: ", id)) }
	x := r.table(t, "", "UPSERT"+encode)
	x.produce(kgo.KeySliceRecord(key(0), f.encode("Row", "")), kgo.KeySliceRecord(key(1), f.encode("Row", `id: 1 v: "a"`)),
		kgo.KeySliceRecord(key(1), f.encode("Row", `id: 1 v: "b"`))).has("0|NULL", "1|b")
	x.produce(kgo.KeySliceRecord(key(0), nil)).has("1|b")

	x = r.topic(t, 1)
	id := r.register(x.name+"-value", text)
	r.register(x.name+"-key", text)
	event := func(row int, members string) *kgo.Record {
		return kgo.KeySliceRecord(indexed(id, key(row)), indexed(id, f.encode("Envelope", members+` source: {connector: "postgresql"}`), 3))
	}
	x.produce(event(1, `op: "c" after: {id: 1 v: "a"}`), event(2, `op: "c" after: {id: 2}`), event(3, `op: "c" after: {id: 3}`),
		event(1, `op: "u" after: {id: 1 v: "__debezium_unavailable_value"}`), event(2, `op: "d" before: {id: 2}`), kgo.KeySliceRecord(indexed(id, key(3)), nil))
	x.create("", "DEBEZIUM"+r.fromRegistry("message = 'shop.Envelope'")).has("1|a")
}

func TestProtobufSchemaFileIsKept(t *testing.T) {
	r := newProtobufRig(t)
	r.texts["shop/tag.proto"] = proto3("shop", "message Tag { string name = 1; }")
	version := func(more string) string {
		return proto3("shop", `import "shop/tag.proto"; message Row { int32 id = 1; Tag tag = 2; `+more+" }")
	}
	r.write("protos/shop/tag.proto", r.texts["shop/tag.proto"])
	r.write("protos/shop/row.proto", version(""))
	f := r.compile(version("int32 n = 3;"))
	location := "schema.location = 'file://" + r.files + "/protos/shop/row.proto'"
	x := r.table(t, "id int, n int", "PLAIN ENCODE PROTOBUF (message = 'shop.Row', "+location+")")
	x.values(f.encode("Row", "id: 1 n: 1")).has("1|NULL")

	r.write("protos/shop/row.proto", version("int32 n = 3;"))
	r.Restart()
	x.values(f.encode("Row", "id: 2 n: 2")).has("1|NULL", "2|NULL")
	x.Exec("ALTER TABLE " + x.name + " SET (" + location + ")")
	x.values(f.encode("Row", "id: 3 n: 3")).has("1|NULL", "2|NULL", "3|3")

	must(t, os.RemoveAll(filepath.Join(r.files, "protos")))
	r.refuses("ALTER TABLE "+x.name+" SET ("+location+")", "58P01", "does not exist")
	x.Exec("ALTER TABLE " + x.name + " SET (on_error = 'fail')")
	r.Restart()
	x.values(f.encode("Row", "id: 4 n: 4")).has("1|NULL", "2|NULL", "3|3", "4|4")
}

func TestProtobufSchemaFileIsInABackup(t *testing.T) {
	r := newProtobufRig(t)
	f, encode := r.file(proto3("shop", "message Row { int32 id = 1; string v = 2; }"), "shop.Row")
	x := r.table(t, "id int, v text", "PLAIN"+encode).values(f.encode("Row", `id: 1 v: "a"`)).has("1|a")
	x.Exec("BACKUP TO 'backup'")
	must(t, r.Stop())
	x.values(f.encode("Row", `id: 2 v: "b"`))

	dir := t.TempDir()
	must(t, engine.Restore(filepath.Join(r.files, "backup"), dir, nil))
	r.Server = server.Start(t, engine.Options{Dir: dir, Files: t.TempDir()})
	x.has("1|a", "2|b")
}

func TestProtobufSchemaFiles(t *testing.T) {
	r := newProtobufRig(t)
	f := r.compile(wellKnownSchema)
	descriptor := protodesc.ToFileDescriptorProto(f)
	for _, field := range descriptor.GetMessageType()[0].GetField() {
		field.JsonName = nil // Python's library leaves these out.
	}
	set, err := proto.Marshal(&descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{descriptor}})
	must(t, err)
	r.write("row.pb", string(set))
	x := r.table(t, "id int, at timestamp", "PLAIN ENCODE PROTOBUF (message = 'shop.Row', schema.location = 'row.pb')")
	x.values(f.encode("Row", "id: 1 at: {seconds: 1}")).has("1|1970-01-01 00:00:01")

	r.write(".hidden/row.proto", scalarsSchema)
	r.write("data/row.proto", scalarsSchema)
	r.write("imports.proto", `import ".hidden/row.proto";`)
	r.write("lacks.proto", `import "gone.proto";`)
	r.write("broken.proto", "message Row {\n int32 id }")
	r.write("twice.proto", proto3("shop", "message Row { int32 a = 1; int32 b = 1; }"))
	r.write("row.txt", scalarsSchema)
	must(t, os.Symlink(".hidden/row.proto", filepath.Join(r.files, "link.proto")))
	for location, want := range map[string][2]string{
		".hidden/row.proto": {"42501", "hidden file"}, "link.proto": {"42501", "hidden file"}, "data/row.proto": {"42501", "data folder"},
		"../row.proto": {"42501", "outside"}, r.registry.URL() + "/row.proto": {"0A000", "URL"}, "gone.proto": {"58P01", "does not exist"},
		"imports.proto": {"42P17", "hidden file"}, "lacks.proto": {"42P17", "gone.proto"}, "broken.proto": {"42P17", "broken.proto:2"},
		"twice.proto": {"42P17", "conflicting"}, "row.txt": {"42P17", "descriptor set"},
	} {
		r.refuses("CREATE TABLE bad WITH ("+r.broker.Options(x.name)+") FORMAT PLAIN ENCODE PROTOBUF (message = 'shop.Row', schema.location = '"+location+"')", want[0], want[1])
	}
}
