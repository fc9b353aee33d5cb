package datetime

import (
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/sql"
)

var (
	specialValues = map[string]int64{
		"epoch": 0, "infinity": PosInfinity, "+infinity": PosInfinity, "-infinity": NegInfinity,
	}
	relativeDays = map[string]int64{"yesterday": -1, "today": 0, "tomorrow": 1}
	// gluedWords may have a digit right after them without starting a zone's name.
	gluedWords = strings.Fields("t j jd julian y m d h mm s am pm ad bc at on dst")

	monthNames = spellings(12, func(i int) string { return time.Month(i + 1).String() }, map[string]int{"sept": 9})
	dayNames   = spellings(7, func(i int) string { return time.Weekday(i).String() },
		map[string]int{"tues": 3, "weds": 4, "thur": 5, "thurs": 5})
)

// spellings adds to numbers, counting from one, each name and its first three letters.
func spellings(count int, name func(int) string, numbers map[string]int) map[string]int {
	for i := range count {
		lower := strings.ToLower(name(i))
		numbers[lower], numbers[lower[:3]] = i+1, i+1
	}
	return numbers
}

// monthNumber returns zero for a word that names no month.
func monthNumber(word string) int { return monthNames[word] }

func isKeyword(word string) bool {
	return monthNames[word] != 0 || dayNames[word] != 0 || slices.Contains(gluedWords, word)
}

func (r *reading) readWord(word string) error {
	if a := abbreviations[word]; a != nil {
		return r.readAbbreviation(a)
	}
	if value, ok := specialValues[word]; ok && !r.timeOnly {
		r.special = &value
		return r.mark(dateParts | timePart | zonePart)
	}
	switch word {
	case "at", "on":
		return nil
	case "am", "pm":
		r.pm = word == "pm"
		return r.mark(meridiemPart)
	case "ad", "bc":
		r.bc = word == "bc"
		return r.mark(eraPart)
	case "dst":
		r.offset, r.saysDST = r.offset+Hour, true
		return r.mark(daylightPart)
	case "allballs":
		r.zone = time.UTC
		return r.mark(timePart | zonePart)
	case "now", "today", "tomorrow", "yesterday":
		return r.readRelative(word)
	case "t", "j", "jd", "julian":
		if r.label != "" || (word == "t" && !r.timeOnly && !r.has(dateParts)) {
			return errSyntax
		}
		r.label = word[:1]
		return nil
	}
	return r.readName(word)
}

func (r *reading) readAbbreviation(a *abbreviation) error {
	r.zone, r.offset, r.changingZone = a.zone(), 0, a.follows != ""
	if a.daylight {
		return r.mark(zonePart | daylightPart)
	}
	return r.mark(zonePart)
}

// readName reads the name of a month, a day or a zone.
func (r *reading) readName(word string) error {
	switch month := monthNumber(word); {
	case month != 0 && !r.timeOnly:
		// A number that was taken for the month turns out to be the day.
		part := monthPart
		if r.has(monthPart) && !r.namedMonth && r.civil.Month >= 1 && r.civil.Month <= 31 {
			r.civil.Day, part = r.civil.Month, dayPart
		}
		r.civil.Month, r.namedMonth = month, true
		return r.mark(part)
	case dayNames[word] != 0 && !r.timeOnly:
		return r.mark(weekdayPart)
	}
	if r.zone = findZone(word); r.zone == nil {
		return errSyntax
	}
	r.namedZone = true
	return r.mark(zonePart)
}

func (r *reading) readRelative(word string) error {
	if r.timeOnly && word != "now" {
		return errSyntax
	}
	if r.clock.Now == nil {
		return sql.Unsupported("reading '%s' from data", word).
			WithHint("Use now() or current_date, or cast a literal.")
	}
	now := r.clock.Now().UnixMicro()
	offset := Offset(now, r.clock.Zone)
	date, clock := Split(now + offset)
	r.civil = CivilOf(date + relativeDays[word])
	if word != "now" {
		return r.mark(dateParts)
	}
	r.time, r.zone, r.offset = clockFields{micros: clock}, time.UTC, offset
	return r.mark(dateParts | timePart | zonePart)
}
