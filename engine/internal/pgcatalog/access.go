package pgcatalog

import (
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/system"
	"github.com/weirdb/weir/sql/function"
)

const tablespaceOID = 1663

func accessRelations() []system.Relation {
	return []system.Relation{
		declare(namespaceOID, "pg_namespace", "oid oid; nspname name; nspowner oid; nspacl _text", func(s scan) {
			for _, schema := range s.schemas() {
				s.add(row{"oid": schema.ID, "nspname": schema.Name, "nspowner": s.roleOID(schema.Owner), "nspacl": schemaAccessList(schema)})
			}
		}),
		// daticulocale is the name that clients of version 15 know datlocale by.
		declare(1262, "pg_database", `oid oid; datname name; datdba oid=10; encoding int4; datlocprovider char=c; datistemplate bool;
			datallowconn bool=t; dathasloginevt bool; datconnlimit int4=-1; dattablespace oid;
		 datcollate, datctype text=C;
			datlocale, daticulocale, daticurules, datcollversion text; datacl _text; datfrozenxid, datminmxid oid`, func(s scan) {
			access := catalog.Access{Owner: catalog.Superuser, Grants: s.Catalog.Database.Grants}
			s.add(row{
				"oid": catalog.DatabaseID, "datname": s.database(), "encoding": function.Encoding, "dattablespace": tablespaceOID,
				"datacl": accessList(access, 'd'),
			})
		}),
		declare(826, "pg_default_acl", "oid, defaclrole, defaclnamespace oid; defaclobjtype char; defaclacl _text", defaultPrivileges),
		declare(3394, "pg_init_privs", "objoid, classoid oid; objsubid int4; privtype char=i; initprivs _text", initialPrivileges),
		declare(1213, "pg_tablespace", "oid oid; spcname name=pg_default; spcowner oid=10; spcacl, spcoptions _text", func(s scan) {
			s.add(row{"oid": tablespaceOID})
		}),
		declare(12100, "pg_roles", `rolname name; rolsuper bool; rolinherit bool=t; rolcreaterole, rolcreatedb, rolcanlogin, rolreplication bool;
			rolconnlimit int4=-1; rolpassword text=********; rolvaliduntil timestamptz; rolbypassrls bool; rolconfig _text; oid oid`, func(s scan) {
			for _, r := range s.roles() {
				s.add(row{"oid": r.ID, "rolname": r.Name, "rolsuper": r.Superuser, "rolcreaterole": r.Superuser, "rolcanlogin": r.Login})
			}
		}),
		declare(12101, "pg_user", `usename name; usesysid oid; usecreatedb, usesuper, userepl, usebypassrls bool; passwd text=********;
			valuntil timestamptz; useconfig _text`, func(s scan) {
			for _, r := range s.roles() {
				if r.Login {
					s.add(row{"usename": r.Name, "usesysid": r.ID, "usesuper": r.Superuser})
				}
			}
		}),
		declare(1261, "pg_auth_members", "oid, roleid, member oid; grantor oid=10; admin_option bool; inherit_option, set_option bool=t", func(s scan) {
			for _, r := range s.roles() {
				for _, group := range r.MemberOf {
					s.add(row{"oid": s.oids.oid("member", r.ID, group), "roleid": s.roleOID(group), "member": r.ID})
				}
			}
		}),
	}
}

func byName[T any](items map[string]T) []T {
	var list []T
	for _, name := range slices.Sorted(maps.Keys(items)) {
		list = append(list, items[name])
	}
	return list
}

func (s scan) schemas() []*catalog.Schema { return byName(s.Catalog.Schemas) }
func (s scan) roles() []*catalog.Role     { return byName(s.Catalog.Roles) }

// database returns the name that the session knows the one database by.
func (s scan) database() string { return s.Env.Session.Database() }

func (s scan) roleOID(name string) catalog.ID {
	if r := s.Catalog.Roles[name]; r != nil {
		return r.ID
	}
	return s.Catalog.Roles[catalog.Superuser].ID
}
