package datetime

import (
	"strconv"
	"time"
)

// AppendDate appends a date's text form.
func AppendDate(dst []byte, date int64) []byte {
	if !IsFinite(date) {
		return appendInfinity(dst, date < 0)
	}
	c := CivilOf(date)
	return appendEra(appendCivil(dst, c), c)
}

// AppendTime appends a time's text form. It also serves for longer spans.
func AppendTime(dst []byte, clock int64) []byte {
	u := magnitude(clock)
	return appendMinutes(AppendPadded(dst, int64(u/uint64(Hour)), 2), u)
}

// appendMinutes appends what follows the hours of a span of u microseconds.
func appendMinutes(dst []byte, u uint64) []byte {
	dst = appendPair(append(dst, ':'), int(u/uint64(Minute)%60))
	return appendFraction(appendPair(append(dst, ':'), int(u/uint64(Second)%60)), u)
}

// appendFraction appends the fraction of a second that u microseconds have, if any.
func appendFraction(dst []byte, u uint64) []byte {
	if fraction := u % uint64(Second); fraction != 0 {
		dst = AppendPadded(append(dst, '.'), int64(fraction), 6)
		for dst[len(dst)-1] == '0' {
			dst = dst[:len(dst)-1]
		}
	}
	return dst
}

// AppendTimestamp appends the text form of a timestamp without time zone.
func AppendTimestamp(dst []byte, ts int64) []byte { return appendTimestamp(dst, ts, nil, false) }

// AppendTimestamptz appends the text form of an instant as seen in zone.
func AppendTimestamptz(dst []byte, ts int64, zone *time.Location) []byte {
	offset := Offset(ts, zone)
	return appendTimestamp(dst, ts, &offset, false)
}

// AppendISOTimestamp is AppendTimestamp in the ISO 8601 form that JSON uses.
func AppendISOTimestamp(dst []byte, ts int64) []byte { return appendTimestamp(dst, ts, nil, true) }

// AppendISOTimestamptz is AppendTimestamptz in the ISO 8601 form that JSON uses.
func AppendISOTimestamptz(dst []byte, ts int64, zone *time.Location) []byte {
	return AppendISOTimestampAt(dst, ts, Offset(ts, zone))
}

// AppendISOTimestampAt is AppendISOTimestamptz for a zone's offset.
func AppendISOTimestampAt(dst []byte, ts, offset int64) []byte {
	return appendTimestamp(dst, ts, &offset, true)
}

func appendTimestamp(dst []byte, ts int64, offset *int64, iso bool) []byte {
	if !IsFinite(ts) {
		return appendInfinity(dst, ts < 0)
	}
	if offset != nil {
		ts += *offset
	}
	separator := byte(' ')
	if iso {
		separator = 'T'
	}
	date, clock := Split(ts)
	c := CivilOf(date)
	dst = AppendTime(append(appendCivil(dst, c), separator), clock)
	switch {
	case offset != nil && iso:
		dst = AppendISOOffset(dst, *offset)
	case offset != nil:
		dst = AppendOffset(dst, *offset)
	}
	return appendEra(dst, c)
}

// AppendISOOffset is AppendOffset, but always has the minutes.
func AppendISOOffset(dst []byte, offset int64) []byte {
	dst = AppendOffset(dst, offset)
	if offset%Hour == 0 {
		return append(dst, ":00"...)
	}
	return dst
}

// AppendOffset appends a zone's offset: hours, then minutes and seconds if it has them.
func AppendOffset(dst []byte, offset int64) []byte {
	sign := byte('+')
	if offset < 0 {
		sign, offset = '-', -offset
	}
	dst = AppendPadded(append(dst, sign), offset/Hour, 2)
	if offset%Hour != 0 {
		dst = appendPair(append(dst, ':'), int(offset/Minute%60))
	}
	if offset%Minute != 0 {
		dst = appendPair(append(dst, ':'), int(offset/Second%60))
	}
	return dst
}

// AppendText appends the interval's text form.
func (iv Interval) AppendText(dst []byte) []byte {
	if sign := iv.Infinite(); sign != 0 {
		return appendInfinity(dst, sign < 0)
	}
	start, afterNegative := len(dst), false
	// A positive part shows its sign only after a negative one.
	appendSign := func(n int64) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if n < 0 {
			dst = append(dst, '-')
		} else if afterNegative {
			dst = append(dst, '+')
		}
		afterNegative = n < 0
	}
	for i, n := range [...]int32{iv.Months / 12, iv.Months % 12, iv.Days} {
		if n == 0 {
			continue
		}
		appendSign(int64(n))
		dst = strconv.AppendUint(dst, magnitude(int64(n)), 10)
		dst = append(dst, [...]string{" year", " mon", " day"}[i]...)
		if n != 1 {
			dst = append(dst, 's')
		}
	}
	if iv.Micros != 0 || len(dst) == start {
		appendSign(iv.Micros)
		dst = AppendTime(dst, iv.Micros)
	}
	return dst
}

func (iv Interval) String() string { return string(iv.AppendText(nil)) }

// AppendPadded appends n with zeros before it, up to width digits after any sign.
func AppendPadded(dst []byte, n int64, width int) []byte {
	switch {
	case width == 2 && uint64(n) < 100:
		return appendPair(dst, int(n))
	case width == 4 && uint64(n) < 10000:
		return appendPair(appendPair(dst, int(n/100)), int(n%100))
	case n < 0:
		dst = append(dst, '-')
	}
	var buf [20]byte
	digits := strconv.AppendUint(buf[:0], magnitude(n), 10)
	for range width - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

func appendPair(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }

func appendCivil(dst []byte, c Civil) []byte {
	year, _ := c.EraYear()
	dst = append(AppendPadded(dst, int64(year), 4), '-')
	return appendPair(append(appendPair(dst, c.Month), '-'), c.Day)
}

func appendEra(dst []byte, c Civil) []byte {
	if c.Year <= 0 {
		return append(dst, " BC"...)
	}
	return dst
}

func appendInfinity(dst []byte, negative bool) []byte {
	if negative {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

func magnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}
