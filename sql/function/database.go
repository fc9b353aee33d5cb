package function

import "github.com/weirdb/weir/sql"

func init() {
	defineCatalog("pg_database_size", "int8", values(databaseSize), "name", "oid")
	for _, database := range []string{"text", "oid"} {
		defineCatalog("has_database_privilege", "bool", values(hasDatabasePrivilege),
			database+", text", "name, "+database+", text", "oid, "+database+", text")
	}
}

// checkDatabase fails unless an argument is the database's OID, its name, or the name that the client connected to.
func (c *Call) checkDatabase(args []sql.Value, i int) error {
	if c.Env.Catalog == nil {
		return errNoSession
	}
	name, oid := c.Env.Catalog.Database()
	switch given := string(args[i].Bytes); {
	case c.Types[i].IsWord() && uint32(args[i].Word) != oid:
		return errNull
	case !c.Types[i].IsWord() && given != name && given != c.Env.Session.Database():
		return sql.Errorf(sql.InvalidCatalogName, "database %q does not exist", given)
	}
	return nil
}

func databaseSize(c *Call, args []sql.Value) (int64, error) {
	if err := c.checkDatabase(args, 0); err != nil {
		return 0, err
	}
	return c.Env.Catalog.DatabaseSize()
}

// hasDatabasePrivilege finds that everyone may connect, and make temporary tables.
func hasDatabasePrivilege(c *Call, args []sql.Value) (bool, error) {
	if err := c.checkDatabase(args, len(args)-2); err != nil {
		return false, err
	}
	return c.anyPrivilege(args, "create connect temporary temp", func(role, privilege string) bool {
		return privilege != "create" || c.Env.Catalog.MayCreateSchemas(role)
	})
}
