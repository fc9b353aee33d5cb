package template

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
)

// A moment is a timestamp or an interval, in the fields that patterns print.
type moment struct {
	datetime.Civil
	date, clock, offset int64
	zone                string
	interval            bool
}

// Timestamp spells a finite ts as seen in zone, which is nil for a timestamp
// without time zone. The text is valid until the next call.
func (t *Time) Timestamp(ts int64, zone *time.Location) []byte {
	offset := datetime.Offset(ts, zone)
	local := ts + offset
	if local >= t.start && local < t.end {
		return t.last
	}
	m := moment{offset: offset}
	m.date, m.clock = datetime.Split(local)
	m.Civil = datetime.CivilOf(m.date)
	if t.grain == 0 && zone != nil {
		m.zone, _ = time.UnixMicro(ts).In(zone).Zone()
	}
	if t.last = t.print(t.last[:0], &m); t.grain > 0 {
		t.start = local - m.clock%t.grain
		t.end = t.start + t.grain
	}
	return t.last
}

// calendarFields are those that an interval does not have.
var calendarFields = []field{weekday, isoWeekday, zoneHour, zoneMinute, era, monthName, dayName, zoneName, zoneOffset}

// intervalDate reads an interval's years, months and days as a date, for the fields that count weeks
// and Julian days. As in PostgreSQL, the months are counted from a March, at 30.6 days each.
func intervalDate(c datetime.Civil) int64 {
	year, months := c.Year, c.Month+1
	if c.Month <= 2 {
		year, months = year-1, months+12
	}
	const march = 7834 * 4 / 256
	return datetime.Civil{Year: year, Month: 3, Day: 1}.Date() + int64(7834*months/256-march+c.Day-1)
}

// isoWeek returns the year and the number of m's week. An interval's days may run over years, but count from its own or the next.
func (m *moment) isoWeek() (year, week int) {
	if !m.interval {
		return datetime.ISOWeek(m.date)
	}
	year = m.Year
	if m.date < datetime.ISOWeekStart(year, 1) {
		year--
	}
	if m.date >= datetime.ISOWeekStart(year+1, 1) {
		year++
	}
	return year, int((m.date-datetime.ISOWeekStart(year, 1))/7) + 1
}

// AppendInterval appends a finite interval.
func (t *Time) AppendInterval(dst []byte, iv datetime.Interval) ([]byte, error) {
	for _, p := range t.patterns {
		if slices.Contains(calendarFields, p.field) {
			return dst, sql.Errorf(sql.InvalidDatetimeFormat, "invalid format specification for an interval value").
				WithHint("Intervals are not tied to specific calendar dates.")
		}
	}
	civil := datetime.Civil{Year: int(iv.Months / 12), Month: int(iv.Months % 12), Day: int(iv.Days)}
	return t.print(dst, &moment{Civil: civil, date: intervalDate(civil), clock: iv.Micros, interval: true}), nil
}

func (t *Time) print(dst []byte, m *moment) []byte {
	for i := range t.patterns {
		switch p := &t.patterns[i]; {
		case p.field == literal:
			dst = append(dst, p.text...)
		case p.field >= zoneHour:
			dst = p.appendWord(dst, m)
		case p.field != quarter || m.Month != 0:
			start := len(dst)
			if dst = p.appendNumber(dst, m); p.suffix != "" {
				dst = appendCased(dst, ordinalSuffix(dst[start:]), p.suffix)
			}
		}
	}
	return dst
}

func (p *timePattern) appendNumber(dst []byte, m *moment) []byte {
	n, width := m.number(p.field), p.width
	switch {
	case p.field == commaYear:
		dst = append(datetime.AppendPadded(dst, n/1000, 0), ',')
		n, width = n%1000, 3
	case p.field == fraction:
		n /= int64(math.Pow10(6 - width))
	case (p.field == year || p.field == isoYear) && width < 4:
		n %= int64(math.Pow10(width))
	}
	switch {
	case p.field == daySecond, p.unpadded && p.field != fraction && p.field != commaYear:
		width = 0
	case p.field == isoYear && p.width > 1 && (n < 0) != (m.Year < 0) && m.interval:
		// PostgreSQL leaves room for a sign by the interval's year, and not by its week's.
		width += cmp.Compare(n, min(int64(m.Year), 0))
	case n < 0 && slices.Contains([]field{fraction, commaYear, week, isoWeek, yearDay, isoYearDay, day}, p.field):
		// The sign of these takes the place of a digit.
		width--
	case p.field == hour12 && n > 0 && m.clock <= -datetime.Hour:
		// PostgreSQL leaves room for a sign that 12 does not get.
		width++
	}
	return datetime.AppendPadded(dst, n, width)
}

func (m *moment) number(f field) int64 {
	switch hour := m.clock / datetime.Hour; f {
	case hour12:
		if hour%12 == 0 {
			return 12
		}
		return hour % 12
	case hour24:
		return hour
	case minute:
		return m.clock / datetime.Minute % 60
	case second:
		return m.clock / datetime.Second % 60
	case fraction:
		return m.clock % datetime.Second
	case daySecond:
		return m.clock / datetime.Second
	case julianDay:
		return m.date + datetime.JulianEpoch
	case weekday, isoYear, isoWeek, isoYearDay, isoWeekday:
		return int64(m.weekNumber(f))
	default:
		return int64(m.calendarNumber(f))
	}
}

func (m *moment) calendarNumber(f field) int {
	switch {
	case f == day:
		return m.Day
	case f == month:
		return m.Month
	case f == monthWeek:
		return (m.Day-1)/7 + 1
	case f == quarter:
		return (m.Month-1)/3 + 1
	case f == week:
		return (m.calendarNumber(yearDay)-1)/7 + 1
	case f == yearDay && m.interval:
		return (12*m.Year+m.Month)*30 + m.Day
	case f == yearDay:
		return m.YearDay()
	case f == century && m.interval:
		return m.Year / 100
	case f == century:
		return datetime.Ordinal(m.Year, 100)
	case m.interval:
		return m.Year
	}
	written, _ := m.EraYear()
	return written
}

func (m *moment) weekNumber(f field) int {
	weekYear, number := m.isoWeek()
	switch f {
	case weekday:
		return datetime.Weekday(m.date) + 1
	case isoWeekday:
		return datetime.ISOWeekday(m.date)
	case isoWeek:
		return number
	case isoYearDay:
		return int(m.date-datetime.ISOWeekStart(weekYear, 1)) + 1
	default:
	}
	if m.interval {
		return weekYear
	}
	written, _ := datetime.Civil{Year: weekYear}.EraYear()
	return written
}

// choices returns the two words of a meridiem or an era, with or without points.
func (p *timePattern) choices() []string {
	switch {
	case p.field == meridiem && p.width == 2:
		return []string{"AM", "PM"}
	case p.field == meridiem:
		return []string{"A.M.", "P.M."}
	case p.width == 2:
		return []string{"AD", "BC"}
	}
	return []string{"A.D.", "B.C."}
}

func (p *timePattern) appendWord(dst []byte, m *moment) []byte {
	var word string
	switch p.field {
	case meridiem:
		word = p.choices()[max(m.clock/datetime.Hour%24/12, 0)]
	case era:
		word = p.choices()[sql.BoolValue(m.Year <= 0).Word]
	case monthName:
		word = time.Month(m.Month).String()
	case dayName:
		word = time.Weekday(datetime.Weekday(m.date)).String()
	case romanMonth:
		if word = m.romanMonth(); word == "" {
			return dst
		}
	case zoneName:
		return appendCased(dst, m.zone, p.text)
	case fixedWidth:
		return dst
	default:
		return p.appendOffset(dst, m.offset)
	}
	word = word[:min(len(word), p.width)]
	if dst = appendCased(dst, word, p.text); !p.unpadded {
		dst = appendRepeated(dst, ' ', p.width-len(word))
	}
	return dst
}

// romanMonth counts the months of a negative interval back from December.
func (m *moment) romanMonth() string {
	switch {
	case m.Month > 0:
		return roman(m.Month)
	case m.Month < 0:
		return roman(13 + m.Month)
	case m.Year > 0:
		return roman(12)
	}
	return strings.Repeat(roman(1), min(-m.Year, 1))
}

func (p *timePattern) appendOffset(dst []byte, offset int64) []byte {
	sign, minutes, width := byte('+'), max(offset, -offset)/datetime.Minute, 2
	if offset < 0 {
		sign = '-'
	}
	if p.field == zoneMinute {
		return datetime.AppendPadded(dst, minutes%60, width)
	}
	if p.field == zoneOffset && p.unpadded {
		width = 0
	}
	dst = datetime.AppendPadded(append(dst, sign), minutes/60, width)
	if p.field == zoneOffset && offset%datetime.Hour != 0 {
		dst = datetime.AppendPadded(append(dst, ':'), minutes%60, 2)
	}
	return dst
}
