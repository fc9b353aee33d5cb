package deltajoin

import (
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// A stage takes the rows that a path has made so far. Their columns are the join's Columns, with nil for those that it does not need.
type stage interface {
	push(b *changelog.Batch, out *flow.Output) error
}

// A path takes one table's changes through the join.
type path struct {
	join  *Join
	table int
	sieve *sieve
	next  stage
	// rows shows a batch of the table's as one of the join's.
	rows changelog.Batch
}

// newPath makes the stages from last to first, since the columns that one needs follow from those after it.
func newPath(j *Join, start, batchRows int) (*path, error) {
	probes := j.Paths[start]
	conditions := placeConditions(j.DeltaJoin, probes)
	last := conditions[len(probes)]
	next, err := newResult(expr.And(last...), j.Output)
	if err != nil {
		return nil, err
	}
	p := &path{join: j, table: start, next: next, rows: changelog.Batch{Columns: make([]*sql.Vector, len(j.Columns))}}
	needed := slices.Concat(j.Output, expr.Columns(last...))
	for i, probe := range slices.Backward(probes) {
		lastRequired := !probe.Pads && (i+1 == len(probes) || probes[i+1].Pads)
		if lastRequired && j.Tables[start].On != nil {
			p.next = &unpadding{join: j.DeltaJoin, table: start, next: p.next}
		}
		p.sieve, err = newSieve(j.DeltaJoin, probe.Checks, conditions[i], needed)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			prober := newProber(j, start, i, p.sieve, p.next, batchRows)
			p.next, needed = prober, prober.needs()
		}
	}
	return p, nil
}

// placeConditions returns the conditions to test after each probe, and then those for the end of the path.
// One that reads an optional table must wait until that may have been padded.
func placeConditions(op *plan.DeltaJoin, probes []plan.Probe) [][]*expr.Expr {
	placed := make([][]*expr.Expr, len(probes)+1)
	for i, probe := range probes {
		if filter := op.Tables[probe.Table].Filter; filter != nil {
			placed[i] = append(placed[i], plan.Renumber(filter, func(column int) int {
				return op.Position(plan.TableColumn{Table: probe.Table, Column: column})
			}))
		}
	}
	for _, c := range op.Conditions {
		at := 0
		for _, column := range plan.Pick(op.Columns, expr.Columns(c)) {
			if op.Tables[column.Table].On != nil {
				at = len(probes)
			}
			at = max(at, slices.IndexFunc(probes, func(p plan.Probe) bool { return p.Table == column.Table }))
		}
		placed[at] = append(placed[at], c)
	}
	return placed
}

func (p *path) push(b *changelog.Batch, out *flow.Output) error {
	for i, c := range p.join.Columns {
		if c.Table == p.table {
			p.rows.Columns[i] = b.Columns[c.Column]
		}
	}
	p.rows.Weights = b.Weights
	defer func() {
		clear(p.rows.Columns)
		p.rows.Weights = nil
	}()
	passed, err := p.sieve.test(&p.rows, out)
	if err != nil {
		return err
	}
	return p.sieve.forward(&p.rows, passed, p.next, out)
}

// unpadding follows the last probe that a change of an optional table must match. The table's key has one row
// at most, so a row that comes takes the place of a padded one, and a row that goes gives way to one.
type unpadding struct {
	join  *plan.DeltaJoin
	table int
	next  stage
}

func (u *unpadding) push(b *changelog.Batch, out *flow.Output) error {
	if err := u.next.push(b, out); err != nil {
		return err
	}
	padded := &changelog.Batch{Columns: slices.Clone(b.Columns), Weights: make([]int64, b.Len())}
	for i, weight := range b.Weights {
		padded.Weights[i] = -weight
	}
	for i, c := range u.join.Columns {
		if c.Table == u.table && b.Columns[i] != nil {
			padded.Columns[i] = sql.NewVector(c.Type, b.Len())
			appendNulls(padded.Columns[i], b.Len())
		}
	}
	return u.next.push(padded, out)
}

func appendNulls(v *sql.Vector, n int) {
	for range n {
		v.AppendNull()
	}
}

// A result is the last stage. It emits some columns of the rows that pass a condition.
type result struct {
	sieve   *sieve
	columns []int
	picked  changelog.Batch
}

func newResult(condition *expr.Expr, columns []int) (*result, error) {
	s, err := newSieve(nil, nil, expr.Conjuncts(condition), columns)
	return &result{sieve: s, columns: columns, picked: changelog.Batch{Columns: make([]*sql.Vector, len(columns))}}, err
}

func (r *result) push(b *changelog.Batch, out *flow.Output) error {
	passed, err := r.sieve.test(b, out)
	if err != nil || len(passed) == 0 {
		return err
	}
	b = r.sieve.selected(b, passed)
	for i, c := range r.columns {
		r.picked.Columns[i] = b.Columns[c]
	}
	r.picked.Weights = b.Weights
	err = out.Emit(&r.picked)
	clear(r.picked.Columns)
	r.picked.Weights = nil
	return err
}
