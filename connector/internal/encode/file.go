package encode

import (
	"bufio"
	"bytes"
	"errors"
	"io"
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
	Read func(f *io.SectionReader, visit func(Record) error) error
}

// Lines returns a file that starts with heading, and has a line from compose for each change.
func Lines(w io.Writer, heading []byte, compose func(dst []byte, c Change) ([]byte, error)) File {
	return &lines{w: w, line: bytes.Clone(heading), compose: compose}
}

type lines struct {
	w       io.Writer
	line    []byte
	compose func(dst []byte, c Change) ([]byte, error)
}

func (l *lines) Add(c Change) error {
	line, err := l.compose(l.line, c)
	if err != nil {
		return err
	}
	l.line = append(line, '\n')
	_, err = l.w.Write(l.line)
	l.line = l.line[:0]
	return err
}

func (*lines) Close() error { return nil }

// EachLine visits the lines of a file that Lines wrote.
func EachLine(r io.Reader, visit func(line []byte) error) error {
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
