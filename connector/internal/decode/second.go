package decode

import "github.com/weirdb/weir/connector/internal/jsonscan"

// A knownSecond is the last timestamp that was parsed for a column. In a busy
// stream the next mostly differs only in its fraction, and so needs no calendar.
type knownSecond struct {
	// start is the text up to the fraction, and suffix what follows its digits, such as an offset.
	start  [fractionAt]byte
	suffix []byte
	// digits is the length of the fraction, or zero if nothing is known.
	digits int
	// micros is the timestamp without its fraction.
	micros int64
}

const fractionAt = len("2006-01-02 15:04:05.")

// microsPerUnit holds what the last digit of a fraction counts, by the fraction's length.
var microsPerUnit = [...]int64{0, 100_000, 10_000, 1000, 100, 10, 1}

// remember notes what a text that beginsAsISO has been parsed to.
func (k *knownSecond) remember(text []byte, micros int64) {
	k.digits = 0
	if len(text) <= fractionAt || text[13] != ':' || text[16] != ':' || text[19] != '.' {
		return
	}
	if (text[10] != ' ' && text[10] != 'T') || !jsonscan.AllDigits(text[11:13]) || !jsonscan.AllDigits(text[14:16]) || !jsonscan.AllDigits(text[17:19]) {
		return
	}
	// Whether 24:00:00 or a leap second is valid depends on its fraction.
	if string(text[11:13]) == "24" || text[17] > '5' {
		return
	}
	fraction, digits := leadingDigits(text[fractionAt:])
	if digits >= len(microsPerUnit) {
		return
	}
	k.start, k.suffix = [fractionAt]byte(text), append(k.suffix[:0], text[fractionAt+digits:]...)
	k.digits, k.micros = digits, micros-fraction*microsPerUnit[digits]
}

// parse returns the timestamp of a text, if that is the known one with another fraction of the same length.
func (k *knownSecond) parse(text []byte) (micros int64, ok bool) {
	if k.digits == 0 || len(text) <= fractionAt || [fractionAt]byte(text) != k.start {
		return 0, false
	}
	fraction, digits := leadingDigits(text[fractionAt:])
	if digits != k.digits || string(text[fractionAt+digits:]) != string(k.suffix) {
		return 0, false
	}
	return k.micros + fraction*microsPerUnit[digits], true
}

// leadingDigits returns the count of the digits that a text begins with, and their number if they are few.
func leadingDigits(text []byte) (n int64, digits int) {
	for ; digits < len(text) && text[digits]-'0' <= 9; digits++ {
		n = 10*n + int64(text[digits]-'0')
	}
	return n, digits
}
