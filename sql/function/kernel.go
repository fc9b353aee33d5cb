package function

import "github.com/weirdb/weir/sql"

// A kernel computes an entry for a batch. The helpers below make one from a
// function of one row, whose arguments and result are of any datum type:
//
//	pureN    func(A...) R                              cannot fail
//	tryN     func(A...) (R, error)
//	appendN  func(dst []byte, A...) ([]byte, error)    builds bytes
//	callN    func(c *Call, A...) (R, error)            needs c.Zone, c.Type, c.Buffer or compiled
//	values   func(c *Call, args []Value) (R, error)    variadic or lax
//	set      func(c *Call, args []Value, yield) error  set-returning
//
// The error errNull gives NULL. Returned bytes are copied, so they may be part
// of an argument.
type kernel struct {
	run    func(c *Call)
	expand func(c *Call, args []sql.Value, yield rowYield) error
	safe   bool
	costly bool
}

// A rowYield takes one row of a set, and returns false when no more are wanted.
type rowYield = func(row ...sql.Value) bool

// relabel is the kernel of a cast that leaves the word or bytes as they are.
var relabel = kernel{safe: true}

// A datum is how Go sees a value. sql.Value serves polymorphic types and NULL.
type datum interface {
	int64 | float64 | bool | []byte | sql.Value
}

func get[T datum](a Arg, row int32) (x T) {
	switch p := any(&x).(type) {
	case *int64:
		*p = a.WordAt(row)
	case *[]byte:
		*p = a.BytesAt(row)
	case *float64:
		*p = sql.WordFloat(a.WordAt(row))
	case *bool:
		*p = a.WordAt(row) != 0
	case *sql.Value:
		*p = a.At(row)
	}
	return x
}

func put[T datum](c *Call, row int32, x T, err error) {
	if err != nil {
		c.fail(row, err)
		return
	}
	switch p := any(&x).(type) {
	case *int64:
		c.Out.Words[row] = *p
	case *[]byte:
		c.putBytes(row, *p)
	case *float64:
		c.Out.Words[row] = sql.FloatWord(*p)
	case *bool:
		c.Out.Words[row] = boolWord(*p)
	case *sql.Value:
		c.putValue(row, *p)
	}
}

func (c *Call) putValue(row int32, v sql.Value) {
	switch {
	case v.Null:
		c.fail(row, errNull)
	case c.Out.IsWord():
		c.Out.Words[row] = v.Word
	default:
		c.putBytes(row, v.Bytes)
	}
}

func boolWord(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func call0[R datum](f func(*Call) (R, error)) kernel {
	return kernel{run: func(c *Call) {
		for _, i := range c.Rows {
			r, err := f(c)
			put(c, i, r, err)
		}
	}}
}

func call1[A, R datum](f func(*Call, A) (R, error)) kernel {
	return kernel{run: func(c *Call) {
		a := c.Args[0]
		for _, i := range c.Rows {
			r, err := f(c, get[A](a, i))
			put(c, i, r, err)
		}
	}}
}

func call2[A, B, R datum](f func(*Call, A, B) (R, error)) kernel {
	return kernel{run: func(c *Call) {
		a, b := c.Args[0], c.Args[1]
		for _, i := range c.Rows {
			r, err := f(c, get[A](a, i), get[B](b, i))
			put(c, i, r, err)
		}
	}}
}

func call3[A, B, C, R datum](f func(*Call, A, B, C) (R, error)) kernel {
	return kernel{run: func(c *Call) {
		for _, i := range c.Rows {
			r, err := f(c, get[A](c.Args[0], i), get[B](c.Args[1], i), get[C](c.Args[2], i))
			put(c, i, r, err)
		}
	}}
}

func values[R datum](f func(c *Call, args []sql.Value) (R, error)) kernel {
	return kernel{run: func(c *Call) {
		for _, i := range c.Rows {
			c.values = c.values[:0]
			for _, a := range c.Args {
				c.values = append(c.values, a.At(i))
			}
			r, err := f(c, c.values)
			put(c, i, r, err)
		}
	}}
}

func set(f func(c *Call, args []sql.Value, yield rowYield) error) kernel { return kernel{expand: f} }

func infallible(k kernel) kernel {
	k.safe = true
	return k
}

func pure1[A, R datum](f func(A) R) kernel {
	return infallible(call1(func(_ *Call, a A) (R, error) { return f(a), nil }))
}

func pure2[A, B, R datum](f func(A, B) R) kernel {
	return infallible(call2(func(_ *Call, a A, b B) (R, error) { return f(a, b), nil }))
}

func try1[A, R datum](f func(A) (R, error)) kernel {
	return call1(func(_ *Call, a A) (R, error) { return f(a) })
}

func try2[A, B, R datum](f func(A, B) (R, error)) kernel {
	return call2(func(_ *Call, a A, b B) (R, error) { return f(a, b) })
}

func try3[A, B, C, R datum](f func(A, B, C) (R, error)) kernel {
	return call3(func(_ *Call, a A, b B, c C) (R, error) { return f(a, b, c) })
}

func append1[A datum](f func(dst []byte, a A) ([]byte, error)) kernel {
	return call1(func(c *Call, a A) ([]byte, error) { return f(c.Buffer(), a) })
}

func append2[A, B datum](f func(dst []byte, a A, b B) ([]byte, error)) kernel {
	return call2(func(c *Call, a A, b B) ([]byte, error) { return f(c.Buffer(), a, b) })
}

func append3[A, B, C datum](f func(dst []byte, a A, b B, c C) ([]byte, error)) kernel {
	return call3(func(c *Call, a A, b B, x C) ([]byte, error) { return f(c.Buffer(), a, b, x) })
}
