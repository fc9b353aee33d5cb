package function

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/record"
)

// These entries stand for the syntax of arrays and records.
func init() {
	register("",
		def("array of(variadic any) any", values(arrayOf)).lax().safe(),
		def("stack of(variadic any) any", values(stackOf)).lax(),
		def("row of(variadic any) record", values(rowOf)).lax().safe(),
		def("field of(record, int4) any", call2(fieldOf)),
		def("element of(anyarray, variadic int4) any", values(elementOf)).safe(),
		def("byte of(name, int4) char", call2(byteOf)).safe(),
		def("slice of(anyarray, variadic int4) any", values(sliceOf)).safe(),
		def("any element(text, any, any) bool", quantify(1)).lax(),
		def("all elements(text, any, any) bool", quantify(0)).lax(),
		def(elementsID+" any", call1(castElements)),
		def(zonedElemsID+" any", call1(castElements)).zoned(),
		def(namedElemsID+" any", call1(castElements)).stable(),
	)
}

func arrayOf(c *Call, args []sql.Value) ([]byte, error) {
	b := stateOf[array.Builder](c)
	b.Reset(c.Type.Elem())
	for _, v := range args {
		b.Add(v)
		if !c.added(b) {
			return nil, ErrTooLarge
		}
	}
	return c.arrayResult(b)
}

func stackOf(c *Call, args []sql.Value) ([]byte, error) {
	size := 0
	for _, v := range args {
		size += len(v.Bytes)
	}
	if !c.fits(size) {
		return nil, ErrTooLarge
	}
	return array.Stack(c.Buffer(), c.Type.Elem(), args...)
}

// rowOf takes each field's name, then its value.
func rowOf(c *Call, args []sql.Value) ([]byte, error) {
	dst := c.Buffer()
	for i := 0; i < len(args); i += 2 {
		dst = record.AppendField(dst, args[i].Bytes, c.Types[i+1], args[i+1])
		if !c.fits(len(dst)) {
			return nil, ErrTooLarge
		}
	}
	return dst, nil
}

// byteOf subscripts a name, which is a fixed number of bytes that are counted from zero.
func byteOf(_ *Call, name []byte, index int64) (sql.Value, error) {
	const nameBytes = 64
	switch {
	case index < 0 || index >= nameBytes:
		return sql.Null, nil
	case index >= int64(len(name)):
		return sql.Value{}, nil
	default:
		return sql.Value{Bytes: name[index : index+1]}, nil
	}
}

func fieldOf(c *Call, data []byte, index int64) (sql.Value, error) {
	for ; len(data) > 0; index-- {
		var f record.Field
		if f, data = record.Cut(data); index == 0 && f.Type.Kind == c.Type.Kind && f.Type.Array == c.Type.Array {
			return f.Value, nil
		}
	}
	return sql.Null, sql.Errorf(sql.DatatypeMismatch, "the record has no such field of type %s", c.Type)
}

func elementOf(c *Call, args []sql.Value) (sql.Value, error) {
	subscripts := make([]int64, 0, array.MaxRank)
	for _, v := range args[1:] {
		subscripts = append(subscripts, v.Word)
	}
	return array.Of(c.Type, args[0].Bytes).Element(subscripts...), nil
}

// sliceOf takes a lower and an upper bound for each dimension.
func sliceOf(c *Call, args []sql.Value) ([]byte, error) {
	bounds := make([]array.Bounds, 0, array.MaxRank)
	for i := 1; i < len(args); i += 2 {
		bounds = append(bounds, array.Bounds{Lower: args[i].Word, Upper: args[i+1].Word})
	}
	return array.Of(c.Type.Elem(), args[0].Bytes).AppendSlice(c.Buffer(), bounds...), nil
}

// An elementwise runs another entry over the elements of one array at a time.
type elementwise struct {
	entry    *Signature
	call     Call
	loaded   []byte // the array whose elements are the last argument
	hasNulls bool
	builder  array.Builder
}

func (e *elementwise) prepare(id string, result sql.Type, args ...sql.Type) {
	e.entry, e.call = table.byID[id], Call{Type: result, Types: args, Out: sql.NewVector(result, 0)}
	for _, t := range args {
		e.call.Args = append(e.call.Args, Arg{Vector: sql.NewVector(t, 0)})
	}
	e.call.Args[len(args)-1].Mask = -1
}

// load makes the array's elements the last argument, and selects those not NULL.
func (e *elementwise) load(data []byte) *sql.Vector {
	c := &e.call
	elements := c.Args[len(c.Args)-1].Vector
	if string(data) == string(e.loaded) {
		return elements
	}
	elements.Reset()
	e.loaded, e.hasNulls, c.Rows = append(e.loaded[:0], data...), false, c.Rows[:0]
	for a, i := array.Of(elements.Type, data), 0; i < a.Len(); i++ {
		if elements.Append(a.At(i)); elements.IsNull(i) {
			e.hasNulls = true
		} else {
			c.Rows = append(c.Rows, int32(i))
		}
	}
	return elements
}

func (e *elementwise) run(caller *Call, n int) *sql.Vector {
	c := &e.call
	c.Env, c.Meter, c.Failures, c.Repeated = caller.Env, caller.Meter, c.Failures[:0], false
	if c.Out.Reset(); c.Out.IsWord() {
		c.Out.Words = append(c.Out.Words, make([]int64, n)...)
	}
	if len(c.Rows) > 0 {
		e.entry.Run(c)
	}
	return c.Out
}
