package parser

import (
	"cmp"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/inventory"
)

// Missing returns the error for a name that no relation has. One of PostgreSQL's own catalogs is refused by name.
func (n Name) Missing() *sql.Error {
	if schema := cmp.Or(n.Schema, "pg_catalog"); inventory.HasRelation(schema, n.Name) {
		return sql.Unsupported("the system relation %s.%s", schema, n.Name).At(n.Pos)
	}
	return sql.Errorf(sql.UndefinedTable, `relation "%s" does not exist`, n).At(n.Pos)
}
