package rowwise

import (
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
	var err error
	s.rows, err = s.program.SiftAll(s.rows[:0], s.env, b.Columns, b.Len())
	if err != nil {
		return err
	}
	switch len(s.rows) {
	case 0:
		return nil
	case b.Len():
		return out.Emit(b)
	}
	s.kept.Reset()
	s.kept.AppendRows(b, s.rows)
	return out.Emit(s.kept)
}
