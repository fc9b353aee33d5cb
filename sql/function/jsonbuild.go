package function

import (
	"strings"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/json"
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
	return writeElements(dst, c, c.Types, args, false)
}

// writeElements appends the array of some values. absentOnNull leaves out those that are NULL.
func writeElements(dst []byte, c *Call, types []sql.Type, elements []sql.Value, absentOnNull bool) ([]byte, error) {
	dst = append(dst, '[')
	separator := ""
	for i, v := range elements {
		if v.Null && absentOnNull {
			continue
		}
		dst, separator = c.Env.AppendJSON(append(dst, separator...), types[i], v), ", "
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
	return writePairs(dst, c, c.Types, args, memberRules{})
}

// memberRules are the clauses of JSON_OBJECT. The zero value writes every member.
type memberRules struct {
	absentOnNull bool
	// keys is nil unless keys must be unique. It also gets those of the members that are left out.
	keys json.KeySet
}

// writePairs appends the object of some values: a key, its value, a key and so on.
func writePairs(dst []byte, c *Call, types []sql.Type, args []sql.Value, rules memberRules) ([]byte, error) {
	for i := 0; i < len(args) && c.Type.Is(sql.JSONB); i += 2 {
		if args[i].Null {
			return nil, sql.Errorf(sql.InvalidParameterValue, "argument %d: key must not be null", i+1)
		}
	}
	return writeMembers(dst, c, len(args), rules, func(i int) (sql.Type, sql.Value) { return types[i], args[i] })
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
		return writeMembers(dst, c, a.Len(), memberRules{}, func(i int) (sql.Type, sql.Value) { return a.Elem(), a.At(i) })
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
	return writeMembers(dst, c, 2*keys.Len(), memberRules{}, func(i int) (sql.Type, sql.Value) {
		return keys.Elem(), textArray(args[i%2].Bytes).At(i / 2)
	})
}

// writeMembers appends the object of count items: a key, its value, a key and so on.
func writeMembers(dst []byte, c *Call, count int, rules memberRules, item func(int) (sql.Type, sql.Value)) (_ []byte, err error) {
	dst = append(dst, '{')
	separator := ""
	for i := 0; i < count; i += 2 {
		t, v := item(i + 1)
		absent, start := v.Null && rules.absentOnNull, len(dst)
		if absent && rules.keys == nil {
			continue
		}
		keyType, key := item(i)
		if dst, err = c.Env.AppendJSONKey(append(dst, separator...), keyType, key); err != nil {
			return nil, err
		}
		if err := rules.keys.Add(dst[start+len(separator):], c.Type.Kind); err != nil {
			return nil, err
		}
		if absent {
			dst = dst[:start]
			continue
		}
		dst, separator = c.Env.AppendJSON(append(dst, " : "...), t, v), ", "
		c.Meter.Work(rowWork + len(v.Bytes))
		if !c.fits(len(dst)) {
			return nil, ErrTooLarge
		}
	}
	return append(dst, '}'), nil
}
