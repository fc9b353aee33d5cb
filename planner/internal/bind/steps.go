package bind

import (
	"cmp"
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/sql"
)

// A Step is an entry of a statement's WITH that has a plan of its own: a write, or a query that
// several plans read. The others scan its result. planner.Step documents the fields.
type Step struct {
	*Query
	Write  *Write
	Result *catalog.Object
	Late   bool
}

// writingCTE binds an entry of WITH that is an INSERT, UPDATE, DELETE or MERGE.
func (b *binder) writingCTE(c *cte) {
	switch {
	case !c.outermost:
		panic(b.errorAt(c.Location, sql.FeatureNotSupported, "WITH clause containing a data-modifying statement must be at the top level"))
	case b.Use == Definition:
		panic(sql.Errorf(sql.FeatureNotSupported, "views must not contain data-modifying statements in WITH"))
	case b.Use == Maintained:
		panic(sql.Errorf(sql.FeatureNotSupported, "materialized views, sinks and subscriptions must not use data-modifying statements in WITH"))
	}
	c.started = true
	write, returning := b.write(c.Ctequery, c.scope)
	fields := b.cteFields(c, returning)
	cols := make([]logical.Column, len(fields))
	for i, f := range fields {
		cols[i] = b.newColumn(f.name, f.value)
	}
	scan := b.addStep(&Step{Query: write.Query, Write: write}, c.Ctename, cols)
	c.result = b.share(c.Ctename, &relation{node: scan, fields: fieldsOf(cols)})
}

// checkReadable refuses to read an entry of WITH that writes, unless it has rows to give.
func (b *binder) checkReadable(c *cte, at int32) {
	switch {
	case c.Ctequery.GetSelectStmt() != nil:
	case c.result == nil:
		panic(b.errorAt(c.Location, sql.InvalidRecursion, `recursive query "%s" must not contain data-modifying statements`, c.Ctename))
	case len(c.result.fields) == 0:
		panic(b.errorAt(at, sql.FeatureNotSupported, `WITH query "%s" does not have a RETURNING clause`, c.Ctename))
	}
}

// addStep adds a step, and returns the scan that gives its result as cols.
func (b *binder) addStep(step *Step, name string, cols []logical.Column) *logical.Scan {
	step.Result = &catalog.Object{ID: math.MaxUint32 - catalog.ID(len(b.steps)), Kind: catalog.Intermediate, Name: name}
	for _, c := range cols {
		step.Result.Columns = append(step.Result.Columns, catalog.Column{Name: c.Name, Type: c.Type})
	}
	b.steps = append(b.steps, step)
	return &logical.Scan{Object: step.Result, Cols: cols}
}

// complete gives the main query of a statement its locks and its steps.
func (b *binder) complete(main *Query) {
	main.Locks = b.locks
	if len(b.steps) == 0 {
		return
	}
	b.materializeCommonCTEs(main)
	for _, q := range b.parts(main) {
		copyShareds(q.Logical.Root, map[*logical.Shared]*logical.Shared{})
	}
	// As in PostgreSQL, a write that nothing reads follows the main query, and the last of those comes first.
	main.Steps = b.appendInputs(nil, main)
	early := len(main.Steps)
	for _, step := range slices.Backward(b.steps) {
		if step.Write != nil && !slices.Contains(main.Steps, step) {
			main.Steps = append(b.appendInputs(main.Steps, step.Query), step)
		}
	}
	for _, step := range main.Steps[early:] {
		step.Late = true
	}
}

// parts returns the queries of the statement's plans.
func (b *binder) parts(main *Query) []*Query {
	parts := []*Query{main}
	for _, step := range b.steps {
		parts = append(parts, step.Query)
	}
	return parts
}

// materializeCommonCTEs makes a step of each entry of WITH that several plans read, so that all get the same rows.
func (b *binder) materializeCommonCTEs(main *Query) {
	readers := map[*logical.Shared][]*Query{}
	noteReader := func(q *Query, tree logical.Node) {
		logical.Walk(tree, func(n logical.Node) {
			if ref, ok := n.(*logical.Ref); ok && !slices.Contains(readers[ref.Shared], q) {
				readers[ref.Shared] = append(readers[ref.Shared], q)
			}
		})
	}
	all := &logical.SetOp{}
	for _, q := range b.parts(main) {
		noteReader(q, q.Logical.Root)
		all.Branches = append(all.Branches, logical.Branch{Node: q.Logical.Root})
	}
	for _, s := range logical.Shareds(all) {
		if len(readers[s]) > 1 && slices.Contains(b.outermostQueries, s) {
			body := &Query{Logical: &logical.Query{Columns: b.columns, Root: s.Node, Output: s.Cols}}
			noteReader(body, s.Node)
			s.Cols = b.columns.CopyAll(s.Cols)
			s.Node = b.addStep(&Step{Query: body}, s.Name, s.Cols)
		}
		for _, q := range readers[s] {
			noteReader(q, s.Node)
		}
	}
}

// copyShareds makes a tree read copies of its CTEs and views, since planning changes those in place.
func copyShareds(tree logical.Node, copies map[*logical.Shared]*logical.Shared) {
	logical.Walk(tree, func(n logical.Node) {
		ref, ok := n.(*logical.Ref)
		if !ok {
			return
		}
		if s := ref.Shared; copies[s] == nil {
			copies[s] = &logical.Shared{Name: s.Name, Branch: logical.Branch{Node: logical.Detach(s.Node), Cols: slices.Clone(s.Cols)}}
			copyShareds(copies[s].Node, copies)
		}
		ref.Shared = copies[ref.Shared]
	})
}

// appendInputs appends the steps that q reads and that are not listed yet, each after those that it reads in turn.
func (b *binder) appendInputs(steps []*Step, q *Query) []*Step {
	q.Logical.Walk(func(n logical.Node) {
		scan, ok := n.(*logical.Scan)
		if !ok || scan.Object.Kind != catalog.Intermediate {
			return
		}
		step := b.steps[slices.IndexFunc(b.steps, func(s *Step) bool { return s.Result == scan.Object })]
		if !slices.Contains(steps, step) {
			steps = append(b.appendInputs(steps, step.Query), step)
		}
	})
	return steps
}

// withClause returns the WITH clause of an INSERT, UPDATE, DELETE or MERGE.
func withClause(n *pg.Node) *pg.WithClause {
	return cmp.Or(n.GetInsertStmt().GetWithClause(), n.GetUpdateStmt().GetWithClause(),
		n.GetDeleteStmt().GetWithClause(), n.GetMergeStmt().GetWithClause())
}
