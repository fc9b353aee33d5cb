package column

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// A Writer appends the values of one column to vectors. It is for one goroutine.
//
// A value from a query and one from the log take the same way as soon as they can, so that they end up the same.
// Each becomes a value of the column's own type. A vector of any other type reads the text of that.
type Writer struct {
	// source is the column as it was when the values were written.
	source  Logged
	charset *Charset
	// own is the type of the column's definition.
	own     sql.Type
	spatial bool

	// These are kept for their memory.
	staged         *sql.Vector
	raw, converted []byte
}

// NewWriter returns a writer for a column, whose values are those of the source and in its character set.
// The source must fit the definition.
func NewWriter(defined *Column, source Logged, charset *Charset) *Writer {
	own := defined.Type()
	return &Writer{source: source, charset: charset, own: own, spatial: defined.isSpatial(), staged: sql.NewVector(own, 1)}
}

// AppendQueried appends a value that the binary protocol has given, with text left in the column's character set.
func (w *Writer) AppendQueried(dst *sql.Vector, value *mysql.FieldValue) error {
	switch value.Type {
	case mysql.FieldValueTypeNull:
		dst.AppendNull()
		return nil
	case mysql.FieldValueTypeSigned:
		return w.appendSigned(dst, value.AsInt64())
	case mysql.FieldValueTypeUnsigned:
		return w.appendUnsigned(dst, value.AsUint64())
	case mysql.FieldValueTypeFloat:
		return w.appendWord(dst, sql.FloatWord(value.AsFloat64()))
	}
	return w.appendBytes(dst, value.AsString())
}

// AppendLogged appends a value of a row image.
func (w *Writer) AppendLogged(dst *sql.Vector, value any) error {
	switch v := value.(type) {
	case nil:
		dst.AppendNull()
		return nil
	case int8:
		return w.appendSigned(dst, int64(v))
	case int16:
		return w.appendSigned(dst, int64(v))
	case int32:
		return w.appendSigned(dst, int64(v))
	case int:
		return w.appendSigned(dst, int64(v))
	case int64:
		return w.appendLoggedNumber(dst, v)
	case uint8:
		return w.appendSigned(dst, int64(v))
	case uint16:
		return w.appendSigned(dst, int64(v))
	case uint32:
		return w.appendSigned(dst, int64(v))
	case uint64:
		return w.appendUnsigned(dst, v)
	case float32:
		return w.appendWord(dst, sql.FloatWord(float64(v)))
	case float64:
		return w.appendWord(dst, sql.FloatWord(v))
	case []byte:
		return w.appendBytes(dst, v)
	case string:
		w.raw = append(w.raw[:0], v...)
		// The log leaves out the zeros that pad a BINARY.
		for w.source.Kind == "binary" && int64(len(w.raw)) < w.source.Length {
			w.raw = append(w.raw, 0)
		}
		return w.appendBytes(dst, w.raw)
	}
	return sql.Errorf(sql.InternalError, "the binary log has a value of the unexpected type %T", value)
}

// appendLoggedNumber appends a BIGINT, or one of the values that the log has as a number and a query as bytes.
func (w *Writer) appendLoggedNumber(dst *sql.Vector, number int64) error {
	switch w.source.Kind {
	case "bit":
		w.raw = binary.BigEndian.AppendUint64(w.raw[:0], uint64(number))
		return w.appendBytes(dst, w.raw[8-(w.source.Length+7)/8:])
	case "enum":
		w.raw = w.raw[:0]
		// Zero is the empty string, which stands for a value that was not a member.
		if number > 0 && number <= int64(len(w.source.Members)) {
			w.raw = append(w.raw, w.source.Members[number-1]...)
		}
		return w.appendBytes(dst, w.raw)
	case "set":
		return w.appendSet(dst, uint64(number))
	}
	return w.appendSigned(dst, number)
}

func (w *Writer) appendSet(dst *sql.Vector, chosen uint64) (err error) {
	w.raw = w.raw[:0]
	for i, member := range w.source.Members {
		if chosen&(1<<i) == 0 {
			continue
		}
		// As in MySQL, no comma follows an empty member that comes first.
		if len(w.raw) > 0 {
			w.raw = append(w.raw, ',')
		}
		w.raw, err = w.charset.AppendUTF8(w.raw, []byte(member))
		if err != nil {
			return err
		}
	}
	return w.appendText(dst, w.raw)
}

func (w *Writer) appendSigned(dst *sql.Vector, number int64) error {
	if w.own.IsWord() {
		return w.appendWord(dst, number)
	}
	w.raw = strconv.AppendInt(w.raw[:0], number, 10)
	return w.appendText(dst, w.raw)
}

func (w *Writer) appendUnsigned(dst *sql.Vector, number uint64) error {
	if w.own.IsWord() {
		return w.appendWord(dst, int64(number))
	}
	w.raw = strconv.AppendUint(w.raw[:0], number, 10)
	return w.appendText(dst, w.raw)
}

// appendBytes appends a value in the form that a query gives.
func (w *Writer) appendBytes(dst *sql.Vector, value []byte) error {
	switch w.own.Kind {
	case sql.Bool:
		return w.appendWord(dst, int64(value[0]))
	case sql.Bytea:
		return w.appendValue(dst, sql.Value{Bytes: value})
	case sql.Text:
		return w.appendString(dst, value)
	case sql.Date, sql.Timestamp, sql.Timestamptz:
		return w.appendDate(dst, value)
	case sql.JSONB:
		return w.appendText(dst, w.jsonOf(value))
	}
	return w.appendText(dst, value)
}

func (w *Writer) appendString(dst *sql.Vector, value []byte) (err error) {
	if w.charset != nil {
		w.converted, err = w.charset.AppendUTF8(w.converted[:0], value)
		if err != nil {
			return err
		}
		value = w.converted
	}
	if w.source.Kind == "char" {
		value = bytes.TrimRight(value, " ")
	}
	return upstream.AppendText(dst, value)
}

// appendDate appends a DATE, a DATETIME or a TIMESTAMP. Text also takes those that no calendar has, as MySQL spells them.
func (w *Writer) appendDate(dst *sql.Vector, value []byte) error {
	if bytes.IndexByte(value, '.') >= 0 {
		value = bytes.TrimSuffix(bytes.TrimRight(value, "0"), []byte("."))
	}
	if dst.Type.Is(sql.Text) || dst.Type.Is(sql.Varchar) {
		if w.appendText(dst, value) == nil {
			return nil
		}
		return upstream.AppendText(dst, value)
	}
	if isZero := len(bytes.Trim(value, "0-: ")) == 0; isZero {
		return w.appendText(dst, []byte("-infinity"))
	}
	return w.appendText(dst, value)
}

// jsonOf returns the JSON text of a JSON value or a spatial one.
func (w *Writer) jsonOf(value []byte) []byte {
	const sridBytes = 4
	switch {
	case len(value) == 0:
		// MySQL reads so what it has put in a NOT NULL column that was given no value.
		return []byte("null")
	case w.spatial && len(value) >= sridBytes:
		wkb := base64.StdEncoding.EncodeToString(value[sridBytes:])
		return fmt.Appendf(nil, `{"wkb": "%s", "srid": %d}`, wkb, binary.LittleEndian.Uint32(value))
	case bytes.Contains(value, []byte(`"base64:type`)):
		return binaryInJSON.ReplaceAllFunc(value, func(encoded []byte) []byte { return bytes.ReplaceAll(encoded, []byte(`\n`), nil) })
	}
	return value
}

// binaryInJSON matches the spelling of bytes within a JSON value. A query breaks it into lines, and the log's decoder does not.
var binaryInJSON = regexp.MustCompile(`"base64:type\d+:(?:[A-Za-z0-9+/=]|\\n)*"`)

// appendText appends a value of the column's own type, given as PostgreSQL reads it.
func (w *Writer) appendText(dst *sql.Vector, text []byte) error {
	if dst.Type == w.own {
		return upstream.AppendText(dst, text)
	}
	w.staged.Reset()
	if err := upstream.AppendText(w.staged, text); err != nil {
		return err
	}
	return w.appendValue(dst, w.staged.Value(0))
}

func (w *Writer) appendWord(dst *sql.Vector, word int64) error {
	return w.appendValue(dst, sql.WordValue(word))
}

// appendValue appends a value of the column's own type.
func (w *Writer) appendValue(dst *sql.Vector, value sql.Value) error {
	if dst.Type == w.own {
		dst.Append(value)
		return nil
	}
	w.converted = codec.AppendText(w.converted[:0], w.own, value, time.UTC)
	return upstream.AppendText(dst, w.converted)
}
