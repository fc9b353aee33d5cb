package formats_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirdb/weir/engine"
)

const (
	toast     = `"__debezium_unavailable_value"`
	documents = "id int PRIMARY KEY, body text, n int"
)

func document(id int, body string, n int) string {
	return fmt.Sprintf(`{"id":%d,"body":%s,"n":%d}`, id, body, n)
}

func keyOf(id int) string { return fmt.Sprintf(`{"id":%d}`, id) }

// keyChange returns Debezium's delete, tombstone and create for an update of a document's id that leaves its body alone.
func keyChange(from, to, n, lsn int) (remove, tombstone, create string) {
	place := fmt.Sprint(`"lsn":`, lsn)
	return keyOf(from) + "^" + pg("d", keyOf(from), "", place) + "^__debezium.newkey=" + keyOf(to),
		keyOf(from) + "^^__debezium.newkey=" + keyOf(to),
		keyOf(to) + "^" + pg("c", "", document(to, toast, n), place) + "^__debezium.oldkey=" + keyOf(from)
}

func insert(id int, body string) string {
	return keyOf(id) + "^" + pg("c", "", document(id, `"`+body+`"`, 0))
}

func TestKeyChangeKeepsUnchangedValues(t *testing.T) {
	r := newRig(t)
	remove, tombstone, create := keyChange(1, 2, 7, 100)
	t.Run("in one message", func(t *testing.T) {
		r.table(t, documents, "DEBEZIUM").send(insert(1, "long"), "^"+pg("u", keyOf(1), document(2, toast, 7))).has("2|long|7")
	})
	t.Run("in separate steps", func(t *testing.T) {
		r.table(t, documents, "DEBEZIUM").send(insert(1, "long")).has("1|long|0").send(remove, tombstone).has().send(create).has("2|long|7")
	})
	t.Run("without headers", func(t *testing.T) {
		r.table(t, documents, "DEBEZIUM").send(insert(1, "long"), "^"+pg("d", keyOf(1), ""), keyOf(1)+"^", "^"+pg("c", "", document(2, toast, 7))).has("2|long|7")
	})
	t.Run("repeated", func(t *testing.T) {
		update := keyOf(1) + "^" + pg("u", "", document(1, toast, 1))
		r.table(t, documents, "DEBEZIUM").send(insert(1, "long"), update, remove, tombstone, create, update, remove, tombstone, create).has("2|long|7")
	})
	t.Run("the create is read first", func(t *testing.T) {
		x := r.topic(t, 2).sendTo(0, insert(1, "stale")).create(documents, "DEBEZIUM").has("1|stale|0")
		x.sendTo(1, insert(3, "before"), create, insert(4, "after"))
		for len(x.Rows("SELECT FROM "+x.name+" WHERE id = 3")) == 0 {
			x.Exec("SELECT pg_sleep(0.01)")
		}
		x.sendTo(0, keyOf(1)+"^"+pg("u", "", document(1, `"fresh"`, 1)), remove, tombstone).has("2|fresh|7", "3|before|0", "4|after|0")
	})
	t.Run("the delete never comes", func(t *testing.T) {
		x := r.topic(t, 2).sendTo(1, insert(3, "before"), create, insert(4, "after")).create(documents, "DEBEZIUM")
		x.stops("REPLICA IDENTITY FULL").holds("3|before|0")
	})
	t.Run("across a restart", func(t *testing.T) {
		whole := r.topic(t, 2).create(documents, "DEBEZIUM").send(insert(1, "long"), remove, tombstone).has()
		flat := r.topic(t, 2).create(documents, "UPSERT").send(keyOf(1)+"^"+document(1, `"long"`, 0), tombstone).has()
		r.Restart()
		whole.sendTo(1, create).has("2|long|7")
		flat.sendTo(1, keyOf(2)+"^"+document(2, toast, 7)+"^__debezium.oldkey="+keyOf(1)).has("2|long|7")
	})
	t.Run("an earlier change between the same keys was split by a restart", func(t *testing.T) {
		const header = `^__debezium.oldkey={"id":1}`
		x := r.topic(t, 2).create(documents, "UPSERT").send(keyOf(1) + "^" + document(1, `"old"`, 0))
		x.sendTo(1, keyOf(2)+"^"+document(2, `"sent"`, 0)+header).has("1|old|0", "2|sent|0")
		r.Restart()
		x.send(tombstone, keyOf(1)+"^"+document(1, `"new"`, 0), tombstone).has("2|sent|0")
		x.sendTo(1, keyOf(2)+"^", keyOf(2)+"^"+document(2, toast, 7)+header).has("2|new|7")
	})
	t.Run("the delete before it is another row's", func(t *testing.T) {
		r.table(t, documents, "DEBEZIUM").send(insert(9, "other"), keyOf(9)+"^"+pg("d", keyOf(9), ""), create).stops("REPLICA IDENTITY FULL").holds()
	})
	t.Run("the columns change in between", func(t *testing.T) {
		x := r.table(t, documents, "DEBEZIUM").send(insert(1, "long"), remove, tombstone).has()
		x.Exec("ALTER TABLE " + x.name + " ADD COLUMN more text")
		x.send(create).has("2|long|7|NULL")
	})
	t.Run("the old row is unknown", func(t *testing.T) {
		x := r.table(t, documents, "DEBEZIUM").send(remove, tombstone).has()
		x.send(insert(3, "before"), create, insert(4, "after")).stops("REPLICA IDENTITY FULL").holds("3|before|0")
		x.skip().has("3|before|0", "4|after|0").rejected(`column "body" was left out`)
	})
	t.Run("the row was never there", func(t *testing.T) {
		r.table(t, documents, "DEBEZIUM").send(insert(1, "long"), "^"+pg("d", keyOf(1), ""), "^"+pg("u", "", document(2, toast, 1))).stops("REPLICA IDENTITY FULL").holds()
	})
}

func TestLoneHalfOfAKeyChangeIsKeptForAWeek(t *testing.T) {
	var days atomic.Int64
	r := newRigWith(t, engine.Options{Now: func() time.Time { return time.Now().AddDate(0, 0, int(days.Load())) }})
	x := r.table(t, documents, "DEBEZIUM")
	var creates []string
	for id, day := range []int64{0, 2, 8} {
		days.Store(day)
		remove, _, create := keyChange(id, id+10, 7, 100+id)
		x.send(insert(id, "long"), remove).has()
		creates = append(creates, create)
	}
	x.send(creates[1], creates[2], creates[0]).stops("REPLICA IDENTITY FULL").holds("11|long|7", "12|long|7")
}

func TestRefusalTearsNoTransaction(t *testing.T) {
	r := newRig(t)
	ends, a, b := r.topic(t, 1), r.topic(t, 1), r.topic(t, 1)
	for x, after := range map[*table]string{a: document(1, `"whole"`, 1), b: document(1, toast, 1)} {
		x.create(documents, "DEBEZIUM", "transaction.topic = '"+ends.name+"'", "transaction.collection = 'public."+x.name+"'")
		change := pg("u", "", after, `"schema":"public"`, `"table":"`+x.name+`"`)
		x.send("^" + strings.TrimSuffix(change, "}") + `,"transaction":{"id":"7:1","total_order":1,"data_collection_order":1}}`)
	}
	ends.send(`^{"status":"BEGIN","id":"7:1"}`, fmt.Sprintf(`^{"status":"END","id":"7:2","event_count":2,"data_collections":`+
		`[{"data_collection":"public.%s","event_count":1},{"data_collection":"public.%s","event_count":1}]}`, a.name, b.name))
	b.stops("REPLICA IDENTITY FULL").holds()
	a.holds()
	b.skip().has().rejected("left out")
	a.has("1|whole|1")
}

func TestPlaceholderInAnySpelling(t *testing.T) {
	r := newRig(t)
	const numbers = "[ 95, 95, 100, 101, 98, 101, 122, 105, 117, 109, 95, 117, 110, 97, 118, 97, 105, 108, 97, 98, 108, 101, 95, 118, 97, 108, 117, 101 ]"
	const columns = "id int PRIMARY KEY, body text, words text[], ints int[], store jsonb, map jsonb, blob bytea, blobs bytea[]"
	const whole = `{"id":1,"body":"b","words":["w"],"ints":[1],"store":"{\"k\":\"v\"}","map":{"k":"v"},"blob":"AQ==","blobs":["AQ=="],"__deleted":"false"}`
	const spaced = `{ "id": 1, "body": "\u005f_debezium_unavailable_value", "words": [ ` + toast + ` ], "ints": ` + numbers +
		`, "store": "{\"__debezium_unavailable_value\" : \"__debezium_unavailable_value\"}", "map": { ` + toast + `: ` + toast + ` }` +
		`, "blob": "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ\u003d\u003d", "blobs": [ "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==" ] }`
	const want = `1|b|{w}|{1}|{"k": "v"}|{"k": "v"}|\x01|{"\\x01"}`
	r.table(t, columns, "DEBEZIUM").send("^"+pg("c", "", whole), "^"+pg("u", "", spaced)).has(want)
	r.table(t, columns, "UPSERT").send("^"+whole, "^"+spaced).has(want)
	r.table(t, documents, "PLAIN").send("^"+document(1, `"long"`, 1), "^"+document(1, toast, 2)).has("1|long|2")
	r.table(t, documents, "UPSERT", "unavailable.value.placeholder = 'hex:3f21'").send("^"+document(1, toast, 1), "^"+document(1, `"?!"`, 2)).
		has("1|__debezium_unavailable_value|2")
	r.table(t, "id int PRIMARY KEY, words text[], ints int[]", "DEBEZIUM").send("^" + pg("c", "", `{"id":1,"words":[`+toast+`,"more"],"ints":[95,95]}`)).
		has("1|{__debezium_unavailable_value,more}|{95,95}")
}

func TestUnchangedArrayThatArrivesAsNull(t *testing.T) {
	r := newRig(t)
	const columns = "id int PRIMARY KEY, v float8[]"
	large, null := `{"id":1,"v":[`+strings.Repeat("0.5,", 999)+`0.5]}`, `{"id":1,"v":null}`
	x := r.table(t, columns, "DEBEZIUM").send("^"+pg("c", "", large), "^"+pg("u", large, null)).has("1|NULL").advises("")
	x.send("^"+pg("u", "", `{"id":1,"v":[1.5]}`), "^"+pg("u", "", null)).has("1|NULL").advises("REPLICA IDENTITY FULL")
	x.send("^"+pg("u", "", large), "^"+pg("u", "", null)).stops("REPLICA IDENTITY FULL").holds("1|{" + strings.Repeat("0.5,", 999) + "0.5}")
}

func TestOtherSignsOfAnUnchangedArray(t *testing.T) {
	r := newRig(t)
	const columns = "id int PRIMARY KEY, body text, v float8[]"
	row := func(id int, body, v string) string { return fmt.Sprintf(`{"id":%d,"body":%s,"v":%s}`, id, body, v) }
	array := func(n int) string { return "[" + strings.Repeat("0.5,", n-1) + "0.5]" }
	large, null := row(1, `"b"`, array(1000)), row(1, toast, "null")
	t.Run("a placeholder in a flattened record", func(t *testing.T) {
		r.table(t, columns, "UPSERT").send("^"+large, "^"+row(1, `"b"`, "null"), "^"+null).has("1|b|NULL").send("^"+large, "^"+null).stops(`column "v" is null`)
	})
	t.Run("a placeholder beside an old key", func(t *testing.T) {
		r.table(t, columns, "DEBEZIUM").send("^"+pg("c", "", large), "^"+pg("u", row(1, "null", "null"), null)).stops(`column "v" is null`)
	})
	t.Run("columns that are not declared fill the row", func(t *testing.T) {
		wide := row(1, `"b","other":"`+strings.Repeat("x", 1500)+`"`, "null")
		x := r.table(t, columns, "DEBEZIUM").send("^"+pg("c", "", row(1, `"b"`, array(80))), "^"+pg("u", "", row(1, `"b"`, "null"))).has("1|b|NULL")
		x.send("^"+pg("u", "", row(1, `"b"`, array(80))), "^"+pg("u", "", wide)).stops(`column "v" is null`)
	})
	remove, _, _ := keyChange(1, 2, 0, 100)
	create := keyOf(2) + "^" + pg("c", "", row(2, `"b"`, "null"), `"lsn":100`) + "^__debezium.oldkey=" + keyOf(1)
	t.Run("the create of a change of key is read first", func(t *testing.T) {
		x := r.topic(t, 2).create(columns, "DEBEZIUM").send(keyOf(1)+"^"+pg("c", "", large)).sendTo(1, "^"+pg("c", "", row(3, "null", "null")), create)
		for len(x.Rows("SELECT FROM "+x.name+" WHERE id = 3")) == 0 {
			x.Exec("SELECT pg_sleep(0.01)")
		}
		x.send(remove).stops(`column "v" is null`)
	})
	t.Run("its delete never comes", func(t *testing.T) {
		r.topic(t, 2).create(columns, "DEBEZIUM").sendTo(1, create).has("2|b|NULL")
	})
}

func TestUpdateOfAnExpiredRow(t *testing.T) {
	row := func(body, at string) string { return fmt.Sprintf(`{"id":1,"body":%s,"at":"%s"}`, body, at) }
	x := newRig(t).table(t, "id int PRIMARY KEY, body text, at date", "DEBEZIUM", "ttl = '1 day'", "ttl_column = 'at'")
	x.send("^" + pg("c", "", row(`"long"`, "2000-01-01"))).has()
	x.send("^" + pg("u", "", row(toast, "2000-01-02"))).has()
	x.send("^"+pg("u", "", row(toast, "2000-01-03")), "^"+pg("u", "", row(toast, "3000-01-01"))).stops("REPLICA IDENTITY FULL").holds()
}

func TestFlattenedDocumentHasNoJSONInStrings(t *testing.T) {
	newRig(t).table(t, "id int PRIMARY KEY, v jsonb", "UPSERT").
		send(`^{"id":1,"v":"word"}^__debezium.context.connectorName=mongodb`, `^{"id":2,"v":"7","__source_connector":"mongodb","__op":"c"}`).has(`1|"word"`, `2|"7"`)
}

func TestPartialImagesOfMySQL(t *testing.T) {
	r := newRig(t)
	maxwell := func(kind, data, old string) string {
		return fmt.Sprintf(`^{"database":"d","table":"t","type":"%s","data":%s,"old":%s}`, kind, data, old)
	}
	x := r.table(t, documents, "MAXWELL").send(maxwell("insert", document(1, `"long"`, 1), "null"), maxwell("update", `{"id":1,"n":2}`, "null")).has("1|long|2")
	x.send(maxwell("update", `{"id":2}`, `{"id":1}`)).has("2|long|2")
	x.send(maxwell("update", `{"id":2,"n":3}`, `{"n":2}`)).has("2|long|3")
	// With output_nulls=false only the old value shows that a column has become NULL.
	x.send(maxwell("update", `{"id":2,"n":3}`, `{"body":"long"}`)).has("2|NULL|3")
	// A whole image may lack a column that does not exist upstream, and a minimal one needs its row.
	x.send(maxwell("update", `{"id":5,"n":1}`, `{"n":0}`), maxwell("delete", `{"id":2}`, "null")).has("5|NULL|1")
	x.send(maxwell("update", `{"id":6,"n":1}`, "null")).stops("binlog_row_image")
	x.Exec("DROP TABLE " + x.name)

	r.table(t, documents, "CANAL").send(`^{"type":"INSERT","data":[{"id":"1","body":"long","n":"1"}]}`,
		`^{"type":"UPDATE","data":[{"id":"2","n":"2"}],"old":[{"id":"1"}]}`).has("2|long|2")
}

func TestAdviceOnSettingsThatLoseValues(t *testing.T) {
	r := newRig(t)
	const fields = `{"field":"id","type":"int32"},{"field":"body","type":"string","optional":true,"default":"x"}`
	x := r.table(t, documents, "DEBEZIUM").send("^" + withSchema(fields, pg("c", "", document(1, "null", 0), `"snapshot":null`))).has("1|NULL|0").advises("")
	x.send("^" + withSchema(fields, pg("c", "", document(1, `"x"`, 0), `"snapshot":"false"`))).has("1|x|0").advises("replace.null.with.default=false")

	x = r.table(t, "id int PRIMARY KEY, v interval", "DEBEZIUM").send("^" + pg("c", "", `{"id":1,"v":3600000000}`)).has("1|01:00:00").advises("")
	x.send("^" + pg("c", "", `{"id":1,"v":2629800000000}`)).has("1|730:30:00").advises("interval.handling.mode=string")

	x = r.table(t, documents, "DEBEZIUM").send("^" + pg("c", "", `{"id":1,"text":"renamed","n":0}`)).has("1|NULL|0").advises(`column "body" is not in`)
	x.send(insert(1, "back")).has("1|back|0").advises("")
}
