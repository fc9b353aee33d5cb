package pgcatalog

import (
	"maps"
	"slices"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/system"
)

// wrapperOID is that of the one foreign-data wrapper, which is listed while there is a source.
const wrapperOID = 13003

// foreignRelations shows each source as a foreign table, and each connector that sources use as a server.
func foreignRelations() []system.Relation {
	return []system.Relation{
		declare(3118, "pg_foreign_table", "ftrelid, ftserver oid; ftoptions _text", func(s scan) {
			servers := serverOIDs(s)
			for c := range s.each(catalog.Source) {
				s.add(row{"ftrelid": c.ID, "ftserver": servers[c.server()]})
			}
		}),
		declare(1417, "pg_foreign_server", "oid oid; srvname name; srvowner oid=10; srvfdw oid; srvtype, srvversion text; srvacl, srvoptions _text", func(s scan) {
			servers := serverOIDs(s)
			for _, name := range slices.Sorted(maps.Keys(servers)) {
				s.add(row{"oid": servers[name], "srvname": name, "srvfdw": wrapperOID})
			}
		}),
		declare(2328, "pg_foreign_data_wrapper", "oid oid; fdwname name=weir; fdwowner oid=10; fdwhandler, fdwvalidator oid; fdwacl, fdwoptions _text", func(s scan) {
			if len(serverOIDs(s)) > 0 {
				s.add(row{"oid": wrapperOID})
			}
		}),
	}
}

// server names a foreign table's server. Only a translated view has no connector.
func (c *class) server() string {
	if c.Connector == nil {
		return "weir"
	}
	return c.Connector.Name()
}

// serverOIDs returns the OID of each foreign server by its name.
func serverOIDs(s scan) map[string]catalog.ID {
	servers := map[string]catalog.ID{}
	for c := range s.each(catalog.Source) {
		if name := c.server(); servers[name] == 0 {
			servers[name] = s.oids.oid("server", name)
		}
	}
	return servers
}
