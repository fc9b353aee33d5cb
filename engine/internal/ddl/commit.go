package ddl

import (
	"context"
	"errors"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/build"
	"github.com/weirdb/weir/engine/internal/outflow"
	"github.com/weirdb/weir/sql"
)

// Commit builds all that the transaction's draft needs, and lands the draft and the transaction's writes in one epoch.
// It also reports whether it got as far as filling anything.
func (r *Runner) Commit(ctx context.Context) (filled bool, _ error) {
	made := provisions{runner: r}
	d := build.Deployment{Draft: r.Draft, Writes: r.Writes.Writes(), Holder: r.Holder, Provision: made.provide}
	for i := range d.Writes {
		d.Writes[i].Verified = r.Draft.Verified
	}
	if r.Draft.Progress {
		d.Progress = func(message string) { r.Notice(sql.Errorf(sql.SuccessfulCompletion, "%s", message)) }
	}
	result, err := r.Core.Builds.Deploy(ctx, d)
	if !result.Committed {
		made.undo(context.WithoutCancel(ctx))
		return result.Filled, err
	}
	r.warn(result.Warnings)
	r.Core.Commits.Unlock(r.Holder, 0)
	// The transaction has committed, whatever becomes of this wait.
	warnings, _ := r.Core.Sinks.AwaitTakeover(ctx, outflow.Takeover{Identities: result.Reconciling})
	r.warn(warnings)
	return result.Filled, errors.Join(err, r.followOutside(ctx))
}

// followOutside has other programs follow what has just been committed: the databases of sources, and the Flink cluster.
func (r *Runner) followOutside(ctx context.Context) error {
	replicates := func(o *catalog.Object) bool { return o.Upstream != nil || connector.TraitsOf(o).Replicates }
	if slices.ContainsFunc(r.Draft.Dropped(), replicates) {
		if err := leaveDatabases(ctx, r); err != nil && ctx.Err() == nil {
			return err
		}
	}
	return jobGuard{scope: r.Scope, supervisor: r.Jobs}.settle(ctx)
}

// provisions are what one commit has made outside for its sinks, such as their topics.
type provisions struct {
	runner *Runner
	undos  []func(context.Context) error
}

func (p *provisions) provide(ctx context.Context) error {
	d := p.runner.Draft
	for _, o := range d.Changed() {
		if o.Kind != catalog.Sink {
			continue
		}
		if old := d.Base.Get(o.ID); old == nil {
			o = o.Clone()
			o.ID = 0 // That is how a driver knows a new sink.
		} else if old.Home == o.Home {
			continue
		}
		undo, err := connector.Provision(ctx, o, connector.Env{Files: p.runner.Files})
		if err != nil {
			return err
		}
		p.undos = append(p.undos, undo)
	}
	return nil
}

func (p *provisions) undo(ctx context.Context) {
	for _, undo := range slices.Backward(p.undos) {
		if err := undo(ctx); err != nil {
			p.runner.Host.Warn(sql.Errorf(sql.Warning, "could not remove what had been made for a sink: %v", err))
		}
	}
}
