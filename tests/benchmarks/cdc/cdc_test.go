package cdc_test

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/weirdb/weir/tests/benchmarks/cdc"
)

// Weir ignores the row before a change, but a peer may rely on it.
func TestEachEventStartsFromItsKeysLastRow(t *testing.T) {
	const events = 4000
	data, err := cdc.Generate(t.TempDir(), events)
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(data.File(cdc.EventsFile))
	if err != nil {
		t.Fatal(err)
	}
	rows, ops := map[int]string{}, map[string]int{}
	for line := range bytes.Lines(text) {
		var event struct {
			Before, After json.RawMessage
			Op            string
		}
		if err := json.Unmarshal(line, &event); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		id, deleted := cdc.Key(line)
		last, exists := rows[id]
		if !exists {
			last = "null"
		}
		if string(event.Before) != last || exists == (event.Op == "c") || deleted != (event.Op == "d") {
			t.Fatalf("the row was %s before %s", last, line)
		}
		rows[id] = string(event.After)
		ops[event.Op]++
	}
	if ops["c"] != events/4 || ops["u"]+ops["d"] != events*3/4 || ops["d"] == 0 || data.Orders.Rows != ops["c"]-ops["d"] {
		t.Errorf("the events are %v, and leave %d rows", ops, data.Orders.Rows)
	}
}
