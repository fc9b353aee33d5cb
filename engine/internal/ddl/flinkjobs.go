package ddl

import (
	"context"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/engine/internal/jobs"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// A jobGuard keeps the jobs on the Flink cluster in step with the catalog.
// Every statement passes through check before it runs, and through settle after it has succeeded.
type jobGuard struct {
	// scope's snapshot shows the catalog as it was before the statement.
	scope      *query.Scope
	supervisor *jobs.Supervisor
}

// check refuses a statement that a view on Flink rules out.
func (g jobGuard) check(ctx context.Context, statement parser.Statement) error {
	switch s := statement.(type) {
	case *parser.CreateView:
		return checkNotReplaced(g.scope, s)
	case *parser.Alter:
		view, _ := g.scope.Names.Relation(s.Name)
		if view == nil || view.Job == "" || catalog.Kind(s.Kind).HasOwnNames() || g.scope.Names.CheckOwner(view) != nil {
			return nil
		}
		for _, change := range s.Changes {
			var list []parser.Option
			switch c := change.(type) {
			case parser.Rebuild:
				return sql.Unsupported("REBUILD of a view with engine = 'flink'").WithHint(anew)
			case parser.Pause:
				return sql.Unsupported("pausing a view with engine = 'flink'")
			case parser.Resume:
				if c.FromEarliest {
					return sql.Unsupported("passing over lost changes of a view with engine = 'flink'").WithHint(anew)
				}
			case parser.SetOptions:
				list = c.Options
			case parser.ResetOptions:
				list = c.Options
			}
			if err := g.checkOptions(ctx, list); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkOptions refuses a change of options that a running job cannot follow.
func (g jobGuard) checkOptions(ctx context.Context, list []parser.Option) error {
	for _, o := range list {
		if o.Name != jobs.OptionParallelism && o.Name != policy.RetainHistory {
			return sql.Unsupported("changing the option %q of a view with engine = 'flink'", o.Name).At(o.Pos).
				WithHint("Only %s and %s can be changed.", jobs.OptionParallelism, policy.RetainHistory)
		}
		if o.Name == jobs.OptionParallelism {
			if err := g.supervisor.Reach(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// settle has the cluster follow what the statement has changed. It only warns if the cluster cannot, since the change is committed.
func (g jobGuard) settle(ctx context.Context) error {
	if len(g.scope.Snapshot.Catalog.Jobs) == 0 {
		return nil
	}
	snapshot, err := g.scope.Core.Snapshot()
	if err != nil {
		return err
	}
	after := snapshot.Catalog
	snapshot.Release()
	var changed []string
	for id, o := range g.scope.Snapshot.Catalog.Objects {
		if now := after.Get(id); o.Job != "" && (now == nil || jobs.Parallelism(now) != jobs.Parallelism(o) || now.Restored != o.Restored) {
			changed = append(changed, o.Job)
		}
	}
	if len(changed) == 0 {
		return nil
	}
	if err := g.supervisor.Settle(ctx, changed...); err != nil {
		g.scope.Host.Warn(sql.Errorf(sql.Warning, "the Flink cluster has not followed yet: %v", err).WithHint("Weir keeps trying, also after a restart."))
	}
	return nil
}

const anew = "Create another view, and exchange the two with ALTER MATERIALIZED VIEW ... SWAP WITH."

func checkNotReplaced(scope *query.Scope, s *parser.CreateView) error {
	if old, _ := scope.Names.Relation(s.Name); old != nil && s.Replace && s.Materialized && (old.Job != "" || option.AsksForFlink(s.Options)) {
		return sql.Unsupported("CREATE OR REPLACE from or to engine = 'flink'").WithHint(anew)
	}
	return nil
}
