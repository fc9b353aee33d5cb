package column

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/weirdb/weir/connector/mysqlcdc/internal/session"
	"github.com/weirdb/weir/sql"
)

// A Charset converts text to UTF-8. The nil Charset is UTF-8 itself.
type Charset struct {
	name string
	// characters has the UTF-8 of each character's bytes. If it is nil, the encoding converts all text.
	// Otherwise an encoding is for the characters of four bytes.
	encoding   encoding.Encoding
	characters map[string]string
}

// standardEncodings has the character sets that are too large to ask the server for.
var standardEncodings = map[string]encoding.Encoding{
	"ucs2":    unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	"utf16":   unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	"utf16le": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"utf32":   utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
	"gb18030": simplifiedchinese.GB18030,
}

// longestCharacter is the most bytes that one takes in any character set.
const longestCharacter = 4

// AppendUTF8 converts text. If it has bytes that are no character, it gives U+FFFD for them and also an error.
func (c *Charset) AppendUTF8(dst, text []byte) (_ []byte, err error) {
	if c == nil {
		return append(dst, text...), nil
	}
	if c.characters == nil {
		converted, err := c.decode(text)
		return append(dst, converted...), err
	}
	for len(text) > 0 {
		character, length := c.first(text)
		if length == 0 {
			err = sql.Errorf(sql.UntranslatableCharacter, "byte 0x%02x begins no character of %s that Unicode has", text[0], c.name)
			character, length = string(utf8.RuneError), 1
		}
		dst, text = append(dst, character...), text[length:]
	}
	return dst, err
}

// first returns the character that begins some text, and its length there, which is zero if there is none.
func (c *Charset) first(text []byte) (string, int) {
	for length := 1; length <= min(len(text), longestCharacter); length++ {
		if character, ok := c.characters[string(text[:length])]; ok {
			return character, length
		}
	}
	if c.encoding != nil && len(text) >= longestCharacter {
		converted, err := c.decode(text[:longestCharacter])
		if err == nil && utf8.RuneCount(converted) == 1 {
			return string(converted), longestCharacter
		}
	}
	return "", 0
}

// decode converts text by the standard encoding, whose decoder gives U+FFFD and no error for what is no character.
func (c *Charset) decode(text []byte) ([]byte, error) {
	converted, err := c.encoding.NewDecoder().Bytes(text)
	if err != nil || !bytes.Contains(converted, []byte(string(utf8.RuneError))) {
		return converted, err
	}
	if back, err := c.encoding.NewEncoder().Bytes(converted); err != nil || !bytes.Equal(back, text) {
		return converted, sql.Errorf(sql.UntranslatableCharacter, "some bytes are no character of %s that Unicode has", c.name)
	}
	return converted, nil
}

// Charsets has a server's character sets. It may be used concurrently.
//
// MySQL's tables differ from the standard ones here and there, as in latin1 and sjis. So each is asked of the server on first use.
type Charsets struct {
	Pool *session.Pool

	// These map a collation's number to the name of its character set, and that name to a *Charset.
	names, loaded sync.Map
}

// OfCollation returns the character set of the collation with a number. Zero is none.
func (cs *Charsets) OfCollation(ctx context.Context, collation uint64) (*Charset, error) {
	if collation == 0 {
		return nil, nil
	}
	if name, ok := cs.names.Load(collation); ok {
		return cs.Named(ctx, name.(string))
	}
	var row []string
	err := cs.Pool.With(ctx, func(conn *session.Conn) (err error) {
		row, err = conn.Row(ctx, "SELECT character_set_name FROM information_schema.collations WHERE id = ?", collation)
		return err
	})
	if err != nil {
		return nil, err
	}
	cs.names.Store(collation, row[0])
	return cs.Named(ctx, row[0])
}

// Named returns the character set with a name. An empty name is none.
func (cs *Charsets) Named(ctx context.Context, name string) (*Charset, error) {
	switch name {
	case "", "binary", "ascii", "utf8mb3", "utf8mb4":
		return nil, nil
	}
	if c, ok := cs.loaded.Load(name); ok {
		return c.(*Charset), nil
	}
	c := &Charset{name: name, encoding: standardEncodings[name]}
	// The standard decoder lacks the characters for private use that gb18030 has in two bytes.
	if c.encoding == nil || name == "gb18030" {
		err := cs.Pool.With(ctx, func(conn *session.Conn) (err error) {
			c.characters, err = readCharacters(ctx, conn, name)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	cs.loaded.Store(name, c)
	return c, nil
}

// charactersQuery converts each run of bytes that may be a character. Those of three begin with 0x8F.
// What is no character becomes NULL, and one that Unicode lacks becomes a question mark.
const charactersQuery = `
	WITH RECURSIVE byte (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM byte WHERE n < 255),
	run (bytes) AS (
		SELECT CHAR(n) FROM byte
		UNION ALL SELECT CHAR(a.n, b.n) FROM byte a, byte b WHERE %[2]d > 1 AND a.n > 127
		UNION ALL SELECT CHAR(143, a.n, b.n) FROM byte a, byte b WHERE %[2]d = 3 AND a.n > 127 AND b.n > 127)
	SELECT /*+ SET_VAR(cte_max_recursion_depth = 1000) */ bytes, CONVERT(CONVERT(bytes USING %[1]s) USING utf8mb4) FROM run`

func readCharacters(ctx context.Context, conn *session.Conn, charset string) (map[string]string, error) {
	row, err := conn.Row(ctx, "SELECT maxlen FROM information_schema.character_sets WHERE character_set_name = ?", charset)
	if err != nil {
		return nil, err
	}
	longest, _ := strconv.Atoi(row[0])
	rows, err := conn.Rows(ctx, fmt.Sprintf(charactersQuery, session.Quote(charset), longest))
	if err != nil {
		return nil, err
	}
	characters := map[string]string{}
	for _, row := range rows {
		run, converted := row[0], row[1]
		if utf8.RuneCountInString(converted) == 1 && (converted != "?" || run == "?") {
			characters[run] = converted
		}
	}
	if charset == "gb18030" {
		// The edition of 2005, which MySQL has, moved this character. The standard decoder has it where it was in 2000.
		characters["\x81\x35\xf4\x37"] = "\ue7c7"
	}
	return characters, nil
}
