package csv

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
)

// FuzzRecord checks that what is written is cut and split as it was, and as encoding/csv reads it.
func FuzzRecord(f *testing.F) {
	f.Add("a", `5" disk`, "")
	f.Add("x,\"\n", " y", "\"")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		want := []string{a, b, c}
		var line []byte
		for _, text := range want {
			line = append(AppendField(line, []byte(text), ','), ',')
		}
		line[len(line)-1] = '\n'
		if end := Cut(slices.Concat(line, line), Delimiters); end != len(line)-1 {
			t.Fatalf("%q was cut at %d", line, end)
		}
		fields, err := new(Splitter).Split(line[:len(line)-1], ',')
		if err != nil || !slices.EqualFunc(fields, want, func(f Field, text string) bool { return string(f.Text) == text }) {
			t.Fatalf("%q was split as %v, %v", line, fields, err)
		}
		if got, err := csv.NewReader(strings.NewReader(string(line))).Read(); !strings.Contains(string(line), "\r") && !slices.Equal(got, want) {
			t.Fatalf("encoding/csv reads %q as %q, %v", line, got, err)
		}
	})
}
