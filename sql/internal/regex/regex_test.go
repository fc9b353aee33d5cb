package regex

import (
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/meter"
)

func TestFind(t *testing.T) {
	for _, c := range [][3]string{ // pattern, text, groups
		{`a|ab`, "xabc", "ab"},
		{`(foo|foobar)(.*)`, "foobar!", "foobar!,foobar,!"},
		{`a.*?c.*`, "abcabc", "abc"},
		{`(&|^)id=([^&]*)`, "x?aid=1&id=22&z", "&id=22,&,22"},
		{`(é[ab])-([^&]+)`, "éa-1é2&", "éa-1é2,éa,1é2"},
		{`([^x]a)(\d*)(\d)`, "éa123", "éa123,éa,12,3"},
		{`(\w+) \1`, "a bb bb", "bb bb,bb"},
		{`(?<=\$)\d+(?!\d|c)`, "$12c $34", "34"},
		{`\mb(x)?`, "ab b", "b,-"},
		{`(?i)É[a-c]`, "éB ÉB", "ÉB"},
		{`(?:.*){1,1}?(\d+)(.*)`, "order 1234 sent", "order 1,1,"},
		{`^(?:.*){1,1}?(\d+).*$`, "order 1234 sent", "order 1234 sent,1234"},
		{`(a?)*`, "z", ","},
		{`(y?)*\1`, "z", ","},
		{`$(y?)|^\1`, "z", ""},
		{`(a*)*b`, strings.Repeat("a", 100_000), ""},
	} {
		re, err := Compile([]byte(c[0]), Options{}, new(meter.Meter))
		if err != nil {
			t.Fatal(err)
		}
		spans, err := re.Find([]byte(c[1]), 0, true)
		var groups []string
		for g := 0; spans != nil && g <= re.Groups(); g++ {
			if groups = append(groups, "-"); spans[2*g] >= 0 {
				groups[g] = c[1][spans[2*g]:spans[2*g+1]]
			}
		}
		if got := strings.Join(groups, ","); err != nil || got != c[2] {
			t.Errorf("%s in %.20s: got %q, %v; want %q", c[0], c[1], got, err, c[2])
		}
	}
}

func TestGroupsOfALongMatch(t *testing.T) {
	text := []byte("-" + strings.Repeat("ab,", 100_000))
	for pattern, want := range map[string]string{ // the start of the last group
		`(.*)-(.*)`: "ab,a", `^-(.*?,)*$`: "ab,", `-([^,]*,)*`: "ab,", `(.)*`: ",", `(.*?)(,.*)$`: ",ab,", `(.)\1|-(ab,)\2`: "ab,",
	} {
		re, err := Compile([]byte(pattern), Options{}, new(meter.Meter))
		if err != nil {
			t.Fatal(err)
		}
		spans, err := re.Find(text, 0, true)
		if err != nil {
			t.Fatalf("%s: %v", pattern, err)
		}
		from, to := spans[len(spans)-2], spans[len(spans)-1]
		if got := string(text[from:min(to, from+4)]); got != want {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

func TestCostlyPatternsAreRefused(t *testing.T) {
	for _, pattern := range []string{`((a{255}){255}){255}`, `(((){255}){255}){255}`, strings.Repeat("(", 100_000), `(a*)(a*)(a*)(a*)(a*)(?:(a)b)?\6`} {
		re, err := Compile([]byte(pattern), Options{}, new(meter.Meter))
		if err == nil {
			_, err = re.Find([]byte(strings.Repeat("a", 100)), 0, true)
		}
		if err == nil || err.Error() != errTooComplex.Error() {
			t.Errorf("%.30s: got %v", pattern, err)
		}
	}
}
