package engine

import (
	"context"

	"github.com/weirdb/weir/engine/internal/ddl"
	"github.com/weirdb/weir/engine/internal/deploy"
	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// A deployer runs APPLY in a session.
type deployer struct {
	*definer
	settings *sessionSettings
}

// edit is the definer's, but hides the session's temporary objects from the names in the files.
func (d deployer) edit(c call, alone bool, f func(*ddl.Runner) error) error {
	return d.definer.edit(c, alone, func(r *ddl.Runner) error {
		r.Names.Temp = ""
		r.Adopt(r.Draft, r.Names.Catalog)
		return f(r)
	})
}

// run sends the plan, and then carries it out unless it is only to be explained.
func (d deployer) run(ctx context.Context, c call, s *parser.Apply) (tag string, err error) {
	if s.Explain {
		return "EXPLAIN", d.edit(c, false, func(r *ddl.Runner) error {
			plan, err := deploy.NewPlan(ctx, r, s, d.settings.current)
			if err != nil {
				return err
			}
			return planListing(plan.Rows()).send(c.out)
		})
	}
	if err := d.tx.writable("APPLY"); err != nil {
		return "", err
	}
	var plan *deploy.Plan
	err = d.edit(c, false, func(r *ddl.Runner) (err error) {
		if plan, err = deploy.NewPlan(ctx, r, s, d.settings.current); err != nil {
			return err
		}
		if err := d.announce(c, plan); err != nil || !plan.IsAtomic() {
			return err
		}
		// The plan is run on the catalog that it was made from, so the commit notices what others have changed since.
		return plan.Edit(ctx, r)
	})
	if err != nil || plan.IsAtomic() {
		return "APPLY", err
	}
	return "APPLY", plan.Run(ctx, d.transact(c), d.notices.warn)
}

func planListing(rows [][]string) *listing { return &listing{columns: deploy.Columns, rows: rows} }

// announce sends a plan to the client at once, since filling views may take long. It refuses one that cannot be carried out.
func (d deployer) announce(c call, plan *deploy.Plan) error {
	switch {
	case plan.IsAtomic():
	case d.tx.explicit:
		return sql.Errorf(sql.ActiveTransaction, "this APPLY cannot run inside a transaction block").
			WithDetail("Some of its plan is done before or after the transaction, as EXPLAIN APPLY shows.")
	case d.tx.changed():
		return draft.CommitFirst("this APPLY cannot share a transaction")
	}
	if err := planListing(plan.Rows()).send(c.out); err != nil {
		return err
	}
	if err := c.out.Idle(); err != nil {
		return err
	}
	return plan.Check()
}

// transact returns what runs the parts of a plan that is not atomic. The session's transaction has no changes of its own.
func (d deployer) transact(c call) deploy.Transact {
	return func(ctx context.Context, f func(*ddl.Runner) error) error {
		d.tx.unpin()
		if err := d.edit(c, false, f); err != nil {
			d.tx.discardChanges()
			return err
		}
		return d.tx.land(ctx)
	}
}
