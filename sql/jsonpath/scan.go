package jsonpath

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/weirdb/weir/sql"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	symbolToken
	wordToken // a keyword, or a key without quotes
	stringToken
	variableToken
	integerToken
	decimalToken
)

type token struct {
	kind tokenKind
	// text has no quotes or escapes.
	text string
	// near is what an error quotes. PostgreSQL quotes the last thing that it has read, which for a word is the blanks after it.
	near string
}

const (
	symbols = "?%$.[]{}()|&!=<>@#,*:-+/"
	blanks  = " \t\n\r\f"
	// A word has any other characters.
	wordEnders = symbols + blanks + `\"`
)

var pairs = map[string]bool{"&&": true, "||": true, "**": true, "<=": true, ">=": true, "==": true, "<>": true, "!=": true}

// A scanner cuts tokens from the start of its text. It panics with an *sql.Error.
type scanner struct{ rest string }

func syntaxError(what, near string) *sql.Error {
	if near == "" {
		return sql.Errorf(sql.SyntaxError, "%s at end of jsonpath input", what)
	}
	return sql.Errorf(sql.SyntaxError, `%s at or near "%s" of jsonpath input`, what, strings.ToValidUTF8(near, ""))
}

func (s *scanner) take(size int) string {
	text := s.rest[:size]
	s.rest = s.rest[size:]
	return text
}

// spanUntil returns the length of the start of s that has none of the characters.
func spanUntil(s, characters string) int {
	if at := strings.IndexAny(s, characters); at >= 0 {
		return at
	}
	return len(s)
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func (s *scanner) skipBlanks() {
	for {
		s.rest = strings.TrimLeft(s.rest, blanks)
		comment, ok := strings.CutPrefix(s.rest, "/*")
		if !ok {
			return
		}
		if _, s.rest, ok = strings.Cut(comment, "*/"); !ok {
			panic(syntaxError("unexpected end of comment", ""))
		}
	}
}

func (s *scanner) next() token {
	s.skipBlanks()
	if s.rest == "" {
		return token{}
	}
	first, two := s.rest[0], s.rest[:min(len(s.rest), 2)]
	switch {
	case isDigit(first), first == '.' && isDigit(two[len(two)-1]):
		return s.number()
	case first == '"':
		return s.quoted(stringToken)
	case two == `$"`:
		s.take(1)
		return s.quoted(variableToken)
	case first == '$' && spanUntil(two[1:], wordEnders) > 0:
		written := s.take(1 + spanUntil(s.rest[1:], wordEnders))
		return token{variableToken, written[1:], written}
	case pairs[two]:
		return token{symbolToken, s.take(2), two}
	case strings.IndexByte(symbols, first) >= 0:
		return token{symbolToken, s.take(1), two[:1]}
	default:
		return s.word()
	}
}

func (s *scanner) word() token {
	text := s.characters(wordEnders)
	return token{wordToken, text, s.rest[:len(s.rest)-len(strings.TrimLeft(s.rest, blanks))]}
}

func (s *scanner) quoted(kind tokenKind) token {
	s.take(1)
	text := s.characters(`\"`)
	if s.rest == "" {
		panic(syntaxError("unterminated quoted string", ""))
	}
	return token{kind, text, s.take(1)}
}

// characters reads up to one of enders. They must include the backslash, which starts an escape instead.
func (s *scanner) characters(enders string) string {
	var text []byte
	for {
		text = append(text, s.take(spanUntil(s.rest, enders))...)
		if !strings.HasPrefix(s.rest, `\`) {
			return string(text)
		}
		text = utf8.AppendRune(text, s.escape())
	}
}

var (
	codeEscape       = regexp.MustCompile(`^\\(?:x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|u\{[[:xdigit:]]{1,6}\})`)
	brokenCodeEscape = regexp.MustCompile(`^\\(?:x[[:xdigit:]]?|u\{[[:xdigit:]]{0,6}|u[[:xdigit:]]{0,3})`)

	errSurrogate = sql.Errorf(sql.InvalidTextRepresentation, "invalid input syntax for type jsonpath").
			WithDetail("Unicode low surrogate must follow a high surrogate.")
)

func (s *scanner) escape() rune {
	if len(s.rest) == 1 || s.rest[1] == '\n' {
		panic(syntaxError("unexpected end after backslash", `\`))
	}
	letter, size := utf8.DecodeRuneInString(s.rest[1:])
	if letter == 'x' || letter == 'u' {
		return s.codePoint()
	}
	s.take(1 + size)
	if at := strings.IndexRune("bfnrtv", letter); at >= 0 {
		return rune("\b\f\n\r\t\v"[at])
	}
	return letter
}

// codePoint reads an escape that has a character's number, or two that are a surrogate pair.
func (s *scanner) codePoint() rune {
	r := s.codeUnit()
	switch {
	case r == 0:
		panic(sql.Errorf(sql.UntranslatableCharacter, "unsupported Unicode escape sequence").WithDetail(`\u0000 cannot be converted to text.`))
	case r > utf8.MaxRune:
		panic(sql.Errorf(sql.SyntaxError, "invalid Unicode code point"))
	case !utf16.IsSurrogate(r):
		return r
	}
	if strings.HasPrefix(s.rest, `\u`) {
		r = utf16.DecodeRune(r, s.codeUnit())
	}
	if r > 0xFFFF {
		return r
	}
	// A malformed escape later in the same run is reported first.
	for strings.HasPrefix(s.rest, `\u`) {
		s.codeUnit()
	}
	panic(errSurrogate)
}

func (s *scanner) codeUnit() rune {
	written := codeEscape.FindString(s.rest)
	switch {
	case written != "":
	case s.rest[1] == 'x':
		panic(syntaxError("invalid hexadecimal character sequence", brokenCodeEscape.FindString(s.rest)))
	default:
		panic(syntaxError("invalid Unicode escape sequence", brokenCodeEscape.FindString(s.rest)))
	}
	s.take(len(written))
	code, _ := strconv.ParseInt(strings.Trim(written[2:], "{}"), 16, 32) // The pattern has seen the digits.
	return rune(code)
}

const (
	digitsPattern   = `\d(?:_?\d)*`
	integerPattern  = `(?:0|[1-9](?:_?\d)*)`
	mantissaPattern = `(?:` + integerPattern + `(?:\.(?:` + digitsPattern + `)?)?|\.` + digitsPattern + `)`
)

var (
	decimalNumber = regexp.MustCompile(`^` + mantissaPattern + `(?:[eE][-+]?` + digitsPattern + `)?`)
	radixNumber   = regexp.MustCompile(`^0(?:[xX][[:xdigit:]](?:_?[[:xdigit:]])*|[oO][0-7](?:_?[0-7])*|[bB][01](?:_?[01])*)`)
	bareExponent  = regexp.MustCompile(`^` + mantissaPattern + `[eE][-+]`)
)

// number reads what starts like a number. The longest reading wins, which for 1st is a word.
func (s *scanner) number() token {
	wordSize := spanUntil(s.rest, wordEnders)
	if text := radixNumber.FindString(s.rest); text != "" && len(text) == wordSize {
		return token{integerToken, s.take(len(text)), text}
	}
	text := decimalNumber.FindString(s.rest)
	after := s.rest[len(text):min(len(s.rest), len(text)+1)]
	broken := bareExponent.FindString(s.rest)
	switch {
	case len(broken) > len(text):
		panic(syntaxError("invalid numeric literal", broken))
	case wordSize > len(text)+1:
		return s.word()
	case spanUntil(after, wordEnders) > 0:
		panic(syntaxError("trailing junk after numeric literal", text+after))
	case strings.ContainsAny(text, ".eE"):
		return token{decimalToken, s.take(len(text)), text}
	default:
		return token{integerToken, s.take(len(text)), text}
	}
}
