package copydata

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"strings"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

// The characters that the text format escapes, and the letters that stand for them.
const (
	escapedChars  = "\b\f\n\r\t\v"
	escapeLetters = "bfnrtv"
)

// A Writer writes rows in a format, each with one call of Write.
type Writer struct {
	*Format
	out        io.Writer
	appendText func(dst []byte, t sql.Type, v sql.Value) []byte
	// row may start with the binary format's header, which clients expect in one piece with the first row.
	row, value []byte
}

// NewWriter writes the format's header, and returns a writer of its rows.
func (f *Format) NewWriter(out io.Writer, appendText func([]byte, sql.Type, sql.Value) []byte) (*Writer, error) {
	w := &Writer{Format: f, out: out, appendText: appendText}
	if f.Binary {
		const noFlagsOrExtension = 0
		w.row = binary.BigEndian.AppendUint64([]byte(binarySignature), noFlagsOrExtension)
	}
	if !f.header {
		return w, nil
	}
	for i, name := range f.names {
		w.separate(i)
		w.appendField([]byte(name), false)
	}
	w.row = append(w.row, '\n')
	return w, w.send()
}

// Write writes each row of b.
func (w *Writer) Write(b *changelog.Batch) error {
	for row := range b.Len() {
		if w.Binary {
			w.appendBinary(b, row)
		} else if err := w.appendLine(b, row); err != nil {
			return err
		}
		if err := w.send(); err != nil {
			return err
		}
	}
	return nil
}

// Close writes the format's trailer.
func (w *Writer) Close() error {
	if !w.Binary {
		return nil
	}
	w.row = binary.BigEndian.AppendUint16(w.row, math.MaxUint16)
	return w.send()
}

func (w *Writer) send() error {
	_, err := w.out.Write(w.row)
	w.row = w.row[:0]
	return err
}

func (w *Writer) appendBinary(b *changelog.Batch, row int) {
	w.row = binary.BigEndian.AppendUint16(w.row, uint16(len(w.types)))
	for i, t := range w.types {
		v := b.Columns[i].Value(row)
		if v.Null {
			w.row = binary.BigEndian.AppendUint32(w.row, math.MaxUint32)
			continue
		}
		w.value = codec.AppendBinary(w.value[:0], t, v)
		w.row = append(binary.BigEndian.AppendUint32(w.row, uint32(len(w.value))), w.value...)
	}
}

func (w *Writer) appendLine(b *changelog.Batch, row int) error {
	for i, t := range w.types {
		w.separate(i)
		if v := b.Columns[i].Value(row); v.Null {
			w.row = append(w.row, w.null...)
		} else {
			w.value = w.appendText(w.value[:0], t, v)
			if err := codec.CheckTextSize(t, w.value); err != nil {
				return err
			}
			w.appendField(w.value, w.forceQuote[i])
		}
	}
	w.row = append(w.row, '\n')
	return nil
}

func (w *Writer) separate(column int) {
	if column > 0 {
		w.row = append(w.row, w.delimiter)
	}
}

func (w *Writer) appendField(text []byte, forceQuote bool) {
	switch {
	case !w.csv:
		w.appendEscaped(text)
	case forceQuote || w.needsQuotes(text):
		w.appendQuoted(text)
	default:
		w.row = append(w.row, text...)
	}
}

func (w *Writer) appendEscaped(text []byte) {
	for _, c := range text {
		if i := strings.IndexByte(escapedChars, c); c < ' ' && i >= 0 {
			w.row = append(w.row, '\\', escapeLetters[i])
		} else if c == '\\' || c == w.delimiter {
			w.row = append(w.row, '\\', c)
		} else {
			w.row = append(w.row, c)
		}
	}
}

func (w *Writer) needsQuotes(text []byte) bool {
	return string(text) == w.null || len(w.types) == 1 && string(text) == endMarker ||
		bytes.IndexByte(text, w.delimiter) >= 0 || bytes.IndexByte(text, w.quote) >= 0 || bytes.ContainsAny(text, "\r\n")
}

func (w *Writer) appendQuoted(text []byte) {
	w.row = append(w.row, w.quote)
	for _, c := range text {
		if c == w.quote || c == w.escape {
			w.row = append(w.row, w.escape)
		}
		w.row = append(w.row, c)
	}
	w.row = append(w.row, w.quote)
}
