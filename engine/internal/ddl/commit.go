package ddl

import (
	"context"
	"errors"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/build"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/engine/internal/outflow"
	"github.com/weirdb/weir/engine/internal/provision"
	"github.com/weirdb/weir/sql"
)

// Commit builds all that the transaction's draft needs, and lands the draft and the transaction's writes in one epoch.
// It also reports whether it got as far as filling anything.
func (r *Runner) Commit(ctx context.Context, condition commit.Condition) (filled bool, _ error) {
	if err := r.dropAtCommit(ctx); err != nil {
		return false, err
	}
	made := r.Core.Provisions.Begin()
	d := build.Deployment{Draft: r.Draft, Writes: r.Writes.Writes(), Condition: condition, Holder: r.Holder}
	d.Provision = func(ctx context.Context) error { return r.provision(ctx, made) }
	for i := range d.Writes {
		d.Writes[i].Verified = r.Draft.Verified
	}
	if r.Draft.Progress {
		d.Progress = func(message string) { r.Notice(sql.Errorf(sql.SuccessfulCompletion, "%s", message)) }
	}
	result, err := r.Core.Builds.Deploy(ctx, d)
	if err := made.End(context.WithoutCancel(ctx), result.Committed); err != nil {
		r.Host.Warn(sql.Errorf(sql.Warning, "could not remove what had been made for a sink: %v", err))
	}
	if !result.Committed {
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

// provision makes what the draft's new and replaced sinks need outside, such as their topics.
func (r *Runner) provision(ctx context.Context, made *provision.Commit) error {
	d := r.Draft
	for _, o := range d.Changed() {
		if o.Kind != catalog.Sink || o.Connector == nil {
			continue
		}
		if old := d.Base.Get(o.ID); old == nil {
			o = o.Clone()
			o.ID = 0 // That is how a driver knows a new sink.
		} else if old.Home == o.Home {
			continue
		}
		provide := func() (provision.Undo, error) { return connector.Provision(ctx, o, connector.Env{Files: r.Files}) }
		if err := made.Make(ctx, o.Connector.Name(), provide); err != nil {
			return err
		}
	}
	return nil
}
