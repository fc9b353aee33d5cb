package csv

import (
	"bytes"
	"cmp"
	"io"

	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql/codec"
)

func files(spec *encode.Spec, options option.Set) (encode.FileFormat, error) {
	delimiter, err1 := delimiterOf(options)
	headless, err2 := options.Bool(optionNoHeader, false)
	return records(spec, delimiter, !headless), cmp.Or(err1, err2)
}

// records has a record for each row, in which NULL is an empty field with no quotes.
func records(s *encode.Spec, delimiter byte, header bool) encode.FileFormat {
	var text, rendered, heading []byte
	compose := func(dst []byte, c encode.Change) []byte {
		for _, column := range s.Columns {
			if v := c.After.Value(column); !v.Null {
				text = codec.AppendText(text[:0], column.Type, v, s.Zone)
				dst = AppendField(dst, text, delimiter)
			}
			dst = append(dst, delimiter)
		}
		return dst[:max(0, len(dst)-1)]
	}
	if header && len(s.Columns) > 0 {
		for _, c := range s.Columns {
			heading = append(AppendField(heading, []byte(c.Name), delimiter), delimiter)
		}
		heading[len(heading)-1] = '\n'
	}
	return encode.FileFormat{
		Extension: "csv",
		Start:     func(w io.Writer) encode.File { return encode.Lines(w, heading, compose) },
		Render: func(r encode.Row) (encode.Record, error) {
			rendered = compose(rendered[:0], encode.Change{After: r})
			return encode.Record{Row: rendered}, nil
		},
		Read: func(f *io.SectionReader, visit func(encode.Record) error) error {
			if _, err := f.Seek(int64(len(heading)), io.SeekStart); err != nil {
				return err
			}
			return eachRecord(f, visit)
		},
	}
}

// eachRecord joins the lines of a record, which has an even number of quotes when it is whole.
func eachRecord(r io.Reader, visit func(encode.Record) error) error {
	var record []byte
	quotes := 0
	return encode.EachLine(r, func(line []byte) error {
		record, quotes = append(record, line...), quotes+bytes.Count(line, []byte{'"'})
		if quotes%2 == 1 {
			record = append(record, '\n')
			return nil
		}
		whole := record
		record = record[:0]
		return visit(encode.Record{Row: whole})
	})
}
