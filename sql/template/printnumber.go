package template

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/numeric"
)

const (
	romanWidth = 15
	maxRoman   = 3999
)

// AppendNumeric appends a numeric value.
func (n *Number) AppendNumeric(dst, a []byte) (_ []byte, err error) {
	switch {
	case n.has["EEEE"] && numeric.ClassOf(a) != numeric.Finite:
		return n.appendNoExponent(dst), nil
	case n.has["EEEE"]:
		return n.appendExponent(dst, a)
	case n.has["RN"]:
		whole, err := numeric.Int(a, sql.Int4)
		return n.appendRoman(dst, float64(whole)), err
	case n.shift > 0:
		if a, err = scaleBy(a, n.shift); err != nil {
			return dst, err
		}
	}
	var buf, text [32]byte
	rounded, err := numeric.Round(buf[:0], a, n.places)
	return n.appendDigits(dst, numeric.AppendText(text[:0], rounded), n.places), err
}

// AppendInt appends an Int4 or Int8, which must still be one after V has shifted it.
func (n *Number) AppendInt(dst []byte, i int64, k sql.Kind) ([]byte, error) {
	var buf [16]byte
	if n.shift > 0 && !n.has["RN"] {
		shifted, err := scaleBy(numeric.AppendInt(buf[:0], cmp.Or(i, 1)), n.shift)
		if err == nil {
			_, err = numeric.Int(shifted, k)
		}
		if err != nil {
			return dst, err
		}
	}
	return n.AppendNumeric(dst, numeric.AppendInt(buf[:0], i))
}

// scaleBy returns a × 10^exponent.
func scaleBy(a []byte, exponent int) ([]byte, error) {
	factor, err := numeric.Parse(nil, fmt.Appendf(nil, "1e%d", exponent))
	if err != nil {
		return nil, err
	}
	return numeric.Mul(nil, a, factor)
}

// AppendFloat appends a Float4 or Float8, with no more digits than it holds.
func (n *Number) AppendFloat(dst []byte, f float64, k sql.Kind) []byte {
	finite := math.Abs(f) <= math.MaxFloat64
	switch {
	case n.has["EEEE"] && !finite:
		return n.appendNoExponent(dst)
	case n.has["EEEE"]:
		return fmt.Appendf(dst, "% .*e", n.places, f)
	case n.has["RN"]:
		return n.appendRoman(dst, math.RoundToEven(f))
	}
	digits := 15
	if f *= math.Pow10(n.shift); k == sql.Float4 {
		f, digits = float64(float32(f)), 6
	}
	spell := func(places int) []byte {
		if math.Abs(f) <= math.MaxFloat64 {
			return strconv.AppendFloat(nil, f, 'f', places, 64)
		}
		return numeric.AppendText(nil, numeric.AppendFloat(nil, f, k))
	}
	places := max(min(n.places, digits-len(bytes.TrimPrefix(spell(0), []byte("-")))), 0)
	return n.appendDigits(dst, spell(places), places)
}

func (n *Number) appendNoExponent(dst []byte) []byte {
	return appendRepeated(append(appendRepeated(append(dst, ' '), '#', n.whole), '.'), '#', n.places+4)
}

func (n *Number) appendExponent(dst, a []byte) ([]byte, error) {
	exponent := numeric.Exponent(a)
	// Dividing by a power of ten could overflow, so the point is moved in the text. Rounding needs one digit more than is shown.
	digits := bytes.TrimLeft(bytes.ReplaceAll(numeric.AppendText(nil, a), []byte("."), nil), "-0")
	digits = digits[:min(len(digits), n.places+2)]
	sign := strings.Repeat("-", max(-numeric.Sign(a), 0))
	mantissa, err := numeric.Parse(nil, fmt.Appendf(nil, "%s0.%s0e1", sign, digits))
	if err == nil {
		mantissa, err = numeric.Round(nil, mantissa, n.places)
	}
	if numeric.Sign(mantissa) >= 0 {
		dst = append(dst, ' ')
	}
	return fmt.Appendf(numeric.AppendText(dst, mantissa), "e%+03d", exponent), err
}

func (n *Number) appendRoman(dst []byte, whole float64) []byte {
	word := strings.Repeat("#", romanWidth)
	if whole >= 1 && whole <= maxRoman {
		word = roman(int(whole))
	}
	for _, p := range n.patterns {
		switch p.keyword {
		case "":
			dst = append(dst, p.text...)
		case "RN":
			if !n.has["FM"] {
				dst = appendRepeated(dst, ' ', romanWidth-len(word))
			}
			dst = appendCased(dst, word, p.text)
		}
	}
	return dst
}

// A layout sets a number's digits into the positions of a template: one for
// each 9 and 0, and one for the point.
type layout struct {
	*Number
	out    []byte
	digits []byte
	sign   byte
	// blanks is the number of positions before the first digit.
	blanks int
	// last is the index of the last digit that FM keeps, or -1 for all.
	last int
	// end is the number of the position that a trailing sign follows.
	end int

	position, next int
	// signDue is set until the sign has been written, if it precedes the digits.
	signDue, brackets, trailingSign bool
	// inDigits is set when the last position showed a digit.
	inDigits, tight bool
}

// appendDigits appends the number that text spells with the given places.
func (n *Number) appendDigits(dst, text []byte, places int) []byte {
	l := layout{Number: n, out: dst, sign: '+', last: -1, tight: n.has["FM"]}
	if text[0] == '-' {
		l.sign, text = '-', text[1:]
	}
	whole := n.whole + n.shift
	before, _, _ := bytes.Cut(text, []byte("."))
	if l.digits, l.blanks = text, whole-len(before); l.blanks < 0 {
		l.digits, l.blanks = appendRepeated(append(appendRepeated(nil, '#', whole), '.'), '#', places), 0
	}
	l.planSign()
	if point := bytes.IndexByte(l.digits, '.'); l.tight && n.has["."] && point >= 0 {
		l.last = max(len(bytes.TrimRight(l.digits, "0"))-1, min(n.lastZero-l.blanks, len(l.digits)-1))
	}
	if l.end = whole + places - 1; l.signDue || l.blanks > 0 {
		l.end++
	}
	if n.has["."] {
		l.end++
	}
	for _, p := range n.patterns {
		if !l.write(p, places) {
			break
		}
	}
	return l.out
}

func (l *layout) planSign() {
	if l.has["PL"] || l.has["MI"] || l.has["SG"] {
		l.signDue = !l.has["MI"] && !l.has["SG"]
		return
	}
	l.brackets = l.has["PR"] && (l.sign == '-' || !l.tight)
	l.signDue = l.sign == '-' || !l.tight || l.has["S"]
	l.trailingSign = l.has["S"] && (l.signAfter < 0 || l.signAfter == l.whole+l.shift)
}

// write reports false when a position finds no digit left.
func (l *layout) write(p numberPattern, places int) bool {
	switch p.keyword {
	case "":
		l.out = append(l.out, p.text...)
	case "9", "0", ".":
		return l.writePosition(p.keyword == "0", places)
	case ",":
		l.writeIf(l.inDigits, ',')
	case "L":
		l.out = append(l.out, ' ')
	case "MI":
		l.writeIf(l.sign == '-', '-')
	case "PL":
		l.writeIf(l.sign == '+', '+')
	case "SG":
		l.out = append(l.out, l.sign)
	case "TH":
		if isDigit(l.digits[0]) && l.sign == '+' && !l.has["."] {
			l.out = appendCased(l.out, ordinalSuffix(l.digits), p.text)
		}
	}
	return true
}

// writeIf writes c, or else a space, which FM leaves out.
func (l *layout) writeIf(shown bool, c byte) {
	if shown {
		l.out = append(l.out, c)
	} else if !l.tight {
		l.out = append(l.out, ' ')
	}
}

func (l *layout) writePosition(zero bool, places int) bool {
	// The zero of 0.5 is blank, unless FM would then leave only a point.
	blankZero := !l.padded && l.next == 0 && l.digits[0] == '0' && places > 0
	onlyPoint := l.last >= 0 && l.digits[l.last] == '.'
	zeroFill := l.padded && l.position >= l.firstZero
	if l.signDue && !l.trailingSign && (l.position >= l.blanks || zeroFill) && (!blankZero || onlyPoint) {
		l.writeLeadingSign()
	}
	l.inDigits = false
	switch {
	case l.position < l.blanks:
		l.inDigits = zeroFill
		l.writeIf(zeroFill, '0')
	case l.last >= 0 && l.next > l.last && !zero:
		l.next++
	case l.next >= len(l.digits):
		return false
	case blankZero:
		l.writeIf(onlyPoint, '0')
		l.next++
	default:
		l.out, l.inDigits = append(l.out, l.digits[l.next]), l.digits[l.next] != '.'
		l.next++
	}
	if l.position++; l.position == l.end && l.last != l.next {
		l.writeTrailingSign()
	}
	return true
}

func (l *layout) writeLeadingSign() {
	l.signDue = false
	if l.brackets {
		l.writeIf(l.sign == '-', '<')
	} else {
		l.writeIf(l.sign == '-' || l.has["S"], l.sign)
	}
}

func (l *layout) writeTrailingSign() {
	if l.brackets && !l.signDue {
		l.writeIf(l.sign == '-', '>')
	} else if l.trailingSign {
		l.out = append(l.out, l.sign)
	}
}
