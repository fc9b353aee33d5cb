package jsonscan

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
)

func FuzzValue(f *testing.F) {
	for _, seed := range []string{`{"a":[1,-0.5e+3,true,null,{}],"b":"\u00e9\n é"}`, `[1,]`, `{"a" 1}`, `"0123456789\q"`, `-`, `01`, `1.`, `tru`, `[ ]`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		end := Value(b, Space(b, 0))
		if valid := end != Invalid && Space(b, end) == len(b); valid != json.Valid(b) && len(b) < maxDepth {
			t.Fatalf("valid is %v", valid)
		}
	})
}

func TestNaturalReadsEveryLength(t *testing.T) {
	for length := 1; length <= 18; length++ {
		for _, number := range []string{"918273645546372819"[:length], strings.Repeat("9", length)} {
			want, _ := strconv.ParseInt(number, 10, 64)
			for next := range 256 {
				b := append(append([]byte(number), byte(next)), "                "...)
				got, end := natural(b, 0)
				if strings.IndexByte("0123456789", byte(next)) >= 0 {
					continue
				}
				if whole := length <= naturalDigits && strings.IndexByte(".eE", byte(next)) < 0; whole != (end != Invalid) || (whole && (got != want || end != length)) {
					t.Fatalf("%q gave %d, ending at %d", b, got, end)
				}
			}
		}
	}
}
