package ddl

import (
	"context"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/upstream"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/replicate"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// A database is a statement's own connection to the other end of a source that replicates.
type database struct {
	upstream.Database
	source *catalog.Object
}

// openDatabase opens that of a source which the role owns, since its tables are read with the source's rights.
func openDatabase(r *Runner, name parser.Name) (*database, error) {
	source, err := r.trial().Owned(parser.Source, name, false)
	if err != nil {
		return nil, err
	}
	if !connector.TraitsOf(source).Replicates {
		return nil, sql.Errorf(sql.WrongObjectType, "%s does not replicate a database", edit.Describe(source)).At(name.Pos)
	}
	return databaseOf(r, source)
}

func databaseOf(r *Runner, source *catalog.Object) (*database, error) {
	if source.Paused || source.Restored {
		return nil, sql.Errorf(sql.ObjectNotInPrerequisiteState, "%s is paused", edit.Describe(source)).
			WithHint("Run ALTER SOURCE %s RESUME first.", source.SQLName())
	}
	db, err := connector.OpenDatabase(source.Connector, connector.Env{Files: r.Files})
	if err != nil {
		return nil, err
	}
	return &database{Database: db, source: source}, nil
}

// describe returns the shape of an upstream table, and warns of what that leaves out.
func (d *database) describe(ctx context.Context, r *Runner, name upstream.Name) (catalog.Shape, error) {
	shape, warnings, err := d.Describe(ctx, name)
	r.warn(warnings)
	return shape, err
}

// withdraw takes some tables out of the log, unless they are still replicated. The statement has had its effect by then, so a failure is a warning.
func (d *database) withdraw(ctx context.Context, r *Runner, gone []catalog.Shape) {
	snapshot, err := r.Core.Snapshot()
	if err != nil {
		return
	}
	var kept []catalog.Shape
	for _, t := range snapshot.Catalog.Dependants(d.source.ID) {
		kept = append(kept, t.Upstream.Shape)
	}
	snapshot.Release()
	if err := d.Withdraw(ctx, gone, kept); err != nil {
		r.Host.Warn(sql.Errorf(sql.Warning, "the log of %s still carries the changes of a table that is no longer replicated: %v", edit.Describe(d.source), err))
	}
}

// claimLog lets a new source use its log, unless another source does.
func claimLog(e *edit.Editor, source *catalog.Object) error {
	for _, other := range e.Catalog.All() {
		if other != source && other.Connector != nil && connector.SameLog(other.Connector, source.Connector) {
			return sql.Errorf(sql.ObjectInUse, "%s reads the same replication slot", edit.Describe(other)).WithHint("Give each source a slot of its own.")
		}
	}
	replicate.Inherit(e.Catalog, source)
	return nil
}

// beginLog waits until a new source's database keeps its log, and drops the source if it does not.
func beginLog(ctx context.Context, r *Runner, source *catalog.Object) error {
	err := r.Core.Replication.AwaitBegun(ctx, source.ID, r.Notice)
	if err != nil {
		undo(ctx, r, []catalog.ID{source.ID})
	}
	return err
}

// undo drops the objects of a statement that has failed after they joined the catalog, unless one has gained dependants.
func undo(ctx context.Context, r *Runner, ids []catalog.ID) {
	if len(ids) == 0 {
		return
	}
	// The statement's own error says more than any of this could.
	_ = r.edit(context.WithoutCancel(ctx), func(e *edit.Editor) error {
		var made []*catalog.Object
		for _, id := range ids {
			if o := e.Catalog.Get(id); o != nil {
				made = append(made, o)
			}
		}
		return remove(e, "", made, nil, false)
	})
}

// sourcesThatLose returns the sources that replicate in one catalog, and that a later one lacks or has fewer tables of.
func sourcesThatLose(before, after *catalog.Catalog) (sources []*catalog.Object) {
	for _, id := range after.Changed(before) {
		if after.Get(id) != nil {
			continue
		}
		o := before.Get(id)
		if o.Upstream != nil {
			o = before.Get(o.Upstream.Source)
		}
		if connector.TraitsOf(o).Replicates && !slices.Contains(sources, o) {
			sources = append(sources, o)
		}
	}
	return sources
}

// leaveDatabases follows a DROP. It waits for the sources that are gone to leave their databases, and takes the tables that are gone out of their logs.
func leaveDatabases(ctx context.Context, r *Runner) error {
	snapshot, err := r.Core.Snapshot()
	if err != nil {
		return err
	}
	before, after := r.Snapshot.Catalog, snapshot.Catalog
	snapshot.Release()
	for _, source := range sourcesThatLose(before, after) {
		if after.Get(source.ID) == nil {
			warnings, err := r.Core.Replication.AwaitRemovals(ctx, source)
			if err != nil {
				return err
			}
			r.warn(warnings)
			continue
		}
		var gone []catalog.Shape
		for _, t := range before.Dependants(source.ID) {
			if after.Get(t.ID) == nil {
				gone = append(gone, t.Upstream.Shape)
			}
		}
		if len(gone) == 0 {
			continue
		}
		// A source that is paused leaves its database alone.
		if d, err := databaseOf(r, after.Get(source.ID)); err == nil {
			d.withdraw(ctx, r, gone)
			d.Close()
		}
	}
	return nil
}
