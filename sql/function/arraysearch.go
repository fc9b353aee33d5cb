package function

import (
	"iter"
	"slices"
	"sort"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/meter"
)

func init() {
	register(arraySection,
		def("@>(anyarray, anyarray) bool", arrayTest(func(m *meter.Meter, a, b array.Array) bool { return !anyElementIs(m, false, b, a) })),
		def("<@(anyarray, anyarray) bool", arrayTest(func(m *meter.Meter, a, b array.Array) bool { return !anyElementIs(m, false, a, b) })),
		def("&&(anyarray, anyarray) bool", arrayTest(func(m *meter.Meter, a, b array.Array) bool { return anyElementIs(m, true, a, b) })),
		def("array_position(anycompatiblearray, anycompatible) int4", values(arrayPosition)).lax(),
		def("array_position(anycompatiblearray, anycompatible, int4) int4", values(arrayPosition)).lax(),
		def("array_positions(anycompatiblearray, anycompatible) int4[]", values(arrayPositions)).lax(),
		def("array_remove(anycompatiblearray, anycompatible) anycompatiblearray", values(removeElements)).lax(),
		def("array_replace(anycompatiblearray, anycompatible, anycompatible) anycompatiblearray",
			values(replaceElements)).lax().safe(),
		def("width_bucket(anycompatible, anycompatiblearray) int4", call2(bucketByThresholds)),
	)
}

func arrayTest(test func(m *meter.Meter, a, b array.Array) bool) kernel {
	return infallible(call2(func(c *Call, a, b []byte) (bool, error) {
		return test(c.Meter, c.arrayArg(0, a), c.arrayArg(1, b)), nil
	}))
}

// anyElementIs reports whether an element of a is present in b, or else absent. A NULL is never present.
func anyElementIs(m *meter.Meter, present bool, a, b array.Array) bool {
	const longestScan = 16
	compare := func(i int32, v sql.Value) int {
		m.Work(rowWork + len(v.Bytes))
		return codec.Compare(b.Elem(), b.At(int(i)), v)
	}
	scan := min(a.Len(), b.Len()) <= longestScan
	var order []int32 // the positions of b's elements that are not NULL, sorted by value
	if !scan {
		order = make([]int32, 0, b.Len())
		for i, v := range b.All() {
			if !v.Null {
				order = append(order, int32(i))
			}
		}
		slices.SortFunc(order, func(i, j int32) int { return compare(i, b.At(int(j))) })
	}
	for _, v := range a.All() {
		found := false
		switch {
		case v.Null:
		case scan:
			for i := 0; i < b.Len() && !found; i++ {
				m.Work(rowWork + len(v.Bytes))
				found = sameElement(a.Elem(), v, b.At(i))
			}
		default:
			_, found = slices.BinarySearchFunc(order, v, compare)
		}
		if found == present {
			return true
		}
	}
	return false
}

// sameElement is IS NOT DISTINCT FROM.
func sameElement(t sql.Type, a, b sql.Value) bool {
	return a.Null == b.Null && (a.Null || codec.Compare(t, a, b) == 0)
}

// subscriptsOf yields the subscripts at which the array args[0] holds args[1].
func subscriptsOf(c *Call, args []sql.Value) (iter.Seq[int64], error) {
	a := c.arrayArg(0, args[0].Bytes)
	switch {
	case args[0].Null:
		return nil, errNull
	case a.Rank() > 1:
		return nil, sql.Unsupported("searching for elements in multidimensional arrays")
	}
	return func(yield func(int64) bool) {
		for i, v := range a.All() {
			c.Meter.Work(rowWork + len(args[1].Bytes))
			if sameElement(a.Elem(), v, args[1]) && !yield(int64(a.Dim(0).Lower+i)) {
				return
			}
		}
	}, nil
}

func arrayPosition(c *Call, args []sql.Value) (int64, error) {
	subscripts, err := subscriptsOf(c, args)
	if err != nil {
		return 0, err
	}
	a := c.arrayArg(0, args[0].Bytes)
	if len(args) > 2 && args[2].Null && a.Len() > 0 && (!args[1].Null || a.HasNulls()) {
		return 0, sql.Errorf(sql.NullValueNotAllowed, "initial position must not be null")
	}
	for subscript := range subscripts {
		if len(args) == 2 || subscript >= args[2].Word {
			return subscript, nil
		}
	}
	return 0, errNull
}

func arrayPositions(c *Call, args []sql.Value) ([]byte, error) {
	subscripts, err := subscriptsOf(c, args)
	if err != nil {
		return nil, err
	}
	b := c.newArray()
	for subscript := range subscripts {
		b.Add(sql.WordValue(subscript))
		if !c.added(b) {
			return nil, ErrTooLarge
		}
	}
	return c.arrayResult(b)
}

func removeElements(c *Call, args []sql.Value) ([]byte, error) {
	a, b := c.arrayArg(0, args[0].Bytes), c.newArray()
	switch {
	case args[0].Null:
		return nil, errNull
	case a.Rank() > 1:
		return nil, sql.Unsupported("removing elements from multidimensional arrays")
	}
	for _, v := range a.All() {
		c.Meter.Work(rowWork + len(args[1].Bytes))
		if !sameElement(a.Elem(), v, args[1]) {
			b.Add(v)
		}
	}
	return c.finishArray(b, a)
}

func replaceElements(c *Call, args []sql.Value) ([]byte, error) {
	if args[0].Null {
		return nil, errNull
	}
	a, b := c.arrayArg(0, args[0].Bytes), c.newArray()
	for _, v := range a.All() {
		c.Meter.Work(len(args[1].Bytes))
		if sameElement(a.Elem(), v, args[1]) {
			v = args[2]
		}
		b.Add(v)
		if !c.added(b) {
			return nil, ErrTooLarge
		}
	}
	return c.arrayResult(b, a.Dims()...)
}

func bucketByThresholds(c *Call, v sql.Value, data []byte) (int64, error) {
	a := c.arrayArg(1, data)
	switch {
	case a.Rank() > 1:
		return 0, sql.Errorf(sql.ArraySubscriptError, "thresholds must be one-dimensional array")
	case a.HasNulls():
		return 0, sql.Errorf(sql.NullValueNotAllowed, "thresholds array must not contain NULLs")
	}
	return int64(sort.Search(a.Len(), func(i int) bool { return codec.Compare(a.Elem(), v, a.At(i)) < 0 })), nil
}
