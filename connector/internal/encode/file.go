package encode

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/weirdb/weir/connector/internal/csv"
	"github.com/weirdb/weir/sql/codec"
)

// A File writes the changes of one file.
type File interface {
	Add(Change) error
	// Close completes the file's content. It does not close the underlying writer.
	Close() error
}

// A FileFormat writes a sink's files, and reads them back. It is for one goroutine.
type FileFormat struct {
	Extension string
	Start     func(io.Writer) File
	// Render returns a row's record, which is valid until the next call.
	Render func(Row) (Record, error)
	// Read visits the records of a file that Start wrote. Each is valid during its visit.
	Read func(f *os.File, visit func(Record) error) error
}

type lines struct {
	w       io.Writer
	line    []byte
	compose func(dst []byte, c Change) []byte
}

func (l *lines) Add(c Change) error {
	l.line = append(l.compose(l.line, c), '\n')
	_, err := l.w.Write(l.line)
	l.line = l.line[:0]
	return err
}

func (*lines) Close() error { return nil }

// JSONLines has a line for each row or, in FORMAT DEBEZIUM, each event.
func (s *Spec) JSONLines() FileFormat {
	e := &jsonEncoding{Spec: s}
	messages := &Messages{spec: s, encoding: e}
	compose := func(dst []byte, c Change) []byte {
		start := len(dst)
		if s.debezium {
			dst, _ = e.appendEvent(dst, c) // JSON cannot fail.
		} else {
			dst = e.appendObject(dst, s.columns, c.After)
		}
		joinLines(dst[start:])
		return dst
	}
	return FileFormat{
		Extension: "jsonl",
		Start:     func(w io.Writer) File { return &lines{w: w, compose: compose} },
		Render: func(r Row) (Record, error) {
			record, err := messages.Render(r)
			joinLines(record.Row)
			return record, err
		},
		Read: func(f *os.File, visit func(Record) error) error {
			return eachLine(f, func(line []byte) error {
				record, err := e.recordOf(line)
				if err != nil {
					return err
				}
				return visit(record)
			})
		},
	}
}

// joinLines puts JSON on one line. A value of type json keeps its white space, which alone can hold a raw newline.
func joinLines(text []byte) {
	for i, c := range text {
		if c == '\n' {
			text[i] = ' '
		}
	}
}

func (e *jsonEncoding) recordOf(line []byte) (Record, error) {
	if !e.debezium {
		return Record{Row: line}, nil
	}
	keyed, after, err := imagesOf(line)
	if err != nil {
		return Record{}, err
	}
	if after != nil {
		keyed = after
	}
	key, err := e.keyOf(keyed)
	return Record{key, after}, err
}

func eachLine(r io.Reader, visit func(line []byte) error) error {
	for reader := bufio.NewReaderSize(r, 256<<10); ; {
		line, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(line[:len(line)-1])
		}
		if err != nil {
			return err
		}
	}
}

// CSV has a record for each row, in which NULL is an empty field with no quotes.
func (s *Spec) CSV(delimiter byte, header bool) FileFormat {
	var text, rendered, heading []byte
	compose := func(dst []byte, c Change) []byte {
		for _, column := range s.columns {
			if v := c.After.value(column); !v.Null {
				text = codec.AppendText(text[:0], column.typ, v, s.zone)
				dst = csv.AppendField(dst, text, delimiter)
			}
			dst = append(dst, delimiter)
		}
		return dst[:max(0, len(dst)-1)]
	}
	if header && len(s.columns) > 0 {
		for _, c := range s.columns {
			heading = append(csv.AppendField(heading, []byte(c.name), delimiter), delimiter)
		}
		heading[len(heading)-1] = '\n'
	}
	return FileFormat{
		Extension: "csv",
		Start:     func(w io.Writer) File { return &lines{w: w, line: bytes.Clone(heading), compose: compose} },
		Render: func(r Row) (Record, error) {
			rendered = compose(rendered[:0], Change{After: r})
			return Record{Row: rendered}, nil
		},
		Read: func(f *os.File, visit func(Record) error) error {
			if _, err := f.Seek(int64(len(heading)), io.SeekStart); err != nil {
				return err
			}
			return eachCSVRecord(f, visit)
		},
	}
}

// eachCSVRecord joins the lines of a record, which has an even number of quotes when it is whole.
func eachCSVRecord(r io.Reader, visit func(Record) error) error {
	var record []byte
	quotes := 0
	return eachLine(r, func(line []byte) error {
		record, quotes = append(record, line...), quotes+bytes.Count(line, []byte{'"'})
		if quotes%2 == 1 {
			record = append(record, '\n')
			return nil
		}
		whole := record
		record = record[:0]
		return visit(Record{Row: whole})
	})
}
