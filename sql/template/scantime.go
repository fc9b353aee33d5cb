package template

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
)

const spaces = " \t\n\r\v\f"

// A timeScanner reads text by a template. Unless the template says FX, it is
// lenient: white space is skipped and any separator matches any other.
type timeScanner struct {
	text, rest string
	exact      bool
	// standard makes it an error for the text to differ from the template at all.
	standard bool
	// skipped counts the characters passed over that the template has yet to account for.
	skipped int
	stated
}

// ParseDate is to_date.
func (t *Time) ParseDate(text string) (int64, error) {
	s := timeScanner{text: text, rest: text}
	date, _, err := s.scan(t.patterns)
	if err == nil && datetime.CheckDate(date) != nil {
		err = sql.Errorf(sql.DatetimeFieldOverflow, `date out of range: "%s"`, text)
	}
	return date, err
}

// ParseTimestamp is to_timestamp. A text that states no zone is in the given one.
func (t *Time) ParseTimestamp(text string, zone *time.Location) (int64, error) {
	s := timeScanner{text: text, rest: text}
	date, clock, err := s.scan(t.patterns)
	if err != nil {
		return 0, err
	}
	if s.zone != nil {
		zone = s.zone
	}
	ts, err := datetime.Instant(date, clock-s.offset(), zone)
	return datetime.Fit(ts, s.precision), err
}

func (s *timeScanner) scan(patterns []timePattern) (date, clock int64, err error) {
	i := 0
	for ; i < len(patterns) && s.rest != ""; i++ {
		p := &patterns[i]
		if p.field != fixedWidth && (p.field != literal || i == 0) {
			s.skipSpaces()
		}
		if p.field == literal && s.standard {
			if err := s.matchLiteral(p); err != nil {
				return 0, 0, err
			}
			continue
		}
		if p.field == literal {
			s.skipLiteral(p)
			continue
		}
		// A number runs to its end unless another follows it directly.
		open := p.unpadded || p.suffix != "" || i+1 == len(patterns) || !patterns[i+1].isNumeric()
		if err := s.read(p, open); err != nil {
			return 0, 0, err
		}
		if !s.exact {
			s.skipped = 0
		}
		s.skipSpaces()
	}
	if s.standard {
		if err := s.checkEnd(patterns[i:]); err != nil {
			return 0, 0, err
		}
	}
	date, clock, err = s.resolve()
	if errors.Is(err, errRange) {
		err = sql.Errorf(sql.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, s.text)
	}
	return date, clock, err
}

func (p *timePattern) isNumeric() bool {
	return (p.field < meridiem && p.field != zoneHour) || (p.field == literal && isDigit(p.text[0]))
}

func (s *timeScanner) skipSpaces() {
	if trimmed := strings.TrimLeft(s.rest, spaces); !s.exact {
		s.skipped, s.rest = s.skipped+len(s.rest)-len(trimmed), trimmed
	}
}

func isSeparator(c byte) bool { return c < 0x7F && !isDigit(c) && (c|0x20)-'a' >= 26 }

func (s *timeScanner) skipLiteral(p *timePattern) {
	separator := !p.quoted && isSeparator(p.text[0])
	switch {
	case s.exact, !separator && s.skipped <= 0:
		s.rest = skipCharacter(s.rest)
	case separator && s.rest != "" && isSeparator(s.rest[0]):
		s.rest = s.rest[1:]
	default:
		s.skipped--
	}
}

func (s *timeScanner) read(p *timePattern, open bool) error {
	if err := s.useCalendar(p.field); err != nil {
		return err
	}
	switch p.field {
	case fixedWidth:
		s.exact = true
		return nil
	case meridiem, era, monthName, romanMonth, dayName:
		return s.readWord(p)
	case zoneName, zoneOffset, zoneHour:
		return s.readZone(p, open)
	case commaYear:
		return s.readCommaYear(p)
	default:
	}
	n, size, err := s.readInt(p, open)
	if err != nil {
		return err
	}
	s.skipSuffix(p)
	return s.stateNumber(p, n, size)
}

func (s *timeScanner) skipSuffix(p *timePattern) {
	for range len(p.suffix) {
		s.rest = skipCharacter(s.rest)
	}
}

func invalidValue(text string, p *timePattern, detail string) error {
	return sql.Errorf(sql.InvalidDatetimeFormat, `invalid value "%s" for "%s"`,
		strings.ToValidUTF8(text, ""), p.text).WithDetail("%s", detail)
}

// readInt returns a number and how many characters it took.
func (s *timeScanner) readInt(p *timePattern, open bool) (n, size int, err error) {
	text := strings.TrimLeft(s.rest, spaces)
	window := text[:min(len(text), p.width)]
	if !open && len(window) < p.width {
		return 0, 0, sql.Errorf(sql.InvalidDatetimeFormat, `source string too short for "%s" formatting field`, p.text)
	}
	number := leadingInt(text)
	if !open {
		number = leadingInt(window)
	}
	if number == "" || (!open && number != window) {
		return 0, 0, invalidValue(window, p, "Value must be an integer.")
	}
	value, err := strconv.ParseInt(number, 10, 32)
	if err != nil {
		return 0, 0, sql.Errorf(sql.DatetimeFieldOverflow, `value for "%s" in source string is out of range`, p.text)
	}
	size, s.rest = len(s.rest)-len(text)+len(number), text[len(number):]
	return int(value), size, nil
}

// leadingInt returns the sign and digits that s starts with, if it has digits.
func leadingInt(s string) string {
	unsigned := s
	if s != "" && (s[0] == '-' || s[0] == '+') {
		unsigned = s[1:]
	}
	if rest := strings.TrimLeft(unsigned, "0123456789"); rest != unsigned {
		return s[:len(s)-len(rest)]
	}
	return ""
}

func (s *timeScanner) readCommaYear(p *timePattern) error {
	thousands := leadingInt(s.rest)
	rest, comma := strings.CutPrefix(s.rest[len(thousands):], ",")
	units := leadingInt(rest[:min(len(rest), 3)])
	high, highErr := strconv.ParseInt(thousands, 10, 21)
	low, lowErr := strconv.Atoi(units)
	if !comma || highErr != nil || lowErr != nil {
		return sql.Errorf(sql.InvalidDatetimeFormat, `invalid input string for "Y,YYY"`)
	}
	s.rest, s.yearDigits = rest[len(units):], 4
	s.skipSuffix(p)
	return s.state(p, year, 1000*int(high)+low)
}

// words lists what a pattern may match, in the order of their values.
func (p *timePattern) words() (words []string) {
	switch p.field {
	case meridiem, era:
		return p.choices()
	case dayName:
		for d := range time.Saturday + 1 {
			words = append(words, d.String())
		}
	default:
		for m := time.January; m <= time.December; m++ {
			if words = append(words, m.String()); p.field == romanMonth {
				words[m-1] = roman(int(m))
			}
		}
	}
	return words
}

func (s *timeScanner) readWord(p *timePattern) error {
	found, size := 0, 0
	for i, word := range p.words() {
		word = word[:min(len(word), p.width)]
		if len(word) > size && len(word) <= len(s.rest) && strings.EqualFold(s.rest[:len(word)], word) {
			found, size = i, len(word)
		}
	}
	if size == 0 {
		word, _, _ := strings.Cut(s.rest, " ")
		return invalidValue(word, p, "The given value did not match any of the allowed values for this field.")
	}
	s.rest = s.rest[size:]
	switch p.field {
	case meridiem, era:
		s.twelveHours = s.twelveHours || p.field == meridiem
		return s.state(p, p.field, found)
	case dayName:
		return s.state(p, weekday, found+1)
	default:
		return s.state(p, month, found+1)
	}
}

func (s *timeScanner) readZone(p *timePattern, open bool) error {
	if p.field == zoneName {
		if zone, size := datetime.CutAbbreviation(s.rest); zone != nil {
			s.zone, s.rest, s.zoneSign = zone, s.rest[size:], 0
			return nil
		}
	}
	s.zone, s.zoneSign = time.UTC, 1
	// A minus may have been taken for a separator.
	passed := s.text[:len(s.text)-len(s.rest)]
	signed := s.rest != "" && strings.IndexByte("+- ", s.rest[0]) >= 0
	if strings.HasPrefix(s.rest, "-") || (!signed && s.skipped > 0 && strings.HasSuffix(passed, "-")) {
		s.zoneSign = -1
	}
	if signed {
		s.rest = s.rest[1:]
	}
	for _, f := range []field{zoneHour, zoneMinute} {
		n, _, err := s.readInt(p, open)
		if err == nil {
			err = s.state(p, f, n)
		}
		if err != nil || p.field == zoneHour || f == zoneMinute || !strings.HasPrefix(s.rest, ":") {
			return err
		}
		s.rest = s.rest[1:]
	}
	return nil
}

// stateNumber records a number that was written in size characters.
func (s *stated) stateNumber(p *timePattern, n, size int) error {
	f := p.field
	switch f {
	case quarter:
		return nil
	case hour12:
		f, s.twelveHours = hour24, true
	case fraction:
		if p.text[0]|0x20 == 'f' {
			s.precision = sql.Timestamptz.Type().WithTypmod(int32(p.width))
		}
		if p.text[0]|0x20 == 'm' {
			f, size = millisFraction, min(size, 3)
		}
		n *= int(math.Pow10(max(6-size, 0)))
	case year, isoYear:
		if f, s.yearDigits = year, p.width; p.width < 4 && size < 4 {
			// It is the year as it was written that must agree with an earlier one.
			if err := s.state(p, f, n); err != nil {
				return err
			}
			s.fields[f] = nearYear(n)
			return nil
		}
	case isoWeek:
		f = week
	case isoYearDay:
		f = yearDay
	case isoWeekday:
		if f, n = weekday, n+1; n > 7 {
			n = 1
		}
	case zoneMinute:
		if s.zoneSign == 0 {
			s.zone, s.zoneSign = time.UTC, 1
		}
	default:
	}
	return s.state(p, f, n)
}

// nearYear completes a year of under four digits to the one nearest 2020.
func nearYear(n int) int {
	if n < 70 || (n >= 100 && n < 520) {
		return n + 2000
	}
	if n < 100 {
		return n + 1900
	}
	return n + 1000
}
