package pgcdc

import (
	"encoding/json"
	"testing"
)

// The texts are as format 2 stores them. A field that lost its name would be dropped by the round trip.
func TestWhatIsStoredStillReads(t *testing.T) {
	for stored, into := range map[string]any{
		`{"slot":"s","publication":"p","server":{"system":"7","timeline":2}}`: new(state),
		`{"asOf":9,"oid":7,"kind":"p","identity":"i","lastNumber":3,"guarded":true,` +
			`"leaves":[{"oid":8,"file":10,"logged":true,"links":"/5","identity":"i","indexed":["id"]}],` +
			`"columns":[{"name":"id","number":1,"version":"5","native":"mood[]","type":11,"modifier":-1,` +
			`"enum":true,"generated":true,"readable":true,"prefilled":true,"labels":{"12":"a"},"attributes":{"14.1":15}}],"key":["id"],"keyOID":13,` +
			`"publication":{"stamp":"5 14","owned":true,"complete":true,"viaRoot":true,"covered":true,"ancestorCovered":true,"listed":true,"filtered":true},` +
			`"added":{"a":8},"dropped":{"b":8}}`: new(definition),
	} {
		if err := json.Unmarshal([]byte(stored), into); err != nil {
			t.Fatal(err)
		}
		if again, err := json.Marshal(into); err != nil || string(again) != stored {
			t.Errorf("got %s, %v\nwant %s", again, err, stored)
		}
	}
	const position = "1/2A; 4294967306 99"
	if w := witnessOf(position); w != (witness{commit: 1<<32 + 10, time: 99}) || w.positionAt(lsnOf(position)) != position {
		t.Errorf("the position has the witness %v, at %s", w, lsnOf(position))
	}
}
