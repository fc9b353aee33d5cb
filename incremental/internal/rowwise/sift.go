package rowwise

import (
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// Sift adds a stage that keeps the input's rows for which condition is true or fails.
func Sift(site *flow.Site, condition *expr.Expr) *flow.Stage {
	return site.Local(func(in *flow.Instance) (flow.Operator, error) { return newSieve(condition, in.InputTypes(0)) }, site.From[0])
}

type sieve struct {
	flow.Stateless
	condition *expr.Expr
	types     []sql.Type
	program   *expr.Program
	rows      []int32
	kept      *changelog.Batch
}

func newSieve(condition *expr.Expr, types []sql.Type) (*sieve, error) {
	program, err := expr.CompileWhere(condition)
	return &sieve{condition: condition, types: types, program: program, kept: changelog.NewBatch(types, 0)}, err
}

// Fork implements flow.Forker.
func (s *sieve) Fork(int) (flow.Operator, error) {
	if !flow.Concurrent(s.condition) {
		return nil, nil
	}
	return newSieve(s.condition, s.types)
}

func (s *sieve) Push(_ int, b *changelog.Batch, out *flow.Output) error {
	s.rows = s.rows[:0]
	err := s.program.Each(out.Env(), b.Columns, b.Len(), func(r expr.Result) error {
		s.rows = append(s.rows, r.Rows...)
		for _, f := range r.Failures {
			s.rows = append(s.rows, f.Row)
		}
		return nil
	})
	if err != nil {
		return err
	}
	switch len(s.rows) {
	case 0:
		return nil
	case b.Len():
		return out.Emit(b)
	}
	slices.Sort(s.rows)
	s.kept.Reset()
	s.kept.AppendRows(b, s.rows)
	return out.Emit(s.kept)
}
