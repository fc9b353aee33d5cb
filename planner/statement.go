package planner

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/bind"
	"github.com/weirdb/weir/planner/internal/deltajoin"
	"github.com/weirdb/weir/planner/internal/optimize"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
	"github.com/weirdb/weir/sql/datetime"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

func (p Planner) context(use bind.Use) bind.Context {
	return bind.Context{Catalog: p.Catalog, Env: p.Env, Params: p.Params, Use: use, Earlier: p.Earlier}
}

// Query plans an ad-hoc query.
func (p Planner) Query(q *parser.Query) (*Query, error) {
	bound, err := bind.Select(p.context(bind.AdHoc), q)
	if err != nil {
		return nil, err
	}
	return p.adHoc(bound)
}

// StoredQuery is Query for rows that a table is to keep.
func (p Planner) StoredQuery(q *parser.Query) (*Query, error) {
	bound, err := p.bindStored(bind.AdHoc, q)
	if err != nil {
		return nil, err
	}
	return p.adHoc(bound)
}

// bindStored binds a query whose columns become those of a relation. A record cannot be one, so if the result
// has any, whole rows take the types of their relations. Otherwise they do not, and those can still be altered.
func (p Planner) bindStored(use bind.Use, q *parser.Query) (*bind.Query, error) {
	ctx := p.context(use)
	bound, err := bind.Select(ctx, q)
	if err != nil || !slices.ContainsFunc(bound.Columns, func(c bind.Column) bool { return c.Type.IsAnonymousRecord() }) {
		return bound, err
	}
	ctx.RowTypes = true
	return bind.Select(ctx, q)
}

func (p Planner) adHoc(bound *bind.Query) (*Query, error) {
	result, err := optimize.Plan(bound.Logical, optimize.Options{Catalog: p.Catalog, Env: p.Env})
	if err != nil {
		return nil, err
	}
	q := &Query{Plan: result.Plan, Params: bound.Params, Depends: bound.Depends, Warnings: result.Notices, explain: result.Tree}
	for _, c := range bound.Columns {
		q.Columns = append(q.Columns, Column(c))
	}
	for _, lock := range bound.Locks {
		q.Locks = append(q.Locks, Lock(lock))
	}
	for _, step := range bound.Steps {
		planned, err := p.step(step)
		if err != nil {
			return nil, err
		}
		q.Steps, q.Warnings = append(q.Steps, planned), append(q.Warnings, planned.Query.Warnings...)
	}
	return q, nil
}

func (p Planner) step(bound *bind.Step) (step Step, err error) {
	step = Step{Result: bound.Result, Late: bound.Late}
	if bound.Write == nil {
		step.Query, err = p.adHoc(bound.Query)
		return step, err
	}
	if step.Write, err = p.write(bound.Write); err != nil {
		return step, err
	}
	step.Query = &step.Write.Query
	return step, nil
}

// Write plans an INSERT, UPDATE, DELETE or MERGE.
func (p Planner) Write(w *parser.Write) (*Write, error) {
	bound, err := bind.Change(p.context(bind.AdHoc), w)
	if err != nil {
		return nil, err
	}
	return p.write(bound)
}

func (p Planner) write(bound *bind.Write) (*Write, error) {
	q, err := p.adHoc(bound.Query)
	if err != nil {
		return nil, err
	}
	q.heading = string(bound.Action[:1]) + strings.ToLower(string(bound.Action[1:])) + " on " + bound.Table.Name
	w := &Write{
		Query: *q, Table: bound.Table, Action: bound.Action, Old: bound.Old, New: bound.New,
		Returning: bound.Returning, Conflict: (*Conflict)(bound.Conflict), Merge: (*Merge)(bound.Merge), Views: bound.Views,
	}
	for _, check := range bound.Checks {
		w.Checks = append(w.Checks, ViewCheck(check))
	}
	return w, nil
}

// View plans the query of a materialized view or sink. names renames its first
// columns. Of the options it reads allowed_lateness, share_joins, and a sink's primary_key.
func (p Planner) View(q *parser.Query, names []parser.Ident, options map[string]string) (*View, error) {
	bound, columns, err := p.define(bind.Maintained, q, names)
	if err != nil {
		return nil, err
	}
	noLateness, err := forbidsLateness(options)
	if err != nil {
		return nil, err
	}
	settings := optimize.Options{Maintained: true, Catalog: p.Catalog, Env: p.Env.Unstyled(), NoLateness: noLateness, KeyNames: options[catalog.OptionSinkKey]}
	settings.ShareJoins = options[catalog.OptionShareJoins] != "false"
	if settings.KeyNames != "" {
		settings.Key, err = catalog.SinkKey(settings.KeyNames, columns)
		if err != nil {
			return nil, err
		}
	}
	r, err := optimize.Plan(bound.Logical, settings)
	if err != nil {
		return nil, err
	}
	binding, err := json.Marshal(bound.Binding)
	if err != nil {
		return nil, fmt.Errorf("encode a view's binding: %w", err)
	}
	return &View{
		Plan: r.Plan, Columns: columns, Key: r.Key, Unique: r.Unique, AppendOnly: r.AppendOnly, Watermark: r.Watermark,
		Depends: bound.Depends, Binding: binding, Notices: r.Notices, explain: r.ExplainWith,
	}, nil
}

// KeepsJoinedRows reports whether a view's plan stores rows for a join that share_joins would have read from the tables.
func KeepsJoinedRows(p *plan.Plan, get func(catalog.ID) *catalog.Object) bool {
	return len(p.Probed()) == 0 && deltajoin.Rewrite(p, get) != p
}

func forbidsLateness(options map[string]string) (bool, error) {
	text, ok := options["allowed_lateness"]
	if !ok {
		return false, nil
	}
	v, err := codec.ParseText(sql.Interval.Type(), []byte(text), time.UTC)
	if err != nil || datetime.DecodeInterval(v.Bytes) != (datetime.Interval{}) {
		return false, sql.Errorf(sql.InvalidParameterValue, `allowed_lateness of a view or sink can only be '0', not "%s"`, text).
			WithHint("Set how late a row may be with ALLOWED LATENESS on the source's watermark.")
	}
	return true, nil
}

// PlainView checks the query of a plain view.
func (p Planner) PlainView(q *parser.Query, names []parser.Ident) (*PlainView, error) {
	bound, columns, err := p.define(bind.Definition, q, names)
	if err != nil {
		return nil, err
	}
	binding, err := json.Marshal(bound.Binding)
	if err != nil {
		return nil, fmt.Errorf("encode a view's binding: %w", err)
	}
	return &PlainView{Columns: columns, Depends: bound.Depends, Named: bound.Binding.Named(), Binding: binding, Writable: bound.Writable}, nil
}

// define binds the query of a relation, and returns the relation's columns.
func (p Planner) define(use bind.Use, q *parser.Query, names []parser.Ident) (*bind.Query, []catalog.Column, error) {
	p.Params = nil
	bound, err := p.bindStored(use, q)
	if err != nil {
		return nil, nil, err
	}
	if len(names) > len(bound.Columns) {
		return nil, nil, sql.Errorf(sql.SyntaxError, "too many column names were specified").At(names[len(bound.Columns)].Pos)
	}
	columns := make([]catalog.Column, len(bound.Columns))
	taken := map[string]bool{}
	for i, c := range bound.Columns {
		if i < len(names) {
			c.Name = names[i].Name
		}
		if taken[c.Name] {
			return nil, nil, sql.Errorf(sql.DuplicateColumn, `column "%s" specified more than once`, c.Name).WithHint("Give one of them another name with AS.")
		}
		if c.Type.IsPseudo() {
			return nil, nil, sql.Errorf(sql.InvalidTableDefinition, `column "%s" has pseudo-type %s`, c.Name, c.Type)
		}
		columns[i], taken[c.Name] = catalog.Column{Name: c.Name, Type: c.Type}, true
	}
	return bound, columns, nil
}

// Beneath returns the table that a write to a plain view goes to, and the position in it of each of
// the view's columns, or -1 for one that is computed. It fails if the view cannot be written through.
func (p Planner) Beneath(view *catalog.Object) (table *catalog.Object, positions []int, _ error) {
	return bind.Beneath(p.context(bind.AdHoc), view)
}

// ViewReads returns, for each relation that a plain view or a function names, the columns that it uses.
func ViewReads(view *catalog.Object) (map[catalog.ID][]int, error) {
	binding, err := bind.ViewBinding(view)
	if err != nil {
		return nil, err
	}
	return binding.Reads, nil
}

// Expr binds an expression that has no query around it. A catalog that knows its role is asked whether that may call the functions in it.
func (p Planner) Expr(e *parser.Expr, s Scalar) (*expr.Expr, error) {
	bound, called, err := bind.Scalar(p.context(bind.Definition), e, bind.Place(s))
	if err != nil {
		return nil, err
	}
	if s.Calls == nil {
		err = p.checkCalls(called)
	}
	return bound, err
}

func (p Planner) checkCalls(called []catalog.ID) error {
	if role, checks := p.Catalog.(interface{ CheckReads([]catalog.ID) error }); checks {
		return role.CheckReads(called)
	}
	return nil
}

// WatermarkDelay checks a WATERMARK clause over the given columns.
func (p Planner) WatermarkDelay(w *parser.Watermark, columns []catalog.Column) (*catalog.Watermark, error) {
	return bind.Watermark(p.context(bind.Definition), w, columns)
}

// Type resolves the name of a type.
func (p Planner) Type(name *parser.TypeName) (sql.Type, error) { return bind.Type(p.Catalog, name) }
