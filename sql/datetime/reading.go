package datetime

import (
	"strings"
	"time"
)

// parts is a set of the things that a date or time can state, each only once.
type parts uint

const (
	yearPart parts = 1 << iota
	monthPart
	dayPart
	timePart
	zonePart
	yearDayPart
	weekdayPart
	meridiemPart
	eraPart
	daylightPart

	dateParts = yearPart | monthPart | dayPart
)

// A reading gathers the fields of a date and time that may be written in any
// of PostgreSQL's spellings. What a bare number means depends on the parts
// that were seen before it.
type reading struct {
	clock    Clock
	timeOnly bool

	seen    parts
	civil   Civil
	yearDay int
	time    clockFields
	// The written time is offset ahead of zone's clocks.
	zone   *time.Location
	offset int64
	// special is an infinity or the epoch.
	special *int64
	// label is the word, "t" or "j", that gives the next field its meaning.
	label string

	pm, bc, namedMonth, shortYear, julian bool
	// The zone was given by its name, or by an abbreviation whose meaning has changed. saysDST is for the word DST.
	namedZone, changingZone, saysDST bool
}

func (r *reading) read(text string) error {
	tokens, ok := tokenize(text)
	if !ok {
		return errSyntax
	}
	for i, t := range tokens {
		var err error
		switch t.kind {
		case clockToken:
			err = r.readTime(t.text)
		case signedToken:
			err = r.readOffset(t.text)
		case wordToken:
			err = r.readWord(t.text)
		case dateToken:
			err = r.readDelimited(t.text, r.mayBeDate(tokens, i))
		case numberToken:
			err = r.readNumeric(t.text, r.mayBeDate(tokens, i))
		}
		if err != nil {
			return err
		}
	}
	return r.finish()
}

// mayBeDate reports whether token i can be a date. Within a time, only the
// first can, and only if a time or a zone's name follows.
func (r *reading) mayBeDate(tokens []token, i int) bool {
	return !r.timeOnly ||
		(i == 0 && len(tokens) > 1 && (tokens[1].kind == clockToken || tokens[len(tokens)-1].kind == dateToken))
}

func (r *reading) has(p parts) bool { return r.seen&p == p }

// mark records that p was stated.
func (r *reading) mark(p parts) error {
	if r.seen&p != 0 {
		return errSyntax
	}
	r.seen |= p
	return nil
}

func (r *reading) readTime(s string) (err error) {
	if r.label == "j" {
		return errSyntax
	}
	r.label = ""
	if r.time, err = readClock(s, false); err != nil {
		return err
	}
	if !r.timeOnly && r.pastMidnight() {
		return errFieldRange
	}
	return r.mark(timePart)
}

func (r *reading) pastMidnight() bool {
	return r.time.hour > 24 || r.time.minute > 59 || r.time.second > 60 || r.time.total(new(checked)) > Day
}

func (r *reading) readOffset(s string) (err error) {
	if r.offset, err = readOffset(s); err != nil {
		return err
	}
	r.zone = time.UTC
	return r.mark(zonePart)
}

// readDelimited reads a date, a zone's name, or a number that a negative offset follows.
func (r *reading) readDelimited(s string, mayBeDate bool) error {
	if r.label == "" && mayBeDate && !r.has(monthPart|dayPart) {
		return r.readDate(s)
	}
	if r.label == "" && !isDigit(s[0]) {
		if r.zone = findZone(s); r.zone == nil {
			return unknownZone(s)
		}
		r.namedZone = true
		return r.mark(zonePart)
	}
	cut := strings.IndexByte(s, '-')
	if cut < 0 || r.has(timePart) {
		return errSyntax
	}
	if err := r.readOffset(s[cut:]); err != nil {
		return err
	}
	return r.readNumeric(s[:cut], false)
}

// readDate reads a whole date, the name of its month first.
func (r *reading) readDate(s string) error {
	var numbers []string
	for s != "" {
		start := len(s) - len(strings.TrimLeft(s, "+-/_.:"))
		end := skip(s, start, digitChars)
		if end > start {
			numbers = append(numbers, s[start:end])
		} else {
			end = skip(s, start, letterChars)
			month := monthNumber(s[start:end])
			if month == 0 || r.mark(monthPart) != nil {
				return errSyntax
			}
			r.civil.Month, r.namedMonth = month, true
		}
		s = s[min(end+1, len(s)):]
	}
	for _, number := range numbers {
		if err := r.readDateNumber(number); err != nil {
			return err
		}
	}
	if r.seen&^(yearDayPart|zonePart) != dateParts {
		return errSyntax
	}
	return nil
}

func (r *reading) readNumeric(s string, mayBeDate bool) error {
	label, point := r.label, strings.IndexByte(s, '.')
	r.label = ""
	switch {
	case label == "j":
		return r.readJulian(s)
	case label == "t" || (r.timeOnly && (!mayBeDate || point < 0)):
		return r.readPackedTime(s)
	case point >= 0 && r.seen&dateParts == 0:
		return r.readDate(s)
	case point > 2:
		return r.readPackedTime(s)
	case len(s) >= 6 && (r.seen&dateParts == 0 || !r.has(timePart)):
		return r.readPacked(s)
	}
	return r.readDateNumber(s)
}

// readPacked reads YYYYMMDD, YYMMDD, or a time if the date is known.
func (r *reading) readPacked(s string) error {
	if r.has(dateParts) || strings.Contains(s, ".") {
		return r.readPackedTime(s)
	}
	n, _, err := cutInt(s, 64)
	if err != nil || n/10000 > endDate {
		return errFieldRange
	}
	r.civil, r.shortYear = Civil{int(n / 10000), int(n / 100 % 100), int(n % 100)}, len(s) == 6
	return r.mark(dateParts)
}

// readPackedTime reads HHMM or HHMMSS, and a fraction.
func (r *reading) readPackedTime(s string) error {
	size := skip(s, 0, digitChars)
	fraction, err := readFraction(s[size:])
	if err != nil || (size != 4 && size != 6) {
		return errSyntax
	}
	r.time = clockFields{hour: int64(pair(s[0], s[1])), minute: int64(pair(s[2], s[3])), micros: fractionMicros(fraction)}
	if size == 6 {
		r.time.second = int64(pair(s[4], s[5]))
	}
	return r.mark(timePart)
}

func (r *reading) readJulian(s string) error {
	day, rest, err := cutInt(s, 32)
	if err != nil {
		return err
	}
	r.civil, r.julian = CivilOf(day-JulianEpoch), true
	if rest == "" {
		return r.mark(dateParts)
	}
	fraction, err := readFraction(rest)
	if err != nil {
		return err
	}
	r.time = clockFields{micros: int64(fraction * float64(Day))}
	return r.mark(dateParts | timePart)
}

// readDateNumber gives a number to the part that is due: year, month and day
// after a long year, and otherwise those of the style's order.
func (r *reading) readDateNumber(s string) error {
	value, rest, err := cutInt(s, 32)
	if err != nil {
		return err
	}
	if r.has(dateParts) {
		return r.readPackedTime(s)
	}
	if rest != "" {
		return errSyntax
	}
	n, long, order := int(value), len(s) > 2, r.clock.Style.Order
	startsWithYear := long || order == YMD
	switch known := r.seen & dateParts; {
	case known == yearPart && len(s) == 3 && n >= 1 && n <= 366:
		r.yearDay = n
		return r.mark(yearDayPart | monthPart | dayPart)
	case known == monthPart|dayPart, known == 0 && startsWithYear, known == monthPart && r.namedMonth && startsWithYear:
		r.civil.Year, r.shortYear = n, !long
		return r.mark(yearPart)
	case known == yearPart|monthPart && r.namedMonth && long && r.shortYear:
		// The number that was taken for the year turns out to be the day.
		r.civil.Day, r.civil.Year, r.shortYear = r.civil.Year, n, false
		return r.mark(dayPart)
	case known&monthPart == 0 && (known != 0 || order != DMY):
		r.civil.Month = n
		return r.mark(monthPart)
	}
	r.civil.Day = n
	return r.mark(dayPart)
}

func (r *reading) finish() error {
	switch {
	case r.label != "":
		return errSyntax
	case r.special != nil:
		return nil
	}
	if err := r.finishDate(); err != nil {
		return err
	}
	if r.has(meridiemPart) {
		if r.time.hour > 12 {
			return errFieldRange
		}
		if r.time.hour %= 12; r.pm {
			r.time.hour += 12
		}
	}
	switch {
	case r.timeOnly && r.pastMidnight():
		return errFieldRange
	case !r.zoneIsClear():
		return errSyntax
	case r.timeOnly && r.has(timePart), !r.timeOnly && r.has(dateParts):
		return nil
	}
	return errSyntax
}

// zoneIsClear reports whether the text says enough to give its zone one offset.
func (r *reading) zoneIsClear() bool {
	switch {
	case r.saysDST:
		return r.has(zonePart) && !r.namedZone && !r.changingZone
	case r.namedZone:
		return r.has(dateParts) || IsFixed(r.zone)
	}
	return true
}

func (r *reading) finishDate() error {
	c := &r.civil
	switch {
	case !r.has(yearPart) || r.julian:
	case c.Year == 0 && (r.bc || !r.shortYear):
		return errFieldRange
	case r.bc:
		c.Year = 1 - c.Year
	case r.shortYear:
		c.Year = 1970 + (c.Year+30)%100
	}
	if r.has(yearDayPart) {
		*c = CivilOf(Civil{c.Year, 1, r.yearDay}.Date())
	}
	if (r.has(monthPart) && (c.Month < 1 || c.Month > 12)) || (r.has(dayPart) && (c.Day < 1 || c.Day > 31)) {
		return errOrderRange
	}
	if r.has(dateParts) && !c.Valid() {
		return errFieldRange
	}
	return nil
}
