package datetime

import (
	"strconv"
	"time"
)

// A Style holds the settings DateStyle and IntervalStyle. The zero value has their defaults.
type Style struct {
	Dates     DateFormat
	Order     DateOrder
	Intervals IntervalFormat
}

// A DateFormat is a way to write dates and timestamps.
type DateFormat uint8

// The formats of dates, each with the timestamp that it writes.
const (
	ISODates      DateFormat = iota // 1997-12-17 07:37:16-08
	SQLDates                        // 12/17/1997 07:37:16 PST
	PostgresDates                   // Wed Dec 17 07:37:16 1997 PST
	GermanDates                     // 17.12.1997 07:37:16 PST
)

// A DateOrder says what the numbers of a date such as 01/02/03 mean.
type DateOrder uint8

// The orders of month, day and year.
const (
	MDY DateOrder = iota
	DMY
	YMD
)

// An IntervalFormat is a way to write intervals.
type IntervalFormat uint8

// The formats of intervals, each with an example.
const (
	PostgresIntervals IntervalFormat = iota // 3 days 04:05:06
	VerboseIntervals                        // @ 3 days 4 hours 5 mins 6 secs
	StandardIntervals                       // 3 4:05:06
	ISOIntervals                            // P3DT4H5M6S
)

// AppendDate is the function of that name, in style s.
func (s Style) AppendDate(dst []byte, date int64) []byte {
	if s.Dates == ISODates || !IsFinite(date) {
		return AppendDate(dst, date)
	}
	c := CivilOf(date)
	return appendEra(s.appendCivil(dst, c), c)
}

func (s Style) appendCivil(dst []byte, c Civil) []byte {
	first, second := c.Month, c.Day
	if s.Order == DMY || s.Dates == GermanDates {
		first, second = second, first
	}
	separator := [...]byte{SQLDates: '/', PostgresDates: '-', GermanDates: '.'}[s.Dates]
	dst = append(appendPair(append(appendPair(dst, first), separator), second), separator)
	return appendYear(dst, c)
}

func appendYear(dst []byte, c Civil) []byte {
	year, _ := c.EraYear()
	return AppendPadded(dst, int64(year), 4)
}

// AppendTimestamp appends an instant as seen in zone, or with a nil zone a timestamp without time zone.
func (s Style) AppendTimestamp(dst []byte, ts int64, zone *time.Location) []byte {
	switch {
	case zone == nil && s.Dates == ISODates, !IsFinite(ts):
		return AppendTimestamp(dst, ts)
	case s.Dates == ISODates:
		return AppendTimestamptz(dst, ts, zone)
	}
	date, clock := Split(ts + Offset(ts, zone))
	c := CivilOf(date)
	if s.Dates == PostgresDates {
		dst = AppendTime(s.appendNamedDay(dst, date, c), clock)
		dst = appendYear(append(dst, ' '), c)
	} else {
		dst = AppendTime(append(s.appendCivil(dst, c), ' '), clock)
	}
	if zone != nil {
		name, _ := time.UnixMicro(ts).In(zone).Zone()
		dst = append(append(dst, ' '), name...)
	}
	return appendEra(dst, c)
}

// appendNamedDay appends the weekday, the month and the day, each with a space after it.
func (s Style) appendNamedDay(dst []byte, date int64, c Civil) []byte {
	dst = append(append(dst, time.Weekday(Weekday(date)).String()[:3]...), ' ')
	month := time.Month(c.Month).String()[:3]
	if s.Order == DMY {
		return append(append(append(appendPair(dst, c.Day), ' '), month...), ' ')
	}
	return append(appendPair(append(append(dst, month...), ' '), c.Day), ' ')
}

// AppendInterval appends an interval's text form in style s.
func (s Style) AppendInterval(dst []byte, iv Interval) []byte {
	switch {
	case s.Intervals == PostgresIntervals || iv.Infinite() != 0:
		return iv.AppendText(dst)
	case s.Intervals == VerboseIntervals:
		return iv.appendVerbose(dst)
	case s.Intervals == StandardIntervals:
		return iv.appendStandard(dst)
	default:
		return iv.appendISO(dst)
	}
}

// The positions in what quantities returns.
const (
	hoursQuantity   = 3
	secondsQuantity = 5
)

// quantities returns the years, months, days, hours and minutes, and then the seconds as microseconds.
func (iv Interval) quantities() [6]int64 {
	months := int64(iv.Months)
	return [...]int64{months / 12, months % 12, int64(iv.Days), iv.Micros / Hour, iv.Micros / Minute % 60, iv.Micros % Minute}
}

// appendQuantity appends one of an interval's quantities, given its position.
func appendQuantity(dst []byte, position int, n int64) []byte {
	if position != secondsQuantity {
		return strconv.AppendInt(dst, n, 10)
	}
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	return appendFraction(strconv.AppendInt(dst, n/Second, 10), uint64(n))
}

func (iv Interval) appendISO(dst []byte) []byte {
	if iv == (Interval{}) {
		return append(dst, "PT0S"...)
	}
	dst = append(dst, 'P')
	for i, n := range iv.quantities() {
		if i == hoursQuantity && iv.Micros != 0 {
			dst = append(dst, 'T')
		}
		if n != 0 {
			dst = append(appendQuantity(dst, i, n), "YMDHMS"[i])
		}
	}
	return dst
}

// appendVerbose writes a minus on the first quantity as "ago", which turns the signs of the others too.
func (iv Interval) appendVerbose(dst []byte) []byte {
	if iv == (Interval{}) {
		return append(dst, "@ 0"...)
	}
	dst = append(dst, '@')
	sign := int64(0)
	for i, n := range iv.quantities() {
		if n == 0 {
			continue
		}
		if sign == 0 {
			sign = n>>63 | 1
		}
		dst = appendQuantity(append(dst, ' '), i, sign*n)
		dst = append(dst, [...]string{" year", " mon", " day", " hour", " min", " sec"}[i]...)
		isOne := sign*n == 1
		if i == secondsQuantity {
			isOne = n == Second || n == -Second
		}
		if !isOne {
			dst = append(dst, 's')
		}
	}
	if sign < 0 {
		dst = append(dst, " ago"...)
	}
	return dst
}

// appendStandard writes years and months, or days and a time, under one sign.
// An interval that does not fit either form gets all three parts, each with its sign.
func (iv Interval) appendStandard(dst []byte) []byte {
	months, days := int64(iv.Months), int64(iv.Days)
	negative, positive := min(months, days, iv.Micros) < 0, max(months, days, iv.Micros) > 0
	appendMonths := func(dst []byte) []byte {
		dst = strconv.AppendUint(dst, magnitude(months)/12, 10)
		return strconv.AppendUint(append(dst, '-'), magnitude(months)%12, 10)
	}
	appendDays := func(dst []byte) []byte { return append(strconv.AppendUint(dst, magnitude(days), 10), ' ') }
	appendClock := func(dst []byte) []byte {
		return appendMinutes(strconv.AppendUint(dst, magnitude(iv.Micros)/uint64(Hour), 10), magnitude(iv.Micros))
	}
	switch {
	case !negative && !positive:
		return append(dst, '0')
	case negative && positive, months != 0 && (days != 0 || iv.Micros != 0):
		dst = append(appendMonths(append(dst, signOf(months))), ' ')
		dst = appendDays(append(dst, signOf(days)))
		return appendClock(append(dst, signOf(iv.Micros)))
	case negative:
		dst = append(dst, '-')
	}
	switch {
	case months != 0:
		return appendMonths(dst)
	case days != 0:
		return appendClock(appendDays(dst))
	default:
		return appendClock(dst)
	}
}

func signOf(n int64) byte {
	if n < 0 {
		return '-'
	}
	return '+'
}
