package jsonscan

import (
	"bytes"
	"testing"
)

// checkPlainEnd holds both scans to their definition, from every start.
func checkPlainEnd(t *testing.T, b []byte) {
	want := len(b)
	for i := len(b); i >= 0; i-- {
		if i < len(b) && (b[i] == '"' || b[i] == '\\' || b[i] < ' ' || b[i] > 0x7f) {
			want = i
		}
		if got, byWords := plainEnd(b, i), plainEndByWords(b, i); got != want || byWords != want {
			t.Fatalf("from %d of %q, the ends are %d and %d, and not %d", i, b, got, byWords, want)
		}
	}
}

func TestPlainEndFindsEveryByteInEveryPlace(t *testing.T) {
	for _, length := range []int{1, 7, 8, 9, 31, 32, 33, 63, 64, 65, 100} {
		b := bytes.Repeat([]byte{'a'}, length+64)[:length] // A scan that went too far would find more plain bytes.
		for at := range b {
			for c := range 256 {
				b[at] = byte(c)
				checkPlainEnd(t, b)
			}
			b[at] = 'a'
		}
	}
}

func FuzzPlainEnd(f *testing.F) {
	f.Add([]byte{})
	f.Add([]byte(`{"name":"a text that is longer than one block, with an \"escape\" and é","tab":"	"}`))
	f.Fuzz(checkPlainEnd)
}
