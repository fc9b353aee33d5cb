// Package policy reads the options by which an object treats time and history.
package policy

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
)

// The names of the options.
const (
	IdleTimeout     = "idle_timeout"
	AdvanceWhenIdle = "advance_when_idle"
	MaxFutureSkew   = "max_future_skew"
	LateRows        = "late_rows"
	AllowedLateness = "allowed_lateness"
	TTL             = "ttl"
	TTLColumn       = "ttl_column"
	TTLRetract      = "ttl_retract"
	RetainHistory   = "retain_history"
	MaxBacklog      = "max_backlog"
	Snapshot        = "snapshot"
	// KeepState set to false makes a replacement keep no operator of the old view.
	KeepState = "keep_state"
	// History says what a replacement does about the past.
	History = "history"
)

// The values of History, beside the default.
const (
	// HistoryAvailable goes on without history that is gone, such as the deleted start of a topic.
	HistoryAvailable = "available"
	// HistoryKeep leaves the old rows as they are, and applies the new query to later input alone.
	HistoryKeep = "keep"
)

// DefaultMaxBacklog is in bytes.
const DefaultMaxBacklog = 1 << 30

// A Policy is an object's options with their defaults. Durations are in microseconds.
type Policy struct {
	// IdleTimeout is how long a drained partition holds the watermark back.
	IdleTimeout     int64
	AdvanceWhenIdle bool
	// MaxFutureSkew is how far ahead of its arrival a row may move the watermark.
	MaxFutureSkew int64
	// DropLate counts late rows without keeping them.
	DropLate bool
	// NoLateness leaves out the rows that come after the watermark has passed them.
	NoLateness bool
	// TTL is how long after the time in its TTLColumn a row is kept. Zero is for ever.
	TTL       int64
	TTLColumn int
	// TTLRetract tells dependants of each row that expires.
	TTLRetract bool
	// RetainHistory is how long a subscription can be resumed for.
	RetainHistory int64
	// MaxBacklog is how many bytes a sink may have yet to deliver, or a lagging view or sink yet to take.
	MaxBacklog int64
	// Snapshot makes a sink begin with the rows that exist.
	Snapshot bool
}

// Of returns the policy of an object, whose options were checked when they were set.
func Of(o *catalog.Object) Policy {
	var delay int64
	if o.Watermark != nil {
		delay = o.Watermark.Delay
	}
	_, noLateness := o.Options[AllowedLateness]
	return Policy{
		IdleTimeout:     read(o, IdleTimeout, Duration, (30 * time.Second).Microseconds()),
		AdvanceWhenIdle: read(o, AdvanceWhenIdle, strconv.ParseBool, false),
		MaxFutureSkew:   read(o, MaxFutureSkew, Duration, delay),
		DropLate:        o.Options[LateRows] == "drop",
		NoLateness:      noLateness,
		TTL:             read(o, TTL, Duration, 0),
		TTLColumn:       slices.IndexFunc(o.Columns, func(c catalog.Column) bool { return c.Expires }),
		TTLRetract:      read(o, TTLRetract, strconv.ParseBool, true),
		RetainHistory:   read(o, RetainHistory, Duration, 0),
		MaxBacklog:      read(o, MaxBacklog, Size, DefaultMaxBacklog),
		Snapshot:        read(o, Snapshot, strconv.ParseBool, true),
	}
}

func read[T any](o *catalog.Object, name string, parse func(string) (T, error), otherwise T) T {
	if text, given := o.Options[name]; given {
		if value, err := parse(text); err == nil {
			return value
		}
	}
	return otherwise
}

// Duration reads an interval of at most a thousand years as microseconds. A month counts as 30 days.
func Duration(text string) (int64, error) {
	const day, longest = 24 * 3600e6, 1000 * 366
	iv, err := datetime.ParseInterval([]byte(text), sql.Interval.Type())
	if err != nil {
		return 0, err
	}
	days := int64(iv.Months)*30 + int64(iv.Days)
	if total := float64(days) + float64(iv.Micros)/day; total < 0 || total > longest {
		return 0, sql.Errorf(sql.InvalidParameterValue, "the interval %q is not between zero and a thousand years", text)
	}
	return days*day + iv.Micros, nil
}

// Size reads a positive number of bytes, such as 512MiB.
func Size(text string) (int64, error) {
	size, err := humanize.ParseBytes(strings.TrimSpace(text))
	if err != nil || size == 0 || size > 1<<60 {
		return 0, sql.Errorf(sql.InvalidParameterValue, "%q is not a size", text)
	}
	return int64(size), nil
}
