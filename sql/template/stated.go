package template

import (
	"cmp"
	"errors"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
)

var errRange = errors.New("a field is out of range")

// stated holds what a text said. As in PostgreSQL, a field that is zero counts
// as not stated.
type stated struct {
	fields      [millisFraction + 1]int
	yearDigits  int
	twelveHours bool
	// A text uses the Gregorian calendar or ISO weeks, and never both.
	gregorian, iso bool
	zone           *time.Location
	zoneSign       int64
	precision      sql.Type
}

func (s *stated) state(p *timePattern, f field, n int) error {
	if old := s.fields[f]; old != 0 && old != n {
		return sql.Errorf(sql.InvalidDatetimeFormat, `conflicting values for "%s" field in formatting string`, p.text)
	}
	s.fields[f] = n
	return nil
}

func (s *stated) useCalendar(f field) error {
	s.iso = s.iso || (f >= isoYear && f <= isoWeekday)
	s.gregorian = s.gregorian || (f >= year && f <= weekday && f != quarter) || f == monthName || f == romanMonth
	if s.iso && s.gregorian {
		return sql.Errorf(sql.InvalidDatetimeFormat, "invalid combination of date conventions").
			WithHint("Do not mix Gregorian and ISO week date conventions in a formatting template.")
	}
	return nil
}

func (s *stated) offset() int64 {
	return s.zoneSign * (int64(s.fields[zoneHour])*datetime.Hour + int64(s.fields[zoneMinute])*datetime.Minute)
}

func (s *stated) resolve() (date, clock int64, err error) {
	f := &s.fields
	hours := cmp.Or(f[hour24], f[daySecond]/3600)
	minutes, seconds := cmp.Or(f[minute], f[daySecond]/60%60), cmp.Or(f[second], f[daySecond]%60)
	if s.twelveHours {
		if hours < 1 || hours > 12 {
			return 0, 0, sql.Errorf(sql.InvalidDatetimeFormat, `hour "%d" is invalid for the 12-hour clock`, hours).
				WithHint("Use the 24-hour clock, or give an hour between 1 and 12.")
		}
		hours = hours%12 + 12*f[meridiem]
	}
	if date, err = s.date(); err != nil {
		return 0, 0, err
	}
	micros := f[fraction] + f[millisFraction]
	if uint(hours) > 23 || uint(minutes) > 59 || uint(seconds) > 59 || uint(micros) > 999999 {
		return 0, 0, errRange
	}
	if s.zoneSign != 0 && (uint(f[zoneHour]) > 15 || uint(f[zoneMinute]) > 59) {
		return 0, 0, sql.Errorf(sql.InvalidTimeZoneDisplacement, "time zone displacement out of range")
	}
	return date, int64(hours*3600+minutes*60+seconds)*datetime.Second + int64(micros), nil
}

// year combines the year, century and era. Year 0 is 1 BC.
func (s *stated) year() int {
	written, hundreds := s.fields[year], s.fields[century]
	if hundreds != 0 && (written == 0 || s.yearDigits <= 2) {
		// A century alone gives its earliest year.
		within := cmp.Or(written%100, 100)
		if written == 0 && (hundreds > 0) == (s.fields[era] == 0) {
			within = 1
		}
		if written = (max(hundreds, -hundreds)-1)*100 + within; hundreds < 0 {
			written = -written
		}
	}
	if s.fields[era] != 0 {
		written = -written
	}
	if written < 0 {
		return written + 1
	}
	return written
}

func (s *stated) date() (int64, error) {
	f := &s.fields
	c := datetime.Civil{Year: s.year(), Month: 1, Day: 1}
	ordinal := f[yearDay]
	if f[julianDay] != 0 {
		c = datetime.CivilOf(int64(f[julianDay]) - datetime.JulianEpoch)
	}
	if f[week] != 0 && s.iso {
		monday := datetime.ISOWeekStart(c.Year, f[week])
		c = datetime.CivilOf(monday + int64((cmp.Or(f[weekday], 2)+5)%7))
	} else if f[week] != 0 {
		ordinal = 7*(f[week]-1) + 1
	}
	if c.Month, c.Day = cmp.Or(f[month], c.Month), cmp.Or(f[day], c.Day); f[monthWeek] != 0 {
		c.Day = 7*(f[monthWeek]-1) + 1
	}
	if ordinal != 0 && (c.Month <= 1 || c.Day <= 1) {
		var err error
		if c, err = s.withYearDay(c, ordinal); err != nil {
			return 0, err
		}
	}
	// With no year, any day up to the 31st passes.
	if !c.Valid() && (f[year] != 0 || f[century] != 0 || !(datetime.Civil{Month: 1, Day: c.Day}).Valid() || uint(c.Month-1) > 11) {
		return 0, errRange
	}
	return c.Date(), nil
}

// withYearDay fills in the month and day that c lacks.
func (s *stated) withYearDay(c datetime.Civil, ordinal int) (datetime.Civil, error) {
	if c.Year == 0 && s.fields[era] == 0 {
		return c, sql.Errorf(sql.InvalidDatetimeFormat, "cannot calculate day of year without year information")
	}
	if s.iso {
		return datetime.CivilOf(datetime.ISOWeekStart(c.Year, 1) + int64(ordinal-1)), nil
	}
	found := datetime.CivilOf(datetime.Civil{Year: c.Year, Month: 1, Day: ordinal}.Date())
	if found.Year != c.Year {
		return c, errRange
	}
	if c.Month <= 1 {
		c.Month = found.Month
	}
	if c.Day <= 1 {
		c.Day = found.Day
	}
	return c, nil
}
