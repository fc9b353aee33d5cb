package function

import (
	"bytes"
	"cmp"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// An outcome is the set of orderings in which a comparison is true.
type outcome uint8

const (
	less outcome = 1 << iota
	equal
	greater
)

// holds returns 1 if the outcome includes an ordering of -1, 0 or 1.
func (o outcome) holds(order int) int64 { return int64(o>>uint(order+1)) & 1 }

// holdsOf is holds for the ordering of two integers. It has no branch.
func (o outcome) holdsOf(x, y int64) int64 {
	return int64(o) >> ((boolWord(x > y) + boolWord(x >= y)) & 3) & 1
}

var comparisons = map[string]outcome{
	"=": equal, "<>": less | greater, "<": less, "<=": less | equal, ">": greater, ">=": greater | equal,
}

var (
	integerTypes = []string{"int2", "int4", "int8"}
	floatTypes   = []string{"float4", "float8"}
)

func init() {
	for op, o := range comparisons {
		compare := func(k kernel, a, b string) {
			register("Comparison", def(op+"("+a+", "+b+") bool", k).safe())
		}
		words, strings, general := kernel{run: o.compareWords}, compareBytes(o), compareValues(o)
		eachPair(integerTypes, func(a, b string) { compare(words, a, b) })
		eachPair(floatTypes, func(a, b string) { compare(compareFloats(o), a, b) })
		for _, t := range []string{"bool", "oid", "date", "time", "timestamp", "timestamptz"} {
			compare(words, t, t)
		}
		for _, t := range []string{"text", "name", "char", "bytea", "uuid", "anyenum", "timetz", "inet", "macaddr", "macaddr8", "bit", "varbit"} {
			compare(strings, t, t)
		}
		if o != equal && o != less|greater {
			// These compare bytes whatever the collation, as all of Weir's comparisons do.
			register("Comparison", def("~"+op+"~(text, text) bool", strings).safe(), def("~"+op+"~(bpchar, bpchar) bool", general).safe())
		}
		compare(strings, "name", "text")
		compare(strings, "text", "name")
		compare(kernel{run: o.compareNumerics}, "numeric", "numeric")
		for _, t := range []string{"interval", "bpchar", "jsonb", "anyarray", "record"} {
			compare(general, t, t)
		}
	}
}

func eachPair(types []string, f func(a, b string)) {
	for _, a := range types {
		for _, b := range types {
			f(a, b)
		}
	}
}

// Comparable reports whether values of t can be sorted and grouped.
func Comparable(t sql.Type) bool {
	return !t.HoldsKind(sql.JSON) && !t.HoldsKind(sql.JSONPath) && t.Kind != sql.Void
}

// compareWords is a method and not a closure, since the compiler inlines nothing into a closure that it has copied into init.
func (o outcome) compareWords(c *Call) {
	a, b, out := c.Args[0], c.Args[1], c.Out.Words
	xs, ys := a.Words, b.Words
	if b.IsConst() && !a.IsConst() {
		y := ys[0]
		for _, i := range c.Rows {
			out[i] = o.holdsOf(xs[i], y)
		}
		return
	}
	for _, i := range c.Rows {
		out[i] = o.holdsOf(xs[i&a.Mask], ys[i&b.Mask])
	}
}

// compareFloats puts NaN above every number, and equal to itself.
func compareFloats(o outcome) kernel {
	return pure2(func(x, y float64) int64 { return o.holds(cmp.Compare(-y, -x)) })
}

func compareBytes(o outcome) kernel {
	return kernel{run: func(c *Call) {
		a, b, out := c.Args[0], c.Args[1], c.Out.Words
		if o == equal || o == less|greater {
			for _, i := range c.Rows {
				out[i] = boolWord(bytes.Equal(a.BytesAt(i), b.BytesAt(i)) == (o == equal))
			}
			return
		}
		for _, i := range c.Rows {
			out[i] = o.holds(bytes.Compare(a.BytesAt(i), b.BytesAt(i)))
		}
	}}
}

func compareValues(o outcome) kernel {
	return kernel{run: func(c *Call) {
		a, b, out := c.Args[0], c.Args[1], c.Out.Words
		for _, i := range c.Rows {
			order := codec.Compare(c.Types[0], sql.Value{Bytes: a.BytesAt(i)}, sql.Value{Bytes: b.BytesAt(i)})
			out[i] = o.holds(cmp.Compare(order, 0))
		}
	}}
}
