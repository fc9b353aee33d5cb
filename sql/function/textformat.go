package function

import (
	"bytes"
	"math"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/numeric"
)

func init() {
	register("Strings",
		def("format(text) text", values(formatText)).lax().zoned(),
		def("format(text, variadic any) text", values(formatText)).lax().zoned(),
		def("pg_size_pretty(int8) text", append1(prettySize)).safe(),
		def("pg_size_pretty(numeric) text", append1(prettyNumericSize)),
	)
}

// A textFormatter works through the format string of one call of format.
type textFormatter struct {
	call        *Call
	args        []sql.Value
	rest        []byte
	next        int // the argument that is used when none is named
	text, field []byte
	err         error
}

func formatText(c *Call, args []sql.Value) ([]byte, error) {
	if args[0].Null {
		return nil, errNull
	}
	f, dst := stateOf[textFormatter](c), c.Buffer()
	f.call, f.args, f.rest, f.next, f.err = c, args, args[0].Bytes, 1, nil
	for f.err == nil {
		plain, rest, more := bytes.Cut(f.rest, []byte("%"))
		if dst, f.rest = append(dst, plain...), rest; !more {
			break
		}
		if f.take('%') {
			dst = append(dst, '%')
		} else {
			dst = f.specifier(dst)
			c.Meter.Work(rowWork + len(f.field))
		}
		if !c.fits(len(dst)) {
			return nil, ErrTooLarge
		}
	}
	return dst, f.err
}

// fail keeps the first error.
func (f *textFormatter) fail(code sql.Code, format string, args ...any) {
	if f.err == nil {
		f.err = sql.Errorf(code, format, args...)
	}
}

func (f *textFormatter) take(b byte) bool {
	if len(f.rest) == 0 || f.rest[0] != b {
		return false
	}
	f.rest = f.rest[1:]
	return true
}

func (f *textFormatter) number() (n int, ok bool) {
	for ; len(f.rest) > 0 && f.rest[0]-'0' < 10; f.rest, ok = f.rest[1:], true {
		if n = 10*n + int(f.rest[0]-'0'); n > math.MaxInt32 {
			f.fail(sql.NumericValueOutOfRange, "number is out of range")
			return 0, false
		}
	}
	return n, ok
}

// position reads n$, and returns zero if that is not next.
func (f *textFormatter) position() int {
	before := f.rest
	n, ok := f.number()
	if !ok || !f.take('$') {
		f.rest = before
		return 0
	}
	if n == 0 {
		f.fail(sql.InvalidParameterValue, "format specifies argument 0, but arguments are numbered from 1")
	}
	return n
}

// argument prints the argument at a position, or the next one, to f.text.
func (f *textFormatter) argument(position int) (null bool) {
	if position > 0 {
		f.next = position
	}
	if f.text = f.text[:0]; f.next >= len(f.args) {
		f.fail(sql.InvalidParameterValue, "too few arguments for format()")
		return true
	}
	v := f.args[f.next]
	if !v.Null {
		f.text = f.call.appendText(f.text, f.call.Types[f.next], v)
	}
	f.next++
	return v.Null
}

// width reads a field's width, which is zero if it has none.
func (f *textFormatter) width() int {
	if f.take('*') {
		return f.widthArgument()
	}
	width, _ := f.number()
	return width
}

// specifier appends the field for [position][-][width]type.
func (f *textFormatter) specifier(dst []byte) []byte {
	position, left := f.position(), false
	for f.take('-') {
		left = true
	}
	width := f.width()
	f.convert(position)
	side := leading
	if left || width < 0 {
		side = trailing
	}
	dst, err := side.appendPadded(f.call, dst, f.field, max(int64(width), int64(-width))-characters(f.field), space)
	if f.err == nil {
		f.err = err
	}
	return dst
}

func (f *textFormatter) widthArgument() int {
	if f.argument(f.position()) || f.err != nil {
		return 0
	}
	v, err := codec.ParseText(sql.Int4.Type(), f.text, nil)
	if f.err = err; v.Word == math.MinInt32 {
		f.fail(sql.NumericValueOutOfRange, "number is out of range")
	}
	return int(v.Word)
}

// convert reads the type letter, and leaves the argument's form in f.field.
func (f *textFormatter) convert(position int) {
	const hint = `For a single "%%" use "%%%%".`
	switch f.field = f.field[:0]; {
	case f.err != nil:
	case len(f.rest) == 0:
		f.err = sql.Errorf(sql.InvalidParameterValue, "unterminated format() type specifier").WithHint(hint)
	case f.take('s'):
		f.argument(position)
		f.field = append(f.field, f.text...)
	case f.take('I'):
		if f.argument(position) {
			f.fail(sql.NullValueNotAllowed, "null values cannot be formatted as an SQL identifier")
		}
		f.field = appendIdentifier(f.field, f.text)
	case !f.take('L'):
		f.err = sql.Errorf(sql.InvalidParameterValue, "unrecognized format() type specifier %q", firstCharacter(f.rest)).WithHint(hint)
	case f.argument(position):
		f.field = append(f.field, "NULL"...)
	default:
		f.field = appendLiteral(f.field, f.text)
	}
}

func prettySize(dst []byte, size int64) ([]byte, error) {
	return prettyNumericSize(dst, numeric.AppendInt(nil, size))
}

func prettyNumericSize(dst, size []byte) ([]byte, error) {
	const limit = 10 * 1024
	number := func(n int64) []byte { return numeric.AppendInt(nil, n) }
	below := func(a []byte, n int64) bool { return numeric.Compare(numeric.Abs(nil, a), number(n)) < 0 }
	if below(size, limit) {
		return append(numeric.AppendText(dst, size), " bytes"...), nil
	}
	units := "kMGTP"
	halves, err := numeric.DivTrunc(nil, size, number(512))
	for ; err == nil && len(units) > 1 && !below(halves, 2*limit-1); units = units[1:] {
		halves, err = numeric.DivTrunc(nil, halves, number(1024))
	}
	if err == nil {
		size, err = numeric.Div(nil, halves, number(2))
	}
	if err == nil {
		size, err = numeric.Round(nil, size, 0)
	}
	if err != nil {
		return nil, err
	}
	return append(numeric.AppendText(dst, size), ' ', units[0], 'B'), nil
}
