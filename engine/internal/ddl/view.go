package ddl

import (
	"context"
	"maps"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/ddl/option"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

func (r *Runner) createMaterializedView(ctx context.Context, s *parser.CreateView) error {
	if r.Replaces(s) {
		return r.replaceMaterializedView(ctx, s)
	}
	v, err := r.newFlow(catalog.MaterializedView, s.Name, s.IfNotExists)
	if v == nil {
		return err
	}
	v.Definition = s.Text()
	if err := option.Set(v, s.Options); err != nil {
		return err
	}
	if option.OnFlink(v) {
		return r.createOnFlink(ctx, v, s)
	}
	if err := r.planFlow(v, s.Query, s.Columns); err != nil {
		return err
	}
	return r.build(ctx, v, nil)
}

func (r *Runner) createSink(ctx context.Context, s *parser.CreateSink) error {
	sink, err := r.newFlow(catalog.Sink, s.Name, s.IfNotExists)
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
	if err := r.planFlow(sink, s.Query, nil); err != nil {
		return err
	}
	if err := r.checkConnector(ctx, sink); err != nil {
		return err
	}
	return r.build(ctx, sink, nil)
}

// newFlow is Editor.NewObject for an object that will be built.
func (r *Runner) newFlow(kind catalog.Kind, name parser.Name, ifNotExists bool) (*catalog.Object, error) {
	e := r.editor(r.Snapshot.Catalog)
	o, err := e.NewObject(kind, name, ifNotExists)
	r.tell(e.Notices)
	return o, err
}

func (r *Runner) planFlow(o *catalog.Object, q *parser.Query, columns []parser.Ident) error {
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
	planned, err := scope.Planner(nil).View(q, columns, options)
	if err != nil {
		return nil, err
	}
	if err := scope.Names.CheckReads(planned.Depends); err != nil {
		return nil, err
	}
	if o.Plan, err = planned.Plan.Encode(); err != nil {
		return nil, err
	}
	o.Query, o.TimeZone, o.Depends = q.Text(), scope.Env.Zone.String(), planned.Depends
	for id := range planned.Plan.Reads() {
		if scope.Names.Get(id).Kind == catalog.Index {
			o.Depends = append(o.Depends, id)
		}
	}
	o.Columns, o.Key, o.Unique = planned.Columns, planned.Key, planned.Unique
	o.AppendOnly, o.Watermark = planned.AppendOnly, planned.Watermark
	return planned.Notices, option.CheckTime(o)
}

// build fills a new view, sink or index and adds it to the catalog. also, unless nil, edits the catalog in the same epoch.
func (r *Runner) build(ctx context.Context, o *catalog.Object, also func(*edit.Editor) error) error {
	var notices []*sql.Error
	apply := r.asEdit(func(e *edit.Editor) error {
		// The schema or the owner may have been dropped meanwhile.
		if _, err := e.Schema(o.Schema); err != nil {
			return err
		}
		if _, err := e.ExistingRole(o.Owner); err != nil || also == nil {
			return err
		}
		return also(e)
	}, &notices)
	warnings, err := r.Core.Builds.Build(ctx, o, r.Snapshot.Catalog, func(next *catalog.Catalog) error {
		_, err := apply(next)
		return err
	})
	r.tell(notices)
	r.warn(warnings)
	return err
}

// refresh has nothing to do, since a materialized view is always current.
func (r *Runner) refresh(_ context.Context, s *parser.Refresh) error {
	_, err := r.editor(r.Snapshot.Catalog).Owned(parser.MaterializedView, s.Name, false)
	return err
}
