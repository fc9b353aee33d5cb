package formats_test

import (
	"fmt"
	"strconv"
	"testing"
)

func TestDebeziumValues(t *testing.T) {
	r := newRig(t)
	const snapshot, newSnapshot = `"version":"3.3.1.Final"`, `"version":"3.6.0.Final"`
	for _, c := range []struct{ connector, column, schema, snapshot, value, want string }{
		{"postgresql", "date", "Date", "", "-2147472692", "infinity"},
		{"postgresql", "date", "Date", snapshot, "-622191234", "infinity"},
		{"postgresql", "date[]", "", "", "[-625821272,0]", "{-infinity,1970-01-01}"},
		{"postgresql", "date", "Date", "", "-735160", "0044-03-15 BC"},
		{"postgresql", "date", "Date", "", "2145042905", "5874897-12-31"},
		{"postgresql", "date", "", "", "20514.0", "2026-03-02"},
		{"postgresql", "date", "IsoDate", "", `"-5877611-06-22Z"`, "-infinity"},
		{"postgresql", "date", "IsoDate", "", `"-0043-03-15Z"`, "0044-03-15 BC"},
		{"postgresql", "timestamp(3)", "Timestamp", "", "9223372036825200", "infinity"},
		{"postgresql", "timestamp(3)", "", "", "-9223372036832400", "-infinity"},
		{"postgresql", "timestamp", "NanoTimestamp", "", "9223372036854775807", "infinity"},
		{"postgresql", "timestamp", "IsoTimestamp", "", `"+294247-01-10T04:00:25.2Z"`, "infinity"},
		{"postgresql", "timestamp", "MicroTimestamp", snapshot, "-62135769600000000", "0001-01-01 00:00:00"},
		{"postgresql", "timestamp", "MicroTimestamp", newSnapshot, "-62135596800000000", "0001-01-01 00:00:00"},
		{"postgresql", "timestamp", "MicroTimestamp", "", "6249223180800000000", "200000-01-01 00:00:00"},
		{"postgresql", "timestamptz", "ZonedTimestamp", "", `"+10000-01-01T04:59:59.000000Z"`, "10000-01-01 04:59:59+00"},
		{"postgresql", "timestamptz", "ZonedTimestamp", snapshot, `"0000-12-30T00:00:00.000000Z"`, "0001-01-01 00:00:00+00"},
		{"postgresql", "timestamptz", "", snapshot, `"1500-03-09T01:00:00.000000Z"`, "1500-02-28 01:00:00+00"},
		{"postgresql", "timestamptz", "", "", `"-0043-03-15T12:00:00.500000Z"`, "0044-03-15 12:00:00.5+00 BC"},
		{"postgresql", "timestamptz", "", "", `"0000-12-31T00:00:00Z"`, "0001-12-31 00:00:00+00 BC"},
		{"postgresql", "timestamptz[]", "", "", `["+292269055-12-02T23:00:00.000000Z"]`, "{-infinity}"},
		{"postgresql", "text", "", "", `{"scale":2,"value":"B88="}`, "19.99"},
		{"postgresql", "jsonb", "", "", `{"scale":2,"value":"B88=","more":1}`, `{"more": 1, "scale": 2, "value": "B88="}`},
		{"postgresql", "text[]", "", "", `[{"scale":0,"value":"AQ=="}]`, "{1}"},
		{"postgresql", "text", "Date", "", "20514", "2026-03-02"},
		{"postgresql", "text", "MicroTimestamp", "", "1772438400000001", "2026-03-02 08:00:00.000001"},
		{"postgresql", "text", "MicroTime", "", "3600000000", "01:00:00"},
		{"sqlserver", "timestamp(7)", "", "", "86400000000000", "1970-01-02 00:00:00"},
		{"sqlserver", "timestamp(6)", "", "", "1772438400123456000", "2026-03-02 08:00:00.123456"},
		{"sqlserver", "timestamp(6)", "", "", "253402300799999999", "9999-12-31 23:59:59.999999"},
		{"sqlserver", "time(7)", "", "", "1000000000", "00:00:01"},
		{"sqlserver", "time", "", "", "36000000000000", "10:00:00"},
		{"mysql", "timestamp(3)", "", "", "1772438400123000", "2026-03-02 08:00:00.123"},
		{"mysql", "time(0)", "", "", "60000000", "00:01:00"},
		{"mysql", "varchar(3)", "", "", `"a\u0000"`, "a\ufffd"},
		{"mysql", "text[]", "", "", `["\u0000"]`, "{\ufffd}"},
		{"mysql", "jsonb", "", "", `"{\"a\":\"\\u0000\",\"b\":\"\\\\u0000\"}"`, `{"a": "` + "\ufffd" + `", "b": "\\u0000"}`},
	} {
		t.Run(c.column+" "+c.value, func(t *testing.T) {
			message := event(c.connector, "c", "", `{"id":1,"v":`+c.value+`}`)
			if c.snapshot != "" {
				message = event(c.connector, "r", "", `{"id":1,"v":`+c.value+`}`, c.snapshot)
			}
			if c.schema != "" {
				message = withSchema(`{"field":"v","name":"io.debezium.time.`+c.schema+`"}`, message)
			}
			r.table(t, "id int PRIMARY KEY, v "+c.column, "DEBEZIUM").send("^" + message).has("1|" + c.want)
		})
	}
	r.table(t, "id int PRIMARY KEY, v timestamp(6)", "DEBEZIUM").send("^" + pg("c", "", `{"id":1,"v":1700000000000000000}`)).stops("timestamp.unit")
}

func TestFlattenedRecords(t *testing.T) {
	r := newRig(t)
	const columns = "id int PRIMARY KEY, day date, coarse timestamp(3), fine timestamp(6), price numeric(10,2), free numeric, doc jsonb, blob bytea"
	const row = `{"id":1,"day":20514,"coarse":1772438400123,"fine":1772438400123456,"price":"AYag","free":{"scale":1,"value":"Dw=="},"doc":"{\"a\":1}","blob":"AP8="`
	const want = `1|2026-03-02|2026-03-02 08:00:00.123|2026-03-02 08:00:00.123456|1000.00|1.5|{"a": 1}|\x00ff`
	r.table(t, columns, "UPSERT").send("^" + row + `,"__op":"c"}`).has(want).send("^" + row + `,"__op":"d"}`).has()
	r.table(t, columns, "UPSERT").send("^" + row + "}^__debezium.context.connectorName=postgresql").has(want)
	r.table(t, columns, "UPSERT", "decimal.handling.mode = 'precise'").send("^" + row + "}").has(want)
	for _, unit := range []string{"milliseconds", "microseconds", "nanoseconds"} {
		r.table(t, columns, "UPSERT", "timestamp.unit = '"+unit+"'").send("^" + row + `,"__deleted":"false"}`).has(want)
	}
	r.table(t, "id int, day date", "PLAIN", "timestamp.unit = 'ms'").send(`^{"id":1,"day":20514}`, `^{"id":2,"day":1772438400000}`).has("1|2026-03-02", "2|2026-03-02")

	// Nothing marks these records as Debezium's, so only what can be nothing else is read in its way.
	x := r.table(t, "id int PRIMARY KEY, day date, price numeric(10,2)", "UPSERT").send(`^{"id":1,"day":20514,"price":"B88="}`, `^{"id":2,"price":"1234"}`)
	x.has("1|2026-03-02|19.99", "2|NULL|1234.00").send(`^{"id":3,"price":"AYag"}`).stops("decimal.handling.mode")
}

func TestMongoDB(t *testing.T) {
	r := newRig(t)
	key := `{"id":` + strconv.Quote(`{"$oid": "65f000000000000000000001"}`) + `}^`
	mongo := func(op, after string) string {
		return key + event("mongodb", op, "", strconv.Quote(after), `"collection":"c"`)
	}
	update := func(description string) string {
		return key + `{"op":"u","after":null,"source":{"connector":"mongodb","collection":"c"},"updateDescription":` + description + `}`
	}
	x := r.table(t, "_id text PRIMARY KEY, price numeric, ratio float8, at timestamptz, guid uuid, blob bytea, sizes bigint[], extra jsonb, name jsonb", "DEBEZIUM", "table.name = 'c'")
	x.send(mongo("c", `{"_id": {"$oid": "65f000000000000000000001"},"price": {"$numberDecimal": "19.90"},"ratio": {"$numberDouble": "-Infinity"},`+
		`"at": {"$date": {"$numberLong": "-1000"}},"guid": {"$binary": "AAECAwQFBgcICQoLDA0ODw==","$type": "04"},"blob": {"$binary": {"base64": "AP8=","subType": "00"}},`+
		`"sizes": [{"$numberLong": "9007199254740993"},2],"extra": {"n": {"$numberInt": "1"},"at": {"$date": "2026-03-02T08:00:00Z"},"none": []},"name": "x"}`))
	const row = `65f000000000000000000001|%s|%s|1969-12-31 23:59:59+00|00010203-0405-0607-0809-0a0b0c0d0e0f|\x00ff|{9007199254740993,2}|{"n": 1, "at": "2026-03-02T08:00:00Z", "none": []}|"x"`
	x.has(fmt.Sprintf(row, "19.90", "-Infinity"))
	x.send(update(`{"removedFields":["ratio"],"updatedFields":` + strconv.Quote(`{"price": 5, "other.part": 1}`) + `,"truncatedArrays":null}`)).has(fmt.Sprintf(row, "5", "NULL"))
	x.send(key + event("mongodb", "d", "", "", `"collection":"c"`)).has()
	x.send(mongo("c", `{"_id": {"$oid": "65f000000000000000000001"}}`), update(`{"updatedFields":`+strconv.Quote(`{"extra.n": 2}`)+`}`)).stops("capture.mode")
	x.Exec("DROP TABLE " + x.name)

	x = r.table(t, "_id bigint PRIMARY KEY", "DEBEZIUM").send(`{"id":"7"}^` + event("mongodb", "r", "", strconv.Quote(`{"_id": {"$numberLong": "7"}}`))).has("7")
	x.send(`{"id":"7"}^`).has()
}

func TestOffsetsInColumnsWithoutAZone(t *testing.T) {
	r := newRig(t)
	r.Exec("SET timezone = 'Asia/Tokyo'")
	const columns, want = "at timestamp, clock time", "2026-03-02 08:00:00|08:00:00"
	r.table(t, columns, "PLAIN").send(`^{"at":"2026-03-02 08:00","clock":"08:00"}`, `^{"at":"2026-03-02T13:30:00+0530","clock":"10:00:00+02"}`,
		`^{"at":"Mon, 02 Mar 2026 03:00:00 EST","clock":"23:00:00-09:00"}`, `^{"at":"2026-03-02 09:00 Europe/Paris","clock":"08:00:00Z"}`).has(want, want, want, want)
	r.table(t, columns, "PLAIN ENCODE CSV").send("^2026-03-02 10:00:00+02,08:00").has(want)
	r.table(t, "v timestamp[]", "PLAIN").send(`^{"v":["2026-03-02T10:00:00+02:00"]}`).has(`{"2026-03-02 08:00:00"}`)
}

func TestMessagesThatMatchNoColumn(t *testing.T) {
	r := newRig(t)
	x := r.table(t, "order_id int, total int", "PLAIN").send(`^{"Order ID":1}`, `^{"order_id":2,"orderId":0}`, `^{"order-id":0,"ORDER_ID":3}`, `^{"total":null}`,
		`^{"a":1,"_total":2}`, `^{}`, `^{"result":[{"total":1}]}`, "^"+pg("c", "", `{"total":1}`), `^{"database":"d","table":"t","type":"insert","data":{"total":1}}`)
	x.has("1|NULL", "2|NULL", "3|NULL", "NULL|NULL").rejected(`it has "a", "_total"`, "an empty object", `inside "result"`, "FORMAT DEBEZIUM", "FORMAT MAXWELL")

	const columns = "id int PRIMARY KEY, day date"
	r.table(t, columns, "UPSERT", "on_error = 'skip'").send(`1^{"other":1}`, `2^{"id":0,"database":"d","table":"t","type":"INSERT","data":[{"id":"2"}]}`).
		has().rejected("no member", "FORMAT CANAL")
	r.table(t, columns, "DEBEZIUM", "on_error = 'skip'").send(`1^` + pg("c", "", `{"other":1}`)).has().rejected("no member")
	r.table(t, "id int PRIMARY KEY", "UPSERT").send(`1^{"other":1}`).has("1")

	x = r.table(t, columns, "UPSERT").send("^"+withSchema(`{"field":"day","name":"io.debezium.time.Timestamp"}`, pg("c", "", `{"id":1,"day":86400000}`)), "^"+pg("c", "", `{"id":2}`))
	x.send("^" + pg("d", `{"id":2}`, "")).has("1|1970-01-02").send("^" + pg("t", "", "")).stops("FORMAT DEBEZIUM")
}
