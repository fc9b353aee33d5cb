package function

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/meter"
)

// An Arg is an argument's values: one for each row, or one for all of them.
type Arg struct {
	*sql.Vector
	// Mask is -1, or 0 for a constant: row i's value is at i&Mask.
	Mask int32
}

// IsConst reports whether one value serves all rows.
func (a Arg) IsConst() bool { return a.Mask == 0 }

// At returns a row's value.
func (a Arg) At(row int32) sql.Value { return a.Value(int(row & a.Mask)) }

// NullAt reports whether a row's value is NULL.
func (a Arg) NullAt(row int32) bool { return a.IsNull(int(row & a.Mask)) }

// WordAt returns a row's word.
func (a Arg) WordAt(row int32) int64 { return a.Words[row&a.Mask] }

// BytesAt returns a row's bytes.
func (a Arg) BytesAt(row int32) []byte { return a.Bytes(int(row & a.Mask)) }

// A Failure is the error that one row raised.
type Failure struct {
	Row int32
	Err *sql.Error
}

// A Call is one use of an entry in an expression. It lives as long as the
// compiled expression, and one goroutine uses it.
type Call struct {
	Env *Env
	// Meter counts the call's work and memory. It is the same for the life of the call.
	Meter *meter.Meter
	// Type is the result's type, and Types are the arguments', all resolved.
	Type  sql.Type
	Types []sql.Type
	Args  []Arg
	// Repeated says that no argument but the first has changed since the last Run.
	Repeated bool
	// Rows lists the rows to compute, ascending. For a strict entry, none of
	// them has a NULL argument.
	Rows []int32
	// Out takes the results at the rows' own positions. A word vector comes at
	// full length; any other comes empty, and the caller pads its end.
	Out      *sql.Vector
	Failures []Failure
	// Domains is set for a call that checks domains.
	Domains DomainChecker

	state  any // what a kernel keeps between batches
	values []sql.Value
	row    []sql.Value
	// otherBytes is the mean size of the largest argument after the first.
	otherBytes int
}

// Trim frees what the call keeps between batches.
func (c *Call) Trim() { c.state, c.values = nil, nil }

// errNull is returned by a kernel's function to give NULL.
var errNull = errors.New("the result is NULL")

// Zone returns the time zone.
func (c *Call) Zone() *time.Location { return c.Env.Location() }

// Buffer returns an empty slice to append a result to. It is the output's own
// spare room, so a result built in it is not copied.
func (c *Call) Buffer() []byte {
	if c.Out == nil {
		return nil
	}
	return c.Out.Data[len(c.Out.Data):]
}

// fail makes a row NULL and, unless err is errNull, records its error.
func (c *Call) fail(row int32, err error) {
	c.Out.MarkNull(int(row))
	if !c.Type.IsWord() {
		PadBytes(c.Out, int(row)+1)
	} else {
		c.Out.Words[row] = 0
	}
	if err != errNull {
		c.Failures = append(c.Failures, Failure{row, AsError(err)})
	}
}

// AsError returns err as a SQL error, an internal one if it has no SQLSTATE.
func AsError(err error) *sql.Error {
	if e, ok := errors.AsType[*sql.Error](err); ok {
		return e
	}
	return sql.Errorf(sql.InternalError, "%v", err)
}

const (
	// MaxValueBytes bounds the result of a function or aggregate.
	MaxValueBytes = 256 << 20
	// maxBatchBytes bounds one expression's results for a batch, whose offsets have 32 bits.
	maxBatchBytes = 2 << 30
)

// ErrTooLarge refuses a result past the limits.
var ErrTooLarge = sql.Errorf(sql.ProgramLimitExceeded, "requested length too large").
	WithDetail("A computed value may have 256 MiB, and those of one batch of rows 2 GiB.")

// HasRoom reports whether v may take one more value of the given size.
func HasRoom(v *sql.Vector, size int) bool {
	return size <= MaxValueBytes && len(v.Data)+size <= maxBatchBytes
}

func (c *Call) putBytes(row int32, b []byte) {
	if !HasRoom(c.Out, len(b)) {
		c.fail(row, ErrTooLarge)
		return
	}
	c.Meter.Keep(len(b))
	PadBytes(c.Out, int(row))
	c.Out.AppendBytes(b)
}

// PadBytes extends a bytes vector to n values with empty ones.
func PadBytes(v *sql.Vector, n int) {
	for len(v.Offsets) <= n {
		v.EndBytes()
	}
}

// These bound the number of compiled patterns that one call keeps, and the length of their texts.
const (
	maxCompiled      = 64
	maxCompiledBytes = 1 << 20
)

type compiledCache[T any] struct {
	lastKey []byte
	last    T
	byKey   map[string]T
	bytes   int // of the keys
}

// compiled returns compile(key), remembered by the call: a pattern or a format
// is compiled once and not for each row. compile may keep its argument.
func compiled[T any](c *Call, key []byte, compile func([]byte) (T, error)) (T, error) {
	return stateOf[compiledCache[T]](c).get(key, compile)
}

func (cache *compiledCache[T]) get(key []byte, compile func([]byte) (T, error)) (T, error) {
	if cache.byKey != nil && bytes.Equal(key, cache.lastKey) {
		return cache.last, nil
	}
	value, ok := cache.byKey[string(key)]
	if !ok {
		var err error
		if value, err = compile(slices.Clone(key)); err != nil {
			return value, err
		}
		if cache.byKey == nil || len(cache.byKey) == maxCompiled || cache.bytes > maxCompiledBytes {
			cache.byKey, cache.bytes = map[string]T{}, 0
		}
		cache.bytes += len(key)
		cache.byKey[string(key)] = value
	}
	cache.lastKey, cache.last = append(cache.lastKey[:0], key...), value
	return value, nil
}

// stateOf returns the call's private T, zero at first. A kernel has one, and
// compiled uses it.
func stateOf[T any](c *Call) *T {
	s, ok := c.state.(*T)
	if !ok {
		s = new(T)
		c.state = s
	}
	return s
}
