// Package bind resolves the names and types of a parsed statement, and builds
// its logical plan.
//
// An expression is bound in two steps. The first gives a typed tree in which
// each subquery, aggregate, window function and set-returning call is only a
// column. The second, attach, puts the nodes that define those columns under
// the node that evaluates the tree, when the clause's place in the plan is known.
//
// Read it in this order:
//
//	bind.go                          the entry points and the binder's state
//	node.go                          small questions about the grammar's nodes
//	scope.go, column.go              what names mean
//	select.go, order.go, output.go   a query, clause by clause; setop.go
//	from.go, join.go, cte.go, view.go, fromfunction.go, timewindow.go  relations
//	columnlist.go                    the column definition lists of functions in FROM
//	traversal.go, sample.go          SEARCH and CYCLE; TABLESAMPLE
//	expression.go, operator.go, call.go, composite.go, subquery.go     expressions
//	peercall.go, timeunit.go, argextreme.go, firstlast.go  calls that only other streaming databases have
//	attribute.go                     value.function
//	usertype.go, rowtype.go          user-defined types; the rows that functions take and return
//	sqljson*.go                      the SQL/JSON syntax
//	anyarray.go                      ANY and ALL over an array
//	declare.go, overload.go          users' functions: their definitions, and which one a call means
//	body.go, parameter.go, inline.go, definedset.go  putting their bodies in place of the calls
//	literal.go                       literals whose meaning depends on the session
//	style.go, inputcheck.go          DateStyle in literals; pg_input_is_valid
//	collation.go                     COLLATE
//	attach.go                        the second step
//	aggregate.go, groupby.go, group.go, window.go
//	write.go, insert.go, conflict.go, merge.go  DML; target.go has what it assigns to, and writeview.go its way through views
//	steps.go                         writes inside WITH
//	locking.go                       FOR UPDATE
//	match.go, matchterm.go           MATCH_RECOGNIZE
//	scalar.go                        what DDL needs
//	trace.go                         where each name is written, for those who write the query again
//
// Inside the package an error is a panic with an *sql.Error, which the entry
// points recover.
package bind

import (
	"errors"
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// The limits on a statement. The first three are PostgreSQL's.
const (
	maxParams       = 65535
	maxOutputs      = 1664
	maxGroupingSets = 4096
	// maxRelations bounds the items in all of a statement's FROM clauses, those of its views included.
	maxRelations = 5000
	// maxRepeated bounds the expression nodes that BETWEEN, CASE and IN copy, which nesting multiplies.
	maxRepeated = 2_000_000
)

// A Catalog finds objects. planner.Catalog documents it.
type Catalog interface {
	Relation(parser.Name) (*catalog.Object, error)
	Get(catalog.ID) *catalog.Object
	Indexes(on catalog.ID) []*catalog.Object
}

// A Context is what a statement is bound against.
type Context struct {
	Catalog Catalog
	Env     *function.Env
	// Params holds the declared types of parameters.
	Params []sql.Type
	// Use says what the query is for.
	Use Use
	// Earlier, unless nil, says what the names in the statement's own text mean, in place of the names of the day.
	Earlier *Binding
	// RowTypes gives a whole row the type of its relation's rows, in place of record.
	RowTypes bool
	// Function, unless nil, is the function whose body the text is.
	Function *catalog.Object
}

// A Use is what a query is for.
type Use int

// The uses of a query.
const (
	AdHoc      Use = iota
	Definition     // a plain view, or an expression that the catalog keeps
	Maintained     // a materialized view or sink
)

// A Column describes a column of a result, and the relation's column that it passes on, if any.
type Column struct {
	Name     string
	Type     sql.Type
	Table    catalog.ID
	Position int
}

// A Query is a bound query.
type Query struct {
	Logical *logical.Query
	Columns []Column
	Params  []sql.Type
	// Depends lists the relations and functions that the text names.
	Depends []catalog.ID
	Binding Binding
	// Writable says that a plain view with this query can be written through, if the relation that it reads can.
	Writable bool
	// Steps and Locks are those of the whole statement, and only its main query has them.
	Steps []*Step
	Locks []Lock
}

type binder struct {
	Context
	*source
	inlining
	columns *logical.Columns
	// params holds each parameter's type so far. untyped says that one was used before it had any.
	params  []sql.Type
	untyped bool
	// momentary says that an expression which is bound as a Definition is not stored.
	momentary bool
	// variables and deferred describe, by id, the columns that expressions read.
	variables map[int]variable
	deferred  map[int]*deferred
	// merged holds, by id, what USING has computed a column from.
	merged map[int]*expr.Expr
	// locations remembers where columns and untyped literals were written.
	locations map[*expr.Expr]int32
	// collations holds the expressions whose collation a COLLATE clause decides.
	collations map[*expr.Expr]collation
	// shapes and records hold the fields of the columns and other expressions that are records.
	shapes  map[int][]function.Field
	records map[*expr.Expr][]function.Field
	views   map[catalog.ID]*shared
	// viewBodies gives the plain view that a body was bound from.
	viewBodies map[*logical.Shared]*catalog.Object
	// outermostWith is the statement's own WITH, the only one that may write. outermostQueries has its other entries.
	outermostWith    *pg.WithClause
	outermostQueries []*logical.Shared
	steps            []*Step
	locks            []Lock
	// unlocked has the trees of the items of FROM that a locking clause passes over.
	unlocked []logical.Node
	// rows holds the fields of each ROW(...) as they were before their literals became text.
	rows map[*expr.Expr][]*expr.Expr
	// subqueryNames holds the output name of each subquery that has one.
	subqueryNames map[*pg.SubLink]string
	// temporal is the name of the relation that is being bound on the right of a join as of event time.
	temporal *pg.RangeVar
	// binding records what the statement's own text names.
	binding                         Binding
	relations, repeated, recursions int
}

// A source is the text being bound: the statement's, a plain view's or a function's.
type source struct {
	offset int
	marks  parser.Marks
	// text is empty unless it is a query. selections is made from it on demand.
	text       string
	selections []parser.Selection
	// frozen is nil but in a view or function, whose positions mean nothing to the client.
	frozen *Binding
	// trace is nil unless the text is traced.
	trace *Trace
	// called is nil but in the body of a function.
	called *callee
}

func newBinder[N any](ctx Context, tree parser.Tree[N]) *binder {
	b := &binder{
		Context: ctx, source: &source{offset: tree.Offset, marks: tree.Marks},
		columns: &logical.Columns{}, inlining: newInlining(),
		variables: map[int]variable{}, deferred: map[int]*deferred{}, locations: map[*expr.Expr]int32{},
		shapes: map[int][]function.Field{}, records: map[*expr.Expr][]function.Field{},
		rows: map[*expr.Expr][]*expr.Expr{}, collations: map[*expr.Expr]collation{}, merged: map[int]*expr.Expr{},
		views: map[catalog.ID]*shared{}, subqueryNames: map[*pg.SubLink]string{},
		viewBodies: map[*logical.Shared]*catalog.Object{},
		binding:    Binding{Relations: map[int32]frozenRelation{}, Reads: map[catalog.ID][]int{}},
	}
	b.binding.Calls, b.binding.Candidates = map[int32]catalog.ID{}, map[int32][]catalog.ID{}
	for _, t := range ctx.Params {
		if t.Kind == 0 {
			t = unknownType
		}
		b.params = append(b.params, catalog.PresentType(b.getObject, t))
	}
	return b
}

// inferring runs bind, and runs it again if that gave types to parameters, so
// that each use of a parameter has its final type.
func inferring[N, R any](ctx Context, tree parser.Tree[N], bind func(*binder) R) (result R, err error) {
	defer sql.Catch(&err)
	b := newBinder(ctx, tree)
	result = bind(b)
	if i := slices.Index(b.params, unknownType); i >= 0 {
		panic(sql.Errorf(sql.IndeterminateDatatype, "could not determine data type of parameter $%d", i+1))
	}
	if b.untyped {
		ctx.Params = b.params
		result = bind(newBinder(ctx, tree))
	}
	return result, nil
}

// Select binds a query.
func Select(ctx Context, q *parser.Query) (*Query, error) {
	return inferring(ctx, q.Tree, func(b *binder) *Query {
		b.text, b.outermostWith = q.Text(), q.Node.WithClause
		r := b.query(q.Node, nil)
		output := b.materialize(r)
		writable := soleInput(q.Node, r.node) != nil
		if b.Use == Definition {
			b.recordNames(&r.node)
		}
		b.binding.RowTypes = b.RowTypes
		if b.Use == Maintained {
			b.noteConsulted(&r.node)
		}
		bound := b.finish(r.node, output, r.fields)
		if !r.order.incidental {
			bound.Logical.Order = r.order.keys
		}
		bound.Writable = writable
		bound.Logical.Emit = b.emit(q.Emit)
		b.complete(bound)
		return bound
	})
}

// depends returns the relations and functions that the text has named so far, in order of id.
func (b *binder) depends() []catalog.ID { return slices.Sorted(maps.Keys(b.binding.Reads)) }

// finish returns the query that yields output, and whose client sees fields.
func (b *binder) finish(root logical.Node, output []logical.Column, fields []field) *Query {
	q := &Query{
		Logical: &logical.Query{Columns: b.columns, Root: root, Output: output},
		Params:  b.params,
		Binding: b.binding,
		Depends: b.depends(),
	}
	for _, f := range fields {
		q.Columns = append(q.Columns, Column{Name: f.name, Type: f.value.Type, Table: f.origin.table, Position: f.origin.position})
	}
	return q
}

func (b *binder) emit(e parser.Emit) logical.Emit {
	if e == (parser.Emit{}) {
		return logical.Emit{}
	}
	if b.Use != Maintained {
		panic(sql.Unsupported("EMIT outside a materialized view or sink").At(e.Pos).
			WithHint("Remove the EMIT clause, or use CREATE MATERIALIZED VIEW."))
	}
	emit := logical.Emit{OnWindowClose: e.OnWindowClose}
	if e.Every != nil {
		inner := newBinder(b.Context, e.Every.Tree)
		emit.Every = inner.positiveDuration(e.Every.Node, "the period of EMIT EVERY")
	}
	return emit
}

// position turns a node's location into a position in the statement's text.
func (b *binder) position(location int32) int {
	if location < 0 || b.frozen != nil {
		return -1
	}
	return b.offset + int(location)
}

func (b *binder) errorAt(location int32, code sql.Code, format string, args ...any) *sql.Error {
	return sql.Errorf(code, format, args...).At(b.position(location))
}

func (b *binder) unsupported(location int32, format string, args ...any) *sql.Error {
	return sql.Unsupported(format, args...).At(b.position(location))
}

// check raises err, if there is one, at a location.
func (b *binder) check(err error, location int32) {
	if err == nil {
		return
	}
	var failure *sql.Error
	if !errors.As(err, &failure) {
		failure = sql.Errorf(sql.InternalError, "%v", err)
	}
	panic(failure.At(b.position(location)))
}
