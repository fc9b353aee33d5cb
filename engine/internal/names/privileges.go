package names

import (
	"cmp"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql"
)

func denied(kind catalog.Kind, name string) *sql.Error {
	return sql.Errorf(sql.InsufficientPrivilege, "permission denied for %s %s", kind, name)
}

func (r Resolver) newest() *catalog.Catalog { return cmp.Or(r.Newer, r.Catalog) }

func (r Resolver) access(o *catalog.Object) catalog.Access {
	if r.Newer != nil {
		o = cmp.Or(r.Newer.Get(o.ID), o)
	}
	return o.Access
}

// Allows reports whether the role has a privilege on an object.
func (r Resolver) Allows(o *catalog.Object, p catalog.Privilege) bool {
	return !r.IsOthersTemp(o.Schema) && r.newest().Allows(r.Role, r.access(o), p)
}

func (r Resolver) allowsSchema(s *catalog.Schema, p catalog.Privilege) bool {
	if s.Name == r.Temp {
		return true
	}
	if r.Newer != nil {
		s = cmp.Or(r.Newer.Schemas[s.Name], s)
	}
	return r.newest().Allows(r.Role, s.Access, p)
}

// Check refuses a role that lacks a privilege on an object.
func (r Resolver) Check(o *catalog.Object, p catalog.Privilege) error {
	if r.IsOthersTemp(o.Schema) {
		return errOthersTemp("access")
	}
	if !r.Allows(o, p) {
		return denied(o.Kind, o.Name)
	}
	return nil
}

// CheckThrough is Check for an object that is reached through plain views, outermost first.
// The role needs the privilege on the first, and the owner of each needs it on the next.
func (r Resolver) CheckThrough(views []*catalog.Object, o *catalog.Object, p catalog.Privilege) error {
	for _, view := range views {
		if err := r.Check(view, p); err != nil {
			return err
		}
		r.Role = r.access(view).Owner
	}
	return r.Check(o, p)
}

// CheckSchema refuses a role that lacks a privilege on a schema.
func (r Resolver) CheckSchema(s *catalog.Schema, p catalog.Privilege) error {
	if !r.allowsSchema(s, p) {
		return denied("schema", s.Name)
	}
	return nil
}

// CheckReads refuses a role that may not read all the given relations, or call the functions among them. What a
// view reads in turn must be readable by the view's owner. That holds for a
// materialized one too, which would otherwise go on showing new rows after a REVOKE.
func (r Resolver) CheckReads(named []catalog.ID) error {
	return r.checkReads(named, r.Role, map[use]bool{})
}

// A use is that of a view or function, by the role that the functions within it run as.
type use struct {
	object catalog.ID
	caller string
}

// checkReads has functions run as caller. As in PostgreSQL, those in a plain view run as its reader, not as its owner.
func (r Resolver) checkReads(named []catalog.ID, caller string, checked map[use]bool) error {
	for _, id := range named {
		var err error
		switch o := r.Get(id); o.Kind {
		case catalog.Index: // which a materialized view's plan has chosen, and has no privileges of its own
		case catalog.Function:
			err = r.as(caller).checkCall(o, checked)
		default:
			err = r.checkRelation(o, caller, checked)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r Resolver) checkRelation(o *catalog.Object, caller string, checked map[use]bool) error {
	if err := r.Check(o, catalog.Select); err != nil || o.Kind != catalog.View && o.Kind != catalog.MaterializedView {
		return err
	}
	owner := r.access(o).Owner
	if o.Kind == catalog.MaterializedView {
		caller = owner
	}
	if checked[use{o.ID, caller}] {
		return nil
	}
	checked[use{o.ID, caller}] = true
	return r.as(owner).checkReads(o.Depends, caller, checked)
}

func (r Resolver) as(role string) Resolver {
	r.Role = role
	return r
}

// CheckOwner refuses a role that may not change an object's definition.
func (r Resolver) CheckOwner(o *catalog.Object) error {
	if catalog.IsSystemSchema(o.Schema) {
		return sql.Errorf(sql.InsufficientPrivilege, "permission denied: %q is a system relation", o.Name)
	}
	if r.IsOthersTemp(o.Schema) {
		return errOthersTemp("alter")
	}
	if !r.newest().Owns(r.Role, r.access(o)) {
		return sql.Errorf(sql.InsufficientPrivilege, "must be owner of %s %s", o.Kind, o.Name)
	}
	return nil
}

// CheckSuperuser refuses any other role the named action.
func (r Resolver) CheckSuperuser(action string) error {
	if !r.newest().IsSuperuser(r.Role) {
		return sql.Errorf(sql.InsufficientPrivilege, "must be superuser to %s", action)
	}
	return nil
}
