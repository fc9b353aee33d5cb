package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/ddl"
	"github.com/weirdb/weir/engine/internal/definition"
	"github.com/weirdb/weir/engine/internal/names"
	"github.com/weirdb/weir/engine/internal/query"
	"github.com/weirdb/weir/planner"
	physical "github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// A listing is the small result of SHOW or EXPLAIN.
type listing struct {
	columns []string
	rows    [][]string
	// kind is that of every column. Zero means text.
	kind sql.Kind
}

func (l *listing) columnType() sql.Type { return cmp.Or(l.kind, sql.Text).Type() }

func singleColumn(name string, values []string) *listing {
	l := &listing{columns: []string{name}}
	for _, value := range values {
		l.rows = append(l.rows, []string{value})
	}
	return l
}

func (l *listing) shape() []Column {
	columns := make([]Column, len(l.columns))
	for i, name := range l.columns {
		columns[i] = Column{Name: name, Type: l.columnType()}
	}
	return columns
}

// A lister answers SHOW, and an EXPLAIN that runs nothing.
type lister struct {
	scopes   *scopeSource
	plans    *statementPlanner
	settings *settingCommands
}

func (ls *lister) send(ctx context.Context, c call) error {
	scope, err := ls.scopes.open(c.params)
	if err != nil {
		return err
	}
	defer scope.Release()
	l, err := ls.list(scope, c.statement)
	if err == nil {
		l, err = explainReplacement(ctx, scope, c.statement.syntax, l)
	}
	if err != nil {
		return err
	}
	return l.send(c.out)
}

func (l *listing) send(out Output) error {
	b := changelog.NewBatch(slices.Repeat([]sql.Type{l.columnType()}, len(l.columns)), len(l.rows))
	for _, row := range l.rows {
		for i, text := range row {
			b.Columns[i].AppendBytes([]byte(text))
		}
		b.Weights = append(b.Weights, 1)
	}
	out.Start(l.shape())
	return out.Rows(b)
}

func (ls *lister) list(scope *query.Scope, st *Statement) (*listing, error) {
	switch syntax := st.syntax.(type) {
	case *parser.Show:
		return ls.settings.show(syntax)
	case *parser.ShowObjects:
		return showObjects(scope.Names, syntax)
	case *parser.ShowCreate:
		return showCreate(scope.Names, syntax)
	default:
		return ls.explain(scope, st)
	}
}

// showObjects lists the objects of a kind, in the named schema or those of the search path.
func showObjects(r names.Resolver, show *parser.ShowObjects) (*listing, error) {
	if show.Kind == parser.Schema {
		return singleColumn("name", slices.DeleteFunc(slices.Sorted(maps.Keys(r.Catalog.Schemas)), catalog.IsTempSchema)), nil
	}
	schemas := r.SchemasWithTemp()
	if show.Schema != "" {
		if _, err := r.Schema(show.Schema); err != nil {
			return nil, err
		}
		schemas = []string{r.Actual(show.Schema)}
	}
	var found []string
	for _, o := range r.Catalog.Everything() {
		if slices.Contains(schemas, o.Schema) && ddl.CheckKind(o, show.Kind) == nil && mayRead(r, o) == nil {
			found = append(found, o.UniqueName())
		}
	}
	slices.Sort(found)
	return singleColumn("name", found), nil
}

// mayRead refuses a role that may not read an object, or the relation that it is part of.
func mayRead(r names.Resolver, o *catalog.Object) error {
	if o.Kind == catalog.Function { // whose definition everyone can read in pg_proc
		return nil
	}
	if o.Kind == catalog.Index {
		o = r.Get(o.On)
	}
	if o.Kind.IsType() {
		return nil
	}
	return r.Check(o, catalog.Select)
}

func showCreate(r names.Resolver, show *parser.ShowCreate) (*listing, error) {
	if show.All {
		return showCreateAll(r)
	}
	var o *catalog.Object
	var err error
	if kind := catalog.Kind(show.Kind); kind.HasOwnNames() {
		o, err = r.ExistingOfKind(kind, show.Name)
	} else {
		o, err = r.Existing(show.Name)
	}
	if err == nil {
		err = ddl.CheckKind(o, show.Kind)
	}
	if err == nil {
		err = mayRead(r, o)
	}
	if err != nil {
		return nil, err
	}
	// Such an object is shown by its table's statement.
	if definition.IsPart(r.Catalog, o) {
		if err := mayRead(r, r.Get(o.On)); err != nil {
			return nil, err
		}
	}
	text, err := definition.Create(r.Catalog, o)
	return &listing{columns: createColumns, rows: [][]string{{o.Schema + "." + o.Name, text}}}, err
}

var createColumns = []string{"name", "create_sql"}

// showCreateAll lists the statements that make all that the role may read.
func showCreateAll(r names.Resolver) (*listing, error) {
	statements, err := definition.Dump(r.Catalog, func(o *catalog.Object) bool {
		return r.CheckSchema(r.Catalog.Schemas[o.Schema], catalog.Usage) == nil && mayRead(r, o) == nil
	})
	l := &listing{columns: createColumns}
	for _, s := range statements {
		l.rows = append(l.rows, []string{s.Name, s.SQL})
	}
	return l, err
}

func (ls *lister) explain(scope *query.Scope, st *Statement) (*listing, error) {
	explain := st.syntax.(*parser.Explain)
	if !measures(explain) && ddl.ExplainsFlink(scope, explain) {
		lines, err := ddl.ExplainFlink(scope, explain)
		return singleColumn(planColumn, lines), err
	}
	asked, err := planner.AnalysisOf(explain)
	if err != nil {
		return nil, err
	}
	report := &explainReport{Analysis: asked}
	if _, prepared := explain.Statement.(*parser.Execute); prepared || measures(explain) {
		return report.listing() // only the shape is asked for
	}
	start := time.Now()
	planned, err := ls.checkReads(scope, st, explain)
	if err != nil {
		return nil, err
	}
	p := scope.Planner(st.Params)
	p.Remarks = func(view *physical.Plan) ([]string, error) {
		return sharingRemarks(scope.Core.Status, scope.Names, view, 0, scope.Env.Zone.String())
	}
	if asked.JSON {
		report.tree = planned.Tree((*planner.Query).PlainTree)
	} else if report.lines, err = p.Explain(explain); err != nil {
		return nil, err
	}
	report.took = time.Since(start)
	return report.listing()
}

// checkReads requires the right to read the relations of a plan, since that shows what they hold.
// It returns the plan of a query or write.
func (ls *lister) checkReads(scope *query.Scope, st *Statement, explain *parser.Explain) (*plan, error) {
	if plannable(explain) != nil {
		return ls.plans.plan(scope, st)
	}
	if scope.Names.Catalog.IsSuperuser(scope.Names.Role) {
		return nil, nil
	}
	if sink, ok := explain.Statement.(*parser.CreateSink); ok {
		return nil, checkViewReads(scope, sink.Query)
	}
	return nil, checkViewReads(scope, explain.Statement.(*parser.CreateView).Query)
}

// explainReplacement returns the plan of a view that a statement explains replacing. Any other listing stays as it is.
func explainReplacement(ctx context.Context, scope *query.Scope, statement parser.Statement, l *listing) (*listing, error) {
	runner := ddl.Runner{Scope: scope, Notice: func(*sql.Error) {}}
	if explain, ok := statement.(*parser.Explain); ok {
		if view, ok := explain.Statement.(*parser.CreateView); ok && runner.Replaces(view) {
			lines, err := runner.ExplainReplacement(ctx, view)
			return singleColumn(l.columns[0], lines), err
		}
	}
	return l, nil
}

func checkViewReads(scope *query.Scope, q *parser.Query) error {
	view, err := scope.Planner(nil).View(q, nil, nil)
	if err != nil {
		return err
	}
	return scope.Names.CheckReads(view.Depends)
}
