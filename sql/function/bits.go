package function

import (
	"bytes"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// A bit string is held as its digits, so many of its functions are those of bytea.
func init() {
	register("Bit strings",
		def("||(varbit, varbit) varbit", call2(concatenate)).safe(),
		def("&(bit, bit) bit", append2(AndBits)),
		def("|(bit, bit) bit", append2(OrBits)),
		def("#(bit, bit) bit", append2(XorBits)),
		def("~(bit) bit", appendAlways(func(dst, a []byte) []byte { return combineBytes(dst, a, a, func(x, _ byte) byte { return x ^ 1 }) })),
		def("<<(bit, int4) bit", append2(shiftBits)).safe(),
		def(">>(bit, int4) bit", append2(func(dst, a []byte, n int64) ([]byte, error) { return shiftBits(dst, a, -n) })).safe(),
		def("length(bit) int4", pure1(byteLength)),
		def("bit_length(bit) int4", pure1(byteLength)),
		def("octet_length(bit) int4", pure1(func(a []byte) int64 { return int64(len(a)+7) / 8 })),
		def("bit_count(bit) int8", pure1(func(a []byte) int64 { return int64(bytes.Count(a, []byte("1"))) })),
		def("position(bit, bit) int4", pure2(bitPosition)),
		def("substring(bit, int4) bit", pure2(bytesFrom)),
		def("substring(bit, int4, int4) bit", try3(subBytes)),
		def("overlay(bit, bit, int4) bit", values(overlayBytes)),
		def("overlay(bit, bit, int4, int4) bit", values(overlayBytes)),
		def("get_bit(bit, int4) int4", try2(getBit)),
		def("set_bit(bit, int4, int4) bit", append3(setBit)),
		cast("bit", "varbit", Implicit, relabel),
		cast("varbit", "bit", Implicit, relabel),
	)
	for _, w := range widths[1:] {
		register("Bit strings", cast(w.name, "bit", Explicit, infallible(call1(integerToBits))), cast("bit", w.name, Explicit, try1(w.fromBits)))
	}
}

// AndBits appends the bits that two bit strings both have.
func AndBits(dst, a, b []byte) ([]byte, error) {
	return combineBits(dst, a, b, "AND", func(x, y byte) byte { return x & y })
}

// OrBits appends the bits that either of two bit strings has.
func OrBits(dst, a, b []byte) ([]byte, error) {
	return combineBits(dst, a, b, "OR", func(x, y byte) byte { return x | y })
}

// XorBits appends the bits in which two bit strings differ.
func XorBits(dst, a, b []byte) ([]byte, error) {
	return combineBits(dst, a, b, "XOR", func(x, y byte) byte { return x ^ y | '0' })
}

func combineBits(dst, a, b []byte, verb string, f func(x, y byte) byte) ([]byte, error) {
	if len(a) != len(b) {
		return nil, sql.Errorf(sql.StringDataLengthMismatch, "cannot %s bit strings of different sizes", verb)
	}
	return combineBytes(dst, a, b, f), nil
}

// shiftBits moves the bits to the left, or to the right by a negative count, and keeps the length.
func shiftBits(dst, a []byte, count int64) ([]byte, error) {
	lost := int(min(max(count, -count), int64(len(a))))
	if count < 0 {
		return append(codec.AppendLowBits(dst, 0, lost), a[:len(a)-lost]...), nil
	}
	return codec.AppendLowBits(append(dst, a[lost:]...), 0, lost), nil
}

func bitPosition(a, part []byte) int64 {
	if len(a) == 0 {
		return 0
	}
	return int64(bytes.Index(a, part) + 1)
}

func getBit(a []byte, i int64) (int64, error) {
	if i < 0 || i >= int64(len(a)) {
		return 0, sql.Errorf(sql.ArraySubscriptError, "bit index %d out of valid range (0..%d)", i, len(a)-1)
	}
	return int64(a[i] & 1), nil
}

func setBit(dst, a []byte, i, value int64) ([]byte, error) {
	if _, err := getBit(a, i); err != nil {
		return nil, err
	}
	if value&^1 != 0 {
		return nil, sql.Errorf(sql.InvalidParameterValue, "new bit must be 0 or 1")
	}
	return append(append(append(dst, a[:i]...), '0'+byte(value)), a[i+1:]...), nil
}

// integerToBits is the one cast that needs its target's modifier, since it keeps the last bits and not the first.
func integerToBits(c *Call, n int64) ([]byte, error) {
	return codec.AppendLowBits(c.Buffer(), n, max(int(c.Type.Typmod()), 1)), nil
}

func (w *width) fromBits(a []byte) (n int64, _ error) {
	if len(a) > w.bits {
		return 0, w.overflow
	}
	for _, digit := range a {
		n = n<<1 | int64(digit&1)
	}
	return w.wrap(n), nil
}
