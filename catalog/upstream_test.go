package catalog

import (
	"encoding/json"
	"testing"
)

// The text is as format 2 stores it. A field that lost its name would be dropped by the round trip.
func TestAStoredReplicaStillReads(t *testing.T) {
	const stored = `{"source":16384,"schema":"public","table":"t","allColumns":true,"shape":{"columns":[` +
		`{"name":"id","number":1,"type":{"kind":23},"native":"integer"}],"key":["id"],"state":{"oid":7}},"copy":"catch up"}`
	var u Upstream
	if err := json.Unmarshal([]byte(stored), &u); err != nil || u.Copy != CopyToCatchUp {
		t.Fatalf("got %+v, %v", u, err)
	}
	if again, err := json.Marshal(u); err != nil || string(again) != stored {
		t.Errorf("got %s, %v", again, err)
	}
}
