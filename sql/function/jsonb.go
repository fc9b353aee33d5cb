package function

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/json"
	"github.com/weirdb/weir/sql/meter"
	"github.com/weirdb/weir/sql/numeric"
)

func init() {
	has := jsonTest(func(c *Call, b, key []byte) bool { return json.Binary(b).Has(c.Meter, key) })
	hasAny := jsonTest(func(c *Call, b, keys []byte) bool { return anyKeyIs(c, true, b, keys) })
	hasAll := jsonTest(func(c *Call, b, keys []byte) bool { return !anyKeyIs(c, false, b, keys) })
	register(jsonSection,
		def("@>(jsonb, jsonb) bool", jsonTest(func(c *Call, a, b []byte) bool { return json.Binary(a).Contains(c.Meter, b) })),
		def("<@(jsonb, jsonb) bool", jsonTest(func(c *Call, a, b []byte) bool { return json.Binary(b).Contains(c.Meter, a) })),
		def("?(jsonb, text) bool", has), def("jsonb_exists(jsonb, text) bool", has),
		def("?|(jsonb, text[]) bool", hasAny), def("jsonb_exists_any(jsonb, text[]) bool", hasAny),
		def("?&(jsonb, text[]) bool", hasAll), def("jsonb_exists_all(jsonb, text[]) bool", hasAll),
		def("||(jsonb, jsonb) jsonb", call2(func(c *Call, a, b []byte) ([]byte, error) {
			return json.Concat(c.Meter, c.Buffer(), a, b), nil
		})).safe(),
		def("-(jsonb, text) jsonb", call2(deleteJSONKey)), def("jsonb_delete(jsonb, text) jsonb", call2(deleteJSONKey)),
		def("-(jsonb, int4) jsonb", call2(func(c *Call, b []byte, i int64) ([]byte, error) {
			return json.Binary(b).DeleteIndex(c.Meter, c.Buffer(), int(i))
		})),
		def("-(jsonb, text[]) jsonb", call2(deleteJSONKeys)),
		def("jsonb_delete(from_json jsonb, path_elems variadic text) jsonb", values(deleteListedJSONKeys)).lax(),
		def("jsonb_cmp(jsonb, jsonb) int4", pure2(compareJSONB)),
		def("#-(jsonb, text[]) jsonb", call2(func(c *Call, b, path []byte) ([]byte, error) {
			return editJSON(c, b, path, json.Edit{Action: json.Delete})
		})),
		def("jsonb_set(jsonb_in jsonb, path text[], replacement jsonb, create_if_missing bool=true) jsonb",
			values(jsonEditor(json.Replace, json.Set))),
		def("jsonb_set_lax(jsonb_in jsonb, path text[], replacement jsonb, create_if_missing bool=true, "+
			"null_value_treatment text=use_json_null) jsonb", values(setJSONOrNull)).lax(),
		def("jsonb_insert(jsonb_in jsonb, path text[], replacement jsonb, insert_after bool=false) jsonb",
			values(jsonEditor(json.InsertBefore, json.InsertAfter))),
		def("jsonb_pretty(jsonb) text", jsonRewrite(json.Binary.AppendPretty)),
		def("jsonb_strip_nulls(jsonb) jsonb", jsonRewrite(json.Binary.StripNulls)),
		def("json_strip_nulls(json) json", append1(func(dst, t []byte) ([]byte, error) { return json.Text(t).StripNulls(dst) })),
		cast("json", "jsonb", Assignment, call1(parseJSONB)),
		cast("jsonb", "json", Assignment, jsonRewrite(json.Binary.AppendMetered)),
	)
	for _, t := range []string{"bool", "int2", "int4", "int8", "float4", "float8", "numeric"} {
		register(jsonSection, cast("jsonb", t, Explicit, call1(fromJSONScalar)))
	}
}

func compareJSONB(a, b sql.Value) int64 {
	return int64(cmp.Compare(codec.Compare(sql.JSONB.Type(), a, b), 0))
}

func jsonTest(test func(c *Call, a, b []byte) bool) kernel {
	return infallible(call2(func(c *Call, a, b []byte) (bool, error) { return test(c, a, b), nil }))
}

func jsonRewrite[R ~[]byte](rewrite func(b json.Binary, m *meter.Meter, dst []byte) R) kernel {
	return infallible(call1(func(c *Call, b []byte) ([]byte, error) { return rewrite(b, c.Meter, c.Buffer()), nil }))
}

func parseJSONB(c *Call, text []byte) ([]byte, error) {
	return json.ParseMetered(c.Meter, c.Buffer(), text)
}

// anyKeyIs reports whether any of the keys that are not NULL is present, or else absent.
func anyKeyIs(c *Call, present bool, b json.Binary, keys []byte) bool {
	for key := range textsOf(c, keys) {
		if b.Has(c.Meter, key) == present {
			return true
		}
	}
	return false
}

var errSubscriptCount = sql.Errorf(sql.ArraySubscriptError, "wrong number of array subscripts")

func deleteJSONKey(c *Call, b, key []byte) ([]byte, error) {
	return json.Binary(b).DeleteKeys(c.Meter, c.Buffer(), slices.Values([][]byte{key}))
}

func deleteJSONKeys(c *Call, b, list []byte) ([]byte, error) {
	if textArray(list).Rank() > 1 {
		return nil, errSubscriptCount
	}
	return json.Binary(b).DeleteKeys(c.Meter, c.Buffer(), textsOf(c, list))
}

// deleteListedJSONKeys takes a document and then keys, of which it ignores those that are NULL.
func deleteListedJSONKeys(c *Call, args []sql.Value) ([]byte, error) {
	if args[0].Null {
		return nil, errNull
	}
	var keys [][]byte
	for _, key := range args[1:] {
		if !key.Null {
			keys = append(keys, key.Bytes)
		}
	}
	return json.Binary(args[0].Bytes).DeleteKeys(c.Meter, c.Buffer(), slices.Values(keys))
}

// textsOf yields the elements of a text array that are not NULL.
func textsOf(c *Call, list []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, v := range textArray(list).All() {
			c.Meter.Work(rowWork)
			if !v.Null && !yield(v.Bytes) {
				return
			}
		}
	}
}

func editJSON(c *Call, b, path []byte, e json.Edit) ([]byte, error) {
	if textArray(path).Rank() > 1 {
		return nil, errSubscriptCount
	}
	for _, step := range textArray(path).All() {
		if len(e.Path) > json.MaxDepth {
			break // No document is deep enough for a further step to matter.
		}
		e.Path = append(e.Path, step)
	}
	return e.Apply(c.Meter, c.Buffer(), b)
}

// jsonEditor takes a document, a path, a value and a flag that picks the action.
func jsonEditor(ifFalse, ifTrue json.Action) func(*Call, []sql.Value) ([]byte, error) {
	return func(c *Call, args []sql.Value) ([]byte, error) {
		e := json.Edit{Action: ifFalse, Value: args[2].Bytes}
		if args[3].Word != 0 {
			e.Action = ifTrue
		}
		return editJSON(c, args[0].Bytes, args[1].Bytes, e)
	}
}

func setJSONOrNull(c *Call, args []sql.Value) ([]byte, error) {
	switch treatment := string(args[4].Bytes); {
	case args[0].Null || args[1].Null || args[3].Null:
		return nil, errNull
	case !args[2].Null && !args[4].Null:
	case treatment == "use_json_null":
		args[2] = sql.Value{Bytes: []byte{byte(json.Null)}}
	case treatment == "delete_key":
		return editJSON(c, args[0].Bytes, args[1].Bytes, json.Edit{Action: json.Delete})
	case treatment == "return_target":
		return args[0].Bytes, nil
	case treatment == "raise_exception":
		return nil, sql.Errorf(sql.NullValueNotAllowed, "JSON value must not be null")
	default:
		return nil, sql.Errorf(sql.InvalidParameterValue,
			`null_value_treatment must be "delete_key", "return_target", "use_json_null", or "raise_exception"`)
	}
	return jsonEditor(json.Replace, json.Set)(c, args)
}

func fromJSONScalar(c *Call, data []byte) (v sql.Value, err error) {
	b, k := json.Binary(data), c.Type.Kind
	switch {
	case k == sql.Bool && b.Kind() == json.Bool:
		v.Word = int64(b.Scalar()[0])
	case k == sql.Bool || b.Kind() != json.Number:
		name := strings.Replace(b.Kind().String(), "number", "numeric", 1)
		err = sql.Errorf(sql.InvalidParameterValue, "cannot cast jsonb %s to type %s", name, k)
	case k == sql.Numeric:
		v.Bytes = b.Scalar()
	case k == sql.Float4 || k == sql.Float8:
		f, err := numeric.Float(b.Scalar(), k)
		return sql.FloatValue(f), err
	default:
		v.Word, err = numeric.Int(b.Scalar(), k)
	}
	return v, err
}
