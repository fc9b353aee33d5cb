// Package datetime is PostgreSQL's date, time, timestamp and interval types:
// their spellings, arithmetic and time zones.
//
// A date counts days, and a timestamp microseconds, from 1970-01-01 in the
// proleptic Gregorian calendar. A time counts microseconds from midnight.
// Functions that take a zone serve both timestamp types: pass time.UTC for a
// timestamp without time zone. Text is read and written as with DateStyle
// "ISO, MDY" and IntervalStyle "postgres", unless a Style says otherwise.
package datetime

import (
	"math"

	"github.com/weirdb/weir/sql"
)

// Lengths of time in microseconds.
const (
	Millisecond int64 = 1000
	Second            = 1000 * Millisecond
	Minute            = 60 * Second
	Hour              = 60 * Minute
	Day               = 24 * Hour
)

// The infinities of dates and timestamps.
const (
	PosInfinity int64 = math.MaxInt64
	NegInfinity int64 = math.MinInt64
)

const (
	// JulianEpoch is the Julian day number of 1970-01-01.
	JulianEpoch = 2440588
	// PostgresEpoch is the date 2000-01-01, from which the wire protocol counts.
	PostgresEpoch = 10957

	minDate = -JulianEpoch             // 4714-11-24 BC
	endDate = 2147483494 - JulianEpoch // 5874898-01-01
	// endTimestampDate, 294247-01-01, starts the year in which int64 runs out.
	endTimestampDate = 106751982

	daysPerMonth = 30
	daysPerEra   = 146097 // 400 years
	// eraShift is the number of days from 0000-03-01 to 1970-01-01.
	eraShift = 719468
)

var (
	errDateRange      = sql.Errorf(sql.DatetimeFieldOverflow, "date out of range")
	errTimestampRange = sql.Errorf(sql.DatetimeFieldOverflow, "timestamp out of range")
	errIntervalRange  = sql.Errorf(sql.DatetimeFieldOverflow, "interval out of range")
)

// IsFinite reports whether a date or timestamp is neither infinity.
func IsFinite(w int64) bool { return w != PosInfinity && w != NegInfinity }

// CheckDate fails if the finite date is outside the supported range.
func CheckDate(date int64) error {
	if date < minDate || date >= endDate {
		return errDateRange
	}
	return nil
}

// CheckTimestamp fails if the finite ts is outside the supported range.
func CheckTimestamp(ts int64) error {
	if ts < minDate*Day || ts >= endTimestampDate*Day {
		return errTimestampRange
	}
	return nil
}

// A Civil is a calendar day. Year 0 is 1 BC.
type Civil struct{ Year, Month, Day int }

// CivilOf returns the calendar day of a finite date.
func CivilOf(date int64) Civil {
	// Years that start in March put the leap day last.
	era, rest := floorDivMod(date+eraShift, daysPerEra)
	day := uint32(rest)
	year := (day - day/1460 + day/36524 - day/(daysPerEra-1)) / 365
	day -= 365*year + year/4 - year/100
	month := (5*day + 2) / 153
	c := Civil{int(era)*400 + int(year), int(month) + 3, int(day-(153*month+2)/5) + 1}
	if c.Month > 12 {
		c.Year, c.Month = c.Year+1, c.Month-12
	}
	return c
}

// Date returns the date of c, whose month must be from 1 to 12.
func (c Civil) Date() int64 {
	year, month := int64(c.Year), uint32(c.Month-3)
	if c.Month < 3 {
		year, month = year-1, month+12
	}
	era, rest := floorDivMod(year, 400)
	return era*daysPerEra + int64(daysFromMarch(uint32(rest), month)) + int64(c.Day) - 1 - eraShift
}

// daysFromMarch returns the days in so many years and months after 0000-03-01.
func daysFromMarch(years, months uint32) uint32 {
	return 365*years + years/4 - years/100 + years/400 + (153*months+2)/5
}

// Valid reports whether the month and day exist.
func (c Civil) Valid() bool {
	return c.Month >= 1 && c.Month <= 12 && c.Day >= 1 && c.Day <= daysIn(c.Year, c.Month)
}

// YearDay returns the day of the year, from 1.
func (c Civil) YearDay() int { return int(c.Date()-Civil{c.Year, 1, 1}.Date()) + 1 }

// EraYear returns the year as it is written, and whether it is BC.
func (c Civil) EraYear() (year int, bc bool) {
	if c.Year <= 0 {
		return 1 - c.Year, true
	}
	return c.Year, false
}

func daysIn(year, month int) int {
	if month == 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return int("\x1f\x1c\x1f\x1e\x1f\x1e\x1f\x1f\x1e\x1f\x1e\x1f"[month-1])
}

// Weekday returns a date's day of the week; Sunday is 0.
func Weekday(date int64) int {
	_, day := floorDivMod(date+4, 7)
	return int(day)
}

// ISOWeekday returns a date's day of the week; Monday is 1 and Sunday 7.
func ISOWeekday(date int64) int { return Weekday(date-1) + 1 }

// ISOWeek returns the ISO 8601 year and week of a date.
func ISOWeek(date int64) (year, week int) {
	thursday := CivilOf(date + 4 - int64(ISOWeekday(date)))
	return thursday.Year, (thursday.YearDay()-1)/7 + 1
}

// ISOWeekStart returns the Monday of an ISO 8601 week.
func ISOWeekStart(year, week int) int64 {
	fourth := Civil{year, 1, 4}.Date()
	return fourth - int64(ISOWeekday(fourth)-1) + 7*int64(week-1)
}

// Split returns the date and time of day of a finite timestamp.
func Split(ts int64) (date, clock int64) { return floorDivMod(ts, Day) }

// join returns date + clock if that is near enough to the supported range for
// a zone's offset to bring it in.
func join(date, clock int64) (int64, error) {
	days, clock := Split(clock)
	if date += days; date < minDate-7 || date > endTimestampDate+7 {
		return 0, errTimestampRange
	}
	return date*Day + clock, nil
}

// floorDivMod divides by a positive b, rounding down.
func floorDivMod(a, b int64) (quotient, remainder int64) {
	quotient, remainder = a/b, a%b
	if remainder < 0 {
		return quotient - 1, remainder + b
	}
	return quotient, remainder
}

// checked does integer arithmetic and remembers whether any of it overflowed.
type checked struct{ overflow bool }

func (c *checked) add(a, b int64) int64 {
	sum := a + b
	c.overflow = c.overflow || (sum > a) != (b > 0)
	return sum
}

func (c *checked) sub(a, b int64) int64 {
	difference := a - b
	c.overflow = c.overflow || (difference < a) != (b > 0)
	return difference
}

// mul multiplies by a positive unit.
func (c *checked) mul(a, unit int64) int64 {
	c.overflow = c.overflow || a > math.MaxInt64/unit || a < math.MinInt64/unit
	return a * unit
}

func (c *checked) narrow(a int64) int32 {
	c.overflow = c.overflow || a != int64(int32(a))
	return int32(a)
}

// whole truncates f.
func (c *checked) whole(f float64) int64 {
	if f >= math.MinInt64 && f < math.MaxInt64 {
		return int64(f)
	}
	c.overflow = true
	return 0
}
