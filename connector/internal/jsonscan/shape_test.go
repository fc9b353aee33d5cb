package jsonscan

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func tagOf(key []byte) int { return int(crc32.ChecksumIEEE(key)) }

func newTestShape() *Shape {
	inner := NewShape(func(key []byte) (int, *Shape) { return tagOf(key), nil })
	return NewShape(func(key []byte) (int, *Shape) {
		if string(key) == `"a"` {
			return tagOf(key), inner
		}
		return tagOf(key), nil
	})
}

// withoutNoise returns members with no Number where that has no meaning.
func withoutNoise(members []Member) []Member {
	for i := range members {
		if members[i].Kind != Natural {
			members[i].Number = 0
		}
	}
	return members
}

// checkShape holds a Shape's scan of an object to that of a Walker, which remembers nothing.
func checkShape(t *testing.T, s *Shape, b []byte) {
	t.Helper()
	var want, got []Member
	w := Walk(b, 0)
	for w.Next() {
		m := Member{Tag: tagOf(w.Key)}
		m.Scan(b, w.At)
		w.Take()
		if m.End != w.At {
			t.Fatalf("in %q, a token ends at %d and its value at %d", b, m.End, w.At)
		}
		if m.End != Invalid {
			want = append(want, m)
		}
	}
	end := s.Scan(b, 0)
	for members := range s.Runs {
		got = append(got, members...)
	}
	if end != w.At || !slices.Equal(withoutNoise(got), withoutNoise(want)) {
		t.Fatalf("%.300q ends at %d with %.20v, and not at %d with %.20v", b, end, got, w.At, want)
	}
}

// checkTwins holds match to matchPortably, and returns how many members each has taken. The first may stop sooner.
func checkTwins(t *testing.T, s *Shape, b []byte) (taken, takenPortably int) {
	t.Helper()
	try := func(match func(int) int) []Member {
		s.text, s.members, s.previous = b, s.members[:0], 0
		end := match(1)
		if n := len(s.members); n > 0 && end != s.members[n-1].End || n == 0 && end != 1 {
			t.Fatalf("in %q, a match ends at %d after %v", b, end, s.members)
		}
		return withoutNoise(slices.Clone(s.members))
	}
	got, want := try(s.match), try(s.matchPortably)
	if len(got) > len(want) || !slices.Equal(got, want[:len(got)]) {
		t.Fatalf("in %q, the match is %v and not %v", b, got, want)
	}
	return len(got), len(want)
}

// A fence is a page between two that cannot be read.
type fence []byte

func newFence(t testing.TB) fence {
	page := os.Getpagesize()
	memory, err := syscall.Mmap(-1, 0, 3*page, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Munmap(memory) })
	if err := syscall.Mprotect(memory[page:2*page], syscall.PROT_READ|syscall.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return memory[page : 2*page : 2*page]
}

// check scans an object at either end of the page, so that a read outside it would be a fault.
func (f fence) check(t *testing.T, s *Shape, object []byte) {
	t.Helper()
	if !IsObject(object) || len(object) > len(f) {
		return
	}
	for _, b := range [][]byte{f[len(f)-len(object):], f[:len(object)]} {
		copy(b, object)
		checkTwins(t, s, b)
		checkShape(t, s, b)
	}
}

// usualValues are those that the assembly takes by itself.
var usualValues = []string{
	`0`, `7`, `12345678`, `123456789`, `9999999999999999`, `12345678901234567`, `-0`, `-12`, `0.5`, `-10.25`, `null`, `true`, `false`,
	`""`, `"a"`, `"é"`, `"\\"`, `"[\"1\",\"2\"]\n\/\t\r\b\f"`, `"` + strings.Repeat("x", 30) + `"`, `"` + strings.Repeat("x", 31) + `"`,
	`"` + strings.Repeat("é", 40) + `\"` + strings.Repeat("x", 70) + `"`,
}

var otherValues = []string{
	`1e5`, `1.5E-3`, `"\u00e9"`, `[1,"a"]`, `{}`, `{"n":1,"a":{"s":"text"}}`,
	strings.Repeat("1", 31), strings.Repeat("1", 32), strings.Repeat("1", 31) + ".5", "1." + strings.Repeat("5", 30), "1." + strings.Repeat("5", 40),
}

func TestShapeAgreesOnEveryDamage(t *testing.T) {
	f := newFence(t)
	for _, value := range slices.Concat(usualValues, otherValues) {
		s := newTestShape()
		object := fmt.Appendf(nil, `{"a":%s, "a lead of thirty-two bytes": 1,"z":%[1]s}`, value)
		for at := 1; at < len(object); at++ {
			for _, c := range []byte("\x00\x1f \"\\,:{}[-+./09eEu\x7f\x80\xff") {
				damaged := bytes.Clone(object)
				damaged[at] = c
				s.Scan(object, 0)
				f.check(t, s, damaged)
			}
			s.Scan(object, 0)
			f.check(t, s, object[:at])
		}
	}
}

func TestKnownShapeIsMatchedWhole(t *testing.T) {
	for _, value := range usualValues {
		s, object := newTestShape(), fmt.Appendf(nil, `{"a":%s, "a lead of thirty-two bytes": 1,"z":%[1]s}`, value)
		s.Scan(object, 0)
		if taken, portably := checkTwins(t, s, object); taken != 3 || portably != 3 {
			t.Errorf("%d and %d members of %s were matched", taken, portably, object)
		}
	}
}

func TestShapeFollowsChangingObjects(t *testing.T) {
	r, f, s := rand.New(rand.NewPCG(1, 1)), newFence(t), newTestShape()
	names, values := []string{"a", "b", "", `\u0061`, "c", strings.Repeat("long", 9)}, slices.Concat(usualValues, otherValues)
	space := func() string { return []string{" ", "\r\n\t", ""}[min(r.IntN(20), 2)] }
	for range 5000 {
		var members []string
		for _, name := range names {
			for range min(r.IntN(10), 1) + r.IntN(10)/9 {
				members = append(members, fmt.Sprintf(`%s"%s"%s:%s%s%s`, space(), name, space(), space(), values[r.IntN(len(values))], space()))
			}
		}
		f.check(t, s, []byte("{"+strings.Join(members, ",")+"}"))
	}
}

func TestShapeHasBoundedMemory(t *testing.T) {
	s := newTestShape()
	for _, names := range []int{1, 1 << 30} {
		object := []byte(`{"first":0`)
		for i := range 20 * maxRun {
			object = fmt.Appendf(object, `,"%d":%d`, i%names, i)
		}
		for _, end := range []string{"}", ",}"} {
			checkShape(t, s, append(object, end...))
			checkShape(t, s, []byte(`{,"0":1}`))
		}
		if cap(s.members) > 2*maxRun || len(s.leads) > maxLeadBytes/leadOverhead+maxRun {
			t.Fatalf("the shape holds %d members and %d leads", cap(s.members), len(s.leads))
		}
	}
}

func TestInnerShapeCountsDepth(t *testing.T) {
	for _, depth := range []int{maxDepth - 1, maxDepth} {
		checkShape(t, newTestShape(), []byte(`{"a":{"b":`+strings.Repeat("[", depth)+strings.Repeat("]", depth)+`}}`))
	}
}

func TestPickerTellsFirstFromLast(t *testing.T) {
	p, object := NewPicker([]string{`"a"`, `"b"`, `"c"`}, nil), []byte(`{"a":1,"b":null,"x":0,"a":"2"}`)
	p.Scan(object, 0)
	p.Pick(object)
	got := fmt.Sprintf("%s %s %d %s %q %d", p.Find(0), p.Raw(0), p.Number(0), p.Raw(1), p.Value(1), p.At(2))
	if want := `1 "2" 2 null "" -1`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	p.Pick([]byte("null"))
	if p.Raw(0) != nil || p.Number(0) != 0 {
		t.Error("a member of the object before is left")
	}
}

// FuzzShape holds the assembly to its twin, and a Shape to a Walker. The first object sets the shape that the second is tried against.
func FuzzShape(f *testing.F) {
	for _, value := range slices.Concat(usualValues, otherValues) {
		object := fmt.Appendf(nil, `{"a":%s, "a lead of thirty-two bytes": 1,"z":%[1]s}`, value)
		f.Add(object, object)
	}
	page := newFence(f)
	f.Fuzz(func(t *testing.T, first, second []byte) {
		s := newTestShape()
		page.check(t, s, first)
		page.check(t, s, second)
	})
}
