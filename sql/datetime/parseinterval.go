package datetime

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/sql"
)

// ParseInterval is the input function of interval type t. It reads quantities
// with units, SQL's forms and ISO 8601 durations, and applies t's modifier.
func ParseInterval(text []byte, t sql.Type) (Interval, error) { return Style{}.ParseInterval(text, t) }

// ParseInterval is the function of that name, in style s.
func (s Style) ParseInterval(text []byte, t sql.Type) (Interval, error) {
	var sum intervalSum
	err := sum.readFields(string(text), t.IntervalFields(), s.Intervals)
	if errors.Is(err, errSyntax) {
		sum = intervalSum{}
		err = sum.readDuration(string(text))
	}
	if sum.narrow(sum.years); err == nil && sum.overflow {
		err = errFieldRange
	}
	if err != nil {
		return Interval{}, describe(err, "interval", text)
	}
	if sum.infinite != 0 {
		return InfiniteInterval(sum.infinite), nil
	}
	iv := Interval{sum.micros, int32(sum.days), sum.narrow(12*sum.years + sum.months)}
	if sum.overflow {
		return Interval{}, errIntervalRange
	}
	return iv.Fit(t)
}

// An intervalSum adds up the quantities of an interval.
type intervalSum struct {
	checked
	years, months, days, micros int64
	infinite                    int
	// seen has a bit for each unit that was given.
	seen uint
}

const clockUnits = 1<<Hours | 1<<Minutes | 1<<Seconds | 1<<Milliseconds | 1<<Microseconds

func (s *intervalSum) mark(units uint) error {
	if s.seen&units != 0 {
		return errSyntax
	}
	s.seen |= units
	return nil
}

// addQuantity adds whole + fraction of a unit. The fraction spills into smaller units.
func (s *intervalSum) addQuantity(whole int64, fraction float64, unit Unit) {
	switch {
	case unit >= Years:
		years := unit.months() / 12
		s.years = s.add(s.years, s.mul(whole, years))
		s.months += int64(math.RoundToEven(fraction * float64(years) * 12))
	case unit == Months:
		s.months = s.add(s.months, whole)
		s.addDays(fraction * daysPerMonth)
	case unit == Weeks:
		s.days = s.add(s.days, s.mul(whole, 7))
		s.addDays(fraction * 7)
	case unit == Days:
		s.days = s.add(s.days, whole)
		s.addMicros(fraction * float64(Day))
	default:
		s.micros = s.add(s.micros, s.mul(whole, unit.micros()))
		s.addMicros(fraction * float64(unit.micros()))
	}
	s.narrow(s.days)
	s.narrow(s.months)
	s.narrow(s.years)
}

func (s *intervalSum) addDays(days float64) {
	whole, fraction := math.Modf(days)
	s.addQuantity(int64(whole), fraction, Days)
}

// addMicros rounds halves toward zero.
func (s *intervalSum) addMicros(micros float64) {
	whole, fraction := math.Modf(micros)
	if math.Abs(fraction) > 0.5 {
		whole += math.Copysign(1, fraction)
	}
	s.micros = s.add(s.micros, int64(whole))
}

// readFields reads from right to left, since a unit follows its number. A
// number with no unit counts days before a time, else the type's last field.
func (s *intervalSum) readFields(text string, fields sql.IntervalFields, format IntervalFormat) error {
	tokens, ok := tokenize(text)
	if !ok || len(tokens) == 0 {
		return errSyntax
	}
	if value := specialValues[tokens[0].text]; len(tokens) == 1 && !IsFinite(value) {
		s.infinite = infinitySign(value)
		return nil
	}
	if format == StandardIntervals {
		spreadMinus(tokens)
	}
	ago := tokens[len(tokens)-1].text == "ago"
	if ago {
		tokens = tokens[:len(tokens)-1]
	}
	unit, unitUnused := smallestUnit(fields), false
	if ago {
		unit = noUnit
	}
	for _, t := range slices.Backward(tokens) {
		var err error
		switch {
		case t.kind == wordToken:
			unit = lookupUnit([]byte(t.text))
			if unitUnused || unit == noUnit {
				err = errSyntax
			}
		case strings.Contains(t.text, ":") && t.kind != dateToken:
			unit, err = Days, s.readClock(t, fields == sql.MinuteField|sql.SecondField)
		default:
			unit, err = s.readQuantity(t.text, unit)
		}
		if s.overflow {
			return errFieldRange
		}
		if err != nil {
			return err
		}
		unitUnused = t.kind == wordToken
	}
	if s.seen == 0 || unitUnused {
		return errSyntax
	}
	if ago {
		s.years, s.months, s.days, s.micros = -s.years, -s.months, -s.days, s.sub(0, s.micros)
		s.narrow(s.days)
		s.narrow(s.months)
	}
	return nil
}

// spreadMinus gives the first field's minus to all the numbers, as the SQL standard does, unless another has a sign.
func spreadMinus(tokens []token) {
	hasSign := func(t token) bool { return t.text[0] == '-' || t.text[0] == '+' }
	if tokens[0].text[0] != '-' || slices.ContainsFunc(tokens[1:], hasSign) {
		return
	}
	for i, t := range tokens {
		if t.kind != wordToken && !hasSign(t) {
			tokens[i].text = "-0" + t.text // The number may start with its point.
		}
	}
}

func (s *intervalSum) readClock(t token, minutesFirst bool) error {
	clock, err := readClock(strings.TrimLeft(t.text, "+-"), minutesFirst)
	if err != nil && t.kind == signedToken {
		return errSyntax
	} else if err != nil {
		return err
	}
	if s.micros = clock.total(&s.checked); t.text[0] == '-' {
		s.micros = -s.micros
	}
	return s.mark(clockUnits)
}

// readQuantity reads a number, or years-months, and returns the unit of a bare number before it.
func (s *intervalSum) readQuantity(text string, unit Unit) (next Unit, err error) {
	whole, rest, err := cutInt(text, 64)
	if err != nil {
		return unit, err
	}
	sign := int64(1)
	if text[0] == '-' {
		sign = -1
	}
	if at(rest, 0) == '-' {
		months, after, err := cutInt(rest[1:], 32)
		if err != nil || months < 0 || months > 11 {
			return unit, errFieldRange
		}
		if after != "" {
			return unit, errSyntax
		}
		whole, unit, rest = s.add(s.mul(whole, 12), sign*months), Months, ""
	}
	fraction, err := readFraction(rest)
	if err != nil || unit == noUnit || unit == Quarters || unit > Millennia {
		return unit, errSyntax
	}
	s.addQuantity(whole, float64(sign)*fraction, unit)
	switch {
	case unit == Seconds && fraction != 0:
		return unit, s.mark(1<<Seconds | 1<<Milliseconds | 1<<Microseconds)
	case unit == Hours:
		return Days, s.mark(1 << unit)
	}
	return unit, s.mark(1 << unit)
}

var durationNumber = regexp.MustCompile(`^-?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?`)

// A durationHalf describes the date or the time of an ISO 8601 duration.
type durationHalf struct {
	designators map[byte]Unit
	// The alternative form has these units, separated or packed two digits each.
	units      [3]Unit
	separator  string
	packedSize int
	// packedFraction is the unit in which PostgreSQL reads a fraction after the packed form.
	packedFraction Unit
}

var (
	durationDate = durationHalf{
		map[byte]Unit{'Y': Years, 'M': Months, 'W': Weeks, 'D': Days}, [3]Unit{Years, Months, Days}, "-", 8, Days,
	}
	durationTime = durationHalf{
		map[byte]Unit{'H': Hours, 'M': Minutes, 'S': Seconds}, [3]Unit{Hours, Minutes, Seconds}, ":", 6, Microseconds,
	}
)

// readDuration reads P1Y2M3DT4H5M6S, P0001-02-03T04:05:06 or P00010203T040506.
func (s *intervalSum) readDuration(text string) error {
	if len(text) < 2 || text[0] != 'P' {
		return errSyntax
	}
	date, clock, _ := strings.Cut(text[1:], "T")
	if err := s.readHalf(date, &durationDate); err != nil {
		return err
	}
	return s.readHalf(clock, &durationTime)
}

func (s *intervalSum) readHalf(text string, half *durationHalf) error {
	if n := skip(text, 0, digitChars); n == half.packedSize {
		if fraction, err := readFraction(text[n:]); err == nil {
			s.addQuantity(0, fraction, half.packedFraction)
			text = strings.Join([]string{text[:n-4], text[n-4 : n-2], text[n-2 : n]}, half.separator)
		}
	}
	designated := text != "" && half.designators[text[len(text)-1]] != noUnit
	for i := 0; text != ""; i++ {
		number := durationNumber.FindString(text)
		value, err := strconv.ParseFloat(number, 64)
		if err != nil {
			return errSyntax
		} else if math.Abs(value) > 1e15 {
			return errFieldRange
		}
		unit := noUnit
		if text = text[len(number):]; designated {
			unit = half.designators[at(text, 0)]
		} else if i < len(half.units) && (text == "" || (len(text) > 1 && text[:1] == half.separator)) {
			unit = half.units[i]
		}
		if unit == noUnit {
			return errSyntax
		}
		whole, fraction := math.Modf(value)
		s.addQuantity(int64(whole), fraction, unit)
		text = text[min(1, len(text)):]
	}
	return nil
}
