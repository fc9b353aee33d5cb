package function

import (
	"bytes"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
)

func init() {
	for _, nullText := range []string{"", ", text"} {
		register(arraySection,
			def("array_to_string(anyarray, text"+nullText+") text", values(joinElements)).lax().zoned(),
			def("string_to_array(text, text"+nullText+") text[]", values(splitToArray)).lax().safe(),
			def("string_to_table(text, text"+nullText+") setof text", set(splitToRows)).lax(),
		)
	}
}

// joinElements leaves out NULLs, unless a third argument gives them a text.
func joinElements(c *Call, args []sql.Value) ([]byte, error) {
	if args[0].Null || args[1].Null {
		return nil, errNull
	}
	a, dst, before := c.arrayArg(0, args[0].Bytes), c.Buffer(), []byte(nil)
	for _, v := range a.All() {
		c.Meter.Work(rowWork + len(v.Bytes))
		switch {
		case !c.fits(len(dst)):
			return nil, ErrTooLarge
		case !v.Null:
			dst, before = c.appendText(append(dst, before...), a.Elem(), v), args[1].Bytes
		case len(args) > 2 && !args[2].Null:
			dst, before = append(append(dst, before...), args[2].Bytes...), args[1].Bytes
		}
	}
	return dst, nil
}

// splitText yields the parts of args[0] between the delimiters args[1], or its
// characters if that is NULL. A part that equals args[2] is NULL.
func splitText(args []sql.Value, yield func(sql.Value) bool) {
	s, delimiter := args[0].Bytes, args[1]
	emit := func(part []byte) bool {
		if len(args) > 2 && !args[2].Null && bytes.Equal(part, args[2].Bytes) {
			return yield(sql.Null)
		}
		return yield(sql.Value{Bytes: part})
	}
	switch {
	case len(s) == 0:
	case !delimiter.Null && len(delimiter.Bytes) == 0:
		emit(s)
	default:
		bytes.SplitSeq(s, delimiter.Bytes)(emit)
	}
}

func splitToArray(c *Call, args []sql.Value) ([]byte, error) {
	if args[0].Null {
		return nil, errNull
	}
	// The parts are measured first, so that an array that is too large takes no memory.
	count, size := 0, 0
	splitText(args, func(part sql.Value) bool {
		c.Meter.Work(rowWork)
		count++
		size += len(part.Bytes)
		return c.fits(array.SizeOf(count, size))
	})
	dst, err := c.reserve(array.SizeOf(count, size))
	if err != nil {
		return nil, err
	}
	return array.AppendCounted(dst, count, func(yield func(sql.Value) bool) {
		splitText(args, func(part sql.Value) bool {
			c.Meter.Work(rowWork)
			return yield(part)
		})
	}), nil
}

func splitToRows(_ *Call, args []sql.Value, yield rowYield) error {
	splitText(args, func(part sql.Value) bool { return yield(part) })
	return nil
}
