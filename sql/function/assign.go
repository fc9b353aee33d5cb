package function

import (
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/json"
	"github.com/weirdb/weir/sql/record"
)

// These entries stand for assignments to subscripts and fields. Each takes the whole value, the part's new value, and then where that goes.
func init() {
	register("",
		def("set element(anyarray, any, variadic int4) any", values(setElement)).lax(),
		def("set slice(anyarray, anyarray, variadic any) any", values(setSlice)).lax(),
		def("set path(jsonb, jsonb, bool, variadic text) jsonb", values(setPath)).lax(),
		def("set field(record, any, int4) any", values(setField)).lax(),
	)
}

func anyNull(values []sql.Value) bool {
	return slices.ContainsFunc(values, func(v sql.Value) bool { return v.Null })
}

var errNullSubscript = sql.Errorf(sql.NullValueNotAllowed, "array subscript in assignment must not be null")

func setElement(c *Call, args []sql.Value) ([]byte, error) {
	a, subscripts := c.arrayArg(0, args[0].Bytes), args[2:]
	switch {
	case anyNull(subscripts):
		return nil, errNullSubscript
	case a.Rank() > len(subscripts):
		return nil, errSubscriptCount
	}
	bounds := make([]array.Bounds, 0, array.MaxRank)
	for _, v := range subscripts {
		bounds = append(bounds, array.Bounds{Lower: v.Word, Upper: v.Word})
	}
	assignment, err := a.Assign(bounds...)
	if err != nil {
		return nil, err
	}
	return c.assignedArray(assignment, func(int) sql.Value { return args[1] })
}

// setSlice takes a lower and an upper bound for each dimension, either of which may be array.Open.
func setSlice(c *Call, args []sql.Value) ([]byte, error) {
	a, source := c.arrayArg(0, args[0].Bytes), c.arrayArg(1, args[1].Bytes)
	switch {
	case anyNull(args[2:]):
		return nil, errNullSubscript
	case args[1].Null && args[0].Null:
		return c.arrayResult(c.newArray())
	case args[1].Null:
		return args[0].Bytes, nil
	}
	bounds := make([]array.Bounds, 0, array.MaxRank)
	for i := 2; i < len(args); i += 2 {
		bounds = append(bounds, array.Bounds{Lower: args[i].Word, Upper: args[i+1].Word})
	}
	assignment, err := a.Assign(bounds...)
	switch {
	case err != nil:
		return nil, err
	case source.Len() < assignment.PartLen:
		return nil, sql.Errorf(sql.ArraySubscriptError, "source array too small")
	}
	return c.assignedArray(assignment, source.At)
}

// assignedArray returns the result of an assignment whose part has the given elements.
func (c *Call) assignedArray(assignment array.Assignment, value func(int) sql.Value) ([]byte, error) {
	elementBytes := 4
	if c.Type.Elem().IsWord() {
		elementBytes = 8
	}
	if !c.fits(assignment.Len * elementBytes) {
		return nil, ErrTooLarge
	}
	b := c.newArray()
	for i := range assignment.Len {
		b.Add(assignment.At(i, value))
		if !c.added(b) {
			return nil, ErrTooLarge
		}
	}
	return c.arrayResult(b, assignment.Dims...)
}

// setPath takes, before the path, whether its first step is an integer. A NULL document then becomes an array.
func setPath(c *Call, args []sql.Value) ([]byte, error) {
	document, assignment := json.Binary(args[0].Bytes), json.Assignment{Value: args[1].Bytes, Path: args[3:]}
	switch {
	case anyNull(assignment.Path):
		return nil, sql.Errorf(sql.NullValueNotAllowed, "jsonb subscript in assignment must not be null")
	case args[0].Null && args[2].Word != 0:
		document = json.Empty(json.Array)
	case args[0].Null:
		document = json.Empty(json.Object)
	}
	if args[1].Null {
		assignment.Value = json.Binary{byte(json.Null)}
	}
	return assignment.Apply(c.Meter, c.Buffer(), document)
}

// setField takes a NULL record for one whose fields are all NULL.
func setField(c *Call, args []sql.Value) ([]byte, error) {
	if !c.fits(len(args[0].Bytes) + len(args[1].Bytes)) {
		return nil, ErrTooLarge
	}
	var fields []sql.Value
	if args[0].Null {
		fields = slices.Repeat([]sql.Value{sql.Null}, len(c.Type.Fields()))
	} else {
		fields = record.Values(nil, args[0].Bytes)
	}
	fields[args[2].Word] = args[1]
	return record.Build(c.Buffer(), c.Type, fields...), nil
}
