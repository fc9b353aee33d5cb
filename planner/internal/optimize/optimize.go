// Package optimize turns a bound query into a physical plan. It runs the
// passes of its sibling packages, in the order that Plan shows.
package optimize

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/planner/internal/decorrelate"
	"github.com/weirdb/weir/planner/internal/deltajoin"
	"github.com/weirdb/weir/planner/internal/explain"
	"github.com/weirdb/weir/planner/internal/joinorder"
	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/lower"
	"github.com/weirdb/weir/planner/internal/property"
	"github.com/weirdb/weir/planner/internal/rewrite"
	"github.com/weirdb/weir/planner/plan"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/function"
)

// Options says what a plan is for.
type Options struct {
	// Maintained asks for the plan of a view or sink, and not of an ad-hoc query.
	Maintained bool
	// NoLateness takes every input's allowed lateness to be zero.
	NoLateness bool
	// ShareJoins lets a maintained plan join tables without state of its own.
	ShareJoins bool
	// Translated says that another engine will run the optimized query, and has no use for the columns that carry Weir's frontiers.
	Translated bool
	// Catalog, if not nil, supplies the indexes that an ad-hoc query may read.
	Catalog lower.Catalog
	// Env, if not nil, gives the time zone in which the plan will run.
	Env *function.Env
	// Key, if not nil, lists the result columns that must be unique unless the result is append-only. KeyNames is for messages.
	Key      []int
	KeyNames string
}

// A Result is a plan and, if it is maintained, what is known of its rows. The
// fields are those of catalog.Object.
type Result struct {
	Plan       *plan.Plan
	Key        []int
	Unique     bool
	AppendOnly bool
	Watermark  *catalog.Watermark
	// Notices are for the client that creates the view or runs the query.
	Notices []*sql.Error

	subject explain.Subject
}

// Explain returns the lines of EXPLAIN.
func (r *Result) Explain() []string { return r.subject.Lines() }

// Tree returns the operators that EXPLAIN shows.
func (r *Result) Tree() explain.Node { return r.subject.Tree() }

// ExplainWith is Explain with a remark for each node, which may be empty.
func (r *Result) ExplainWith(remarks []string) []string {
	subject := r.subject
	subject.Remarks = remarks
	return subject.Lines()
}

// Plan plans q, and uses it up.
func Plan(q *logical.Query, options Options) (*Result, error) {
	if options.Maintained {
		q.Order = nil
	}
	if err := rewrite.Normalize(q); err != nil {
		return nil, err
	}
	warnings, err := rewrite.SystemTimeJoins(q, options.Maintained, options.Env)
	if err != nil {
		return nil, err
	}
	if err := optimize(q, options); err != nil {
		return nil, err
	}
	rewrite.ExtractBeforeExpanding(q)
	var keys property.Keys
	if options.Maintained {
		if err := lower.CheckMaintainable(q); err != nil {
			return nil, err
		}
		keys = new(property.Deriver).Keys(q.Root)
		if reliesOnArrivalOrder(q) {
			warnings = append(warnings, warnTiedArrivals)
		}
	}
	if q.Emit.OnWindowClose && !options.Translated {
		rewrite.ExposeFrontiers(q)
	}
	settings := lower.Options{Maintained: options.Maintained, NoLateness: options.NoLateness, Zone: options.Env.Location(), Catalog: options.Catalog}
	p, objects, err := lower.Query(q, settings)
	if err != nil {
		return nil, err
	}
	checksKey := options.Key != nil && !p.Root().AppendOnly
	if checksKey && !keys.CoveredBy(logical.SetOf(plan.Pick(q.Output, options.Key)...)) {
		p = p.WithUniqueKey(options.Key, options.KeyNames)
	}
	if options.Maintained && options.ShareJoins {
		p = deltajoin.Rewrite(p, func(id catalog.ID) *catalog.Object { return objects[id] })
	}
	r := &Result{Plan: p, Notices: warnings, subject: explain.Subject{Plan: p, Objects: objects, Maintained: options.Maintained}}
	if options.Maintained {
		r.describeRows(q, keys)
	}
	if checksKey {
		r.Key, r.Unique = slices.Sorted(slices.Values(options.Key)), true
	}
	return r, nil
}

func optimize(q *logical.Query, options Options) error {
	if countJoins(q) > maxJoins {
		return sql.Errorf(sql.StatementTooComplex, "a query may have at most %d joins and subqueries", maxJoins)
	}
	if !options.Maintained {
		rewrite.SeparateVolatile(q)
	}
	tidy := func() {
		rewrite.Inline(q)
		rewrite.Fold(q, options.Env)
		rewrite.PushFilters(q)
		rewrite.Simplify(q)
		rewrite.Prune(q, !options.Maintained)
	}
	tidy()
	if countJoins(q) == 0 {
		return nil
	}
	if !options.Maintained {
		rewrite.PushLimits(q)
	}
	if err := decorrelate.Query(q); err != nil {
		return err
	}
	tidy()
	rewrite.ExpandAny(q)
	tidy()
	rewrite.DeriveFilters(q)
	sizes, _ := options.Catalog.(joinorder.Sizes)
	joinorder.Query(q, options.Maintained, sizes)
	if !options.Maintained {
		rewrite.StreamProducts(q)
	}
	rewrite.SiftJoins(q)
	rewrite.Prune(q, !options.Maintained)
	return rewrite.CheckSize(q)
}

// maxJoins bounds the time to plan, which grows with the square of the joins.
const maxJoins = 1000

func countJoins(q *logical.Query) (joins int) {
	q.Walk(func(n logical.Node) {
		if _, ok := n.(*logical.Join); ok {
			joins++
		}
	})
	return joins
}

func (r *Result) describeRows(q *logical.Query, keys property.Keys) {
	root := r.Plan.Root()
	r.AppendOnly = root.AppendOnly
	if notice := r.subject.Unbounded(); notice != nil {
		r.Notices = append(r.Notices, notice)
	}
	for _, t := range root.Times {
		r.Watermark = cmp.Or(r.Watermark, &catalog.Watermark{})
		r.Watermark.Columns = append(r.Watermark.Columns, t.Column)
		r.Watermark.Lateness = max(r.Watermark.Lateness, t.Lateness)
	}
	output := logical.SetOf(q.Output...)
	for _, key := range keys {
		if !key.Within(output) {
			continue
		}
		for id := range key {
			r.Key = append(r.Key, slices.IndexFunc(q.Output, func(c logical.Column) bool { return c.ID == id }))
		}
		slices.Sort(r.Key)
		r.Unique = true
		return
	}
}
