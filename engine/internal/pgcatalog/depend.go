package pgcatalog

import (
	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/engine/internal/system"
)

// The schema weir and its relations belong to an extension that comes with the server. That tells tools not to copy them.
const (
	extensionClassOID = 3079
	weirExtensionOID  = 13002
)

func dependencyRelations() []system.Relation {
	return []system.Relation{
		declare(2608, "pg_depend", "classid, objid oid; objsubid int4; refclassid oid=1259; refobjid oid; refobjsubid int4; deptype char", func(s scan) {
			schemaDependencies(s)
			viewDependencies(s)
			partDependencies(s)
			defaultDependencies(s)
			checkDependencies(s)
			typeDependencies(s)
			functionDependencies(s)
			extensionMembers(s)
		}),
		declare(extensionClassOID, "pg_extension", `oid oid; extname name=weir; extowner oid=10; extnamespace oid=11; extrelocatable bool;
			extversion text=1.0; extconfig _oid; extcondition _text`, func(s scan) { s.add(row{"oid": weirExtensionOID}) }),
	}
}

func schemaDependencies(s scan) {
	for _, c := range s.classes {
		if c.Kind != catalog.Index && !catalog.IsSystemSchema(c.Schema) {
			s.add(row{"classid": classOID, "objid": c.ID, "refclassid": namespaceOID, "refobjid": s.schemaOID(c.Schema), "deptype": "n"})
		}
	}
}

func viewDependencies(s scan) {
	for c := range s.each(catalog.View, catalog.MaterializedView) {
		s.add(row{"classid": rewriteOID, "objid": c.rule, "refobjid": c.ID, "deptype": "i"})
		var keys []*constraint
		for _, id := range c.Depends {
			input := s.classByOID[id]
			if input == nil || input.Kind == catalog.Index { // which the plan has chosen, and the query does not name
				continue
			}
			s.add(row{"classid": rewriteOID, "objid": c.rule, "refobjid": id, "deptype": "n"})
			if input.primaryKey != nil {
				keys = append(keys, input.primaryKey)
			}
		}
		// A query that groups by a primary key may select the table's other columns, so a restore must make the key first.
		if len(keys) == 0 || !s.portable || !outline(c.Object).Grouped {
			continue
		}
		for _, key := range keys {
			s.add(row{"classid": rewriteOID, "objid": c.rule, "refclassid": constraintOID, "refobjid": key.oid, "deptype": "n"})
		}
	}
}

// partDependencies ties indexes and sequences to their tables.
func partDependencies(s scan) {
	for c := range s.each(catalog.Index, catalog.Sequence) {
		if c.On == 0 {
			continue
		}
		r := row{"classid": classOID, "objid": c.ID, "refobjid": c.On, "deptype": "a"}
		if c.Counter != nil {
			r["refobjsubid"] = c.Counter.Column + 1
			if s.classByOID[c.On].Columns[c.Counter.Column].Identity != "" {
				r["deptype"] = "i"
			}
		}
		s.add(r)
	}
}

// defaultDependencies ties defaults to their columns, and to the sequences that they draw from.
func defaultDependencies(s scan) {
	s.eachDefault(func(oid catalog.ID, c *class, a attribute) {
		s.add(row{"classid": defaultOID, "objid": oid, "refobjid": c.ID, "refobjsubid": a.number, "deptype": "a"})
		for _, id := range catalog.NamedBy(a.Default) {
			s.add(row{"classid": defaultOID, "objid": oid, "refobjid": id, "deptype": "n"})
		}
	})
}

// checkDependencies ties checks to the sequences and other relations that they name.
func checkDependencies(s scan) {
	for _, c := range s.constraints {
		if c.check == nil {
			continue
		}
		for _, id := range catalog.NamedBy(c.check.Condition) {
			s.add(row{"classid": constraintOID, "objid": c.oid, "refobjid": id, "deptype": "n"})
		}
	}
}

func extensionMembers(s scan) {
	add := func(class int, oid catalog.ID) {
		s.add(row{"classid": class, "objid": oid, "refclassid": extensionClassOID, "refobjid": weirExtensionOID, "deptype": "e"})
	}
	add(namespaceOID, s.schemaOID(catalog.WeirSchema))
	for _, c := range s.classes {
		if c.Schema == catalog.WeirSchema && c.Kind != catalog.Index {
			add(classOID, c.ID)
		}
	}
}
