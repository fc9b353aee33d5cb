package deltajoin

import (
	"bytes"
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// A sieve tests rows, and passes on the columns that are still needed of those that pass.
type sieve struct {
	// The columns of left must equal those of right, as keys do.
	left, right []int
	condition   *expr.Program
	// needed lists the columns that are passed on, and read those with all that are tested.
	needed, read []int

	leftKeys, rightKeys changelog.Keys
	all, equal, passed  []int32
	copied              *changelog.Batch
}

func newSieve(op *plan.DeltaJoin, checks [][2]plan.TableColumn, conditions []*expr.Expr, needed []int) (s *sieve, err error) {
	s = &sieve{needed: needed}
	for _, pair := range checks {
		s.left, s.right = append(s.left, op.Position(pair[0])), append(s.right, op.Position(pair[1]))
	}
	s.read = slices.Concat(needed, s.left, s.right, expr.Columns(conditions...))
	if len(conditions) > 0 {
		s.condition, err = expr.CompileWhere(expr.And(conditions...))
	}
	return s, err
}

// test returns the rows that pass, in order. The list is valid until the next call.
func (s *sieve) test(b *changelog.Batch, out *flow.Output) ([]int32, error) {
	for len(s.all) < b.Len() {
		s.all = append(s.all, int32(len(s.all)))
	}
	rows := s.all[:b.Len()]
	if s.left != nil {
		rows = s.equalRows(b)
	}
	if s.condition == nil || len(rows) == 0 {
		return rows, out.Interrupted()
	}
	s.passed = s.passed[:0]
	err := out.Evaluate(s.condition, b, rows, func(r expr.Result) error {
		s.passed = append(s.passed, r.Rows...)
		return out.Interrupted()
	})
	return s.passed, err
}

func (s *sieve) equalRows(b *changelog.Batch) []int32 {
	s.leftKeys.Encode(b, s.left)
	s.rightKeys.Encode(b, s.right)
	s.equal = s.equal[:0]
	for row := range b.Len() {
		if bytes.Equal(s.leftKeys.At(row), s.rightKeys.At(row)) && !changelog.HasNull(b, s.left, row) {
			s.equal = append(s.equal, int32(row))
		}
	}
	return s.equal
}

// selected returns some rows of a batch, which are valid until the next call.
func (s *sieve) selected(b *changelog.Batch, rows []int32) *changelog.Batch {
	if len(rows) == b.Len() {
		return b
	}
	if s.copied == nil {
		s.copied = &changelog.Batch{Columns: make([]*sql.Vector, len(b.Columns))}
		for _, c := range s.needed {
			s.copied.Columns[c] = sql.NewVector(b.Columns[c].Type, 0)
		}
	}
	s.copied.Reset()
	s.copied.AppendRows(b, rows)
	return s.copied
}

// forward gives the next stage some rows of a batch.
func (s *sieve) forward(b *changelog.Batch, rows []int32, next stage, out *flow.Output) error {
	if len(rows) == 0 {
		return nil
	}
	return next.push(s.selected(b, rows), out)
}
