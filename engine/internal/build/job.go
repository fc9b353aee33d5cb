package build

import (
	"cmp"
	"context"
	"errors"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/ingest"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/storage"
)

// A Spec says how a node is built.
type Spec struct {
	// Planned is the catalog that the object was planned against.
	Planned *catalog.Catalog
	// Eager, Discard and Replaces are as in graph.Build.
	Eager, Discard bool
	Replaces       catalog.ID
	// WholeHistory refuses an input that no longer has all of its rows or messages.
	WholeHistory bool
}

// A Job is one node on its way into the catalog. One goroutine takes it through its phases, and then closes it.
type Job struct {
	*Builder
	// Node is set by Fill. Only the loop may look at it.
	Node *graph.Node
	// Warnings is what the job's creator should know.
	Warnings []*sql.Error

	object *catalog.Object
	// name is what messages call the object.
	name  string
	spec  Spec
	build *graph.Build
	feed  *feed
	// logs lists those that the job has taken from the machine, and cleanups undo on the loop what else it has set up.
	logs     []catalog.ID
	cleanups []func() error
}

// NewJob returns a job that builds an object, and gives it its id.
func (b *Builder) NewJob(obj *catalog.Object, spec Spec) *Job {
	j := &Job{Builder: b, object: obj, name: obj.Name, spec: spec}
	j.feed = &feed{job: j}
	j.build = &graph.Build{Feed: j.feed, Eager: spec.Eager, Replaces: spec.Replaces, Discard: spec.Discard, Possible: j.possible}
	return j
}

// Fill starts the node, and returns when it has all that came before it. An eager one then also has all that its sources hold.
func (j *Job) Fill(ctx context.Context) error {
	if err := j.loop.Store.Room(); err != nil {
		return err
	}
	if err := j.arrangements.provide(ctx, j); err != nil {
		return err
	}
	if err := j.loop.Do(ctx, j.start); err != nil {
		return err
	}
	if err := j.until(ctx, func() bool { return j.feed.filled }); err != nil || !j.spec.Eager || len(j.feed.sources) == 0 {
		return err
	}
	if err := j.sources.Drain(ctx, ingest.Drain{Sources: j.feed.sources, Emit: true}); err != nil {
		return err
	}
	// The snapshot makes the node's lane, if it still has one, end a step at the epoch that the drain ended in.
	snapshot, err := j.loop.Publisher.Snapshot()
	if err != nil {
		return err
	}
	defer snapshot.Release()
	if err := j.until(ctx, func() bool { return j.Node.Feeding() || j.Node.AppliedThrough(snapshot.Epoch) >= snapshot.Epoch }); err != nil {
		return err
	}
	return j.loop.Do(ctx, func() error { return j.warn(j.takeWarnings(j.feed.sources)) })
}

func (j *Job) start() error {
	if err := j.possible(j.loop.Machine.Catalog()); err != nil {
		return err
	}
	action := &machine.StartBuild{Object: j.object, Build: j.build}
	if err := j.loop.ActUnseen(action); err != nil {
		return err
	}
	j.Node = action.Node
	return j.feed.start()
}

// failure returns why the node will not be built, if that is known.
func (j *Job) failure() error {
	if j.build.Failure == nil && j.Node.Broken != nil {
		return j.Node.Broken
	}
	return cmp.Or(j.build.Failure, j.feed.failure)
}

// until waits for something to become true of the node.
func (j *Job) until(ctx context.Context, holds func() bool) error {
	return j.loop.Until(ctx, func() (bool, error) {
		if err := j.failure(); err != nil {
			return true, err
		}
		return holds(), nil
	})
}

// Finish is loop.Change for the function that submits the job's last entry. It is tried only while the node is not computing.
func (j *Job) Finish(ctx context.Context, try func() (bool, error)) error {
	if err := j.loop.Lighten(ctx); err != nil {
		return err
	}
	return j.loop.Change(ctx, func() (bool, error) {
		if err := j.failure(); err != nil || j.Node.Computing {
			return false, err
		}
		return try()
	})
}

// Close ends the job, and drops its node unless that has joined the catalog.
func (j *Job) Close() {
	// It fails only if the database has stopped, which drops the node too.
	_ = j.loop.Do(context.Background(), func() (err error) {
		if n := j.Node; n != nil && n.Build != nil && j.loop.Machine.Graph.Node(n.ID()) == n {
			err = j.loop.ActUnseen(&machine.AbandonBuild{Node: n, Why: context.Canceled})
		}
		for _, cleanup := range j.cleanups {
			err = errors.Join(err, j.loop.Check(cleanup()))
		}
		for _, id := range j.logs {
			j.loop.Machine.DropLog(id)
		}
		return errors.Join(err, j.DropUnusedArrangements())
	})
	j.feed.close()
}

// newLog is for the loop. It returns a log that lasts as long as the job.
func (j *Job) newLog() *storage.Log {
	id, log := j.loop.Machine.NewLog()
	j.logs = append(j.logs, id)
	return log
}

// possible returns why the object can no longer be added to a catalog, if there is a reason.
func (j *Job) possible(current *catalog.Catalog) error {
	obj := j.object
	if other := current.Find(obj.Schema, obj.Name); other != nil && other.ID != j.spec.Replaces {
		return sql.Errorf(sql.DuplicateTable, "relation %q already exists", obj.Name)
	}
	if old, t := current.Get(j.spec.Replaces), j.feed.transfer; t != nil && (old == nil || old.StoredAt() != t.home) {
		return commit.ErrConflict.WithDetail("The view %q was replaced or dropped meanwhile.", obj.Name)
	}
	for _, id := range append([]catalog.ID{obj.On}, obj.Depends...) {
		before, now := j.spec.Planned.Get(id), current.Get(id)
		switch {
		case before == nil:
		case now == nil:
			return sql.Errorf(sql.UndefinedTable, "%s %q was dropped while %q was being built", before.Kind, before.Name, j.name)
		case !graph.SameColumns(before.Columns, now.Columns):
			return sql.Errorf(sql.SerializationFailure, "%s %q was altered while %q was being built", now.Kind, now.Name, j.name)
		case before.Home != now.Home && j.feed.scans.awaits(id):
			return commit.ErrConflict.WithDetail("The view %q was replaced meanwhile.", now.Name)
		}
	}
	return nil
}

// warn takes warnings that tell of history that is gone.
func (j *Job) warn(warnings []*sql.Error) error {
	if j.spec.WholeHistory && len(warnings) > 0 {
		return sql.Errorf(sql.ObjectNotInPrerequisiteState, "the view needs history that is gone").WithDetail("%s", warnings[0].Message).
			WithHint("The old view is unchanged. Set the option history = 'available' to build from what is left.")
	}
	j.Warnings = append(j.Warnings, warnings...)
	return nil
}
