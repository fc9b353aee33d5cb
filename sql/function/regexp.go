package function

import (
	"bytes"
	"cmp"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/internal/regex"
)

func init() {
	for _, t := range []string{"text", "bpchar", "name"} {
		register("Pattern matching",
			def("~("+t+", text) bool", regexTest("", true)), def("!~("+t+", text) bool", regexTest("", false)),
			def("~*("+t+", text) bool", regexTest("i", true)), def("!~*("+t+", text) bool", regexTest("i", false)))
	}
	const subject = "(string text, pattern text, "
	register("Pattern matching",
		def("substring(text, text) text", call2(regexSubstring)),
		def("regexp_like"+subject+"flags text=) bool", call3(regexpLike)),
		def("regexp_match"+subject+"flags text=) text[]", call3(regexpMatch)),
		def("regexp_matches"+subject+"flags text=) setof text[]", set(regexpMatches)),
		def("regexp_count"+subject+"start int4=1, flags text=) int4", values(regexpCount)),
		def("regexp_instr"+subject+"start int4=1, n int4=1, endoption int4=0, flags text=, subexpr int4=0) int4", values(regexpInstr)),
		def("regexp_substr"+subject+"start int4=1, n int4=1, flags text=, subexpr int4=0) text", values(regexpSubstr)),
		def("regexp_replace"+subject+"replacement text, flags text=) text", values(regexpReplace)),
		def("regexp_replace"+subject+"replacement text, start int4) text", values(regexpReplaceFrom)),
		def("regexp_replace"+subject+"replacement text, start int4, n int4, flags text=) text", values(regexpReplaceFrom)),
		def("regexp_split_to_array"+subject+"flags text=) text[]", call3(regexpSplitToArray)),
		def("regexp_split_to_table"+subject+"flags text=) setof text", set(regexpSplitToTable)),
	)
}

// A matcher is a compiled pattern with its flags.
type matcher struct {
	*regex.Regex
	global bool
	pieces array.Builder
	call   *Call
}

// regexState finds a call's matchers by their flags, a zero byte and their pattern.
type regexState struct {
	key   []byte
	cache compiledCache[*matcher]
}

func regexFor(c *Call, pattern, flags []byte) (*matcher, error) {
	s := stateOf[regexState](c)
	s.key = append(append(append(s.key[:0], flags...), 0), pattern...)
	return s.cache.get(s.key, func(key []byte) (*matcher, error) { return compileMatcher(c, key) })
}

func compileMatcher(c *Call, key []byte) (*matcher, error) {
	flags, pattern, _ := bytes.Cut(key, []byte{0})
	m, options := &matcher{call: c}, regex.Options{}
	for _, letter := range string(flags) {
		switch {
		case letter == 'g':
			m.global = true
		case letter == 'e': // As a function's flag, PostgreSQL takes this for the basic flavor.
			options.Set('b')
		case !options.Set(letter):
			return nil, sql.Errorf(sql.InvalidParameterValue, "invalid regular expression option: \"%c\"", letter)
		}
	}
	var err error
	m.Regex, err = regex.Compile(pattern, options, c.Meter)
	return m, err
}

// singleRegexFor is regexFor for the named function, which refuses the flag g.
func singleRegexFor(c *Call, name string, pattern, flags []byte) (*matcher, error) {
	if bytes.IndexByte(flags, 'g') >= 0 {
		return nil, sql.Errorf(sql.InvalidParameterValue, `%s() does not support the "global" option`, name)
	}
	return regexFor(c, pattern, flags)
}

// each visits the matches from a character position on, until visit returns false. groups is as for Find.
func (m *matcher) each(s []byte, start int64, groups bool, visit func(spans []int32) bool) error {
	if start > 1 && start > characters(s)+1 {
		return nil
	}
	for from := skip(s, start-1); from <= len(s); {
		spans, err := m.Find(s, from, groups)
		if spans == nil || !visit(spans) {
			return err
		}
		if from = int(spans[1]); spans[0] == spans[1] {
			from++
		}
	}
	return nil
}

// group returns the text of a group, or NULL.
func group(s []byte, spans []int32, g int) sql.Value {
	if spans[2*g] < 0 {
		return sql.Null
	}
	return sql.Value{Bytes: s[spans[2*g]:spans[2*g+1]]}
}

// appendGroups appends the array of the groups, or of the whole match if there are none.
func (m *matcher) appendGroups(dst, s []byte, spans []int32) ([]byte, error) {
	m.pieces.Reset(sql.Text.Type())
	for g := min(m.Groups(), 1); g <= m.Groups(); g++ {
		m.pieces.Add(group(s, spans, g))
		if !m.call.added(&m.pieces) {
			return nil, ErrTooLarge
		}
	}
	return m.pieces.Append(dst), nil
}

func regexTest(flags string, want bool) kernel {
	letters := []byte(flags)
	return call2(func(c *Call, s, pattern []byte) (bool, error) {
		matched, err := regexpLike(c, s, pattern, letters)
		return matched == want, err
	})
}

func regexpLike(c *Call, s, pattern, flags []byte) (bool, error) {
	m, err := singleRegexFor(c, "regexp_like", pattern, flags)
	if err != nil {
		return false, err
	}
	return m.Matches(s)
}

// firstMatch fails with errNull if there is none.
func firstMatch(c *Call, s, pattern, flags []byte) (*matcher, []int32, error) {
	m, err := singleRegexFor(c, "regexp_match", pattern, flags)
	if err != nil {
		return nil, nil, err
	}
	spans, err := m.Find(s, 0, true)
	if spans == nil && err == nil {
		err = errNull
	}
	return m, spans, err
}

func regexSubstring(c *Call, s, pattern []byte) (sql.Value, error) {
	m, spans, err := firstMatch(c, s, pattern, nil)
	if err != nil {
		return sql.Null, err
	}
	return group(s, spans, min(m.Groups(), 1)), nil
}

func regexpMatch(c *Call, s, pattern, flags []byte) ([]byte, error) {
	m, spans, err := firstMatch(c, s, pattern, flags)
	if err != nil {
		return nil, err
	}
	return m.appendGroups(c.Buffer(), s, spans)
}

func regexpMatches(c *Call, args []sql.Value, yield rowYield) error {
	m, err := regexFor(c, args[1].Bytes, args[2].Bytes)
	if err != nil {
		return err
	}
	row := make([]sql.Value, 1)
	var tooLarge error
	err = m.each(args[0].Bytes, 1, true, func(spans []int32) bool {
		row[0].Bytes, tooLarge = m.appendGroups(row[0].Bytes[:0], args[0].Bytes, spans)
		return tooLarge == nil && yield(row...) && m.global
	})
	return cmp.Or(err, tooLarge)
}

func badParameter(name string, value int64) error {
	return sql.Errorf(sql.InvalidParameterValue, "invalid value for parameter %q: %d", name, value)
}

func regexpCount(c *Call, args []sql.Value) (n int64, _ error) {
	if args[2].Word < 1 {
		return 0, badParameter("start", args[2].Word)
	}
	m, err := singleRegexFor(c, "regexp_count", args[1].Bytes, args[3].Bytes)
	if err == nil {
		err = m.each(args[0].Bytes, args[2].Word, false, func([]int32) bool { n++; return true })
	}
	return n, err
}

// nthMatch returns the span of a group in one match, or -1. Its args are the
// string, pattern, start and n, and end with the flags and the group.
func nthMatch(c *Call, name string, args []sql.Value) (from, to int32, err error) {
	start, n, g := args[2].Word, args[3].Word, args[len(args)-1].Word
	switch {
	case start < 1:
		return 0, 0, badParameter("start", start)
	case n < 1:
		return 0, 0, badParameter("n", n)
	case g < 0:
		return 0, 0, badParameter("subexpr", g)
	}
	m, err := singleRegexFor(c, name, args[1].Bytes, args[len(args)-2].Bytes)
	if from, to = -1, -1; err != nil || g > int64(max(m.Groups(), 1)) {
		return from, to, err
	}
	g = min(g, int64(m.Groups()))
	err = m.each(args[0].Bytes, start, g > 0, func(spans []int32) bool {
		if n--; n == 0 {
			from, to = spans[2*g], spans[2*g+1]
		}
		return n > 0
	})
	return from, to, err
}

func regexpInstr(c *Call, args []sql.Value) (int64, error) {
	atEnd := args[4].Word
	if atEnd != 0 && atEnd != 1 {
		return 0, badParameter("endoption", atEnd)
	}
	from, to, err := nthMatch(c, "regexp_instr", args)
	if from < 0 || err != nil {
		return 0, err
	}
	return characters(args[0].Bytes[:[...]int32{from, to}[atEnd]]) + 1, nil
}

func regexpSubstr(c *Call, args []sql.Value) (sql.Value, error) {
	from, to, err := nthMatch(c, "regexp_substr", args)
	return group(args[0].Bytes, []int32{from, to}, 0), err
}

func regexpReplace(c *Call, args []sql.Value) ([]byte, error) {
	m, err := regexFor(c, args[1].Bytes, args[3].Bytes)
	if err != nil {
		return nil, err
	}
	return m.replace(c.Buffer(), args[0].Bytes, args[2].Bytes, 1, boolWord(!m.global))
}

func regexpReplaceFrom(c *Call, args []sql.Value) ([]byte, error) {
	start, n, flags := args[3].Word, int64(1), []byte(nil)
	if len(args) > 4 {
		n, flags = args[4].Word, args[5].Bytes
	}
	switch {
	case start < 1:
		return nil, badParameter("start", start)
	case n < 0:
		return nil, badParameter("n", n)
	}
	m, err := regexFor(c, args[1].Bytes, flags)
	if err != nil {
		return nil, err
	}
	return m.replace(c.Buffer(), args[0].Bytes, args[2].Bytes, start, n)
}

// replace replaces the n-th match, or all of them if n is zero.
func (m *matcher) replace(dst, s, replacement []byte, start, n int64) ([]byte, error) {
	var copied int32
	var seen int64
	err := m.each(s, start, bytes.IndexByte(replacement, '\\') >= 0, func(spans []int32) bool {
		if seen++; seen >= n {
			dst = m.expand(append(dst, s[copied:spans[0]]...), s, replacement, spans)
			copied = spans[1]
		}
		return seen != n && m.call.fits(len(dst))
	})
	return append(dst, s[copied:]...), err
}

// expand appends a replacement, in which \1 to \9 are groups and \& the match.
func (m *matcher) expand(dst, s, replacement []byte, spans []int32) []byte {
	for i := 0; i < len(replacement) && m.call.fits(len(dst)); i++ {
		m.call.Meter.Work(1)
		if replacement[i] != '\\' || i+1 == len(replacement) {
			dst = append(dst, replacement[i])
			continue
		}
		i++
		switch b := replacement[i]; {
		case b == '&':
			dst = append(dst, group(s, spans, 0).Bytes...)
		case b == '\\':
			dst = append(dst, b)
		case b < '1' || b > '9':
			dst = append(dst, '\\', b)
		case int(b-'0') <= m.Groups():
			dst = append(dst, group(s, spans, int(b-'0')).Bytes...)
		}
	}
	return dst
}

// split yields the text between matches. An empty match splits nothing at
// either end of s, or right after another match.
func (m *matcher) split(s []byte, yield func([]byte) bool) error {
	from, more := int32(0), true
	err := m.each(s, 1, false, func(spans []int32) bool {
		if int(spans[0]) < len(s) && spans[1] > from {
			more, from = yield(s[from:spans[0]]), spans[1]
		}
		return more
	})
	if more && err == nil {
		yield(s[from:])
	}
	return err
}

func regexpSplitToArray(c *Call, s, pattern, flags []byte) ([]byte, error) {
	m, err := singleRegexFor(c, "regexp_split_to_array", pattern, flags)
	if err != nil {
		return nil, err
	}
	m.pieces.Reset(sql.Text.Type())
	err = m.split(s, func(piece []byte) bool {
		m.pieces.Add(sql.Value{Bytes: piece})
		return c.added(&m.pieces)
	})
	if err != nil {
		return nil, err
	}
	return c.arrayResult(&m.pieces)
}

func regexpSplitToTable(c *Call, args []sql.Value, yield rowYield) error {
	m, err := singleRegexFor(c, "regexp_split_to_table", args[1].Bytes, args[2].Bytes)
	if err != nil {
		return err
	}
	return m.split(args[0].Bytes, func(piece []byte) bool { return yield(sql.Value{Bytes: piece}) })
}
