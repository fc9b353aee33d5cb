// Package planner turns a parsed statement into a physical plan.
//
// Read it in this order:
//
//	internal/bind      resolve names and types
//	internal/logical   the algebra that binding yields
//	internal/optimize  remove subqueries, rewrite, derive properties, pick operators
//	plan               the physical plan
//
// Every error is an *sql.Error.
package planner

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// A Catalog is what the planner needs to know of a database's objects, the
// system relations included. If it has user-defined types it is a bind.TypeFinder too, and if it has users' functions a bind.FunctionFinder.
type Catalog interface {
	// Relation finds an object through the search path. It returns nil and no
	// error if there is none.
	Relation(parser.Name) (*catalog.Object, error)
	// Get returns the object with the given id, or nil.
	Get(catalog.ID) *catalog.Object
	// Indexes returns the indexes on a relation.
	Indexes(on catalog.ID) []*catalog.Object
}

// A Planner plans statements against one state of the catalog.
type Planner struct {
	Catalog Catalog
	// Env gives the time zone in which constants are read.
	Env *function.Env
	// Params holds the types that the client declared for parameters. Those that
	// are zero, unknown or missing are inferred.
	Params []sql.Type
	// Earlier, unless nil, says what the names in a view's query mean, in place of the names of the day.
	Earlier *Binding
	// Remarks, unless nil, returns a line for each node of a view's plan, which EXPLAIN puts under it. A line may be empty.
	Remarks func(*plan.Plan) ([]string, error)
}

// A Column is a column of a statement's result.
type Column struct {
	Name string
	Type sql.Type
	// Table and Position, from zero, name the column that this one merely
	// passes on. Table is zero if there is none.
	Table    catalog.ID
	Position int
}

// A Query is a planned query.
type Query struct {
	Plan    *plan.Plan
	Columns []Column
	// Params has the type of every parameter.
	Params []sql.Type
	// Depends lists the relations and functions that the text names, but not those
	// that a plain view or function among them names.
	Depends []catalog.ID
	// Warnings are for the client, each time that the query runs.
	Warnings []*sql.Error
	// Steps and Locks are those of the whole statement. The query of a step has none.
	Steps []Step
	Locks []Lock

	// heading, unless empty, is the line of EXPLAIN that comes above the plan.
	heading string
	explain func() Tree
}

// A Step is an entry of a statement's WITH that has a plan of its own. That is a write, or a
// query that several plans read. Steps are listed in the order in which they run.
type Step struct {
	// Query is that of Write, unless Write is nil.
	Query *Query
	Write *Write
	// Result is the relation that later plans scan for the query's rows, or those of the write's RETURNING.
	Result *catalog.Object
	// Late says that the step runs after the statement's main plan.
	Late bool
}

// A Lock is a table whose rows a query locks. A plan names it, by its index in
// Query.Locks, in its calls of function.LockRow and function.RowIsFree.
type Lock struct {
	Table *catalog.Object
	// Views lists the plain views through which the query reaches the table, outermost first.
	Views    []*catalog.Object
	Strength parser.LockStrength
	Wait     parser.LockWait
}

// A Write is a planned INSERT, UPDATE, DELETE or MERGE. Its Plan yields one row for
// each row to write. Its Columns are those of RETURNING, and its Depends has
// Table only if the statement reads a column of it.
type Write struct {
	Query
	Table  *catalog.Object
	Action parser.Action
	// Old and New are where, in the plan's rows, the stored row and the row to
	// store begin; -1 if there is none. Both have all of Table's columns. A new
	// row has its defaults and computed columns. An inserted one has NULL for
	// its row id and processing time. No constraint has been checked.
	Old, New int
	// Returning reads a row of the plan, with the row as it was stored at New.
	Returning []*expr.Expr
	Conflict  *Conflict
	Merge     *Merge
	// Views lists the plain views through which the statement reaches Table, outermost first.
	Views  []*catalog.Object
	Checks []ViewCheck
}

// A ViewCheck is the condition of a view WITH CHECK OPTION, or of one beneath it.
type ViewCheck struct {
	View string
	// Condition is never NULL. It reads a row of the plan, as Returning does.
	Condition *expr.Expr
}

// A Merge says what a MERGE does. The rows of its plan have both an old and a new row. The old
// one is all NULLs for an insertion, and the new one repeats the old for a deletion.
type Merge struct {
	// Actions lists those of the statement's WHEN clauses.
	Actions []parser.Action
	// Column is where a row of the plan has its action, as text.
	Column int
}

// A Conflict is an INSERT's ON CONFLICT clause.
type Conflict struct {
	// Arbiters lists the table or the unique indexes whose keys the clause names.
	// It is nil if a conflict on any key counts.
	Arbiters []catalog.ID
	// Set is nil for DO NOTHING. For DO UPDATE it gives every column of the row
	// to store. Set and the optional Where read a row of the plan followed by
	// the stored row that it conflicts with.
	Set   []*expr.Expr
	Where *expr.Expr
}

// A View is the planned query of a materialized view or sink. Its fields are
// those of catalog.Object.
type View struct {
	Plan       *plan.Plan
	Columns    []catalog.Column
	Key        []int
	Unique     bool
	AppendOnly bool
	Watermark  *catalog.Watermark
	Depends    []catalog.ID
	Binding    []byte
	// Notices are for the client that creates the view.
	Notices []*sql.Error

	explain func(remarks []string) []string
}

// A PlainView is the checked query of a view that is expanded where it is used.
type PlainView struct {
	Columns []catalog.Column
	// Depends and Named are as in catalog.Object.
	Depends, Named []catalog.ID
	// Binding belongs in the object's Plan, beside the query's text in Query. It
	// fixes what the names meant, so that renames and added columns change nothing.
	Binding []byte
	// Writable says that the query's own form allows writes through it.
	Writable bool
}

// A Scalar says where an expression stands that has no query around it.
type Scalar struct {
	// Clause names the place in messages, such as "check constraints".
	Clause string
	// Table and Columns are what the expression may read. In the result a column
	// is a position in Columns.
	Table   string
	Columns []catalog.Column
	// Type, unless zero, is the type that the value is assigned to.
	Type sql.Type
	// Immutable refuses an expression that depends on more than the row and the time zone.
	Immutable bool
	// Stored refuses conversions between text and an enum, as PostgreSQL does in an index or a generated column.
	Stored bool
	// Momentary says that the expression is evaluated at once and not stored, so it may follow the session's DateStyle.
	Momentary bool
	// Calls, unless nil, says which functions the expression called when it was first bound. It means those again.
	Calls expr.Calls
}
