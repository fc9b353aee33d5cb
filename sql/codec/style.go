package codec

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/record"
)

// A Style holds the settings that change text forms. The zero value has their defaults.
type Style struct {
	datetime.Style
	// RoundFloats says that extra_float_digits is not positive. ExtraDigits is then its value.
	RoundFloats bool
	ExtraDigits int
	// EscapeBytes says that bytea_output is escape.
	EscapeBytes bool
}

// AppendText is the function of that name, in style s.
func (s Style) AppendText(dst []byte, t sql.Type, v sql.Value, zone *time.Location) []byte {
	if s != (Style{}) {
		t, v = s.spelled(t, v, zone, false)
	}
	return AppendText(dst, t, v, zone)
}

// ForJSON returns a value that AppendJSON writes as to_json does in style s. Dates have one form in JSON.
func (s Style) ForJSON(t sql.Type, v sql.Value) (sql.Type, sql.Value) {
	s = Style{Style: datetime.Style{Intervals: s.Intervals}, RoundFloats: s.RoundFloats, ExtraDigits: s.ExtraDigits, EscapeBytes: s.EscapeBytes}
	if s == (Style{}) {
		return t, v
	}
	return s.spelled(t, v, nil, true)
}

// changes reports whether s writes values of a kind otherwise than the default style does.
func (s Style) changes(k sql.Kind) bool {
	switch k {
	case sql.Date, sql.Timestamp, sql.Timestamptz:
		return s.Dates != datetime.ISODates
	case sql.Interval:
		return s.Intervals != datetime.PostgresIntervals
	case sql.Float4, sql.Float8:
		return s.RoundFloats
	default:
		return k == sql.Bytea && s.EscapeBytes
	}
}

// spelled returns a value in which all that s changes, at any depth, has become text.
// For JSON a float becomes json instead, so that it stays a number.
func (s Style) spelled(t sql.Type, v sql.Value, zone *time.Location, forJSON bool) (sql.Type, sql.Value) {
	spelled := t
	if s.changes(t.Kind) {
		spelled = sql.Type{Kind: sql.Text, Array: t.Array}
		if forJSON && (t.Kind == sql.Float4 || t.Kind == sql.Float8) {
			spelled.Kind = sql.JSON
		}
	}
	switch {
	case v.Null, spelled == t && t.Kind != sql.Record:
		return spelled, v
	case t.Array:
		var b array.Builder
		b.Reset(spelled.Elem())
		elements := array.Of(t.Elem(), v.Bytes)
		for _, element := range elements.All() {
			_, element = s.spelled(t.Elem(), element, zone, forJSON)
			b.Add(element)
		}
		return spelled, sql.Value{Bytes: b.AppendShaped(nil, elements.Dims())}
	case t.Kind == sql.Record:
		var fields []byte
		for f := range record.Fields(v.Bytes) {
			fieldType, value := s.spelled(f.Type, f.Value, zone, forJSON)
			fields = record.AppendField(fields, f.Name, fieldType, value)
		}
		return t, sql.Value{Bytes: fields}
	case spelled.Kind == sql.JSON && !isJSONNumber(t.Kind, v):
		return spelled, sql.Value{Bytes: AppendJSON(nil, t, v, zone)}
	}
	return spelled, sql.Value{Bytes: s.appendChanged(nil, t.Kind, v, zone)}
}

// appendChanged appends a value of a kind that s changes.
func (s Style) appendChanged(dst []byte, k sql.Kind, v sql.Value, zone *time.Location) []byte {
	switch k {
	case sql.Date:
		return s.AppendDate(dst, v.Word)
	case sql.Timestamp:
		return s.AppendTimestamp(dst, v.Word, nil)
	case sql.Timestamptz:
		return s.AppendTimestamp(dst, v.Word, cmp.Or(zone, time.UTC))
	case sql.Interval:
		return s.AppendInterval(dst, datetime.DecodeInterval(v.Bytes))
	case sql.Bytea:
		return appendEscapedBytea(dst, v.Bytes)
	default:
		return appendRoundedFloat(dst, k, sql.WordFloat(v.Word), s.ExtraDigits)
	}
}

func appendEscapedBytea(dst, b []byte) []byte {
	for _, c := range b {
		switch {
		case c == '\\':
			dst = append(dst, c, c)
		case c < ' ' || c > '~':
			dst = fmt.Appendf(dst, `\%03o`, c)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}

// appendRoundedFloat appends the digits that every float of a kind has exactly, and extra more.
func appendRoundedFloat(dst []byte, k sql.Kind, f float64, extra int) []byte {
	if math.IsInf(f, 0) {
		return AppendFloat(dst, k, f)
	}
	digits := 15
	if k == sql.Float4 {
		digits = 6
	}
	return strconv.AppendFloat(dst, f, 'g', max(digits+extra, 1), 64)
}

// FollowsStyle reports whether what a text means as a value of type t depends on DateStyle or IntervalStyle.
func FollowsStyle(t sql.Type, text []byte) bool {
	if !t.Holds(func(part sql.Type) bool { return part.Category() == sql.DatetimeCategory || part.Is(sql.Interval) }) {
		return false
	}
	return readsOtherwise(t, text, datetime.Clock{Style: datetime.Style{Order: datetime.DMY, Intervals: datetime.StandardIntervals}}) ||
		readsOtherwise(t, text, datetime.Clock{Style: datetime.Style{Order: datetime.YMD}})
}

// FollowsZone reports whether what a text means as a value of type t depends on the time zone.
func FollowsZone(t sql.Type, text []byte) bool {
	return readsOtherwise(t, text, datetime.Clock{Zone: time.FixedZone("", 1)})
}

// readsOtherwise reports whether a text has another value by a clock than by the default one, or is valid by only one of them.
func readsOtherwise(t sql.Type, text []byte, clock datetime.Clock) bool {
	usual, usualErr := parseValue(nil, t, text, datetime.Clock{Zone: time.UTC})
	clock.Zone = cmp.Or(clock.Zone, time.UTC)
	other, otherErr := parseValue(nil, t, text, clock)
	if usualErr != nil || otherErr != nil {
		return usualErr == nil || otherErr == nil
	}
	return usual.Word != other.Word || !bytes.Equal(usual.Bytes, other.Bytes)
}
