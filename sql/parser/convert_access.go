package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql"
)

func (c converter) accessStatement() Statement {
	switch n := c.Node.Node.(type) {
	case *pg.Node_CreateRoleStmt:
		s := &DefineRole{Name: n.CreateRoleStmt.Role}
		if n.CreateRoleStmt.StmtType == pg.RoleStmtType_ROLESTMT_USER {
			s.Options = []Option{{Name: "canlogin", Value: "true", Pos: -1}}
		}
		return c.roleOptions(s, n.CreateRoleStmt.Options)
	case *pg.Node_AlterRoleStmt:
		return c.roleOptions(&DefineRole{Name: roleName(n.AlterRoleStmt.Role), Alter: true}, n.AlterRoleStmt.Options)
	case *pg.Node_DropRoleStmt:
		s := &Drop{Kind: Role, IfExists: n.DropRoleStmt.MissingOk}
		for _, role := range roleNames(n.DropRoleStmt.Roles) {
			s.Names = append(s.Names, Name{Name: role, Pos: -1})
		}
		return s
	case *pg.Node_GrantStmt:
		return c.grant(n.GrantStmt)
	case *pg.Node_AlterDefaultPrivilegesStmt:
		return c.defaultPrivileges(n.AlterDefaultPrivilegesStmt)
	case *pg.Node_GrantRoleStmt:
		g := n.GrantRoleStmt
		refuseIf(len(g.Opt) > 0, "an option on a role's membership")
		refuseIf(g.Grantor != nil, "GRANTED BY")
		return &GrantRole{Revoke: !g.IsGrant, Granted: privileges(g.GrantedRoles), Members: roleNames(g.GranteeRoles)}
	}
	return nil
}

func (c converter) roleOptions(s *DefineRole, nodes []*pg.Node) Statement {
	for _, n := range nodes {
		def := n.GetDefElem()
		o := Option{Name: def.Defname, Pos: c.pos(def.Location)}
		switch o.Name {
		case "addroleto":
			s.MemberOf = append(s.MemberOf, roleNames(def.Arg.GetList().GetItems())...)
			continue
		case "rolemembers", "adminmembers", "sysid":
			panic(sql.Unsupported("this option of a role").At(o.Pos).WithHint("Use GRANT to add members."))
		case "validUntil":
			o.Name = "validuntil"
		}
		if def.Arg != nil {
			o.Value = optionValue(def.Arg)
		}
		s.Options = append(s.Options, o)
	}
	return s
}

func (c converter) defaultPrivileges(n *pg.AlterDefaultPrivilegesStmt) Statement {
	s := &AlterDefaultPrivileges{Action: c.grant(n.Action)}
	for _, node := range n.Options {
		option := node.GetDefElem()
		items := option.Arg.GetList().GetItems()
		switch {
		case option.Defname == "roles" && s.Creators == nil:
			s.Creators = roleNames(items)
		case option.Defname == "schemas" && s.Schemas == nil:
			s.Schemas = optionValues(items)
		default:
			panic(sql.Errorf(sql.SyntaxError, "conflicting or redundant options").At(c.pos(option.Location)))
		}
	}
	return s
}

func (c converter) grant(n *pg.GrantStmt) *Grant {
	refuseIf(n.Objtype == pg.ObjectType_OBJECT_TYPE || n.Objtype == pg.ObjectType_OBJECT_DOMAIN, "a privilege on a type")
	refuseIf(n.Grantor != nil, "GRANTED BY")
	return &Grant{
		Revoke:      !n.IsGrant,
		Privileges:  privileges(n.Privileges),
		Kind:        kindOf(n.Objtype, "GRANT ON"),
		Objects:     c.relations(n.Objects),
		AllInSchema: n.Targtype == pg.GrantTargetType_ACL_TARGET_ALL_IN_SCHEMA,
		Roles:       roleNames(n.Grantees),
		GrantOption: n.GrantOption,
	}
}

func privileges(nodes []*pg.Node) []string {
	var names []string
	for _, n := range nodes {
		refuseIf(len(n.GetAccessPriv().Cols) > 0, "a privilege on columns")
		names = append(names, n.GetAccessPriv().PrivName)
	}
	return names
}

func roleNames(nodes []*pg.Node) []string {
	var names []string
	for _, n := range nodes {
		names = append(names, roleName(n.GetRoleSpec()))
	}
	return names
}

func roleName(n *pg.RoleSpec) string {
	switch n.GetRoletype() {
	case pg.RoleSpecType_ROLESPEC_PUBLIC:
		return PublicRole
	case pg.RoleSpecType_ROLESPEC_CURRENT_USER, pg.RoleSpecType_ROLESPEC_CURRENT_ROLE:
		return CurrentRole
	case pg.RoleSpecType_ROLESPEC_SESSION_USER:
		return SessionRole
	default:
		return n.GetRolename()
	}
}
