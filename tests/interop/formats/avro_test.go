package formats_test

import (
	"encoding/binary"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
)

// An avroRig is a rig with a registry.
type avroRig struct {
	*rig
	registry *srfake.Registry
	encode   string
	ids      int
}

func newAvroRig(t *testing.T) *avroRig {
	registry := srfake.New()
	t.Cleanup(registry.Close)
	return &avroRig{rig: newRig(t), registry: registry, encode: " ENCODE AVRO (schema.registry = '" + registry.URL() + "')"}
}

// register makes a schema the newest of a table's values, and returns a function that frames its datums.
// Their parts are written in Avro's binary encoding: an int as a long, and a string as bytes.
func (r *avroRig) register(x *table, schema string) func(parts ...any) []byte {
	r.ids++
	id := r.ids
	r.registry.SeedSchema(x.name+"-value", id, id, sr.Schema{Schema: schema})
	return func(parts ...any) []byte { return framed(id, parts...) }
}

func framed(id int, parts ...any) []byte {
	message := binary.BigEndian.AppendUint32([]byte{0}, uint32(id))
	for _, part := range parts {
		switch part := part.(type) {
		case int:
			message = binary.AppendVarint(message, int64(part))
		case string:
			message = append(binary.AppendVarint(message, int64(len(part))), part...)
		}
	}
	return message
}

func (x *table) values(values ...[]byte) *table {
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, kgo.SliceRecord(value))
	}
	return x.produce(records...)
}

func recordOf(name, fields string) string {
	return `{"type":"record","name":"` + name + `","fields":[{"name":"id","type":"int"},` + fields + `]}`
}

func TestRegistryThatDoesNotKnowASchema(t *testing.T) {
	r := newAvroRig(t)
	var misses atomic.Int32
	r.registry.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
		if !strings.HasPrefix(request.URL.Path, "/schemas/ids/") || misses.Add(-1) < 0 {
			return false
		}
		w.WriteHeader(http.StatusNotFound)
		_, _ = w.Write([]byte(`{"error_code":40403,"message":"Schema not found"}`)) // The client reports a short answer.
		return true
	})
	x := r.table(t, "id int, v text", "PLAIN"+r.encode)
	first := r.register(x, recordOf("R", `{"name":"v","type":"string"}`))
	misses.Store(1)
	x.values(first(1, "a"), first(2, "b")).has("1|a", "2|b").rejected()

	x.values(framed(2, 3, "early")).has("1|a", "2|b").rejected("schema 2")
	second := r.register(x, recordOf("S", `{"name":"v","type":"string"}`))
	x.values(second(4, "d")).has("1|a", "2|b", "4|d").rejected("schema 2")
}

func TestAvroUnions(t *testing.T) {
	r := newAvroRig(t)
	const millis, days = `{"type":"long","logicalType":"timestamp-millis"}`, `{"type":"int","logicalType":"date"}`
	x := r.table(t, "id int, blob bytea, word text, at timestamp, words text[]", "PLAIN"+r.encode)
	write := r.register(x, recordOf("R", `{"name":"blob","type":["null","string","bytes"]},{"name":"word","type":["bytes","string","long"]},`+
		`{"name":"at","type":["string",`+millis+`,`+days+`]},{"name":"words","type":[{"type":"array","items":["string","bytes"]},"null"]}`))
	x.values(write(1, 2, "\x00\xff", 0, "hi", 1, 1500, 0, 2, 0, "aGk=", 1, "hi", 0), write(2, 1, "ab", 1, "aGk=", 2, 1, 1), write(3, 0, 2, 7, 0, "2026-03-02 08:00", 1))
	x.has(`1|\x00ff|hi|1970-01-01 00:00:01.5|{aGk=,hi}`, `2|\x6162|aGk=|1970-01-02 00:00:00|NULL`, "3|NULL|7|2026-03-02 08:00:00|NULL")

	x = r.topic(t, 1)
	write = r.register(x, "["+recordOf("A", `{"name":"blob","type":"bytes"}`)+","+recordOf("B", `{"name":"at","type":`+millis+`}`)+"]")
	x.values(write(0, 1, "\x00\xff"), write(1, 2, 1500)).create("", "PLAIN"+r.encode).has(`1|\x00ff|NULL`, "2|NULL|1970-01-01 00:00:01.5+00")
}

func TestAvroAliases(t *testing.T) {
	r := newAvroRig(t)
	for _, column := range []string{"blob", "content"} {
		x := r.topic(t, 1)
		old := r.register(x, recordOf("R", `{"name":"blob","type":"bytes"}`))
		renamed := r.register(x, recordOf("R", `{"name":"content","aliases":["blob"],"type":"bytes"}`))
		x.values(old(1, "\x01"), renamed(2, "\x02")).create("id int, "+column+" bytea", "PLAIN"+r.encode).has(`1|\x01`, `2|\x02`)
	}
}

func TestAvroSchemasThatBreakRules(t *testing.T) {
	r := newAvroRig(t)
	x := r.topic(t, 1)
	write := r.register(x, `{"type":"record","name":"Value","namespace":"my-shop.2024.orders","fields":[{"name":"id","type":"int","default":"none"},
		{"name":"unit-price","type":["null","int"],"default":0},{"name":"size","type":{"type":"enum","name":"Size","symbols":["x-small"]},"default":null},
		{"name":"again","type":"my-shop.2024.orders.Size"},{"name":"day","type":{"type":"string","logicalType":"date"}}]}`)
	x.values(write(1, 1, 5, 0, 0, "2026-03-02")).create("id int, unit_price int, size text, again text, day date", "PLAIN"+r.encode).has("1|5|x-small|x-small|2026-03-02")
}

func TestPlainKeysBesideAvro(t *testing.T) {
	r := newAvroRig(t)
	x := r.table(t, "id int PRIMARY KEY, v text", "UPSERT"+r.encode)
	write := r.register(x, recordOf("R", `{"name":"v","type":"string"}`))
	keys := [][]byte{[]byte("1"), []byte(`{"id":2}`), binary.BigEndian.AppendUint64(nil, 3), []byte("order-4"), []byte("5")}
	for i, key := range keys {
		x.produce(kgo.KeySliceRecord(key, write(i+1, "v")))
	}
	x.has("1|v", "2|v", "3|v", "4|v", "5|v")
	for _, key := range keys[:4] {
		x.produce(kgo.KeySliceRecord(key, nil))
	}
	x.has("5|v")
}
