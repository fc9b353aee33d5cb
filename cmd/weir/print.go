package main

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/sql"
)

// A format writes one result. A nil cell is NULL. Errors of writing stay in the bufio.Writer.
type format interface {
	row(cells [][]byte)
	end()
}

// A newFormat starts a result. first says that none has come before it.
type newFormat func(out *bufio.Writer, columns []engine.Column, first bool) format

var formats = map[string]newFormat{"table": newTable, "csv": newCSV, "json": newJSON}

// A printer is the engine.Output that prints a script's results.
type printer struct {
	engine.Discard
	out       *bufio.Writer
	session   *engine.Session
	newFormat newFormat

	columns []engine.Column
	format  format
	started bool
}

func (p *printer) Start(columns []engine.Column) {
	p.columns, p.format, p.started = columns, p.newFormat(p.out, columns, !p.started), true
}

func (p *printer) Rows(b *changelog.Batch) error {
	for row := range b.Len() {
		cells := make([][]byte, len(p.columns))
		for i, c := range p.columns {
			if v := b.Columns[i].Value(row); !v.Null {
				cells[i] = p.session.AppendText([]byte{}, c.Type, v)
			}
		}
		p.format.row(cells)
	}
	return p.out.Flush()
}

func (p *printer) Complete(string) {
	if p.format != nil {
		p.format.end()
		p.format = nil
	}
}

func separate(out *bufio.Writer, first bool) {
	if !first {
		_ = out.WriteByte('\n')
	}
}

func header(columns []engine.Column) [][]byte {
	names := make([][]byte, len(columns))
	for i, c := range columns {
		names[i] = []byte(c.Name)
	}
	return names
}

// A table aligns its columns, and so holds its rows until the end.
type table struct {
	out     *bufio.Writer
	columns []engine.Column
	rows    [][]string
	widths  []int
}

var oneLine = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`, "\x1b", `\x1B`)

func newTable(out *bufio.Writer, columns []engine.Column, first bool) format {
	separate(out, first)
	t := &table{out: out, columns: columns, widths: make([]int, len(columns))}
	t.row(header(columns))
	return t
}

func (t *table) row(cells [][]byte) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = oneLine.Replace(string(cell))
		t.widths[i] = max(t.widths[i], utf8.RuneCountInString(row[i]))
	}
	t.rows = append(t.rows, row)
}

func (t *table) end() {
	rule := make([]string, len(t.widths))
	for i, width := range t.widths {
		rule[i] = strings.Repeat("-", width+2)
	}
	for n, row := range t.rows {
		for i, cell := range row {
			padding := strings.Repeat(" ", t.widths[i]-utf8.RuneCountInString(cell))
			if row[i] = cell + padding; n > 0 && isNumber(t.columns[i].Type) {
				row[i] = padding + cell
			}
		}
		if _, _ = fmt.Fprintln(t.out, strings.TrimRight(" "+strings.Join(row, " | "), " ")); n == 0 {
			_, _ = fmt.Fprintln(t.out, strings.Join(rule, "+"))
		}
	}
	noun := "rows"
	if len(t.rows) == 2 {
		noun = "row"
	}
	_, _ = fmt.Fprintf(t.out, "(%d %s)\n", len(t.rows)-1, noun)
}

func isNumber(t sql.Type) bool {
	return t.Is(sql.Int2) || t.Is(sql.Int4) || t.Is(sql.Int8) || t.Is(sql.Float4) || t.Is(sql.Float8) || t.Is(sql.Numeric)
}

type csvFormat struct{ *csv.Writer }

func newCSV(out *bufio.Writer, columns []engine.Column, first bool) format {
	separate(out, first)
	f := csvFormat{csv.NewWriter(out)}
	f.row(header(columns))
	return f
}

func (f csvFormat) row(cells [][]byte) {
	record := make([]string, len(cells))
	for i, cell := range cells {
		record[i] = string(cell)
	}
	_ = f.Write(record)
}

func (f csvFormat) end() { f.Flush() }

type jsonFormat struct {
	out     *bufio.Writer
	columns []engine.Column
	names   [][]byte
}

func newJSON(out *bufio.Writer, columns []engine.Column, _ bool) format {
	f := jsonFormat{out, columns, header(columns)}
	for i, name := range f.names {
		f.names[i] = append(jsonValue(sql.Text.Type(), name), ':')
	}
	return f
}

func (f jsonFormat) row(cells [][]byte) {
	line := []byte{'{'}
	for i, cell := range cells {
		if i > 0 {
			line = append(line, ',')
		}
		line = append(append(line, f.names[i]...), jsonValue(f.columns[i].Type, cell)...)
	}
	_, _ = f.out.Write(append(line, '}', '\n'))
}

func (jsonFormat) end() {}

// jsonValue returns a cell as JSON: a number, boolean or document as itself, and anything else as its text.
func jsonValue(t sql.Type, cell []byte) []byte {
	var value any = string(cell)
	switch {
	case cell == nil:
		value = nil
	case t.Is(sql.Bool):
		value = cell[0] == 't'
	case (isNumber(t) || t.Is(sql.JSON) || t.Is(sql.JSONB)) && json.Valid(cell):
		value = json.RawMessage(cell)
	}
	encoded, _ := json.Marshal(value) // none of these can fail
	return encoded
}
