package numeric

import (
	"bytes"
	"math/big"
	"strconv"

	"github.com/weirdb/weir/sql"
)

// A rounding says which way a value goes when digits are dropped.
type rounding int

const (
	halfAway rounding = iota
	towardZero
	up
	down
)

// step returns what to add to a truncated quotient, given the sign of the
// remainder and whether it is at least half of the divisor.
func (r rounding) step(sign int, half bool) int64 {
	if (r == halfAway && half) || (r == up && sign > 0) || (r == down && sign < 0) {
		return int64(sign)
	}
	return 0
}

// Round appends a rounded to scale digits, halves away from zero. A negative
// scale rounds to tens, hundreds and so on.
func Round(dst, a []byte, scale int) ([]byte, error) { return rescale(dst, a, scale, halfAway) }

// Trunc is Round toward zero.
func Trunc(dst, a []byte, scale int) ([]byte, error) { return rescale(dst, a, scale, towardZero) }

// Ceil appends the least integer not below a.
func Ceil(dst, a []byte) ([]byte, error) { return rescale(dst, a, 0, up) }

// Floor appends the greatest integer not above a.
func Floor(dst, a []byte) ([]byte, error) { return rescale(dst, a, 0, down) }

func rescale(dst, a []byte, scale int, mode rounding) ([]byte, error) {
	if ClassOf(a) != Finite {
		return append(dst, a...), nil
	}
	scale = min(max(scale, -maxIntegerDigits-1), MaxScale)
	if coef, from, ok := Scaled(a); ok && scale >= 0 {
		if coef, ok = rescaleSmall(coef, scale-from, mode); ok {
			return AppendScaled(dst, coef, scale), nil
		}
	}
	coef := new(big.Int)
	if drop := Big(coef, a) - scale; drop <= 0 {
		coef.Mul(coef, pow10Big(-drop))
	} else {
		unit := pow10Big(drop)
		_, rest := coef.QuoRem(coef, unit, new(big.Int))
		coef.Add(coef, big.NewInt(mode.step(rest.Sign(), rest.Lsh(rest, 1).CmpAbs(unit) >= 0)))
	}
	if scale < 0 {
		coef.Mul(coef, pow10Big(-scale))
	}
	return AppendBig(dst, coef, max(scale, 0))
}

func rescaleSmall(coef int64, shift int, mode rounding) (int64, bool) {
	switch {
	case shift >= 0:
		return shiftSmall(coef, shift)
	case -shift > maxSmallDigits:
		return 0, false
	}
	unit := pow10[-shift]
	rest := coef % unit
	sign := int(min(max(rest, -1), 1))
	return coef/unit + mode.step(sign, 2*magnitude(rest) >= uint64(unit)), true
}

// Fit appends a rounded and checked for t's precision and scale. The value may
// lie in dst's spare capacity.
func Fit(dst, a []byte, t sql.Type) ([]byte, error) {
	precision, scale, ok := t.PrecisionScale()
	switch class := ClassOf(a); {
	case !ok || class == NaN:
		return append(dst, a...), nil
	case class != Finite:
		return dst, fieldOverflow(precision, scale, "cannot hold an infinite value")
	}
	if coef, own, small := Scaled(a); small && own == scale && countDigits(magnitude(coef)) <= precision {
		return append(dst, a...), nil
	}
	out, err := Round(dst, a, scale)
	if err != nil {
		return dst, err
	}
	if rounded := out[len(dst):]; Sign(rounded) != 0 && integerDigits(rounded) > precision-scale {
		if precision == scale {
			return dst, fieldOverflow(precision, scale, "must round to an absolute value less than 1")
		}
		return dst, fieldOverflow(precision, scale,
			"must round to an absolute value less than 10^"+strconv.Itoa(precision-scale))
	}
	return out, nil
}

func fieldOverflow(precision, scale int, rule string) error {
	return sql.Errorf(sql.NumericValueOutOfRange, "numeric field overflow").
		WithDetail("A field with precision %d, scale %d %s.", precision, scale, rule)
}

// integerDigits returns the n for which 10^(n-1) <= |a| < 10^n; a is finite and not zero.
func integerDigits(a []byte) int {
	if coef, scale, ok := Scaled(a); ok {
		return countDigits(magnitude(coef)) - scale
	}
	coef := new(big.Int)
	scale := Big(coef, a)
	return countBigDigits(coef) - scale
}

// Exponent returns the power of ten of a finite value's first digit; zero for zero.
func Exponent(a []byte) int {
	if Sign(a) == 0 {
		return 0
	}
	return integerDigits(a) - 1
}

// MinScale returns the least scale that shows the finite value a exactly.
func MinScale(a []byte) int {
	var buf [smallText]byte
	digits := appendDigits(buf[:0], a)
	if len(digits) == 0 {
		return 0
	}
	return max(Scale(a)-(len(digits)-len(bytes.TrimRight(digits, "0"))), 0)
}
