package cdc_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/weirdb/weir/connector/mysqlschema"
	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/rig/kafka"
	"github.com/weirdb/weir/tests/rig/server"
)

// A sample says how a file of the corpus is read, and what it must give.
type sample struct {
	// columns begins with the primary key.
	columns string
	// want is the rows, with ";" between them. If it is empty they are those of replay.
	want string
	// dead is part of the error of every dead letter, of which there must be one.
	dead string
}

const (
	products  = "id int, name text, description text"
	customers = "id int, first_name text, email text"
	none      = "no rows"
	fullTypes = "id numeric(20,0), big_un_c numeric(20,0), decimal_c numeric(8,4), date_c date, time_c time, datetime3_c timestamp(3), datetime6_c timestamp(6), blob_c bytea, json_c jsonb"
	fullRow   = `1|18446744073709551615|123.4567|2020-07-17|18:00:22|2020-07-17 18:00:22.123|2020-07-17 18:00:22.123456|\x10|{"key1": "value1"}`
)

var samples = map[string]sample{
	"canal/alltypes.jsonl": {columns: "_id int, _boolean boolean, _numeric numeric, _datetime6 timestamp, _time time, _bin bytea, _json jsonb, _enum text, _set text",
		want: `1|t|12345.110|2023-03-23 14:30:05.123456|10:13:23|\x6279746573|{"a": "b"}|value1|a,b;2` + strings.Repeat("|NULL", 8)},
	"canal/column_changes.jsonl": {columns: "_id int, v1 text, v2 text"},
	"canal/products.jsonl":       {columns: products},
	"canal/two_rows.jsonl":       {columns: "v1 int, v2 int", want: none},
	"canal/typed.jsonl":          {columns: "id int, is_adult boolean, balance numeric, reg_time timestamp, win_rate float8", want: "1|f|1500.62|2018-01-01 00:00:01|0.65"},

	"maxwell/bootstrap.jsonl":      {columns: "txt text"},
	"maxwell/column_changes.jsonl": {columns: products},
	"maxwell/people.jsonl":         {columns: "id int, name text, is_adult boolean, birthday timestamp", want: "1|tom|f|2017-12-31 16:00:01;2|chi|t|1999-12-31 16:00:01"},
	"maxwell/products.jsonl":       {columns: products},

	"debezium-avro/pg_orders_compact.keyed.txt": {columns: "order_id int, customer_name text, product_id int", want: "2|Alice|2;3|Alice|2"},
	"debezium-avro/pg_orders_full.keyed.txt":    {columns: "order_id int, customer_name text, product_id int", want: "2|Alice|2;3|Alice|2"},

	"debezium-mysql/alltypes_2_4.value.json": {columns: "pk int, col_d_1000 date, col_d_0000 date, col_dt_fsp_4 timestamp, col_t_neg interval, col_ts_fsp_5 timestamptz, col_bit_60 bigint, col_blob bytea, col_json jsonb",
		want: `1|1000-01-01|NULL|2023-11-30 12:34:56.1235|-12:34:56.123456|2023-11-30 12:34:56.12346+00|16|\x666f6f|["foo"]`},
	"debezium-mysql/alltypes_schema.jsonl": {columns: "_id int, _bit bigint, _serial numeric, _date date, _datetime3 timestamp, _time time, _varbin text",
		want: "1|1991|40000000000|2023-03-23|2023-03-23 14:30:05.123|10:13:23|more bytes"},
	"debezium-mysql/column_changes_schema.jsonl":         {columns: products},
	"debezium-mysql/customers_noschema.jsonl":            {columns: customers},
	"debezium-mysql/customers_schema.jsonl":              {columns: customers},
	"debezium-mysql/delete_2_7.value.json":               {columns: customers, want: none},
	"debezium-mysql/fulltypes_noschema.pair.json":        {columns: fullTypes, want: fullRow},
	"debezium-mysql/fulltypes_numeric_decimal.pair.json": {columns: fullTypes, want: fullRow},
	"debezium-mysql/lineitem_payload_only.jsonl":         {columns: "l_linenumber int, l_shipdate date, l_comment text"},
	"debezium-mysql/products_noschema.jsonl":             {columns: products},
	"debezium-mysql/schema_change_alter.jsonl":           {columns: "id int", want: none, dead: "schema change"},
	"debezium-mysql/schema_change_create_schema.json":    {columns: "id int", want: none, dead: "schema change"},
	"debezium-mysql/snapshot_2_7.value.json":             {columns: "order_number int, order_date date", want: "10004|2016-02-21"},
	"debezium-mysql/transaction.jsonl":                   {columns: "id int", want: none, dead: "transaction.topic"},
	"debezium-mysql/types_payload_only.jsonl":            {columns: "o_key int, o_int int, o_char text, o_date date"},
	// Its schema says that the unsigned bigints are integers, though they are in base64.
	"debezium-mysql/fulltypes_schema.pair.json": {columns: "tiny_c int, decimal_c numeric, time_c time, datetime6_c timestamp",
		want: "127|123.4567|18:00:22|2020-07-17 18:00:22.123456"},

	"debezium-postgres/flattened_arrays_schema.json": {columns: "name text, pay_by_quarter int[]", want: "Bill|{10000,10001,10002,10003}"},
	"debezium-postgres/flattened_schema.json":        {columns: "id int, order_date date", want: "10003|2016-02-19"},
	"debezium-postgres/orders_bad_key.keyed.txt":     {columns: "order_id int, product_id int", want: "1|3;2|2;3|2"},
	"debezium-postgres/products_no_before.jsonl":     {columns: products, dead: "neither the message's value nor its key"},
	"debezium-postgres/transaction.jsonl":            {columns: "order_id int, price numeric, customer_name text", dead: "transaction.topic"},
	"debezium-postgres/types_payload_only.jsonl": {columns: "o_key int, o_numeric numeric, o_bytea bytea, o_uuid uuid, o_time_6 time, o_timestamp_0 timestamp(0), o_interval interval",
		want: `0|123456.789|NULL|NULL|NULL|NULL|NULL;1|NULL|\x0123456789abcdef|60f14fe2-f857-404a-b586-3b5375b3259f|NULL|NULL|NULL`},

	"from-docs/mysql_truncate.jsonl":          {columns: customers, want: none},
	"from-docs/pg_create_schema.jsonl":        {columns: customers},
	"from-docs/pg_key_only_before.jsonl":      {columns: customers, want: none},
	"from-docs/pg_truncate_and_message.jsonl": {columns: customers, want: none},
	"synthetic/pg_toast_tombstone_truncate.jsonl": {columns: "id int, price numeric(10,2), ratio numeric, day date, body text, blob bytea, nums int[]",
		want: "4|999.99|-1.500|1969-12-31|after truncate|NULL|NULL"},
}

func corpus(t *testing.T) string {
	dir := filepath.Join(os.Getenv("WEIR_CORPORA"), "cdc")
	if _, err := os.Stat(dir); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip("no corpus of change events: WEIR_CORPORA names the folder that holds cdc/")
	}
	return dir
}

func TestCorpus(t *testing.T) {
	dir := corpus(t)
	b, s, registry := kafka.Fake(t), server.Start(t, engine.Options{}), srfake.New()
	t.Cleanup(registry.Close)
	paths, err := filepath.Glob(filepath.Join(dir, "*", "*"))
	must(t, err)
	for i, path := range paths {
		name := filepath.ToSlash(path[len(dir)+1:])
		if !strings.Contains(name, ".json") && !strings.HasSuffix(name, ".keyed.txt") || strings.HasSuffix(name, ".key.json") {
			continue
		}
		c, known := samples[name]
		if !known {
			t.Errorf("%s has no expected result", name)
			continue
		}
		table, format := fmt.Sprint("t", i), formatOf(name, registry)
		options, records := b.CreateTopic(t, table, 1), readRecords(t, path, registry)
		must(t, b.Client(t, kgo.DefaultProduceTopic(table)).ProduceSync(t.Context(), records...).FirstErr())
		s.Exec(fmt.Sprintf("CREATE TABLE %s (%s, PRIMARY KEY (%s)) WITH (%s, on_error = 'skip') FORMAT %s", table, c.columns, strings.Fields(c.columns)[0], options, format))
		s.Exec("FLUSH")
		rows := s.Rows("SELECT * FROM " + table)
		if slices.Sort(rows); c.want == "" {
			c.want = strings.Join(replay(t, records, c.columns), ";")
		}
		if got := cmp.Or(strings.Join(rows, ";"), none); got != cmp.Or(c.want, none) {
			t.Errorf("%s\n got %s\nwant %s", name, got, c.want)
		}
		dead := s.Rows("SELECT error FROM weir.dead_letters WHERE source = '" + table + "'")
		if (len(dead) > 0) != (c.dead != "") || slices.ContainsFunc(dead, func(e string) bool { return !strings.Contains(e, c.dead) }) {
			t.Errorf("%s has the dead letters %q", name, dead)
		}
		s.Exec("DROP TABLE " + table)
	}
}

func TestCorpusSchemasImport(t *testing.T) {
	dir := corpus(t)
	for name, part := range map[string]string{
		"alltypes_2_4.ddl.txt": "col_dt_fsp_4 timestamp(4)", "schema_change_alter.jsonl": "v1 timestamptz(0)", "schema_change_create_schema.json": "g jsonb",
	} {
		input, err := os.ReadFile(filepath.Join(dir, "debezium-mysql", name))
		must(t, err)
		script, notes, err := mysqlschema.Import(input, mysqlschema.Options{Brokers: "b", TopicPrefix: "p", Database: "d"})
		if err != nil || !strings.Contains(script, part) || strings.Contains(fmt.Sprint(notes), "left out") {
			t.Errorf("%s: %v %q\n%s", name, err, notes, script)
		}
	}
}

func formatOf(name string, registry *srfake.Registry) string {
	switch folder, _, _ := strings.Cut(name, "/"); {
	case folder == "canal" || folder == "maxwell":
		return folder + " ENCODE JSON"
	case folder == "debezium-avro":
		return "DEBEZIUM ENCODE AVRO (schema.registry = '" + registry.URL() + "')"
	case strings.Contains(name, "flattened"):
		return "UPSERT ENCODE JSON"
	default:
		return "DEBEZIUM ENCODE JSON"
	}
}

// readRecords returns a file's messages as they were on their topic.
func readRecords(t *testing.T, path string, registry *srfake.Registry) (records []*kgo.Record) {
	text, err := os.ReadFile(path)
	must(t, err)
	if strings.HasSuffix(path, ".keyed.txt") {
		for line := range strings.Lines(strings.TrimSpace(string(text))) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), "^")
			records = append(records, &kgo.Record{Key: []byte(key), Value: append([]byte(nil), value...)})
		}
		if strings.Contains(path, "debezium-avro") {
			return encodeAvro(t, records, registry)
		}
		return records
	}
	var key []byte
	if stem, ok := strings.CutSuffix(path, ".value.json"); ok {
		key, err = os.ReadFile(stem + ".key.json")
		must(t, err)
	}
	for values := json.NewDecoder(bytes.NewReader(text)); ; {
		var raw json.RawMessage
		if err := values.Decode(&raw); err == io.EOF {
			return records
		}
		var members map[string]json.RawMessage
		must(t, json.Unmarshal(raw, &members))
		switch {
		case strings.HasSuffix(path, ".pair.json"):
			records = append(records, kgo.SliceRecord(members["expected_snapshot"]), kgo.SliceRecord(members["expected_binlog"]))
		case members["key"] != nil:
			records = append(records, kgo.KeySliceRecord(members["key"], members["value"]))
		default:
			records = append(records, kgo.KeySliceRecord(key, raw))
		}
	}
}

// encodeAvro takes a record of two schemas and then records in Avro's JSON, and frames them in binary.
func encodeAvro(t *testing.T, records []*kgo.Record, registry *srfake.Registry) []*kgo.Record {
	for i, part := range []func(*kgo.Record) *[]byte{func(r *kgo.Record) *[]byte { return &r.Key }, func(r *kgo.Record) *[]byte { return &r.Value }} {
		text := string(*part(records[0]))
		id, _, err := registry.RegisterSchema(fmt.Sprint("subject", i), sr.Schema{Schema: text})
		must(t, err)
		schema := avro.MustParse(text)
		for _, r := range records[1:] {
			if *part(r) != nil {
				var datum any
				must(t, schema.DecodeJSON(*part(r), &datum))
				*part(r), err = schema.AppendEncode(binary.BigEndian.AppendUint32([]byte{0}, uint32(id)), datum)
				must(t, err)
			}
		}
	}
	return records[1:]
}

// replay is a second, naive reader of the envelopes, for columns whose JSON is their text.
func replay(t *testing.T, records []*kgo.Record, columns string) []string {
	type event struct {
		Payload             *event
		Op, Type            string
		Before, After, Data json.RawMessage
	}
	table := map[string]string{}
	for _, r := range records {
		e := new(event)
		must(t, json.Unmarshal(r.Value, e))
		e = cmp.Or(e.Payload, e)
		image := map[string]json.RawMessage{"d": e.Before, "c": e.After, "r": e.After, "u": e.After, "": e.Data}[e.Op]
		if !bytes.HasPrefix(image, []byte("[")) {
			image = fmt.Appendf(nil, "[%s]", image)
		}
		var rows []map[string]json.RawMessage
		must(t, json.Unmarshal(image, &rows))
		for _, row := range slices.DeleteFunc(rows, func(row map[string]json.RawMessage) bool { return len(row) == 0 }) {
			var cells []string
			for column := range strings.SplitSeq(columns, ", ") {
				name := strings.Fields(column)[0]
				cell := cmp.Or(string(row[name]), string(row[strings.ToUpper(name)]), "null")
				cells = append(cells, strings.Trim(strings.Replace(cell, "null", "NULL", 1), `"`))
			}
			if table[cells[0]] = strings.Join(cells, "|"); e.Op == "d" || strings.EqualFold(e.Type, "delete") {
				delete(table, cells[0])
			}
		}
	}
	return slices.Sorted(maps.Values(table))
}
