package codec

import (
	"bytes"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/record"
)

// parseRecord appends the value of a composite type that text spells, such as (1,"a b",).
func parseRecord(dst []byte, t sql.Type, text []byte, clock datetime.Clock) ([]byte, error) {
	if !t.IsComposite() {
		return dst, errRecordInput
	}
	malformed := func(detail string) ([]byte, error) {
		return dst, sql.Errorf(sql.InvalidTextRepresentation, `malformed record literal: "%s"`, text).WithDetail("%s", detail)
	}
	rest, found := bytes.CutPrefix(bytes.TrimLeft(text, spaces), []byte("("))
	if !found {
		return malformed("Missing left parenthesis.")
	}
	var item, buffer []byte
	for i, f := range t.Fields() {
		if i > 0 {
			if rest, found = bytes.CutPrefix(rest, []byte(",")); !found {
				return malformed("Too few columns.")
			}
		}
		before := len(rest)
		if item, rest, found = cutRecordItem(item[:0], rest); !found {
			return malformed("Unexpected end of input.")
		}
		v := sql.Null
		if len(rest) < before {
			var err error
			if v, err = parseValue(buffer, f.Type, item, clock); err != nil {
				return dst, err
			}
			buffer = v.Bytes
		}
		dst = record.AppendField(dst, []byte(f.Name), f.Type, v)
	}
	if rest, found = bytes.CutPrefix(rest, []byte(")")); !found {
		return malformed("Too many columns.")
	}
	if len(trimSpace(rest)) > 0 {
		return malformed("Junk after right parenthesis.")
	}
	return dst, nil
}

// cutRecordItem appends the text of the next field, without its quotes and escapes.
// rest starts with the comma or parenthesis that ends the field, if there is one.
func cutRecordItem(dst, text []byte) (item, rest []byte, ended bool) {
	quoted := false
	for i := 0; i < len(text); i++ {
		c, more := text[i], i+1 < len(text)
		switch {
		case !quoted && (c == ',' || c == ')'):
			return dst, text[i:], true
		case more && (c == '\\' || quoted && c == '"' && text[i+1] == '"'):
			i++
			dst = append(dst, text[i])
		case c == '"':
			quoted = !quoted
		default:
			dst = append(dst, c)
		}
	}
	return dst, nil, false
}
