package network

import (
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/weirdb/weir/sql"
)

// The sizes of a macaddr and a macaddr8.
const (
	macSize  = 6
	mac8Size = 8
)

const (
	spaces    = " \t\n\r\v\f"
	hexDigits = "0123456789abcdefABCDEF"
)

// macLayouts lists the spellings of a macaddr. An x is a number of any length, and a 2 one of at most two digits.
var macLayouts = []string{"x:x:x:x:x:x", "x-x-x-x-x-x", "222:222", "222-222", "22.22.22", "22-22-22", "222222"}

// ParseMAC is the input function of macaddr. It appends the value to dst.
func ParseMAC(dst, text []byte) ([]byte, error) {
	for _, layout := range macLayouts {
		numbers, ok := cutNumbers(string(text), layout)
		if !ok {
			continue
		}
		for _, digits := range numbers {
			octet, err := strconv.ParseUint(digits, 16, 8)
			if err != nil {
				return dst, sql.Errorf(sql.NumericValueOutOfRange, `invalid octet value in "macaddr" value: "%s"`, string(text))
			}
			dst = append(dst, byte(octet))
		}
		return dst, nil
	}
	return dst, syntaxError(sql.MACAddr, text)
}

// cutNumbers returns the digits of each number of a layout, and reports whether the text follows it.
func cutNumbers(text, layout string) (numbers [macSize]string, ok bool) {
	count := 0
	for _, field := range layout {
		if field != 'x' && field != '2' {
			if text, ok = strings.CutPrefix(text, string(field)); !ok {
				return numbers, false
			}
			continue
		}
		text = strings.TrimLeft(text, spaces)
		size := len(text) - len(strings.TrimLeft(text, hexDigits))
		if field == '2' {
			size = min(size, 2)
		}
		if size == 0 {
			return numbers, false
		}
		numbers[count], text = text[:size], text[size:]
		count++
	}
	return numbers, strings.TrimLeft(text, spaces) == ""
}

// ParseMAC8 is the input function of macaddr8. It reads six or eight pairs of digits, any of which
// may be followed by the same separator, and appends the value to dst.
func ParseMAC8(dst, text []byte) ([]byte, error) {
	rest := strings.Trim(string(text), spaces)
	separator := ""
	if i := strings.IndexAny(rest, ":-."); i >= 0 {
		separator = rest[i : i+1]
	}
	octets := make([]byte, 0, mac8Size)
	for len(rest) >= 2 && len(octets) < mac8Size {
		octet, err := strconv.ParseUint(rest[:2], 16, 8)
		if err != nil {
			break
		}
		octets, rest = append(octets, byte(octet)), strings.TrimPrefix(rest[2:], separator)
	}
	switch {
	case rest == "" && len(octets) == macSize:
		return WidenMAC(dst, octets), nil
	case rest == "" && len(octets) == mac8Size:
		return append(dst, octets...), nil
	}
	return dst, syntaxError(sql.MACAddr8, text)
}

// AppendMAC is the output function of macaddr and macaddr8.
func AppendMAC(dst, mac []byte) []byte {
	for i := range mac {
		if i > 0 {
			dst = append(dst, ':')
		}
		dst = hex.AppendEncode(dst, mac[i:i+1])
	}
	return dst
}

// macFiller stands in the middle of a macaddr8 that was made from a macaddr.
const macFiller = "\xff\xfe"

// WidenMAC appends a macaddr as a macaddr8.
func WidenMAC(dst, mac []byte) []byte {
	return append(append(append(dst, mac[:3]...), macFiller...), mac[3:]...)
}

// NarrowMAC undoes WidenMAC.
func NarrowMAC(dst, mac []byte) ([]byte, error) {
	if string(mac[3:5]) != macFiller {
		return dst, sql.Errorf(sql.NumericValueOutOfRange, "macaddr8 data out of range to convert to macaddr").
			WithHint("Only an address whose fourth and fifth bytes are FF and FE can be converted.")
	}
	return append(append(dst, mac[:3]...), mac[5:]...), nil
}
