package ddl

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/indexing"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
)

// A table stores its expressions with the functions that they call inlined. When one of those is replaced, a default or
// a check is bound again, and holds for the rows that are written from then on. An expression that stored
// values have been computed from cannot follow, so the replacement is refused if it would change that.

// A staleExpression is a stored one that a replacement would change, with the reason why it must not.
type staleExpression struct {
	owner   catalog.ID
	stored  *expr.Expr
	refusal error
}

// remains reports whether a catalog still has the expression.
func (s staleExpression) remains(c *catalog.Catalog) bool {
	owner := c.Get(s.owner)
	return owner != nil && slices.ContainsFunc(owner.Expressions(), func(e *expr.Expr) bool {
		return e == s.stored || owner.Kind == catalog.Domain && expr.Equal(e, s.stored) // A domain's are decoded anew each time.
	})
}

// calledAmong returns one of the functions that a stored expression, which may be nil, calls. It is nil if there is none.
func calledAmong(stored *expr.Expr, functions []*catalog.Object) *catalog.Object {
	called := catalog.CalledBy(stored)
	if i := slices.IndexFunc(functions, func(f *catalog.Object) bool { return slices.Contains(called, f.ID) }); i >= 0 {
		return functions[i]
	}
	return nil
}

// callersOf returns the objects whose stored expressions call any of some functions.
func callersOf(c *catalog.Catalog, functions []*catalog.Object) []*catalog.Object {
	if len(functions) == 0 {
		return nil
	}
	calls := func(stored *expr.Expr) bool { return calledAmong(stored, functions) != nil }
	return slices.DeleteFunc(c.Everything(), func(o *catalog.Object) bool { return !slices.ContainsFunc(o.Expressions(), calls) })
}

// carryCallers brings the stored expressions into line with the functions that have changed.
func (c *carrier) carryCallers() error {
	var changed []*catalog.Object
	for _, f := range c.editor.Catalog.Functions() {
		if _, noted := c.successors[f.ID]; noted {
			changed = append(changed, f)
		}
	}
	for _, t := range callersOf(c.editor.Catalog, changed) {
		next, stale := c.rebound(t, changed)
		for _, s := range stale {
			if c.runner.broken == nil {
				return s.refusal
			}
			c.runner.stale = append(c.runner.stale, s)
		}
		if next != t {
			c.editor.Put(next)
		}
	}
	return nil
}

// rebound returns a table with the defaults and checks that it has after some functions have changed, and the expressions that cannot follow.
func (c *carrier) rebound(t *catalog.Object, changed []*catalog.Object) (next *catalog.Object, stale []staleExpression) {
	switch t.Kind {
	case catalog.Index:
		return t, c.staleInIndex(t, changed)
	case catalog.Domain:
		return t, c.staleInDomain(t, changed)
	}
	next = t.Clone()
	follow := func(what, text string, place **expr.Expr, to sql.Type, fixed string) {
		f := calledAmong(*place, changed)
		if f == nil {
			return
		}
		bound, why := c.bindStored(t, text, *place, to, fixed)
		if why != "" {
			stale = append(stale, staleExpression{t.ID, *place, errCalled(f, what+" of "+edit.Describe(t), why)})
			return
		}
		*place = bound
	}
	fixed := ""
	if t.Connector != nil {
		fixed = "Its messages must give the same rows if they are read again."
	}
	computed := cmp.Or(fixed, "Its values have been computed with the function as it is.")
	for i, column := range t.Columns {
		follow("column "+column.Name, column.DefaultText, &next.Columns[i].Computed, column.Type, computed)
		follow("default value for column "+column.Name, column.DefaultText, &next.Columns[i].Default, column.Type, fixed)
	}
	for i, check := range t.Checks {
		follow("constraint "+check.Name, check.Text, &next.Checks[i].Condition, sql.Bool.Type(), fixed)
	}
	return next, stale
}

// staleInIndex returns the expressions of an index that some changed functions would change.
func (c *carrier) staleInIndex(index *catalog.Object, changed []*catalog.Object) (stale []staleExpression) {
	over := &catalog.Object{Name: c.editor.Catalog.Get(index.On).Name, Columns: index.RelationColumns(), TimeZone: index.TimeZone}
	for _, e := range index.IndexExprs() {
		f := calledAmong(e.Bound, changed)
		if f == nil {
			continue
		}
		if _, why := c.bindStored(over, indexing.Text(index, e), e.Bound, sql.Type{}, "Its entries have been computed with the function as it is."); why != "" {
			stale = append(stale, staleExpression{index.ID, e.Bound, errCalled(f, edit.Describe(index), why)})
		}
	}
	return stale
}

// staleInDomain is staleInIndex for the default and the checks of a domain.
func (c *carrier) staleInDomain(o *catalog.Object, changed []*catalog.Object) (stale []staleExpression) {
	compare := func(what, text string, stored *expr.Expr, to sql.Type) {
		f := calledAmong(stored, changed)
		if f == nil {
			return
		}
		if _, why := c.bindStored(o.AsTable(), text, stored, to, "All that uses the domain has taken in the function as it is."); why != "" {
			stale = append(stale, staleExpression{o.ID, stored, errCalled(f, what+" of "+edit.Describe(o), why)})
		}
	}
	domain := o.Type.Domain()
	compare("the default", domain.DefaultText, expr.DomainDefault(o.Type), domain.Base.Underlying())
	for _, check := range domain.Checks {
		compare("constraint "+check.Name, check.Text, expr.Decode(check.Condition), sql.Type{})
	}
	return stale
}

// bindStored binds a table's expression again, or says why it cannot follow. fixed, unless empty, is why it must stay as it is.
func (c *carrier) bindStored(t *catalog.Object, text string, stored *expr.Expr, to sql.Type, fixed string) (_ *expr.Expr, why string) {
	bindIn := func(version *catalog.Catalog) (*expr.Expr, error) {
		parsed, err := parser.ParseExpr(text)
		if err != nil {
			return nil, err
		}
		env := *c.editor.Env
		if env.Zone, err = t.Zone(); err != nil {
			return nil, err
		}
		p := planner.Planner{Catalog: c.editor.In(version), Env: &env}
		bound, err := p.Expr(parsed, planner.Scalar{Clause: "an expression of a table", Table: t.Name, Columns: t.Columns, Type: to, Calls: expr.CallsOf(stored)})
		if err != nil {
			return nil, err
		}
		return withRelationIDs(c.editor, bound)
	}
	now, err := bindIn(c.editor.Catalog)
	if err != nil {
		return nil, "It could not follow: " + err.Error() + "."
	}
	was, err := bindIn(c.before)
	switch {
	case err == nil && expr.Equal(was, now):
		return stored, ""
	case fixed != "":
		return nil, fixed
	case err != nil || !sameButForCasts(was, stored):
		return nil, "Its text no longer means what it did when it was given."
	default:
		return now, ""
	}
}

// sameButForCasts compares two expressions without the outermost casts, which a change of a column's type adds to.
func sameButForCasts(a, b *expr.Expr) bool {
	inner := func(e *expr.Expr) *expr.Expr {
		for e.Signature() != nil && e.Signature().IsCast() {
			e = e.Args[0]
		}
		return e
	}
	return expr.Equal(inner(a), inner(b))
}

func errCalled(f *catalog.Object, caller, why string) error {
	return sql.Errorf(sql.DependentObjectsStillExist, "cannot change %s because %s depends on it", edit.Describe(f), caller).
		WithDetail("%s", why).WithHint("Drop that first and add it again afterwards, or change both with weir apply.")
}

// dropCalls removes the defaults, checks, computed columns and indexes that call any of the functions among some objects.
// Without cascade it only lists them.
func dropCalls(e *edit.Editor, gone []*catalog.Object, cascade bool) (losses []loss, _ error) {
	functions := slices.DeleteFunc(slices.Clone(gone), func(o *catalog.Object) bool { return o.Kind != catalog.Function })
	for _, t := range callersOf(e.Catalog, functions) {
		if t = e.Catalog.Get(t.ID); t == nil { // It has gone with a column.
			continue
		}
		lose := func(what string, stored *expr.Expr) bool {
			f := calledAmong(stored, functions)
			if f != nil {
				losses = append(losses, loss{what + edit.Describe(t), edit.Describe(f)})
			}
			return f != nil
		}
		if err := dropCallsIn(e, t, lose, cascade); err != nil {
			return nil, err
		}
	}
	return losses, nil
}

// dropCallsIn is dropCalls for one object. lose reports whether an expression must go, and lists it if so.
func dropCallsIn(e *edit.Editor, t *catalog.Object, lose func(what string, stored *expr.Expr) bool, cascade bool) error {
	if t.Kind == catalog.Domain && cascade {
		return sql.Unsupported("dropping a function together with a part of %s", edit.Describe(t)).WithHint("Drop that with ALTER DOMAIN first.")
	}
	if t.Kind == catalog.Domain || t.Kind == catalog.Index {
		if slices.ContainsFunc(t.Expressions(), func(stored *expr.Expr) bool { return lose("", stored) }) && cascade {
			e.Catalog.Remove(t.ID)
		}
		return nil
	}
	a := &alteration{Editor: e, old: t, new: t.Clone()}
	e.Catalog.Put(a.new)
	a.new.Checks = slices.DeleteFunc(a.new.Checks, func(c catalog.Check) bool { return lose("constraint "+c.Name+" on ", c.Condition) })
	for i, c := range t.Columns {
		if lose("default value for column "+c.Name+" of ", c.Default) {
			a.new.Columns[i].Default, a.new.Columns[i].DefaultText = nil, ""
		}
		if lose("column "+c.Name+" of ", c.Computed) && cascade {
			if err := a.dropColumn(i, true); err != nil {
				return err
			}
		}
	}
	if a.touchesRows() {
		return sql.Unsupported("dropping a function that the primary key of %s is computed with", edit.Describe(t)).WithHint("Drop the key first.")
	}
	e.Put(a.new)
	return nil
}
