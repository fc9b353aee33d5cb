package decode

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/weirdb/weir/connector/internal/jsonscan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/datetime"
)

// instant appends a date or timestamp given as a count of units from 1970.
func (d *Decoder) instant(v *sql.Vector, c count, m Meaning) error {
	if infinity, ok := c.infinity(infiniteTimestamps); ok {
		v.AppendWord(infinity)
		return nil
	}
	unit, err := d.instantUnit(v.Type, c, m)
	if err != nil {
		return err
	}
	if unit == day {
		return d.days(v, c)
	}
	if infinity, ok := c.infinity(infiniteMilliseconds); ok && unit == time.Millisecond {
		v.AppendWord(infinity)
		return nil
	}
	micros, err := d.micros(c, unit)
	if err == nil {
		micros = d.undoJulianShift(v, micros, true)
	}
	if err != nil || !datetime.IsFinite(micros) || datetime.CheckTimestamp(micros) != nil {
		return fmt.Errorf("the time %s is out of range: check the option %s", c.raw, optionTimestampUnit)
	}
	if v.Type.Is(sql.Date) {
		date, _ := datetime.Split(micros)
		v.AppendWord(date)
		return nil
	}
	appendTimestamp(v, micros)
	return nil
}

// days appends a date or timestamp given as a count of days from 1970.
func (d *Decoder) days(v *sql.Vector, c count) error {
	date, err := d.micros(c, time.Microsecond) // which is the count itself, also if it is written as 20514.0
	if err != nil {
		return fmt.Errorf("the date %s is not a number of days from 1970", c.raw)
	}
	if infinity, ok := infiniteDates[date]; ok {
		v.AppendWord(infinity)
		return nil
	}
	if err = datetime.CheckDate(date); err == nil && !v.Type.Is(sql.Date) {
		date, err = datetime.StartOfDay(date, time.UTC)
	}
	if err != nil {
		return fmt.Errorf("the date %s days from 1970 is out of range", c.raw)
	}
	v.AppendWord(date)
	return nil
}

// duration appends a time of day or an interval given as a count of units.
func (d *Decoder) duration(v *sql.Vector, c count, m Meaning) error {
	unit, err := d.durationUnit(v.Type, c, m)
	if err != nil {
		return err
	}
	micros, err := d.micros(c, unit)
	if err == nil && v.Type.Is(sql.Interval) {
		if d.Writer.isPostgres() && (micros >= datetime.Day || micros <= -datetime.Day) {
			d.adviseOfInterval(d.fields[slices.IndexFunc(d.fields, func(f *Field) bool { return f.out == v || f.element == v })])
		}
		d.octets = datetime.Interval{Micros: micros}.Append(d.octets[:0])
		return appendFitted(v, sql.Value{Bytes: d.octets})
	}
	if err != nil || micros < 0 || micros > datetime.Day {
		return fmt.Errorf("the time %s is out of range: check the option %s, or declare the column as interval", c.raw, optionTimeUnit)
	}
	return appendFitted(v, sql.WordValue(micros))
}

// countAsText appends to a text column the date, timestamp or time that a count stands for by its schema.
func (d *Decoder) countAsText(v *sql.Vector, c count, m Meaning) error {
	if m.sense == span {
		micros, err := d.micros(c, m.unit)
		if err != nil {
			return err
		}
		d.octets = datetime.Interval{Micros: micros}.Append(d.octets[:0])
		d.text = codec.AppendText(d.text[:0], sql.Interval.Type(), sql.Value{Bytes: d.octets}, nil)
		return d.parse(v, d.text)
	}
	if d.instants == nil {
		d.instants = sql.NewVector(sql.Timestamp.Type(), 1)
	}
	d.instants.Reset()
	d.instants.Type = sql.Timestamp.Type()
	if m.unit == day {
		d.instants.Type = sql.Date.Type()
	}
	if err := d.instant(d.instants, c, m); err != nil {
		return err
	}
	d.text = codec.AppendText(d.text[:0], d.instants.Type, d.instants.Value(0), nil)
	return d.parse(v, d.text)
}

// beginsAsISO reports whether a text begins as a date in ISO 8601 does, with a year that PostgreSQL writes so too.
func beginsAsISO(text []byte) bool {
	return len(text) >= len("2006-01-02") && text[4] == '-' && text[7] == '-' && string(text[:4]) != "0000"
}

// zoneOf returns the zone in which the text of a timestamp type is read. It is nil for other types.
func (s *Spec) zoneOf(t sql.Type) *time.Location {
	switch {
	case t.Is(sql.Timestamp):
		return time.UTC
	case t.Is(sql.Timestamptz):
		return s.zone
	default:
		return nil
	}
}

// parseInstant appends a date or timestamp given as text. A timestamp that has an offset is
// converted to UTC, where PostgreSQL's cast would drop the offset and give one instant many times.
func (d *Decoder) parseInstant(v *sql.Vector, text []byte) error {
	if v.Type.Is(sql.Date) {
		return codec.ParseInto(v, text, d.spec.zone)
	}
	micros, err := datetime.ParseTimestamptz(text, datetime.Clock{Zone: d.spec.zoneOf(v.Type)})
	if err != nil {
		return codec.ParseInto(v, text, d.spec.zone) // which refuses it in the name of the column's own type
	}
	appendTimestamp(v, d.undoJulianShift(v, micros, false))
	return nil
}

// parseTime appends a time of day given as text, which is converted to UTC if it has an offset.
func (d *Decoder) parseTime(v *sql.Vector, text []byte) error {
	if len(text) > len("15:04") && text[2] == ':' && bytes.ContainsAny(text, "+-") {
		d.digits = append(append(d.digits[:0], "2000-01-01 "...), text...)
		if micros, err := datetime.ParseTimestamptz(d.digits, datetime.Clock{Zone: time.UTC}); err == nil {
			_, clock := datetime.Split(micros)
			return appendFitted(v, sql.WordValue(clock))
		}
	}
	return codec.ParseInto(v, text, d.spec.zone)
}

// appendTimestamp appends a timestamp that is rounded to the precision of v's type.
func appendTimestamp(v *sql.Vector, micros int64) {
	if digits, declared := v.Type.TimePrecision(); declared && digits < 6 {
		micros = datetime.Fit(micros, v.Type)
	}
	v.AppendWord(micros)
}

// appendFitted appends a value with the modifier of v's type applied.
func appendFitted(v *sql.Vector, value sql.Value) error {
	value, err := codec.Fit(v.Type, value, false)
	if err == nil {
		v.Append(value)
	}
	return err
}

var yearLast = regexp.MustCompile(`^\s*(\d\d?)[-/.,\s]+(\d\d?)[-/.,\s]+(\d\d(\d\d)?(?:\D.*)?)$`)

// spelledInstant appends a date or timestamp given as text that does not begin as ISO 8601 does.
// PostgreSQL would take 01/02/2024 for January without a word.
func (d *Decoder) spelledInstant(v *sql.Vector, text []byte, m Meaning) error {
	whole, fraction, _ := bytes.Cut(bytes.TrimPrefix(text, []byte("-")), []byte("."))
	// A unit is often given for another column's sake, so in a date column it does not turn 20240102 into a count.
	compact := len(text) == len("20060102") && jsonscan.AllDigits(text) && (d.spec.timestampUnit == 0 || v.Type.Is(sql.Date))
	if jsonscan.AllDigits(whole) && (len(fraction) == 0 || jsonscan.AllDigits(fraction)) && !compact {
		return d.instant(v, countOf(text), m)
	}
	if match := extendedYear.FindSubmatch(text); match != nil {
		return d.parseInstant(v, withEra(match))
	}
	match := yearLast.FindSubmatch(text)
	if match == nil {
		return d.parseInstant(v, text)
	}
	month, _ := strconv.Atoi(string(match[1]))
	date, _ := strconv.Atoi(string(match[2]))
	if d.spec.dateOrder == "" && month != date && month <= 12 && date <= 12 {
		return fmt.Errorf("the date %q may have the day or the month first: set the option %s to 'DMY' or 'MDY'", text, optionDateOrder)
	}
	if shortYear := match[4] == nil; d.spec.dateOrder == "" && shortYear && month > 12 {
		return fmt.Errorf("the date %q may have the day or the year first: set the option %s to 'DMY', or write the year in full", text, optionDateOrder)
	}
	if d.spec.dateOrder == "DMY" || (d.spec.dateOrder == "" && month > 12) {
		month, date = date, month
	}
	return d.parseInstant(v, fmt.Appendf(nil, "%d/%d/%s", month, date, match[3]))
}
