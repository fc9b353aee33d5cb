package codec

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/network"
	"github.com/weirdb/weir/sql/numeric"
)

// ParseBinary reads the wire protocol's binary form and applies t's modifier.
// The result shares no memory with data.
func ParseBinary(t sql.Type, data []byte) (v sql.Value, err error) {
	if size := int(t.Size()); size > 0 && size != len(data) && t.Kind != sql.Name && t.Kind != sql.Void && t.Kind != sql.Enum {
		return v, badBinary(t)
	}
	if t.IsWord() {
		v.Word, err = parseBinaryWord(t.Kind, data)
	} else {
		v.Bytes, err = parseBinaryBytes(t.WithTypmod(-1), data)
	}
	if err != nil {
		return v, err
	}
	return Fit(t, v, false)
}

// ParseBinaryInto is ParseBinary for rows of data: it appends the value to v, or leaves v unchanged on an error.
// It does not allocate for the usual types.
func ParseBinaryInto(v *sql.Vector, data []byte) error {
	switch t := v.Type; {
	case v.IsWord() && t.Mod == 0 && len(data) == wordBytes(t.Kind):
		w, err := parseBinaryWord(t.Kind, data)
		if err == nil {
			v.AppendWord(w)
		}
		return err
	case t.Is(sql.Text), t.Is(sql.Varchar), t.Is(sql.Character), t.Is(sql.JSON):
		return ParseInto(v, data, nil)
	case t.Is(sql.JSONB) && len(data) > 0 && data[0] == jsonbVersion:
		return ParseInto(v, data[1:], nil)
	case t.Is(sql.Bytea), t.Is(sql.UUID) && len(data) == int(t.Size()):
		v.AppendBytes(data)
		return nil
	case t.Is(sql.Numeric):
		out, err := numeric.ParseBinary(v.Data, data)
		if err == nil && t.Mod != 0 {
			out, err = numeric.Fit(out[:len(v.Data)], out[len(v.Data):], t)
		}
		if err == nil {
			v.Data = out
			v.EndBytes()
		}
		return err
	}
	value, err := ParseBinary(v.Type, data)
	if err == nil {
		v.Append(value)
	}
	return err
}

// wordBytes returns the size of the commonest words, sooner than Type.Size does. It is -1 for the others.
func wordBytes(k sql.Kind) int {
	switch k {
	case sql.Int8, sql.Float8, sql.Timestamp, sql.Timestamptz:
		return 8
	case sql.Int4, sql.Date:
		return 4
	default:
		return -1
	}
}

func badBinary(t sql.Type) error {
	return sql.Errorf(sql.InvalidBinaryRepresentation, "incorrect binary data format for type %s", t.Base())
}

func parseBinaryWord(k sql.Kind, data []byte) (int64, error) {
	w := int64(int8(data[0]))
	for _, b := range data[1:] {
		w = w<<8 | int64(b)
	}
	switch k {
	case sql.Bool:
		return sql.BoolValue(w != 0).Word, nil
	case sql.Int2, sql.Int4, sql.Int8, sql.Float8:
		return w, nil
	case sql.Float4:
		return sql.FloatWord(float64(math.Float32frombits(uint32(w)))), nil
	case sql.Time:
		if w < 0 || w > datetime.Day {
			return 0, sql.Errorf(sql.DatetimeFieldOverflow, "time out of range")
		}
		return w, nil
	case sql.Date:
		if w == math.MaxInt32 || w == math.MinInt32 {
			return w>>63 ^ datetime.PosInfinity, nil
		}
		w += datetime.PostgresEpoch
		return w, datetime.CheckDate(w)
	case sql.Timestamp, sql.Timestamptz:
		if !datetime.IsFinite(w) {
			return w, nil
		}
		// A sum that wraps around lands far below the range.
		w += datetime.PostgresEpoch * datetime.Day
		return w, datetime.CheckTimestamp(w)
	default:
		return int64(uint32(w)), nil
	}
}

func parseBinaryBytes(t sql.Type, data []byte) ([]byte, error) {
	if t.Array {
		return parseArrayBinary(t, data)
	}
	switch t.Kind {
	case sql.Int2Vector, sql.OIDVector:
		return nil, sql.Unsupported("binary input of type %s", t)
	case sql.JSONB, sql.JSONPath:
		if len(data) == 0 || data[0] != jsonbVersion {
			return nil, badBinary(t)
		}
		return parseBytes(nil, t, data[1:], datetime.Clock{})
	case sql.Numeric:
		return numeric.ParseBinary(nil, data)
	case sql.Record:
		return parseRecordBinary(t, data)
	case sql.Timetz:
		clockTime, err := datetime.ParseWireTimetz(data)
		return clockTime.Append(nil), err
	case sql.Inet, sql.CIDR:
		address, err := network.ParseBinary(t.Kind, data)
		return address.Append(nil), err
	case sql.Bit, sql.Varbit:
		return parseBitsBinary(t, data)
	case sql.Bytea, sql.UUID, sql.Interval, sql.MACAddr, sql.MACAddr8:
		return bytes.Clone(data), nil
	default:
		return parseBytes(nil, t, data, datetime.Clock{})
	}
}

// AppendBinary appends the wire protocol's binary form of v.
func AppendBinary(dst []byte, t sql.Type, v sql.Value) []byte {
	if t != t.AsArray() {
		t, v = t.AsArray(), sql.Value{Bytes: AppendVectorArray(nil, t, v.Bytes)}
	}
	switch {
	case t.IsWord():
		return appendBinaryWord(dst, t.Kind, v.Word)
	case t.Array:
		return appendArrayBinary(dst, array.Of(t.Elem(), v.Bytes))
	case t.Kind == sql.Record:
		return appendRecordBinary(dst, v.Bytes)
	case t.Kind == sql.Enum:
		return append(dst, sql.EnumLabel(v.Bytes)...)
	case t.Kind == sql.JSONB, t.Kind == sql.JSONPath:
		return AppendText(append(dst, jsonbVersion), t, v, nil)
	case t.Kind == sql.Numeric:
		return numeric.AppendBinary(dst, v.Bytes)
	case t.Kind == sql.Timetz:
		return datetime.DecodeTimetz(v.Bytes).AppendWire(dst)
	case t.Kind == sql.Inet, t.Kind == sql.CIDR:
		return network.Decode(v.Bytes).AppendBinary(dst, t.Kind)
	case t.Kind == sql.Bit, t.Kind == sql.Varbit:
		return appendBitsBinary(dst, v.Bytes)
	case t.Kind == sql.CharByte && len(v.Bytes) == 0:
		return append(dst, 0)
	}
	return append(dst, v.Bytes...)
}

func appendBinaryWord(dst []byte, k sql.Kind, w int64) []byte {
	switch k {
	case sql.Bool:
		return append(dst, byte(w))
	case sql.Int2:
		return binary.BigEndian.AppendUint16(dst, uint16(w))
	case sql.Float4:
		return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(sql.WordFloat(w))))
	case sql.Date:
		if datetime.IsFinite(w) {
			w -= datetime.PostgresEpoch
		}
		return binary.BigEndian.AppendUint32(dst, uint32(min(max(w, math.MinInt32), math.MaxInt32)))
	case sql.Timestamp, sql.Timestamptz:
		if datetime.IsFinite(w) {
			w -= datetime.PostgresEpoch * datetime.Day
		}
		return binary.BigEndian.AppendUint64(dst, uint64(w))
	case sql.Float8:
		if w<<1 == sql.FloatWord(math.NaN())<<1 {
			w &^= 1 // Go's NaN has this bit, and C's has not.
		}
		return binary.BigEndian.AppendUint64(dst, uint64(w))
	case sql.Int8, sql.Time:
		return binary.BigEndian.AppendUint64(dst, uint64(w))
	default:
		return binary.BigEndian.AppendUint32(dst, uint32(w))
	}
}
