package function

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

func init() {
	register(byteaSection,
		def("convert_from(bytea, name) text", call2(func(c *Call, b, from []byte) ([]byte, error) { return convert(c, b, from, utf8Name) })),
		def("convert_to(text, name) bytea", call2(func(c *Call, s, to []byte) ([]byte, error) { return convert(c, s, utf8Name, to) })),
		def("convert(bytea, name, name) bytea", call3(convert)),
		def("length(bytea, name) int4", call2(func(c *Call, b, from []byte) (int64, error) {
			text, err := convert(c, b, from, utf8Name)
			return characters(text), err
		})),
	)
	register(catalogSection,
		def("getdatabaseencoding() name", call0(func(*Call) ([]byte, error) { return utf8Name, nil })).stable(),
		def("pg_char_to_encoding(name) int4", pure1(func(name []byte) int64 { return int64(charsetNumber(name)) })).stable(),
		def("pg_encoding_to_char(int4) name", pure1(charsetName)).stable(),
	)
}

var utf8Name = []byte(encodingName)

// charsetNames lists PostgreSQL's character sets, each at its number.
var charsetNames = strings.Fields(`SQL_ASCII EUC_JP EUC_CN EUC_KR EUC_TW EUC_JIS_2004 UTF8 MULE_INTERNAL
	LATIN1 LATIN2 LATIN3 LATIN4 LATIN5 LATIN6 LATIN7 LATIN8 LATIN9 LATIN10 WIN1256 WIN1258 WIN866 WIN874 KOI8R
	WIN1251 WIN1252 ISO_8859_5 ISO_8859_6 ISO_8859_7 ISO_8859_8 WIN1250 WIN1253 WIN1254 WIN1255 WIN1257 KOI8U
	SJIS BIG5 GBK UHC GB18030 JOHAB SHIFT_JIS_2004`)

// charsetSpelling brings the ways to write a name to one.
var charsetSpelling = strings.NewReplacer("-", "", "_", "", " ", "", "WINDOWS", "WIN")

var charsetSynonyms = map[string]string{
	"UNICODE": "UTF8", "KOI8": "KOI8R", "WIN": "WIN1251", "ALT": "WIN866", "SHIFTJIS": "SJIS",
	"ISO88591": "LATIN1", "ISO88592": "LATIN2", "ISO88593": "LATIN3", "ISO88594": "LATIN4", "ISO88599": "LATIN5",
	"ISO885910": "LATIN6", "ISO885913": "LATIN7", "ISO885914": "LATIN8", "ISO885915": "LATIN9", "ISO885916": "LATIN10",
}

// singleByteCharsets has those, besides UTF8, that text converts to.
var singleByteCharsets = map[string]*charmap.Charmap{
	"LATIN1": charmap.ISO8859_1, "LATIN2": charmap.ISO8859_2, "LATIN3": charmap.ISO8859_3, "LATIN4": charmap.ISO8859_4,
	"LATIN5": charmap.ISO8859_9, "LATIN6": charmap.ISO8859_10, "LATIN7": charmap.ISO8859_13, "LATIN8": charmap.ISO8859_14,
	"LATIN9": charmap.ISO8859_15, "LATIN10": charmap.ISO8859_16, "ISO_8859_5": charmap.ISO8859_5, "ISO_8859_6": charmap.ISO8859_6,
	"ISO_8859_7": charmap.ISO8859_7, "ISO_8859_8": charmap.ISO8859_8, "KOI8R": charmap.KOI8R, "WIN866": charmap.CodePage866,
	"WIN874": charmap.Windows874, "WIN1250": charmap.Windows1250, "WIN1251": charmap.Windows1251, "WIN1252": charmap.Windows1252,
	"WIN1253": charmap.Windows1253, "WIN1254": charmap.Windows1254, "WIN1256": charmap.Windows1256, "WIN1257": charmap.Windows1257,
	"WIN1258": charmap.Windows1258,
}

// charsetNumber returns -1 for a name that PostgreSQL does not know.
func charsetNumber(name []byte) int {
	spelling := charsetSpelling.Replace(strings.ToUpper(string(name)))
	return slices.IndexFunc(charsetNames, func(known string) bool {
		return charsetSpelling.Replace(known) == spelling || known == charsetSynonyms[spelling]
	})
}

func charsetName(number int64) []byte {
	if number < 0 || number >= int64(len(charsetNames)) {
		return nil
	}
	return []byte(charsetNames[number])
}

// A charset is a character set that text converts to.
type charset struct {
	name string
	// table is nil for UTF8 and SQL_ASCII.
	table *charmap.Charmap
}

func findCharset(name []byte) (charset, error) {
	known := string(charsetName(int64(charsetNumber(name))))
	set := charset{known, singleByteCharsets[known]}
	switch {
	case known == "":
		return set, sql.Errorf(sql.InvalidParameterValue, `invalid encoding name "%s"`, name)
	case set.table == nil && known != encodingName && known != "SQL_ASCII":
		return set, sql.Unsupported("the encoding %s", known)
	}
	return set, nil
}

// isControl reports whether a code is one of the controls from 128 to 159, which the sets of ISO 8859 have and their tables lack.
func (set charset) isControl(code rune) bool {
	return code >= 0x80 && code < 0xa0 && (set.name[0] == 'L' || set.name[0] == 'I')
}

// convert goes by way of UTF-8.
func convert(c *Call, data, fromName, toName []byte) ([]byte, error) {
	from, err := compiled(c, fromName, findCharset)
	if err != nil {
		return nil, err
	}
	to, err := compiled(c, toName, findCharset)
	if err != nil {
		return nil, err
	}
	if data, err = from.decode(data); err != nil || to.table == nil {
		return data, err
	}
	return to.encode(c.Buffer(), data)
}

func (set charset) decode(data []byte) ([]byte, error) {
	if set.table == nil {
		return data, codec.CheckText(data)
	}
	text := make([]byte, 0, len(data))
	for _, b := range data {
		r := set.table.DecodeByte(b)
		switch {
		case set.isControl(rune(b)):
			r = rune(b)
		case r == utf8.RuneError:
			return nil, sql.Errorf(sql.UntranslatableCharacter, `byte 0x%02x in encoding "%s" has no equivalent in encoding "UTF8"`, b, set.name)
		}
		text = utf8.AppendRune(text, r)
	}
	return text, codec.CheckText(text)
}

func (set charset) encode(dst, text []byte) ([]byte, error) {
	for _, r := range string(text) {
		b, ok := set.table.EncodeRune(r)
		switch {
		case set.isControl(r):
			b = byte(r)
		case !ok:
			return nil, sql.Errorf(sql.UntranslatableCharacter, `character "%c" has no equivalent in encoding "%s"`, r, set.name)
		}
		dst = append(dst, b)
	}
	return dst, nil
}
