package ddl

import (
	"context"

	"github.com/weirdb/weir/sql/parser"
)

// resumeSystem runs ALTER SYSTEM RESUME, which takes over all that a restore has paused. What PAUSE has paused stays so.
func (r *Runner) resumeSystem(ctx context.Context, _ *parser.ResumeSystem) error {
	if err := r.Names.CheckSuperuser("run ALTER SYSTEM RESUME"); err != nil {
		return err
	}
	return r.edit(ctx, func(e *editor) error {
		e.Catalog.TakeOverAll()
		return nil
	})
}
