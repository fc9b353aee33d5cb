package match

import (
	"slices"

	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/pattern"
)

// A condition is a variable's definition in two parts. The positional part reads only the tested row and its
// neighbours, and is evaluated for a whole frame at once. The historic part, if any, reads the match so far.
type condition struct {
	terms []plan.MatchTerm
	// width is the number of the input's columns, which come before the terms.
	width int
	// ahead is how many rows beyond the tested one it can read, and behind how many before it the positional part can.
	ahead, behind int

	positional *evaluation
	// columns has the frame's columns, and then the values for all its rows of each term that the positional part reads.
	columns []*sql.Vector

	historic *expr.Program
	// values has one row, of the columns and terms that the historic part reads. readers has an entry for each of those terms.
	values  []*sql.Vector
	readers []*reader
}

func newCondition(p *path, variable int, d plan.MatchDefinition) (c *condition, err error) {
	input := p.frame.rows.Columns
	c = &condition{terms: d.Terms, width: len(input)}
	for _, t := range d.Terms {
		c.ahead = max(c.ahead, t.Ahead())
	}
	positional, historic := c.split(variable, d.Condition)
	c.columns = append(slices.Clone(input), make([]*sql.Vector, len(d.Terms))...)
	for _, column := range expr.Columns(positional...) {
		if column >= c.width {
			t := d.Terms[column-c.width]
			c.columns[column], c.behind = sql.NewVector(t.Type, 0), max(c.behind, -t.Shift)
		}
	}
	c.positional, err = newEvaluation(expr.And(positional...))
	if err != nil || len(historic) == 0 {
		return c, err
	}
	c.values, c.readers = make([]*sql.Vector, len(c.columns)), make([]*reader, len(d.Terms))
	for _, column := range expr.Columns(historic...) {
		if column < c.width {
			c.values[column] = sql.NewVector(input[column].Type, 1)
			continue
		}
		t := d.Terms[column-c.width]
		c.values[column] = sql.NewVector(t.Type, 1)
		c.readers[column-c.width], err = p.newReader(t, true)
		if err != nil {
			return nil, err
		}
	}
	c.historic, err = expr.CompileWhere(expr.And(historic...))
	return c, err
}

// split parts the terms of an AND. One that can fail does not overtake another, which may be its guard.
func (c *condition) split(variable int, whole *expr.Expr) (positional, historic []*expr.Expr) {
	readsHistory := func(column int) bool { return column >= c.width && !c.terms[column-c.width].IsPositional(variable) }
	for _, e := range expr.Conjuncts(whole) {
		if slices.ContainsFunc(expr.Columns(e), readsHistory) || len(historic) > 0 && expr.CanFail(e) {
			historic = append(historic, e)
		} else {
			positional = append(positional, e)
		}
	}
	return positional, historic
}

// evaluate computes the positional part for a frame.
func (c *condition) evaluate(f *frame, spans []span) error {
	for i, t := range c.terms {
		if values := c.columns[c.width+i]; values != nil {
			values.Reset()
			for _, rows := range spans {
				appendShifted(values, f, t, rows)
			}
		}
	}
	return c.positional.run(f, c.columns)
}

// appendShifted appends the value of a positional term for each row of a span.
func appendShifted(out *sql.Vector, f *frame, t plan.MatchTerm, rows span) {
	for row := rows.from + t.Shift; row < rows.to+t.Shift; row++ {
		switch {
		case row < rows.from || row >= rows.to:
			out.AppendNull()
		case t.Reads == pattern.Exists:
			out.AppendWord(1)
		default:
			out.AppendFrom(f.rows.Columns[t.Column], row)
		}
	}
}

// holds evaluates the historic part for the last row of a path.
func (c *condition) holds(p *path) (bool, error) {
	p.update()
	for column, value := range c.values {
		if value == nil {
			continue
		}
		value.Reset()
		if column < c.width {
			value.AppendFrom(c.columns[column], p.start+len(p.labels)-1)
		} else if err := c.readers[column-c.width].read(value, len(p.labels)); err != nil {
			return false, err
		}
	}
	result := c.historic.Eval(p.frame.env, c.values, 1)
	if len(result.Failures) > 0 {
		return false, result.Failures[0].Err
	}
	return len(result.Rows) > 0, result.Err
}
