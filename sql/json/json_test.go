package json_test

import (
	"bytes"
	stdjson "encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/json"
	"github.com/weirdb/weir/sql/meter"
)

func randomValue(r *rand.Rand, depth int) any {
	switch kind := r.IntN(4 + 2*min(depth, 2)); {
	case kind < 4:
		return []any{nil, r.IntN(2) == 0, float64(r.IntN(2000)-1000) / 8, strings.Repeat("\"é<\\\n]", r.IntN(30))}[kind]
	case kind%2 == 0:
		list := make([]any, r.IntN(5))
		for i := range list {
			list[i] = randomValue(r, depth-1)
		}
		return list
	}
	object := map[string]any{}
	for range r.IntN(6) {
		object[fmt.Sprint(r.IntN(200), []string{"", "\t", ":"}[r.IntN(3)])] = randomValue(r, depth-1)
	}
	return object
}

// rebuild reads a document back through every way of reaching its parts.
func rebuild[D json.Document[D]](t *testing.T, d D) any {
	list, object := []any{}, map[string]any{}
	for key, part := range d.All() {
		found := d.Field(key)
		if d.Kind() == json.Array {
			found = d.Index(len(list) - d.Len())
		}
		if !bytes.Equal(found, part) {
			t.Fatalf("part %d (%q) of %q is found as %q", len(list), key, d, found)
		}
		list = append(list, rebuild(t, part))
		object[string(key)] = list[len(list)-1]
	}
	text, err := d.Unquoted(nil)
	var parsed any
	if d.Kind() == json.String {
		parsed = string(text)
	} else if err == nil {
		err = stdjson.Unmarshal(text, &parsed)
	}
	if byParts := map[json.Kind]any{json.Array: list, json.Object: object}[d.Kind()]; err != nil ||
		(byParts != nil && !reflect.DeepEqual(byParts, parsed)) {
		t.Fatalf("%s has the parts %v (%v)", text, byParts, err)
	}
	return parsed
}

func TestBothFormsReadAsTheStandardLibraryDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		want := randomValue(r, 4)
		text, _ := stdjson.MarshalIndent(want, "", " ")
		b, err := json.Parse(nil, text)
		if err != nil || !reflect.DeepEqual(rebuild(t, b), want) || !reflect.DeepEqual(rebuild(t, json.Text(text)), want) {
			t.Fatalf("%s is read wrongly (%v)", text, err)
		}
		stripped, _ := json.Text(text).StripNulls(nil)
		if got, err := json.Parse(nil, stripped); err != nil || !bytes.Equal(got, b.StripNulls(new(meter.Meter), nil)) || !b.Contains(new(meter.Meter), got) {
			t.Fatalf("%s without nulls is %s (%v)", text, stripped, err)
		}
	}
}

func TestLargeAndDeepDocuments(t *testing.T) {
	long := strings.Repeat("x", 1<<16)
	b, err := json.Parse(nil, fmt.Appendf(nil, `{"b": %q, "a": [%q, 1]}`, long, long))
	if err != nil || string(b.Field([]byte("a")).Index(1).AppendText(nil)) != "1" || string(b.Field([]byte("b")).Scalar()) != long {
		t.Errorf("a document with wide offsets is read wrongly (%v)", err)
	}
	for depth, ok := range map[int]bool{json.MaxDepth: true, json.MaxDepth + 1: false, 1 << 20: false} {
		if _, err := json.Parse(nil, []byte(strings.Repeat("[", depth)+strings.Repeat("]", depth))); (err == nil) != ok {
			t.Errorf("depth %d: %v", depth, err)
		}
	}
}

// Everything else trusts a Text to be valid, so Check must let nothing else by.
func FuzzCheck(f *testing.F) {
	for _, seed := range []string{`{"a": [1, -2.5e3, "\u00e9\n", null, true]}`, `[1,]`, "\"\x01\"", `1 2`, "1\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if !utf8.Valid(text) {
			return
		}
		if got := json.Check(text) == nil; got != stdjson.Valid(text) {
			t.Fatalf("Check of %q gives %t", text, got)
		}
		if b, err := json.Parse(nil, text); err == nil && !stdjson.Valid(b.AppendText(nil)) {
			t.Fatalf("%q prints as %q", text, b.AppendText(nil))
		}
	})
}
