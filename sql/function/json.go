package function

import (
	"strings"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/json"
)

const jsonSection = "JSON"

// A jsonType is "json" or "jsonb", whose values are D. It has the entries that read either.
type jsonType[D json.Document[D]] string

func init() {
	jsonType[json.Text]("json").register()
	jsonType[json.Binary]("jsonb").register()
}

// def is def for a prototype in which J stands for the type.
func (j jsonType[D]) def(prototype string, k kernel) *Signature {
	return def(strings.ReplaceAll(prototype, "J", string(j)), k)
}

// A jsonForm turns a part of a document into a result. Its bytes may use buf's memory.
type jsonForm[D any] func(buf []byte, part D) (sql.Value, error)

func (j jsonType[D]) register() {
	for _, v := range []struct {
		arrow, suffix, result string
		form                  jsonForm[D]
	}{{">", "", "J", j.asDocument}, {">>", "_text", "text", j.asText}} {
		reading := []*Signature{
			j.def("-"+v.arrow+"(J, text) "+v.result, v.form.of(j.field)),
			j.def("-"+v.arrow+"(J, int4) "+v.result, v.form.of(j.element)),
			j.def("#"+v.arrow+"(J, text[]) "+v.result, v.form.of(j.path)),
			j.def("J_extract_path"+v.suffix+"(from_json J, path_elems variadic text) "+v.result, v.form.of(j.steps)),
		}
		for _, s := range reading {
			// Only json can hold an escape that spells no text.
			s.kernel.safe = j == "jsonb"
		}
		register(jsonSection, reading...)
		register(jsonSection,
			j.def("J_array_elements"+v.suffix+"(from_json J) table(value "+v.result+")", j.expand(json.Array, v.form)),
			j.def("J_each"+v.suffix+"(from_json J) table(key text, value "+v.result+")", j.expand(json.Object, v.form)),
		)
	}
	register(jsonSection,
		j.def("J_typeof(J) text", appendAlways(func(dst, d []byte) []byte { return append(dst, D(d).Kind().String()...) })),
		j.def("J_array_length(J) int4", try1(j.length)),
		j.def("J_object_keys(J) setof text", set(j.keys)),
	)
}

func (jsonType[D]) asDocument(_ []byte, part D) (sql.Value, error) {
	return sql.Value{Bytes: part, Null: len(part) == 0}, nil
}

func (jsonType[D]) asText(buf []byte, part D) (sql.Value, error) {
	if len(part) == 0 || part.Kind() == json.Null {
		return sql.Null, nil
	}
	text, err := part.Unquoted(buf)
	return sql.Value{Bytes: text}, err
}

// of returns the kernel that finds a part of its first argument by the others.
func (form jsonForm[D]) of(find func(c *Call, args []sql.Value) D) kernel {
	return values(func(c *Call, args []sql.Value) (sql.Value, error) { return form(c.Buffer(), find(c, args)) })
}

func (jsonType[D]) field(_ *Call, args []sql.Value) D { return D(args[0].Bytes).Field(args[1].Bytes) }

func (j jsonType[D]) element(_ *Call, args []sql.Value) D {
	d, i := D(args[0].Bytes), args[1].Word
	// Here alone, PostgreSQL shows that it stores a jsonb scalar as an array of one.
	if j == "jsonb" && d.Kind().IsScalar() && (i == 0 || i == -1) {
		return d
	}
	return d.Index(int(i))
}

func (j jsonType[D]) path(c *Call, args []sql.Value) D {
	d := j.whole(args[0])
	for _, step := range textArray(args[1].Bytes).All() {
		if step.Null || len(d) == 0 {
			return nil
		}
		d = j.step(c, d, step.Bytes)
	}
	return d
}

func (j jsonType[D]) steps(c *Call, args []sql.Value) D {
	d := D(args[0].Bytes)
	for i := 1; i < len(args) && len(d) > 0; i++ {
		d = j.step(c, d, args[i].Bytes)
	}
	return d
}

// step follows one step of a path. In json that reads the whole of d.
func (j jsonType[D]) step(c *Call, d D, step []byte) D {
	if j == "json" {
		c.Meter.Work(len(d))
	}
	return json.Step(d, step)
}

// whole returns a document as the part that an empty path finds.
func (j jsonType[D]) whole(v sql.Value) D {
	if j == "json" {
		return D(json.Text(v.Bytes).Trim())
	}
	return v.Bytes
}

func textArray(data []byte) array.Array { return array.Of(sql.Text.Type(), data) }

// expect fails unless d is of the kind that an action needs.
func (jsonType[D]) expect(d D, kind json.Kind, action string) error {
	switch {
	case d.Kind() == kind:
		return nil
	case d.Kind().IsScalar():
		return sql.Errorf(sql.InvalidParameterValue, "cannot %s a scalar", action)
	}
	return sql.Errorf(sql.InvalidParameterValue, "cannot %s an %s", action, d.Kind())
}

func (j jsonType[D]) length(d []byte) (int64, error) {
	return int64(D(d).Len()), j.expect(d, json.Array, "get array length of")
}

func (j jsonType[D]) expand(kind json.Kind, form jsonForm[D]) kernel {
	action := map[json.Kind]string{json.Array: "extract elements from", json.Object: "extract fields from"}[kind]
	return set(func(_ *Call, args []sql.Value, yield rowYield) error {
		d := D(args[0].Bytes)
		if err := j.expect(d, kind, action); err != nil {
			return err
		}
		buf, row := make([]byte, 0, 64), make([]sql.Value, 0, 2)
		for key, part := range d.All() {
			v, err := form(buf, part)
			if row = row[:0]; kind == json.Object {
				row = append(row, sql.Value{Bytes: key})
			}
			if err != nil || !yield(append(row, v)...) {
				return err
			}
		}
		return nil
	})
}

func (j jsonType[D]) keys(_ *Call, args []sql.Value, yield rowYield) error {
	d := D(args[0].Bytes)
	if err := j.expect(d, json.Object, "extract keys from"); err != nil {
		return err
	}
	for key := range d.All() {
		if !yield(sql.Value{Bytes: key}) {
			break
		}
	}
	return nil
}
