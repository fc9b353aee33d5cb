package join

import (
	"encoding/binary"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// A section is a part of a key's rows in an index. The values are stored.
type section byte

const (
	// searchable rows have all the values of the search.
	searchable section = iota
	// unmatchable rows match nothing, but may make a failing row of the other side fail.
	unmatchable
	// failing rows could not be evaluated, and must meet every row of their key.
	failing
)

// placeBytes is where a place's values are cut off. Rows that differ only after that are told apart by the join's condition.
const placeBytes = 128

// A place is what a search has computed for a row, as bytes that sort as the values do.
type place struct {
	section          section
	equal, low, high []byte
}

// A placer finds the places of one side's rows. It evaluates a batch only if one of its places is asked for.
type placer struct {
	*plan.SearchSide
	program *expr.Program
	env     *function.Env

	batch     *changelog.Batch
	evaluated bool
	places    []place
	data      []byte
}

func newPlacer(side *plan.SearchSide, env *function.Env) (*placer, error) {
	program, err := expr.CompileWhere(side.Where, side.Values()...)
	return &placer{SearchSide: side, program: program, env: env}, err
}

// start moves on to another batch. p may be nil.
func (p *placer) start(b *changelog.Batch) {
	if p != nil {
		p.batch, p.evaluated = b, false
	}
}

// at returns the place of a row of the batch, valid until the next start.
func (p *placer) at(row int) (*place, error) {
	if !p.evaluated {
		if err := p.evaluate(); err != nil {
			return nil, err
		}
	}
	return &p.places[row], nil
}

func (p *placer) evaluate() error {
	rows := p.batch.Len()
	p.evaluated, p.data = true, p.data[:0]
	p.places = slices.Grow(p.places[:0], rows)[:rows]
	for row := range p.places {
		p.places[row] = place{section: unmatchable}
	}
	return p.program.Each(p.env, p.batch.Columns, rows, func(r expr.Result) error {
		for _, f := range r.Failures {
			p.places[f.Row].section = failing
		}
		for _, row := range r.Rows {
			p.places[row] = p.encode(r.Columns, int(row))
		}
		return nil
	})
}

// encode returns the place of a row whose values are in the given columns.
func (p *placer) encode(values []*sql.Vector, row int) place {
	start := len(p.data)
	for _, v := range values[:len(p.Equal)] {
		p.data = changelog.AppendKeyValue(p.data, v.Type, v.Value(row))
	}
	found := place{section: searchable, equal: p.cut(start)}
	if p.Low != nil {
		found.low = p.encodeEnd(values[len(p.Equal)], row)
	}
	if p.High != nil {
		found.high = p.encodeEnd(values[len(values)-1], row)
	}
	return found
}

// encodeEnd encodes one end of a span. Integers and times have a fixed width, so that spans of one length have one class.
func (p *placer) encodeEnd(v *sql.Vector, row int) []byte {
	start := len(p.data)
	if v.IsWord() && !v.Type.Is(sql.Float4) && !v.Type.Is(sql.Float8) {
		p.data = binary.BigEndian.AppendUint64(p.data, uint64(v.Words[row])^1<<63)
	} else {
		p.data = codec.AppendKey(p.data, v.Type, v.Value(row))
	}
	return p.cut(start)
}

// cut returns the data from start on, after dropping what is beyond placeBytes.
func (p *placer) cut(start int) []byte {
	p.data = p.data[:min(len(p.data), start+placeBytes)]
	return p.data[start:]
}
