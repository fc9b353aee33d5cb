package decode

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/weirdb/weir/connector/internal/jsonscan"
	"github.com/weirdb/weir/connector/internal/spelling"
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
	if m.unit == 0 && hasCompactLength(c.raw) && d.isCompactNumber(v.Type, c) {
		return d.parseInstant(v, c.raw)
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
			d.adviseOfInterval(v)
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
		return cmp.Or(s.style.Zone, s.zone)
	default:
		return nil
	}
}

// parseInstant appends a date or timestamp given as text. A timestamp that has an offset is
// converted to UTC, where PostgreSQL's cast would drop the offset and give one instant many times.
func (d *Decoder) parseInstant(v *sql.Vector, text []byte) error {
	if v.Type.Is(sql.Date) {
		date, err := d.spec.style.Date(text)
		if err == nil {
			v.AppendWord(date)
		}
		return err
	}
	micros, err := d.spec.style.Timestamp(text, d.spec.zoneOf(v.Type))
	if err == nil {
		appendTimestamp(v, d.undoJulianShift(v, micros, false))
		return nil
	}
	if _, unreadable := errors.AsType[*sql.Error](err); unreadable && v.Type.Is(sql.Timestamp) {
		_, inOwnName := datetime.ParseTimestamp(text, datetime.Clock{})
		return cmp.Or(inOwnName, err)
	}
	return err
}

// spelledTime appends a time of day given as text, which is converted to UTC if it has an offset.
func (d *Decoder) spelledTime(v *sql.Vector, text []byte, m Meaning) error {
	if d.spec.timeUnit != 0 && isDecimal(text) {
		return d.duration(v, countOf(text), m)
	}
	clock, err := d.spec.style.Time(text)
	if err != nil {
		return err
	}
	return appendFitted(v, sql.WordValue(clock))
}

// spelledInterval appends an interval given as text. PostgreSQL would take a bare number for seconds without a word.
func (d *Decoder) spelledInterval(v *sql.Vector, text []byte, m Meaning) error {
	typeHasUnit := v.Type.IntervalFields() != sql.Interval.Type().IntervalFields() && d.spec.timeUnit == 0
	if isDecimal(text) && !typeHasUnit && string(text) != "0" {
		return d.duration(v, countOf(text), m)
	}
	interval, err := d.spec.style.Interval(text, v.Type)
	if err == nil {
		v.Data = interval.Append(v.Data)
		v.EndBytes()
	}
	return err
}

// isDecimal reports whether a text is digits, with or without a minus sign and a fraction.
func isDecimal(text []byte) bool {
	whole, fraction, _ := bytes.Cut(bytes.TrimPrefix(text, []byte("-")), []byte("."))
	return jsonscan.AllDigits(whole) && (len(fraction) == 0 || jsonscan.AllDigits(fraction))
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

// spelledInstant appends a date or timestamp given as text that does not begin as ISO 8601 does.
func (d *Decoder) spelledInstant(v *sql.Vector, text []byte, m Meaning) error {
	text = bytes.TrimSpace(text)
	if isDecimal(text) && !d.isCompactInstant(v.Type, text) {
		return d.instant(v, countOf(text), m)
	}
	if match := extendedYear.FindSubmatch(text); match != nil {
		text = withEra(match)
	}
	return d.parseInstant(v, text)
}

// isCompactInstant reports whether a number in quotes is a date such as 20240102, with or without a time, and not a count.
// A unit is often given for another column's sake, so it does not turn such a date into a count in a date column.
func (d *Decoder) isCompactInstant(t sql.Type, text []byte) bool {
	if len(text) == len("20060102") && jsonscan.AllDigits(text) {
		return d.spec.timestampUnit == 0 || t.Is(sql.Date)
	}
	return spelling.IsCompact(text)
}

// hasCompactLength spares the usual counts, of ten or thirteen digits, a call of isCompactNumber.
func hasCompactLength(digits []byte) bool {
	return len(digits) == len("20060102") || len(digits) == len("20060102150405")
}

// isCompactNumber is isCompactInstant for a number without quotes, which must be a valid date of the years 1900 to 2099.
// No count of a whole hour is one, since it would have the day 00.
func (d *Decoder) isCompactNumber(t sql.Type, c count) bool {
	date, layout := c.natural, "20060102"
	if len(c.raw) == len("20060102150405") {
		date, layout = date/1_000_000, "20060102150405"
	}
	if date < 1900_00_00 || date >= 2100_00_00 || d.Writer.Debezium || !d.isCompactInstant(t, c.raw) {
		return false
	}
	_, err := time.Parse(layout, string(c.raw))
	return err == nil
}
