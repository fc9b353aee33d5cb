package function

import (
	"bytes"

	"github.com/weirdb/weir/sql"
)

func init() {
	literal := call1(func(c *Call, v sql.Value) ([]byte, error) {
		if v.Null {
			return append(c.Buffer(), "NULL"...), nil
		}
		text := stateOf[[]byte](c)
		*text = c.appendCast((*text)[:0], c.Types[0], v)
		return appendLiteral(c.Buffer(), *text), nil
	})
	register("Strings",
		def("quote_ident(text) text", call1(func(c *Call, s []byte) ([]byte, error) { return appendIdentifier(c.Buffer(), s), nil })).safe(),
		def("quote_literal(text) text", literal).safe(),
		def("quote_literal(anyelement) text", literal).zoned().safe(),
		def("quote_nullable(text) text", literal).lax().safe(),
		def("quote_nullable(anyelement) text", literal).lax().zoned().safe(),
	)
}

// QuoteLiteral returns s as a string literal of SQL.
func QuoteLiteral(s string) string { return string(appendLiteral(nil, []byte(s))) }

// QuoteIdentifier returns a name as SQL writes it, in quotes if it needs them.
func QuoteIdentifier(name string) string { return sql.QuoteIdentifier(name) }

func appendLiteral(dst, s []byte) []byte {
	if bytes.IndexByte(s, '\\') >= 0 {
		dst = append(dst, 'E')
	}
	return appendQuoted(dst, s, '\'', '\\')
}

func appendIdentifier(dst, name []byte) []byte {
	if !sql.NeedsQuotes(name) {
		return append(dst, name...)
	}
	return appendQuoted(dst, name, '"', '"')
}

// appendQuoted doubles each quote and escape in s.
func appendQuoted(dst, s []byte, quote, escape byte) []byte {
	dst = append(dst, quote)
	for _, b := range s {
		if dst = append(dst, b); b == quote || b == escape {
			dst = append(dst, b)
		}
	}
	return append(dst, quote)
}
