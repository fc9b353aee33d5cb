package function

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/codec"
)

const arraySection = "Arrays"

func init() {
	for _, names := range [][3]string{{"||", "||", "||"}, {"array_append", "array_prepend", "array_cat"}} {
		register(arraySection,
			def(names[0]+"(anycompatiblearray, anycompatible) anycompatiblearray", addElement(0)).lax(),
			def(names[1]+"(anycompatible, anycompatiblearray) anycompatiblearray", addElement(1)).lax(),
			def(names[2]+"(anycompatiblearray, anycompatiblearray) anycompatiblearray", values(concatArrays)).lax(),
		)
	}
	register(arraySection,
		def("cardinality(anyarray) int4", arrayProperty(func(a array.Array) (int64, error) { return int64(a.Len()), nil })),
		def("array_ndims(anyarray) int4", arrayProperty(arrayRank)),
		def("array_dims(anyarray) text", arrayProperty(arrayDims)),
		def("array_length(anyarray, int4) int4", dimProperty(func(d array.Dim) int { return d.Len })),
		def("array_lower(anyarray, int4) int4", dimProperty(func(d array.Dim) int { return d.Lower })),
		def("array_upper(anyarray, int4) int4", dimProperty(array.Dim.Upper)),
		def("array_fill(anyelement, int4[]) anyarray", values(fillArray)).lax(),
		def("array_fill(anyelement, int4[], int4[]) anyarray", values(fillArray)).lax(),
		def("trim_array(anyarray, int4) anyarray", call2(trimArray)),
		def("unnest(anyarray) setof anyelement", set(unnest)),
		def("generate_subscripts(anyarray, int4) setof int4", set(generateSubscripts)),
		def("generate_subscripts(anyarray, int4, bool) setof int4", set(generateSubscripts)),
	)
}

// arrayArg reads a value of the call's argument i.
func (c *Call) arrayArg(i int, data []byte) array.Array { return array.Of(c.Types[i].Elem(), data) }

// newArray returns the call's builder, ready for an array of the result's type.
func (c *Call) newArray() *array.Builder {
	b := stateOf[array.Builder](c)
	b.Reset(c.Type.Elem())
	return b
}

// finishArray returns b's elements in one dimension that starts where a's first does.
func (c *Call) finishArray(b *array.Builder, a array.Array) ([]byte, error) {
	dims := []array.Dim{{Len: b.Len(), Lower: 1}}
	if a.Rank() > 0 {
		dims[0].Lower = a.Dim(0).Lower
	}
	if _, err := array.CheckDims(dims); err != nil {
		return nil, err
	}
	return c.arrayResult(b, dims...)
}

// addElement joins an element and the array that is the given argument.
func addElement(position int) kernel {
	return values(func(c *Call, args []sql.Value) ([]byte, error) {
		a, b := c.arrayArg(position, args[position].Bytes), c.newArray()
		if a.Rank() > 1 {
			return nil, sql.Errorf(sql.DataException, "argument must be empty or one-dimensional array")
		}
		for i, v := range args {
			if i == position {
				b.AddAll(a)
			} else {
				b.Add(v)
			}
		}
		return c.finishArray(b, a)
	})
}

func concatArrays(c *Call, args []sql.Value) ([]byte, error) {
	if args[0].Null && args[1].Null {
		return nil, errNull
	}
	return array.Concat(c.Buffer(), c.arrayArg(0, args[0].Bytes), c.arrayArg(1, args[1].Bytes))
}

func arrayProperty[R datum](f func(array.Array) (R, error)) kernel {
	return infallible(call1(func(c *Call, data []byte) (R, error) { return f(c.arrayArg(0, data)) }))
}

func arrayRank(a array.Array) (int64, error) {
	if a.Rank() == 0 {
		return 0, errNull
	}
	return int64(a.Rank()), nil
}

func arrayDims(a array.Array) ([]byte, error) {
	_, err := arrayRank(a)
	return codec.AppendDims(nil, a), err
}

func dimProperty(f func(array.Dim) int) kernel {
	return infallible(call2(func(c *Call, data []byte, dim int64) (int64, error) {
		a := c.arrayArg(0, data)
		if dim < 1 || dim > int64(a.Rank()) {
			return 0, errNull
		}
		return int64(f(a.Dim(int(dim - 1)))), nil
	}))
}

func fillArray(c *Call, args []sql.Value) ([]byte, error) {
	dims, err := filledDims(c, args)
	if err != nil {
		return nil, err
	}
	count, err := array.CheckDims(dims)
	if err != nil {
		return nil, err
	}
	if !c.fits(count * (len(args[0].Bytes) + 8)) {
		return nil, ErrTooLarge
	}
	b := c.newArray()
	for range count {
		c.Meter.Work(rowWork + len(args[0].Bytes))
		b.Add(args[0])
	}
	return c.arrayResult(b, dims...)
}

// filledDims reads the lengths, and any lower bounds, that array_fill is given.
func filledDims(c *Call, args []sql.Value) (dims []array.Dim, err error) {
	if args[1].Null || args[len(args)-1].Null {
		return nil, sql.Errorf(sql.NullValueNotAllowed, "dimension array or low bound array cannot be null")
	}
	for i := 1; i < len(args); i++ {
		list := c.arrayArg(i, args[i].Bytes)
		switch {
		case list.Rank() > 1:
			return nil, errSubscriptCount
		case list.HasNulls():
			return nil, sql.Errorf(sql.NullValueNotAllowed, "dimension values cannot be null")
		case i == 2 && list.Len() != len(dims):
			return nil, errSubscriptCount
		}
		for j, n := range list.All() {
			if i == 1 {
				dims = append(dims, array.Dim{Len: int(n.Word), Lower: 1})
			} else {
				dims[j].Lower = int(n.Word)
			}
		}
	}
	return dims, nil
}

func trimArray(c *Call, data []byte, n int64) ([]byte, error) {
	a := c.arrayArg(0, data)
	var first array.Dim
	if a.Rank() > 0 {
		first = a.Dim(0)
	}
	if n < 0 || n > int64(first.Len) {
		return nil, sql.Errorf(sql.ArraySubscriptError, "number of elements to trim must be between 0 and %d", first.Len)
	}
	return a.AppendSlice(c.Buffer(), array.Bounds{Lower: int64(first.Lower), Upper: int64(first.Upper()) - n}), nil
}

func unnest(c *Call, args []sql.Value, yield rowYield) error {
	row := make([]sql.Value, 1)
	for _, v := range c.arrayArg(0, args[0].Bytes).All() {
		if row[0] = v; !yield(row...) {
			break
		}
	}
	return nil
}

func generateSubscripts(c *Call, args []sql.Value, yield rowYield) error {
	a, dim := c.arrayArg(0, args[0].Bytes), int(args[1].Word)
	if dim < 1 || dim > a.Rank() {
		return nil
	}
	d := a.Dim(dim - 1)
	next, step := d.Lower, 1
	if len(args) > 2 && args[2].Word != 0 {
		next, step = d.Upper(), -1
	}
	for next >= d.Lower && next <= d.Upper() && yield(sql.WordValue(int64(next))) {
		next += step
	}
	return nil
}
