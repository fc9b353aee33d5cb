package flinksql

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// Flink's JSON format knows a member only by its exact name, and drops tombstones.
// So a script reads each message as text, and takes it apart with regular expressions.
// A token is a member's value as it is written, with its quotes. It is NULL if the member is absent.

// maxNesting is how deeply the values of a message may be nested.
const maxNesting = 32

// These patterns never go back, so Java matches them in linear time and without recursion.
const (
	charactersPattern = `(?:[^"\\]++|\\.)*+`
	stringPattern     = `"` + charactersPattern + `"`
)

var (
	nestedPattern = strings.Repeat(`[\[{](?:[^"\[\]{}]++|`+stringPattern+`|`, maxNesting) + `(?!)` + strings.Repeat(`)*+[\]}]`, maxNesting)
	tokenPattern  = stringPattern + `|[^\s,\[\]{}"]++|` + nestedPattern
	// memberPattern finds one member after another: its name, and its token.
	memberPattern = `\G\s*+[{,]\s*+"(` + charactersPattern + `)"\s*+:\s*+(` + tokenPattern + `)`
)

// nul separates names, since no column's has one.
var nul = Quote("\x00")

// extract returns the first group of a pattern's first match. REGEXP_EXTRACT would compile the pattern for each row.
func extract(v value, pattern string) value {
	return textType.of("REGEXP_EXTRACT_ALL(%s, %s, 1)[1]", v, Quote(pattern))
}

func when(cond, v value) value { return v.of("CASE WHEN %s THEN %s END", cond, v) }

func isObject(token value) value { return boolType.of("STARTSWITH(%s, '{')", token) }

func isString(token value) value { return boolType.of(`STARTSWITH(%s, '"')`, token) }

// tokenText returns a string's characters, NULL for null, and any other token as it is.
func tokenText(token value) value {
	return textType.of(`CASE WHEN POSITION('\' IN %s) > 0 THEN JSON_UNQUOTE(%[1]s) WHEN %[1]s <> 'null' THEN TRIM(BOTH '"' FROM %[1]s) END`, token)
}

// trimmed returns a message without the white space and byte order mark around it.
func trimmed(message value) value {
	return textType.of("BTRIM(%s, %s)", message, Quote(" \t\r\n\ufeff"))
}

// An object is the text of a JSON object, or NULL.
type object struct {
	*stages
	text value
}

// names returns the members' names, the last first, with nul between them.
func (o object) names() value {
	written := o.let(textType.of(`ARRAY_JOIN(ARRAY_REVERSE(REGEXP_EXTRACT_ALL(%s, %s, 1)), '"')`, o.text, Quote(memberPattern)))
	// A quote that no backslash escapes is between two names.
	escaped := textType.of(`JSON_UNQUOTE(CONCAT('"', ARRAY_JOIN(REGEXP_EXTRACT_ALL(CONCAT(%s, '"'), %s, 1), '\u0000'), '"'))`,
		written, Quote(`\G(`+charactersPattern+`)"`))
	return o.let(textType.of(`CASE WHEN POSITION('\' IN %s) > 0 THEN %s ELSE REPLACE(%[1]s, '"', %[3]s) END`, written, escaped, nul))
}

// foldedNames returns the names in lower case. Java's own has two letters for İ, and another for Σ at the end of a word.
func (o object) foldedNames() value {
	return o.let(textType.of("LOWER(REPLACE(REPLACE(%s, 'İ', 'i'), 'Σ', 'σ'))", o.names()))
}

// looseNames returns the looseName of each of the names.
func (o object) looseNames() value {
	return o.let(textType.of(`REGEXP_REPLACE(%s, '(?U)[\s-]|(?<!^_{0,9}|\x00_{0,9})_', '')`, o.foldedNames()))
}

// split returns an array of names. A member's place is its index there, which counts from the last member.
func (o object) split(names value) value { return o.let(textType.of("SPLIT(%s, %s)", names, nul)) }

// position returns the first index of a name in an array, or NULL.
func position(array value, name string) value {
	return intType.of("NULLIF(ARRAY_POSITION(%s, CAST(%s AS STRING)), 0)", array, Quote(name))
}

// place returns the place of the last member that has a name among the given spellings of all the names.
func (o object) place(names value, name string) value { return position(o.split(names), name) }

// placeBefore is place among the members that come before a given one.
func (o object) placeBefore(place, names value, name string) value {
	return intType.of("(%s + %s)", place, position(textType.of("ARRAY_SLICE(%s, %s + 1)", o.split(names), place), name))
}

// token returns the token of the member at a place.
func (o object) token(place value) value {
	tokens := o.let(textType.of("ARRAY_REVERSE(REGEXP_EXTRACT_ALL(%s, %s, 2))", o.text, Quote(memberPattern)))
	return textType.of("%s[%s]", tokens, place)
}

// exact returns the token of the member with just that name.
func (o object) exact(name string) value { return o.let(o.token(o.place(o.names(), name))) }

// member returns the place of a column's member: that of its own name, or else of another case, or else with its words joined in another way.
func (o object) member(column string) value {
	return intType.of("COALESCE(%s, %s, %s)",
		o.place(o.names(), column), o.place(o.foldedNames(), strings.ToLower(column)), o.place(o.looseNames(), looseName(column)))
}

// exceedsParser is true if text that Flink's parser has refused may be an object all the same. The parser
// limits the length of numbers, exponents, names and strings, so it is asked again with those cut short. It also limits nesting.
func (s *stages) exceedsParser(refused value) value {
	const soundStrings = `^\{(?:[^"]++|"(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u\p{XDigit}{4})*+")*+\z`
	shortened := textType.of(`REGEXP_REPLACE(REGEXP_REPLACE(%s, %s, '""'), '(?<=\d\d)\d++', '')`, refused, Quote(stringPattern))
	outline := s.let(when(matches(refused, soundStrings), shortened))
	tooDeep := fmt.Sprintf(`^(?:[\[{](?:[^\[\]{}]++|%s)*+){%d}`, nestedPattern, maxNesting+1)
	return boolType.of("(%s IS NOT NULL AND (%[1]s IS JSON OBJECT OR %s))", outline, matches(outline, tooDeep))
}

// isWrapper is true of Kafka Connect's {"schema": ..., "payload": ...}.
func (o object) isWrapper() value { return matches(o.names(), `^(schema\x00)?payload(\x00schema)?\z`) }

// unwrap returns the token inside Kafka Connect's wrapper, or the message if it has none, and the wrapper's schema.
func (s *stages) unwrap(message value) (payload, schema value) {
	outer := object{s, s.let(when(matches(message, `^\{\s*"(schema|payload)"`), message))}
	wrapped := s.let(outer.isWrapper())
	return s.let(textType.of("CASE WHEN %s THEN %s ELSE %s END", wrapped, outer.exact("payload"), message)), s.let(when(wrapped, outer.exact("schema")))
}

// looseName is the same for all the names that a column takes. The underscores in front count.
func looseName(name string) string {
	rest := strings.TrimLeft(name, "_")
	words := strings.FieldsFunc(rest, func(r rune) bool { return unicode.IsSpace(r) || r == '_' || r == '-' })
	return name[:len(name)-len(rest)] + strings.ToLower(strings.Join(words, ""))
}

// loosePattern matches the names that a column takes.
func loosePattern(column string) string {
	const separators = `[\s_-]*+`
	name := looseName(column)
	letters := strings.TrimLeft(name, "_")
	var pattern strings.Builder
	pattern.WriteString(name[:len(name)-len(letters)] + `(?!_)` + separators)
	for _, r := range letters {
		pattern.WriteString(regexp.QuoteMeta(string(r)) + separators)
	}
	return "(?iU:" + pattern.String() + ")"
}

// firstScalar returns, in one expression, the text of the first member whose name matches, if that has no escapes.
func firstScalar(message value, namePattern string) value {
	other := `(?:\s*+(?!"` + namePattern + `")` + stringPattern + `\s*+:\s*+(?:` + tokenPattern + `)\s*+,)*+`
	return extract(message, `^[\s\uFEFF]*+\{`+other+`\s*+"`+namePattern+`"\s*+:\s*+(?!null)"?+((?<=")[^"\\]*+|[^\s,}]++)`)
}

// fieldSchema returns the part of Kafka Connect's schema that describes a column.
func fieldSchema(schema value, column string) value {
	const flat, parameters = `[^{}\[]*`, `\{[^{}]*+\}`
	named := `(?=` + flat + `?(?:` + parameters + flat + `?)?"field"\s*:\s*"` + loosePattern(column) + `")`
	return extract(schema, `\{`+named+`(`+flat+`+(?:`+parameters+flat+`+)?)\}`)
}
