package build

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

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
	// carried says that the object is built only because something that it reads has changed.
	carried bool

	// possible, unless nil, is the check of the transaction whose catalog Planned is.
	possible func(*catalog.Catalog) error
	// skipsHistory gives the node no earlier rows.
	skipsHistory bool
	// progress, unless nil, is told now and then how many rows have been read.
	progress func(rows int64)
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
	// builtInputs lists the jobs of the same transaction whose nodes this one reads.
	builtInputs []*Job
	// unseen lists those of the arrangements that it has made, and that can join the catalog only with their tables.
	unseen []*Job
	// logs lists those that the job has taken from the machine, and cleanups undo on the loop what else it has set up.
	logs     []catalog.ID
	cleanups []func() error
}

// NewJob returns a job that builds an object, and gives it an id if it has none.
func (b *Builder) NewJob(obj *catalog.Object, spec Spec) *Job {
	j := &Job{Builder: b, object: obj, name: obj.Name, spec: spec}
	j.feed = &feed{job: j}
	j.build = &graph.Build{Feed: j.feed, Eager: spec.Eager, Replaces: spec.Replaces, Discard: spec.Discard, Possible: j.possible}
	if spec.possible != nil {
		j.build.Catalog = spec.Planned
	}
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
	if err := j.loop.Until(ctx, j.start); err != nil {
		return err
	}
	if err := j.awaitFilled(ctx); err != nil {
		return err
	}
	running := slices.DeleteFunc(slices.Clone(j.feed.sources), j.feed.replays.isRevised)
	if !j.spec.Eager || len(running) == 0 {
		return nil
	}
	if err := j.sources.Drain(ctx, ingest.Drain{Sources: running, Emit: true}); err != nil {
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

// start adds the node. It waits for any input that is being built and is in a run, which took no readers into account.
func (j *Job) start() (bool, error) {
	m := j.loop.Machine
	if err := j.possible(m.Catalog()); err != nil {
		return true, err
	}
	for _, input := range j.builtInputs {
		if err := input.failure(); err != nil || input.Node.Computing {
			return false, err
		}
	}
	// The node's first changes are logged under the present epoch, and no log has one before the first.
	if m.Epoch() == 0 {
		if err := j.loop.Submit(j.loop.NewEntry()); err != nil {
			return true, err
		}
	}
	action := &machine.StartBuild{Object: j.object, Build: j.build}
	if err := j.loop.ActUnseen(action); err != nil {
		return true, err
	}
	j.Node = action.Node
	return true, j.feed.start()
}

// progressEvery is how often a job that is being filled says how far it has got.
const progressEvery = 2 * time.Second

func (j *Job) awaitFilled(ctx context.Context) error {
	for {
		filled, due := false, time.Now().Add(progressEvery)
		err := j.until(ctx, func() bool {
			filled = j.feed.filled
			return filled || j.spec.progress != nil && time.Now().After(due)
		})
		if err != nil || filled {
			return err
		}
		j.spec.progress(j.feed.RowsRead())
	}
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
	_ = j.loop.Do(context.Background(), func() error { return errors.Join(j.end(), j.DropUnusedArrangements()) })
	j.feed.close()
}

// end is the loop's part of Close.
func (j *Job) end() (err error) {
	if n := j.Node; n != nil && n.Build != nil && j.loop.Machine.Graph.Node(n.ID()) == n {
		err = j.loop.ActUnseen(&machine.AbandonBuild{Node: n, Why: context.Canceled})
	}
	for _, cleanup := range j.cleanups {
		err = errors.Join(err, j.loop.Check(cleanup()))
	}
	for _, id := range j.logs {
		j.loop.Machine.DropLog(id)
	}
	for _, arrangement := range j.unseen {
		err = errors.Join(err, arrangement.end())
	}
	return err
}

// newLog is for the loop. It returns a log that lasts as long as the job.
func (j *Job) newLog() *storage.Log {
	id, log := j.loop.Machine.NewLog()
	j.logs = append(j.logs, id)
	return log
}

// possible returns why the object can no longer be added to a catalog, if there is a reason.
func (j *Job) possible(current *catalog.Catalog) error {
	if j.spec.possible != nil {
		if err := j.spec.possible(current); err != nil {
			return err
		}
	}
	for _, id := range append([]catalog.ID{j.object.On}, j.object.Depends...) {
		before, now := j.spec.Planned.Get(id), current.Get(id)
		switch {
		case before == nil:
		case now != nil && before.Home != now.Home && j.feed.scans.awaits(id):
			return commit.ErrConflict.WithDetail("The view %q was replaced meanwhile.", now.Name)
		case j.spec.possible != nil:
		case now == nil:
			return sql.Errorf(sql.UndefinedTable, "%s %q was dropped while %q was being built", before.Kind, before.Name, j.name)
		case !graph.SameColumns(before.Columns, now.Columns):
			return j.errAltered(now)
		}
	}
	if j.spec.possible != nil || j.Node == nil || j.Node.Unit.Plan == nil {
		return nil
	}
	// Nothing plans a subscribed query again, so it ends when an input breaks what its plan relies on.
	for id := range j.Node.Reads {
		before, now := j.spec.Planned.Get(id), current.Get(id)
		if before != nil && now != nil && before != now && !Fits(j.Node.Unit.Plan, before, now) {
			return j.errAltered(now)
		}
	}
	return nil
}

func (j *Job) errAltered(input *catalog.Object) error {
	return sql.Errorf(sql.SerializationFailure, "%s %q was altered while %q was being built", input.Kind, input.Name, j.name)
}

// warn takes warnings that tell of history that is gone.
func (j *Job) warn(warnings []*sql.Error) error {
	if j.spec.WholeHistory && len(warnings) > 0 {
		refusal := sql.Errorf(sql.ObjectNotInPrerequisiteState, "%s %q needs history that is gone", j.object.Kind, j.name)
		if j.spec.carried {
			refusal = sql.Errorf(sql.DependentObjectsStillExist, "%s %q would have to be built again to follow the change, and needs history that is gone", j.object.Kind, j.name)
		}
		return refusal.
			WithDetail("%s", warnings[0].Message).
			WithHint("Nothing has changed. To build from what is left, give it the option history = 'available', as ALTER %s %s SET does.",
				strings.ToUpper(string(j.object.Kind)), j.name)
	}
	j.Warnings = append(j.Warnings, warnings...)
	return nil
}
