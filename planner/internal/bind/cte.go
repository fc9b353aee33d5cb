package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// A shared is a query that is bound once and read in many places: a CTE or a plain view.
type shared struct {
	// The body's columns are the fields, and then the keys of the order.
	body   *logical.Shared
	fields []field
	order  ordering
}

func (b *binder) share(name string, r *relation) *shared {
	body := &logical.Shared{Name: name}
	body.Cols = b.materialize(r)
	for _, key := range r.order.keys {
		if !slices.Contains(body.Cols, key.Col) {
			body.Cols = append(body.Cols, key.Col)
		}
	}
	body.Node = r.node
	return &shared{body: body, fields: r.fields, order: r.order}
}

// read returns a new reference to s.
func (b *binder) read(s *shared) *relation {
	ref := &logical.Ref{Shared: s.body}
	for _, c := range s.body.Cols {
		ref.Cols = append(ref.Cols, b.newColumn(c.Name, c.Ref()))
	}
	r := &relation{node: ref, fields: slices.Clone(s.fields), order: ordering{incidental: s.order.incidental}}
	for i := range r.fields {
		r.fields[i].value = ref.Cols[i].Ref()
	}
	for _, key := range s.order.keys {
		key.Col = ref.Cols[slices.Index(s.body.Cols, key.Col)]
		r.order.keys = append(r.order.keys, key)
	}
	return r
}

// A cte is an entry of WITH. Under RECURSIVE it is bound at its first use,
// since the entries may read each other in any order.
type cte struct {
	*pg.CommonTableExpr
	scope     *scope
	recursive bool
	// outermost says that the entry is in the statement's own WITH.
	outermost bool
	started   bool
	result    *shared
	// work stands for the CTE inside its own recursive term.
	work *workTable
}

type workTable struct {
	id     int
	fields []field
	// traversal is nil unless SEARCH or CYCLE adds columns, which follow the fields in reader.
	traversal *traversal
	// reader is the one reference to the table, if there is any yet.
	reader   *logical.WorkTable
	location int32
}

// with returns outer with the names of a WITH clause.
func (b *binder) with(n *pg.WithClause, outer *scope) *scope {
	if n == nil {
		return outer
	}
	s := &scope{parent: outer}
	for _, node := range n.Ctes {
		c := &cte{CommonTableExpr: node.GetCommonTableExpr(), scope: s, recursive: n.Recursive, outermost: n == b.outermostWith}
		if slices.ContainsFunc(s.ctes, func(other *cte) bool { return other.Ctename == c.Ctename }) {
			panic(b.errorAt(c.Location, sql.DuplicateAlias, `WITH query name "%s" specified more than once`, c.Ctename))
		}
		b.countRelation()
		b.trace.cte(c.Ctename)
		if !n.Recursive {
			b.bindCTE(c)
		}
		s.ctes = append(s.ctes, c)
	}
	for _, c := range s.ctes {
		if !c.started {
			b.bindCTE(c)
		}
	}
	return s
}

func findCTE(n *pg.RangeVar, s *scope) *cte {
	for ; s != nil && n.Schemaname == ""; s = s.parent {
		for _, c := range s.ctes {
			if c.Ctename == n.Relname {
				return c
			}
		}
	}
	return nil
}

func (b *binder) bindCTE(c *cte) {
	query := c.Ctequery.GetSelectStmt()
	switch {
	case query == nil:
		b.writingCTE(c)
		return
	case c.hasTraversal() && (!c.recursive || query.Op != pg.SetOperation_SETOP_UNION):
		panic(b.notRecursive(c))
	}
	c.started = true
	var r *relation
	if c.recursive && query.Op == pg.SetOperation_SETOP_UNION && query.IntoClause == nil && len(query.LockingClause) == 0 {
		r = b.recursiveUnion(c, query)
	} else {
		r = b.query(query, c.scope)
	}
	r.fields = b.cteFields(c, r.fields)
	c.result = b.share(c.Ctename, r)
	if c.outermost {
		b.outermostQueries = append(b.outermostQueries, c.result.body)
	}
}

func (b *binder) cteFields(c *cte, fields []field) []field {
	if len(c.Aliascolnames) > len(fields) {
		panic(b.errorAt(c.Location, sql.InvalidColumnReference, `WITH query "%s" has %d columns available but %d columns specified`,
			c.Ctename, len(fields), len(c.Aliascolnames)))
	}
	return renamed(fields, names(c.Aliascolnames))
}

func (b *binder) readCTE(c *cte, at int32) *relation {
	if !c.started {
		b.bindCTE(c)
	}
	b.checkReadable(c, at)
	switch {
	case c.result != nil:
		return b.read(c.result)
	case slices.ContainsFunc(c.scope.ctes, func(other *cte) bool { return other != c && other.started && other.result == nil && other.encloses(at) }):
		panic(b.errorAt(c.Location, sql.FeatureNotSupported, "mutual recursion between WITH items is not implemented"))
	case c.Ctequery.GetSelectStmt().Op != pg.SetOperation_SETOP_UNION:
		panic(b.errorAt(c.Location, sql.InvalidRecursion,
			`recursive query "%s" does not have the form non-recursive-term UNION [ALL] recursive-term`, c.Ctename))
	case c.work == nil:
		panic(b.misplacedRecursion(c, at, "within its non-recursive term"))
	case c.work.reader != nil:
		panic(b.misplacedRecursion(c, at, "more than once"))
	}
	reader := &logical.WorkTable{ID: c.work.id}
	for _, f := range c.work.fields {
		reader.Cols = append(reader.Cols, b.newColumn(f.name, f.value))
	}
	fields := fieldsOf(reader.Cols)
	if t := c.work.traversal; t != nil {
		for _, f := range t.added {
			reader.Cols = append(reader.Cols, b.newColumn(f.name, f.value))
		}
	}
	c.work.reader, c.work.location = reader, at
	return &relation{node: reader, fields: fields}
}

// encloses reports whether a location lies in c's own text, given that it lies in some entry of c's WITH.
func (c *cte) encloses(at int32) bool {
	return c.Location <= at && !slices.ContainsFunc(c.scope.ctes, func(next *cte) bool { return c.Location < next.Location && next.Location <= at })
}

func (b *binder) misplacedRecursion(c *cte, at int32, where string) *sql.Error {
	return b.errorAt(at, sql.InvalidRecursion, `recursive reference to query "%s" must not appear %s`, c.Ctename, where)
}

// recursiveUnion binds a UNION whose right side may read the CTE that it defines.
func (b *binder) recursiveUnion(c *cte, n *pg.SelectStmt) *relation {
	outer := b.with(n.WithClause, c.scope)
	base := b.query(n.Larg, outer)
	b.recursions++
	work := &workTable{id: b.recursions, fields: b.cteFields(c, base.fields)}
	for i, f := range work.fields {
		if f.value.Type == unknownType {
			work.fields[i].value = expr.Null(sql.Text.Type())
		}
	}
	c.work, work.traversal = work, b.traversal(c, n, work.fields)
	step := b.query(n.Rarg, outer)
	c.work = nil
	if work.reader == nil && work.traversal != nil {
		panic(b.notRecursive(c))
	}
	if work.reader == nil {
		return b.sortResult(b.combine(n, base, step), n, outer, "")
	}
	if len(n.SortClause) > 0 || n.LimitCount != nil || n.LimitOffset != nil {
		panic(b.errorAt(c.Location, sql.FeatureNotSupported, "ORDER BY, LIMIT or OFFSET in a recursive query is not implemented"))
	}
	b.checkRecursion(c, work, step.node, map[logical.Node]bool{})
	b.materialize(base)
	cols := b.commonColumns(n, base, step)
	for i, col := range cols {
		if t := base.fields[i].value.Type; t != col.Type {
			panic(b.errorAt(targetLocation(n, i), sql.DatatypeMismatch,
				`recursive query "%s" column %d has type %s in non-recursive term but type %s overall`, c.Ctename, i+1, t, col.Type).
				WithHint("Cast the output of the non-recursive term to the correct type."))
		}
	}
	node := &logical.Recursive{ID: work.id, All: n.All, Cols: cols, Base: b.branch(base, cols), Step: b.branch(step, cols)}
	if work.traversal != nil {
		b.traverse(work.traversal, node, work)
	}
	return &relation{node: node, fields: fieldsOf(node.Cols)}
}

// checkRecursion reports whether n reads the work table, and refuses that where
// more input could mean less output. seen holds the answers so far.
func (b *binder) checkRecursion(c *cte, work *workTable, n logical.Node, seen map[logical.Node]bool) bool {
	if reads, ok := seen[n]; ok {
		return reads
	}
	inputs := n.Inputs()
	if ref, ok := n.(*logical.Ref); ok {
		inputs = []*logical.Node{&ref.Shared.Node}
	}
	recursing := 0
	for side, input := range inputs {
		if !b.checkRecursion(c, work, *input, seen) {
			continue
		}
		if where := forbiddenInput(n, side); where != "" {
			panic(b.misplacedRecursion(c, work.location, where))
		}
		recursing++
	}
	if a, ok := n.(*logical.Aggregate); ok && recursing > 0 && len(a.Calls) > 0 {
		panic(b.errorAt(work.location, sql.InvalidRecursion, "aggregate functions are not allowed in a recursive query's recursive term"))
	}
	if op, ok := n.(*logical.SetOp); recursing > 1 && (!ok || op.Kind != logical.Union) { // through a CTE that is read twice
		panic(b.unsupported(work.location, `combining the rows of "%s" with each other in its recursive term`, c.Ctename))
	}
	seen[n] = recursing > 0 || n == work.reader
	return seen[n]
}

// forbiddenInput says why a node's input must not recurse, or returns "".
func forbiddenInput(node logical.Node, side int) string {
	switch n := node.(type) {
	case *logical.Join:
		switch {
		case (n.Kind == logical.Mark || n.Kind == logical.Single) && side == 1:
			return "within a subquery"
		case n.Kind == logical.Full, n.Kind == logical.Left && side == 1, n.Kind == logical.Right && side == 0:
			return "within an outer join"
		}
	case *logical.SetOp:
		switch {
		case n.Kind == logical.Except && (n.All || side == 1):
			return "within EXCEPT"
		case n.Kind == logical.Intersect && n.All:
			return "within INTERSECT"
		}
	}
	return ""
}
