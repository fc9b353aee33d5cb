package catalog

import "slices"

// The names that every database starts with.
const (
	Database     = "dev"
	Superuser    = "root"
	PublicSchema = "public"
	// Everyone is the grantee that stands for all roles.
	Everyone = "public"

	PostgresSchema    = "pg_catalog"
	InformationSchema = "information_schema"
	WeirSchema        = "weir"
)

// DatabaseID is the OID of the one database.
const DatabaseID ID = 5

// A Schema is a namespace of objects.
type Schema struct {
	ID   ID     `json:"id"`
	Name string `json:"name"`
	Access
	Comment string `json:"comment,omitempty"`
	// Defaults holds the default privileges that apply in this schema alone. It is never changed in place.
	Defaults []DefaultGrant `json:"defaults,omitempty"`
}

// IsSystemSchema reports whether a schema holds the system's relations, and so takes no others.
func IsSystemSchema(name string) bool {
	return name == PostgresSchema || name == InformationSchema || name == WeirSchema
}

// A Role is a user or a group of users.
type Role struct {
	ID        ID     `json:"id"`
	Name      string `json:"name"`
	Superuser bool   `json:"superuser,omitempty"`
	Login     bool   `json:"login,omitempty"`
	// Password is nil for a role that has none.
	Password *Verifier `json:"password,omitempty"`
	// MemberOf lists the roles whose privileges this one has too.
	MemberOf []string `json:"memberOf,omitempty"`
	// Defaults holds the default privileges on what the role makes in any schema. It is never changed in place.
	Defaults []DefaultGrant `json:"defaults,omitempty"`
}

// A Privilege is a right to use an object, by its name in GRANT.
type Privilege string

// The privileges.
const (
	Select   Privilege = "select"
	Insert   Privilege = "insert"
	Update   Privilege = "update"
	Delete   Privilege = "delete"
	Truncate Privilege = "truncate"
	Usage    Privilege = "usage"
	Create   Privilege = "create"
)

// A Grant gives a role, or Everyone, one privilege.
type Grant struct {
	Role      string    `json:"role"`
	Privilege Privilege `json:"privilege"`
}

// Access says who may use an object or schema. Its owner has every privilege.
type Access struct {
	Owner  string  `json:"owner,omitempty"`
	Grants []Grant `json:"grants,omitempty"`
}

// IsSuperuser reports whether the named role exists and is a superuser.
func (c *Catalog) IsSuperuser(role string) bool {
	r := c.Roles[role]
	return r != nil && r.Superuser
}

// IsMember reports whether role is group, or belongs to it through any chain of memberships.
func (c *Catalog) IsMember(role, group string) bool {
	reached := []string{role}
	for i := 0; i < len(reached); i++ {
		r := c.Roles[reached[i]]
		if r == nil {
			continue
		}
		if r.Name == group {
			return true
		}
		for _, next := range r.MemberOf {
			if !slices.Contains(reached, next) {
				reached = append(reached, next)
			}
		}
	}
	return false
}

// Owns reports whether role may act as the owner.
func (c *Catalog) Owns(role string, a Access) bool {
	return c.IsSuperuser(role) || c.IsMember(role, a.Owner)
}

// Allows reports whether role has a privilege.
func (c *Catalog) Allows(role string, a Access, p Privilege) bool {
	return c.Owns(role, a) || slices.ContainsFunc(a.Grants, func(g Grant) bool {
		return g.Privilege == p && (g.Role == Everyone || c.IsMember(role, g.Role))
	})
}

// initialSchemas uses PostgreSQL's OIDs where those are fixed.
func initialSchemas() map[string]*Schema {
	schemas := map[string]*Schema{}
	for name, id := range map[string]ID{PostgresSchema: 11, PublicSchema: 2200, InformationSchema: 13000, WeirSchema: 13001} {
		schemas[name] = &Schema{ID: id, Name: name, Access: Access{Owner: Superuser, Grants: []Grant{{Everyone, Usage}}}}
	}
	return schemas
}

func initialRoles() map[string]*Role {
	return map[string]*Role{Superuser: {ID: 10, Name: Superuser, Superuser: true, Login: true}}
}
