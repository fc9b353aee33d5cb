package function

import (
	"strings"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/array"
)

func init() {
	defineCatalog("acldefault", "text[]", values(defaultACL), "char, oid")
}

// initialPrivileges gives the letters of what the owner and what everyone may do with a new object, by acldefault's code for its kind.
var initialPrivileges = map[byte]struct{ owner, everyone string }{
	'c': {}, 'd': {"C", ""}, 'f': {"X", "X"}, 'F': {"U", ""}, 'l': {"U", "U"}, 'L': {"rw", ""}, 'n': {"UC", ""},
	'p': {"sA", ""}, 'r': {"arwdD", ""}, 's': {"rwU", ""}, 'S': {"U", ""}, 't': {"C", ""}, 'T': {"U", "U"},
}

// OwnerPrivileges returns the letters of an owner's privileges, given acldefault's code for a kind of object.
func OwnerPrivileges(kind byte) string { return initialPrivileges[kind].owner }

// ACLItem returns one entry of an access list as PostgreSQL prints it. An empty grantee stands for everyone.
func ACLItem(grantee, letters, grantor string) string {
	return aclName(grantee) + "=" + letters + "/" + aclName(grantor)
}

func aclName(role string) string {
	needsQuotes := func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	}
	if !strings.ContainsFunc(role, needsQuotes) {
		return role
	}
	return `"` + strings.ReplaceAll(role, `"`, `""`) + `"`
}

func defaultACL(c *Call, args []sql.Value) ([]byte, error) {
	if c.Env.Catalog == nil {
		return nil, errNoSession
	}
	var kind byte
	if len(args[0].Bytes) > 0 {
		kind = args[0].Bytes[0]
	}
	initial, known := initialPrivileges[kind]
	if !known {
		return nil, sql.Errorf(sql.InvalidParameterValue, "unrecognized object type abbreviation: %c", kind)
	}
	owner := c.Env.Catalog.RoleName(uint32(args[1].Word))
	var items []sql.Value
	if initial.everyone != "" {
		items = append(items, sql.TextValue(ACLItem("", initial.everyone, owner)))
	}
	if initial.owner != "" {
		items = append(items, sql.TextValue(ACLItem(owner, initial.owner, owner)))
	}
	return array.Build(nil, sql.Text.Type(), items...), nil
}
