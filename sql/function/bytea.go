package function

import (
	"bytes"
	"math"
	"math/bits"

	"github.com/weirdb/weir/sql"
)

const byteaSection = "Binary strings"

func init() {
	for _, name := range []string{"substr", "substring"} {
		register(byteaSection,
			def(name+"(bytea, int4) bytea", pure2(bytesFrom)),
			def(name+"(bytea, int4, int4) bytea", try3(subBytes)))
	}
	for name, side := range map[string]sides{"btrim": leading | trailing, "ltrim": leading, "rtrim": trailing} {
		register(byteaSection, def(name+"(bytea, bytea) bytea", infallible(call2(side.trimBytes))))
	}
	register(byteaSection,
		def("||(bytea, bytea) bytea", call2(concatenate)).safe(),
		def("length(bytea) int4", pure1(byteLength)),
		def("octet_length(bytea) int4", pure1(byteLength)),
		def("bit_length(bytea) int4", try1(bitLength)),
		def("bit_count(bytea) int8", pure1(countBits)),
		def("position(bytea, bytea) int4", pure2(func(b, part []byte) int64 { return int64(bytes.Index(b, part) + 1) })),
		def("overlay(bytea, bytea, int4) bytea", values(overlayBytes)),
		def("overlay(bytea, bytea, int4, int4) bytea", values(overlayBytes)),
		def("get_byte(bytea, int4) int4", try2(bitField(8).get)),
		def("get_bit(bytea, int8) int4", try2(bitField(1).get)),
		def("set_byte(bytea, int4, int4) bytea", append3(bitField(8).set)),
		def("set_bit(bytea, int8, int4) bytea", append3(bitField(1).set)),
	)
}

// bytesFrom returns b from a position, counted from one, on.
func bytesFrom(b []byte, from int64) []byte { return b[min(max(from-1, 0), int64(len(b))):] }

func subBytes(b []byte, from, length int64) ([]byte, error) {
	if length < 0 {
		return nil, errSubstringLength
	}
	return bytesFrom(b[:len(b)-len(bytesFrom(b, from+length))], from), nil
}

func (side sides) trimBytes(c *Call, b, set []byte) ([]byte, error) {
	for side&leading != 0 && len(b) > 0 && bytes.IndexByte(set, b[0]) >= 0 {
		c.Meter.Work(rowWork + len(set)/searchSpeed)
		b = b[1:]
	}
	for side&trailing != 0 && len(b) > 0 && bytes.IndexByte(set, b[len(b)-1]) >= 0 {
		c.Meter.Work(rowWork + len(set)/searchSpeed)
		b = b[:len(b)-1]
	}
	return b, nil
}

func countBits(b []byte) (n int64) {
	for _, c := range b {
		n += int64(bits.OnesCount8(c))
	}
	return n
}

func overlayBytes(c *Call, args []sql.Value) ([]byte, error) {
	b, from, length := args[0].Bytes, args[2].Word, int64(len(args[1].Bytes))
	if len(args) > 3 {
		length = args[3].Word
	}
	head, err := subBytes(b, 1, from-1)
	if err == nil && from+length > math.MaxInt32 {
		err = width4.overflow
	}
	return append(append(append(c.Buffer(), head...), args[1].Bytes...), bytesFrom(b, from+length)...), err
}

// A bitField is the width, 1 or 8, of the fields that a bytea is seen as, low bits first.
type bitField int64

func (w bitField) get(b []byte, i int64) (int64, error) {
	if count := 8 / int64(w) * int64(len(b)); i < 0 || i >= count {
		return 0, sql.Errorf(sql.ArraySubscriptError, "index %d out of valid range, 0..%d", i, count-1)
	}
	bit := i * int64(w)
	return int64(b[bit/8]>>(bit%8)) & (1<<w - 1), nil
}

func (w bitField) set(dst, b []byte, i, value int64) ([]byte, error) {
	old, err := w.get(b, i)
	if err != nil {
		return nil, err
	}
	if w == 1 && value&^1 != 0 {
		return nil, sql.Errorf(sql.InvalidParameterValue, "new bit must be 0 or 1")
	}
	dst = append(dst, b...)
	bit := i * int64(w)
	dst[bit/8] ^= byte(old^value) << (bit % 8)
	return dst, nil
}
