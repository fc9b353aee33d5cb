package build

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/commit"
	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/engine/internal/graph"
	"github.com/weirdb/weir/engine/internal/ingest"
	"github.com/weirdb/weir/engine/internal/loop"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/sql"
)

// A Deployment is a transaction that has defined something, at its commit.
type Deployment struct {
	Draft     draft.Draft
	Writes    []commit.Write
	Condition commit.Condition
	// Holder has the transaction's locks. It gains more, and the caller gives them all up afterwards.
	Holder *loop.Holder
	// Provision, unless nil, is called once all has been filled. It makes what the objects need outside.
	Provision func(context.Context) error
	// Progress, unless nil, is told how the work is getting on.
	Progress func(message string)
}

// A Result is what became of a deployment.
type Result struct {
	// Committed is true whenever the error is nil, and after an error that came too late to undo it.
	Committed bool
	// Filled says that some node was started, so that an attempt may have taken long.
	Filled   bool
	Warnings []*sql.Error
	// Reconciling has the identities of the sinks that have begun to correct their output.
	Reconciling []string
}

// Deploy fills the new and replaced objects of a draft while the old ones keep serving, and commits the draft and its
// writes in one epoch. It returns when that is durable and visible. If it fails or ctx ends before, nothing has changed.
func (b *Builder) Deploy(ctx context.Context, d Deployment) (Result, error) {
	r := &rollout{Builder: b, Deployment: d}
	for {
		err := r.attempt(ctx)
		again, reworks := errors.AsType[rework](err)
		if !reworks {
			if err == nil {
				err = r.settle(ctx)
			}
			return r.result, err
		}
		r.buildAfresh(again.afresh)
	}
}

// A rollout is one run of Deploy.
type rollout struct {
	*Builder
	Deployment
	result Result

	// members is of the present attempt. Each comes after those that it reads.
	members []*member
	// memberOf has them by the ids that their objects have in the draft, and builderOf has those that are filled by their nodes.
	memberOf  map[catalog.ID]*member
	builderOf map[*graph.Node]*member
	// takingOver is what takesOver says of the attempt's draft.
	takingOver bool
	// stage describes the members' inputs as those read them.
	stage *catalog.Catalog
	// checked is the last committed catalog that the draft was found to fit.
	checked *catalog.Catalog
}

// buildAfresh prepares another attempt, in which some views and sinks keep nothing.
func (r *rollout) buildAfresh(ids []catalog.ID) {
	next := r.Draft.Catalog.CloneWith(&r.loop.Machine.IDs)
	for _, id := range ids {
		if o := next.Get(id); !r.Draft.Replaces(o) && !r.Draft.IsNew(o) {
			r.report("%s %s cannot take the change, and is built again", o.Kind, o.Name)
			next.Put(Rebuilt(o, next.NewID()))
			r.Draft.Carried = draft.Appended(r.Draft.Carried, id)
		}
		r.Draft.Afresh = draft.Appended(r.Draft.Afresh, id)
	}
	r.Draft = r.Draft.With(r.Draft.Base, next)
}

// Rebuilt returns the definition by which a view or sink runs its present plan again, under a new id.
func Rebuilt(o *catalog.Object, home catalog.ID) *catalog.Object {
	again := o.Clone()
	again.Home, again.Places = home, nil
	again.Paused = o.Paused && o.Kind == catalog.Sink
	again.KeptRows = o.KeptRows && o.Options[policy.History] == policy.HistoryKeep
	return again
}

func (r *rollout) report(format string, args ...any) {
	if r.Progress != nil {
		r.Progress(fmt.Sprintf(format, args...))
	}
}

func (r *rollout) attempt(ctx context.Context) error {
	r.members, r.result.Warnings = nil, nil
	r.memberOf, r.builderOf = map[catalog.ID]*member{}, map[*graph.Node]*member{}
	defer r.close(r.Holder.Locked())
	items, err := r.survey(ctx)
	if err != nil {
		return err
	}
	if err := r.widenTables(ctx, items); err != nil {
		return err
	}
	if err := r.drainRedirected(ctx); err != nil {
		return err
	}
	r.setStage(items)
	r.takingOver = r.takesOver()
	for _, it := range items {
		if err := r.fill(ctx, it); err != nil {
			return err
		}
	}
	if r.Provision != nil {
		if err := r.Provision(ctx); err != nil {
			return err
		}
	}
	return r.switchOver(ctx)
}

// survey returns the draft's items, once it is known that none of them must be refused for what the catalog says.
func (r *rollout) survey(ctx context.Context) ([]*Item, error) {
	snapshot, err := r.loop.Publisher.Snapshot()
	if err != nil {
		return nil, err
	}
	defer snapshot.Release()
	if r.Draft, err = r.Draft.Rebased(snapshot.Catalog); err != nil {
		return nil, err
	}
	items, err := Survey(snapshot, r.Draft, r.Writes)
	changing := r.replacedOrAbove()
	for _, it := range items {
		if it.Manner == Add && it.Plan != nil || it.New.Kind == catalog.Index {
			running := slices.DeleteFunc(it.inputs(), func(id catalog.ID) bool { return changing[id] })
			err = errors.Join(err, r.awaitInputs(ctx, &catalog.Object{Depends: running}))
		}
	}
	return items, err
}

// replacedOrAbove returns the views that the draft replaces, and all that depends on one of them.
func (r *rollout) replacedOrAbove() map[catalog.ID]bool {
	found := map[catalog.ID]bool{}
	queue := slices.DeleteFunc(r.Draft.Changed(), func(o *catalog.Object) bool { return !r.Draft.Replaces(o) })
	for ; len(queue) > 0; queue = queue[1:] {
		if id := queue[0].ID; !found[id] {
			found[id], queue = true, append(queue, r.Draft.Catalog.Dependants(id)...)
		}
	}
	return found
}

// widenTables gives the tables that the items read their new columns ahead of the switch, hidden, and does the silent
// writes that fill those. Nobody can tell. If the transaction then fails, the columns stay as dropped ones do.
func (r *rollout) widenTables(ctx context.Context, items []*Item) error {
	for _, table := range r.Draft.Changed() {
		old := r.Draft.Base.Get(table.ID)
		silent := slices.IndexFunc(r.Writes, func(w commit.Write) bool { return w.Silent && w.Table.ID == table.ID })
		reads := func(it *Item) bool { return it.Plan != nil && slices.Contains(it.inputs(), table.ID) }
		if old == nil || table.Kind != catalog.Table || len(table.Columns) == len(old.Columns) || silent < 0 && !slices.ContainsFunc(items, reads) {
			continue
		}
		wide := old.Clone()
		for _, c := range table.Columns[len(old.Columns):] {
			wide.Columns = append(wide.Columns, catalog.Column{Name: c.Name, Type: c.Type, Hidden: true})
		}
		var fill []commit.Write
		if silent >= 0 {
			fill = []commit.Write{r.Writes[silent]}
			fill[0].Table, r.Writes = wide, slices.Delete(slices.Clone(r.Writes), silent, silent+1)
		}
		if err := r.widen(ctx, wide, fill); err != nil {
			return err
		}
	}
	return nil
}

func (r *rollout) widen(ctx context.Context, table *catalog.Object, fill []commit.Write) error {
	objects := []*catalog.Object{table}
	for _, index := range r.Draft.Base.Indexes(table.ID) {
		index = index.Clone()
		index.Columns = index.ColumnsOver(table.Columns)
		objects = append(objects, index)
	}
	base := r.Draft.Base.Clone()
	for _, o := range objects {
		base.Put(o)
	}
	prepared, err := r.commits.Prepare(ctx, r.Holder, fill, base)
	defer prepared.Release()
	if err != nil {
		return err
	}
	err = r.loop.Change(ctx, func() (bool, error) {
		e := r.loop.NewEntry()
		e.Catalog = r.loop.Machine.NextCatalog()
		if err := r.possible(r.loop.Machine.Catalog()); err != nil {
			return true, err
		}
		for _, o := range objects {
			e.Catalog.Put(o)
		}
		if !prepared.Ready(e.Catalog) {
			return false, nil
		}
		if err := prepared.Admit(e, nil); err != nil {
			return true, err
		}
		return true, r.loop.Submit(e)
	})
	if err == nil {
		r.Draft.Base, r.checked = base, nil
	}
	return err
}

// drainRedirected reads what is left of the topics that sources are about to leave. One that cannot be read is only a warning.
func (r *rollout) drainRedirected(ctx context.Context) error {
	var leaving []catalog.ID
	for _, o := range r.Draft.Changed() {
		if old := r.Draft.Base.Get(o.ID); old != nil && graph.Redirected(old, o) && !r.Holder.Holds(o.ID) {
			leaving = append(leaving, o.ID)
		}
	}
	if leaving == nil {
		return nil
	}
	warnings, err := r.catchUp(ctx, nil, leaving)
	r.result.Warnings = append(r.result.Warnings, warnings...)
	return err
}

// setStage describes the nodes that there are until the switch: a replaced view as it was, beside its stand-in.
func (r *rollout) setStage(items []*Item) {
	r.stage = r.Draft.Catalog
	for _, it := range items {
		if it.Old == nil {
			continue
		}
		if r.stage == r.Draft.Catalog {
			r.stage = r.stage.Clone()
		}
		standIn := it.New.Clone()
		standIn.ID, standIn.Home = it.builtAs(), 0
		r.stage.Put(standIn)
		r.stage.Put(it.Old)
	}
}

// possible is for the loop. It returns why the draft cannot be applied to a committed catalog, if there is a reason.
func (r *rollout) possible(current *catalog.Catalog) error {
	if current == r.checked || current == r.Draft.Base {
		return nil
	}
	if err := r.Draft.ApplyTo(current.Clone()); err != nil {
		return err
	}
	r.checked = current
	return nil
}

// takesOver reports whether the draft takes a committed view or sink, or its name, away. Its readers
// must then find the new objects caught up at the switch, so the connectors of those run before it.
func (r *rollout) takesOver() bool {
	return slices.ContainsFunc(slices.Concat(r.Draft.Dropped(), r.Draft.Changed()), func(o *catalog.Object) bool {
		old, now := r.Draft.Base.Get(o.ID), r.Draft.Catalog.Get(o.ID)
		return old != nil && old.Plan != nil && (now == nil || now.Home != old.Home || now.Name != old.Name)
	})
}

// fill starts an item's node, and gives it all that came before.
func (r *rollout) fill(ctx context.Context, it *Item) error {
	m, err := r.newMember(it)
	if err != nil {
		return err
	}
	r.members, r.result.Filled = append(r.members, m), true
	r.memberOf[it.New.ID] = m
	if err := m.warnOfForgotten(); err != nil {
		return err
	}
	if it.Plan != nil || it.New.Kind == catalog.Index {
		r.report("filling %s %s", it.New.Kind, it.New.Name)
	}
	if err := r.lockFiles(ctx, it); err != nil {
		return err
	}
	if err := m.excuseBacklog(ctx); err != nil {
		return err
	}
	if err := m.Fill(ctx); err != nil {
		return err
	}
	r.builderOf[m.Node] = m
	if it.New.Kind != catalog.Table {
		return nil
	}
	if it.New.Connector != nil && m.spec.Eager {
		return r.sources.Drain(ctx, ingest.Drain{Sources: []catalog.ID{it.New.ID}})
	}
	return r.load(ctx, it.New)
}

// lockFiles keeps still each revised source of an item's that reads files, since those can be read again only from their start.
func (r *rollout) lockFiles(ctx context.Context, it *Item) error {
	for _, id := range it.Rereads() {
		old, next := r.Draft.Base.Get(id), r.Draft.Catalog.Get(id)
		if old == nil || old.Kind != catalog.Source || !Revised(old, next) || !connector.TraitsOf(old).CountsBytes {
			continue
		}
		if err := r.loop.Lock(ctx, r.Holder, id); err != nil {
			return err
		}
	}
	return nil
}

// load gives the node of a new table the rows that the transaction has written.
func (r *rollout) load(ctx context.Context, table *catalog.Object) error {
	writes := slices.DeleteFunc(slices.Clone(r.Writes), func(w commit.Write) bool { return w.Table.ID != table.ID })
	if len(writes) == 0 {
		return nil
	}
	// The table's indexes have no nodes yet.
	for _, index := range r.stage.Indexes(table.ID) {
		writes[0].Verified = draft.Appended(writes[0].Verified, index.ID)
	}
	prepared, err := r.commits.Prepare(ctx, r.Holder, writes, r.stage)
	defer prepared.Release()
	if err != nil {
		return err
	}
	err = r.loop.Do(ctx, func() error {
		if r.loop.Machine.Graph.Node(table.ID) == nil {
			return r.failure()
		}
		e := r.loop.NewEntry()
		e.Epoch--
		if err := prepared.Admit(e, r.stage); err != nil {
			return err
		}
		return r.loop.Submit(e)
	})
	if err != nil {
		return err
	}
	return r.loop.Lock(ctx, r.Holder, table.ID) // This waits until the rows have been stored.
}

// failure is for the loop. It returns why some member will not be built, if that is known.
func (r *rollout) failure() error {
	for _, m := range r.members {
		if err := m.failure(); err != nil {
			return err
		}
	}
	return nil
}

// close ends an attempt's jobs, readers first, and gives up all but the holder's first locks.
func (r *rollout) close(locked int) {
	if len(r.members) == 0 && r.Holder.Locked() == locked {
		return
	}
	// It fails only if the database has stopped, which drops the nodes too.
	_ = r.loop.Do(context.Background(), func() (err error) {
		for _, m := range slices.Backward(r.members) {
			err = errors.Join(err, m.end())
		}
		r.loop.Gate.Unlock(r.Holder, locked)
		r.loop.Wake()
		return errors.Join(err, r.DropUnusedArrangements())
	})
	for _, m := range r.members {
		m.feed.close()
		m.difference.release()
		r.result.Warnings = append(r.result.Warnings, m.Warnings...)
	}
}

// settle follows the switch. It waits for the new objects to catch up with their sources.
func (r *rollout) settle(ctx context.Context) error {
	var objects []*catalog.Object
	var sources []catalog.ID
	for _, m := range r.members {
		if m.Manner == Reconcile || m.New.Kind == catalog.Sink && m.discardsHistory() || m.Plan == nil && m.New.Kind != catalog.Index {
			continue
		}
		objects = append(objects, m.New)
		if !m.spec.Eager || len(m.feed.replays.revised) > 0 {
			sources = graph.AppendAbsent(sources, m.feed.sources...)
		}
	}
	if objects == nil {
		return nil
	}
	r.loop.Unlock(r.Holder, 0)
	warnings, err := r.catchUp(ctx, objects, sources)
	r.result.Warnings = append(r.result.Warnings, warnings...)
	alone := len(r.Writes) == 0 && len(r.Draft.Changed())+len(r.Draft.Dropped()) == 1 && r.members[0].Manner == Add
	if err != nil && ctx.Err() != nil && alone {
		r.result.Committed = false
		return errors.Join(err, r.withdraw(context.WithoutCancel(ctx), objects[0]))
	}
	// The transaction has committed, whatever becomes of the wait.
	return nil
}
