package upstream

import (
	"encoding/json"
	"slices"
	"testing"
)

const usualCounts = `[{"data_collection":"public.a","event_count":12},{"data_collection":"public.b","event_count":0}]`

func TestUsualCountsTakeTheShortWay(t *testing.T) {
	if got, ok := parseUsualCounts([]byte(usualCounts)); !ok || !slices.Equal(got, []Count{{"public.a", 12}, {"public.b", 0}}) {
		t.Errorf("got %v", got)
	}
}

func FuzzCounts(f *testing.F) {
	for at := range len(usualCounts) {
		f.Add([]byte(usualCounts[:at]))
		f.Add([]byte(usualCounts[:at] + `\` + usualCounts[at:]))
	}
	f.Add([]byte(`[{"event_count": 1, "data_collection": "\u00e9"}]`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var want []Count
		wantErr := json.Unmarshal(text, &want)
		if got, err := ParseCounts(text); (err == nil) != (wantErr == nil) || !slices.Equal(got, want) {
			t.Fatalf("got %v and the error %v, want %v and %v", got, err, want, wantErr)
		}
	})
}
