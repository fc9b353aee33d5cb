package json

import (
	"bytes"
	"io"

	"github.com/weirdb/weir/connector/internal/encode"
)

// lines has a line for each row or, in FORMAT DEBEZIUM, each event.
func lines(s *encode.Spec) encode.FileFormat {
	e := newEncoding(s)
	messages := s.Messages(e)
	compose := func(dst []byte, c encode.Change) []byte {
		start := len(dst)
		if s.Events {
			dst, _ = e.AppendEvent(dst, c) // JSON cannot fail.
		} else {
			dst = e.appendObject(dst, e.row, c.After)
		}
		joinLines(dst[start:])
		return dst
	}
	return encode.FileFormat{
		Extension: "jsonl",
		Start: func(w io.Writer) encode.File {
			return encode.Lines(w, nil, func(dst []byte, c encode.Change) ([]byte, error) { return compose(dst, c), nil })
		},
		Render: func(r encode.Row) (encode.Record, error) {
			record, err := messages.Render(r)
			joinLines(record.Row)
			return record, err
		},
		Read: func(f *io.SectionReader, visit func(encode.Record) error) error {
			return encode.EachLine(f, func(line []byte) error {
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
	for i := bytes.IndexByte(text, '\n'); i >= 0; i = bytes.IndexByte(text, '\n') {
		text[i] = ' '
		text = text[i+1:]
	}
}

func (e *encoding) recordOf(line []byte) (encode.Record, error) {
	if !e.Events {
		return encode.Record{Row: line}, nil
	}
	keyed, after, err := imagesOf(line)
	if err != nil {
		return encode.Record{}, err
	}
	if after != nil {
		keyed = after
	}
	key, err := e.keyOf(keyed)
	return encode.Record{Key: key, Row: after}, err
}
