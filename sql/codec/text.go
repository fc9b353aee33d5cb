package codec

import (
	"math"
	"strconv"
	"time"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/json"
	"github.com/weirdb/weir/sql/jsonpath"
	"github.com/weirdb/weir/sql/network"
	"github.com/weirdb/weir/sql/numeric"
)

// ParseText is type t's input function, for literals and parameters. It
// applies t's modifier as an assignment does, and reads the clock for 'now'
// and 'today'. The result shares no memory with text.
func ParseText(t sql.Type, text []byte, zone *time.Location) (sql.Value, error) {
	return parseValue(nil, t, text, datetime.Clock{Zone: zone, Now: time.Now})
}

// ParseTextBy is ParseText with a choice of clock and style.
func ParseTextBy(t sql.Type, text []byte, clock datetime.Clock) (sql.Value, error) {
	return parseValue(nil, t, text, clock)
}

// ParseInto is ParseText for rows of data: it appends the value to v, or leaves
// v unchanged on an error. It refuses 'now' and 'today', so equal inputs give
// equal results, and does not allocate for the usual spellings.
func ParseInto(v *sql.Vector, text []byte, zone *time.Location) error {
	return ParseIntoBy(v, text, datetime.Clock{Zone: zone})
}

// ParseIntoBy is ParseInto with a choice of clock and style.
func ParseIntoBy(v *sql.Vector, text []byte, clock datetime.Clock) error {
	if v.IsWord() {
		w, err := parseWord(v.Type, text, clock)
		if err == nil {
			v.AppendWord(w)
		}
		return err
	}
	data, err := parseBytes(v.Data, v.Type, text, clock)
	if err == nil {
		v.Data = data
		v.EndBytes()
	}
	return err
}

// parseValue reads a value, whose bytes, if it has any, use buf's memory.
func parseValue(buf []byte, t sql.Type, text []byte, clock datetime.Clock) (v sql.Value, err error) {
	if t.IsWord() {
		v.Word, err = parseWord(t, text, clock)
	} else {
		v.Bytes, err = parseBytes(buf[:0], t, text, clock)
	}
	return v, err
}

func parseWord(t sql.Type, text []byte, clock datetime.Clock) (w int64, err error) {
	switch t.Kind {
	case sql.Bool:
		return parseBool(text)
	case sql.Int2, sql.Int4, sql.Int8:
		return ParseInt(t.Kind, text)
	case sql.Float4, sql.Float8:
		f, err := ParseFloat(t.Kind, text)
		return sql.FloatWord(f), err
	case sql.Date:
		return datetime.ParseDate(text, clock)
	case sql.Time:
		w, err = datetime.ParseTime(text, clock)
	case sql.Timestamp:
		w, err = datetime.ParseTimestamp(text, clock)
	case sql.Timestamptz:
		w, err = datetime.ParseTimestamptz(text, clock)
	default:
		return parseOID(text)
	}
	return datetime.Fit(w, t), err
}

// parseBytes appends the value that text spells. After an error the result is of no use.
func parseBytes(dst []byte, t sql.Type, text []byte, clock datetime.Clock) ([]byte, error) {
	if t.Array {
		return parseArray(dst, t.Elem(), text, clock)
	}
	switch t.Kind {
	case sql.Numeric:
		out, err := numeric.Parse(dst, text)
		if err != nil || t.Mod == 0 {
			return out, err
		}
		return numeric.Fit(out[:len(dst)], out[len(dst):], t)
	case sql.Interval:
		iv, err := clock.Style.ParseInterval(text, t)
		return iv.Append(dst), err
	case sql.Bytea:
		return parseBytea(dst, text)
	case sql.UUID:
		return parseUUID(dst, text)
	case sql.Timetz:
		clockTime, err := datetime.ParseTimetz(text, clock)
		return clockTime.Fit(t).Append(dst), err
	case sql.Inet, sql.CIDR:
		address, err := network.Parse(t.Kind, text)
		return address.Append(dst), err
	case sql.MACAddr:
		return network.ParseMAC(dst, text)
	case sql.MACAddr8:
		return network.ParseMAC8(dst, text)
	case sql.Bit, sql.Varbit:
		return parseBits(dst, t, text)
	case sql.CharByte:
		return parseCharByte(dst, text), nil
	case sql.Int2Vector, sql.OIDVector:
		return parseVector(dst, t, text)
	case sql.Void:
		return dst, nil
	case sql.JSON, sql.JSONB:
		return parseJSON(dst, t.Kind, text)
	case sql.JSONPath:
		return parseJSONPath(dst, text)
	case sql.Record:
		return parseRecord(dst, t, text, clock)
	case sql.Enum:
		return sql.AppendEnum(dst, t, text)
	default:
		if err := CheckText(text); err != nil {
			return dst, err
		}
		return appendFittedString(dst, t, text, false)
	}
}

// AppendText appends v as type t's output function prints it.
// The text of a row or an array of rows is unfinished if it is too large, which CheckTextSize tells.
func AppendText(dst []byte, t sql.Type, v sql.Value, zone *time.Location) []byte {
	if t.Kind == sql.Record {
		return appendTextUpTo(dst, t, v, zone, len(dst)+maxNestedText)
	}
	if t.Array {
		return appendTextUpTo(dst, t, v, zone, math.MaxInt)
	}
	switch t.Kind {
	case sql.JSONB:
		return json.Binary(v.Bytes).AppendText(dst)
	case sql.JSONPath:
		return append(dst, jsonpath.Text(v.Bytes)...)
	case sql.Enum:
		return append(dst, sql.EnumLabel(v.Bytes)...)
	case sql.Bool:
		return append(dst, "ft"[v.Word&1])
	case sql.Float4, sql.Float8:
		return AppendFloat(dst, t.Kind, sql.WordFloat(v.Word))
	case sql.Numeric:
		return numeric.AppendText(dst, v.Bytes)
	case sql.Date:
		return datetime.AppendDate(dst, v.Word)
	case sql.Time:
		return datetime.AppendTime(dst, v.Word)
	case sql.Timestamp:
		return datetime.AppendTimestamp(dst, v.Word)
	case sql.Timestamptz:
		return datetime.AppendTimestamptz(dst, v.Word, zone)
	case sql.Interval:
		return datetime.DecodeInterval(v.Bytes).AppendText(dst)
	case sql.Bytea:
		return appendBytea(dst, v.Bytes)
	case sql.UUID:
		return appendUUID(dst, v.Bytes)
	case sql.Timetz:
		return datetime.DecodeTimetz(v.Bytes).AppendText(dst)
	case sql.Inet, sql.CIDR:
		return network.Decode(v.Bytes).AppendText(dst, t.Kind)
	case sql.MACAddr, sql.MACAddr8:
		return network.AppendMAC(dst, v.Bytes)
	case sql.CharByte:
		return appendCharByte(dst, v.Bytes)
	default:
		if t.IsWord() {
			return strconv.AppendInt(dst, v.Word, 10)
		}
		return append(dst, v.Bytes...)
	}
}
