package rowwise

import (
	"slices"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/incremental/internal/flow"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// Sift adds a stage that keeps the input's rows for which condition is true or fails.
func Sift(site *flow.Site, condition *expr.Expr) *flow.Stage {
	return site.Local(func(in *flow.Instance) (flow.Operator, error) {
		program, err := expr.CompileWhere(condition)
		return &sieve{program: program, env: in.Env, kept: changelog.NewBatch(in.InputTypes(0), 0)}, err
	}, site.From[0])
}

type sieve struct {
	flow.Stateless
	program *expr.Program
	env     *function.Env
	rows    []int32
	kept    *changelog.Batch
}

func (s *sieve) Push(_ int, b *changelog.Batch, out *flow.Output) error {
	s.rows = s.rows[:0]
	err := s.program.Each(s.env, b.Columns, b.Len(), func(r expr.Result) error {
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
