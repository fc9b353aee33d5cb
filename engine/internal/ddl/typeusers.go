package ddl

import (
	"context"
	"errors"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine/internal/change"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/dml"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// reviseType makes a revision in a type's own object, and in each that holds a copy of its definition.
// Stored values do not depend on the version of their type, so rows and operators stay as they are.
func reviseType(e *edit.Editor, r sql.Revision) error {
	id := catalog.ID(r.OID)
	for _, o := range append(e.Catalog.TypeUsers()[id], e.Catalog.Get(id)) {
		revised, err := e.Catalog.Get(o.ID).Revised(r)
		if err != nil {
			return err
		}
		if revised.Kind.IsType() {
			if err := revised.Type.CheckDefinition(); err != nil {
				return err
			}
			revised.Depends = relationsInDefault(revised.Type)
		}
		if revised.IsComputed() && consultsType(revised, e.Catalog.Get(id)) {
			e.Catalog.Remove(revised.ID)
			revised.ID = e.Catalog.NewID()
		}
		e.Put(revised)
	}
	return nil
}

// followTypeNames comes after each edit. It gives the copies of a type, or of a relation's row type, the name
// that its object now has, and returns those objects. It refuses any other change of a relation whose row type is in use.
func followTypeNames(e *edit.Editor, before *catalog.Catalog) (renamed []*catalog.Object, _ error) {
	e.Catalog.Relist(before)
	for _, id := range e.Catalog.Changed(before) {
		was, now := before.Get(id), e.Catalog.Get(id)
		_, succeeded := e.Successors[id]
		if was == nil || now == nil && !succeeded || !was.Kind.IsType() && !was.Kind.HasRowType() {
			continue
		}
		reshaped := was.Kind.HasRowType() && (now == nil || !sameRowType(was, now))
		if !reshaped && was.Schema == now.Schema && was.Name == now.Name {
			continue
		}
		if was.Kind.HasRowType() && e.Catalog.Mentioners(id) == nil {
			continue
		}
		users := e.Catalog.TypeUsers()[id]
		switch {
		case reshaped && len(users) > 0:
			return nil, sql.Errorf(sql.FeatureNotSupported, "cannot alter %s because %s uses its row type", edit.Describe(was), edit.Describe(users[0]))
		case was.Kind.IsType() || len(users) > 0:
			t, _ := was.AsType()
			if err := reviseType(e, sql.Rename(t, now.Schema, now.Name)); err != nil {
				return nil, err
			}
			renamed = append(renamed, now)
		}
	}
	return renamed, nil
}

func sameRowType(was, now *catalog.Object) bool {
	return slices.EqualFunc(was.Visible(), now.Visible(), func(i, j int) bool {
		return was.Columns[i].Name == now.Columns[j].Name && was.Columns[i].Type.SameAs(now.Columns[j].Type)
	})
}

// checkStoredValues holds the values of a domain, in every table, to the constraints that added has.
func checkStoredValues(ctx context.Context, r *Runner, domain *catalog.Object, added sql.Domain) error {
	probe := domain.Type.Definition().Clone()
	probe.Domain = &added
	revision := sql.Revise(domain.Type, sql.Define(probe))
	for _, table := range tablesHolding(r.Names.Catalog, domain.ID) {
		probed, err := table.Revised(revision)
		if err != nil {
			return err
		}
		err = r.Scan(ctx, table, func(b *changelog.Batch) error {
			b = change.WithTypes(b, probed.Types())
			for _, i := range columnsHolding(table, domain.ID) {
				check := []*expr.Expr{expr.Checked(expr.Column(i, probed.Columns[i].Type))}
				if err := dml.Project(ctx, r.Scope, check, b, func([]int32, *changelog.Batch) error { return nil }); err != nil {
					return storedViolation(err, table, i)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func storedViolation(err error, table *catalog.Object, column int) error {
	failure, ok := errors.AsType[*sql.Error](err)
	switch {
	case ok && failure.Code == sql.NotNullViolation:
		return sql.Errorf(failure.Code, "column %q of table %q contains null values", table.Columns[column].Name, table.Name)
	case ok && failure.Code == sql.CheckViolation:
		return sql.Errorf(failure.Code, "column %q of table %q contains values that violate the new constraint", table.Columns[column].Name, table.Name)
	default:
		return err
	}
}

// replanTypeUsers has the commit build anew each view and sink whose results or errors depend on the
// definition of a type. With all set it takes every one that uses the type, and checks the plain views too.
func replanTypeUsers(ctx context.Context, r *Runner, t *catalog.Object, all bool) error {
	for _, user := range r.Names.Catalog.TypeUsers()[t.ID] {
		if user.Kind != catalog.MaterializedView && user.Kind != catalog.Sink && (user.Kind != catalog.View || !all) {
			continue
		}
		binding, err := planner.BindingOf(r.Names, r.Names.Catalog.Get(user.ID))
		if err != nil {
			return err
		}
		if !all && !slices.Contains(binding.Consults, uint32(t.ID)) {
			continue
		}
		if err := replanForType(ctx, r, t, user, binding); err != nil {
			return err
		}
	}
	return replanCallers(ctx, r, r.Names.Catalog.TypeUsers()[t.ID])
}

// replanForType plans a view or sink again after a type has changed.
func replanForType(ctx context.Context, r *Runner, t, user *catalog.Object, binding *planner.Binding) error {
	err := r.edit(ctx, func(e *edit.Editor) error {
		c := &carrier{runner: r, editor: e, replaces: true}
		return c.planAgain(e.Catalog.Get(user.ID), binding)
	})
	if refusal, ok := errors.AsType[*sql.Error](err); ok {
		return errNeeded(t, user, "Its query could not follow: "+refusal.Message+".")
	}
	return err
}
