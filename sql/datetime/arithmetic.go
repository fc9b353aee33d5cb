package datetime

import (
	"math"
	"time"

	"github.com/weirdb/weir/sql"
)

// infinitySign returns 1 or -1 for an infinite date or timestamp, else 0.
func infinitySign(w int64) int {
	switch w {
	case PosInfinity:
		return 1
	case NegInfinity:
		return -1
	}
	return 0
}

// AddInterval returns ts + iv, counting days and months in zone.
func AddInterval(ts int64, iv Interval, zone *time.Location) (int64, error) {
	switch sign := iv.Infinite(); {
	case sign != 0 && infinitySign(ts) == -sign:
		return 0, errTimestampRange
	case sign != 0:
		return iv.Micros, nil
	case !IsFinite(ts):
		return ts, nil
	}
	var err error
	if iv.Months != 0 {
		date, clock := Split(ts + Offset(ts, zone))
		if ts, err = Instant(addMonths(CivilOf(date), int64(iv.Months)).Date(), clock, zone); err != nil {
			return 0, err
		}
	}
	if iv.Days != 0 {
		date, clock := Split(ts + Offset(ts, zone))
		if ts, err = Instant(date+int64(iv.Days), clock, zone); err != nil {
			return 0, err
		}
	}
	var c checked
	if ts = c.add(ts, iv.Micros); c.overflow {
		return 0, errTimestampRange
	}
	return ts, CheckTimestamp(ts)
}

// SubInterval returns ts - iv, counting days and months in zone.
func SubInterval(ts int64, iv Interval, zone *time.Location) (int64, error) {
	iv, err := iv.Neg()
	if err != nil {
		return 0, err
	}
	return AddInterval(ts, iv, zone)
}

// addMonths keeps the day, or the month's last if it is shorter.
func addMonths(c Civil, months int64) Civil {
	years, month := floorDivMod(int64(c.Month-1)+months, 12)
	c.Year, c.Month = c.Year+int(years), int(month)+1
	c.Day = min(c.Day, daysIn(c.Year, c.Month))
	return c
}

// Instant returns the moment at which zone's clocks show a finite date and a time.
func Instant(date, clock int64, zone *time.Location) (int64, error) {
	local, err := join(date, clock)
	if err != nil {
		return 0, err
	}
	return FromLocal(local, zone)
}

// StartOfDay returns the moment at which a date begins in zone.
func StartOfDay(date int64, zone *time.Location) (int64, error) {
	if !IsFinite(date) {
		return date, nil
	}
	ts, err := Instant(date, 0, zone)
	if err != nil {
		return 0, sql.Errorf(sql.DatetimeFieldOverflow, "date out of range for timestamp")
	}
	return ts, nil
}

// DateOf returns the date in zone at ts.
func DateOf(ts int64, zone *time.Location) int64 {
	if !IsFinite(ts) {
		return ts
	}
	date, _ := Split(ts + Offset(ts, zone))
	return date
}

// AddDays returns the date that is days later.
func AddDays(date, days int64) (int64, error) {
	if !IsFinite(date) {
		return date, nil
	}
	return date + days, CheckDate(date + days)
}

// AddToTime returns a time of day moved by micros, around the clock.
func AddToTime(clock, micros int64) int64 {
	_, clock = Split(clock + micros%Day)
	return clock
}

// Difference returns a - b in days and time.
func Difference(a, b int64) (Interval, error) {
	if !IsFinite(a) || !IsFinite(b) {
		return sumOfInfinities(infinitySign(a), -infinitySign(b))
	}
	var c checked
	micros := c.sub(a, b)
	return c.interval(0, micros/Day, micros%Day)
}

// Age returns a - b in years, months, days and time, as calendars in zone count.
func Age(a, b int64, zone *time.Location) (Interval, error) {
	if !IsFinite(a) || !IsFinite(b) {
		return Difference(a, b)
	}
	sign := int64(1)
	if a < b {
		a, b, sign = b, a, -1
	}
	lateDate, lateClock := Split(a + Offset(a, zone))
	earlyDate, earlyClock := Split(b + Offset(b, zone))
	late, early := CivilOf(lateDate), CivilOf(earlyDate)
	days, micros := Split(lateClock - earlyClock)
	days += int64(late.Day - early.Day)
	months := int64(12*(late.Year-early.Year) + late.Month - early.Month)
	for ; days < 0; months-- {
		days += int64(daysIn(early.Year, early.Month))
	}
	return new(checked).interval(sign*months, sign*days, sign*micros)
}

// Bin returns the start of the stride, counted from origin, that holds ts.
func Bin(stride Interval, ts, origin int64) (int64, error) {
	size, fits := stride.Duration()
	switch {
	case !IsFinite(ts):
		return ts, nil
	case !IsFinite(origin):
		return 0, sql.Errorf(sql.DatetimeFieldOverflow, "origin out of range")
	case stride.Infinite() != 0:
		return 0, sql.Errorf(sql.DatetimeFieldOverflow, "timestamps cannot be binned into infinite intervals")
	case stride.Months != 0:
		return 0, sql.Errorf(sql.FeatureNotSupported,
			"timestamps cannot be binned into intervals containing months or years")
	case !fits:
		return 0, errIntervalRange
	case size <= 0:
		return 0, sql.Errorf(sql.DatetimeFieldOverflow, "stride must be greater than zero")
	}
	var c checked
	_, into := floorDivMod(c.sub(ts, origin), size)
	if ts = c.sub(ts, into); c.overflow {
		return 0, errIntervalRange
	}
	return ts, CheckTimestamp(ts)
}

// FromUnix returns the instant that is the given seconds after 1970-01-01 UTC.
func FromUnix(seconds float64) (int64, error) {
	switch {
	case math.IsNaN(seconds):
		return 0, sql.Errorf(sql.DatetimeFieldOverflow, "timestamp cannot be NaN")
	case math.IsInf(seconds, 1):
		return PosInfinity, nil
	case math.IsInf(seconds, -1):
		return NegInfinity, nil
	}
	// Counting from PostgreSQL's epoch makes the float round as it does there.
	var c checked
	micros := c.whole(math.RoundToEven((seconds - float64(PostgresEpoch*Day/Second)) * 1e6))
	if ts := c.add(micros, PostgresEpoch*Day); !c.overflow && CheckTimestamp(ts) == nil {
		return ts, nil
	}
	return 0, sql.Errorf(sql.DatetimeFieldOverflow, `timestamp out of range: "%.6g"`, seconds)
}

// Fit rounds a time or timestamp to the precision of its type t.
func Fit(w int64, t sql.Type) int64 {
	if t.Mod == 0 || !IsFinite(w) {
		return w
	}
	// Most values need no rounding. Division by a constant finds the commonest of them far faster than that by the type's unit.
	if digits, _ := t.TimePrecision(); digits >= 3 && w%1000 == 0 {
		return w
	}
	// A timestamp's halves round away from PostgreSQL's epoch.
	origin := PostgresEpoch * Day
	if t.Kind == sql.Time {
		origin = 0
	}
	return new(checked).roundMicros(w-origin, t) + origin
}

// MakeDate builds a date. A negative year is BC.
func MakeDate(year, month, day int64) (int64, error) {
	c := Civil{int(year), int(month), int(day)}
	if year < 0 {
		c.Year++
	}
	if year == 0 || !c.Valid() {
		return 0, sql.Errorf(sql.DatetimeFieldOverflow, "date field value out of range: %d-%02d-%02d", c.Year, month, day)
	}
	if CheckDate(c.Date()) != nil {
		return 0, sql.Errorf(sql.DatetimeFieldOverflow, "date out of range: %d-%02d-%02d", c.Year, month, day)
	}
	return c.Date(), nil
}

// MakeTime builds a time of day.
func MakeTime(hour, minute int64, second float64) (int64, error) {
	if micros := math.RoundToEven(second * 1e6); uint64(hour) <= 24 && uint64(minute) < 60 &&
		micros >= 0 && micros <= float64(Minute) {
		if clock := hour*Hour + minute*Minute + int64(micros); clock <= Day {
			return clock, nil
		}
	}
	return 0, sql.Errorf(sql.DatetimeFieldOverflow, "time field value out of range: %d:%02d:%02.6g", hour, minute, second)
}
