package decode

import (
	"bytes"
	"fmt"
	"regexp"
	"unicode"
	"unicode/utf8"

	"github.com/weirdb/weir/connector/internal/jsonscan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/numeric"
)

func isJSON(t sql.Type) bool { return t.Is(sql.JSON) || t.Is(sql.JSONB) }

func isString(t sql.Type) bool { return t.Is(sql.Text) || t.Is(sql.Varchar) || t.Is(sql.Character) }

func isInstant(t sql.Type) bool {
	return t.Is(sql.Date) || t.Is(sql.Timestamp) || t.Is(sql.Timestamptz)
}

// convert appends to v a scanned JSON value that is not null.
func (d *Decoder) convert(v *sql.Vector, raw []byte, m Meaning) error {
	t := v.Type
	switch c := raw[0]; {
	case c == '"' && (!isJSON(t) || d.Writer.TextJSON || m.sense == document):
		text, err := jsonscan.Text(raw, &d.text)
		if err == nil && m.sense < decimal && !t.Is(sql.Bytea) {
			text = d.replaceNULs(t, text)
			err = checkText(text)
		}
		if err != nil {
			return err
		}
		return d.fromText(v, text, m)
	case c == '{' && t.IsComposite():
		return d.object(v, raw, m)
	case c == '{' && d.isVariableDecimal(t, raw, m):
		return d.variableDecimal(v, raw)
	case isString(t) && jsonscan.IsNumber(raw) && m.unit != 0 && d.Writer.Debezium:
		return d.countAsText(v, countOf(raw), m)
	case isJSON(t), isString(t):
		return d.parse(v, raw)
	case t.Array:
		return mismatch(t, raw)
	case c == '[' && (isInstant(t) || t.Is(sql.Time)):
		return d.fromParts(v, raw)
	case jsonscan.IsNumber(raw):
		return d.number(v, raw, m)
	case (c == 't' || c == 'f') && (t.Is(sql.Bool) || d.Writer.Debezium && (t.Is(sql.Int2) || t.Is(sql.Int4))):
		// MySQL's BOOLEAN is a number in a snapshot, and true or false after it.
		v.Append(sql.BoolValue(c == 't'))
		return nil
	default:
		return mismatch(t, raw)
	}
}

// fromText appends a value given as a string that has passed checkText.
func (d *Decoder) fromText(v *sql.Vector, text []byte, m Meaning) error {
	if m.sense >= decimal {
		return d.fromEncoded(v, text, m)
	}
	if v.Type.Array {
		return d.spelledArray(v, text)
	}
	switch v.Type.Kind {
	case sql.Timestamp, sql.Timestamptz, sql.Date:
		if !beginsAsISO(text) {
			return d.spelledInstant(v, text, m)
		}
		return d.parseInstant(v, text)
	case sql.Time:
		return d.spelledTime(v, text, m)
	case sql.Interval:
		return d.spelledInterval(v, text, m)
	case sql.Bytea:
		return d.fromBinary(v, text)
	case sql.Int2, sql.Int4, sql.Int8, sql.Numeric, sql.Float4, sql.Float8:
		return d.spelledNumber(v, text, m)
	case sql.JSON, sql.JSONB:
		return d.parseJSON(v, text)
	case sql.Record:
		if object := bytes.TrimSpace(text); jsonscan.IsObject(object) {
			// The text may lie in the decoder's scratch memory.
			return d.withoutWriter(func() error { return d.object(v, bytes.Clone(object), Meaning{}) })
		}
		return d.fromLiteral(v, text)
	case sql.UUID, sql.Inet, sql.CIDR, sql.Bit, sql.Varbit:
		text = bytes.TrimSpace(text) // The other types' input functions pass over spaces themselves.
	}
	return codec.ParseInto(v, text, d.spec.zone)
}

// spelledNumber appends a number given as a string.
func (d *Decoder) spelledNumber(v *sql.Vector, text []byte, m Meaning) error {
	switch {
	case string(text) == "POSITIVE_INFINITY":
		text = []byte("Infinity")
	case string(text) == "NEGATIVE_INFINITY":
		text = []byte("-Infinity")
	case m.sense == unstated && v.Type.Is(sql.Numeric) && (d.Writer.Debezium || d.spec.keyedMessages && bytes.HasSuffix(text, []byte("="))):
		return d.debeziumDecimal(v, text)
	case !d.spec.style.IsPlainNumber(text, d.Writer.CommaLikely):
		var err error
		d.digits, err = d.spec.style.Number(d.digits[:0], text, d.Writer.CommaLikely)
		if err != nil {
			return err
		}
		text = d.digits
	}
	err := d.number(v, text, m)
	if err != nil && d.spec.keyedMessages && m.sense == unstated && v.Type.Is(sql.Numeric) && d.isBase64(text) {
		return fmt.Errorf("%w; a decimal of Debezium's, in base64, needs the option %s = 'precise'", err, OptionDecimals)
	}
	return err
}

func checkText(text []byte) error {
	if !utf8.Valid(text) {
		return jsonscan.ErrEncoding
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return sql.Errorf(sql.CharacterNotInRepertoire, "text cannot hold the character U+0000")
	}
	return nil
}

// replaceNULs returns a value of a changing format with U+FFFD in place of each U+0000, which other databases
// allow in text. To refuse the value would stop the table, or leave the row stale.
func (d *Decoder) replaceNULs(t sql.Type, text []byte) []byte {
	if !d.spec.changing {
		return text
	}
	if t.Is(sql.JSONB) && bytes.Contains(text, []byte(`\u0000`)) {
		text = jsonEscape.ReplaceAllFunc(text, func(escape []byte) []byte { return bytes.Replace(escape, []byte("0000"), []byte("fffd"), 1) })
	}
	if (isString(t) || isJSON(t)) && bytes.IndexByte(text, 0) >= 0 {
		text = bytes.ReplaceAll(text, []byte{0}, []byte("\ufffd"))
	}
	return text
}

// jsonEscape takes each escape whole, so that an escaped backslash before u0000 is not mistaken.
var jsonEscape = regexp.MustCompile(`\\(u0000|.)`)

// parse appends bytes from outside as the type's input function reads them.
func (d *Decoder) parse(v *sql.Vector, text []byte) error {
	text = d.replaceNULs(v.Type, text)
	if err := checkText(text); err != nil {
		return err
	}
	if isJSON(v.Type) {
		return d.parseJSON(v, text)
	}
	return codec.ParseInto(v, text, d.spec.zone)
}

// parseJSON appends to a json or jsonb column a document, which may have NaN or half of an emoji in it.
func (d *Decoder) parseJSON(v *sql.Vector, text []byte) error {
	// The type json takes half of a surrogate pair, and fails only when a query reads it.
	mayHaveHalf := v.Type.Is(sql.JSON) && bytes.Contains(text, []byte(`\u`))
	if !mayHaveHalf && codec.ParseInto(v, text, nil) == nil {
		return nil
	}
	return codec.ParseInto(v, jsonscan.AppendStandard(nil, text), nil)
}

// number appends a value given as a decimal number.
func (d *Decoder) number(v *sql.Vector, raw []byte, m Meaning) error {
	switch v.Type.Kind {
	case sql.Int2, sql.Int4, sql.Int8:
		if bytes.ContainsAny(raw, ".eE") {
			return d.wholeNumber(v, raw)
		}
		return codec.ParseInto(v, raw, nil)
	case sql.Numeric, sql.Float4, sql.Float8, sql.Bool:
		return codec.ParseInto(v, raw, nil)
	case sql.Timestamp, sql.Timestamptz, sql.Date:
		return d.instant(v, countOf(raw), m)
	case sql.Time, sql.Interval:
		return d.duration(v, countOf(raw), m)
	default:
		return mismatch(v.Type, raw)
	}
}

// wholeNumber takes 3.0 and 1e3 for an integer, but does not round.
func (d *Decoder) wholeNumber(v *sql.Vector, raw []byte) (err error) {
	if d.octets, err = numeric.Parse(d.octets[:0], raw); err != nil {
		return codec.ParseInto(v, raw, nil) // which refuses it in the name of the column's own type
	}
	n, err := numeric.Int(d.octets, v.Type.Kind)
	if err != nil {
		return err
	}
	if d.name = numeric.AppendInt(d.name[:0], n); numeric.Compare(d.octets, d.name) != 0 {
		return fmt.Errorf("%s is not a whole number", raw)
	}
	v.AppendWord(n)
	return nil
}

func appendLower(dst, name []byte) []byte {
	for _, r := range string(name) {
		dst = utf8.AppendRune(dst, unicode.ToLower(r))
	}
	return dst
}

func mismatch(t sql.Type, raw []byte) error {
	return fmt.Errorf("expected %s but found %s", t, describe(raw))
}

// describe names the kind of a scanned JSON value.
func describe(raw []byte) string {
	switch raw[0] {
	case '{':
		return "an object"
	case '[':
		return "an array"
	case '"':
		return "a string"
	case 't', 'f', 'n':
		return string(raw)
	default:
		return "the number " + string(raw)
	}
}
