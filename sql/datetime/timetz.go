package datetime

import (
	"cmp"
	"encoding/binary"
	"time"

	"github.com/weirdb/weir/sql"
)

// A Timetz is a time of day on clocks that are Offset ahead of UTC, which is whole seconds.
//
// It is stored as its time in UTC, not wrapped around midnight, and then its seconds west of
// Greenwich, each with the sign's bit flipped. So values sort as their bytes do.
type Timetz struct{ Clock, Offset int64 }

// DecodeTimetz reads a stored timetz.
func DecodeTimetz(data []byte) Timetz {
	offset := -int64(int32(binary.BigEndian.Uint32(data[8:])^1<<31)) * Second
	return Timetz{int64(binary.BigEndian.Uint64(data)^1<<63) + offset, offset}
}

// Append appends the stored form.
func (t Timetz) Append(dst []byte) []byte {
	dst = binary.BigEndian.AppendUint64(dst, uint64(t.Clock-t.Offset)^1<<63)
	return binary.BigEndian.AppendUint32(dst, uint32(-t.Offset/Second)^1<<31)
}

// AppendText appends the text form.
func (t Timetz) AppendText(dst []byte) []byte {
	return AppendOffset(AppendTime(dst, t.Clock), t.Offset)
}

// AppendWire appends the wire protocol's binary form.
func (t Timetz) AppendWire(dst []byte) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(dst, uint64(t.Clock)), uint32(-t.Offset/Second))
}

// ParseWireTimetz reads the twelve bytes of the wire protocol's binary form.
func ParseWireTimetz(data []byte) (Timetz, error) {
	t := Timetz{int64(binary.BigEndian.Uint64(data)), -int64(int32(binary.BigEndian.Uint32(data[8:]))) * Second}
	switch {
	case t.Clock < 0 || t.Clock > Day:
		return t, sql.Errorf(sql.DatetimeFieldOverflow, "time out of range")
	case max(t.Offset, -t.Offset) >= (maxOffsetHours+1)*Hour:
		return t, sql.Errorf(sql.InvalidTimeZoneDisplacement, "time zone displacement out of range")
	}
	return t, nil
}

// Fit rounds t to the precision of its type.
func (t Timetz) Fit(typ sql.Type) Timetz {
	return Timetz{new(checked).roundMicros(t.Clock, typ), t.Offset}
}

// At returns the same moment on clocks that have another offset.
func (t Timetz) At(offset int64) Timetz { return Timetz{AddToTime(t.Clock, offset-t.Offset), offset} }

// ParseTimetz is the input function of timetz. A zone whose offset changes, be it named in the
// text or the clock's, has the offset of the date in the text, or else of today.
func ParseTimetz(text []byte, clock Clock) (Timetz, error) {
	r := reading{clock: clock, timeOnly: true}
	if err := r.read(string(text)); err != nil {
		return Timetz{}, describe(err, "time with time zone", text)
	}
	local, zone := r.time.total(new(checked)), cmp.Or(r.zone, clock.Zone, time.UTC)
	switch {
	case r.has(dateParts):
		return Timetz{local, r.offset + localOffset(r.civil.Date()*Day+local, zone)}, nil
	case IsFixed(zone):
		return Timetz{local, r.offset + Offset(0, zone)}, nil
	case clock.Now == nil:
		return Timetz{}, sql.Unsupported(`reading "%s" from data, where its offset from UTC depends on the date,`, string(text)).
			WithHint("Give the time an offset, such as +02.")
	}
	return TimetzToday(local, zone, clock.Now().UnixMicro()), nil
}

// TimetzToday gives a time of day the offset that it has in zone on the day of the instant now.
func TimetzToday(clock int64, zone *time.Location, now int64) Timetz {
	return Timetz{clock, localOffset(DateOf(now, zone)*Day+clock, zone)}
}

// ExtractTimetz returns a field of a timetz.
func ExtractTimetz(u Unit, t Timetz) (Part, error) {
	switch {
	case u <= Hours:
		return clockPart(u, t.Clock), nil
	case u == Epoch:
		return Part{whole: -t.Offset / Second, fraction: t.Clock, per: Second}, nil
	case u >= ZoneOffset:
		return offsetPart(u, t.Offset), nil
	}
	return Part{}, unsupportedUnit(u, sql.Timetz)
}
