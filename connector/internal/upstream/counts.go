package upstream

import (
	"bytes"
	"encoding/json"

	"github.com/weirdb/weir/connector/internal/jsonscan"
)

// A Count is how many events a transaction has in one table.
type Count struct {
	Collection string `json:"data_collection"`
	Events     int64  `json:"event_count"`
}

// ParseCounts reads the member "data_collections" of an END.
func ParseCounts(text []byte) ([]Count, error) {
	if counts, ok := parseUsualCounts(text); ok {
		return counts, nil
	}
	var counts []Count
	err := json.Unmarshal(text, &counts)
	return counts, err
}

// parseUsualCounts reads counts that are spelled just as Debezium does. encoding/json
// takes longer over them than all else that is done for a small transaction.
func parseUsualCounts(text []byte) (counts []Count, ok bool) {
	at := 0
	scanAfter := func(lead string, kind jsonscan.Kind) (t jsonscan.Token, ok bool) {
		if !bytes.HasPrefix(text[at:], []byte(lead)) {
			return t, false
		}
		t.Scan(text, at+len(lead))
		at = t.End
		return t, t.Kind == kind
	}
	for lead := `[{"data_collection":`; ; lead = `},{"data_collection":` {
		name, ok := scanAfter(lead, jsonscan.Plain)
		if !ok {
			return nil, false
		}
		events, ok := scanAfter(`,"event_count":`, jsonscan.Natural)
		if !ok {
			return nil, false
		}
		counts = append(counts, Count{Collection: string(text[name.Start+1 : name.End-1]), Events: events.Number})
		if string(text[at:]) == "}]" {
			return counts, true
		}
	}
}
