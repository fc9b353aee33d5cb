package ddl

import (
	"cmp"
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/ddl/fraction"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/engine/internal/draft"
	"github.com/weirdb/weir/engine/internal/policy"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/engine/internal/reshape"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// A flow plans one query of a view or sink over an editor's catalog.
type flow struct {
	runner *Runner
	editor *edit.Editor
	query  *parser.Query
	// names renames the query's first columns.
	names []parser.Ident
	// earlier, unless nil, says that the query is one which the object has had all along, and what its names mean.
	earlier *planner.Binding
	// layout, unless nil, has the columns whose positions the result must keep.
	layout []catalog.Column
}

// scope returns that in which the query is planned for an object.
func (f flow) scope(o *catalog.Object) (_ *query.Scope, err error) {
	scope := new(*f.runner.Scope)
	d := f.editor.Draft
	d.Base, d.Catalog = cmp.Or(d.Base, f.runner.Names.Catalog), f.editor.Catalog
	scope.Adopt(d, f.editor.Catalog)
	if f.earlier != nil {
		scope.Env.Zone, err = o.Zone()
	}
	return scope, err
}

// plan gives a materialized view or sink its plan, and all that follows from that.
func (f flow) plan(o *catalog.Object) error {
	scope, err := f.scope(o)
	if err != nil {
		return err
	}
	notices, err := f.planIn(scope, o)
	if f.earlier == nil {
		f.editor.Notices = append(f.editor.Notices, notices...)
	}
	return err
}

// PlanFlow gives a view that is in no catalog its plan, and all that follows from that.
// The client gets the warnings about its rows, but no notice about its state.
func PlanFlow(scope *query.Scope, o *catalog.Object, q *parser.Query) error {
	notices, err := flow{query: q}.planIn(scope, o)
	for _, notice := range notices {
		if notice.Code == sql.Warning {
			scope.Host.Warn(notice)
		}
	}
	return err
}

func (f flow) planIn(scope *query.Scope, o *catalog.Object) (notices []*sql.Error, err error) {
	options := map[string]string{}
	maps.Copy(options, o.Options)
	if o.Kind == catalog.Sink {
		options[catalog.OptionSinkKey] = o.Connector.Options[catalog.OptionSinkKey]
	}
	p := scope.ViewPlanner(o)
	p.Earlier = f.earlier
	planned, err := p.View(f.query, f.names, options)
	if err != nil {
		return nil, err
	}
	if f.earlier == nil {
		if err := scope.Names.CheckReads(planned.Depends); err != nil {
			return nil, err
		}
	}
	o.Order = nil
	if f.layout != nil {
		o.Order = planned.LayOut(f.layout)
	}
	if len(planned.Columns) > reshape.MaxColumns && f.layout != nil {
		return nil, sql.Errorf(sql.TooManyColumns, "a view can have at most %d columns, those that it has had before included", reshape.MaxColumns)
	}
	if o.Plan, err = planned.Plan.Encode(); err != nil {
		return nil, err
	}
	o.Query, o.Binding, o.TimeZone, o.Depends = f.query.Text(), planned.Binding, scope.Env.Zone.String(), planned.Depends
	for _, id := range slices.Sorted(maps.Keys(planned.Plan.Reads())) {
		if scope.Names.Get(id).Kind == catalog.Index {
			o.Depends = append(o.Depends, id)
		}
	}
	o.Columns, o.Key, o.Unique = planned.Columns, planned.Key, planned.Unique
	if o.Kind == catalog.Sink {
		o.Columns = fraction.Annotate(o.Columns, planned.Plan, scope.Names.Get)
		for i, c := range o.Columns {
			o.Columns[i].Type = c.Type.Underlying() // The other end knows no domains.
		}
	}
	o.AppendOnly, o.Watermark = planned.AppendOnly, planned.Watermark
	return planned.Notices, option.CheckTime(o)
}

// add puts a new view or sink that has been planned in the draft.
func (f flow) add(o *catalog.Object) error {
	o.ID = f.editor.Catalog.NewID()
	f.editor.Catalog.Put(o)
	return f.noteOrder(o)
}

// noteOrder lists an object whose rows depend on whether a write came before it or after.
// The transaction's writes to committed tables reach it afterwards, so it is refused if there are some already.
func (f flow) noteOrder(o *catalog.Object) error {
	p, err := plan.Decode(o.Plan)
	if err != nil || len(p.LookupRelations()) == 0 && policy.Of(o).Snapshot {
		return err
	}
	d := &f.editor.Draft
	d.Ordered = draft.Appended(d.Ordered, o.ID)
	for _, id := range f.runner.Writes.Tables() {
		table := f.editor.Catalog.Get(id)
		changes, written := f.runner.Writes.At(f.runner.Mark, id)
		if written && !changes.Silent && !f.runner.rehearsal && f.editor.Committed(table) != nil && f.editor.Catalog.DependsOn(o, id) {
			return draft.CommitFirst("cannot make %s from the table %q in a transaction that has written to that", edit.Describe(o), table.Name).
				WithDetail("It would see those rows as later ones.")
		}
	}
	return nil
}

// checkWritesArrive refuses an edit after which a view or sink would never get the rows that the transaction has written so far.
func checkWritesArrive(r *Runner, next draft.Draft, before *catalog.Catalog) error {
	for _, id := range r.Writes.Tables() {
		table := before.Get(id)
		changes, written := r.Writes.At(r.Mark, id)
		if !written || changes.Silent || table == nil || next.IsNew(table) {
			continue
		}
		if reader := next.WouldMiss(table); reader != nil && r.Draft.WouldMiss(table) == nil {
			return draft.CommitFirst("cannot have %s leave the table %q in a transaction that has written to that", edit.Describe(reader), table.Name).
				WithDetail("It would never get those rows. A table that is stored anew counts as another.")
		}
	}
	return nil
}
