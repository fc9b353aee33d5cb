package datetime

import (
	"math"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/numeric"
)

// A Part is a field of a date, time or interval: whole + fraction/per.
// extract shows it as a numeric and date_part as a float.
type Part struct {
	// Null is set for a field, such as the hour, that an infinity lacks.
	Null            bool
	infinite        int
	whole, fraction int64
	per             int64
}

func wholePart[N int | int64](n N) Part { return Part{whole: int64(n), per: 1} }

// Float returns the part as date_part does.
func (p Part) Float() float64 {
	switch {
	case p.infinite != 0:
		return math.Inf(p.infinite)
	case p.per == Day:
		return float64(p.whole) + float64(p.fraction)/float64(Second)/float64(Day/Second)
	}
	return float64(p.whole) + float64(p.fraction)/float64(p.per)
}

// AppendNumeric appends the part as extract does.
func (p Part) AppendNumeric(dst []byte) ([]byte, error) {
	if p.infinite != 0 {
		return numeric.AppendClass(dst, numeric.Class(p.infinite)), nil
	}
	var a, b [24]byte
	var fraction []byte
	switch p.per {
	case Millisecond:
		fraction = numeric.AppendScaled(b[:0], p.fraction, 3)
	case Second:
		fraction = numeric.AppendScaled(b[:0], p.fraction, 6)
	case Day:
		var err error
		if fraction, err = numeric.Div(nil, numeric.AppendInt(a[:0], p.fraction), numeric.AppendInt(b[:0], Day)); err != nil {
			return dst, err
		}
	default:
		return numeric.AppendInt(dst, p.whole), nil
	}
	return numeric.Add(dst, numeric.AppendInt(a[:0], p.whole), fraction)
}

// ExtractTimestamp returns a field of ts, of kind Timestamp or Timestamptz, as seen in zone.
func ExtractTimestamp(u Unit, ts int64, k sql.Kind, zone *time.Location) (Part, error) {
	if !IsFinite(ts) {
		return infinitePart(u, infinitySign(ts)), nil
	}
	offset := Offset(ts, zone)
	date, clock := Split(ts + offset)
	switch {
	case u <= Hours:
		return clockPart(u, clock), nil
	case u == Epoch:
		return Part{fraction: ts, per: Second}, nil
	case u == JulianDay:
		return Part{whole: date + JulianEpoch, fraction: clock, per: Day}, nil
	case u < ZoneOffset:
		return datePart(u, date), nil
	case k != sql.Timestamptz:
		return Part{}, unsupportedUnit(u, k)
	}
	return offsetPart(u, offset), nil
}

func offsetPart(u Unit, offset int64) Part {
	switch u {
	case ZoneHour:
		return wholePart(offset / Hour)
	case ZoneMinute:
		return wholePart(offset / Minute % 60)
	default:
		return wholePart(offset / Second)
	}
}

// ExtractDate returns a field of a date.
func ExtractDate(u Unit, date int64) (Part, error) {
	switch {
	case u <= Hours || u >= ZoneOffset:
		return Part{}, unsupportedUnit(u, sql.Date)
	case !IsFinite(date):
		return infinitePart(u, infinitySign(date)), nil
	}
	return datePart(u, date), nil
}

// ExtractTime returns a field of a time.
func ExtractTime(u Unit, clock int64) (Part, error) {
	switch {
	case u <= Hours:
		return clockPart(u, clock), nil
	case u == Epoch:
		return Part{fraction: clock, per: Second}, nil
	}
	return Part{}, unsupportedUnit(u, sql.Time)
}

// ExtractInterval returns a field of an interval.
func ExtractInterval(u Unit, iv Interval) (Part, error) {
	// The epoch counts 365.25 days to a year.
	const secondsPerDay, secondsPerYear = Day / Second, 1461 * Day / Second / 4
	months, days := int64(iv.Months), int64(iv.Days)
	switch sign := iv.Infinite(); {
	case u > Epoch || u == Weeks:
		return Part{}, unsupportedUnit(u, sql.Interval)
	case sign != 0 && (u == Hours || u == Days):
		return Part{infinite: sign}, nil
	case sign != 0:
		return infinitePart(u, sign), nil
	case u <= Hours:
		return clockPart(u, iv.Micros), nil
	case u == Days:
		return wholePart(days), nil
	case u == Months:
		return wholePart(months % 12), nil
	case u == Quarters:
		return wholePart(months%12/3 + 1), nil
	case u == Epoch:
		whole := months/12*secondsPerYear + (months%12*daysPerMonth+days)*secondsPerDay
		return Part{whole: whole, fraction: iv.Micros, per: Second}, nil
	}
	return wholePart(months / u.months()), nil
}

// infinitePart is infinite for the fields that only grow, and NULL for those that cycle.
func infinitePart(u Unit, sign int) Part {
	grows := (u >= Years && u <= Epoch) || u == ISOYear || u == JulianDay
	return Part{Null: !grows, infinite: sign}
}

func clockPart(u Unit, clock int64) Part {
	switch u {
	case Hours:
		return wholePart(clock / Hour)
	case Minutes:
		return wholePart(clock / Minute % 60)
	default:
		per := u.micros()
		return Part{whole: clock % Minute / Second * (Second / per), fraction: clock % Second, per: per}.folded()
	}
}

// folded moves a fraction that has no places into the whole.
func (p Part) folded() Part {
	if p.per == 1 {
		return wholePart(p.whole + p.fraction)
	}
	return p
}

func datePart(u Unit, date int64) Part {
	switch u {
	case Epoch:
		return wholePart(date * (Day / Second))
	case JulianDay:
		return wholePart(date + JulianEpoch)
	case DayOfWeek:
		return wholePart(Weekday(date))
	case ISODayOfWeek:
		return wholePart(ISOWeekday(date))
	case Weeks:
		_, week := ISOWeek(date)
		return wholePart(week)
	case ISOYear:
		year, _ := ISOWeek(date)
		return wholePart(Ordinal(year, 1))
	default:
		return wholePart(CivilOf(date).field(u))
	}
}

func (c Civil) field(u Unit) int {
	switch u {
	case Days:
		return c.Day
	case DayOfYear:
		return c.YearDay()
	case Months:
		return c.Month
	case Quarters:
		return (c.Month + 2) / 3
	case Decades:
		decade, _ := floorDivMod(int64(c.Year), 10)
		return int(decade)
	default:
		return Ordinal(c.Year, int(u.months()/12))
	}
}

// Ordinal numbers the span of so many years that holds year, as centuries are
// numbered: from 1 on, and from -1 back before the common era.
func Ordinal(year, span int) int {
	if year > 0 {
		return (year + span - 1) / span
	}
	return -((span - year) / span)
}
