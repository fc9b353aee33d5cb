package csv

import (
	"bytes"
	"cmp"
	"io"
	"slices"

	"github.com/weirdb/weir/connector/internal/encode"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

func files(spec *encode.Spec, options option.Set) (encode.FileFormat, error) {
	d, err1 := dialectOf(options)
	headless, err2 := options.Bool(optionNoHeader, false)
	if err1 == nil && d.quote == 0 {
		err1 = sql.Unsupported("a CSV sink without quotes").WithHint("Quotes set an empty string apart from NULL.")
	}
	return records(spec, d, !headless), cmp.Or(err1, err2)
}

// records has a record for each row, in which NULL is an empty field with no quotes.
func records(s *encode.Spec, d dialect, header bool) encode.FileFormat {
	var text, rendered, heading []byte
	compose := func(dst []byte, c encode.Change) ([]byte, error) {
		for _, column := range s.Columns {
			if v := c.After.Value(column); !v.Null {
				text = codec.AppendText(text[:0], column.Type, v, s.Zone)
				if err := codec.CheckTextSize(column.Type, text); err != nil {
					return nil, err
				}
				dst = d.appendField(dst, text)
			}
			dst = append(dst, d.delimiter)
		}
		return dst[:max(0, len(dst)-1)], nil
	}
	if header && len(s.Columns) > 0 {
		for _, c := range s.Columns {
			heading = append(d.appendField(heading, []byte(c.Name)), d.delimiter)
		}
		heading[len(heading)-1] = '\n'
	}
	return encode.FileFormat{
		Extension: "csv",
		Start:     func(w io.Writer) encode.File { return encode.Lines(w, heading, compose) },
		Render: func(r encode.Row) (_ encode.Record, err error) {
			rendered, err = compose(rendered[:0], encode.Change{After: r})
			return encode.Record{Row: rendered}, err
		},
		Read: func(f *io.SectionReader, visit func(encode.Record) error) error {
			if _, err := f.Seek(int64(len(heading)), io.SeekStart); err != nil {
				return err
			}
			return d.eachRecord(f, visit)
		},
	}
}

// appendField appends a value that is not NULL, in quotes if it needs them.
func (d dialect) appendField(dst, text []byte) []byte {
	isSpecial := func(c byte) bool { return c == d.delimiter || c == d.quote || c == d.escape }
	isBare := len(text) > 0 && len(bytes.TrimSpace(text)) == len(text)
	if isBare && !bytes.ContainsAny(text, "\r\n"+usualDelimiters) && !slices.ContainsFunc(text, isSpecial) {
		return append(dst, text...)
	}
	escape := cmp.Or(d.escape, d.quote)
	dst = append(dst, d.quote)
	for _, c := range text {
		if c == d.quote || c == escape {
			dst = append(dst, escape)
		}
		dst = append(dst, c)
	}
	return append(dst, d.quote)
}

// countQuotes counts the quotes that are not escaped in a line that appendField has written.
func (d dialect) countQuotes(line []byte) (quotes int) {
	for i := 0; i < len(line); i++ {
		if line[i] == d.quote {
			quotes++
		} else if line[i] == d.escape && d.escape != 0 {
			i++
		}
	}
	return quotes
}

// eachRecord joins the lines of a record, which has an even number of quotes when it is whole.
func (d dialect) eachRecord(r io.Reader, visit func(encode.Record) error) error {
	var record []byte
	quotes := 0
	return encode.EachLine(r, func(line []byte) error {
		record, quotes = append(record, line...), quotes+d.countQuotes(line)
		if quotes%2 == 1 {
			record = append(record, '\n')
			return nil
		}
		whole := record
		record = record[:0]
		return visit(encode.Record{Row: whole})
	})
}
