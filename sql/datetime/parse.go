package datetime

import (
	"errors"
	"time"

	"github.com/weirdb/weir/sql"
)

// The ways in which input fails. describe adds the type and the text.
var (
	errSyntax      = errors.New("syntax")
	errFieldRange  = errors.New("field out of range")
	errOrderRange  = errors.New("month or day out of range")
	errOffsetRange = errors.New("offset out of range")
)

// A Clock is what input may depend on besides its text.
type Clock struct {
	Zone *time.Location
	// Now gives the instant for 'now', 'today' and the like. If nil they are refused.
	Now   func() time.Time
	Style Style
}

// ParseDate is the input function of date.
func ParseDate(text []byte, clock Clock) (int64, error) {
	if stamp, ok := readISO(text); ok {
		return stamp.date, nil
	}
	r := reading{clock: clock}
	if err := r.read(string(text)); err != nil {
		return 0, describe(err, "date", text)
	}
	if r.special != nil {
		return *r.special, nil
	}
	date := r.civil.Date()
	return date, describe(CheckDate(date), "date", text)
}

// ParseTime is the input function of time. It ignores a date and a zone.
func ParseTime(text []byte, clock Clock) (int64, error) {
	r := reading{clock: clock, timeOnly: true}
	if err := r.read(string(text)); err != nil {
		return 0, describe(err, "time", text)
	}
	return r.time.total(new(checked)), nil
}

// ParseTimestamp is the input function of timestamp. It ignores a zone.
func ParseTimestamp(text []byte, clock Clock) (int64, error) {
	if stamp, ok := readISO(text); ok {
		return stamp.date*Day + stamp.clock, nil
	}
	return parseAnyTimestamp(text, clock)
}

func parseAnyTimestamp(text []byte, clock Clock) (int64, error) {
	r := reading{clock: clock}
	ts, err := r.readLocal(string(text))
	if err == nil && IsFinite(ts) {
		err = CheckTimestamp(ts)
	}
	return ts, describe(err, "timestamp", text)
}

// ParseISOTimestamptz is ParseTimestamptz for the usual forms of ISO 8601 alone. It reports false for any other text.
func ParseISOTimestamptz(text []byte, zone *time.Location) (int64, bool) {
	stamp, ok := readISO(text)
	if !ok {
		return 0, false
	}
	local := stamp.date*Day + stamp.clock
	if !stamp.hasOffset {
		stamp.offset = localOffset(local, zone)
	}
	return local - stamp.offset, true
}

// ParseTimestamptz is the input function of timestamptz.
func ParseTimestamptz(text []byte, clock Clock) (int64, error) {
	if ts, ok := ParseISOTimestamptz(text, clock.Zone); ok {
		return ts, nil
	}
	r := reading{clock: clock, zone: clock.Zone}
	ts, err := r.readLocal(string(text))
	if err == nil && r.special == nil {
		ts, err = FromLocal(ts-r.offset, r.zone)
	}
	return ts, describe(err, "timestamp with time zone", text)
}

func (r *reading) readLocal(text string) (int64, error) {
	if err := r.read(text); err != nil {
		return 0, err
	}
	if r.special != nil {
		return *r.special, nil
	}
	return join(r.civil.Date(), r.time.total(new(checked)))
}

func describe(err error, typeName string, text []byte) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errSyntax):
		return sql.Errorf(sql.InvalidDatetimeFormat, `invalid input syntax for type %s: "%s"`, typeName, string(text))
	case errors.Is(err, errFieldRange) && typeName == "interval":
		return sql.Errorf(sql.IntervalFieldOverflow, `interval field value out of range: "%s"`, string(text))
	case errors.Is(err, errFieldRange):
		return sql.Errorf(sql.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, string(text))
	case errors.Is(err, errOrderRange):
		return sql.Errorf(sql.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, string(text)).
			WithHint(`Perhaps you need a different "datestyle" setting.`)
	case errors.Is(err, errOffsetRange):
		return sql.Errorf(sql.InvalidTimeZoneDisplacement, `time zone displacement out of range: "%s"`, string(text))
	case errors.Is(err, errDateRange), errors.Is(err, errTimestampRange):
		return sql.Errorf(sql.DatetimeFieldOverflow, `%s: "%s"`, err, string(text))
	}
	return err
}
