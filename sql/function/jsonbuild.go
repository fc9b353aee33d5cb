package function

import (
	"strings"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// A jsonWriter appends the JSON text that a function makes of its arguments.
// The jsonb twin of the function parses that text.
type jsonWriter func(dst []byte, c *Call, args []sql.Value) ([]byte, error)

func init() {
	for name, finish := range map[string]func(jsonWriter) kernel{"json": jsonWriter.text, "jsonb": jsonWriter.binary} {
		entry := func(prototype string, w jsonWriter) *Signature {
			return def(strings.ReplaceAll(prototype, "J", name), finish(w))
		}
		register(jsonSection,
			entry("to_J(anyelement) J", writeJSONValue).zoned(),
			entry("J_build_array() J", writeJSONArray),
			entry("J_build_array(variadic any) J", writeJSONArray).lax().zoned(),
			entry("J_build_object() J", writeJSONObject),
			entry("J_build_object(variadic any) J", writeJSONObject).lax().zoned(),
			entry("J_object(text[]) J", writeJSONPairs),
			entry("J_object(text[], text[]) J", writeJSONColumns),
		)
	}
	value := jsonWriter(writeJSONValue).text()
	register(jsonSection,
		def("array_to_json(anyarray) json", value).zoned().safe(),
		def("array_to_json(anyarray, bool) json", value).zoned().safe(),
		def("row_to_json(record) json", value).zoned().safe(),
		def("row_to_json(record, bool) json", value).zoned().safe(),
	)
}

func (w jsonWriter) text() kernel {
	return values(func(c *Call, args []sql.Value) ([]byte, error) { return w(c.Buffer(), c, args) })
}

func (w jsonWriter) binary() kernel {
	return values(func(c *Call, args []sql.Value) (_ []byte, err error) {
		text := stateOf[[]byte](c)
		if *text, err = w((*text)[:0], c, args); err != nil {
			return nil, err
		}
		return parseJSONB(c, *text)
	})
}

// writeJSONValue takes an optional flag that asks for a line to each element or field.
func writeJSONValue(dst []byte, c *Call, args []sql.Value) ([]byte, error) {
	comma := ","
	if len(args) > 1 && args[1].Word != 0 {
		comma = ",\n "
	}
	t, v := c.Env.TextStyle().ForJSON(c.Env.Named(c.Types[0], args[0]))
	return codec.AppendSpacedJSON(dst, t, v, c.Zone(), comma), nil
}

func writeJSONArray(dst []byte, c *Call, args []sql.Value) ([]byte, error) {
	dst = append(dst, '[')
	for i, v := range args {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = c.Env.AppendJSON(dst, c.Types[i], v)
		if !c.fits(len(dst)) {
			return nil, ErrTooLarge
		}
	}
	return append(dst, ']'), nil
}

func writeJSONObject(dst []byte, c *Call, args []sql.Value) ([]byte, error) {
	if len(args)%2 != 0 {
		return nil, sql.Errorf(sql.InvalidParameterValue, "argument list must have even number of elements").
			WithHint("The arguments must consist of alternating keys and values.")
	}
	for i := 0; i < len(args) && c.Type.Is(sql.JSONB); i += 2 {
		if args[i].Null {
			return nil, sql.Errorf(sql.InvalidParameterValue, "argument %d: key must not be null", i+1)
		}
	}
	return writeMembers(dst, c, len(args), func(i int) (sql.Type, sql.Value) { return c.Types[i], args[i] })
}

func writeJSONPairs(dst []byte, c *Call, args []sql.Value) ([]byte, error) {
	switch a := textArray(args[0].Bytes); {
	case a.Rank() > 2:
		return nil, errSubscriptCount
	case a.Rank() == 2 && a.Dim(1).Len != 2:
		return nil, sql.Errorf(sql.ArraySubscriptError, "array must have two columns")
	case a.Len()%2 != 0:
		return nil, sql.Errorf(sql.ArraySubscriptError, "array must have even number of elements")
	default:
		return writeMembers(dst, c, a.Len(), func(i int) (sql.Type, sql.Value) { return a.Elem(), a.At(i) })
	}
}

func writeJSONColumns(dst []byte, c *Call, args []sql.Value) ([]byte, error) {
	keys, texts := textArray(args[0].Bytes), textArray(args[1].Bytes)
	switch {
	case keys.Rank() > 1 || keys.Rank() != texts.Rank():
		return nil, errSubscriptCount
	case keys.Len() != texts.Len():
		return nil, sql.Errorf(sql.ArraySubscriptError, "mismatched array dimensions")
	}
	return writeMembers(dst, c, 2*keys.Len(), func(i int) (sql.Type, sql.Value) {
		return keys.Elem(), textArray(args[i%2].Bytes).At(i / 2)
	})
}

// writeMembers appends the object of count items: a key, its value, a key and so on.
func writeMembers(dst []byte, c *Call, count int, item func(int) (sql.Type, sql.Value)) (_ []byte, err error) {
	dst = append(dst, '{')
	for i := 0; i < count; i += 2 {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		t, v := item(i)
		if dst, err = c.Env.AppendJSONKey(dst, t, v); err != nil {
			return nil, err
		}
		t, v = item(i + 1)
		dst = c.Env.AppendJSON(append(dst, " : "...), t, v)
		c.Meter.Work(rowWork + len(v.Bytes))
		if !c.fits(len(dst)) {
			return nil, ErrTooLarge
		}
	}
	return append(dst, '}'), nil
}
