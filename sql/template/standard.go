package template

import (
	"strings"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
)

// A Standard is a time template under the SQL standard's rules, as jsonpath's
// .datetime() has them: the text must match it exactly, and its fields decide the result's type.
// Any number of goroutines may use it.
type Standard struct {
	patterns []timePattern
	// Dated, Timed and Zoned say which kinds of field the template has.
	Dated, Timed, Zoned bool
	// Invalid, unless nil, says why the template cannot be used.
	Invalid error
}

// A Reading is what a text says by a Standard template.
type Reading struct {
	// Date and Clock are local. Offset is in microseconds east of UTC.
	Date, Clock, Offset int64
	// Digits is how many places of a second the template keeps.
	Digits int32
}

const standardSeparators = "-./,':; "

// CompileStandard reads a template.
func CompileStandard(text string) *Standard {
	t := &Standard{patterns: CompileTime(text).patterns}
	for _, p := range t.patterns {
		switch p.field {
		case hour12, hour24, minute, second, fraction, daySecond, meridiem:
			t.Timed = true
		case zoneHour, zoneMinute, zoneName, zoneOffset:
			t.Zoned = true
		case fixedWidth:
		case literal:
			if t.Invalid == nil && !p.quoted && !strings.Contains(standardSeparators, p.text) {
				t.Invalid = sql.Errorf(sql.InvalidDatetimeFormat, `invalid datetime format separator: "%s"`, p.text)
			}
		default:
			t.Dated = true
		}
	}
	return t
}

// Parse reads a text.
func (t *Standard) Parse(text string) (r Reading, err error) {
	s := timeScanner{text: text, rest: text, exact: true, standard: true}
	r.Date, r.Clock, err = s.scan(t.patterns)
	switch {
	case err != nil:
		return r, err
	case t.Dated && t.Zoned && !t.Timed:
		return r, sql.Errorf(sql.InvalidDatetimeFormat, "datetime format is zoned but not timed")
	case !t.Dated && !t.Timed:
		return r, sql.Errorf(sql.InvalidDatetimeFormat, "datetime format is not dated and not timed")
	}
	digits, _ := s.precision.TimePrecision()
	r.Digits, r.Offset = int32(digits), s.offset()
	if s.zone != nil && s.zone != time.UTC {
		instant, err := datetime.Instant(r.Date, r.Clock, s.zone)
		if err != nil {
			return r, err
		}
		r.Offset = r.Date*datetime.Day + r.Clock - instant
	}
	return r, nil
}

// matchLiteral reads a character that must be the template's.
func (s *timeScanner) matchLiteral(p *timePattern) error {
	var matched bool
	s.rest, matched = strings.CutPrefix(s.rest, p.text)
	switch {
	case matched:
		return nil
	case p.quoted:
		return sql.Errorf(sql.InvalidDatetimeFormat, `unmatched format character "%s"`, p.text)
	default:
		return sql.Errorf(sql.InvalidDatetimeFormat, `unmatched format separator "%s"`, p.text)
	}
}

// checkEnd fails unless the text and the template have ended together.
func (s *timeScanner) checkEnd(unused []timePattern) error {
	switch {
	case len(unused) > 0:
		return sql.Errorf(sql.InvalidDatetimeFormat, "input string is too short for datetime format")
	case strings.TrimLeft(s.rest, spaces) != "":
		return sql.Errorf(sql.InvalidDatetimeFormat, "trailing characters remain in input string after datetime format")
	default:
		return nil
	}
}
