package mysqlcdc

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql"
	rig "github.com/weirdb/weir/tests/rig/database"
)

// valueCases gives a column's definition, a value in MySQL, and the type and text that it must have in Weir.
var valueCases = []struct{ definition, value, typ, text string }{
	{"tinyint", "-128", "smallint", "-128"},
	{"year", "2155", "integer", "2155"},
	{"year", "0", "integer", "0"},
	{"tinyint unsigned", "255", "smallint", "255"},
	{"boolean", "true", "smallint", "1"},
	{"smallint unsigned", "65535", "integer", "65535"},
	{"mediumint", "-8388608", "integer", "-8388608"},
	{"mediumint unsigned", "16777215", "integer", "16777215"},
	{"int(6) zerofill", "4294967295", "bigint", "4294967295"},
	{"bigint", "-9223372036854775808", "bigint", "-9223372036854775808"},
	{"bigint unsigned", "18446744073709551615", "numeric(20,0)", "18446744073709551615"},
	{"decimal(65,30)", "-12345678901234567890123456789012345.000000000000000000000000000001", "numeric(65,30)", "-12345678901234567890123456789012345.000000000000000000000000000001"},
	{"decimal(8,2) zerofill", "1.5", "numeric(8,2)", "1.50"},
	{"decimal(4,4)", "-0.01", "numeric(4,4)", "-0.0100"},
	{"float", "1.2345678", "real", "1.2345678"},
	{"float(7,2)", "0.1", "real", "0.1"},
	{"double", "0.1e0 + 0.2e0", "double precision", "0.30000000000000004"},
	{"bit(1)", "1", "boolean", "t"},
	{"bit(12)", "0x102", "bytea", `\x0102`},
	{"bit(64)", "0xff00000000000001", "bytea", `\xff00000000000001`},
	{"enum('a','😀')", "2", "text", "😀"},
	{"enum('a','b')", "'neither'", "text", ""},
	{"enum('é','ü') charset latin1", "'ü'", "text", "ü"},
	{"set('a','b','c')", "'c,a'", "text", "a,c"},
	{"set('é','ü') charset utf16", "3", "text", "é,ü"},
	{"date", "'0001-01-01'", "date", "0001-01-01"},
	{"date", "'0000-00-00'", "date", "-infinity"},
	{"datetime", "'9999-12-31 23:59:59'", "timestamp(0) without time zone", "9999-12-31 23:59:59"},
	{"datetime(3)", "'1969-12-31 23:59:50.120'", "timestamp(3) without time zone", "1969-12-31 23:59:50.12"},
	{"datetime(6)", "'2020-10-10 00:00:00'", "timestamp(6) without time zone", "2020-10-10 00:00:00"},
	{"datetime(2)", "0", "timestamp(2) without time zone", "-infinity"},
	{"timestamp(6)", "'2026-01-01 05:30:00.000001'", "timestamp(6) with time zone", "2026-01-01 00:00:00.000001+00"},
	{"timestamp", "0", "timestamp(0) with time zone", "-infinity"},
	{"time", "'838:59:59'", "interval", "838:59:59"},
	{"time(1)", "'-00:00:00.5'", "interval", "-00:00:00.5"},
	{"time(4)", "'-100:00:01.0001'", "interval", "-100:00:01.0001"},
	{"time(6)", "'-838:59:58.999999'", "interval", "-838:59:58.999999"},
	{"char(5)", "' a  '", "text", " a"},
	{"char(255)", "'😀 '", "text", "😀"},
	{"char(4) charset utf32", "'a '", "text", "a"},
	{"varchar(5)", "'a  '", "text", "a  "},
	{"varchar(300) charset latin1", "_latin1 x'80e981'", "text", "€é\u0081"},
	{"tinytext charset koi8r", "'щи'", "text", "щи"},
	{"text charset sjis", `'表\\ｱ'`, "text", `表\ｱ`},
	{"text charset ujis", "'丂あｱ'", "text", "丂あｱ"},
	{"text charset gbk", "'中文?'", "text", "中文?"},
	{"mediumtext charset gb18030", "'中😀'", "text", "中😀"},
	{"text charset ucs2", "'\ufeffé'", "text", "\ufeffé"},
	{"longtext charset utf16le", "'😀'", "text", "😀"},
	{"binary(4)", "x'0120'", "bytea", `\x01200000`},
	{"binary(2)", "''", "bytea", `\x0000`},
	{"varbinary(4)", "x'ff00'", "bytea", `\xff00`},
	{"longblob", "x'005c00'", "bytea", `\x005c00`},
	{"blob", "''", "bytea", `\x`},
	{"json", `'{"b": [1, 1.0, 1e20, 0.1, 18446744073709551615, null], "aa": "<\\n😀>"}'`, "jsonb", `{"b": [1, 1.0, 100000000000000000000, 0.1, 18446744073709551615, null], "aa": "<\n😀>"}`},
	{"json", "json_array(1.50, date '2020-01-02', time '-1:02:03', time '0:0:0', timestamp '2020-01-02 03:04:05', x'01')", "jsonb",
		`[1.50, "2020-01-02", "-01:02:03.000000", "00:00:00.000000", "2020-01-02 03:04:05.000000", "base64:type15:AQ=="]`},
	{"json", "json_array(cast(repeat('a', 60) AS binary))", "jsonb", `["base64:type15:` + strings.Repeat("YWFh", 20) + `"]`},
	{"json", "json_array(1e15, 1e14, 1e-7, 123456789012345678e0, -0e0, -0.05, 10.0)", "jsonb", `[1000000000000000, 100000000000000.0, 0.0000001, 123456789012345680, 0.0, -0.05, 10.0]`},
	{"text charset gb18030", "_gb18030 x'aaa1a8bc8135f437a3a0a6d98431a437'", "text", "\ue000\u1e3f\ue7c7\ue5e5\ue78d\ufffd"},
	{"float", "-0e0", "real", "-0"},
	{"decimal(9,0)", "-5", "numeric(9,0)", "-5"},
	{"json", "'null'", "jsonb", "null"},
	{"point srid 4326", "st_srid(point(1, 2), 4326)", "jsonb", `{"wkb": "AQEAAAAAAAAAAADwPwAAAAAAAABA", "srid": 4326}`},
	{"geometrycollection", "geometrycollection()", "jsonb", `{"wkb": "AQcAAAAAAAAA", "srid": 0}`},
	{"varchar(9) invisible", "'unseen'", "text", "unseen"},
	{"int AS (c0 + 1) VIRTUAL", "DEFAULT", "integer", "-127"},
	{"text AS (concat('x', c0)) STORED", "DEFAULT", "text", "x-128"},
}

// testValues has the table keep no key, so that the log must give each old row exactly as the snapshot did.
func testValues(t *testing.T, server *rig.MySQL) {
	f := newFixture(t, server)
	var definitions, names, values []string
	asText := map[string]sql.Type{}
	for i, c := range valueCases {
		name := fmt.Sprint("c", i)
		definitions, names, values = append(definitions, name+" "+c.definition), append(names, name), append(values, c.value)
		asText[name] = sql.Text.Type()
	}
	insert := "INSERT INTO t (" + strings.Join(names, ", ") + ") VALUES (" + strings.Join(values, ", ") + ")"
	f.exec("SET sql_mode = 'PAD_CHAR_TO_FULL_LENGTH', time_zone = '+05:30'; CREATE TABLE t (" + strings.Join(definitions, ", ") + ", KEY ((c0 * 2))); " + insert)
	own, text := f.mirror("t", nil), f.mirror("t", asText)
	f.exec(insert)
	f.must(f.read())
	if len(own.rows) != 2 {
		t.Fatalf("got %d rows", len(own.rows))
	}
	for i, c := range valueCases {
		if got := own.Shape.Columns[i].Type.String(); got != c.typ {
			t.Errorf("%s is %s, want %s", c.definition, got, c.typ)
		}
		for j, way := range []string{"snapshot", "log"} {
			if got, ok := own.rows[j][names[i]]; !ok || got != c.text {
				t.Errorf("%s %s from the %s is %q, want %q", c.definition, c.value, way, got, c.text)
			}
			if got := text.rows[j][names[i]]; got != c.text && !(c.text == "-infinity" && strings.HasPrefix(got, "0000-00-00")) {
				t.Errorf("%s %s from the %s is %q as text, want %q", c.definition, c.value, way, got, c.text)
			}
		}
	}
	f.exec("INSERT INTO t () VALUES (); UPDATE t SET c0 = 1; DELETE FROM t LIMIT 1")
	f.flush()
	f.judged(own, "")
}

func testRefusedValues(t *testing.T, server *rig.MySQL) {
	for _, c := range []struct {
		definition, value string
		declared          sql.Kind
		refusal           string
		// asText is the value in a column that is declared as text, if that holds it.
		asText string
	}{
		{"date", "'2020-00-15'", sql.Date, "declared as text", "2020-00-15"},
		{"datetime(3)", "'2020-02-30 01:00:00.5'", sql.Timestamp, "declared as text", "2020-02-30 01:00:00.5"},
		{"bigint", "5000000000", sql.Int4, "out of range", "5000000000"},
		{"text", `'a\0b'`, sql.Text, "0x00", ""},
		{"json", `'"\\u0000"'`, sql.JSONB, "Unicode escape", ""},
		{"text charset ucs2", "_ucs2 x'd800'", sql.Text, "no character", ""},
		{"text charset cp1250", "_cp1250 x'81'", sql.Text, "0x81", ""},
	} {
		t.Run(c.definition, func(t *testing.T) {
			f := newFixture(t, server)
			f.exec("SET sql_mode = 'ALLOW_INVALID_DATES'; CREATE TABLE t (v " + c.definition + ")")
			m := f.mirror("t", map[string]sql.Type{"v": c.declared.Type()})
			text := f.mirror("t", map[string]sql.Type{"v": sql.Text.Type()})
			text.stopped = c.asText == ""
			f.exec("INSERT INTO t VALUES (" + c.value + ")")
			f.flush()
			f.judged(m, "refused: "+c.refusal)
			if c.asText != "" && (len(text.rows) != 1 || text.rows[0]["v"] != c.asText) {
				t.Errorf("as text, got %v", text.rows)
			}
			if _, _, err := f.snapshot(m); !strings.Contains(verdictOf(err), c.refusal) {
				t.Errorf("a snapshot gives %s", verdictOf(err))
			}
		})
	}
}
