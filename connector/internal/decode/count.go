package decode

import (
	"math/bits"
	"strconv"
	"time"

	"github.com/weirdb/weir/connector/internal/jsonscan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/numeric"
)

// A count is a decimal number of some unit of time.
type count struct {
	raw []byte
	// natural is the number if it is a jsonscan.Natural, as nearly all are, and else negative.
	natural int64
}

func countOf(raw []byte) count {
	var t jsonscan.Token
	t.Scan(raw, 0)
	if t.Kind != jsonscan.Natural || t.End != len(raw) {
		return count{raw, -1}
	}
	return count{raw, t.Number}
}

// inDays returns about how many days the count is. It is zero if raw is no number.
func (c count) inDays(unit time.Duration) float64 {
	n := float64(c.natural)
	if c.natural < 0 {
		n, _ = strconv.ParseFloat(string(c.raw), 64)
	}
	return n * (float64(unit) / float64(day))
}

// infinity looks the count up among some that stand for the infinities, none of which is below 9e15.
func (c count) infinity(infinite map[string]int64) (_ int64, ok bool) {
	if c.natural >= 0 && c.natural < 9e15 {
		return 0, false
	}
	infinity, ok := infinite[string(c.raw)]
	return infinity, ok
}

// micros converts a count of units exactly, and rounds to microseconds.
func (d *Decoder) micros(c count, unit time.Duration) (_ int64, err error) {
	if c.natural >= 0 && unit >= time.Microsecond {
		high, low := bits.Mul64(uint64(c.natural), uint64(unit.Microseconds()))
		if high == 0 && int64(low) >= 0 {
			return int64(low), nil
		}
	}
	if d.octets, err = numeric.Parse(d.octets[:0], c.raw); err != nil {
		return 0, err
	}
	d.name = numeric.AppendScaled(d.name[:0], int64(unit), 3)
	if unit >= time.Microsecond {
		d.name = numeric.AppendInt(d.name[:0], unit.Microseconds())
	}
	size := len(d.octets)
	if d.octets, err = numeric.Mul(d.octets, d.octets[:size:size], d.name); err != nil {
		return 0, err
	}
	return numeric.Int(d.octets[size:], sql.Int8)
}
