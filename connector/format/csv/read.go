package csv

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weirdb/weir/connector/format"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
)

const (
	optionDelimiter    = "delimiter"
	optionNoHeader     = "without_header"
	optionNull         = "null"
	optionAllowMissing = "allow_missing_columns"
	optionLastLine     = "last_line"
)

// Format is ENCODE CSV.
var Format = &format.Format{
	Name: "csv",
	Read: &decode.Format{
		Options:  []string{optionDelimiter, optionNoHeader, optionNull, optionAllowMissing, optionLastLine},
		TextJSON: true,
		Fit:      fit,
	},
	WriteOptions: []string{optionDelimiter, optionNoHeader},
	Files:        files,
}

// maxTitleLines bounds the lines that may stand above a header.
const maxTitleLines = 50

// A syntax is what the options say of a relation's records.
type syntax struct {
	// delimiters holds the one given, or else those that a header is tried with, the default first.
	delimiters                 string
	null                       string
	header, allowMissing, wait bool
	// names holds the fields' names.
	names []string
}

func fit(spec *decode.Spec) (decode.Syntax, error) {
	s, err := newSyntax(spec.Options, spec.Files)
	if err != nil {
		return decode.Syntax{}, err
	}
	s.names = spec.FieldNames()
	return decode.Syntax{
		NewParser: func(d *decode.Decoder) decode.Parser { return &parser{Decoder: d, syntax: s} },
		Framing:   new(s.fileFraming()),
	}, nil
}

func newSyntax(options option.Set, isFile bool) (*syntax, error) {
	headless, err1 := options.Bool(optionNoHeader, !isFile)
	allowMissing, err2 := options.Bool(optionAllowMissing, false)
	lastLine, err3 := options.Choice(optionLastLine, "read", "read", "wait")
	delimiter, err4 := delimiterOf(options)
	if err := cmp.Or(err1, err2, err3, err4); err != nil {
		return nil, err
	}
	if !headless && !isFile {
		return nil, options.Invalid(optionNoHeader, "true, since a topic has no header")
	}
	s := &syntax{delimiters: string(delimiter), null: options[optionNull], header: !headless, allowMissing: allowMissing, wait: lastLine == "wait"}
	if s.header && options[optionDelimiter] == "" {
		s.delimiters = Delimiters
	}
	return s, nil
}

// delimiterOf returns the option that separates CSV's fields.
func delimiterOf(options option.Set) (byte, error) {
	given := strings.Replace(cmp.Or(options[optionDelimiter], ","), `\t`, "\t", 1)
	if len(given) != 1 || strings.ContainsAny(given, "\"\r\n") {
		return 0, options.Invalid(optionDelimiter, "one ASCII character")
	}
	return given[0], nil
}

// fileFraming says how files divide into records.
func (c *syntax) fileFraming() feed.Framing {
	framing := c.framing(c.delimiters)
	if c.header {
		framing.Heading = c.findHeading
		framing.Under = func(heading []byte) feed.Framing { return c.framing(string(c.layout(heading).delimiter)) }
	}
	return framing
}

func (c *syntax) framing(delimiters string) feed.Framing {
	return feed.Framing{
		Cut:     func(data []byte) int { return Cut(data, delimiters) },
		Whole:   func(line []byte) bool { return !c.wait && !Open(line, delimiters) },
		Guessed: true,
	}
}

// A layout says how the records under one header are read.
type layout struct {
	heading   []byte
	delimiter byte
	// fields holds, for each field of a record, an index into the spec's names, or -1.
	fields []int
	// missing lists the names that the header lacks.
	missing []string
	// repeated is a name that more than one of the header's fields stands for, if there is one.
	repeated string
	// padded says that the header has spaces around its names, and so the values' are not theirs.
	padded bool
}

// layout returns the reading of a header that finds the most columns in it.
func (c *syntax) layout(heading []byte) layout {
	best := layout{heading: heading, delimiter: c.delimiters[0], missing: c.names}
	for _, delimiter := range []byte(c.delimiters) {
		cells, _ := new(Splitter).Split(heading, delimiter) // With an error there are none.
		l := layout{heading: heading, delimiter: delimiter, fields: slices.Repeat([]int{-1}, len(cells))}
		places := map[string][]int{}
		for i, cell := range cells {
			for _, spelling := range []string{"=" + string(cell.Text), "~" + decode.LooseName(string(cell.Text))} {
				places[spelling] = append(places[spelling], i)
			}
		}
		l.padded = len(cells) > 1 && !slices.ContainsFunc(cells[1:], func(c Field) bool { return !c.Quoted && !bytes.HasPrefix(c.Text, []byte(" ")) }) &&
			bytes.Contains(heading, []byte{delimiter, ' '})
		for index, name := range c.names {
			found := places["="+name]
			if found == nil {
				found = places["~"+decode.LooseName(name)]
			}
			if len(found) > 1 {
				l.repeated = name
			}
			if found != nil && l.fields[found[0]] < 0 {
				l.fields[found[0]] = index
			} else {
				l.missing = append(l.missing, name)
			}
		}
		if len(l.missing) < len(best.missing) {
			best = l
		}
	}
	return best
}

// findHeading returns the line among a file's first that names the columns, and the index after it.
func (c *syntax) findHeading(start []byte) (heading []byte, end int, err error) {
	if bytes.IndexByte(start, '\n') < 0 && bytes.IndexByte(bytes.TrimSpace(start), '\r') >= 0 {
		return nil, 0, sql.Errorf(sql.BadCopyFileFormat, "its lines end in CR alone; save it with LF or CRLF")
	}
	best := layout{missing: c.names}
	for at, lines := 0, 0; at < len(start) && lines <= maxTitleLines && len(best.missing) > 0; lines++ {
		line, _, _ := bytes.Cut(start[at:], []byte("\n"))
		at = min(at+len(line)+1, len(start))
		if l := c.layout(bytes.TrimSuffix(line, []byte("\r"))); len(l.missing) < len(best.missing) {
			best, end = l, at
		}
	}
	if bytes.IndexByte(best.heading, '\r') >= 0 {
		return nil, 0, sql.Errorf(sql.BadCopyFileFormat, "its lines end in CR alone; save it with LF or CRLF")
	}
	if best.repeated != "" {
		return nil, 0, sql.Errorf(sql.BadCopyFileFormat, "the header names column %q more than once; rename one", best.repeated)
	}
	if len(best.missing) == 0 || (c.allowMissing && end > 0) {
		return best.heading, end, nil
	}
	if end == 0 {
		return nil, 0, sql.Errorf(sql.BadCopyFileFormat, "no header names the columns; check the options %s and %s", optionDelimiter, optionNoHeader)
	}
	return nil, 0, sql.Errorf(sql.BadCopyFileFormat, "the header lacks column %q; the option %s = 'true' leaves it empty", best.missing[0], optionAllowMissing)
}

// A parser reads messages that are one record each.
type parser struct {
	*decode.Decoder
	syntax *syntax
	// layout is that of the block's records.
	layout   *layout
	splitter Splitter
}

// AddRow implements decode.Parser.
func (d *parser) AddRow(message int32) error {
	record := d.Block.Messages[message].Value
	if len(d.Block.Meta) > 0 {
		record = bytes.TrimRight(record, "\r\n")
	}
	l := d.layout
	cells, err := d.splitter.Split(record, l.delimiter)
	if err != nil || bytes.Equal(record, l.heading) || !slices.ContainsFunc(cells, func(c Field) bool { return c.Quoted || !blank(c) }) {
		return err
	}
	// Spreadsheets pad rows and headers alike with empty fields.
	width := len(l.fields)
	if len(cells) > width && !slices.ContainsFunc(cells[width:], func(c Field) bool { return !blank(c) }) {
		cells = cells[:width]
	}
	if len(cells) > width || slices.ContainsFunc(l.fields[len(cells):], func(index int) bool { return index >= 0 }) {
		return fmt.Errorf("expected %d fields but found %d; check the option %s, and that fields which hold it are quoted", width, len(cells), optionDelimiter)
	}
	d.BeginRow()
	for i, cell := range cells {
		if l.fields[i] < 0 {
			continue
		}
		f := d.Fields()[l.fields[i]]
		if l.padded && !cell.Quoted {
			cell.Text = bytes.Trim(cell.Text, " ")
		}
		if err := d.set(f, cell); err != nil {
			return f.Blame(err)
		}
	}
	return d.EndRow(message)
}

func blank(c Field) bool { return len(bytes.TrimSpace(c.Text)) == 0 }

func (d *parser) set(f *decode.Field, cell Field) error {
	if !cell.Quoted && string(cell.Text) == d.syntax.null {
		return d.SetNull(f)
	}
	return d.SetText(f, cell.Text)
}

// BeginBlock implements decode.Parser. It finds the layout of the block's records.
func (d *parser) BeginBlock(context.Context) {
	c := d.syntax
	switch {
	case len(d.Block.Messages) == 0:
	case d.layout != nil && bytes.Equal(d.layout.heading, d.Block.Heading):
	case c.header:
		d.layout = new(c.layout(d.Block.Heading))
	default:
		d.layout = &layout{delimiter: c.delimiters[0]}
		for i := range c.names {
			d.layout.fields = append(d.layout.fields, i)
		}
	}
}
