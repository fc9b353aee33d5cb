package avro

import (
	"encoding/json"
	"testing"

	"github.com/twmb/avro"
)

const everything = `{"type":"record","name":"R","namespace":"n","fields":[
	{"name":"b","type":"boolean"},{"name":"l","type":"long"},{"name":"f","type":"float"},{"name":"s","type":["string","null"]},
	{"name":"e","type":{"type":"enum","name":"E","symbols":["x","y"]}},{"name":"x","type":{"type":"fixed","name":"F","size":2}},
	{"name":"d","type":{"type":"bytes","logicalType":"decimal","precision":30,"scale":3}},
	{"name":"m","type":{"type":"map","values":{"type":"array","items":"E"}}},{"name":"next","type":["null","n.R"]}]}`

func sample(t testing.TB) (*Type, []byte) {
	inner := map[string]any{"b": false, "l": 0, "f": 0, "s": nil, "e": "x", "x": []byte{0, 0}, "d": "-0.005", "m": map[string]any{}, "next": nil}
	datum, err := avro.MustParse(everything).Encode(map[string]any{"b": true, "l": -1 << 62, "f": 1.5, "s": "a\"\n", "e": "y", "x": []byte{0, 255},
		"d": "-123456789012345678901.5", "m": map[string]any{"k": []string{"y", "x"}}, "next": inner})
	if err != nil {
		t.Fatal(err)
	}
	schema, err := Parse(everything)
	if err != nil {
		t.Fatal(err)
	}
	return schema, datum
}

func TestDatumAsJSON(t *testing.T) {
	schema, datum := sample(t)
	const want = `{"b":true,"l":-4611686018427387904,"f":1.5,"s":"a\"\n","e":"y","x":"AP8=","d":-123456789012345678901.500,"m":{"k":["y","x"]},` +
		`"next":{"b":false,"l":0,"f":0,"s":null,"e":"x","x":"AAA=","d":-0.005,"m":{},"next":null}}`
	var got Datum
	if err := schema.Read(&got, datum); err != nil || string(got.JSON) != want {
		t.Fatalf("got %s, %v", got.JSON, err)
	}
	for cut := range datum {
		if err := schema.Read(&got, datum[:cut]); err == nil {
			t.Fatalf("took the first %d bytes for a datum", cut)
		}
	}
}

func FuzzDatum(f *testing.F) {
	schema, datum := sample(f)
	f.Add(datum)
	f.Fuzz(func(t *testing.T, datum []byte) {
		var got Datum
		if err := schema.Read(&got, datum); err == nil && !json.Valid(got.JSON) {
			t.Fatalf("not JSON: %s", got.JSON)
		}
	})
}
