// Package decorrelate replaces dependent joins by ordinary ones.
//
// It works from the top down, so a join's left input reads no outer column by
// the time that the join is met. There are two steps:
//
//	hoist.go   lift the subquery's outermost operators above or into the join,
//	           which is enough for most subqueries
//	domain.go  compute what is left for all distinct values of the outer columns
//	           at once, and join that back on them
//
// The second is from Neumann and Kemper's "Unnesting Arbitrary Queries".
// Set-returning functions get more care, since they read a value that is as large as all their rows:
//
//	outer.go        a left join to them alone needs no join
//	fingerprint.go  otherwise their rows carry a hash of that value in its place
package decorrelate

import (
	"slices"

	"github.com/weirdb/weir/planner/internal/logical"
	"github.com/weirdb/weir/planner/internal/property"
	"github.com/weirdb/weir/planner/internal/rewrite"
	"github.com/weirdb/weir/planner/internal/scalar"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
)

// Query leaves q, which is normalized, with no dependent join and no Guard.
func Query(q *logical.Query) error {
	d := &decorrelator{query: q, seen: map[*logical.Shared]bool{}}
	return d.walk(&q.Root)
}

type decorrelator struct {
	query *logical.Query
	seen  map[*logical.Shared]bool
}

func (d *decorrelator) walk(place *logical.Node) error {
	switch n := (*place).(type) {
	case *logical.Ref:
		if !d.seen[n.Shared] {
			d.seen[n.Shared] = true
			return d.walk(&n.Shared.Node)
		}
	case *logical.Join:
		if n.Guard == nil && !n.IsDependent() {
			break
		}
		if n.Time != logical.Current {
			return sql.Unsupported("LATERAL in an ASOF or FOR SYSTEM_TIME join")
		}
		*place = rewrite.PushTreeFilters(unnest(d.query.Columns, n))
		if err := rewrite.CheckSize(d.query); err != nil {
			return err
		}
		return d.walk(place)
	}
	for _, in := range (*place).Inputs() {
		if err := d.walk(in); err != nil {
			return err
		}
	}
	return nil
}

// An unnesting is the work on one dependent join.
type unnesting struct {
	columns *logical.Columns
	join    *logical.Join
	left    logical.Set
	// guard is the join's Guard, if the right input has to be kept from rows that fail it.
	guard *expr.Expr
	// padded lists the columns lifted out of a right input that is padded with NULLs.
	padded []logical.Def
	// above lists the operators lifted over the join, outermost first.
	above []func(logical.Node) logical.Node
}

func unnest(cs *logical.Columns, j *logical.Join) logical.Node {
	u := &unnesting{columns: cs, join: j, left: logical.Provides(j.Left)}
	u.takeGuard()
	if j.Kind == logical.Left && len(j.On) == 0 && u.guard == nil && isExpansion(j.Right) {
		return expandOuter(cs, j)
	}
	for u.isDependent() && u.hoist() { // the condition does the work
	}
	if u.isDependent() {
		u.bindDomain()
	}
	if u.guard != nil {
		j.On = slices.Concat(scalar.Conjuncts(u.guard), j.On)
	}
	n := u.padLifted()
	for _, wrap := range slices.Backward(u.above) {
		n = wrap(n)
	}
	return n
}

// takeGuard clears the join's Guard, and keeps it if anything can fail.
func (u *unnesting) takeGuard() {
	j := u.join
	guard := j.Guard
	j.Guard = nil
	oneRow := len(j.On) == 0 && property.ExactlyOneRow(j.Right)
	if j.Kind == logical.Single && new(property.Deriver).AtMostOneMatch(j) {
		j.Kind = logical.Left
	}
	if guard != nil && (property.NodeCanFail(j) || property.CanFail(j.Right)) {
		u.guard = guard
	} else if oneRow && (j.Kind == logical.Left || j.Kind == logical.Single) {
		j.Kind = logical.Inner
	}
}

func (u *unnesting) isDependent() bool {
	right := u.join.Right
	return logical.Free(right).Meets(u.left) || u.guard != nil && property.CanFail(right)
}

// bindDomain makes the right input independent by way of a domain.
func (u *unnesting) bindDomain() {
	j := u.join
	d := &domain{columns: u.columns, left: &j.Left, guard: u.guard, recursions: map[int]bool{}}
	d.key, d.expanded = u.outerColumns()
	d.outer, d.lean = slices.Concat(d.key, d.expanded), leanAggregates(j.Right, d.expanded)
	var bound logical.Renaming
	agg, ok := j.Right.(*logical.Aggregate)
	if ok && agg.IsGlobal() && j.Kind == logical.Inner && len(d.outer) > 0 {
		// The left rows themselves can stand in for the groups that are empty.
		u.liftConditions()
		u.lift(orEmpty(u.columns, agg))
		j.Kind = logical.Left
		j.Right, bound = d.pushGroups(agg, true)
	} else {
		j.Right, bound = d.push(j.Right, true)
	}
	j.On = slices.Concat(d.agree(nil, bound), j.On)
}

// outerColumns returns the left columns that the right input reads, as a domain's key and expanded.
// Beside one whose equal values can differ, as 1.0 and 1.00 do, it adds the column's text.
func (u *unnesting) outerColumns() (key, expanded []logical.Column) {
	j := u.join
	var added []logical.Def
	add := func(name string, e *expr.Expr) {
		added = append(added, logical.Def{Col: u.columns.New(name, e.Type), Expr: e})
	}
	arguments := setArguments(j.Right)
	for _, c := range logical.Free(j.Right).Pick(logical.Schema(j.Left)) {
		if arguments[c.ID] && scalar.MayBeLarge(c.Type) {
			expanded = append(expanded, c)
			add(c.Name, scalar.Fingerprint(c.Ref()))
			continue
		}
		key = append(key, c)
		if scalar.EqualIsIdentical(c.Type) {
			continue
		}
		if text, err := expr.Cast(c.Ref(), sql.Text.Type(), function.Explicit); err == nil {
			add(c.Name, text)
		}
	}
	for _, def := range added {
		j.Left, key = logical.Extend(j.Left, def), append(key, def.Col)
	}
	return key, expanded
}
