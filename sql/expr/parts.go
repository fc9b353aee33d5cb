package expr

import (
	"errors"
	"slices"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/meter"
)

// partBytes bounds the values that are computed for several rows at once.
const partBytes = 4 << 20

// A Visitor takes the result for some rows. Its Err is nil.
type Visitor func(Result) error

// Each is Eval in bounded memory. It evaluates a part of the rows at a time,
// in order, and gives each part's result to visit. It returns the first error
// of visit, or else a *meter.Stop if the evaluation is stopped.
//
// How wide a row becomes is known only once it is computed. So a part that
// passes partBytes is given up and tried again as smaller ones, and the size
// that worked is remembered for the next batch.
func (p *Program) Each(env *function.Env, columns []*sql.Vector, n int, visit Visitor) error {
	return p.EachOf(env, columns, n, p.firstRows(n), visit)
}

// EachOf is Each for some of the rows, given in ascending order.
func (p *Program) EachOf(env *function.Env, columns []*sql.Vector, n int, rows []int32, visit Visitor) error {
	p.start(env, columns, n)
	defer p.trim()
	return p.visitParts(rows, visit)
}

// Sift appends, in ascending order, those of the given rows for which the predicate is true or fails.
func (p *Program) Sift(kept []int32, env *function.Env, columns []*sql.Vector, n int, rows []int32) ([]int32, error) {
	start := len(kept)
	err := p.EachOf(env, columns, n, rows, func(r Result) error {
		kept = append(kept, r.Rows...)
		for _, f := range r.Failures {
			kept = append(kept, f.Row)
		}
		return nil
	})
	slices.Sort(kept[start:])
	return kept, err
}

func (p *Program) visitParts(rows []int32, visit Visitor) error {
	for len(rows) > 0 {
		part := rows
		if p.partRows > 0 {
			part = rows[:min(len(rows), p.partRows)]
		}
		if err := p.visitPart(part, visit); err != nil {
			return err
		}
		rows = rows[len(part):]
	}
	return nil
}

func (p *Program) visitPart(rows []int32, visit Visitor) error {
	limit := partBytes
	if len(rows) == 1 {
		limit = rowLimit(p.batch.env)
	}
	result, err := p.evaluate(rows, limit)
	if err != nil && len(rows) > 1 && errors.Is(err, meter.ErrBytes) {
		p.partRows = max(len(rows)/4, 1)
		return p.visitParts(rows, visit)
	}
	if err != nil {
		return explain(err, limit)
	}
	computed := p.batch.meter.Bytes()
	if len(rows) == p.partRows && computed < partBytes/4 {
		p.partRows *= 2
	}
	if computed > partBytes {
		p.oversized = true
	}
	return visit(result)
}

// rowLimit returns the most bytes that may be computed for one row, or zero for no limit.
func rowLimit(env *function.Env) int {
	if env.MaxBytes <= 0 {
		return 0
	}
	return max(int(env.MaxBytes), partBytes)
}

// explain gives a client's error to a stop at the limit of memory.
func explain(stop error, limit int) error {
	if !errors.Is(stop, meter.ErrBytes) {
		return stop
	}
	cause := sql.Errorf(sql.OutOfMemory, "the values that are computed for one row need more than %d kB of memory", limit>>10)
	return &meter.Stop{Cause: cause.WithHint("Raise --memory, or a query's query_memory.")}
}

// trim frees the buffers that an unusually wide row has grown.
func (p *Program) trim() {
	if !p.oversized {
		return
	}
	p.oversized = false
	for _, n := range p.nodes {
		n.trim()
	}
	clear(p.filled)
	clear(p.columns)
}
