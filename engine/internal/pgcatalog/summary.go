package pgcatalog

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/system"
)

// summaryRelations returns those that are views in PostgreSQL.
func summaryRelations() []system.Relation {
	return []system.Relation{
		declare(12110, "pg_tables", "schemaname, tablename, tableowner, tablespace name; hasindexes, hasrules, hastriggers, rowsecurity bool", func(s scan) {
			for c := range s.each(catalog.Table, catalog.System) {
				s.add(row{"schemaname": c.Schema, "tablename": c.Name, "tableowner": c.Owner, "hasindexes": len(c.indexes) > 0})
			}
		}),
		declare(12111, "pg_views", "schemaname, viewname, viewowner name; definition text", func(s scan) {
			for c := range s.each(catalog.View) {
				s.add(row{"schemaname": c.Schema, "viewname": c.Name, "viewowner": c.Owner, "definition": s.viewDefinition(c.Object)})
			}
		}),
		declare(12112, "pg_matviews", "schemaname, matviewname, matviewowner, tablespace name; hasindexes bool; ispopulated bool=t; definition text", func(s scan) {
			for c := range s.each(catalog.MaterializedView) {
				s.add(row{"schemaname": c.Schema, "matviewname": c.Name, "matviewowner": c.Owner, "hasindexes": len(c.indexes) > 0, "definition": s.viewDefinition(c.Object)})
			}
		}),
		declare(12113, "pg_indexes", "schemaname, tablename, indexname, tablespace name; indexdef text", func(s scan) {
			for c := range s.each(catalog.Index) {
				s.add(row{"schemaname": c.Schema, "tablename": c.table.Name, "indexname": c.Name, "indexdef": c.indexDefinition(s.Env.Catalog, qualified(c.table), false)})
			}
		}),
		// Scans are not counted.
		declare(12118, "pg_stat_user_indexes", `relid, indexrelid oid; schemaname, relname, indexrelname name; idx_scan int8=null;
			last_idx_scan timestamptz; idx_tup_read, idx_tup_fetch int8=null`, func(s scan) {
			for c := range s.each(catalog.Index) {
				if !catalog.IsSystemSchema(c.Schema) {
					s.add(row{"relid": c.On, "indexrelid": c.ID, "schemaname": c.Schema, "relname": c.table.Name, "indexrelname": c.Name})
				}
			}
		}),
		declare(12114, "pg_sequences", `schemaname, sequencename, sequenceowner name; data_type regtype;
			start_value, min_value, max_value, increment_by int8; cycle bool; cache_size int8=1`, func(s scan) {
			for c := range s.each(catalog.Sequence) {
				if s.isOthers(c.Object) {
					continue
				}
				n := c.Counter
				s.add(row{
					"schemaname": c.Schema, "sequencename": c.Name, "sequenceowner": c.Owner, "data_type": n.Type.OID(),
					"start_value": n.Start, "min_value": n.Min, "max_value": n.Max, "increment_by": n.Increment, "cycle": n.Cycle,
				})
			}
		}),
	}
}
