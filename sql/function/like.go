package function

import (
	"bytes"
	"unicode/utf8"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/meter"
)

func init() {
	for _, t := range []string{"text", "bpchar", "name"} {
		register("Pattern matching",
			def("~~("+t+", text) bool", like(likeMode{}, true)),
			def("!~~("+t+", text) bool", like(likeMode{}, false)),
			def("~~*("+t+", text) bool", like(likeMode{fold: true}, true)),
			def("!~~*("+t+", text) bool", like(likeMode{fold: true}, false)))
	}
	register("Pattern matching",
		def("~~(bytea, bytea) bool", like(likeMode{binary: true}, true)),
		def("!~~(bytea, bytea) bool", like(likeMode{binary: true}, false)),
		def("like_escape(text, text) text", append2(likeMode{}.escape)),
		def("like_escape(bytea, bytea) bytea", append2(likeMode{binary: true}.escape)))
}

type likeMode struct{ fold, binary bool }

// A likePattern is the parts between its % signs. Each part matches at its
// earliest place, so nothing is tried twice.
type likePattern struct {
	likeMode
	parts [][]likeStep
	// dangling is set when the pattern ends with a lone escape character, which
	// is an error only for a string that gets that far.
	dangling bool
	folded   []byte
	meter    *meter.Meter
}

// A likeStep is some _ signs and the literal after them.
type likeStep struct {
	any     int
	literal []byte
}

func like(mode likeMode, want bool) kernel {
	return call2(func(c *Call, s, pattern []byte) (bool, error) {
		p, _ := compiled(c, pattern, func(pattern []byte) (*likePattern, error) { return mode.compile(c.Meter, pattern), nil })
		matched := p.match(s)
		if matched && p.dangling {
			return false, sql.Errorf(sql.InvalidEscapeSequence, "LIKE pattern must not end with escape character")
		}
		return matched == want, nil
	})
}

// wildcardBytes is about the memory of one % or _ in a compiled pattern.
const wildcardBytes = 64

func (m likeMode) compile(work *meter.Meter, pattern []byte) *likePattern {
	work.Expect(wildcardBytes * (bytes.Count(pattern, []byte("%")) + bytes.Count(pattern, []byte("_"))))
	p := &likePattern{likeMode: m, parts: [][]likeStep{{{}}}, meter: work}
	for i := 0; i < len(pattern); i++ {
		work.Work(1)
		part := &p.parts[len(p.parts)-1]
		step := &(*part)[len(*part)-1]
		switch b := pattern[i]; {
		case b == '%':
			p.parts = append(p.parts, []likeStep{{}})
		case b == '_' && step.literal == nil:
			step.any++
		case b == '_':
			*part = append(*part, likeStep{any: 1})
		case b == '\\' && i+1 == len(pattern):
			*part = append(*part, likeStep{any: 1})
			p.parts, p.dangling = append(p.parts, []likeStep{{}}), true
		default:
			if b == '\\' {
				i++
			}
			if b = pattern[i]; m.fold {
				b = toLower(b)
			}
			step.literal = append(step.literal, b)
		}
	}
	return p
}

func (p *likePattern) match(s []byte) bool {
	if p.fold {
		p.folded, _ = lower(p.folded, s)
		s = p.folded
	}
	s, ok := p.cutPrefix(s, p.parts[0])
	if !ok || len(p.parts) == 1 {
		return ok && len(s) == 0
	}
	for _, part := range p.parts[1 : len(p.parts)-1] {
		if s, ok = p.cutThrough(s, part); !ok {
			return false
		}
	}
	return p.hasSuffix(s, p.parts[len(p.parts)-1])
}

func (p *likePattern) cutPrefix(s []byte, part []likeStep) (rest []byte, ok bool) {
	for _, step := range part {
		p.meter.Work(rowWork*step.any + len(step.literal))
		for range step.any {
			if len(s) == 0 {
				return nil, false
			}
			size := 1
			if !p.binary {
				_, size = utf8.DecodeRune(s)
			}
			s = s[size:]
		}
		if s, ok = bytes.CutPrefix(s, step.literal); !ok {
			return nil, false
		}
	}
	return s, true
}

// cutThrough returns what follows the first match of part.
func (p *likePattern) cutThrough(s []byte, part []likeStep) (rest []byte, ok bool) {
	if s, ok = p.cutPrefix(s, []likeStep{{any: part[0].any}}); !ok {
		return nil, false
	}
	for literal := part[0].literal; ; s = s[1:] {
		at := bytes.Index(s, literal)
		if at < 0 {
			return nil, false
		}
		s = s[at:]
		p.meter.Work(rowWork + len(literal))
		rest, ok = p.cutPrefix(s[len(literal):], part[1:])
		if ok || len(literal) == 0 {
			return rest, ok
		}
	}
}

func (p *likePattern) hasSuffix(s []byte, part []likeStep) (ok bool) {
	for i := len(part) - 1; i >= 0; i-- {
		if s, ok = bytes.CutSuffix(s, part[i].literal); !ok {
			return false
		}
		for range part[i].any {
			if len(s) == 0 {
				return false
			}
			size := 1
			if !p.binary {
				_, size = utf8.DecodeLastRune(s)
			}
			s = s[:len(s)-size]
		}
	}
	return true
}

var errLongEscape = sql.Errorf(sql.InvalidEscapeSequence, "invalid escape string").WithHint("Escape string must be empty or one character.")

func checkEscape(escape []byte) error {
	if characters(escape) > 1 {
		return errLongEscape
	}
	return nil
}

// firstSize returns the size of the first character of s, which in a bytea is a byte.
func (m likeMode) firstSize(s []byte) int {
	if m.binary {
		return 1
	}
	_, size := utf8.DecodeRune(s)
	return size
}

// escape rewrites a pattern to use the backslash as its escape character.
func (m likeMode) escape(dst, pattern, escape []byte) ([]byte, error) {
	if len(escape) > m.firstSize(escape) {
		return nil, errLongEscape
	}
	for escaped := false; len(pattern) > 0; {
		size := m.firstSize(pattern)
		char := pattern[:size]
		pattern = pattern[size:]
		switch {
		case escaped:
			dst, escaped = append(dst, char...), false
		case bytes.Equal(char, escape):
			dst, escaped = append(dst, '\\'), true
		case char[0] == '\\':
			dst = append(dst, `\\`...)
		default:
			dst = append(dst, char...)
		}
	}
	return dst, nil
}
