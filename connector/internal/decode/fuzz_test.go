package decode_test

import (
	"bytes"
	"encoding/json"
	"strconv"
	"testing"

	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/sql"
)

// FuzzJSON holds the decoder to encoding/json. The first message sets the shape that the second is tried against.
func FuzzJSON(f *testing.F) {
	f.Add(`{"n":1,"s":"a"}`, `{"n":123456789,"s":"é\n\ud83d\ude00","x":[{"y":null},1e5,true]}`)
	f.Add(`{ "s" : "" , "n":`, `{ "s" : "0123456789abcdef" , "n":-0,"n":7}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		var out decode.Output
		newDecoder(t, relation(column("n", sql.Int8), column("s", sql.Text)), nil).Decode(t.Context(), blockOf(first, second), &out)
		row := out.Rows.Len() - 1
		var object map[string]json.RawMessage
		valid := json.Unmarshal(bytes.TrimPrefix([]byte(second), []byte("\ufeff")), &object) == nil && object != nil
		if row < 0 || out.Offsets[row] != 1 {
			if reason := out.DeadLetters[len(out.DeadLetters)-1].Error; valid && reason[:6] != "column" && len(second) < 1000 {
				t.Fatalf("refused: %s", reason)
			}
			return
		}
		if !valid {
			t.Fatal("took invalid JSON")
		}
		if n, err := strconv.ParseInt(string(object["n"]), 10, 64); err == nil && out.Rows.Columns[0].Words[row] != n {
			t.Fatalf("n is %d, want %d", out.Rows.Columns[0].Words[row], n)
		}
		var s string
		if json.Unmarshal(object["s"], &s) == nil && string(out.Rows.Columns[1].Bytes(row)) != s {
			t.Fatalf("s is %q, want %q", out.Rows.Columns[1].Bytes(row), s)
		}
	})
}
