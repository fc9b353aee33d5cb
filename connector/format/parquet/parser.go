package parquet

import (
	"context"
	"errors"

	"github.com/weirdb/weir/connector/format/parquet/internal/physical"
	"github.com/weirdb/weir/connector/internal/decode"
	"github.com/weirdb/weir/sql"
)

// A parser turns the part of a block into the vectors of a decoder's fields.
type parser struct {
	decoder *decode.Decoder
	work    workspace
	// dense holds the values of a run that has NULLs, without them.
	dense *sql.Vector
	// gathered holds the values of a dictionary that is not worth converting as a whole.
	gathered *sql.Vector
	// unused holds the values of a column that is only checked.
	unused    *sql.Vector
	assembler assembler
}

func newParser(d *decode.Decoder) decode.Parser {
	speller := d.NewSpeller()
	return &parser{decoder: d, work: workspace{speller: speller}, assembler: assembler{speller: speller}}
}

func (*parser) BeginBlock(context.Context) {}

// AddRow is never needed, since AddRows takes a whole block.
func (*parser) AddRow(int32) error { return errors.New("a Parquet file is read a block at a time") }

func (p *parser) AddRows(int32) (added, refused int32) {
	d := p.decoder
	rows, block := d.BeginRows(), d.Block.Part.(*part)
	for i, f := range d.Fields() {
		b := &block.bindings[i]
		runs := block.runs[b.first:b.end]
		if b.node == nil {
			d.FillMissing(f)
			continue
		}
		if b.conversions == nil {
			p.passOver(f, b, runs, rows)
			continue
		}
		if f.Vector() == nil {
			p.check(f, b, runs, rows)
			continue
		}
		p.fill(f, f.Vector(), b, runs, rows)
		d.EndVector(f)
	}
	return int32(rows), 0
}

// fill gives an empty vector a field's values, and fails the rows whose values do not fit.
func (p *parser) fill(f *decode.Field, dst *sql.Vector, b *binding, runs []physical.Run, rows int) {
	var failures []failure
	if b.node.Shape == physical.Scalar {
		failures = p.convertRun(dst, &runs[0], b.node.Leaves[0], b.conversions[0])
	} else {
		failures = p.assemble(dst, b, runs, rows)
	}
	for _, failed := range failures {
		p.decoder.FailValue(f, failed.index, failed.err)
	}
}

// check fails the rows whose values do not fit a column that is not in use.
func (p *parser) check(f *decode.Field, b *binding, runs []physical.Run, rows int) {
	p.unused = emptied(p.unused, b.column.Type)
	p.fill(f, p.unused, b, runs, rows)
	if b.column.NotNull {
		p.passOver(f, b, runs, rows)
	}
}

// passOver applies NOT NULL to a column whose values were not wanted when its file was opened.
func (p *parser) passOver(f *decode.Field, b *binding, runs []physical.Run, rows int) {
	for row := 0; f.Vector() != nil && row < rows; row++ {
		f.Vector().AppendNull()
	}
	if len(runs) == 0 {
		return
	}
	row := 0
	for entry, level := range runs[0].Definitions {
		if runs[0].Repetitions != nil && runs[0].Repetitions[entry] > 0 {
			continue
		}
		if level < b.node.Defined {
			p.decoder.FailNull(f, row)
		}
		row++
	}
}

// convertRun gives an empty vector a value or NULL for each entry of a run. It returns the entries that failed, in order.
func (p *parser) convertRun(dst *sql.Vector, run *physical.Run, leaf *physical.Leaf, c conversion) []failure {
	if run.Definitions == nil {
		return p.convertValues(dst, run, c)
	}
	p.dense = emptied(p.dense, dst.Type)
	failures := p.convertValues(p.dense, run, c)
	next, failed := 0, failures
	for entry, level := range run.Definitions {
		if level < leaf.MaxDefinition {
			dst.AppendNull()
			continue
		}
		if len(failed) > 0 && failed[0].index == next {
			failed[0].index = entry
			failed = failed[1:]
		}
		dst.AppendFrom(p.dense, next)
		next++
	}
	return failures
}

// convertValues is convertRun for only the entries that have values.
func (p *parser) convertValues(dst *sql.Vector, run *physical.Run, c conversion) []failure {
	switch {
	case run.Values != nil:
		return c.run(&p.work, dst, run.Values)
	case run.Dictionary == nil:
		return nil
	case !run.Dictionary.Repeated:
		p.gathered = emptied(p.gathered, run.Dictionary.Values.Type)
		p.gathered.AppendRows(run.Dictionary.Values, run.Indices)
		return c.run(&p.work, dst, p.gathered)
	default:
		converted := run.Dictionary.Converted(func() any { return newDictionary(&p.work, run.Dictionary.Values, c) })
		return converted.(*dictionary).lookUp(dst, run.Indices)
	}
}

// emptied returns an empty vector of a type, in v's memory if that has the same layout.
func emptied(v *sql.Vector, t sql.Type) *sql.Vector {
	if v == nil || v.IsWord() != t.IsWord() {
		return sql.NewVector(t, 0)
	}
	v.Reset()
	v.Type = t
	return v
}
