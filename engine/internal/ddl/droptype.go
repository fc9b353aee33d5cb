package ddl

import (
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/expr"
)

// A typeDrop finds what must go with the types, and the row types, among the objects of one DROP.
type typeDrop struct{ editor *edit.Editor }

// wholeUsers returns the objects that mention one, and cannot be without it. The others lose only their parts that use it.
func (d *typeDrop) wholeUsers(t *catalog.Object) []*catalog.Object {
	return slices.DeleteFunc(d.editor.Catalog.Mentioners(t.ID), func(o *catalog.Object) bool {
		if o.Kind == catalog.Domain {
			return !isMadeOf(o.Type, t.ID)
		}
		return o.Kind == catalog.Table || o.Kind == catalog.Source || o.Kind == catalog.Type
	})
}

// isMadeOf reports whether a type has another within it, other than as an attribute of a named composite type, which could be dropped.
func isMadeOf(t sql.Type, id catalog.ID) bool {
	switch {
	case t.NamedOID() == uint32(id):
		return true
	case t.IsDomain():
		return isMadeOf(t.Domain().Base, id)
	case t.Array:
		return isMadeOf(t.Elem(), id)
	default:
		return t.IsStruct() && slices.ContainsFunc(t.Fields(), func(f sql.Field) bool { return isMadeOf(f.Type, id) })
	}
}

// dropParts removes the columns, defaults, checks and attributes that use any of the dropped types. Without cascade it only lists them.
func (d *typeDrop) dropParts(gone []*catalog.Object, cascade bool) (losses []loss, _ error) {
	for _, t := range gone {
		// Types come first, since a column that has one of them must not be dropped for what that has within it.
		users := d.editor.Catalog.Mentioners(t.ID)
		slices.SortStableFunc(users, func(a, b *catalog.Object) int { return rankInDrop(a) - rankInDrop(b) })
		for _, user := range users {
			o := d.editor.Catalog.Get(user.ID)
			if o == nil || !slices.Contains(o.TypesUsed(), t.ID) {
				continue
			}
			drop := d.dropFromTable
			if o.Kind.IsType() {
				drop = d.dropFromType
			}
			parts, err := drop(o, t, cascade)
			if err != nil {
				return nil, err
			}
			for _, part := range parts {
				losses = append(losses, loss{part + " of " + edit.Describe(o), edit.Describe(t)})
			}
		}
	}
	return losses, nil
}

func rankInDrop(o *catalog.Object) int {
	if o.Kind.IsType() {
		return 0
	}
	return 1
}

func (d *typeDrop) dropFromTable(table, t *catalog.Object, cascade bool) (parts []string, _ error) {
	uses := func(e *expr.Expr) bool {
		return expr.Contains(e, func(x *expr.Expr) bool { return x.Type.HoldsNamed(uint32(t.ID)) })
	}
	a := &alteration{Editor: d.editor, old: table, new: table.Clone()}
	for _, i := range table.Visible() {
		switch c := a.new.Columns[i]; {
		case c.Hidden: // It was computed from one that has been dropped.
		case c.Type.HoldsNamed(uint32(t.ID)) || uses(c.Computed):
			parts = append(parts, "column "+c.Name)
			if !cascade {
				continue
			}
			if slices.Contains(table.Key, i) {
				return nil, sql.Unsupported("dropping a type together with a column in the primary key of %s", edit.Describe(table)).
					WithHint("Drop the table or the column first.")
			}
			if err := a.dropColumn(i, true); err != nil {
				return nil, err
			}
		case uses(c.Default):
			parts = append(parts, "default value for column "+c.Name)
			a.new.Columns[i].Default, a.new.Columns[i].DefaultText = nil, ""
		}
	}
	a.new.Checks = slices.DeleteFunc(a.new.Checks, func(c catalog.Check) bool {
		if uses(c.Condition) {
			parts = append(parts, "constraint "+c.Name)
		}
		return uses(c.Condition)
	})
	d.editor.Put(a.new)
	return parts, nil
}

// dropFromType takes out of a composite type the attributes that use a type, and out of a domain such a default and such checks.
func (d *typeDrop) dropFromType(user, t *catalog.Object, cascade bool) (parts []string, _ error) {
	mentions := func(stored []byte) bool { return slices.Contains(sql.NamedOIDs(nil, stored), uint32(t.ID)) }
	next := user.Type.Definition().Clone()
	next.Fields = slices.DeleteFunc(next.Fields, func(f sql.Field) bool {
		if f.Type.HoldsNamed(uint32(t.ID)) {
			parts = append(parts, "column "+f.Name)
		}
		return f.Type.HoldsNamed(uint32(t.ID))
	})
	if domain := next.Domain; domain != nil {
		domain.Checks = slices.DeleteFunc(domain.Checks, func(c sql.DomainCheck) bool {
			if mentions(c.Condition) {
				parts = append(parts, "constraint "+c.Name)
			}
			return mentions(c.Condition)
		})
		if mentions(domain.Default) {
			parts, domain.Default, domain.DefaultText = append(parts, "default value"), nil, ""
		}
	}
	if !cascade {
		return parts, nil
	}
	if users := d.editor.Catalog.TypeUsers()[user.ID]; len(users) > 0 {
		return nil, sql.Unsupported("dropping a type together with a part of %s, which is in use,", edit.Describe(user)).
			WithDetail("%s uses it.", edit.Describe(users[0])).WithHint("Drop %s first.", user.Name)
	}
	return parts, reviseType(d.editor, sql.Revise(user.Type, sql.Define(next)))
}
