package pgcatalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/sql/function"
)

var privilegeLetters = map[catalog.Privilege]rune{
	catalog.Insert: 'a', catalog.Select: 'r', catalog.Update: 'w', catalog.Delete: 'd', catalog.Truncate: 'D', catalog.Usage: 'U', catalog.Create: 'C',
	catalog.Execute: 'X',
}

// grantItems returns an ACL's item for each grantee.
func grantItems(grantor string, grants []catalog.Grant) (list []string) {
	granted := map[string]string{}
	for _, g := range grants {
		granted[g.Role] += string(privilegeLetters[g.Privilege])
	}
	for _, role := range slices.Sorted(maps.Keys(granted)) {
		letters := slices.DeleteFunc([]rune("arwdDXUC"), func(letter rune) bool { return !strings.ContainsRune(granted[role], letter) })
		if role == catalog.Everyone {
			role = ""
		}
		list = append(list, function.ACLItem(role, string(letters), grantor))
	}
	return list
}

func ownerItem(owner string, kind byte) string {
	return function.ACLItem(owner, function.OwnerPrivileges(kind), owner)
}

// accessList returns the items of an ACL, given acldefault's code for the kind of object.
// Without grants there are none, which stands for the default.
func accessList(a catalog.Access, kind byte) []string {
	if len(a.Grants) == 0 {
		return nil
	}
	toOthers := slices.DeleteFunc(slices.Clone(a.Grants), func(g catalog.Grant) bool { return g.Role == a.Owner })
	return append([]string{ownerItem(a.Owner, kind)}, grantItems(a.Owner, toOthers)...)
}

func (c *class) accessList() []string {
	if c.Kind == catalog.Sequence {
		return accessList(c.Access, 's')
	}
	return accessList(c.Access, 'r')
}

// schemaAccessList always has items for the schema public, whose default is that everyone may use it.
func schemaAccessList(schema *catalog.Schema) []string {
	if schema.Name == catalog.PublicSchema && len(schema.Grants) == 0 {
		return []string{ownerItem(schema.Owner, 'n')}
	}
	return accessList(schema.Access, 'n')
}

// initialPrivileges lists the ACLs that the server starts with. No statement can change those of the system's objects.
func initialPrivileges(s scan) {
	for _, c := range s.classes {
		if catalog.IsSystemSchema(c.Schema) && len(c.Grants) > 0 {
			s.add(row{"objoid": c.ID, "classoid": classOID, "initprivs": c.accessList()})
		}
	}
	for _, schema := range s.schemas() {
		if catalog.IsSystemSchema(schema.Name) {
			s.add(row{"objoid": schema.ID, "classoid": namespaceOID, "initprivs": schemaAccessList(schema)})
		}
	}
}

// defaultTargets gives each class of default privileges its defaclobjtype, and its code in acldefault.
var defaultTargets = []struct {
	on         catalog.GrantTarget
	objectType string
	kind       byte
}{{catalog.OnTables, "r", 'r'}, {catalog.OnSequences, "S", 's'}, {catalog.OnSchemas, "n", 'n'}}

// defaultPrivileges has a whole ACL for a role's defaults in any schema, and for one schema only what that adds.
func defaultPrivileges(s scan) {
	add := func(creator *catalog.Role, schema catalog.ID, defaults []catalog.DefaultGrant) {
		for _, target := range defaultTargets {
			grants := catalog.DefaultsOf(defaults, creator.Name, target.on)
			if len(grants) == 0 {
				continue
			}
			items := grantItems(creator.Name, grants)
			if schema == 0 {
				items = accessList(catalog.Access{Owner: creator.Name, Grants: grants}, target.kind)
			}
			s.add(row{
				"oid": s.oids.oid("default privileges", creator.ID, schema, target.on), "defaclrole": creator.ID,
				"defaclnamespace": schema, "defaclobjtype": target.objectType, "defaclacl": items,
			})
		}
	}
	schemas := s.schemas()
	for _, role := range s.roles() {
		add(role, 0, role.Defaults)
		for _, schema := range schemas {
			add(role, schema.ID, schema.Defaults)
		}
	}
}
