package function

import (
	"bytes"
	"encoding/binary"
	"unicode/utf8"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/json"
)

func init() {
	for _, name := range []string{"length", "char_length", "character_length"} {
		register("Strings",
			def(name+"(text) int4", pure1(characters)),
			def(name+"(bpchar) int4", pure1(func(s []byte) int64 { return characters(trimPadding(s)) })))
	}
	for _, name := range []string{"substr", "substring"} {
		register("Strings",
			def(name+"(text, int4) text", pure2(func(s []byte, from int64) []byte { return s[skip(s, from-1):] })),
			def(name+"(text, int4, int4) text", try3(substring)))
	}
	for name, side := range map[string]sides{"btrim": leading | trailing, "ltrim": leading, "rtrim": trailing} {
		register("Strings",
			def(name+"(text) text", infallible(call1(func(c *Call, s []byte) ([]byte, error) { return side.trim(c, s, space) }))),
			def(name+"(text, text) text", infallible(call2(side.trim))))
	}
	register("Strings",
		def("||(text, text) text", call2(concatenate)).safe(),
		def("||(text, anynonarray) text", values(concatenateAsText)).zoned().safe(),
		def("||(anynonarray, text) text", values(concatenateAsText)).zoned().safe(),
		def("concat(variadic any) text", values(concat)).lax().zoned().safe(),
		def("concat_ws(text, variadic any) text", values(concatWithSeparator)).lax().zoned().safe(),
		def("octet_length(text) int4", pure1(byteLength)),
		def("octet_length(bpchar) int4", pure1(byteLength)),
		def("bit_length(text) int4", try1(bitLength)),
		def("lower(text) text", append1(lower)).safe(),
		def("upper(text) text", append1(upper)).safe(),
		def("initcap(text) text", append1(initcap)).safe(),
		def("strpos(text, text) int4", pure2(position)),
		def("position(text, text) int4", pure2(position)),
		def("starts_with(text, text) bool", pure2(bytes.HasPrefix)),
		def("^@(text, text) bool", pure2(bytes.HasPrefix)),
		def("left(text, int4) text", pure2(func(s []byte, n int64) []byte { return s[:cut(s, n)] })),
		def("right(text, int4) text", pure2(right)),
		def("replace(text, text, text) text", call3(replace)).safe(),
		def("split_part(text, text, int4) text", try3(splitPart)),
	)
}

var space = []byte(" ")

func byteLength(s []byte) int64 { return int64(len(s)) }

func bitLength(s []byte) (int64, error) { return width4.check(8 * int64(len(s))) }

// asciiPrefix returns the length of a prefix of s that is all ASCII. It stops
// at most eight bytes early.
func asciiPrefix(s []byte) int {
	n := 0
	for n+8 <= len(s) && binary.LittleEndian.Uint64(s[n:])&0x8080808080808080 == 0 {
		n += 8
	}
	return n
}

func characters(s []byte) int64 {
	n := asciiPrefix(s)
	for _, b := range s[n:] {
		if utf8.RuneStart(b) {
			n++
		}
	}
	return int64(n)
}

// skip returns the offset after the first n characters, within s.
func skip(s []byte, n int64) int {
	if n >= int64(len(s)) {
		return len(s)
	}
	at := asciiPrefix(s[:max(n, 0)])
	for n -= int64(at); n > 0 && at < len(s); n-- {
		for at++; at < len(s) && !utf8.RuneStart(s[at]); {
			at++
		}
	}
	return at
}

// cut is skip, counting from the end when n is negative.
func cut(s []byte, n int64) int {
	if n < 0 {
		n += characters(s)
	}
	return skip(s, n)
}

func right(s []byte, n int64) []byte {
	if n == 0 {
		return nil
	}
	return s[cut(s, width4.wrap(-n)):]
}

var errSubstringLength = sql.Errorf(sql.SubstringError, "negative substring length not allowed")

func substring(s []byte, from, length int64) ([]byte, error) {
	if length < 0 {
		return nil, errSubstringLength
	}
	s = s[skip(s, from-1):]
	return s[:skip(s, length+min(from-1, 0))], nil
}

func position(s, part []byte) int64 {
	at := bytes.Index(s, part)
	if at < 0 {
		return 0
	}
	return characters(s[:at]) + 1
}

// searchSpeed is the number of bytes that a search for one character passes in a unit of work.
const searchSpeed = 8

// sides says which ends of a string to trim.
type sides uint8

const (
	leading sides = 1 << iota
	trailing
)

func (side sides) trim(c *Call, s, set []byte) ([]byte, error) {
	for side&leading != 0 && len(s) > 0 {
		c.Meter.Work(rowWork + len(set)/searchSpeed)
		_, size := utf8.DecodeRune(s)
		if !bytes.Contains(set, s[:size]) {
			break
		}
		s = s[size:]
	}
	for side&trailing != 0 && len(s) > 0 {
		c.Meter.Work(rowWork + len(set)/searchSpeed)
		_, size := utf8.DecodeLastRune(s)
		if !bytes.Contains(set, s[len(s)-size:]) {
			break
		}
		s = s[:len(s)-size]
	}
	return s, nil
}

func concatenate(c *Call, a, b []byte) ([]byte, error) {
	dst, err := c.reserve(len(a) + len(b))
	if err != nil {
		return nil, err
	}
	return append(append(dst, a...), b...), nil
}

func concatenateAsText(c *Call, args []sql.Value) ([]byte, error) {
	return c.appendCast(c.appendCast(c.Buffer(), c.Types[0], args[0]), c.Types[1], args[1]), nil
}

// appendCast appends v::text, which is not always v's text form: true is not "t".
func (c *Call) appendCast(dst []byte, t sql.Type, v sql.Value) []byte {
	switch {
	case t.Is(sql.Bool):
		dst, _ = appendBool(dst, v.Word != 0)
		return dst
	case t.Is(sql.Character):
		return append(dst, trimPadding(v.Bytes)...)
	case t.Is(sql.Inet):
		return c.appendText(dst, sql.CIDR.Type(), v)
	default:
		return c.appendText(dst, t, v)
	}
}

func concat(c *Call, args []sql.Value) ([]byte, error) { return joinValues(c, args, 0, nil) }

func concatWithSeparator(c *Call, args []sql.Value) ([]byte, error) {
	if args[0].Null {
		return nil, errNull
	}
	return joinValues(c, args, 1, args[0].Bytes)
}

// joinValues prints the arguments from the given one on, but for NULLs.
func joinValues(c *Call, args []sql.Value, from int, separator []byte) ([]byte, error) {
	dst, before := c.Buffer(), []byte(nil)
	for i := from; i < len(args); i++ {
		if !args[i].Null {
			dst = c.appendText(append(dst, before...), c.Types[i], args[i])
			before = separator
		}
		if !c.fits(len(dst)) {
			return nil, ErrTooLarge
		}
	}
	return dst, nil
}

// appendText appends what a value's output function prints.
func (c *Call) appendText(dst []byte, t sql.Type, v sql.Value) []byte {
	if t.Is(sql.JSONB) {
		// The text is unfinished only if it is too large to be a result.
		return json.Binary(v.Bytes).AppendMetered(c.Meter, dst)
	}
	start := len(dst)
	dst = c.Env.AppendText(dst, t, v)
	if t.Kind == sql.Record { // whose text may be far larger than the value, and be refused before it is counted
		c.Meter.Work(len(dst) - start)
	}
	return dst
}

// Case mapping covers ASCII only, as in the C locale.
func toLower(b byte) byte {
	if b-'A' < 26 {
		return b + 'a' - 'A'
	}
	return b
}

func toUpper(b byte) byte {
	if b-'a' < 26 {
		return b + 'A' - 'a'
	}
	return b
}

func lower(dst, s []byte) ([]byte, error) { return flipCase(dst, s, 'A'), nil }
func upper(dst, s []byte) ([]byte, error) { return flipCase(dst, s, 'a'), nil }

// flipCase copies s over dst, changing the case of the 26 letters from first
// on. It takes eight bytes at a time.
func flipCase(dst, s []byte, first byte) []byte {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	dst = append(dst[:0], s...)
	rest := dst
	for ; len(rest) >= 8; rest = rest[8:] {
		w := binary.LittleEndian.Uint64(rest)
		from, past := w&^tops+ones*uint64(0x80-first), w&^tops+ones*uint64(0x80-first-26)
		binary.LittleEndian.PutUint64(rest, w^(from&^past&^w&tops)>>2)
	}
	for i, b := range rest {
		if b-first < 26 {
			rest[i] = b ^ 0x20
		}
	}
	return dst
}

func initcap(dst, s []byte) ([]byte, error) {
	inWord := false
	for _, b := range s {
		if inWord {
			dst = append(dst, toLower(b))
		} else {
			dst = append(dst, toUpper(b))
		}
		inWord = toLower(b)-'a' < 26 || b-'0' < 10
	}
	return dst, nil
}

// index is bytes.Index, without its set-up for the usual single byte.
func index(s, part []byte) int {
	if len(part) == 1 {
		return bytes.IndexByte(s, part[0])
	}
	return bytes.Index(s, part)
}

func replace(c *Call, s, from, to []byte) ([]byte, error) {
	if len(from) == 0 {
		return s, nil
	}
	dst := c.Buffer()
	for c.fits(len(dst)) {
		c.Meter.Work(rowWork)
		at := index(s, from)
		if at < 0 {
			return append(dst, s...), nil
		}
		dst = append(append(dst, s[:at]...), to...)
		s = s[at+len(from):]
	}
	return nil, ErrTooLarge
}

func splitPart(s, delimiter []byte, field int64) ([]byte, error) {
	switch {
	case field == 0:
		return nil, sql.Errorf(sql.InvalidParameterValue, "field position must not be zero")
	case len(delimiter) == 0 && (field == 1 || field == -1):
		return s, nil
	case len(delimiter) == 0:
		return nil, nil
	case field < 0:
		field += int64(bytes.Count(s, delimiter)) + 2
	}
	for ; field > 0; field-- {
		at := index(s, delimiter)
		switch {
		case field == 1 && at < 0:
			return s, nil
		case field == 1:
			return s[:at], nil
		case at < 0:
			return nil, nil
		}
		s = s[at+len(delimiter):]
	}
	return nil, nil
}
