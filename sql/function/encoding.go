package function

import (
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

func init() {
	for name, newHash := range map[string]func() hash.Hash{
		"sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	} {
		register(byteaSection, def(name+"(bytea) bytea", digest(newHash)))
	}
	md5Hex := appendAlways(func(dst, b []byte) []byte {
		sum := md5.Sum(b)
		return hex.AppendEncode(dst, sum[:])
	})
	register("Strings", def("md5(text) text", md5Hex))
	register(byteaSection,
		def("md5(bytea) text", md5Hex),
		def("encode(bytea, text) text", append2(encodeBytes)),
		def("decode(text, text) bytea", append2(decodeBytes)),
	)
}

func digest(newHash func() hash.Hash) kernel {
	return infallible(call1(func(c *Call, b []byte) ([]byte, error) {
		h := stateOf[hash.Hash](c)
		if *h == nil {
			*h = newHash()
		}
		(*h).Reset()
		(*h).Write(b)
		return (*h).Sum(c.Buffer()), nil
	}))
}

func unknownFormat(format []byte) error {
	return sql.Errorf(sql.InvalidParameterValue, `unrecognized encoding: "%s"`, format)
}

func encodeBytes(dst, b, format []byte) ([]byte, error) {
	const base64Line = 57 // bytes that make 76 characters
	switch strings.ToLower(string(format)) {
	case "hex":
		return hex.AppendEncode(dst, b), nil
	case "base64":
		for line := range slices.Chunk(b, base64Line) {
			if dst = base64.StdEncoding.AppendEncode(dst, line); len(line) == base64Line {
				dst = append(dst, '\n')
			}
		}
		return dst, nil
	case "escape":
		for _, c := range b {
			switch {
			case c == 0 || c >= utf8.RuneSelf:
				dst = fmt.Appendf(dst, `\%03o`, c)
			case c == '\\':
				dst = append(dst, c, c)
			default:
				dst = append(dst, c)
			}
		}
		return dst, nil
	}
	return nil, unknownFormat(format)
}

func decodeBytes(dst, s, format []byte) ([]byte, error) {
	switch strings.ToLower(string(format)) {
	case "hex":
		return codec.ParseHex(dst, s)
	case "base64":
		dst, err := base64.StdEncoding.AppendDecode(dst, bytes.Join(bytes.Fields(s), nil))
		if err != nil {
			return nil, sql.Errorf(sql.InvalidParameterValue, "invalid base64 sequence")
		}
		return dst, nil
	case "escape":
		return codec.ParseEscaped(dst, s)
	}
	return nil, unknownFormat(format)
}
