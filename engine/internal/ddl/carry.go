package ddl

import (
	"bytes"
	"errors"
	"reflect"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/build"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// A carrier follows one edit. It plans again each view and sink whose plan is no longer right for
// its inputs. The commit then keeps what it can of the old one, as for any replacement.
type carrier struct {
	runner *Runner
	editor *edit.Editor
	before *catalog.Catalog
	// successors has the relations that have changed in a way which a dependant may notice, by the ids that they had.
	successors map[catalog.ID]planner.Successor
	visited    map[catalog.ID]bool
	// replaces says that a view is built anew even if its plan stays the same.
	replaces bool
}

func newCarrier(r *Runner, e *edit.Editor, before *catalog.Catalog) *carrier {
	return &carrier{runner: r, editor: e, before: before, successors: map[catalog.ID]planner.Successor{}, visited: map[catalog.ID]bool{}}
}

func carryDependants(r *Runner, e *edit.Editor, before *catalog.Catalog) error {
	c := newCarrier(r, e, before)
	for _, id := range e.Catalog.Changed(before) {
		c.note(id)
		// What the edit has defined itself is planned over the new inputs already.
		if was, now := before.Get(id), e.Catalog.Get(id); was == nil || now == nil || isRedefined(was, now) {
			c.visited[id] = true
			delete(r.broken, id)
		}
	}
	// Two views that trade names may read each other.
	for id := range e.Successors {
		c.visited[id] = true
	}
	if len(c.successors) == 0 {
		return nil
	}
	if err := c.visitAll(); err != nil {
		return err
	}
	return c.carryCallers()
}

func (c *carrier) visitAll() error {
	for _, o := range slices.Concat(c.editor.Catalog.Functions(), c.editor.Catalog.All()) {
		if err := c.visit(o.ID); err != nil {
			return err
		}
	}
	return nil
}

// isRedefined reports whether an object has been given another query. A plain view's Plan holds only what its names mean.
func isRedefined(was, now *catalog.Object) bool {
	requeried := was.Kind.IsExpanded() && (was.Query != now.Query || was.TimeZone != now.TimeZone)
	if was.Kind == catalog.Function {
		return requeried || !bytes.Equal(was.Binding, now.Binding) || !reflect.DeepEqual(was.Routine, now.Routine)
	}
	return requeried || !bytes.Equal(was.Plan, now.Plan) || was.Home != now.Home
}

// note records an object's change, if its dependants may have to follow that.
func (c *carrier) note(id catalog.ID) {
	was, now := c.before.Get(id), c.editor.Catalog.Get(id)
	successor, succeeded := c.editor.Successors[id]
	if succeeded {
		now = c.editor.Catalog.Get(successor)
	}
	if was == nil || now == nil || was.Kind == catalog.Index || was.Kind == catalog.Sink {
		return
	}
	requeried := isRedefined(was, now) || succeeded && c.before.Get(successor) != nil
	if !succeeded && !requeried && !c.outdatesParameter(was, now) && len(now.Columns) >= len(was.Columns) &&
		slices.EqualFunc(was.Columns, now.Columns[:len(was.Columns)], draft.ColumnReadsAlike) && reflect.DeepEqual(was.Watermark, now.Watermark) {
		return
	}
	positions := make([]int, len(was.Columns))
	for i, column := range was.Columns {
		switch {
		case column.Hidden:
			positions[i] = -1
		case !requeried && !now.Columns[i].Hidden:
			positions[i] = i // It may have been renamed.
		default:
			positions[i] = now.Column(column.Name)
		}
	}
	c.successors[id] = planner.Successor{Object: now, Positions: positions}
}

// visit carries an object along, after all that it reads.
func (c *carrier) visit(id catalog.ID) error {
	o := c.editor.Catalog.Get(id)
	if c.visited[id] || o == nil || o.Query == "" || c.runner.broken[id] != nil {
		return nil
	}
	c.visited[id] = true
	for _, input := range o.Depends {
		if err := c.visit(input); err != nil {
			return err
		}
	}
	err := c.carry(o)
	if err != nil && c.runner.broken != nil {
		c.runner.broken[id] = err
		return nil
	}
	return err
}

func (c *carrier) carry(o *catalog.Object) error {
	cause, err := c.outdatedBy(o)
	if cause == nil || err != nil {
		return err
	}
	if o.Kind == catalog.Function && o.Routine.Waiting {
		return c.carryWaiting(o)
	}
	if o.Job != "" {
		return errNeeded(cause, o, "It is computed by Flink, whose job cannot follow.")
	}
	binding, err := planner.BindingOf(c.runner.Names.In(c.before), o)
	if err != nil {
		return err
	}
	for id, columns := range binding.Reads {
		for _, i := range columns {
			if to, changed := c.successors[id]; changed && to.Positions[i] < 0 {
				input := c.before.Get(id)
				return errNeeded(input, o, "It reads the column "+input.Columns[i].Name+".")
			}
		}
	}
	binding.Follow(c.successors)
	if err := c.planAgain(o, binding); err != nil {
		if refusal, ok := errors.AsType[*sql.Error](err); ok {
			return errNeeded(cause, o, "Its query could not follow: "+refusal.Message+".")
		}
		return err
	}
	c.note(o.ID)
	if _, noted := c.successors[o.ID]; !noted && o.Kind.IsExpanded() {
		c.noteExpansion(c.editor.Catalog.Get(o.ID))
	}
	return nil
}

// noteExpansion records a plain view or a function that is stored as it was, but expands to something else than it did.
func (c *carrier) noteExpansion(o *catalog.Object) {
	positions := make([]int, len(o.Columns))
	for i := range positions {
		positions[i] = i
	}
	c.successors[o.ID] = planner.Successor{Object: o, Positions: positions}
}

func errNeeded(input, dependant *catalog.Object, why string) error {
	return sql.Errorf(sql.DependentObjectsStillExist, "cannot change %s because %s depends on it", edit.Describe(input), edit.Describe(dependant)).
		WithDetail("%s", why).WithHint("Replace or drop %s first, or change both with weir apply.", dependant.Name)
}

// outdatedBy returns an input whose change an object's plan cannot follow, or nil.
func (c *carrier) outdatedBy(o *catalog.Object) (*catalog.Object, error) {
	for _, id := range o.Depends {
		if to, changed := c.successors[id]; changed && (to.Object.ID != id || to.Object.Kind.IsExpanded() || o.Kind.IsExpanded() || o.Job != "") {
			return c.before.Get(id), nil
		}
	}
	if o.Kind.IsExpanded() || o.Job != "" || !c.readsAny(o) {
		return nil, nil
	}
	p, err := plan.Decode(o.Plan)
	if err != nil {
		return nil, err
	}
	if view := c.changedVersions(o, map[catalog.ID]bool{}); view != nil {
		return view, nil
	}
	for id, columns := range p.Reads() {
		read := c.before.Get(id)
		if read == nil {
			continue
		}
		was := read
		if read.Kind == catalog.Index {
			was = c.before.Get(read.On)
		}
		to, changed := c.successors[was.ID]
		if !changed {
			continue
		}
		moved := func(i int) bool { return !was.Columns[i].Hidden && to.Positions[i] != i }
		if slices.ContainsFunc(columns, moved) || c.editor.Catalog.Get(id) == nil || !build.Fits(p, read, c.editor.Catalog.Get(id)) {
			return was, nil
		}
	}
	return nil, nil
}

// changedVersions returns a materialized view that has changed, and that a temporal join may read in o's query or a plain
// view of it, or nil. Such a join's plan has that view's query in it, and need not scan the view.
func (c *carrier) changedVersions(o *catalog.Object, seen map[catalog.ID]bool) *catalog.Object {
	for _, id := range o.Depends {
		input := c.before.Get(id)
		_, changed := c.successors[id]
		switch {
		case input == nil:
		case input.Kind == catalog.MaterializedView && changed && hasTemporalJoin(o):
			return input
		case input.Kind == catalog.View && !seen[id]:
			seen[id] = true
			if view := c.changedVersions(input, seen); view != nil {
				return view
			}
		}
	}
	return nil
}

func hasTemporalJoin(o *catalog.Object) bool {
	query, err := parser.ParseQuery(o.Query)
	return err == nil && query.Outline().Temporal
}

// readsAny reports whether an object is computed from anything that has changed.
func (c *carrier) readsAny(o *catalog.Object) bool {
	for id := range c.successors {
		if c.before.DependsOn(o, id) {
			return true
		}
	}
	return false
}

// planAgain plans an object's query over its inputs as they are now. Its columns keep their names.
func (c *carrier) planAgain(old *catalog.Object, binding *planner.Binding) error {
	if old.Kind == catalog.Function {
		return c.carryFunction(old, binding)
	}
	query, err := parser.ParseQuery(old.Query)
	if err != nil {
		return err
	}
	f := flow{runner: c.runner, editor: c.editor, query: query, names: planner.NamesOf(old), earlier: binding}
	next := old.Clone()
	if old.Kind == catalog.View {
		err = f.planPlainView(next)
	} else {
		err = f.planReplacement(old, next)
	}
	if err != nil {
		return err
	}
	if next.Kind == catalog.View {
		c.editor.Catalog.Put(next)
		return nil
	}
	if keeps, err := keepsOperators(old, next); keeps && !c.replaces || err != nil {
		same := old.Clone()
		same.Plan, same.Watermark, same.Binding, same.Depends = next.Plan, next.Watermark, next.Binding, next.Depends
		c.editor.Catalog.Put(same)
		return err
	}
	if !c.editor.Draft.Replaces(old) {
		c.editor.Draft.Carried = draft.Appended(c.editor.Draft.Carried, old.ID)
	}
	return putReplacement(c.editor, old, next)
}

// keepsOperators reports whether a view or sink that has been planned again can go on with the operators that it has.
func keepsOperators(old, next *catalog.Object) (bool, error) {
	promiseAlike := func(a, b catalog.Column) bool { return a.NotNull == b.NotNull }
	if next.KeptRows || old.Unique != next.Unique || !slices.Equal(old.Key, next.Key) || !slices.EqualFunc(old.Columns, next.Columns, promiseAlike) {
		return false, nil
	}
	was, err := plan.Decode(old.Plan)
	if err != nil {
		return false, err
	}
	now, err := plan.Decode(next.Plan)
	return err == nil && plan.SameButForLateness(was, now), err
}
