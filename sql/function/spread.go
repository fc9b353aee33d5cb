package function

import (
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
)

// Spread is the stable name of a call whose last argument is VARIADIC array. It takes
// the stable name of a variadic entry, which is at most Zoned, and then the arguments as they were written.
const Spread = "spread call(text,any...)"

func init() {
	register("", def("spread call(text, variadic any) any", values(spreadCall)).lax().zoned())
}

// spreadCall runs the entry for one row, since each row's array gives it another number of arguments.
func spreadCall(c *Call, args []sql.Value) (sql.Value, error) {
	entry, last := Lookup(string(args[0].Bytes)), len(args)-1
	if args[last].Null && entry.Name != "format" { // which takes NULL for an empty array
		return sql.Null, nil
	}
	inner := &Call{Env: c.Env, Meter: c.Meter, Type: c.Type, Rows: []int32{0}, Out: sql.NewVector(c.Type, 1)}
	hasNull := false
	pass := func(t sql.Type, v sql.Value) {
		arg := Arg{Vector: sql.NewVector(t, 1)}
		arg.Append(v)
		inner.Types, inner.Args, hasNull = append(inner.Types, t), append(inner.Args, arg), hasNull || v.Null
		c.Meter.Work(rowWork)
	}
	for i := 1; i < last; i++ {
		pass(c.Types[i], args[i])
	}
	if !args[last].Null {
		elements := array.Of(c.Types[last].Elem(), args[last].Bytes)
		if elements.Len() > maxSpread {
			return sql.Null, sql.Errorf(sql.TooManyArguments, "a VARIADIC array can have at most %d elements", maxSpread)
		}
		for _, v := range elements.All() {
			pass(elements.Elem(), v)
		}
	}
	if hasNull && entry.Strict {
		return sql.Null, nil
	}
	if inner.Out.IsWord() {
		inner.Out.AppendWord(0)
	}
	entry.Run(inner)
	if len(inner.Failures) > 0 {
		return sql.Null, inner.Failures[0].Err
	}
	return inner.Out.Value(0), nil
}

// maxSpread bounds the elements of such an array, each of which takes a vector.
const maxSpread = 100_000
