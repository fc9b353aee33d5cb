// Package subscribe turns the changes of a relation or query into the rows of SUBSCRIBE.
package subscribe

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/ddl"
	"github.com/weirdb/weir/engine/internal/outflow"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// ErrDeadline says that Next's deadline passed with no new epoch.
var ErrDeadline = errors.New("no epoch before the deadline")

var bigint = sql.Int8.Type()

// A Plan is a checked SUBSCRIBE.
type Plan struct {
	Columns []planner.Column
	// Params is empty, or holds the type of the one parameter that AFTER may take.
	Params []sql.Type

	// relation keeps rows, or is a view with no id that lasts as long as the subscription.
	relation           *catalog.Object
	snapshot, progress bool
	after              *expr.Expr
}

// Prepare checks a SUBSCRIBE, and the right to run it.
func Prepare(scope *query.Scope, s *parser.Subscribe) (p *Plan, err error) {
	p = &Plan{snapshot: true}
	if err := p.readOptions(s.Options); err != nil {
		return nil, err
	}
	if p.relation, err = target(scope, s); err != nil {
		return nil, err
	}
	p.Columns = []planner.Column{{Name: "weir_epoch", Type: bigint}}
	if p.progress {
		p.Columns = append(p.Columns, planner.Column{Name: "weir_progressed", Type: sql.Bool.Type()})
	}
	p.Columns = append(p.Columns, planner.Column{Name: "weir_diff", Type: bigint})
	for _, i := range p.relation.Visible() {
		p.Columns = append(p.Columns, planner.Column{Name: p.relation.Columns[i].Name, Type: p.relation.Columns[i].Type})
	}
	if s.After == nil {
		return p, nil
	}
	if p.relation.ID == 0 {
		return nil, sql.Unsupported("AFTER on anything but a table or materialized view").At(s.After.Pos).
			WithHint("Make a materialized view WITH (retain_history = '1 hour'), and subscribe to that.")
	}
	if s.After.Text == "$1" {
		p.after, p.Params = expr.Param(0, bigint), []sql.Type{bigint}
		return p, nil
	}
	p.after, err = scope.Planner(nil).Expr(s.After, planner.Scalar{Clause: "AFTER", Type: bigint})
	return p, err
}

func (p *Plan) readOptions(options []parser.Option) error {
	flags := map[string]*bool{"snapshot": &p.snapshot, "progress": &p.progress}
	for _, o := range options {
		if err := connector.CheckOptions(map[string]string{o.Name: o.Value}, "snapshot", "progress"); err != nil {
			return err
		}
		value, err := codec.ParseText(sql.Bool.Type(), []byte(o.Value), time.UTC)
		if err != nil {
			return sql.Errorf(sql.InvalidParameterValue, "option %q requires a Boolean value", o.Name).At(o.Pos)
		}
		*flags[o.Name] = value.Word != 0
	}
	return nil
}

// target returns the relation to follow. One that keeps no rows is followed as a query.
func target(scope *query.Scope, s *parser.Subscribe) (*catalog.Object, error) {
	q := s.Query
	if q == nil {
		o, err := scope.Names.Existing(s.Relation)
		switch {
		case err != nil:
			return nil, err
		case o.Kind == catalog.Table || o.Kind == catalog.MaterializedView:
			return o, scope.Names.CheckReads([]catalog.ID{o.ID})
		case o.Kind != catalog.View && o.Kind != catalog.Source:
			return nil, sql.Errorf(sql.WrongObjectType, "cannot subscribe to %s %q", o.Kind, o.Name).At(s.Relation.Pos)
		}
		all, err := parser.Parse("TABLE " + function.QuoteIdentifier(o.Schema) + "." + function.QuoteIdentifier(o.Name))
		if err != nil {
			return nil, err
		}
		q = all[0].(*parser.Query)
	}
	view := &catalog.Object{Kind: catalog.MaterializedView, Access: catalog.Access{Owner: scope.Names.Role}}
	// An arrangement would be stored, and slow the table's writes, on the word of a role that may only read.
	view.Options = map[string]string{catalog.OptionShareJoins: "false"}
	err := ddl.PlanFlow(scope, view, q)
	return view, err
}

// Open starts the subscription, for a session that logged in as the given role. The caller closes it.
func (p *Plan) Open(ctx context.Context, scope *query.Scope, login string) (feed *Feed, err error) {
	feed = &Feed{plan: p, visible: p.relation.Visible()}
	feed.guard = guard{core: scope.Core, names: scope.Names, roles: []string{login, scope.Names.Role}, reads: []catalog.ID{p.relation.ID}}
	if p.relation.ID == 0 {
		feed.guard.reads = p.relation.Depends
		feed.Subscription, err = scope.Core.Subscriptions.SubscribeQuery(ctx, p.relation, scope.Snapshot.Catalog, p.snapshot)
		return feed, err
	}
	start := outflow.Start{Snapshot: p.snapshot}
	if p.after != nil {
		epoch, err := expr.Evaluate(p.after, &scope.Env)
		if err != nil {
			return nil, err
		}
		if epoch.Null || epoch.Word < 0 {
			return nil, sql.Errorf(sql.InvalidParameterValue, "the epoch after AFTER must not be null or negative")
		}
		start.After = new(changelog.Epoch(epoch.Word))
	}
	feed.Subscription, err = scope.Core.Subscriptions.Subscribe(ctx, p.relation, start)
	return feed, err
}

// A Feed is a running subscription.
type Feed struct {
	*outflow.Subscription
	plan    *Plan
	visible []int
	guard   guard
}

// Next waits for an epoch, until deadline unless that is zero, and passes the rows of all complete epochs to emit.
func (f *Feed) Next(ctx context.Context, deadline time.Time, emit func(*changelog.Batch) error) error {
	waiting := ctx
	if !deadline.IsZero() {
		var cancel context.CancelFunc
		waiting, cancel = context.WithDeadlineCause(ctx, deadline, ErrDeadline)
		defer cancel()
	}
	var last *changelog.Epoch
	through, err := f.Subscription.Next(waiting, func(epoch changelog.Epoch, b *changelog.Batch) error {
		if err := f.guard.check(); err != nil {
			return err
		}
		if last != nil && *last != epoch {
			if err := f.complete(*last, emit); err != nil {
				return err
			}
		}
		if last = &epoch; ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return emit(f.changes(epoch, b))
	})
	// A refusal comes before any other error, which may quote the relation's rows.
	if err := cmp.Or(f.guard.check(), err); err != nil {
		return err
	}
	return f.complete(through, emit)
}

// changes returns an epoch's changes as rows of the result.
func (f *Feed) changes(epoch changelog.Epoch, b *changelog.Batch) *changelog.Batch {
	rows := &changelog.Batch{Weights: b.Weights}
	rows.Columns = append(rows.Columns, &sql.Vector{Type: bigint, Words: slices.Repeat([]int64{int64(epoch)}, b.Len())})
	if f.plan.progress {
		rows.Columns = append(rows.Columns, &sql.Vector{Type: sql.Bool.Type(), Words: make([]int64, b.Len())})
	}
	rows.Columns = append(rows.Columns, &sql.Vector{Type: bigint, Words: b.Weights})
	rows.Columns = append(rows.Columns, b.Project(f.visible).Columns...)
	return rows
}

// complete emits the progress row of an epoch, if those were asked for.
func (f *Feed) complete(epoch changelog.Epoch, emit func(*changelog.Batch) error) error {
	if !f.plan.progress {
		return nil
	}
	types := make([]sql.Type, len(f.plan.Columns))
	for i, c := range f.plan.Columns {
		types[i] = c.Type
	}
	row := slices.Repeat([]sql.Value{sql.Null}, len(types))
	row[0], row[1] = sql.WordValue(int64(epoch)), sql.BoolValue(true)
	b := changelog.NewBatch(types, 1)
	b.AppendValues(1, row...)
	return emit(b)
}
