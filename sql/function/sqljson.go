package function

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/json"
)

// These entries stand for the SQL/JSON constructors and for IS JSON. sqljsonquery.go has the rest of that syntax.
const (
	// JSONObject takes whether to leave NULLs out, whether keys must be unique, and then keys and values.
	JSONObject = "json_object of(bool,bool,any...)"
	// JSONArray takes whether to leave NULLs out, and then the elements.
	JSONArray = "json_array of(bool,any...)"
	// UniqueJSON passes on a json value, unless it has an object with the same key twice.
	UniqueJSON = "json with unique keys(json)"
)

// IsJSON returns the entry that tests text, json or jsonb. form is what may follow IS JSON: "", " object" and so on.
func IsJSON(form string, uniqueKeys bool) string {
	if uniqueKeys {
		form += " with unique keys"
	}
	return "is json" + form + "(any)"
}

func init() {
	register("",
		def("json_object of(bool, bool, variadic any) any", jsonWriter(constructObject).either()).lax().zoned(),
		def("json_array of(bool, variadic any) any", jsonWriter(constructArray).either()).lax().zoned(),
		def(UniqueJSON+" json", call1(func(c *Call, t []byte) ([]byte, error) { return t, json.Text(t).CheckUniqueKeys(c.Meter) })),
	)
	for form, fits := range map[string]func(json.Kind) bool{
		"":        func(json.Kind) bool { return true },
		" scalar": json.Kind.IsScalar,
		" array":  func(k json.Kind) bool { return k == json.Array },
		" object": func(k json.Kind) bool { return k == json.Object },
	} {
		register("", def(IsJSON(form, false)+" bool", isJSON(fits, false)), def(IsJSON(form, true)+" bool", isJSON(fits, true)))
	}
}

func isJSON(fits func(json.Kind) bool, uniqueKeys bool) kernel {
	return infallible(call1(func(c *Call, value []byte) (bool, error) {
		switch t := c.Types[0]; {
		case t.Is(sql.JSONB):
			return fits(json.Binary(value).Kind()), nil
		case !t.Is(sql.JSON) && json.Check(value) != nil:
			return false, nil
		default:
			text := json.Text(value)
			return fits(text.Kind()) && (!uniqueKeys || text.CheckUniqueKeys(c.Meter) == nil), nil
		}
	}))
}

// either returns the kernel that gives json or jsonb, as the call's type says.
func (w jsonWriter) either() kernel {
	text, binary := w.text(), w.binary()
	return kernel{run: func(c *Call) {
		if c.Type.Is(sql.JSONB) {
			binary.run(c)
		} else {
			text.run(c)
		}
	}}
}

func constructArray(dst []byte, c *Call, args []sql.Value) ([]byte, error) {
	return writeElements(dst, c, c.Types[1:], args[1:], args[0].Word != 0)
}

func constructObject(dst []byte, c *Call, args []sql.Value) ([]byte, error) {
	rules := memberRules{absentOnNull: args[0].Word != 0}
	if args[1].Word != 0 {
		rules.keys = json.KeySet{}
	}
	return writePairs(dst, c, c.Types[2:], args[2:], rules)
}
