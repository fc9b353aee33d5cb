package function

import (
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/datetime"
)

// These pass on an offset of a window's frame, and fail where CheckFrameOffset does. The second is for an order by a time of day.
const (
	CheckedFrameOffset = "frame offset(any)"
	CheckedTimeOffset  = "frame offset of time(interval)"
)

func init() {
	register("",
		def(CheckedFrameOffset+" any", values(func(c *Call, args []sql.Value) (sql.Value, error) {
			return args[0], CheckFrameOffset(c.Type, args[0], "frame offset")
		})).lax(),
		def(CheckedTimeOffset+" interval", values(func(c *Call, args []sql.Value) (sql.Value, error) {
			offset := WithoutDays(args[0])
			return offset, CheckFrameOffset(c.Type, offset, "frame offset")
		})).lax(),
	)
}

// IsTimeOfDay reports whether t is time or timetz.
func IsTimeOfDay(t sql.Type) bool { return t.Is(sql.Time) || t.Is(sql.Timetz) }

// WithoutDays drops the months and days of an interval, which do not move a time of day.
func WithoutDays(v sql.Value) sql.Value {
	if v.Null {
		return v
	}
	interval := datetime.DecodeInterval(v.Bytes)
	if interval.Infinite() != 0 {
		return v
	}
	return sql.Value{Bytes: datetime.Interval{Micros: interval.Micros}.Append(nil)}
}

// CheckFrameOffset refuses an offset that is NULL, negative or NaN. what names it in the error.
func CheckFrameOffset(t sql.Type, offset sql.Value, what string) error {
	if offset.Null {
		return sql.Errorf(sql.NullValueNotAllowed, "%s must not be null", what)
	}
	zero, err := codec.ParseText(t, []byte("0"), time.UTC)
	if err != nil {
		return err
	}
	if codec.Compare(t, offset, zero) < 0 {
		return sql.Errorf(sql.InvalidPrecedingOrFollowingSize, "%s must not be negative", what)
	}
	if !t.Is(sql.Numeric) && !t.Is(sql.Float8) {
		return nil
	}
	nan, err := codec.ParseText(t, []byte("NaN"), time.UTC)
	if err == nil && codec.Compare(t, offset, nan) == 0 {
		return sql.Errorf(sql.InvalidPrecedingOrFollowingSize, "%s must not be NaN", what)
	}
	return err
}
