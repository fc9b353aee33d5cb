package ddl

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/function"
	"github.com/weirdb/weir/sql/parser"
)

// An enum value holds its label, so RENAME VALUE is a change of the rows that have it. Tables are stored
// anew and views are built again, and so subscribers and sinks learn of the new label too.

// renameLabel is reviseType for RENAME VALUE. The literals in the definitions of the enum's users follow the label.
func renameLabel(e *edit.Editor, enum *catalog.Object, next sql.Type, c parser.RenameLabel) error {
	users := e.Catalog.TypeUsers()[enum.ID]
	var followed []*catalog.Object
	for _, o := range users {
		switch {
		case o.Kind == catalog.Index && !isStoredAnew(e.Get(o.On), enum.ID), o.KeptRows, o.Kind != catalog.Sink && o.Connector != nil:
			return sql.Unsupported("renaming a label of an enum that %s uses", edit.Describe(o)).
				WithDetail("What that holds or reads would keep the old label.").WithHint("Add the new label with ADD VALUE.")
		case o.Kind == catalog.Function && keepsLabel(o, c.Label):
			return sql.Unsupported("renaming a label that %s has in a default or a polymorphic body", edit.Describe(o)).
				WithHint("Drop the function first, and make it again afterwards.")
		case o.Kind == catalog.Function && (o.Routine.Waiting || o.Routine.IsPolymorphic()):
		case o.Kind.IsExpanded() || o.Kind == catalog.MaterializedView || o.Kind == catalog.Sink:
			view, err := planner.FollowLabel(e.Resolver, o, enum.Type, c.Label, c.To)
			if err != nil {
				return err
			}
			followed = append(followed, view)
		}
	}
	for _, view := range followed {
		e.Catalog.Put(view)
	}
	if err := reviseType(e, sql.Revise(enum.Type, next)); err != nil {
		return err
	}
	for _, o := range users {
		switch o.Kind {
		case catalog.Table:
			e.Put(relabelledTable(e.Get(o.ID)))
			for _, index := range e.Indexes(o.ID) {
				e.Catalog.Put(relabelledIndex(index))
			}
		case catalog.Domain:
			domain := e.Get(o.ID).Type
			if err := reviseType(e, sql.Revise(domain, relabelledDomain(domain))); err != nil {
				return err
			}
		}
	}
	return checkFollowedBodies(e, enum, followed)
}

// checkFollowedBodies refuses a new label if a function has the old one in a literal that could not follow, such as a composite one.
func checkFollowedBodies(e *edit.Editor, enum *catalog.Object, followed []*catalog.Object) error {
	for _, o := range followed {
		if o.Kind != catalog.Function {
			continue
		}
		_, err := planner.RestateBody(e.Resolver, e.Get(o.ID))
		if refusal, ok := errors.AsType[*sql.Error](err); ok && refusal.Code == sql.InvalidTextRepresentation {
			return errNeeded(enum, o, "Its body could not follow: "+refusal.Message+".")
		}
	}
	return nil
}

// keepsLabel reports whether a function may have a label in a text whose literals cannot be made to follow it.
func keepsLabel(f *catalog.Object, label string) bool {
	written := strings.ReplaceAll(label, "'", "''")
	inDefault := func(p catalog.Parameter) bool { return strings.Contains(p.Default, written) }
	return slices.ContainsFunc(f.Routine.Parameters, inDefault) || f.Routine.IsPolymorphic() && strings.Contains(f.Query, written)
}

// relabelled gives the constants in an expression, which may be nil, the labels that their types now have.
func relabelled(e *expr.Expr) *expr.Expr {
	return expr.Rewrite(e, func(x *expr.Expr) *expr.Expr {
		if x.Op != expr.OpConst {
			return x
		}
		return expr.Const(function.WithPresentLabels(x.Type, x.Value), x.Type)
	})
}

func relabelledTable(t *catalog.Object) *catalog.Object {
	t = t.Clone()
	for i, c := range t.Columns {
		t.Columns[i].Default, t.Columns[i].Computed = relabelled(c.Default), relabelled(c.Computed)
	}
	for i, check := range t.Checks {
		t.Checks[i].Condition = relabelled(check.Condition)
	}
	return t
}

func relabelledIndex(index *catalog.Object) *catalog.Object {
	all := slices.Clone(index.IndexExprs())
	for i, e := range all {
		all[i].Bound, all[i].Value = relabelled(e.Bound), relabelled(e.Value)
	}
	index = index.Clone()
	index.KeyExprs = all[:len(index.KeyExprs)]
	if index.Predicate != nil {
		index.Predicate = &all[len(all)-1]
	}
	return index
}

func relabelledDomain(t sql.Type) sql.Type {
	relabel := func(stored json.RawMessage) json.RawMessage { return expr.Encode(relabelled(expr.Decode(stored))) }
	d := t.Definition().Clone()
	if d.Domain.Default != nil {
		d.Domain.Default = relabel(d.Domain.Default)
	}
	for i, check := range d.Domain.Checks {
		d.Domain.Checks[i].Condition = relabel(check.Condition)
	}
	return sql.Define(d)
}

// followsLabels reports whether the stored values of a column may change with the labels of an enum.
func followsLabels(c catalog.Column, enum catalog.ID) bool {
	usesEnum := func(x *expr.Expr) bool { return x.Type.HoldsNamed(uint32(enum)) }
	return !c.Hidden && (c.Type.HoldsNamed(uint32(enum)) || expr.Contains(c.Computed, usesEnum))
}

// isStoredAnew reports whether relabelTables rewrites a relation, and so builds its indexes again.
func isStoredAnew(o *catalog.Object, enum catalog.ID) bool {
	return o.Kind == catalog.Table && slices.ContainsFunc(o.Columns, func(c catalog.Column) bool { return followsLabels(c, enum) })
}

// relabelTables gives the stored values of an enum their present labels.
func relabelTables(ctx context.Context, r *Runner, enum catalog.ID) error {
	for _, user := range r.Names.Catalog.TypeUsers()[enum] {
		if !isStoredAnew(user, enum) {
			continue
		}
		err := runAlteration(ctx, r, false, func(e *edit.Editor) (*alteration, error) {
			old := e.Catalog.Get(user.ID)
			if old == nil {
				return nil, changedMeanwhile(user)
			}
			a := &alteration{Editor: e, old: old, new: old.Clone(), relayout: "renaming a label in the rows"}
			var computed []fill
			for i, c := range old.Columns {
				switch {
				case !followsLabels(c, enum):
				case c.Computed != nil:
					computed = append(computed, fill{column: i, value: expr.Unstyled(c.Computed)})
				default:
					a.fills = append(a.fills, fill{column: i, value: expr.WithPresentLabels(expr.Column(i, c.Type))})
				}
			}
			a.fills = append(a.fills, computed...)
			e.Put(a.new)
			return a, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
