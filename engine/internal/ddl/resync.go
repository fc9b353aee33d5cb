package ddl

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/replicate"
	"github.com/weirdb/weir/engine/internal/reshape"
	"github.com/weirdb/weir/sql"
)

// A resync has replicated tables copied again. If their source's log is lost, it begins another and copies all of the source's.
type resync struct {
	*database
	runner *Runner
	// target is the table that the statement names, or else the source.
	target *catalog.Object
	// anew says that the log is lost.
	anew bool
	// shapes has the tables that are described afresh, since their shapes have not been followed. refusals has those that cannot be.
	shapes   map[catalog.ID]catalog.Shape
	refusals map[catalog.ID]error
}

// resyncReplicas runs the RESYNC of a replicated table, or of its source.
func resyncReplicas(ctx context.Context, r *Runner, target *catalog.Object) error {
	source := target
	if target.Upstream != nil {
		source = r.Names.Catalog.Get(target.Upstream.Source)
	}
	if !connector.TraitsOf(source).Replicates {
		return sql.Errorf(sql.WrongObjectType, "%s does not replicate a database, and so has nothing to resync", edit.Describe(target))
	}
	d, err := databaseOf(r, source)
	if err != nil {
		return err
	}
	defer d.Close()
	x := &resync{database: d, runner: r, target: target}
	err = r.Core.Replication.Check(ctx, source.ID)
	if err == nil {
		err = x.run(ctx)
	}
	if !upstream.IsLost(err) {
		return err
	}
	r.Notice(sql.Errorf(sql.SuccessfulCompletion, "%s has lost its place in the log, so all of its tables are copied again", edit.Describe(source)))
	x.anew = true
	return x.run(ctx)
}

func (x *resync) run(ctx context.Context) error {
	if err := x.describeStale(ctx); err != nil {
		return err
	}
	var copying []catalog.ID
	replication := x.runner.Core.Replication
	err := replication.Redefine(ctx, x.source.ID, x.anew, func(next *catalog.Catalog) (err error) {
		copying, err = x.request(next)
		return err
	})
	if err != nil {
		return err
	}
	// Another upstream table may have taken the name of one that is still published.
	var former []catalog.Shape
	for _, t := range x.tables(x.runner.Names.Catalog) {
		if _, described := x.shapes[t.ID]; described && !x.anew {
			former = append(former, t.Upstream.Shape)
		}
	}
	if former != nil {
		x.withdraw(ctx, x.runner, former)
	}
	if err := replication.AwaitCopies(ctx, x.source.ID, copying, x.runner.Notice); err != nil {
		return err
	}
	return x.report()
}

// tables returns those that are to be copied.
func (x *resync) tables(c *catalog.Catalog) []*catalog.Object {
	return slices.DeleteFunc(c.Dependants(x.source.ID), func(t *catalog.Object) bool { return !x.anew && !x.names(t.ID) })
}

func (x *resync) names(table catalog.ID) bool {
	return x.target.ID == table || x.target.ID == x.source.ID
}

func (x *resync) describeStale(ctx context.Context) error {
	snapshot, err := x.runner.Core.Snapshot()
	if err != nil {
		return err
	}
	tables := x.tables(snapshot.Catalog)
	snapshot.Release()
	x.shapes, x.refusals = map[catalog.ID]catalog.Shape{}, map[catalog.ID]error{}
	for _, t := range tables {
		if t.Upstream.Fault == nil && !x.anew {
			continue
		}
		shape, err := x.describeTable(ctx, reshape.NameOf(t))
		fault, isSQL := errors.AsType[*sql.Error](err)
		switch {
		case err == nil:
			x.shapes[t.ID] = shape
		case !isSQL || ctx.Err() != nil || replicate.MayPass(fault.Code) || upstream.IsLost(err):
			return cmp.Or(context.Cause(ctx), err)
		default:
			x.refusals[t.ID] = err
		}
	}
	return nil
}

func (x *resync) describeTable(ctx context.Context, name upstream.Name) (catalog.Shape, error) {
	// A source that begins anew publishes its tables itself.
	if !x.anew {
		if err := x.Publish(ctx, []upstream.Name{name}); err != nil {
			return catalog.Shape{}, err
		}
	}
	return x.describe(ctx, x.runner, name)
}

// request has the tables wait for snapshots, and returns the ids of those that do.
func (x *resync) request(next *catalog.Catalog) (copying []catalog.ID, _ error) {
	if next.Get(x.source.ID) == nil {
		return nil, changedMeanwhile(x.source)
	}
	for _, t := range x.tables(next) {
		shape, described := x.shapes[t.ID]
		if !described && x.refusals[t.ID] == nil {
			if t.Upstream.Fault != nil {
				return nil, changedMeanwhile(t)
			}
			shape = t.Upstream.Shape
		}
		if x.refusals[t.ID] == nil {
			resynced, err := reshape.Resync(next, t, shape, x.need(t))
			if err == nil {
				copying = append(copying, resynced.ID)
				continue
			}
			x.refusals[t.ID] = err
		}
		// A table that cannot be copied stays as it is, unless it would then miss changes.
		if x.anew && t.Upstream.Fault == nil {
			x.refusals[t.ID] = reshape.Stop(next, t, x.refusals[t.ID])
		}
	}
	return copying, nil
}

func (x *resync) need(t *catalog.Object) catalog.CopyNeed {
	switch u := t.Upstream; {
	case u.Fault != nil || u.Copy == catalog.CopyToFill:
		return catalog.CopyToFill
	case x.anew || u.Copy == catalog.CopyToCatchUp:
		return catalog.CopyToCatchUp
	default:
		return catalog.CopyToRefresh
	}
}

// report returns the first refusal of a table that the statement names, and warns of all others.
func (x *resync) report() (first error) {
	for _, t := range x.runner.Names.Catalog.Dependants(x.source.ID) {
		switch refusal := x.refusals[t.ID]; {
		case refusal == nil:
		case first == nil && x.names(t.ID):
			first = refusal
		default:
			x.runner.Host.Warn(sql.Errorf(sql.Warning, "%s was not copied again: %v", edit.Describe(t), refusal))
		}
	}
	return first
}
