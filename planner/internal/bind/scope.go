package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// A field is a named value: a column of an item in FROM, or of a query's result.
type field struct {
	name   string
	value  *expr.Expr
	origin origin
	// written is the entry of a select list that gave the field, if one did.
	written *pg.ResTarget
	provenance
}

// location returns where a field of a select list was written, or -1.
func (f field) location() int32 {
	if f.written == nil {
		return -1
	}
	return f.written.Location
}

// An origin is a column of a relation in the catalog.
type origin struct {
	table    catalog.ID
	position int
}

// A relation is a bound query.
type relation struct {
	node logical.Node
	// Each field's value is a column of node, no two the same, or else a literal
	// or parameter whose type the query's reader chooses.
	fields []field
	order  ordering
}

// An ordering is the order of a relation's rows. A query that only filters and
// projects passes it on, and an aggregate such as array_agg follows it, as
// users of PostgreSQL expect.
type ordering struct {
	keys []logical.Order
	// incidental marks the order in which a function yields its rows, which is not worth a sort.
	incidental bool
	// stored is the key of a table that has no other order. It counts only as the start of an incidental one.
	stored []logical.Order
}

// within returns the order in which a function yields rows, when it is called for each row of an input.
// A view stores what it sorts by, so it does not keep the rows of one call together.
func (b *binder) within(input, yielded ordering) ordering {
	if b.Use != AdHoc {
		return yielded
	}
	if len(input.keys) == 0 {
		input.keys = input.stored
	}
	return ordering{keys: slices.Concat(input.keys, yielded.keys), incidental: true}
}

func (o ordering) sortExprs() []logical.SortExpr {
	var list []logical.SortExpr
	for _, key := range o.keys {
		list = append(list, logical.SortExpr{Expr: key.Col.Ref(), Desc: key.Desc, NullsFirst: key.NullsFirst})
	}
	return list
}

// An item is an entry of FROM, as names see it.
type item struct {
	// name is empty if no qualifier can name the item.
	name string
	// schema is set when the item is a relation under its own name.
	schema string
	fields []field
	level  *level
	// system holds the system columns, which * leaves out and a field of the same name hides.
	system []field
	// qualifiedOnly hides the fields from bare names and *: they are seen through a join.
	qualifiedOnly bool
	// node yields the item's rows. It is nil for a join.
	node logical.Node
	// scan is set for a stored relation.
	scan *logical.Scan
	// computed says what the item is, if it is neither a relation nor a subquery: such as "a function". Its rows cannot be locked.
	computed string
	// rowOf, unless zero, is the relation whose type the item's rows have.
	rowOf catalog.ID
	// written marks the table that a statement writes to.
	written bool
	// scalar marks a function that returns one value, which the item's name then stands for.
	scalar bool
	// padded is the input of the innermost outer join that may replace the item's row by NULLs.
	padded *logical.Node
	// present is true where the row is not padding. It is made on demand.
	present *expr.Expr
	// entry is nil unless the query is traced.
	entry *Entry
}

// A scope holds the names that one part of a query brings in.
type scope struct {
	parent *scope
	level  *level
	items  []*item
	ctes   []*cte
	// subqueries lists the different ones that expressions in the scope have had.
	subqueries []writtenSubquery
}

// with returns s with other items.
func (s *scope) with(items ...[]*item) *scope {
	return &scope{parent: s.parent, level: s.level, items: slices.Concat(items...)}
}

// A level is one SELECT, or the body of a DML statement, while it is bound.
type level struct {
	// confined says that subqueries may not read all that is in scope: both sides of a FULL JOIN, say.
	confined bool
	depth    int
	clause   clause
	// items lists every entry of FROM so far, in sight or not, for hints.
	items      []*item
	windowDefs []*pg.WindowDef
	aggregates []*aggregateCall
	groupings  []groupingCall
	// calls lists the window functions and set-returning calls, to find one that repeats.
	calls []*deferred
	// mergeAction is the column of merge_action(), while the RETURNING of a MERGE is bound.
	mergeAction logical.Column
	// match is set while the level binds the MEASURES and DEFINE of MATCH_RECOGNIZE.
	match *matchBinder
	// keepsCalls says that GROUP BY has grouping sets, so a call of a user's function must stay distinct from its body.
	keepsCalls bool
	// hasKeys says that there is a GROUP BY or a DISTINCT, whose expressions must be known again in other clauses.
	hasKeys bool
	// groupWindow is nil unless GROUP BY has a window.
	groupWindow *groupWindow
}

// newScope starts a level inside outer, which may be nil.
func newScope(outer *scope) *scope {
	s := &scope{parent: outer, level: &level{}}
	for ; outer != nil; outer = outer.parent {
		if outer.level != nil {
			s.level.depth = outer.level.depth + 1
			break
		}
	}
	return s
}

// A clause is a place for expressions.
type clause struct {
	// name completes "aggregate functions are not allowed in".
	name   string
	allows features
}

type features uint8

const (
	aggregates features = 1 << iota
	windows
	sets
	subqueries

	everything = aggregates | windows | sets | subqueries
)

// enter makes c the level's clause, and returns what restores the last one.
func (l *level) enter(c clause) (leave func()) {
	last := l.clause
	l.clause = c
	return func() { l.clause = last }
}

func (l *level) allows(f features) bool { return l.clause.allows&f != 0 }

// A variable is a column that a level reads from its FROM clause.
type variable struct {
	level *level
	item  *item
	name  string
}

// addItem makes the fields of it variables of a level.
func (b *binder) addItem(it *item, l *level) {
	b.countRelation()
	l.items, it.level = append(l.items, it), l
	for _, f := range slices.Concat(it.fields, it.system) {
		if b.variables[f.value.Index].level != l {
			b.variables[f.value.Index] = variable{level: l, item: it, name: f.name}
		}
	}
}

func (b *binder) countRelation() {
	if b.relations++; b.relations > maxRelations {
		panic(sql.Errorf(sql.StatementTooComplex, "a statement can have at most %d relations and subqueries", maxRelations))
	}
}

// checkDistinct refuses two items of the same name in one scope.
func checkDistinct(left, right []*item) {
	for _, r := range right {
		for _, l := range left {
			if r.name != "" && l.name == r.name && (l.schema == "" || r.schema == "" || l.schema == r.schema) {
				panic(sql.Errorf(sql.DuplicateAlias, `table name "%s" specified more than once`, r.name))
			}
		}
	}
}

// applyAlias renames an item and its first fields.
func applyAlias(it *item, alias *pg.Alias) {
	if alias == nil {
		return
	}
	it.name, it.schema = alias.Aliasname, ""
	if len(alias.Colnames) > len(it.fields) {
		panic(sql.Errorf(sql.InvalidColumnReference, `table "%s" has %d columns available but %d columns specified`,
			it.name, len(it.fields), len(alias.Colnames)))
	}
	it.fields = renamed(it.fields, names(alias.Colnames))
}

func renamed(fields []field, to []string) []field {
	fields = slices.Clone(fields)
	for i, name := range to {
		fields[i].name = name
	}
	return fields
}

func fieldsOf(cols []logical.Column) []field {
	fields := make([]field, len(cols))
	for i, c := range cols {
		fields[i] = field{name: c.Name, value: c.Ref()}
	}
	return fields
}

func values(fields []field) []*expr.Expr {
	list := make([]*expr.Expr, len(fields))
	for i, f := range fields {
		list[i] = f.value
	}
	return list
}

// newColumn returns a fresh column for values like e.
func (b *binder) newColumn(name string, e *expr.Expr) logical.Column {
	c := b.columns.New(name, e.Type)
	if shape := b.shapeOf(e); shape != nil {
		b.shapes[c.ID] = shape
		b.noteRowOf(c.Ref(), b.relationOf(e))
	}
	return c
}

// columnFor returns a column that holds e, extending the plan at place unless e is one.
func (b *binder) columnFor(place *logical.Node, name string, e *expr.Expr) logical.Column {
	if e.Op == expr.OpColumn && b.columns.Get(e.Index).Type == e.Type {
		return b.columns.Get(e.Index)
	}
	return b.define(place, name, e)
}

// define extends the plan at place with a fresh column that holds e.
func (b *binder) define(place *logical.Node, name string, e *expr.Expr) logical.Column {
	def := logical.Def{Col: b.newColumn(name, e), Expr: e}
	if m, ok := (*place).(*logical.Map); ok {
		m.Defs = append(m.Defs, def)
	} else {
		*place = logical.Extend(*place, def)
	}
	return def.Col
}

// materialize makes a column of each of r's fields. Those with no type yet become text.
func (b *binder) materialize(r *relation) []logical.Column {
	cols := make([]logical.Column, len(r.fields))
	for i, f := range r.fields {
		cols[i] = b.columnFor(&r.node, f.name, b.typed(f.value))
		r.fields[i].value = cols[i].Ref()
	}
	return cols
}
