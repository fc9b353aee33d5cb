package function

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/record"
)

// toCompositeID converts a record to a composite type, field by field.
const toCompositeID = "::composite(any)"

func init() {
	register("",
		def(toCompositeID+" any", call1(toComposite)).zoned(),
		def("attribute of(record, int4) any", call2(attributeOf)).safe(),
	)
}

// attributeOf is fieldOf for a composite type, whose values are sure to have the field.
func attributeOf(_ *Call, data []byte, index int64) (sql.Value, error) {
	f, rest := record.Cut(data)
	for ; index > 0; index-- {
		f, rest = record.Cut(rest)
	}
	return f.Value, nil
}

// canBecomeComposite reports whether the context allows a record to be converted to a composite type.
// As in PostgreSQL, no named type becomes another. A STRUCT goes by the positions of its fields.
func canBecomeComposite(from, to sql.Type, c Context) bool {
	if from.IsAnonymousRecord() {
		return true
	}
	if !from.IsStruct() && !to.IsStruct() || c == Implicit || len(from.Fields()) != len(to.Fields()) {
		return false
	}
	for i, f := range from.Fields() {
		if !CanCoerce(f.Type, to.Fields()[i].Type, c) {
			return false
		}
	}
	return true
}

// CannotBecomeComposite returns the error for a record whose fields do not fit a composite type.
func CannotBecomeComposite(t sql.Type) *sql.Error {
	return sql.Errorf(sql.CannotCoerce, "cannot cast type record to %s", t)
}

// CheckFieldCount refuses a record that has another number of fields than a composite type.
func CheckFieldCount(count int, t sql.Type) error {
	switch {
	case count < len(t.Fields()):
		return CannotBecomeComposite(t).WithDetail("Input has too few columns.")
	case count > len(t.Fields()):
		return CannotBecomeComposite(t).WithDetail("Input has too many columns.")
	default:
		return nil
	}
}

// fieldCasts holds the conversions that a call has needed so far, by their two types.
type fieldCasts map[[2]sql.Type]*elementwise

func toComposite(c *Call, data []byte) ([]byte, error) {
	count := 0
	for range record.Fields(data) {
		count++
	}
	if err := CheckFieldCount(count, c.Type); err != nil {
		return nil, err
	}
	dst := c.Buffer()
	for _, to := range c.Type.Fields() {
		var from record.Field
		from, data = record.Cut(data)
		v, err := convertField(c, from, to.Type.Underlying())
		if err != nil {
			return nil, err
		}
		dst = record.AppendField(dst, []byte(to.Name), to.Type, v)
	}
	return dst, nil
}

// convertField returns a field's value as one of another type. That is valid until the next call.
func convertField(c *Call, f record.Field, to sql.Type) (sql.Value, error) {
	from := f.Type.Base()
	switch {
	case f.Value.Null:
		return sql.Null, nil
	case from.Kind == sql.Enum && to.Kind == sql.Enum:
		// The field does not say which enum it is of, so its label decides.
		return codec.ParseText(to, codec.AppendText(nil, from, f.Value, nil), nil)
	case from == to.Base():
		return codec.Fit(to, f.Value, false)
	}
	casts := stateOf[fieldCasts](c)
	if *casts == nil {
		*casts = fieldCasts{}
	}
	e := (*casts)[[2]sql.Type{from, to}]
	if e == nil {
		id, ok := castID(from, to.Base(), Explicit)
		if !ok {
			return sql.Null, CannotBecomeComposite(c.Type).WithDetail("Cannot cast the field %s to type %s.", f.Name, to)
		}
		e = &elementwise{}
		e.prepare(id, to.Base(), from)
		e.call.Rows = []int32{0}
		(*casts)[[2]sql.Type{from, to}] = e
	}
	if e.entry.IsRelabel() {
		return codec.Fit(to, f.Value, false)
	}
	e.call.Args[0].Reset()
	e.call.Args[0].Append(f.Value)
	out := e.run(c, 1)
	if len(e.call.Failures) > 0 {
		return sql.Null, e.call.Failures[0].Err
	}
	if out.IsNull(0) {
		return sql.Null, nil
	}
	return codec.Fit(to, out.Value(0), false)
}

// takesStruct reports whether t is an anonymous record beside a STRUCT, whose type it then takes.
func takesStruct(t, beside sql.Type) bool { return t == sql.Record.Type() && beside.IsStruct() }
