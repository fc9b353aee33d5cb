package decode_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/sql"
)

// keyed returns a table whose first column is its key.
func keyed(format string, columns ...catalog.Column) *catalog.Object {
	obj := relation(columns...)
	obj.Connector.Format, obj.Key, obj.Unique, obj.Columns[0].NotNull = format, []int{0}, true, true
	return obj
}

// records returns a block of Kafka records, each written as key^value with nothing for null.
func records(pairs ...string) *feed.Block {
	orNull := func(s string) []byte { return append([]byte(nil), s...) }
	b := &feed.Block{}
	for i, pair := range pairs {
		key, value, _ := strings.Cut(pair, "^")
		b.Messages, b.Meta = append(b.Messages, feed.Message{Value: orNull(value), Offset: int64(i)}), append(b.Meta, feed.Meta{Key: orNull(key)})
	}
	return b
}

func people(format string) *catalog.Object {
	return keyed(format, column("id", sql.Int4), column("name", sql.Text))
}

func TestDebeziumEvents(t *testing.T) {
	expect(t, people("debezium"), records(
		`^{"op":"r","after":{"id":1,"name":"a"}}`,
		`^{"payload":{"before":null,"after":{"id":1,"name":"__debezium_unavailable_value"},"op":"u"},"schema":null}`,
		`^{"op":"u","before":{"id":1},"after":{"id":2,"name":"b"}}`,
		`{"id":3}^{"op":"c","after":{"name":"its key was filtered out"}}`,
		`^{"op":"d","before":{"id":2,"name":7.5}}`,
		`{"schema":null,"payload":{"id":4}}^{"op":"d","before":null}`,
		`{"id":5}^`, `{"id":6}^{"schema":null,"payload":null}`, `^{"op":"m"}`, `^{"op":"t"}`,
		`^{"op":"d"}`, `^{"id":1}`, `^{"op":"u","before":{"id":1},"after":{"id":"x"}}`, `^{"status":"END","ts_ms":1}`),
		"+1|a", "+1|kept", "-1|NULL", "+2|b", "+3|its key was filtered out", "-2|NULL", "-4|NULL", "-5|NULL", "-6|NULL", "truncate NULL|NULL",
		"!neither the message's value nor its key", "!FORMAT UPSERT", "!invalid input syntax", "!transaction.topic")
}

func TestDebeziumValues(t *testing.T) {
	const connect = `"name":"org.apache.kafka.connect.data.`
	for _, c := range []struct {
		column              catalog.Column
		schema, value, want string
	}{
		{column("v", sql.Numeric), connect + `Decimal","parameters":{"scale":"2"}`, `"1234"`, "-26588.24"},
		{column("v", sql.Int8), connect + `Decimal","parameters":{"scale":"0"}`, `"AQA="`, "256"},
		{column("v", sql.Numeric), `"type":"string"`, `"1234"`, "1234"},
		{column("v", sql.Numeric, 9, 3), ``, `"/w=="`, "-0.001"},
		{column("v", sql.Numeric, 9, 3), ``, `"12.5"`, "12.500"},
		{column("v", sql.Numeric, 9, 3), ``, `"1234"`, "!decimal.handling.mode"},
		{column("v", sql.Numeric), ``, `"/w=="`, "!numeric(p, s)"},
		{column("v", sql.Numeric), ``, `{"scale":1,"value":"Dw=="}`, "1.5"},
		{column("v", sql.Date), ``, `-2`, "1969-12-30"},
		{column("v", sql.Date), ``, `"2020-05-06Z"`, "2020-05-06"},
		{column("v", sql.Timestamp, 3), ``, `1500`, "1970-01-01 00:00:01.5"},
		{column("v", sql.Timestamp, 6), ``, `1500`, "1970-01-01 00:00:00.0015"},
		{column("v", sql.Timestamp), ``, `1500`, "!timestamp.unit"},
		{column("v", sql.Timestamp, 3), `"name":"io.debezium.time.NanoTimestamp"`, `2000000000`, "1970-01-01 00:00:02"},
		{column("v", sql.Timestamp), ``, `-9223372036832400000`, "-infinity"},
		{column("v", sql.Time, 0), ``, `36000000`, "10:00:00"},
		{column("v", sql.Time, 3), ``, `1500`, "00:00:01.5"},
		{column("v", sql.Time), ``, `-1`, "!as interval"},
		{column("v", sql.Interval), ``, `-90000000000`, "-25:00:00"},
		{column("v", sql.Interval), ``, `"P1Y2M3DT4H"`, "1 year 2 mons 3 days 04:00:00"},
		{column("v", sql.Int4), `"name":"io.debezium.data.Bits","parameters":{"length":"10"}`, `"AQI="`, "513"},
		{column("v", sql.Text), `"name":"io.debezium.data.Bits","parameters":{"length":"11"}`, `"AQI="`, "01000000001"},
		{column("v", sql.Bytea), ``, `"AP8="`, `\x00ff`},
		{column("v", sql.JSONB), ``, `"{\"a\":1}"`, `{"a": 1}`},
		{column("v", sql.Int2), ``, `true`, "1"},
		{arrayColumn("v", sql.Text), ``, `["__debezium_unavailable_value"]`, "kept"},
	} {
		event := `{"op":"c","after":{"id":1,"v":` + c.value + `}}`
		if c.schema != "" {
			event = `{"schema":{"type":"struct","fields":[{"type":"struct","field":"after","fields":[{"field":"v",` + c.schema + `}]}]},"payload":` + event + `}`
		}
		if c.want[0] != '!' {
			c.want = "+1|" + c.want
		}
		expect(t, keyed("debezium", column("id", sql.Int4), c.column), blockOf(event, event), c.want, c.want)
	}
}

func TestUpsertMessages(t *testing.T) {
	expect(t, people("upsert"), records(`{"id":1}^{"id":1,"name":"a"}`, `2^{"name":"b"}`, `"3"^`, `^{"id":4,"__deleted":"true"}`, `^`, `x^`),
		"+1|a", "+2|b", "-3|NULL", "-4|NULL", "!neither", "-NULL|NULL")
}

func TestBinlogMessages(t *testing.T) {
	canal := people("canal")
	canal.Connector.Options["table.name"] = "t"
	expect(t, canal, blockOf(
		`{"type":"INSERT","table":"t","data":[{"id":"1","name":"5"},{"id":"2","name":null}],"mysqlType":{"name":"set('a','b','c')"}}`,
		`{"type":"UPDATE","table":"t","data":[{"id":"1","name":"x"},{"id":"3"}],"old":[{"name":"a"},{"id":"2"}]}`,
		`{"type":"INSERT","table":"other","data":[{"id":"9"}]}`, `{"type":"ALTER","table":"t","isDdl":true}`,
		`{"type":"DELETE","table":"t","data":[{"id":"1"},{"id":"bad"}]}`, `{"type":"TRUNCATE","table":"t","isDdl":true}`),
		"+1|a,c", "+2|NULL", "+1|x", "-2|NULL", "+3|kept", "!invalid input syntax", "truncate NULL|NULL")
	expect(t, keyed("maxwell", column("id", sql.Int4), column("at", sql.Timestamp)), blockOf(
		`{"type":"bootstrap-start","data":{}}`, `{"type":"insert","data":{"id":1,"at":"0000-00-00 00:00:00"}}`,
		`{"type":"update","data":{"id":2,"at":"2020-01-02 03:04:05"},"old":{"id":1}}`, `{"type":"delete","data":{"id":2}}`, `{"type":"insert"}`),
		"+1|NULL", "-1|NULL", "+2|2020-01-02 03:04:05", "-2|NULL", "!invalid JSON")
}

func TestChangesDoNotAllocate(t *testing.T) {
	for format, values := range map[string][]string{
		"debezium": {
			`{"before":null,"after":{"id":1,"name":"__debezium_unavailable_value","at":1772438400000},"source":{"connector":"postgresql"},"op":"u"}`,
			`{"before":{"id":1},"source":{"connector":"postgresql"},"op":"d"}`, ``,
		},
		"upsert":  {`{"id":1,"name":"a","at":1772438400000,"__deleted":"false"}`, `{"id":2,"otherKey":true}`, ``},
		"maxwell": {`{"type":"update","data":{"id":1,"name":"a"}}`},
	} {
		var pairs []string
		for _, value := range values {
			pairs = append(pairs, `{"id":1}^`+value)
		}
		d, block := newDecoder(t, keyed(format, column("id", sql.Int4), column("name", sql.Text), column("at", sql.Timestamp, 3)), nil), records(slices.Repeat(pairs, 300)...)
		var out decode.Output
		d.Decode(t.Context(), block, &out)
		if n := testing.AllocsPerRun(3, func() { d.Decode(t.Context(), block, &out) }); n > 0 || out.Rows.Len() != len(block.Messages) {
			t.Errorf("%s: %v allocations for %d rows", format, n, out.Rows.Len())
		}
	}
}

// FuzzFormats checks that any bytes give whole rows or a dead letter, and leave the next message alone.
func FuzzFormats(f *testing.F) {
	row := `{"id":1,"n":"AQ==","t":1500,"b":"AP8=","a":[[1],[null]],"j":"{}","s":"__debezium_unavailable_value"}`
	for _, seed := range []string{
		`{"schema":{"type":"struct","fields":[{"field":"n","type":"bytes","name":"io.debezium.data.Bits"}]},"payload":{"op":"u","before":{"id":2},"after":` + row + `}}`,
		`{"type":"UPDATE","data":[` + row + `],"old":[{"id":2}],"mysqlType":{"s":"enum('a')"}}`, `{"type":"delete","data":` + row + `}`, row,
		`{"op":"u","source":{"connector":"mongodb"},"after":"{\"id\":{\"$numberLong\":\"1\"},\"t\":{\"$date\":5},\"b\":{\"$binary\":\"AP8=\"}}"}`,
		`{"op":"u","source":{"connector":"mongodb"},"updateDescription":{"removedFields":["n"],"updatedFields":"{\"s\":1}"}}`, ``,
		`1,"2.5",01/02/2024,\x00,"[1]",{},"a""b"`,
	} {
		f.Add(`{"id":1}`, seed)
	}
	good := map[string]string{
		"debezium": `{"op":"c","after":{"id":7}}`, "upsert": `{"id":7}`, "canal": `{"type":"INSERT","data":[{"id":7}]}`,
		"maxwell": `{"type":"insert","data":{"id":7}}`, "plain": `7,,,,,,`,
	}
	f.Fuzz(func(t *testing.T, key, value string) {
		for format, next := range good {
			obj := keyed(format, column("id", sql.Int4), column("n", sql.Numeric, 9, 2), column("t", sql.Timestamp, 3), column("b", sql.Bytea),
				arrayColumn("a", sql.Int4), column("j", sql.JSONB), column("s", sql.Text))
			if format == "plain" {
				obj.Connector.Encode = "csv"
			}
			var out decode.Output
			newDecoder(t, obj, nil).Decode(t.Context(), records(key+"^"+value, "^"+next), &out)
			for _, v := range out.Rows.Columns {
				if v.Len() != out.Rows.Len() {
					t.Fatalf("%s: a column has %d values for %d rows", format, v.Len(), out.Rows.Len())
				}
			}
			if got := show(&out); !strings.HasSuffix(got, "7"+strings.Repeat("|NULL", 6)) {
				t.Fatalf("%s: %s", format, got)
			}
		}
	})
}
