// Package access carries out the statements on roles and privileges. Each is one edit of the catalog.
//
// Read it in this order:
//
//	role.go      CREATE, ALTER and DROP ROLE, and membership of roles
//	grant.go     GRANT and REVOKE of privileges
//	defaults.go  ALTER DEFAULT PRIVILEGES
package access

import (
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// DefineRole runs CREATE ROLE and ALTER ROLE. All that others than a superuser may do is set their own password.
func DefineRole(e *edit.Editor, s *parser.DefineRole) error {
	role, err := e.ExistingRole(s.Name)
	if s.Alter && err != nil {
		return err
	}
	if ownPassword := s.Alter && role.Name == e.Role && len(s.Options) == 1 && s.Options[0].Name == "password"; !ownPassword {
		if err := e.CheckSuperuser("create or alter roles"); err != nil {
			return err
		}
	}
	switch {
	case s.Alter:
		role = new(*role)
	case role != nil:
		return sql.Errorf(sql.DuplicateObject, "role %q already exists", s.Name)
	case s.Name == parser.PublicRole || s.Name == "none" || strings.HasPrefix(s.Name, "pg_"):
		return sql.Errorf(sql.ReservedName, "role name %q is reserved", s.Name)
	default:
		role = &catalog.Role{ID: e.Catalog.NewID(), Name: s.Name}
	}
	for _, o := range s.Options {
		if err := setRoleOption(role, o); err != nil {
			return err
		}
	}
	if role.Name == catalog.Superuser && (!role.Superuser || !role.Login) {
		return sql.Errorf(sql.FeatureNotSupported, "the role %q must remain a superuser that can log in", role.Name)
	}
	e.Catalog.Roles[role.Name] = role
	if len(s.MemberOf) == 0 {
		return nil
	}
	return GrantRoles(e, &parser.GrantRole{Granted: s.MemberOf, Members: []string{role.Name}})
}

// fixedRoleOptions gives the one value that each of PostgreSQL's other options of a role has here.
var fixedRoleOptions = map[string]string{
	"createdb": "false", "createrole": "false", "inherit": "true", "isreplication": "false", "bypassrls": "false",
	"connectionlimit": "-1", "validuntil": "infinity",
}

func setRoleOption(role *catalog.Role, o parser.Option) (err error) {
	switch o.Name {
	case "superuser":
		role.Superuser = o.Value == "true"
	case "canlogin":
		role.Login = o.Value == "true"
	case "password":
		if role.Password = nil; o.Value != "" {
			role.Password, err = catalog.ParsePassword(o.Value)
		}
	default:
		if fixedRoleOptions[o.Name] != o.Value {
			return sql.Unsupported("the role option %s = %s", o.Name, o.Value).At(o.Pos)
		}
	}
	return err
}

// DropRoles runs DROP ROLE. It refuses a role that owns anything or has privileges.
func DropRoles(e *edit.Editor, s *parser.Drop) error {
	if err := e.CheckSuperuser("drop roles"); err != nil {
		return err
	}
	sessionUser, _ := e.Env.Session.Setting("session_authorization")
	for _, name := range s.Names {
		role, err := e.ExistingRole(name.Name)
		switch {
		case err != nil && s.IfExists:
			e.Notice(sql.SuccessfulCompletion, "role %q does not exist, skipping", name.Name)
			continue
		case err != nil:
			return err
		case role.Name == e.Role || role.Name == sessionUser || role.Name == catalog.Superuser:
			return sql.Errorf(sql.ObjectInUse, "the current user and %q cannot be dropped", catalog.Superuser)
		}
		if uses := usesOf(e, role.Name); len(uses) > 0 {
			return sql.Errorf(sql.DependentObjectsStillExist, "role %q cannot be dropped because some objects depend on it", role.Name).
				WithDetail("%s", strings.Join(uses, "\n"))
		}
		delete(e.Catalog.Roles, role.Name)
		for _, member := range e.Catalog.Roles {
			if slices.Contains(member.MemberOf, role.Name) {
				setMembership(e, member, role.Name, false)
			}
		}
	}
	return nil
}

// usesOf describes what a role owns or has been granted.
func usesOf(e *edit.Editor, role string) (uses []string) {
	note := func(what string, a catalog.Access) {
		if a.Owner == role {
			uses = append(uses, "owner of "+what)
		} else if slices.ContainsFunc(a.Grants, func(g catalog.Grant) bool { return g.Role == role }) {
			uses = append(uses, "privileges for "+what)
		}
	}
	note("database "+catalog.Database, e.Catalog.Database)
	for _, name := range slices.Sorted(maps.Keys(e.Catalog.Schemas)) {
		note("schema "+name, e.Catalog.Schemas[name].Access)
	}
	for _, o := range e.Catalog.Everything() {
		note(edit.Describe(o), o.Access)
	}
	return append(uses, defaultsNaming(e.Catalog, role)...)
}

// GrantRoles runs GRANT and REVOKE of membership in roles.
func GrantRoles(e *edit.Editor, s *parser.GrantRole) error {
	if err := e.CheckSuperuser("grant or revoke roles"); err != nil {
		return err
	}
	for _, granted := range s.Granted {
		group, err := e.ExistingRole(granted)
		if err != nil {
			return err
		}
		for _, name := range s.Members {
			member, err := e.ExistingRole(name)
			if err != nil {
				return err
			}
			if !s.Revoke && e.Catalog.IsMember(group.Name, member.Name) {
				return sql.Errorf(sql.InvalidGrantOperation, "role %q is a member of role %q", group.Name, member.Name)
			}
			setMembership(e, member, group.Name, !s.Revoke)
		}
	}
	return nil
}

func setMembership(e *edit.Editor, member *catalog.Role, group string, in bool) {
	member = new(*member)
	member.MemberOf = setMember(member.MemberOf, group, in)
	e.Catalog.Roles[member.Name] = member
}

// setMember returns a copy of a set with or without one element.
func setMember[T comparable](set []T, element T, in bool) []T {
	set = slices.DeleteFunc(slices.Clone(set), func(x T) bool { return x == element })
	if in {
		set = append(set, element)
	}
	return set
}
