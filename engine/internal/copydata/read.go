package copydata

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

const (
	// maxRowBytes bounds one row of the data.
	maxRowBytes = 128 << 20
	// batchBytes ends a batch of large rows early.
	batchBytes = 4 << 20
)

var errLongRow = sql.Errorf(sql.ProgramLimitExceeded, "a row of COPY data exceeds the limit of %d bytes", maxRowBytes)

// A reader splits the data into rows of fields.
type reader struct {
	*Format
	in *bufio.Reader
	// line counts the rows begun, a header included.
	line    int
	lineEnd lineEnd
	// data holds the current row's fields, decoded, and raw holds the current line as it came.
	data, raw []byte
	fields    []field
}

// A field is a range of a reader's data.
type field struct {
	from, to int
	null     bool
}

// Read reads all of in, and passes its rows to yield. A batch is valid only during the call.
func (f *Format) Read(in io.Reader, yield func(*changelog.Batch) error) error {
	r := &reader{Format: f, in: bufio.NewReaderSize(in, 64<<10)}
	b := changelog.NewBatch(f.types, 0)
	err := r.readHeader()
	for err == nil {
		if err = r.readRow(b); err == nil && (b.Len() == changelog.BatchRows || b.Size() > batchBytes) {
			if err := yield(b); err != nil {
				return err
			}
			b.Reset()
		}
	}
	if !errors.Is(err, io.EOF) {
		return r.locate(err, "")
	}
	// What follows an end marker is ignored.
	if _, err := io.Copy(io.Discard, r.in); err != nil {
		return err
	}
	return yield(b)
}

// locate says where in the data an error arose.
func (r *reader) locate(err error, column string) error {
	const prefix = "In line"
	e, ok := errors.AsType[*sql.Error](err)
	if !ok || r.line == 0 || strings.HasPrefix(e.Detail, prefix) {
		return err
	}
	if column != "" {
		column = fmt.Sprintf(", column %q,", column)
	}
	return e.WithDetail("%s", strings.TrimSpace(fmt.Sprintf("%s %d%s of the COPY data. %s", prefix, r.line, column, e.Detail)))
}

func malformed(format string, args ...any) error {
	return sql.Errorf(sql.BadCopyFileFormat, format, args...)
}

func (r *reader) readHeader() error {
	if r.Binary {
		return r.readBinaryHeader()
	}
	if !r.header {
		return nil
	}
	if err := r.split(); err != nil || !r.matchHeader {
		return err
	}
	if len(r.fields) != len(r.names) {
		return malformed("wrong number of fields in header line: found %d, expected %d", len(r.fields), len(r.names))
	}
	for i, f := range r.fields {
		if got := string(r.data[f.from:f.to]); got != r.names[i] {
			return malformed("column name mismatch in header line field %d: got %q, expected %q", i+1, got, r.names[i])
		}
	}
	return nil
}

// split reads the next row into fields. After the last it returns io.EOF.
func (r *reader) split() error {
	r.line++
	r.data, r.raw, r.fields = r.data[:0], r.raw[:0], r.fields[:0]
	switch {
	case r.Binary:
		return r.splitBinary()
	case r.csv:
		return r.splitCSV()
	}
	return r.splitText()
}

func (r *reader) readRow(b *changelog.Batch) error {
	switch err := r.split(); {
	case err != nil:
		return err
	case len(r.fields) > len(r.types):
		return malformed("extra data after last expected column")
	case len(r.fields) < len(r.types):
		return malformed("missing data for column %q", r.names[len(r.fields)])
	}
	for i, f := range r.fields {
		if err := r.parse(b.Columns[i], f); err != nil {
			return r.locate(err, r.names[i])
		}
	}
	b.Weights = append(b.Weights, 1)
	return nil
}

func (r *reader) parse(v *sql.Vector, f field) error {
	switch data := r.data[f.from:f.to]; {
	case f.null:
		v.AppendNull()
		return nil
	case r.Binary:
		value, err := codec.ParseBinary(v.Type, data)
		v.Append(value)
		return err
	default:
		return codec.ParseIntoBy(v, data, r.clock)
	}
}

// endField ends the field whose bytes have been appended to data.
func (r *reader) endField(null bool) {
	from := 0
	if n := len(r.fields); n > 0 {
		from = r.fields[n-1].to
	}
	// One field too many is enough to refuse a row, or to skip it as a header.
	if len(r.fields) <= len(r.types) {
		r.fields = append(r.fields, field{from, len(r.data), null})
	}
}
