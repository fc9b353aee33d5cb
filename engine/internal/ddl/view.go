package ddl

import (
	"context"
	"maps"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/ddl/fraction"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/engine/internal/ddl/reference"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

func createMaterializedView(ctx context.Context, r *Runner, s *parser.CreateView) error {
	if r.Replaces(s) {
		return replaceMaterializedView(ctx, r, s)
	}
	v, err := newFlow(r, catalog.MaterializedView, s.Name, s.IfNotExists)
	if v == nil {
		return err
	}
	v.Definition = s.Text()
	if err := option.Set(v, s.Options); err != nil {
		return err
	}
	if option.OnFlink(v) {
		return createOnFlink(ctx, r, v, s)
	}
	if err := planFlowWithNotices(r, v, s.Query, s.Columns); err != nil {
		return err
	}
	return r.build(ctx, v, nil)
}

func createSink(ctx context.Context, r *Runner, s *parser.CreateSink) error {
	sink, err := newFlow(r, catalog.Sink, s.Name, s.IfNotExists)
	if sink == nil {
		return err
	}
	sink.Definition = Redact(s)
	if sink.Connector, err = newConnector(s.Format); err != nil {
		return err
	}
	if err := option.Set(sink, s.Options); err != nil {
		return err
	}
	if err := reference.Bind(r.editor(r.Snapshot.Catalog), sink, s.Options, s.Format.Options); err != nil {
		return err
	}
	if err := planFlowWithNotices(r, sink, s.Query, nil); err != nil {
		return err
	}
	if err := checkNotOwnInput(r, sink); err != nil {
		return err
	}
	if err := checkConnector(ctx, r, sink); err != nil {
		return err
	}
	return r.build(ctx, sink, func(e *edit.Editor) error { return reference.CheckCurrent(sink, r.Snapshot.Catalog, e.Catalog) })
}

// newFlow is NewObject for an object that will be built.
func newFlow(r *Runner, kind catalog.Kind, name parser.Name, ifNotExists bool) (*catalog.Object, error) {
	e := r.editor(r.Snapshot.Catalog)
	o, err := e.NewObject(kind, name, ifNotExists)
	r.tell(e.Notices)
	return o, err
}

// planFlowWithNotices runs PlanFlow, and sends the planner's notices to the client.
func planFlowWithNotices(r *Runner, o *catalog.Object, q *parser.Query, columns []parser.Ident) error {
	notices, err := PlanFlow(r.Scope, o, q, columns)
	r.tell(notices)
	return err
}

// PlanFlow gives a materialized view or sink its plan, and all that follows from that.
func PlanFlow(scope *query.Scope, o *catalog.Object, q *parser.Query, columns []parser.Ident) (notices []*sql.Error, err error) {
	options := map[string]string{}
	maps.Copy(options, o.Options)
	if o.Kind == catalog.Sink {
		options[catalog.OptionSinkKey] = o.Connector.Options[catalog.OptionSinkKey]
	}
	planned, err := scope.ViewPlanner(o).View(q, columns, options)
	if err != nil {
		return nil, err
	}
	if err := scope.Names.CheckReads(planned.Depends); err != nil {
		return nil, err
	}
	if o.Plan, err = planned.Plan.Encode(); err != nil {
		return nil, err
	}
	o.Query, o.Binding, o.TimeZone, o.Depends = q.Text(), planned.Binding, scope.Env.Zone.String(), planned.Depends
	for id := range planned.Plan.Reads() {
		if scope.Names.Get(id).Kind == catalog.Index {
			o.Depends = append(o.Depends, id)
		}
	}
	o.Columns, o.Key, o.Unique = planned.Columns, planned.Key, planned.Unique
	if o.Kind == catalog.Sink {
		o.Columns = fraction.Annotate(o.Columns, planned.Plan, scope.Names.Get)
	}
	o.AppendOnly, o.Watermark = planned.AppendOnly, planned.Watermark
	return planned.Notices, option.CheckTime(o)
}

// refresh has nothing to do, since a materialized view is always current.
func refresh(_ context.Context, r *Runner, s *parser.Refresh) error {
	_, err := r.editor(r.Snapshot.Catalog).Owned(parser.MaterializedView, s.Name, false)
	return err
}
