package plan

import (
	"math"
	"slices"

	"github.com/weirdb/weir/sql/expr"
)

// Timing says how a keyed operator follows event time. The Builder sets it.
type Timing struct {
	// TimeKey is the position, in the group or partition key, of a column that
	// has a frontier. A key's state is freed once the frontier has sealed it.
	TimeKey *int `json:"timeKey,omitempty"`
	// OnClose holds a key's rows back until the frontier has closed it.
	OnClose bool `json:"onClose,omitempty"`
}

// KeyOrder returns key's elements in the order that state is kept in: the one
// at position timeKey, if any, comes first.
func KeyOrder(key []int, timeKey *int) []int {
	if timeKey == nil {
		return key
	}
	at := *timeKey
	return slices.Concat(key[at:at+1], key[:at], key[at+1:])
}

// A WindowKind is a way to cut time into windows.
type WindowKind string

// The kinds of window.
const (
	Tumble   WindowKind = "tumble"
	Hop      WindowKind = "hop"
	Cumulate WindowKind = "cumulate"
)

// Window outputs each row once per window that holds its time, followed by
// window_start and window_end. A row whose time is NULL or infinite is in no window.
type Window struct {
	Kind WindowKind `json:"kind"`
	// Time is a timestamp or timestamptz column.
	Time int `json:"time"`
	// Size, Slide and Offset are in microseconds. Slide is a Cumulate's step,
	// and a Tumble's Size.
	Size   int64 `json:"size"`
	Slide  int64 `json:"slide"`
	Offset int64 `json:"offset,omitempty"`
	// Zone, unless nil, is the time zone on whose clocks those are measured. See Calendar.
	Zone *Zone `json:"zone,omitempty"`
}

// Session outputs each row followed by its session's window_start and window_end.
type Session struct {
	Time      int   `json:"time"`
	Gap       int64 `json:"gap"` // microseconds
	Partition []int `json:"partition,omitempty"`
	// Grace, which the Builder sets, is how much longer than the allowed lateness a session can be corrected.
	// A row whose own session is still open may be a gap behind the watermark, and join one that has closed.
	Grace int64 `json:"grace,omitempty"`
}

// AsOf joins each left row to the one right row of its key that is nearest in
// time: the latest at or before it, unless Forward or Strict say otherwise.
type AsOf struct {
	JoinKeys
	LeftTime  int `json:"leftTime"`
	RightTime int `json:"rightTime"`
	// Forward looks for the earliest right row at or after the left row.
	Forward bool `json:"forward,omitempty"`
	// Strict refuses an equal time.
	Strict bool `json:"strict,omitempty"`
	// Outer keeps a left row with no match, padded with NULLs.
	Outer bool `json:"outer,omitempty"`
}

// Lookup joins each row of an append-only left input to the right rows as they
// are at the end of its step. Later changes on the right alter nothing.
type Lookup struct {
	JoinKeys
	// Condition is as in Join.
	Condition *expr.Expr `json:"condition,omitempty"`
	// Outer keeps a left row with no match, padded with NULLs.
	Outer bool `json:"outer,omitempty"`
}

// NowFilter keeps each row while the step's time is within the row's bounds.
// The bounds are timestamptz expressions; nil leaves that end open, and a NULL
// keeps the row out.
type NowFilter struct {
	From  *Bound `json:"from,omitempty"`
	Until *Bound `json:"until,omitempty"`
	// Comparison, unless nil, stands in for the bounds.
	Comparison *NowComparison `json:"comparison,omitempty"`
}

// A NowComparison is a condition whose truth no two bounds describe. Where the
// clocks change, now() - INTERVAL '1 day' passes through the same hour twice.
type NowComparison struct {
	// Time is now() after casts, date_trunc and additions. Value has the same type, and does not read now().
	Time  *expr.Expr `json:"time"`
	Op    string     `json:"op"`
	Value *expr.Expr `json:"value"`
	// Lasting says that once the comparison holds for a row, it always will.
	Lasting bool `json:"lasting,omitempty"`
}

// Expires reports whether every row leaves for good in the end.
func (op *NowFilter) Expires() bool {
	return op.Until != nil || op.Comparison != nil && op.Comparison.Op[0] != '>'
}

// Throttle holds changes back and emits their sum once per interval: EMIT EVERY.
type Throttle struct {
	Interval int64 `json:"interval"` // microseconds
}

// Changes turns each change of a scanned relation into an inserted row: the epoch
// and the weight, both bigints, then the input's columns.
type Changes struct {
	// Ordinal adds a last bigint, which numbers the changes of an epoch from one.
	Ordinal bool `json:"ordinal,omitempty"`
}

// Hold keeps each row's changes back until the frontier has closed the row. The
// Builder adds it for EMIT ON WINDOW CLOSE.
type Hold struct {
	// Columns lists time columns. A row's time is the first that is not NULL.
	Columns []int `json:"columns"`
}

// Punctual drops the changes of rows that an earlier step has closed. The
// Builder adds it where lateness is not allowed.
type Punctual struct {
	Column int `json:"column"`
}

// Holds reports whether a row with the given time is in any session.
func (s *Session) Holds(time int64) bool { return time > math.MinInt64 && time < math.MaxInt64-s.Gap }
