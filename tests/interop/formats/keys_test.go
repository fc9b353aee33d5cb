package formats_test

import "testing"

func TestTombstonesUnderOtherKeys(t *testing.T) {
	r := newRig(t)
	const columns = "id int PRIMARY KEY, v text"
	t.Run("across a restart", func(t *testing.T) {
		x := r.table(t, columns, "UPSERT").send(`user:1^{"id":1}`, `{"other":9}^{"id":2}`, "\xfe\x00binary^"+`{"id":3}`, `1^{"id":4}`, `e^{"id":5}`).
			has("1|NULL", "2|NULL", "3|NULL", "4|NULL", "5|NULL")
		r.Restart()
		x.send(`1^`).has("1|NULL", "2|NULL", "3|NULL", "5|NULL")
		x.send(`1^`, `user:1^`, `user:1^`, `{"other":9}^`, "\xfe\x00binary^").has("5|NULL")
	})
	t.Run("rows that expire", func(t *testing.T) {
		const past, future = `,"at":"2000-01-01"}`, `,"at":"3000-01-01"}`
		x := r.table(t, "id int PRIMARY KEY, at date", "UPSERT", "ttl = '1 day'", "ttl_column = 'at'")
		x.send(`a^{"id":1`+past, `b^{"id":2`+past, `c^{"id":3`+future).has("3|3000-01-01")
		x.Exec("ALTER TABLE " + x.name + " ADD COLUMN n int")
		x.send(`a^{"id":4`+future, `d^{"id":5`+future).has("3|3000-01-01|NULL", "4|3000-01-01|NULL", "5|3000-01-01|NULL")
		x.send(`a^`, `b^`, `c^`).has("5|3000-01-01|NULL")
	})
	t.Run("a row moves to another key", func(t *testing.T) {
		r.table(t, "id text PRIMARY KEY", "UPSERT").send(`a^{"id":"1"}`, `b^{"id":"1"}`, `a^`).has("1").send(`b^`).has()
	})
	t.Run("a row moves to the key that spells it", func(t *testing.T) {
		r.table(t, columns, "UPSERT").send(`user:1^{"id":1}`, `1^{"id":1}`, `user:1^`).has("1|NULL").send(`1^`).has()
	})
	t.Run("several rows under one key", func(t *testing.T) {
		x := r.table(t, columns, "UPSERT").send(`a^{"id":1}`, `a^{"id":2}`, `a^{"id":1,"__deleted":"true"}`, `a^{"id":3}`, `b^{"id":2}`, `a^`).has("2|NULL")
		x.send(`b^{"id":4}`, `b^`).stops("2 rows").holds("2|NULL", "4|NULL")
	})
	t.Run("a key that names no row", func(t *testing.T) {
		r.table(t, columns, "UPSERT").send(`^{"id":1}`, `user:1^`).stops("no row is known").holds("1|NULL").skip().has("1|NULL").rejected("no row is known")
	})
	t.Run("a key that happens to be another row's id", func(t *testing.T) {
		r.table(t, columns, "UPSERT").send(`7^{"id":1}`, `1^`).stops("written under another").holds("1|NULL")
	})
	t.Run("only the key has the primary key", func(t *testing.T) {
		r.table(t, columns, "UPSERT").send(`Struct{id=1}^{"v":"a"}`, "\x00\x00\x00\x02^"+`{"v":"b"}`, "\xff\xff\xff\xff\xff\xff\xff\xfd^"+`{"v":"c"}`).
			has("-3|c", "1|a", "2|b").send(`Struct{id=1}^`, "\x00\x00\x00\x02^").has("-3|c")
		r.table(t, "a int, b text, v int, PRIMARY KEY (a, b)", "UPSERT").send(`Struct{a=1,b=x}^{"v":1}`, `Struct{a=2,b=x,y}^{"a":2,"b":"x,y"}`).
			has("1|x|1", "2|x,y|NULL").send(`Struct{a=1,b=x}^`, `Struct{a=2,b=x,y}^`).has()
	})
	t.Run("a computed primary key", func(t *testing.T) {
		r.table(t, "v text, id text AS (upper(v)), PRIMARY KEY (id)", "UPSERT").send(`{"k":1}^{"v":"a"}`).has("a|A").send(`{"k":1}^`).has()
	})
}

func TestDebeziumWithAnotherPrimaryKey(t *testing.T) {
	r := newRig(t)
	x := r.table(t, "email text PRIMARY KEY, id int", "DEBEZIUM")
	x.send(`{"id":1}^`+pg("c", "", `{"id":1,"email":"a"}`), `{"id":2}^`+pg("c", "", `{"id":2,"email":"b"}`), `{"id":3}^`+pg("c", "", `{"id":3,"email":""}`),
		`{"id":4}^`+pg("c", "", `{"id":4,"email":"d"}`), `{"id":1}^`+pg("u", "", `{"id":1,"email":"z"}`)).has("|3", "b|2", "d|4", "z|1")
	// Under the default replica identity the old row has null, or an empty value, in all but the upstream key.
	x.send(`{"id":1}^`+pg("d", `{"id":1,"email":null}`, ""), `{"id":1}^`, `{"id":2}^`+pg("d", `{"id":2,"email":""}`, ""), `{"id":2}^`).has("|3", "d|4")
	x.send(`{"id":4}^`).has("|3")

	// With message.key.columns the key need not be unique.
	x = r.table(t, "id int PRIMARY KEY, shop int", "DEBEZIUM").send(`{"shop":1}^`+pg("c", "", `{"id":1,"shop":1}`), `{"shop":1}^`+pg("c", "", `{"id":2,"shop":1}`))
	x.send(`{"shop":1}^`+pg("d", `{"id":1,"shop":1}`, ""), `{"shop":1}^`).has("2|1")
	x.send(`{"shop":1}^`+pg("d", `{"id":1,"shop":1}`, ""), `{"shop":1}^`).has("2|1")
}

func TestDebeziumWithMessageKeyColumns(t *testing.T) {
	r := newRig(t)
	const columns = "id int PRIMARY KEY, shop int"
	t.Run("a row with no record of its message key", func(t *testing.T) {
		x := r.table(t, columns, "DEBEZIUM").send("^"+pg("c", "", `{"id":1,"shop":1}`), `{"shop":1}^`+pg("c", "", `{"id":2,"shop":1}`))
		x.send(`{"shop":1}^`+pg("d", `{"id":1,"shop":1}`, ""), `{"shop":1}^`).has("2|1")
	})
	t.Run("a delete that was not told its message key", func(t *testing.T) {
		x := r.table(t, columns, "DEBEZIUM").send(`{"shop":1}^`+pg("c", "", `{"id":1,"shop":1}`), `{"shop":null}^`+pg("c", "", `{"id":2,"shop":null}`))
		x.send(`{"shop":null}^`+pg("d", `{"id":1,"shop":null}`, ""), `{"shop":null}^`).has("2|NULL")
	})
	t.Run("a row moves to another partition", func(t *testing.T) {
		x := r.topic(t, 2).create(columns, "DEBEZIUM").send(`{"shop":1}^` + pg("c", "", `{"id":1,"shop":1}`)).has("1|1")
		x.sendTo(1, `{"shop":2}^`+pg("c", "", `{"id":1,"shop":2}`, `"lsn":5`)+`^__debezium.oldkey={"shop":1}`).has("1|2")
		x.send(`{"shop":1}^`+pg("d", `{"id":1,"shop":1}`, "", `"lsn":5`)+`^__debezium.newkey={"shop":2}`, `{"shop":1}^`).has("1|2")
	})
}

func TestKeyThatWasNull(t *testing.T) {
	r := newRig(t)
	const columns = "region text NULL PRIMARY KEY, n int"
	r.table(t, columns, "MAXWELL").send(`^{"type":"insert","data":{"region":null,"n":1}}`, `^{"type":"update","data":{"region":"a","n":1},"old":{"region":null}}`).
		has("a|1").send(`^{"type":"update","data":{"region":null,"n":1},"old":{"region":"a"}}`).has("NULL|1")
	r.table(t, columns, "DEBEZIUM").send("^"+pg("c", "", `{"region":null,"n":1}`), "^"+pg("u", `{"region":null,"n":1}`, `{"region":"a","n":1}`)).has("a|1")
}

// Such a row is stored as no bytes.
func TestRowOfNothingButNulls(t *testing.T) {
	const nulls = `{"region":null,"n":null}`
	r := newRig(t)
	for _, followed := range []bool{false, true} {
		x := r.table(t, "region text NULL PRIMARY KEY, n int", "DEBEZIUM")
		if followed {
			x.Exec("CREATE MATERIALIZED VIEW history AS SELECT weir_diff FROM changes(" + x.name + ")")
		}
		x.send("^" + pg("c", "", nulls)).has("NULL|NULL")
		x.Restart()
		x.has("NULL|NULL")
		x.send("^" + pg("u", nulls, `{"region":null,"n":1}`)).has("NULL|1")
		x.send("^" + pg("u", `{"region":null,"n":1}`, nulls)).has("NULL|NULL")
		x.send("^" + pg("d", nulls, "")).has()
	}
	if got := r.Rows("SELECT count(*), sum(weir_diff) FROM history"); got[0] != "6|0" {
		t.Errorf("the changes are %q", got)
	}
}
