package function

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql"
)

func init() {
	const onColumns = "select insert update references"
	for name, p := range map[string]privilegeTest{
		"has_table_privilege":      {sql.RegClass, onColumns + " delete truncate trigger maintain"},
		"has_any_column_privilege": {sql.RegClass, onColumns},
		"has_sequence_privilege":   {sql.RegClass, "usage select update"},
		"has_function_privilege":   {sql.RegProcedure, "execute"},
		"has_schema_privilege":     {sql.RegNamespace, "usage create"},
		"pg_has_role":              {sql.RegRole, "usage member set"},
	} {
		named := "text"
		if p.kind == sql.RegRole {
			named = "name"
		}
		for _, object := range []string{named, "oid"} {
			defineCatalog(name, "bool", values(p.run), object+", text", "name, "+object+", text", "oid, "+object+", text")
		}
	}
	// Privileges are granted on whole tables, so the column makes no difference.
	onTable := privilegeTest{sql.RegClass, onColumns}
	for _, column := range []string{"text, text", "text, int2", "oid, text", "oid, int2"} {
		defineCatalog("has_column_privilege", "bool", values(func(c *Call, args []sql.Value) (bool, error) {
			return onTable.run(c, slices.Delete(args, len(args)-2, len(args)-1))
		}), column+", text", "name, "+column+", text", "oid, "+column+", text")
	}
}

// A privilegeTest asks about objects of one kind, on which some privileges exist.
type privilegeTest struct {
	kind  sql.Kind
	known string
}

// run takes an optional role, the object, and a list of privileges of which any will do.
func (p privilegeTest) run(c *Call, args []sql.Value) (bool, error) {
	oid, err := c.object(p.kind, args, len(args)-2)
	if err != nil {
		return false, err
	}
	return c.anyPrivilege(args, p.known, func(role, privilege string) bool { return c.Env.Catalog.Allows(role, p.kind, oid, privilege) })
}

// anyPrivilege reports whether the role meant by a call's arguments has any of the privileges that they list.
func (c *Call) anyPrivilege(args []sql.Value, known string, has func(role, privilege string) bool) (allowed bool, err error) {
	role := c.Env.Session.User()
	if len(args) == 3 {
		if role, err = c.role(args); err != nil {
			return false, err
		}
	}
	for word := range strings.SplitSeq(string(args[len(args)-1].Bytes), ",") {
		privilege := strings.ToLower(strings.TrimSpace(word))
		if !slices.Contains(strings.Fields(known), privilege) {
			return false, sql.Errorf(sql.InvalidParameterValue, "unrecognized privilege type: %q", strings.TrimSpace(word))
		}
		allowed = allowed || has(role, privilege)
	}
	return allowed, nil
}

func (c *Call) role(args []sql.Value) (string, error) {
	if name := string(args[0].Bytes); name == "public" {
		return name, nil
	}
	oid, err := c.object(sql.RegRole, args, 0)
	return c.Env.Catalog.RoleName(oid), err
}
