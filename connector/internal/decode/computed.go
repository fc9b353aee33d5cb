package decode

import (
	"cmp"
	"errors"
	"slices"

	"github.com/weirdb/weir/connector/internal/feed"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// A computed is a column that an expression gives.
type computed struct {
	column  int
	program *expr.Program
	env     *function.Env
}

// compile prepares the computed columns, each after those that it reads.
func (d *Decoder) compile() error {
	columns := d.spec.columns
	env := &function.Env{Zone: d.spec.zone}
	begun, done := make([]bool, len(columns)), make([]bool, len(columns))
	var add func(i int) error
	add = func(i int) error {
		c := columns[i]
		if c.Computed == nil || c.ProcessingTime || done[i] {
			return nil
		}
		if begun[i] {
			return sql.Errorf(sql.InvalidObjectDefinition, "computed column %q depends on itself", c.Name)
		}
		begun[i] = true
		for _, input := range expr.Columns(c.Computed) {
			if columns[input].ProcessingTime {
				return sql.Unsupported("computing column %q from processing time", c.Name)
			}
			if err := add(input); err != nil {
				return err
			}
		}
		program, err := expr.Compile(c.Computed)
		d.computed, done[i] = append(d.computed, computed{i, program, env}), true
		return err
	}
	for i := range columns {
		if err := add(i); err != nil {
			return err
		}
	}
	return d.prepareDomains()
}

func (d *Decoder) fillComputed() {
	rows := d.Out.Rows
	n := rows.Len()
	if n == 0 {
		return
	}
	for _, c := range d.computed {
		column, v := d.spec.columns[c.column], rows.Columns[c.column]
		result := c.program.Eval(c.env, rows.Columns, n)
		v.AppendRange(result.Columns[0], 0, n)
		kept := d.keepUnchanged(c)
		for _, failure := range result.Failures {
			if !kept[failure.Row] {
				d.failRow(int(failure.Row), c.column, failure.Err)
			}
		}
		for row := 0; column.NotNull && v.HasNulls() && row < n; row++ {
			if v.IsNull(row) && !kept[int32(row)] {
				d.failRow(row, c.column, errNull)
			}
		}
	}
}

// keepUnchanged leaves a computed column its stored value in the rows where
// none of its inputs has changed, and returns those rows.
func (d *Decoder) keepUnchanged(c computed) map[int32]bool {
	if len(d.Out.Unchanged) == 0 {
		return nil
	}
	inputs, unknown, kept := expr.Columns(d.spec.columns[c.column].Computed), map[int32]int{}, map[int32]bool{}
	kinds := map[int32]feed.CellKind{}
	for _, cell := range d.Out.Unchanged {
		if cell.Kind != feed.NullUnlessLarge && slices.Contains(inputs, int(cell.Column)) {
			unknown[cell.Row]++
			kinds[cell.Row] = cell.Kind
		}
	}
	for row, count := range unknown {
		if count < len(inputs) {
			d.failRow(int(row), c.column, errors.New("an input was left out as unchanged: "+d.spec.Envelope.WholeRowsAdvice()))
		}
		kept[row], d.Out.Unchanged = true, append(d.Out.Unchanged, feed.Cell{Row: row, Column: int32(c.column), Kind: kinds[row]})
	}
	slices.SortStableFunc(d.Out.Unchanged, func(a, b feed.Cell) int { return cmp.Compare(a.Row, b.Row) })
	return kept
}
